//! Cholesky's factorisation in place, by halves: factor A11, solve for L21, update A22, factor A22.
//!
//! Every side runs the same calls, and the same kernel for the blocks on the diagonal. The time includes one copy of
//! the matrix, which the factor overwrites.

use std::ops::Range;

use anyhow::Result;

use super::{entry, read_floats, upload_matrix};
use crate::bench::blas::element::{Element, Number};
use crate::bench::blas::problem::Problem;
use crate::bench::blas::routine::{Routine, Slot};
use crate::bench::blas::{Library, Place};
use crate::bench::driver::{Call, Driver, Launch, Memory, Value};
use crate::bench::method::{Errors, Trial};

/// The order of the blocks that the kernel factors.
const BLOCK: usize = 64;

pub struct Cholesky<L: Library> {
    library: L,
    n: usize,
    matrix: <L::Memory as Memory>::Buffer,
    factor: <L::Memory as Memory>::Buffer,
    calls: Vec<Call>,
}

impl<L: Library<Memory: Driver>> Cholesky<L> {
    /// `n` is `BLOCK` times a power of two.
    pub fn new(library: L, n: usize) -> Result<Self> {
        let driver = library.memory();
        let program = driver.build(include_str!("cholesky.cl"))?;
        let (matrix, factor) = (upload_matrix(driver, n)?, driver.allocate(4 * n * n)?);
        let mut cholesky = Self { library, n, matrix, factor, calls: Vec::new() };
        cholesky.plan(&program, 0..n)?;
        Ok(cholesky)
    }

    fn plan(&mut self, program: &<L::Memory as Driver>::Program, Range { start, end }: Range<usize>) -> Result<()> {
        let (n, half) = (self.n, (end - start) / 2);
        if end - start == BLOCK {
            let arguments = vec![Value::Buffer(self.factor.clone()), Value::Uint(n as u32), Value::Uint(start as u32)];
            let launch = Launch { kernel: "factor_block", global: vec![BLOCK], local: vec![BLOCK], arguments };
            self.calls.push(self.library.memory().launch(program, launch)?);
            return Ok(());
        }
        let middle = start + half;
        self.plan(program, start..middle)?;
        let problem = |name| Problem { row_major: true, ..Problem::new(Routine::named(name), Element::S, [half; 3]) };
        let solve = Problem { left: false, transpose_a: true, alpha: Number::ONE, ..problem("trsm") };
        let update = Problem { alpha: -Number::ONE, beta: Number::ONE, ..problem("syrk") };
        let (l11, l21, a22) = (start * n + start, middle * n + start, middle * n + middle);
        for (problem, input, output) in [(solve, l11, l21), (update, l21, a22)] {
            let offset = |slot| if slot == Slot::A { input } else { output };
            let place = |slot| Place { buffer: self.factor.clone(), offset: offset(slot), step: n };
            self.calls.push(self.library.bind(&problem, &place)?);
        }
        self.plan(program, middle..end)
    }
}

impl<L: Library> Trial for Cholesky<L> {
    fn call(&mut self) -> Result<()> {
        self.library.memory().copy(&self.matrix, 0, &self.factor, 0, 4 * self.n * self.n)?;
        self.calls.iter_mut().try_for_each(|call| call())
    }

    fn finish(&mut self) -> Result<()> {
        self.library.memory().finish()
    }

    /// Products of rows of the factor give back the matrix.
    fn check(&mut self) -> Result<f64> {
        let (n, mut errors) = (self.n, Errors::default());
        let read = |row: usize| read_floats(self.library.memory(), &self.factor, row * n, row + 1);
        let rows = [0, BLOCK, n / 2 - 1, n / 2, n - 2, n - 1].into_iter().map(read).collect::<Result<Vec<_>>>()?;
        for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
            let product = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
            errors.compare(product, f64::from(entry(a.len(), b.len())), 1e-5)?;
        }
        Ok(errors.relative())
    }
}
