//! Solves A x = b by conjugate gradients. Every scalar stays on the device, so the host never waits within a step, and
//! reads the residual only now and then.

use wgcl::Context;
use wgcl::blas::{self, Matrix};

const N: usize = 512;

const DIVIDE: &str = "
kernel void divide(global const float *top, global const float *bottom, global float *quotient, global float *negated) {
    *quotient = *top / *bottom;
    *negated = -*quotient;
}";

/// An entry of a symmetric positive definite matrix.
fn entry(row: usize, column: usize) -> f32 {
    1.0 / (1 + row.abs_diff(column)) as f32
}

fn main() -> wgcl::Result<()> {
    let context = Context::best()?;
    let queue = context.queue();
    let divide = context.build(DIVIDE)?.kernel("divide")?;

    let a = queue.upload(&Vec::from_iter((0..N * N).map(|at| entry(at / N, at % N))))?;
    let a = Matrix::row_major(&a, N, N)?.lower().symmetric()?;
    let b = Vec::from_iter((0..N).map(|row| (row as f32).sin()));
    // The solution, the residual, the direction, and A times the direction.
    let (x, r, p, q) = (context.buffer::<f32>(N)?, queue.upload(&b)?, queue.upload(&b)?, context.buffer::<f32>(N)?);
    let scalar = || context.buffer::<f32>(1);
    let (mut rr, mut next_rr, pq, quotient, negated) = (scalar()?, scalar()?, scalar()?, scalar()?, scalar()?);

    blas::dot(&queue, &r, &r, &rr)?;
    let mut steps = 0;
    while steps % 8 != 0 || queue.read(&rr)?[0] > 1e-9 {
        blas::gemv(&queue, 1.0, a, &p, 0.0, &q)?;
        blas::dot(&queue, &p, &q, &pq)?;
        queue.launch(&divide, 1, (&rr, &pq, &quotient, &negated))?;
        blas::axpy(&queue, &quotient, &p, &x)?;
        blas::axpy(&queue, &negated, &q, &r)?;
        blas::dot(&queue, &r, &r, &next_rr)?;
        queue.launch(&divide, 1, (&next_rr, &rr, &quotient, &negated))?;
        blas::axpby(&queue, 1.0, &r, &quotient, &p)?;
        std::mem::swap(&mut rr, &mut next_rr);
        steps += 1;
        assert!(steps < N, "it does not converge");
    }

    let x = queue.read(&x)?;
    let residual = |row| (0..N).map(|column| entry(row, column) * x[column]).sum::<f32>() - b[row];
    let norm = (0..N).map(|row| residual(row).powi(2)).sum::<f32>().sqrt();
    assert!(norm < 1e-3, "|A x - b| is {norm}");
    println!("|A x - b| = {norm:.1e} after {steps} steps");
    Ok(())
}
