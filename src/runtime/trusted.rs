//! All of the runtime's `unsafe` code.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;

use super::ProgramBuilder;
use super::command::{HostSink, HostSource};

/// Who answers for a shader's behaviour, which decides the checks that wgpu compiles into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Trust {
    /// A user's WGSL: every check.
    None,
    /// The translator's output: it bounds its own loops and array indices, guards its own divisions and zeroes its
    /// own local memory. Only its accesses to buffers need checks.
    #[cfg(feature = "opencl-c")]
    Translated,
    /// wgcl's own kernels, whose operands the host has checked, and WGSL whose author has vouched for it.
    Full,
}

pub(super) fn shader_module(device: &wgpu::Device, label: &str, wgsl: &str, trust: Trust) -> wgpu::ShaderModule {
    // wgpu always turns on Vulkan's robust buffer access, which MoltenVK only pretends to have; DX12 has the like.
    #[cfg(feature = "opencl-c")]
    let hardware_checks_buffers = !cfg!(target_vendor = "apple");
    let checks = match trust {
        Trust::None => wgpu::ShaderRuntimeChecks::checked(),
        #[cfg(feature = "opencl-c")]
        Trust::Translated => wgpu::ShaderRuntimeChecks {
            bounds_checks: !hardware_checks_buffers,
            ..wgpu::ShaderRuntimeChecks::unchecked()
        },
        Trust::Full => wgpu::ShaderRuntimeChecks::unchecked(),
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source: wgpu::ShaderSource::Wgsl(wgsl.into()) };
    // SAFETY: each check that is off is made unnecessary by the shader's source, as `Trust` describes.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

pub(super) fn experimental_features() -> wgpu::ExperimentalFeatures {
    // SAFETY: the one experimental feature requested is cooperative matrices. BLAS uses only shapes that the adapter
    // lists, and a user's WGSL reaches them only through `ProgramBuilder::unchecked`.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}

impl ProgramBuilder {
    /// Builds WGSL without wgpu's run-time checks, which can slow loops many times over, and allows cooperative
    /// matrices. It has no effect on OpenCL C, and a program's binary does not record it.
    ///
    /// # Safety
    ///
    /// In every launch, the kernels must index within bounds, end their loops, never divide an integer by zero, write
    /// workgroup memory before they read it, and use only cooperative matrices that the device's capabilities list.
    pub unsafe fn unchecked(self) -> Self {
        self.trusting(Trust::Full)
    }
}

pub(super) fn at_exit(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    // SAFETY: this is C's `atexit`, which Rust's standard library links on every target with a process to exit.
    unsafe { atexit(handler) };
}

/// Lends `bytes` to a command for the duration of `enqueue`. A command that outlives the loan gets a copy.
pub(super) fn lend<R>(bytes: &[u8], enqueue: impl FnOnce(HostSource) -> R) -> R {
    struct Loan(Arc<Mutex<Cow<'static, [u8]>>>);
    impl Drop for Loan {
        fn drop(&mut self) {
            if Arc::strong_count(&self.0) > 1 {
                self.0.lock().to_mut();
            }
        }
    }
    // SAFETY: the slice is reachable only through the mutex, and `Loan` takes it out of every other owner's reach
    // before this function returns or unwinds.
    let loan = Loan(Arc::new(Mutex::new(Cow::Borrowed(unsafe { &*std::ptr::from_ref(bytes) }))));
    enqueue(loan.0.clone())
}

/// Lends `bytes` to a command for the duration of `run`. A command that outlives the loan finds nothing to write to.
pub(super) fn lend_mut<R>(bytes: &mut [u8], run: impl FnOnce(HostSink) -> R) -> R {
    struct Loan(Arc<Mutex<&'static mut [u8]>>);
    impl Drop for Loan {
        fn drop(&mut self) {
            *self.0.lock() = &mut [];
        }
    }
    // SAFETY: as in `lend`.
    let loan = Loan(Arc::new(Mutex::new(unsafe { &mut *std::ptr::from_mut(bytes) })));
    run(loan.0.clone())
}

/// A pipeline cache that starts from `saved`, which must be data that `get_data` once returned.
pub(super) fn pipeline_cache(device: &wgpu::Device, saved: Option<&[u8]>) -> wgpu::PipelineCache {
    // SAFETY: the disk cache passes only data that it saved and whose checksum holds. wgpu itself rejects the data of
    // another adapter, driver or wgpu version.
    unsafe { device.create_pipeline_cache(&wgpu::PipelineCacheDescriptor { label: None, data: saved, fallback: true }) }
}
