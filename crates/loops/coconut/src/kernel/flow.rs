//! What one iteration computes, as a graph of scalar operations with no target in mind.
//!
//! Equal nodes are shared, and constants are folded in `f64`. Nodes come after their operands.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::Op;

/// A constant, or the node with this number. A truth value is the integer -1 or 0.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Real(f64),
    Int(i32),
    Node(usize),
}

impl Term {
    pub fn known(self) -> Option<f64> {
        match self {
            Self::Real(real) => Some(real),
            Self::Int(int) => Some(int.into()),
            Self::Node(_) => None,
        }
    }

    pub fn node(self) -> Option<usize> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    fn key(self) -> (u8, u64) {
        match self {
            Self::Real(real) => (0, real.to_bits()),
            Self::Int(int) => (1, int as u64),
            Self::Node(node) => (2, node as u64),
        }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub operands: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    known: FxHashMap<Node, usize>,
}

impl Flow {
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        let constants: Option<Vec<f64>> = operands.iter().map(|term| term.known()).collect();
        if let Some(value) = constants.and_then(|constants| op.evaluate(&constants))
            && op != Op::Select
        {
            return if op.gives_integer() { Term::Int(value as i32) } else { Term::Real(value) };
        }
        if let Some(simpler) = self.simplify(&op, operands) {
            return simpler;
        }
        let node = Node { op, operands: operands.to_vec() };
        Term::Node(*self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        }))
    }

    /// The operands of `term`, if it applies `op`.
    pub fn operands_of(&self, term: Term, op: &Op) -> Option<&[Term]> {
        let node = &self.nodes[term.node()?];
        (node.op == *op).then_some(&node.operands)
    }

    fn simplify(&mut self, op: &Op, operands: &[Term]) -> Option<Term> {
        use Term::{Int, Real};
        let negated = |term: Term| self.operands_of(term, &Op::Negate).map(|inner| inner[0]);
        Some(match (op, operands) {
            (Op::Add | Op::Mul | Op::IntAdd | Op::IntMul, &[a @ (Real(_) | Int(_)), b]) => {
                self.apply(op.clone(), &[b, a])
            }
            (Op::Select, &[Int(condition), a, b]) => {
                if condition != 0 {
                    a
                } else {
                    b
                }
            }
            (Op::Add | Op::Sub, &[a, Real(0.0)]) | (Op::Mul, &[a, Real(1.0)]) => a,
            (Op::IntAdd, &[a, Int(0)]) | (Op::ShiftLeft(0) | Op::ShiftRight(0), &[a]) => a,
            (Op::Mul, &[_, zero @ Real(0.0)]) | (Op::IntMul, &[_, zero @ Int(0)]) => zero,
            (Op::Mul, &[a, Real(-1.0)]) | (Op::Sub, &[Real(0.0), a]) => {
                self.apply(Op::Negate, &[a])
            }
            (Op::Negate, &[a]) => negated(a)?,
            (Op::Add, &[a, b]) if negated(b).is_some() => self.apply(Op::Sub, &[a, negated(b)?]),
            (Op::Add, &[a, b]) => self.apply(Op::Sub, &[b, negated(a)?]),
            (Op::Sub, &[a, b]) => self.apply(Op::Add, &[a, negated(b)?]),
            (Op::Div, &[a, Real(b)]) if b.is_normal() && b.to_bits() << 12 == 0 => {
                self.apply(Op::Mul, &[a, Real(b.recip())])
            }
            (Op::IntSub, &[a, Int(b)]) => self.apply(Op::IntAdd, &[a, Int(b.wrapping_neg())]),
            (Op::IntMul, &[a, Int(b)]) if b > 0 && b.count_ones() == 1 => {
                self.apply(Op::ShiftLeft(b.ilog2() as u8), &[a])
            }
            (Op::IntAdd, &[a, Int(b)]) => {
                let &[base, Int(offset)] = self.operands_of(a, &Op::IntAdd)? else { return None };
                self.apply(Op::IntAdd, &[base, Int(offset.wrapping_add(b))])
            }
            _ => return None,
        })
    }

    /// An integer term as a base and a constant added to it.
    pub fn split_offset(&self, term: Term) -> (Term, i32) {
        match (term, self.operands_of(term, &Op::IntAdd)) {
            (Term::Int(offset), _) => (Term::Int(0), offset),
            (_, Some(&[base, Term::Int(offset)])) => (base, offset),
            _ => (term, 0),
        }
    }

    /// An integer term as `stride * n + offset`, if it is a short expression of that form.
    pub fn affine(&self, term: Term) -> Option<(i64, i64)> {
        const MOST_DEPTH: u32 = 12;
        self.affine_within(term, MOST_DEPTH)
    }

    fn affine_within(&self, term: Term, depth: u32) -> Option<(i64, i64)> {
        let Term::Node(node) = term else { return Some((0, term.known()? as i64)) };
        let Node { op, operands } = &self.nodes[node];
        let operand = |at: usize| self.affine_within(operands[at], depth.checked_sub(1)?);
        let (stride, offset) = match *op {
            Op::Index => (1, 0),
            Op::IntAdd => operand(0).zip(operand(1)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?,
            Op::IntSub => operand(0).zip(operand(1)).map(|(a, b)| (a.0 - b.0, a.1 - b.1))?,
            Op::ShiftLeft(bits) => operand(0).map(|a| (a.0 << bits, a.1 << bits))?,
            Op::IntMul => {
                let (a, factor) = (operand(0)?, operands[1].known()? as i64);
                (a.0 * factor, a.1 * factor)
            }
            _ => return None,
        };
        (stride.abs().max(offset.abs()) <= i32::MAX.into()).then_some((stride, offset))
    }

    /// How often each node is read on the way to `roots`, which count as readers.
    pub fn uses(&self, roots: impl IntoIterator<Item = Term>) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        roots.into_iter().filter_map(Term::node).for_each(|node| uses[node] += 1);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if uses[index] > 0 {
                node.operands
                    .iter()
                    .filter_map(|term| term.node())
                    .for_each(|node| uses[node] += 1);
            }
        }
        uses
    }
}
