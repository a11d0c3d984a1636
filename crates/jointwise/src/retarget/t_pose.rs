//! The pose in which two humanoids are compared: upright, arms out, palms down and feet flat.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::geometry::{aim, direction, falloff, mean, place, roll, rotation_of, snapped, swing};
use super::humanoid::{Humanoid, Limb};
use super::poser::Poser;
use super::skeleton::Pose;

/// Where the left and the right arm point.
const OUTWARD: [Vec3; 2] = [Vec3::X, Vec3::NEG_X];
/// Most rigs lay a joint's axes along the body, so an estimate within so many degrees of that is that.
const SNAP: f32 = 25.0;

/// Each joint's rotation in the T-pose, where it is known.
type Rotations = Vec<Option<Quat>>;

/// From `neutral`, a pose in body space, or else from the evidence, which `to_body` takes there.
pub(super) fn of(
    skeleton: &Skeleton,
    body: &Humanoid,
    neutral: Option<&Pose>,
    to_body: Affine3A,
    is_grounded: bool,
) -> Pose {
    let in_body = |pose: &Pose| Pose::from_iter(pose.iter().map(|&world| to_body * world));
    let rest = in_body(&skeleton.rest);
    let poses = || Vec::from_iter(skeleton.evidence().iter().map(in_body));
    let mut rotations = match neutral {
        Some(pose) => straighten(body, pose),
        None => estimate(body, &poses()),
    };
    if !is_grounded {
        flatten_feet(body, &poses(), &mut rotations);
    }
    let mut pose = neutral.unwrap_or(&rest).clone();
    // Position channels may replace a capture's offsets.
    if neutral.is_none() {
        pose = with_lengths(skeleton, &pose, &in_body(&skeleton.evidence()[0]));
    }
    Poser::new(skeleton, &pose, &body.bones()).pose(&mut pose, |it| rotations[it], |_, at| at);
    pose
}

/// `pose`, with each joint where its parent has it in `other`.
fn with_lengths(skeleton: &Skeleton, pose: &Pose, other: &Pose) -> Pose {
    let mut result = pose.clone();
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let Some(parent) = joint.parent else { continue };
        let turn = rotation_of(&pose[parent]) * rotation_of(&other[parent]).conjugate();
        let bone = turn * (other[index].translation - other[parent].translation);
        result[index].translation = result[parent].translation + bone;
    }
    result
}

/// The trunk stays as it is, and each bone of a limb takes the shortest way into line.
fn straighten(body: &Humanoid, pose: &Pose) -> Rotations {
    let mut rotations = vec![None; pose.len()];
    let mut turn = |joint: usize, by: Quat| rotations[joint] = Some(by * rotation_of(&pose[joint]));
    for (side, out) in OUTWARD.into_iter().enumerate() {
        let [hip, knee, ankle] = body.limbs.legs[side];
        let (upper, lower) = (direction(pose, hip, knee), direction(pose, knee, ankle));
        let toe = body.toes[side].map_or(Vec3::Z, |toe| direction(pose, ankle, toe).with_y(0.0));
        let down = swing(upper, Vec3::NEG_Y);
        let thigh = Quat::from_rotation_y(-turnout(down * (upper - lower), toe)) * down;
        turn(hip, thigh);
        turn(knee, swing(thigh * lower, Vec3::NEG_Y) * thigh);
        turn(ankle, if toe.z > 0.2 { swing(toe, Vec3::Z) } else { Quat::IDENTITY });

        let [shoulder, elbow, wrist] = body.limbs.arms[side];
        let (upper, lower) = (direction(pose, shoulder, elbow), direction(pose, elbow, wrist));
        let arm = |first: Quat| {
            let second = swing(first * lower, out) * first;
            let hand = hand_turn(body, pose, side, second);
            (first, second, hand, roll(out, Vec3::Z, hand * (second.conjugate() * Vec3::Z)))
        };
        // A bent elbow shows the roll of the upper arm, unless the palm says otherwise.
        let (plain, hinged) = (arm(swing(upper, out)), arm(aim([upper, lower], [out, Vec3::Z])));
        let is_hinged = match has_knuckles(body, side) {
            true => upper.dot(lower) < 0.94 && hinged.3.abs() + 0.2 < plain.3.abs(),
            false => upper.dot(lower) < 0.7,
        };
        let (first, second, hand, twist) = if is_hinged { hinged } else { plain };
        turn(shoulder, first);
        // Which of the two joints turned the palm is unknown, so they share it.
        let shared = if twist.abs() > 0.3 { twist / 2.0 } else { 0.0 };
        turn(elbow, Quat::from_axis_angle(out, shared) * second);
        turn(wrist, hand);
    }
    rotations
}

