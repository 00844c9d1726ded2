//! Images: a buffer and a description. Transfers of pixels are transfers of blocks of that buffer.

use std::sync::Arc;

use half::f16;
use wgcl_translate::image::{Addressing, ChannelType, Filter, ImageFormat, ImageKind};

use super::census::{Kind, Token};
use super::rect::Block;
use super::{Buffer, Context, Event, Extent, Queue, Rect, handle};
use crate::{Error, Result};

/// The shape and the format of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDescription {
    /// Its dimensions.
    pub kind: ImageKind,
    /// How a pixel is stored.
    pub format: ImageFormat,
    /// Width, height, and depth or layers. The layers of a 1D array are the third too; unused axes are 1.
    pub size: [usize; 3],
    /// Bytes from one row to the next; 0 for no gaps.
    pub row_pitch: usize,
    /// Bytes from one slice or layer to the next; 0 for no gaps.
    pub slice_pitch: usize,
}

impl ImageDescription {
    /// An image with no gaps between its rows or slices.
    pub fn new(kind: ImageKind, format: ImageFormat, size: [usize; 3]) -> Self {
        Self { kind, format, size, row_pitch: 0, slice_pitch: 0 }
    }

    /// A two-dimensional image with no gaps between its rows.
    pub fn d2(format: ImageFormat, [width, height]: [usize; 2]) -> Self {
        Self::new(ImageKind::D2, format, [width, height, 1])
    }

    /// The largest size of an image of this kind. Its bytes must also fit a kernel's argument.
    pub fn max_size(kind: ImageKind) -> [usize; 3] {
        match kind {
            ImageKind::D1 => [16_384, 1, 1],
            ImageKind::D1Buffer => [1 << 27, 1, 1],
            ImageKind::D1Array => [16_384, 1, 2048],
            ImageKind::D2 => [16_384, 16_384, 1],
            ImageKind::D2Array => [16_384, 16_384, 2048],
            ImageKind::D3 => [2048; 3],
        }
    }

    /// The description with its pitches filled in, and the bytes that it spans.
    fn checked(mut self) -> Result<(Self, usize)> {
        for ((axis, size), limit) in
            ["width", "height", "depth"].into_iter().zip(self.size).zip(Self::max_size(self.kind))
        {
            if !(1..=limit).contains(&size) {
                return Err(Error::ImageSize { axis, size, limit });
            }
        }
        let (pixel, [width, height, depth]) = (self.format.pixel_bytes(), self.size);
        let rect = Rect { offset: 0, row_pitch: self.row_pitch, slice_pitch: self.slice_pitch };
        let bytes = Block::new("the image", rect, [width * pixel, height, depth], isize::MAX as u64)?.span().len();
        self.row_pitch = if self.row_pitch == 0 { width * pixel } else { self.row_pitch };
        self.slice_pitch = if self.slice_pitch == 0 { self.row_pitch.saturating_mul(height) } else { self.slice_pitch };
        whole_pixels("the image's row pitch", self.row_pitch as u64, self.format)?;
        whole_pixels("the image's slice pitch", self.slice_pitch as u64, self.format)?;
        Ok((self, bytes))
    }
}

fn whole_pixels(what: &'static str, bytes: u64, format: ImageFormat) -> Result<()> {
    let unit = format.pixel_bytes() as u64;
    if bytes.is_multiple_of(unit) { Ok(()) } else { Err(Error::Misaligned { what, bytes, unit }) }
}

/// Pixels in device memory, which kernels read through samplers. Every device gives the same results.
#[derive(Clone)]
pub struct Image(Arc<ImageState>);
handle!(Image.0);

struct ImageState {
    buffer: Buffer<u8>,
    description: Arc<ImageDescription>,
    _token: Token,
}

/// How a kernel turns coordinates into a colour. It is a plain value, passed as a kernel's argument.
// The translator's twin cannot serve: a type of another crate might become `Pod`, and so could not be an argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Coordinates run from 0 to 1 across the image, rather than counting pixels.
    pub normalized: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// What lies between pixels.
    pub filter: Filter,
}

