//! A vectorised loop: the array's kernel, and what the host does around each of its blocks.
//!
//! A *total* is a number that the host builds from the sums that the array sends.

use crate::backend::{BlockId, Kernel, Parameter};
use crate::dependence::Pair;
use crate::nest::{Carried, Extent, Load, Location, Value};

pub(crate) struct LaneKernel {
    pub kernel: Kernel,
    pub duties: Duties,
    /// For each value of the graph, whether it differs between lanes.
    pub varying: Vec<bool>,
    /// What must hold on entry.
    pub pairs: Vec<Pair>,
}

#[derive(Default)]
pub(crate) struct Duties {
    /// By [`BlockId`].
    pub blocks: Vec<BlockDuties>,
    /// By [`crate::backend::Parameter`].
    pub sources: Vec<Source>,
    /// By [`crate::backend::RepeatId`].
    pub repeats: Vec<Repeat>,
    pub accesses: Vec<Access>,
    pub totals: usize,
    /// Whether it works in half precision where gcc does not, and may find that it cannot.
    pub is_checked: bool,
    /// The total that takes each scan's value from its start, through the strips, to its result.
    pub scans: Vec<(usize, Carried)>,
}

#[derive(Default)]
pub(crate) struct BlockDuties {
    /// Done before the block is sent.
    pub actions: Vec<Action>,
    /// The accesses that the block makes, in the program's order.
    pub accesses: Vec<usize>,
    /// What becomes of each sum that it sends.
    pub sums: Vec<SumUse>,
}

/// A load or store whose address differs between lanes.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub at: Location,
    /// True for a store too if only some lanes make it.
    pub reads: bool,
    pub writes: bool,
    /// Lanes that the program does not need may have a bad address.
    pub optional: bool,
}

/// Where a parameter comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// One word of a value, taken in the strip's first lane.
    Word(Value, usize),
    /// One word of a total.
    Total(usize, usize),
    /// The row that holds one word of an access.
    Row(usize, usize),
    /// How many lanes the strip fills; after the strips, the most that any filled.
    BusyLanes,
    /// The distance in this step of a scan.
    ScanDistance,
    /// The distance to the next lane.
    One,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Load(Load),
    Require(Value),
    /// Sets a total to a value, or to zero.
    Seed(usize, Option<Value>),
    /// Sets a leaf to a total.
    Deliver(usize, Value),
    /// Sets the result of a half-precision sum from three totals, starting at this one: positive
    /// steps, negative steps, and the lowest bit of any term.
    DeliverHalfSum(usize, Carried),
}

#[derive(Clone, Copy)]
pub(crate) enum SumUse {
    /// Added to a total, as this word.
    Add(usize, usize),
    /// Replaces a total.
    Set(usize),
    /// Must be zero.
    Trouble,
}

/// How often part of a kernel runs.
#[derive(Clone)]
pub(crate) enum Repeat {
    /// Once for each strip.
    Strips,
    /// Once if the strip has idle lanes.
    Tail,
    /// Once for each power of two below the number of busy lanes.
    ScanSteps,
    /// Once if the value is not 0.
    When(Value),
    /// As an inner loop does, whose carried values here are those that the host computes.
    Inner { index: Value, guard: Option<Value>, extent: Extent, carried: Vec<Carried> },
    /// Until a total, which counts the lanes that go on, is 0.
    WhileAny { index: Value, total: usize },
}

impl Duties {
    pub fn of_block(&mut self, block: BlockId) -> &mut BlockDuties {
        self.blocks.resize_with(self.blocks.len().max(block.0 + 1), BlockDuties::default);
        &mut self.blocks[block.0]
    }

    pub fn new_total(&mut self) -> usize {
        self.totals += 1;
        self.totals - 1
    }
}

impl LaneKernel {
    pub(super) fn new(
        kernel: Kernel,
        mut duties: Duties,
        varying: Vec<bool>,
        pairs: Vec<Pair>,
    ) -> Self {
        for (number, block) in kernel.blocks.iter().enumerate() {
            let access_of = |parameter: Parameter| match duties.sources[parameter.0] {
                Source::Row(access, _) => Some(access),
                _ => None,
            };
            let mut accesses: Vec<usize> = block.parameters().filter_map(access_of).collect();
            accesses.sort_unstable();
            accesses.dedup();
            duties.of_block(BlockId(number)).accesses = accesses;
        }
        Self { kernel, duties, varying, pairs }
    }

    /// The rows of data that must be in the local store at once.
    pub fn least_rows(&self) -> usize {
        let words = |&access: &usize| self.duties.accesses[access].at.kind.words();
        let rows = self.duties.blocks.iter().map(|block| block.accesses.iter().map(words).sum());
        // A slide needs its source beside them.
        rows.max().unwrap_or(0) + 1
    }
}
