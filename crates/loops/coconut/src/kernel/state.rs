//! Values that pass from one iteration to the next, and how they can be computed in parallel.

use super::{Data, Element, Kernel, Op, Term};

#[derive(Clone, Debug)]
pub struct State {
    pub initial: Term,
    pub next: Term,
    /// The array and the word that it is, unless the compiler added it.
    pub cell: Option<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// It folds these terms with an operation, and the loop never looks at it. Each lane of each
    /// core can then keep a part.
    Reduction(Op, Vec<Term>),
    /// Any other. The last lane holds the current value.
    Recurrence,
}

impl State {
    pub fn element(&self) -> Element {
        if matches!(self.initial, Term::Int(_)) { Element::Int } else { Element::Real }
    }

    /// What each lane starts as. The first value of a sum is added once, at the end.
    pub fn first_word(&self, behaviour: &Behaviour) -> u32 {
        match behaviour {
            Behaviour::Reduction(Op::Add | Op::IntAdd, _) => 0,
            _ => self.element().encode(self.initial.known().unwrap_or(0.0)),
        }
    }
}

impl Kernel {
    pub(crate) fn behaviours(&self) -> Vec<Behaviour> {
        let uses = self.uses();
        let reduction = |state: usize| self.reduction(state, &uses).filter(|_| !self.in_order);
        (0..self.states.len()).map(|at| reduction(at).unwrap_or(Behaviour::Recurrence)).collect()
    }

    fn reduction(&self, state: usize, uses: &[usize]) -> Option<Behaviour> {
        let op = self.flow.nodes[self.states[state].next.node()?].op.clone();
        if !matches!(op, Op::Add | Op::Min | Op::Max | Op::IntAdd | Op::IntMin | Op::IntMax) {
            return None;
        }
        let (mut open, mut terms, mut found) = (vec![self.states[state].next], Vec::new(), false);
        while let Some(term) = open.pop() {
            match term.node().filter(|&node| uses[node] == 1).map(|node| &self.flow.nodes[node]) {
                Some(node) if node.op == Op::State(state) => found = true,
                Some(node) if node.op == op => open.extend(&node.operands),
                _ => terms.push(term),
            }
        }
        found.then_some(Behaviour::Reduction(op, terms))
    }

    /// Makes the states ignore the iterations that pad the loop to a multiple of `width`.
    pub(crate) fn mask_padding(&mut self, width: usize) {
        if self.iterations.is_multiple_of(width) {
            return;
        }
        let index = self.flow.apply(Op::Index, &[]);
        let real = self.flow.apply(Op::IntLess, &[index, Term::Int(self.iterations as i32)]);
        for (at, behaviour) in self.behaviours().into_iter().enumerate() {
            let State { initial, next, cell } = self.states[at];
            let old = self.flow.apply(Op::State(at), &[]);
            let Behaviour::Reduction(op, terms) = behaviour else {
                if cell.is_some_and(|(array, _)| self.arrays[array].role == super::Role::Output) {
                    self.states[at].next = self.flow.apply(Op::Select, &[real, next, old]);
                }
                continue;
            };
            let neutral = if matches!(op, Op::Add | Op::IntAdd) { Term::Int(0) } else { initial };
            let total = terms.into_iter().reduce(|a, b| self.flow.apply(op.clone(), &[a, b]));
            let masked = self.flow.apply(Op::Select, &[real, total.unwrap_or(neutral), neutral]);
            self.states[at].next = self.flow.apply(op, &[old, masked]);
        }
    }

    /// Writes each state's last value to its cell. `lanes` gives its words on all cores, in order.
    pub(crate) fn collect_states(&self, data: &mut Data, lanes: impl Fn(usize) -> Vec<u32>) {
        for (at, (state, behaviour)) in self.states.iter().zip(self.behaviours()).enumerate() {
            let Some((array, word)) = state.cell else { continue };
            let mut parts = lanes(at).into_iter().map(|word| state.element().decode(word));
            let value = match behaviour {
                Behaviour::Recurrence => parts.next_back(),
                Behaviour::Reduction(op, _) => parts
                    .try_fold(state.initial.known().unwrap_or(0.0), |a, b| op.evaluate(&[a, b])),
            };
            data[array][word] = state.element().encode(value.unwrap_or(0.0));
        }
    }
}
