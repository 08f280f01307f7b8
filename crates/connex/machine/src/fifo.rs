//! The host's view of the array: four queues of 32-bit words.
//!
//! A transfer starts with three words on data in: 1 to write or 0 to read, the first row, and
//! the number of rows less one. A write is followed by its rows and answered by one word; a read
//! is answered by its rows. A word holds two lanes, the lower lane in its low half.

use crate::config::Usage;
use crate::controller::Machine;
use crate::fault::{Cause, Fault};
use crate::isa::Instruction;
use crate::lanes::Lanes;

const READ: u32 = 0;
const WRITE: u32 = 1;
const HEADER_WORDS: usize = 3;

/// A machine behind its four queues. Words may arrive in pieces of any size.
pub struct Fifos<L> {
    machine: Machine<L>,
    data_in: Vec<u32>,
    data_out: Vec<u32>,
}

impl<L: Lanes> Fifos<L> {
    /// Connects empty queues to `machine`.
    pub fn new(machine: Machine<L>) -> Self {
        Self { machine, data_in: Vec::new(), data_out: Vec::new() }
    }

    /// What the machine has done so far.
    pub fn usage(&self) -> Usage {
        self.machine.usage()
    }

    /// Puts words on the instruction queue, and runs them.
    pub fn send_instructions(&mut self, words: &[u32]) -> Result<(), Fault> {
        let decode = |(position, &word)| {
            Instruction::decode(word).ok_or(Fault { position, cause: Cause::UnknownWord(word) })
        };
        let code: Vec<_> = words.iter().enumerate().map(decode).collect::<Result<_, _>>()?;
        self.machine.run(&code)
    }

    /// Puts words on data in, and serves each transfer that they complete.
    pub fn send_data(&mut self, words: &[u32]) -> Result<(), Cause> {
        self.data_in.extend_from_slice(words);
        while let Some(used) = self.serve_transfer()? {
            self.data_in.drain(..used);
        }
        Ok(())
    }

    /// Empties the queue of sums.
    pub fn receive_sums(&mut self) -> Vec<i32> {
        self.machine.take_sums().collect()
    }

    /// Empties data out.
    pub fn receive_data(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.data_out)
    }

    /// Sends one write of `values`, padded with zeros to whole rows, and takes its answer.
    pub fn write_rows(&mut self, first: u32, values: &[u16]) -> Result<(), Cause> {
        let lanes = self.machine.config().lanes();
        let rows = values.len().div_ceil(lanes).max(1);
        let mut words = vec![WRITE, first, rows as u32 - 1];
        words.extend(values.chunks(2).map(pack));
        words.resize(HEADER_WORDS + rows * lanes / 2, 0);
        self.send_data(&words)?;
        self.data_out.pop();
        Ok(())
    }

    /// Sends one read of the rows from `first` to `last`, and takes its answer.
    pub fn read_rows(&mut self, first: u32, last: u32) -> Result<Vec<u16>, Cause> {
        self.send_data(&[READ, first, last.saturating_sub(first)])?;
        Ok(self.receive_data().into_iter().flat_map(unpack).collect())
    }

    /// Serves the transfer at the head of data in, if all of it is there. Gives its length.
    fn serve_transfer(&mut self) -> Result<Option<usize>, Cause> {
        let &[kind, first, further, ref payload @ ..] = self.data_in.as_slice() else {
            return Ok(None);
        };
        let (first, count) = (first as usize, further as usize + 1);
        let config = self.machine.config();
        match kind {
            READ => {
                self.data_out.extend(self.machine.read_rows(first, count)?.chunks(2).map(pack));
                Ok(Some(HEADER_WORDS))
            }
            WRITE if first + count > config.rows() => {
                Err(Cause::Address { row: first.max(config.rows()), rows: config.rows() })
            }
            WRITE => {
                let Some(payload) = payload.get(..count * config.lanes() / 2) else {
                    return Ok(None);
                };
                let values: Vec<u16> = payload.iter().copied().flat_map(unpack).collect();
                self.machine.write_rows(first, &values)?;
                self.data_out.push(0);
                Ok(Some(HEADER_WORDS + payload.len()))
            }
            other => Err(Cause::UnknownTransfer(other)),
        }
    }
}

fn pack(pair: &[u16]) -> u32 {
    pair.iter().rev().fold(0, |word, &half| word << 16 | u32::from(half))
}

fn unpack(word: u32) -> [u16; 2] {
    [word as u16, (word >> 16) as u16]
}
