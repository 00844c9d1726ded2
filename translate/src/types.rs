//! The types of OpenCL C, as the checker and the built-in functions see them.
//!
//! A [`Type`] has no qualifiers of its own: those belong to the object that has the type, so they appear only in what
//! a pointer points to. Typedefs and enums are gone by now: `size_t` is `ulong`, and an enum is its integer type.

use std::fmt;
use std::sync::Arc;

use crate::image::ImageKind;
use crate::signature::{Access, Scalar};

/// An unqualified type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Bool,
    Scalar(Scalar),
    /// 2, 3, 4, 8 or 16 lanes.
    Vector(Scalar, u8),
    Pointer(Arc<Qualified>),
    /// The length is `None` while it is unknown, as in `int a[]`.
    Array(Arc<Type>, Option<u32>),
    /// A struct or a union.
    Record(RecordId),
    Image(ImageKind, Access),
    Sampler,
    Event,
}

/// The type of an object: what it holds, where it lives and how it may be used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Qualified {
    pub ty: Type,
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
    /// The alignment that a typedef gave it, in place of its type's own.
    pub align: Option<u32>,
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Private,
    Global,
    Constant,
    Local,
}

/// A struct or union of one translation unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordId(pub u32);

impl Type {
    pub const INT: Self = Self::Scalar(Scalar::I32);
    pub const UINT: Self = Self::Scalar(Scalar::U32);
    pub const FLOAT: Self = Self::Scalar(Scalar::F32);
    /// `size_t` and `uintptr_t`.
    pub const SIZE: Self = Self::Scalar(Scalar::U64);
    /// `ptrdiff_t` and `intptr_t`.
    pub const PTRDIFF: Self = Self::Scalar(Scalar::I64);

    /// A scalar if `lanes` is 1, else a vector.
    pub fn numeric(scalar: Scalar, lanes: u8) -> Self {
        if lanes == 1 { Self::Scalar(scalar) } else { Self::Vector(scalar, lanes) }
    }

    /// The scalar or vector type that OpenCL C spells `name`, such as `uchar` or `float4`.
    pub fn numeric_named(name: &str) -> Option<Self> {
        let (element, lanes) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let scalar = SCALARS.into_iter().find(|&scalar| scalar_name(scalar) == element)?;
        let lanes = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)].iter().find(|n| n.0 == lanes)?.1;
        Some(Self::numeric(scalar, lanes))
    }

    /// A pointer to a plain object of this type in `space`.
    pub fn pointer_in(self, space: Space) -> Self {
        Qualified::plain(self, space).pointer()
    }

    /// The element type and the lanes of a scalar (1 lane) or a vector. `bool` is neither.
    pub fn shape(&self) -> Option<(Scalar, u8)> {
        match *self {
            Self::Scalar(scalar) => Some((scalar, 1)),
            Self::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// What a pointer points to.
    pub fn pointee(&self) -> Option<&Qualified> {
        match self {
            Self::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// Whether it is `bool` or an integer scalar.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Bool) || matches!(self, Self::Scalar(scalar) if !scalar.is_float())
    }

    /// Whether it is `bool`, or an integer or floating-point scalar.
    pub fn is_arithmetic(&self) -> bool {
        matches!(self, Self::Bool | Self::Scalar(_))
    }

    /// The type after C's integer promotions, which leave vectors alone.
    pub fn promoted(&self) -> Self {
        match self {
            Self::Bool | Self::Scalar(Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::U16) => Self::INT,
            other => other.clone(),
        }
    }
}

impl Qualified {
    /// An object that is neither `const` nor `volatile`.
    pub fn plain(ty: Type, space: Space) -> Self {
        Self { ty, space, is_const: false, is_volatile: false, align: None }
    }

    /// A pointer to such an object.
    pub fn pointer(self) -> Type {
        Type::Pointer(Arc::new(self))
    }

    /// Whether the object can be assigned to.
    pub fn is_writable(&self) -> bool {
        !self.is_const && self.space != Space::Constant
    }
}

/// Every number type, integers first and each kind by size.
pub(crate) const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
};

/// A number type's name in OpenCL C.
pub(crate) fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "char",
        Scalar::U8 => "uchar",
        Scalar::I16 => "short",
        Scalar::U16 => "ushort",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "long",
        Scalar::U64 => "ulong",
        Scalar::F16 => "half",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

/// An image type's name in OpenCL C.
pub(crate) fn image_name(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::D1 => "image1d_t",
        ImageKind::D1Buffer => "image1d_buffer_t",
        ImageKind::D1Array => "image1d_array_t",
        ImageKind::D2 => "image2d_t",
        ImageKind::D2Array => "image2d_array_t",
        ImageKind::D3 => "image3d_t",
    }
}

/// Whether `scalar` is a signed integer.
pub(crate) fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
}

/// The integer type as wide as `scalar`.
pub(crate) fn integer_like(scalar: Scalar, signed: bool) -> Scalar {
    SCALARS[2 * scalar.bytes().ilog2() as usize + usize::from(!signed)]
}

impl Type {
    /// The type as a programmer would write it, with `record` naming each struct and union.
    pub fn spell(&self, record: &dyn Fn(RecordId) -> String) -> String {
        match self {
            Self::Void => "void".into(),
            Self::Bool => "bool".into(),
            Self::Scalar(scalar) => scalar_name(*scalar).into(),
            Self::Vector(scalar, lanes) => format!("{}{lanes}", scalar_name(*scalar)),
            Self::Pointer(to) => {
                let space = if to.space == Space::Private { String::new() } else { format!("{} ", to.space) };
                let constant = if to.is_const { "const " } else { "" };
                let volatile = if to.is_volatile { "volatile " } else { "" };
                format!("{space}{constant}{volatile}{} *", to.ty.spell(record))
            }
            Self::Array(..) => {
                let (mut element, mut lengths) = (self, String::new());
                while let Self::Array(inner, length) = element {
                    lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    element = inner;
                }
                element.spell(record) + &lengths
            }
            Self::Record(id) => record(*id),
            Self::Image(kind, Access::Read) => format!("read_only {}", image_name(*kind)),
            Self::Image(kind, Access::Write) => format!("write_only {}", image_name(*kind)),
            Self::Image(kind, Access::ReadWrite) => format!("read_write {}", image_name(*kind)),
            Self::Sampler => "sampler_t".into(),
            Self::Event => "event_t".into(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(&|_| "struct".into()))
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
        })
    }
}
