//! The program's memory, with a record of what a nest overwrote.

use planish_cfront::{Memory, Pointer};
use rustc_hash::FxHashMap;

use crate::nest::Kind;

/// Memory is saved in pieces of this many bytes, each before its first change.
const PAGE: i64 = 1024;

pub(super) struct Journal<'a> {
    memory: &'a mut Memory,
    saved: FxHashMap<i64, Vec<u8>>,
    /// The page that was written last, which is surely saved.
    recent: Option<i64>,
}

/// The object that `address` points into.
pub(super) fn object_of(address: i64) -> u32 {
    Pointer(address as u64).object()
}

/// The value at `address`, unless that is outside every object.
pub(super) fn read(memory: &Memory, address: i64, kind: Kind) -> Option<i64> {
    let bytes = memory.bytes(Pointer(address as u64), kind.bytes() as u64).ok()?;
    Some(kind.bits().wrap(bytes.iter().rev().fold(0, |high, &byte| high << 8 | i64::from(byte))))
}

impl<'a> Journal<'a> {
    pub fn new(memory: &'a mut Memory) -> Self {
        Self { memory, saved: FxHashMap::default(), recent: None }
    }

    pub fn memory(&self) -> &Memory {
        self.memory
    }

    /// Gives false, and does nothing, if the bytes are outside every object.
    pub fn write(&mut self, address: i64, bytes: &[u8]) -> bool {
        let (pointer, length) = (Pointer(address as u64), bytes.len() as u64);
        if self.memory.bytes(pointer, length).is_err() {
            return false;
        }
        for page in address.div_euclid(PAGE)..=(address + length as i64 - 1).div_euclid(PAGE) {
            if self.recent.replace(page) != Some(page) {
                self.saved.entry(page).or_insert_with(|| page_bytes(self.memory, page).to_vec());
            }
        }
        self.memory.bytes_mut(pointer, length).map(|place| place.copy_from_slice(bytes)).is_ok()
    }

    /// Puts back all that was overwritten.
    pub fn undo(&mut self) {
        for (page, bytes) in self.saved.drain() {
            if let Ok(place) =
                self.memory.bytes_mut(Pointer((page * PAGE) as u64), bytes.len() as u64)
            {
                place.copy_from_slice(&bytes);
            }
        }
    }
}

/// A page, which is short at the end of its object. Objects start on a page.
fn page_bytes(memory: &Memory, page: i64) -> &[u8] {
    let start = Pointer((page * PAGE) as u64);
    let length = match memory.bytes(start, PAGE as u64) {
        Err(planish_cfront::MemoryFault::OutOfBounds { offset, size, .. }) => size as i64 - offset,
        _ => PAGE,
    };
    memory.bytes(start, length as u64).unwrap_or_default()
}
