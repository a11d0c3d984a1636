//! The space that a mesh fills, by winding numbers, and how far a point is from it.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::geometry::{OrientedBox, Plane};
use super::piece::Piece;
use super::shells::Shell;
use crate::Error;
use crate::physics::shape::surface::{self, Surface};
use crate::physics::shape::surface::{SEAM, vector_area};
use crate::physics::shape::topology::Topology;
use crate::physics::shape::tree::Tree;

/// Along no axis or diagonal, so that they pass through no edge of a regular model.
const RAYS: [DVec3; 3] = [
    DVec3::new(0.0731, 0.9931, 0.0917),
    DVec3::new(-0.9907, -0.1129, 0.0757),
    DVec3::new(0.1063, -0.0811, -0.9910),
];

/// Lengths, in the mesh's units.
#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    /// A point this near to a plane is on it.
    pub rounding: f64,
    /// How far a part may stand out from a large flat face.
    pub flat: f64,
    /// How far it may anywhere else. As only samples are measured, this is under what is promised.
    pub curved: f64,
}

/// A triangle of the mesh, or an edge at which a sheet ends.
pub(super) struct Face {
    /// Out of the solid; for an edge, away from the sheet and in its plane. Zero without area.
    pub normal: DVec3,
    pub kind: Kind,
    /// Of the large flat face that it is part of.
    pub flat: Option<Plane>,
    /// Its shell or, for a cavity's, the shell around that.
    pub shell: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// With the solid behind it.
    Boundary,
    /// With air on both sides.
    Sheet,
    Rim,
}

pub(super) struct Solid {
    /// The triangles, then the rims.
    pub faces: Vec<Face>,
    pub tolerances: Tolerances,
    tree: Tree,
    /// What crossing each triangle from behind adds to the winding number.
    windings: Vec<i32>,
    /// How many rays vote on what is inside: 0 among sheets, and 3 if one may slip through a hole.
    votes: usize,
}

impl Solid {
    /// With all of the mesh as one piece.
    pub fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Result<(Self, Piece), Error> {
        let mut surface = Surface::welded(points, triangles)?;
        surface.close_seams(SEAM)?;
        let tolerances = Tolerances::of(&surface.points);
        let topology = Topology::new(&mut surface);
        let shells = topology.shells(&surface);
        let solids = shells.iter().filter(|shell| shell.volume != 0.0);
        let votes = solids.map(|shell| if shell.has_holes { 3 } else { 1 }).max().unwrap_or(0);
        let mut solid = Self {
            faces: Vec::new(),
            tolerances,
            tree: Tree::new(&surface),
            windings: Vec::new(),
            votes,
        };

        let mut whole = Piece::default();
        let flats = topology.flat_faces(&surface, tolerances.rounding);
        for (index, (shell, winding)) in solid.nest(&surface, &shells).into_iter().enumerate() {
            let corners = surface.corners(surface.triangles[index]);
            let sign = if winding < 0 { -1.0 } else { 1.0 };
            whole.push(index as u32, &corners);
            solid.windings.push(winding);
            solid.faces.push(Face {
                normal: vector_area(corners).normalize_or_zero() * sign,
                kind: if winding == 0 { Kind::Sheet } else { Kind::Boundary },
                flat: flats[index].map(|plane| if winding < 0 { plane.flipped() } else { plane }),
                shell,
            });
        }
        for rim in topology.rims().filter(|rim| solid.windings[rim.triangle as usize] == 0) {
            let [from, to, far] = surface.corners([rim.ends[0], rim.ends[1], rim.far]);
            let normal = (from - far).reject_from(to - from).normalize_or_zero();
            let shell = solid.faces[rim.triangle as usize].shell;
            whole.push(solid.faces.len() as u32, &[from, to]);
            solid.faces.push(Face { normal, kind: Kind::Rim, flat: None, shell });
        }
        Ok((solid, whole))
    }

