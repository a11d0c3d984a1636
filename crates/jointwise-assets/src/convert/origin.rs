//! Keeping the digits of a text mesh that lies far from its origin.

use jointwise::glam::DVec3;

/// A mesh is far out beyond this many times its own size.
const FAR: f64 = 16.0;

/// Where to put the node of a mesh with these `points`, so that they lose little as `f32` offsets
/// from it. That is zero unless they are far out. The result is exact in `f32`.
pub(super) fn origin_for(points: &[DVec3]) -> DVec3 {
    let low = points.iter().copied().fold(DVec3::MAX, DVec3::min);
    let high = points.iter().copied().fold(DVec3::MIN, DVec3::max);
    let middle = low.midpoint(high);
    if middle.length() > FAR * low.distance(high) {
        middle.as_vec3().as_dvec3()
    } else {
        DVec3::ZERO
    }
}
