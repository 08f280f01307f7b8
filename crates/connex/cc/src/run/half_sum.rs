//! Finishes a sum of halves that the lanes took in their own order.

use planish_cfront::FloatType::Half;

use crate::nest::{decode_float, encode_float};

/// A half's smallest step is `2^-24`.
const STEPS_IN_ONE: f64 = (1 << 24) as f64;
const LARGEST_HALF: f64 = 65504.0;
const NEGATIVE_ZERO: i64 = 0x8000;

/// The bits of `initial` plus all terms, if every order of adding them is exact, as gcc's then
/// is. Terms are counted in steps, and `lowest_bit` is the lowest that any of them has set.
pub(super) fn finish(initial: i64, positive: i64, negative: i64, lowest_bit: i64) -> Option<i64> {
    let start = decode_float(Half, initial);
    if !start.is_finite() || initial == NEGATIVE_ZERO {
        return None;
    }
    let start = (start * STEPS_IN_ONE) as i64;
    let (positive, negative) =
        (positive.checked_add(start.max(0))?, negative.checked_sub(start.min(0))?);
    // Every partial sum is a multiple of the unit between the two totals.
    let unit = lowest_bit.min(start.trailing_zeros().into()).clamp(0, 40);
    let limit = (2048 << unit).min((LARGEST_HALF * STEPS_IN_ONE) as i64);
    let is_exact = [positive, negative].iter().all(|total| (0..=limit).contains(total));
    is_exact.then(|| encode_float(Half, (positive - negative) as f64 / STEPS_IN_ONE))
}
