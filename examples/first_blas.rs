//! First steps with BLAS: C = A Aᵀ. Shape, layout and transposition travel in the views.

use wgcl::blas::{self, Matrix};

fn main() -> wgcl::Result<()> {
    let queue = wgcl::Context::best()?.queue();
    let (a, c) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?, queue.context().buffer::<f32>(4)?);
    let a = Matrix::row_major(&a, 2, 3)?;
    blas::gemm(&queue, 1.0, a, a.transpose(), 0.0, Matrix::row_major(&c, 2, 2)?)?;
    assert_eq!(queue.read(&c)?, [14.0, 32.0, 32.0, 77.0]);
    println!("A Aᵀ = [[14, 32], [32, 77]] on {}", queue.device().name());
    Ok(())
}
