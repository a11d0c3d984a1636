//! Real clips from a packed file, through a `Crowd`, with skinning matrices. Times are for a joint.

use std::collections::HashMap;
use std::hint::black_box;

use bench_crowd::{Humanoid, JOINTS};
use harness::{Row, race, thread_ns, wanted};
use jointwise::crowd::{CharacterDescription, StateDescription};
use jointwise::glam::{Affine3A, Mat4, Quat};
use jointwise::{Character, CharacterId, Crowd, NodeId, Transform};
use jointwise_assets::Model;
use jointwise_testkit::{Random, find_reference_model};

use crate::CHARACTERS;
use crate::game::STEP;
use crate::plain::PlainCrowd;

pub const ROWS: [&str; 4] = ["crowd-clip", "crowd-blend", "crowd-blend-cold", "crowd-one"];
const PEER: &str = "glam, the hierarchy alone";
/// The first three are the blend space's, at these speeds.
const MANNEQUIN: [&str; 8] = [
    "Idle_Loop",
    "Walk_Loop",
    "Jog_Fwd_Loop",
    "Sprint_Loop",
    "Crouch_Fwd_Loop",
    "Dance_Loop",
    "Idle_Talking_Loop",
    "Sword_Attack",
];
const FIGURE: [&str; 4] = ["Idle", "Walk", "Run", "Punch"];
const SPEEDS: [f32; 3] = [0.0, 1.0, 4.0];
/// Several times the largest cache.
const FLUSH_BYTES: usize = 256 << 20;

struct Cast {
    /// With the exact curves.
    source: CharacterDescription,
    character: Character,
    clips: &'static [&'static str],
}

impl Cast {
    fn new() -> Self {
        let figure = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
        let found = find_reference_model("../characters/mannequin.glb");
        let (path, clips) = found.map_or((figure.into(), &FIGURE[..]), |path| (path, &MANNEQUIN));
        let mut source = Model::open(path).unwrap().describe().unwrap();
        source.parameters.push(("speed".into(), 0.0));
        let gaits = Vec::from_iter(clips.iter().copied().zip(SPEEDS));
        source.states.push(StateDescription::blend("move", "speed", &gaits));
        source.states.extend(clips.iter().map(|clip| StateDescription::clip(clip, clip)));
        let character = Character::from_bytes(&source.pack(None).unwrap().bytes).unwrap();
        Self { source, character, clips }
    }

    /// Each is out of step with the others: at its own point of the blend space, or in one clip.
    fn crowd(&self, count: usize, blends: bool) -> Crowd {
        let (mut crowd, mut random) = (Crowd::new(&self.character), Random::new(6));
        crowd.set_parallel(false);
        for _ in 0..count {
            let heading = Quat::from_rotation_y(random.range(-3.0, 3.0));
            let place = random.vector(-50.0, 50.0).with_y(0.0);
            let id = crowd.spawn(Affine3A::from_rotation_translation(heading, place)).unwrap();
            if blends {
                let speed = self.character.parameter("speed").unwrap();
                crowd.set_parameter(id, speed, random.range(0.01, SPEEDS[2])).unwrap();
            } else {
                let state = self.character.state(self.clips[random.below(self.clips.len())]);
                crowd.go_to(id, state.unwrap(), 0.0).unwrap();
            }
            crowd.skip(id, random.range(0.0, 10.0)).unwrap();
        }
        (0..60).for_each(|_| crowd.advance(STEP).unwrap());
        crowd
    }

    /// Checks the last frame's matrices against the source's curves, in plain glam.
    fn check(&self, crowd: &mut Crowd, clips_each: usize) {
        assert_eq!(allocation_counter::measure(|| crowd.update(STEP).unwrap()).count_total, 0);
        let inverse_binds = self.source.skins.iter().flat_map(|skin| skin.inverse_binds());
        for id in crowd.ids() {
            let worlds = self.exact_worlds(crowd, id, clips_each);
            let pairs = crowd.skin_matrices(id).unwrap().iter().zip(inverse_binds.clone());
            for ((written, inverse_bind), joint) in pairs.zip(self.character.skin_joints()) {
                let (found, exact) = (affine(written) * inverse_bind.inverse(), worlds[joint]);
                assert!(found.translation.distance(exact.translation) < 1e-3, "{found} {exact}");
                assert!(found.abs_diff_eq(exact, 1e-2), "{found} is not {exact}");
            }
        }
    }

