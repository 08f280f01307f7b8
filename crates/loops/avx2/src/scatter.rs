//! Adds an outer product into a grid, once for each sample, at a place that the data chooses.
//!
//! Rows are taken a group at a time. A group stays in registers while the samples stay in place.

use crate::LANES;

/// Enough independent sums to keep both multiply-add units busy.
const GROUP_ROWS: usize = 8;

/// Adds `scale * vector` to `width` words of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// Words from the sample's place.
    pub offset: usize,
    /// 1, 2, 4 or 8.
    pub width: usize,
    /// Where sample 0 has its scale among the scalars.
    pub scale: usize,
    /// Where a sample has the vector among its own.
    pub vector: usize,
}

/// Sample i has its place at word i of the scalars, and its vectors at `i * vector_stride`.
/// No two rows overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scatter {
    pub rows: Vec<Row>,
    pub vector_stride: usize,
    /// A place past this one counts as this one, so that no sample can leave the grid.
    pub last_place: usize,
}

impl Scatter {
    pub(crate) fn groups(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunks(GROUP_ROWS)
    }

    pub fn interpret(&self, scalars: &[u32], vectors: &[u32], grid: &mut [u32], samples: usize) {
        for (rows, sample) in self.groups().flat_map(|rows| (0..samples).map(move |at| (rows, at)))
        {
            let place = self.last_place.min(scalars[sample] as usize);
            for row in rows {
                let scale = f32::from_bits(scalars[row.scale + sample]);
                let vector = &vectors[sample * self.vector_stride + row.vector..][..row.width];
                for (cell, &word) in grid[place + row.offset..].iter_mut().zip(vector) {
                    *cell = scale.mul_add(f32::from_bits(word), f32::from_bits(*cell)).to_bits();
                }
            }
        }
    }

    /// The words of the scalars, the vectors and the grid that `samples` may reach.
    pub(crate) fn extents(&self, samples: usize) -> [usize; 3] {
        let most = |reach: fn(&Row) -> usize| self.rows.iter().map(reach).max().unwrap_or(0);
        [
            most(|row| row.scale) + samples,
            most(|row| row.vector + row.width.min(LANES))
                + self.vector_stride * samples.saturating_sub(1),
            most(|row| row.offset + row.width) + self.last_place,
        ]
    }
}
