//! Host memory that C names by a pointer, and that a command reads or writes after the call has returned.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY};
use wgcl::{Extent, Rect};

use super::device::LARGEST_TYPE_BYTES;
use crate::ffi::{Result, ensure, failure};

/// Where a block lies in linear memory, with its pitches filled in and no arithmetic that wraps.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub rect: Rect,
    pub extent: Extent,
    /// Just past the block's last byte.
    pub end: usize,
}

impl Placement {
    /// The block at `origin`, which counts bytes, rows and slices. A pitch of 0 means that there are no gaps.
    pub fn new(origin: [usize; 3], extent: Extent, (row_pitch, slice_pitch): (usize, usize)) -> Result<Self> {
        let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
        let slice_pitch = if slice_pitch == 0 { row_pitch.saturating_mul(extent[1]) } else { slice_pitch };
        let address = |[x, y, z]: [usize; 3]| {
            x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch))
        };
        let offset = address(origin);
        let end = offset.saturating_add(address([extent[0], extent[1].saturating_sub(1), extent[2].saturating_sub(1)]));
        ensure!(isize::try_from(end).is_ok(), CL_INVALID_VALUE, "the region reaches past any memory");
        Ok(Self { rect: Rect { offset, row_pitch, slice_pitch }, extent, end })
    }

    /// One row of bytes.
    pub fn linear(offset: usize, size: usize) -> Result<Self> {
        Self::new([offset, 0, 0], [size, 1, 1], (0, 0))
    }
}

/// Bytes on the host. Clones are the same bytes.
#[derive(Clone)]
pub(crate) struct HostMemory {
    start: *mut u8,
    len: usize,
    /// Holds the bytes, unless they are the application's.
    _allocation: Option<Arc<Vec<u8>>>,
}

// SAFETY: the specification makes the application leave memory alone while a command may be using it.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// The application's memory.
    ///
    /// # Safety
    /// `start` is null, or has `len` bytes for as long as a command uses them.
    pub unsafe fn borrowed(start: *const c_void, len: usize) -> Result<Self> {
        ensure!(!start.is_null(), CL_INVALID_VALUE, "the host pointer is null");
        Ok(Self { start: start.cast_mut().cast(), len, _allocation: None })
    }

    /// Zeros, aligned for any type. The system gives a large block its pages only as they are touched.
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = bytemuck::try_zeroed_vec::<u8>(len + LARGEST_TYPE_BYTES);
        let mut bytes =
            bytes.map_err(|()| failure!(CL_OUT_OF_HOST_MEMORY, "cannot allocate {len} bytes to map into"))?;
        let start = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(LARGEST_TYPE_BYTES));
        Ok(Self { start, len, _allocation: Some(Arc::new(bytes)) })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// The bytes in `range`, which lies within these.
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} is outside {} bytes", self.len);
        Self { start: self.start.wrapping_add(range.start), len: range.len(), ..self.clone() }
    }
}

impl AsRef<[u8]> for HostMemory {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the bytes are ours, or `borrowed`'s caller promised them.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl AsMut<[u8]> for HostMemory {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `as_ref`; and the application lets no two commands that may run at once write one byte.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}
