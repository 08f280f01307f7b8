//! `libplanish_opencl.so`: an OpenCL 1.2 installable client driver for the simulated Connex-S array.
//!
//! Each entry point checks its arguments and works on reference-counted objects. Only [`ffi`]
//! touches the caller's pointers, and no panic leaves it. A command runs in the thread that makes
//! it ready, so most are complete when their call returns.

mod buffer;
mod commands;
mod context;
mod device;
mod event;
#[allow(unsafe_code)]
mod ffi;
mod kernel;
mod launch;
mod objects;
mod platform;
mod program;
mod queue;
mod settings;
mod transfers;

use std::sync::{Mutex, MutexGuard, PoisonError};

use opencl_sys::cl_int;

/// A result, or OpenCL's code for what went wrong.
type Checked<T = ()> = Result<T, cl_int>;

fn require(holds: bool, code: cl_int) -> Checked {
    if holds { Ok(()) } else { Err(code) }
}

/// A panic has been reported to its own caller, so later calls go on with the state as it is.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
