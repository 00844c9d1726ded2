//! Failures: an OpenCL status code for the caller, and a sentence for whoever is debugging the caller.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use opencl_sys::*;
use wgcl::{ArgumentProblem, Error, GridProblem};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Why a call failed.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub code: cl_int,
    pub reason: String,
}

/// A [`Failure`] with this code and formatted reason.
macro_rules! failure {
    ($code:expr, $($reason:tt)+) => {
        $crate::ffi::Failure { code: $code, reason: format!($($reason)+) }
    };
}
pub(crate) use failure;

/// Returns a [`Failure`] unless a rule of the specification holds.
macro_rules! ensure {
    ($rule:expr, $code:expr, $($reason:tt)+) => {
        if !$rule {
            return Err($crate::ffi::failure!($code, $($reason)+));
        }
    };
}
pub(crate) use ensure;

impl Failure {
    /// The same failure, for a function to which the specification gives another code.
    pub(crate) fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }

    /// Writes the reason to standard error.
    pub(crate) fn print(&self, function: &str) {
        let _ = writeln!(std::io::stderr(), "wgcl: {function}: {} (status {})", self.reason, self.code);
    }
}

/// Runs the body of the C function `name`, and returns its status. A panic is a failure like any other.
pub(crate) fn status(name: &str, body: impl FnOnce() -> Result<()>) -> cl_int {
    static LOGGING: LazyLock<bool> = LazyLock::new(|| std::env::var_os("WGCL_LOG").is_some_and(|value| value != "0"));
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let outcome = outcome.unwrap_or_else(|_| Err(failure!(CL_OUT_OF_RESOURCES, "wgcl panicked, which is a bug in it")));
    let Err(failure) = outcome else { return CL_SUCCESS };
    // Every other code tells the application what it did wrong; this one alone tells it nothing.
    if failure.code == CL_OUT_OF_RESOURCES || *LOGGING {
        failure.print(name);
    }
    failure.code
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::NoAdapter | Error::NoSuchDevice { .. } | Error::Environment { .. } => CL_DEVICE_NOT_FOUND,
            Error::DeviceUnavailable { .. } => CL_DEVICE_NOT_AVAILABLE,
            Error::OutOfMemory { .. } | Error::TooLarge { .. } => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Error::WrongContext { .. } => CL_INVALID_CONTEXT,
            Error::OutOfBounds { .. } | Error::LengthMismatch { .. } => CL_INVALID_VALUE,
            Error::Misaligned { .. } | Error::Pitch { .. } => CL_INVALID_VALUE,
            Error::Blas(_) => CL_INVALID_VALUE,
            Error::Overlap => CL_MEM_COPY_OVERLAP,
            Error::ImageSize { .. } => CL_INVALID_IMAGE_SIZE,
            Error::ImageFormat { .. } => CL_IMAGE_FORMAT_MISMATCH,
            Error::Options { .. } => CL_INVALID_BUILD_OPTIONS,
            Error::Build { .. } => CL_BUILD_PROGRAM_FAILURE,
            Error::Link { .. } => CL_LINK_PROGRAM_FAILURE,
            Error::NotExecutable => CL_INVALID_PROGRAM_EXECUTABLE,
            Error::Binary { .. } => CL_INVALID_BINARY,
            Error::NoSuchKernel { .. } => CL_INVALID_KERNEL_NAME,
            Error::ArgumentCount { .. } => CL_INVALID_ARG_INDEX,
            Error::Argument { problem, .. } => argument_code(problem),
            Error::Grid { problem, .. } => grid_code(problem),
            Error::Cancelled { code } => *code,
            Error::AlreadySet | Error::ReadOnly => CL_INVALID_OPERATION,
            Error::DependencyFailed(_) | Error::Abandoned => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            _ => CL_OUT_OF_RESOURCES,
        };
        Self { code, reason: error.to_string() }
    }
}

fn argument_code(problem: &ArgumentProblem) -> cl_int {
    match problem {
        ArgumentProblem::Type { .. } => CL_INVALID_ARG_VALUE,
        ArgumentProblem::Size { .. } | ArgumentProblem::EmptyLocal => CL_INVALID_ARG_SIZE,
        ArgumentProblem::Unset | ArgumentProblem::Dropped => CL_INVALID_KERNEL_ARGS,
        ArgumentProblem::WrongContext => CL_INVALID_MEM_OBJECT,
        ArgumentProblem::Sampler => CL_INVALID_SAMPLER,
        _ => CL_OUT_OF_RESOURCES,
    }
}

fn grid_code(problem: &GridProblem) -> cl_int {
    match problem {
        GridProblem::Dimensions { .. } => CL_INVALID_WORK_DIMENSION,
        GridProblem::GlobalSize { .. } | GridProblem::TotalSize { .. } => CL_INVALID_GLOBAL_WORK_SIZE,
        GridProblem::LocalExtent { size: 1.., .. } => CL_INVALID_WORK_ITEM_SIZE,
        GridProblem::Offset => CL_INVALID_GLOBAL_OFFSET,
        _ => CL_INVALID_WORK_GROUP_SIZE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(status("clAnything", || panic!("a bug")), CL_OUT_OF_RESOURCES);
    }
}
