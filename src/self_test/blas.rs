//! Each core of the BLAS on random data, at sizes that end part-way through a tile.

use fastrand::Rng;

use super::{Check, Outcome, compare};
use crate::blas::{self, Element, ElementType, Matrix, Side};
use crate::{Buffer, Complex, Queue, Result, f16};

type Number = Complex<f64>;

/// About this many entries of a result are worked out on the CPU.
const SAMPLES: usize = 100;

pub fn checks() -> impl Iterator<Item = Check> {
    // Large enough for the matrix units to take over, where there are any.
    let large = |name: &str, run: fn(&Queue, [usize; 3]) -> Outcome| {
        Check::new(format!("{name} gemm, large"), move |queue| {
            run(queue, if queue.device().is_software() { [257, 131, 160] } else { [2049, 2051, 520] })
        })
    };
    let large = [large("f16", gemm::<f16>), large("f32", gemm::<f32>)];
    let types = [of::<f16>(), of::<f32>(), of::<f64>(), of::<Complex<f32>>(), of::<Complex<f64>>()];
    types.into_iter().flatten().chain(large)
}

fn of<T: Element>() -> [Check; 8] {
    let check = |name: &str, run: fn(&Queue) -> Outcome| Check::new(format!("{} {name}", T::TYPE), run);
    [
        check("axpy", axpy::<T>),
        check("dot", dot::<T>),
        check("nrm2", nrm2::<T>),
        check("gemv", gemv::<T>),
        check("ger", ger::<T>),
        check("trsv", |queue| solve::<T>(queue, 1)),
        check("gemm", |queue| gemm::<T>(queue, [67, 45, 131])),
        check("trsm", |queue| solve::<T>(queue, 19)),
    ]
}

/// A row-major matrix, on the device and as it was first on the host.
struct Data<T> {
    buffer: Buffer<T>,
    values: Vec<T>,
    columns: usize,
}

impl<T: Element> Data<T> {
    /// Entries whose parts lie between -1 and 1.
    fn random(queue: &Queue, rows: usize, columns: usize, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let mut part = || 2.0 * random.f64() - 1.0;
        Self::new(queue, (0..rows * columns).map(|_| T::narrow(Number::new(part(), part()))).collect(), columns)
    }

    fn new(queue: &Queue, values: Vec<T>, columns: usize) -> Result<Self> {
        Ok(Self { buffer: queue.upload(&values)?, values, columns })
    }

    fn at(&self, row: usize, column: usize) -> Number {
        self.values[row * self.columns + column].widen()
    }

    fn matrix(&self) -> Result<Matrix<'_, T>> {
        Matrix::row_major(&self.buffer, self.values.len() / self.columns, self.columns)
    }

    /// The same matrix as the device now has it.
    fn read(&self, queue: &Queue) -> Result<Self> {
        Ok(Self { buffer: self.buffer.clone(), values: queue.read(&self.buffer)?, columns: self.columns })
    }

    /// Checks that entries are sums of their `terms`, within the classical bound on the error of such a sum.
    fn is_sum_of<I: IntoIterator<Item = Number>>(&self, terms: impl Fn(usize, usize) -> I) -> Outcome {
        let len = self.values.len();
        (0..len).rev().step_by((len / SAMPLES) | 1).try_for_each(|index| {
            let terms = Vec::from_iter(terms(index / self.columns, index % self.columns));
            let (sum, magnitude): (Number, f64) = (terms.iter().sum(), terms.iter().map(|term| term.l1_norm()).sum());
            // Twice the bound, since the CPU's own sum rounds as much as the device's f64.
            let roundings = 2.0 * (terms.len() + 4) as f64 * unit_roundoff(T::TYPE.working());
            let tolerance = roundings * magnitude + 2.0 * unit_roundoff(T::TYPE) * (sum.norm() + 1.0);
            compare(index, self.values[index].widen(), sum, tolerance)
        })
    }
}

