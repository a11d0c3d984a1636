//! The kinds of value that only a character file has. Most have several forms, and each part keeps
//! its place in the file.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use jointwise::crowd::RootMotionMode;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use crate::file::values::schema;
use crate::file::{At, Name, Numbers};
use crate::problem::Span;

/// A table whose keys are names, in file order.
#[derive(Debug)]
pub struct Entries<T>(pub Vec<(Name, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a table such as `{ name = ... }`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<Self, A::Error> {
        while let Some(entry) = table.next_entry()? {
            self.0.push(entry);
        }
        self.0.sort_by_key(|(name, _)| name.span);
        Ok(self)
    }
}

impl<T: JsonSchema> JsonSchema for Entries<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Entries_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "additionalProperties": generator.subschema_for::<T>()})
    }
}

/// A list, whose brackets may be left out around one item.
#[derive(Debug)]
pub struct OneOrMore<T> {
    pub items: Vec<At<T>>,
    pub span: Span,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let At { value, span } = At::deserialize(input)?;
        let items = match value {
            Written::One(value) => vec![At { value, span }],
            Written::List(items) => items,
        };
        Ok(Self { items, span })
    }
}

enum Written<T> {
    One(T),
    List(Vec<At<T>>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<T> {
            type Value = Written<T>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a value, or a list of them")
            }

            fn visit_bool<E: Error>(self, flag: bool) -> Result<Self::Value, E> {
                T::deserialize(flag.into_deserializer()).map(Written::One)
            }

            fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
                T::deserialize(number.into_deserializer()).map(Written::One)
            }

            fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
                T::deserialize(number.into_deserializer()).map(Written::One)
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(text.into_deserializer()).map(Written::One)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table)).map(Written::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Written::List)
            }
        }
        input.deserialize_any(Reader(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [item, {"type": "array", "items": item}]})
    }
}

/// A number, or the name of one that changes.
#[derive(Debug)]
pub enum Amount {
    Fixed(f32),
    Named(String),
}

schema!(Amount, {"type": ["number", "string"]});

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl Visitor<'_> for Reader {
            type Value = Amount;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a number or a name")
            }

            fn visit_i64<E: Error>(self, number: i64) -> Result<Amount, E> {
                Ok(Amount::Fixed(number as f32))
            }

            fn visit_f64<E: Error>(self, number: f64) -> Result<Amount, E> {
                Ok(Amount::Fixed(number as f32))
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Amount, E> {
                Ok(Amount::Named(name.to_owned()))
            }
        }
        input.deserialize_any(Reader)
    }
}

/// A place in a blend space.
#[derive(Debug, Clone, Copy)]
pub enum Point {
    Single(f32),
    Pair([f32; 2]),
}

schema!(Point, {
    "type": ["number", "array"], "items": {"type": "number"}, "minItems": 2, "maxItems": 2
});

impl<'de> Deserialize<'de> for Point {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl<'de> Visitor<'de> for Reader {
            type Value = Point;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a number, or a list of 2 numbers")
            }

            fn visit_i64<E: Error>(self, number: i64) -> Result<Point, E> {
                Ok(Point::Single(number as f32))
            }

            fn visit_f64<E: Error>(self, number: f64) -> Result<Point, E> {
                Ok(Point::Single(number as f32))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Point, A::Error> {
                Numbers([0.0; 2]).visit_seq(list).map(|pair| Point::Pair(pair.0))
            }
        }
        input.deserialize_any(Reader)
    }
}

/// The roots of subtrees.
#[derive(Debug)]
pub enum Mask {
    One(String),
    List(Vec<Name>),
    Weights(Entries<At<f32>>),
}

schema!(Mask, {
    "type": ["string", "array", "object"],
    "items": {"type": "string"},
    "additionalProperties": {"type": "number", "minimum": 0, "maximum": 1}
});

impl<'de> Deserialize<'de> for Mask {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl<'de> Visitor<'de> for Reader {
            type Value = Mask;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("the name of a node, a list of them, or a table of their weights")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Mask, E> {
                Ok(Mask::One(name.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Mask, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Mask::List)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Mask, A::Error> {
                Entries::default().visit_map(table).map(Mask::Weights)
            }
        }
        input.deserialize_any(Reader)
    }
}

/// `false`, `true` or `"report"`.
#[derive(Debug, Clone, Copy)]
pub struct RootMotion(pub RootMotionMode);

schema!(RootMotion, {"enum": [false, true, "report"]});

impl<'de> Deserialize<'de> for RootMotion {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl Visitor<'_> for Reader {
            type Value = RootMotionMode;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("`true`, `false` or \"report\"")
            }

            fn visit_bool<E: Error>(self, moves: bool) -> Result<RootMotionMode, E> {
                Ok(if moves { RootMotionMode::Move } else { RootMotionMode::Off })
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<RootMotionMode, E> {
                match word.eq_ignore_ascii_case("report") {
                    true => Ok(RootMotionMode::Report),
                    false => Err(E::invalid_value(Unexpected::Str(word), &self)),
                }
            }
        }
        input.deserialize_any(Reader).map(Self)
    }
}
