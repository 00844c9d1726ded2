//! Element types as values. The host works in `Complex<f64>`, which holds every type's values exactly.

use wgcl::{Complex, f16};

/// A value of any element type.
pub type Number = Complex<f64>;

/// An element type, by its BLAS letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    H,
    S,
    D,
    C,
    Z,
}

impl Element {
    pub fn letter(self) -> char {
        ['h', 's', 'd', 'c', 'z'][self as usize]
    }

    pub fn bytes(self) -> usize {
        [2, 4, 8, 8, 16][self as usize]
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::C | Self::Z)
    }

    /// The type of its real part.
    pub fn real(self) -> Self {
        match self {
            Self::C => Self::S,
            Self::Z => Self::D,
            real => real,
        }
    }

    /// The type that its sums are kept in.
    pub fn working(self) -> Self {
        if self == Self::H { Self::S } else { self }
    }

    /// The largest relative error of one rounding.
    pub fn unit_roundoff(self) -> f64 {
        match self {
            Self::H => f16::EPSILON.to_f64() / 2.0,
            Self::S | Self::C => f64::from(f32::EPSILON) / 2.0,
            Self::D | Self::Z => f64::EPSILON / 2.0,
        }
    }

    /// Rounds `value` to this type, as a device stores it. A real type drops the imaginary part.
    pub fn encode(self, value: Number) -> Vec<u8> {
        match self {
            Self::H => f16::from_f64(value.re).to_ne_bytes().to_vec(),
            Self::S => (value.re as f32).to_ne_bytes().to_vec(),
            Self::D => value.re.to_ne_bytes().to_vec(),
            Self::C => bytemuck::bytes_of(&[value.re as f32, value.im as f32]).to_vec(),
            Self::Z => bytemuck::bytes_of(&value).to_vec(),
        }
    }

    /// The value in the bytes of one element.
    pub fn decode(self, bytes: &[u8]) -> Number {
        match self {
            Self::H => bytemuck::pod_read_unaligned::<f16>(bytes).to_f64().into(),
            Self::S => f64::from(bytemuck::pod_read_unaligned::<f32>(bytes)).into(),
            Self::D => bytemuck::pod_read_unaligned::<f64>(bytes).into(),
            Self::C | Self::Z => {
                let (re, im) = bytes.split_at(bytes.len() / 2);
                Number::new(self.real().decode(re).re, self.real().decode(im).re)
            }
        }
    }
}
