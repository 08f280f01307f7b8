//! The array's small routines. Each starts and ends with FLAG = 1, unless it sets a mask.

use std::collections::BTreeMap;

use planish_scamp_machine::{AnalogReg, BitReg, Direction, Point, Size};
use planish_scamp_sdk::array;
use planish_scamp_sdk::write::{Code, Pattern};

/// Holds every channel between layers.
pub const MAP: AnalogReg = AnalogReg::General(0);
pub const RESULT: AnalogReg = AnalogReg::General(1);
pub const TOTAL: AnalogReg = AnalogReg::General(2);
pub const MOVED: AnalogReg = AnalogReg::General(3);
pub const SCRATCH: AnalogReg = AnalogReg::General(4);
/// What a halving makes of zero. A real chip loses a few levels there, which this gives back.
const HALF_OF_ZERO: AnalogReg = AnalogReg::General(5);

/// A move of at least twice this is a loop, to spare the store.
const PIXELS_A_LOOP: usize = 16;
const ADDRESS_BITS: usize = Size::CHIP.width - 1;

/// The places on one axis that equal `place` in the bits of `fixed`.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    pub place: usize,
    pub fixed: usize,
}

impl Lines {
    pub const ALL: Self = Self { place: 0, fixed: 0 };

    /// `place` in every tile.
    pub fn each(place: usize, pitch: usize) -> Self {
        Self { place, fixed: pitch - 1 }
    }

    /// The whole of the tile that starts at `place`.
    pub fn tile(place: usize, pitch: usize) -> Self {
        Self { place, fixed: ADDRESS_BITS & !(pitch - 1) }
    }

    /// Few sets that together are the rising `places` in every tile.
    pub fn covering(mut places: &[usize], pitch: usize) -> Vec<Self> {
        let mut sets = Vec::new();
        while let [first, ..] = *places {
            let is_block = |length: &usize| {
                first % length == 0 && places.get(length - 1) == Some(&(first + length - 1))
            };
            let length = (0..=pitch.ilog2()).map(|bit| 1 << bit).rfind(is_block).unwrap_or(1);
            sets.push(Self { place: first, fixed: (pitch - 1) & !(length - 1) });
            places = &places[length..];
        }
        sets
    }

    /// Both axes, with these lines on one.
    pub fn across(self, axis: usize) -> [Self; 2] {
        [0, 1].map(|other| if other == axis { self } else { Self::ALL })
    }
}

/// Code for the north-east `region` of the array. Places count from the region's north-west.
pub struct Routines {
    pub code: Code,
    pub region: Size,
}

impl Routines {
    pub fn point(&self, [row, column]: [usize; 2]) -> Point {
        Point { row: row as i64, column: (self.region.width - 1 - column) as i64 }
    }

    pub fn select(&mut self, lines: [Lines; 2]) {
        let [row, column] = lines.map(|lines| (ADDRESS_BITS & !lines.fixed) as i64);
        let address = self.point(lines.map(|lines| lines.place));
        self.code.load_pattern(BitReg::SELECT, Pattern { address, ignored: Point { row, column } });
    }

    pub fn mask(&mut self, lines: [Lines; 2]) {
        self.select(lines);
        array!(self.code, WhereBit, BitReg::SELECT);
    }

    pub fn copy_on(&mut self, lines: [Lines; 2], to: AnalogReg, from: AnalogReg) {
        self.mask(lines);
        array!(self.code, Mov, to, from);
        array!(self.code, All);
    }

    /// Moves a picture so many pixels south and east.
    pub fn shift(&mut self, to: AnalogReg, mut from: AnalogReg, way: [isize; 2]) {
        let sides = [Direction::North, Direction::West];
        let mut steps = Vec::new();
        for (side, distance) in sides.into_iter().zip(way) {
            let side = if distance > 0 { side } else { side.opposite() };
            let (loops, mut rest) =
                (distance.unsigned_abs() / PIXELS_A_LOOP, distance.unsigned_abs());
            if loops >= 2 {
                let mut body = Code::default();
                walk(&mut body, to, from, &[side; PIXELS_A_LOOP]);
                self.code.append(std::mem::take(&mut body));
                walk(&mut body, to, to, &[side; PIXELS_A_LOOP]);
                self.code.repeat("step", loops - 1, body);
                (from, rest) = (to, rest % PIXELS_A_LOOP);
            }
            steps.extend(std::iter::repeat_n(side, rest));
        }
        walk(&mut self.code, to, from, &steps);
    }

    pub fn shift_along(&mut self, to: AnalogReg, from: AnalogReg, axis: usize, distance: isize) {
        self.shift(to, from, [0, 1].map(|other| if other == axis { distance } else { 0 }));
    }

    pub fn prepare_halving(&mut self) {
        array!(self.code, Res, HALF_OF_ZERO);
        array!(self.code, Diva, HALF_OF_ZERO, MOVED, SCRATCH);
    }

    /// Doubles if `times` is negative.
    pub fn halve(&mut self, register: AnalogReg, times: i32) {
        for _ in 0..times {
            array!(self.code, Diva, register, MOVED, SCRATCH);
            array!(self.code, Sub, register, register, HALF_OF_ZERO);
        }
        for _ in times..0 {
            array!(self.code, Mov, SCRATCH, register);
            array!(self.code, Add, register, register, SCRATCH);
        }
    }

    /// In every tile, copies each line of `from` to its new place in `to`, and fills the rest.
    /// One copy of the picture travels each way, and leaves lines behind as it goes.
    pub fn gather(
        &mut self,
        [to, from]: [AnalogReg; 2],
        axis: usize,
        pitch: usize,
        lines: &[(usize, usize)],
        fill: i32,
    ) {
        let mut by_distance: BTreeMap<isize, Vec<usize>> = BTreeMap::new();
        for &(old, new) in lines {
            by_distance.entry(new as isize - old as isize).or_default().push(new);
        }
        self.code.fill(to, fill);
        let ways: [Vec<_>; 2] =
            [by_distance.range(0..).collect(), by_distance.range(..0).rev().collect()];
        for way in ways {
            let (mut source, mut travelled) = (from, 0);
            for (&distance, places) in way {
                self.shift_along(MOVED, source, axis, distance - travelled);
                (source, travelled) = (MOVED, distance);
                for lines in Lines::covering(places, pitch) {
                    self.copy_on(lines.across(axis), to, MOVED);
                }
            }
        }
    }
}

/// Each pixel takes the value at the end of `steps`.
fn walk(code: &mut Code, to: AnalogReg, mut from: AnalogReg, steps: &[Direction]) {
    for pair in steps.chunks(2) {
        match *pair {
            [first, second] => array!(code, Mov2x, to, from, first, second),
            _ => array!(code, Movx, to, from, pair[0]),
        }
        from = to;
    }
    if from != to {
        array!(code, Mov, to, from);
    }
}
