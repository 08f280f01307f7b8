//! The pure values of a kernel. Equal nodes are one node.

use planish_cfront::BinaryOp;
use rustc_hash::FxHashMap;

use super::{FloatOp, Input, Kind, Op, Range, TRUTH, UnaryOp, Value};

/// Roughly the instructions of an emulated operation on a word. They steer unrolling.
const FLOAT_WEIGHT: usize = 100;
const DIVISION_WEIGHT: usize = 300;

#[derive(Clone, Copy)]
struct Node {
    op: Op,
    kind: Kind,
    range: Range,
    is_fixed: bool,
    is_uniform: bool,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<(Op, Kind), Value>,
    weight: usize,
    /// The places in a batch.
    pub(super) width: u16,
}

impl Graph {
    pub fn new(width: usize) -> Self {
        let (nodes, known) = Default::default();
        let mut graph = Self { nodes, known, weight: 0, width: width as u16 };
        graph.constant(TRUTH, 0);
        graph.constant(TRUTH, 1);
        graph
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn values(&self, numbers: std::ops::Range<usize>) -> impl Iterator<Item = Value> + use<> {
        numbers.map(|number| Value(number as u32))
    }

    /// An estimate of the instructions for all values so far.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn op(&self, value: Value) -> Op {
        self.nodes[value.index()].op
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.nodes[value.index()].kind
    }

    pub fn range(&self, value: Value) -> Range {
        self.nodes[value.index()].range
    }

    /// Whether `value` follows from the work-item's place and the launch alone.
    pub fn is_fixed(&self, value: Value) -> bool {
        self.nodes[value.index()].is_fixed
    }

    /// Whether `value` follows from the launch and the batch alone.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.nodes[value.index()].is_uniform
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(known) = self.op(value) { Some(known) } else { None }
    }

    pub fn constant(&mut self, kind: Kind, value: i64) -> Value {
        let value = kind.wrap(value);
        self.intern(Op::Const(value), kind, Range::point(kind, value))
    }

    /// A constant of the kind of `like`.
    pub fn literal(&mut self, like: Value, value: i64) -> Value {
        self.constant(self.kind(like), value)
    }

    pub fn input(&mut self, input: Input, kind: Kind, range: Range) -> Value {
        self.intern(Op::Input(input), kind, range)
    }

    pub fn lane(&mut self) -> Value {
        self.intern(Op::Lane, TRUTH, Range::up_to((self.width - 1).into()))
    }

    pub fn leaf(&mut self, kind: Kind) -> Value {
        self.leaf_within(kind, Range::of(kind))
    }

    pub fn leaf_within(&mut self, kind: Kind, range: Range) -> Value {
        self.push(Node { op: Op::Leaf, kind, range, is_fixed: false, is_uniform: false })
    }

    /// A node that is neither simplified nor shared.
    pub fn unshared(&mut self, op: Op, kind: Kind) -> Value {
        self.push(Node { op, kind, range: Range::of(kind), is_fixed: false, is_uniform: false })
    }

    pub(super) fn find(&self, op: Op, kind: Kind) -> Option<Value> {
        self.known.get(&(op, kind)).copied()
    }

    /// `op`, or the constant that it is known to be.
    pub(super) fn node(&mut self, op: Op, kind: Kind) -> Value {
        if let Some(known) = self.fold(op, kind) {
            return self.constant(kind, known);
        }
        match self.bounds(op, kind) {
            Range { low, high } if low == high => self.constant(kind, low as i64),
            range => self.intern(op, kind, range),
        }
    }

    fn intern(&mut self, op: Op, kind: Kind, range: Range) -> Value {
        self.find(op, kind).unwrap_or_else(|| {
            let is_fixed = op.operands().iter().all(|&operand| self.is_fixed(operand));
            let is_uniform =
                op != Op::Lane && op.operands().iter().all(|&operand| self.is_uniform(operand));
            let value = self.push(Node { op, kind, range, is_fixed, is_uniform });
            self.known.insert((op, kind), value);
            value
        })
    }

    fn push(&mut self, node: Node) -> Value {
        let each_word = match node.op {
            Op::Const(_) | Op::Unary(UnaryOp::Convert, _) => 0,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) if self.as_constant(by).is_none() => {
                DIVISION_WEIGHT
            }
            Op::Float(FloatOp::Divide, ..) => DIVISION_WEIGHT,
            Op::Float(FloatOp::Add | FloatOp::Multiply, ..)
            | Op::Unary(UnaryOp::IntegerToFloat | UnaryOp::FloatToFloat, _) => FLOAT_WEIGHT,
            _ => 2,
        };
        self.weight += each_word * usize::from(node.kind.bits.div_ceil(16));
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }
}
