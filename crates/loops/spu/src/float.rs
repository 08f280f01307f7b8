//! The SPU's single precision: truncated, with no subnormal, infinity, NaN or negative zero.
//!
//! Every such number, and every product of two, is exact in `f64`. A sum is not, so its rounding
//! error is recovered exactly and decides which way the truncation falls.

const SIGN: u32 = 1 << 31;
const LARGEST: u32 = !SIGN;
const FRACTION: u32 = (1 << 23) - 1;
/// What turns an `f32` exponent field into an `f64` one, in `f32` position.
const REBIAS: u64 = (1023 - 127) << 23;
const EXTRA_FRACTION_BITS: u32 = 29;
/// An estimate holds a 13-bit base above a 10-bit step.
const STEP_BITS: u32 = 10;
const ESTIMATE_SCALE: f64 = 8192.0;

/// The exact value of a word.
pub fn value(word: u32) -> f64 {
    let magnitude = word & LARGEST;
    if magnitude <= FRACTION {
        return 0.0;
    }
    let bits = (u64::from(magnitude) + REBIAS) << EXTRA_FRACTION_BITS;
    f64::from_bits(bits | u64::from(word & SIGN) << 32)
}

/// The word nearest `exact` on the side of zero.
pub fn truncate(exact: f64) -> u32 {
    let magnitude = (exact.abs().to_bits() >> EXTRA_FRACTION_BITS).saturating_sub(REBIAS);
    if magnitude <= u64::from(FRACTION) {
        return 0;
    }
    magnitude.min(u64::from(LARGEST)) as u32 | if exact < 0.0 { SIGN } else { 0 }
}

/// `a + b`, truncated once.
pub(crate) fn sum(a: f64, b: f64) -> u32 {
    let rounded = a + b;
    let from_b = rounded - a;
    let error = (a - (rounded - from_b)) + (b - from_b);
    let overshot = error != 0.0 && (error < 0.0) != (rounded < 0.0);
    truncate(f64::from_bits(rounded.to_bits() - u64::from(overshot)))
}

/// `a * b + c`, as the SPU computes it.
pub fn multiply_add(a: f32, b: f32, c: f32) -> f32 {
    f32::from_bits(sum(value(a.to_bits()) * value(b.to_bits()), value(c.to_bits())))
}

/// `frest`. The line through each of the 32 intervals is our own fit, not the chip's table.
pub(crate) fn reciprocal_estimate(word: u32) -> u32 {
    let exponent = (word >> 23 & 0xff) as i32;
    let line = fitted_line(word, |m| 2.0 / m);
    let result_exponent = if exponent == 0 { 255 } else { (253 - exponent).max(0) };
    word & SIGN | (result_exponent as u32) << 23 | line
}

/// `frsqest`, fitted likewise.
pub(crate) fn root_estimate(word: u32) -> u32 {
    let exponent = (word >> 23 & 0xff) as i32;
    let scale = if exponent % 2 == 0 { 2.0 } else { 1.0 };
    let line = fitted_line(word, |m| 2.0 / (m * scale).sqrt());
    let result_exponent = if exponent == 0 { 255 } else { 126 - (exponent - 127).div_euclid(2) };
    (result_exponent as u32) << 23 | line
}

/// Base and step of the best line through `f`, over the interval of the word's top 5 fraction bits.
///
/// `fi` multiplies the step by 19 bits, of which the first also picks the interval. So an odd
/// interval starts half a step below its base.
fn fitted_line(word: u32, f: impl Fn(f64) -> f64) -> u32 {
    let interval = word >> 18 & 31;
    let at = |offset: f64| (f(1.0 + (f64::from(interval) + offset) / 32.0) - 1.0) * ESTIMATE_SCALE;
    let step = (2.0 * (at(0.0) - at(1.0))).round();
    let middle = (at(0.0) + at(1.0)) / 4.0 + at(0.5) / 2.0;
    let base = middle + step * (0.25 + f64::from(interval % 2) / 2.0);
    (base.round().min(ESTIMATE_SCALE - 1.0) as u32) << STEP_BITS | step as u32
}

/// `fi`: follows the estimate's line to the low 19 bits of `word`.
pub(crate) fn interpolate(word: u32, estimate: u32) -> u32 {
    let step = estimate & ((1 << STEP_BITS) - 1);
    let along = f64::from(word & 0x7ffff) / f64::from(1 << 19);
    let drop = value(estimate & !FRACTION) * f64::from(step) * along / ESTIMATE_SCALE;
    truncate(value(estimate - step) - drop)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    /// The same fused multiply-add in integers, for exponents close enough to fit 128 bits.
    fn integer_fma(a: u32, b: u32, c: u32) -> u32 {
        let parts = |word: u32| {
            let magnitude = i128::from(word & FRACTION | 1 << 23);
            (if word & SIGN == 0 { magnitude } else { -magnitude }, (word >> 23 & 255) as i32 - 150)
        };
        let ((a, ea), (b, eb), (c, ec)) = (parts(a), parts(b), parts(c));
        let least = ec.min(ea + eb);
        let total = ((a * b) << (ea + eb - least)) + (c << (ec - least));
        let Some(top) = total.unsigned_abs().checked_ilog2() else { return 0 };
        let fraction = (total.unsigned_abs() << (127 - top) >> 104) as u32 & FRACTION;
        u32::from(total < 0) << 31 | ((least + top as i32 + 127) as u32) << 23 | fraction
    }

    #[test]
    fn fused_multiply_add_equals_integer_arithmetic() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut word = || {
            let fraction = random.random::<u32>() << random.random_range(0..24) & FRACTION;
            random.random::<u32>() & SIGN | random.random_range(103..152) << 23 | fraction
        };
        for _ in 0..200_000 {
            let (a, b, c) = (word(), word(), word());
            assert_eq!(sum(value(a) * value(b), value(c)), integer_fma(a, b, c));
        }
    }

    #[test]
    fn the_range_ends_in_zero_and_saturation() {
        assert_eq!(value(0x7f80_0000), 2_f64.powi(128));
        assert_eq!(truncate(-1e300), u32::MAX);
        assert_eq!(truncate(-1e-39), 0);
        assert_eq!(sum(1.0, -1e-30), 1_f32.to_bits() - 1);
    }

    #[test]
    fn estimates_have_twelve_good_bits() {
        for word in (0.5_f32.to_bits()..8_f32.to_bits()).step_by(257) {
            let reciprocal = value(interpolate(word, reciprocal_estimate(word)));
            let root = value(interpolate(word, root_estimate(word)));
            assert!((reciprocal * value(word) - 1.0).abs() < 1.0 / 4096.0, "{word:x}");
            assert!((root * value(word).sqrt() - 1.0).abs() < 1.0 / 4096.0, "{word:x}");
        }
    }
}
