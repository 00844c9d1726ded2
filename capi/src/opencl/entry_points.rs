//! The exported OpenCL functions: each C signature, and the Rust function that does the work.
//!
//! Semicolons divide a signature into groups, and each group becomes one Rust argument through [`FromC`]. So a count
//! and a pointer arrive as a list, and a handle arrives checked. No panic crosses an entry point.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::context::{Context, ErrorCallback};
use super::event::{Event, StatusCallback};
use super::kernel::Kernel;
use super::memory::Memory;
use super::program::Program;
use super::queue::Queue;
use super::sampler::Sampler;
use super::{ObjectCallback, buffer, build, context, device, event, image, kernel, launch, map, memory, platform};
use super::{program, queue, sampler, transfer};
use crate::ffi::{Failure, FromC, Handle, Info, Object, Out, Result, status};

/// Defines an entry point whose body gives a `Result<()>`, which C gets as a status.
macro_rules! entry_point {
    ($name:ident($($parameter:ident: $type:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($parameter: $type),*) -> cl_int {
            // SAFETY: the caller keeps the specification's promises for this function, which are `from_c`'s.
            status(stringify!($name), || unsafe { $body })
        }
    };
}

/// Functions that return nothing but a status.
macro_rules! calls {
    ($($name:ident($($($parameter:ident: $type:ty),+);+) => $work:path;)*) => {$(
        entry_point!($name($($($parameter: $type),+),+) { $work($(FromC::from_c(($($parameter),+))?),+) });
    )*};
}

/// Functions that end with a wait list and a place for the command's event.
macro_rules! commands {
    ($($name:ident($($($parameter:ident: $type:ty),+);+) => $work:path;)*) => {
        calls! {$(
            $name($($($parameter: $type),+);+; wait_count: cl_uint, waits: *const cl_event, event: *mut cl_event)
                => $work;
        )*}
    };
}

/// Functions that end with a capacity, a place for the answer, and a place for its size.
macro_rules! queries {
    ($($name:ident($($($parameter:ident: $type:ty),+);+) => $work:path;)*) => {$(
        entry_point!($name($($($parameter: $type),+),+, capacity: usize, answer: *mut c_void, size: *mut usize) {
            Info::write($work($(FromC::from_c(($($parameter),+))?),+)?, capacity, answer, Out::from_c(size)?)
        });
    )*};
}

/// Functions that return a handle or a pointer, and end with a place for the status.
macro_rules! constructors {
    ($($name:ident($($($parameter:ident: $type:ty),+);+) => $work:path;)*) => {$(
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($($parameter: $type),+),+, code: *mut cl_int) -> *mut c_void {
            // SAFETY: the caller keeps the specification's promises for this function, which are `from_c`'s.
            unsafe { construct(stringify!($name), code, || $work($(FromC::from_c(($($parameter),+))?),+)) }
        }
    )*};
}

/// What a constructor gives to C.
pub(crate) trait Constructed {
    /// The pointer to return, and the failure to report beside it.
    fn into_c(self) -> (*mut c_void, Option<Failure>);
}

impl<T: Object> Constructed for Handle<T> {
    fn into_c(self) -> (*mut c_void, Option<Failure>) {
        (self.into_raw(), None)
    }
}

/// A failed link still returns a program, for the sake of its log.
impl<T: Object> Constructed for (Handle<T>, Option<Failure>) {
    fn into_c(self) -> (*mut c_void, Option<Failure>) {
        (self.0.into_raw(), self.1)
    }
}

impl Constructed for *mut u8 {
    fn into_c(self) -> (*mut c_void, Option<Failure>) {
        (self.cast(), None)
    }
}

/// Runs a constructor. The result is null if it fails.
///
/// # Safety
/// `code` is null or has room for the status.
pub(crate) unsafe fn construct<T: Constructed>(
    name: &str,
    code: *mut cl_int,
    work: impl FnOnce() -> Result<T>,
) -> *mut c_void {
    let mut made = std::ptr::null_mut();
    let outcome = status(name, || {
        let failure;
        (made, failure) = work()?.into_c();
        failure.map_or(Ok(()), Err)
    });
    if !code.is_null() {
        // SAFETY: as the caller promises.
        unsafe { code.write(outcome) }
    }
    made
}

type Sizes = *const usize;