/// A box of pixels within an image, with axes as in [`ImageDescription::size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its first pixel.
    pub origin: [usize; 3],
    /// Its pixels along each axis.
    pub size: [usize; 3],
}

/// An (r, g, b, a) colour, of the kind that an image's channels hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// For normalized and floating-point channels.
    Float([f32; 4]),
    /// For signed integer channels.
    Signed([i32; 4]),
    /// For unsigned integer channels.
    Unsigned([u32; 4]),
}

impl Context {
    /// An image whose bytes are zeros.
    pub fn image(&self, description: &ImageDescription) -> Result<Image> {
        let (_, bytes) = description.checked()?;
        let limit = self.devices()[0].max_kernel_buffer_bytes();
        if bytes as u64 > limit {
            return Err(Error::TooLarge { what: "the image".to_owned(), bytes: bytes as u128, limit });
        }
        Image::from_buffer(&self.buffer(bytes)?, description)
    }
}

impl Image {
    /// An image whose pixels are the start of `buffer`, with no copy.
    pub fn from_buffer(buffer: &Buffer<u8>, description: &ImageDescription) -> Result<Self> {
        let (description, bytes) = description.checked()?;
        whole_pixels("the offset of the image's buffer", buffer.region().offset(), description.format)?;
        let (buffer, description) = (buffer.slice(..bytes)?, Arc::new(description));
        Ok(Self(Arc::new(ImageState { buffer, description, _token: Token::new(Kind::Image) })))
    }

    /// Its description, with the pitches filled in.
    pub fn description(&self) -> &ImageDescription {
        &self.0.description
    }

    /// Its bytes. Reading, writing or mapping them does so to the whole image.
    pub fn buffer(&self) -> &Buffer<u8> {
        &self.0.buffer
    }

    /// The window that covers it.
    pub fn whole(&self) -> Window {
        Window { origin: [0; 3], size: self.description().size }
    }

    /// Where a window lies in [`buffer`](Self::buffer), for [`Queue::write_rect`] and its kin.
    pub fn locate(&self, Window { origin, size }: Window) -> Result<(Rect, Extent)> {
        let ImageDescription { format, row_pitch, slice_pitch, size: limit, .. } = *self.description();
        for axis in 0..3 {
            let (start, end) = (origin[axis] as u128, origin[axis] as u128 + size[axis] as u128);
            if end > limit[axis] as u128 {
                return Err(Error::OutOfBounds { what: "the image window", start, end, len: limit[axis] as u64 });
            }
        }
        let pixel = format.pixel_bytes();
        let offset =
            if size.contains(&0) { 0 } else { origin[0] * pixel + origin[1] * row_pitch + origin[2] * slice_pitch };
        Ok((Rect { offset, row_pitch, slice_pitch }, [size[0] * pixel, size[1], size[2]]))
    }

    pub(super) fn shared_description(&self) -> Arc<ImageDescription> {
        self.0.description.clone()
    }
}

impl Queue {
    /// Writes a window's pixels from `channels`, which has no gaps between rows.
    pub fn write_image<T: bytemuck::Pod>(&self, image: &Image, window: Window, channels: &[T]) -> Result<Event> {
        let (rect, extent) = image.locate(window)?;
        let (from, to) = (size_of_val(channels), extent.iter().product());
        if from != to {
            return Err(Error::LengthMismatch { what: "writing an image's bytes", from, to });
        }
        self.write_rect(image.buffer(), rect, bytemuck::cast_slice(channels), Rect::default(), extent)
    }

    /// Waits for a window's pixels, with no gaps between rows.
    pub fn read_image<T: bytemuck::Pod>(&self, image: &Image, window: Window) -> Result<Vec<T>> {
        let (rect, extent) = image.locate(window)?;
        let (bytes, unit) = (extent.iter().product::<usize>(), size_of::<T>());
        if !bytes.is_multiple_of(unit) {
            return Err(Error::Misaligned { what: "the image window", bytes: bytes as u64, unit: unit as u64 });
        }
        let mut channels = super::transfer::host_vec(bytes / unit.max(1))?;
        self.read_rect(image.buffer(), rect, bytemuck::cast_slice_mut(&mut channels), Rect::default(), extent)?;
        Ok(channels)
    }

