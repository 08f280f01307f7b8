//! Builds each case's body, and the prologue, from the retimed graph.
//!
//! The body of iteration i runs a node of stage s for iteration i + s. A slot is a register that
//! holds, when that body starts, some value of some iteration from i on.

use planish_spu::Opcode;
use rustc_hash::FxHashMap;

use crate::dependence::MemoryOrder;
use crate::graph::{Graph, Node, Value, copy_opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Invariant(Value),
    /// A slot as the body finds it.
    Slot(usize),
    Step(usize),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub opcode: Opcode,
    pub sources: Vec<Source>,
    pub immediate: i32,
    /// For a load of a carry's first value, that value.
    pub initial: Option<Value>,
    /// The slot that takes the result.
    pub slot: Option<usize>,
    /// Steps that it comes after: earlier accesses and, once sorted, all its other predecessors.
    pub follows: Vec<usize>,
}

/// Steps come after all that they read or follow.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub steps: Vec<Step>,
    /// The step that gives the address of the next body.
    pub target: usize,
}

/// A value, and its iteration counted from the body's own.
type Instance = (Value, u32);

pub struct Bodies {
    pub invariants: Vec<Value>,
    pub slots: Vec<Instance>,
    pub stages: u32,
    pub prologue: Body,
    pub cases: Vec<Body>,
}

impl Bodies {
    pub fn build(graph: &Graph, target: Value, stages: &[u32]) -> Self {
        let results = graph.carries.iter().filter(|carry| carry.result.is_some());
        let mut slots: Vec<Instance> = results.map(|carry| (carry.value, 0)).collect();
        let last = graph.operations().map(|(value, _)| stages[value.0]).max().unwrap_or(1);
        loop {
            let known = slots.len();
            let mut build = |case| {
                let (made, body) = Default::default();
                Draft { graph, stages, case, slots: &mut slots, made, body }.finish(target, last)
            };
            let cases = (0..graph.cases()).map(Some).map(&mut build).collect();
            let prologue = build(None);
            // A slot that a later body asked for must be kept up by the earlier ones too.
            if slots.len() == known {
                let invariants = graph.invariants();
                return Self { invariants, slots, stages: last + 1, prologue, cases };
            }
        }
    }
}

struct Draft<'a> {
    graph: &'a Graph,
    stages: &'a [u32],
    /// None for the prologue, which runs all that the first body expects to be done.
    case: Option<usize>,
    slots: &'a mut Vec<Instance>,
    made: FxHashMap<Instance, usize>,
    body: Body,
}

impl Draft<'_> {
    fn finish(mut self, target: Value, last_stage: u32) -> Body {
        let mut order = MemoryOrder::default();
        for iteration in 0..=last_stage {
            for (value, operation) in self.graph.operations() {
                let stage = self.stages[value.0];
                let runs = |case| stage == iteration && operation.runs_in(case);
                if !self.case.map_or(stage > iteration, runs) {
                    continue;
                }
                let sources =
                    operation.operands.iter().map(|&v| self.source(v, iteration)).collect();
                let step = self.body.push(operation.opcode, sources, operation.immediate);
                if let Some(region) = operation.region {
                    self.body.steps[step].follows =
                        order.access(region, operation.opcode.is_store(), step);
                }
                self.made.insert((value, iteration), step);
            }
        }
        let advance = u32::from(self.case.is_some());
        self.body.target = self.made[&(target, advance)];
        let mut nexts = Vec::new();
        while let Some(&(value, iteration)) = self.slots.get(nexts.len()) {
            nexts.push(self.source(value, iteration + advance));
        }
        self.body.set_slots(nexts);
        self.body.sorted()
    }

    fn source(&mut self, value: Value, iteration: u32) -> Source {
        if let Some(&step) = self.made.get(&(value, iteration)) {
            return Source::Step(step);
        }
        match (self.graph.node(value), self.case) {
            (Node::Constant(_) | Node::Argument(_), _) => Source::Invariant(value),
            (&Node::Carry(carry), None) if iteration == 0 => {
                let step = self.body.push(Opcode::Lqa, Vec::new(), 0);
                self.body.steps[step].initial = Some(self.graph.carries[carry].initial);
                self.made.insert((value, 0), step);
                Source::Step(step)
            }
            (&Node::Carry(carry), case) if iteration > 0 && self.is_fresh(carry, iteration) => {
                self.source(self.graph.next_in(case.unwrap_or(0), carry), iteration - 1)
            }
            _ => {
                let known = self.slots.iter().position(|slot| *slot == (value, iteration));
                self.slots.extend(known.is_none().then_some((value, iteration)));
                Source::Slot(known.unwrap_or(self.slots.len() - 1))
            }
        }
    }

    /// Whether the carry gets its value for `iteration` from this body, and not from a slot.
    fn is_fresh(&self, carry: usize, iteration: u32) -> bool {
        let next = self.graph.carries[carry].next;
        self.case.is_none()
            || self.graph.is_set_by_a_case(carry)
            || !matches!(self.graph.node(next), Node::Operation(_))
            || self.stages[next.0] < iteration
    }
}