calls! {
    clGetPlatformIDs(capacity: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) => platform::list;
    clIcdGetPlatformIDsKHR(capacity: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) => platform::list;
    clUnloadPlatformCompiler(platform: cl_platform_id) => platform::unload_compiler;
    clGetDeviceIDs(
        platform: cl_platform_id; kind: cl_device_type;
        capacity: cl_uint, devices: *mut cl_device_id, count: *mut cl_uint
    ) => device::list;

    clRetainDevice(device: cl_device_id) => device::retain_or_release;
    clReleaseDevice(device: cl_device_id) => device::retain_or_release;
    clRetainContext(context: cl_context) => Handle::<Context>::retain;
    clReleaseContext(context: cl_context) => Handle::<Context>::release;
    clRetainCommandQueue(queue: cl_command_queue) => Handle::<Queue>::retain;
    // The flush that the specification asks for here is implied: commands start without one.
    clReleaseCommandQueue(queue: cl_command_queue) => Handle::<Queue>::release;
    clRetainMemObject(memory: cl_mem) => Handle::<Memory>::retain;
    clReleaseMemObject(memory: cl_mem) => Handle::<Memory>::release;
    clRetainSampler(sampler: cl_sampler) => Handle::<Sampler>::retain;
    clReleaseSampler(sampler: cl_sampler) => Handle::<Sampler>::release;
    clRetainProgram(program: cl_program) => Handle::<Program>::retain;
    clReleaseProgram(program: cl_program) => Handle::<Program>::release;
    clRetainKernel(kernel: cl_kernel) => Handle::<Kernel>::retain;
    clReleaseKernel(kernel: cl_kernel) => Handle::<Kernel>::release;
    clRetainEvent(event: cl_event) => Handle::<Event>::retain;
    clReleaseEvent(event: cl_event) => Handle::<Event>::release;

    clSetContextDestructorCallback(context: cl_context; callback: Option<ObjectCallback>, data: *mut c_void)
        => context::on_destruction;
    clSetMemObjectDestructorCallback(memory: cl_mem; callback: Option<ObjectCallback>, data: *mut c_void)
        => memory::on_destruction;
    clGetSupportedImageFormats(
        context: cl_context; flags: cl_mem_flags; kind: cl_mem_object_type;
        capacity: cl_uint, formats: *mut cl_image_format, count: *mut cl_uint
    ) => image::supported_formats;

    clBuildProgram(
        program: cl_program; device_count: cl_uint, devices: *const cl_device_id; options: *const c_char;
        callback: Option<ObjectCallback>, data: *mut c_void
    ) => build::build;
    clCompileProgram(
        program: cl_program; device_count: cl_uint, devices: *const cl_device_id; options: *const c_char;
        header_count: cl_uint, headers: *const cl_program, names: *mut *const c_char;
        callback: Option<ObjectCallback>, data: *mut c_void
    ) => build::compile;
    clCreateKernelsInProgram(program: cl_program; capacity: cl_uint, kernels: *mut cl_kernel, count: *mut cl_uint)
        => kernel::create_all;
    clSetKernelArg(kernel: cl_kernel; index: cl_uint; size: usize; value: *const c_void) => kernel::set_argument;

    clFlush(queue: cl_command_queue) => queue::flush;
    clFinish(queue: cl_command_queue) => queue::finish;
    clEnqueueMarker(queue: cl_command_queue; event: *mut cl_event) => queue::plain_marker;
    clEnqueueBarrier(queue: cl_command_queue) => queue::plain_barrier;
    clEnqueueWaitForEvents(queue: cl_command_queue; count: cl_uint, events: *const cl_event) => queue::wait_for_events;
    clWaitForEvents(count: cl_uint, events: *const cl_event) => event::wait;
    clSetUserEventStatus(event: cl_event; status: cl_int) => event::set_status;
    clSetEventCallback(event: cl_event; status: cl_int; callback: Option<StatusCallback>, data: *mut c_void)
        => event::on_status;
}

queries! {
    clGetPlatformInfo(platform: cl_platform_id; name: cl_platform_info) => platform::info;
    clGetDeviceInfo(device: cl_device_id; name: cl_device_info) => device::info;
    clGetContextInfo(context: cl_context; name: cl_context_info) => context::info;
    clGetCommandQueueInfo(queue: cl_command_queue; name: cl_command_queue_info) => queue::info;
    clGetMemObjectInfo(memory: cl_mem; name: cl_mem_info) => memory::info;
    clGetImageInfo(image: cl_mem; name: cl_image_info) => image::info;
    clGetSamplerInfo(sampler: cl_sampler; name: cl_sampler_info) => sampler::info;
    clGetProgramInfo(program: cl_program; name: cl_program_info) => program::info;
    clGetProgramBuildInfo(program: cl_program; device: cl_device_id; name: cl_program_build_info)
        => program::build_info;
    clGetKernelInfo(kernel: cl_kernel; name: cl_kernel_info) => kernel::info;
    clGetKernelArgInfo(kernel: cl_kernel; index: cl_uint; name: cl_kernel_arg_info) => kernel::argument_info;
    clGetKernelWorkGroupInfo(kernel: cl_kernel; device: cl_device_id; name: cl_kernel_work_group_info)
        => kernel::group_info;
    clGetKernelSubGroupInfo(
        kernel: cl_kernel; device: cl_device_id; name: cl_kernel_sub_group_info; input_size: usize, input: *const c_void
    ) => kernel::subgroup_info;
    clGetEventInfo(event: cl_event; name: cl_event_info) => event::info;
    clGetEventProfilingInfo(event: cl_event; name: cl_profiling_info) => event::profiling_info;
}

