//! The host's side of the queues. Rows and instructions wait here and go in *batches*: first the
//! rows, with neighbours joined into one transfer, and then the instructions.

use planish_connex_machine::{Cause, Fault, Instruction, Machine, Opcode, hazard};

use super::{Abort, Attempt};
use crate::vectorise::SumUse;

pub(super) struct Link<'a> {
    machine: &'a mut Machine,
    pub lanes: usize,
    pub stream: Vec<Instruction>,
    /// The instruction that the array ran last.
    last: Instruction,
    /// The first row and the words of each waiting transfer.
    uploads: Vec<(usize, Vec<u16>)>,
    /// The purpose of each sum that the waiting instructions send.
    pub expected: Vec<SumUse>,
    totals: Vec<i64>,
    /// The number of the batch that is being gathered.
    pub batch: u64,
}

fn transfer_fault(cause: Cause) -> Abort {
    Abort::Machine(Fault { position: 0, cause })
}

impl<'a> Link<'a> {
    pub fn new(machine: &'a mut Machine, totals: usize) -> Self {
        Self {
            lanes: machine.config().lanes(),
            machine,
            stream: vec![Instruction::bare(Opcode::EndWhere)],
            last: Instruction::bare(Opcode::RedU),
            uploads: Vec::new(),
            expected: Vec::new(),
            totals: vec![0; totals],
            batch: 1,
        }
    }

    /// Zeroed words that go to `row` before this batch's instructions run.
    pub fn upload(&mut self, row: usize) -> &mut [u16] {
        let continues =
            |(first, words): &(usize, Vec<u16>)| first + words.len() / self.lanes == row;
        if !self.uploads.last().is_some_and(continues) {
            self.uploads.push((row, Vec::new()));
        }
        let last = self.uploads.len() - 1;
        let (start, words) = (self.uploads[last].1.len(), &mut self.uploads[last].1);
        words.resize(start + self.lanes, 0);
        &mut words[start..]
    }

    /// Sends the batch, and takes in its sums.
    pub fn flush(&mut self) -> Attempt<()> {
        if !self.uploads.is_empty() {
            self.wait_for_array()?;
        }
        for (first, words) in self.uploads.drain(..) {
            self.machine.write_rows(first, &words).map_err(transfer_fault)?;
        }
        if let (Some(&first), Some(&last)) = (self.stream.first(), self.stream.last()) {
            if hazard::between(self.last, first).is_some() {
                self.stream.insert(0, Instruction::default());
            }
            self.machine.run(&self.stream).map_err(Abort::Machine)?;
            self.last = last;
            self.stream.clear();
        }
        self.batch += 1;
        for (sum, purpose) in self.machine.take_sums().zip(self.expected.drain(..)) {
            match purpose {
                SumUse::Set(total) => self.totals[total] = sum.into(),
                SumUse::Add(total, word) => {
                    self.totals[total] =
                        self.totals[total].wrapping_add(i64::from(sum) << (16 * word));
                }
                SumUse::Trouble if sum != 0 => return Err(Abort::Trouble),
                SumUse::Trouble => {}
            }
        }
        Ok(())
    }

    /// Reads rows, once all that was sent has run.
    pub fn download(&mut self, first: usize, count: usize) -> Attempt<&[u16]> {
        self.flush()?;
        self.wait_for_array()?;
        self.machine.read_rows(first, count).map_err(transfer_fault)
    }

    /// Transfers run beside the kernel, so the host first waits for a sum from its end.
    fn wait_for_array(&mut self) -> Attempt<()> {
        if self.last.opcode != Opcode::RedU {
            self.last = Instruction::bare(Opcode::RedU);
            self.machine.run(&[self.last]).map_err(Abort::Machine)?;
            self.machine.take_sums().for_each(drop);
        }
        Ok(())
    }

    /// A total, with every sum so far in it.
    pub fn total(&mut self, total: usize) -> Attempt<i64> {
        if !self.expected.is_empty() {
            self.flush()?;
        }
        Ok(self.totals[total])
    }

    pub fn seed(&mut self, total: usize, value: i64) {
        self.totals[total] = value;
    }
}
