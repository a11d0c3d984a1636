//! One character's ragdoll, apart from any engine: reading its animation and writing its pose.

use glam::{Affine3A, Mat3, Quat};

use super::posing::even_stretch;
use super::{Muscle, Part, Ragdoll, Socket, solids};
use crate::physics::checks::check_range;
use crate::physics::nodes::driven::DrivenNode;
use crate::physics::nodes::split_node;
use crate::physics::nodes::trail::{Trail, check_seconds};
use crate::physics::{BodyId, JointId, Pose};
use crate::rig::InstanceRef;
use crate::{Error, Poses, Transform};

/// One character's use of a [`Ragdoll`].
///
/// Each frame, after clips and IK, call [`follow`](Self::follow). With a
/// [`World`](crate::physics::World), then call [`flex`](Self::flex), step, and
/// [`drive`](Self::drive); [`spawn`](Self::spawn) hands the character to physics and
/// [`despawn`](Self::despawn) takes it back. With another engine, the same four are
/// [`muscles`](Self::muscles), [`pose`](Self::pose), [`take_over`](Self::take_over) and
/// [`hand_back`](Self::hand_back).
#[derive(Debug, Clone)]
#[doc(alias("ragdoll instance"))]
pub struct Puppet {
    pub(super) ragdoll: Ragdoll,
    pub(super) instance: InstanceRef,
    pub(super) strength: f32,
    pub(super) blend: f32,
    pub(super) pinned: bool,
    /// Where the animation has each part. Empty until it is first followed.
    pub(super) trails: Vec<Trail>,
    /// As they took over. Empty while the character is animated, as the next three are.
    pub(super) parts: Vec<Part>,
    /// Each with its factor, if it is even.
    pub(super) stretches: Vec<(Mat3, Option<f32>)>,
    /// For each bone of the ragdoll, with its basis at the takeover.
    pub(super) bones: Vec<(DrivenNode, Transform)>,
    /// Each part's socket before it gave way to the animation.
    sockets: Vec<Option<Socket>>,
    /// These three are empty unless the parts are in a world.
    pub(super) bodies: Vec<BodyId>,
    pub(super) joints: Vec<JointId>,
    /// What the world knows of each part: its socket, and how many of its `ignores`.
    pub(super) told: Vec<(Option<Socket>, usize)>,
    /// Whether a socket or `ignores` may have changed since then.
    pub(super) gave_way: bool,
    /// What its bodies are members of and collide with, and whether the world has yet to know.
    pub(super) groups: (u32, u32),
    pub(super) regrouped: bool,
    /// Whether the joints in the world have motors.
    pub(super) flexed: bool,
    /// Scratch space, so that a frame allocates nothing.
    pub(super) placed: Vec<Pose>,
    pub(super) scales: Vec<Option<f32>>,
}

impl Puppet {
    pub(super) fn new(ragdoll: Ragdoll, instance: usize) -> Self {
        Self {
            ragdoll,
            instance: InstanceRef::new(instance),
            strength: 0.0,
            blend: 1.0,
            pinned: false,
            trails: Vec::new(),
            parts: Vec::new(),
            stretches: Vec::new(),
            bones: Vec::new(),
            sockets: Vec::new(),
            bodies: Vec::new(),
            joints: Vec::new(),
            told: Vec::new(),
            groups: (!0, !0),
            regrouped: false,
            gave_way: false,
            flexed: false,
            placed: Vec::new(),
            scales: Vec::new(),
        }
    }

    /// Points the puppet at its character's new index, after [`Poses::swap_remove`] has moved it.
    /// Until then every call that takes the poses fails with [`Error::InstanceLeft`]. Another
    /// character needs a puppet of its own.
    pub fn set_instance(&mut self, instance: usize) {
        self.instance = InstanceRef::new(instance);
    }

