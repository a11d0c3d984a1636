//! VRM's spring bones, as Jointwise's: `VRMC_springBone` 1.0, and `secondaryAnimation` of VRM 0.x.
//!
//! VRM's algorithm takes one step a frame, so its settings mean something only at a frame rate. They
//! are converted to the spring, damping and drag that move a bone alike at 60 frames a second.

use std::collections::{BTreeSet, HashSet};
use std::f32::consts::TAU;

use jointwise::glam::{Affine3A, Vec3};
use jointwise::spring::{Collider, GRAVITY, Spring, Springs};
use jointwise::{NodeId, Poses, math};

use crate::gltf::json::At;
use crate::gltf::{Document, Hierarchy};
use crate::{Error, Model, Result};

const FRAME_RATE: f32 = 60.0;
/// In VRM 0.x, a node without children swings as a bone of this length, in metres.
const LEAF_LENGTH: f32 = 0.07;
/// In `extras` of the extension: the file's animation has the swing in its keys.
pub(crate) const BAKED: &str = "springsBaked";

/// The spring bones of a model.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelSprings {
    /// One for each bone.
    pub springs: Vec<Spring>,
    /// Those that the springs name.
    pub colliders: Vec<Collider>,
}

impl Model {
    /// The spring bones of a VRM avatar. Any other model has none, nor has a bake of a scene, whose
    /// keys hold the swing.
    pub fn springs(&self) -> &ModelSprings {
        &self.0.springs
    }
}

/// Damaged springs are left out with a warning, since the model is whole without them.
pub(crate) fn read(
    document: &Document,
    hierarchy: &Hierarchy,
    warnings: &mut Vec<Error>,
) -> ModelSprings {
    let root = document.root();
    let unbaked = |it: &At<'_>| it.value["extras"][BAKED] != true;
    let new = root.at().extension("VRMC_springBone").filter(unbaked);
    let old =
        root.at().extension("VRM").and_then(|it| it.get("secondaryAnimation")).filter(unbaked);
    let Some(place) = new.or(old) else { return ModelSprings::default() };
    let rest = Poses::new(&hierarchy.rig, 1);
    let mut reader = Reader { hierarchy, rest, found: ModelSprings::default(), pairs: 0 };
    let read = (old.map_or(Ok(()), |it| reader.read_version_0(it)))
        .and_then(|()| new.map_or(Ok(()), |it| reader.read_version_1(it)))
        .and_then(|()| {
            let ModelSprings { springs, colliders } = &reader.found;
            Springs::new(&hierarchy.rig, springs, colliders).map_err(|error| place.place(error))
        });
    match read {
        Ok(_) => reader.found,
        Err(error) => {
            warnings.push(error.with_help("the model opens without its spring bones"));
            ModelSprings::default()
        }
    }
}

struct Reader<'a> {
    hierarchy: &'a Hierarchy,
    rest: Poses,
    found: ModelSprings,
    /// Of a spring and a collider, looked at so far.
    pairs: usize,
}

/// What a joint has in either version.
#[derive(Clone, Copy)]
struct Settings {
    stiffness: f32,
    drag: f32,
    /// Its power times its direction.
    gravity: Vec3,
    radius: f32,
    center: Option<NodeId>,
}

