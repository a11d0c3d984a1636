//! Volume integrals in f64: closed forms for round shapes, and sums of signed tetrahedra for closed
//! triangle meshes.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use super::{holes, overlap, two_sided, winding};
use crate::Error;
use crate::physics::shape::surface::{self, SEAM, Surface};

/// ∫1, ∫r and ∫r rᵀ over a solid, with r measured from some origin.
#[derive(Clone, Copy)]
struct Integrals {
    volume: f64,
    first: DVec3,
    second: DMat3,
}

/// One connected piece of a mesh.
struct Shell {
    triangles: Vec<[u32; 3]>,
    low: DVec3,
    high: DVec3,
    integrals: Integrals,
}

/// A solid under this share of its bounding cube is what rounding leaves of a two-sided sheet.
const FLAT: f64 = 1e-13;

/// The most tests, of boxes and of triangles, spent on telling cavities from inside-out pieces.
const NESTING_TESTS: usize = 200_000_000;

/// The gaps that are welded, as shares of the mesh's size. A wider one is tried only if the holes
/// are too large without it.
const GAPS: [f64; 3] = [SEAM, 5e-5, 1e-3];

/// A volume, its centre, and ∫r rᵀ about that centre.
type Solid = (f64, DVec3, DMat3);

/// Of a closed surface that does not cross itself.
pub(super) fn convex(surface: &Surface) -> Result<Solid, Error> {
    let origin = middle(surface);
    outward(surface, origin)?.0.into_solid(surface, origin)
}

/// Of all that any surface encloses, once its small holes are closed.
pub(super) fn enclosed(mut surface: Surface) -> Result<Solid, Error> {
    let origin = middle(&surface);
    let mut refusal = None;
    for gap in GAPS {
        if let Err(error) = surface.close_seams(gap) {
            return Err(refusal.unwrap_or(error));
        }
        let mut closed = surface.clone();
        two_sided::keep_outer_sides(&mut closed);
        let caps = holes::cap(&mut closed);
        let (mut total, triangles) = outward(&closed, origin)?;
        if let Some(hole) = caps.refusal(&closed, total.volume) {
            refusal.get_or_insert(hole);
            continue;
        }
        if triangles.is_empty() {
            return total.into_solid(&closed, origin);
        }
        let points = closed.points.iter().map(|&point| point - origin).collect();
        overlap::for_each_buried(&Surface { points, triangles }, |corners, share| {
            total.add(Integrals::tetrahedron(corners), -share);
        })?;
        return total.into_solid(&closed, origin);
    }
    Err(refusal.expect("each gap has left a hole"))
}

/// Measured from here, a mesh far from the origin loses nothing to cancellation.
fn middle(surface: &Surface) -> DVec3 {
    let (low, high) = surface::bounds(surface.points.iter().copied());
    (low + high) / 2.0
}

/// The sum over a closed surface's shells, and its triangles with each shell the right way out.
fn outward(surface: &Surface, origin: DVec3) -> Result<(Integrals, Vec<[u32; 3]>), Error> {
    let shells = shells(surface, origin);
    let (mut total, mut triangles) = (Integrals::ZERO, Vec::new());
    for (shell, sign) in shells.iter().zip(signs(surface, &shells)?) {
        total.add(shell.integrals, sign);
        let turned = |&[a, b, c]: &[u32; 3]| if sign < 0.0 { [a, c, b] } else { [a, b, c] };
        triangles.extend(shell.triangles.iter().map(turned));
    }
    Ok((total, triangles))
}

impl Integrals {
    const ZERO: Self = Self { volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO };

    /// Over the signed tetrahedron from the origin to a triangle.
    fn tetrahedron([a, b, c]: [DVec3; 3]) -> Self {
        let (volume, sum) = (a.dot((b - a).cross(c - a)) / 6.0, a + b + c);
        let second = (outer(a) + outer(b) + outer(c) + outer(sum)) * (volume / 20.0);
        Self { volume, first: sum * (volume / 4.0), second }
    }

