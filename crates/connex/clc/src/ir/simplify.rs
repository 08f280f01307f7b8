//! The operations of a graph, each with the identities that make it simpler.

use planish_cfront::BinaryOp::{self, Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};

use super::{FloatOp, Graph, Kind, Op, SIZE, TRUTH, UnaryOp, Value};

impl Graph {
    pub fn convert(&mut self, value: Value, to: Kind) -> Value {
        let from = self.kind(value);
        match self.op(value) {
            _ if from == to => value,
            Op::Unary(UnaryOp::Convert, inner)
                if to.bits <= from.bits || self.range(inner).fits(from) =>
            {
                self.convert(inner, to)
            }
            _ => self.node(Op::Unary(UnaryOp::Convert, value), to),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value, to: Kind) -> Value {
        self.node(Op::Unary(op, value), to)
    }

    /// As in OpenCL, a shift's count is taken modulo the width.
    pub fn binary(&mut self, op: BinaryOp, left: Value, mut right: Value) -> Value {
        let kind = self.kind(left);
        if matches!(op, Shl | Shr) {
            let count = self.convert(right, TRUTH);
            right = self.with(And, count, i64::from(kind.bits - 1));
        }
        let order = |value: Value| (self.as_constant(value).is_some(), value);
        let swaps = matches!(op, Add | Mul | And | Or | Xor) && order(right) < order(left);
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        let simpler = match self.as_constant(right) {
            Some(known) => self.by_constant(op, left, known),
            None if left == right && matches!(op, And | Or) => Some(left),
            None if left == right && matches!(op, Sub | Xor) => Some(self.constant(kind, 0)),
            None if kind == TRUTH && self.is_negation(left, right) && matches!(op, And | Or) => {
                Some(if op == Or { Value::TRUE } else { Value::FALSE })
            }
            None => None,
        };
        simpler.unwrap_or_else(|| self.node(Op::Binary(op, left, right), kind))
    }

    /// `value op constant`.
    pub fn with(&mut self, op: BinaryOp, value: Value, constant: i64) -> Value {
        let constant = self.literal(value, constant);
        self.binary(op, value, constant)
    }

    fn by_constant(&mut self, op: BinaryOp, value: Value, known: i64) -> Option<Value> {
        let range = self.range(value);
        let is_below = |limit: i128| range.low >= 0 && range.high < limit;
        let is_power = known > 0 && known.count_ones() == 1;
        let is_mask = known >= 0 && known.wrapping_add(1) & known == 0;
        let earlier = match self.op(value) {
            Op::Binary(inner, operand, first) if inner == op => {
                Some(operand).zip(self.as_constant(first))
            }
            _ => None,
        };
        Some(match (op, known, earlier) {
            (Add | Sub | Or | Xor | Shl | Shr, 0, _) | (Mul | Div, 1, _) | (And, -1, _) => value,
            (And, ..) if is_mask && is_below(i128::from(known) + 1) => value,
            (Or, 1, _) if is_below(2) => self.literal(value, 1),
            (Rem, ..) if is_below(known.into()) => value,
            (Sub, ..) => self.with(Add, value, known.wrapping_neg()),
            (Add, _, Some((operand, first))) => self.with(Add, operand, first.wrapping_add(known)),
            (Xor, _, Some((operand, first))) => self.with(Xor, operand, first ^ known),
            (Div, ..) if is_power && range.low >= 0 => self.with(Shr, value, known.ilog2().into()),
            (Rem, ..) if is_power && range.low >= 0 => self.with(And, value, known - 1),
            _ => return None,
        })
    }

    fn is_truth(&self, value: Value) -> bool {
        let range = self.range(value);
        range.low >= 0 && range.high <= 1
    }

    fn is_negation(&self, value: Value, other: Value) -> bool {
        self.is_truth(value) && self.op(other) == Op::Binary(Xor, value, Value::TRUE)
    }

    pub fn not(&mut self, truth: Value) -> Value {
        self.with(Xor, truth, 1)
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(And, left, right)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(Or, left, right)
    }

    pub fn all(&mut self, truths: &[Value]) -> Value {
        truths.iter().fold(Value::TRUE, |all, &truth| self.and(all, truth))
    }

    /// The truths whose `and` is `truth`.
    pub fn conjuncts(&self, truth: Value) -> Vec<Value> {
        let (mut found, mut open) = (Vec::new(), vec![truth]);
        while let Some(part) = open.pop() {
            match self.op(part) {
                Op::Binary(And, a, b) if self.is_truth(a) && self.is_truth(b) => {
                    open.extend([b, a])
                }
                _ if part == Value::TRUE || found.contains(&part) => {}
                _ => found.push(part),
            }
        }
        found
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.literal(value, 0);
        self.binary(Sub, zero, value)
    }

    pub fn less(&mut self, left: Value, right: Value) -> Value {
        if left == right { Value::FALSE } else { self.node(Op::Less(left, right), TRUTH) }
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        let is_constant = self.as_constant(left).is_some();
        let (left, right) = if is_constant { (right, left) } else { (left, right) };
        match self.as_constant(right) {
            _ if left == right => Value::TRUE,
            Some(known @ (0 | 1)) if self.is_truth(left) => {
                let truth = self.convert(left, TRUTH);
                self.with(Xor, truth, known ^ 1)
            }
            _ => self.node(Op::Equal(left, right), TRUTH),
        }
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let zero = self.literal(value, 0);
        let is_zero = self.equal(value, zero);
        self.not(is_zero)
    }

    /// Whether the highest bit is set.
    pub fn top_bit(&mut self, value: Value) -> Value {
        let signed = self.convert(value, Kind { signed: true, ..self.kind(value) });
        let zero = self.literal(signed, 0);
        self.less(signed, zero)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match (self.op(condition), then, otherwise) {
            (Op::Const(0), ..) => otherwise,
            (Op::Const(_), ..) => then,
            _ if then == otherwise => then,
            (Op::Binary(Xor, inner, Value::TRUE), ..) => self.select(inner, otherwise, then),
            (_, _, Value::FALSE) if self.is_truth(then) => self.and(condition, then),
            (_, Value::TRUE, _) if self.is_truth(otherwise) => self.or(condition, otherwise),
            (_, Value::FALSE, _) | (_, _, Value::TRUE)
                if self.is_truth(then) && self.is_truth(otherwise) =>
            {
                let opposite = self.not(condition);
                if then == Value::FALSE {
                    self.and(opposite, otherwise)
                } else {
                    self.or(opposite, then)
                }
            }
            _ => self.node(Op::Select(condition, then, otherwise), self.kind(then)),
        }
    }

    pub fn minimum(&mut self, left: Value, right: Value) -> Value {
        let replaces = self.less(right, left);
        self.select(replaces, right, left)
    }

    pub fn maximum(&mut self, left: Value, right: Value) -> Value {
        let replaces = self.less(left, right);
        self.select(replaces, right, left)
    }

    /// `pointer + index * scale`.
    pub fn offset(&mut self, pointer: Value, index: Value, scale: u64) -> Value {
        if self.as_constant(index) == Some(0) {
            return pointer;
        }
        self.node(Op::Offset(pointer, index, scale as i64), SIZE)
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.constant(SIZE, bytes as i64);
        self.offset(pointer, bytes, 1)
    }

    pub fn float(&mut self, op: FloatOp, left: Value, right: Value) -> Value {
        let compares = matches!(op, FloatOp::Less | FloatOp::Equal);
        self.node(Op::Float(op, left, right), if compares { TRUTH } else { self.kind(left) })
    }

    pub fn float_negate(&mut self, value: Value) -> Value {
        self.with(Xor, value, 1 << (self.kind(value).bits - 1))
    }

    pub fn float_absolute(&mut self, value: Value) -> Value {
        self.with(And, value, (1 << (self.kind(value).bits - 1)) - 1)
    }

    pub fn float_constant(&mut self, kind: Kind, value: f64) -> Value {
        self.constant(kind, super::encode_float(kind, value))
    }
}
