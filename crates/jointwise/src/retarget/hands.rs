//! Hands that meet in the source meet in the target, whose shoulders may be far wider.

use glam::Vec3;

use super::geometry::falloff;
use super::landmarks::Landmarks;
use super::signal::envelope;

/// In arms: from the wrist to the middle of the palm, and the gaps within which hands meet and
/// beyond which they do not.
const PALM: f32 = 0.15;
const MEETING: [f32; 2] = [0.22, 0.31];
/// The seconds in which hands are brought together.
const APPROACH: f32 = 0.25;

/// Each frame in which the wrists of `own` must move, with where to.
pub(super) fn meeting(
    times: &[f32],
    source: &[Landmarks],
    own: &[Landmarks],
) -> Vec<(usize, [Vec3; 2])> {
    let arm = |marks: &Landmarks| marks.arms[0].length().midpoint(marks.arms[1].length()).max(1e-6);
    let gap = |marks: &Landmarks| (marks.arms[0].end - marks.arms[1].end) / arm(marks);
    let closeness = |marks: &Landmarks| {
        let palms = gap(marks) + (marks.hands[0] - marks.hands[1]) * PALM;
        falloff(MEETING[0], MEETING[1], palms.length().min(gap(marks).length()))
    };
    let mut weights = Vec::from_iter(source.iter().map(closeness));
    let is_loop = gap(&source[0]).distance(gap(&source[source.len() - 1])) < 0.02;
    envelope(times, &mut weights, APPROACH, is_loop);
    let goals = |(frame, weight): (usize, f32)| {
        let arms = own[frame].arms;
        let half = gap(&source[frame]) * arm(&own[frame]) / 2.0;
        let mut centre = arms[0].end.midpoint(arms[1].end);
        // Toward the body, until both arms reach.
        for (arm, half) in arms.iter().zip([half, -half]).cycle().take(16) {
            let reach = arm.top.distance(arm.end).max(0.98 * arm.length());
            centre = arm.top + (centre + half - arm.top).clamp_length_max(reach) - half;
        }
        (frame, [arms[0].end.lerp(centre + half, weight), arms[1].end.lerp(centre - half, weight)])
    };
    weights.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0).map(goals).collect()
}
