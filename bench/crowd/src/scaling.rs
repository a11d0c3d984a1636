//! How a game's frame scales with threads, build flags and characters. Times are for a character.

use std::path::Path;
use std::process::Command;

use bench_crowd::Humanoid;
use harness::{Row, race, race_on_wall_clock};

use crate::game::{Game, character};

const CHARACTERS: usize = 10_000;
/// The argument on which this program times itself for [`default_target`].
pub const TIME_THIS_BUILD: &str = "--time-this-build";

pub fn threads(humanoid: &Humanoid) {
    let character = character(humanoid);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let mut one = Game::new(&character, CHARACTERS).on_one_thread();
    let mut two = Game::new(&character, CHARACTERS);
    assert_eq!(one.first_frame_hash(), pool.install(|| two.first_frame_hash()));
    // Both cores have to be undisturbed at once, which takes longer to come about.
    let mut best = [f64::INFINITY; 2];
    for _ in 0..4 {
        let times = race_on_wall_clock([&mut || one.frame(), &mut || pool.install(|| two.frame())]);
        best = [best[0].min(times[0]), best[1].min(times[1])];
    }
    let [one, two] = best;
    Row::report(
        "threads",
        "ourselves on one thread",
        one / CHARACTERS as f64,
        two / CHARACTERS as f64,
    );
}

pub fn time_this_build(humanoid: &Humanoid) {
    let mut game = Game::new(&character(humanoid), CHARACTERS).on_one_thread();
    let hash = game.first_frame_hash();
    println!("{hash} {}", race([&mut || game.frame()])[0] / CHARACTERS as f64);
}

pub fn default_target() {
    let default = std::env::var_os("DEFAULT_TARGET_BUILD").expect("run this through bench/run");
    let time = |program: &Path| {
        let output = Command::new(program).arg(TIME_THIS_BUILD).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let (hash, ns) = text.trim().split_once(' ').unwrap();
        (hash.to_owned(), ns.parse::<f64>().unwrap())
    };
    let (mut native_ns, mut default_ns) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..3 {
        let (native, default) = (time(&std::env::current_exe().unwrap()), time(default.as_ref()));
        assert_eq!(native.0, default.0, "the builds disagree");
        (native_ns, default_ns) = (native_ns.min(native.1), default_ns.min(default.1));
    }
    Row::report("default-target", "ourselves, built for this processor", native_ns, default_ns);
}

/// One despawn and one spawn, in a crowd of ten times the usual size.
pub fn spawns(humanoid: &Humanoid) {
    let character = character(humanoid);
    let [mut usual, mut large] = [1, 10].map(|times| Game::new(&character, times * CHARACTERS));
    let [peer, ours] = race([&mut || usual.replace_everyone(), &mut || large.replace_everyone()]);
    large.first_frame_hash();
    let count = CHARACTERS as f64;
    Row::report("grow-spawns", "ourselves, 10,000 characters", peer / count, ours / (10.0 * count));
}

pub fn headline(humanoid: &Humanoid) {
    let character = character(humanoid);
    for (name, parallel) in [("one core", false), ("all cores", true)] {
        // The cost of a character depends a little on the count, so close in on it.
        let mut count = 3000;
        for _ in 0..3 {
            let game = Game::new(&character, count);
            let mut game = if parallel { game } else { game.on_one_thread() };
            count = (count as f64 * 4e6 / race_on_wall_clock([&mut || game.frame()])[0]) as usize;
        }
        eprintln!("characters in 4 ms on {name}: {count}");
    }
    let (game, mut copy) = (Game::new(&character, CHARACTERS), None);
    let held = allocation_counter::measure(|| copy = Some(game.crowd.clone())).bytes_current;
    eprintln!("bytes for a character, with its matrices: {}", held / CHARACTERS as i64);
    let packed = character.clips().packed_bytes();
    eprintln!(
        "bytes for an exact clip in which every track moves: {}",
        packed / humanoid.clips.len()
    );

    let mut thousand = Game::new(&character, 1000).on_one_thread();
    for count in [1, 8, 100, 10_000, 100_000] {
        let mut game = Game::new(&character, count).on_one_thread();
        let [peer, ours] = race([&mut || thousand.frame(), &mut || game.frame()]);
        Row::report(
            &format!("headline-{count}"),
            "ourselves, 1,000 characters",
            peer / 1e3,
            ours / count as f64,
        );
    }
}
