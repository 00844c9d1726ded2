//! Making buffers and sub-buffers.

use std::ffi::c_void;

use opencl_sys::*;

use super::context::Context;
use super::host::HostMemory;
use super::memory::{Flags, Memory};
use crate::ffi::{FromC, Handle, Properties, Result, ensure};

impl FromC<(cl_buffer_create_type, *const c_void)> for cl_buffer_region {
    unsafe fn from_c((kind, region): (cl_buffer_create_type, *const c_void)) -> Result<Self> {
        let is_region = kind == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null();
        ensure!(is_region, CL_INVALID_VALUE, "a sub-buffer is made from a region");
        // SAFETY: with that type, the caller promises a region.
        Ok(unsafe { *region.cast() })
    }
}

/// # Safety
/// As for [`create_with_properties`].
pub(crate) unsafe fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    // SAFETY: the caller's promise is passed on.
    unsafe { create_with_properties(context, Properties::default(), flags, size, host) }
}

/// # Safety
/// `host` is null or has `size` bytes, which with `CL_MEM_USE_HOST_PTR` outlive the buffer.
pub(super) unsafe fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    properties.read([], CL_INVALID_PROPERTY)?;
    let flags = Flags::new(flags)?;
    let limit = context.devices.iter().map(|device| device.max_allocation()).max().unwrap_or(0);
    ensure!(
        (1..=limit).contains(&(size as u64)),
        CL_INVALID_BUFFER_SIZE,
        "a buffer has 1 to {limit} bytes, not {size}"
    );
    flags.check_host_pointer(host)?;

    // SAFETY: as the caller promises.
    let host = unsafe { HostMemory::borrowed(host, size) }.ok();
    let bytes = match &host {
        Some(host) => context.runtime.queue().upload(host.as_ref()),
        None => context.runtime.buffer(size),
    };
    let bytes = bytes.map_err(|error| context.report(error))?;
    let host = host.filter(|_| flags.has(CL_MEM_USE_HOST_PTR)).map(|host| (host, (0, 0)));
    Ok(Handle::new(Memory { host, properties, ..Memory::new(context, flags, bytes) }))
}

pub(super) fn create_sub_buffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    cl_buffer_region { origin, size }: cl_buffer_region,
) -> Result<Handle<Memory>> {
    let whole = parent.buffer()?;
    ensure!(parent.parent.is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer has no sub-buffers");
    let flags = Flags::new(flags)?.inheriting(parent.flags)?;
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer has at least one byte");
    let bytes = whole.slice(origin..origin.saturating_add(size))?;
    let aligned = parent.context.devices.iter().any(|device| origin.is_multiple_of(device.alignment()));
    ensure!(aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "{origin} is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN");
    Ok(Handle::new(Memory::view(parent, origin, flags, bytes)))
}
