//! Error control: how hard an island is solved, and the ladder that it climbs under strain.
//!
//! One sweep cannot pass a hard blow or a heavy load through a light body. Each doubling of the
//! substeps makes the sweeps four times as stiff. Past some strain the direct solver is cheaper,
//! and it is stiff at any ratio of masses, but its cost grows with the loops in an island.

use super::strain::{Strain, Structure};

/// The most that an island's substeps are doubled for sweeps.
pub(super) const MOST_DOUBLINGS: u8 = 4;
/// An island steps down to where its strain would be under this.
const SLACK: f32 = 0.2;
/// Overlap doubles an island's substeps at most until they come to this many bodies' worth, so
/// that one hard knock does not slow a whole heap. A stack or a machine may have more.
const STRAINED_BODIES: u32 = 1024;
const STACKED_BODIES: u32 = 16 * 1024;
/// The direct solver takes an island with up to this many loops, or this many if it is a machine or
/// its masses differ by over this ratio.
const FEW_LOOPS: u32 = 32;
const MANY_LOOPS: u32 = 256;
const UNEVEN_MASSES: f32 = 100.0;
/// It takes a blow through several manifolds in a heap of up to this many bodies.
const LONE_BODIES: u32 = 4;
/// A stack with few loops may lean, and then topples under this many times less load.
const SLENDER: f32 = 64.0;
/// Limbs may tear this many times more than a machine.
const LIMB_TEAR: f32 = 4.0;

/// A rung: the doublings of the substeps, counted from [`Self::DIRECT`] if it is that or more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Refinement(pub u8);

impl Refinement {
    /// The base count of substeps, each solved exactly.
    pub(super) const DIRECT: Self = Self(8);
    /// The highest that a step starts on. Only a step that is taken again goes higher.
    pub(super) const HIGHEST_KEPT: Self = Self(10);

    pub(super) fn is_direct(self) -> bool {
        self >= Self::DIRECT
    }

    pub(super) fn doublings(self) -> u8 {
        self.0 % Self::DIRECT.0
    }
}

/// The rungs that one island may take.
#[derive(Clone, Copy, Default)]
pub(super) struct Ladder {
    structure: Structure,
    /// The most doublings for error and for buckling.
    most: [u8; 2],
    /// Whether the direct solver comes after those.
    has_direct: bool,
    is_slender: bool,
    /// Whether it has so few bodies that a lopsided landing would show.
    is_lone: bool,
    is_uneven: bool,
}

impl Ladder {
    /// `mass_ratio` is that of its heaviest body to its lightest.
    pub(super) fn new(bodies: u32, loops: u32, structure: Structure, mass_ratio: f32) -> Self {
        let within = |budget: u32| ((budget / bodies).max(2).ilog2() as u8).min(MOST_DOUBLINGS);
        let is_uneven = mass_ratio > UNEVEN_MASSES;
        let (most_loops, before_direct, budget) = match structure {
            Structure::Heap if loops > FEW_LOOPS && is_uneven => {
                (MANY_LOOPS, MOST_DOUBLINGS, STRAINED_BODIES)
            }
            Structure::Heap => (FEW_LOOPS, 2, STRAINED_BODIES),
            Structure::Limbs { .. } => (FEW_LOOPS, MOST_DOUBLINGS, STRAINED_BODIES),
            Structure::Machine => (MANY_LOOPS, 1, STACKED_BODIES),
            Structure::Linkage => (MANY_LOOPS, 0, STACKED_BODIES),
        };
        let has_direct = loops <= most_loops;
        let most =
            if has_direct { [before_direct; 2] } else { [budget, STACKED_BODIES].map(within) };
        let is_slender = loops <= FEW_LOOPS;
        let is_lone = bodies <= LONE_BODIES && matches!(structure, Structure::Heap);
        Self { structure, most, has_direct, is_slender, is_lone, is_uneven }
    }

    /// Whether a change of rung sets its joints shaking, as it does light tips under a heavy trunk.
    pub(super) fn is_touchy(self) -> bool {
        match self.structure {
            Structure::Heap => false,
            Structure::Limbs { .. } => self.is_uneven,
            Structure::Machine | Structure::Linkage => true,
        }
    }

    /// The rung that is at least `wanted`, and on which a stack stands that has this `buckling` on
    /// the lowest; or else the highest.
    pub(super) fn rung(self, wanted: Refinement, buckling: f32) -> Refinement {
        let stacked = doublings_for(buckling * if self.is_slender { SLENDER } else { 1.0 });
        let stacked = if self.is_slender { stacked } else { stacked.min(self.most[1]) };
        // A small island that was solved directly may have joined a large one.
        let is_exact = self.has_direct && matches!(self.structure, Structure::Linkage);
        let wanted = if is_exact { wanted.max(Refinement::DIRECT) } else { wanted };
        let kept = self.within(wanted.0, self.most[usize::from(!wanted.is_direct())]);
        kept.max(self.within(stacked, self.most[1]))
    }

    /// The higher rung on which a step that ended with `strain` is to be taken again, if any.
    pub(super) fn retry(self, now: Refinement, strain: Strain) -> Option<Refinement> {
        if now.is_direct() {
            let (allowed, most) = match self.structure {
                Structure::Limbs { .. } => (LIMB_TEAR, MOST_DOUBLINGS - 1),
                _ => (1.0, MOST_DOUBLINGS + 1),
            };
            return (strain.tear > allowed && now.doublings() < most)
                .then_some(Refinement(now.0 + 2).min(Refinement(Refinement::DIRECT.0 + most)));
        }
        if strain.is_jarred && self.is_lone {
            return Some(Refinement::DIRECT);
        }
        let error = strain.error(self.structure);
        Some(self.wanted(now, error, self.most[0])).filter(|&next| error > 1.0 && next > now)
    }

    /// The rung for the step after one that ended with `strain`.
    pub(super) fn next(self, now: Refinement, strain: Strain) -> Refinement {
        let wanted = self.wanted(now, strain.error(self.structure), self.most[0]);
        match self.structure {
            // The direct solver strains wedged limbs so hard that they would never leave it.
            Structure::Limbs { .. } => wanted.min(Refinement(self.most[0])),
            _ => wanted,
        }
    }

    /// Under a load, strain falls fourfold with each doubling, and under a blow twofold.
    fn wanted(self, now: Refinement, strain: f32, most: u8) -> Refinement {
        let wanted = match strain {
            _ if now.is_direct() => doublings_for(strain / SLACK),
            _ if strain > 2.0 => now.0 + 2,
            _ if strain > 1.0 => now.0 + 1,
            _ if strain < SLACK => now.0.saturating_sub(1),
            _ => now.0,
        };
        // It takes the last doubling before the direct solver, which may cost far more.
        self.within(if now.0 < most { wanted.min(most) } else { wanted }, most)
    }

    fn within(self, wanted: u8, most: u8) -> Refinement {
        if wanted > most && self.has_direct {
            Refinement(wanted).clamp(Refinement::DIRECT, Refinement::HIGHEST_KEPT)
        } else {
            Refinement(wanted.min(most))
        }
    }
}

/// Those that bring a steady `strain` down to 1.
fn doublings_for(strain: f32) -> u8 {
    (0..8).find(|doublings| strain <= (1 << (2 * doublings)) as f32).unwrap_or(8)
}
