//! What a joint's name says: its side, and the part of the body.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Root,
    Hips,
    Spine,
    Neck,
    Head,
    Clavicle,
    /// A clavicle to Mixamo, and an upper arm to SMPL.
    Shoulder,
    UpperArm,
    Arm,
    Forearm,
    Hand,
    Metacarpal,
    /// From 0, the thumb, to 4.
    Finger(usize),
    Thigh,
    /// A shin to Mixamo, and a thigh to MMD.
    Leg,
    Shin,
    Foot,
    Toe,
}

/// The first part with a word that the name contains is taken, so `forearm` comes before `arm`.
const PARTS: [(Part, &[&str]); 22] = [
    (Part::Metacarpal, &["inhand", "palm", "carpal"]),
    (Part::Toe, &["toe", "ball", "つま先", "足先"]),
    (Part::Finger(0), &["thumb", "親指"]),
    (Part::Finger(1), &["index", "人指", "人差"]),
    (Part::Finger(2), &["mid", "中指"]),
    (Part::Finger(3), &["ring", "薬指"]),
    (Part::Finger(4), &["pink", "little", "小指"]),
    (
        Part::Forearm,
        &["forearm", "lowerarm", "lowarm", "armlower", "elbow", "radius", "ひじ", "肘"],
    ),
    (Part::UpperArm, &["upperarm", "uparm", "armupper", "humerus", "shldr", "腕"]),
    (Part::Hand, &["hand", "wrist", "手首"]),
    (
        Part::Shin,
        &["shin", "calf", "lowerleg", "lowleg", "leglower", "knee", "tibia", "ひざ", "膝"],
    ),
    (Part::Thigh, &["thigh", "upperleg", "upleg", "legupper", "femur"]),
    (Part::Foot, &["foot", "ankle", "足首"]),
    (Part::Leg, &["leg", "足"]),
    (Part::Clavicle, &["clavicle", "collar", "肩"]),
    (Part::Shoulder, &["shoulder"]),
    (Part::Head, &["head", "頭"]),
    (Part::Neck, &["neck", "首"]),
    (Part::Spine, &["spine", "chest", "上半身"]),
    (Part::Hips, &["hip", "pelvis", "下半身"]),
    (Part::Root, &["root", "全ての親"]),
    (Part::Arm, &["arm"]),
];

/// Words of controls, twist bones, ends and sockets.
const HELPERS: [&str; 22] = [
    "ik", "fk", "org", "mch", "ctrl", "control", "tweak", "pole", "target", "end", "nub", "leaf",
    "tip", "top", "site", "share", "slot", "socket", "weapon", "prop", "attach", "helper",
];
/// Such words that also count inside others.
const HELPERS_WITHIN: [&str; 6] = ["twist", "roll", "slot", "捩", "ｉｋ", "ダミー"];

#[derive(Debug, Clone)]
pub(super) struct Meaning {
    /// 0 for the left, 1 for the right.
    pub side: Option<usize>,
    pub part: Option<Part>,
    pub is_helper: bool,
    /// The name without its side, which its mirror image shares.
    pub stem: String,
}

/// `name` without a namespace such as `mixamorig1:` or `Armature|`.
pub fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).next().filter(|bare| !bare.is_empty()).unwrap_or(name)
}

impl Meaning {
    pub(super) fn of(name: &str) -> Self {
        let mut words = words(without_namespace(name));
        let side = words.iter_mut().find_map(take_side);
        let letters = words.iter().filter(|word| !word.starts_with(char::is_numeric));
        let letters = String::from_iter(letters.map(String::as_str));
        let has = |list: &[&str]| list.iter().any(|word| letters.contains(word));
        let part = PARTS.iter().find(|(_, list)| has(list)).map(|&(part, _)| part);
        let is_helper = has(&HELPERS_WITHIN) || words.iter().any(|it| HELPERS.contains(&&**it));
        Self { side, part, is_helper, stem: words.concat() }
    }

    pub(super) fn is(&self, part: Part) -> bool {
        self.part == Some(part) && !self.is_helper
    }
}

/// In lower case, split at punctuation, at digits and as in `LHipJoint`.
fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let mut words = Vec::<String>::new();
    for (index, &letter) in letters.iter().enumerate().filter(|(_, it)| it.is_alphanumeric()) {
        let before = index.checked_sub(1).map_or(' ', |before| letters[before]);
        let is_followed = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let starts = !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || (letter.is_uppercase() && (!before.is_uppercase() || is_followed));
        match words.last_mut().filter(|_| !starts) {
            Some(word) => word.extend(letter.to_lowercase()),
            None => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// Cuts the side off `word`, if it names one.
fn take_side(word: &mut String) -> Option<usize> {
    let is_part = |rest: &str| PARTS.iter().flat_map(|it| it.1).any(|it| rest.starts_with(it));
    let sides = [(["left", "左"], ["l", "lf"]), (["right", "右"], ["r", "rt"])];
    let (side, rest) = sides.iter().enumerate().find_map(|(side, (long, short))| {
        let cut = |it: &&str| word.strip_prefix(it).or_else(|| word.strip_suffix(it));
        let mut rests = short.iter().filter_map(|it| word.strip_prefix(it));
        let rest = long.iter().find_map(cut).or(rests.find(|it| it.is_empty() || is_part(it)))?;
        Some((side, rest.to_owned()))
    })?;
    *word = rest;
    Some(side)
}
