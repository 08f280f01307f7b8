//! Conversions among halves, singles and integers.

use planish_connex_machine::Opcode::{Add, And, Lt, Or, Sub};

use super::{Format, Rounded, Unpacked, number, top};
use crate::backend::builder::{Builder, Word, Words, ZERO};
use crate::backend::integer::Signedness::{self, Signed, Unsigned};

impl Builder {
    /// The float nearest to an integer.
    pub fn integer_to_float(&mut self, value: &[Word], from: Signedness, to: Format) -> Rounded {
        let sign = self.fill(value, from);
        let significand = self.negate_where(sign, value);
        let magnitude = self.round_scaled(to, Unpacked { significand, exponent: ZERO }, 0);
        Rounded { value: self.with_sign(&magnitude.value, sign), ..magnitude }
    }

    /// The nearest float of another format.
    pub fn float_to_float(&mut self, value: &[Word], from: Format, to: Format) -> Rounded {
        let unpacked = self.unpack(from, value);
        let length = from.words.max(to.words);
        let wide = self.resize(&unpacked.significand, length, Unsigned);
        let payload = match to.fraction_bits.checked_sub(from.fraction_bits) {
            Some(gain) => self.shift_left_by(&wide, gain),
            None => self.shift_right_by(&wide, from.fraction_bits - to.fraction_bits, Unsigned),
        };
        let infinite = self.bitwise(Or, &payload[..to.words], &to.infinity());
        let quiet = self.bitwise(Or, &infinite, &to.quiet_bit());
        let finite = self.round_scaled(to, unpacked, from.step());
        let (special, nan) = (self.is_special(from, value), self.is_nan(from, value));
        let magnitude = self.select(special, &infinite, &finite.value);
        let magnitude = self.select(nan, &quiet, &magnitude);
        let inexact = self.binary(Or, finite.inexact, special);
        Rounded { value: self.with_sign(&magnitude, top(value)), inexact }
    }

    /// A float without its fraction, in two words. Beyond them it gives -2^31, as x86 does.
    pub fn float_to_integer(&mut self, value: &[Word], from: Format) -> Words {
        let Unpacked { significand, exponent } = self.unpack(from, value);
        let wide = self.resize(&significand, 2, Unsigned);
        let raised = self.shift_left_by(&wide, 30 - from.fraction_bits);
        let distance =
            self.binary(Sub, number(from.step() + 30 - from.fraction_bits as i32), exponent);
        let capped = self.minimum(&[distance], &[number(31)], Signed)[0];
        let count = self.binary(And, capped, number(31));
        let magnitude = self.shift_right(&raised, count, Unsigned);
        let sign = self.fill(value, Signed);
        let integer = self.negate_where(sign, &magnitude);
        let (large, special) = (self.binary(Lt, distance, ZERO), self.is_special(from, value));
        let beyond = self.binary(Or, large, special);
        self.select(beyond, &Self::constant(i32::MIN.into(), 2), &integer)
    }

    /// Rounds a magnitude of any length that counts steps of `2^-step`.
    fn round_scaled(&mut self, to: Format, magnitude: Unpacked, step: i32) -> Rounded {
        let (mut normalised, length) = self.normalise(&magnitude.significand);
        normalised.insert_many(0, to.constant(0));
        let lowered = self.shift_right_by(&normalised, 1, Unsigned);
        let (rest, kept) = lowered.split_at(lowered.len() - to.words);
        let lost = self.nonzero(rest);
        let significand = self.stick(kept.into(), lost);
        let exponent = self.binary(Add, magnitude.exponent, length);
        let offset = to.step() - step - to.fraction_bits as i32 - 1;
        let exponent = self.binary(Add, exponent, number(offset));
        self.round_any(to, &significand, exponent)
    }
}
