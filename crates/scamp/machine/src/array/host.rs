//! The host's calls that draw into the array and read it out, each with its cost.

use super::Array;
use super::plane::Plane;
use crate::{AnalogReg, BitReg};

/// Fitted to the sparse sums: about 14 us for 16 readings and 28 us for 64.
const MICROSECONDS_PER_READOUT: f64 = 9.3;
const MICROSECONDS_PER_READING: f64 = 0.29;
/// Estimates: no figure is published for these.
const MICROSECONDS_PER_EVENT: f64 = 0.5;
const MICROSECONDS_PER_BYTE_OF_BITS: f64 = 0.1;
const CYCLES_PER_DRAWING: u64 = 2;
const BLOCKS_A_SIDE: usize = 8;

/// A pixel as the host addresses it: from the top right, so column 0 is east.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub row: i64,
    pub column: i64,
}

impl Array {
    fn point(&self, pixel: usize) -> Point {
        let width = self.size.width;
        Point { row: (pixel / width) as i64, column: (width - 1 - pixel % width) as i64 }
    }

    fn spend_readout(&mut self, microseconds: f64) {
        self.readout_microseconds += MICROSECONDS_PER_READOUT + microseconds;
    }

    /// Sets `IN`.
    pub fn set_input(&mut self, value: f32) {
        self.plane_mut(AnalogReg::In).fill(value);
    }

    /// Gives each pixel of `register` the bit that `shape` makes of its address and its old bit.
    pub fn draw(&mut self, register: BitReg, shape: impl Fn(Point, bool) -> bool) {
        let mut drawn = self.bits[register.index()].clone();
        for y in 0..self.size.height {
            let from_east = drawn.row_mut(y, 0..self.size.width).iter_mut().rev();
            for (bit, column) in from_east.zip(0..) {
                *bit = shape(Point { row: y as i64, column }, *bit != 0).into();
            }
        }
        self.store(register, &drawn);
        self.cycles += CYCLES_PER_DRAWING;
    }

    /// [`Self::draw`], but quick, for a shape that is where some rows cross some columns. The
    /// other pixels are cleared, or kept.
    pub fn draw_crossings(
        &mut self,
        register: BitReg,
        [rows, columns]: [&dyn Fn(i64) -> bool; 2],
        keeps: bool,
    ) {
        let mut result =
            if keeps { self.bits[register.index()].clone() } else { Plane::new(self.size) };
        let line: Vec<u8> =
            (0..self.size.width).map(|x| columns(self.point(x).column).into()).collect();
        for y in (0..self.size.height).filter(|y| rows(*y as i64)) {
            result
                .row_mut(y, 0..line.len())
                .iter_mut()
                .zip(&line)
                .for_each(|(bit, drawn)| *bit |= drawn);
        }
        self.store(register, &result);
        self.cycles += CYCLES_PER_DRAWING;
    }

    /// One eight-bit reading for each group: the mean over the pixels that `group_of` puts in it.
    pub fn read_groups(
        &mut self,
        register: AnalogReg,
        groups: usize,
        group_of: impl Fn(Point) -> Option<usize>,
    ) -> Vec<u8> {
        let mut totals = vec![(0.0, 0.0); groups];
        for (values, row) in self.analog(register).chunks(self.size.width).zip(0..) {
            for (value, column) in values.iter().zip((0..values.len() as i64).rev()) {
                let group = group_of(Point { row, column });
                if let Some((sum, count)) = group.and_then(|group| totals.get_mut(group)) {
                    (*sum, *count) = (*sum + f64::from(*value), *count + 1.0);
                }
            }
        }
        self.spend_readout(groups as f64 * MICROSECONDS_PER_READING);
        totals.into_iter().map(|(sum, count)| (sum / count + 128.0).round() as u8).collect()
    }

    /// The total of `side * side` readings, each over one of as many interleaved grids.
    pub fn global_sum(&mut self, register: AnalogReg, side: u8) -> u32 {
        let side = usize::from(side.max(1));
        self.read_grid(register, side, |at, _| at % side).into_iter().map(u32::from).sum()
    }

    /// The means of 8x8 blocks, column by column from the top right.
    pub fn block_means(&mut self, register: AnalogReg) -> Vec<u8> {
        self.read_grid(register, BLOCKS_A_SIDE, |at, length| at * BLOCKS_A_SIDE / length)
    }

    /// `part` puts each row or column, out of so many, into one of `side` parts.
    fn read_grid(
        &mut self,
        register: AnalogReg,
        side: usize,
        part: impl Fn(usize, usize) -> usize,
    ) -> Vec<u8> {
        let [rows, columns] = [self.size.height, self.size.width]
            .map(|length| (0..length).map(|at| part(at, length)).collect::<Vec<_>>());
        self.read_groups(register, side * side, |point| {
            Some(columns[point.column as usize] * side + rows[point.row as usize])
        })
    }

    /// Every pixel as a reading in 0..255, north row first.
    pub fn read_image(&mut self, register: AnalogReg) -> Vec<u8> {
        self.spend_readout(self.size.pixels() as f64 * MICROSECONDS_PER_READING);
        self.analog(register).into_iter().map(|value| (value + 128.0).round() as u8).collect()
    }

    /// Every bit, north row first.
    pub fn read_bits(&mut self, register: BitReg) -> Vec<bool> {
        self.spend_readout(self.size.pixels() as f64 / 8.0 * MICROSECONDS_PER_BYTE_OF_BITS);
        self.bits(register)
    }

    fn ones(&self, register: BitReg) -> Vec<Point> {
        let bits = self.bits(register);
        let rows = (0..self.size.height).map(|y| y * self.size.width..(y + 1) * self.size.width);
        rows.flat_map(Iterator::rev)
            .filter(|pixel| bits[*pixel])
            .map(|pixel| self.point(pixel))
            .collect()
    }

    /// The first `most` 1s, row by row from the top right. The time depends on `most` alone.
    pub fn scan_events(&mut self, register: BitReg, most: usize) -> Vec<Point> {
        self.spend_readout(most as f64 * MICROSECONDS_PER_EVENT);
        self.ones(register).into_iter().take(most).collect()
    }

    pub fn count(&mut self, register: BitReg) -> usize {
        self.spend_readout(0.0);
        self.ones(register).len()
    }

    /// The least and the greatest row and column that hold a 1.
    pub fn bounding_box(&mut self, register: BitReg) -> Option<[Point; 2]> {
        self.spend_readout(0.0);
        let ones = self.ones(register);
        let columns = || ones.iter().map(|point| point.column);
        Some([
            Point { row: ones.first()?.row, column: columns().min()? },
            Point { row: ones.last()?.row, column: columns().max()? },
        ])
    }
}