impl Body {
    fn push(&mut self, opcode: Opcode, sources: Vec<Source>, immediate: i32) -> usize {
        let follows = Vec::new();
        self.steps.push(Step { opcode, sources, immediate, initial: None, slot: None, follows });
        self.steps.len() - 1
    }

    fn copy(&mut self, source: Source) -> usize {
        let mut counts = [0, 2];
        self.steps.iter().for_each(|step| counts[step.opcode.describe().pipe as usize] += 1);
        self.push(copy_opcode(counts), vec![source], 0)
    }

    /// Makes the step behind each next value write its slot, or a copy where it cannot.
    fn set_slots(&mut self, nexts: Vec<Source>) {
        let mut writers: Vec<(usize, usize)> = Vec::new();
        for (slot, next) in nexts.into_iter().enumerate() {
            match next {
                Source::Slot(same) if same == slot => {}
                Source::Step(step) if writers.iter().all(|writer| writer.1 != step) => {
                    writers.push((slot, step));
                }
                _ => writers.push((slot, self.copy(next))),
            }
        }
        for (slot, mut writer) in writers {
            // The old value's readers go first, which they cannot if they need the new one.
            if self.depend_on(self.readers(slot).filter(|&at| at != writer).collect(), writer) {
                writer = self.copy(Source::Step(writer));
            }
            self.steps[writer].slot = Some(slot);
        }
    }

    /// All that a step must come after.
    fn predecessors(&self, at: usize) -> Vec<usize> {
        let step = &self.steps[at];
        let operands = step.sources.iter().filter_map(|source| match source {
            Source::Step(earlier) => Some(*earlier),
            _ => None,
        });
        let readers =
            step.slot.into_iter().flat_map(|slot| self.readers(slot)).filter(|&r| r != at);
        operands.chain(step.follows.iter().copied()).chain(readers).collect()
    }

    pub fn readers(&self, slot: usize) -> impl Iterator<Item = usize> {
        (0..self.steps.len())
            .filter(move |&at| self.steps[at].sources.contains(&Source::Slot(slot)))
    }

    fn depend_on(&self, mut open: Vec<usize>, wanted: usize) -> bool {
        let mut seen = vec![false; self.steps.len()];
        while let Some(step) = open.pop() {
            if !std::mem::replace(&mut seen[step], true) {
                open.extend(self.predecessors(step));
            }
        }
        seen[wanted]
    }

    fn sorted(mut self) -> Self {
        for at in 0..self.steps.len() {
            self.steps[at].follows = self.predecessors(at);
        }
        let mut new: Vec<Option<usize>> = vec![None; self.steps.len()];
        let mut steps = Vec::new();
        while steps.len() < self.steps.len() {
            for (old, step) in self.steps.iter().enumerate() {
                let follows: Option<Vec<_>> = step.follows.iter().map(|&at| new[at]).collect();
                let (None, Some(follows)) = (new[old], follows) else { continue };
                let rename = |source: &Source| match *source {
                    Source::Step(at) => Source::Step(new[at].unwrap_or(at)),
                    other => other,
                };
                let sources = step.sources.iter().map(rename).collect();
                new[old] = Some(steps.len());
                steps.push(Step { sources, follows, ..*step });
            }
        }
        Self { steps, target: new[self.target].unwrap_or(0) }
    }
}