    /// Copies a window of one image to `origin` in another of the same format, or elsewhere in the same one.
    pub fn copy_image(&self, from: &Image, window: Window, to: &Image, origin: [usize; 3]) -> Result<Event> {
        let (source, destination) = (from.description().format, to.description().format);
        if source != destination {
            return Err(Error::ImageFormat { reason: format!("cannot copy {source:?} to {destination:?}") });
        }
        let (in_from, extent) = from.locate(window)?;
        self.copy_rect(from.buffer(), in_from, to.buffer(), to.locate(Window { origin, ..window })?.0, extent)
    }

    /// Copies a window's pixels to the start of a buffer, with no gaps between rows.
    pub fn copy_image_to_buffer<T>(&self, from: &Image, window: Window, to: &Buffer<T>) -> Result<Event> {
        let (rect, extent) = from.locate(window)?;
        self.copy_rect(from.buffer(), rect, &to.bytes(), Rect::default(), extent)
    }

    /// Copies a window's pixels from the start of a buffer, where they have no gaps between rows.
    pub fn copy_buffer_to_image<T>(&self, from: &Buffer<T>, to: &Image, window: Window) -> Result<Event> {
        let (rect, extent) = to.locate(window)?;
        self.copy_rect(&from.bytes(), Rect::default(), to.buffer(), rect, extent)
    }

    /// Sets a window's pixels to a colour, which is rounded and saturated as a kernel's `write_image` does.
    pub fn fill_image(&self, image: &Image, window: Window, color: Color) -> Result<Event> {
        let (rect, extent) = image.locate(window)?;
        self.fill_rect(image.buffer(), rect, &color.pixel(image.description().format)?, extent)
    }
}

impl Color {
    /// The colour that these bits stand for in an image with this type of channel.
    pub fn from_bits(bits: [u32; 4], channel: ChannelType) -> Self {
        match channel {
            ChannelType::I8 | ChannelType::I16 | ChannelType::I32 => Self::Signed(bits.map(u32::cast_signed)),
            ChannelType::U8 | ChannelType::U16 | ChannelType::U32 => Self::Unsigned(bits),
            _ => Self::Float(bits.map(f32::from_bits)),
        }
    }

    fn pixel(self, format: ImageFormat) -> Result<Vec<u8>> {
        use ChannelType::*;
        let bits = 8 * format.channel.bytes() as u32;
        let (most_signed, most_unsigned) = (i32::MAX >> (32 - bits), u32::MAX >> (32 - bits));
        let scaled =
            |value: f32, least: f32, most: u32| (value.clamp(least, 1.0) * most as f32).round_ties_even() as i32;
        let channels = match (self, format.channel) {
            (Self::Float(rgba), Unorm8 | Unorm16) => rgba.map(|value| scaled(value, 0.0, most_unsigned) as u32),
            (Self::Float(rgba), Snorm8 | Snorm16) => rgba.map(|value| scaled(value, -1.0, most_signed as u32) as u32),
            (Self::Float(rgba), F16) => rgba.map(|value| f16::from_f32(value).to_bits().into()),
            (Self::Float(rgba), F32) => rgba.map(f32::to_bits),
            (Self::Signed(rgba), I8 | I16 | I32) => rgba.map(|value| value.clamp(!most_signed, most_signed) as u32),
            (Self::Unsigned(rgba), U8 | U16 | U32) => rgba.map(|value| value.min(most_unsigned)),
            (_, channel) => {
                return Err(Error::ImageFormat { reason: format!("{channel:?} channels cannot hold {self:?}") });
            }
        };
        let stored = |&component: &usize| channels[component].to_le_bytes().into_iter().take(format.channel.bytes());
        Ok(format.order.components().iter().flat_map(stored).collect())
    }
}
