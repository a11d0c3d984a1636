//! Cutting a polygon into triangles.

use jointwise::glam::{DVec2, DVec3};

/// The most corners of one face. Clipping ears takes time with the square of this.
pub(super) const CORNERS: usize = 16_384;

/// The side from which `outline` runs counter-clockwise, if it has an area.
pub(super) fn normal(outline: &[DVec3]) -> Option<DVec3> {
    let spoke = |pair: &[DVec3]| (pair[0] - outline[0]).cross(pair[1] - outline[0]);
    outline.windows(2).map(spoke).sum::<DVec3>().try_normalize()
}

/// Places in `outline`. The triangles have all its edges, so a closed surface stays closed, and
/// they do not overlap unless the outline crosses itself.
pub(super) fn triangles(outline: &[DVec3]) -> Vec<[usize; 3]> {
    let mut ring: Vec<usize> = (0..outline.len()).collect();
    let mut triangles = Vec::with_capacity(outline.len() - 2);
    if outline.len() > 3
        && let Some(normal) = normal(outline)
    {
        let u = normal.any_orthonormal_vector();
        let flatten = |point: DVec3| DVec2::new(point.dot(u), point.dot(normal.cross(u)));
        let flat: Vec<DVec2> = outline.iter().map(|&point| flatten(point - outline[0])).collect();
        clip_ears(&flat, &mut ring, &mut triangles);
    }
    triangles.extend(ring[1..].windows(2).map(|pair| [ring[0], pair[0], pair[1]]));
    triangles
}

/// Takes corners off `ring` until what is left is convex, or has no ear.
fn clip_ears(flat: &[DVec2], ring: &mut Vec<usize>, triangles: &mut Vec<[usize; 3]>) {
    let around = |ring: &[usize], place: usize| {
        [ring.len() - 1, 0, 1].map(|step| ring[(place + step) % ring.len()])
    };
    let turn = |[a, b, c]: [usize; 3]| (flat[b] - flat[a]).perp_dot(flat[c] - flat[a]);
    // If any corner lies in an ear, one of these does.
    let mut hollows: Vec<usize> =
        (0..ring.len()).filter(|&n| turn(around(ring, n)) < 0.0).collect();
    let (mut place, mut misses) = (0, 0);
    while !hollows.is_empty() && ring.len() > 3 && misses < ring.len() {
        let ear @ [a, b, c] = around(ring, place);
        // The cut that leads to a hole visits its ends twice, and those are not inside.
        let is_inside = |&other: &usize| {
            [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| turn([from, to, other]) >= 0.0)
                && ear.iter().all(|&corner| flat[corner] != flat[other])
        };
        if turn(ear) < 0.0 || turn(ear) > 0.0 && hollows.iter().any(is_inside) {
            (place, misses) = ((place + 1) % ring.len(), misses + 1);
            continue;
        }
        triangles.push(ear);
        ring.remove(place);
        (place, misses) = ((place + ring.len() - 1) % ring.len(), 0);
        hollows.retain(|corner| !ear.contains(corner));
        let neighbours = [place, place + 1].map(|place| around(ring, place));
        hollows.extend(neighbours.into_iter().filter(|&n| turn(n) < 0.0).map(|[_, own, _]| own));
    }
}