fn unit_roundoff(element: ElementType) -> f64 {
    let digits = match element.real() {
        ElementType::F16 => f16::MANTISSA_DIGITS,
        ElementType::F32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    0.5f64.powi(digits as i32)
}

fn alpha<T: Element>() -> T {
    T::narrow(Number::new(0.75, -0.5))
}

fn axpy<T: Element>(queue: &Queue) -> Outcome {
    let (x, y) = (Data::<T>::random(queue, 1001, 1, 1)?, Data::<T>::random(queue, 1001, 1, 2)?);
    blas::axpy(queue, alpha::<T>(), &x.buffer, &y.buffer)?;
    y.read(queue)?.is_sum_of(|i, _| [alpha::<T>().widen() * x.at(i, 0), y.at(i, 0)])
}

fn dot<T: Element>(queue: &Queue) -> Outcome {
    let (x, y) = (Data::<T>::random(queue, 1001, 1, 1)?, Data::<T>::random(queue, 1001, 1, 2)?);
    let result = Data::<T>::random(queue, 1, 1, 3)?;
    blas::dot(queue, &x.buffer, &y.buffer, &result.buffer)?;
    result.read(queue)?.is_sum_of(|_, _| (0..1001).map(|i| x.at(i, 0) * y.at(i, 0)))
}

fn nrm2<T: Element>(queue: &Queue) -> Outcome {
    let (x, result) = (Data::<T>::random(queue, 1001, 1, 1)?, Data::<T::Real>::random(queue, 1, 1, 2)?);
    blas::nrm2(queue, &x.buffer, &result.buffer)?;
    let squares = || x.values.iter().map(|value| value.widen().norm_sqr());
    let norm = squares().sum::<f64>().sqrt();
    result.read(queue)?.is_sum_of(|_, _| squares().map(|square| (square / norm).into()))
}

fn gemv<T: Element>(queue: &Queue) -> Outcome {
    let (m, n) = (131, 259);
    let (a, x, y) = (Data::<T>::random(queue, m, n, 1)?, Data::random(queue, n, 1, 2)?, Data::random(queue, m, 1, 3)?);
    let (alpha, one) = (alpha::<T>(), T::narrow(Number::ONE));
    blas::gemv(queue, one, a.matrix()?, &x.buffer, alpha, &y.buffer)?;
    let (a, x) = (&a, &x);
    y.read(queue)?.is_sum_of(|i, _| (0..n).map(move |j| a.at(i, j) * x.at(j, 0)).chain([alpha.widen() * y.at(i, 0)]))
}

fn ger<T: Element>(queue: &Queue) -> Outcome {
    let (m, n) = (67, 131);
    let (a, x, y) = (Data::<T>::random(queue, m, n, 1)?, Data::random(queue, m, 1, 2)?, Data::random(queue, n, 1, 3)?);
    blas::ger(queue, alpha::<T>(), &x.buffer, &y.buffer, a.matrix()?)?;
    a.read(queue)?.is_sum_of(|i, j| [alpha::<T>().widen() * x.at(i, 0) * y.at(j, 0), a.at(i, j)])
}

fn gemm<T: Element>(queue: &Queue, [m, n, k]: [usize; 3]) -> Outcome {
    let (a, b, c) = (Data::<T>::random(queue, m, k, 1)?, Data::random(queue, n, k, 2)?, Data::random(queue, m, n, 3)?);
    let (alpha, one) = (alpha::<T>(), T::narrow(Number::ONE));
    blas::gemm(queue, one, a.matrix()?, b.matrix()?.transpose(), alpha, c.matrix()?)?;
    let (a, b) = (&a, &b);
    c.read(queue)?.is_sum_of(|i, j| (0..k).map(move |l| a.at(i, l) * b.at(j, l)).chain([alpha.widen() * c.at(i, j)]))
}

/// A triangular solve is right if its solution, multiplied back, gives the right-hand side.
fn solve<T: Element>(queue: &Queue, systems: usize) -> Outcome {
    let n = 131;
    let (random, b) = (Data::<T>::random(queue, n, n, 1)?, Data::<T>::random(queue, n, systems, 2)?);
    // A dominant diagonal keeps the solution no larger than the right-hand side.
    let entry = |at: usize| random.at(at / n, at % n) / 64.0 + if at / n == at % n { 1.5 } else { 0.0 };
    let a = &Data::new(queue, (0..n * n).map(|at| T::narrow(entry(at))).collect(), n)?;
    match systems {
        1 => blas::trsv(queue, a.matrix()?.lower(), &b.buffer)?,
        _ => blas::trsm(queue, Side::Left, T::narrow(Number::ONE), a.matrix()?.lower(), b.matrix()?)?,
    };
    let x = &b.read(queue)?;
    b.is_sum_of(|i, j| (0..=i).map(move |l| a.at(i, l) * x.at(l, j)))
}
