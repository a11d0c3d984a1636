//! The assignment problem, by the Hungarian method.

/// A row for each column, so that the chosen entries have the largest sum.
pub(super) struct Matching<const N: usize> {
    /// The row of each column.
    pub rows: [usize; N],
    /// Added to the rows, these make each chosen entry the largest of its column.
    pub row_shifts: [i32; N],
    column_shifts: [i32; N],
}

impl<const N: usize> Matching<N> {
    /// Stands for no row, and for no column.
    const NONE: usize = N;

    pub(super) fn heaviest(weights: &[[i32; N]; N]) -> Self {
        let mut matching =
            Self { rows: [Self::NONE; N], row_shifts: [0; N], column_shifts: [0; N] };
        for row in 0..N {
            let (mut column, came_from) = matching.path_to_a_free_column(weights, row);
            while came_from[column] != Self::NONE {
                matching.rows[column] = matching.rows[came_from[column]];
                column = came_from[column];
            }
            matching.rows[column] = row;
        }
        matching
    }

    /// The cheapest chain of rows that can each give up their column, to make room for `new_row`.
    /// The shifts change so that chosen entries stay at zero, and all others at or below it.
    fn path_to_a_free_column(
        &mut self,
        weights: &[[i32; N]; N],
        new_row: usize,
    ) -> (usize, [usize; N]) {
        let (mut gaps, mut came_from, mut seen) = ([i32::MAX; N], [Self::NONE; N], [false; N]);
        let (mut row, mut column) = (new_row, Self::NONE);
        while row != Self::NONE {
            let (mut least, mut next) = (i32::MAX, 0);
            for other in (0..N).filter(|&other| !seen[other]) {
                let gap = -(weights[row][other] + self.row_shifts[row] + self.column_shifts[other]);
                if gap < gaps[other] {
                    (gaps[other], came_from[other]) = (gap, column);
                }
                if gaps[other] < least {
                    (least, next) = (gaps[other], other);
                }
            }
            self.row_shifts[new_row] += least;
            for other in 0..N {
                if seen[other] {
                    self.row_shifts[self.rows[other]] += least;
                    self.column_shifts[other] -= least;
                } else {
                    gaps[other] -= least;
                }
            }
            (row, column, seen[next]) = (self.rows[next], next, true);
        }
        (column, came_from)
    }
}
