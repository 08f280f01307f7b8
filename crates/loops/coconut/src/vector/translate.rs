//! Emits a kernel's nodes, stores and states as wide operations.
//!
//! A state needs its neighbour lane. A delay is one shuffle, and an integer sum a prefix sum in
//! logarithmic steps. Any other recurrence is repeated once for each lane, which is exact, because
//! each round makes one more lane right.

use super::{Code, MOST_COPIES, Machine, Wide, word};
use crate::kernel::{Behaviour, Kernel, Node, Op, Role, Term};
use crate::special::{self, Function};

struct Translator<'a, M: Machine> {
    kernel: &'a Kernel,
    code: &'a mut Code<M>,
    uses: Vec<usize>,
    values: Vec<Option<Wide<M>>>,
    /// What each state is in each lane, once that is known.
    states: Vec<Option<Wide<M>>>,
    /// The stores that are still to be emitted, each with the last node that it needs.
    waiting: Vec<(Option<usize>, usize)>,
}

/// The slot of the state, after the kernel's own, that holds the trip's first iteration.
pub fn counter_slot(kernel: &Kernel) -> usize {
    kernel.states.len()
}

/// Emits one trip. The kernel's window must have been turned into stores.
pub fn translate<M: Machine>(kernel: &Kernel, code: &mut Code<M>) {
    let last_node = |at: usize| (kernel.stores[at].terms.iter().filter_map(|t| t.node()).max(), at);
    let mut translator = Translator {
        kernel,
        code,
        uses: kernel.uses(),
        values: vec![None; kernel.flow.nodes.len()],
        states: vec![None; kernel.states.len()],
        waiting: (0..kernel.stores.len()).map(last_node).collect(),
    };
    let behaviours = kernel.behaviours();
    let mut open: Vec<_> =
        (0..behaviours.len()).filter(|&at| behaviours[at] == Behaviour::Recurrence).collect();
    loop {
        translator.evaluate(true);
        let before = open.len();
        open.retain(|&state| !translator.resolve(state));
        if open.len() == before {
            break;
        }
    }
    translator.iterate(&open);
    translator.evaluate(true);
    translator.store(usize::MAX);
    behaviours.iter().enumerate().for_each(|(state, behaviour)| translator.carry(state, behaviour));
}

