//! The rows that set Jointwise against itself: fitted ragdolls, and one heap on two threads.

use std::time::Instant;

use harness::{Row, thread_ns};
use jointwise::Error;

use crate::engines::{Engine, Ours};
use crate::fitted::{self, Mannequins};
use crate::scene::Scene;
use crate::{RUNS, StepTimes};

pub fn ragdolls_fitted() -> Result<(), Error> {
    const STEPS: usize = 200;
    let (model, scene) = (fitted::model(), Scene::ragdolls());
    let ragdoll = fitted::fit(&model)?;
    let (mut peer, mut ours, mut gap) = (StepTimes::new(STEPS), StepTimes::new(STEPS), 0f32);
    for _ in 0..RUNS {
        let mut built = Ours::new(&scene)?;
        for step in 0..STEPS {
            peer.record(step, thread_ns(|| built.step()));
        }
        let mut mannequins = Mannequins::new(&model, &ragdoll)?;
        for step in 0..STEPS {
            ours.record(step, thread_ns(|| mannequins.frame().expect("the frame is sound")));
            let [lowest, highest, farthest] = mannequins.measure()?;
            assert!(lowest > -0.1, "a bone went through the floor");
            assert!(step + 1 < STEPS || highest < 1.3, "a mannequin is still on its feet");
            gap = gap.max(farthest);
        }
    }
    let parts = ragdoll.parts().len();
    eprintln!("ragdolls-fitted: {parts} parts each; no bone is over {gap:.4} m from its body");
    assert!(gap < 0.02, "the joints come apart");
    Row::report("ragdolls-fitted", "ourselves in `ragdolls`", peer.mean(), ours.mean());
    Ok(())
}

pub fn heap_threads() -> Result<(), Error> {
    const STEPS: usize = 100;
    let scene = Scene::square_pyramid();
    let pools = [1, 2].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can start")
    });
    let mut times = [StepTimes::new(STEPS), StepTimes::new(STEPS)];
    let mut ends = Vec::new();
    // Both cores have to be undisturbed at once, which takes more runs to come about.
    for _ in 0..2 * RUNS {
        for (pool, times) in pools.iter().zip(&mut times) {
            let mut heap = Ours::new(&scene)?;
            pool.install(|| {
                for step in 0..STEPS {
                    let start = Instant::now();
                    heap.step();
                    times.record(step, start.elapsed().as_nanos() as f64);
                }
            });
            ends.push(heap.poses());
        }
    }
    assert!(ends.iter().all(|poses| *poses == ends[0]), "the threads change the result");
    let moved = scene.drift(&ends[0]);
    eprintln!("heap-threads: none of {} boxes moves more than {moved:.4} m", scene.parts.len());
    assert!(moved < 0.1, "the heap does not stand");
    Row::report("heap-threads", "ourselves on one thread", times[0].mean(), times[1].mean());
    Ok(())
}
