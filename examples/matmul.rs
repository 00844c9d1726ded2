//! One matrix product two ways, by the tiled OpenCL C kernel in `matmul.cl` and by `blas::gemm`, each checked against
//! f64 on the CPU and timed.
//!
//! usage: matmul [SIZE]

use std::error::Error;
use std::time::{Duration, Instant};

use wgcl::blas::{self, Matrix};
use wgcl::{Context, Grid};

fn main() -> Result<(), Box<dyn Error>> {
    let queue = Context::best()?.queue();
    let device = queue.device();
    let usual_size = if device.is_software() { 300 } else { 2000 };
    let n: usize = std::env::args().nth(1).map_or(Ok(usual_size), |size| size.parse())?;
    println!("{n} by {n} matrices on {}, through {}", device.name(), device.backend());

    // The device refuses a size that is too large before the host makes data for it.
    let c = queue.context().buffer::<f32>(n.saturating_mul(n))?;
    let random = || (0..n * n).map(|_| fastrand::f32() - 0.5).collect::<Vec<_>>();
    let (host_a, host_b) = (random(), random());
    let (a, b) = (queue.upload(&host_a)?, queue.upload(&host_b)?);

    let kernel = queue.context().build(include_str!("matmul.cl"))?.kernel("matmul")?;
    let (grid, edge) = (Grid::new([n.next_multiple_of(16); 2]), n as u32);
    let by_kernel = || queue.launch(&kernel, grid, (edge, edge, edge, &a, &b, &c));
    let square = |buffer| Matrix::row_major(buffer, n, n);
    let by_blas = || blas::gemm(&queue, 1.0, square(&a)?, square(&b)?, 0.0, square(&c)?);

    for (name, multiply) in [("matmul.cl", &by_kernel as &dyn Fn() -> _), ("blas::gemm", &by_blas)] {
        queue.fill(&c, f32::NAN)?;
        multiply()?;
        let error = relative_error(&host_a, &host_b, &queue.read(&c)?, n);
        assert!(error < 1e-5, "{name} is wrong: its relative error is {error:.1e}");

        let (start, mut products) = (Instant::now(), 0.0);
        while start.elapsed() < Duration::from_millis(500) {
            multiply()?.wait()?;
            products += 1.0;
        }
        let gflops = 2.0 * (n as f64).powi(3) * products / start.elapsed().as_secs_f64() / 1e9;
        println!("{name:<10}  relative error {error:.1e}  {gflops:9.2} GFLOP/s");
    }
    Ok(())
}

/// How far about 8 whole rows of `c`, the last among them, lie from those of `a b`, in the 2-norm.
fn relative_error(a: &[f32], b: &[f32], c: &[f32], n: usize) -> f64 {
    let (mut errors, mut values) = (0.0, f64::MIN_POSITIVE);
    for i in (0..n).rev().step_by(n / 8 + 1) {
        for j in 0..n {
            let exact: f64 = (0..n).map(|l| f64::from(a[i * n + l]) * f64::from(b[l * n + j])).sum();
            errors += (f64::from(c[i * n + j]) - exact).powi(2);
            values += exact * exact;
        }
    }
    (errors / values).sqrt()
}
