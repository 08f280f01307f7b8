//! The local store as a cache of the host's memory.
//!
//! A row holds one word of what each lane loaded or stored. Stores wait in their rows until a load
//! needs them or the rows are needed, and are then fetched together and applied in order. Rows are
//! reused in turn, so that neighbours share a transfer.

use std::ops::Range;
use std::rc::Rc;

use planish_cfront::Span;
use planish_connex_cc::backend::Link;
use planish_connex_machine::Fault;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use crate::ir::{Kind, Region};

/// The address of a lane that takes no part.
pub(super) const IDLE: i64 = 0;

/// A row for each word of a value.
pub(super) type RowList = SmallVec<[u16; 4]>;

/// What each lane of a strip touches.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub addresses: Vec<i64>,
    pub kind: Kind,
}

pub(super) struct Store {
    pub access: Rc<Access>,
    pub rows: RowList,
    /// A row that is zero in the lanes that do not store after all.
    pub mask: Option<u16>,
    pub span: (usize, Span),
}

#[derive(Clone, Default)]
struct Row {
    /// What it is a copy of.
    copy_of: Option<Rc<Access>>,
    /// The last batch of instructions that uses it.
    batch: u64,
    is_pinned: bool,
}

pub(super) struct Rows<'a, 'b> {
    pub link: Link<'a>,
    pub memory: Memory<'a, 'b>,
    pub stray_store: Option<(usize, Span)>,
    free: Range<usize>,
    next: usize,
    rows: Vec<Row>,
    /// The bytes that each copy covers, by its first row.
    extents: Vec<Range<i64>>,
    copies: FxHashMap<Rc<Access>, RowList>,
    /// The rows that the next block uses, and its stores.
    pinned: Vec<u16>,
    staged: Vec<Store>,
    /// Stores of blocks that were sent, oldest first, with the bytes that they cover.
    waiting: Vec<(Range<i64>, Store)>,
    is_dirty: Vec<bool>,
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The bytes from the first of `addresses` to the end of the last.
pub(super) fn extent(addresses: &[i64], kind: Kind) -> Range<i64> {
    let busy = addresses.iter().filter(|&&it| it != IDLE);
    let (low, high) =
        busy.fold((i64::MAX, i64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    low..high.saturating_add((kind.bits / 8).into())
}

impl Access {
    /// Whether each lane would read back what it stored.
    fn is_ascending(&self) -> bool {
        let size = i64::from(self.kind.bits / 8);
        self.addresses
            .iter()
            .filter(|&&it| it != IDLE)
            .is_sorted_by(|a, b| a.saturating_add(size) <= **b)
    }
}

impl<'a, 'b> Rows<'a, 'b> {
    pub fn new(link: Link<'a>, memory: Memory<'a, 'b>, free: Range<usize>) -> Self {
        Self {
            link,
            memory,
            stray_store: None,
            next: free.start,
            rows: vec![Row::default(); free.end],
            extents: vec![0..0; free.end],
            is_dirty: vec![false; free.end],
            free,
            copies: FxHashMap::default(),
            pinned: Vec::new(),
            staged: Vec::new(),
            waiting: Vec::new(),
        }
    }

    /// A row for the next block.
    pub fn allocate(&mut self) -> Result<u16, Fault> {
        let mut turn = (self.next..self.free.end).chain(self.free.clone());
        let row = turn.find(|&row| !self.rows[row].is_pinned).expect("a block leaves rows over");
        self.next = row + 1;
        if self.is_dirty[row] {
            self.settle()?;
        } else if self.rows[row].batch == self.link.batch() {
            self.link.flush()?;
        }
        self.drop_copy(row);
        self.pin(row as u16);
        Ok(row as u16)
    }

    fn pin(&mut self, row: u16) {
        self.rows[usize::from(row)].is_pinned = true;
        self.pinned.push(row);
    }

    fn drop_copy(&mut self, row: usize) {
        let rows = self.rows[row].copy_of.take().and_then(|access| self.copies.remove(&access));
        for row in rows.into_iter().flatten().map(usize::from) {
            (self.rows[row].copy_of, self.extents[row]) = (None, 0..0);
        }
    }

    fn note_copy(&mut self, access: Rc<Access>, rows: RowList, extent: Range<i64>) {
        rows.iter().for_each(|&row| self.rows[usize::from(row)].copy_of = Some(access.clone()));
        self.extents[usize::from(rows[0])] = extent;
        self.copies.insert(access, rows);
    }

    /// Rows that hold these numbers when the next block runs.
    pub fn upload(&mut self, numbers: &[i64], kind: Kind) -> Result<RowList, Fault> {
        let upload_word = |word: u8| {
            let row = self.allocate()?;
            let words = self.link.upload(row.into()).iter_mut().zip(numbers);
            words.for_each(|(place, number)| *place = (number >> (16 * word)) as u16);
            Ok(row)
        };
        (0..kind.bits.div_ceil(16)).map(upload_word).collect()
    }

    /// Rows that hold what `access` loads.
    pub fn load(&mut self, access: &Access) -> Result<RowList, Fault> {
        if let Some(rows) = self.copies.get(access).cloned() {
            rows.iter().for_each(|&row| self.pin(row));
            return Ok(rows);
        }
        let extent = extent(&access.addresses, access.kind);
        self.settle_within(&extent)?;
        let numbers: Vec<i64> =
            access.addresses.iter().map(|&it| self.memory.read(it, access.kind)).collect();
        let rows = self.upload(&numbers, access.kind)?;
        self.note_copy(Rc::new(access.clone()), rows.clone(), extent);
        Ok(rows)
    }

    /// Notes a store that the next block makes.
    pub fn stage(&mut self, store: Store) {
        self.staged.push(store);
    }

    /// To be called when the next block is in the stream.
    pub fn commit(&mut self) {
        for row in self.pinned.drain(..) {
            let row = &mut self.rows[usize::from(row)];
            (row.is_pinned, row.batch) = (false, self.link.batch());
        }
        for store in std::mem::take(&mut self.staged) {
            let extent = extent(&store.access.addresses, store.access.kind);
            for row in self.free.clone() {
                if overlap(&self.extents[row], &extent) {
                    self.drop_copy(row);
                }
            }
            if store.mask.is_none() {
                self.discard(|(covered, older)| *covered == extent && older.access == store.access);
                if store.access.is_ascending() {
                    self.note_copy(store.access.clone(), store.rows.clone(), extent.clone());
                }
            }
            store.all_rows().for_each(|row| self.is_dirty[row] = true);
            self.waiting.push((extent, store));
        }
    }

    fn discard(&mut self, is_needless: impl Fn(&(Range<i64>, Store)) -> bool) {
        for (_, store) in self.waiting.extract_if(.., |it| is_needless(it)) {
            store.all_rows().for_each(|row| self.is_dirty[row] = false);
        }
    }

    /// Local and private memory end with their batch.
    pub fn end_batch(&mut self) {
        let is_temporary =
            |address| matches!(Region::of(address).0, Region::Local | Region::Private);
        self.discard(|(extent, _)| is_temporary(extent.start) && is_temporary(extent.end));
    }

    /// Sees that the host's memory is up to date in `extent`.
    pub fn settle_within(&mut self, extent: &Range<i64>) -> Result<(), Fault> {
        if self.waiting.iter().any(|(covered, _)| overlap(covered, extent)) {
            self.settle()
        } else {
            Ok(())
        }
    }

    /// Runs all that was sent, and applies its stores.
    pub fn settle(&mut self) -> Result<(), Fault> {
        self.link.flush()?;
        let (stores, lanes) = (std::mem::take(&mut self.waiting), self.link.lanes());
        let mut rows: Vec<usize> = stores.iter().flat_map(|(_, store)| store.all_rows()).collect();
        rows.sort_unstable();
        let words = self.download(&rows)?;
        let row_words =
            |row: u16| &words[rows.partition_point(|&it| it < row.into()) * lanes..][..lanes];
        for (_, Store { access, rows, mask, span }) in stores {
            let (parts, mask): (SmallVec<[_; 4]>, _) =
                (rows.into_iter().map(row_words).collect(), mask.map(row_words));
            for (lane, &address) in access.addresses.iter().enumerate() {
                let value =
                    parts.iter().rev().fold(0, |value, part| value << 16 | i64::from(part[lane]));
                let stores = address != IDLE && mask.is_none_or(|mask| mask[lane] != 0);
                if stores && self.memory.write(address, access.kind, value).is_none() {
                    self.stray_store.get_or_insert(span);
                }
            }
        }
        rows.iter().for_each(|&row| self.is_dirty[row] = false);
        Ok(())
    }

    /// The words of these rows, one after another.
    pub fn download(&mut self, rows: &[usize]) -> Result<Vec<u16>, Fault> {
        let mut words = Vec::with_capacity(rows.len() * self.link.lanes());
        for run in rows.chunk_by(|a, b| a + 1 == *b) {
            words.extend_from_slice(self.link.download(run[0], run.len())?);
        }
        Ok(words)
    }
}

impl Store {
    fn all_rows(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().copied().chain(self.mask).map(usize::from)
    }
}
