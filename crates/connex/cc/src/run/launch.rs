//! One run of a lane loop: the host walks its kernel, finds each block's rows, binds the
//! parameters and streams the instructions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::driver::{MOST_UNCOUNTED_PASSES, goes_on, load, passes, require};
use super::forms::Forms;
use super::journal::object_of;
use super::rows::{Key, Rows};
use super::values::{Elsewhere, Values};
use super::{Abort, Attempt, half_sum};
use crate::backend::{BlockId, Step};
use crate::dependence::uses;
use crate::nest::{Loop, Value};
use crate::vectorise::{Access, Action, LaneKernel, Repeat, Source};

/// What the checks on entry found.
pub(super) struct Layout {
    /// For each access, the bytes between lanes; without them the host gathers lane by lane.
    pub strides: Vec<Option<i64>>,
    /// The objects that the loop changes.
    stored_objects: Vec<u32>,
}

pub(super) struct Launch<'l, 'a> {
    values: &'l mut Values<'a>,
    rows: &'l mut Rows<'a>,
    lanes: &'a Loop,
    code: &'a LaneKernel,
    layout: Layout,
    range: Range<i64>,
    busy: usize,
    distance: usize,
    /// The slots of each word of each access.
    slots: Vec<[usize; 4]>,
    bound: Vec<u16>,
}

impl Layout {
    /// Nothing, if the passes of `lanes` cannot run side by side with these pointers and sizes.
    pub fn of(values: &mut Values, lanes: &Loop, code: &LaneKernel) -> Option<Self> {
        let mut forms = Forms::new(values, lanes.depth, &code.varying);
        for pair in &code.pairs {
            // A load whose object is not known yet is watched instead.
            let is_placed =
                [pair.first, pair.second].iter().all(|it| forms.object(it.address).is_some());
            if is_placed && forms.may_meet(pair) {
                return None;
            }
        }
        let stores = uses(&lanes.body).into_iter().filter(|it| it.writes).map(|it| it.at);
        let pinned = lanes.pins.iter().filter(|pin| pin.stale).map(|pin| pin.at);
        let stored_objects =
            stores.chain(pinned).map(|at| forms.object(at.address)).collect::<Option<_>>()?;
        let stride = |access: &Access| match forms.stride(access.at.address, lanes.index) {
            None if access.writes => None,
            stride => Some(stride),
        };
        let strides = code.duties.accesses.iter().map(stride).collect::<Option<_>>()?;
        Some(Self { strides, stored_objects })
    }
}

impl<'l, 'a> Launch<'l, 'a> {
    pub fn prepare(
        values: &'l mut Values<'a>,
        rows: &'l mut Rows<'a>,
        lanes: &'a Loop,
        code: &'a LaneKernel,
    ) -> Option<Self> {
        let layout = Layout::of(values, lanes, code)?;
        let (slots, bound) =
            (vec![[0; 4]; layout.strides.len()], vec![0; code.duties.sources.len()]);
        Some(Self {
            values,
            rows,
            lanes,
            code,
            layout,
            range: 0..0,
            busy: 0,
            distance: 0,
            slots,
            bound,
        })
    }

    /// Runs these passes of the loop.
    pub fn run(mut self, range: Range<i64>) -> Attempt<()> {
        self.range = range;
        for &(total, carried) in &self.code.duties.scans {
            self.rows.link.seed(total, self.values.get(carried.initial));
        }
        self.steps(&self.code.kernel.steps)?;
        let mut scans = self.code.duties.scans.iter();
        scans.try_for_each(|&(total, carried)| self.act(&Action::Deliver(total, carried.result)))
    }

    fn steps(&mut self, steps: &[Step]) -> Attempt<()> {
        steps.iter().try_for_each(|step| match step {
            Step::Block(id) => self.block(*id),
            Step::Repeat(id, body) => self.repeat(&self.code.duties.repeats[id.0], body),
        })
    }

    fn repeat(&mut self, repeat: &Repeat, body: &[Step]) -> Attempt<()> {
        match *repeat {
            Repeat::Strips => self.strips(body),
            Repeat::Tail if self.busy < self.rows.link.lanes => self.steps(body),
            Repeat::When(condition) if self.values.get(condition) != 0 => self.steps(body),
            Repeat::Tail | Repeat::When(_) => Ok(()),
            Repeat::ScanSteps => (0..self.busy.next_power_of_two().ilog2()).try_for_each(|step| {
                self.distance = 1 << step;
                self.steps(body)
            }),
            Repeat::Inner { index, guard, extent, ref carried } => {
                self.values.enter(carried);
                let is_entered = guard.is_none_or(|guard| self.values.get(guard) != 0);
                for pass in 0..if is_entered { passes(self.values, extent)? } else { 0 } {
                    self.values.begin_pass(index, pass);
                    self.steps(body)?;
                    let again = goes_on(self.values, extent, pass)?;
                    self.values.hand_on(carried);
                    if !again {
                        break;
                    }
                }
                Ok(())
            }
            Repeat::WhileAny { index, total } => self.while_any(index, total, body),
        }
    }

    fn strips(&mut self, body: &[Step]) -> Attempt<()> {
        let (Range { start, end }, width) = (self.range.clone(), self.rows.link.lanes);
        for first in (start..end).step_by(width) {
            self.busy = width.min((end - first) as usize);
            self.values.begin_pass(self.lanes.index, first);
            self.steps(body)?;
        }
        self.busy = width.min((end - start) as usize);
        Ok(())
    }

