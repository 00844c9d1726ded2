//! Image formats and samplers. An image is a buffer and a description; kernels reach it through library code.

/// The dimensions of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// `image1d_t`.
    D1,
    /// `image1d_buffer_t`.
    D1Buffer,
    /// `image1d_array_t`.
    D1Array,
    /// `image2d_t`.
    D2,
    /// `image2d_array_t`.
    D2Array,
    /// `image3d_t`.
    D3,
}

/// How one pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    /// Which channels it has.
    pub order: ChannelOrder,
    /// How each channel is stored.
    pub channel: ChannelType,
}

impl ImageFormat {
    /// Red, green, blue and alpha, in a byte each that stands for 0 to 1.
    pub const RGBA8: Self = Self { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };

    /// The size of one pixel in bytes.
    pub fn pixel_bytes(self) -> usize {
        self.order.components().len() * self.channel.bytes()
    }
}

/// The channels of a pixel, in memory order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names spell the order")]
pub enum ChannelOrder {
    R,
    A,
    Rg,
    Rgba,
    Bgra,
}

impl ChannelOrder {
    /// Every order.
    pub const ALL: [Self; 5] = [Self::R, Self::A, Self::Rg, Self::Rgba, Self::Bgra];

    /// For each stored channel, the component of an (r, g, b, a) colour that it holds.
    pub fn components(self) -> &'static [usize] {
        match self {
            Self::R => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Rgba => &[0, 1, 2, 3],
            Self::Bgra => &[2, 1, 0, 3],
        }
    }
}

/// How one channel is stored. `Unorm` integers stand for 0 to 1, and `Snorm` integers for -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names spell the type")]
pub enum ChannelType {
    Unorm8,
    Unorm16,
    Snorm8,
    Snorm16,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    F16,
    F32,
}

impl ChannelType {
    /// Every type.
    pub const ALL: [Self; 12] = {
        use ChannelType::*;
        [Unorm8, Unorm16, Snorm8, Snorm16, I8, I16, I32, U8, U16, U32, F16, F32]
    };

    /// The size of one channel in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::Unorm8 | Self::Snorm8 | Self::I8 | Self::U8 => 1,
            Self::Unorm16 | Self::Snorm16 | Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }
}

/// How a kernel turns coordinates into a colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Coordinates run from 0 to 1 across the image, rather than counting pixels.
    pub normalized: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// What lies between pixels.
    pub filter: Filter,
}

/// What a sampler reads outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The kernel promises to stay inside.
    None,
    /// The nearest pixel of the edge.
    ClampToEdge,
    /// The border colour: zeros, with an alpha of 1 where the format has no alpha.
    #[default]
    Clamp,
    /// The image again. Needs normalized coordinates.
    Repeat,
    /// The image again, mirrored each time. Needs normalized coordinates.
    MirroredRepeat,
}

/// What a sampler reads between pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest pixel.
    #[default]
    Nearest,
    /// The neighbouring pixels, weighted by distance.
    Linear,
}
