//! A frame's phases, apart and fused. Each call is one pass over the blocks.

use glam::Vec3;

use super::description::RootMotionMode;
use super::ground::GroundRay;
#[cfg(feature = "contacts")]
use super::ground::body_under;
use super::machine::{LONGEST_STEP, Step};
use super::members::Crowd;
use super::posing::{Phases, Pose, Posing};
use super::solving::Solve;
use crate::Error;
use crate::ik::Ground;
#[cfg(feature = "contacts")]
use crate::physics::World;

/// The phases of one call.
#[derive(Default)]
struct Pass<'a> {
    /// By how many seconds.
    advance: Option<f32>,
    pose: bool,
    solve: bool,
    ray: Option<GroundRay<'a>>,
    /// Writing does it too.
    swing: bool,
    write: bool,
    /// The caller's buffer for the skinning matrices.
    out: Option<&'a mut [[f32; 12]]>,
}

impl Pass<'_> {
    fn whole(seconds: f32) -> Self {
        Self { advance: Some(seconds), pose: true, solve: true, write: true, ..Self::default() }
    }
}

impl Crowd {
    /// A whole frame, `seconds` after the last: [`animate`](Self::animate), [`solve`](Self::solve)
    /// and [`write`](Self::write), with the same result. It is faster than the three, because each
    /// block of characters passes through all of them while it is in cache.
    ///
    /// After the first update at a given size, the crowd allocates nothing. Rayon's queue does, once
    /// in 63 calls from outside its pool.
    ///
    /// # Errors
    /// If `seconds` is not from 0 to 1e6.
    pub fn update(&mut self, seconds: f32) -> Result<(), Error> {
        self.run(Pass::whole(seconds))
    }

    /// As [`update`](Self::update), ending in [`write_into`](Self::write_into).
    pub fn update_into(&mut self, seconds: f32, out: &mut [[f32; 12]]) -> Result<(), Error> {
        self.run(Pass { out: Some(out), ..Pass::whole(seconds) })
    }

    /// As [`update`](Self::update), with [`solve_on`](Self::solve_on).
    #[cfg(feature = "contacts")]
    pub fn update_on(&mut self, seconds: f32, world: &World, groups: u32) -> Result<(), Error> {
        let ray = |origin, length| body_under(world, groups, origin, length);
        self.run(Pass { ray: Some(&ray), ..Pass::whole(seconds) })
    }

    /// The first phase: [advances](Self::advance) by `seconds`, and gives each character the pose of
    /// its clips. Nothing is left of the last frame's IK and overrides.
    ///
    /// # Errors
    /// If `seconds` is not from 0 to 1e6.
    pub fn animate(&mut self, seconds: f32) -> Result<(), Error> {
        self.run(Pass { advance: Some(seconds), pose: true, ..Pass::default() })
    }

    /// Moves states, fades, curves and roots on by `seconds`, and lists the [events](Self::events).
    /// It poses nobody, so it is all that a server may need.
    ///
    /// # Errors
    /// If `seconds` is not from 0 to 1e6.
    pub fn advance(&mut self, seconds: f32) -> Result<(), Error> {
        self.run(Pass { advance: Some(seconds), ..Pass::default() })
    }

    /// Gives each character the pose of its clips as they stand.
    pub(super) fn pose(&mut self) {
        self.run(Pass { pose: true, ..Pass::default() }).expect("posing takes no input");
    }

    /// The second phase: runs the character's solvers, in order. A foot stands on its
    /// [own ground](Self::set_ground), or else on the [terrain](Self::set_terrain).
    ///
    /// # Errors
    /// If there was no [`animate`](Self::animate) since the last solve: IK starts from the clips.
    pub fn solve(&mut self) -> Result<(), Error> {
        self.run(Pass { solve: true, ..Pass::default() })
    }

    /// As [`solve`](Self::solve), but a foot without ground of its own first looks for a body of
    /// one of `groups`, and moves with it. Leave out the groups of the characters' own bodies.
    #[cfg(feature = "contacts")]
    pub fn solve_on(&mut self, world: &World, groups: u32) -> Result<(), Error> {
        self.solve_by_rays(&|origin, length| body_under(world, groups, origin, length))
    }

    /// As [`solve`](Self::solve), but a foot without ground of its own first asks `cast(origin, length)`
    /// for the first ground straight down from `origin`, within `length` metres. From inside a wall
    /// that is `None`. It is called from any thread: twice for a foot, and near an edge some dozens of times.
    pub fn solve_by_rays(
        &mut self,
        cast: &(dyn Fn(Vec3, f32) -> Option<Ground> + Sync),
    ) -> Result<(), Error> {
        self.run(Pass { solve: true, ray: Some(cast), ..Pass::default() })
    }

