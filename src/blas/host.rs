//! Transfers between a view on the device and a strided matrix on the host.
//!
//! Only the matrix's elements cross, into or out of a buffer with no gaps, and [`copy`] does the rest on the device. So
//! every view that `copy` takes works here, and what lies between the host's elements is neither read nor written.

use super::{BlasError, Element, Matrix, Shape, copy};
use crate::{Buffer, Event, Extent, Queue, Rect, Result};

/// Sets element (i, j) of `matrix` to `host[i * strides[0] + j * strides[1]]`. `host` may be reused at once.
///
/// Of a triangle, only the stored elements are written. It takes one temporary copy of the matrix in device memory.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let buffer = queue.context().buffer::<f32>(6)?;
/// let right_half = Matrix::row_major(&buffer, 2, 3)?.block(.., 1..)?;
/// blas::write_matrix(&queue, right_half, &[1.0, 2.0, f32::NAN, 3.0, 4.0], [1, 3])?; // padded columns
/// assert_eq!(queue.read(&buffer)?, [0.0, 1.0, 3.0, 0.0, 2.0, 4.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn write_matrix<T: Element>(queue: &Queue, matrix: Matrix<T>, host: &[T], strides: [usize; 2]) -> Result<Event> {
    let stop = Stopover::new("write_matrix", queue, matrix, host, strides)?;
    let bytes = bytemuck::cast_slice(host);
    let arrived = queue.write_rect(&stop.buffer.bytes(), Rect::default(), bytes, stop.in_host, stop.extent)?;
    copy(&queue.after(&[arrived]), stop.matrix()?, matrix)
}

/// Waits for `matrix`, and puts its element (i, j) in `host[i * strides[0] + j * strides[1]]`.
///
/// The zeros, ones and mirror images that a structure implies are written too. It takes one temporary copy of the
/// matrix in device memory.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let buffer = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let mut host = [9.0; 5];
/// blas::read_matrix(&queue, Matrix::row_major(&buffer, 2, 2)?.lower(), &mut host, [3, 1])?; // padded rows
/// assert_eq!(host, [1.0, 0.0, 9.0, 3.0, 4.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn read_matrix<T: Element>(queue: &Queue, matrix: Matrix<T>, host: &mut [T], strides: [usize; 2]) -> Result<()> {
    let stop = Stopover::new("read_matrix", queue, matrix, host, strides)?;
    let gathered = queue.after(&[copy(queue, matrix, stop.matrix()?)?]);
    let bytes = bytemuck::cast_slice_mut(host);
    gathered.read_rect(&stop.buffer.bytes(), Rect::default(), bytes, stop.in_host, stop.extent)
}

/// The host's matrix on the device, in the host's order but with no gaps.
struct Stopover<T> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    is_row_major: bool,
    in_host: Rect,
    extent: Extent,
}

impl<T: Element> Stopover<T> {
    fn new(routine: &'static str, queue: &Queue, matrix: Matrix<T>, host: &[T], strides: [usize; 2]) -> Result<Self> {
        let shape = [matrix.rows(), matrix.columns()];
        let count = shape[0].saturating_mul(shape[1]);
        // A stride that is never taken may be any number.
        let taken = [0, 1].map(|axis| if shape[axis] > 1 && count > 0 { strides[axis] } else { 0 });
        let reach = [0, 1].map(|axis| shape[axis].saturating_sub(1) as i128 * taken[axis] as i128);
        let (last, len) = (reach[0] + reach[1], host.len());
        if count > 0 && last >= len as i128 {
            return Err(BlasError::ShortHost { routine, shape: Shape(shape[0], shape[1]), last, len }.into());
        }
        let is_row_major = shape[0] == 1 || shape[1] > 1 && taken[1] < taken[0];
        let [near, far] = if is_row_major { [1, 0] } else { [0, 1] };
        let collides = shape[near] > 1 && taken[near] == 0 || shape[far] > 1 && taken[far] as i128 <= reach[near];
        if count > 0 && collides {
            let strides = [taken[0] as i64, taken[1] as i64, 0];
            return Err(BlasError::SelfOverlap { routine, operand: "host", strides }.into());
        }
        let size = size_of::<T>();
        let (row_pitch, slice_pitch, extent) = match taken[near] {
            0 | 1 => (taken[far] * size, 0, [shape[near] * size, shape[far], 1]),
            step => (step * size, taken[far] * size, [size, shape[near], shape[far]]),
        };
        let in_host = Rect { offset: 0, row_pitch, slice_pitch };
        Ok(Self { buffer: queue.context().buffer(count)?, shape, is_row_major, in_host, extent })
    }

    fn matrix(&self) -> Result<Matrix<'_, T>> {
        let view = if self.is_row_major { Matrix::row_major } else { Matrix::column_major };
        view(&self.buffer, self.shape[0], self.shape[1])
    }
}
