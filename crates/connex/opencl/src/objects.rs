//! The objects behind handles, and their reference counts.
//!
//! A handle is valid while its object lives, which it does while the host program holds a
//! reference or another object needs it.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use opencl_sys::{cl_int, cl_uint};
use rustc_hash::FxHashMap;

use crate::ffi::{Handle, Info, new_handle, status};
use crate::{Checked, lock};

/// A handle is used again only after this many others, so that a stale one is caught.
const RESTING_HANDLES: usize = 1 << 16;

pub trait Object: Any + Send + Sync {
    /// The error for a handle that is none of these.
    const INVALID: cl_int;
}

/// An object with its handle.
pub struct Named<T> {
    pub handle: Handle,
    object: T,
}

pub type Shared<T> = Arc<Named<T>>;

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// The host program's references.
    count: cl_uint,
    held: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Default)]
struct Registry {
    entries: FxHashMap<Handle, Entry>,
    retired: VecDeque<Handle>,
}

/// No object is dropped while this is locked, since dropping one locks it.
static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

impl<T> std::ops::Deref for Named<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> Drop for Named<T> {
    fn drop(&mut self) {
        let mut registry = lock(&REGISTRY);
        registry.entries.remove(&self.handle);
        registry.retired.push_back(self.handle);
    }
}

/// Gives `object` a handle, to which the host program has no reference yet.
pub fn register<T: Object>(object: T) -> Shared<T> {
    let mut registry = lock(&REGISTRY);
    let rested = (registry.retired.len() > RESTING_HANDLES).then(|| registry.retired.pop_front());
    let named = Arc::new(Named { handle: rested.flatten().unwrap_or_else(new_handle), object });
    let object = Arc::downgrade(&named);
    registry.entries.insert(named.handle, Entry { object, count: 0, held: None });
    named
}

pub fn find<T: Object>(handle: Handle) -> Checked<Shared<T>> {
    let found = lock(&REGISTRY).entries.get(&handle).and_then(|entry| entry.object.upgrade());
    found.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
}

/// Counts one more reference of the host program's.
pub fn hand_out<T: Object>(object: &Shared<T>) -> Handle {
    if let Some(entry) = lock(&REGISTRY).entries.get_mut(&object.handle) {
        entry.count += 1;
        entry.held.get_or_insert_with(|| object.clone());
    }
    object.handle
}

/// A new object for the host program.
pub fn publish<T: Object>(object: T) -> Handle {
    hand_out(&register(object))
}

pub fn reference_count(handle: Handle) -> Info {
    Info::of(lock(&REGISTRY).entries.get(&handle).map_or(0, |entry| entry.count))
}

pub extern "C" fn retain<T: Object>(handle: Handle) -> cl_int {
    status(|| find::<T>(handle).map(|object| _ = hand_out(&object)))
}

pub extern "C" fn release<T: Object>(handle: Handle) -> cl_int {
    status(|| {
        // This keeps the object until the registry is free again.
        let object = find::<T>(handle)?;
        let mut registry = lock(&REGISTRY);
        let entry = registry.entries.get_mut(&object.handle).ok_or(T::INVALID)?;
        entry.count = entry.count.checked_sub(1).ok_or(T::INVALID)?;
        entry.held.take_if(|_| entry.count == 0);
        Ok(())
    })
}