/// How far a leg is turned about the upright, in radians, from where its `knee` bulges and its `toe`
/// points. With a straight knee, only more than an ankle's usual splay counts.
fn turnout(knee: Vec3, toe: Vec3) -> f32 {
    let foot = if toe.z > 0.2 { toe.x.atan2(toe.z) } else { 0.0 };
    match knee.z > 0.03 {
        true => knee.x.atan2(knee.z).clamp(foot.min(0.0), foot.max(0.0)),
        false => foot * (1.0 - falloff(0.25, 0.45, foot.abs())),
    }
}

fn has_knuckles(body: &Humanoid, side: usize) -> bool {
    body.fingers[side][1..].iter().filter(|finger| !finger.is_empty()).count() > 2
}

/// What turns a hand palm down, where `guess` would if its wrist were straight.
fn hand_turn(body: &Humanoid, pose: &Pose, side: usize, guess: Quat) -> Quat {
    let (wrist, out) = (place(pose, body.limbs.arms[side][2]), OUTWARD[side]);
    let [thumb, fingers @ ..] = &body.fingers[side];
    let knuckles = fingers.iter().filter_map(|finger| Some(place(pose, *finger.first()?) - wrist));
    let knuckles = Vec::from_iter(knuckles);
    let along: Vec3 = knuckles.iter().sum();
    if let [index, _, .., little] = knuckles[..] {
        return aim([along, index - little], [out, Vec3::Z]);
    }
    // A single knuckle is off the middle, and a thumb off the palm: only a gross turn shows.
    let is_bent = (guess * along).normalize_or(out).dot(out) < 0.9;
    let guess = if is_bent { swing(guess * along, out) * guess } else { guess };
    let Some(&thumb) = thumb.last() else { return guess };
    let twist = roll(out, guess * (place(pose, thumb) - wrist), Vec3::new(0.0, -0.4, 1.0));
    if twist.abs() > 1.0 { Quat::from_axis_angle(out, twist) * guess } else { guess }
}

