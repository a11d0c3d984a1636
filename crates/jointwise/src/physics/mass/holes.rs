//! Capping a mesh's holes: its open edges are walked into loops, and each is closed by clipping
//! the ear with the shortest diagonal, which zips a crack and spans a hole.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use glam::DVec3;

use super::doubt::Caps;
use crate::Error;
use crate::physics::shape::surface::{Sets, Surface};
use crate::physics::shape::topology::Topology;

/// How many of the open edges that leave a vertex are compared, which keeps the walk linear.
const CHOICES: usize = 16;

/// Winds `surface` one way, and adds the triangles that close it.
pub(super) fn cap(surface: &mut Surface) -> Caps {
    let open: HashSet<_> = Topology::of(surface).open_edges().map(|edge| edge.0).collect();
    if open.is_empty() {
        return Caps::default();
    }
    drop_repeats(&mut surface.triangles, &open);
    let open: Vec<_> = Topology::new(surface).open_edges().collect();
    let mut caps = Caps::default();
    for rim in loops(&open, &surface.points) {
        let point = |place: usize| surface.points[rim[place % rim.len()] as usize];
        let length: f64 = (0..rim.len()).map(|at| point(at).distance(point(at + 1))).sum();
        let ends = [rim[0].min(rim[1]), rim[0].max(rim[1])];
        let flipped = open[open.partition_point(|edge| edge.0 < ends)].1 % 2 == 0;
        let (from, to) = (point(0).as_vec3(), point(1).as_vec3());
        let first = surface.triangles.len();
        surface.triangles.extend(span(&rim, &surface.points));
        caps.add(surface, first, length, Error::OpenMesh { edges: open.len(), from, to, flipped });
    }
    caps
}

/// Exporters write a face twice, which would look like a hole of its size. Two solids that share a
/// face have no `open` edge there, and both keep it.
fn drop_repeats(triangles: &mut Vec<[u32; 3]>, open: &HashSet<[u32; 2]>) {
    let (mut seen, is_open) =
        (HashSet::new(), |a: u32, b: u32| open.contains(&[a.min(b), a.max(b)]));
    let mut repeats = Vec::new();
    triangles.retain(|&[a, b, c]| {
        let is_new = seen.insert([a, b, c].min([b, c, a]).min([c, a, b]));
        repeats.extend((!is_new).then_some([a, b, c]));
        is_new
    });
    let mut sets =
        Sets::new(repeats.as_flattened().iter().max().map_or(0, |&last| last as usize + 1));
    for &[a, b, c] in &repeats {
        sets.join(a, b);
        sets.join(a, c);
    }
    let at_rims =
        repeats.iter().filter(|&&[a, b, c]| is_open(a, b) || is_open(b, c) || is_open(c, a));
    let stray: HashSet<u32> = at_rims.map(|face| sets.leader(face[0])).collect();
    triangles.extend(repeats.into_iter().filter(|face| !stray.contains(&sets.leader(face[0]))));
}

/// The open edges as loops, each running as its cap must. As many leave a vertex as reach it.
fn loops(open: &[([u32; 2], i32)], points: &[DVec3]) -> Vec<Vec<u32>> {
    let mut onward: HashMap<u32, Vec<u32>> = HashMap::new();
    for &([low, high], excess) in open {
        let (from, to) = if excess > 0 { (high, low) } else { (low, high) };
        let count = excess.unsigned_abs() as usize;
        onward.entry(from).or_default().extend(std::iter::repeat_n(to, count));
    }
    let heading = |from: u32, to: u32| (points[to as usize] - points[from as usize]).normalize();
    let mut loops = Vec::new();
    for start in open.iter().flat_map(|edge| edge.0) {
        let (mut path, mut places) = (vec![start], HashMap::from([(start, 0)]));
        while let Some(&here) = path.last()
            && let Some(ways) = onward.get_mut(&here).filter(|ways| !ways.is_empty())
        {
            // The sharpest turn keeps to one crack where several meet.
            let came = path.len().checked_sub(2).map_or(DVec3::ZERO, |at| heading(path[at], here));
            let straightness = |way: usize| came.dot(heading(here, ways[way]));
            let way = (0..ways.len().min(CHOICES))
                .min_by(|&a, &b| straightness(a).total_cmp(&straightness(b)));
            let next = ways.swap_remove(way.unwrap_or(0));
            let place = *places.entry(next).or_insert(path.len());
            if place == path.len() {
                path.push(next);
                continue;
            }
            loops.push(path[place..].to_vec());
            for vertex in path.drain(place + 1..) {
                places.remove(&vertex);
            }
        }
    }
    loops
}

/// Triangles that have each edge of `rim` once.
fn span(rim: &[u32], points: &[DVec3]) -> Vec<[u32; 3]> {
    let count = rim.len();
    // Each corner's neighbours, until it is clipped.
    let mut ring: Vec<_> =
        (0..count).map(|at| Some([(at + count - 1) % count, (at + 1) % count])).collect();
    let ear = |at: usize, sides: [usize; 2]| {
        let [before, after] = sides.map(|side| points[rim[side] as usize]);
        // The bits of a length are in the lengths' order.
        Reverse((before.distance_squared(after).to_bits(), at, sides))
    };
    let ears = ring.iter().enumerate().filter_map(|(at, &sides)| Some(ear(at, sides?)));
    let (mut ears, mut triangles): (BinaryHeap<_>, _) = (ears.collect(), Vec::new());
    while triangles.len() + 2 < count
        && let Some(Reverse((_, at, sides @ [before, after]))) = ears.pop()
    {
        if ring[at].take_if(|now| *now == sides).is_none() {
            continue;
        }
        triangles.push([rim[before], rim[at], rim[after]]);
        for (corner, side, other) in [(before, 1, after), (after, 0, before)] {
            if let Some(sides) = &mut ring[corner] {
                sides[side] = other;
                ears.push(ear(corner, *sides));
            }
        }
    }
    triangles
}
