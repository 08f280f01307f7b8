//! The analogue registers. Ideal writes wait in a queue until something looks at the result, so
//! that a [`sweep`] can run them together.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::fuse::fused;
use super::plane::{Plane, Size};
use super::sweep::{self, IdealWrite};

/// Bounds the queue's memory.
const MOST_QUEUED: usize = 1024;

/// The lock lets a reader run the queue.
pub(super) struct Bank(Mutex<Contents>);

#[derive(Clone)]
pub(super) struct Contents {
    /// By [`plane_number`](crate::noise::plane_number).
    pub planes: Vec<Plane<f32>>,
    /// How many written values were larger than `range`.
    pub out_of_range: u64,
    range: f32,
    queue: Vec<IdealWrite>,
}

impl Contents {
    fn settle(&mut self) {
        if self.queue.is_empty() {
            return;
        }
        let writes = fused(&self.queue, &mut self.planes);
        self.out_of_range += sweep::run(&writes, &mut self.planes, self.range);
        self.queue.clear();
    }
}

impl Bank {
    pub(super) fn new(size: Size, count: usize, range: f32) -> Self {
        let planes = (0..count).map(|_| Plane::new(size)).collect();
        Self(Mutex::new(Contents { planes, out_of_range: 0, range, queue: Vec::new() }))
    }

    pub(super) fn queue(&mut self, write: IdealWrite) {
        let contents = self.unsettled();
        contents.queue.push(write);
        if contents.queue.len() == MOST_QUEUED {
            contents.settle();
        }
    }

    /// The registers after every write so far.
    pub(super) fn settled(&self) -> MutexGuard<'_, Contents> {
        let mut contents = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        contents.settle();
        contents
    }

    pub(super) fn settled_mut(&mut self) -> &mut Contents {
        let contents = self.unsettled();
        contents.settle();
        contents
    }

    fn unsettled(&mut self) -> &mut Contents {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Bank {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.settled().clone()))
    }

    fn clone_from(&mut self, source: &Self) {
        let (own, source) = (self.unsettled(), source.settled());
        own.planes.clone_from(&source.planes);
        own.queue.clear();
        (own.out_of_range, own.range) = (source.out_of_range, source.range);
    }
}
