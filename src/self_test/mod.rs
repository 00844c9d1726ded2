//! A short numerical self-test, for devices and drivers that wgcl's own tests have never run on.

mod blas;
#[cfg(feature = "opencl-c")]
mod kernels;

use std::fmt;

use crate::{Complex, Error, Queue};

/// One piece of work on a device, held against the same work on the CPU.
///
/// ```
/// let queue = wgcl::Context::best()?.queue();
/// for check in wgcl::Check::all().iter().filter(|check| check.name() == "f32 axpy") {
///     check.run(&queue)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Check {
    name: String,
    run: Box<dyn Fn(&Queue) -> Outcome + Send + Sync>,
}

type Outcome = Result<(), CheckFailure>;

/// Why a [`Check`] failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckFailure {
    /// The work could not be done.
    #[error(transparent)]
    Error(#[from] Error),
    /// The device gave a wrong answer.
    #[error("result {index} is {found} where {expected} is right to within {tolerance:.1e}")]
    Wrong {
        /// The position of the first wrong result.
        index: usize,
        /// What the device gave.
        found: Complex<f64>,
        /// What the CPU gave.
        expected: Complex<f64>,
        /// How far apart they may be.
        tolerance: f64,
    },
}

impl Check {
    /// Every check: each core of the BLAS in each element type, and the parts of OpenCL C that drivers differ on.
    /// Most of their time goes to compiling shaders.
    pub fn all() -> Vec<Self> {
        let checks = blas::checks();
        #[cfg(feature = "opencl-c")]
        let checks = checks.chain(kernels::checks());
        checks.collect()
    }

    fn new(name: String, run: impl Fn(&Queue) -> Outcome + Send + Sync + 'static) -> Self {
        Self { name, run: Box::new(run) }
    }

    /// What it checks, such as `f32 gemm`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs it on the queue's device, and waits for the verdict.
    pub fn run(&self, queue: &Queue) -> Result<(), CheckFailure> {
        (self.run)(queue)
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Check").field(&self.name).finish()
    }
}

/// Fails unless `found` is within `tolerance` of `expected`, which NaN never is.
fn compare(index: usize, found: Complex<f64>, expected: Complex<f64>, tolerance: f64) -> Outcome {
    let within = (found - expected).norm() <= tolerance;
    if within { Ok(()) } else { Err(CheckFailure::Wrong { index, found, expected, tolerance }) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_missing_number_fails() {
        assert!(compare(0, 1.0.into(), 1.25.into(), 0.25).is_ok());
        assert!(compare(0, 1.0.into(), 1.5.into(), 0.25).is_err());
        assert!(compare(0, f64::NAN.into(), 1.0.into(), f64::INFINITY).is_err());
    }
}
