//! Contexts.

use std::ffi::CString;

use opencl_sys::*;
use planish_base::Diagnostic;

use crate::device::{self, DEVICE};
use crate::ffi::{Handle, In, Info, NotifyError, Out, UserData, answer, created, status};
use crate::objects::{Object, find, publish, reference_count};
use crate::platform::PLATFORM;
use crate::settings::note;
use crate::{Checked, buffer, require};

pub struct Context {
    /// As they were given, with their final zero.
    properties: Vec<isize>,
    notify: NotifyError,
    user_data: UserData,
}

impl Object for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    fn new(properties: In<isize>, notify: NotifyError, user_data: UserData) -> Checked<Self> {
        let pairs = properties.properties();
        for (at, &[name, value]) in pairs.iter().enumerate() {
            require(pairs[..at].iter().all(|earlier| earlier[0] != name), CL_INVALID_PROPERTY)?;
            match name {
                CL_CONTEXT_PLATFORM => {
                    require(Handle(value as usize) == *PLATFORM, CL_INVALID_PLATFORM)?
                }
                CL_CONTEXT_INTEROP_USER_SYNC => {
                    require(matches!(value, 0 | 1), CL_INVALID_PROPERTY)?
                }
                _ => return Err(CL_INVALID_PROPERTY),
            }
        }
        require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
        Ok(Self { properties: properties.read(2 * pairs.len() + 1), notify, user_data })
    }

    /// Tells the host program what went wrong in a command: by its callback, or else on standard error.
    pub fn report(&self, error: &Diagnostic) {
        match (self.notify, CString::new(error.to_string())) {
            (Some(notify), Ok(text)) => notify(text.as_ptr(), std::ptr::null(), 0, self.user_data),
            _ => note(error),
        }
    }
}

pub extern "C" fn create(
    properties: In<isize>,
    count: cl_uint,
    devices: In<Handle>,
    notify: NotifyError,
    user_data: UserData,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let context = Context::new(properties, notify, user_data)?;
        require(count > 0, CL_INVALID_VALUE)?;
        device::check_all(&devices.list(count, CL_INVALID_VALUE)?).map(|()| publish(context))
    })
}

pub extern "C" fn create_from_type(
    properties: In<isize>,
    wanted: cl_device_type,
    notify: NotifyError,
    user_data: UserData,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let context = Context::new(properties, notify, user_data)?;
        device::check_type(wanted).map(|()| publish(context))
    })
}

pub extern "C" fn get_info(
    handle: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        let context = find::<Context>(handle)?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => reference_count(handle),
            CL_CONTEXT_NUM_DEVICES => Info::count(1),
            CL_CONTEXT_DEVICES => Info::of(*DEVICE),
            CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// There are none.
pub extern "C" fn get_image_formats(
    context: Handle,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    formats: Out<u8>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        find::<Context>(context)?;
        buffer::check_flags(flags)?;
        let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
        require(is_image && (room > 0 || formats.is_null()), CL_INVALID_VALUE)
            .map(|()| count.set(0))
    })
}
