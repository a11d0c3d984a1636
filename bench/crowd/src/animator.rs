//! A game's crowd on real clips: states, a blend space, events, root motion, placed feet and an
//! aimed head.

use bench_crowd::{Humanoid, JOINTS};
use harness::{Row, race, wanted};
use jointwise::clip::{Channel, Interpolation};
use jointwise::crowd::{
    CharacterDescription, Condition, EventKind, GroundPlane, IkDescription, LodDescription,
    RootMotionMode, StateDescription, Terrain, TransitionDescription, TriggerId,
};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Character, CharacterId, Clip, Crowd, Goal, Track};
use jointwise_assets::Model;
use jointwise_testkit::{Random, find_reference_model};

use crate::game::STEP;
use crate::plain::PlainCrowd;

pub const ROWS: [&str; 6] = [
    "crowd-game",
    "crowd-game-animator",
    "crowd-game-steered",
    "crowd-game-fading",
    "crowd-lod",
    "crowd-lod-reported",
];
const CHARACTERS: usize = 10_000;
/// Of the walk and the jog, in metres a second.
const SPEEDS: [f32; 2] = [1.0, 4.0];

/// A model's names for: its idle, walk, jog and attack; its top joint, hips, neck and head; its ankles.
type Names = ([&'static str; 4], [&'static str; 4], [&'static str; 2]);

const MANNEQUIN: Names = (
    ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop", "Punch_Cross"],
    ["root", "DEF-hips", "DEF-neck", "DEF-head"],
    ["DEF-foot.L", "DEF-foot.R"],
);
const FIGURE: Names =
    (["Idle", "Walk", "Run", "Punch"], ["Hips", "Hips", "Neck", "Head"], ["LeftFoot", "RightFoot"]);

fn character(root_motion: RootMotionMode) -> Character {
    let figure = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
    let found = find_reference_model("../characters/mannequin.glb").map(|path| (path, MANNEQUIN));
    let (path, (clips, [top, hips, neck, head], ankles)) = found.unwrap_or((figure.into(), FIGURE));
    let mut it = Model::open(path).unwrap().describe().unwrap();
    for (name, speed) in clips[1..3].iter().zip(SPEEDS) {
        let index = it.clips.iter().position(|clip| clip.name() == *name).unwrap();
        let clip = travelling(&it, &it.clips[index], top, speed);
        let half = clip.duration() / 2.0;
        it.clips[index] = clip.with_event("step", 0.0).unwrap().with_event("step", half).unwrap();
    }
    it.root_motion = root_motion;
    it.parameters.push(("speed".into(), 0.0));
    it.triggers.push("attack".into());
    let gaits = [(clips[0], 0.0), (clips[1], SPEEDS[0]), (clips[2], SPEEDS[1])];
    it.states.push(StateDescription::blend("move", "speed", &gaits));
    it.states.push(StateDescription::clip("attack", clips[3]).once());
    it.transitions.push(TransitionDescription::new(None, "attack", ["attack".parse().unwrap()]));
    it.transitions.push(TransitionDescription::new(Some("attack"), "move", [Condition::End]));
    it.ik.push(IkDescription::feet("feet", hips, &ankles));
    it.ik.push(IkDescription::aim("gaze", neck, head));
    let mut far = LodDescription::every(4);
    far.ik = false;
    for node in it.rig.nodes() {
        let parent = it.rig.parent(node).unwrap().map(|parent| it.rig.name(parent).unwrap());
        if parent.is_some_and(|name| name.starts_with("DEF-hand")) {
            far.without.push(it.rig.name(node).unwrap().into());
        }
    }
    it.lods = vec![LodDescription::every(2), far];
    Character::from_bytes(&it.pack(None).unwrap().bytes).unwrap()
}

/// Both models' gaits are in place. This carries the joint `top` along +z.
fn travelling(of: &CharacterDescription, clip: &Clip, top: &str, speed: f32) -> Clip {
    let node = of.rig.find(top).unwrap();
    let is_own = |track: &Track| (track.node(), track.channel()) == (node, Channel::Location);
    let (own, mut tracks): (Vec<_>, Vec<_>) = clip.tracks().iter().cloned().partition(is_own);
    let times = Vec::from_iter((0..=40).map(|key| clip.duration() * key as f32 / 40.0));
    let place = |&time: &f32| {
        let mut basis = of.rig.rest(node).unwrap();
        own.iter().for_each(|track| track.apply(time, &mut basis));
        basis.location + Vec3::Z * speed * time
    };
    let path = Vec::from_iter(times.iter().map(place));
    tracks.push(Track::location(node, Interpolation::Linear, &times, &path).unwrap());
    clip.clone().with_tracks(tracks).unwrap()
}

struct Battle {
    crowd: Crowd,
    ids: Vec<CharacterId>,
    attack: TriggerId,
    random: Random,
    /// In each frame, among all characters.
    attacks: usize,
}

impl Battle {
    /// Each character attacks once in `period` seconds, on average. All are well under way.
    fn new(character: &Character, period: f32) -> Self {
        let (mut crowd, mut random) = (Crowd::new(character), Random::new(5));
        crowd.set_parallel(false);
        crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::Y * 0.03, Vec3::Y))).unwrap();
        for _ in 0..CHARACTERS {
            let heading = Quat::from_rotation_y(random.range(-3.0, 3.0));
            let root = Affine3A::from_rotation_translation(
                heading,
                random.vector(-50.0, 50.0).with_y(0.0),
            );
            let id = crowd.spawn(root).unwrap();
            let far = root.transform_point3(Vec3::Z * 5e3 + random.vector(-1e3, 1e3));
            crowd.set_goal(id, character.effector("gaze").unwrap(), Goal::at(far)).unwrap();
            crowd
                .set_parameter(
                    id,
                    character.parameter("speed").unwrap(),
                    random.range(0.0, SPEEDS[1]),
                )
                .unwrap();
            crowd.skip(id, random.range(0.0, 10.0)).unwrap();
        }
        let (ids, attack) = (crowd.ids().collect(), character.trigger("attack").unwrap());
        let attacks = (CHARACTERS as f32 * STEP / period).round() as usize;
        let mut battle = Self { crowd, ids, attack, random, attacks };
        (0..120).for_each(|_| battle.advance());
        battle
    }

    /// One in ten stays whole, three go to level 1, and six to level 2.
    fn at_a_distance(mut self) -> Self {
        let levels = (0..CHARACTERS).map(|_| [0, 1, 1, 1, 2, 2, 2, 2, 2, 2][self.random.below(10)]);
        self.crowd.set_lods(&self.ids, &Vec::from_iter(levels)).unwrap();
        (0..40).for_each(|_| self.frame());
        self
    }

    /// Gives everyone another speed, as a game that steers them all does in every frame.
    fn steer(&mut self) {
        let (speed, change) =
            (self.crowd.character().parameter("speed").unwrap(), self.random.range(-0.01, 0.01));
        for &id in &self.ids {
            self.crowd
                .set_parameter(id, speed, self.crowd.parameter(id, speed).unwrap() + change)
                .unwrap();
        }
    }

    fn command(&mut self) {
        for _ in 0..self.attacks {
            self.crowd.trigger(self.ids[self.random.below(CHARACTERS)], self.attack).unwrap();
        }
    }

    fn advance(&mut self) {
        self.command();
        self.crowd.advance(STEP).unwrap();
    }

    fn frame(&mut self) {
        self.command();
        self.crowd.update(STEP).unwrap();
    }

    /// Checks that a frame does all of its work, and allocates nothing.
    fn check(&mut self) {
        self.frame();
        assert_eq!(allocation_counter::measure(|| self.frame()).count_total, 0);
        let (crowd, character) = (&self.crowd, self.crowd.character());
        let steps = crowd.events().iter().filter(|it| matches!(it.kind, EventKind::Marker(_)));
        assert!(steps.count() > CHARACTERS / 200);
        let moving = self.ids.iter().filter(|&&id| crowd.travel(id).unwrap().translation.z > 0.0);
        assert!(moving.count() > CHARACTERS / 4);
        for tip in character.effectors("feet").chain(character.effectors("gaze")) {
            let reached = self.ids.iter().filter(|&&id| crowd.report(id, tip).unwrap().reached());
            assert!(reached.count() > CHARACTERS * 9 / 10);
        }
    }
}

