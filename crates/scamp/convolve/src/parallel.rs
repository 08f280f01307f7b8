//! Shares a list of jobs among threads.

use std::num::NonZeroUsize;
use std::sync::Mutex;

/// A trail of steps is freed by recursion, a frame for each step.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on every job, `threads` at once, or on fewer if the system has no more to give.
pub fn for_each<T: Send>(jobs: &mut [T], threads: NonZeroUsize, work: impl Fn(&mut T) + Sync) {
    let threads = threads.get().min(jobs.len());
    let queue = Mutex::new(jobs.iter_mut());
    let next = || queue.lock().expect("no job panics").next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    std::thread::scope(|scope| {
        let spawn =
            || std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain);
        if (0..threads).any(|_| spawn().is_err()) {
            drain();
        }
    });
}
