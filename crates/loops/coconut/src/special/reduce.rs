//! Sine, cosine, exp and log, by reduction to one short interval.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::{LOG2_E, PI};

use planish_minimax::Real;

use super::polynomials::{EXP, LOG, SHORT_COSINE, SHORT_SINE, SINE};
use super::{Accuracy, SIGN, horner};
use crate::kernel::Op;
use crate::vector::{Code, Machine, Wide};

const FRACTION_BITS: u8 = 23;

/// How a machine finds the integer nearest a product, by adding a number that pushes out the rest.
pub trait Rounding: Machine {
    /// The bit at which the integer starts, in the word that [`Rounding::nearest`] gives.
    const UNIT_BIT: u8;
    /// Into how many `f32` parts pi is split. Each adds accuracy for large angles, and a rounding.
    const PI_PARTS: usize;

    /// The integer k nearest `x * scale + half / 2`: a word with its low bits, and `k - half / 2`.
    fn nearest(code: &mut Code<Self>, x: Wide<Self>, scale: f64, half: bool) -> [Wide<Self>; 2];
}

/// `x - multiple * period`, with the period in `parts` pieces.
fn remainder<M: Machine>(
    code: &mut Code<M>,
    x: Wide<M>,
    multiple: Wide<M>,
    period: Real,
    parts: usize,
) -> Wide<M> {
    let mut rest = period;
    (0..parts).fold(x, |x, _| {
        let part = f64::from(rest.high as f32);
        rest = rest - part;
        let part = code.real(part);
        code.op(Op::Fnma, &[multiple, part, x])
    })
}

fn odd_polynomial<M: Machine>(code: &mut Code<M>, coefficients: &[f64], r: Wide<M>) -> Wide<M> {
    let square = code.op(Op::Mul, &[r, r]);
    let (sum, cube) = (horner(code, coefficients, square), code.op(Op::Mul, &[square, r]));
    code.op(Op::Fma, &[sum, cube, r])
}

/// The sine, or the cosine as the sine a quarter turn on.
pub fn sine<M: Rounding>(code: &mut Code<M>, x: Wide<M>, cosine: bool) -> Wide<M> {
    let [word, half_turns] = M::nearest(code, x, PI.recip(), cosine);
    let r = remainder(code, x, half_turns, Real::PI, M::PI_PARTS);
    let sign = code.op(Op::ShiftLeft(31 - M::UNIT_BIT), &[word]);
    let signed = code.op(Op::Xor, &[r, sign]);
    odd_polynomial(code, &SINE, signed)
}

/// Both from one reduction, to an eighth of a turn, with the quadrant swapping and negating them.
pub fn sin_and_cos<M: Rounding>(code: &mut Code<M>, x: Wide<M>) -> [Wide<M>; 2] {
    let [word, quarter_turns] = M::nearest(code, x, 2.0 / PI, false);
    let r = remainder(code, x, quarter_turns, Real::PI * 0.5, M::PI_PARTS);
    let sine = odd_polynomial(code, &SHORT_SINE, r);
    let square = code.op(Op::Mul, &[r, r]);
    let cosine = horner(code, &[&[1.0], &SHORT_COSINE[..]].concat(), square);
    let later = code.with_bits(Op::IntAdd, word, 1 << M::UNIT_BIT);
    [(word, [sine, cosine]), (later, [cosine, sine])].map(|(quadrant, choices)| {
        let size = M::on_bit(code, word, M::UNIT_BIT.into(), choices);
        let shifted = code.op(Op::ShiftLeft(30 - M::UNIT_BIT), &[quadrant]);
        let sign = code.with_bits(Op::And, shifted, SIGN);
        code.op(Op::Xor, &[size, sign])
    })
}

/// `exp x` as a factor near 1, and a power of two in the form that [`Rounding::nearest`] gives.
pub fn exp_parts<M: Rounding>(code: &mut Code<M>, x: Wide<M>) -> [Wide<M>; 2] {
    let [word, twos] = M::nearest(code, x, LOG2_E, false);
    let r = remainder(code, x, twos, Real::LN_2, 2);
    let coefficients = [&[1.0], &EXP[code.accuracy as usize][..]].concat();
    [horner(code, &coefficients, r), word]
}

/// The logarithm of a positive normal number, plus `twos` times that of 2.
pub fn log<M: Machine>(code: &mut Code<M>, x: Wide<M>, twos: Option<Wide<M>>) -> Wide<M> {
    let lowest = FRAC_1_SQRT_2.to_bits();
    let shifted = code.with_bits(Op::IntSub, x, lowest);
    let exponent = code.op(Op::ShiftRight(FRACTION_BITS), &[shifted]);
    let exponent = twos.map_or(exponent, |twos| code.op(Op::IntAdd, &[exponent, twos]));
    let exponent = code.op(Op::ToReal, &[exponent]);
    let fraction = code.with_bits(Op::And, shifted, (1 << FRACTION_BITS) - 1);
    let mantissa = code.with_bits(Op::IntAdd, fraction, lowest);
    let f = code.with_real(Op::Sub, mantissa, 1.0);
    let sum = horner(code, &LOG[code.accuracy as usize], f);
    let (square, ln_2) = (code.op(Op::Mul, &[f, f]), code.real(Real::LN_2.high));
    if code.accuracy == Accuracy::Fast {
        let small = code.op(Op::Fma, &[sum, square, f]);
        return code.op(Op::Fma, &[exponent, ln_2, small]);
    }
    // The two largest terms are added first, and what that rounds away joins the small ones.
    let large = code.op(Op::Fma, &[exponent, ln_2, f]);
    let kept = code.op(Op::Fnma, &[exponent, ln_2, large]);
    let lost = code.op(Op::Sub, &[f, kept]);
    let ln_2_rest = code.real(Real::LN_2.high - f64::from(Real::LN_2.high as f32));
    let small = code.op(Op::Fma, &[exponent, ln_2_rest, lost]);
    let small = code.op(Op::Fma, &[sum, square, small]);
    code.op(Op::Add, &[large, small])
}
