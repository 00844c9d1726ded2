//! A complete BLAS: one generic function for each operation, on views of device buffers.
//!
//! A routine checks its operands, enqueues one command and returns its [`Event`](crate::Event) without waiting.
//! Sizes, layout, transposition and structure travel in the [`Matrix`] and [`Vector`] views, so [`gemv`] is also
//! BLAS's `gbmv`, `symv`, `hpmv` and the rest. Results, and any alpha or beta, may stay on the device.
//!
//! ```
//! use wgcl::blas::{self, Matrix};
//!
//! let queue = wgcl::Context::best()?.queue();
//! let a = queue.upload(&[2.0f32, 1.0, 1.0, 3.0])?;
//! let x = queue.upload(&[1.0f32, 2.0])?;
//! let (y, energy) = (queue.context().buffer(2)?, queue.context().buffer(1)?);
//!
//! blas::gemv(&queue, 1.0, Matrix::row_major(&a, 2, 2)?, &x, 0.0, &y)?; // y = A x
//! blas::dot(&queue, &x, &y, &energy)?; // xᵀ A x stays on the device,
//! blas::scal(&queue, &energy, &x)?; // and serves as the next alpha
//! assert_eq!(queue.read(&x)?, [18.0, 36.0]);
//! # Ok::<(), wgcl::Error>(())
//! ```
//!
//! Every routine keeps these rules:
//!
//! - An operand of the wrong shape or structure, or an output that shares elements with another operand, is a
//!   [`BlasError`], and nothing is written. Blocks of one buffer that only interleave are fine.
//! - What a zero alpha or beta multiplies has no effect, even if it is NaN. Nor has memory outside a view, which is
//!   never written.
//! - `f16` is computed with as `f32`, and rounded once.
//! - The same call on the same device gives the same bits every time.

mod check;
mod element;
mod error;
mod host;
mod level1;
mod level2;
mod level3;
mod machine;
mod matrix;
mod operand;
mod overlap;
mod structure;
mod template;
mod tuning;
mod vector;
mod view;
mod window;

pub use element::{Element, ElementType, Real};
pub use error::{BlasError, Shape, ViewProblem};
pub use host::{read_matrix, write_matrix};
pub use level1::{
    Extreme, asum, axpby, axpy, copy, dot, find_extreme, geam, iamax, iamin, nrm2, rot, rotg, rotm, rotmg, scal, swap,
};
pub use level2::{gemv, ger, her, her2, syr, syr2, trmv, trsv};
pub use level3::{ProductInto, Side, gemm, gemmt, hemm, her2k, herk, symm, syr2k, syrk, trmm, trsm};
pub use matrix::{Matrix, Order};
pub use structure::Triangle;
// The shapes of kernels are no promise to users, but the tests choose among them.
#[doc(hidden)]
pub use tuning::{Core, Entry, Kernel, MatrixUnits, Speed};
pub use tuning::{TuneProgress, Tuning, strict, tune};
pub use vector::{Scalar, Vector};
pub use view::MAX_DIMENSION;

impl crate::Queue {
    /// Enqueues, as one command, the steps that `plan_steps` adds.
    fn planned(
        &self,
        name: &str,
        plan_steps: impl FnOnce(&mut crate::runtime::Plan) -> crate::Result<()>,
    ) -> crate::Result<crate::Event> {
        let mut plan = self.plan(name);
        plan_steps(&mut plan)?;
        plan.submit()
    }
}