    fn exact_worlds(
        &self,
        crowd: &Crowd,
        id: CharacterId,
        clips: usize,
    ) -> HashMap<NodeId, Affine3A> {
        let CharacterDescription { rig, clips: curves, .. } = &self.source;
        let playing = Vec::from_iter(crowd.playing(id).unwrap().filter(|it| it.weight > 0.0));
        assert_eq!(playing.len(), clips);
        let mut worlds = HashMap::new();
        for node in rig.nodes() {
            let (mut mean, mut total) = (Transform::IDENTITY, 0.0);
            for share in &playing {
                let mut basis = rig.rest(node).unwrap();
                let tracks = curves[share.clip.unwrap()].tracks().iter();
                tracks
                    .filter(|it| it.node() == node)
                    .for_each(|it| it.apply(share.time, &mut basis));
                total += share.weight;
                mean.location = mean.location.lerp(basis.location, share.weight / total);
                mean.rotation = mean.rotation.lerp(basis.rotation, share.weight / total);
                mean.scale = mean.scale.lerp(basis.scale, share.weight / total);
            }
            let parent =
                rig.parent(node).unwrap().map_or(crowd.root(id).unwrap(), |it| worlds[&it]);
            worlds.insert(node, parent * rig.parent_inverse(node).unwrap() * mean.to_affine());
        }
        worlds
    }
}

fn affine(rows: &[f32; 12]) -> Affine3A {
    let rows = [&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat();
    Affine3A::from_mat4(Mat4::from_cols_slice(&rows).transpose())
}

pub fn rows(humanoid: &Humanoid) {
    let cast = Cast::new();
    let cases = [(CHARACTERS, 1), (CHARACTERS, 2), (CHARACTERS, 2), (1, 2)];
    for (name, (count, clips)) in ROWS.into_iter().zip(cases).filter(|it| wanted(it.0)) {
        let mut crowd = cast.crowd(count, clips > 1);
        let mut plain = PlainCrowd::new(humanoid, &Humanoid::layers(count, 4));
        let rivals: [&mut dyn FnMut(); 2] =
            [&mut || plain.propagate(), &mut || crowd.update(STEP).unwrap()];
        let [peer, ours] = if name.ends_with("cold") { race_cold(rivals) } else { race(rivals) };
        cast.check(&mut crowd, clips);
        let joints = cast.character.skin_joints().len();
        Row::report(name, PEER, peer / (count * JOINTS) as f64, ours / (count * joints) as f64);
    }
}

/// As `race`, with other data in all caches before each call, as the rest of a game's frame leaves them.
fn race_cold(mut rivals: [&mut dyn FnMut(); 2]) -> [f64; 2] {
    let (mut other, mut best) = (vec![1_u64; FLUSH_BYTES / 8], [f64::INFINITY; 2]);
    for _ in 0..30 {
        for (rival, best) in rivals.iter_mut().zip(&mut best) {
            other.iter_mut().step_by(8).for_each(|word| *word += 1);
            black_box(&mut other);
            *best = best.min(thread_ns(rival));
        }
    }
    best
}

/// Prints all the memory that is held, as the allocator counts it.
pub fn bytes() {
    let Cast { source, character, .. } = &Cast::new();
    let (set, mut kept) = (character.clips(), None);
    let held = allocation_counter::measure(|| kept = Some(set.clone())).bytes_current;
    assert_eq!(held as usize, set.packed_bytes());
    let exact = jointwise::ClipSet::new(&source.rig, &source.clips).unwrap().packed_bytes();
    let each = [set.packed_bytes(), exact].map(|bytes| bytes / set.len());
    eprintln!("bytes for a real clip, packed and exact: {} and {}", each[0], each[1]);
    let mut crowd = None;
    let spawn = || {
        let mut own = Crowd::new(character);
        own.set_parallel(false);
        (0..CHARACTERS).for_each(|_| _ = own.spawn(Affine3A::IDENTITY).unwrap());
        own.update(STEP).unwrap();
        crowd = Some(own);
    };
    let held = allocation_counter::measure(spawn).bytes_current as usize / CHARACTERS;
    eprintln!(
        "bytes for a character of {} joints, with its matrices: {held}",
        character.skin_joints().len()
    );
}
