//! Blend spaces: linear weights along one parameter, and barycentric weights in a Delaunay
//! triangulation over two, found by a visibility walk (Devillers, Pion and Teillaud 2002).

use std::collections::HashMap;

use glam::{DVec2, I64Vec2, Vec2};

use super::delaunay::{orientation, triangulate};
use crate::Error;

pub(crate) const MOST_POINTS: usize = 256;
/// Points are put on a grid of about this many cells a side, on which all predicates are exact.
const CELLS: f64 = (1 << 24) as f64;
/// A parameter is held within this many cells of the points, so that no product overflows.
const FARTHEST: i64 = 1 << 36;
/// Axes whose ranges differ by more than this factor have unlike units, and are scaled to it.
const LIKE_RANGES: f64 = 4.0;
/// A point this near to a side of the hull, as a share of its length, was meant to lie on it.
const SLIVER: f64 = 0.01;

/// Indices of points with their weights.
type Weights = [(u32, f32); 3];

/// Says how much each of some points counts at any place.
#[derive(Debug, Clone)]
pub(crate) struct BlendSpace(Shape);

#[derive(Debug, Clone)]
enum Shape {
    Line(Line),
    Plane(Plane),
}

/// Places along a line, rising, each with the index of its point.
#[derive(Debug, Clone)]
struct Line(Vec<(f64, u32)>);

#[derive(Debug, Clone)]
struct Plane {
    grid: Grid,
    triangles: Vec<Triangle>,
    /// The convex hull, counter-clockwise. Points on one line have one side, and no triangles.
    sides: Vec<Side>,
}

#[derive(Debug, Clone, Copy)]
struct Grid {
    origin: DVec2,
    scale: DVec2,
}

#[derive(Debug, Clone)]
struct Triangle {
    corners: [I64Vec2; 3],
    indices: [u32; 3],
    /// What lies across the edge opposite each corner.
    beyond: [Beyond; 3],
    /// The side whose weights hold in it, if it is a sliver along that side.
    flattened: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
enum Beyond {
    Triangle(usize),
    Side(usize),
}

#[derive(Debug, Clone)]
struct Side {
    start: I64Vec2,
    along: I64Vec2,
    line: Line,
}

impl BlendSpace {
    /// With `dimensions` of 1, only each point's x counts.
    pub(crate) fn new(points: &[Vec2], dimensions: usize) -> Result<Self, Error> {
        let invalid = |why: &str| Error::invalid("a blend space", why);
        if !(1..=2).contains(&dimensions) {
            return Err(invalid("needs one or two parameters"));
        }
        if !(1..=MOST_POINTS).contains(&points.len()) {
            return Err(invalid(&format!("needs from 1 to {MOST_POINTS} clips")));
        }
        if !points.iter().all(|point| point.is_finite()) {
            return Err(Error::not_finite("a point of a blend space"));
        }
        if dimensions == 1 {
            let line = Line::new(points.iter().map(|point| f64::from(point.x)).zip(0..));
            return match line.0.array_windows().find(|[a, b]| a.0 == b.0) {
                Some([twin, _]) => Err(invalid(&format!("has two clips at {}", twin.0 as f32))),
                None => Ok(Self(Shape::Line(line))),
            };
        }
        let grid = Grid::around(points);
        let is_twin = |&(index, &point): &(usize, &Vec2)| {
            points[..index].iter().any(|&other| grid.cell(other) == grid.cell(point))
        };
        match points.iter().enumerate().find(is_twin) {
            Some((_, twin)) => Err(invalid(&format!("has two clips at {twin}"))),
            None => Ok(Self(Shape::Plane(Plane::new(points, grid)))),
        }
    }