    fn add(&mut self, other: Self, sign: f64) {
        self.volume += other.volume * sign;
        self.first += other.first * sign;
        self.second += other.second * sign;
    }

    fn into_solid(self, surface: &Surface, origin: DVec3) -> Result<Solid, Error> {
        let (low, high) = surface::bounds(surface.points.iter().copied());
        if self.volume <= FLAT * (high - low).length().powi(3) {
            return Err(Error::invalid("the mesh", "encloses no volume"));
        }
        let center = self.first / self.volume;
        Ok((self.volume, origin + center, self.second - outer(center) * self.volume))
    }
}

/// The connected pieces, largest first.
fn shells(surface: &Surface, origin: DVec3) -> Vec<Shell> {
    let mut sets = surface.connected();
    let mut sorted: Vec<_> =
        surface.triangles.iter().map(|&face| (sets.leader(face[0]), face)).collect();
    sorted.sort_unstable();
    let shell = |piece: &[(u32, [u32; 3])]| {
        let triangles: Vec<_> = piece.iter().map(|entry| entry.1).collect();
        let (low, high) = surface::bounds(triangles.iter().flat_map(|&face| surface.corners(face)));
        let mut integrals = Integrals::ZERO;
        for &face in &triangles {
            integrals.add(Integrals::tetrahedron(surface.corners(face).map(|p| p - origin)), 1.0);
        }
        Shell { triangles, low, high, integrals }
    };
    let mut shells: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).map(shell).collect();
    shells.sort_by(|a, b| b.integrals.volume.abs().total_cmp(&a.integrals.volume.abs()));
    shells
}

/// The factor, 1 or -1, that turns each shell the right way out.
///
/// A shell that stands alone, or in a cavity, is solid however it is wound. One inside a solid is
/// turned with the outermost, so that it is a cavity exactly when it is wound against it.
fn signs(surface: &Surface, shells: &[Shell]) -> Result<Vec<f64>, Error> {
    let own: Vec<f64> = shells.iter().map(|shell| shell.integrals.volume.signum()).collect();
    let mut signs = own.clone();
    if own.iter().all(|&sign| sign == own[0]) {
        return Ok(signs);
    }
    let mut tests = 0;
    for (index, shell) in shells.iter().enumerate() {
        let probe = surface.corners(shell.triangles[0]).iter().sum::<DVec3>() / 3.0;
        let around = Vec::from_iter((0..index).filter(|&other| {
            let other = &shells[other];
            let boxed = other.low.cmple(shell.low).all() && other.high.cmpge(shell.high).all();
            tests += if boxed { 10 * other.triangles.len() } else { 1 };
            boxed && winding::around(probe, surface, &other.triangles).abs() > 0.5
        }));
        let is_in_solid = around.iter().map(|&other| own[other] * signs[other]).sum::<f64>() > 0.0;
        signs[index] = own[if is_in_solid { around[0] } else { index }];
        if tests > NESTING_TESTS {
            let why = "has too many pieces wound both ways to tell its cavities: \
                       weigh them apart, or take the convex hull";
            return Err(Error::invalid("the mesh", why));
        }
    }
    Ok(signs)
}

/// The volume of a cylinder along y, and ∫x², ∫y² and ∫z² over it.
pub(super) fn cylinder(radius: f64, length: f64) -> (f64, DVec3) {
    let volume = PI * radius * radius * length;
    let across = radius * radius / 4.0;
    (volume, DVec3::new(across, length * length / 12.0, across) * volume)
}

/// As [`cylinder`], with a half ball on each end, whose centre is 3/8 of its radius out.
pub(super) fn capsule(radius: f64, length: f64) -> (f64, DVec3) {
    let (volume, squares) = cylinder(radius, length);
    let ball = 4.0 / 3.0 * PI * radius.powi(3);
    let shift = length * (length / 4.0 + 3.0 / 8.0 * radius);
    (volume + ball, squares + (DVec3::splat(radius * radius / 5.0) + DVec3::Y * shift) * ball)
}

pub(super) fn outer(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}
