//! The sole: its outline, measured at rest, and its footprint in a pose.

use glam::{Affine3A, BVec3, Quat, Vec2, Vec3, Vec3Swizzles};

use crate::math::invert_affine;
use crate::{Error, NodeId, Poses};

/// Without a mesh: how far the heel, the toes and each side reach, in heights of the ankle.
const PROPORTIONS: [f32; 3] = [0.75, 2.2, 0.6];
/// How high the toes, the instep and the heel are, likewise.
const TOPS: [f32; 3] = [0.5, 1.5, 0.8];
/// The toes reach at least this many times as far as the joint at the ball of the foot.
const TOES: f32 = 1.65;
/// Boxes are cut at this share of the ankle's height. Near the floor even a tilted one fits well.
const CUT: f32 = 0.15;
/// The outline is wider all round by this share of the leg.
const MARGIN: f32 = 0.012;

/// Points on the floor at rest, in the ankle's own frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sole {
    heel: Vec3,
    ball: Vec3,
    toe: Vec3,
    /// The joint that bends the toes, or else the ankle; and `toe` in its frame.
    pub toes: NodeId,
    bent_toe: Vec3,
    /// The top of the toes in that frame, and the tops of the instep and the heel. They stick out
    /// past the sole as the foot rolls.
    tops: [Vec3; 3],
    /// From the middle to the side that makes a right-handed frame with up and front.
    side: Vec3,
    /// Of the ankle over the floor at rest, in the floor's units.
    pub rest_height: f32,
}

/// A rig at rest, over its floor.
pub(super) struct Standing<'a> {
    pub rest: &'a mut Poses,
    pub into_floor: Affine3A,
    pub up: Vec3,
    pub boxes: &'a [(NodeId, [Vec3; 2])],
}

impl Standing<'_> {
    fn matrix(&mut self, node: NodeId) -> Result<Affine3A, Error> {
        Ok(self.into_floor * self.rest.world(0, node)?)
    }

    fn position(&mut self, node: NodeId) -> Result<Vec3, Error> {
        Ok(self.matrix(node)?.translation.into())
    }

    pub(super) fn measure(&mut self, [hip, knee, foot]: [NodeId; 3]) -> Result<Sole, Error> {
        let (hip, knee, ankle) = (self.position(hip)?, self.position(knee)?, self.position(foot)?);
        let (up, leg) = (self.up, hip.distance(knee) + knee.distance(ankle));
        let (rest_height, level) = (ankle.dot(up), |to: Vec3| to.reject_from_normalized(up));
        let size = rest_height.max(0.04 * leg).min(0.4 * leg);
        let (mut ball, mut furthest, mut outline) = (Vec3::ZERO, Vec3::ZERO, Vec::new());
        let (nodes, mut toes) = (Vec::from_iter(self.rest.rig().subtree(foot)?), foot);
        for node in nodes {
            let matrix = self.matrix(node)?;
            let joint = Vec3::from(matrix.translation) - ankle;
            // What lies higher or further is a prop or a control, and no toe.
            if joint.dot(up) > 0.1 * leg || joint.length() > 0.7 * leg {
                continue;
            }
            let further = |known: Vec3| level(joint).length() > known.length();
            if further(ball) && self.rest.rig().parent(node)? == Some(foot) {
                (ball, toes) = (level(joint), node);
            }
            if further(furthest) {
                furthest = level(joint);
            }
            for (_, corners) in self.boxes.iter().filter(|(owner, _)| *owner == node) {
                let crossings = cut(*corners, matrix, up, rest_height - (1.0 - CUT) * size);
                outline.extend(crossings.map(|point| level(point - ankle)));
            }
        }
        outline.retain(|point| point.length() < 1.5 * leg);
        let middle = outline.iter().sum::<Vec3>() / outline.len().max(1) as f32;
        let hints = [furthest, middle, level(knee - hip.midpoint(ankle)), level(Vec3::Z * leg)];
        let front = hints.into_iter().find(|hint| hint.length() > 0.02 * leg);
        let front = front.map_or_else(|| up.any_orthonormal_vector(), Vec3::normalize);
        let across = up.cross(front);

        let [mut heel, mut toe, width] = PROPORTIONS.map(|share| share * size);
        toe = toe.max(TOES * ball.length()).max(furthest.length());
        let (mut left, mut right) = (width, width);
        if !outline.is_empty() {
            let reach = |way: Vec3| outline.iter().map(|it| it.dot(way)).fold(0.0, f32::max);
            [heel, toe, left, right] = [-front, front, across, -across].map(reach);
        }
        // A foot that is scaled to zero at rest has a sole of no size.
        let into_foot = invert_affine(self.matrix(foot)?).unwrap_or(Affine3A::ZERO);
        let under = ankle - up * rest_height + across * (0.5 * (left - right));
        let point = |ahead: f32| into_foot.transform_point3(under + front * ahead);
        let ball = ball.length().max(0.55 * toe).min(toe);
        let into_toes = invert_affine(self.matrix(toes)?).unwrap_or(Affine3A::ZERO);
        let side = across * (left.midpoint(right) + MARGIN * leg);
        Ok(Sole {
            heel: point(-heel - MARGIN * leg),
            ball: point(ball),
            toe: point(toe + MARGIN * leg),
            toes,
            tops: [
                into_toes.transform_point3(under + front * toe + up * (TOPS[0] * size)),
                into_foot.transform_point3(under + front * ball + up * (TOPS[1] * size)),
                into_foot.transform_point3(under - front * heel + up * (TOPS[2] * size)),
            ],
            bent_toe: into_toes.transform_point3(under + front * (toe + MARGIN * leg)),
            side: into_foot.transform_vector3(side) * into_foot.matrix3.determinant().signum(),
            rest_height,
        })
    }
}

