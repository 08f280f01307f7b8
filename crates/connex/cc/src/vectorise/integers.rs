//! Code for values, and for integer arithmetic in as few words as the ranges allow.
//!
//! Every value gets all the words of its type. Those above its range are plain extensions, and
//! the back end removes the ones that nothing reads. A byte fills its word, extended.

use planish_connex_machine::Opcode;

use super::{Lowered, Lowering, Source};
use crate::backend::{Builder, Signedness, Word, Words};
use crate::nest::{Binary, Kind, Op, Range, Unary, Value};

/// The fewest words that hold some range.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub words: usize,
    pub signedness: Signedness,
}

impl Shape {
    pub(super) fn of(range: Range) -> Self {
        let is_signed = range.least < 0;
        let bits = Range::new(0, range.most.max(!range.least).max(0)).bits() + u32::from(is_signed);
        let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
        Self { words: bits.div_ceil(16).clamp(1, 4) as usize, signedness }
    }
}

pub(super) fn signedness(kind: Kind) -> Signedness {
    if kind.bits().signed { Signedness::Signed } else { Signedness::Unsigned }
}

impl Lowering<'_> {
    /// The words of `value` in each lane.
    pub(super) fn words(&mut self, value: Value) -> Lowered<Words> {
        if let Some(known) = self.words.get(&value) {
            return Ok(known.clone());
        }
        let (kind, computed) = (self.graph.kind(value), self.compute(value)?);
        let shape = Shape::of(self.graph.range(value));
        let needed = &computed[..shape.words.min(computed.len())];
        let words = self.builder.resize(needed, kind.words(), shape.signedness);
        self.words.insert(value, words.clone());
        Ok(words)
    }

    /// At least the words that the range of `value` needs.
    fn compute(&mut self, value: Value) -> Lowered<Words> {
        let (op, kind) = (self.graph.op(value), self.graph.kind(value));
        let involves_float =
            kind.is_float() || op.operands().any(|it| self.graph.kind(it).is_float());
        let words = match op {
            Op::Const(known) => return Ok(Builder::constant(known, kind.words())),
            _ if !self.variance.varies(value) => return Ok(self.sent_by_host(value)),
            Op::Select(condition, then, otherwise) => {
                let length = Shape::of(self.graph.range(value)).words;
                let [condition, then, otherwise] =
                    [self.words(condition)?, self.words(then)?, self.words(otherwise)?];
                return Ok(self.builder.select(
                    condition[0],
                    &then[..length],
                    &otherwise[..length],
                ));
            }
            Op::Unary(Unary::Reinterpret, a) => self.words(a)?,
            Op::Unary(..) | Op::Binary(..) if involves_float => self.float_operation(value)?,
            Op::Unary(op, a) => self.integer_unary(op, a, kind)?,
            Op::Binary(op, a, b) => self.integer_binary(op, a, b, value)?,
            _ => return self.varying_leaf(value),
        };
        let may_wrap =
            self.graph.range(value) == Range::of(kind) && self.graph.unconverted(value) == value;
        Ok(if may_wrap { self.wrap_byte(words, kind) } else { words })
    }

    fn sent_by_host(&mut self, value: Value) -> Words {
        let depth = (self.graph.depth(value) + 1).saturating_sub(self.lanes.depth);
        self.host_words(self.graph.kind(value).words(), depth, |at| Source::Word(value, at))
    }

    fn varying_leaf(&mut self, leaf: Value) -> Lowered<Words> {
        if leaf == self.lanes.index {
            let (first, lane) = (self.sent_by_host(leaf), self.builder.lane_number());
            return Ok(self.builder.add(&first[..2], &[lane, Word::Const(0)]));
        }
        let waiting = self.scans.iter().position(|scan| scan.carried.current == leaf);
        let scan =
            waiting.ok_or_else(|| self.refusal("values that it carries depend on each other"))?;
        let scan = self.scans.remove(scan);
        self.scan(&scan)
    }

    /// If `kind` is a byte, extends the low half of `value` over its word.
    pub(super) fn wrap_byte(&mut self, mut value: Words, kind: Kind) -> Words {
        if kind.bytes() == 1 && kind.bits().signed {
            let raised = self.builder.unary(Opcode::Ishl, value[0], 8);
            value[0] = self.builder.unary(Opcode::Ishra, raised, 8);
        } else if kind.bytes() == 1 {
            value[0] = self.builder.binary(Opcode::And, value[0], Word::Const(0xFF));
        }
        value
    }

    fn integer_unary(&mut self, op: Unary, a: Value, kind: Kind) -> Lowered<Words> {
        let (words, shape) = (self.words(a)?, Shape::of(self.graph.range(a)));
        let narrow = &words[..shape.words];
        let (result, extension) = match (op, shape.signedness) {
            (Unary::CountOnes, _) => {
                (Words::from_slice(&[self.builder.count_ones(&words)]), Signedness::Unsigned)
            }
            (Unary::Absolute, Signedness::Signed) => {
                (self.builder.absolute(narrow), Signedness::Unsigned)
            }
            _ => (narrow.into(), shape.signedness),
        };
        Ok(self.builder.resize(&result, kind.words(), extension))
    }

    fn integer_binary(&mut self, op: Binary, a: Value, b: Value, result: Value) -> Lowered<Words> {
        let (left, right) = (self.words(a)?, self.words(b)?);
        let both = self.graph.range(a).union(self.graph.range(b));
        let Shape { words: length, signedness } = Shape::of(both);
        Ok(match op {
            Binary::Shl | Binary::Shr => self.shift(op, a, &left, right[0], b),
            Binary::Sub => self.builder.subtract(&left, &right),
            Binary::Mul if length == 1 && signedness == Signedness::Signed => {
                let product = self.builder.product(Opcode::Mult, left[0], right[0]);
                self.builder.resize(&product, left.len(), signedness)
            }
            Binary::Div | Binary::Rem => {
                let Shape { words: length, signedness } =
                    Shape::of(both.union(self.graph.range(result)));
                let bits = self.graph.range(a).bits().max(1);
                let (quotient, rest) =
                    self.builder.divide(&left[..length], &right[..length], bits, signedness);
                self.builder.resize(
                    if op == Binary::Div { &quotient } else { &rest },
                    left.len(),
                    signedness,
                )
            }
            Binary::Equal => {
                Words::from_slice(&[self.builder.equal(&left[..length], &right[..length])])
            }
            Binary::Less => Words::from_slice(&[self.builder.less(
                &left[..length],
                &right[..length],
                signedness,
            )]),
            Binary::Min | Binary::Max => {
                self.associative(op, &left[..length], &right[..length], signedness)
            }
            _ => self.associative(op, &left, &right, signedness),
        })
    }

    pub(super) fn associative(
        &mut self,
        op: Binary,
        a: &[Word],
        b: &[Word],
        signedness: Signedness,
    ) -> Words {
        match op {
            Binary::Mul => self.builder.multiply(a, b),
            Binary::Min => self.builder.minimum(a, b, signedness),
            Binary::Max => self.builder.maximum(a, b, signedness),
            Binary::And => self.builder.bitwise(Opcode::And, a, b),
            Binary::Or => self.builder.bitwise(Opcode::Or, a, b),
            Binary::Xor => self.builder.bitwise(Opcode::Xor, a, b),
            _ => self.builder.add(a, b),
        }
    }

    fn shift(&mut self, op: Binary, a: Value, words: &[Word], count: Word, b: Value) -> Words {
        let shape = Shape::of(self.graph.range(a));
        let is_narrow =
            op == Binary::Shr && shape.words == 1 && self.graph.range(b).within(Range::new(0, 15));
        let words = if is_narrow { &words[..1] } else { words };
        // Idle lanes may hold any count, and the array faults on one above 15.
        let count =
            self.builder.binary(Opcode::And, count, Word::Const(16 * words.len() as u16 - 1));
        match (op, count) {
            (Binary::Shl, Word::Const(known)) => self.builder.shift_left_by(words, known.into()),
            (Binary::Shl, _) => self.builder.shift_left(words, count),
            (_, Word::Const(known)) => {
                self.builder.shift_right_by(words, known.into(), shape.signedness)
            }
            _ => self.builder.shift_right(words, count, shape.signedness),
        }
    }
}