constructors! {
    clCreateContext(
        properties: *const cl_context_properties; device_count: cl_uint, devices: *const cl_device_id;
        callback: Option<ErrorCallback>, data: *mut c_void
    ) => context::create;
    clCreateContextFromType(
        properties: *const cl_context_properties; kind: cl_device_type;
        callback: Option<ErrorCallback>, data: *mut c_void
    ) => context::create_from_type;
    clCreateCommandQueue(context: cl_context; device: cl_device_id; flags: cl_command_queue_properties)
        => queue::create;
    clCreateCommandQueueWithProperties(context: cl_context; device: cl_device_id; list: *const cl_queue_properties)
        => queue::create_with_properties;
    clCreateUserEvent(context: cl_context) => event::create;

    clCreateBuffer(context: cl_context; flags: cl_mem_flags; size: usize; host: *mut c_void) => buffer::create;
    clCreateBufferWithProperties(
        context: cl_context; properties: *const cl_mem_properties; flags: cl_mem_flags; size: usize; host: *mut c_void
    ) => buffer::create_with_properties;
    clCreateSubBuffer(buffer: cl_mem; flags: cl_mem_flags; kind: cl_buffer_create_type, region: *const c_void)
        => buffer::create_sub_buffer;
    clCreateImage(
        context: cl_context; flags: cl_mem_flags; format: *const cl_image_format; description: *const cl_image_desc;
        host: *mut c_void
    ) => image::create;
    clCreateImageWithProperties(
        context: cl_context; properties: *const cl_mem_properties; flags: cl_mem_flags;
        format: *const cl_image_format; description: *const cl_image_desc; host: *mut c_void
    ) => image::create_with_properties;
    clCreateImage2D(
        context: cl_context; flags: cl_mem_flags; format: *const cl_image_format;
        width: usize, height: usize, row_pitch: usize; host: *mut c_void
    ) => image::create_2d;
    clCreateImage3D(
        context: cl_context; flags: cl_mem_flags; format: *const cl_image_format;
        width: usize, height: usize, depth: usize, row_pitch: usize, slice_pitch: usize; host: *mut c_void
    ) => image::create_3d;
    clCreateSampler(context: cl_context; normalized: cl_bool; addressing: cl_addressing_mode; filter: cl_filter_mode)
        => sampler::create;
    clCreateSamplerWithProperties(context: cl_context; properties: *const cl_sampler_properties)
        => sampler::create_with_properties;

    clCreateProgramWithSource(context: cl_context; count: cl_uint, strings: *mut *const c_char, lengths: Sizes)
        => program::create_with_source;
    clCreateProgramWithBinary(
        context: cl_context; device_count: cl_uint, devices: *const cl_device_id;
        lengths: Sizes; binaries: *mut *const u8; statuses: *mut cl_int
    ) => program::create_with_binary;
    clCreateProgramWithBuiltInKernels(
        context: cl_context; device_count: cl_uint, devices: *const cl_device_id; names: *const c_char
    ) => program::create_with_built_in_kernels;
    clLinkProgram(
        context: cl_context; device_count: cl_uint, devices: *const cl_device_id; options: *const c_char;
        input_count: cl_uint, inputs: *const cl_program; callback: Option<ObjectCallback>, data: *mut c_void
    ) => build::link;
    clCreateKernel(program: cl_program; name: *const c_char) => kernel::create;
    clCloneKernel(kernel: cl_kernel) => kernel::clone;

    clEnqueueMapBuffer(
        queue: cl_command_queue; buffer: cl_mem; blocking: cl_bool; flags: cl_map_flags; offset: usize; size: usize;
        wait_count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) => map::map_buffer;
    clEnqueueMapImage(
        queue: cl_command_queue; image: cl_mem; blocking: cl_bool; flags: cl_map_flags; origin: Sizes, region: Sizes;
        row_pitch: *mut usize, slice_pitch: *mut usize;
        wait_count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) => map::map_image;
}

