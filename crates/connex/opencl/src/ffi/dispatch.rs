//! The table that the ICD loader calls through, and the handles that lead to it.

use std::mem::offset_of;
use std::sync::LazyLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

use super::{Out, Text};
use crate::buffer::Buffer;
use crate::context::Context;
use crate::event::Event;
use crate::kernel::Kernel;
use crate::objects::{release, retain};
use crate::program::Program;
use crate::queue::Queue;
use crate::{buffer, context, device, event, kernel, launch, platform, program, queue, transfers};

/// The address of a word that holds the table's address. We never read through one.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle(pub usize);

/// A slot for each function of OpenCL 3.0, and as many again for a later loader.
const SLOTS: usize = 2 * size_of::<cl_icd_dispatch>() / size_of::<usize>();

macro_rules! fill {
    ($table:ident: $($($name:ident)+ => $function:expr,)*) => {
        $($($table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = $function as *const () as usize;)+)*
    };
}

/// Defines a function that makes no object, after this many other parameters.
macro_rules! no_object {
    ($($name:ident($($other:tt)*))*) => {$(
        extern "C" fn $name($($other: usize,)* code: Out<cl_int>) -> Handle {
            code.set(CL_INVALID_OPERATION);
            Handle::default()
        }
    )*};
}

no_object! {
    none_after_1(_)
    none_after_2(_ _)
    none_after_3(_ _ _)
    none_after_4(_ _ _ _)
    none_after_5(_ _ _ _ _)
    none_after_6(_ _ _ _ _ _)
    none_after_7(_ _ _ _ _ _ _)
    none_after_9(_ _ _ _ _ _ _ _ _)
    none_after_11(_ _ _ _ _ _ _ _ _ _ _)
}

extern "C" fn refused() -> cl_int {
    CL_INVALID_OPERATION
}

extern "C" fn null() -> usize {
    0
}

static TABLE: LazyLock<[usize; SLOTS]> = LazyLock::new(|| {
    let mut table = [refused as *const () as usize; SLOTS];
    fill! { table:
        clGetPlatformIDs => platform::get_ids,
        clGetPlatformInfo => platform::get_info,
        clUnloadCompiler => platform::unload_any_compiler,
        clUnloadPlatformCompiler => platform::unload_compiler,
        clGetExtensionFunctionAddress => clGetExtensionFunctionAddress,
        clGetExtensionFunctionAddressForPlatform => platform::get_extension_function,
        clGetDeviceIDs => device::get_ids,
        clGetDeviceInfo => device::get_info,
        clRetainDevice clReleaseDevice => device::retain_or_release,
        clCreateSubDevices => device::partition,
        clCreateContext => context::create,
        clCreateContextFromType => context::create_from_type,
        clRetainContext => retain::<Context>,
        clReleaseContext => release::<Context>,
        clGetContextInfo => context::get_info,
        clGetSupportedImageFormats => context::get_image_formats,
        clCreateCommandQueue => queue::create,
        clCreateCommandQueueWithProperties => queue::create_with_properties,
        clRetainCommandQueue => retain::<Queue>,
        clReleaseCommandQueue => release::<Queue>,
        clGetCommandQueueInfo => queue::get_info,
        clFlush => queue::flush,
        clFinish => queue::finish,
        clEnqueueMarker => queue::marker,
        clEnqueueBarrier => queue::barrier,
        clEnqueueWaitForEvents => queue::wait_for_events,
        clEnqueueMarkerWithWaitList => queue::marker_with_list,
        clEnqueueBarrierWithWaitList => queue::barrier_with_list,
        clCreateBuffer => buffer::create,
        clCreateSubBuffer => buffer::create_part,
        clRetainMemObject => retain::<Buffer>,
        clReleaseMemObject => release::<Buffer>,
        clGetMemObjectInfo => buffer::get_info,
        clGetImageInfo => buffer::get_image_info,
        clSetMemObjectDestructorCallback => buffer::set_destructor,
        clEnqueueReadBuffer => transfers::read,
        clEnqueueWriteBuffer => transfers::write,
        clEnqueueCopyBuffer => transfers::copy,
        clEnqueueReadBufferRect => transfers::read_box,
        clEnqueueWriteBufferRect => transfers::write_box,
        clEnqueueCopyBufferRect => transfers::copy_box,
        clEnqueueFillBuffer => transfers::fill,
        clEnqueueMapBuffer => transfers::map,
        clEnqueueUnmapMemObject => transfers::unmap,
        clEnqueueMigrateMemObjects => transfers::migrate,
        clCreateProgramWithSource => program::create_with_source,
        clCreateProgramWithBinary => program::create_with_binary,
        clCreateProgramWithBuiltInKernels => program::create_with_built_in_kernels,
        clRetainProgram => retain::<Program>,
        clReleaseProgram => release::<Program>,
        clBuildProgram => program::build,
        clCompileProgram => program::compile,
        clLinkProgram => program::link,
        clGetProgramInfo => program::get_info,
        clGetProgramBuildInfo => program::get_build_info,
        clCreateKernel => kernel::create,
        clCreateKernelsInProgram => kernel::create_all,
        clRetainKernel => retain::<Kernel>,
        clReleaseKernel => release::<Kernel>,
        clSetKernelArg => kernel::set_argument,
        clGetKernelInfo => kernel::get_info,
        clGetKernelArgInfo => kernel::get_argument_info,
        clGetKernelWorkGroupInfo => kernel::get_group_info,
        clEnqueueNDRangeKernel => launch::range,
        clEnqueueTask => launch::task,
        clCreateUserEvent => event::create_user_event,
        clSetUserEventStatus => event::set_user_status,
        clRetainEvent => retain::<Event>,
        clReleaseEvent => release::<Event>,
        clWaitForEvents => event::wait,
        clSetEventCallback => event::set_callback,
        clGetEventInfo => event::get_info,
        clGetEventProfilingInfo => event::get_profile,
        clSVMAlloc => null,
        clCreateEventFromGLsyncKHR clCreateSamplerWithProperties => none_after_2,
        clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromD3D10BufferKHR
            clCreateFromD3D11BufferKHR clCreateEventFromEGLSyncKHR clCreateProgramWithIL => none_after_3,
        clCreateSampler clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
            clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR => none_after_4,
        clCreateImage clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
            clCreateFromDX9MediaSurfaceKHR clCreateFromEGLImageKHR clCreatePipe
            clCreateBufferWithProperties => none_after_5,
        clCreateImageWithProperties => none_after_6,
        clCreateImage2D => none_after_7,
        clCreateImage3D => none_after_9,
        clEnqueueMapImage => none_after_11,
        clCloneKernel => none_after_1,
    }
    table
});

/// A handle that no other has. It is never freed, since the loader reads through stale ones too.
pub fn new_handle() -> Handle {
    Handle(std::ptr::from_mut(Box::leak(Box::new(TABLE.as_ptr()))).expose_provenance())
}

/// The address of a function that the loader asks for by name, or null.
pub fn extension_function(name: Text) -> usize {
    match name.string().as_deref() {
        Some("clIcdGetPlatformIDsKHR") => platform::get_ids as *const () as usize,
        Some("clGetPlatformInfo") => platform::get_info as *const () as usize,
        _ => 0,
    }
}

/// The library's only export. Any other name of OpenCL's could be bound to the loader's function.
#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> usize {
    extension_function(name)
}
