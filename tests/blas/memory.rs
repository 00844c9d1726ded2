//! A routine's extra device memory, as Vulkan's allocator sees it: at most the size of its operands, and pooled.

use wgcl::blas::{self, Matrix, Order, Side, Triangle, Vector};
use wgcl::{Buffer, Event, Queue, Result, f16};

use crate::harness::own_device;

/// What the pool and the allocator may add by rounding up.
const PAGE_BYTES: u64 = 4096;

/// Makes a call twice on a new device, with buffers of these lengths that its operands fill.
#[track_caller]
fn check<const N: usize>(lengths: [usize; N], call: impl Fn(&Queue, &[Buffer<f16>; N]) -> Result<Event>) {
    let (context, device) = own_device(128 << 20);
    let (queue, buffers) = (context.queue(), lengths.map(|len| context.buffer::<f16>(len).unwrap()));
    buffers.iter().for_each(|buffer| blas::scal(&queue, 2.0, buffer).unwrap().wait().unwrap());
    let allocated = || device.generate_allocator_report().expect("Vulkan has a report").total_allocated_bytes;
    let before = allocated();
    let [cold, warm] = [(); 2].map(|()| call(&queue, &buffers).unwrap().wait().map(|()| allocated()).unwrap());
    let (extra, operands) = (cold.saturating_sub(before), 2 * lengths.iter().sum::<usize>() as u64);
    assert!(extra <= operands + PAGE_BYTES, "{extra} bytes for operands of {operands}");
    assert!(warm <= cold, "a warm call allocated {} bytes", warm - cold);
}

/// In `f16`, whose partial sums are twice as wide as its elements, and on the shapes with the fewest elements a row.
#[test]
fn workspace_is_pooled_and_no_larger_than_the_operands() {
    let (long, n) = (1 << 18, 1600);
    check([long, 1], |queue, [x, norm]| blas::nrm2(queue, x, norm));
    check([8 * long, long, 8], |queue, [a, x, y]| blas::gemv(queue, 1.0, Matrix::row_major(a, 8, long)?, x, 0.0, y));
    check([n * (n + 1) / 2, n, n], |queue, [a, x, y]| {
        blas::gemv(queue, 1.0, Matrix::packed(a, 0, Order::RowMajor, Triangle::Upper, n)?.symmetric()?, x, 0.0, y)
    });
    // One matrix serves a batch, whose partial sums would be larger than everything else.
    check([768 * 768, 768 * 48, 768 * 48], |queue, [a, x, y]| {
        let [x, y] = [x, y].map(|vectors| Vector::from(vectors).slice(..768)?.batched(48, 768));
        blas::gemv(queue, 1.0, Matrix::row_major(a, 768, 768)?.lower().symmetric()?, x?, 0.0, y?)
    });
    check([long, long], |queue, [a, x]| {
        blas::trmv(queue, Matrix::banded(a, 0, Order::RowMajor, [long, long], [0, 0], 1)?, x)
    });
    check([long / 2, long / 4], |queue, [a, x]| {
        let a = Matrix::banded(a, 0, Order::RowMajor, [64, 64], [1, 0], 2)?.batched(long / 256, 128)?;
        blas::trsv(queue, a, Vector::from(x).slice(..64)?.batched(long / 256, 64)?)
    });
}

/// Whole, the first call would keep `f32` sums, the second unpack A, and the third add slices to its two copies.
#[test]
fn level_3_is_cut_until_its_workspace_is_no_larger_than_the_operands() {
    let n = 512;
    check([2 * n, n * n], |queue, [a, c]| {
        let a = Matrix::column_major(a, n, 2)?;
        blas::syr2k(queue, 1.0, a, a, 0.0, Matrix::column_major(c, n, n)?.lower())
    });
    check([n * (n + 1) / 2, 2 * n, 2 * n], |queue, [a, b, c]| {
        let a = Matrix::packed(a, 0, Order::ColumnMajor, Triangle::Upper, n)?;
        blas::symm(queue, Side::Left, 1.0, a, Matrix::column_major(b, n, 2)?, 0.0, Matrix::column_major(c, n, 2)?)
    });
    check([n * n, 8 * n], |queue, [a, b]| {
        blas::trmm(queue, Side::Left, 1.0, Matrix::column_major(a, n, n)?.lower(), Matrix::column_major(b, n, 8)?)
    });
    // Only a cut across A helps here, however wide B is.
    check([n * (n + 1) / 2, 4 * n * n], |queue, [a, b]| {
        let a = Matrix::packed(a, 0, Order::ColumnMajor, Triangle::Upper, n)?;
        blas::trmm(queue, Side::Left, 1.0, a, Matrix::column_major(b, n, 4 * n)?)
    });
}
