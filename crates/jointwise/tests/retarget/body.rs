//! A human body, its poses, and the many ways in which a tool may export the two.

use std::collections::HashMap;

use jointwise::clip::Interpolation::Linear;
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::retarget::{Skeleton, convert};
use jointwise::{Clip, NodeId, Rig, Track, Transform};
use jointwise_testkit::Random;

pub const TRUNK: [&str; 6] = ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"];
pub const LIMBS: [&str; 8] =
    ["Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"];
pub const FINGERS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Pinky"];
pub const SIDES: [(&str, f32); 2] = [("Left", 1.0), ("Right", -1.0)];
pub const ANKLE: f32 = 0.1;

/// Each joint's role, which is its name to Mixamo; its parent's; and its place in the T-pose, in
/// metres, with +y up and +z front. Parents come first.
#[derive(Clone)]
pub struct Body(pub Vec<(String, String, Vec3)>);

impl Body {
    pub fn usual() -> Self {
        Self::new(0.45, 0.45, 0.18)
    }

    pub fn new(thigh: f32, shin: f32, shoulder: f32) -> Self {
        let (mut body, hips) = (Self(Vec::new()), ANKLE + thigh + shin);
        let heights = [0.0, 0.1, 0.22, 0.35, 0.53, 0.62].map(|it| vec3(0.0, hips + it, 0.0));
        body.chain("", TRUNK.map(String::from).into_iter().zip(heights));
        for (side, out) in SIDES {
            let arm = [0.03, shoulder, shoulder + 0.28, shoulder + 0.54];
            let arm = arm.map(|x| vec3(out * x, hips + 0.47, 0.0));
            let leg = [(hips, 0.0), (ANKLE + shin, 0.0), (ANKLE, 0.0), (0.02, 0.14)];
            let roles = LIMBS.map(|part| format!("{side}{part}"));
            body.chain("Spine2", roles[..4].iter().cloned().zip(arm));
            let leg = leg.map(|(y, z)| vec3(out * 0.09, y, z));
            body.chain("Hips", roles[4..].iter().cloned().zip(leg));
        }
        body
    }

    /// With `joints` in each finger. A fourth is a tip.
    pub fn with_fingers(mut self, joints: u8) -> Self {
        for (side, out) in SIDES {
            let hand = format!("{side}Hand");
            for (finger, across) in FINGERS.into_iter().zip([0.035, 0.03, 0.01, -0.01, -0.03]) {
                let (start, step) = match finger {
                    "Thumb" => (vec3(out * 0.025, -0.015, across), vec3(out * 0.025, -0.01, 0.015)),
                    _ => (vec3(out * 0.1, 0.0, across), vec3(out * 0.03, 0.0, 0.0)),
                };
                let start = self.place(&hand) + start;
                let joint =
                    |it: u8| (format!("{hand}{finger}{}", it + 1), start + step * f32::from(it));
                self.chain(&hand, (0..joints).map(joint));
            }
        }
        self
    }

    /// With a joint `role` half way to `child` from its parent.
    pub fn split(mut self, child: &str, role: &str) -> Self {
        let index = self.index(child);
        let parent = std::mem::replace(&mut self.0[index].1, role.into());
        let place = self.place(child).midpoint(self.place(&parent));
        self.0.insert(index, (role.into(), parent, place));
        self
    }

    pub fn with_twist_bones(mut self) -> Self {
        for (side, _) in SIDES {
            for [parent, child] in [["Arm", "ForeArm"], ["ForeArm", "Hand"], ["UpLeg", "Leg"]] {
                self = self.split(&format!("{side}{child}"), &format!("{side}{parent}Twist"));
            }
        }
        self
    }

    pub fn chain(&mut self, top: &str, joints: impl Iterator<Item = (String, Vec3)>) {
        let mut parent = top.to_owned();
        for (role, place) in joints {
            self.0.push((role.clone(), std::mem::replace(&mut parent, role), place));
        }
    }

    pub fn index(&self, role: &str) -> usize {
        self.0.iter().position(|joint| joint.0 == role).unwrap_or_else(|| panic!("no {role}"))
    }

    pub fn place(&self, role: &str) -> Vec3 {
        self.0[self.index(role)].2
    }

