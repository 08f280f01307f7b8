//! What C's operators and conversions compute. The constant folder and the interpreter share it.
//!
//! Where C leaves a result undefined, it is the one that gcc's code gives on x86-64.

use crate::ast::{BinaryOp, CompareOp};
use crate::types::{FloatType, IntType};

const LARGEST_HALF: f64 = 65504.0;
const LEAST_NORMAL_HALF_EXPONENT: i64 = -14;
const HALF_FRACTION_BITS: i64 = 10;
const DOUBLE_EXPONENT_BIAS: i64 = 1023;

impl BinaryOp {
    /// The result on two integers of type `ty`, or `None` for a division by zero.
    #[inline(always)]
    pub fn on_ints(self, ty: IntType, a: i64, b: i64) -> Option<i64> {
        let count = b as u32 & u32::from(ty.bits - 1);
        Some(ty.wrap(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div | Self::Rem if b == 0 => return None,
            Self::Div if ty.signed => a.wrapping_div(b),
            Self::Rem if ty.signed => a.wrapping_rem(b),
            Self::Div => (a as u64 / b as u64) as i64,
            Self::Rem => (a as u64 % b as u64) as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << count,
            Self::Shr if ty.signed => a >> count,
            Self::Shr => (a as u64 >> count) as i64,
        }))
    }

    /// The result on two numbers of type `ty`; NaN for an operator that takes only integers.
    #[inline(always)]
    pub fn on_floats(self, ty: FloatType, a: f64, b: f64) -> f64 {
        // A double has over twice the bits of the other formats, so rounding twice is harmless.
        ty.round(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            _ => f64::NAN,
        })
    }
}

impl CompareOp {
    /// Whether `a` and `b` stand in this relation.
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
        }
    }
}

pub(crate) fn int_to_float(value: i64, from: IntType, to: FloatType) -> f64 {
    match (to, from.signed) {
        (FloatType::Single, true) => f64::from(value as f32),
        (FloatType::Single, false) => f64::from(value as u64 as f32),
        (_, true) => to.round(value as f64),
        (_, false) => to.round(value as u64 as f64),
    }
}

pub(crate) fn float_to_int(value: f64, to: IntType) -> i64 {
    let through_long = to.bits == 64 || (to.bits == 32 && !to.signed);
    let least = if through_long { i64::MIN } else { i64::from(i32::MIN) };
    if value.trunc() >= least as f64 && value < -(least as f64) {
        to.wrap(value as i64)
    } else if to.bits == 64 && !to.signed && value > 0.0 {
        value as u64 as i64
    } else {
        to.wrap(least)
    }
}

/// Rounds once. Going through `f32`, as hardware conversions do, would round twice.
pub(crate) fn round_to_half(value: f64) -> f64 {
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i64 - DOUBLE_EXPONENT_BIAS;
    let last_bit = exponent.max(LEAST_NORMAL_HALF_EXPONENT) - HALF_FRACTION_BITS;
    let quantum = f64::from_bits(((last_bit + DOUBLE_EXPONENT_BIAS) as u64) << 52);
    let rounded = (value / quantum).round_ties_even() * quantum;
    if rounded.abs() > LARGEST_HALF { f64::INFINITY.copysign(value) } else { rounded }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_to_half_agrees_with_the_half_crate_on_floats() {
        for bits in (0..=u32::MAX).step_by(4096).flat_map(|bits| [bits, bits + 1]) {
            let value = f32::from_bits(bits);
            let expected = half::f16::from_f32(value).to_f64();
            let found = round_to_half(f64::from(value));
            assert!(found.to_bits() == expected.to_bits() || value.is_nan(), "{value}");
        }
    }
}
