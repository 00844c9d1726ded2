//! The BLAS through its public interface, against a reference on the CPU.

#[macro_use]
mod harness;
mod operand;
mod reference;

mod cases;
mod host;
mod level1;
mod level2;
mod level3;
mod level3_cases;
#[cfg(target_os = "linux")]
mod memory;
mod refusals;
mod rotations;
mod split;
mod tuning;
