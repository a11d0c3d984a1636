//! A puppet in our own world.

use std::f32::consts::TAU;

use super::{Muscle, Part, Puppet, Socket};
use crate::physics::{Body, BodyId, BodyKind, Joint, Motor, World};
use crate::{Error, Poses, math};

impl Puppet {
    /// [Takes over](Self::take_over), and adds the bodies and joints to `world`. Call it after
    /// stepping, so that the bodies start at the moment that the pose shows.
    ///
    /// # Errors
    /// As `take_over` and [`World::add`]. The world is then as it was.
    pub fn spawn(&mut self, poses: &mut Poses, world: &mut World) -> Result<(), Error> {
        self.take_over(poses)?;
        self.regrouped = false;
        let added = (0..self.parts.len()).try_for_each(|index| self.add_part(index, world));
        added.or_else(|error| self.despawn(poses, world).and(Err(error)))
    }

    fn add_part(&mut self, index: usize, world: &mut World) -> Result<(), Error> {
        let part = &self.parts[index];
        let body = world.add(body(part).with_groups(self.groups.0, self.groups.1))?;
        self.bodies.push(body);
        if let Some(socket) = part.socket {
            let joint = Joint::ball(body, Some(self.bodies[socket.parent]), part.pose.position)
                .with_rest(socket.rest)
                .with_limit(socket.limit)
                .with_friction(socket.friction);
            self.joints.push(world.add_joint(joint)?);
        }
        self.told.push((part.socket, 0));
        self.tell(index, world)
    }

    /// Tells the world what has changed of a part since it was last told.
    fn tell(&mut self, index: usize, world: &mut World) -> Result<(), Error> {
        let (part, told) = (&self.parts[index], &mut self.told[index]);
        if let Some(socket) = part.socket.filter(|_| part.socket != told.0) {
            world.set_limit(self.joints[index - 1], socket.limit, socket.rest)?;
        }
        for &other in &part.ignores[told.1..] {
            world.ignore_contacts(self.bodies[index], self.bodies[other])?;
        }
        *told = (part.socket, part.ignores.len());
        Ok(())
    }

    /// The body of each of [`parts`](Self::parts), to strike or to join to others. It is empty
    /// unless the puppet is in a world.
    pub fn bodies(&self) -> &[BodyId] {
        &self.bodies
    }

    /// Sets whether the first part, usually the hips, is carried along by the animation. With some
    /// strength, a pinned character flinches at a blow and stays on its feet.
    pub fn set_pinned(&mut self, pinned: bool) {
        self.pinned = pinned;
    }

    /// Puts all its bodies in these groups, as [`Body::with_groups`] does, from the next
    /// [`spawn`](Self::spawn) or [`flex`](Self::flex). At first they are in every group. Its parts
    /// collide with each other only if `member` and `collides_with` share a group.
    pub fn set_groups(&mut self, member: u32, collides_with: u32) {
        self.regrouped |= self.groups != (member, collides_with);
        self.groups = (member, collides_with);
    }

    /// Sets the motors for the next step from the pose that was last [followed](Self::follow).
    ///
    /// # Errors
    /// If one of the puppet's bodies or joints was removed from `world`.
    #[doc(alias("drive to pose", "powered ragdoll"))]
    pub fn flex(&mut self, world: &mut World) -> Result<(), Error> {
        let Some(&root) = self.bodies.first() else { return Ok(()) };
        if std::mem::take(&mut self.regrouped) {
            for &body in &self.bodies {
                world.set_groups(body, self.groups.0, self.groups.1)?;
            }
        }
        world.set_kind(root, if self.pinned { BodyKind::Kinematic } else { BodyKind::Dynamic })?;
        if self.pinned {
            world.move_to(root, self.trails[0].pose())?;
        }
        if self.gave_way {
            (0..self.parts.len()).try_for_each(|index| self.tell(index, world))?;
            self.gave_way = false;
        }
        for (index, muscle) in self.muscles() {
            let Some(socket) = self.parts[index].socket else { continue };
            let motor = motor(muscle, socket, world.timestep() as f32);
            world.set_motor(self.joints[index - 1], Some(motor))?;
        }
        if std::mem::replace(&mut self.flexed, self.strength > 0.0) && !self.flexed {
            self.joints.iter().try_for_each(|&joint| world.set_motor(joint, None))?;
        }
        Ok(())
    }

    /// [Poses](Self::pose) the character where its bodies are [drawn](World::drawn_pose). It does
    /// nothing unless the puppet is in a world.
    ///
    /// # Errors
    /// As `pose`, or if one of its bodies was removed.
    #[doc(alias("get pose", "write back"))]
    pub fn drive(&mut self, world: &World, poses: &mut Poses) -> Result<(), Error> {
        if self.bodies.is_empty() {
            return Ok(());
        }
        self.placed.clear();
        for &body in &self.bodies {
            self.placed.push(world.drawn_pose(body)?);
        }
        self.write(poses)
    }

    /// Removes the bodies and joints from `world`, and [hands back](Self::hand_back).
    ///
    /// # Errors
    /// If the instance or a bone no longer exists. The bodies are removed all the same.
    pub fn despawn(&mut self, poses: &mut Poses, world: &mut World) -> Result<(), Error> {
        for body in self.bodies.drain(..) {
            if world.contains(body) {
                world.remove(body)?;
            }
        }
        self.joints.clear();
        self.told.clear();
        self.flexed = false;
        self.hand_back(poses)
    }
}

fn body(part: &Part) -> Body {
    Body::dynamic(part.mass)
        .with_pose(part.pose)
        .with_velocity(part.velocity)
        .with_angular_velocity(part.angular_velocity)
        .with_shape_at(part.shape.clone(), part.shape_pose)
        .with_friction(part.friction)
        .with_rolling_resistance(part.rolling_resistance)
}

/// Our motors are tuned by how the two bodies at a joint alone would respond.
fn motor(muscle: Muscle, socket: Socket, step: f32) -> Motor {
    // The goal stands for the whole step, so it is the clip's at the middle of it and not the end.
    let goal = muscle.rotation * math::exp(muscle.angular_velocity * (-step / 2.0));
    let moment = socket.load.pair_moment;
    let rate = (muscle.stiffness / moment).sqrt().max(f32::MIN_POSITIVE);
    Motor::toward(goal, rate / TAU)
        .with_damping_ratio(muscle.damping / (2.0 * moment * rate))
        .with_velocity(muscle.angular_velocity)
        .with_max_torque(muscle.max_torque)
}
