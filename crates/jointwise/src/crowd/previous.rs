//! Double buffering of the matrices, for motion vectors.

use std::mem;

use super::character::Parts;
use super::members::Crowd;
use super::output::ZERO;
use super::roster::CharacterId;
use crate::Error;

/// The matrices that the frame before this one left. A frame begins with its `animate`.
#[derive(Debug, Clone)]
pub(super) struct Previous {
    /// The skinning and the world matrices, by place.
    pub arrays: [Vec<[f32; 12]>; 2],
    /// By place.
    cuts: Vec<Cut>,
    /// Whether the frame has not been written yet, so that the crowd's arrays are still the last's.
    swap_is_due: bool,
}

/// How far a character is past a jump that must not show as motion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    None,
    /// It shows in this frame's matrices.
    Written,
    /// It will show in the next matrices.
    Unwritten,
    /// The pose will jump at the next `animate`.
    Unposed,
}

impl Crowd {
    /// Whether the crowd also keeps the matrices of the update before the last, for motion vectors.
    /// It is off at first, since it doubles their memory. Switching it on does a
    /// [`write`](Self::write), and counts as a spawn of every character.
    ///
    /// While it is on, the crowd has its own skinning matrices even after
    /// [`write_into`](Self::write_into).
    pub fn keep_previous_matrices(&mut self, keep: bool) {
        if keep != self.matrices.previous.is_some() {
            self.matrices.previous = keep.then(|| Previous::new(&self.character.0, self.places()));
            if keep {
                self.write();
            }
        }
    }

    /// A character's [skinning matrices](Self::skin_matrices) as they were before the last
    /// [`animate`](Self::animate) that has been written. In its first update after a spawn or a
    /// [`teleport`](Self::teleport) they equal the present ones, so that nothing smears.
    ///
    /// # Errors
    /// Without [`keep_previous_matrices`](Self::keep_previous_matrices).
    #[inline]
    pub fn previous_skin_matrices(&self, id: CharacterId) -> Result<&[[f32; 12]], Error> {
        self.roster.seat(id)?;
        Ok(&self.all_previous_skin_matrices()?[self.character.0.skin.at(id.index())])
    }

    /// Likewise for its [world matrices](Self::world_matrices).
    #[inline]
    pub fn previous_world_matrices(&self, id: CharacterId) -> Result<&[[f32; 12]], Error> {
        self.roster.seat(id)?;
        Ok(&self.all_previous_world_matrices()?[self.character.0.exposed.at(id.index())])
    }

    /// Likewise for [`all_skin_matrices`](Self::all_skin_matrices).
    #[inline]
    pub fn all_previous_skin_matrices(&self) -> Result<&[[f32; 12]], Error> {
        Ok(&self.previous()?.arrays[0])
    }

    /// Likewise for [`all_world_matrices`](Self::all_world_matrices).
    #[inline]
    pub fn all_previous_world_matrices(&self) -> Result<&[[f32; 12]], Error> {
        Ok(&self.previous()?.arrays[1])
    }

    #[inline]
    fn previous(&self) -> Result<&Previous, Error> {
        let why = "are not kept; call `keep_previous_matrices(true)` first";
        self.matrices.previous.as_ref().ok_or_else(|| Error::invalid("the previous matrices", why))
    }
}

impl Previous {
    pub(super) fn new(parts: &Parts, places: usize) -> Self {
        Self {
            arrays: parts.palettes().map(|palette| vec![ZERO; places * palette.rest.len()]),
            cuts: vec![Cut::Unposed; places],
            swap_is_due: false,
        }
    }

    pub(super) fn cut(&mut self, place: usize, cut: Cut) {
        self.cuts.resize(self.cuts.len().max(place + 1), Cut::None);
        self.cuts[place] = self.cuts[place].max(cut);
    }

    pub(super) fn begin_frame(&mut self) {
        self.swap_is_due = true;
        for cut in &mut self.cuts {
            *cut = match *cut {
                Cut::None | Cut::Written => Cut::None,
                Cut::Unwritten | Cut::Unposed => Cut::Unwritten,
            };
        }
    }

    /// A write fills every place that is taken, and the others are zero on both sides.
    pub(super) fn before_write(&mut self, present: [&mut Vec<[f32; 12]>; 2]) {
        if mem::take(&mut self.swap_is_due) {
            for (previous, present) in self.arrays.iter_mut().zip(present) {
                mem::swap(previous, present);
            }
        }
    }

    pub(super) fn after_write(&mut self, parts: &Parts, present: [&[[f32; 12]]; 2]) {
        for (place, cut) in self.cuts.iter_mut().enumerate().filter(|(_, cut)| **cut != Cut::None) {
            for (kind, palette) in parts.palettes().into_iter().enumerate() {
                let own = palette.at(place);
                self.arrays[kind][own.clone()].copy_from_slice(&present[kind][own]);
            }
            if *cut == Cut::Unwritten {
                *cut = Cut::Written;
            }
        }
    }
}
