//! Points of contact, and the choice of the few that stand for the rest.

use glam::Vec3A;

/// A point of the second core, and the gap from the first core to it along the normal.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub point: Vec3A,
    pub gap: f32,
}

/// Touches within this share of the pair's size count as one.
const SAME_POINT: f32 = 0.1;

/// Leaves at most four: the deepest, and those that span the most with it.
#[inline]
pub(super) fn reduce(touches: &mut Vec<Touch>, normal: Vec3A, size: f32) {
    let near = SAME_POINT * size;
    match touches[..] {
        [] | [_] => return,
        [a, b] if a.point.distance_squared(b.point) > near * near => return,
        _ => {}
    }
    // Of the points that are about as deep, the outermost in a fixed direction is taken. If depth
    // alone chose, a stack would be jolted onto other points each time that it swayed.
    let deep = 0.02 * size - best(touches, |touch| -touch.gap).0;
    let lean = Vec3A::new(0.6, 0.3, 0.74);
    let (_, deepest) =
        best(touches, |touch| if touch.gap <= deep { lean.dot(touch.point) } else { f32::MIN });
    let (square, farthest) = best(touches, |touch| touch.point.distance_squared(deepest.point));
    let side = normal.cross(farthest.point - deepest.point).normalize_or_zero();
    let left = best(touches, |touch| side.dot(touch.point - deepest.point));
    let right = best(touches, |touch| side.dot(deepest.point - touch.point));
    touches.clear();
    touches.push(deepest);
    let others = [(square.sqrt(), farthest), left, right];
    touches.extend(others.into_iter().filter(|other| other.0 > near).map(|other| other.1));
}

/// The highest score, and the first touch that has it.
#[inline]
fn best(touches: &[Touch], score: impl Fn(&Touch) -> f32) -> (f32, Touch) {
    let scored = touches.iter().map(|touch| (score(touch), *touch));
    scored.fold((f32::MIN, touches[0]), |best, next| if next.0 > best.0 { next } else { best })
}

/// Leaves at most four of the `spares` that are not among `touches`.
pub(super) fn reduce_spares(spares: &mut Vec<Touch>, touches: &[Touch], normal: Vec3A, size: f32) {
    let is_apart = |a: &Touch, b: &Touch| a.point.distance(b.point) > SAME_POINT * size;
    spares.retain(|spare| touches.iter().all(|touch| is_apart(spare, touch)));
    reduce(spares, normal, size);
}
