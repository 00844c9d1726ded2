//! OpenCL C in, WGSL and kernel signatures out, with no GPU and no LLVM.
//!
//! The crate always provides what every wgcl kernel shares: the [`Capabilities`] of a device, the [`Signature`] of a
//! kernel, and the [`Layout`] of its bindings and scalars. The default feature `opencl-c` adds the compiler.
//!
//! A build script can check every kernel of a file like this. Some faults are found only when a kernel is translated.
//!
//! ```
//! # #[cfg(feature = "opencl-c")] {
//! use wgcl_translate::{Capabilities, Options, Source, Variant, build};
//!
//! let source = Source::new("scale.cl", "kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }");
//! let program = build(&source, &[], &Options::parse("-D FACTOR=3")?, &Capabilities::minimal())?;
//! for (index, signature) in program.signatures().iter().enumerate() {
//!     let variant = Variant::usual(signature, program.usage(index)?, [64, 1, 1], 1024);
//!     let wgsl = program.translate(index, &variant)?.wgsl;
//!     assert!(wgsl.contains("@workgroup_size(64, 1, 1)"));
//! }
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod capabilities;
pub mod image;
pub mod layout;
#[doc(hidden)]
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
    extensions::{extensions, opencl_c_features},
    options::{Options, OptionsError},
    program::{Object, Program, Source, build, compile, link},
};
