//! Why a view or a call was refused. A refused call has written nothing.

use std::fmt;
use std::panic::Location;

/// Rows and columns, printed as `64x32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(pub usize, pub usize);

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.0, self.1)
    }
}

/// A view that its buffer cannot hold, operands that do not suit a routine, or a fault in a tuning file or a shader.
///
/// `routine` is the name of the function that was called, and `operand` that of its parameter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum BlasError {
    /// A view could not be made. It is no routine's operand yet, so `at` names it: the call that asked for it.
    #[error("the view at {at}: {problem}")]
    View { at: &'static Location<'static>, problem: ViewProblem },
    /// The slice of [`read_matrix`](super::read_matrix) or [`write_matrix`](super::write_matrix) is too short.
    #[error("{routine}: a {shape} matrix reaches element {last} of host, which has {len}")]
    ShortHost { routine: &'static str, shape: Shape, last: i128, len: usize },
    /// Two operands' shapes do not fit together.
    #[error("{routine}: {first} is {first_shape} but {second} is {second_shape}")]
    Shapes { routine: &'static str, first: &'static str, first_shape: Shape, second: &'static str, second_shape: Shape },
    /// An input's batch count is neither 1 nor that of the output.
    #[error("{routine}: {operand} is a batch of {found}, but the call needs a batch of {expected}")]
    Batch { routine: &'static str, operand: &'static str, found: usize, expected: usize },
    /// An operand has the wrong structure or size for its place.
    #[error("{routine}: {operand} is {shape} and {found}, but must be {expected}")]
    Operand { routine: &'static str, operand: &'static str, shape: Shape, found: &'static str, expected: &'static str },
    /// An output's strides, such as an increment of zero, put two of its elements in one place.
    #[error("{routine}: elements of {operand} share memory: its row, column and batch strides are {strides:?}")]
    SelfOverlap { routine: &'static str, operand: &'static str, strides: [i64; 3] },
    /// An output shares elements with another operand.
    #[error("{routine}: {output} is written, but overlaps {other}")]
    Overlap { routine: &'static str, output: &'static str, other: &'static str },
    /// A [`Tuning`](super::Tuning) could not be read or written.
    #[error("tuning {origin}: {reason}")]
    Tuning { origin: String, reason: String },
    /// One of this library's shader templates is at fault.
    #[error("the shader {name} could not be generated: {message}")]
    Template { name: &'static str, message: String },
}

/// What is wrong with a view that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum ViewProblem {
    /// It reaches outside its buffer.
    #[error("{shape} elements reach from {first} to {last} in a buffer of {len}")]
    OutOfBounds { shape: Shape, first: i128, last: i128, len: u64 },
    /// A dimension or a batch count is over [`MAX_DIMENSION`](super::MAX_DIMENSION).
    #[error("there are {size} {what}, but the most is {}", super::MAX_DIMENSION)]
    TooLarge { what: &'static str, size: usize },
    /// Rows or columns lie closer together than their length.
    #[error("the leading dimension is {leading}, but a {shape} matrix in this layout needs at least {least}")]
    LeadingDimension { shape: Shape, leading: usize, least: usize },
    /// A block, row, column or batch entry that its parent does not have.
    #[error("{what} {start}..{end} are not among the {len} that there are")]
    Range { what: &'static str, start: usize, end: usize, len: usize },
    /// Something that its parent's structure does not have.
    #[error("a {shape} {found} matrix cannot {wanted}")]
    Structure { shape: Shape, found: &'static str, wanted: &'static str },
}

impl ViewProblem {
    /// The error for the user's call. Every function between that call and this one must track its caller.
    #[track_caller]
    pub(super) fn at_caller(self) -> crate::Error {
        BlasError::View { at: Location::caller(), problem: self }.into()
    }
}
