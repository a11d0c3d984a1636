//! Greedy graph colouring, as in Box2D v3's `constraint_graph.c`: it packs constraints into batches
//! in which no dynamic body appears twice.

use super::reset;
use crate::simd::MAX_WIDTH;

/// A joint or a manifold, between two of a region's solver bodies.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: u32,
    pub solver_bodies: [u32; 2],
    /// Below `VARIANTS`. Like ones share a batch where they can, so that it skips more.
    pub variant: u8,
    /// Below `TURNS`. A sweep takes the edges of each turn after those of the one before.
    pub turn: u8,
}

const VARIANTS: u32 = 8;
const TURNS: u8 = 3;

/// A constraint for each lane. Spare lanes repeat a source, between two ends that cannot move.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub len: usize,
    pub edges: [u32; MAX_WIDTH],
    pub solver_bodies: [[u32; MAX_WIDTH]; 2],
}

impl Batch {
    #[inline]
    pub(super) fn pair(&self, lane: usize) -> [u32; 2] {
        [self.solver_bodies[0][lane], self.solver_bodies[1][lane]]
    }
}

#[derive(Default)]
pub(super) struct Colouring {
    /// For each solver body, the first 64 colours as bits, and the next one free beyond those.
    taken: Vec<(u64, u32)>,
    /// Each edge's colour and variant as one number, with its index; and those in order.
    keys: Vec<(u32, u32)>,
    order: Vec<(u32, u32)>,
    starts: Vec<u32>,
}

impl Colouring {
    /// Fills `batches`, of `width`, with `edges`. Only solver bodies in `dynamic` can conflict.
    ///
    /// Each edge takes the first colour that neither of its bodies has, so the order in which an
    /// island is solved depends on nothing outside it.
    pub(super) fn pack(
        &mut self,
        edges: &[Edge],
        dynamic: std::ops::Range<u32>,
        width: usize,
        batches: &mut Vec<Batch>,
    ) {
        batches.clear();
        for turn in (0..TURNS).filter(|&turn| edges.iter().any(|edge| edge.turn == turn)) {
            reset(&mut self.taken, dynamic.end as usize, (0, u64::BITS));
            self.keys.clear();
            for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.turn == turn) {
                let [first, second] = edge.solver_bodies;
                let first = if dynamic.contains(&first) { first } else { second };
                let second = if dynamic.contains(&second) { second } else { first };
                let colour = self.take_colour([first as usize, second as usize]);
                self.keys.push((colour * VARIANTS + u32::from(edge.variant), index as u32));
            }
            self.sort();
            for same_colour in self.order.chunk_by(|a, b| a.0 / VARIANTS == b.0 / VARIANTS) {
                batches.extend(same_colour.chunks(width).map(|chosen| batch(edges, chosen)));
            }
        }
    }

    #[inline]
    fn take_colour(&mut self, solver_bodies: [usize; 2]) -> u32 {
        let (first, second) = (self.taken[solver_bodies[0]], self.taken[solver_bodies[1]]);
        let colour = (first.0 | second.0).trailing_ones();
        if colour < u64::BITS {
            solver_bodies
                .into_iter()
                .for_each(|solver_body| self.taken[solver_body].0 |= 1 << colour);
            return colour;
        }
        let colour = first.1.max(second.1);
        solver_bodies.into_iter().for_each(|solver_body| self.taken[solver_body].1 = colour + 1);
        colour
    }

    /// Counts the keys into `order`.
    fn sort(&mut self) {
        let most = self.keys.iter().map(|key| key.0).max().unwrap_or(0);
        reset(&mut self.starts, most as usize + 1, 0);
        self.keys.iter().for_each(|key| self.starts[key.0 as usize] += 1);
        let mut before = 0;
        for start in &mut self.starts {
            before += std::mem::replace(start, before);
        }
        reset(&mut self.order, self.keys.len(), (0, 0));
        for &key in &self.keys {
            self.order[self.starts[key.0 as usize] as usize] = key;
            self.starts[key.0 as usize] += 1;
        }
    }
}

fn batch(edges: &[Edge], chosen: &[(u32, u32)]) -> Batch {
    let mut batch = Batch {
        len: chosen.len(),
        edges: [chosen[0].1; MAX_WIDTH],
        solver_bodies: [[0; MAX_WIDTH]; 2],
    };
    for (lane, &(_, edge)) in chosen.iter().enumerate() {
        batch.edges[lane] = edge;
        [batch.solver_bodies[0][lane], batch.solver_bodies[1][lane]] =
            edges[edge as usize].solver_bodies;
    }
    batch
}