    /// The weights sum to 1 and are continuous in `at`. Those above 0 come first, by rising index.
    /// Outside the points, they are those of the nearest place on the convex hull.
    #[inline(always)]
    pub(crate) fn weights(&self, at: Vec2) -> Weights {
        match &self.0 {
            Shape::Line(line) => line.weights(at.x.into()),
            Shape::Plane(plane) => plane.weights(plane.grid.cell(at)),
        }
    }
}

impl Line {
    fn new(places: impl Iterator<Item = (f64, u32)>) -> Self {
        let mut places: Vec<_> = places.collect();
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(places)
    }

    #[inline(always)]
    fn weights(&self, at: f64) -> Weights {
        let alone = |index| [(index, 1.0), (0, 0.0), (0, 0.0)];
        let passed = self.0.partition_point(|&(place, _)| place <= at);
        let (from, before) = self.0[passed.saturating_sub(1)];
        let Some(&(to, after)) = self.0.get(passed).filter(|_| passed > 0) else {
            return alone(before);
        };
        match ((at - from) / (to - from)) as f32 {
            0.0 => alone(before),
            1.0 => alone(after),
            share if before < after => [(before, 1.0 - share), (after, share), (0, 0.0)],
            share => [(after, share), (before, 1.0 - share), (0, 0.0)],
        }
    }
}

impl Grid {
    fn around(points: &[Vec2]) -> Self {
        let origin = points.iter().copied().fold(Vec2::INFINITY, Vec2::min).as_dvec2();
        let ranges = points.iter().copied().fold(Vec2::NEG_INFINITY, Vec2::max).as_dvec2() - origin;
        let longest = ranges.max_element().max(f32::MIN_POSITIVE.into());
        // Powers of two keep round numbers exact.
        let scale = ranges.map(|range| {
            let range = if range > 0.0 { longest.min(range * LIKE_RANGES) } else { longest };
            CELLS / range.log2().ceil().exp2()
        });
        Self { origin, scale }
    }

    #[inline]
    fn cell(&self, point: Vec2) -> I64Vec2 {
        let cell = ((point.as_dvec2() - self.origin) * self.scale).as_i64vec2();
        cell.clamp(I64Vec2::splat(-FARTHEST), I64Vec2::splat(FARTHEST))
    }
}

impl Side {
    fn new(start: I64Vec2, end: I64Vec2, points: impl Iterator<Item = (I64Vec2, u32)>) -> Self {
        let along = end - start;
        let places = points.map(|(point, index)| ((point - start).dot(along) as f64, index));
        Self { start, along, line: Line::new(places) }
    }

    /// From 0 at its start to the square of its length at its end.
    fn place(&self, point: I64Vec2) -> i64 {
        (point - self.start).dot(self.along)
    }