impl<M: Machine> Translator<'_, M> {
    fn value(&mut self, term: Term) -> Option<Wide<M>> {
        match term {
            Term::Node(node) => self.values[node],
            constant => Some(self.code.bits(word(constant))),
        }
    }

    fn all(&mut self, terms: &[Term]) -> Option<Vec<Wide<M>>> {
        terms.iter().map(|&term| self.value(term)).collect()
    }

    /// Emits every node whose operands are known and, if those are `settled`, the stores too.
    fn evaluate(&mut self, settled: bool) {
        for (index, node) in self.kernel.flow.nodes.iter().enumerate() {
            if self.uses[index] > 0 && self.values[index].is_none() {
                self.values[index] = self.node(node);
                if settled {
                    self.store(index);
                }
            }
        }
    }

    /// Emits the stores that need no node after `node`. Storing early frees registers.
    fn store(&mut self, node: usize) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|&(last, at)| {
            let store = &self.kernel.stores[at];
            let due = last == Some(node) || node == usize::MAX;
            let Some(fields) = due.then(|| self.all(&store.terms)).flatten() else { return true };
            let is_output = self.kernel.arrays[store.array].role == Role::Output;
            self.code.store(store.array, if is_output { 0 } else { store.offset }, &fields);
            false
        });
        self.waiting = waiting;
    }

    fn node(&mut self, node: &Node) -> Option<Wide<M>> {
        let operands = self.all(&node.operands)?;
        Some(match node.op {
            Op::Index => self.index(),
            Op::State(state) => self.states[state]?,
            Op::Load { array, stride, offset } => self.code.load(array, stride, offset),
            Op::Gather { array } => {
                self.code.each(|machine, at| machine.gather(array, operands[0][at]))
            }
            Op::Lookup(ref table) => {
                let entries: Vec<_> = table.iter().map(|&entry| word(entry)).collect();
                self.code.table(operands[0], &entries)
            }
            Op::ToBits | Op::FromBits => operands[0],
            Op::Fitted(fit) => {
                special::piecewise(self.code, &self.kernel.fits[fit].table, operands[0])
            }
            Op::Special(function) => {
                let applied = |function| {
                    let wanted =
                        Node { op: Op::Special(function), operands: node.operands.clone() };
                    self.kernel
                        .flow
                        .nodes
                        .iter()
                        .zip(&self.uses)
                        .any(|(n, &uses)| uses > 0 && *n == wanted)
                };
                let paired = applied(Function::Sin) && applied(Function::Cos);
                M::special(self.code, function, paired, operands[0])
            }
            _ => self
                .fused(node, &operands)
                .unwrap_or_else(|| M::select(self.code, &node.op, &operands)),
        })
    }

    /// A sum with a product that nothing else needs, as one instruction.
    fn fused(&mut self, node: &Node, operands: &[Wide<M>]) -> Option<Wide<M>> {
        let forms = match node.op {
            Op::Add => [Op::Fma, Op::Fma],
            Op::Sub => [Op::Fms, Op::Fnma],
            _ => return None,
        };
        let (side, factors) =
            (0..2).rev().find_map(|side| Some((side, self.product(node.operands[side])?)))?;
        Some(self.code.op(forms[side].clone(), &[factors[0], factors[1], operands[1 - side]]))
    }

    fn product(&mut self, term: Term) -> Option<Vec<Wide<M>>> {
        let factors = self.kernel.flow.operands_of(term, &Op::Mul)?;
        (self.uses[term.node()?] == 1).then(|| self.all(factors))?
    }

    fn carried(&mut self, slot: usize) -> Wide<M> {
        [self.code.machine.carried(slot); MOST_COPIES]
    }

    fn index(&mut self) -> Wide<M> {
        let slot = counter_slot(self.kernel);
        let (first, width) = (self.carried(slot), self.code.width() as u32);
        let next = self.code.with_bits(Op::IntAdd, first, width);
        self.code.machine.carry(slot, next[0]);
        let numbers: Vec<_> = (0..width).collect();
        let lanes = self
            .code
            .each(|machine, copy| machine.constant(&numbers[copy * M::LANES..][..M::LANES]));
        self.code.op(Op::IntAdd, &[first, lanes])
    }

    /// Each lane's state, given what each iteration makes of it.
    fn delayed(&mut self, state: usize, next: Wide<M>) -> Wide<M> {
        let carried = self.carried(state);
        self.code
            .pick(|lane| lane.checked_sub(1).map_or((carried, M::LANES - 1), |left| (next, left)))
    }

    /// Finds a state's lanes without iteration, if all that takes is known by now.
    fn resolve(&mut self, state: usize) -> bool {
        let next = self.kernel.states[state].next;
        if let Some(next) = self.value(next) {
            self.states[state] = Some(self.delayed(state, next));
        } else if let Some(step) = self.kernel.increment(state).and_then(|term| self.value(term)) {
            let totals = self.prefix_sum(state, step);
            self.states[state] = Some(self.code.op(Op::IntSub, &[totals, step]));
            next.node().into_iter().for_each(|node| self.values[node] = Some(totals));
        }
        self.states[state].is_some()
    }

    fn prefix_sum(&mut self, state: usize, mut sums: Wide<M>) -> Wide<M> {
        let (zero, carried) = (self.code.bits(0), self.carried(state));
        for distance in (0..usize::BITS)
            .map(|bit| 1 << bit)
            .take_while(|&far| far < self.code.width())
            .collect::<Vec<_>>()
        {
            let shifted = self
                .code
                .pick(|lane| lane.checked_sub(distance).map_or((zero, lane), |at| (sums, at)));
            sums = self.code.op(Op::IntAdd, &[sums, shifted]);
        }
        let start = self.code.pick(|_| (carried, M::LANES - 1));
        self.code.op(Op::IntAdd, &[sums, start])
    }

    fn iterate(&mut self, open: &[usize]) {
        let settled = self.values.clone();
        for &state in open {
            let carried = self.carried(state);
            self.states[state] = Some(self.delayed(state, carried));
        }
        for _ in 1..if open.is_empty() { 0 } else { self.code.width() } {
            self.evaluate(false);
            for &state in open {
                let next = self.value(self.kernel.states[state].next);
                self.states[state] = next.map(|next| self.delayed(state, next));
            }
            self.values.clone_from(&settled);
        }
    }

    fn carry(&mut self, state: usize, behaviour: &Behaviour) {
        let next = match behaviour {
            Behaviour::Recurrence => self.value(self.kernel.states[state].next),
            Behaviour::Reduction(op, terms) => {
                self.all(terms).and_then(|terms| self.reduce(state, op, terms))
            }
        };
        self.code.machine.carry(state, next.expect("every state is known by now")[MOST_COPIES - 1]);
    }

    /// Folds the copies among themselves first, so that the recurrence is one instruction long.
    fn reduce(&mut self, state: usize, op: &Op, terms: Vec<Wide<M>>) -> Option<Wide<M>> {
        let total = terms.into_iter().reduce(|a, b| M::select(self.code, op, &[a, b]))?;
        let parts = total[..self.code.copies].iter().map(|&part| [part; MOST_COPIES]);
        let carried = self.carried(state);
        parts.chain([carried]).reduce(|a, b| M::select(self.code, op, &[a, b]))
    }
}
