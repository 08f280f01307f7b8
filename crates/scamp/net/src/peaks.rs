//! The largest values that a convolution meets on the calibration images, stage by stage.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::layout::{Placement, Tile};
use crate::network::{Convolution, Shape, View, tap_count};
use crate::quantise::Quantised;

/// The share of the calibration images on which no sum may leave the range. A few values that just
/// clip do less harm than the noise of halving all of them once more.
const SHARE_IN_RANGE: f32 = 0.8;

/// One convolution, ready for the array.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub layer: &'a Convolution,
    pub input: Shape,
    pub quantised: &'a Quantised,
    pub placement: &'a Placement,
}

pub fn peak(values: &[f32]) -> f32 {
    values.iter().map(|value| value.to_bits() & !(1 << 31)).max().map_or(0.0, f32::from_bits)
}

/// The order in which a plane visits the taps: row by row, and back and forth, so that each step
/// is short and the next plane starts where this one ends.
pub fn tour(layer: &Convolution, plane: u32) -> Vec<usize> {
    let width = layer.windows[1].taps;
    let winding = |at: usize| {
        if (at / width).is_multiple_of(2) { at } else { at + width - 1 - 2 * (at % width) }
    };
    let mut taps: Vec<usize> = (0..tap_count(layer.windows)).map(winding).collect();
    if plane % 2 == 1 {
        taps.reverse();
    }
    taps
}

impl Job<'_> {
    /// What a sum of weights times inputs has been multiplied by, once all planes are added.
    pub fn gain(&self) -> f32 {
        0.5f32.powi(self.quantised.planes() as i32 - 1)
    }

    /// The digit by which `output` weighs `input` at `tap`.
    pub fn digit(&self, output: usize, input: usize, tap: usize, plane: u32) -> i32 {
        let first = (input - self.layer.inputs_of(output).start) * tap_count(self.layer.windows);
        self.quantised.digit(self.quantised.weights[output][first + tap], plane)
    }

    /// Each output's peaks, if nothing were halved for room: within a tile, after each hop of the
    /// sum, and with the bias.
    pub fn peaks(&self, maps: &[Vec<f32>], units: &[f32]) -> Vec<Vec<f32>> {
        let stored = |map: &Vec<f32>| -> Vec<f32> {
            let planes = map.chunks(self.input.area()).zip(units);
            planes.flat_map(|(plane, unit)| plane.iter().map(move |x| x / unit)).collect()
        };
        let maps: Vec<Vec<f32>> = maps.iter().map(stored).collect();
        let of_output = |output| {
            let by_image: Vec<Vec<f32>> =
                maps.iter().map(|map| self.peaks_of(output, map)).collect();
            let of_stage = |stage: usize| {
                let mut peaks: Vec<f32> = by_image.iter().map(|peaks| peaks[stage]).collect();
                let place = (SHARE_IN_RANGE * peaks.len() as f32) as usize;
                *peaks.select_nth_unstable_by(place, f32::total_cmp).1
            };
            (0..by_image[0].len()).map(of_stage).collect()
        };
        (0..self.layer.bias.len()).into_par_iter().map(of_output).collect()
    }

    fn peaks_of(&self, output: usize, stored: &[f32]) -> Vec<f32> {
        let mut peaks = vec![0.0];
        let mut sums: BTreeMap<Tile, Vec<f32>> = (self.layer.inputs_of(output))
            .map(|input| {
                (self.placement.inputs[input], self.product(output, input, stored, &mut peaks[0]))
            })
            .collect();
        for hop in &self.placement.summed {
            for (tile, part) in std::mem::take(&mut sums) {
                let sum =
                    sums.entry(Tile(tile.0 & !hop.bit())).or_insert_with(|| vec![0.0; part.len()]);
                sum.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
            }
            peaks.push(sums.values().map(|sum| peak(sum)).fold(0.0, f32::max));
        }
        let bias = self.quantised.bias[output] * self.gain();
        let biased: Vec<f32> = sums.values().flatten().map(|sum| sum + bias).collect();
        peaks.push(peak(&biased).max(bias.abs()));
        peaks
    }

    /// What one tile computes, in the array's order.
    fn product(&self, output: usize, input: usize, stored: &[f32], most: &mut f32) -> Vec<f32> {
        let (area, windows) = (self.input.area(), self.layer.windows);
        let view =
            View { plane: &stored[input * area..][..area], sides: self.input.sides, windows };
        let mut total = vec![0.0; windows[0].outputs * windows[1].outputs];
        for plane in 0..self.quantised.planes() {
            total.iter_mut().for_each(|sum| *sum /= 2.0);
            for tap in tour(self.layer, plane) {
                let digit = self.digit(output, input, tap, plane) as f32;
                if digit != 0.0 {
                    view.merge(tap, &mut total, |sum, x| sum + digit * x);
                    *most = most.max(peak(&total));
                }
            }
        }
        total
    }
}
