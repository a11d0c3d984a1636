//! One clip, as a `[[model]]` or a `[[play]]` plays it.

use std::ops::Range;

use jointwise::NodeId;
use jointwise::clip::Mask;

pub struct Strand {
    /// Its place in the crowd's clip set.
    pub clip: usize,
    /// Its place among the model's own clips, unless it is from another file.
    pub own_clip: Option<usize>,
    pub duration: f64,
    pub copies: Range<usize>,
    pub start: f64,
    pub fade: f64,
    pub weight: f32,
    pub offset: f64,
    pub speed: f64,
    pub stagger: f64,
    pub looping: bool,
    pub additive: bool,
    pub mask: Option<Mask>,
}

impl Strand {
    /// Plays from time 0, at full weight, and holds at its ends.
    pub fn new(clip: usize, duration: f32, copies: Range<usize>) -> Self {
        Self {
            clip,
            own_clip: None,
            duration: duration.into(),
            copies,
            start: 0.0,
            fade: 0.0,
            weight: 1.0,
            offset: 0.0,
            speed: 1.0,
            stagger: 0.0,
            looping: false,
            additive: false,
            mask: None,
        }
    }

    /// What starts at 0 has always been playing.
    pub fn has_started(&self, time: f64) -> bool {
        self.start <= time.max(0.0)
    }

    pub fn weight_at(&self, copy: usize, time: f64) -> f32 {
        if !self.copies.contains(&copy) || !self.has_started(time) {
            return 0.0;
        }
        let faded = if self.fade > 0.0 { (time - self.start) / self.fade } else { 1.0 };
        self.weight * faded.clamp(0.0, 1.0) as f32
    }

    /// Whether nothing shows through it in any of `count` copies.
    pub fn covers(&self, count: usize, time: f64) -> bool {
        self.copies.len() == count
            && self.mask.is_none()
            && !self.additive
            && self.weight_at(0, time) == 1.0
    }

    pub fn reaches(&self, node: NodeId) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask.weight(node) > 0.0)
    }

    /// Seconds of the clip that have passed, counting every loop.
    pub fn progress(&self, copy: usize, time: f64) -> f64 {
        let passed = self.offset + (time - self.start) * self.speed;
        if self.looping {
            passed + copy as f64 * self.stagger
        } else {
            passed.clamp(0.0, self.duration)
        }
    }

    /// Seconds into the clip. It wraps in 64 bits, so that a late loop is as exact as the first.
    pub fn clip_time(&self, copy: usize, time: f64) -> f32 {
        let progress = self.progress(copy, time);
        let wraps = self.looping && self.duration > 0.0;
        (if wraps {
            progress.rem_euclid(self.duration)
        } else {
            progress.clamp(0.0, self.duration)
        }) as f32
    }

    /// When it has played once, and faded in.
    pub fn end(&self) -> f64 {
        let length = match (self.looping, self.speed > 0.0) {
            (true, _) => self.duration,
            (false, true) => self.duration - self.offset,
            (false, false) => self.offset,
        };
        let playing = if self.speed == 0.0 { 0.0 } else { length / self.speed.abs() };
        self.start + playing.max(self.fade)
    }
}
