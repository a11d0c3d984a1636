//! [`Crowd`]: making one, spawning and despawning, and where each character stands.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::character::Character;
use super::events::Events;
use super::ground::Terrain;
use super::group::Group;
use super::limits::check_matrix;
use super::output::Matrices;
use super::previous::Cut;
use super::roster::{CharacterId, MAX_CHARACTERS, Roster, Seat};
use super::state::State;
use crate::clip::RigidMotion;
use crate::rig::Threads;
use crate::{Error, Poses, SimdLevel};

/// Any number of characters of one kind, with all that changes about them.
///
/// Every call that takes a [`CharacterId`] fails with [`Error::StaleId`] after that character's
/// despawn. A refused call changes nothing. A clone goes on exactly as the original does.
#[derive(Debug, Clone)]
pub struct Crowd {
    pub(super) character: Character,
    pub(super) roster: Roster,
    /// The first is at level 0, and takes those who spawn.
    pub(super) groups: Vec<Group>,
    /// Those who may want another level of detail than their group has.
    pub(super) to_regroup: Vec<CharacterId>,
    /// How many times it has been posed.
    pub(super) frame: u64,
    pub(super) terrain: Terrain,
    pub(super) gravity: Vec3,
    pub(super) events: Events,
    /// Whether there was an `animate` since the last solve.
    pub(super) can_solve: bool,
    pub(super) matrices: Matrices,
    /// By place.
    pub(super) morph_weights: Vec<f32>,
}

impl Crowd {
    /// The most characters that one crowd holds.
    pub const MAX_CHARACTERS: usize = MAX_CHARACTERS;

    /// A crowd with nobody in it, on the SIMD level that is active now.
    pub fn new(character: &Character) -> Self {
        let poses = Poses::new(character.rig(), 0);
        Self {
            character: character.clone(),
            roster: Roster::default(),
            groups: vec![Group::new(&character.0, poses, 0, 0)],
            to_regroup: Vec::new(),
            frame: 0,
            terrain: Terrain::None,
            gravity: crate::spring::GRAVITY,
            events: Events::default(),
            can_solve: false,
            matrices: Matrices::default(),
            morph_weights: Vec::new(),
        }
    }

    /// The kind of character.
    pub fn character(&self) -> &Character {
        &self.character
    }

    /// The level that it is computed on.
    pub fn simd_level(&self) -> SimdLevel {
        self.groups[0].poses.simd_level()
    }

    /// Whether a large crowd is spread over threads, as it is by default. The results are the same
    /// bits either way.
    pub fn set_parallel(&mut self, parallel: bool) {
        self.groups.iter_mut().for_each(|group| group.poses.set_parallel(parallel));
    }

    /// Spreads a large crowd over the host's threads, in place of the current rayon pool.
    pub fn set_threads(&mut self, threads: Arc<dyn Threads>) {
        self.groups.iter_mut().for_each(|group| group.poses.set_threads(threads.clone()));
    }

    /// How many characters there are.
    pub fn len(&self) -> usize {
        self.roster.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `id` names a character that is here.
    pub fn contains(&self, id: CharacterId) -> bool {
        self.roster.seat(id).is_ok()
    }

    /// Every character, in the order of their [indices](CharacterId::index).
    pub fn ids(&self) -> impl Iterator<Item = CharacterId> {
        self.roster.ids()
    }

    /// Adds a character at `root`. It has the matrices of the rest pose at once, and its layers
    /// start in their first states.
    ///
    /// # Errors
    /// If `root` is not finite or has an entry past 1e12, or the crowd is full.
    pub fn spawn(&mut self, root: Affine3A) -> Result<CharacterId, Error> {
        check_root(&root, || "the new character".into())?;
        self.roster.check_room(1)?;
        Ok(self.add(root))
    }

    /// Removes a character. Its matrices become zero, so nothing is drawn there. Every other
    /// character keeps its id, its place in the arrays and its pose.
    pub fn despawn(&mut self, id: CharacterId) -> Result<(), Error> {
        let seat = self.roster.seat(id)?;
        self.groups[seat.group].swap_remove(&self.character.0, seat.lane);
        self.roster.swap_remove(seat);
        self.matrices.clear(&self.character.0, id.index());
        self.rest_morph_weights(id.index());
        Ok(())
    }

    /// The matrix that places a character in the world, with any root motion so far.
    #[inline]
    pub fn root(&self, id: CharacterId) -> Result<Affine3A, Error> {
        self.state_of(id).map(|(state, lane)| state.roots[lane])
    }

    /// Moves a character, as a step of its way: feet that are locked stay where they stand. The
    /// matrix may scale, mirror and shear.
    ///
    /// # Errors
    /// If `root` is not finite or has an entry past 1e12.
    #[inline]
    pub fn set_root(&mut self, id: CharacterId, root: Affine3A) -> Result<(), Error> {
        let Seat { group, lane } = self.roster.seat(id)?;
        check_root(&root, || format!("character {id}"))?;
        let Group { state, roots_changed, .. } = &mut self.groups[group];
        state.roots[lane] = root;
        if let [travel] = state.travels.of_mut(lane) {
            travel.origin = root;
            travel.since_origin = RigidMotion::IDENTITY;
        }
        *roots_changed = true;
        Ok(())
    }

    /// As [`set_root`](Self::set_root), for a jump to another place: IK forgets the last frame,
    /// springs go on as if it had not jumped, and the [previous matrices](Self::previous_skin_matrices) jump too.
    pub fn teleport(&mut self, id: CharacterId, root: Affine3A) -> Result<(), Error> {
        let before = self.root(id)?;
        self.set_root(id, root)?;
        self.matrices.cut(id.index(), Cut::Unwritten);
        let (parts, Seat { group, lane }) = (&self.character.0, self.roster.seat(id)?);
        let state = &mut self.groups[group].state;
        state.swings.iter_mut().for_each(|swings| swings.teleport(lane, before, root));
        state.ik_memory.of_mut(lane).fill(Default::default());
        for solver in &parts.solvers {
            let first = state.first_effector(parts, solver, lane);
            for at in first..first + solver.effectors.len() {
                state.stances[at].forget();
                state.planes[at] = None;
            }
        }
        Ok(())
    }

    /// The root motion of the last step, in the character's own frame: the
    /// root times this is where its clips would have carried it. Without root motion, the identity.
    pub fn travel(&self, id: CharacterId) -> Result<Affine3A, Error> {
        let (state, lane) = self.state_of(id)?;
        let travel = state.travels.of(lane).first();
        Ok(travel.map_or(Affine3A::IDENTITY, |travel| travel.last_step.to_affine()))
    }

    /// The state of a character's group, and its lane there.
    #[inline]
    pub(super) fn state_of(&self, id: CharacterId) -> Result<(&State, usize), Error> {
        self.roster.seat(id).map(|Seat { group, lane }| (&self.groups[group].state, lane))
    }

    /// After the checks.
    pub(super) fn add(&mut self, root: Affine3A) -> CharacterId {
        let id = self.roster.add();
        self.groups[0].push(&self.character.0, id, root);
        self.matrices.put_at_rest(&self.character.0, id.index(), root);
        self.rest_morph_weights(id.index());
        id
    }
}

#[inline]
pub(super) fn check_root(root: &Affine3A, whose: impl FnOnce() -> String) -> Result<(), Error> {
    check_matrix(root, || format!("the root matrix of {}", whose()))
}
