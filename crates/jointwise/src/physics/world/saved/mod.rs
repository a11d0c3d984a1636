//! Worlds and snapshots through serde: a marker, a version, and the world in that version's form.
//!
//! Release 0.1.0 wrote neither marker nor version. A format with field names tells the two apart by
//! the first name. One without, such as bincode, can only read on: so the marker has the type of
//! the gravity that 0.1.0 began with, and a value that no gravity can have.

mod form;
mod read;
mod unversioned;
mod write;

use std::fmt;

use glam::Vec3;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Snapshot, World};
use crate::physics::state::State;
use crate::simd::Isa;
use crate::{Error, SimdLevel};

const MARKER: Vec3 = Vec3::splat(-1e30);
const VERSION: u32 = 2;

/// The struct has the name that 0.1.0 gave it, for formats that check it.
#[derive(Serialize)]
#[serde(rename = "State")]
struct Envelope {
    marker: Vec3,
    version: u32,
    world: form::World,
    additions: form::Additions,
}

impl Envelope {
    fn new(state: &State, level: Option<SimdLevel>) -> Self {
        let (world, additions) = (write::world(state, level), write::additions(state));
        Self { marker: MARKER, version: VERSION, world, additions }
    }
}

impl Serialize for World {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Envelope::new(&self.state, Some(self.simd_level())).serialize(serializer)
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Envelope::new(&self.state, self.level).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for World {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Snapshot { state, level } = Snapshot::deserialize(deserializer)?;
        let level = level.unwrap_or_else(SimdLevel::active).checked().map_err(|error| {
            de::Error::custom(format!(
                "the saved world cannot go on bit for bit: {error}. To go on without that, read it \
                 as a `Snapshot` and restore that"
            ))
        })?;
        Ok(Self::from_state(state, level.scope(Isa::active)))
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A format without names reads no more fields than are listed here.
        let (world, additions) = deserializer.deserialize_struct("State", &FIELDS, AnyVersion)?;
        read::snapshot(world, additions).map_err(de::Error::custom)
    }
}

/// The envelope's four, then those of 0.1.0.
#[rustfmt::skip]
static FIELDS: [&str; 20] = [
    "marker", "version", "world", "additions",
    "gravity", "timestep", "substeps", "sleeping", "epoch", "steps", "clock", "bodies", "motions",
    "activity", "rests", "loaded", "steered", "joints", "manifolds", "nearness",
];

fn damaged(part: impl fmt::Display) -> Error {
    Error::invalid("the saved world", format!("is damaged in {part}"))
}

fn check_version<E: de::Error>(version: Option<u32>) -> Result<u32, E> {
    match version {
        Some(version @ 1..=VERSION) => Ok(version),
        Some(version) => Err(E::custom(format!(
            "the saved world has version {version}, and this Jointwise reads up to {VERSION}: it \
             is damaged, or from a newer release"
        ))),
        None => Err(E::missing_field("version")),
    }
}

/// Reads any version. Those before 2 have no additions.
struct AnyVersion;

impl<'de> de::Visitor<'de> for AnyVersion {
    type Value = (form::World, Option<form::Additions>);

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a saved world")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let first: Vec3 = fields.next_element()?.ok_or(de::Error::invalid_length(0, &self))?;
        if first != MARKER {
            let fields = Unread { first: Some(first), rest: fields };
            let old = unversioned::State::deserialize(SeqAccessDeserializer::new(fields))?;
            return old.migrate().map(|world| (world, None)).map_err(de::Error::custom);
        }
        let version = check_version(fields.next_element()?)?;
        let world = fields.next_element()?;
        whole(version, world, if version > 1 { fields.next_element()? } else { None })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut key = fields.next_key()?;
        if let Some(Key::Other(name)) = &key
            && FIELDS.contains(&name.as_str())
        {
            let fields = Unread { first: Some(name.clone()), rest: fields };
            let old = unversioned::State::deserialize(MapAccessDeserializer::new(fields))?;
            return old.migrate().map(|world| (world, None)).map_err(de::Error::custom);
        }
        let (mut version, mut world, mut additions) = (None, None, None);
        while let Some(name) = key {
            match name {
                Key::Version => {
                    // At once, since a newer world that follows may not parse.
                    version = Some(fields.next_value()?);
                    check_version(version)?;
                }
                Key::World => world = Some(fields.next_value()?),
                Key::Additions => additions = Some(fields.next_value()?),
                Key::Marker | Key::Other(_) => _ = fields.next_value::<IgnoredAny>()?,
            }
            key = fields.next_key()?;
        }
        whole(check_version(version)?, world, additions)
    }
}

/// The parts, unless one that this version has is missing.
fn whole<E: de::Error>(
    version: u32,
    world: Option<form::World>,
    additions: Option<form::Additions>,
) -> Result<(form::World, Option<form::Additions>), E> {
    if version > 1 && additions.is_none() {
        return Err(E::missing_field("additions"));
    }
    Ok((world.ok_or_else(|| E::missing_field("world"))?, additions))
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Key {
    Marker,
    Version,
    World,
    Additions,
    Other(String),
}

/// A struct's fields, with the first element or key put back.
struct Unread<T, A> {
    first: Option<T>,
    rest: A,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Unread<Vec3, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        match self.first.take() {
            Some(first) => {
                seed.deserialize(first.to_array().to_vec().into_deserializer()).map(Some)
            }
            None => self.rest.next_element_seed(seed),
        }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Unread<String, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        match self.first.take() {
            Some(first) => seed.deserialize(first.into_deserializer()).map(Some),
            None => self.rest.next_key_seed(seed),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.rest.next_value_seed(seed)
    }
}
