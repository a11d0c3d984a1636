//! A steady update allocates nothing, and threads do not change its bits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jointwise::crowd::{RootMotionMode, StateDescription};
use jointwise::rig::Threads;
use jointwise::{CharacterId, Crowd, Goal, Transform};

use crate::animated::*;
use crate::figure::*;

/// With gaps, so that some blocks write to places that are not neighbours.
fn busy(count: u64) -> (Crowd, Vec<CharacterId>) {
    let mut figure = full();
    figure.root_motion = RootMotionMode::Move;
    let mut crowd = on_a_slope(figure);
    let ids: Vec<_> = (0..count).map(|seed| spawn_busy(&mut crowd, seed)).collect();
    ids.iter().skip(1).step_by(40).for_each(|&id| crowd.despawn(id).unwrap());
    let ids = crowd.ids().collect();
    (crowd, ids)
}

fn frame(crowd: &mut Crowd, ids: &[CharacterId], number: usize) {
    let (arm, hand) = (effector(crowd, "arm"), node(crowd, "hand"));
    for &id in ids {
        crowd.fade_to(id, BASE, [IDLE, WALK, RUN][number % 3], 0.1).unwrap();
        crowd.set_goal(id, arm, Goal::at(position(crowd, id, "head"))).unwrap();
    }
    crowd.update(STEP).unwrap();
    crowd.animate(STEP).unwrap();
    crowd.solve().unwrap();
    crowd.set_roots(&ids[..1], &[at(number as f32, 0.0, 0.0)]).unwrap();
    crowd.override_basis(ids[0], hand, Transform::IDENTITY).unwrap();
    crowd.override_parent_inverse(ids[0], hand, at(1.0, 0.0, 0.0)).unwrap();
    crowd.write();
}

#[track_caller]
fn assert_allocates_nothing(crowd: &mut Crowd, ids: &[CharacterId]) {
    frame(crowd, ids, 0);
    let counts =
        allocation_counter::measure(|| (1..6).for_each(|number| frame(crowd, ids, number)));
    assert_eq!(counts.count_total, 0, "{} characters on {}", ids.len(), crowd.simd_level());
}

#[test]
fn a_steady_update_allocates_nothing() {
    on_every_level(|| {
        for count in [1, 19, 611] {
            let (mut crowd, ids) = busy(count);
            // The counter sees one thread.
            crowd.set_parallel(false);
            assert_allocates_nothing(&mut crowd, &ids);
        }
    });
}

#[cfg(feature = "parallel")]
#[test]
fn nor_does_it_on_rayons_threads() {
    let (mut crowd, ids) = busy(611);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| assert_allocates_nothing(&mut crowd, &ids));
}

#[test]
fn nor_do_states_that_come_and_go_with_their_events() {
    let mut figure = full();
    let machine =
        fighter([way(None, "run", &["attack"], 0.1), way(Some("run"), "move", &["end"], 0.2)]);
    (figure.parameters, figure.triggers) = (machine.parameters, machine.triggers);
    (figure.states, figure.transitions) = (machine.states, machine.transitions);
    figure
        .states
        .insert(0, StateDescription::blend("move", "speed", &[("idle", 0.0), ("walk", 1.0)]));
    figure.layers[0].model_space = true;
    figure.root_motion = RootMotionMode::Move;
    add_event(&mut figure, 1, "step", 0.5);
    let mut crowd = on_a_slope(figure);
    let character = crowd.character().clone();
    let ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 50]).unwrap();
    crowd.set_parallel(false);
    crowd.set_parameters(&ids, character.parameter("speed").unwrap(), &[0.5; 50]).unwrap();
    // A clone keeps none of the original's spare room.
    let mut crowd = crowd.clone();
    crowd.update(STEP).unwrap();
    let mut events = 0;
    let counts = allocation_counter::measure(|| {
        for frame in 0..200 {
            crowd.trigger(ids[frame % 50], character.trigger("attack").unwrap()).unwrap();
            crowd
                .play_once(ids[frame * 7 % 50], character.layer("upper").unwrap(), 1, 0.1)
                .unwrap();
            crowd.update(STEP).unwrap();
            events += crowd.events().len();
        }
    });
    assert!(counts.count_total == 0 && events > 400, "{counts:?} for {events} events");
}

/// Starts `started` threads, whatever it promised.
struct Host {
    started: usize,
    calls: AtomicUsize,
}

impl Threads for Host {
    fn count(&self) -> usize {
        3
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        std::thread::scope(|scope| (0..self.started).for_each(|_| drop(scope.spawn(work))));
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn any_threads_give_the_bits_of_one() {
    on_every_level(|| {
        let (crowd, ids) = busy(611);
        let bits_after = |prepare: &dyn Fn(&mut Crowd)| {
            let mut crowd = crowd.clone();
            prepare(&mut crowd);
            (0..2).for_each(|number| frame(&mut crowd, &ids, number));
            [bits(crowd.all_skin_matrices().unwrap()), bits(crowd.all_world_matrices())]
        };
        let alone = bits_after(&|crowd| crowd.set_parallel(false));
        assert!(bits_after(&|_| ()) == alone);
        for started in [0, 1, 3, 5] {
            let host = Arc::new(Host { started, calls: AtomicUsize::new(0) });
            assert!(bits_after(&|crowd| crowd.set_threads(host.clone())) == alone);
            assert!(host.calls.load(Ordering::Relaxed) > 0);
        }
    });
}