    fn while_any(&mut self, index: Value, total: usize, body: &[Step]) -> Attempt<()> {
        for pass in 0..MOST_UNCOUNTED_PASSES {
            self.values.begin_pass(index, pass);
            self.steps(body)?;
            if self.rows.link.total(total)? == 0 {
                return Ok(());
            }
        }
        Err(Abort::Unsafe)
    }

    fn block(&mut self, id: BlockId) -> Attempt<()> {
        let (block, duties) = (&self.code.kernel.blocks[id.0], &self.code.duties.blocks[id.0]);
        duties.actions.iter().try_for_each(|action| self.act(action))?;
        self.rows.begin_block();
        duties.accesses.iter().try_for_each(|&access| self.place(access))?;
        for parameter in block.parameters() {
            self.bound[parameter.0] = self.parameter(self.code.duties.sources[parameter.0])?;
        }
        block.bind(&mut self.rows.link.queues.stream, |parameter| self.bound[parameter.0]);
        self.rows.link.expected.extend_from_slice(&duties.sums);
        for &number in &duties.accesses {
            let Access { at, writes, .. } = self.code.duties.accesses[number];
            self.slots[number][..at.kind.words()]
                .iter()
                .for_each(|&slot| self.rows.commit(slot, writes));
        }
        if self.rows.link.queues.is_full() {
            self.rows.link.flush()?;
        }
        Ok(())
    }

    fn parameter(&mut self, source: Source) -> Attempt<u16> {
        Ok(match source {
            Source::Word(value, word) => (self.values.get(value) >> (16 * word)) as u16,
            Source::Total(total, word) => (self.rows.link.total(total)? >> (16 * word)) as u16,
            Source::Row(access, word) => self.rows.row(self.slots[access][word]),
            Source::BusyLanes => self.busy as u16,
            Source::ScanDistance => self.distance as u16,
            Source::One => 1,
        })
    }

    fn act(&mut self, action: &Action) -> Attempt<()> {
        let link = &mut self.rows.link;
        match *action {
            Action::Load(ref wanted) => {
                let address = self.values.get(wanted.from.address);
                self.watch(wanted.from.address, address)?;
                load(self.values, self.rows, wanted)?;
            }
            Action::Require(condition) => require(self.values.get(condition) != 0)?,
            Action::Seed(total, value) => {
                link.seed(total, value.map_or(0, |it| self.values.get(it)))
            }
            Action::Deliver(total, leaf) => {
                self.values.set(leaf, self.values.graph.kind(leaf).bits().wrap(link.total(total)?));
            }
            Action::DeliverHalfSum(first, carried) => {
                let initial = self.values.get(carried.initial);
                let sum = half_sum::finish(
                    initial,
                    link.total(first)?,
                    link.total(first + 1)?,
                    link.total(first + 2)?,
                );
                self.values.set(carried.result, sum.ok_or(Abort::Trouble)?);
            }
        }
        Ok(())
    }

    /// Stops if a pointer that was not known on entry leads into an object that the loop changes.
    fn watch(&self, value: Value, address: i64) -> Attempt<()> {
        require(!self.layout.stored_objects.contains(&object_of(address)) || !self.is_roving(value))
    }

    fn is_roving(&self, address: Value) -> bool {
        let graph = self.values.graph;
        graph.depth(graph.base(address)) >= self.lanes.depth
    }

    /// Finds the rows of an access for this strip.
    fn place(&mut self, number: usize) -> Attempt<()> {
        let access = &self.code.duties.accesses[number];
        let Some(stride) = self.layout.strides[number] else {
            let gathered = self.gather(access)?;
            for word in 0..access.at.kind.words() {
                self.slots[number][word] = self.rows.gathered(&gathered, word)?;
            }
            return Ok(());
        };
        let address = self.values.get(access.at.address);
        self.watch(access.at.address, address)?;
        // A row that is only read is filled to the last lane, so that strips of any length share it.
        let is_stored = self.layout.stored_objects.contains(&object_of(address));
        let count = if is_stored { self.busy } else { self.rows.link.lanes };
        for word in 0..access.at.kind.words() {
            let needed = Key::new(address, stride, self.busy, access.at.kind, word);
            require(access.optional || needed.is_inside(self.rows.journal.memory()))?;
            self.slots[number][word] =
                self.rows.find(Key { count: count as u16, ..needed }, access.reads)?;
        }
        Ok(())
    }

    /// What each lane loads, where the host has to work out every lane's address.
    fn gather(&mut self, access: &Access) -> Attempt<Vec<i64>> {
        let (index, first) = (self.lanes.index, self.values.get(self.lanes.index));
        let is_roving = self.is_roving(access.at.address);
        let (rows, mut setback) = (&mut *self.rows, None);
        let mut read = |address, kind| match rows.load(address, kind) {
            Ok(found) if found.is_some() || access.optional => found.unwrap_or(0),
            failure => {
                setback = Some(failure.err().unwrap_or(Abort::Unsafe));
                0
            }
        };
        let differs = |value: Value| self.code.varying[value.0];
        let mut place = Elsewhere {
            index: (index, first),
            differs: &differs,
            read: &mut read,
            known: FxHashMap::default(),
        };
        let mut gathered = Vec::new();
        for lane in 0..self.busy {
            place.index.1 = first + lane as i64;
            place.known.clear();
            let address = self.values.get_elsewhere(access.at.address, &mut place);
            require(!is_roving || !self.layout.stored_objects.contains(&object_of(address)))?;
            gathered.push((place.read)(address, access.at.kind));
        }
        setback.map_or(Ok(gathered), Err)
    }
}
