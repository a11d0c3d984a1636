//! Rigid bodies against rapier3d with `simd8`, on one thread, and against themselves. Times are
//! for one step of 1/60 s.

mod engines;
mod fitted;
mod ourselves;
mod scene;
mod tumbling;

use harness::{Row, thread_ns, wanted};
use jointwise::Error;
use jointwise::physics::Pose;

use engines::{Engine, Ours, Rapier};
use scene::Scene;

const PEER: &str = "rapier3d, simd8";
const RUNS: usize = 3;
/// These first steps build each engine's tables, and are not counted.
const WARM_UP: usize = 10;

fn main() -> Result<(), Error> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    one_thread.build_global().expect("no pool has started");
    for (name, shaped) in [("free-bodies", false), ("free-bodies-shaped", true)] {
        if wanted(name) {
            let skewed = |poses: &[Pose]| {
                poses.iter().filter(|pose| !pose.rotation.is_normalized()).count() as f32
            };
            assert_eq!(compare(name, &Scene::free_bodies(shaped), 40, skewed)?, [0.0; 2]);
        }
    }
    if wanted("ragdolls") {
        let scene = Scene::ragdolls();
        let [peer, ours] = compare("ragdolls", &scene, 200, |poses| {
            assert!(
                poses.iter().all(|pose| pose.position.y > -0.2),
                "a part went through the floor"
            );
            scene.stretch(poses)
        })?;
        eprintln!("ragdolls: the widest joint gap is {ours:.4} m; Rapier's is {peer:.4} m");
        assert!(ours <= peer, "our joints stretch more");
    }
    if wanted("ragdolls-fitted") {
        ourselves::ragdolls_fitted()?;
    }
    if wanted("pyramid") {
        let scene = Scene::pyramid();
        let [peer, ours] = compare("pyramid", &scene, 200, |poses| scene.drift(poses))?;
        eprintln!("pyramid: no box moves more than {ours:.4} m; in Rapier, {peer:.4} m");
        assert!(ours <= peer, "our pyramid stands less well");
    }
    if wanted("heap-threads") {
        ourselves::heap_threads()?;
    }
    if wanted("tumbling") {
        tumbling::report()?;
    }
    Ok(())
}

/// The best time of each step, in several runs of one simulation.
struct StepTimes(Vec<f64>);

impl StepTimes {
    fn new(steps: usize) -> Self {
        Self(vec![f64::MAX; steps])
    }

    fn record(&mut self, step: usize, ns: f64) {
        self.0[step] = self.0[step].min(ns);
    }

    fn mean(&self) -> f64 {
        self.0[WARM_UP..].iter().sum::<f64>() / (self.0.len() - WARM_UP) as f64
    }
}

/// Reports a row against Rapier. Gives the worst `error` of any step, for the peer and for us.
fn compare(
    name: &str,
    scene: &Scene,
    steps: usize,
    error: impl Fn(&[Pose]) -> f32,
) -> Result<[f32; 2], Error> {
    let (mut best, mut worst) = ([StepTimes::new(steps), StepTimes::new(steps)], [0f32; 2]);
    for _ in 0..RUNS {
        let engines: [&mut dyn Engine; 2] = [&mut Rapier::new(scene), &mut Ours::new(scene)?];
        for ((engine, best), worst) in engines.into_iter().zip(&mut best).zip(&mut worst) {
            for step in 0..steps {
                best.record(step, thread_ns(|| engine.step()));
                *worst = worst.max(error(&engine.poses()));
            }
        }
    }
    Row::report(name, PEER, best[0].mean(), best[1].mean());
    Ok(worst)
}
