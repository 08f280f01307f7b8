//! Buffers and sub-buffers.

use std::sync::{Arc, Mutex};

use opencl_sys::*;

use crate::context::Context;
use crate::device::{BUFFER_ALIGNMENT, MOST_BUFFER_BYTES};
use crate::ffi::{
    Bytes, Handle, In, Info, Notify, Out, Storage, UserData, answer, created, status,
};
use crate::objects::{Object, Shared, find, publish, reference_count};
use crate::{Checked, lock, require};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const ORIGIN: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Buffer {
    /// First, so that the host program hears of a sub-buffer's end before its parent's.
    destructors: Destructors,
    pub context: Shared<Context>,
    pub storage: Arc<Storage>,
    /// Where it starts in its storage.
    pub offset: usize,
    pub size: usize,
    flags: cl_mem_flags,
    parent: Option<Shared<Buffer>>,
    pub mappings: Mutex<Vec<Bytes>>,
}

#[derive(Default)]
struct Destructors(Mutex<Vec<(Notify, Handle, UserData)>>);

impl Drop for Destructors {
    fn drop(&mut self) {
        for &(notify, handle, user_data) in lock(&self.0).iter().rev() {
            notify.inspect(|notify| notify(handle, user_data));
        }
    }
}

impl Object for Buffer {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Buffer {
    pub fn start(&self) -> Bytes {
        self.storage.start().plus(self.offset)
    }

    pub fn check_range(&self, offset: usize, size: usize) -> Checked {
        require(
            size > 0 && offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
        )
    }

    pub fn check_host_reads(&self) -> Checked {
        require(
            self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
            CL_INVALID_OPERATION,
        )
    }

    pub fn check_host_writes(&self) -> Checked {
        require(
            self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
            CL_INVALID_OPERATION,
        )
    }
}

pub fn check_flags(flags: cl_mem_flags) -> Checked {
    let is_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | ORIGIN) == 0;
    let are_single =
        [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1);
    let has_one_home = flags & CL_MEM_USE_HOST_PTR == 0 || flags & ORIGIN == CL_MEM_USE_HOST_PTR;
    require(is_known && are_single && has_one_home, CL_INVALID_VALUE)
}

pub extern "C" fn create(
    context: Handle,
    flags: cl_mem_flags,
    size: usize,
    host: Bytes,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let context = find(context)?;
        check_flags(flags)?;
        require((1..=MOST_BUFFER_BYTES).contains(&size), CL_INVALID_BUFFER_SIZE)?;
        require(
            host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0),
            CL_INVALID_HOST_PTR,
        )?;
        let storage = Arc::new(match flags & CL_MEM_USE_HOST_PTR {
            0 => Storage::new(size, host).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?,
            _ => Storage::borrowed(host, size),
        });
        let (destructors, mappings) = Default::default();
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        Ok(publish(Buffer {
            destructors,
            context,
            storage,
            offset: 0,
            size,
            flags,
            parent: None,
            mappings,
        }))
    })
}

/// A sub-buffer's flags: its own, which allow no more than its parent's, and the rest inherited.
fn narrowed(parent: cl_mem_flags, own: cl_mem_flags) -> Checked<cl_mem_flags> {
    check_flags(own)?;
    require(own & ORIGIN == 0, CL_INVALID_VALUE)?;
    let choose = |group: cl_mem_flags| match (parent & group, own & group) {
        (inherited, 0) => Ok(inherited),
        (0 | CL_MEM_READ_WRITE, own) | (_, own @ CL_MEM_HOST_NO_ACCESS) => Ok(own),
        (inherited, own) => require(own == inherited, CL_INVALID_VALUE).map(|()| own),
    };
    Ok(choose(KERNEL_ACCESS)? | choose(HOST_ACCESS)? | parent & ORIGIN)
}

pub extern "C" fn create_part(
    parent: Handle,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<usize>,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let parent = find::<Buffer>(parent)?;
        require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        let flags = narrowed(parent.flags, flags)?;
        require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
        let [offset, size] = region.array()?;
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        parent.check_range(offset, size)?;
        require(offset.is_multiple_of(BUFFER_ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        let (context, storage) = (parent.context.clone(), parent.storage.clone());
        let (destructors, mappings) = Default::default();
        Ok(publish(Buffer {
            destructors,
            context,
            storage,
            offset,
            size,
            flags,
            parent: Some(parent),
            mappings,
        }))
    })
}

pub extern "C" fn set_destructor(handle: Handle, notify: Notify, user_data: UserData) -> cl_int {
    status(|| {
        let buffer = find::<Buffer>(handle)?;
        require(notify.is_some(), CL_INVALID_VALUE)?;
        lock(&buffer.destructors.0).push((notify, handle, user_data));
        Ok(())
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
        let buffer = find::<Buffer>(handle)?;
        Ok(match name {
            CL_MEM_TYPE => Info::of(CL_MEM_OBJECT_BUFFER),
            CL_MEM_FLAGS => Info::of(buffer.flags),
            CL_MEM_SIZE => Info::of(buffer.size),
            CL_MEM_HOST_PTR if buffer.flags & CL_MEM_USE_HOST_PTR == 0 => Info::of(0_usize),
            CL_MEM_HOST_PTR => Info::of(buffer.start().address()),
            CL_MEM_MAP_COUNT => Info::count(lock(&buffer.mappings).len()),
            CL_MEM_REFERENCE_COUNT => reference_count(handle),
            CL_MEM_CONTEXT => Info::of(buffer.context.handle),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                Info::of(buffer.parent.as_ref().map(|it| it.handle).unwrap_or_default())
            }
            CL_MEM_OFFSET => Info::of(buffer.offset),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// No memory object is an image.
pub extern "C" fn get_image_info() -> cl_int {
    CL_INVALID_MEM_OBJECT
}
