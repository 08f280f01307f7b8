//! Which task's result is in which register, over the whole program.

use planish_scamp_machine::{AnalogReg, BitReg};

use crate::linear::TaskId;
use crate::plan::{Bank, Plan};

const ANALOG_REGISTERS: usize = 6;
/// `R5` to `R11` are the one-bit registers with no second job.
const BIT_REGISTERS: usize = 7;
const FIRST_BIT_REGISTER: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub bank: Bank,
    pub index: u8,
}

/// The bank that has run out.
#[derive(Clone, Copy, Debug)]
pub struct Full(pub Bank);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Free,
    /// Until the end of the task that is being written.
    Scratch,
    Result(TaskId),
}

pub struct Registers {
    slots: Vec<(Slot, Content)>,
    /// The readers of each task that are still to come. A state's next value has one more.
    readers: Vec<usize>,
    /// Each state's register, with the task that must be in it at the end of the frame.
    pub homes: Vec<(Slot, TaskId)>,
}

impl Slot {
    pub fn analog(self) -> AnalogReg {
        AnalogReg::General(self.index)
    }

    pub fn bit(self) -> BitReg {
        BitReg::numbered(FIRST_BIT_REGISTER + usize::from(self.index)).expect("the chip has it")
    }
}

impl Bank {
    pub fn size(self) -> usize {
        if self == Self::Analog { ANALOG_REGISTERS } else { BIT_REGISTERS }
    }
}

impl Registers {
    pub fn new(plan: &Plan, order: &[TaskId]) -> Self {
        let slots = [Bank::Analog, Bank::Bit].into_iter().flat_map(|bank| {
            (0..bank.size() as u8).map(move |index| (Slot { bank, index }, Content::Free))
        });
        let mut readers = vec![0; plan.tasks.len()];
        let operands = order.iter().flat_map(|task| plan.tasks[*task].work.operands());
        operands
            .chain(plan.carried.iter().map(|carried| carried.1))
            .for_each(|task| readers[task] += 1);
        Self { slots: slots.collect(), readers, homes: Vec::new() }
    }

    /// Gives a state the last free register, which it holds from the start of the frame.
    pub fn settle(&mut self, bank: Bank, (state, next): (TaskId, TaskId)) -> Result<(), Full> {
        let home = self.free(bank).last().ok_or(Full(bank))?;
        self.assign(home, state);
        self.homes.push((home, next));
        Ok(())
    }

    pub fn free(&self, bank: Bank) -> impl Iterator<Item = Slot> {
        self.slots
            .iter()
            .filter(move |(slot, content)| slot.bank == bank && *content == Content::Free)
            .map(|held| held.0)
    }

    /// Every task in the bank, with its register.
    pub fn held(&self, bank: Bank) -> impl Iterator<Item = (TaskId, Slot)> {
        self.slots.iter().filter_map(move |(slot, content)| match content {
            Content::Result(task) if slot.bank == bank => Some((*task, *slot)),
            _ => None,
        })
    }

    pub fn of(&self, task: TaskId) -> Slot {
        let found = self.slots.iter().find(|(_, content)| *content == Content::Result(task));
        found.expect("an operand is made before it is read").0
    }

    pub fn readers(&self, task: TaskId) -> usize {
        self.readers[task]
    }

    /// The register that `task` had best be made in, among `choices`.
    pub fn choose(&self, task: TaskId, choices: &[Slot]) -> Option<Slot> {
        let home = self.homes.iter().find(|(home, next)| *next == task && choices.contains(home));
        home.map(|home| home.0).or(choices.first().copied())
    }

    pub fn assign(&mut self, slot: Slot, task: TaskId) {
        self.set(slot, Content::Result(task));
    }

    fn set(&mut self, slot: Slot, content: Content) {
        self.slots.iter_mut().filter(|held| held.0 == slot).for_each(|held| held.1 = content);
    }

    /// A free register for the result of `task`.
    pub fn take(&mut self, bank: Bank, task: TaskId) -> Result<Slot, Full> {
        let slot = self.choose(task, &self.free(bank).collect::<Vec<_>>()).ok_or(Full(bank))?;
        self.assign(slot, task);
        Ok(slot)
    }

    pub fn scratch(&mut self, bank: Bank) -> Result<Slot, Full> {
        let slot = self.free(bank).next().ok_or(Full(bank))?;
        self.set(slot, Content::Scratch);
        Ok(slot)
    }

    /// Ends a task that has read `operands`, and frees what nothing will read again.
    pub fn finish(&mut self, operands: &[TaskId]) {
        operands.iter().for_each(|task| self.readers[*task] -= 1);
        for (_, content) in &mut self.slots {
            if !matches!(content, Content::Result(task) if self.readers[*task] > 0) {
                *content = Content::Free;
            }
        }
    }
}
