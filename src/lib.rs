//! OpenCL without an OpenCL driver: a GPU compute runtime, an OpenCL C compiler and a BLAS, on wgpu.
//!
//! Start from [`Context::best`] and its [`queue`](Context::queue). A [`Queue`] has the verbs: it uploads and reads
//! [`Buffer`]s, and [launches](Queue::launch) the kernels of a [`Program`] in OpenCL C or WGSL. The routines of [`blas`]
//! take the same queues and buffers. Each command returns an [`Event`] that can be waited on, awaited or dropped.
//!
//! The default feature `opencl-c` adds the OpenCL C compiler. The feature `static-dxc` links a shader compiler that
//! gives DX12 native 16- and 64-bit types.

pub mod blas;
mod error;
mod runtime;
mod self_test;

pub use error::{ArgumentProblem, Error, GridProblem, Result};
pub use runtime::*;
pub use self_test::{Check, CheckFailure};
pub use wgcl_translate::image::{Addressing, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind};
pub use wgcl_translate::signature::{Parameter, ParameterKind};
pub use wgcl_translate::{Capabilities, Profile, Signature};
pub use {bytemuck, half, half::f16, num_complex, num_complex::Complex, wgcl_translate as translate, wgpu};

/// The manual's programs, as tests.
#[cfg(all(doctest, feature = "opencl-c"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/runtime.md")]
    struct Runtime;
    #[doc = include_str!("../docs/blas.md")]
    struct Blas;
    #[doc = include_str!("../docs/gemm.md")]
    struct Gemm;
}
