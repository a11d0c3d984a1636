//! When a transition is taken, and the text that says so.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::crowd::build::quoted;

/// One thing that must hold for a transition. It parses from `attack`, `end` or `speed > 2`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// The state has played to its end. For one that loops, it holds at the end of each cycle.
    End,
    /// The trigger of this name is set. The transition uses it up.
    Trigger(String),
    /// A number against a value.
    Compare {
        /// A parameter, or `phase`: how far the state is through its cycle, from 0 to 1.
        name: String,
        /// With the number on the left.
        comparison: Comparison,
        /// It is finite.
        value: f32,
    },
}

/// How a number must stand to a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `==`
    Equal,
    /// `!=`
    Unequal,
    /// `>=`
    AtLeast,
    /// `>`
    Greater,
}

const SIGNS: [(&str, Comparison); 6] = [
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    (">=", Comparison::AtLeast),
    (">", Comparison::Greater),
];

impl Comparison {
    #[inline]
    pub(super) fn holds(self, number: f32, value: f32) -> bool {
        match self {
            Self::Less => number < value,
            Self::AtMost => number <= value,
            Self::Equal => number == value,
            Self::Unequal => number != value,
            Self::AtLeast => number >= value,
            Self::Greater => number > value,
        }
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |why: String| Error::invalid(format!("the condition {}", quoted(text)), why);
        let is_sign = |letter: char| "<>=!".contains(letter);
        let (name, rest) = text.split_at(text.find(is_sign).unwrap_or(text.len()));
        let (sign, value) = rest.split_at(rest.find(|it| !is_sign(it)).unwrap_or(rest.len()));
        let (name, value) = (name.trim(), value.trim());
        if name.is_empty() {
            return Err(refuse("must begin with a name, as `attack` and `speed > 2` do".into()));
        }
        if sign.is_empty() {
            return Ok(if name == "end" { Self::End } else { Self::Trigger(name.into()) });
        }
        let Some(&(_, comparison)) = SIGNS.iter().find(|(known, _)| *known == sign) else {
            return Err(refuse(format!("has `{sign}`, which is none of <, <=, ==, !=, >= and >")));
        };
        let Some(value) = value.parse().ok().filter(|value: &f32| value.is_finite()) else {
            let list =
                if value.contains(is_sign) { "; several conditions go in a list" } else { "" };
            return Err(refuse(format!("must end in a finite number, such as 2 or 0.5{list}")));
        };
        let condition = Self::Compare { name: name.into(), comparison, value };
        condition.check().map(|()| condition)
    }
}

impl Condition {
    pub(super) fn check(&self) -> Result<(), Error> {
        let Self::Compare { name, comparison, value } = self else { return Ok(()) };
        let why = match name.as_str() {
            _ if !value.is_finite() => "must end in a finite number",
            "phase" if *comparison == Comparison::Unequal => {
                "would always hold at once: compare `phase` with < or >"
            }
            "phase" if !(0.0..=1.0).contains(value) => "is out of range: `phase` runs from 0 to 1",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("the condition {}", quoted(&self.to_string())), why))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::End => write!(out, "end"),
            Self::Trigger(name) => write!(out, "{name}"),
            Self::Compare { name, comparison, value } => {
                write!(out, "{name} {} {value}", SIGNS[*comparison as usize].0)
            }
        }
    }
}
