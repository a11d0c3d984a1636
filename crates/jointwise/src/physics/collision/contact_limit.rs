//! The limit on contacts, which bounds a step's time and memory, and the search for what passed it.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Collision;
use super::sensors::overlap;
use crate::Error;
use crate::physics::BodyKind;
use crate::physics::state::State;

/// A world may have this many manifolds, and this many more for each body with a shape. Cubes that
/// are packed face to face have 13 each.
const BASE_CONTACTS: usize = 250_000;
const CONTACTS_PER_BODY: usize = 16;
/// For each of those it may have this many pairs whose fat bounds overlap,
const PAIRS_PER_CONTACT: usize = 4;
/// and this many if those that cannot collide are counted too.
const OVERLAPS_PER_CONTACT: usize = 64;
/// So many tests of triangles and convex parts count as one manifold.
const PIECES_PER_CONTACT: usize = 64;

/// The crowd is sought among this many bodies, whose neighbours are counted up to the second number.
const SAMPLES: usize = 1024;
const MOST_COUNTED: usize = 2048;
/// So many neighbours of the most crowded are tested for being inside it.
const MOST_TESTED: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub contacts: usize,
    pub pairs: usize,
    pub overlaps: usize,
}

impl Limits {
    pub(super) fn new(bodies: usize) -> Self {
        let contacts = BASE_CONTACTS + CONTACTS_PER_BODY * bodies;
        Self {
            contacts,
            pairs: contacts * PAIRS_PER_CONTACT,
            overlaps: contacts * OVERLAPS_PER_CONTACT,
        }
    }
}

/// What the narrow phase has used, in tests of pieces. Tasks stop only once it is spent, so whether
/// it is does not depend on their order.
pub(super) struct Budget {
    spent: AtomicUsize,
    limit: usize,
}

impl Budget {
    pub(super) fn new(limits: Limits) -> Self {
        Self { spent: AtomicUsize::new(0), limit: limits.contacts * PIECES_PER_CONTACT }
    }

    #[inline]
    pub(super) fn spend_pieces(&self, count: usize) {
        if count > 0 {
            self.spent.fetch_add(count, Ordering::Relaxed);
        }
    }

    pub(super) fn spend_contacts(&self, count: usize) {
        self.spend_pieces(count * PIECES_PER_CONTACT);
    }

    #[inline]
    pub(super) fn is_spent(&self) -> bool {
        self.spent.load(Ordering::Relaxed) > self.limit
    }
}

/// Which limit a step would pass.
pub(super) struct Excess {
    pub what: &'static str,
    pub limit: usize,
    /// The pair at fault, if it is one.
    pub bodies: Option<[u32; 2]>,
}

impl Collision {
    /// Names two bodies at the cause. The fat bounds must be those that the step was tried with.
    pub(super) fn explain(&self, state: &State, Excess { what, limit, bodies }: Excess) -> Error {
        let (bodies, inside) = bodies.map_or_else(|| self.find_crowd(state), |pair| (pair, false));
        let bodies = bodies.map(|body| state.id(body as usize));
        Error::TooManyContacts { what, limit, bodies, inside }
    }

    /// The most crowded body of a sample and a neighbour, and whether they are inside each other.
    fn find_crowd(&self, state: &State) -> ([u32; 2], bool) {
        let collider = |body: u32| self.colliders[body as usize].as_ref();
        let near = |body: u32| {
            let bounds = state.pair_cache.proxies[body as usize].bounds;
            let leaves =
                self.broad_phase.tree.leaves(move |node| bounds.meets(node.mins(), node.maxs()));
            leaves.filter(move |&other| other != body)
        };
        let shaped: Vec<_> =
            (0..self.colliders.len() as u32).filter(|&body| collider(body).is_some()).collect();
        let is_dynamic = |body: u32| collider(body).is_some_and(|it| it.kind == BodyKind::Dynamic);
        // The ground is near everything, so a dynamic body that is as crowded goes first.
        let crowding = |&body: &u32| {
            (near(body).take(MOST_COUNTED).count() * (1 + usize::from(is_dynamic(body))), !body)
        };
        let sample = shaped.iter().copied().step_by(shaped.len().div_ceil(SAMPLES));
        let body = sample.max_by_key(crowding).unwrap_or(0);
        let mut others: Vec<_> = near(body).collect();
        others.sort_unstable_by_key(|&other| (!is_dynamic(other), other));
        let is_inside = |&other: &u32| {
            collider(body)
                .zip(collider(other))
                .is_some_and(|(first, second)| overlap([first, second]))
        };
        let inside = others.iter().copied().take(MOST_TESTED).find(is_inside);
        let other = inside.or(others.first().copied()).unwrap_or(body);
        ([body.min(other), body.max(other)], inside.is_some())
    }
}
