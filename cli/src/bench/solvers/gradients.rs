//! Conjugate gradients from x = 0 until the residual has fallen to `TOLERANCE` of the right-hand side.
//!
//! wgcl's Rust interface keeps every scalar on the device, and looks at the residual only now and then. clBLAS and
//! CLBlast take alpha by value, so there each step reads two scalars back.

use anyhow::{Result, bail};
use wgcl::blas::{self, Matrix};
use wgcl::{Buffer, Queue};

use super::{entry, read_floats, upload_matrix};
use crate::bench::blas::element::{Element, Number};
use crate::bench::blas::problem::Problem;
use crate::bench::blas::routine::{Routine, Slot};
use crate::bench::blas::{Library, Place};
use crate::bench::driver::{Call, Memory};
use crate::bench::method::{Errors, Trial};

const TOLERANCE: f32 = 1e-5;
const MOST_STEPS: usize = 400;
const STEPS_BETWEEN_LOOKS: usize = 8;

const DIVIDE: &str =
    "kernel void divide(global const float *top, global const float *bottom, global float *quotients) {
    quotients[0] = *top / *bottom;
    quotients[1] = -quotients[0];
}";

pub struct Gradients<M: Memory> {
    memory: M,
    b: Vec<f32>,
    x: M::Buffer,
    solve: Call,
}

/// The system on a device, with the residual `r`, the direction `p` and its image `q`.
struct System<B> {
    a: B,
    x: B,
    r: B,
    p: B,
    q: B,
}

impl<M: Memory + Clone + 'static> Gradients<M> {
    /// `solver` makes the call that iterates, given the system and the squared residual to get below.
    fn new(memory: M, n: usize, solver: impl FnOnce(System<M::Buffer>, f32) -> Result<Call>) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let b: Vec<f32> = (0..n).map(|_| random.f32() - 0.5).collect();
        let goal = b.iter().map(|value| (value * TOLERANCE).powi(2)).sum();
        let (zeros, right_side) = (memory.upload(&vec![0; 4 * n])?, memory.upload(bytemuck::cast_slice(&b))?);
        let vector = || memory.upload(&vec![0; 4 * n]);
        let system = System { a: upload_matrix(&memory, n)?, x: vector()?, r: vector()?, p: vector()?, q: vector()? };
        let starts = [(zeros, &system.x), (right_side.clone(), &system.r), (right_side, &system.p)];
        let (starts, x, device) = (starts.map(|(from, to)| (from, to.clone())), system.x.clone(), memory.clone());
        let mut iterate = solver(system, goal)?;
        let solve = move || {
            starts.iter().try_for_each(|(from, to)| device.copy(from, 0, to, 0, 4 * n))?;
            iterate()
        };
        Ok(Self { memory, b, x, solve: Box::new(solve) })
    }

    pub fn with_host_scalars(library: impl Library<Memory = M> + 'static, n: usize) -> Result<Self> {
        Self::new(library.memory().clone(), n, |System { a, x, r, p, q }, goal| {
            let result = library.memory().allocate(16)?;
            let [gemv, dot, axpy, scal] = ["gemv", "dot", "axpy", "scal"].map(Routine::named);
            Ok(Box::new(move || {
                let call = |routine, alpha: f32, x: &M::Buffer, y: &M::Buffer| {
                    let (alpha, beta) = (f64::from(alpha).into(), Number::ZERO);
                    let place = |slot| {
                        let buffer = match slot {
                            Slot::A => &a,
                            Slot::X => x,
                            Slot::Y => y,
                            _ => &result,
                        };
                        Place { buffer: buffer.clone(), offset: 0, step: if slot == Slot::A { n } else { 1 } }
                    };
                    library.bind(&Problem { alpha, beta, ..Problem::new(routine, Element::S, [n; 3]) }, &place)?()
                };
                let dot =
                    |x, y| call(dot, 1.0, x, y).and_then(|()| Ok(read_floats(library.memory(), &result, 0, 1)?[0]));
                let mut rr = dot(&r, &r)?;
                for _ in 0..MOST_STEPS {
                    call(gemv, 1.0, &p, &q)?;
                    let alpha = rr / dot(&p, &q)?;
                    call(axpy, alpha, &p, &x)?;
                    call(axpy, -alpha, &q, &r)?;
                    let before = std::mem::replace(&mut rr, dot(&r, &r)?);
                    if rr < goal {
                        return Ok(());
                    }
                    call(scal, rr / before, &p, &p)?;
                    call(axpy, 1.0, &r, &p)?;
                }
                bail!("it does not converge")
            }))
        })
    }
}

impl Gradients<Queue> {
    pub fn with_device_scalars(queue: Queue, n: usize) -> Result<Self> {
        Self::new(queue.clone(), n, |System { a, x, r, p, q }, goal| {
            let [a, x, r, p, q]: [Buffer<f32>; 5] = [a.cast()?, x.cast()?, r.cast()?, p.cast()?, q.cast()?];
            let context = queue.context();
            let divide = context.build(DIVIDE)?.kernel("divide")?;
            let [mut rr, mut next_rr, pq] = [context.buffer::<f32>(1)?, context.buffer(1)?, context.buffer(1)?];
            let quotients = context.buffer::<f32>(2)?;
            let (quotient, negated) = (quotients.slice(..1)?, quotients.slice(1..)?);
            Ok(Box::new(move || {
                let a = Matrix::column_major(&a, n, n)?;
                blas::dot(&queue, &r, &r, &rr)?;
                for step in 1..=MOST_STEPS {
                    blas::gemv(&queue, 1.0, a, &p, 0.0, &q)?;
                    blas::dot(&queue, &p, &q, &pq)?;
                    queue.launch(&divide, 1, (&rr, &pq, &quotients))?;
                    blas::axpy(&queue, &quotient, &p, &x)?;
                    blas::axpy(&queue, &negated, &q, &r)?;
                    blas::dot(&queue, &r, &r, &next_rr)?;
                    if step % STEPS_BETWEEN_LOOKS == 0 && queue.read(&next_rr)?[0] < goal {
                        return Ok(());
                    }
                    queue.launch(&divide, 1, (&next_rr, &rr, &quotients))?;
                    blas::axpby(&queue, 1.0, &r, &quotient, &p)?;
                    std::mem::swap(&mut rr, &mut next_rr);
                }
                bail!("it does not converge")
            }))
        })
    }
}

impl<M: Memory> Trial for Gradients<M> {
    fn call(&mut self) -> Result<()> {
        (self.solve)()
    }

    fn finish(&mut self) -> Result<()> {
        self.memory.finish()
    }

    fn check(&mut self) -> Result<f64> {
        let (n, mut errors) = (self.b.len(), Errors::default());
        let x = read_floats(&self.memory, &self.x, 0, n)?;
        for row in (0..n).step_by(n / 8).chain([n - 1]) {
            let product = x.iter().enumerate().map(|(at, &x)| f64::from(entry(row, at)) * f64::from(x)).sum();
            errors.compare(product, f64::from(self.b[row]), 10.0 * f64::from(TOLERANCE))?;
        }
        Ok(errors.relative())
    }
}