    /// Sets how hard the muscles pull towards the clip: 0, the default, is limp, and 1 follows it.
    /// Muscles turn joints; they do not keep the character's balance.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn set_strength(&mut self, strength: f32) -> Result<(), Error> {
        check_range("the ragdoll's strength", strength, 0.0, 1.0)?;
        self.strength = strength;
        Ok(())
    }

    /// Sets how much of the pose is the ragdoll's: 1 by default. Ease it to 0 to blend back.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn set_blend(&mut self, blend: f32) -> Result<(), Error> {
        check_blend(blend)?;
        self.blend = blend;
        Ok(())
    }

    /// Sets all three, or on an error none.
    pub(crate) fn set_controls(
        &mut self,
        strength: f32,
        blend: f32,
        pinned: bool,
    ) -> Result<(), Error> {
        check_blend(blend)?;
        self.set_strength(strength)?;
        self.blend = blend;
        self.pinned = pinned;
        Ok(())
    }

    /// The parts as they took over, with their sockets and `ignores` as they are now. It is empty
    /// while the character is animated.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Reads the animated pose, `seconds` after the last call: it gives the velocities to take over
    /// with, and the muscles' targets. Pass 0 after a teleport.
    ///
    /// It first undoes whatever the puppet wrote to channels that nothing has animated since.
    ///
    /// # Errors
    /// If the instance or a bone no longer exists, a bone is scaled to zero, or `seconds` is negative.
    pub fn follow(&mut self, poses: &mut Poses, seconds: f32) -> Result<(), Error> {
        check_seconds(seconds)?;
        let instance = poses.resolve(self.instance)?;
        self.undo(poses)?;
        self.read(poses, instance)?;
        if self.trails.is_empty() {
            self.trails.extend(self.placed.iter().map(|&pose| Trail::new(pose)));
        } else {
            let mut pairs = self.trails.iter_mut().zip(&self.placed);
            pairs.try_for_each(|(trail, &pose)| trail.push(pose, seconds))?;
        }
        if self.strength > 0.0 {
            self.give_way();
        }
        Ok(())
    }

    /// Takes what the puppet wrote back out of the poses, so that they show the animation alone.
    /// Call it before IK, if IK reads channels that no clip animates.
    ///
    /// # Errors
    /// If the instance or a bone no longer exists.
    pub fn undo(&mut self, poses: &mut Poses) -> Result<(), Error> {
        let instance = poses.resolve(self.instance)?;
        self.bones.iter_mut().try_for_each(|(bone, _)| bone.undo(poses, instance))
    }

    /// Starts from the animated pose and velocity, and returns the bodies and joints to make.
    ///
    /// They are built on the pose as it is: bones keep their present lengths and world scale,
    /// default limits admit it, and parts that overlap in it ignore each other. So nothing pops.
    ///
    /// # Errors
    /// As [`follow`](Self::follow), or if the puppet has taken over already.
    pub fn take_over(&mut self, poses: &mut Poses) -> Result<&[Part], Error> {
        if !self.parts.is_empty() {
            return Err(Error::invalid("the ragdoll", "has taken over already"));
        }
        self.follow(poses, 0.0)?;
        let instance = poses.resolve(self.instance)?;
        let (mut parts, mut stretches, mut bones) = (Vec::new(), Vec::new(), Vec::new());
        for (fitted, trail) in self.ragdoll.parts().iter().zip(&self.trails) {
            let (pose, stretch) = split_node(poses, instance, fitted.node)?;
            let mut part = fitted.at_scale(solids::scale_of(stretch))?;
            (part.pose, part.velocity) = (pose, trail.velocity(part.mass.center()));
            part.angular_velocity = trail.angular_velocity();
            if let Some(socket) = &mut part.socket {
                let parent: &Part = &parts[socket.parent];
                let Pose { position, rotation } = parent.pose.inverse() * pose;
                let basis = poses.basis(instance, part.node)?;
                let turn = poses.rig().rest(part.node)?.rotation.conjugate() * basis.rotation;
                (socket.anchor, socket.rest) =
                    (position, (rotation * turn.conjugate()).normalize());
            }
            parts.push(part);
            stretches.push((stretch, even_stretch(stretch)));
        }
        for &(node, _) in &self.ragdoll.0.bones {
            bones.push((DrivenNode::new(node), poses.basis(instance, node)?));
        }
        self.sockets = parts.iter().map(|part| part.socket).collect();
        (self.parts, self.stretches, self.bones) = (parts, stretches, bones);
        self.give_way();
        Ok(&self.parts)
    }

    /// Has each default limit admit the animated pose, and no earlier one. Parts that overlap in it
    /// ignore each other from now on.
    fn give_way(&mut self) {
        self.gave_way = true;
        let pose_of = |index: usize, _: &Part| self.trails[index].pose();
        solids::ignore_overlaps(&mut self.parts, pose_of);
        for (index, part) in self.parts.iter_mut().enumerate() {
            part.socket = self.sockets[index];
            if let Some(socket) = &mut part.socket {
                socket.admit(relative(&self.trails, socket.parent, index));
            }
        }
    }

    /// The motor of each part after the first, with that part's place. There are none while the
    /// character is animated or limp.
    pub fn muscles(&self) -> impl Iterator<Item = (usize, Muscle)> {
        self.parts.iter().enumerate().filter_map(|(index, part)| {
            let socket = part.socket.filter(|_| self.strength > 0.0)?;
            let (own, parent) = (&self.trails[index], &self.trails[socket.parent]);
            let rotation = socket.rest.conjugate() * relative(&self.trails, socket.parent, index);
            let rate = own.angular_velocity() - parent.angular_velocity();
            let rate = own.pose().rotation.conjugate() * rate;
            Some((index, socket.load.muscle(self.strength, rotation.normalize(), rate)))
        })
    }

    /// Poses the character from the world pose of each part, by the [blend](Self::set_blend).
    ///
    /// Only the first part's position is used: the others are hung from it by their rotations, so
    /// no bone stretches, however far the engine lets a joint come apart.
    ///
    /// # Errors
    /// If there is not one finite pose for each of [`parts`](Self::parts), the instance or a bone
    /// no longer exists, or a node above the parts is scaled to zero.
    pub fn pose(&mut self, bodies: &[Pose], poses: &mut Poses) -> Result<(), Error> {
        Error::check_length("poses of parts", self.parts.len(), bodies.len())?;
        self.placed.clear();
        for body in bodies {
            self.placed.push(body.checked()?);
        }
        self.write(poses)
    }

    /// Gives the character back to its animation. It may take over again later.
    ///
    /// # Errors
    /// If the parts are in a world, which needs [`despawn`](Self::despawn), or the instance or a
    /// bone no longer exists.
    pub fn hand_back(&mut self, poses: &mut Poses) -> Result<(), Error> {
        if !self.bodies.is_empty() {
            return Err(Error::invalid("the ragdoll", "is in a world: despawn it"));
        }
        self.undo(poses)?;
        self.parts.clear();
        self.bones.clear();
        Ok(())
    }
}

impl Part {
    /// For a character that has been scaled or mirrored since the fit. It weighs the same.
    fn at_scale(&self, scale: f32) -> Result<Self, Error> {
        let (mut part, ratio) = (self.clone(), scale / self.scale);
        if (ratio - 1.0).abs() > 1e-3 {
            let matrix = Mat3::IDENTITY * ratio;
            part.shape = self.shape.transformed(matrix)?;
            part.shape_pose.position *= ratio;
            let mass = self.mass.transformed(Affine3A::from_mat3(matrix))?;
            (part.mass, part.scale) = (mass.with_mass(self.mass.mass())?, scale);
            if let Some(socket) = &mut part.socket {
                socket.load = socket.load.scaled(ratio.abs());
                socket.friction *= ratio.abs();
            }
        }
        Ok(part)
    }
}

fn check_blend(blend: f32) -> Result<(), Error> {
    check_range("the ragdoll's blend", blend, 0.0, 1.0)
}

/// The animated rotation of one part in the frame of another.
fn relative(trails: &[Trail], parent: usize, part: usize) -> Quat {
    trails[parent].pose().rotation.conjugate() * trails[part].pose().rotation
}
