//! The five element types, as Rust types for the public functions and as one value for the cores behind them.

use std::fmt;

use bytemuck::Pod;
use half::f16;
use num_complex::Complex;
use serde::{Deserialize, Serialize};

/// The bytes in a pack: the widest load or store that every GPU has.
pub(crate) const PACK_BYTES: u32 = 16;

/// An element type as a value. Its name is that of its file in `shaders/blas/elements`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    /// [`f16`](struct@f16), computed with as `f32`.
    F16,
    /// `f32`: the BLAS's S.
    F32,
    /// `f64`: the BLAS's D. Integer arithmetic stands in where the device has none.
    F64,
    /// `Complex<f32>`: the BLAS's C.
    C32,
    /// `Complex<f64>`: the BLAS's Z.
    C64,
}

impl ElementType {
    /// Every element type.
    pub const ALL: [Self; 5] = [Self::F16, Self::F32, Self::F64, Self::C32, Self::C64];

    /// The size of one element in memory.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::F16 => 2,
            Self::F32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// Whether it has an imaginary part.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// The type of its real part.
    pub const fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The type in which its products are summed, and partial sums kept.
    pub const fn working(self) -> Self {
        match self {
            Self::F16 => Self::F32,
            other => other,
        }
    }

    /// The elements in one pack.
    pub(crate) const fn lanes(self) -> u32 {
        PACK_BYTES / self.bytes()
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
        })
    }
}

/// A type that BLAS computes with: [`f16`](struct@f16), `f32`, `f64`, `Complex<f32>` or `Complex<f64>`.
pub trait Element: Pod + Send + Sync + fmt::Debug + PartialEq + sealed::Sealed {
    /// This type as a value.
    const TYPE: ElementType;
    /// The type of its real part, and so of its norms.
    type Real: Real;
    /// The same number in the widest type, which holds it exactly.
    fn widen(self) -> Complex<f64>;
    /// The nearest number of this type. A real type drops the imaginary part.
    fn narrow(value: Complex<f64>) -> Self;
}

/// An [`Element`] with no imaginary part.
pub trait Real: Element<Real = Self> {}

mod sealed {
    /// Each element type needs a WGSL file, so there can be no others.
    pub trait Sealed {}
}

macro_rules! element {
    ($type:ty, $value:ident, $real:ty, $widen:expr, $narrow:expr) => {
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const TYPE: ElementType = ElementType::$value;
            type Real = $real;

            fn widen(self) -> Complex<f64> {
                $widen(self)
            }

            fn narrow(value: Complex<f64>) -> Self {
                $narrow(value)
            }
        }
    };
}

element!(f16, F16, f16, |x: f16| x.to_f64().into(), |z: Complex<f64>| f16::from_f64(z.re));
element!(f32, F32, f32, |x: f32| f64::from(x).into(), |z: Complex<f64>| z.re as f32);
element!(f64, F64, f64, Complex::from, |z: Complex<f64>| z.re);
element!(Complex<f32>, C32, f32, |z: Self| Complex::new(z.re.into(), z.im.into()), |z: Complex<f64>| {
    Complex::new(z.re as f32, z.im as f32)
});
element!(Complex<f64>, C64, f64, std::convert::identity, std::convert::identity);

impl Real for f16 {}
impl Real for f32 {}
impl Real for f64 {}