    /// Each joint's matrix in `pose`, with axes that are the world's in the T-pose.
    pub fn worlds(&self, pose: &Pose) -> Worlds {
        let mut worlds = Worlds::new();
        for (role, parent, place) in &self.0 {
            let above = worlds.get(parent).map(|&it| (it, self.place(parent)));
            let (above, origin) = above.unwrap_or((Affine3A::IDENTITY, -pose.travel));
            let turn = pose.turns.get(role).copied().unwrap_or_default();
            let local = Affine3A::from_rotation_translation(turn, place - origin);
            worlds.insert(role.clone(), above * local);
        }
        worlds
    }
}

/// By role.
pub type Worlds = HashMap<String, Affine3A>;

pub fn at(worlds: &Worlds, role: &str) -> Vec3 {
    worlds[role].translation.into()
}

/// The change from the T-pose.
#[derive(Clone, Default)]
pub struct Pose {
    pub travel: Vec3,
    pub turns: HashMap<String, Quat>,
}

impl Pose {
    /// Turns the left `part` by `degrees` about `axis`, and the right one as its mirror image.
    pub fn both(mut self, part: &str, axis: Vec3, degrees: f32) -> Self {
        for (side, out) in SIDES {
            let turn = Quat::from_axis_angle(axis * vec3(1.0, out, out), degrees.to_radians());
            let before = self.turns.entry(format!("{side}{part}")).or_default();
            *before = turn * *before;
        }
        self
    }

    /// With the hips moved by `travel`, and the feet flat where they were.
    pub fn planted(body: &Body, travel: Vec3) -> Self {
        let [hip, knee, ankle] = ["LeftUpLeg", "LeftLeg", "LeftFoot"].map(|it| body.place(it));
        let (thigh, shin, way) = (hip.distance(knee), knee.distance(ankle), ankle - hip - travel);
        let angle = |near: f32, far: f32| {
            ((near * near + way.length_squared() - far * far) / (2.0 * near * way.length()))
                .min(1.0)
                .acos()
        };
        let upper = Quat::from_rotation_arc(Vec3::NEG_Y, way.normalize())
            * Quat::from_rotation_x(-angle(thigh, shin));
        let lower = Quat::from_rotation_x(angle(thigh, shin) + angle(shin, thigh));
        let turns = [("UpLeg", upper), ("Leg", lower), ("Foot", (upper * lower).conjugate())];
        let turns = SIDES.map(|(side, _)| turns.map(|(part, it)| (format!("{side}{part}"), it)));
        Self { travel, turns: turns.into_iter().flatten().collect() }
    }
}

/// A second of every main joint swinging about an axis of its own, while the body travels.
pub fn flailing(random: &mut Random) -> impl Fn(f32) -> Pose + use<> {
    let limbs = SIDES.into_iter().flat_map(|(side, _)| LIMBS.map(|part| format!("{side}{part}")));
    let roles = TRUNK.map(String::from).into_iter().chain(limbs);
    let swings =
        Vec::from_iter(roles.map(|it| (it, random.vector(-0.5, 0.5), random.range(2.0, 6.0))));
    move |time| {
        let turn = |axis: Vec3, rate: f32| Quat::from_scaled_axis(axis * (rate * time).sin());
        let turns = swings.iter().map(|(role, axis, rate)| (role.clone(), turn(*axis, *rate)));
        Pose { travel: vec3(0.3, -0.05, 1.0) * time, turns: turns.collect() }
    }
}

/// How a tool writes a body.
pub struct Style<'a> {
    pub name: &'a dyn Fn(&str) -> String,
    pub rest: Pose,
    /// Its unit, up axis and facing.
    pub placing: Affine3A,
    /// The seed of each joint's axes. Without one they are the world's.
    pub axes: Option<u64>,
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self {
            name: &|it| it.into(),
            rest: Pose::default(),
            placing: Affine3A::IDENTITY,
            axes: None,
        }
    }
}

pub struct Export {
    pub body: Body,
    pub rig: Rig,
    ids: Vec<NodeId>,
    placing: Affine3A,
    /// Undoes the placing's scale, which goes into the bones.
    axes: Vec<Affine3A>,
}

impl Export {
    pub fn plain(body: Body) -> Self {
        Self::new(body, &Style::default())
    }

