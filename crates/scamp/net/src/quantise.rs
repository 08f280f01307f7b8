//! Rounds a convolution's weights to a few signed binary digits.
//!
//! Each output has a step of its own, which the next layer's weights take in.

use crate::network::{Convolution, Shape};

pub const MOST_BITS: u32 = 8;
pub const LARGEST_DIGIT: i32 = 3;
/// The RMS error of a layer's outputs, as a share of their size, that needs no further bit. Each
/// bit halves it, and costs one more sweep over the taps.
const ALLOWED_ERROR: f32 = 0.05;
/// Steps that are tried for each output, from clipping its largest weight to wasting some range.
const STEP_FACTORS: std::ops::Range<u8> = 70..130;
/// No bias is more than this many times the largest weight's step count, so that a channel with
/// next to no weights does not force the whole layer's scale down.
const LARGEST_INPUT: f32 = 127.0;

/// A convolution of stored values. An output's real value is its step times its sum.
#[derive(Clone, Debug)]
pub struct Quantised {
    pub bits: u32,
    pub weights: Vec<Vec<i32>>,
    pub steps: Vec<f32>,
    /// In steps. It also makes up for the mean of the rounding errors.
    pub bias: Vec<f32>,
}

/// The mean and the mean square of each stored channel.
pub fn moments(maps: &[Vec<f32>], shape: Shape, units: &[f32]) -> Vec<(f32, f32)> {
    let count = (maps.len() * shape.area()) as f64;
    let of_channel = |(channel, unit): (usize, &f32)| {
        let values = maps.iter().flat_map(|map| &map[channel * shape.area()..][..shape.area()]);
        let stored = values.map(|value| f64::from(value / unit));
        let (sum, squares) =
            stored.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
        ((sum / count) as f32, (squares / count) as f32)
    };
    units.iter().enumerate().map(of_channel).collect()
}

/// One output's weights for stored inputs, with those inputs' moments.
struct Row {
    terms: Vec<(f32, (f32, f32))>,
    bias: f32,
}

fn rounded(weight: f32, step: f32, top: f32) -> f32 {
    (weight / step).round().clamp(-top, top)
}

impl Row {
    /// A channel that calibration never saw lit may not set the step: a BatchNormalization after
    /// a dead ReLU makes its weights hundreds of times the others.
    fn new(mut terms: Vec<(f32, (f32, f32))>, bias: f32) -> Self {
        let lit = terms.iter().filter(|(_, (_, square))| *square > 0.0);
        let most = lit.map(|(weight, _)| weight.abs()).fold(0.0, f32::max);
        terms.iter_mut().for_each(|(weight, _)| *weight = weight.clamp(-most, most));
        Self { terms, bias }
    }

    /// The squared error, as a share of the output's square.
    fn error(&self, step: f32, top: f32) -> f32 {
        let (mut error, mut size) = (0.0, self.bias.powi(2).max(f32::MIN_POSITIVE) * f32::EPSILON);
        for (weight, (_, square)) in &self.terms {
            // A channel that calibration never saw lit still counts a little.
            error += (weight - step * rounded(*weight, step, top)).powi(2) * (square + 1.0);
            size += weight.powi(2) * square;
        }
        if size > self.bias.powi(2) * ALLOWED_ERROR.powi(2) { error / size } else { 0.0 }
    }

    /// The best step, and its error.
    fn step(&self, top: f32) -> (f32, f32) {
        let largest = self
            .terms
            .iter()
            .fold(self.bias.abs() / LARGEST_INPUT, |most, term| most.max(term.0.abs()));
        let plain = if largest.is_normal() { largest / top } else { f32::EPSILON };
        let steps = STEP_FACTORS.map(|percent| plain * f32::from(percent) / 100.0);
        steps.fold((plain, self.error(plain, top)), |best, step| match self.error(step, top) {
            error if error < best.1 => (step, error),
            _ => best,
        })
    }
}

impl Quantised {
    /// A stored input is a real one over its unit. Without `bits`, takes the fewest that will do.
    pub fn new(
        layer: &Convolution,
        units: &[f32],
        moments: &[(f32, f32)],
        bits: Option<u32>,
    ) -> Self {
        let row = |output: usize| {
            let weights = layer.channels_of(output).zip(&layer.weights[output]);
            let terms = weights.map(|(input, weight)| (weight * units[input], moments[input]));
            Row::new(terms.collect(), layer.bias[output])
        };
        let rows: Vec<Row> = (0..layer.bias.len()).map(row).collect();
        let top = |bits: u32| ((1 << bits) - 1) as f32;
        let error =
            |bits| rows.iter().map(|row| row.step(top(bits)).1).sum::<f32>() / rows.len() as f32;
        let allowed = if bits.is_some() { f32::EPSILON } else { ALLOWED_ERROR.powi(2) };
        let most = bits.unwrap_or(MOST_BITS);
        let bits = (1..most).find(|bits| error(*bits) <= allowed).unwrap_or(most);
        let mut result = Self { bits, weights: Vec::new(), steps: Vec::new(), bias: Vec::new() };
        for row in &rows {
            let (step, _) = row.step(top(bits));
            let whole = |weight: f32| rounded(weight, step, top(bits));
            let lost =
                row.terms.iter().map(|(weight, (mean, _))| (weight / step - whole(*weight)) * mean);
            result.bias.push(row.bias / step + lost.sum::<f32>());
            result.weights.push(row.terms.iter().map(|term| whole(term.0) as i32).collect());
            result.steps.push(step);
        }
        result
    }

    /// The top two digits share a plane. The top one is rare, and a tour of its own would add its
    /// noise to a total that has just been halved.
    pub fn planes(&self) -> u32 {
        (self.bits - 1).max(1)
    }

    /// The digit of `weight` in `plane`: -1, 0 or 1, or up to [`LARGEST_DIGIT`] either way in the
    /// last. Few of a weight's digits are not 0.
    pub fn digit(&self, weight: i32, plane: u32) -> i32 {
        let lowest = |rest: i32, planes_above: u32| {
            let sparse = if rest % 2 == 0 { 0 } else { 2 - rest.rem_euclid(4) };
            if ((rest - sparse) / 2).abs() < 1 << planes_above { sparse } else { -sparse }
        };
        let rest =
            (0..plane).fold(weight, |rest, low| (rest - lowest(rest, self.bits - 1 - low)) / 2);
        if plane + 1 == self.planes() { rest } else { lowest(rest, self.bits - 1 - plane) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_weight_is_the_sum_of_its_digits() {
        for bits in 1..=MOST_BITS {
            let layer = Quantised { bits, weights: vec![], steps: vec![], bias: vec![] };
            for weight in 1 - (1 << bits)..1 << bits {
                let digits = || (0..layer.planes()).map(|plane| layer.digit(weight, plane));
                assert_eq!(digits().rev().fold(0, |sum, digit| 2 * sum + digit), weight);
                assert!(digits().all(|digit| digit.abs() <= LARGEST_DIGIT));
            }
        }
    }
}
