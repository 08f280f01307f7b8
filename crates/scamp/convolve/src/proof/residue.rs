//! A polynomial's value at one fixed point, modulo a prime.
//!
//! Equal polynomials have equal residues, whatever their reach or weights. So a search that finds
//! no equal residue has missed no program.

use std::ops::{Add, Mul, Neg, Sub};

use crate::place::Place;
use crate::polynomial::Monomial;
use crate::shapes::mix;

const PRIME: u64 = (1 << 61) - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Residue(u64);

impl Residue {
    pub const ONE: Self = Self(1);
    pub const HALF: Self = Self(1 << 60);

    fn whole(number: i32) -> Self {
        Self(i64::from(number).rem_euclid(PRIME as i64) as u64)
    }

    /// The value of variable `index`: east, north, then each channel.
    fn variable(index: usize) -> Self {
        Self(mix(index as u64) % PRIME)
    }

    /// What multiplies a value when it is read from `shift` away.
    pub fn of_shift(shift: Place) -> Self {
        let along = |axis, moves: i32| {
            let step =
                if moves < 0 { Self::variable(axis).inverse() } else { Self::variable(axis) };
            step.power(moves.unsigned_abs().into())
        };
        along(0, shift.x()) * along(1, shift.y())
    }

    pub fn of(terms: &[Monomial]) -> Self {
        let value = |term: &Monomial| {
            Self::whole(term.weight)
                * Self::variable(2 + term.place.channel())
                * Self::of_shift(term.place.pixel())
        };
        terms.iter().map(value).fold(Self::default(), Add::add)
    }

    fn power(self, exponent: u64) -> Self {
        let bits = (0..u64::BITS - exponent.leading_zeros()).rev();
        bits.fold(Self::ONE, |power, bit| {
            if exponent >> bit & 1 == 1 { power * power * self } else { power * power }
        })
    }

    pub fn inverse(self) -> Self {
        self.power(PRIME - 2)
    }

    pub fn bits(self) -> u64 {
        self.0
    }
}

impl Add for Residue {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        Self(sum.min(sum.wrapping_sub(PRIME)))
    }
}

impl Sub for Residue {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self(PRIME - other.0)
    }
}

impl Neg for Residue {
    type Output = Self;

    fn neg(self) -> Self {
        Self::default() - self
    }
}

impl Mul for Residue {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = u128::from(self.0) * u128::from(other.0);
        Self(product as u64 & PRIME) + Self((product >> 61) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifting_and_halving_a_polynomial_multiply_its_residue() {
        let terms = |x, scale: i32| {
            [(0, 3), (1, -5)].map(|(y, w)| Monomial { place: Place::new(x, y), weight: w * scale })
        };
        let moved =
            Residue::of(&terms(0, 2)) * Residue::of_shift(Place::new(-2, 0)) * Residue::HALF;
        assert_eq!(moved, Residue::of(&terms(-2, 1)));
        assert_eq!(moved - moved, -Residue::default());
        assert_ne!(moved, Residue::of(&terms(2, 1)));
    }
}
