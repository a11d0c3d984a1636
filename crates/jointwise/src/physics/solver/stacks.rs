//! Stacks: how many layers stand on each body, and how near its soft contacts are to buckling.
//!
//! A column of n layers whose lowest contact sinks by δ, of half a layer's height, buckles at
//! δ n² = 2.6 (Greenhill, 1881). It is put on a stiff enough rung before it is solved: if it sank
//! first and were stiffened then, it would spring up.

use glam::Vec3;

use super::refinement::Refinement;
use super::reset;
use super::substep::{Half, Substep};
use crate::physics::state::{Activity, Manifold, State};

/// The δ n² that a column is allowed.
const ALLOWED_SAG: f32 = 1.6;
/// The least cosine between a normal and gravity, for one body to stand on another.
pub(super) const LEVEL: f32 = 0.998;
/// Each pass counts at least one more layer, and all of them if the bodies were added in order.
const MOST_PASSES: usize = 32;

/// A flat contact by which one dynamic body stands on another.
struct Support {
    upper: u32,
    lower: u32,
    /// The inverse of its size, and the acceleration that it gives the lighter body.
    thinness: f32,
    load: f32,
    buckling: f32,
}

#[derive(Default)]
pub(super) struct Stacks {
    supports: Vec<Support>,
    /// For each body.
    layers: Vec<u32>,
}

impl Stacks {
    /// `up` is a unit vector against gravity, or 0.
    pub(super) fn find(&mut self, state: &State, up: Vec3) {
        self.supports.clear();
        for manifold in &state.manifolds {
            if !state.sleeping || state.activity[manifold.bodies[1] as usize] != Activity::Asleep {
                self.add(manifold, state, up);
            }
        }
        self.count_layers(state);
    }

    /// Each body that another stands on, with its δ n² on the lowest rung, as a share of what is
    /// allowed.
    pub(super) fn buckling(&self) -> impl Iterator<Item = (u32, f32)> {
        self.supports.iter().map(|support| (support.lower, support.buckling))
    }

    #[inline(always)]
    fn add(&mut self, manifold: &Manifold, state: &State, up: Vec3) {
        let rise = manifold.normal.dot(up);
        if manifold.count < 3 || rise.abs() < LEVEL {
            return;
        }
        let [first, second] = manifold.bodies;
        let inverse_masses = manifold.bodies.map(|body| state.motions[body as usize].inverse_mass);
        if inverse_masses[0] > 0.0 && inverse_masses[1] > 0.0 {
            let (upper, lower) = if rise > 0.0 { (second, first) } else { (first, second) };
            let force: f32 = manifold.points().iter().map(|point| point.force).sum();
            let load = force * inverse_masses[0].max(inverse_masses[1]);
            self.supports.push(Support {
                upper,
                lower,
                thinness: manifold.size.recip(),
                load,
                buckling: 0.0,
            });
        }
    }

    fn count_layers(&mut self, state: &State) {
        let Self { supports, layers } = self;
        reset(layers, if supports.is_empty() { 0 } else { state.bodies.span() }, 0);
        for pass in 0..MOST_PASSES {
            let mut changed = false;
            let count = |support: &Support| {
                let above = layers[support.upper as usize] + 1;
                let own = &mut layers[support.lower as usize];
                changed |= above > *own;
                *own = above.max(*own);
            };
            if pass % 2 == 0 {
                supports.iter().rev().for_each(count)
            } else {
                supports.iter().for_each(count)
            }
            if !changed {
                break;
            }
        }
        let substep = Substep::new(state, Refinement::default());
        // How far a contact between two like bodies sinks for each m/s² that it gives the upper.
        let compliance = 2.0 * substep.half * substep.contact(Half::First).compliance();
        for support in supports {
            let count = (layers[support.upper as usize] + 1) as f32;
            let sag = support.load.max(count * substep.weight) * compliance * support.thinness;
            support.buckling = sag * count * count / ALLOWED_SAG;
        }
    }
}