    /// Each triangle's [`Face::shell`] and winding. As for mass, a shell that stands alone is solid
    /// however it is wound, and one that is wound against the outermost around it is a cavity.
    fn nest(&self, surface: &Surface, shells: &[Shell]) -> Vec<(u32, i32)> {
        let sign = |shell: &Shell| i32::from(shell.volume > 0.0) - i32::from(shell.volume < 0.0);
        let mut own = vec![(0, 0); surface.triangles.len()];
        for (shell, index) in shells.iter().zip(0..) {
            shell
                .triangles
                .iter()
                .for_each(|&triangle| own[triangle as usize] = (index, sign(shell)));
        }
        let mut nested = own.clone();
        if ![1, -1].iter().all(|&way| shells.iter().any(|shell| sign(shell) == way)) {
            return nested;
        }
        for shell in shells.iter().filter(|shell| shell.volume != 0.0) {
            if self.is_spent() {
                break;
            }
            // A shell that only overlaps another has some of these outside it.
            let probes = shell.triangles.iter().step_by(shell.triangles.len().div_ceil(12));
            let mut around = probes.map(|&triangle| {
                let middle =
                    surface.corners(surface.triangles[triangle as usize]).iter().sum::<DVec3>()
                        / 3.0;
                let mut windings = BTreeMap::new();
                self.tree.crossings(middle, RAYS[0], |at, way| {
                    *windings.entry(own[at].0).or_insert(0) += way
                });
                let size = |index: &u32| shells[*index as usize].volume.abs();
                let enclosing =
                    windings.into_iter().filter(|entry| entry.1 != 0).map(|entry| entry.0);
                enclosing
                    .filter(|other| size(other) > shell.volume.abs())
                    .max_by(|a, b| size(a).total_cmp(&size(b)))
            });
            if let Some(Some(outer)) = around.next()
                && around.all(|other| other == Some(outer))
            {
                let entry = (outer, sign(&shells[outer as usize]));
                shell.triangles.iter().for_each(|&triangle| nested[triangle as usize] = entry);
            }
        }
        nested
    }

    /// Whether the point is in the solid, or only in that of one `shell`.
    pub fn contains(&self, point: DVec3, shell: Option<u32>) -> bool {
        let inside = |direction: DVec3| {
            let mut winding = 0;
            self.tree.crossings(point, direction, |triangle, way| {
                if shell.is_none_or(|shell| self.faces[triangle].shell == shell) {
                    winding += way * self.windings[triangle];
                }
            });
            winding != 0
        };
        match self.votes {
            0 => false,
            1 => inside(RAYS[0]),
            _ => match (inside(RAYS[0]), inside(RAYS[1])) {
                (first, second) if first == second => first,
                _ => inside(RAYS[2]),
            },
        }
    }

    /// Whether `point` is in the air, at least `gap` from the mesh.
    pub fn is_clear(&self, point: DVec3, gap: f64) -> bool {
        self.tree.distance(point, gap, gap) >= gap && !self.contains(point, None)
    }

    /// How far `point` is from the solid, clamped between `least` and `most`.
    pub fn clearance(&self, point: DVec3, least: f64, most: f64) -> f64 {
        if self.is_clear(point, least) { self.tree.distance(point, 0.0, most) } else { least }
    }

    /// Counts work, in units of about one test of a box.
    pub fn spend(&self, work: usize) {
        self.tree.tests.set(self.tree.tests.get() + work);
    }

    /// Whether the work has reached its bound. Only a tangle of slivers gets there.
    pub fn is_spent(&self) -> bool {
        self.tree.tests.get() > 60_000_000 + 1000 * self.faces.len()
    }
}

impl Tolerances {
    fn of(points: &[DVec3]) -> Self {
        let (low, high) = surface::bounds(points.iter().copied());
        let mut sizes = (high - low).to_array();
        sizes.sort_by(f64::total_cmp);
        // Not the length, or a long pipe would be filled.
        let width = sizes[1].min(OrientedBox::around(points).sides[1].1);
        let reach = low.abs().max(high.abs()).max_element();
        let rounding = (1e-4 * width).max(2.0 * f64::from(f32::EPSILON) * reach);
        let flat = (8e-4 * width).max(4.0 * rounding);
        Self { rounding, flat, curved: (8e-3 * width).max(flat) }
    }
}
