//! The one platform.

use std::sync::LazyLock;

use opencl_sys::*;

use crate::ffi::{Handle, Info, Out, Text, answer, extension_function, new_handle, status};
use crate::{Checked, require};

pub static PLATFORM: LazyLock<Handle> = LazyLock::new(new_handle);

pub const VENDOR: &str = "Planish";
/// The full profile asks for more accuracy than we have measured.
pub const PROFILE: &str = "EMBEDDED_PROFILE";
pub const VERSION: &str = concat!("OpenCL 1.2 Planish ", env!("CARGO_PKG_VERSION"));

/// Null stands for the platform too.
pub fn check(platform: Handle) -> Checked {
    require(platform == *PLATFORM || platform == Handle::default(), CL_INVALID_PLATFORM)
}

pub fn check_listing(room: cl_uint, list: &Out<Handle>, count: &Out<cl_uint>) -> Checked {
    require(if list.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)
}

pub extern "C" fn get_ids(room: cl_uint, platforms: Out<Handle>, count: Out<cl_uint>) -> cl_int {
    status(|| {
        check_listing(room, &platforms, &count).map(|()| platforms.list(room, &[*PLATFORM], &count))
    })
}

pub extern "C" fn get_info(
    platform: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        check(platform)?;
        Ok(Info::text(match name {
            CL_PLATFORM_PROFILE => PROFILE,
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => VENDOR,
            CL_PLATFORM_EXTENSIONS => "cl_khr_icd",
            CL_PLATFORM_ICD_SUFFIX_KHR => "PLANISH",
            _ => return Err(CL_INVALID_VALUE),
        }))
    })
}

pub extern "C" fn unload_any_compiler() -> cl_int {
    CL_SUCCESS
}

pub extern "C" fn unload_compiler(platform: Handle) -> cl_int {
    status(|| require(platform == *PLATFORM, CL_INVALID_PLATFORM))
}

pub extern "C" fn get_extension_function(platform: Handle, name: Text) -> usize {
    if platform == *PLATFORM { extension_function(name) } else { 0 }
}
