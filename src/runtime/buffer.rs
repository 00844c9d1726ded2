//! Typed buffers: views of device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use super::memory::{ALLOCATION_UNIT, Allocation};
use super::{Context, Region};
use crate::{Error, Result};

/// An array of `T` in device memory. Clones and slices view the same memory, which lives as long as any of them.
pub struct Buffer<T> {
    region: Region,
    allocation: Arc<Allocation>,
    element: PhantomData<fn() -> T>,
}

impl Context {
    /// A buffer of `len` zeros.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.buffer_on(0, len)
    }

    /// The application's own buffer, with no copy. It must come from the context's
    /// [`wgpu_device`](Self::wgpu_device), have the usages `STORAGE`, `COPY_SRC` and `COPY_DST`, and have a size that
    /// is a multiple of 16 bytes. Wrap each wgpu buffer once, so that wgcl can tell when arguments overlap.
    pub fn buffer_from_wgpu<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<Buffer<T>> {
        let bytes = buffer.size();
        if bytes == 0 || !bytes.is_multiple_of(ALLOCATION_UNIT) {
            return Err(Error::Misaligned { what: "the wgpu buffer's size", bytes, unit: ALLOCATION_UNIT });
        }
        if self.devices().len() > 1 {
            return Err(Error::WrongContext { what: "a wgpu buffer cannot move between devices, so it" });
        }
        Buffer::<u8>::whole(Allocation::adopt(self, buffer)?).cast()
    }

    pub(super) fn buffer_on<T: Pod>(&self, position: usize, len: usize) -> Result<Buffer<T>> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        let bytes = len as u128 * size_of::<T>() as u128;
        let limit = self.devices()[position].max_buffer_bytes();
        if bytes > limit.into() {
            return Err(Error::TooLarge { what: "the buffer".to_owned(), bytes, limit });
        }
        Allocation::new(self, position, bytes as u64).map(Buffer::whole)
    }
}

impl<T> Buffer<T> {
    fn whole(allocation: Arc<Allocation>) -> Self {
        Self { region: Region::whole(allocation.clone()), allocation, element: PhantomData }
    }

    fn viewing<U>(&self, region: Region) -> Buffer<U> {
        Buffer { region, allocation: self.allocation.clone(), element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len() as usize / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.region.len() == 0
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.allocation.context
    }

    /// A sub-buffer. It may start at any element.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.len() as u128;
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfBounds { what: "the slice", start, end, len: len as u64 });
        }
        let size = size_of::<T>() as u64;
        Ok(self.viewing(self.region.slice(start as u64 * size..end as u64 * size)))
    }

    /// The same memory as elements of another type, whose size must divide its length, and its alignment its offset.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        const { assert!(size_of::<U>() > 0, "a buffer's elements must have a size") };
        // A device aligns vectors and complex numbers to their size, which the host does not.
        let alignment = if size_of::<U>().is_power_of_two() { size_of::<U>().min(16) } else { align_of::<U>() };
        let length = ("the buffer's length", self.region.len(), size_of::<U>() as u64);
        let offset = ("the buffer's offset", self.region.offset(), alignment as u64);
        match [length, offset].into_iter().find(|(_, bytes, unit)| !bytes.is_multiple_of(*unit)) {
            Some((what, bytes, unit)) => Err(Error::Misaligned { what, bytes, unit }),
            None => Ok(self.viewing(self.region.clone())),
        }
    }

    /// The same memory as bytes, which a kernel accepts for a pointer to any type.
    pub fn bytes(&self) -> Buffer<u8> {
        self.viewing(self.region.clone())
    }

    /// A view through which nothing can be written: a command that would is refused with [`Error::ReadOnly`].
    #[must_use]
    pub fn read_only(&self) -> Self {
        let mut view = self.clone();
        view.region.read_only = true;
        view
    }

    /// The wgpu buffer that holds it now, and its range of bytes there. Call [`Queue::flush`](crate::Queue::flush)
    /// before submitting work that depends on wgcl's.
    pub fn as_wgpu(&self) -> (wgpu::Buffer, std::ops::Range<u64>) {
        (self.allocation.expose(), self.region.range())
    }

    /// Calls `callback` when the memory is freed: after its last view and its last command. Later callbacks go first.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.allocation.destructors.push(callback);
    }

    pub(crate) fn region(&self) -> &Region {
        &self.region
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.viewing(self.region.clone())
    }
}

impl<T> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.region.same_allocation(&other.region) && self.region.range() == other.region.range()
    }
}

impl<T> Eq for Buffer<T> {}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({} elements)", std::any::type_name::<T>(), self.len())
    }
}