/// Where the edges of a box, placed by `matrix`, cross the level `height`.
fn cut(
    [low, high]: [Vec3; 2],
    matrix: Affine3A,
    up: Vec3,
    height: f32,
) -> impl Iterator<Item = Vec3> {
    let corner = move |bits: usize| {
        let upper = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
        matrix.transform_point3(Vec3::select(upper, high, low))
    };
    let edges = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| [bits, bits | axis]));
    edges.filter_map(move |ends| {
        let [from, to] = ends.map(corner);
        let share = (height - from.dot(up)) / (to - from).dot(up);
        (0.0..=1.0).contains(&share).then(|| from.lerp(to, share))
    })
}

/// The rectangle that a sole would cover if it rolled down flat, in the world's x and z.
#[derive(Debug, Clone, Copy)]
pub(super) struct Footprint {
    /// It stays put while a planted foot rolls from heel to toe.
    pub centre: Vec2,
    /// From the centre to the toes, and to one side.
    pub front: Vec2,
    pub side: Vec2,
    /// How much further back and ahead a rolled foot reaches.
    pub overreach: [Vec2; 2],
    /// How far the clip has the heel and the toes over its floor.
    pub lifts: [f32; 2],
    /// How deep it has the sole under that floor.
    pub sink: f32,
    /// The ball of the foot, and the radians by which the heel is raised about it.
    ball: Vec3,
    pitch: f32,
}

impl Sole {
    /// From the world matrices of the ankle and the [`toes`](Self::toes), a point of the clip's
    /// floor, and its normal.
    pub(super) fn footprint(
        &self,
        [foot, toes]: &[Affine3A; 2],
        [origin, up]: [Vec3; 2],
    ) -> Footprint {
        let [heel, ball, toe] =
            [self.heel, self.ball, self.toe].map(|it| foot.transform_point3(it));
        let (side, along) = (foot.transform_vector3(self.side), toe - heel);
        // Across the side, which stays level while the toes point at the floor or even back.
        let handedness = foot.matrix3.determinant();
        let ahead = side.xz().perp() * handedness.signum() + along.xz() * 1e-3;
        let ahead = ahead.normalize_or(Vec2::Y);
        let front = ahead * (0.5 * along.length());
        let [heel_lift, ball_lift, toe_lift] =
            [heel, ball, toes.transform_point3(self.bent_toe)].map(|it| (it - origin).dot(up));
        let centre = if heel_lift < ball_lift {
            heel.xz() + front
        } else {
            ball.xz() + front - ahead * ball.distance(heel)
        };
        // A foot that stands on its outer edge has that edge on the floor.
        let edge = side.dot(up).abs();
        let lifts = [heel_lift, ball_lift.min(toe_lift)].map(|lift| lift - edge);
        let (sink, lifts) = (-lifts[0].min(lifts[1]).min(0.0), lifts.map(|lift| lift.max(0.0)));
        let pitch = (heel.y - ball.y).max(0.0).atan2((ball - heel).xz().dot(ahead)).min(2.5);
        let tops = [(toes, 0), (foot, 1), (foot, 2)]
            .map(|(joint, at)| joint.transform_point3(self.tops[at]));
        let overreach = [-ahead, ahead].map(|way| {
            let past = tops.map(|top| (top.xz() - centre).dot(way) - 0.5 * along.length());
            way * past.into_iter().fold(0.0, f32::max)
        });
        Footprint {
            centre,
            front,
            overreach,
            side: ahead.perp() * side.length(),
            lifts,
            sink,
            ball,
            pitch,
        }
    }
}

impl Footprint {
    /// The turn that takes out a `share` of the raised heel.
    pub(super) fn flattening(&self, share: f32) -> Quat {
        let ahead = self.front.normalize_or(Vec2::Y);
        Quat::from_axis_angle(Vec3::new(-ahead.y, 0.0, ahead.x), self.pitch * share)
    }

    /// Where that turn, and that share less lift, take a point of the foot.
    pub(super) fn flatten(&self, share: f32, point: Vec3) -> Vec3 {
        let [heel, toe] = self.lifts;
        let arm = point - self.ball;
        point + (self.flattening(share) * arm - arm) - Vec3::Y * (heel.min(toe) * share)
    }

    /// With lifts that are no higher than those after [`flatten`](Self::flatten).
    pub(super) fn flattened(&self, share: f32) -> Self {
        Self { lifts: self.lifts.map(|lift| lift * (1.0 - share)), ..*self }
    }

    /// How far it reaches from its centre along the unit vector `way`.
    pub(super) fn extent(&self, way: Vec2) -> f32 {
        self.front.dot(way).abs() + self.side.dot(way).abs()
    }

    /// The clip's lift of the end that leads along `way`.
    pub(super) fn leading_lift(&self, way: Vec2) -> f32 {
        let [heel, toe] = self.lifts;
        let ahead = self.front.dot(way) / self.front.length();
        if ahead > 0.5 {
            toe
        } else if ahead < -0.5 {
            heel
        } else {
            heel.min(toe)
        }
    }
}
