//! Kernel objects and their arguments.

use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use planish_cfront::{AddressSpace, Qualifiers};
use planish_connex_clc::{self as clc, Passing, largest_group};

use crate::buffer::Buffer;
use crate::device::{self, DEVICE};
use crate::ffi::{Handle, In, Info, Out, Text, answer, created, status};
use crate::objects::{Named, Object, Shared, find, publish, reference_count};
use crate::program::Program;
use crate::{Checked, lock, require};

pub struct Kernel {
    pub program: Shared<Program>,
    all: Arc<[clc::Kernel]>,
    number: usize,
    pub arguments: Mutex<Vec<Option<Argument>>>,
}

#[derive(Clone)]
pub enum Argument {
    Plain(clc::Argument),
    /// Setting it does not keep the buffer alive.
    Buffer(Weak<Named<Buffer>>),
}

impl Object for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    fn publish(program: &Shared<Program>, all: &Arc<[clc::Kernel]>, number: usize) -> Handle {
        let arguments = Mutex::new(vec![None; all[number].parameters.len()]);
        publish(Self { program: program.clone(), all: all.clone(), number, arguments })
    }

    pub fn code(&self) -> &clc::Kernel {
        &self.all[self.number]
    }

    /// What a work-group needs with the arguments as they are now.
    pub fn local_bytes(&self) -> u64 {
        let size = |argument: &Option<Argument>| match argument {
            Some(Argument::Plain(clc::Argument::Local(size))) => *size as u64,
            _ => 0,
        };
        lock(&self.arguments).iter().map(size).fold(self.code().local_bytes(), u64::saturating_add)
    }
}

pub extern "C" fn create(program: Handle, name: Text, code: Out<cl_int>) -> Handle {
    created(code, || {
        let program = find::<Program>(program)?;
        let (name, all) = (name.string().ok_or(CL_INVALID_VALUE)?, program.kernels()?);
        let number = all.iter().position(|it| it.name == name).ok_or(CL_INVALID_KERNEL_NAME)?;
        Ok(Kernel::publish(&program, &all, number))
    })
}

pub extern "C" fn create_all(
    program: Handle,
    room: cl_uint,
    kernels: Out<Handle>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let program = find::<Program>(program)?;
        let all = program.kernels()?;
        if !kernels.is_null() {
            require(room as usize >= all.len(), CL_INVALID_VALUE)?;
            kernels.set_all(
                &(0..all.len())
                    .map(|number| Kernel::publish(&program, &all, number))
                    .collect::<Vec<_>>(),
            );
        }
        count.set(all.len() as cl_uint);
        Ok(())
    })
}

fn argument(kernel: &Kernel, passing: Passing, size: usize, value: In<u8>) -> Checked<Argument> {
    Ok(Argument::Plain(match passing {
        Passing::Value(wanted) => {
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size == wanted, CL_INVALID_ARG_SIZE)?;
            clc::Argument::Value(value.read(size))
        }
        Passing::Local => {
            require(value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size > 0, CL_INVALID_ARG_SIZE)?;
            clc::Argument::Local(size)
        }
        Passing::Buffer => {
            require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
            let Some(handle) =
                value.cast::<Handle>().read(1).pop().filter(|&it| it != Handle::default())
            else {
                return Ok(Argument::Plain(clc::Argument::Buffer(None)));
            };
            let buffer = find::<Buffer>(handle)?;
            require(buffer.context.handle == kernel.program.context.handle, CL_INVALID_MEM_OBJECT)?;
            return Ok(Argument::Buffer(Arc::downgrade(&buffer)));
        }
    }))
}

pub extern "C" fn set_argument(
    kernel: Handle,
    index: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| {
        let kernel = find::<Kernel>(kernel)?;
        let parameter = kernel.code().parameters.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
        let argument = argument(&kernel, parameter.passing, size, value)?;
        lock(&kernel.arguments)[index as usize] = Some(argument);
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
        let kernel = find::<Kernel>(handle)?;
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&kernel.code().name),
            CL_KERNEL_NUM_ARGS => Info::count(kernel.code().parameters.len()),
            CL_KERNEL_REFERENCE_COUNT => reference_count(handle),
            CL_KERNEL_CONTEXT => Info::of(kernel.program.context.handle),
            CL_KERNEL_PROGRAM => Info::of(kernel.program.handle),
            CL_KERNEL_ATTRIBUTES => Info::text(&kernel.code().attributes),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// The answer has 64 bits, although the bindings give its constants 32.
fn type_qualifiers(qualifiers: &Qualifiers) -> cl_bitfield {
    let all = [
        (qualifiers.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (qualifiers.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (qualifiers.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    let is_pointer = qualifiers.space != AddressSpace::Private;
    all.into_iter()
        .filter(|&(applies, _)| applies && is_pointer)
        .map(|(_, bit)| cl_bitfield::from(bit))
        .sum()
}

pub extern "C" fn get_argument_info(
    kernel: Handle,
    index: cl_uint,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        let kernel = find::<Kernel>(kernel)?;
        let parameter = kernel.code().parameters.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
        Ok(match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match parameter.qualifiers.space {
                AddressSpace::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
                AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(CL_KERNEL_ARG_ACCESS_NONE),
            CL_KERNEL_ARG_TYPE_NAME => Info::text(&parameter.qualifiers.type_name),
            CL_KERNEL_ARG_TYPE_QUALIFIER => Info::of(type_qualifiers(&parameter.qualifiers)),
            CL_KERNEL_ARG_NAME => Info::text(&parameter.name),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn get_group_info(
    kernel: Handle,
    device: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        let kernel = find::<Kernel>(kernel)?;
        let lanes = device::check(if device == Handle::default() { *DEVICE } else { device })?
            .config
            .lanes();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => Info::of(largest_group(lanes)),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Info::list(&kernel.code().required_group.unwrap_or_default())
            }
            CL_KERNEL_LOCAL_MEM_SIZE => Info::of(kernel.local_bytes()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(lanes),
            CL_KERNEL_PRIVATE_MEM_SIZE => Info::of(0_u64),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
