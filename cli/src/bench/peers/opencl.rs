//! An OpenCL driver: the system's, through its loader, or wgcl's own C library. This file opens one and moves memory.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use opencl_sys::*;
use wgcl::Device;

use super::opencl_driver::DriverApi;
use super::{Module, functions};
use crate::bench::driver::Memory;

pub(super) type Handle = *mut c_void;
pub(super) type Events = *const cl_event;
type Query = unsafe extern "system" fn(Handle, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

functions! {
    struct Api {
        fn clGetPlatformIDs(cl_uint, *mut Handle, *mut cl_uint) -> cl_int;
        fn clGetPlatformInfo(Handle, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
        fn clGetDeviceIDs(Handle, cl_device_type, cl_uint, *mut Handle, *mut cl_uint) -> cl_int;
        fn clGetDeviceInfo(Handle, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
        fn clCreateContext(*const isize, cl_uint, *const Handle, Handle, Handle, *mut cl_int) -> Handle;
        fn clCreateCommandQueue(Handle, Handle, cl_bitfield, *mut cl_int) -> Handle;
        fn clCreateBuffer(Handle, cl_mem_flags, usize, Handle, *mut cl_int) -> Handle;
        fn clReleaseContext(Handle) -> cl_int;
        fn clReleaseCommandQueue(Handle) -> cl_int;
        fn clReleaseMemObject(Handle) -> cl_int;
        fn clEnqueueWriteBuffer(Handle, Handle, cl_bool, usize, usize, *const u8, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueReadBuffer(Handle, Handle, cl_bool, usize, usize, *mut u8, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueCopyBuffer(Handle, Handle, Handle, usize, usize, usize, cl_uint, Events, Handle) -> cl_int;
        fn clFinish(Handle) -> cl_int;
    }
}

/// Which platforms to look for a device on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Wgcl,
    Other,
}

/// An OpenCL object, which is released when this is dropped.
pub struct Object {
    pub(super) handle: Handle,
    release: unsafe extern "system" fn(Handle) -> cl_int,
}

impl Object {
    /// Takes what `create` returns, given where to put its status.
    pub(super) fn new(
        release: unsafe extern "system" fn(Handle) -> cl_int,
        create: impl FnOnce(*mut cl_int) -> Handle,
    ) -> Result<Self> {
        let mut status = CL_SUCCESS;
        let handle = create(&mut status);
        check(status).map(|()| Self { handle, release })
    }

    pub(super) fn address(&self) -> usize {
        self.handle as usize
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this is the one reference that creating the object gave.
        unsafe { (self.release)(self.handle) };
    }
}

/// A context and an in-order queue on one device.
#[derive(Clone)]
pub struct OpenCl(pub(super) Arc<Session>);

pub(super) struct Session {
    pub api: Api,
    pub more: DriverApi,
    pub device: Handle,
    position: [usize; 2],
    pub queue: Object,
    pub context: Object,
}

// SAFETY: OpenCL lets any thread use a device, a context and a queue.
unsafe impl Send for Session {}
// SAFETY: as above, and at the same time.
unsafe impl Sync for Session {}

pub(super) fn check(status: cl_int) -> Result<()> {
    ensure!(status == CL_SUCCESS, "OpenCL gave status {status}");
    Ok(())
}

/// The handles that a function lists, given room, where to put them and where to put their number.
fn list(query: impl FnOnce(cl_uint, *mut Handle, *mut cl_uint) -> cl_int) -> Vec<Handle> {
    let (mut handles, mut count) = (vec![null_mut(); 64], 0);
    let status = query(64, handles.as_mut_ptr(), &mut count);
    handles.truncate(if status == CL_SUCCESS { count as usize } else { 0 });
    handles
}

fn text(query: Query, object: Handle, name: cl_uint) -> String {
    let mut bytes = [0u8; 1024];
    // SAFETY: the object is of the kind that the query takes, and the array is longer than the size given.
    unsafe { query(object, name, bytes.len() - 1, bytes.as_mut_ptr().cast(), null_mut()) };
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
}

impl Api {
    fn platforms(&self) -> Vec<Handle> {
        // SAFETY: `list` gives room for as many handles as it says.
        list(|room, to, count| unsafe { (self.clGetPlatformIDs)(room, to, count) })
    }

    fn devices(&self, platform: Handle, kind: cl_device_type) -> Vec<Handle> {
        // SAFETY: as above, and the platform is one of this module's.
        list(|room, to, count| unsafe { (self.clGetDeviceIDs)(platform, kind, room, to, count) })
    }

    fn vendor_id(&self, device: Handle) -> cl_uint {
        let mut id: cl_uint = 0;
        // SAFETY: the answer is a cl_uint.
        unsafe { (self.clGetDeviceInfo)(device, CL_DEVICE_VENDOR_ID, 4, (&raw mut id).cast(), null_mut()) };
        id
    }
}

impl OpenCl {
    /// Opens the same hardware as `device`: the one of its name or else of its vendor, or the CPU for a software device.
    pub fn open(module: Module, wanted: Wanted, device: &Device) -> Result<Self> {
        let api = Api::load(module)?;
        let on_cpu = device.is_software() && wanted == Wanted::Other;
        let kind = if on_cpu { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU };
        let mut candidates = Vec::new();
        for (platform_index, platform) in api.platforms().into_iter().enumerate() {
            let is_wgcl = text(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME) == wgcl::PLATFORM_NAME;
            if is_wgcl == (wanted == Wanted::Wgcl) {
                let of_kind = api.devices(platform, kind);
                let all = api.devices(platform, CL_DEVICE_TYPE_ALL).into_iter().zip(0..);
                candidates.extend(all.filter(|it| of_kind.contains(&it.0)).map(|it| (it.0, [platform_index, it.1])));
            }
        }
        let same_name = candidates.iter().find(|it| text(api.clGetDeviceInfo, it.0, CL_DEVICE_NAME) == device.name());
        let same_vendor = || candidates.iter().find(|it| on_cpu || api.vendor_id(it.0) == device.vendor_id());
        let found = same_name.or_else(same_vendor);
        let &(device, position) = found.with_context(|| format!("no OpenCL driver offers {}", device.name()))?;
        // SAFETY: the device is valid, and the properties and the callback are optional.
        let context = Object::new(api.clReleaseContext, |status| unsafe {
            (api.clCreateContext)(null(), 1, &device, null_mut(), null_mut(), status)
        })?;
        // SAFETY: the device belongs to the context.
        let queue = Object::new(api.clReleaseCommandQueue, |status| unsafe {
            (api.clCreateCommandQueue)(context.handle, device, 0, status)
        })?;
        Ok(Self(Arc::new(Session { api, more: DriverApi::load(module)?, device, position, queue, context })))
    }

    pub fn description(&self) -> String {
        let about = |name| text(self.0.api.clGetDeviceInfo, self.0.device, name);
        format!("{}, {}, driver {}", about(CL_DEVICE_NAME), about(CL_DEVICE_VERSION), about(CL_DRIVER_VERSION))
    }

    /// Where the device's platform comes among all platforms, and the device among all of that platform's.
    pub fn position(&self) -> [usize; 2] {
        self.0.position
    }

    /// The address of the queue's handle, which stays put for as long as a clone of this lives.
    pub(super) fn queue_pointer(&self) -> usize {
        &raw const self.0.queue.handle as usize
    }
}

impl Memory for OpenCl {
    type Buffer = Rc<Object>;

    fn allocate(&self, bytes: usize) -> Result<Self::Buffer> {
        let Session { api, context, .. } = &*self.0;
        // SAFETY: the flags ask for no host pointer.
        let create =
            |status| unsafe { (api.clCreateBuffer)(context.handle, CL_MEM_READ_WRITE, bytes, null_mut(), status) };
        Object::new(api.clReleaseMemObject, create).map(Rc::new)
    }

    fn write(&self, to: &Self::Buffer, bytes: &[u8]) -> Result<()> {
        let (write, queue) = (self.0.api.clEnqueueWriteBuffer, self.0.queue.handle);
        // SAFETY: the call blocks until it has read the slice.
        check(unsafe { write(queue, to.handle, CL_TRUE, 0, bytes.len(), bytes.as_ptr(), 0, null(), null_mut()) })
    }

    fn read(&self, from: &Self::Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        let (read, queue) = (self.0.api.clEnqueueReadBuffer, self.0.queue.handle);
        // SAFETY: the call blocks until it has filled the slice.
        check(unsafe {
            read(queue, from.handle, CL_TRUE, offset, into.len(), into.as_mut_ptr(), 0, null(), null_mut())
        })
    }

    fn copy(
        &self,
        from: &Self::Buffer,
        from_offset: usize,
        to: &Self::Buffer,
        to_offset: usize,
        bytes: usize,
    ) -> Result<()> {
        let (copy, queue) = (self.0.api.clEnqueueCopyBuffer, self.0.queue.handle);
        // SAFETY: the handles are alive, and the driver checks the ranges.
        check(unsafe { copy(queue, from.handle, to.handle, from_offset, to_offset, bytes, 0, null(), null_mut()) })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check(unsafe { (self.0.api.clFinish)(self.0.queue.handle) })
    }
}
