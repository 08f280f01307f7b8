//! The local store as a cache of rows of the host's memory, with the least recent one replaced.
//!
//! No two dirty rows overlap, and no clean row overlaps a dirty one, so every row that has a key
//! is up to date. Tiling only has to order the work so that rows are still here when needed.

mod key;
mod recency;

use rustc_hash::FxHashMap;

use super::journal::{Journal, object_of, read};
use super::link::Link;
use super::{Abort, Attempt};
use crate::backend::{Toward, append, slide_row};
use crate::nest::Kind;
pub(super) use key::Key;
use recency::Recency;

#[derive(Clone, Copy, Default)]
struct Slot {
    key: Option<Key>,
    is_dirty: bool,
    /// The last batch that uses it. It cannot get new data until that has been sent.
    batch: u64,
}

pub(super) struct Rows<'a> {
    pub link: Link<'a>,
    pub journal: Journal<'a>,
    /// The row of slot 0, which is above the spills.
    first: usize,
    capacity: usize,
    slots: Vec<Slot>,
    recency: Recency,
    /// The slots found for the block that is being placed, which must stay until it has run.
    held: Vec<usize>,
    resident: FxHashMap<Key, usize>,
    /// How many rows each object has here, which spares most searches for overlaps.
    census: FxHashMap<u32, usize>,
    dirty: Vec<usize>,
    dirty_objects: Vec<u32>,
}

impl<'a> Rows<'a> {
    pub fn new(link: Link<'a>, journal: Journal<'a>, rows: std::ops::Range<usize>) -> Self {
        let (slots, held, resident, census, dirty, dirty_objects) = Default::default();
        let (first, capacity, recency) = (rows.start, rows.len(), Recency::new());
        Self {
            link,
            journal,
            first,
            capacity,
            slots,
            recency,
            held,
            resident,
            census,
            dirty,
            dirty_objects,
        }
    }

    /// The address of `slot` in the local store.
    pub fn row(&self, slot: usize) -> u16 {
        (self.first + slot) as u16
    }

    /// Lets the rows of the block before be replaced.
    pub fn begin_block(&mut self) {
        self.held.clear();
    }

    /// The slot for `key`, which holds its data if it `is_read`.
    pub fn find(&mut self, key: Key, is_read: bool) -> Attempt<usize> {
        if let Some(&slot) = self.resident.get(&key) {
            self.recency.touch(slot);
            self.held.push(slot);
            return Ok(slot);
        }
        self.settle(key)?;
        let neighbour = if is_read { self.neighbour(key) } else { None };
        let slot = self.allocate(Some(key))?;
        match neighbour {
            Some((source, toward)) => self.slide(key, source, slot, toward),
            None if is_read => {
                key.pack(self.journal.memory(), self.link.queues.upload(self.first + slot))
            }
            None => {}
        }
        Ok(slot)
    }

    /// A slot with one word of each of `values`, for use once.
    pub fn gathered(&mut self, values: &[i64], word: usize) -> Attempt<usize> {
        let slot = self.allocate(None)?;
        for (lane, value) in self.link.queues.upload(self.first + slot).iter_mut().zip(values) {
            *lane = (value >> (16 * word)) as u16;
        }
        Ok(slot)
    }

    /// Notes that instructions now in the stream use `slot`.
    pub fn commit(&mut self, slot: usize, is_written: bool) {
        self.slots[slot].batch = self.link.queues.batch();
        if let Slot { key: Some(key), is_dirty: false, .. } = self.slots[slot]
            && is_written
        {
            self.slots[slot].is_dirty = true;
            self.dirty.push(slot);
            if !self.dirty_objects.contains(&key.object()) {
                self.dirty_objects.push(key.object());
            }
            self.forget_overlapping(key);
        }
    }

    /// A load by the host. It gives nothing for a bad address.
    pub fn load(&mut self, address: i64, kind: Kind) -> Attempt<Option<i64>> {
        if self.dirty_objects.contains(&object_of(address)) {
            self.settle(Key::scalar(address, kind))?;
        }
        Ok(read(self.journal.memory(), address, kind))
    }

