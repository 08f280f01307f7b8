//! One step backwards: a goal gives way to the operands of the instruction that makes it.

use smallvec::SmallVec;

use super::zone::{Diagonal, ORIGIN, Zone};
use crate::place::Place;
use crate::program::Operation;
use crate::shapes::Term;

/// Where an operand's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It becomes a new goal.
    Fresh,
    /// It becomes a new goal, which is an input as it arrives.
    Input,
    /// It is the goal with this index.
    Live(u8),
    /// It is the step's first operand again.
    Sibling,
    /// It stands for further operands of this same instruction, which the next step names.
    Open,
}

/// How a value is held. Only raw bus steps make any but [`Storage::PLAIN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    pub in_news: bool,
    /// Whether it carries the write offset. It is then minus its term: one bus step adds the offset
    /// and negates, so this natural sign is the one that says what is left to do.
    pub dirty: bool,
}

impl Storage {
    pub const PLAIN: Self = Self { in_news: false, dirty: false };
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Its shift is from the goal's position.
    pub term: Term,
    pub storage: Storage,
    pub source: Source,
    /// Whether the instruction shifts it.
    pub floats: bool,
}

impl Operand {
    pub fn fixed(term: Term) -> Self {
        Self { term, storage: Storage::PLAIN, source: Source::Fresh, floats: false }
    }

    pub fn floating(term: Term) -> Self {
        Self { floats: true, ..Self::fixed(term) }
    }

    /// Whether it needs a general register that no goal has yet.
    pub fn takes_register(&self) -> bool {
        matches!(self.source, Source::Fresh | Source::Input) && !self.storage.in_news
    }

    pub fn is_new(&self) -> bool {
        matches!(self.source, Source::Fresh | Source::Input | Source::Open)
    }

    pub fn offset(&self) -> Place {
        self.term.transform.shift
    }
}

/// If the goal is open, the step is no instruction of its own but goes on with the last one.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub goal: u8,
    pub operation: Operation,
    /// How far the instruction may shift the operands that float.
    pub radius: u8,
    pub first: Operand,
    pub second: Option<Operand>,
}

impl Step {
    pub fn operands(&self) -> impl Iterator<Item = Operand> + Clone + use<> {
        [self.first].into_iter().chain(self.second)
    }

    /// The goal's position in a zone.
    pub fn position(&self) -> usize {
        usize::from(self.goal) + 1
    }

    /// The index after this step of another goal. The new goals follow all the old.
    pub fn renumber(&self, goal: u8) -> usize {
        usize::from(goal - u8::from(goal > self.goal))
    }

    /// Makes `after` the zone that follows `before`, which has `goals` goals. False if the
    /// operands cannot all be where their sources are.
    pub fn advance(
        &self,
        before: &Zone,
        goals: usize,
        scratch: &mut Zone,
        after: &mut Zone,
    ) -> bool {
        let floating = scratch.extend(before, self.position(), self.radius.into());
        let anchor = |operand: &Operand| if operand.floats { floating } else { self.position() };
        let others = (0..=goals).filter(|&position| position != self.position());
        let mut positions: SmallVec<[_; 16]> = others.map(|p| (p, Diagonal::default())).collect();
        for operand in self.operands() {
            let (from, offset) = (anchor(&operand), operand.offset());
            let fits = match operand.source {
                Source::Fresh | Source::Open => true,
                Source::Input => scratch.tie(from, offset, ORIGIN),
                Source::Live(goal) => scratch.tie(from, offset, usize::from(goal) + 1),
                Source::Sibling => {
                    scratch.tie(from, offset - self.first.offset(), anchor(&self.first))
                }
            };
            if !fits {
                return false;
            }
            if operand.is_new() {
                positions.push((from, offset.into()));
            }
        }
        after.select(scratch, &positions);
        true
    }
}
