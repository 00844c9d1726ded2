//! Factors A = L Lᵀ in place and solves A x = b. The blocks of one buffer are inputs and outputs of the same calls.

use std::ops::Range;

use wgcl::blas::{self, Matrix, Side};
use wgcl::{Buffer, Context, Kernel, Queue, Result};

/// The order of the blocks that `cholesky.cl` factors.
const BLOCK: usize = 64;
const N: usize = 4 * BLOCK;

/// An entry of a symmetric positive definite matrix.
fn entry(row: usize, column: usize) -> f32 {
    1.0 / (1 + row.abs_diff(column)) as f32
}

/// Factors the rows and columns of `range`, by halves, which leaves nearly all the work to large products.
fn factor(queue: &Queue, kernel: &Kernel, buffer: &Buffer<f32>, range: Range<usize>) -> Result<()> {
    if range.len() == BLOCK {
        return queue.launch(kernel, BLOCK, (buffer, N as u32, range.start as u32)).map(drop);
    }
    let middle = range.start + range.len() / 2;
    let (top, bottom) = (range.start..middle, middle..range.end);
    let a = Matrix::row_major(buffer, N, N)?;
    let l11 = a.block(top.clone(), top.clone())?.lower();
    let l21 = a.block(bottom.clone(), top.clone())?;
    let a22 = a.block(bottom.clone(), bottom.clone())?.lower();

    factor(queue, kernel, buffer, top)?;
    blas::trsm(queue, Side::Right, 1.0, l11.transpose(), l21)?; // L21 = A21 L11⁻ᵀ
    blas::syrk(queue, -1.0, l21, 1.0, a22)?; // A22 -= L21 L21ᵀ
    factor(queue, kernel, buffer, bottom)
}

fn main() -> Result<()> {
    let queue = Context::best()?.queue();
    let kernel = queue.context().build(include_str!("cholesky.cl"))?.kernel("factor_block")?;
    let a = queue.upload(&Vec::from_iter((0..N * N).map(|at| entry(at / N, at % N))))?;
    factor(&queue, &kernel, &a, 0..N)?;

    // With the sums of the rows for b, every unknown is 1.
    let x = queue.upload(&Vec::from_iter((0..N).map(|row| (0..N).map(|column| entry(row, column)).sum::<f32>())))?;
    let l = Matrix::row_major(&a, N, N)?.lower();
    blas::trsv(&queue, l, &x)?;
    blas::trsv(&queue, l.transpose(), &x)?;

    let error = queue.read(&x)?.iter().map(|x| (x - 1.0).powi(2)).sum::<f32>().sqrt();
    assert!(error < 1e-3, "the solution is off by {error}");
    println!("solved {N} equations to within {error:.1e}");
    Ok(())
}
