//! The one platform.

use std::sync::LazyLock;

use opencl_sys::*;

use crate::ffi::{Handle, Info, Object, OutList, Result, ensure, version};

/// What platforms and devices report as their version: OpenCL's, then ours.
pub(super) const VERSION: &str = concat!("OpenCL 3.0 wgcl ", env!("CARGO_PKG_VERSION"));
pub(super) const NUMERIC_VERSION: cl_version = version(3, 0);
pub(super) const PROFILE: &str = "FULL_PROFILE";
pub(super) const EXTENSIONS: [&str; 1] = ["cl_khr_icd"];

pub(super) static PLATFORM: LazyLock<Handle<Platform>> = LazyLock::new(|| Handle::new(Platform));

pub(super) struct Platform;

impl Object for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
    const NAME: &str = "platform";
}

/// The rules that `clGetPlatformIDs` and `clGetDeviceIDs` share.
pub(super) fn check_room<T>(list: &OutList<T>) -> Result<()> {
    ensure!(list.capacity() != Some(0), CL_INVALID_VALUE, "the list has room for no entry");
    ensure!(list.is_wanted(), CL_INVALID_VALUE, "both the list and its count are null");
    Ok(())
}

pub(super) fn list(platforms: OutList<cl_platform_id>) -> Result<()> {
    check_room(&platforms)?;
    platforms.set([PLATFORM.raw()].into_iter());
    Ok(())
}

/// The compiler is part of this library, so there is nothing to unload.
pub(super) fn unload_compiler(_: Handle<Platform>) -> Result<()> {
    Ok(())
}

/// What a null platform means is the implementation's choice. Here it means this one.
pub(super) fn info(_: Option<Handle<Platform>>, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::of::<cl_version>(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(wgcl::PLATFORM_NAME),
        CL_PLATFORM_EXTENSIONS => Info::text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::versions(EXTENSIONS.map(|name| (name, version(1, 0)))),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of::<cl_ulong>(0),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("WGCL"),
        _ => return Err(Info::unknown(name)),
    })
}
