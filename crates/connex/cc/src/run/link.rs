//! The link to the array, with the totals that its sums go into.

use planish_connex_machine::Machine;

use super::{Abort, Attempt};
use crate::backend::{self, RegisterSet};
use crate::vectorise::SumUse;

pub(super) struct Link<'a> {
    pub queues: backend::Link<'a>,
    pub lanes: usize,
    /// The purpose of each sum that the waiting instructions send.
    pub expected: Vec<SumUse>,
    totals: Vec<i64>,
}

impl<'a> Link<'a> {
    pub fn new(machine: &'a mut Machine, reserved: RegisterSet, totals: usize) -> Self {
        let queues = backend::Link::new(machine, reserved);
        Self { lanes: queues.lanes(), queues, expected: Vec::new(), totals: vec![0; totals] }
    }

    /// Sends the batch, and takes in its sums.
    pub fn flush(&mut self) -> Attempt<()> {
        self.queues.flush().map_err(Abort::Machine)?;
        for (sum, purpose) in self.queues.take_sums().zip(self.expected.drain(..)) {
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
        self.queues.download(first, count).map_err(Abort::Machine)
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
