//! What a case asks of whatever runs it, so that each case is written once for wgcl and for its peers.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

/// Enqueues one piece of work, and keeps alive what that needs.
pub type Call = Box<dyn FnMut() -> Result<()>>;

/// Reading a span this short is quicker than picking elements out of it on the device.
const SHORT_SPAN_BYTES: usize = 4 << 20;

/// About as much of a repeating pattern as the host uploads. The device copies the rest.
const SEED_BYTES: usize = 2 << 20;

/// A device's memory, behind one in-order queue. Offsets and lengths are in bytes.
pub trait Memory {
    type Buffer: Clone + 'static;

    fn allocate(&self, bytes: usize) -> Result<Self::Buffer>;

    /// Returns once `bytes` may be reused.
    fn write(&self, to: &Self::Buffer, bytes: &[u8]) -> Result<()>;

    /// Returns once the data has arrived.
    fn read(&self, from: &Self::Buffer, offset: usize, into: &mut [u8]) -> Result<()>;

    fn copy(
        &self,
        from: &Self::Buffer,
        from_offset: usize,
        to: &Self::Buffer,
        to_offset: usize,
        bytes: usize,
    ) -> Result<()>;

    /// Waits for all that was enqueued.
    fn finish(&self) -> Result<()>;

    fn upload(&self, bytes: &[u8]) -> Result<Self::Buffer> {
        let buffer = self.allocate(bytes.len())?;
        self.write(&buffer, bytes)?;
        Ok(buffer)
    }

    /// Fills the first `bytes` of a buffer with `pattern` over and over.
    fn repeat(&self, to: &Self::Buffer, bytes: usize, pattern: &[u8]) -> Result<()> {
        // Every device copies multiples of 16 bytes at full speed.
        let aligned = if pattern.len() < bytes { 16 >> pattern.len().trailing_zeros().min(4) } else { 1 };
        let mut seed = pattern.repeat(bytes.min(SEED_BYTES).div_ceil(pattern.len()).next_multiple_of(aligned));
        seed.truncate(bytes);
        let from = self.upload(&seed)?;
        (0..bytes).step_by(seed.len()).try_for_each(|at| self.copy(&from, 0, to, at, seed.len().min(bytes - at)))
    }

    /// Writes one element of `values` to each of `indices`.
    fn scatter(&self, to: &Self::Buffer, indices: &[usize], values: &[u8]) -> Result<()> {
        let Some(size) = values.len().checked_div(indices.len()) else { return Ok(()) };
        let from = self.upload(values)?;
        indices.iter().enumerate().try_for_each(|(at, index)| self.copy(&from, at * size, to, index * size, size))
    }

    /// The elements of `size` bytes at `indices`.
    fn gather(&self, from: &Self::Buffer, size: usize, indices: &[usize]) -> Result<Vec<u8>> {
        let distinct = Vec::from_iter(BTreeSet::from_iter(indices.iter().copied()));
        let (Some(&first), Some(&last)) = (distinct.first(), distinct.last()) else { return Ok(Vec::new()) };
        let span = (last + 1 - first) * size;
        let short = span <= SHORT_SPAN_BYTES;
        let mut bytes = vec![0; if short { span } else { distinct.len() * size }];
        if short {
            self.read(from, first * size, &mut bytes)?;
        } else {
            let picked = self.allocate(bytes.len())?;
            for (at, index) in distinct.iter().enumerate() {
                self.copy(from, index * size, &picked, at * size, size)?;
            }
            self.read(&picked, 0, &mut bytes)?;
        }
        let position = |index: usize| if short { index - first } else { distinct.partition_point(|&it| it < index) };
        Ok(indices.iter().map(|&index| &bytes[position(index) * size..][..size]).collect::<Vec<_>>().concat())
    }
}

/// An OpenCL runtime. Its images are two-dimensional, with four normalised bytes a pixel.
pub trait Driver: Memory + Clone + 'static {
    type Program;
    type Image: Clone + 'static;

    fn build(&self, source: &str) -> Result<Self::Program>;

    /// A call that sets every argument and launches.
    fn launch(&self, program: &Self::Program, launch: Launch<Self::Buffer, Self::Image>) -> Result<Call>;

    fn image(&self, size: [usize; 2]) -> Result<Self::Image>;

    /// Moves `area` by the one call that there is for such a pair. Host memory is free again when this returns.
    fn transfer(&self, from: &Store<Self>, to: &mut Store<Self>, area: Area) -> Result<()>;

    /// An image with the pixels that a buffer holds.
    fn image_of(&self, pixels: Self::Buffer, size: [usize; 2]) -> Result<Self::Image> {
        let image = self.image(size)?;
        self.transfer(&Store::Buffer(pixels), &mut Store::Image(image.clone()), Area::whole(size))?;
        Ok(image)
    }
}

pub struct Launch<B, I> {
    pub kernel: &'static str,
    pub global: Vec<usize>,
    /// Empty if the driver is to choose.
    pub local: Vec<usize>,
    pub arguments: Vec<Value<B, I>>,
}

/// A kernel's argument.
#[derive(Clone, Copy)]
pub enum Value<B, I> {
    Int(i32),
    Uint(u32),
    Float(f32),
    Buffer(B),
    Image(I),
}

impl<M> Launch<M, M> {
    /// The same launch with `memory` in place of what stood for each buffer and image.
    pub fn with_memory<B, I>(&self, memory: impl Fn(&M) -> Value<B, I>) -> Launch<B, I> {
        let arguments = self.arguments.iter().map(|argument| match *argument {
            Value::Int(value) => Value::Int(value),
            Value::Uint(value) => Value::Uint(value),
            Value::Float(value) => Value::Float(value),
            Value::Buffer(ref name) | Value::Image(ref name) => memory(name),
        });
        Launch {
            kernel: self.kernel,
            global: self.global.clone(),
            local: self.local.clone(),
            arguments: arguments.collect(),
        }
    }
}

/// One end of a transfer.
pub enum Store<D: Driver> {
    Host(Arc<[u8]>),
    /// Host memory that is copied to or from a mapping of the other end.
    Mapped(Arc<[u8]>),
    Buffer(D::Buffer),
    Image(D::Image),
    /// What a fill writes to every pixel.
    Pixel([u8; 4]),
}

/// The first `width` pixels of each row of a picture. Each end of a transfer holds the whole picture.
#[derive(Clone, Copy)]
pub struct Area {
    pub picture: [usize; 2],
    pub width: usize,
}

impl Area {
    pub fn whole(picture: [usize; 2]) -> Self {
        Self { picture, width: picture[0] }
    }

    pub fn is_whole(self) -> bool {
        self.width == self.picture[0]
    }

    /// Bytes from one row to the next.
    pub fn pitch(self) -> usize {
        4 * self.picture[0]
    }

    /// Bytes in the whole picture.
    pub fn span(self) -> usize {
        self.pitch() * self.picture[1]
    }

    /// Bytes in a row, rows, and slices.
    pub fn extent(self) -> [usize; 3] {
        [4 * self.width, self.picture[1], 1]
    }
}
