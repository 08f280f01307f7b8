//! Code for floating-point values.
//!
//! gcc evaluates an expression of halves in `float`, which costs the array three times as much.
//! While no step of it rounds, half precision gives the same; so a checked kernel works in halves
//! and raises its trouble flag if a step before the last does round.

use super::integers::Shape;
use super::{Lowered, Lowering, Precision};
use crate::backend::{Format, Rounded, Signedness, Word, Words};
use crate::nest::{Binary, Kind, Op, Range, Unary, Value, decode_float, encode_float};
use planish_cfront::FloatType;

/// The integers that a half holds without a gap.
const EXACT_INTEGERS: Range = Range::new(-2048, 2048);
/// The most operations in an expression that is narrowed to halves.
const MOST_NARROWED: usize = 200;

impl Lowering<'_> {
    /// An operation with a float among its operands or as its result.
    pub(super) fn float_operation(&mut self, value: Value) -> Lowered<Words> {
        let kind = self.graph.kind(value);
        match self.graph.op(value) {
            Op::Unary(Unary::Convert, a) => self.conversion(a, kind),
            Op::Unary(op, a) => {
                let operand = self.words(a)?;
                self.sign_operation(op, &operand)
            }
            Op::Binary(op @ (Binary::Equal | Binary::Less), a, b) => {
                let (format, a, b) = if self.fits_half(a) && self.fits_half(b) {
                    (Format::HALF, self.exact_half(a)?, self.exact_half(b)?)
                } else {
                    (self.format(self.graph.kind(a))?, self.words(a)?, self.words(b)?)
                };
                Ok(Words::from_slice(&[match op {
                    Binary::Equal => self.builder.float_equal(format, &a, &b),
                    _ => self.builder.float_less(format, &a, &b),
                }]))
            }
            Op::Binary(op, a, b) => {
                let (format, a, b) = (self.format(kind)?, self.words(a)?, self.words(b)?);
                Ok(self.arithmetic(op, format, &a, &b).value)
            }
            _ => self.words(value),
        }
    }

    pub(super) fn format(&self, kind: Kind) -> Lowered<Format> {
        match kind {
            Kind::HALF => Ok(Format::HALF),
            Kind::SINGLE => Ok(Format::SINGLE),
            _ => Err(self.refusal("it computes in `double`, which the array does not emulate")),
        }
    }

    fn sign_operation(&mut self, op: Unary, operand: &[Word]) -> Lowered<Words> {
        match op {
            Unary::Negate => Ok(self.builder.float_negate(operand)),
            Unary::Absolute => Ok(self.builder.float_absolute(operand)),
            _ => Err(self.refusal("it takes a square root, which the array does not emulate")),
        }
    }

    fn arithmetic(&mut self, op: Binary, format: Format, a: &[Word], b: &[Word]) -> Rounded {
        match op {
            Binary::Add => self.builder.float_add(format, a, b),
            Binary::Sub => {
                let negated = self.builder.float_negate(b);
                self.builder.float_add(format, a, &negated)
            }
            Binary::Mul => self.builder.float_multiply(format, a, b),
            _ => self.builder.float_divide(format, a, b),
        }
    }

    fn conversion(&mut self, a: Value, to: Kind) -> Lowered<Words> {
        let from = self.graph.kind(a);
        if !from.is_float() {
            let format = self.format(to)?;
            return self.integer_as_float(a, format);
        }
        if let (Kind::HALF, Op::Binary(op, left, right)) = (to, self.graph.op(a))
            && self.fits_half(left)
            && self.fits_half(right)
        {
            let (left, right) = (self.exact_half(left)?, self.exact_half(right)?);
            return Ok(self.arithmetic(op, Format::HALF, &left, &right).value);
        }
        let (from, words) = if self.fits_half(a) && to != Kind::SINGLE {
            (Kind::HALF, self.exact_half(a)?)
        } else {
            (from, self.words(a)?)
        };
        let format = self.format(from)?;
        if to == from {
            Ok(words)
        } else if to.is_float() {
            Ok(self.builder.float_to_float(&words, format, self.format(to)?).value)
        } else if from == Kind::HALF || Range::of(to).within(Range::of(Kind::INT)) {
            let integer = self.builder.float_to_integer(&words, format);
            Ok(self.builder.resize(&integer, to.words(), Signedness::Signed))
        } else {
            Err(self.refusal("it converts `float` to a type wider than `int`"))
        }
    }

    fn integer_as_float(&mut self, integer: Value, to: Format) -> Lowered<Words> {
        let (words, shape) = (self.words(integer)?, Shape::of(self.graph.range(integer)));
        Ok(self.builder.integer_to_float(&words[..shape.words], shape.signedness, to).value)
    }

    /// Whether [`Self::exact_half`] can compile `value`.
    pub(super) fn fits_half(&self, value: Value) -> bool {
        let mut pending = vec![value];
        for _ in 0..MOST_NARROWED {
            let Some(value) = pending.pop() else { return true };
            match (self.graph.kind(value), self.graph.op(value)) {
                (Kind::HALF, _) => {}
                (Kind::Int(_), _) if self.graph.range(value).within(EXACT_INTEGERS) => {}
                (Kind::Float(format), Op::Const(bits)) if as_half(format, bits).is_some() => {}
                (
                    Kind::Float(_),
                    Op::Unary(Unary::Convert | Unary::Negate | Unary::Absolute, a),
                ) => pending.push(a),
                (Kind::Float(_), Op::Select(_, a, b)) => pending.extend([a, b]),
                (Kind::Float(_), Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b))
                    if self.precision == Precision::Checked =>
                {
                    pending.extend([a, b]);
                }
                _ => return false,
            }
        }
        false
    }

    /// `value` as a half. A lane in which it is not one raises the trouble flag.
    pub(super) fn exact_half(&mut self, value: Value) -> Lowered<Words> {
        if let Some(known) = self.halves.get(&value) {
            return Ok(known.clone());
        }
        let half = match (self.graph.kind(value), self.graph.op(value)) {
            (Kind::HALF, _) => self.words(value)?,
            (Kind::Float(format), Op::Const(bits)) => {
                Words::from_slice(&[Word::Const(as_half(format, bits).unwrap_or_default())])
            }
            (Kind::Float(_), Op::Unary(Unary::Convert, a)) => self.exact_half(a)?,
            (Kind::Float(_), Op::Unary(op, a)) => {
                let operand = self.exact_half(a)?;
                self.sign_operation(op, &operand)?
            }
            (Kind::Float(_), Op::Select(condition, a, b)) => {
                let (condition, a, b) =
                    (self.words(condition)?, self.exact_half(a)?, self.exact_half(b)?);
                self.builder.select(condition[0], &a, &b)
            }
            (Kind::Float(_), Op::Binary(op, a, b)) => {
                let (a, b) = (self.exact_half(a)?, self.exact_half(b)?);
                let Rounded { value, inexact } = self.arithmetic(op, Format::HALF, &a, &b);
                self.flag(inexact);
                self.duties.is_checked = true;
                value
            }
            _ => self.integer_as_float(value, Format::HALF)?,
        };
        self.halves.insert(value, half.clone());
        Ok(half)
    }
}

fn as_half(format: FloatType, bits: i64) -> Option<u16> {
    let number = decode_float(format, bits);
    let half = encode_float(FloatType::Half, number);
    (decode_float(FloatType::Half, half) == number).then_some(half as u16)
}
