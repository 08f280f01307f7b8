//! The edge toward C.
//!
//! The pointer types here have the layout of plain pointers, and come to exist only as parameters
//! of entry points. So each one is null or valid in the way that OpenCL's specification demands of
//! the caller, and that is the reason behind every `unsafe` block.

mod dispatch;
mod storage;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, cl_int, cl_uint};

use crate::{Checked, require};
pub use dispatch::{Handle, extension_function, new_handle};
pub use storage::{Bytes, Storage};

/// A place for one result, or the first of several.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// The start of the caller's array.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// What the caller wants back in its callback.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(usize);

/// The caller's C string, or bytes whose length is given beside it.
pub type Text = In<u8>;

impl<T: Copy> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) {
        self.set_all(&[value]);
    }

    /// The caller has room for all of `values`.
    pub fn set_all(&self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's invariant. Copying bytes asks for no alignment.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) }
        }
    }

    /// Answers a call that lists things: as many as there is room for, and how many there are.
    pub fn list(&self, room: cl_uint, all: &[T], count: &Out<cl_uint>) {
        self.set_all(&all[..all.len().min(room as usize)]);
        count.set(all.len() as cl_uint);
    }
}

impl<T: Copy> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The first `count` elements, or none if this is null.
    pub fn read(self, count: usize) -> Vec<T> {
        (0..if self.is_null() { 0 } else { count }).map(|index| self.at(index)).collect()
    }

    fn at(self, index: usize) -> T {
        // SAFETY: see the module's invariant. Callers have ruled out null.
        unsafe { self.0.add(index).read_unaligned() }
    }

    /// A list that is null exactly when it is empty.
    pub fn list(self, count: cl_uint, code: cl_int) -> Checked<Vec<T>> {
        require(self.is_null() == (count == 0), code).map(|()| self.read(count as usize))
    }

    pub fn array<const N: usize>(self) -> Checked<[T; N]> {
        self.read(N).try_into().map_err(|_| CL_INVALID_VALUE)
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl In<isize> {
    /// Pairs of a name and a value, up to a name of zero.
    pub fn properties(self) -> Vec<[isize; 2]> {
        let starts = (0..).step_by(2).take_while(|&at| !self.is_null() && self.at(at) != 0);
        starts.map(|at| [self.at(at), self.at(at + 1)]).collect()
    }
}

impl Text {
    pub fn bytes(self) -> Option<Vec<u8>> {
        // SAFETY: see the module's invariant.
        (!self.is_null())
            .then(|| unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes().to_vec())
    }

    pub fn string(self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Runs the body of an entry point that returns a code.
pub fn status(body: impl FnOnce() -> Checked) -> cl_int {
    // The specification has no code for a driver's own fault, but allows this one everywhere.
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
        .err()
        .unwrap_or(CL_SUCCESS)
}

/// Runs the body of an entry point that returns a pointer, or null.
pub fn created<T: Default>(code: Out<cl_int>, body: impl FnOnce() -> Checked<T>) -> T {
    let mut result = T::default();
    code.set(status(|| body().map(|made| result = made)));
    result
}

/// The bytes that a `clGet…Info` call answers with.
pub struct Info(Vec<u8>);

/// A type without padding.
pub trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for i64 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for Handle {}

impl Info {
    pub fn of<T: Plain>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: Plain>(values: &[T]) -> Self {
        // SAFETY: every byte of a `Plain` value is initialised.
        Self(
            unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
                .to_vec(),
        )
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), &[0]].concat())
    }

    pub fn truth(holds: bool) -> Self {
        Self::of(cl_uint::from(holds))
    }

    pub fn count(count: usize) -> Self {
        Self::of(count as cl_uint)
    }
}

/// Runs the body of a `clGet…Info` call.
pub fn answer(
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
    body: impl FnOnce() -> Checked<Info>,
) -> cl_int {
    status(|| {
        let Info(bytes) = body()?;
        require(value.is_null() || room >= bytes.len(), CL_INVALID_VALUE)?;
        value.set_all(&bytes);
        size.set(bytes.len());
        Ok(())
    })
}

impl Out<u8> {
    pub fn address(&self) -> usize {
        self.0.expose_provenance()
    }

    /// The place that the first pointer at this place points to.
    pub fn indirect(&self) -> Self {
        Self(In(self.0.cast_const().cast::<*mut u8>()).read(1).pop().unwrap_or_default())
    }
}

/// A function of the caller's that is told of a program, a buffer or a context.
pub type Notify = Option<extern "C" fn(Handle, UserData)>;
pub type NotifyEvent = Option<extern "C" fn(Handle, cl_int, UserData)>;
pub type NotifyError = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

impl UserData {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}
