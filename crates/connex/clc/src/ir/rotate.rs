//! Values of other lanes. A rotation is moved into an operation's operands where that is free.

use planish_cfront::BinaryOp;

use super::{Graph, Op, UnaryOp, Value};

/// How deep a rotation is moved. It bounds the time, and the depth of the stack.
const REACH: u32 = 8;

impl Graph {
    /// In each lane, `value` of the lane `distance` higher, round the array's end.
    pub fn rotate(&mut self, value: Value, distance: i64) -> Value {
        self.rotate_within(value, distance.rem_euclid(self.width.into()) as u16, REACH)
    }

    /// The `distance` for which `index` is `lane + distance`, in its low word.
    pub fn distance_from(&self, index: Value, lane: Value) -> Option<i64> {
        match self.op(index) {
            _ if index == lane => Some(0),
            Op::Unary(UnaryOp::Convert, inner) if self.kind(index).bits >= 16 => {
                self.distance_from(inner, lane)
            }
            Op::Binary(BinaryOp::Add, inner, step) if self.kind(index).bits >= 16 => {
                Some(self.distance_from(inner, lane)? + i64::from(self.as_constant(step)? as i16))
            }
            _ => None,
        }
    }

    /// Whether `value` can be rotated without a further cell shift.
    fn rotates_freely(&self, value: Value, distance: u16, reach: u32) -> bool {
        let shifted = Op::Unary(UnaryOp::Rotate(distance), value);
        match self.op(value) {
            Op::Unary(UnaryOp::Rotate(first), _) => first + distance == self.width,
            Op::Const(_) | Op::Input(_) | Op::Lane => true,
            _ if self.find(shifted, self.kind(value)).is_some() => true,
            Op::Leaf | Op::Float(..) => false,
            Op::Select(..) if !self.is_fixed(value) => false,
            op => {
                reach > 0
                    && op.operands().iter().all(|&it| self.rotates_freely(it, distance, reach - 1))
            }
        }
    }

    fn rotate_within(&mut self, value: Value, distance: u16, reach: u32) -> Value {
        let (kind, shifted) = (self.kind(value), Op::Unary(UnaryOp::Rotate(distance), value));
        match self.op(value) {
            _ if distance == 0 => value,
            Op::Unary(UnaryOp::Rotate(first), inner) => {
                self.rotate(inner, (first + distance).into())
            }
            _ if self.find(shifted, kind).is_some()
                || !self.rotates_freely(value, distance, reach) =>
            {
                self.node(shifted, kind)
            }
            Op::Lane => {
                let moved = self.with(BinaryOp::Add, value, distance.into());
                self.with(BinaryOp::And, moved, (self.width - 1).into())
            }
            op => {
                let mut moved = |operand| self.rotate_within(operand, distance, reach - 1);
                let op = match op {
                    Op::Unary(op, a) => Op::Unary(op, moved(a)),
                    Op::Binary(op, a, b) => Op::Binary(op, moved(a), moved(b)),
                    Op::Less(a, b) => Op::Less(moved(a), moved(b)),
                    Op::Equal(a, b) => Op::Equal(moved(a), moved(b)),
                    Op::Select(a, b, c) => Op::Select(moved(a), moved(b), moved(c)),
                    Op::Offset(a, b, scale) => Op::Offset(moved(a), moved(b), scale),
                    _ => return value,
                };
                self.node(op, kind)
            }
        }
    }
}
