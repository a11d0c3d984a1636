//! From a skeleton and its skin to a ragdoll.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};

use super::bones::Skeleton;
use super::tree::{order, roles};
use super::{Description, Part, Ragdoll, Socket, limits, solids, weights};
use crate::physics::checks::{LARGEST, check_positive, check_range};
use crate::physics::nodes::split_node;
use crate::physics::{Pose, Shape};
use crate::{Error, Limit, NodeId, Poses, Rig};

/// What a [`Ragdoll`] is fitted to, and the choices that override the fit.
///
/// Each vertex belongs to the bone that weighs most on it. Bones that carry nothing, such as roots
/// and IK handles, get no body, and tiny ones are merged into the bone above. With no skin and no
/// mesh, the skeleton is given thin limbs.
#[derive(Debug, Clone)]
#[must_use]
pub struct Fit<'a> {
    rig: &'a Rig,
    root: Affine3A,
    joints: Vec<NodeId>,
    /// Each in its node's space.
    flesh: Vec<(NodeId, Vec3)>,
    mass: Option<f32>,
    friction: f32,
    grip: f32,
    overrides: Vec<(NodeId, Override)>,
}

#[derive(Debug, Clone)]
enum Override {
    Body(bool),
    Mass(f32),
    Shape(Shape, Pose),
    Limit(Limit),
}

impl<'a> Fit<'a> {
    pub(super) fn new(rig: &'a Rig) -> Self {
        Self {
            rig,
            root: Affine3A::IDENTITY,
            joints: Vec::new(),
            flesh: Vec::new(),
            mass: None,
            friction: 0.7,
            grip: 0.05,
            overrides: Vec::new(),
        }
    }

    /// Adds a skinned mesh, as glTF holds one: the skin's joints and inverse bind matrices, and for
    /// each vertex its position, four places among those joints, and their weights.
    ///
    /// # Errors
    /// If lengths disagree, a value is not finite, or a vertex names a joint past the last.
    pub fn with_skin(
        mut self,
        joints: &[NodeId],
        inverse_binds: &[Affine3A],
        positions: &[Vec3],
        influences: &[[u16; 4]],
        weights: &[[f32; 4]],
    ) -> Result<Self, Error> {
        Error::check_length("inverse bind matrices", joints.len(), inverse_binds.len())?;
        Error::check_length("sets of influences", positions.len(), influences.len())?;
        Error::check_length("sets of weights", positions.len(), weights.len())?;
        for (vertex, &position) in positions.iter().enumerate() {
            let weights = glam::Vec4::from(weights[vertex]);
            if !weights.is_finite() {
                return Err(Error::not_finite(format!("a weight of vertex {vertex}")));
            }
            if weights.max_element() > 0.0 {
                let joint = usize::from(influences[vertex][weights.max_position()]);
                let bind = inverse_binds.get(joint).ok_or_else(|| {
                    let why = format!("uses joint {joint}, but there are only {}", joints.len());
                    Error::invalid(format!("vertex {vertex}"), why)
                })?;
                self.flesh.push((joints[joint], bind.transform_point3(position)));
            }
        }
        Ok(self.with_joints(joints))
    }

    /// Adds a mesh that moves rigidly with `node`, as a robot's do. Points are in the node's space.
    pub fn with_mesh(mut self, node: NodeId, points: &[Vec3]) -> Self {
        self.flesh.extend(points.iter().map(|&point| (node, point)));
        self.with_joints(&[node])
    }

    /// Adds nodes to the skeleton. If nothing does, every node of the rig is in it.
    pub fn with_joints(mut self, joints: &[NodeId]) -> Self {
        self.joints.extend(joints);
        self
    }

    /// Under a root matrix, such as the scale that turns the model's units to metres.
    pub fn with_root(self, root: Affine3A) -> Self {
        Self { root, ..self }
    }

