//! The host's actions that move data.

use std::rc::Rc;

use planish_cfront::Span;

use super::rows::{Access, IDLE, RowList, Store, extent};
use super::{Attempt, Runner};
use crate::generate::Transfer;
use crate::ir::{Kind, Value};

impl Runner<'_, '_> {
    fn access(&self, address: Value, guard: &[Value], strip: usize, kind: Kind) -> Access {
        let lanes = strip * self.shape.lanes..(strip + 1) * self.shape.lanes;
        // Null is no more a place to store than the byte after it, which is not taken for idle.
        let mut addresses: Vec<i64> = match self.slots.get(address) {
            &[all] => vec![all | i64::from(all == IDLE); lanes.len()],
            each => each[lanes.clone()].iter().map(|&it| it | i64::from(it == IDLE)).collect(),
        };
        for &condition in guard {
            match self.slots.get(condition) {
                [0] => addresses.fill(IDLE),
                [_] => {}
                each => addresses
                    .iter_mut()
                    .zip(&each[lanes.clone()])
                    .for_each(|(address, holds)| *address &= -holds),
            }
        }
        // Only a byte's row depends on its sign.
        Access { addresses, kind: Kind { signed: kind.signed && kind.bits == 8, ..kind } }
    }

    pub(super) fn load_slot(&mut self, result: Value, address: Value) -> Attempt<()> {
        let kind = self.code.function.graph.kind(result);
        self.rows.settle_within(&extent(self.slots.get(address), kind))?;
        let memory = &self.rows.memory;
        self.slots.fill(result, |slots, out| {
            out.extend(slots.get(address).iter().map(|&it| memory.read(it, kind)))
        });
        Ok(())
    }

    pub(super) fn load_rows(
        &mut self,
        rows: Transfer,
        address: Value,
        guard: &[Value],
    ) -> Attempt<()> {
        for strip in 0..self.shape.strips() {
            let found = self.rows.load(&self.access(address, guard, strip, rows.kind))?;
            self.table[rows.strip(strip)].copy_from_slice(&found);
        }
        Ok(())
    }

    fn allocate(&mut self, rows: Transfer, strip: usize) -> Attempt<RowList> {
        let found =
            rows.strip(strip).map(|_| self.rows.allocate()).collect::<Result<RowList, _>>()?;
        self.table[rows.strip(strip)].copy_from_slice(&found);
        Ok(found)
    }

    pub(super) fn store(
        &mut self,
        address: Value,
        guard: &[Value],
        rows: Transfer,
        mask: Option<Transfer>,
        span: (usize, Span),
    ) -> Attempt<()> {
        for strip in 0..self.shape.strips() {
            let (access, rows) = (
                Rc::new(self.access(address, guard, strip, rows.kind)),
                self.allocate(rows, strip)?,
            );
            let mask = mask.map(|mask| self.allocate(mask, strip)).transpose()?.map(|rows| rows[0]);
            if access.addresses.iter().any(|&it| it != IDLE) {
                self.rows.stage(Store { access, rows, mask, span });
            }
        }
        Ok(())
    }

    pub(super) fn expect(&mut self, rows: Transfer) -> Attempt<()> {
        (0..self.shape.strips()).try_for_each(|strip| self.allocate(rows, strip).map(drop))
    }

    pub(super) fn fetch(&mut self, value: Value, rows: Transfer) -> Attempt<()> {
        let (places, lanes) = (rows.first..rows.strip(self.shape.strips()).start, self.shape.lanes);
        let words = self
            .rows
            .download(&self.table[places].iter().map(|&row| row.into()).collect::<Vec<_>>())?;
        let numbers = words.chunks(rows.words() * lanes).flat_map(|strip| {
            let words = move |lane| strip[lane..].iter().step_by(lanes).rev();
            (0..lanes).map(move |lane| {
                words(lane).fold(0, |number, &word| number << 16 | i64::from(word))
            })
        });
        self.slots.set(value, numbers.map(|it| rows.kind.wrap(it)));
        Ok(())
    }

    pub(super) fn supply(&mut self, value: Value, rows: Transfer) -> Attempt<()> {
        for (strip, numbers) in self.slots.get(value).chunks(self.shape.lanes).enumerate() {
            self.table[rows.strip(strip)].copy_from_slice(&self.rows.upload(numbers, rows.kind)?);
        }
        Ok(())
    }
}
