//! Every way in which a call or a command can fail.

use std::sync::Arc;

/// The result of a wgcl call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a command failed. A call that returns an error has enqueued nothing.
///
/// `Debug` prints the message too, since that is what `unwrap` and a `main` that returns the error show.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    #[error(
        "no GPU was found. Install your GPU's Vulkan driver or, to run on the CPU, the Vulkan loader and lavapipe \
         (on Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)"
    )]
    NoAdapter,
    #[error("no device matches {wanted}; there are: {}", available.join(", "))]
    NoSuchDevice { wanted: String, available: Vec<String> },
    #[error("{variable}: {reason}")]
    Environment { variable: &'static str, reason: String },
    #[error("cannot open {device}: {reason}")]
    DeviceUnavailable { device: String, reason: String },
    #[error("the device was lost ({reason}); make a new context")]
    DeviceLost { reason: String },
    #[error("out of memory for {what}")]
    OutOfMemory { what: String },
    #[error("{what} belongs to another context")]
    WrongContext { what: &'static str },

    #[error("{what} takes {bytes} bytes, but the device's limit is {limit}")]
    TooLarge { what: String, bytes: u128, limit: u64 },
    #[error("{what} reaches {start}..{end}, but there is only 0..{len}")]
    OutOfBounds { what: &'static str, start: u128, end: u128, len: u64 },
    #[error("{what}: the source has {from} elements but the destination has {to}")]
    LengthMismatch { what: &'static str, from: usize, to: usize },
    #[error("{what} is {bytes} bytes, which is not a multiple of {unit}")]
    Misaligned { what: &'static str, bytes: u64, unit: u64 },
    #[error("{what}: the {pitch_of} pitch is {pitch} bytes, but a {pitch_of} takes {least}")]
    Pitch { what: &'static str, pitch_of: &'static str, pitch: usize, least: u128 },
    #[error("the source and the destination of a copy overlap")]
    Overlap,
    #[error("the command writes to a read-only buffer")]
    ReadOnly,
    #[error("a rehearsal runs nothing, so it has nothing to read")]
    Rehearsal,
    #[error("the wgpu buffer lacks the usage {missing:?}")]
    MissingUsage { missing: wgpu::BufferUsages },
    #[error("an image's {axis} is {size}, but it must be from 1 to {limit}")]
    ImageSize { axis: &'static str, size: usize, limit: usize },
    #[error("image formats do not match: {reason}")]
    ImageFormat { reason: String },

    #[error("build options: {reason}")]
    Options { reason: String },
    #[error("the program does not build:\n{log}")]
    Build { log: String },
    #[error("the program does not link:\n{log}")]
    Link { log: String },
    #[error("the program is compiled but not linked, so it has no kernels")]
    NotExecutable,
    #[error("cannot load the program binary: {reason}")]
    Binary { reason: String },
    #[error("there is no kernel {name:?}; the program has: {}", available.join(", "))]
    NoSuchKernel { name: String, available: Vec<String> },
    #[error("{kernel} takes {expected} arguments, not {given}")]
    ArgumentCount { kernel: String, expected: usize, given: usize },
    #[error("{kernel}: argument {index} ({name}) {problem}")]
    Argument { kernel: String, index: usize, name: String, problem: ArgumentProblem },
    #[error("{kernel}: {problem}")]
    Grid { kernel: String, problem: GridProblem },
    #[error("{kernel} needs {needed} {what}, but the device's limit is {limit}")]
    KernelLimit { kernel: String, what: &'static str, needed: u64, limit: u64 },

    #[error("{kernel} failed on the device: {reason}")]
    KernelFault { kernel: String, reason: String },
    #[error("a user event was failed with code {code}")]
    Cancelled { code: i32 },
    #[error("a user event was dropped before it was completed")]
    Abandoned,
    #[error("the user event was already completed or failed")]
    AlreadySet,
    #[error("a command in the wait list failed: {0}")]
    DependencyFailed(Arc<Error>),
    #[error("the command that last wrote this memory failed, so write or fill it before reading it: {0}")]
    Unwritten(Arc<Error>),
    #[error("the driver or wgpu refused {what}: {reason}")]
    Driver { what: String, reason: String },
    /// A BLAS view or call was refused.
    #[error(transparent)]
    Blas(#[from] crate::blas::BlasError),
}

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// The failure at the start of a chain of failed commands.
    pub fn root_cause(&self) -> &Self {
        match self {
            Self::DependencyFailed(cause) | Self::Unwritten(cause) => cause.root_cause(),
            other => other,
        }
    }
}

/// What is wrong with a kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum ArgumentProblem {
    #[error("must be {expected}, not {given}")]
    Type { expected: String, given: String },
    #[error("must have {expected} bytes, not {given}")]
    Size { expected: u64, given: u64 },
    #[error("must be at least one byte of local memory")]
    EmptyLocal,
    #[error("was never set")]
    Unset,
    #[error("was dropped after it was set")]
    Dropped,
    #[error("belongs to another context")]
    WrongContext,
    #[error("spans {bytes} bytes, but a binding holds at most {limit}")]
    TooLarge { bytes: u64, limit: u64 },
    #[error("overlaps argument {other}, and a WGSL kernel cannot write to both")]
    Aliased { other: usize },
    #[error("repeats or mirrors, which needs normalized coordinates")]
    Sampler,
}

/// What is wrong with a launch's grid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum GridProblem {
    #[error("the grid has {global} axes but its local size or offset has {other}; 1 to 3 are allowed")]
    Dimensions { global: usize, other: usize },
    #[error("ids along axis {axis} reach {end}, but the limit is {limit}")]
    GlobalSize { axis: usize, end: u128, limit: u64 },
    #[error("there are {end} groups along axis {axis}, but a WGSL kernel's limit is {limit}")]
    GroupCount { axis: usize, end: u64, limit: u64 },
    #[error("the grid has {items} work-items, but the limit is {limit}")]
    TotalSize { items: u128, limit: u64 },
    #[error("the local size along axis {axis} is {size}, but it must be from 1 to {limit}")]
    LocalExtent { axis: usize, size: usize, limit: u32 },
    #[error("a group has {size} work-items, but the device's limit is {limit}")]
    GroupSize { size: u64, limit: u32 },
    #[error("the global size {global} along axis {axis} is not a multiple of the local size {local}")]
    Indivisible { axis: usize, global: u32, local: u32 },
    #[error("the local size is {given:?}, but the kernel requires {required:?}")]
    RequiredLocalSize { given: [u32; 3], required: [u32; 3] },
    #[error("a WGSL kernel takes no global offset")]
    Offset,
}
