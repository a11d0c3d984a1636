//! The part of a solid that lies in a convex cell, cut by Sutherland-Hodgman clipping.
//!
//! No cut is ever capped, so a mesh need not be clean. The hull of a piece is that of the surface in
//! the cell, and of those corners of the cell that lie in the solid.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use super::geometry::{OrientedBox, Plane};
use super::solid::{Kind, Solid};
use crate::physics::shape::surface;

#[derive(Default, Clone)]
pub(super) struct Piece {
    /// The corners of each polygon in turn.
    points: Vec<DVec3>,
    /// The face that each polygon is cut from, and where its corners are in `points`.
    polygons: Vec<(u32, std::ops::Range<usize>)>,
    /// The one shell that it is cut from, once a plane has cut it.
    shell: Option<u32>,
    /// The cell lies behind each.
    cell: Vec<Plane>,
    buried: Vec<Corner>,
}

/// A corner of a cell that lies in the solid.
#[derive(Clone, Copy)]
struct Corner {
    point: DVec3,
    /// The corner of a cell that is a little smaller.
    probe: DVec3,
}

impl Piece {
    pub fn push(&mut self, face: u32, corners: &[DVec3]) {
        self.polygons.push((face, self.points.len()..self.points.len() + corners.len()));
        self.points.extend_from_slice(corners);
    }

    /// Each convex polygon, with the index of its face. A rim's is a line.
    pub fn polygons(&self) -> impl Iterator<Item = (u32, &[DVec3])> {
        self.polygons.iter().map(|(face, range)| (*face, &self.points[range.clone()]))
    }

    pub fn is_empty(&self) -> bool {
        self.polygons().all(|(_, corners)| corners.len() < 3) && self.buried.len() < 4
    }

    /// Points whose hull is the piece's. Where that would be flat, they are spread into a slab.
    pub fn hull_points(&self, solid: &Solid) -> Vec<DVec3> {
        let on_surface = self.polygons().filter(|it| it.1.len() > 2).flat_map(|it| it.1);
        let mut points = distinct(
            on_surface.chain(self.buried.iter().map(|corner| &corner.point)),
            self.points.len() + self.buried.len(),
        );
        let is_sheet =
            self.polygons().any(|(face, _)| solid.faces[face as usize].kind == Kind::Sheet);
        let least =
            if is_sheet { 0.9 * solid.tolerances.flat } else { 2.0 * solid.tolerances.rounding };
        for (axis, size) in OrientedBox::around(&points).sides {
            if size < least / 2.0 {
                let half = axis * (least - size) / 2.0;
                points = points.iter().flat_map(|&point| [point - half, point + half]).collect();
            }
        }
        points
    }

    /// Both as one, which is not cut again.
    pub fn joined(&self, other: &Self) -> Self {
        let mut both = self.clone();
        other.polygons().for_each(|(face, corners)| both.push(face, corners));
        both.buried.extend_from_slice(&other.buried);
        both
    }

    /// Two sets of whole shells, if there are several: parted at the median along their longest spread.
    pub fn split_shells(&self, solid: &Solid) -> Option<[Self; 2]> {
        if self.shell.is_some() {
            return None;
        }
        let shell_of = |face: u32| solid.faces[face as usize].shell;
        let mut boxes = BTreeMap::new();
        for (face, corners) in self.polygons() {
            let (low, high) = boxes.entry(shell_of(face)).or_insert((corners[0], corners[0]));
            (*low, *high) = surface::bounds(corners.iter().copied().chain([*low, *high]));
        }
        if boxes.len() < 2 {
            return None;
        }
        let mut middles: Vec<_> =
            boxes.into_iter().map(|(shell, (low, high))| (shell, low + high)).collect();
        let (low, high) = surface::bounds(middles.iter().map(|entry| entry.1));
        let axis = (high - low).max_position();
        middles.sort_by(|a, b| a.1[axis].total_cmp(&b.1[axis]));
        let mut upper: Vec<u32> =
            middles[middles.len() / 2..].iter().map(|entry| entry.0).collect();
        upper.sort_unstable();
        let mut halves = [Self::default(), Self::default()];
        for (face, corners) in self.polygons() {
            halves[usize::from(upper.binary_search(&shell_of(face)).is_ok())].push(face, corners);
        }
        Some(halves)
    }