    /// Moves the springs on, once for each [`animate`](Self::animate). They follow IK and overrides.
    /// [`write`](Self::write) begins with this, so call it only to read or override the swung pose
    /// before that, or in place of that.
    pub fn swing(&mut self) {
        if self.character.0.springs.is_some() {
            self.run(Pass { swing: true, ..Pass::default() }).expect("swinging takes no input");
        }
    }

    /// The last phase: [swings](Self::swing) the springs, and writes the skinning matrices, the world
    /// matrices of the exposed nodes, and the [bounds](Self::keep_bounds).
    pub fn write(&mut self) {
        self.run(Pass { write: true, ..Pass::default() }).expect("writing takes no input");
    }

    /// As [`write`](Self::write), with the skinning matrices in `out`, such as a mapped GPU buffer,
    /// in place of the crowd's own array. It gets what
    /// [`all_skin_matrices`](Self::all_skin_matrices) would have had, and is never read.
    ///
    /// # Errors
    /// If `out` does not have one matrix for each skin joint of each of the [places](Self::places).
    pub fn write_into(&mut self, out: &mut [[f32; 12]]) -> Result<(), Error> {
        self.run(Pass { write: true, out: Some(out), ..Pass::default() })
    }

    fn run(&mut self, mut pass: Pass<'_>) -> Result<(), Error> {
        self.check(&pass)?;
        if pass.pose {
            self.regroup();
            self.matrices.begin_frame();
        }
        let mut out = pass.out.take();
        let is_kept = pass.write
            && self.matrices.start_write(&self.character.0, &self.roster, out.as_deref_mut());
        for group in 0..self.groups.len() {
            self.run_group(group, &pass, out.as_deref_mut(), is_kept && pass.pose)?;
        }
        if pass.write {
            self.matrices.finish_write(&self.character.0);
        }
        if pass.advance.is_some() {
            self.gather_events();
        }
        self.frame += u64::from(pass.pose);
        self.can_solve = (self.can_solve || pass.pose) && !pass.solve;
        Ok(())
    }

    /// With `keeps_matrices`, those that are written already need not be written again.
    fn run_group(
        &mut self,
        index: usize,
        pass: &Pass<'_>,
        out: Option<&mut [[f32; 12]]>,
        keeps_matrices: bool,
    ) -> Result<(), Error> {
        let Self { character, roster, groups, terrain, matrices, frame, gravity, .. } = self;
        let (parts, group) = (&*character.0, &mut groups[index]);
        let is_due = pass.pose && *frame % parts.levels.all[group.level].every == group.phase;
        let solves = pass.solve && (is_due || group.is_unsolved);
        group.is_unswung |= is_due && parts.springs.is_some();
        let swings = (pass.swing || pass.write) && std::mem::take(&mut group.is_unswung);
        group.since_pose += pass.advance.unwrap_or(0.0);
        group.since_solve += pass.advance.unwrap_or(0.0);
        group.roots_changed |=
            pass.advance.is_some() && character.root_motion() == RootMotionMode::Move;
        group.is_written &= !(is_due || solves || swings || group.roots_changed);
        let writes = pass.write && !(keeps_matrices && group.is_written);
        let step = |seconds| Step::new(seconds, roster.len(), parts.root_motion.is_some());
        let (seconds, overridden) = (group.since_pose, &group.overrides);
        let phases = Phases {
            level: group.level,
            advance: pass.advance.map(step),
            pose: is_due.then_some(Pose { frame: *frame, seconds, overridden }),
            place_roots: group.roots_changed && (is_due || solves || swings || writes),
            swing: swings.then_some(*gravity),
            solve: solves.then_some(Solve { seconds: group.since_solve, terrain, ray: pass.ray }),
        };
        group.roots_changed &= !phases.place_roots;
        let writing = writes.then(|| matrices.write(parts, &roster.places[index], out));
        group.poses.run((Posing { parts, phases, state: group.state.whole() }, writing))?;
        group.is_written |= writes;
        group.is_unsolved = (is_due || (group.is_unsolved && !pass.pose)) && !solves;
        if solves {
            group.since_solve = 0.0;
        }
        if is_due {
            group.since_pose = 0.0;
            group.overrides.clear();
            self.place_morph_weights(index);
        }
        Ok(())
    }

    fn check(&self, pass: &Pass<'_>) -> Result<(), Error> {
        if let Some(seconds) = pass.advance.filter(|it| !(0.0..=LONGEST_STEP).contains(it)) {
            let why = format!("is {seconds}, and must be from 0 to {LONGEST_STEP:e} seconds");
            return Err(Error::invalid("the time step", why));
        }
        if pass.solve && !(self.can_solve || pass.pose) {
            let why = "needs an `animate` before it, since IK starts from the clips' pose";
            return Err(Error::invalid("each `solve`", why));
        }
        if let Some(out) = &pass.out {
            let expected = self.places() * self.character.skin_joints().len();
            Error::check_length("matrices", expected, out.len())?;
        }
        Ok(())
    }
}
