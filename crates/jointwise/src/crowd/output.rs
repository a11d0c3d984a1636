//! The arrays of matrices and bounds that a frame leaves, by place.

use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::bounds::NOWHERE;
use super::character::{Palette, Parts};
use super::members::Crowd;
use super::previous::{Cut, Previous};
use super::roster::{CharacterId, Roster};
use crate::rig::{Stage, place, to_rows};
use crate::simd::Places;
use crate::{Error, Skin};

pub(super) const ZERO: [f32; 12] = [0.0; 12];

#[derive(Debug, Clone)]
pub(super) struct Matrices {
    /// `None` while the caller's buffer has them.
    skin: Option<Vec<[f32; 12]>>,
    exposed: Vec<[f32; 12]>,
    /// This and the bounds are `None` unless the host keeps them.
    pub previous: Option<Previous>,
    pub bounds: Option<Vec<[Vec3; 2]>>,
}

impl Default for Matrices {
    fn default() -> Self {
        Self { skin: Some(Vec::new()), exposed: Vec::new(), previous: None, bounds: None }
    }
}

impl Crowd {
    /// How many characters the arrays have room for: one more than the highest
    /// [index](CharacterId::index) so far.
    pub fn places(&self) -> usize {
        self.roster.end()
    }

    /// A character's skinning matrices as last written: world × inverse bind for each of the
    /// [skin joints](super::Character::skin_joints), as three rows of four.
    ///
    /// # Errors
    /// If they were last written into the caller's buffer.
    #[inline]
    pub fn skin_matrices(&self, id: CharacterId) -> Result<&[[f32; 12]], Error> {
        self.roster.seat(id)?;
        Ok(&self.all_skin_matrices()?[self.character.0.skin.at(id.index())])
    }

    /// The skinning matrices of all [places](Self::places), one after another, for one upload.
    /// Those of a place that nobody has are zero.
    ///
    /// # Errors
    /// If they were last written into the caller's buffer.
    #[inline]
    pub fn all_skin_matrices(&self) -> Result<&[[f32; 12]], Error> {
        let why = "were last written into the caller's buffer";
        self.matrices.skin.as_deref().ok_or_else(|| Error::invalid("the skinning matrices", why))
    }

    /// A character's world matrices as last written, for each of the
    /// [exposed nodes](super::Character::exposed_nodes), as three rows of four.
    #[inline]
    pub fn world_matrices(&self, id: CharacterId) -> Result<&[[f32; 12]], Error> {
        self.roster.seat(id)?;
        Ok(&self.matrices.exposed[self.character.0.exposed.at(id.index())])
    }

    /// As [`all_skin_matrices`](Self::all_skin_matrices), for the world matrices.
    #[inline]
    pub fn all_world_matrices(&self) -> &[[f32; 12]] {
        &self.matrices.exposed
    }

    /// Writes the matrices of any `skin` of this rig to `out`, by place, for the pose that the last
    /// phase left: those of armour with a skin of its own, or with [`Skin::unbound`] the world
    /// matrices of any nodes. The crowd's own arrays stay as they are.
    ///
    /// # Errors
    /// If a joint is not the character's, or `out` does not have one matrix for each joint of each
    /// of the [places](Self::places).
    pub fn write_skin(&mut self, skin: &Skin, out: &mut [[f32; 12]]) -> Result<(), Error> {
        let joints = skin.joints().len();
        self.character.rig().check_nodes(skin.joints())?;
        Error::check_length("matrices", self.places() * joints, out.len())?;
        clear_vacant(out, joints, &self.roster);
        for (group, places) in self.groups.iter_mut().zip(&self.roster.places) {
            let placing = group.roots_changed.then(|| place(&group.state.roots));
            group.poses.run((placing, write_at(skin, out, places)))?;
            group.is_written &= !std::mem::take(&mut group.roots_changed);
        }
        Ok(())
    }

    /// Writes every array anew, once the character and the poses have been swapped.
    pub(super) fn rewrite_output(&mut self) {
        let (parts, places) = (&*self.character.0, self.places());
        let Matrices { skin, exposed, previous, .. } = &mut self.matrices;
        *skin = None;
        *exposed = vec![ZERO; places * parts.exposed.rest.len()];
        if let Some(previous) = previous {
            *previous = Previous::new(parts, places);
        }
        self.write();
    }
}

