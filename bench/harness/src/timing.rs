//! Timing on a machine that other work disturbs: rivals take turns, and each keeps its best.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

const RACE_TIME: Duration = Duration::from_secs(2);
const LEAST_ROUNDS: usize = 4;
/// Quick work is repeated until a sample is this long, so that reading the clock does not count.
const SAMPLE_NS: f64 = 200_000.0;
/// Samples in one turn. The first few find the caches full of the rival's data.
const SAMPLES_PER_TURN: usize = 6;

/// The least nanoseconds of this thread's processor time that one call of each rival took.
pub fn race<const N: usize>(rivals: [&mut dyn FnMut(); N]) -> [f64; N] {
    take_turns(rivals, |work| thread_ns(work))
}

/// As [`race`], in elapsed time, for work on several threads or in other processes.
pub fn race_on_wall_clock<const N: usize>(rivals: [&mut dyn FnMut(); N]) -> [f64; N] {
    take_turns(rivals, |work| {
        let start = Instant::now();
        work();
        start.elapsed().as_nanos() as f64
    })
}

/// The nanoseconds of this thread's processor time that `work` takes, for work that cannot be
/// repeated as it is, such as one step of a simulation.
pub fn thread_ns(work: impl FnOnce()) -> f64 {
    let start = ThreadTime::now();
    work();
    start.elapsed().as_nanos() as f64
}

fn take_turns<const N: usize>(
    mut rivals: [&mut dyn FnMut(); N],
    time: impl Fn(&mut dyn FnMut()) -> f64,
) -> [f64; N] {
    let mut best = rivals.each_mut().map(|rival| time(rival).max(1.0));
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < LEAST_ROUNDS || start.elapsed() < RACE_TIME {
        for (rival, best) in rivals.iter_mut().zip(&mut best) {
            let calls = (SAMPLE_NS / *best).ceil();
            for _ in 0..SAMPLES_PER_TURN {
                let sample = time(&mut || (0..calls as usize).for_each(|_| rival()));
                *best = best.min(sample / calls).max(1.0);
            }
        }
        rounds += 1;
    }
    best
}
