//! Cutting a polygon into triangles.

use std::collections::HashSet;

use earcut::Earcut;
use jointwise::glam::{DVec2, DVec3};

/// The most corners of one face. One that crosses itself can take time with the square of this.
pub(super) const CORNERS: usize = 16_384;

/// The side from which `outline` runs counter-clockwise, if it has an area.
pub(super) fn normal(outline: &[DVec3]) -> Option<DVec3> {
    let spoke = |pair: &[DVec3]| (pair[0] - outline[0]).cross(pair[1] - outline[0]);
    outline.windows(2).map(spoke).sum::<DVec3>().try_normalize()
}

/// Places in `outline`. The triangles have all its edges, so a closed surface stays closed, and
/// they do not overlap unless the outline crosses itself.
pub(super) fn triangles(outline: &[DVec3]) -> Vec<[usize; 3]> {
    let last = outline.len() - 1;
    let concave = (last > 2).then(|| flattened(outline)).flatten().filter(|flat| !is_convex(flat));
    let ears = concave.map(|flat| ears(&flat)).filter(|ears| ears.len() == last - 1);
    ears.unwrap_or_else(|| fan(0, last).collect())
}

/// Counter-clockwise.
fn flattened(outline: &[DVec3]) -> Option<Vec<DVec2>> {
    let normal = normal(outline)?;
    let u = normal.any_orthonormal_vector();
    let flatten = |point: DVec3| DVec2::new(point.dot(u), point.dot(normal.cross(u)));
    Some(outline.iter().map(|&point| flatten(point - outline[0])).collect())
}

fn is_convex(flat: &[DVec2]) -> bool {
    let at = |place: usize| flat[place % flat.len()];
    (0..flat.len()).all(|n| (at(n + 1) - at(n)).perp_dot(at(n + 2) - at(n)) >= 0.0)
}

/// Over the corners from `first` to `last`.
fn fan(first: usize, last: usize) -> impl Iterator<Item = [usize; 3]> {
    (first + 1..last).map(move |corner| [first, corner, corner + 1])
}

/// Earcut passes over corners that lie in line, which would leave a crack to the neighbouring
/// faces. Triangles without area take them in.
fn ears(flat: &[DVec2]) -> Vec<[usize; 3]> {
    let mut corners = Vec::<usize>::new();
    Earcut::new().earcut(flat.iter().map(DVec2::to_array), &[], &mut corners);
    let mut ears = corners.as_chunks().0.to_vec();
    // In the outline's order, which is also its winding. Each then spans two shorter stretches of it.
    ears.iter_mut().for_each(|ear: &mut [usize; 3]| ear.sort_unstable());
    let spanned: HashSet<_> = ears.iter().map(|&[first, _, last]| (first, last)).collect();
    let (Some(&first), Some(&last)) = (corners.iter().min(), corners.iter().max()) else {
        return ears;
    };
    let stretches = ears.iter().flat_map(|&[a, b, c]| [(a, b), (b, c)]);
    let skipped =
        stretches.filter(|stretch| !spanned.contains(stretch)).flat_map(|(from, to)| fan(from, to));
    let round_the_end =
        fan(last, first + flat.len()).map(|ear| ear.map(|corner| corner % flat.len()));
    let slivers: Vec<_> = skipped.chain(round_the_end).take(flat.len()).collect();
    [ears, slivers].concat()
}
