//! Root motion from a root joint on the ground, which is followed exactly. Animators also use that
//! joint to bounce a run or to turn a stance; then it only poses the figure.

use glam::DVec3;

use super::course::{Course, ROUNDING, SHIFT, STANCE, STILL, Take};

/// The travel in `take`, of a figure whose hips are about `size` high. A `size` of 0 says that the
/// joint is all there is to go by.
pub(super) fn follow_root(take: &Take<'_>, size: f64) -> Course {
    let (up, start, heading) = (take.figure.up, take.positions[0], take.headings.angles[0]);
    let offset = start - take.home();
    let rounding = ROUNDING * take.positions[take.positions.len() - 1].length().max(start.length());
    let climbs = take.rise().abs() > rounding.max(STILL * size);
    let travels = climbs || travels(take, size);

    // An offset that a stance could have stays in the pose, unless the joint goes on from there.
    let beyond = |offset: DVec3, is_exact: bool| {
        let slack = if is_exact { rounding } else { rounding.max(SHIFT * size) };
        if offset.length() > slack { offset } else { DVec3::ZERO }
    };
    let aside = offset.reject_from_normalized(up);
    let place = take.home() + beyond(aside, travels) + beyond(offset - aside, climbs);
    let head_follows = take.head_turn().abs() <= heading.abs() / 2.0;
    let is_aimed = size == 0.0
        || aside.length() > SHIFT * size
        || (head_follows && (travels || heading.abs() > STANCE));
    let origin = take.origin(place, if is_aimed { heading } else { 0.0 });

    if !travels {
        let count = take.times.len();
        return Course::new(origin, take, vec![start; count], vec![0.0; count]);
    }
    // A jump on level ground stays in the pose, so that no cut leaves the character in the air.
    let level =
        |&at: &DVec3| if climbs { at } else { start + (at - start).reject_from_normalized(up) };
    let positions = take.positions.iter().map(level).collect();
    Course::new(origin, take, positions, take.headings.angles.clone())
}

fn travels(take: &Take<'_>, size: f64) -> bool {
    let (angles, turn) = (&take.headings.angles, take.turn());
    size == 0.0
        || take.net().length() > STILL * size
        || take.range() > SHIFT * size
        || angles.iter().any(|angle| (angle - angles[0]).abs() > STANCE)
        || (turn.abs() > STILL && take.is_cycle(size, 0.0))
}
