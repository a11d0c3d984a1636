//! The rotations of the target's joints in each frame, in the space that it shares with the source.

use glam::Quat;

pub(super) struct Frames {
    pub times: Vec<f32>,
    /// By joint: its place among those that are turned.
    columns: Vec<Option<usize>>,
    width: usize,
    rotations: Vec<Quat>,
}

impl Frames {
    /// `rotations` has one for each of `turned` at each of `times`, and the skeleton has `joints`.
    pub(super) fn new(
        times: Vec<f32>,
        joints: usize,
        turned: impl ExactSizeIterator<Item = usize>,
        rotations: Vec<Quat>,
    ) -> Self {
        let (mut columns, width) = (vec![None; joints], turned.len());
        turned.enumerate().for_each(|(column, joint)| columns[joint] = Some(column));
        Self { times, columns, width, rotations }
    }

    pub(super) fn has(&self, joint: usize) -> bool {
        self.columns[joint].is_some()
    }

    pub(super) fn get(&self, frame: usize, joint: usize) -> Option<Quat> {
        Some(self.rotations[frame * self.width + self.columns[joint]?])
    }

    /// Turns `joint` further, if it is one that is turned.
    pub(super) fn turn(&mut self, frame: usize, joint: usize, by: Quat) {
        if let Some(column) = self.columns[joint] {
            let rotation = &mut self.rotations[frame * self.width + column];
            *rotation = by * *rotation;
        }
    }
}
