//! Level 1: operations on vectors, and element-by-element operations on matrices.

mod elementwise;
pub(crate) mod map;
mod reduce;
mod reductions;
mod rotations;

pub use elementwise::{axpby, axpy, copy, geam, scal, swap};
pub use reductions::{Extreme, asum, dot, find_extreme, iamax, iamin, nrm2};
pub use rotations::{rot, rotg, rotm, rotmg};
