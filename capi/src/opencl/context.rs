//! Contexts.

use std::ffi::{CString, c_char, c_void};

use opencl_sys::*;

use super::ObjectCallback;
use super::device::{self, Device};
use super::platform::PLATFORM;
use crate::ffi::{Callback, Failure, Handle, Info, Object, Properties, Result, ensure};

pub(super) type ErrorCallback = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub(crate) struct Context {
    pub runtime: wgcl::Context,
    /// Without repeats.
    pub devices: Vec<Handle<Device>>,
    properties: Properties<cl_context_properties>,
    on_error: Option<Callback<ErrorCallback>>,
}

impl Object for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
    const NAME: &str = "context";
}

impl Context {
    pub(super) fn check_device(&self, device: &Handle<Device>) -> Result<()> {
        ensure!(self.devices.contains(device), CL_INVALID_DEVICE, "the device is not one of the context's");
        Ok(())
    }

    /// Converts an error of the runtime's, and tells the application's error callback of it.
    pub(super) fn report(&self, error: impl Into<Failure>) -> Failure {
        let failure = error.into();
        if let Some((function, data)) = self.on_error.as_ref().map(Callback::parts) {
            let text = CString::new(failure.reason.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the application gave us this function to be called so.
            unsafe { function(text.as_ptr(), std::ptr::null(), 0, data) }
        }
        failure
    }
}

pub(super) fn create(
    properties: Properties<cl_context_properties>,
    listed: Vec<Handle<Device>>,
    on_error: Option<Callback<ErrorCallback>>,
) -> Result<Handle<Context>> {
    check_properties(&properties)?;
    ensure!(!listed.is_empty(), CL_INVALID_VALUE, "a context needs a device");
    let runtime = wgcl::Context::new(&listed.iter().map(|device| device.runtime.clone()).collect::<Vec<_>>())?;
    let is_first = |&(index, device): &(usize, _)| !listed[..index].contains(device);
    let devices = listed.iter().enumerate().filter(is_first).map(|(_, device)| device.clone()).collect();
    Ok(Handle::new(Context { runtime, devices, properties, on_error }))
}

pub(super) fn create_from_type(
    properties: Properties<cl_context_properties>,
    kind: cl_device_type,
    on_error: Option<Callback<ErrorCallback>>,
) -> Result<Handle<Context>> {
    check_properties(&properties)?;
    create(properties, device::found(device::of_type(kind)?)?, on_error)
}

fn check_properties(properties: &Properties<cl_context_properties>) -> Result<()> {
    let [platform, user_sync] =
        properties.read([CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC], CL_INVALID_PROPERTY)?;
    let ours = PLATFORM.raw() as cl_context_properties;
    ensure!(platform.is_none_or(|platform| platform == ours), CL_INVALID_PLATFORM, "the platform is not wgcl");
    ensure!(matches!(user_sync, None | Some(0 | 1)), CL_INVALID_PROPERTY, "user synchronisation is true or false");
    Ok(())
}

pub(super) fn on_destruction(context: Handle<Context>, callback: Callback<ObjectCallback>) -> Result<()> {
    context.runtime.on_drop(callback.about(&context));
    Ok(())
}

pub(super) fn info(context: Handle<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::of::<cl_uint>(context.references()),
        CL_CONTEXT_NUM_DEVICES => Info::of::<cl_uint>(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => Info::handles(&context.devices),
        CL_CONTEXT_PROPERTIES => context.properties.info(),
        _ => return Err(Info::unknown(name)),
    })
}