impl Reader<'_> {
    fn read_version_1(&mut self, extension: At<'_>) -> Result<()> {
        let mut colliders = Vec::new();
        for collider in extension.list("colliders")? {
            let (node, shape) = (self.node(collider.require("node")?)?, collider.get("shape"));
            let capsule = shape.and_then(|shape| shape.get("capsule"));
            let Some(shape) = capsule.or_else(|| shape?.get("sphere")) else {
                colliders.push(None);
                continue;
            };
            let start = vector(shape, "offset", Vec3::ZERO)?;
            let end = if capsule.is_some() { vector(shape, "tail", Vec3::ZERO)? } else { start };
            colliders.push(Some(self.found.colliders.len()));
            let radius = amount(shape, "radius", 0.0)?;
            self.found.colliders.push(Collider::capsule(node, [start, end], radius));
        }
        let mut groups = Vec::new();
        for group in extension.list("colliderGroups")? {
            let member = |it: At<'_>| Ok(colliders[it.index("colliders", colliders.len())?]);
            let members = group.list("colliders")?.into_iter().map(member);
            groups.push(members.filter_map(Result::transpose).collect::<Result<_>>()?);
        }
        for spring in extension.list("springs")? {
            let center = spring.optional("center", |it| self.node(it))?;
            let colliders = self.colliders_of(spring, &groups)?;
            for pair in spring.list("joints")?.windows(2) {
                let [head, tail] = [pair[0], pair[1]].map(|it| self.node(it.require("node")?));
                let direction = vector(pair[0], "gravityDir", Vec3::NEG_Y)?;
                let settings = Settings::read(pair[0], "stiffness", direction, center)?;
                let end = self.world(tail?)?.translation.into();
                self.add(pair[0], head?, end, settings, &colliders)?;
            }
        }
        Ok(())
    }

    /// Its vectors are Unity's, whose z runs the other way, and -1 stands for no index.
    fn read_version_0(&mut self, animation: At<'_>) -> Result<()> {
        let rig = &self.hierarchy.rig;
        let mut groups = Vec::new();
        for group in animation.list("colliderGroups")? {
            let first = self.found.colliders.len();
            if let Some(node) = self.node_if_any(group.get("node"))? {
                for collider in group.list("colliders")? {
                    let center = unity_vector(collider, "offset", Vec3::ZERO)?;
                    let radius = amount(collider, "radius", 0.0)?;
                    self.found.colliders.push(Collider::sphere(node, center, radius));
                }
            }
            groups.push(Vec::from_iter(first..self.found.colliders.len()));
        }
        // The later of two groups has a node, so going backwards visits each node once.
        let mut taken = HashSet::new();
        for group in animation.list("boneGroups")?.into_iter().rev() {
            let direction = unity_vector(group, "gravityDir", Vec3::NEG_Y)?;
            let center = self.node_if_any(group.get("center"))?;
            let settings = Settings::read(group, "stiffiness", direction, center)?;
            let colliders = self.colliders_of(group, &groups)?;
            for root in group.list("bones")? {
                let mut pending = Vec::from_iter(self.node_if_any(Some(root))?);
                while let Some(node) = pending.pop() {
                    if taken.insert(node) {
                        pending.extend(rig.children(node)?);
                        let end = self.end_in_version_0(node)?;
                        self.add(root, node, end, settings, &colliders)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// At its first child, or else a little way on from its parent.
    fn end_in_version_0(&mut self, node: NodeId) -> Result<Vec3> {
        let rig = &self.hierarchy.rig;
        if let Some(child) = rig.children(node)?.next() {
            return Ok(self.world(child)?.translation.into());
        }
        let start = self.world(node)?.translation;
        let parent = rig.parent(node)?.map(|parent| self.world(parent)).transpose()?;
        let onward = (start - parent.unwrap_or_default().translation).normalize_or_zero();
        Ok((start + onward * LEAF_LENGTH).into())
    }

    /// A bone from `node` to `end`, which is in the model's space at rest.
    fn add(
        &mut self,
        place: At<'_>,
        node: NodeId,
        end: Vec3,
        settings: Settings,
        colliders: &[usize],
    ) -> Result<()> {
        self.count_pairs(place, colliders.len())?;
        let world = self.world(node)?;
        let length = end.distance(world.translation.into());
        let Some(inverse) = math::invert_affine(world).ok().filter(|_| length > 1e-6) else {
            return Ok(());
        };
        // VRM steps to `end + kept velocity + (stiffness axis + gravity) / rate`, and back to the bone's
        // length, which shortens all of that. This is the same recurrence, by central differences.
        let shortened = length / (length + settings.stiffness / FRAME_RATE);
        let kept = shortened * (1.0 - settings.drag);
        let gain = FRAME_RATE * shortened * 2.0 / (1.0 + kept);
        let fall = settings.gravity * gain;
        let mut spring = Spring::new(node);
        spring.tail = Some(inverse.transform_vector3(end - Vec3::from(world.translation)));
        let squared_rate = settings.stiffness * gain / length;
        let critical = 2.0 * (squared_rate + fall.length() / length).sqrt();
        spring.frequency = squared_rate.sqrt() / TAU;
        spring.damping = if critical > 0.0 { squared_rate / FRAME_RATE / critical } else { 0.0 };
        spring.drag = settings.drag * gain;
        (spring.gravity, spring.wind) = (fall.y / GRAVITY.y, fall.with_y(0.0));
        (spring.radius, spring.center, spring.relative) = (settings.radius, settings.center, true);
        spring.colliders = colliders.to_vec();
        self.found.springs.push(spring);
        Ok(())
    }

    /// Those of all the `colliderGroups` of `spring`, each once.
    fn colliders_of(&mut self, spring: At<'_>, groups: &[Vec<usize>]) -> Result<Vec<usize>> {
        let mut colliders = BTreeSet::new();
        for group in spring.list("colliderGroups")?.into_iter().filter(|it| *it.value != -1) {
            let members = &groups[group.index("colliderGroups", groups.len())?];
            self.count_pairs(group, members.len())?;
            colliders.extend(members.iter().copied());
        }
        Ok(Vec::from_iter(colliders))
    }

    fn count_pairs(&mut self, place: At<'_>, more: usize) -> Result<()> {
        self.pairs += more;
        if self.pairs > Springs::MAX_PAIRS {
            return Err(place.error("passes the limit of 1,000,000 pairs of a bone and a collider"));
        }
        Ok(())
    }

    fn node(&self, index: At<'_>) -> Result<NodeId> {
        Ok(self.hierarchy.ids[index.index("nodes", self.hierarchy.ids.len())?])
    }

    fn node_if_any(&self, index: Option<At<'_>>) -> Result<Option<NodeId>> {
        index.filter(|it| *it.value != -1).map(|it| self.node(it)).transpose()
    }

    fn world(&mut self, node: NodeId) -> Result<Affine3A> {
        Ok(self.rest.world(0, node)?)
    }
}

impl Settings {
    fn read(joint: At<'_>, stiffness: &str, down: Vec3, center: Option<NodeId>) -> Result<Self> {
        Ok(Self {
            stiffness: amount(joint, stiffness, 1.0)?,
            drag: amount(joint, "dragForce", 0.5)?.min(1.0),
            gravity: down * joint.optional("gravityPower", At::number)?.unwrap_or(0.0),
            radius: amount(joint, "hitRadius", 0.0)?,
            center,
        })
    }
}

/// A number that should not be negative, and counts as 0 if it is.
fn amount(object: At<'_>, key: &str, default: f32) -> Result<f32> {
    Ok(object.optional(key, At::number)?.unwrap_or(default).max(0.0))
}

fn vector(object: At<'_>, key: &str, default: Vec3) -> Result<Vec3> {
    Ok(object.optional(key, At::numbers)?.map_or(default, Vec3::from_array))
}

fn unity_vector(object: At<'_>, key: &str, default: Vec3) -> Result<Vec3> {
    let Some(vector) = object.get(key) else { return Ok(default) };
    let part = |axis| vector.optional(axis, At::number).map(Option::unwrap_or_default);
    Ok(Vec3::new(part("x")?, part("y")?, -part("z")?))
}
