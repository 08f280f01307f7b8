//! What a plan promises: the inputs for which it is right, its rounding error and its border.
//!
//! Sums wrap, so a value may overflow on the way and the result is still right. Only what is
//! halved, rectified or delivered must fit. Each value is a weighted sum of input pixels and of the
//! bits that halvings drop, and each of those is taken at its worst end.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use planish_base::Diagnostic;

use crate::plan::{Plan, Step, Value};

/// Weights are in units of two to the minus this.
const FRACTION: u32 = 32;
const ONE: i128 = 1 << FRACTION;
/// Where no range is asked for, the bits should suffice for a picture of bytes.
const BYTES: RangeInclusive<i128> = 0..=255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Input(Value),
    /// The bit that halving this value drops.
    Dropped(Value),
}

/// A value as a weighted sum.
#[derive(Clone, Debug, Default)]
pub struct Form {
    weights: BTreeMap<(Source, i32, i32), i128>,
    constant: i128,
    /// Whether a subtraction lies behind it.
    subtracts: bool,
    /// How many of its lowest bits are certain to be 0.
    zeros: u32,
    /// How far to each side the values that it is made of have been: north, east, south, west.
    reach: [usize; 4],
}

/// What is needed of a [`Form`] to bound it.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The sums of the negative and of the positive weights, on inputs and on dropped bits.
    input: [i128; 2],
    error: [i128; 2],
    constant: i128,
    subtracts: bool,
    reach: usize,
}

impl Form {
    /// The form of the step that follows those of `earlier`. `None` if its weights are too fine.
    pub fn of(step: &Step, earlier: &[Self]) -> Option<Self> {
        let single =
            |source, weight| Self { weights: [((source, 0, 0), weight)].into(), ..Self::default() };
        Some(match *step {
            Step::Load(_) | Step::Sample(_) => single(Source::Input(earlier.len()), ONE),
            Step::Constant(amount) => Self {
                constant: i128::from(amount) * ONE,
                zeros: amount.trailing_zeros(),
                ..Self::default()
            },
            Step::Move(of, side) => {
                let (mut moved, (east, north)) = (earlier[of].clone(), side.step());
                let weights =
                    moved.weights.iter().map(|(&(s, x, y), &w)| ((s, x + east, y + north), w));
                moved.weights = weights.collect();
                moved.reach[side as usize] += 1;
                moved.reach[side.opposite() as usize] =
                    moved.reach[side.opposite() as usize].saturating_sub(1);
                moved
            }
            Step::Add(a, b) => earlier[a].plus(&earlier[b], 1),
            Step::Subtract(a, b) => Self { subtracts: true, ..earlier[a].plus(&earlier[b], -1) },
            Step::Double(of) => {
                Self { zeros: earlier[of].zeros + 1, ..earlier[of].plus(&earlier[of], 1) }
            }
            Step::Half { of, .. } if earlier[of].zeros > 0 => earlier[of].clone().halved()?,
            Step::Half { of, .. } => {
                earlier[of].plus(&single(Source::Dropped(of), ONE), -1).halved()?
            }
            Step::Rectify(of) => earlier[of].clone(),
        })
    }

    fn plus(&self, other: &Self, sign: i128) -> Self {
        let mut sum = self.clone();
        for (key, weight) in &other.weights {
            let total = sum.weights.entry(*key).or_default();
            *total = total.saturating_add(sign * weight);
        }
        sum.constant += sign * other.constant;
        (sum.subtracts, sum.zeros) =
            (self.subtracts || other.subtracts, self.zeros.min(other.zeros));
        sum.reach = std::array::from_fn(|side| self.reach[side].max(other.reach[side]));
        sum
    }

    fn halved(mut self) -> Option<Self> {
        self.zeros = self.zeros.saturating_sub(1);
        for weight in self.weights.values_mut().chain([&mut self.constant]) {
            *weight = (*weight % 2 == 0).then_some(*weight / 2)?;
        }
        Some(self)
    }

    pub fn extent(&self) -> Extent {
        let (mut input, mut error) = ([0; 2], [0; 2]);
        for (&(source, ..), &weight) in &self.weights {
            let sums = if matches!(source, Source::Input(_)) { &mut input } else { &mut error };
            sums[usize::from(weight > 0)] += weight;
        }
        let reach = self.reach.into_iter().max().unwrap_or(0);
        Extent { input, error, constant: self.constant, subtracts: self.subtracts, reach }
    }
}

impl Extent {
    /// For inputs that are not negative.
    pub fn may_be_negative(&self) -> bool {
        self.subtracts && (self.input[0] < 0 || self.error[0] <= -ONE)
    }

