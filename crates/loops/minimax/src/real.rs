//! Numbers of about 100 bits, as the unevaluated sum of two `f64`.

use std::f64::consts;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Terms of a Taylor series that give full precision for arguments up to 2.
const SERIES_TERMS: u32 = 36;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Real {
    pub high: f64,
    pub low: f64,
}

impl From<f64> for Real {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Real {
    pub const ONE: Self = Self { high: 1.0, low: 0.0 };
    pub const PI: Self = Self { high: consts::PI, low: 1.224_646_799_147_353_2e-16 };
    pub const LN_2: Self = Self { high: consts::LN_2, low: 2.319_046_813_846_299_6e-17 };

    fn exact_sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self {
            high,
            low: if high.is_finite() { (a - (high - from_b)) + (b - from_b) } else { 0.0 },
        }
    }

    pub fn abs(self) -> Self {
        if self.high < 0.0 { -self } else { self }
    }

    pub fn sqrt(self) -> Self {
        let guess = Self::from(self.high.sqrt());
        if self.high == 0.0 { guess } else { (guess + self / guess) * 0.5 }
    }

    /// e to this power, less one, for arguments up to 2.
    fn small_exp_m1(self) -> Self {
        let terms = (2..SERIES_TERMS).rev();
        self * terms.fold(Self::ONE, |sum, k| sum * self / f64::from(k) + 1.0)
    }

    pub fn exp(self) -> Self {
        if self.high.abs() > 700.0 {
            return self.high.exp().into();
        }
        let twos = (self.high / consts::LN_2).round();
        ((self - Self::LN_2 * twos).small_exp_m1() + 1.0) * twos.exp2()
    }

    pub fn ln(self) -> Self {
        let guess = Self::from((self - 1.0).high.ln_1p());
        if guess.high.abs() < 1.0 {
            let grown = guess.small_exp_m1();
            return guess + (self - 1.0 - grown) / (grown + 1.0);
        }
        let guess = Self::from(self.high.ln());
        guess + (self * (-guess).exp() - 1.0)
    }

    pub fn tanh(self) -> Self {
        let twice =
            if self.high.abs() > 50.0 { 100_f64.copysign(self.high).into() } else { self * 2.0 };
        let grown = if twice.high.abs() < 1.0 { twice.small_exp_m1() } else { twice.exp() - 1.0 };
        grown / (grown + 2.0)
    }

    pub fn sin(self) -> Self {
        let turns = (self.high / consts::PI).round();
        let reduced = self - Self::PI * turns;
        let square = reduced * reduced;
        let terms = (1..SERIES_TERMS / 2).rev().map(|k| f64::from(2 * k * (2 * k + 1)));
        let sine = reduced * terms.fold(Self::ONE, |sum, divisor| -(sum * square / divisor) + 1.0);
        if turns % 2.0 == 0.0 { sine } else { -sine }
    }

    pub fn cos(self) -> Self {
        let half = (self * 0.5).sin();
        -(half * half * 2.0) + 1.0
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<T: Into<Real>> Add<T> for Real {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (high, low) =
            (Self::exact_sum(self.high, other.high), Self::exact_sum(self.low, other.low));
        let partial = Self::exact_sum(high.high, high.low + low.high);
        Self::exact_sum(partial.high, partial.low + low.low)
    }
}

impl<T: Into<Real>> Sub<T> for Real {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl<T: Into<Real>> Mul<T> for Real {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let high = self.high * other.high;
        let error =
            self.high.mul_add(other.high, -high) + self.high * other.low + self.low * other.high;
        Self::exact_sum(high, if high.is_finite() { error } else { 0.0 })
    }
}

impl<T: Into<Real>> Div<T> for Real {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let first = self.high / other.high;
        let second = (self - other * first).high / other.high;
        Self::exact_sum(first, if second.is_finite() { second } else { 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_agree_with_the_hosts_and_meet_identities_far_below_its_precision() {
        for value in [1e-9, 0.2, 0.9, 1.1, 3.0, 40.0] {
            let x = Real::from(value);
            let ours = [x.sin(), x.cos(), x.exp(), x.ln(), x.tanh(), x.sqrt()];
            let hosts = [f64::sin, f64::cos, f64::exp, f64::ln, f64::tanh, f64::sqrt];
            for (ours, host) in ours.into_iter().zip(hosts) {
                assert!((ours.high / host(value) - 1.0).abs() < 1e-15, "{value}");
            }
            assert!((x.sin() * x.sin() + x.cos() * x.cos() - 1.0).high.abs() < 1e-28);
            assert!((x.ln().exp() / x - 1.0).high.abs() < 1e-28);
        }
    }
}
