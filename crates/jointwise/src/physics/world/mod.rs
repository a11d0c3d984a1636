//! The world: its settings, and saving and restoring it.

mod bodies;
mod colliders;
#[cfg(feature = "contacts")]
mod contacts;
mod events;
mod forces;
mod growth;
mod joint_frames;
mod joints;
mod kinematic;
#[cfg(feature = "contacts")]
mod queries;
#[cfg(feature = "serde")]
mod saved;
mod stepping;

use glam::Vec3;

use super::checks::{check_substeps, check_timestep, check_vector};
use super::solver::Solver;
use super::state::State;
use crate::simd::Isa;
use crate::{Error, SimdLevel};
#[cfg(feature = "contacts")]
pub use contacts::Contact;
#[cfg(feature = "contacts")]
pub use queries::{Filter, RayHit};

/// Rigid bodies, and the joints and contacts among them, stepped at a fixed rate.
///
/// Call [`step`](Self::step) from a fixed-rate loop, or [`advance`](Self::advance) once a frame
/// and draw [`drawn_pose`](Self::drawn_pose). The same calls give the same bits on any number of
/// threads, and after [`restore`](Self::restore). A world keeps the [`SimdLevel`] that it was made
/// on, also when it is saved.
///
/// Positions, speeds and accelerations are refused beyond 1e9 in their units.
///
/// ```
/// use jointwise::glam::Vec3;
/// use jointwise::physics::{Body, MassProperties, Shape, World};
///
/// let brick = MassProperties::from_shape(&Shape::cuboid(Vec3::new(0.2, 0.06, 0.1))?, 1800.0)?;
/// let mut world = World::new();
/// let thrown = world.add(Body::dynamic(brick).with_angular_velocity(Vec3::new(0.1, 0.0, 9.0)))?;
/// world.advance(1.0)?;
/// assert!((world.drawn_pose(thrown)?.position.y + 4.905).abs() < 1e-4);
/// # Ok::<(), jointwise::Error>(())
/// ```
pub struct World {
    state: State,
    isa: Isa,
    solver: Solver,
    #[cfg(feature = "contacts")]
    collision: super::collision::Collision,
    scratch: stepping::Scratch,
    refusal: Option<Error>,
}

/// All that a [`World`] was at one moment, for rollback.
///
/// With the `serde` feature the two have one stored form, and either can be read as the other.
#[derive(Debug, Clone)]
pub struct Snapshot {
    state: State,
    level: Option<SimdLevel>,
}

impl Snapshot {
    /// The level that its world ran on. Release 0.1.0 did not store that.
    pub fn simd_level(&self) -> Option<SimdLevel> {
        self.level
    }
}

impl World {
    /// An empty world, with gravity of 9.81 m/s² along -y, 60 steps a second, and sleeping on.
    pub fn new() -> Self {
        Self::from_state(State::default(), Isa::active())
    }

    fn from_state(state: State, isa: Isa) -> Self {
        let mut world = Self {
            state,
            isa,
            solver: Solver::default(),
            #[cfg(feature = "contacts")]
            collision: Default::default(),
            scratch: Default::default(),
            refusal: None,
        };
        world.reload();
        world
    }

    /// Works out again all that follows from the state.
    fn reload(&mut self) {
        self.refusal = None;
        #[cfg(feature = "contacts")]
        self.collision.reload(&self.state);
    }

    /// The instruction set that it runs on.
    pub fn simd_level(&self) -> SimdLevel {
        self.isa.level()
    }

    /// In m/s².
    pub fn gravity(&self) -> Vec3 {
        self.state.gravity
    }

    /// Sets gravity, in m/s². A change wakes every body.
    ///
    /// # Errors
    /// If it is not finite.
    pub fn set_gravity(&mut self, gravity: Vec3) -> Result<(), Error> {
        check_vector("gravity", gravity)?;
        if gravity != self.state.gravity {
            self.state.gravity = gravity;
            self.state.wake_all();
        }
        Ok(())
    }

    /// The length of a step, in seconds.
    pub fn timestep(&self) -> f64 {
        self.state.timestep
    }

    /// Sets the length of the steps to come.
    ///
    /// # Errors
    /// Unless it is from a microsecond to a second.
    pub fn set_timestep(&mut self, seconds: f64) -> Result<(), Error> {
        check_timestep(seconds)?;
        let state = &mut self.state;
        if seconds != state.timestep {
            // A blow in a very short step reads as a huge force, which a long step must not repeat.
            state.scale_forces((2.0 * state.timestep / seconds).min(1.0) as f32);
            (state.epoch, state.steps, state.timestep) = (state.time(), 0, seconds);
        }
        Ok(())
    }

    /// How many parts a step is cut into for contacts and joints. Bodies that are struck hard, or
    /// that bear many times their weight, take more.
    pub fn substeps(&self) -> usize {
        self.state.substeps
    }

    /// Sets that number. More make joints and stacks stiffer, and cost time in proportion.
    ///
    /// # Errors
    /// Unless it is from 1 to 256.
    pub fn set_substeps(&mut self, substeps: usize) -> Result<(), Error> {
        check_substeps(substeps)?;
        self.state.substeps = substeps;
        Ok(())
    }

    /// Whether bodies that have come to rest are passed over. Turning it off wakes them.
    pub fn set_sleeping(&mut self, allowed: bool) {
        self.state.sleeping = allowed;
        if !allowed {
            self.state.wake_all();
        }
    }

    /// The seconds simulated so far.
    pub fn time(&self) -> f64 {
        self.state.time()
    }

    /// A copy of everything in the world. Shapes are shared, not copied.
    pub fn save(&self) -> Snapshot {
        Snapshot { state: self.state.clone(), level: Some(self.simd_level()) }
    }

    /// Goes back to `snapshot`. Ids that were good then are good again, and the same calls give
    /// the same bits and the same new ids as they did the first time.
    ///
    /// The world takes the snapshot's [level](Snapshot::simd_level). If this processor lacks that,
    /// it keeps its [own](Self::simd_level), and the last bits of the motion may then differ.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        if let Some(level) = snapshot.level
            && level != self.simd_level()
            && level.is_available()
        {
            self.isa = level.scope(Isa::active);
            // Its working memory is laid out for the lanes of the old level.
            self.solver = Solver::default();
        }
        self.state.clone_from(&snapshot.state);
        self.reload();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        Self { refusal: self.refusal.clone(), ..Self::from_state(self.state.clone(), self.isa) }
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut world = out.debug_struct("World");
        world.field("bodies", &self.len()).field("time", &self.time()).finish_non_exhaustive()
    }
}