    /// Weighing `mass` kilograms in all. By default the shapes are filled at 750 kg/m³.
    pub fn with_mass(self, mass: f32) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// With this Coulomb coefficient on its surface, in place of 0.7.
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// With joints that resist by `share` of the torque that would hold their load out level, in
    /// place of 0.05. At 0 a limb swings for ever; at 1 the body is stiff.
    pub fn with_joint_friction(self, share: f32) -> Self {
        Self { grip: share, ..self }
    }

    /// Gives `node` a body of its own, or merges it into the bone above, whatever its size.
    pub fn with_body(self, node: NodeId, has_one: bool) -> Self {
        self.overriding(node, Override::Body(has_one))
    }

    /// Gives `node` a body of `mass` kilograms. The other parts share the rest of the total.
    pub fn with_part_mass(self, node: NodeId, mass: f32) -> Self {
        self.overriding(node, Override::Mass(mass))
    }

    /// Gives `node` a body of this shape, at `pose` in the part's frame. Sizes are metres.
    pub fn with_shape(self, node: NodeId, shape: Shape, pose: Pose) -> Self {
        self.overriding(node, Override::Shape(shape, pose))
    }

    /// Limits `node` as IK would. Unlike a default, this never gives way to the animation. It has
    /// no effect on the first part, or on a node without a body.
    pub fn with_limit(self, node: NodeId, limit: Limit) -> Self {
        self.overriding(node, Override::Limit(limit))
    }

    fn overriding(mut self, node: NodeId, choice: Override) -> Self {
        self.overrides.push((node, choice));
        self
    }

    /// Fits the ragdoll.
    ///
    /// # Errors
    /// If a node is not in the rig, a value is outside its range, a bone with a body is scaled to
    /// zero, no bone has any size, or there would be over 256 parts.
    pub fn build(&self) -> Result<Ragdoll, Error> {
        self.mass.map_or(Ok(()), |mass| check_positive("the ragdoll's mass", mass))?;
        check_range("the ragdoll's friction", self.friction, 0.0, LARGEST)?;
        check_range("the ragdoll's joint friction", self.grip, 0.0, LARGEST)?;
        let mut rest = Poses::new(self.rig, 1);
        rest.set_root(0, self.root)?;
        let skeleton = self.skeleton(&mut rest)?;
        let order = order(&skeleton)?;
        let mut parts = Vec::new();
        for &(place, parent) in &order {
            let part = self.part(&skeleton, place, &mut rest)?;
            let socket = parent.map(|parent| socket(&part, parent, &parts[parent]));
            parts.push(Part { socket, ..part });
        }
        let line = |(part, &(place, _)): (&Part, &(usize, _))| match skeleton.bones[place].tip {
            Some(tip) => tip - part.pose.position,
            None => part.pose.rotation * part.shape_pose.position * 2.0,
        };
        let lines: Vec<_> = parts.iter().zip(&order).map(line).collect();
        self.limit(&mut parts, &lines)?;
        let has_sole = |part: usize| skeleton.is_foot(&skeleton.bones[order[part].0]);
        // Toes as heavy as their foot would lag behind an animation.
        let is_foot = |part: usize| has_sole(part) && !order[part].1.is_some_and(has_sole);
        self.weigh(&mut parts, &Vec::from_iter((0..order.len()).map(is_foot)))?;
        solids::ignore_overlaps(&mut parts, |_, part| part.pose);
        Ok(Ragdoll(Arc::new(Description { parts, bones: roles(&skeleton, &order) })))
    }

    /// The overrides of `node`, latest first.
    fn choices(&self, node: NodeId) -> impl Iterator<Item = &Override> {
        self.overrides.iter().rev().filter(move |choice| choice.0 == node).map(|choice| &choice.1)
    }

