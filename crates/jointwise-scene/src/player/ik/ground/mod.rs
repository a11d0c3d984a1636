//! The ground of a scene's feet: nodes with shapes, where they now stand and how they move.

mod piece;

use jointwise::glam::{Affine3A, Vec3};
use jointwise::ik::{Feet, Ground};

pub(super) use piece::Piece;

use super::constraint::Constraint;
use crate::graph::{Node, SceneGraph};
use crate::problem::Result;
use piece::Placed;

/// A surface that is more than this many legs above a foot's last ground is a roof.
const HEADROOM: f32 = 0.7;
/// Ground within this many legs may hold a step for a foot.
const SURROUNDINGS: f32 = 6.0;
/// A piece that moves within fewer seconds than this has jumped, and carries nobody along.
const INSTANT: f32 = 1e-6;

/// Where each piece last stood, for each of the [`Terrains`].
#[derive(Clone, Default)]
pub(super) struct Footing(Vec<Affine3A>);

/// The ground of each copy, at one moment.
pub(super) struct Terrains<'a> {
    /// One for each copy, or one for all where they share every piece.
    placed: Vec<Vec<Placed<'a>>>,
    /// Their lengths by copy, in metres.
    legs: Vec<f32>,
}

impl Footing {
    /// The ground of `constraint` as it stands, `elapsed` seconds after the last time.
    pub(super) fn place<'a>(
        &mut self,
        feet: &Feet,
        constraint: &'a Constraint,
        scene: &mut SceneGraph,
        elapsed: f32,
    ) -> Result<Terrains<'a>> {
        let (pieces, mut copies) = (&constraint.ground, constraint.nodes.copies.clone());
        if pieces.iter().all(|piece| piece.nodes.copies.len() == 1) {
            copies.end = copies.start + 1;
        }
        let mut last = std::mem::take(&mut self.0).into_iter();
        let mut placed = Vec::new();
        for copy in copies {
            let mut own = Vec::new();
            for piece in pieces {
                let world = scene.world(piece.nodes.for_copy(copy))?;
                let was = last.next().filter(|_| elapsed > INSTANT);
                own.extend(piece.place(world, was.map(|was| (was, elapsed))));
                self.0.push(world);
            }
            placed.push(own);
        }
        let legs = constraint.nodes.iter().map(|copy| leg_length(feet, copy, scene));
        Ok(Terrains { placed, legs: legs.collect::<Result<_>>()? })
    }
}

impl Terrains<'_> {
    /// For the table's copy of that number: the highest surface that is no roof over `foot`, or else
    /// the lowest top above it.
    pub(super) fn under(&self, copy: usize, foot: Vec3) -> Option<Ground> {
        let leg = self.legs.get(copy)?;
        let pieces = self.placed.get(copy).or(self.placed.first())?;
        let hits = |ceiling| pieces.iter().filter_map(move |piece| piece.hit(foot, ceiling));
        let highest = hits(foot.y + HEADROOM * leg).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, ground) = highest.or_else(|| hits(f32::MAX).min_by(|a, b| a.0.total_cmp(&b.0)))?;
        // A lone box has only its own edges, which scouting finds.
        let mut near = pieces.iter().filter(|piece| piece.is_near(foot, SURROUNDINGS * leg));
        let is_plain = near.next().is_some_and(Placed::is_box) && near.next().is_none();
        Some(if is_plain { ground } else { ground.uneven() })
    }
}

fn leg_length(feet: &Feet, copy: Node, scene: &mut SceneGraph) -> Result<f32> {
    let mut at = |id| Ok(Vec3::from(scene.world(Node { id, ..copy })?.translation));
    let [hip, knee, foot]: [Result<Vec3>; 3] = feet.legs()[0].joints().map(&mut at);
    let knee = knee?;
    Ok(hip?.distance(knee) + foot?.distance(knee))
}
