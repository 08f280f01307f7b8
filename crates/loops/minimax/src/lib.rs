//! Minimax polynomials and piecewise tables, fitted in double-double arithmetic.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod piecewise;
mod real;
mod remez;

pub use piecewise::{Arithmetic, Layout, Misfit, Piecewise, Request};
pub use real::Real;
pub use remez::{Precision, polynomial};

/// The distance between neighbouring `f32` numbers at `exact`.
#[inline]
pub fn ulp(exact: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    let binade = f64::from_bits(exact.to_bits() & EXPONENT);
    let least = f64::from(f32::MIN_POSITIVE);
    f64::from(f32::EPSILON) * if binade > least { binade } else { least }
}