    pub fn new(body: Body, style: &Style) -> Self {
        let mut random = style.axes.map(Random::new);
        let unit = Vec3::splat(style.placing.x_axis.length().recip());
        let axes = body.0.iter().map(|_| random.as_mut().map_or(Quat::IDENTITY, Random::rotation));
        let axes = axes.map(|it| Affine3A::from_scale_rotation_translation(unit, it, Vec3::ZERO));
        let (axes, placing) = (axes.collect(), style.placing);
        let mut export = Self { body, rig: Rig::new(), ids: Vec::new(), placing, axes };
        for (index, basis) in export.bases(&style.rest).into_iter().enumerate() {
            let parent = export.parent(index).map(|parent| export.ids[parent]);
            let name = (style.name)(&export.body.0[index].0);
            export.ids.push(export.rig.add(&name, parent, basis).unwrap());
        }
        export
    }

    pub fn node(&self, role: &str) -> NodeId {
        self.ids[self.body.index(role)]
    }

    pub fn skeleton(&self) -> Skeleton {
        Skeleton::new(&self.rig)
    }

    fn parent(&self, index: usize) -> Option<usize> {
        (index > 0).then(|| self.body.index(&self.body.0[index].1))
    }

    fn bases(&self, pose: &Pose) -> Vec<Transform> {
        let worlds = self.body.worlds(pose);
        let world = |index: usize| self.placing * worlds[&self.body.0[index].0] * self.axes[index];
        let basis = |index| {
            let above = self.parent(index).map_or(Affine3A::IDENTITY, world);
            let local = above.inverse() * world(index);
            let (_, rotation, location) = local.to_scale_rotation_translation();
            Transform { location, rotation, scale: Vec3::ONE }
        };
        (0..self.axes.len()).map(basis).collect()
    }

    /// The first second of `motion`, at 30 keys a second.
    pub fn clip(&self, motion: impl Fn(f32) -> Pose) -> Clip {
        self.clip_of(1, motion)
    }

    pub fn clip_of(&self, seconds: u8, motion: impl Fn(f32) -> Pose) -> Clip {
        let times = Vec::from_iter((0..=30 * seconds).map(|frame| f32::from(frame) / 30.0));
        let poses = Vec::from_iter(times.iter().map(|&time| self.bases(&motion(time))));
        let turns = self.ids.iter().enumerate().map(|(index, &id)| {
            let keys = Vec::from_iter(poses.iter().map(|pose| pose[index].rotation));
            Track::rotation(id, Linear, &times, &keys).unwrap()
        });
        let path = Vec::from_iter(poses.iter().map(|pose| pose[0].location));
        let travel = Track::location(self.ids[0], Linear, &times, &path).unwrap();
        Clip::new("Motion", turns.chain([travel]).collect()).unwrap()
    }

    /// As [`Body::worlds`] gives them.
    pub fn played(&self, clip: &Clip, time: f32) -> Worlds {
        let mut worlds: Vec<Affine3A> = Vec::new();
        for (index, &id) in self.ids.iter().enumerate() {
            let mut basis = self.rig.rest(id).unwrap();
            let tracks = clip.tracks().iter().filter(|track| track.node() == id);
            tracks.for_each(|track| track.apply(time, &mut basis));
            let above = self.parent(index).map_or(self.placing.inverse(), |parent| worlds[parent]);
            worlds.push(above * basis.to_affine());
        }
        let own = worlds.iter().zip(&self.axes).map(|(&world, axes)| world * axes.inverse());
        self.body.0.iter().map(|joint| joint.0.clone()).zip(own).collect()
    }

    /// Each frame of `source`'s `motion`, retargeted to this.
    pub fn copying(&self, source: &Self, motion: impl Fn(f32) -> Pose) -> Vec<Worlds> {
        let clip = convert(&source.clip(motion), &source.skeleton(), &self.skeleton()).unwrap();
        frames().map(|time| self.played(&clip, time)).collect()
    }
}

pub fn frames() -> impl Iterator<Item = f32> {
    (0..=30u8).map(|frame| f32::from(frame) / 30.0)
}

#[track_caller]
pub fn assert_near(found: Vec3, wanted: Vec3, tolerance: f32, what: &str) {
    assert!(found.distance(wanted) < tolerance, "{what}: {found} is not {wanted}");
}
