//! Error control: how hard an island is solved, and the ladder that it climbs under strain.
//!
//! One sweep cannot pass a hard blow or a heavy load through a light body. Each doubling of the
//! substeps makes the sweeps four times as stiff. Past some strain the direct solver is cheaper,
//! and it is stiff at any ratio of masses, but its cost grows with the loops in an island.

use crate::simd::Lanes;

/// The least cosine between a normal and gravity, for one body to stand on another.
pub(super) const LEVEL: f32 = 0.995;
/// The most that an island's substeps are doubled.
pub(super) const MOST_DOUBLINGS: u8 = 4;
/// An island steps down to where its strain would be under this.
const SLACK: f32 = 0.2;
/// Overlap doubles an island's substeps at most until they come to this many bodies' worth, so
/// that one hard knock does not slow a whole heap. A stack that would buckle may have more.
const STRAINED_BODIES: u32 = 1024;
const STACKED_BODIES: u32 = 16 * 1024;
/// The direct solver takes an island with up to this many loops, or this many for a machine.
const FEW_LOOPS: u32 = 32;
const MACHINE_LOOPS: u32 = 256;
/// A stack with so few loops may lean, and then topples under this many times less load.
const SLENDER: f32 = 64.0;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Refinement(pub u8);

impl Refinement {
    /// The base count of substeps, each solved exactly.
    pub(super) const DIRECT: Self = Self(8);

    pub(super) fn is_direct(self) -> bool {
        self >= Self::DIRECT
    }
}

/// What holds an island together. Its most exacting constraint decides.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Structure {
    #[default]
    Heap,
    /// Ball joints with limits, which may give a little, as flesh does.
    Limbs,
    Machine,
    /// A machine whose joints close a loop, as a bridge's do through the ground. The least stretch
    /// may move it far.
    Linkage,
}

/// Errors as shares of what is allowed. After the direct solver they are those that sweeps at the
/// base count of substeps would have left under the same loads.
#[derive(Clone, Copy, Default)]
pub(super) struct Strain {
    /// Of the worst joint or contact. Over 1, the step is taken again.
    pub error: f32,
    /// The load of a stack, against that under which its soft contacts would let it buckle.
    pub buckling: f32,
}

impl Strain {
    pub(super) fn max(self, other: Self) -> Self {
        Self { error: self.error.max(other.error), buckling: self.buckling.max(other.buckling) }
    }
}

/// The refinements that one island may have.
#[derive(Clone, Copy, Default)]
pub(super) struct Ladder {
    /// The most doublings for error and for buckling.
    most: [u8; 2],
    /// Whether the direct solver comes after those.
    has_direct: bool,
}

impl Ladder {
    pub(super) fn new(bodies: u32, loops: u32, structure: Structure) -> Self {
        let within = |budget: u32| ((budget / bodies).max(2).ilog2() as u8).min(MOST_DOUBLINGS);
        let (most_loops, before_direct) = match structure {
            Structure::Heap => (FEW_LOOPS, 2),
            Structure::Limbs => (FEW_LOOPS, MOST_DOUBLINGS),
            Structure::Machine => (MACHINE_LOOPS, 2),
            Structure::Linkage => (MACHINE_LOOPS, 0),
        };
        if loops <= most_loops {
            return Self { most: [before_direct; 2], has_direct: true };
        }
        let budget = if structure >= Structure::Machine { STACKED_BODIES } else { STRAINED_BODIES };
        Self { most: [within(budget), within(STACKED_BODIES)], has_direct: false }
    }

    /// The rung that is at least `wanted`, and on which a stack stands that has this `buckling` on
    /// the lowest; or else the highest.
    pub(super) fn rung(self, wanted: Refinement, buckling: f32) -> Refinement {
        self.within(wanted.0.max(doublings_for(self.slender(buckling))), self.most[1])
    }

    fn slender(self, buckling: f32) -> f32 {
        buckling * if self.has_direct { SLENDER } else { 1.0 }
    }

    fn within(self, wanted: u8, most: u8) -> Refinement {
        if wanted > most && self.has_direct {
            Refinement::DIRECT
        } else {
            Refinement(wanted.min(most))
        }
    }

    /// Whether a step that ended with `strain` is to be taken again, on a higher rung.
    pub(super) fn is_overstrained(self, now: Refinement, strain: Strain) -> bool {
        strain.error > 1.0 && self.next(now, Strain { buckling: 0.0, ..strain }) > now
    }

    /// Under a load, strain falls fourfold with each doubling, and under a blow twofold.
    pub(super) fn next(self, now: Refinement, strain: Strain) -> Refinement {
        let wanted = |strain: f32, most: u8| {
            let wanted = match strain {
                _ if now.is_direct() => doublings_for(strain / SLACK),
                _ if strain > 2.0 => now.0 + 2,
                _ if strain > 1.0 => now.0 + 1,
                _ if strain < SLACK => now.0.saturating_sub(1),
                _ => now.0,
            };
            self.within(wanted, most)
        };
        wanted(strain.error, self.most[0]).max(wanted(self.slender(strain.buckling), self.most[1]))
    }
}

/// Those that bring a steady `strain` down to 1.
fn doublings_for(strain: f32) -> u8 {
    (0..8).find(|doublings| strain <= (1 << (2 * doublings)) as f32).unwrap_or(8)
}

/// For [`Strain::buckling`]: the lowest contact of a column of `layers` sinks by `sag`, and each
/// layer is twice `size` high. It buckles at sag × layers² = 2.6 × size (Greenhill, 1881).
#[inline(always)]
pub(super) fn buckling<F: Lanes>(sag: F, layers: F, size: F) -> F {
    sag * layers * layers / (size * 1.6)
}