/// Times are for a character.
pub fn rows(humanoid: &Humanoid) {
    let [moving, reported] = [RootMotionMode::Move, RootMotionMode::Report].map(character);
    let mut game = Battle::new(&moving, 10.0);
    game.check();
    let each = |ns: f64| ns / CHARACTERS as f64;
    let [plain_row, animator, steered, fading, lod, lod_reported] = ROWS;
    if wanted(plain_row) {
        let mut plain = PlainCrowd::new(humanoid, &Humanoid::layers(CHARACTERS, 4));
        let [peer, ours] = race([&mut || plain.propagate(), &mut || game.frame()]).map(each);
        let same_joints = peer * moving.skin_joints().len() as f64 / JOINTS as f64;
        Row::report(plain_row, "glam, the hierarchy alone", same_joints, ours);
    }
    for row in [animator, steered].into_iter().filter(|&row| wanted(row)) {
        let mut server = Battle::new(&moving, 10.0);
        let mut step = || {
            if row == steered {
                server.steer();
            }
            server.advance();
        };
        let [peer, ours] = race([&mut || game.frame(), &mut step]).map(each);
        Row::report(row, "ourselves, the whole frame", peer, ours);
    }
    if wanted(fading) {
        let mut calm = Battle::new(&moving, f32::INFINITY);
        calm.check();
        let [peer, ours] = race([&mut || calm.frame(), &mut || game.frame()]).map(each);
        Row::report(fading, "ourselves, with no transitions", peer, ours);
    }
    for (row, character) in [(lod, &moving), (lod_reported, &reported)] {
        if wanted(row) {
            let [mut near, far] = [(); 2].map(|()| Battle::new(character, 10.0));
            let mut far = far.at_a_distance();
            (0..CHARACTERS).for_each(|_| _ = near.random.below(10));
            (0..40).for_each(|_| near.frame());
            assert_eq!(near.crowd.events(), far.crowd.events());
            assert!(near.ids.iter().all(|&id| near.crowd.root(id) == far.crowd.root(id)));
            // Four updates, in which everyone gets a pose.
            let [peer, ours] = race([&mut || (0..4).for_each(|_| near.frame()), &mut || {
                (0..4).for_each(|_| far.frame())
            }])
            .map(each);
            Row::report(row, "ourselves, all at level 0", peer / 4.0, ours / 4.0);
        }
    }
}
