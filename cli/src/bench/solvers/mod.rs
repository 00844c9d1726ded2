//! Whole algorithms made of BLAS calls, on a matrix whose entries are 1 / (1 + |i - j|), which is positive definite.

mod cholesky;
mod gradients;

use anyhow::Result;

use self::cholesky::Cholesky;
use self::gradients::{Gradients, Scalars};
use super::case::{Case, Group, Scale, Size, Work, Workload};
use super::driver::Memory;
use super::method::Trial;
use super::rig::{Rig, Side, Unsupported};

#[derive(Clone, Copy)]
enum Solver {
    Gradients(usize, Scalars),
    Cholesky(usize),
}

pub fn cases(scale: Scale) -> Vec<Case> {
    let case = |name: &str, n: usize, work, solver: fn(usize) -> Solver| Case {
        name: format!("{name} {n}"),
        group: Group::Solvers,
        size: Size::Large,
        headline: true,
        work,
        footprint: 8 * n * n,
        workload: Box::new(solver(n)),
    };
    let gradients = |name, solver| case(name, scale.pick(4096, 512), Work::Unstated, solver);
    let n = scale.pick(8192, 512);
    vec![
        gradients("conjugate-gradients", |n| Solver::Gradients(n, Scalars::OnDevice)),
        Case { headline: false, ..gradients("gradients-with-reads", |n| Solver::Gradients(n, Scalars::OnHost)) },
        case("cholesky", n, Work::Flops((n as f64).powi(3) / 3.0), Solver::Cholesky),
    ]
}

impl Workload for Solver {
    fn trial(&self, rig: &Rig, side: Side) -> Result<Box<dyn Trial>> {
        let library = || if side == Side::C { rig.clblas() } else { rig.clblast(side) };
        Ok(match (*self, side) {
            (_, Side::Cuda) => return Err(Unsupported.into()),
            (Self::Gradients(n, scalars), Side::Rust) => Box::new(Gradients::new(rig.rust()?, n, scalars)?),
            (Self::Gradients(n, scalars), _) => Box::new(Gradients::new(library()?, n, scalars)?),
            (Self::Cholesky(n), Side::Rust) => Box::new(Cholesky::new(rig.rust()?, n)?),
            (Self::Cholesky(n), _) => Box::new(Cholesky::new(library()?, n)?),
        })
    }
}

fn entry(row: usize, column: usize) -> f32 {
    1.0 / (1 + row.abs_diff(column)) as f32
}

fn upload_matrix<M: Memory>(memory: &M, n: usize) -> Result<M::Buffer> {
    let diagonals: Vec<f32> = (0..2 * n).map(|column| entry(n, column)).collect();
    let rows: Vec<&[f32]> = (0..n).map(|row| &diagonals[n - row..][..n]).collect();
    memory.upload(bytemuck::cast_slice(&rows.concat()))
}

fn read_floats<M: Memory>(memory: &M, buffer: &M::Buffer, start: usize, len: usize) -> Result<Vec<f32>> {
    let mut values = vec![0.0; len];
    memory.read(buffer, 4 * start, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}
