//! A progress bar for long runs.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jointwise_scene::Progress;

/// Quick runs show no bar.
const PATIENCE: Duration = Duration::from_millis(250);

/// Shows on standard error if that is a terminal, and clears itself when dropped.
pub fn bar() -> impl FnMut(Progress) -> ControlFlow<()> {
    let started = Instant::now();
    let mut bar: Option<ProgressBar> = None;
    move |Progress { done, frames, .. }| {
        match &bar {
            Some(bar) => bar.set_position(done as u64),
            None if started.elapsed() > PATIENCE => bar = Some(new_bar("frame", done, frames)),
            None => {}
        }
        ControlFlow::Continue(())
    }
}

/// The same for work that tells from several threads how many of its `unit` are done. One may take
/// long, so the bar does not wait for news.
pub fn shared(unit: &'static str) -> impl Fn(usize, usize) + Sync {
    let bar = Mutex::new(None);
    move |done, all| {
        let Ok(mut bar) = bar.lock() else { return };
        let bar = bar.get_or_insert_with(|| {
            let bar = new_bar(unit, done, all);
            bar.enable_steady_tick(PATIENCE);
            bar
        });
        bar.set_length(all as u64);
        bar.set_position(bar.position().max(done as u64));
    }
}

fn new_bar(unit: &str, done: usize, all: usize) -> ProgressBar {
    let template = format!("{{wide_bar}} {unit} {{pos}}/{{len}}, {{eta}} left");
    let style = ProgressStyle::with_template(&template);
    ProgressBar::new(all as u64)
        .with_finish(ProgressFinish::AndClear)
        .with_style(style.expect("the template is valid"))
        .with_position(done as u64)
}
