//! The constructors of values. They fold constants and give each idiom one form, so that later
//! passes see a minimum, a magnitude or an offset however it was written.

use super::graph::{Binary, Graph, Kind, Op, Unary, Value};
use super::range::Range;
use super::scalar::apply;

impl Graph {
    pub fn convert(&mut self, value: Value, kind: Kind) -> Value {
        self.unary(Unary::Convert, value, kind)
    }

    pub fn unary(&mut self, op: Unary, a: Value, kind: Kind) -> Value {
        let from = self.kind(a);
        match (op, self.op(a), from, kind) {
            (Unary::Convert | Unary::Reinterpret, ..) if from == kind => a,
            (Unary::Reinterpret, _, Kind::Int(_), Kind::Int(_)) => self.convert(a, kind),
            (
                Unary::Convert,
                Op::Unary(Unary::Convert, inner),
                Kind::Int(middle),
                Kind::Int(to),
            ) if matches!(self.kind(inner), Kind::Int(_))
                && (to.bits <= middle.bits || self.unconverted(a) != a) =>
            {
                self.convert(inner, kind)
            }
            (Unary::Convert, Op::Unary(Unary::Convert, inner), Kind::Float(middle), _) if matches!(self.kind(inner), Kind::Float(first) if first < middle) => {
                self.convert(inner, kind)
            }
            _ => self.fold(Op::Unary(op, a), kind),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        use Binary::{Add, And, Equal, Less, Max, Min, Mul, Or, Xor};
        let kind = if matches!(op, Equal | Less) { Kind::INT } else { self.kind(a) };
        if self.kind(a).is_float() {
            return self.fold(Op::Binary(op, a, b), kind);
        }
        let commutes = matches!(op, Add | Mul | And | Or | Xor | Min | Max | Equal);
        let rank = |value| (self.known(value).is_some(), value);
        let swap = commutes && self.kind(a) != Kind::Pointer && rank(a) > rank(b);
        let (a, b) = if swap { (b, a) } else { (a, b) };
        self.identity(op, a, b).unwrap_or_else(|| self.fold(Op::Binary(op, a, b), kind))
    }

    /// `a op b` for a known `b` of the same type.
    pub fn with_constant(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let kind = if self.kind(a) == Kind::Pointer { Kind::LONG } else { self.kind(a) };
        let b = self.constant(kind, b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.with_constant(Binary::Xor, condition, 1)
    }

    /// 1 if `value` is not zero, else 0.
    pub fn test(&mut self, value: Value) -> Value {
        if self.range(value).within(Range::CONDITION) {
            return self.convert(value, Kind::INT);
        }
        let zero = self.constant(self.kind(value), 0);
        let equal = self.binary(Binary::Equal, value, zero);
        self.not(equal)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let kind = self.kind(then);
        if let Some(positive) = self.negated(condition) {
            return self.select(positive, otherwise, then);
        }
        match (self.known(condition), self.op(then), self.op(otherwise)) {
            (Some(0), ..) => otherwise,
            (Some(_), ..) => then,
            _ if then == otherwise => then,
            (_, Op::Select(same, inner, _), _) if same == condition => {
                self.select(condition, inner, otherwise)
            }
            (_, _, Op::Select(same, _, inner)) if same == condition => {
                self.select(condition, then, inner)
            }
            (_, Op::Const(1), Op::Const(0)) if !kind.is_float() => self.convert(condition, kind),
            _ => match self.idiom(condition, then, otherwise) {
                Some(value) => self.convert(value, kind),
                None => self.fold(Op::Select(condition, then, otherwise), kind),
            },
        }
    }

    /// The minimum, maximum or magnitude that a selection spells out.
    fn idiom(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let Op::Binary(Binary::Less, a, b) = self.op(condition) else { return None };
        let (Kind::Int(_), Kind::Int(_)) = (self.kind(a), self.kind(then)) else { return None };
        let kind = self.kind(then);
        let zero = self.constant(self.kind(a), 0);
        let (up, down) = (self.binary(Binary::Sub, b, a), self.binary(Binary::Sub, a, b));
        let arms = [then, otherwise];
        let is_difference = a == zero || b == zero || self.range(up) != Range::of(self.kind(a));
        if arms == [a, b].map(|value| self.convert(value, kind)) {
            Some(self.binary(Binary::Min, a, b))
        } else if arms == [b, a].map(|value| self.convert(value, kind)) {
            Some(self.binary(Binary::Max, a, b))
        } else if is_difference
            && self.kind(a).bits().signed
            && arms == [up, down].map(|value| self.convert(value, kind))
        {
            Some(self.unary(Unary::Absolute, if a == zero { up } else { down }, self.kind(a)))
        } else {
            None
        }
    }

    /// The condition that `value` is the opposite of.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let Op::Binary(Binary::Xor, inner, one) = self.op(value) else { return None };
        (self.known(one) == Some(1) && self.range(inner).within(Range::CONDITION)).then_some(inner)
    }

    fn identity(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::{Add, And, Div, Max, Min, Mul, Or, Shl, Shr, Sub, Xor};
        let (left, right) = (self.range(a), self.range(b));
        Some(match (op, self.op(a), self.known(b)) {
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
            (And | Or | Min | Max, ..) if a == b => a,
            (And, _, Some(1)) if left.within(Range::CONDITION) => a,
            (Or, _, Some(1)) if left.within(Range::CONDITION) => b,
            (Min, ..) if left.most <= right.least => a,
            (Max, ..) if left.least >= right.most => a,
            (Sub, _, Some(known)) => self.with_constant(Add, a, known.wrapping_neg()),
            (Add | Xor, Op::Binary(inner_op, inner, first), Some(_))
                if inner_op == op && self.known(first).is_some() =>
            {
                let both = self.binary(op, first, b);
                self.binary(op, inner, both)
            }
            _ => return None,
        })
    }

    fn fold(&mut self, op: Op, kind: Kind) -> Value {
        if op.operands().all(|operand| self.known(operand).is_some()) {
            let result = apply(self, op, kind, |operand| self.known(operand).unwrap_or(0));
            return self.constant(kind, result);
        }
        if let Some(narrowed) = self.narrowed(op, kind) {
            return narrowed;
        }
        let value = self.intern(op, kind);
        match self.range(value) {
            Range { least, most } if least == most => self.constant(kind, least as i64),
            _ => value,
        }
    }
}
