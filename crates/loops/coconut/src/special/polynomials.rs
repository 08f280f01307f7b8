//! The polynomials of the built-in functions, each fitted on first use for least relative error.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, SQRT_2};
use std::sync::{LazyLock, OnceLock};

use planish_minimax::{Layout, Piecewise, Precision, Real, Request, polynomial};

use super::{Accuracy, TANH_LIMIT};
use crate::Target;

type Coefficients = LazyLock<Vec<f64>>;

/// How far past its ideal range a reduced angle can be, as the quotient by pi is inexact.
const ANGLE_EXCESS: f64 = 0.045;

/// The share of its tier that the table of tanh may use, as that must hold for every input.
const TANH_SHARE: f64 = 0.9;

/// P in `sin r = r + r^3 P(r^2)`, up to a quarter turn and up to an eighth.
pub static SINE: Coefficients = LazyLock::new(|| sine(PI / 2.0 + ANGLE_EXCESS, 4));
pub static SHORT_SINE: Coefficients = LazyLock::new(|| sine(PI / 4.0 + ANGLE_EXCESS, 3));

/// P in `cos r = 1 + r^2 P(r^2)`, up to an eighth of a turn.
pub static SHORT_COSINE: Coefficients = LazyLock::new(|| {
    polynomial((0.0, (PI / 4.0 + ANGLE_EXCESS).powi(2)), 4, Precision::Single, |square| {
        let cosine = square.sqrt().cos();
        ((cosine - 1.0) / square, square / cosine)
    })
});

/// P in `exp r = 1 + r P(r)`, for each accuracy.
pub static EXP: [Coefficients; 2] = [LazyLock::new(|| exp(5)), LazyLock::new(|| exp(6))];

/// P in `log(1 + f) = f + f^2 P(f)`, for each accuracy.
pub static LOG: [Coefficients; 2] = [LazyLock::new(|| log(8)), LazyLock::new(|| log(9))];

fn sine(reach: f64, count: usize) -> Vec<f64> {
    polynomial((0.0, reach * reach), count, Precision::Single, |square| {
        let r = square.sqrt();
        ((r.sin() - r) / (r * square), r * square / r.sin())
    })
}

fn exp(count: usize) -> Vec<f64> {
    let reach = LN_2 / 2.0 + 1e-4;
    polynomial((-reach, reach), count, Precision::Single, |r| ((r.exp() - 1.0) / r, r / r.exp()))
}

fn log(count: usize) -> Vec<f64> {
    polynomial((FRAC_1_SQRT_2 - 1.0, SQRT_2 - 1.0), count, Precision::Single, |f| {
        let log = (f + 1.0).ln();
        ((log - f) / (f * f), f * f / log)
    })
}

/// P in `sin(pi t) = t P(t^2)`, in `f64`, for t up to a half.
pub fn sine_of_half_turns() -> &'static [f64] {
    static FITTED: Coefficients = LazyLock::new(|| {
        polynomial((0.0, 0.251), 5, Precision::Double, |square| {
            let ratio = (Real::PI * square.sqrt()).sin() / square.sqrt();
            (ratio, Real::ONE / ratio)
        })
    });
    &FITTED
}

/// Eight segments, which one register holds, growing over four octaves.
pub fn tanh_table(target: Target, accuracy: Accuracy) -> &'static Piecewise {
    static TABLES: [[OnceLock<Piecewise>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    TABLES[target as usize][accuracy as usize].get_or_init(|| {
        let (interval, arithmetic) = ((0.0, TANH_LIMIT), target.arithmetic());
        let request = Request {
            function: &Real::tanh,
            interval,
            ulps: accuracy.ulps() * TANH_SHARE,
            arithmetic,
        };
        request.fit(Layout::new(interval, 8, 4, false), 10).expect("tanh fits eight segments")
    })
}