commands! {
    clEnqueueNDRangeKernel(
        queue: cl_command_queue; kernel: cl_kernel; dimensions: cl_uint, offset: Sizes, global: Sizes, local: Sizes
    ) => launch::range;
    clEnqueueTask(queue: cl_command_queue; kernel: cl_kernel) => launch::task;
    clEnqueueMarkerWithWaitList(queue: cl_command_queue) => queue::marker;
    clEnqueueBarrierWithWaitList(queue: cl_command_queue) => queue::barrier;

    clEnqueueReadBuffer(
        queue: cl_command_queue; buffer: cl_mem; blocking: cl_bool; offset: usize; size: usize; host: *mut c_void
    ) => transfer::read_buffer;
    clEnqueueWriteBuffer(
        queue: cl_command_queue; buffer: cl_mem; blocking: cl_bool; offset: usize; size: usize; host: *const c_void
    ) => transfer::write_buffer;
    clEnqueueCopyBuffer(
        queue: cl_command_queue; from: cl_mem; to: cl_mem; from_offset: usize; to_offset: usize; size: usize
    ) => transfer::copy_buffer;
    clEnqueueFillBuffer(
        queue: cl_command_queue; buffer: cl_mem; pattern: *const c_void; pattern_size: usize; offset: usize; size: usize
    ) => transfer::fill_buffer;

    clEnqueueReadBufferRect(
        queue: cl_command_queue; buffer: cl_mem; blocking: cl_bool;
        origin: Sizes, host_origin: Sizes, region: Sizes,
        row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize; host: *mut c_void
    ) => transfer::read_rect;
    clEnqueueWriteBufferRect(
        queue: cl_command_queue; buffer: cl_mem; blocking: cl_bool;
        origin: Sizes, host_origin: Sizes, region: Sizes,
        row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize; host: *const c_void
    ) => transfer::write_rect;
    clEnqueueCopyBufferRect(
        queue: cl_command_queue; from: cl_mem; to: cl_mem; from_origin: Sizes, to_origin: Sizes, region: Sizes,
        from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize
    ) => transfer::copy_rect;

    clEnqueueReadImage(
        queue: cl_command_queue; image: cl_mem; blocking: cl_bool; origin: Sizes, region: Sizes;
        row_pitch: usize, slice_pitch: usize; host: *mut c_void
    ) => transfer::read_image;
    clEnqueueWriteImage(
        queue: cl_command_queue; image: cl_mem; blocking: cl_bool; origin: Sizes, region: Sizes;
        row_pitch: usize, slice_pitch: usize; host: *const c_void
    ) => transfer::write_image;
    clEnqueueCopyImage(
        queue: cl_command_queue; from: cl_mem; to: cl_mem; from_origin: Sizes; to_origin: Sizes; region: Sizes
    ) => transfer::copy_image;
    clEnqueueCopyImageToBuffer(
        queue: cl_command_queue; image: cl_mem; buffer: cl_mem; origin: Sizes, region: Sizes; offset: usize
    ) => transfer::copy_image_to_buffer;
    clEnqueueCopyBufferToImage(
        queue: cl_command_queue; buffer: cl_mem; image: cl_mem; offset: usize; origin: Sizes, region: Sizes
    ) => transfer::copy_buffer_to_image;
    clEnqueueFillImage(queue: cl_command_queue; image: cl_mem; colour: *const c_void; origin: Sizes, region: Sizes)
        => transfer::fill_image;

    clEnqueueUnmapMemObject(queue: cl_command_queue; memory: cl_mem; mapped: *mut c_void) => map::unmap;
    clEnqueueMigrateMemObjects(
        queue: cl_command_queue; count: cl_uint, objects: *const cl_mem; flags: cl_mem_migration_flags
    ) => memory::migrate;
}

/// The compiler is part of this library, so there is nothing to unload.
#[unsafe(no_mangle)]
pub(super) extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller promises a string.
    match unsafe { crate::ffi::text(name) }.as_deref() {
        Some("clIcdGetPlatformIDsKHR") => clIcdGetPlatformIDsKHR as *mut c_void,
        // Not an extension, but this is how the ocl-icd loader first looks for it.
        Some("clGetPlatformInfo") => clGetPlatformInfo as *mut c_void,
        _ => std::ptr::null_mut(),
    }
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the caller promises a handle or null, and a string.
    unsafe {
        let platform = Handle::<platform::Platform>::from_c(platform);
        platform.map_or(std::ptr::null_mut(), |_| clGetExtensionFunctionAddress(name))
    }
}
