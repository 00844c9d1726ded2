//! Conjugate gradients from x = 0 until the residual has fallen to `TOLERANCE` of the right-hand side.
//!
//! Every side runs the same calls, and there are two ways to make them: see [`Scalars`].

use anyhow::{Result, bail};

use super::{entry, read_floats, upload_matrix};
use crate::bench::blas::element::{Element, Number};
use crate::bench::blas::problem::Problem;
use crate::bench::blas::routine::{Routine, Slot};
use crate::bench::blas::{Library, Place};
use crate::bench::driver::{Call, Driver, Launch, Memory, Value};
use crate::bench::method::{Errors, Trial};

const TOLERANCE: f32 = 1e-5;
const MOST_STEPS: usize = 400;
/// Even, since two buffers take turns to hold the squared residual.
const STEPS_BETWEEN_LOOKS: usize = 8;

const UPDATES: &str = "
kernel void advance(global const float *rr, global const float *pq, global const float *p, global const float *q,
                    global float *x, global float *r) {
    size_t i = get_global_id(0);
    float alpha = *rr / *pq;
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
}

kernel void turn(global const float *next_rr, global const float *rr, global const float *r, global float *p) {
    size_t i = get_global_id(0);
    p[i] = r[i] + *next_rr / *rr * p[i];
}";

/// Where the dot products go.
#[derive(Clone, Copy)]
pub enum Scalars {
    /// They stay on the device, where two small kernels use them. The host looks at the residual now and then.
    OnDevice,
    /// Each is read back, since clBLAS and CLBlast take alpha by value: two waits in every step.
    OnHost,
}

pub struct Gradients<M: Memory> {
    memory: M,
    b: Vec<f32>,
    x: M::Buffer,
    solve: Call,
}

/// The system on a device, with the residual `r`, the direction `p` and its image `q`.
struct System<L: Library> {
    library: L,
    n: usize,
    /// The squared residual to get below.
    goal: f32,
    a: Buffer<L>,
    x: Buffer<L>,
    r: Buffer<L>,
    p: Buffer<L>,
    q: Buffer<L>,
}

type Buffer<L> = <<L as Library>::Memory as Memory>::Buffer;

impl<M: Driver> Gradients<M> {
    pub fn new(library: impl Library<Memory = M> + 'static, n: usize, scalars: Scalars) -> Result<Self> {
        let (memory, mut random) = (library.memory().clone(), fastrand::Rng::with_seed(1));
        let b: Vec<f32> = (0..n).map(|_| random.f32() - 0.5).collect();
        let goal = b.iter().map(|value| (value * TOLERANCE).powi(2)).sum();
        let vector = || memory.upload(&vec![0; 4 * n]);
        let (zeros, right_side) = (vector()?, memory.upload(bytemuck::cast_slice(&b))?);
        let (a, x, r, p, q) = (upload_matrix(&memory, n)?, vector()?, vector()?, vector()?, vector()?);
        let starts = [(zeros, x.clone()), (right_side.clone(), r.clone()), (right_side, p.clone())];
        let system = System { library, n, goal, a, x: x.clone(), r, p, q };
        let mut iterate = match scalars {
            Scalars::OnDevice => system.with_device_scalars()?,
            Scalars::OnHost => system.with_host_scalars()?,
        };
        let device = memory.clone();
        let solve = move || {
            starts.iter().try_for_each(|(from, to)| device.copy(from, 0, to, 0, 4 * n))?;
            iterate()
        };
        Ok(Self { memory, b, x, solve: Box::new(solve) })
    }
}

impl<L: Library<Memory: Driver> + 'static> System<L> {
    /// A call of a routine on the matrix, x, y and the result: on as many of them as it takes.
    fn bind(&self, routine: &str, alpha: f32, [x, y, result]: [&Buffer<L>; 3]) -> Result<Call> {
        let place = |slot| {
            let (buffer, step) = match slot {
                Slot::A => (&self.a, self.n),
                Slot::X => (x, 1),
                Slot::Y => (y, 1),
                _ => (result, 1),
            };
            Place { buffer: buffer.clone(), offset: 0, step }
        };
        let problem = Problem::new(Routine::named(routine), Element::S, [self.n; 3]);
        self.library.bind(&Problem { alpha: f64::from(alpha).into(), beta: Number::ZERO, ..problem }, &place)
    }

    fn read(&self, scalar: &Buffer<L>) -> Result<f32> {
        Ok(read_floats(self.library.memory(), scalar, 0, 1)?[0])
    }

    fn with_device_scalars(self) -> Result<Call> {
        let (driver, Self { x, r, p, q, .. }) = (self.library.memory(), &self);
        let (program, pq, even, odd) =
            (driver.build(UPDATES)?, driver.allocate(4)?, driver.allocate(4)?, driver.allocate(4)?);
        let launch = |kernel, buffers: &[&Buffer<L>]| {
            let arguments = buffers.iter().map(|&buffer| Value::Buffer(buffer.clone())).collect();
            driver.launch(&program, Launch { kernel, global: vec![self.n], local: Vec::new(), arguments })
        };
        let mut start = self.bind("dot", 1.0, [r, r, &even])?;
        let mut two_steps = Vec::new();
        for (rr, next_rr) in [(&even, &odd), (&odd, &even)] {
            two_steps.extend([
                self.bind("gemv", 1.0, [p, q, q])?,
                self.bind("dot", 1.0, [p, q, &pq])?,
                launch("advance", &[rr, &pq, p, q, x, r])?,
                self.bind("dot", 1.0, [r, r, next_rr])?,
                launch("turn", &[next_rr, rr, r, p])?,
            ]);
        }
        Ok(Box::new(move || {
            start()?;
            for _ in 0..MOST_STEPS / STEPS_BETWEEN_LOOKS {
                (0..STEPS_BETWEEN_LOOKS / 2).try_for_each(|_| two_steps.iter_mut().try_for_each(|call| call()))?;
                if self.read(&even)? < self.goal {
                    return Ok(());
                }
            }
            bail!("it does not converge")
        }))
    }

    fn with_host_scalars(self) -> Result<Call> {
        let result = self.library.memory().allocate(4)?;
        Ok(Box::new(move || {
            let Self { x, r, p, q, .. } = &self;
            let call = |routine, alpha, x, y| self.bind(routine, alpha, [x, y, &result])?();
            let dot = |x, y| call("dot", 1.0, x, y).and_then(|()| self.read(&result));
            let mut rr = dot(r, r)?;
            for _ in 0..MOST_STEPS {
                call("gemv", 1.0, p, q)?;
                let alpha = rr / dot(p, q)?;
                call("axpy", alpha, p, x)?;
                call("axpy", -alpha, q, r)?;
                let before = std::mem::replace(&mut rr, dot(r, r)?);
                if rr < self.goal {
                    return Ok(());
                }
                call("scal", rr / before, p, p)?;
                call("axpy", 1.0, r, p)?;
            }
            bail!("it does not converge")
        }))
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
