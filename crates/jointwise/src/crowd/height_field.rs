//! A height field: a regular grid of heights, interpolated bilinearly.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Error;

/// Ground is even while its slope changes by less than the first within the second, in legs.
const GENTLE: f32 = 0.06;
const SOLE: f32 = 0.3;

/// Heights on a regular grid over x and z. A clone shares them.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "heightmap")]
pub struct HeightField {
    origin: Vec3,
    spacing: Vec2,
    columns: usize,
    rows: usize,
    heights: Arc<[f32]>,
    /// The most by which the slope changes from one cell to the next.
    crease: f32,
}

impl HeightField {
    /// `heights[row * columns + column]` is the height over `origin.y` at
    /// x = `origin.x + column * spacing.x` and z = `origin.z + row * spacing.y`, in the world.
    ///
    /// # Errors
    /// If a value is not finite, a spacing is not above 0, or the heights do not make at least two
    /// whole rows of at least two columns.
    pub fn new(
        origin: Vec3,
        spacing: Vec2,
        columns: usize,
        heights: &[f32],
    ) -> Result<Self, Error> {
        if !(origin.is_finite() && spacing.is_finite()) {
            return Err(Error::not_finite("the height field's origin or spacing"));
        }
        if spacing.min_element() <= 0.0 {
            return Err(Error::invalid("the height field's spacing", "must be above 0"));
        }
        let rows = heights.len() / columns.max(1);
        if columns < 2 || rows < 2 || rows * columns != heights.len() {
            let what = format!("{} heights in {columns} columns", heights.len());
            return Err(Error::invalid(what, "do not make a whole grid of at least 2 by 2"));
        }
        if let Some(index) = heights.iter().position(|height| !height.is_finite()) {
            let (row, column) = (index / columns, index % columns);
            return Err(Error::not_finite(format!("the height in row {row}, column {column}")));
        }
        let crease = sharpest_crease(heights, columns, spacing);
        Ok(Self { origin, spacing, columns, rows, heights: heights.into(), crease })
    }

    /// Whether the plane under an ankle serves for the whole sole, on a `leg` of so many metres.
    #[inline]
    pub(super) fn is_even_for(&self, leg: f32) -> bool {
        self.crease * (SOLE * leg / self.spacing.min_element()).max(1.0) < GENTLE
    }

    /// The height (y) and the unit normal at x and z, or `None` outside the grid.
    #[inline]
    pub fn sample(&self, at: Vec2) -> Option<(f32, Vec3)> {
        let cells = (at - self.origin.xz()) / self.spacing;
        let last = Vec2::new((self.columns - 1) as f32, (self.rows - 1) as f32);
        if !(cells.cmpge(Vec2::ZERO) & cells.cmple(last)).all() {
            return None;
        }
        let column = (cells.x as usize).min(self.columns - 2);
        let row = (cells.y as usize).min(self.rows - 2);
        let within = cells - Vec2::new(column as f32, row as f32);
        let edge = |row: usize| Vec2::from_slice(&self.heights[row * self.columns + column..]);
        let (near, far) = (edge(row), edge(row + 1));
        // The heights at the cell's two sides, and how each rises along z.
        let (sides, rises) = (near.lerp(far, within.y), far - near);
        let height = sides.x + (sides.y - sides.x) * within.x;
        let slope =
            Vec2::new(sides.y - sides.x, rises.x + (rises.y - rises.x) * within.x) / self.spacing;
        Some((self.origin.y + height, Vec3::new(-slope.x, 1.0, -slope.y).normalize_or(Vec3::Y)))
    }
}

/// The largest second difference along x, along z and across a cell, as a slope.
fn sharpest_crease(heights: &[f32], columns: usize, spacing: Vec2) -> f32 {
    let mut sharpest = 0f32;
    for (at, &height) in heights.iter().enumerate() {
        let ahead = |along_x: usize, along_z: usize| {
            let found = heights.get(at + along_x + along_z * columns);
            found.filter(|_| at % columns + along_x < columns).map(|found| found - height)
        };
        let bends = [
            (ahead(2, 0), ahead(1, 0), ahead(1, 0), spacing.x),
            (ahead(0, 2), ahead(0, 1), ahead(0, 1), spacing.y),
            (ahead(1, 1), ahead(1, 0), ahead(0, 1), spacing.min_element()),
        ];
        for bend in bends {
            if let (Some(far), Some(first), Some(second), spacing) = bend {
                sharpest = sharpest.max((far - first - second).abs() / spacing);
            }
        }
    }
    sharpest
}