impl Matrices {
    /// For a character that no frame has written yet.
    pub(super) fn put_at_rest(&mut self, parts: &Parts, place: usize, root: Affine3A) {
        for (palette, array) in self.arrays(parts) {
            let own = palette.at(place);
            array.resize(array.len().max(own.end), ZERO);
            for (rows, rest) in array[own].iter_mut().zip(&palette.rest) {
                *rows = to_rows(&(root * *rest));
            }
        }
        if let Some(bounds) = &mut self.bounds {
            bounds.resize(bounds.len().max(place + 1), NOWHERE);
            bounds[place] = parts.boxes.at_rest(root);
        }
        self.cut(place, Cut::Unposed);
    }

    pub(super) fn clear(&mut self, parts: &Parts, place: usize) {
        for (palette, array) in self.arrays(parts) {
            array[palette.at(place)].fill(ZERO);
        }
        if let Some(bounds) = &mut self.bounds {
            bounds[place] = NOWHERE;
        }
    }

    /// Says that the character at `place` jumps.
    pub(super) fn cut(&mut self, place: usize, cut: Cut) {
        if let Some(previous) = &mut self.previous {
            previous.cut(place, cut);
        }
    }

    /// Before each `animate`.
    pub(super) fn begin_frame(&mut self) {
        if let Some(previous) = &mut self.previous {
            previous.begin_frame();
        }
    }

    /// Before the groups' [stages](Self::write), which [`finish_write`](Self::finish_write) follows.
    /// Says whether all that is to be written to still holds what was last written.
    pub(super) fn start_write(
        &mut self,
        parts: &Parts,
        roster: &Roster,
        callers: Option<&mut [[f32; 12]]>,
    ) -> bool {
        let Self { skin, exposed, previous, .. } = self;
        let is_kept = skin.is_some() && previous.is_none() && callers.is_none();
        if callers.is_some() && previous.is_none() {
            *skin = None;
        } else {
            let skin = skin.get_or_insert_with(|| vec![ZERO; roster.end() * parts.skin.rest.len()]);
            if let Some(previous) = previous {
                previous.before_write([skin, exposed]);
            }
        }
        if let Some(out) = callers {
            clear_vacant(out, parts.skin.rest.len(), roster);
        }
        is_kept
    }

    /// The stages that write the characters of one group.
    pub(super) fn write<'a>(
        &'a mut self,
        parts: &'a Parts,
        places: &'a Places,
        callers: Option<&'a mut [[f32; 12]]>,
    ) -> impl Stage + 'a {
        let Self { skin, exposed, bounds, .. } = self;
        (
            skin.as_mut().and_then(|own| write_at(&parts.skin.skin, own, places)),
            callers.and_then(|out| write_at(&parts.skin.skin, out, places)),
            write_at(&parts.exposed.skin, exposed, places),
            bounds.as_mut().map(|bounds| parts.boxes.write_at(bounds, places)),
        )
    }

    pub(super) fn finish_write(&mut self, parts: &Parts) {
        if let (Some(previous), Some(skin)) = (&mut self.previous, &self.skin) {
            previous.after_write(parts, [skin, &self.exposed]);
        }
    }

    fn arrays<'a>(
        &'a mut self,
        parts: &'a Parts,
    ) -> impl Iterator<Item = (&'a Palette, &'a mut Vec<[f32; 12]>)> {
        let skin = self.skin.as_mut().map(|array| (&parts.skin, array));
        let previous = self
            .previous
            .iter_mut()
            .flat_map(|it| parts.palettes().into_iter().zip(&mut it.arrays));
        skin.into_iter().chain([(&parts.exposed, &mut self.exposed)]).chain(previous)
    }
}

impl Parts {
    pub(super) fn palettes(&self) -> [&Palette; 2] {
        [&self.skin, &self.exposed]
    }
}

impl Palette {
    #[inline]
    pub(super) fn at(&self, place: usize) -> Range<usize> {
        place * self.rest.len()..(place + 1) * self.rest.len()
    }
}

fn write_at<'a>(
    skin: &'a Skin,
    out: &'a mut [[f32; 12]],
    places: &'a Places,
) -> Option<impl Stage + 'a> {
    (!skin.joints().is_empty()).then(|| skin.write_at(out, places))
}

/// In a buffer of the caller's, which has `joints` matrices for each place.
fn clear_vacant(out: &mut [[f32; 12]], joints: usize, roster: &Roster) {
    if roster.len() < roster.end() {
        for place in roster.vacant_places() {
            out[place * joints..][..joints].fill(ZERO);
        }
    }
}
