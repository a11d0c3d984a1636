//! A game's crowd on real clips: states, a blend space, events, root motion, placed feet and an
//! aimed head.

use bench_crowd::{Humanoid, JOINTS};
use harness::{Row, race};
use jointwise::clip::{Channel, Interpolation};
use jointwise::crowd::{
    CharacterDescription, Condition, EventKind, GroundPlane, IkDescription, RootMotionMode,
    StateDescription, Terrain, TransitionDescription, TriggerId,
};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Character, CharacterId, Clip, Crowd, Goal, Track};
use jointwise_assets::Model;
use jointwise_testkit::{Random, find_reference_model};

use crate::game::STEP;
use crate::plain::PlainCrowd;

pub const ROWS: [&str; 3] = ["crowd-game", "crowd-game-animator", "crowd-game-fading"];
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

fn character() -> Character {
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
    it.root_motion = RootMotionMode::Move;
    it.parameters.push(("speed".into(), 0.0));
    it.triggers.push("attack".into());
    let gaits = [(clips[0], 0.0), (clips[1], SPEEDS[0]), (clips[2], SPEEDS[1])];
    it.states.push(StateDescription::blend("move", "speed", &gaits));
    it.states.push(StateDescription::clip("attack", clips[3]).once());
    it.transitions.push(TransitionDescription::new(None, "attack", ["attack".parse().unwrap()]));
    it.transitions.push(TransitionDescription::new(Some("attack"), "move", [Condition::End]));
    it.ik.push(IkDescription::feet("feet", hips, &ankles));
    it.ik.push(IkDescription::aim("gaze", neck, head));
    Character::new(it).unwrap()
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
    let character = character();
    let [mut game, mut server, mut calm] =
        [10.0, 10.0, f32::INFINITY].map(|period| Battle::new(&character, period));
    game.check();
    calm.check();
    let mut plain = PlainCrowd::new(humanoid, &Humanoid::layers(CHARACTERS, 4));
    let times = race([
        &mut || plain.propagate(),
        &mut || game.frame(),
        &mut || server.advance(),
        &mut || calm.frame(),
    ]);
    let [plain, game, server, calm] = times.map(|ns| ns / CHARACTERS as f64);
    let same_joints = plain * character.skin_joints().len() as f64 / JOINTS as f64;
    Row::report(ROWS[0], "glam, the hierarchy alone", same_joints, game);
    Row::report(ROWS[1], "ourselves, the whole frame", game, server);
    Row::report(ROWS[2], "ourselves, with no transitions", calm, game);
}
