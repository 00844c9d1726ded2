//! wgcl for C: one library that is an OpenCL 3.0 driver, for an ICD loader or to link directly, and clBLAS.
//!
//! This crate only checks, converts and calls. What a command does is the `wgcl` crate's business.

#![allow(unsafe_code, reason = "this is the C interface")]

mod clblas;
mod ffi;
mod opencl;
