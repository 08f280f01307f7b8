//! What operations give on constants.

use half::f16;
use planish_cfront::{BinaryOp, FloatType};

use super::{FloatOp, Graph, Kind, Op, UnaryOp};

fn format(kind: Kind) -> FloatType {
    if kind.bits == 16 { FloatType::Half } else { FloatType::Single }
}

pub(crate) fn decode_float(kind: Kind, bits: i64) -> f64 {
    match format(kind) {
        FloatType::Half => f16::from_bits(bits as u16).to_f64(),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The bits of the nearest float.
pub(crate) fn encode_float(kind: Kind, value: f64) -> i64 {
    match format(kind) {
        FloatType::Half => f16::from_f64(FloatType::Half.round(value)).to_bits().into(),
        _ => (value as f32).to_bits().into(),
    }
}

/// The integer that memory holds in these bytes.
#[inline(always)]
pub(crate) fn from_bytes(kind: Kind, bytes: &[u8]) -> i64 {
    kind.wrap(bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte)))
}

#[inline(always)]
pub(crate) fn integer_less(kind: Kind, a: i64, b: i64) -> bool {
    if kind.signed { a < b } else { (a as u64) < b as u64 }
}

impl UnaryOp {
    #[inline]
    pub fn apply(self, from: Kind, to: Kind, value: i64) -> i64 {
        let bits = Kind { signed: false, ..from }.wrap(value);
        to.wrap(match self {
            Self::Convert | Self::Rotate(_) => value,
            Self::CountOnes => bits.count_ones().into(),
            Self::BitLength => (64 - bits.leading_zeros()).into(),
            Self::IntegerToFloat if from.signed => encode_float(to, (value as f32).into()),
            Self::IntegerToFloat => encode_float(to, (value as u64 as f32).into()),
            Self::FloatToFloat => encode_float(to, decode_float(from, value)),
            Self::FloatToInteger => match decode_float(from, value) {
                real if real.abs() < -f64::from(i32::MIN) => real as i64,
                _ => i32::MIN.into(),
            },
        })
    }
}

impl Graph {
    /// The result of `op`, if all its operands are constants.
    pub(super) fn fold(&self, op: Op, kind: Kind) -> Option<i64> {
        let known = |value| self.as_constant(value);
        Some(match op {
            Op::Unary(op, a) => op.apply(self.kind(a), kind, known(a)?),
            Op::Binary(op, a, b) => op.on_ints(kind, known(a)?, known(b)?).unwrap_or(0),
            Op::Less(a, b) => integer_less(self.kind(a), known(a)?, known(b)?).into(),
            Op::Equal(a, b) => (known(a)? == known(b)?).into(),
            Op::Offset(a, b, scale) => known(a)?.wrapping_add(known(b)?.wrapping_mul(scale)),
            Op::Float(op, a, b) => {
                let from = self.kind(a);
                let (a, b) = (decode_float(from, known(a)?), decode_float(from, known(b)?));
                let round = |op: BinaryOp| encode_float(from, op.on_floats(format(from), a, b));
                match op {
                    FloatOp::Add => round(BinaryOp::Add),
                    FloatOp::Multiply => round(BinaryOp::Mul),
                    FloatOp::Divide => round(BinaryOp::Div),
                    FloatOp::Less => (a < b).into(),
                    FloatOp::Equal => (a == b).into(),
                }
            }
            _ => return None,
        })
    }
}
