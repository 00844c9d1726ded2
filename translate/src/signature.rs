//! What a kernel takes, as its source declares it.

use std::fmt;

use crate::image::ImageKind;

/// A kernel's name, parameters and attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// The parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The only local size that the kernel accepts, if it names one.
    pub required_local_size: Option<[u32; 3]>,
    /// The kernel's attributes, separated by spaces, such as `reqd_work_group_size(8,8,1)`.
    pub attributes: String,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Its type as OpenCL reports it: as declared, without qualifiers or spaces, such as `float4*` or `uint`.
    pub type_name: String,
    /// What an argument for it must be.
    pub kind: ParameterKind,
    /// The qualifiers of a pointer parameter.
    pub qualifiers: Qualifiers,
}

/// What an argument must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A scalar, vector or struct passed by value.
    Value(DataType),
    /// A pointer to global or constant memory: a buffer, or null.
    Buffer {
        /// What it points to; `void` is an opaque type of size 1.
        element: DataType,
        /// It points to constant memory.
        constant: bool,
    },
    /// A pointer to local memory, whose size the launch gives.
    Local(DataType),
    /// An image.
    Image {
        /// Its dimensions.
        kind: ImageKind,
        /// Its access qualifier.
        access: Access,
    },
    /// A sampler.
    Sampler,
}

/// The qualifiers of a pointer parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// What it points to is `const`, or in constant memory.
    pub constant: bool,
    /// The pointer is `restrict`.
    pub restrict: bool,
    /// What it points to is `volatile`.
    pub volatile: bool,
}

/// What a kernel does with a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It only loads.
    Read,
    /// It only stores.
    Write,
    /// It loads and stores.
    ReadWrite,
}

impl Access {
    /// Whether it loads.
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    /// Whether it stores.
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// As much of a type as the host needs to check an argument against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    /// Its size in bytes, padding included.
    pub bytes: u32,
    /// The type of its lanes, if it is a scalar or a vector.
    pub scalar: Option<Scalar>,
}

/// A number type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Its size in bytes.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
