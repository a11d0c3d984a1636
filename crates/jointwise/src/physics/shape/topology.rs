//! How a mesh's triangles hang together, as half-edges, and their consistent winding by flood fill.

use super::surface::{Sets, Surface, vector_area};

/// One triangle's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HalfEdge {
    /// The lower vertex first.
    pub ends: [u32; 2],
    pub triangle: u32,
    /// The triangle's third vertex.
    pub far: u32,
    /// Whether the triangle runs from the lower vertex to the higher.
    pub forward: bool,
}

pub(crate) struct Topology {
    /// Sorted, so that the uses of an edge follow each other.
    half_edges: Vec<HalfEdge>,
    /// For each triangle, those with which it alone shares an edge, and whether they are wound
    /// against it.
    pub neighbours: Vec<[Option<(u32, bool)>; 3]>,
}

impl Topology {
    /// Also rewinds the triangles that go against most of their neighbours.
    pub fn new(surface: &mut Surface) -> Self {
        let as_given = Self::of(surface);
        if as_given.rewind(surface) { Self::of(surface) } else { as_given }
    }

    pub fn of(surface: &Surface) -> Self {
        let mut half_edges = Vec::with_capacity(3 * surface.triangles.len());
        for (&[a, b, c], triangle) in surface.triangles.iter().zip(0..) {
            for (from, to, far) in [(a, b, c), (b, c, a), (c, a, b)] {
                let ends = [from.min(to), from.max(to)];
                half_edges.push(HalfEdge { ends, triangle, far, forward: from < to });
            }
        }
        half_edges.sort_unstable();
        let mut neighbours = vec![[None; 3]; surface.triangles.len()];
        for uses in half_edges.chunk_by(|a, b| a.ends == b.ends) {
            let &[first, second] = uses else { continue };
            for (own, other) in [(first, second), (second, first)] {
                let slots = &mut neighbours[own.triangle as usize];
                slots.rotate_right(1);
                slots[0] = Some((other.triangle, own.forward == other.forward));
            }
        }
        Self { half_edges, neighbours }
    }

    pub fn edges(&self) -> impl Iterator<Item = &[HalfEdge]> {
        self.half_edges.chunk_by(|a, b| a.ends == b.ends)
    }

    /// Returns whether any triangle was turned over.
    fn rewind(&self, surface: &mut Surface) -> bool {
        let (mut seen, mut changed) = (vec![false; surface.triangles.len()], false);
        for seed in 0..seen.len() {
            if std::mem::replace(&mut seen[seed], true) {
                continue;
            }
            // Each with whether it is wound against the seed.
            let (mut patch, mut next, mut areas) = (vec![(seed, false)], 0, [0.0; 2]);
            while let Some(&(triangle, against)) = patch.get(next) {
                areas[usize::from(against)] +=
                    vector_area(surface.corners(surface.triangles[triangle])).length();
                for (other, differs) in self.neighbours[triangle].into_iter().flatten() {
                    if !std::mem::replace(&mut seen[other as usize], true) {
                        patch.push((other as usize, against != differs));
                    }
                }
                next += 1;
            }
            for (triangle, against) in patch {
                if against != (areas[1] > areas[0]) {
                    surface.triangles[triangle].swap(1, 2);
                    changed = true;
                }
            }
        }
        changed
    }

    /// The edges along which more triangles run one way than the other, lower vertex first, with
    /// how many more run from that one.
    pub fn open_edges(&self) -> impl Iterator<Item = ([u32; 2], i32)> {
        let excess =
            |uses: &[HalfEdge]| uses.iter().map(|it| if it.forward { 1 } else { -1 }).sum();
        self.edges().map(move |uses| (uses[0].ends, excess(uses))).filter(|edge| edge.1 != 0)
    }

    /// The triangles, in sets that edges with just two uses connect.
    pub fn patches(&self) -> Sets {
        let mut sets = Sets::new(self.neighbours.len());
        for (neighbours, triangle) in self.neighbours.iter().zip(0..) {
            for &(other, _) in neighbours.iter().flatten() {
                sets.join(triangle, other);
            }
        }
        sets
    }
}