    fn weights(&self, at: I64Vec2) -> Weights {
        self.line.weights(self.place(at) as f64)
    }
}

impl Plane {
    fn new(points: &[Vec2], grid: Grid) -> Self {
        // A square's diagonal runs through its corner nearest to 0, so left mirrors right.
        let from_zero = |index: u32| (points[index as usize].as_dvec2() * grid.scale).length();
        let mut indices: Vec<u32> = (0..points.len() as u32).collect();
        indices.sort_by(|&a, &b| from_zero(a).total_cmp(&from_zero(b)));
        let cells: Vec<_> = indices.iter().map(|&it| grid.cell(points[it as usize])).collect();
        let point = |index: usize| (cells[index], indices[index]);

        let corners = triangulate(&cells);
        if corners.is_empty() {
            let end = cells[cells.len() - 1];
            let side = Side::new(cells[0], end, (0..cells.len()).map(point));
            return Self { grid, triangles: Vec::new(), sides: vec![side] };
        }
        let edges = |[a, b, c]: [usize; 3]| [(b, c), (c, a), (a, b)];
        let mut owners = HashMap::new();
        for (index, &triangle) in corners.iter().enumerate() {
            owners.extend(edges(triangle).map(|edge| (edge, Beyond::Triangle(index))));
        }
        let outer = corners.iter().flat_map(|&triangle| edges(triangle));
        let mut hull: Vec<_> = outer.filter(|&(a, b)| !owners.contains_key(&(b, a))).collect();
        for side in 1..hull.len() {
            let next = (side..hull.len()).find(|&next| hull[next].0 == hull[side - 1].1);
            hull.swap(side, next.unwrap_or(side));
        }
        owners.extend(hull.iter().zip(0..).map(|(&(a, b), side)| ((b, a), Beyond::Side(side))));
        let triangles = corners.iter().map(|&triangle| Triangle {
            corners: triangle.map(|corner| cells[corner]),
            indices: triangle.map(|corner| indices[corner]),
            beyond: edges(triangle).map(|(a, b)| owners[&(b, a)]),
            flattened: None,
        });
        let mut plane = Self { grid, triangles: triangles.collect(), sides: Vec::new() };

        // Across a sliver, a weight would go from 0 to 1 in next to no distance. So its apex joins
        // the side, whose weights then hold inside it too.
        for (side, &(start, end)) in hull.iter().enumerate() {
            let along = cells[end] - cells[start];
            let mut members = vec![start, end];
            let mut open = vec![(start, end)];
            while let Some((a, b)) = open.pop() {
                let Beyond::Triangle(inner) = owners[&(a, b)] else { continue };
                let apex = corners[inner].iter().sum::<usize>() - a - b;
                let height = orientation(cells[a], cells[b], cells[apex]) as f64;
                let is_thin = height <= SLIVER * cells[a].distance_squared(cells[b]) as f64;
                let is_ahead = |from: usize, to: usize| (cells[to] - cells[from]).dot(along) > 0;
                let flattened = &mut plane.triangles[inner].flattened;
                if is_thin && is_ahead(a, apex) && is_ahead(apex, b) && flattened.is_none() {
                    *flattened = Some(side);
                    members.push(apex);
                    open.extend([(a, apex), (apex, b)]);
                }
            }
            plane.sides.push(Side::new(cells[start], cells[end], members.into_iter().map(point)));
        }
        plane
    }

    fn weights(&self, at: I64Vec2) -> Weights {
        let Some(mut triangle) = self.triangles.first() else { return self.sides[0].weights(at) };
        // In a Delaunay triangulation this walk never meets a triangle twice.
        loop {
            let [a, b, c] = triangle.corners;
            let areas = [orientation(b, c, at), orientation(c, a, at), orientation(a, b, at)];
            let outside = areas.iter().position(|&area| area < 0);
            match (outside.map(|corner| triangle.beyond[corner]), triangle.flattened) {
                (Some(Beyond::Triangle(next)), _) => triangle = &self.triangles[next],
                (Some(Beyond::Side(side)), _) => return self.nearest_side(side, at).weights(at),
                (None, Some(side)) => return self.sides[side].weights(at),
                (None, None) => return barycentric(triangle.indices, areas),
            }
        }
    }

    /// `at` is outside of `side`.
    fn nearest_side(&self, mut side: usize, at: I64Vec2) -> &Side {
        let last = self.sides.len() - 1;
        let is_before = |side: usize| self.sides[side].place(at) < 0;
        let is_after =
            |side: usize| self.sides[side].place(at) > self.sides[side].along.length_squared();
        if is_before(side) {
            while is_before(side) {
                side = if side == 0 { last } else { side - 1 };
            }
        } else {
            while is_after(side) {
                side = if side == last { 0 } else { side + 1 };
            }
        }
        &self.sides[side]
    }
}

fn barycentric(indices: [u32; 3], areas: [i64; 3]) -> Weights {
    let scale = 1.0 / areas.iter().sum::<i64>() as f64;
    let mut weights = [0, 1, 2].map(|it| (indices[it], (areas[it] as f64 * scale) as f32));
    let rank = |(index, weight): (u32, f32)| if weight > 0.0 { index } else { u32::MAX };
    for first in [0, 1, 0] {
        if rank(weights[first]) > rank(weights[first + 1]) {
            weights.swap(first, first + 1);
        }
    }
    weights
}

#[cfg(test)]
#[path = "blend_space_tests.rs"]
mod tests;
