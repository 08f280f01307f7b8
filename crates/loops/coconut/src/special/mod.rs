//! Special functions: range reduction, minimax polynomials and look-up, for either machine.
//!
//! What is here holds for ordinary arguments. Each target adds its own handling of the others.

mod measure;
mod polynomials;
mod reduce;

pub use measure::{Measured, measure_every_input, measure_samples};
pub use polynomials::{sine_of_half_turns, tanh_table};
pub use reduce::{Rounding, exp_parts, log, sin_and_cos, sine};

use planish_minimax::Piecewise;

use crate::kernel::{Interval, Op};
use crate::vector::{Code, Machine, Wide};

pub const SIGN: u32 = 1 << 31;
/// From here on tanh rounds to 1.
const TANH_LIMIT: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Sin,
    Cos,
    Exp,
    Log,
    Tanh,
}

/// The largest error allowed, in units in the last place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Accuracy {
    #[default]
    Fast,
    Precise,
}

impl Accuracy {
    pub fn ulps(self) -> f64 {
        match self {
            Self::Fast => 3.5,
            Self::Precise => 1.0,
        }
    }
}

impl Function {
    pub const ALL: [Self; 5] = [Self::Sin, Self::Cos, Self::Exp, Self::Log, Self::Tanh];

    pub fn name(self) -> &'static str {
        ["sin", "cos", "exp", "log", "tanh"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|function| function.name() == name)
    }

    pub fn exact(self, x: f64) -> f64 {
        [f64::sin, f64::cos, f64::exp, f64::ln, f64::tanh][self as usize](x)
    }

    /// The arguments on which its error is stated for the SPU, and sampled for AVX2.
    pub fn usual_range(self) -> Interval {
        let pi = f64::from(std::f32::consts::PI);
        match self {
            Self::Sin | Self::Cos => Interval(-pi, pi),
            Self::Exp => Interval(-80.0, 80.0),
            Self::Log => Interval(1.0 / 1_048_576.0, 1_048_576.0),
            Self::Tanh => Interval(-5.0, 5.0),
        }
    }
}

/// Horner's rule, on coefficients from the lowest power.
pub fn horner<M: Machine>(code: &mut Code<M>, coefficients: &[f64], x: Wide<M>) -> Wide<M> {
    evaluate(code, coefficients.len(), x, |code, power| code.real(coefficients[power]))
}

fn evaluate<M: Machine>(
    code: &mut Code<M>,
    count: usize,
    x: Wide<M>,
    coefficient: impl Fn(&mut Code<M>, usize) -> Wide<M>,
) -> Wide<M> {
    let highest = coefficient(code, count - 1);
    (0..count - 1).rev().fold(highest, |sum, power| {
        let term = coefficient(code, power);
        code.op(Op::Fma, &[sum, x, term])
    })
}

/// Finds the segment of `x`, looks its centre and coefficients up, and evaluates them.
pub fn piecewise<M: Machine>(code: &mut Code<M>, table: &Piecewise, x: Wide<M>) -> Wide<M> {
    let layout = table.layout;
    let (scale, offset) = (code.real(layout.scale.into()), code.real(layout.offset.into()));
    let mapped = code.op(Op::Fma, &[x, scale, offset]);
    let segment = code.op(Op::ShiftRight(layout.shift as u8), &[mapped]);
    let entry =
        |code: &mut Code<M>, column: &[f32]| code.table(segment, bytemuck::cast_slice(column));
    let centre = entry(code, &table.centres);
    let t = code.op(Op::Sub, &[x, centre]);
    let first = if table.careful { 2 } else { 0 };
    let columns = &table.coefficients[first..];
    let sum = evaluate(code, columns.len(), t, |code, power| entry(code, &columns[power]));
    if !table.careful {
        return sum;
    }
    let square = code.op(Op::Mul, &[t, t]);
    let curve = code.op(Op::Mul, &[square, sum]);
    let slope = entry(code, &table.coefficients[1]);
    let rise = code.op(Op::Fma, &[t, slope, curve]);
    let value = entry(code, &table.coefficients[0]);
    code.op(Op::Add, &[rise, value])
}

pub fn tanh<M: Machine>(code: &mut Code<M>, table: &Piecewise, x: Wide<M>) -> Wide<M> {
    let (size, limit) = (code.op(Op::Abs, &[x]), code.real(TANH_LIMIT));
    // In this order the minimum of a NaN is that NaN.
    let clamped = code.op(Op::Min, &[limit, size]);
    let result = piecewise(code, table, clamped);
    with_sign_of(code, result, x)
}

/// `value`, negated where `x` is negative.
pub fn with_sign_of<M: Machine>(code: &mut Code<M>, value: Wide<M>, x: Wide<M>) -> Wide<M> {
    let sign = code.with_bits(Op::And, x, SIGN);
    code.op(Op::Xor, &[value, sign])
}