    /// What lies behind the plane and what lies in front.
    pub fn split(&self, plane: Plane, solid: &Solid) -> [Self; 2] {
        let rounding = solid.tolerances.rounding;
        let height = |point: DVec3| {
            Some(plane.height(point)).filter(|it| it.abs() > rounding).unwrap_or(0.0)
        };
        let (mut halves, mut clipped) = ([Self::default(), Self::default()], Vec::new());
        for (face, corners) in self.polygons() {
            let behind = corners.iter().any(|&corner| height(corner) < 0.0);
            let in_front = corners.iter().any(|&corner| height(corner) > 0.0);
            if behind && in_front {
                for (half, side) in halves.iter_mut().zip([1.0, -1.0]) {
                    clip(corners, |point| height(point) * side, &mut clipped);
                    half.push(face, &clipped);
                }
            } else if behind || in_front {
                halves[usize::from(in_front)].push(face, corners);
            } else {
                // What lies in the plane goes with the solid that it bounds. A sheet goes behind,
                // and takes its rims along.
                let source = &solid.faces[face as usize];
                let faces_back =
                    source.kind != Kind::Sheet && source.normal.dot(plane.normal) < -0.01;
                halves[usize::from(faces_back)].push(face, corners);
            }
        }
        for (half, side) in halves.iter_mut().zip([plane, plane.flipped()]) {
            half.enclose(self, side, solid);
        }
        halves
    }

    /// Adds a side to the cell of `whole`. A cut along a face puts corners on the surface, so each
    /// corner is judged a little way into the cell.
    fn enclose(&mut self, whole: &Self, side: Plane, solid: &Solid) {
        let (cell, inset) = (&whole.cell, 2.0 * solid.tolerances.rounding);
        let within = |side: &Plane, probe: DVec3| side.height(probe) < -0.99 * inset;
        self.shell = whole.shell.or_else(|| Some(solid.faces[whole.polygons[0].0 as usize].shell));
        self.cell = [&cell[..], &[side]].concat();
        self.buried.extend(whole.buried.iter().filter(|corner| within(&side, corner.probe)));
        solid.spend(cell.len() * cell.len());
        for sides in (0..cell.len()).flat_map(|i| (0..i).map(move |j| [cell[i], cell[j], side])) {
            let normals = DMat3::from_cols(sides[0].normal, sides[1].normal, sides[2].normal);
            if normals.determinant().abs() < 1e-9 {
                continue;
            }
            let (inverse, offsets) =
                (normals.transpose().inverse(), DVec3::from(sides.map(|it| it.offset)));
            let (corner, probe) = (inverse * offsets, inverse * (offsets - inset));
            if cell.iter().all(|side| within(side, probe)) && solid.contains(probe, self.shell) {
                // Between planes that are nearly parallel, the corner may be far outside the solid.
                let near = corner.distance(probe) < 16.0 * inset;
                self.buried.push(Corner { point: if near { corner } else { probe }, probe });
            }
        }
    }
}

/// Fills `kept` with the part of a convex polygon whose `height` is not above 0.
fn clip(corners: &[DVec3], height: impl Fn(DVec3) -> f64, kept: &mut Vec<DVec3>) {
    kept.clear();
    for (index, &from) in corners.iter().enumerate() {
        let to = corners[(index + 1) % corners.len()];
        let (start, end) = (height(from), height(to));
        if start <= 0.0 {
            kept.push(from);
        }
        // A line has one edge, not two.
        if start * end < 0.0 && (corners.len() > 2 || index == 0) {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
}

/// Each of at most `count` points once, in order, by open addressing. Some six polygons share a point.
fn distinct<'a>(points: impl Iterator<Item = &'a DVec3>, count: usize) -> Vec<DVec3> {
    let (mut kept, mut table) = (Vec::new(), vec![usize::MAX; (2 * count).next_power_of_two()]);
    let (mask, mix) = (table.len() - 1, |hash: u64, part: &f64| {
        (hash ^ part.to_bits()).rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    for point in points {
        let mut slot = (point.to_array().iter().fold(0, mix) >> 32) as usize & mask;
        while kept.get(table[slot]).is_some_and(|other| other != point) {
            slot = (slot + 1) & mask;
        }
        if table[slot] == usize::MAX {
            table[slot] = kept.len();
            kept.push(*point);
        }
    }
    kept
}
