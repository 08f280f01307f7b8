//! One convolution: spread the inputs, weigh them in every tile at once, sum, and add the bias.

use planish_scamp_sdk::array;

use super::moves::{Lines, MAP, MOVED, RESULT, Routines, SCRATCH, TOTAL};
use super::pages::{Extent, Pages};
use super::{ROOM, halvings};
use crate::layout::{Hop, Tile};
use crate::peaks::{Job, tour};

pub struct Convolver<'a> {
    pub job: Job<'a>,
    pub extent: Extent,
    pub routines: &'a mut Routines,
    pub pages: &'a mut Pages,
}

/// What a convolution leaves in [`MAP`].
pub struct Outcome {
    /// Where each tile's first output is.
    pub origin: [usize; 2],
    /// A stored value, over its sum of whole weights times stored inputs.
    pub gain: f32,
}

impl Convolver<'_> {
    /// `peaks` are those of [`Job::peaks`].
    pub fn write(mut self, peaks: &[f32]) -> Outcome {
        // Each stage halves as late as it can, so that earlier noise is halved too.
        let mut total = 0;
        let mut more = |peak: &f32| {
            let more = (halvings(*peak, ROOM) - total).max(0);
            total += more;
            more
        };
        let stages: Vec<i32> = peaks.iter().map(&mut more).collect();
        self.spread();
        self.routines.halve(MAP, stages[0]);
        self.pages.begin_layer(self.routines, self.extent);
        array!(self.routines.code, Res, RESULT);
        let mut origin = None;
        for turn in self.job.placement.turns() {
            let end = self.weigh(turn);
            self.move_total(end, *origin.get_or_insert(end));
            self.sum(turn, &stages[1..]);
        }
        array!(self.routines.code, Mov, MAP, RESULT);
        self.routines.halve(MAP, stages[stages.len() - 1]);
        let gain = self.job.gain() * 0.5f32.powi(total);
        self.add_bias(gain);
        Outcome { origin: origin.unwrap_or_default(), gain }
    }

    fn spread(&mut self) {
        for &Hop { axis, distance } in &self.job.placement.spread {
            self.routines.shift_along(MOVED, MAP, axis, distance as isize);
            self.routines.copy_on(
                Lines { place: distance, fixed: distance }.across(axis),
                MAP,
                MOVED,
            );
        }
    }

    /// The total tours the taps once for each digit, and is halved between tours. Gives the place
    /// at which the first output ends.
    fn weigh(&mut self, turn: Tile) -> [usize; 2] {
        let (windows, mut at) = (self.job.layer.windows, None);
        array!(self.routines.code, Res, TOTAL);
        for plane in 0..self.job.quantised.bits {
            self.routines.halve(TOTAL, i32::from(at.is_some()));
            for tap in tour(self.job.layer, plane) {
                let masks = [1, -1].map(|digit| self.tiles_with(digit, turn, tap, plane));
                if masks.iter().any(|tiles| !tiles.is_empty()) {
                    let place = [
                        tap / windows[1].taps * windows[0].dilation,
                        tap % windows[1].taps * windows[1].dilation,
                    ];
                    self.move_total(at.replace(place).unwrap_or(place), place);
                    self.add_tap(masks);
                }
            }
        }
        at.unwrap_or_default()
    }

    fn tiles_with(&self, digit: i32, turn: Tile, tap: usize, plane: u32) -> Vec<Tile> {
        let Job { layer, placement, .. } = self.job;
        let outputs = (0..layer.bias.len())
            .filter(|o| placement.outputs[*o].along(&placement.summed) == turn);
        let pairs =
            outputs.flat_map(|output| layer.inputs_of(output).map(move |input| (input, output)));
        let chosen =
            pairs.filter(|&(input, output)| self.job.digit(output, input, tap, plane) == digit);
        chosen.map(|(input, output)| placement.tile(input, output)).collect()
    }

    fn move_total(&mut self, from: [usize; 2], to: [usize; 2]) {
        self.routines.shift(
            TOTAL,
            TOTAL,
            [0, 1].map(|axis| to[axis] as isize - from[axis] as isize),
        );
    }

    fn add_tap(&mut self, [adding, subtracting]: [Vec<Tile>; 2]) {
        if !adding.is_empty() {
            self.pages.mask(self.routines, self.extent, adding);
            array!(self.routines.code, Add, TOTAL, TOTAL, MAP);
        }
        if !subtracting.is_empty() {
            self.pages.mask(self.routines, self.extent, subtracting);
            array!(self.routines.code, Sub, TOTAL, TOTAL, MAP);
        }
        array!(self.routines.code, All);
    }

    /// Sums towards the tiles of this turn's outputs. The tiles that give are cleared, so that
    /// they cannot leave the range.
    fn sum(&mut self, turn: Tile, stages: &[i32]) {
        let summed = &self.job.placement.summed;
        for (hop @ Hop { axis, distance }, times) in summed.iter().copied().zip(stages) {
            let (giver, way) = if turn.has(hop) { (0, 1) } else { (distance, -1) };
            self.routines.halve(TOTAL, *times);
            self.routines.shift_along(MOVED, TOTAL, axis, way * distance as isize);
            self.routines.mask(Lines { place: giver, fixed: distance }.across(axis));
            array!(self.routines.code, Res2, TOTAL, MOVED);
            array!(self.routines.code, All);
            array!(self.routines.code, Add, TOTAL, TOTAL, MOVED);
        }
        let fixed = Tile(u16::MAX).along(summed).corner();
        let lines = [0, 1].map(|axis| Lines { place: turn.corner()[axis], fixed: fixed[axis] });
        self.routines.copy_on(lines, RESULT, TOTAL);
    }

    fn add_bias(&mut self, gain: f32) {
        for (tile, bias) in self.job.placement.outputs.iter().zip(&self.job.quantised.bias) {
            let level = (bias * gain).round() as i8;
            if level != 0 {
                self.routines.code.fill(SCRATCH, level);
                self.routines.mask(
                    [0, 1].map(|axis| Lines::tile(tile.corner()[axis], self.extent.pitch[axis])),
                );
                array!(self.routines.code, Add, MAP, MAP, SCRATCH);
                array!(self.routines.code, All);
            }
        }
    }
}
