//! Height fields: a regular grid of heights, with two triangles in each cell.

use glam::{Vec2, Vec3};

use crate::Error;
use crate::physics::checks::check_positive;

/// So that a triangle's index fits a `u32` many times over.
const MOST_HEIGHTS: usize = 1 << 28;

/// The points and triangles of a height field, worked out as they are asked for.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    /// Row by row. A row runs along x.
    pub heights: &'a [f32],
    pub columns: usize,
    /// Between neighbours along x and along z.
    pub spacing: Vec2,
}

impl Grid<'_> {
    pub(super) fn check(&self) -> Result<(), Error> {
        let (count, columns) = (self.heights.len(), self.columns);
        if count > MOST_HEIGHTS {
            return Err(Error::TooMany { what: "heights in a height field", limit: MOST_HEIGHTS });
        }
        if columns < 2 || count / columns < 2 || count % columns != 0 {
            let why = format!(
                "needs 2 or more whole rows of 2 or more columns, \
                 but has {count} heights in {columns} columns"
            );
            return Err(Error::invalid("a height field", why));
        }
        for step in self.spacing.to_array() {
            check_positive("a height field's spacing", step)?;
        }
        if let Some(index) = self.heights.iter().position(|height| !height.is_finite()) {
            let (row, column) = (index / columns, index % columns);
            return Err(Error::not_finite(format!("the height in row {row}, column {column}")));
        }
        if !self.point(0, 0).is_finite() {
            return Err(Error::not_finite("a height field's size"));
        }
        Ok(())
    }

    /// How many cells there are along x and along z.
    pub fn cells(&self) -> [usize; 2] {
        [self.columns - 1, self.heights.len() / self.columns - 1]
    }

    pub fn point(&self, column: usize, row: usize) -> Vec3 {
        let [along_x, along_z] = self.cells();
        let x = (column as f32 - along_x as f32 / 2.0) * self.spacing.x;
        let z = (row as f32 - along_z as f32 / 2.0) * self.spacing.y;
        Vec3::new(x, self.heights[row * self.columns + column], z)
    }

    /// The column and row of each corner of a cell's triangles, anticlockwise from above.
    pub fn cell(column: usize, row: usize) -> [[[usize; 2]; 3]; 2] {
        let (first, last) = ([column, row], [column + 1, row + 1]);
        [[first, [column, row + 1], last], [first, last, [column + 1, row]]]
    }

    pub(super) fn bounds(&self) -> (Vec3, Vec3) {
        let low = self.heights.iter().copied().fold(f32::MAX, f32::min);
        let high = self.heights.iter().copied().fold(f32::MIN, f32::max);
        (self.point(0, 0).with_y(low), (-self.point(0, 0)).with_y(high))
    }

    pub(super) fn to_triangles(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let [along_x, along_z] = self.cells();
        let points =
            (0..self.heights.len()).map(|at| self.point(at % self.columns, at / self.columns));
        let triangles =
            (0..along_x * along_z).flat_map(|at| Self::cell(at % along_x, at / along_x));
        let index = |[column, row]: [usize; 2]| (row * self.columns + column) as u32;
        (points.collect(), triangles.map(|corners| corners.map(index)).collect())
    }
}
