//! A progress bar for long runs.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Quick runs show no bar.
const PATIENCE: Duration = Duration::from_millis(250);

/// Shows on standard error if that is a terminal, and clears itself when dropped.
pub struct Progress {
    frames: usize,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(frames: usize) -> Self {
        Self { frames, started: Instant::now(), bar: None }
    }

    pub fn reach(&mut self, frame: usize) {
        if self.bar.is_none() && self.started.elapsed() > PATIENCE {
            let style = ProgressStyle::with_template("{wide_bar} frame {pos}/{len}, {eta} left");
            let bar = ProgressBar::new(self.frames as u64).with_finish(ProgressFinish::AndClear);
            let bar = bar.with_style(style.expect("the template is valid"));
            self.bar = Some(bar.with_position(frame as u64));
        }
        self.bar.iter().for_each(|bar| bar.set_position(frame as u64));
    }
}
