//! The array as the tracker uses it: it holds two pictures, and scores a shift for each tile.

use num_complex::Complex64;
use planish_scamp_machine::{Array, Cost};

use super::kernels::{DIFFERENCE, DRAWN, Kernel};
use crate::device::{Chip, Offset, REACH, Rect, Routine, SIDE};

pub(super) const TILES_A_SIDE: i32 = 4;
/// Both the SDK's global sum and its block means take eight by eight readings.
const READINGS_A_SIDE: i32 = 8;
const PARTS_A_SIDE: i32 = READINGS_A_SIDE / TILES_A_SIDE;

pub(super) struct Sensor {
    array: Array,
    tiles: Vec<Rect>,
    sums: u64,
}

/// From the array's centre.
pub(super) fn centre(rect: Rect) -> Complex64 {
    Complex64::new((rect.x + rect.right() - SIDE).into(), (rect.y + rect.bottom() - SIDE).into())
        / 2.0
}

/// A square as `across` by `across` smaller ones, row by row.
fn cut(square: Rect, across: i32) -> Vec<Rect> {
    let side = square.width / across;
    let first = Rect { width: side, height: side, ..square };
    (0..across * across)
        .map(|at| first.moved(Offset::new(at % across, at / across) * side))
        .collect()
}

impl Sensor {
    pub fn new(chip: &Chip, tiles_a_side: i32) -> Self {
        Self { array: chip.array(), tiles: cut(Rect::ARRAY, tiles_a_side), sums: 0 }
    }

    /// Row by row; or just one, the whole array.
    pub fn tiles(&self) -> &[Rect] {
        &self.tiles
    }

    pub fn is_tiled(&self) -> bool {
        self.tiles.len() > 1
    }

    pub fn cost(&self) -> Cost {
        self.array.cost()
    }

    pub fn sums(&self) -> u64 {
        self.sums
    }

    fn launch(&mut self, kernel: Kernel) {
        kernel.routine().run(&mut self.array);
    }

    fn launch_on(&mut self, rect: Rect, kernel: Kernel) {
        Routine::build(|code| code.draw(DRAWN, [rect])).run(&mut self.array);
        self.launch(kernel);
    }

    pub fn capture(&mut self, scene: &[f32], frame: u64) {
        self.array.start_frame(frame);
        self.array.set_scene(scene);
        self.launch(Kernel::Capture);
    }

    pub fn keep(&mut self) {
        self.launch(Kernel::Keep);
    }

    /// Only these pixels of the keyframe will count.
    pub fn frame(&mut self, window: Rect) {
        self.launch_on(window, Kernel::Frame);
    }

    /// Lays over a tile of the keyframe the part of the frame that is `shift` from it.
    pub fn align(&mut self, tile: usize, mut shift: Offset) {
        self.launch(Kernel::Rewind);
        while shift != Offset::ZERO {
            self.launch(Kernel::Shift(shift.cut(REACH)));
            shift = shift - shift.cut(REACH);
        }
        if self.is_tiled() {
            self.launch_on(self.tiles[tile], Kernel::Paste);
        }
    }

    /// What a tile's scores cover: its quarters, or the whole array.
    pub fn parts(&self, tile: usize) -> Vec<Rect> {
        if self.is_tiled() { cut(self.tiles[tile], PARTS_A_SIDE) } else { vec![self.tiles[tile]] }
    }

    /// For each part of each tile, the mean reading of its differences at a shift of `beyond` more
    /// than the tile is aligned.
    pub fn scores(&mut self, beyond: Offset) -> Vec<Vec<f64>> {
        self.launch(Kernel::Compare { beyond, is_tiled: self.is_tiled() });
        self.sums += self.tiles.len() as u64;
        if !self.is_tiled() {
            let sum = self.array.global_sum(DIFFERENCE, READINGS_A_SIDE as u8);
            return vec![vec![f64::from(sum) / f64::from(READINGS_A_SIDE.pow(2))]];
        }
        let means = self.array.block_means(DIFFERENCE);
        let mean = |part: Rect| {
            let (column, row) = ((SIDE - part.right()) / part.width, part.y / part.height);
            f64::from(means[(column * READINGS_A_SIDE + row) as usize])
        };
        (0..self.tiles.len()).map(|tile| self.parts(tile).into_iter().map(mean).collect()).collect()
    }
}
