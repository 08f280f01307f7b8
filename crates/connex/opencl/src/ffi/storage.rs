//! Bytes that the host program can see too: those of buffers, and its own.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;

use crate::commands::DeviceTurn;

/// The size of the largest vector.
const ALIGNMENT: usize = 128;

/// The start of bytes in a [`Storage`], or of the caller's, which last until its command is done.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Bytes(*mut u8);

// SAFETY: only the holder of the `DeviceTurn` reads or writes through it.
unsafe impl Send for Bytes {}
// SAFETY: the same.
unsafe impl Sync for Bytes {}

impl Bytes {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn plus(self, offset: usize) -> Self {
        Self(self.0.wrapping_add(offset))
    }

    /// Both sides have `count` bytes, as the command's checks and the caller's promise say.
    pub fn copy_from(self, source: Self, count: usize, _: &DeviceTurn) {
        // SAFETY: see above. The two may overlap.
        unsafe { self.0.copy_from(source.0, count) }
    }
}

/// The memory of a buffer and of its sub-buffers.
pub struct Storage {
    start: Bytes,
    size: usize,
    allocation: Option<(Bytes, Layout)>,
}

impl Storage {
    /// New memory, holding zeros or the bytes at `initial`.
    pub fn new(size: usize, initial: Bytes) -> Option<Self> {
        // Without alignment the allocator takes untouched pages from the system.
        let layout = Layout::array::<u8>(size.checked_add(ALIGNMENT)?).ok()?;
        // SAFETY: the layout is not empty.
        let base = Bytes(NonNull::new(unsafe { alloc_zeroed(layout) })?.as_ptr());
        let start = base.plus(base.0.align_offset(ALIGNMENT));
        if !initial.is_null() {
            // SAFETY: the caller has `size` bytes there, and nothing else knows the new ones.
            unsafe { start.0.copy_from_nonoverlapping(initial.0, size) }
        }
        Some(Self { start, size, allocation: Some((base, layout)) })
    }

    /// The caller's memory, which it keeps for as long as the buffer lives.
    pub fn borrowed(start: Bytes, size: usize) -> Self {
        Self { start, size, allocation: None }
    }

    pub fn start(&self) -> Bytes {
        self.start
    }

    /// The bytes of each of `all`, in which none comes twice.
    pub fn slices<'a>(all: &[&'a Self], _: &'a mut DeviceTurn) -> Vec<&'a mut [u8]> {
        // SAFETY: the turn keeps other commands out, and OpenCL leaves it undefined if the host
        // program touches the bytes meanwhile or has given two buffers the same ones.
        all.iter()
            .map(|it| unsafe { std::slice::from_raw_parts_mut(it.start.0, it.size) })
            .collect()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some((base, layout)) = self.allocation {
            // SAFETY: `new` allocated it with this layout.
            unsafe { dealloc(base.0, layout) }
        }
    }
}
