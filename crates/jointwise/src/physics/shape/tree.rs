//! A bounding volume hierarchy over triangles, split at the median, for boxes, distances and the
//! crossings of a ray. Its users also run without the `contacts` feature, and so without parry.

use std::cell::Cell;

use glam::DVec3;

use super::surface::{self, Surface};

const LEAF: usize = 4;
/// A tree that is split at the median is no deeper than the bits of its count.
const DEPTH: usize = 34;

pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// In the order of the leaves, each with its index in the surface.
    triangles: Vec<([DVec3; 3], u32)>,
    /// Boxes and triangles that have been tested.
    pub tests: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    low: DVec3,
    high: DVec3,
    /// The first triangle of a leaf, or the first of two children.
    first: usize,
    /// Triangles in a leaf, or 0.
    count: usize,
}

impl Tree {
    pub fn new(surface: &Surface) -> Self {
        let corners = surface.triangles.iter().map(|&triangle| surface.corners(triangle));
        let mut triangles: Vec<_> = corners.zip(0..).collect();
        let mut nodes = vec![Node { count: triangles.len(), ..Node::default() }];
        let mut next = 0;
        while let Some(&Node { first, count, .. }) = nodes.get(next) {
            let own = &mut triangles[first..first + count];
            let (low, high) = surface::bounds(own.iter().flat_map(|triangle| triangle.0));
            nodes[next] = Node { low, high, first, count };
            if count > LEAF {
                let middle = |[a, b, c]: [DVec3; 3]| a.min(b).min(c) + a.max(b).max(c);
                let (least, most) = surface::bounds(own.iter().map(|triangle| middle(triangle.0)));
                let (axis, half) = ((most - least).max_position(), count / 2);
                own.select_nth_unstable_by(half, |a, b| {
                    middle(a.0)[axis].total_cmp(&middle(b.0)[axis]).then(a.1.cmp(&b.1))
                });
                nodes[next] = Node { low, high, first: nodes.len(), count: 0 };
                nodes.push(Node { first, count: half, ..Node::default() });
                nodes.push(Node { first: first + half, count: count - half, ..Node::default() });
            }
            next += 1;
        }
        Self { nodes, triangles, tests: Cell::new(0) }
    }

    /// Visits the triangles of each leaf that reaches the box from `least` to `most`.
    pub fn near(&self, least: DVec3, most: DVec3, mut visit: impl FnMut(usize, [DVec3; 3])) {
        let (mut stack, mut len) = ([0; DEPTH], 1);
        while len > 0 {
            len -= 1;
            let Node { low, high, first, count } = self.nodes[stack[len]];
            if low.cmpgt(most).any() || high.cmplt(least).any() {
                continue;
            }
            self.tests.set(self.tests.get() + 1 + count);
            if count == 0 {
                [stack[len], stack[len + 1]] = [first, first + 1];
                len += 2;
            }
            for &(corners, index) in self.triangles.iter().skip(first).take(count) {
                visit(index as usize, corners);
            }
        }
    }

    /// The distance to the nearest triangle, or `most` if that is less. The search ends early, with
    /// any distance that is under `enough`.
    pub fn distance(&self, point: DVec3, enough: f64, most: f64) -> f64 {
        let gap = |at: usize| {
            let Node { low, high, .. } = self.nodes[at];
            (at, (low - point).max(point - high).max(DVec3::ZERO).length_squared())
        };
        let (mut best, mut stack, mut len) = (most * most, [(0, 0.0); DEPTH], 1);
        while len > 0 && best >= enough * enough {
            len -= 1;
            if stack[len].1 >= best {
                continue;
            }
            let Node { first, count, .. } = self.nodes[stack[len].0];
            self.tests.set(self.tests.get() + 1 + 2 * count);
            if count == 0 {
                let (a, b) = (gap(first), gap(first + 1));
                [stack[len], stack[len + 1]] = if a.1 < b.1 { [b, a] } else { [a, b] };
                len += 2;
            } else {
                for (corners, _) in &self.triangles[first..first + count] {
                    best = best.min(distance_squared(corners.map(|corner| corner - point), best));
                }
            }
        }
        if best < most * most { best.sqrt() } else { most }
    }

    /// Visits each triangle that the ray crosses, with 1 if from behind and -1 if from the front.
    /// No part of `direction` may be zero.
    pub fn crossings(&self, origin: DVec3, direction: DVec3, mut visit: impl FnMut(usize, i32)) {
        let (inverse, mut stack, mut len) = (direction.recip(), [0; DEPTH], 1);
        while len > 0 {
            len -= 1;
            let Node { low, high, first, count } = self.nodes[stack[len]];
            self.tests.set(self.tests.get() + 1);
            let (from, to) = ((low - origin) * inverse, (high - origin) * inverse);
            if from.min(to).max_element().max(0.0) > from.max(to).min_element() {
                continue;
            }
            if count == 0 {
                [stack[len], stack[len + 1]] = [first, first + 1];
                len += 2;
                continue;
            }
            self.tests.set(self.tests.get() + count);
            for &(corners, index) in &self.triangles[first..first + count] {
                let [a, b, c] = corners.map(|corner| corner - origin);
                let sides = [
                    b.cross(c).dot(direction),
                    c.cross(a).dot(direction),
                    a.cross(b).dot(direction),
                    a.dot(b.cross(c)),
                ];
                if sides.iter().all(|&side| side > 0.0) {
                    visit(index as usize, 1);
                } else if sides.iter().all(|&side| side < 0.0) {
                    visit(index as usize, -1);
                }
            }
        }
    }
}

/// From the origin to a triangle, or anything from `most` up if it is that far.
fn distance_squared([a, b, c]: [DVec3; 3], most: f64) -> f64 {
    let normal = (b - a).cross(c - a);
    let (height, square) = (normal.dot(a), normal.length_squared());
    if height * height > most * square {
        return most;
    }
    let mut nearest = f64::INFINITY;
    for (from, to) in [(a, b), (b, c), (c, a)] {
        if from.cross(to).dot(normal) <= 0.0 {
            let edge = to - from;
            let share = (-from.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
            nearest = nearest.min((from + edge * share).length_squared());
        }
    }
    if nearest.is_finite() { nearest } else { height * height / square }
}
