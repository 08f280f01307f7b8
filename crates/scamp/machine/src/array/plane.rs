//! One value for each pixel, inside a margin of zeros.

use std::ops::Range;

/// Values before each row. It keeps rows of `f32` on cache lines.
const MARGIN: usize = 16;
const CACHE_LINE: usize = 64;

/// Pixels to the east and to the north; each at most 2 either way.
pub(super) type Shift = (i32, i32);
const MARGIN_ROWS: usize = 2;

/// The array's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub const CHIP: Self = Self { width: 256, height: 256 };

    pub fn pixels(self) -> usize {
        self.width * self.height
    }

    /// The pixel at `shift` from `pixel`, if there is one.
    pub(crate) fn neighbour(self, pixel: usize, (east, north): Shift) -> Option<usize> {
        let x =
            (pixel % self.width).checked_add_signed(east as isize).filter(|x| *x < self.width)?;
        let y = (pixel / self.width)
            .checked_add_signed(-north as isize)
            .filter(|y| *y < self.height)?;
        Some(y * self.width + x)
    }
}

#[derive(Default)]
pub(super) struct Plane<T> {
    values: Vec<T>,
    /// Where the north-west pixel is.
    origin: usize,
    stride: usize,
    width: usize,
    height: usize,
    /// Until then it holds zeros, which need no copying.
    is_written: bool,
}

/// A copy of the values alone would lose their place on the cache lines.
impl<T: Copy + Default> Clone for Plane<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.size());
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        if self.size() != source.size() {
            *self = Self::new(source.size());
        }
        let length = self.stride * self.height;
        let own = &mut self.values[self.origin..][..length];
        if source.is_written {
            own.copy_from_slice(&source.values[source.origin..][..length]);
        } else if self.is_written {
            own.fill(T::default());
        }
        self.is_written = source.is_written;
    }
}

impl<T: Copy + Default> Plane<T> {
    pub(super) fn new(Size { width, height }: Size) -> Self {
        let stride = width.next_multiple_of(MARGIN) + MARGIN;
        let values = vec![T::default(); stride * (height + 2 * MARGIN_ROWS) + MARGIN + CACHE_LINE];
        let aligned = values.as_ptr().align_offset(CACHE_LINE) % CACHE_LINE;
        let origin = aligned + MARGIN_ROWS * stride + MARGIN;
        Self { values, origin, stride, width, height, is_written: false }
    }

    pub(super) fn from_fn(size: Size, value: impl Fn(usize) -> T) -> Self {
        let mut plane = Self::new(size);
        for y in 0..size.height {
            let row = plane.row_mut(y, 0..size.width).iter_mut();
            row.zip(y * size.width..).for_each(|(held, pixel)| *held = value(pixel));
        }
        plane
    }

    pub(super) fn fill(&mut self, value: T) {
        (0..self.height).for_each(|y| self.row_mut(y, 0..self.width).fill(value));
    }

    pub(super) fn size(&self) -> Size {
        Size { width: self.width, height: self.height }
    }

    /// From a value to the one south of it.
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// The place of the value that the north-west pixel sees at `shift` from itself.
    #[inline(always)]
    pub(super) fn start(&self, (east, north): Shift) -> usize {
        self.origin.wrapping_add_signed(east as isize - north as isize * self.stride as isize)
    }

    /// With the margin, which must stay zero. A writer calls [`Self::note_written`] too.
    pub(super) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    #[inline(always)]
    pub(super) fn note_written(&mut self) {
        self.is_written = true;
    }

    /// What the pixels at `columns` of row `y` see at `shift` from themselves.
    #[inline(always)]
    pub(super) fn row(&self, y: usize, columns: Range<usize>, shift: Shift) -> &[T] {
        &self.values[self.start(shift) + y * self.stride + columns.start..][..columns.len()]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, y: usize, columns: Range<usize>) -> &mut [T] {
        self.note_written();
        &mut self.values[self.origin + y * self.stride + columns.start..][..columns.len()]
    }

    /// Replaces each value by `merge` of it and what it sees in `other` at `shift`.
    pub(super) fn merge<U: Copy + Default>(
        &mut self,
        other: &Plane<U>,
        shift: Shift,
        merge: impl Fn(T, U) -> T,
    ) {
        for y in 0..self.height {
            let seen = other.row(y, 0..self.width, shift);
            self.row_mut(y, 0..self.width)
                .iter_mut()
                .zip(seen)
                .for_each(|(own, seen)| *own = merge(*own, *seen));
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[T]> {
        (0..self.height).map(|y| self.row(y, 0..self.width, (0, 0)))
    }

    pub(super) fn pixels(&self) -> Vec<T> {
        self.rows().collect::<Vec<_>>().concat()
    }

    /// Gives each pixel what `convert` makes of its value.
    pub(super) fn set_pixels(&mut self, values: &[T], convert: impl Fn(T) -> T) {
        for (y, row) in values.chunks_exact(self.width).take(self.height).enumerate() {
            let held = self.row_mut(y, 0..self.width);
            held.iter_mut().zip(row).for_each(|(held, value)| *held = convert(*value));
        }
    }
}
