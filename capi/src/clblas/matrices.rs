//! clBLAS's helpers that make, read, write, copy and fill vectors and matrices, whose elements are only bytes here.
//!
//! Each moves a block of a matrix. A whole matrix is a block of itself, and a vector is a matrix of one column.
//!
//! # Safety
//! Each `unsafe` function here needs its host pointer to be null, or valid for the block until the command has ended.

use std::ffi::{c_int, c_void};

use opencl_sys::*;
use wgcl::blas::Order as Layout;

use crate::ffi::{FromC, Handle, Out, Result, ensure, failure};
use crate::opencl::transfer::{self, Regions};
use crate::opencl::{Context, HostMemory, Memory, Order, Placement, Queue, buffer};

/// Where a block lies: the matrix's offset and leading dimension, its shape, and the block's first row and column.
pub(super) type Site = (usize, usize, [usize; 2], [usize; 2]);

/// What is moved: the layout, the size of an element, and the block's shape.
pub(super) struct Block(Layout, usize, [usize; 2]);

impl FromC<(c_int, usize, [usize; 2])> for Block {
    unsafe fn from_c((layout, element_bytes, shape): (c_int, usize, [usize; 2])) -> Result<Self> {
        // SAFETY: there is no pointer to promise anything about.
        Ok(Self(unsafe { Layout::from_c(layout) }?, element_bytes, shape))
    }
}

impl Block {
    /// A row and a column as the index that runs along memory, and the one that runs across it.
    fn along_and_across(&self, [row, column]: [usize; 2]) -> [usize; 2] {
        if self.0 == Layout::ColumnMajor { [row, column] } else { [column, row] }
    }

    fn at(&self, (offset, leading, shape, start): Site) -> Result<Placement> {
        let Self(_, element_bytes, block) = *self;
        let is_inside = (0..2).all(|axis| start[axis] <= shape[axis] && block[axis] <= shape[axis] - start[axis]);
        ensure!(is_inside, CL_INVALID_VALUE, "a block of {block:?} at {start:?} is not within a matrix of {shape:?}");
        let ([len, lines], [along, across]) = (self.along_and_across(block), self.along_and_across(start));
        ensure!(leading >= len, CL_INVALID_VALUE, "the leading dimension is {leading}, but must be at least {len}");
        let [first, len, pitch] = [offset.saturating_add(along), len, leading].map(|n| n.saturating_mul(element_bytes));
        Placement::new([first, across, 0], [len, lines, 1], (pitch, 0))
    }

    /// The bytes of a whole matrix of this shape.
    fn bytes(&self, leading: usize) -> Result<usize> {
        let placement = self.at((0, leading, self.2, [0, 0]))?;
        let bytes = placement.rect.row_pitch.checked_mul(placement.extent[1]);
        bytes.ok_or_else(|| failure!(CL_INVALID_VALUE, "the matrix is larger than any memory"))
    }
}

pub(super) unsafe fn write(
    block: Block,
    (host, from): (*const c_void, Site),
    (to, site): (Handle<Memory>, Site),
    queue: Handle<Queue>,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        transfer::write_rect(queue, to, order.is_blocking(), Regions(block.at(site)?, block.at(from)?), host, order)
    }
}

pub(super) unsafe fn read(
    block: Block,
    (from, site): (Handle<Memory>, Site),
    (host, to): (*const c_void, Site),
    queue: Handle<Queue>,
    order: Order,
) -> Result<()> {
    let regions = Regions(block.at(site)?, block.at(to)?);
    // SAFETY: the caller's promise is passed on.
    unsafe { transfer::read_rect(queue, from, order.is_blocking(), regions, host.cast_mut(), order) }
}

pub(super) fn copy(
    block: Block,
    (from, from_site): (Handle<Memory>, Site),
    (to, to_site): (Handle<Memory>, Site),
    queue: Handle<Queue>,
    order: Order,
) -> Result<()> {
    transfer::copy_rect(queue, from, to, Regions(block.at(from_site)?, block.at(to_site)?), order)
}

pub(super) unsafe fn fill(
    block: Block,
    (to, site): (Handle<Memory>, Site),
    value: *const c_void,
    queue: Handle<Queue>,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller promises one element.
    let (value, Placement { rect, extent, .. }) = (unsafe { HostMemory::borrowed(value, block.1) }?, block.at(site)?);
    let buffer = to.buffer()?;
    queue.enqueue(CL_COMMAND_FILL_BUFFER, order, |queue| queue.fill_rect(buffer, rect, value.as_ref(), extent))
}

/// The leading dimension and the bytes of a matrix with `padding` elements after each row or column.
pub(super) fn size(matrix: &Block, padding: usize, leading: Out<usize>, bytes: Out<usize>) -> Result<usize> {
    let padded = matrix.along_and_across(matrix.2)[0].saturating_add(padding);
    bytes.set(matrix.bytes(padded)?);
    leading.set(padded);
    Ok(padded)
}

pub(super) fn create(
    context: Handle<Context>,
    matrix: &Block,
    leading: usize,
    bytes: Out<usize>,
) -> Result<Handle<Memory>> {
    let size = matrix.bytes(leading)?;
    bytes.set(size);
    // SAFETY: there is no host pointer.
    unsafe { buffer::create(context, CL_MEM_READ_WRITE, size, std::ptr::null_mut()) }
}

pub(super) unsafe fn create_from_host(
    context: Handle<Context>,
    matrix: Block,
    leading: usize,
    (host, offset, host_leading): (*const c_void, usize, usize),
    queue: Handle<Queue>,
    order: Order,
) -> Result<Handle<Memory>> {
    let memory = create(context, &matrix, leading, Out::default())?;
    let [from, to] =
        [(offset, host_leading), (0, leading)].map(|(offset, leading)| (offset, leading, matrix.2, [0, 0]));
    // SAFETY: the caller's promise is passed on.
    unsafe { write(matrix, (host, from), (memory.clone(), to), queue, order.blocking(true)) }?;
    Ok(memory)
}
