//! What springs are made from: plain data, in which nodes go by id or by name.

use glam::Vec3;

use crate::{Error, NodeId};

/// The largest setting or size, so that products of them stay finite.
const LARGEST: f32 = 1e9;

/// A node that swings, with all under it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[doc(alias("spring bone", "dynamic bone", "jiggle bone"))]
pub struct Spring<Node = NodeId> {
    /// The first node that turns. A node without children is a tip, and does not turn itself.
    pub root: Node,
    /// With this, only `root` swings, as a bone that ends at this point of its own space.
    pub tail: Option<Vec3>,
    /// How often a bone swings about its animated direction, in hertz. At 0 nothing pulls it back.
    pub frequency: f32,
    /// The share of critical damping. It opposes only motion that the animation does not have.
    /// Bones far down a chain have more where they need it, so that the chain cannot whip itself up.
    pub damping: f32,
    /// The share of the world's gravity.
    pub gravity: f32,
    /// Air resistance, in 1/s. It makes bones trail behind a character that moves at an even speed.
    pub drag: f32,
    /// A steady acceleration along the world's axes, in m/s².
    pub wind: Vec3,
    /// How far the end of each bone stays from colliders. It takes the bone's scale.
    pub radius: f32,
    /// Places in the list of colliders.
    pub colliders: Vec<usize>,
    /// A node whose own motion swings nothing. It counts on the top spring of a chain.
    pub center: Option<Node>,
    /// Whether a bone is pulled back to its animated angle against the swung bone above it, as in VRM,
    /// so that bends add up along a chain, and swings as if nothing hung from it. Otherwise it is pulled
    /// to its animated direction in the world.
    pub relative: bool,
}

impl<Node> Spring<Node> {
    /// At 2 Hz and half of critical damping, with no gravity and no colliders.
    pub fn new(root: Node) -> Self {
        Self {
            root,
            tail: None,
            frequency: 2.0,
            damping: 0.5,
            gravity: 0.0,
            drag: 0.0,
            wind: Vec3::ZERO,
            radius: 0.0,
            colliders: Vec::new(),
            center: None,
            relative: false,
        }
    }

    /// The same, with each node as `find` gives it.
    ///
    /// # Errors
    /// The first of `find`.
    pub fn resolved<Other, E>(
        &self,
        mut find: impl FnMut(&Node) -> Result<Other, E>,
    ) -> Result<Spring<Other>, E> {
        let Self { tail, frequency, damping, gravity, drag, wind, radius, relative, .. } = *self;
        Ok(Spring {
            root: find(&self.root)?,
            center: self.center.as_ref().map(find).transpose()?,
            colliders: self.colliders.clone(),
            tail,
            frequency,
            damping,
            gravity,
            drag,
            wind,
            radius,
            relative,
        })
    }

    /// For a list of so many `colliders`.
    pub(super) fn check(&self, colliders: usize) -> Result<(), Error> {
        check_range("`frequency`", self.frequency, 0.0)?;
        check_range("`damping`", self.damping, 0.0)?;
        check_range("`gravity`", self.gravity, -LARGEST)?;
        check_range("`drag`", self.drag, 0.0)?;
        check_range("`radius`", self.radius, 0.0)?;
        check_vector("`wind`", self.wind)?;
        check_vector("`tail`", self.tail.unwrap_or_default())?;
        match self.colliders.iter().find(|&&index| index >= colliders) {
            Some(index) => {
                let why = format!("is not in the list, which has {colliders}");
                Err(Error::invalid(format!("collider {index}"), why))
            }
            None => Ok(()),
        }
    }
}

/// A sphere or a capsule that springs stay out of. It takes its node's scale, and stays round.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Collider<Node = NodeId> {
    /// What carries it. Without a node it is an obstacle, which [`Swing::with_obstacles`] places.
    ///
    /// [`Swing::with_obstacles`]: super::Swing::with_obstacles
    pub node: Option<Node>,
    /// The centres of a capsule's two caps, in the node's space. A sphere has its centre twice.
    pub ends: [Vec3; 2],
    /// In the node's space.
    pub radius: f32,
}

impl<Node> Collider<Node> {
    /// A sphere about `center`, in the space of `node`.
    pub fn sphere(node: impl Into<Option<Node>>, center: Vec3, radius: f32) -> Self {
        Self::capsule(node, [center; 2], radius)
    }

    /// A capsule between `ends`, in the space of `node`.
    pub fn capsule(node: impl Into<Option<Node>>, ends: [Vec3; 2], radius: f32) -> Self {
        Self { node: node.into(), ends, radius }
    }

    /// The same, with its node as `find` gives it.
    ///
    /// # Errors
    /// That of `find`.
    pub fn resolved<Other, E>(
        &self,
        find: impl FnOnce(&Node) -> Result<Other, E>,
    ) -> Result<Collider<Other>, E> {
        let node = self.node.as_ref().map(find).transpose()?;
        Ok(Collider { node, ends: self.ends, radius: self.radius })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check_range("the radius", self.radius, 0.0)?;
        self.ends.iter().try_for_each(|&end| check_vector("an end", end))
    }
}

fn check_range(what: &str, value: f32, least: f32) -> Result<(), Error> {
    if (least..=LARGEST).contains(&value) {
        return Ok(());
    }
    let least = if least == 0.0 { "0".into() } else { format!("{least:e}") };
    Err(Error::invalid(what, format!("is {value:?}, and must be from {least} to {LARGEST:e}")))
}

pub(crate) fn check_gravity(gravity: Vec3) -> Result<(), Error> {
    check_vector("the gravity", gravity)
}

fn check_vector(what: &str, vector: Vec3) -> Result<(), Error> {
    vector.to_array().into_iter().try_for_each(|part| check_range(what, part, -LARGEST))
}
