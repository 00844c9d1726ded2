//! OpenCL C in, WGSL and kernel signatures out, with no GPU and no LLVM.
//!
//! The crate always provides what every wgcl kernel shares: the [`Capabilities`] of a device, the [`Signature`] of a
//! kernel, and the [`Layout`] of its bindings and scalars. The default feature `opencl-c` adds the compiler.

#![forbid(unsafe_code)]

mod capabilities;
pub mod image;
pub mod layout;
pub mod prelude;
pub mod signature;
pub mod variant;

pub use capabilities::{Capabilities, CooperativeMatrix, Profile};
pub use layout::Layout;
pub use signature::Signature;
pub use variant::Variant;

#[cfg(feature = "opencl-c")]
mod back;
#[cfg(feature = "opencl-c")]
mod builtins;
#[cfg(feature = "opencl-c")]
mod diagnostics;
#[cfg(feature = "opencl-c")]
mod extensions;
#[cfg(feature = "opencl-c")]
mod front;
#[cfg(feature = "opencl-c")]
mod ir;
#[cfg(feature = "opencl-c")]
mod options;
#[cfg(feature = "opencl-c")]
mod program;
#[cfg(feature = "opencl-c")]
mod types;

#[cfg(feature = "opencl-c")]
pub use {
    back::{Report, ReportFormat, Translation},
    diagnostics::Diagnostics,
    extensions::{extensions, features},
    options::{Options, OptionsError},
    program::{Object, Program, Source, build, compile, link},
};