/// For a rig with no neutral pose. A joint's frame is its rotation from the T-pose to its own axes:
/// its bone gives one axis of that, and how it is held on average the others.
fn estimate(body: &Humanoid, poses: &[Pose]) -> Rotations {
    let mut rotations: Rotations = vec![None; poses[0].len()];
    let within = |joint: usize, vector: &dyn Fn(&Pose) -> Vec3| {
        let each = poses.iter().map(|pose| rotation_of(&pose[joint]).conjugate() * vector(pose));
        each.sum::<Vec3>() / poses.len() as f32
    };
    let (limbs, bones) = (&body.limbs, body.bones());
    let own_bones = limbs.all().into_iter().flat_map(|[top, mid, end]| [(top, mid), (mid, end)]);
    let is_on_axis = |&(joint, child): &(usize, usize)| {
        within(joint, &|pose| direction(pose, joint, child)).abs().max_element() > 0.98
    };
    let snap = if own_bones.filter(is_on_axis).count() > 4 { SNAP } else { 0.0 };
    for joint in [body.hips].into_iter().chain(body.pelvis) {
        let (left, up) =
            (within(joint, &|it| limbs.left(it)), within(joint, &|it| limbs.spine(it)));
        rotations[joint] = Some(snapped(aim([left, up], [Vec3::X, Vec3::Y]), snap));
    }
    let is_finger = |joint| body.fingers.iter().flatten().any(|finger| finger.contains(&joint));
    for &(joint, leader) in bones.iter().filter(|it| !is_finger(it.0) && Some(it.0) != body.pelvis)
    {
        let above = rotations[leader].unwrap_or_default();
        let held = |pose: &Pose| rotation_of(&pose[leader]).conjugate() * rotation_of(&pose[joint]);
        let usual = above * mean(poses.iter().map(|pose| (held(pose), 1.0)));
        let toward = |child, axis| {
            swing(usual * within(joint, &|pose| direction(pose, joint, child)), axis) * usual
        };
        let hinged = |[upper, lower, end]: Limb, axis: Vec3, bend: Vec3| {
            let child = if joint == upper { lower } else { end };
            let normal = |it: &Pose| direction(it, upper, lower).cross(direction(it, lower, end));
            let (bone, hinge) =
                (within(joint, &|it| direction(it, joint, child)), within(joint, &normal));
            match hinge.length() > 0.15 {
                true => aim([bone, hinge], [axis, axis.cross(bend)]),
                false => toward(child, axis),
            }
        };
        let of_side = |side: usize| {
            let (arm, leg) = (limbs.arms[side], limbs.legs[side]);
            if arm[..2].contains(&joint) {
                Some(hinged(arm, OUTWARD[side], Vec3::Z))
            } else if leg[..2].contains(&joint) {
                Some(hinged(leg, Vec3::NEG_Y, Vec3::NEG_Z))
            } else if joint == arm[2] {
                let own = rotation_of(&poses[0][joint]);
                Some(hand_turn(body, &poses[0], side, usual * own.conjugate()) * own)
            } else {
                (Some(joint) == body.clavicles[side]).then(|| toward(arm[0], OUTWARD[side]))
            }
        };
        let is_foot = limbs.ankles().contains(&joint) || body.toes.contains(&Some(joint));
        let mut trunk = body.spine.iter().chain(&body.neck).chain(&body.head).copied();
        let next = trunk.find(|&it| it == joint).and_then(|_| trunk.next());
        let rotation = of_side(0).or_else(|| of_side(1)).or(next.map(|it| toward(it, Vec3::Y)));
        rotations[joint] =
            Some(if is_foot { usual } else { snapped(rotation.unwrap_or(usual), snap) });
    }
    rotations
}

/// Takes a foot to be flat while its ankle is lowest, where that is near what is known already.
fn flatten_feet(body: &Humanoid, poses: &[Pose], rotations: &mut Rotations) {
    for (ankle, toe) in body.limbs.ankles().into_iter().zip(body.toes).filter(|_| poses.len() > 3) {
        let mut low = Vec::from_iter(poses);
        low.sort_by(|a, b| place(a, ankle).y.total_cmp(&place(b, ankle).y));
        low.truncate(poses.len().div_ceil(3));
        let Some(known) = rotations[ankle] else { continue };
        let own = |pose: &Pose| rotation_of(&pose[ankle]).conjugate();
        let up: Vec3 = low.iter().map(|pose| own(pose) * Vec3::Y).sum();
        let ahead = toe.map(|toe| own(low[0]) * direction(low[0], ankle, toe));
        let flat = aim([up, ahead.unwrap_or(known.conjugate() * Vec3::Z)], [Vec3::Y, Vec3::Z]);
        if (known * up).normalize_or_zero().y < 0.8 {
            continue;
        }
        rotations[ankle] = Some(flat);
        if let Some(toe) = toe {
            let held = low.iter().map(|pose| (own(pose) * rotation_of(&pose[toe]), 1.0));
            rotations[toe] = Some(flat * mean(held));
        }
    }
}
