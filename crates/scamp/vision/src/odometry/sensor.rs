//! The array as the tracker uses it: it holds two pictures, and scores a shift for each tile.

use num_complex::Complex64;
use planish_scamp_machine::{Array, Cost};

use super::kernels::{DIFFERENCE, DRAWN, Kernel};
use crate::device::{Chip, Offset, REACH, Rect, Routine, SIDE};

pub(super) const TILES_A_SIDE: i32 = 4;
/// Both the SDK's global sum and its block means take eight by eight readings.
const READINGS_A_SIDE: i32 = 8;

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

impl Sensor {
    pub fn new(chip: &Chip, across: i32) -> Self {
        let side = SIDE / across;
        let tile =
            |at| Rect { x: at % across * side, y: at / across * side, width: side, height: side };
        Self { array: chip.array(), tiles: (0..across * across).map(tile).collect(), sums: 0 }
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

    /// The mean reading of each tile's differences, at a shift of `beyond` more than it is aligned.
    pub fn scores(&mut self, beyond: Offset) -> Vec<f64> {
        self.launch(Kernel::Compare { beyond, is_tiled: self.is_tiled() });
        self.sums += self.tiles.len() as u64;
        let readings_a_tile = f64::from(READINGS_A_SIDE.pow(2)) / self.tiles.len() as f64;
        if !self.is_tiled() {
            let sum = self.array.global_sum(DIFFERENCE, READINGS_A_SIDE as u8);
            return vec![f64::from(sum) / readings_a_tile];
        }
        let mut scores = vec![0.0; self.tiles.len()];
        for (at, reading) in (0..).zip(self.array.block_means(DIFFERENCE)) {
            let [from_right, down] = [at / READINGS_A_SIDE, at % READINGS_A_SIDE]
                .map(|block| block * TILES_A_SIDE / READINGS_A_SIDE);
            let tile = (down + 1) * TILES_A_SIDE - 1 - from_right;
            scores[tile as usize] += f64::from(reading) / readings_a_tile;
        }
        scores
    }
}