    fn skeleton(&self, rest: &mut Poses) -> Result<Skeleton, Error> {
        for &node in self.joints.iter().chain(self.overrides.iter().map(|choice| &choice.0)) {
            self.rig.name(node)?;
        }
        let mut skeleton = Skeleton::new(rest)?;
        skeleton.bones.iter_mut().for_each(|bone| bone.is_joint = self.joints.is_empty());
        self.joints.iter().for_each(|&joint| skeleton.bone(joint).is_joint = true);
        for &(node, point) in &self.flesh {
            let bone = skeleton.bone(node);
            let point = bone.world.transform_point3(point);
            if !point.is_finite() {
                return Err(Error::not_finite(format!("a vertex of `{}`", self.rig.name(node)?)));
            }
            bone.flesh.push(point);
        }
        if self.flesh.is_empty() {
            skeleton.invent_flesh(|node| self.rig.name(node).unwrap_or_default().to_owned());
        }
        let forced = self.overrides.iter().filter_map(|(node, choice)| match choice {
            Override::Body(has_one) => Some((skeleton.place(*node), *has_one)),
            Override::Mass(_) | Override::Shape(..) => Some((skeleton.place(*node), true)),
            Override::Limit(_) => None,
        });
        let forced: BTreeMap<_, _> = forced.collect();
        skeleton.choose(&forced);
        Ok(skeleton)
    }

    fn part(&self, skeleton: &Skeleton, place: usize, rest: &mut Poses) -> Result<Part, Error> {
        let bone = &skeleton.bones[place];
        let (pose, stretch) = split_node(rest, 0, bone.node)?;
        let given = self.choices(bone.node).find_map(|choice| match choice {
            Override::Shape(shape, pose) => Some(pose.checked().map(|pose| (shape.clone(), pose))),
            _ => None,
        });
        let (shape, shape_pose) = given.unwrap_or_else(|| solids::fit(bone, pose, skeleton))?;
        Ok(Part {
            node: bone.node,
            pose,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            mass: weights::of_flesh(&shape, shape_pose)?,
            shape,
            shape_pose,
            friction: self.friction,
            rolling_resistance: rolling_resistance(self.friction, 0.5),
            socket: None,
            ignores: Vec::new(),
            scale: solids::scale_of(stretch),
        })
    }

    fn limit(&self, parts: &mut [Part], lines: &[Vec3]) -> Result<(), Error> {
        let defaults = limits::defaults(parts, lines);
        for (part, default) in parts.iter_mut().zip(defaults) {
            let given = self.choices(part.node).find_map(|choice| match choice {
                Override::Limit(limit) => Some(*limit),
                _ => None,
            });
            if let Some(socket) = &mut part.socket {
                (socket.limit, socket.yields) =
                    (given.unwrap_or(default).checked()?, given.is_none());
            }
        }
        Ok(())
    }

    fn weigh(&self, parts: &mut [Part], feet: &[bool]) -> Result<(), Error> {
        let given = parts.iter().map(|part| {
            self.choices(part.node).find_map(|choice| match choice {
                Override::Mass(mass) => Some(*mass),
                _ => None,
            })
        });
        let given: Vec<_> = given.collect();
        given.iter().flatten().try_for_each(|&mass| check_positive("a part's mass", mass))?;
        weights::share(parts, &given, feet, self.mass)?;
        weights::steady_feet(parts, feet)?;
        weights::load_sockets(parts, self.grip);
        Ok(())
    }
}

/// Flesh flattens under its load. This is a tenth of the friction that a part meets on the floor,
/// so that a slippery ragdoll also rolls more freely.
pub(in crate::physics) fn rolling_resistance(friction: f32, floor_friction: f32) -> f32 {
    0.1 * friction.midpoint(floor_friction).min(1.0)
}

/// A socket at rest, with its limit and load still to come.
fn socket(part: &Part, parent: usize, parent_part: &Part) -> Socket {
    let Pose { position: anchor, rotation } = parent_part.pose.inverse() * part.pose;
    let limit = Limit::Hinge { axis: Vec3::X, min: 0.0, max: 0.0 };
    let rest = Quat::normalize(rotation);
    Socket { parent, anchor, rest, limit, friction: 0.0, yields: true, load: Default::default() }
}
