//! Programs, launches, images and transfers on an OpenCL driver.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use opencl_sys::*;

use super::opencl::{Events, Handle, Object, Session, check};
use super::{Module, OpenCl, functions};
use crate::bench::driver::{Area, Call, Driver, Launch, Memory, Store, Value};

/// An origin or an extent along each axis.
type Axes = *const usize;

functions! {
    struct DriverApi {
        fn clCreateProgramWithSource(Handle, cl_uint, *const *const u8, *const usize, *mut cl_int) -> Handle;
        fn clBuildProgram(Handle, cl_uint, *const Handle, *const c_char, Handle, Handle) -> cl_int;
        fn clGetProgramBuildInfo(Handle, Handle, cl_uint, usize, *mut u8, *mut usize) -> cl_int;
        fn clReleaseProgram(Handle) -> cl_int;
        fn clCreateKernel(Handle, *const c_char, *mut cl_int) -> Handle;
        fn clSetKernelArg(Handle, cl_uint, usize, *const c_void) -> cl_int;
        fn clReleaseKernel(Handle) -> cl_int;
        fn clEnqueueNDRangeKernel(Handle, Handle, cl_uint, Axes, Axes, Axes, cl_uint, Events, Handle) -> cl_int;
        fn clCreateImage2D(Handle, cl_mem_flags, *const cl_image_format, usize, usize, usize, Handle, *mut cl_int) -> Handle;
        fn clEnqueueFillBuffer(Handle, Handle, *const u8, usize, usize, usize, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueMapBuffer(Handle, Handle, cl_bool, cl_map_flags, usize, usize, cl_uint, Events, Handle, *mut cl_int) -> *mut u8;
        fn clEnqueueUnmapMemObject(Handle, Handle, *mut u8, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueWriteBufferRect(
            Handle, Handle, cl_bool, Axes, Axes, Axes, usize, usize, usize, usize, *const u8, cl_uint, Events, Handle
        ) -> cl_int;
        fn clEnqueueReadBufferRect(
            Handle, Handle, cl_bool, Axes, Axes, Axes, usize, usize, usize, usize, *mut u8, cl_uint, Events, Handle
        ) -> cl_int;
        fn clEnqueueCopyBufferRect(
            Handle, Handle, Handle, Axes, Axes, Axes, usize, usize, usize, usize, cl_uint, Events, Handle
        ) -> cl_int;
        fn clEnqueueWriteImage(Handle, Handle, cl_bool, Axes, Axes, usize, usize, *const u8, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueReadImage(Handle, Handle, cl_bool, Axes, Axes, usize, usize, *mut u8, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueCopyImage(Handle, Handle, Handle, Axes, Axes, Axes, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueFillImage(Handle, Handle, *const f32, Axes, Axes, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueCopyBufferToImage(Handle, Handle, Handle, usize, Axes, Axes, cl_uint, Events, Handle) -> cl_int;
        fn clEnqueueCopyImageToBuffer(Handle, Handle, Handle, Axes, Axes, usize, cl_uint, Events, Handle) -> cl_int;
    }
}

/// Calls an enqueueing function on a session's queue, with no wait list and no event.
macro_rules! enqueue {
    ($session:expr, $function:ident($($argument:expr),*)) => {
        check(($session.more.$function)($session.queue.handle, $($argument,)* 0, null(), null_mut()))
    };
}

impl Driver for OpenCl {
    type Program = Object;
    type Image = Rc<Object>;

    fn build(&self, source: &str) -> Result<Object> {
        let Session { more: api, context, device, .. } = &*self.0;
        // SAFETY: the source and the log are as long as the calls are told, and the callback is optional.
        unsafe {
            let program = Object::new(api.clReleaseProgram, |status| {
                (api.clCreateProgramWithSource)(context.handle, 1, &source.as_ptr(), &source.len(), status)
            })?;
            if (api.clBuildProgram)(program.handle, 1, device, c"".as_ptr(), null_mut(), null_mut()) != CL_SUCCESS {
                let mut log = vec![0; 1 << 16];
                let (room, to) = (log.len(), log.as_mut_ptr());
                (api.clGetProgramBuildInfo)(program.handle, *device, CL_PROGRAM_BUILD_LOG, room, to, null_mut());
                bail!("the program does not build: {}", String::from_utf8_lossy(&log).trim_end_matches('\0'));
            }
            Ok(program)
        }
    }

    fn launch(&self, program: &Object, launch: Launch<Rc<Object>, Rc<Object>>) -> Result<Call> {
        let (session, name) = (self.0.clone(), CString::new(launch.kernel)?);
        // SAFETY: the program is alive, and the name ends in a null.
        let create = |status| unsafe { (session.more.clCreateKernel)(program.handle, name.as_ptr(), status) };
        let kernel = Object::new(session.more.clReleaseKernel, create)?;
        let Launch { global, local, arguments, .. } = launch;
        ensure!(local.is_empty() || local.len() == global.len(), "the local size has other axes than the grid");
        Ok(Box::new(move || {
            // Naming only its handle would capture only that, and release the kernel.
            let kernel = &kernel;
            for (index, argument) in arguments.iter().enumerate() {
                let (size, value): (usize, *const c_void) = match argument {
                    Value::Int(value) => (4, (&raw const *value).cast()),
                    Value::Uint(value) => (4, (&raw const *value).cast()),
                    Value::Float(value) => (4, (&raw const *value).cast()),
                    Value::Buffer(it) | Value::Image(it) => (size_of::<Handle>(), (&raw const it.handle).cast()),
                };
                // SAFETY: the value has the size given.
                check(unsafe { (session.more.clSetKernelArg)(kernel.handle, index as cl_uint, size, value) })?;
            }
            let (axes, local) = (global.len() as cl_uint, if local.is_empty() { null() } else { local.as_ptr() });
            // SAFETY: both sizes have that many axes.
            unsafe { enqueue!(session, clEnqueueNDRangeKernel(kernel.handle, axes, null(), global.as_ptr(), local)) }
        }))
    }

    fn image(&self, [width, height]: [usize; 2]) -> Result<Rc<Object>> {
        let Session { api, more, context, .. } = &*self.0;
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
        // SAFETY: the flags ask for no host pointer.
        let create = |status| unsafe {
            (more.clCreateImage2D)(context.handle, CL_MEM_READ_WRITE, &format, width, height, 0, null_mut(), status)
        };
        Object::new(api.clReleaseMemObject, create).map(Rc::new)
    }

    fn transfer(&self, from: &Store<Self>, to: &mut Store<Self>, area: Area) -> Result<()> {
        for end in [from, to] {
            let too_short = matches!(end, Store::Host(bytes) | Store::Mapped(bytes) if bytes.len() != area.span());
            ensure!(!too_short, "the host memory is not the size of the picture");
        }
        let (session, whole, span, pitch) = (&*self.0, area.is_whole(), area.span(), area.pitch());
        let axes = [[0; 3], area.extent(), [area.width, area.picture[1], 1]];
        let [origin, bytes, pixels] = axes.each_ref().map(|axes| axes.as_ptr());
        let writable = |host: &mut Arc<[u8]>| Arc::make_mut(host).as_mut_ptr();
        // SAFETY: host memory holds the whole picture, and every call that touches it blocks.
        unsafe {
            match (from, to) {
                (Store::Host(from), Store::Buffer(to)) if whole => self.write(to, from),
                (Store::Buffer(from), Store::Host(to)) if whole => self.read(from, 0, Arc::make_mut(to)),
                (Store::Buffer(from), Store::Buffer(to)) if whole => self.copy(from, 0, to, 0, span),
                (Store::Host(from), Store::Buffer(to)) => {
                    let (from, to) = (from.as_ptr(), to.handle);
                    enqueue!(
                        session,
                        clEnqueueWriteBufferRect(to, CL_TRUE, origin, origin, bytes, pitch, 0, pitch, 0, from)
                    )
                }
                (Store::Buffer(from), Store::Host(to)) => {
                    let (from, to) = (from.handle, writable(to));
                    enqueue!(
                        session,
                        clEnqueueReadBufferRect(from, CL_TRUE, origin, origin, bytes, pitch, 0, pitch, 0, to)
                    )
                }
                (Store::Buffer(from), Store::Buffer(to)) => enqueue!(
                    session,
                    clEnqueueCopyBufferRect(from.handle, to.handle, origin, origin, bytes, pitch, 0, pitch, 0)
                ),
                (Store::Pixel(pixel), Store::Buffer(to)) => {
                    enqueue!(session, clEnqueueFillBuffer(to.handle, pixel.as_ptr(), 4, 0, span))
                }
                (Store::Mapped(from), Store::Buffer(to)) => {
                    self.mapped(to, CL_MAP_WRITE_INVALIDATE_REGION, span, |to| to.copy_from(from.as_ptr(), span))
                }
                (Store::Buffer(from), Store::Mapped(to)) => {
                    self.mapped(from, CL_MAP_READ, span, |from| from.copy_to(writable(to), span))
                }
                (Store::Host(from), Store::Image(to)) => {
                    enqueue!(session, clEnqueueWriteImage(to.handle, CL_TRUE, origin, pixels, pitch, 0, from.as_ptr()))
                }
                (Store::Image(from), Store::Host(to)) => {
                    enqueue!(session, clEnqueueReadImage(from.handle, CL_TRUE, origin, pixels, pitch, 0, writable(to)))
                }
                (Store::Image(from), Store::Image(to)) => {
                    enqueue!(session, clEnqueueCopyImage(from.handle, to.handle, origin, origin, pixels))
                }
                (Store::Pixel(pixel), Store::Image(to)) => {
                    let colour = pixel.map(|channel| f32::from(channel) / 255.0);
                    enqueue!(session, clEnqueueFillImage(to.handle, colour.as_ptr(), origin, pixels))
                }
                (Store::Buffer(from), Store::Image(to)) => {
                    enqueue!(session, clEnqueueCopyBufferToImage(from.handle, to.handle, 0, origin, pixels))
                }
                (Store::Image(from), Store::Buffer(to)) => {
                    enqueue!(session, clEnqueueCopyImageToBuffer(from.handle, to.handle, origin, pixels, 0))
                }
                _ => bail!("OpenCL has no such transfer"),
            }
        }
    }
}

impl OpenCl {
    /// Maps the first `bytes` of a buffer for as long as `action` runs.
    fn mapped(&self, buffer: &Object, flags: cl_map_flags, bytes: usize, action: impl FnOnce(*mut u8)) -> Result<()> {
        let (session, mut status) = (&*self.0, CL_SUCCESS);
        let (map, queue) = (session.more.clEnqueueMapBuffer, session.queue.handle);
        // SAFETY: the map blocks, and its address is unmapped once.
        unsafe {
            let address = map(queue, buffer.handle, CL_TRUE, flags, 0, bytes, 0, null(), null_mut(), &mut status);
            check(status)?;
            action(address);
            enqueue!(session, clEnqueueUnmapMemObject(buffer.handle, address))
        }
    }
}
