//! The built-in functions of OpenCL C and the emulated types, against references on the CPU.

#![cfg(feature = "opencl-c")]

mod conversions;
mod emulation;
mod groups;
mod images;
mod integers;
mod maths;
mod numbers;
mod overloads;
mod sweep;
