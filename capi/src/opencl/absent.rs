//! The optional parts of OpenCL 3.0 that wgcl lacks, each refused as appendix H of the specification prescribes.
//!
//! The device queries say the same, so a program that asks first never gets here.

use std::ffi::c_void;

use opencl_sys::*;

use super::ObjectCallback;
use super::context::Context;
use super::device::Device;
use super::entry_points::construct;
use super::kernel::Kernel;
use super::memory::Memory;
use super::program::Program;
use super::queue::Queue;
use crate::ffi::{FromC, Handle, Object, Result, failure, status};

/// Fails with `code`, unless the function's first handle is invalid, which has a code of its own.
///
/// # Safety
/// `handle` is a handle or null.
unsafe fn refuse<T: Object, R>(handle: *mut c_void, code: cl_int, feature: &str) -> Result<R> {
    // SAFETY: as the caller promises.
    unsafe { Handle::<T>::from_c(handle) }?;
    Err(failure!(code, "wgcl does not offer {feature}"))
}

/// Exports functions that only refuse. The first parameter is a handle, and is written as the object that it names.
macro_rules! refusals {
    ($($feature:literal, $code:ident { $($name:ident($object:ty $(, $type:ty)*) $(-> $made:ty)?;)* })*) => {$($(
        refusals!(@one $feature $code $name($object $(, $type)*) $(-> $made)?);
    )*)*};
    (@one $feature:literal $code:ident $name:ident($object:ty $(, $type:ty)*)) => {
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name(handle: *mut c_void $(, _: $type)*) -> cl_int {
            // SAFETY: the caller promises a handle or null.
            status(stringify!($name), || unsafe { refuse::<$object, ()>(handle, $code, $feature) })
        }
    };
    (@one $feature:literal $code:ident $name:ident($object:ty $(, $type:ty)*) -> $made:ty) => {
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name(handle: *mut c_void $(, _: $type)*, code: *mut cl_int) -> $made {
            // SAFETY: the caller promises a handle or null, and room for the status or null.
            unsafe { construct(stringify!($name), code, || refuse::<$object, *mut u8>(handle, $code, $feature)) }
        }
    };
}

type Pointer = *mut c_void;
type Constant = *const c_void;
type Waits = *const cl_event;
type FreeCallback = Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut Pointer, Pointer)>;
type NativeKernel = Option<unsafe extern "C" fn(Pointer)>;

refusals! {
    "shared virtual memory", CL_INVALID_OPERATION {
        clEnqueueSVMFree(Queue, cl_uint, *mut Pointer, FreeCallback, Pointer, cl_uint, Waits, *mut cl_event);
        clEnqueueSVMMemcpy(Queue, cl_bool, Pointer, Constant, usize, cl_uint, Waits, *mut cl_event);
        clEnqueueSVMMemFill(Queue, Pointer, Constant, usize, usize, cl_uint, Waits, *mut cl_event);
        clEnqueueSVMMap(Queue, cl_bool, cl_map_flags, Pointer, usize, cl_uint, Waits, *mut cl_event);
        clEnqueueSVMUnmap(Queue, Pointer, cl_uint, Waits, *mut cl_event);
        clEnqueueSVMMigrateMem(Queue, cl_uint, *mut Constant, *const usize, cl_bitfield, cl_uint, Waits, *mut cl_event);
        clSetKernelArgSVMPointer(Kernel, cl_uint, Constant);
        clSetKernelExecInfo(Kernel, cl_kernel_exec_info, usize, Constant);
    }
    "pipes", CL_INVALID_OPERATION {
        clCreatePipe(Context, cl_mem_flags, cl_uint, cl_uint, *const cl_pipe_properties) -> cl_mem;
    }
    "pipes", CL_INVALID_MEM_OBJECT {
        clGetPipeInfo(Memory, cl_pipe_info, usize, Pointer, *mut usize);
    }
    "SPIR-V programs", CL_INVALID_OPERATION {
        clCreateProgramWithIL(Context, Constant, usize) -> cl_program;
        clSetProgramSpecializationConstant(Program, cl_uint, usize, Constant);
    }
    "program-scope destructors", CL_INVALID_OPERATION {
        clSetProgramReleaseCallback(Program, Option<ObjectCallback>, Pointer);
    }
    "queues on the device", CL_INVALID_OPERATION {
        clSetDefaultDeviceCommandQueue(Context, cl_device_id, cl_command_queue);
    }
    "changes to a queue's properties", CL_INVALID_OPERATION {
        clSetCommandQueueProperty(Queue, cl_command_queue_properties, cl_bool, *mut cl_command_queue_properties);
    }
    "native kernels", CL_INVALID_OPERATION {
        clEnqueueNativeKernel(
            Queue, NativeKernel, Pointer, usize, cl_uint, *const cl_mem, *mut Constant, cl_uint, Waits, *mut cl_event
        );
    }
    "synchronised timers", CL_INVALID_OPERATION {
        clGetDeviceAndHostTimer(Device, *mut cl_ulong, *mut cl_ulong);
        clGetHostTimer(Device, *mut cl_ulong);
    }
    // An extension, but loaders and Apple's framework export it, so a program that names it would not start without.
    "sharing with OpenGL", CL_INVALID_CONTEXT {
        clCreateFromGLBuffer(Context, cl_mem_flags, cl_GLuint) -> cl_mem;
        clCreateFromGLRenderbuffer(Context, cl_mem_flags, cl_GLuint) -> cl_mem;
        clCreateFromGLTexture(Context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) -> cl_mem;
        clCreateFromGLTexture2D(Context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) -> cl_mem;
        clCreateFromGLTexture3D(Context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) -> cl_mem;
        clEnqueueAcquireGLObjects(Queue, cl_uint, *const cl_mem, cl_uint, Waits, *mut cl_event);
        clEnqueueReleaseGLObjects(Queue, cl_uint, *const cl_mem, cl_uint, Waits, *mut cl_event);
    }
    "sharing with OpenGL", CL_INVALID_GL_OBJECT {
        clGetGLObjectInfo(Memory, *mut cl_gl_object_type, *mut cl_GLuint);
        clGetGLTextureInfo(Memory, cl_gl_texture_info, usize, Pointer, *mut usize);
    }
    "any way to partition a device", CL_INVALID_VALUE {
        clCreateSubDevices(Device, *const cl_device_partition_property, cl_uint, *mut cl_device_id, *mut cl_uint);
    }
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn clSVMAlloc(_: cl_context, _: cl_svm_mem_flags, _: usize, _: cl_uint) -> Pointer {
    std::ptr::null_mut()
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn clSVMFree(_: cl_context, _: Pointer) {}