    /// A store by the host.
    pub fn store(&mut self, address: i64, kind: Kind, value: i64) -> Attempt<()> {
        self.settle(Key::scalar(address, kind))?;
        self.forget_overlapping(Key::scalar(address, kind));
        let is_done = self.journal.write(address, &value.to_le_bytes()[..kind.bytes()]);
        is_done.then_some(()).ok_or(Abort::Unsafe)
    }

    /// Brings every dirty row back to the host, with neighbours in one transfer.
    pub fn write_back(&mut self) -> Attempt<()> {
        self.link.flush()?;
        self.dirty.sort_unstable();
        for run in self.dirty.chunk_by(|a, b| a + 1 == *b) {
            let lanes = self.link.lanes;
            let words = self.link.download(self.first + run[0], run.len())?;
            for (&slot, row) in run.iter().zip(words.chunks(lanes)) {
                self.slots[slot].is_dirty = false;
                self.slots[slot].key.inspect(|key| key.unpack(row, &mut self.journal));
            }
        }
        self.dirty.clear();
        self.dirty_objects.clear();
        Ok(())
    }

    /// Brings the host's memory up to date where `key` lies.
    fn settle(&mut self, key: Key) -> Attempt<()> {
        let overlaps = |&slot: &usize| self.slots[slot].key.is_some_and(|held| held.overlaps(key));
        if self.dirty_objects.contains(&key.object()) && self.dirty.iter().any(overlaps) {
            self.write_back()?;
        }
        Ok(())
    }

    /// Drops the clean rows that a store to `key` outdates.
    fn forget_overlapping(&mut self, key: Key) {
        if self.census.get(&key.object()).is_none_or(|&rows| rows == 0) {
            return;
        }
        for slot in 0..self.slots.len() {
            if !self.slots[slot].is_dirty
                && self.slots[slot].key.is_some_and(|held| held.overlaps(key))
            {
                self.forget(slot);
            }
        }
    }

    fn forget(&mut self, slot: usize) {
        if let Some(key) = self.slots[slot].key.take() {
            self.resident.remove(&key);
            self.census.entry(key.object()).and_modify(|rows| *rows -= 1);
        }
    }

    fn allocate(&mut self, key: Option<Key>) -> Attempt<usize> {
        let slot = if self.slots.len() < self.capacity {
            self.slots.push(Slot::default());
            self.slots.len() - 1
        } else {
            // The sources of slides may be newer than a held slot. A kernel is only launched
            // where it leaves a slot to spare.
            while self.held.contains(&self.recency.oldest()) {
                self.recency.touch(self.recency.oldest());
            }
            self.recency.oldest()
        };
        if self.slots[slot].is_dirty {
            self.write_back()?;
        } else if self.slots[slot].batch == self.link.queues.batch() {
            self.link.flush()?;
        }
        self.forget(slot);
        self.slots[slot] = Slot { key, is_dirty: false, batch: self.link.queues.batch() };
        self.recency.touch(slot);
        self.held.push(slot);
        if let Some(key) = key {
            self.resident.insert(key, slot);
            *self.census.entry(key.object()).or_default() += 1;
        }
        Ok(slot)
    }

    /// A row that is `key` moved by one lane, and the way to move it back.
    fn neighbour(&mut self, key: Key) -> Option<(usize, Toward)> {
        let found =
            [(-1, Toward::Lower), (1, Toward::Higher)].into_iter().find_map(|(lane, toward)| {
                Some((*self.resident.get(&Key { address: key.lane(lane), ..key })?, toward))
            })?;
        self.recency.touch(found.0);
        Some(found)
    }

    fn slide(&mut self, key: Key, source: usize, slot: usize, toward: Toward) {
        let edge = if toward == Toward::Lower { key.count - 1 } else { 0 };
        let value = key.word(self.journal.memory(), edge.into());
        let code = slide_row(self.row(source), self.row(slot), toward, edge, value);
        append(&mut self.link.queues.stream, &code);
        self.commit(source, false);
    }
}
