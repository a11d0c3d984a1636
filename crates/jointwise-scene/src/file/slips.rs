//! The slips that people make in TOML, which its parser's own messages would not name.

use jointwise_assets::plumbing::NOT_UTF8;

/// What to do about a `line` that does not parse, where the parser said `message`.
pub(super) fn advice(line: &str, message: &str) -> Option<String> {
    let advice = if line.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        NOT_UTF8
    } else if line.contains(['“', '”', '‘', '’']) {
        "write straight quotes, not curly ones"
    } else if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        "this line has a no-break space, as copied text may: type a plain one"
    } else if line.starts_with("```") {
        "remove the Markdown fence around the text"
    } else if line.contains('\\') {
        "a backslash starts an escape: write `/`, or put the path in single quotes"
    } else if message.contains("duplicate key") && line.starts_with('[') {
        "a table that repeats takes double brackets, as in `[[node]]`"
    } else {
        return None;
    };
    Some(advice.into())
}

/// What is wrong with a number in `line`, if one is written as TOML has none.
pub(super) fn bad_number(line: &str) -> Option<String> {
    // Every other piece lies outside quotes.
    let plain: Vec<_> = line.split(['"', '\'']).step_by(2).collect();
    let plain = plain.join("\"\"");
    let value = plain.split('#').next()?.split_once('=')?.1.trim();
    if value.split(',').count() == 2 && value.replace(',', ".").parse::<f64>().is_ok() {
        return Some(format!(
            "a number has a decimal point, not a comma: write `{}`",
            value.replace(',', ".")
        ));
    }
    let starts_as_number = |word: &&str| {
        word.trim_start_matches(['-', '+', '−', '.']).starts_with(|c: char| c.is_ascii_digit())
    };
    let words = value.split([',', '[', ']', '{', '}', '=']).map(str::trim).filter(starts_as_number);
    words.filter(|word| word.len() < 40).find_map(|word| {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.".contains(c));
        let number = &word[..word.len() - unit.len()];
        if word.starts_with('−') {
            return Some(format!("this minus is not the plain one: write `{}`", word.replace('−', "-")));
        }
        let value = number.parse::<f64>().ok()?;
        if unit.is_empty() {
            let digits = number.trim_start_matches(['-', '+']);
            let is_bare = digits.starts_with('.') || digits.ends_with('.');
            return is_bare.then(|| format!("a number needs a digit on each side of its decimal point: write `{value:?}`"));
        }
        let is_unit = unit.trim_start().starts_with(|c: char| c.is_alphabetic() || "°%".contains(c))
            && word.replace('_', "").parse::<f64>().is_err()
            && !word.starts_with("0x");
        is_unit.then(|| format!("a number takes no unit, and `{word}` has one: write it bare, in seconds, metres, kilograms or degrees"))
    })
}