    pub fn rounding(&self) -> f64 {
        (-self.error[0]).max(self.error[1]) as f64 / ONE as f64
    }

    fn span(&self, inputs: &RangeInclusive<i128>) -> RangeInclusive<i128> {
        // Halving zeros drops nothing.
        let error = if *inputs == (0..=0) { [0; 2] } else { self.error };
        let end = |side: usize, under_negative: i128, under_positive: i128| {
            let weighed = self.input[0].saturating_mul(under_negative);
            let weighed = weighed.saturating_add(self.input[1].saturating_mul(under_positive));
            weighed.saturating_add(error[side] + self.constant)
        };
        let (low, high) = (*inputs.start(), *inputs.end());
        let least = end(0, high, low).saturating_add(ONE - 1) >> FRACTION;
        let cannot_be_negative = !self.subtracts && low >= 0 && self.constant >= 0;
        (if cannot_be_negative { least.max(0) } else { least })..=end(1, low, high) >> FRACTION
    }
}

/// The numbers that `bits` bits hold.
pub fn representable(bits: usize, is_signed: bool) -> RangeInclusive<i128> {
    let low = if is_signed { -(1 << (bits - 1)) } else { 0 };
    low..=low + (1 << bits) - 1
}

fn contains(outer: &RangeInclusive<i128>, inner: &RangeInclusive<i128>) -> bool {
    outer.contains(inner.start()) && outer.contains(inner.end())
}

impl Plan {
    /// Whether nothing that matters wraps for `inputs`, if values had `bits` bits.
    pub fn holds(&self, inputs: &RangeInclusive<i128>, bits: usize) -> bool {
        let fits = |value: Value, is_signed| {
            contains(&representable(bits, is_signed), &self.extents[value].span(inputs))
        };
        let is_safe = |step: &Step| match *step {
            Step::Half { of, is_signed } => fits(of, is_signed),
            Step::Rectify(of) => fits(of, true),
            _ => true,
        };
        contains(&representable(bits, self.is_signed), inputs)
            && self.steps.iter().all(is_safe)
            && self.outputs().all(|value| fits(value, self.is_signed))
    }

    /// Grows `wanted`, or else 0, at both ends together and then at each alone.
    pub fn valid_range(
        &self,
        wanted: Option<&RangeInclusive<i128>>,
    ) -> Option<RangeInclusive<i128>> {
        let mut seeds = wanted.cloned().into_iter().chain([0..=0]);
        let mut range = seeds.find(|seed| self.holds(seed, self.bits))?;
        for (down, up) in [(1, 1), (0, 1), (1, 0)] {
            for stride in (0..=self.bits).rev().map(|bit| 1 << bit) {
                let wider = range.start() - down * stride..=range.end() + up * stride;
                range = if self.holds(&wider, self.bits) { wider } else { range };
            }
        }
        Some(range)
    }

    /// How many bits the valid range lacks to hold a byte. Twice as many if it holds only 0.
    pub fn bits_short_of_a_byte(&self) -> f64 {
        let byte = f64::from(u8::BITS);
        match self.valid_range(None).map_or(1, |range| range.end() - range.start() + 1) {
            1 => 2.0 * byte,
            numbers => (byte - (numbers as f64).log2()).max(0.0),
        }
    }

    pub fn rounding(&self) -> f64 {
        self.outputs().map(|value| self.extents[value].rounding()).fold(0.0, f64::max)
    }

    pub fn border(&self) -> usize {
        self.outputs().map(|value| self.extents[value].reach).max().unwrap_or(0)
    }

    pub fn width_warning(&self, wanted: Option<&RangeInclusive<i128>>) -> Option<Diagnostic> {
        let whole = representable(self.bits, self.is_signed);
        let usual = wanted.cloned().unwrap_or(if contains(&whole, &BYTES) { BYTES } else { whole });
        if self.holds(&usual, self.bits) {
            return None;
        }
        let valid = self.valid_range(wanted).map_or("no input is safe".to_owned(), |range| {
            format!("the result is right only for {}..{}", range.start(), range.end())
        });
        let warning = Diagnostic::warning(format!(
            "{} bits do not suffice for inputs in {}..{}: {valid}",
            self.bits,
            usual.start(),
            usual.end()
        ));
        let enough = (self.bits..i128::BITS as usize - FRACTION as usize)
            .find(|&bits| self.holds(&usual, bits));
        let remedy = enough.map_or(String::new(), |bits| format!("use {bits} bits, or "));
        Some(warning.remedy(remedy + "state the inputs' true range with --input-range"))
    }
}
