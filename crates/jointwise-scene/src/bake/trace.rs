//! What one node did over a whole bake.

use jointwise::Transform;
use jointwise::glam::Affine3A;

use super::series::{Motion, Series};
use crate::graph::Node;

/// Its matrix under `parent` is `frame` times `basis`, which have a sample for each frame.
pub struct Trace {
    pub node: Node,
    pub parent: Option<Node>,
    pub frame: Series<Affine3A>,
    pub basis: Motion,
    /// Its samples between frames, by time.
    pub jumps: Vec<JumpSample>,
    /// For a node that has left its parent and is ever hidden: each time from which it shows or not.
    pub visibility: Vec<(f32, bool)>,
}

/// One side of a jump.
pub struct JumpSample {
    /// How many frames come before it.
    pub frames: usize,
    pub time: f32,
    /// Whether the next frame is at the jump's very time, and so shows the same.
    pub is_at_frame: bool,
    pub frame: Affine3A,
    pub basis: Transform,
}

impl Trace {
    /// Puts its samples between frames in among those at `times`, and gives the times of all.
    /// `None` if it has none.
    pub fn merge_jumps(&mut self, times: &[f32]) -> Option<Vec<f32>> {
        if self.jumps.is_empty() {
            return None;
        }
        let total = times.len() + self.jumps.len();
        let (mut frame, mut basis) = (Series::new(self.frame.at(0)), Motion::new(self.basis.at(0)));
        let mut merged: Vec<f32> = Vec::with_capacity(total);
        let mut jumps = std::mem::take(&mut self.jumps).into_iter().peekable();
        for (index, &time) in times.iter().enumerate() {
            let before = std::iter::from_fn(|| jumps.next_if(|jump| jump.frames <= index));
            let before = before
                .filter(|jump| !jump.is_at_frame || jump.time < time)
                .map(|it| (it.time, it.frame, it.basis));
            for (time, own_frame, own_basis) in
                before.chain([(time, self.frame.at(index), self.basis.at(index))])
            {
                frame.push(own_frame, merged.len(), total);
                basis.push(own_basis, merged.len(), total);
                merged.push(merged.last().map_or(time, |last| time.max(last.next_up())));
            }
        }
        (self.frame, self.basis) = (frame, basis);
        Some(merged)
    }
}
