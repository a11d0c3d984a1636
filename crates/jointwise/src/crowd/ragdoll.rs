//! The order of a ragdoll's calls round a world's step.

use crate::physics::World;
use crate::physics::ragdoll::Puppet;
use crate::{Error, Poses};

/// What is wanted of a ragdoll in one frame. By default it is inactive, limp and not pinned.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RagdollControl {
    /// Whether physics has the character.
    pub active: bool,
    /// How hard the muscles pull toward the animation: from 0, which is limp, to 1.
    pub strength: f32,
    /// How much of the pose is the ragdoll's, from 0 to 1. Ease it to 0 before it goes inactive.
    pub blend: f32,
    /// Whether the first part, usually the hips, follows the animation and carries the rest.
    pub pinned: bool,
}

impl Default for RagdollControl {
    fn default() -> Self {
        Self::new(false)
    }
}

impl RagdollControl {
    /// Limp, not pinned, and with the whole pose while it is `active`.
    pub fn new(active: bool) -> Self {
        Self { active, strength: 0.0, blend: 1.0, pinned: false }
    }

    /// With this [`strength`](Self::strength).
    #[must_use]
    pub fn with_strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// With this [`blend`](Self::blend).
    #[must_use]
    pub fn with_blend(self, blend: f32) -> Self {
        Self { blend, ..self }
    }

    /// [`pinned`](Self::pinned), or not.
    #[must_use]
    pub fn with_pinned(self, pinned: bool) -> Self {
        Self { pinned, ..self }
    }
}

/// Runs one character's [`Puppet`] in a [`World`], with one call on each side of the step.
///
/// ```
/// use jointwise::crowd::{RagdollControl, RagdollDriver};
/// use jointwise::glam::Vec3;
/// use jointwise::physics::{Ragdoll, World};
/// use jointwise::{Poses, Rig, Transform};
///
/// let (mut rig, mut tip) = (Rig::new(), None);
/// for name in ["base", "middle", "upper", "tip"] {
///     tip = Some(rig.add(name, tip, Transform::from_location(Vec3::Y * 0.3))?);
/// }
/// let (mut poses, mut world) = (Poses::new(&rig, 1), World::new());
/// let mut driver = RagdollDriver::new(Ragdoll::fit(&rig).build()?.puppet(0));
/// for frame in 0..60 {
///     // Clips and IK pose the character here.
///     let control = RagdollControl::new(frame >= 20);
///     driver.before_step(control, &mut poses, &mut world, 1.0 / 60.0)?;
///     world.step();
///     driver.after_step(control, &mut poses, &mut world)?;
/// }
/// assert!(poses.world(0, tip.unwrap())?.translation.y < 0.0);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RagdollDriver {
    puppet: Puppet,
}

impl RagdollDriver {
    /// Takes charge of `puppet`.
    pub fn new(puppet: Puppet) -> Self {
        Self { puppet }
    }

    /// The puppet, for its parts and their bodies.
    pub fn puppet(&self) -> &Puppet {
        &self.puppet
    }

    /// As [`Puppet::set_instance`].
    pub fn set_instance(&mut self, instance: usize) {
        self.puppet.set_instance(instance);
    }

    /// As [`Puppet::set_groups`].
    pub fn set_groups(&mut self, member: u32, collides_with: u32) {
        self.puppet.set_groups(member, collides_with);
    }

    /// Whether its bodies are in a world.
    pub fn is_active(&self) -> bool {
        !self.puppet.bodies().is_empty()
    }

    /// Reads the animated pose, `seconds` after the last call, and aims the muscles and the pin at
    /// it. Call it after clips and IK, also while the ragdoll is inactive: that gives the bodies
    /// their first velocities. A ragdoll that is no longer wanted leaves the world here.
    ///
    /// # Errors
    /// If the strength or the blend is outside 0 to 1, or as [`Puppet::follow`] and
    /// [`Puppet::flex`].
    pub fn before_step(
        &mut self,
        control: RagdollControl,
        poses: &mut Poses,
        world: &mut World,
        seconds: f32,
    ) -> Result<(), Error> {
        self.puppet.set_controls(control.strength, control.blend, control.pinned)?;
        self.puppet.follow(poses, seconds)?;
        if self.is_active() && !control.active {
            self.puppet.despawn(poses, world)?;
        }
        self.puppet.flex(world)
    }

    /// Poses the character where its bodies are. A ragdoll that is newly wanted enters the world
    /// here, at the moment that the pose shows, and one that is no longer wanted leaves it. It may
    /// be called again without a step.
    ///
    /// # Errors
    /// If the strength or the blend is outside 0 to 1, or as [`Puppet::spawn`] and
    /// [`Puppet::drive`].
    pub fn after_step(
        &mut self,
        control: RagdollControl,
        poses: &mut Poses,
        world: &mut World,
    ) -> Result<(), Error> {
        self.puppet.set_controls(control.strength, control.blend, control.pinned)?;
        match (self.is_active(), control.active) {
            (true, true) => self.puppet.drive(world, poses),
            (false, true) => self.puppet.spawn(poses, world),
            (true, false) => self.puppet.despawn(poses, world),
            (false, false) => Ok(()),
        }
    }

    /// Takes the ragdoll's pose back out of `poses`, as [`Puppet::undo`] does. Call it before clips
    /// and IK, if they read channels that no clip animates.
    ///
    /// # Errors
    /// If the instance or a bone no longer exists.
    pub fn undo(&mut self, poses: &mut Poses) -> Result<(), Error> {
        self.puppet.undo(poses)
    }
}
