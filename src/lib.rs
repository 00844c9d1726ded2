//! OpenCL without an OpenCL driver: a GPU compute runtime, an OpenCL C compiler and a BLAS, on wgpu.

pub mod blas;
mod error;
mod runtime;
mod self_test;

pub use error::{ArgumentProblem, Error, GridProblem, Result};
pub use runtime::*;
pub use self_test::{Check, CheckFailure};
pub use wgcl_translate::image::{Addressing, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind};
pub use wgcl_translate::{Capabilities, Profile, Signature};
pub use {bytemuck, half, half::f16, num_complex, num_complex::Complex, wgcl_translate as translate, wgpu};
