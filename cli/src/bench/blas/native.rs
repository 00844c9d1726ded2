//! A [`Problem`] as a call of `wgcl::blas`. Each call makes its views anew, as a user's would.

use anyhow::Result;
use wgcl::blas::{self, Matrix, Order, Side, Triangle, Vector};
use wgcl::{Buffer, Complex, Event, Queue, f16};

use super::element::{Element, Number};
use super::operand::Operand;
use super::problem::{COSINE, Problem, SINE};
use super::routine::{Argument, Operation as Op, Slot, Storage, Structure};
use super::{Library, Place, Places};
use crate::bench::driver::Call;

impl Library for Queue {
    type Memory = Self;

    fn memory(&self) -> &Self {
        self
    }

    fn offers(&self, _: &Problem) -> bool {
        true
    }

    fn first_index(&self) -> u32 {
        0
    }

    fn bind(&self, problem: &Problem, places: Places<'_, Self>) -> Result<Call> {
        let queue = if problem.strict { blas::strict(self) } else { self.clone() };
        let routine = problem.routine;
        let mut operands = [const { None }; 6];
        routine.slots().for_each(|slot| operands[slot as usize] = Some((problem.operand(slot), places(slot))));
        let bound = Bound {
            queue,
            problem: *problem,
            operands,
            conjugates: routine.conjugates(),
            on_triangle: routine.takes(Argument::Uplo),
            real_alpha: routine.takes(Argument::RealAlpha),
        };
        let call = match problem.element {
            Element::H if problem.widened => Bound::widened_product,
            Element::H => Bound::call::<f16>,
            Element::S => Bound::call::<f32>,
            Element::D => Bound::call::<f64>,
            Element::C => Bound::call::<Complex<f32>>,
            Element::Z => Bound::call::<Complex<f64>>,
        };
        Ok(Box::new(move || Ok(call(&bound).map(drop)?)))
    }
}

struct Bound {
    queue: Queue,
    problem: Problem,
    /// By slot.
    operands: [Option<(Operand, Place<Buffer<u8>>)>; 6],
    conjugates: bool,
    on_triangle: bool,
    real_alpha: bool,
}

/// An operand in a buffer of its own type.
struct Typed<'a, T> {
    buffer: Buffer<T>,
    operand: &'a Operand,
    place: &'a Place<Buffer<u8>>,
}

impl<T: blas::Element> Typed<'_, T> {
    fn vector(&self) -> wgcl::Result<Vector<'_, T>> {
        let first = Vector::strided(&self.buffer, self.place.offset, self.operand.rows, self.place.step as isize)?;
        if self.operand.count == 1 { Ok(first) } else { first.batched(self.operand.count, self.batch_step()) }
    }

    fn batch_step(&self) -> isize {
        self.operand.batch_step() as isize
    }

    /// The entries that it stores: a triangle, if it is symmetric or Hermitian.
    fn stored(&self) -> wgcl::Result<Matrix<'_, T>> {
        let (Operand { rows, columns, below, above, .. }, Place { offset, step, .. }) = (self.operand, self.place);
        let order = if self.operand.row_major { Order::RowMajor } else { Order::ColumnMajor };
        let triangle = if *above == 0 { Triangle::Lower } else { Triangle::Upper };
        let dense = || Matrix::new(&self.buffer, *offset, order, [*rows, *columns], *step);
        let first = match self.operand.storage {
            Storage::Banded => Matrix::banded(&self.buffer, *offset, order, [*rows, *columns], [*below, *above], *step),
            Storage::Packed => Matrix::packed(&self.buffer, *offset, order, triangle, *rows),
            Storage::Dense if self.operand.structure != Structure::General => Ok(dense()?.triangle(triangle)),
            Storage::Dense => dense(),
        }?;
        if self.operand.count == 1 { Ok(first) } else { first.batched(self.operand.count, self.batch_step()) }
    }

    /// The matrix that it stands for.
    fn whole(&self) -> wgcl::Result<Matrix<'_, T>> {
        match self.operand.structure {
            Structure::Symmetric => self.stored()?.symmetric(),
            Structure::Hermitian => self.stored()?.hermitian(),
            _ => self.stored(),
        }
    }
}

impl Bound {
    fn typed<T: bytemuck::Pod>(&self, slot: Slot) -> wgcl::Result<Typed<'_, T>> {
        let (operand, place) = self.operands[slot as usize].as_ref().expect("a call names only its routine's operands");
        Ok(Typed { buffer: place.buffer.cast()?, operand, place })
    }

    /// The first `len` elements of an operand.
    fn scalars<T: bytemuck::Pod>(&self, slot: Slot, len: usize) -> wgcl::Result<Buffer<T>> {
        self.typed(slot)?.buffer.slice(..len)
    }

    fn op<'a, T: blas::Element>(&self, matrix: &'a Typed<T>, transposed: bool) -> wgcl::Result<Matrix<'a, T>> {
        let matrix = matrix.whole()?;
        Ok(match transposed {
            true if self.conjugates => matrix.adjoint(),
            true => matrix.transpose(),
            false => matrix,
        })
    }

    fn call<T: blas::Element>(&self) -> wgcl::Result<Event> {
        match self.problem.routine.operation {
            Op::Rotg | Op::Rotmg => self.rotation::<T>(),
            _ if self.operands[Slot::A as usize].is_none() => self.level1::<T>(),
            _ if self.operands[Slot::X as usize].is_some() => self.level2::<T>(),
            _ => self.level3::<T>(),
        }
    }

    fn rotation<T: blas::Element>(&self) -> wgcl::Result<Event> {
        let (one, real) = (|slot| self.scalars::<T>(slot, 1), |slot| self.scalars::<T::Real>(slot, 1));
        if self.problem.routine.operation == Op::Rotg {
            return blas::rotg(&self.queue, &one(Slot::X)?, &one(Slot::Y)?, &real(Slot::Result)?, &one(Slot::A)?);
        }
        let parameters = self.scalars::<T::Real>(Slot::C, 5)?;
        blas::rotmg(&self.queue, &real(Slot::A)?, &real(Slot::B)?, &real(Slot::X)?, &real(Slot::Y)?, &parameters)
    }

    fn level1<T: blas::Element>(&self) -> wgcl::Result<Event> {
        let (queue, alpha, beta) = (&self.queue, T::narrow(self.problem.alpha), T::narrow(self.problem.beta));
        let (x, y) = (self.typed::<T>(Slot::X)?, || self.typed::<T>(Slot::Y));
        let x = x.vector()?;
        match self.problem.routine.operation {
            Op::Swap => blas::swap(queue, x, y()?.vector()?),
            Op::Copy => blas::copy(queue, x, y()?.vector()?),
            Op::Scal => blas::scal(queue, alpha, x),
            Op::Axpy => blas::axpy(queue, alpha, x, y()?.vector()?),
            Op::Axpby => blas::axpby(queue, alpha, x, beta, y()?.vector()?),
            Op::Dot => {
                let x = if self.conjugates { x.conjugate() } else { x };
                blas::dot(queue, x, y()?.vector()?, &self.scalars::<T>(Slot::Result, 1)?)
            }
            Op::Nrm2 => blas::nrm2(queue, x, &self.scalars::<T::Real>(Slot::Result, 1)?),
            Op::Asum => blas::asum(queue, x, &self.scalars::<T::Real>(Slot::Result, 1)?),
            Op::Iamax => blas::iamax(queue, x, &self.scalars::<u32>(Slot::Result, 1)?),
            Op::Iamin => blas::iamin(queue, x, &self.scalars::<u32>(Slot::Result, 1)?),
            Op::Rot => blas::rot(queue, x, y()?.vector()?, real::<T>(COSINE.into()), real::<T>(SINE.into())),
            _ => {
                let (x, y) = (self.typed::<T::Real>(Slot::X)?, self.typed::<T::Real>(Slot::Y)?);
                blas::rotm(queue, x.vector()?, y.vector()?, &self.scalars::<T::Real>(Slot::C, 5)?)
            }
        }
    }

    fn level2<T: blas::Element>(&self) -> wgcl::Result<Event> {
        let (queue, alpha, beta) = (&self.queue, T::narrow(self.problem.alpha), T::narrow(self.problem.beta));
        let (a, x, y) = (self.typed::<T>(Slot::A)?, self.typed::<T>(Slot::X)?, || self.typed::<T>(Slot::Y));
        let (op_a, x) = (|| self.op(&a, self.problem.transposes_a()), x.vector()?);
        match self.problem.routine.operation {
            Op::Gemv => blas::gemv(queue, alpha, op_a()?, x, beta, y()?.vector()?),
            Op::Trmv => blas::trmv(queue, op_a()?, x),
            Op::Trsv => blas::trsv(queue, op_a()?, x),
            Op::Rank1 if self.real_alpha => blas::her(queue, real::<T>(self.problem.alpha), x, a.stored()?),
            Op::Rank1 if self.on_triangle => blas::syr(queue, alpha, x, a.stored()?),
            Op::Rank1 if self.conjugates => blas::ger(queue, alpha, x, y()?.vector()?.conjugate(), a.stored()?),
            Op::Rank1 => blas::ger(queue, alpha, x, y()?.vector()?, a.stored()?),
            _ if self.conjugates => blas::her2(queue, alpha, x, y()?.vector()?, a.stored()?),
            _ => blas::syr2(queue, alpha, x, y()?.vector()?, a.stored()?),
        }
    }

    fn level3<T: blas::Element>(&self) -> wgcl::Result<Event> {
        let Problem { routine, transpose_b, left, .. } = self.problem;
        let (queue, alpha, beta) = (&self.queue, T::narrow(self.problem.alpha), T::narrow(self.problem.beta));
        let (real_alpha, real_beta) = (real::<T>(self.problem.alpha), real::<T>(self.problem.beta));
        let (stored_a, b, c) = (self.typed::<T>(Slot::A)?, || self.typed::<T>(Slot::B), || self.typed::<T>(Slot::C));
        let transposed = self.problem.transposes_a();
        let (a, side) = (self.op(&stored_a, transposed)?, if left { Side::Left } else { Side::Right });
        match routine.operation {
            Op::Omatcopy => blas::axpby(queue, alpha, a, T::narrow(Number::ZERO), b()?.stored()?),
            Op::Geam => blas::geam(queue, alpha, a, beta, self.op(&b()?, transpose_b)?, c()?.stored()?),
            Op::Gemm if self.on_triangle => {
                blas::gemmt(queue, alpha, a, self.op(&b()?, transpose_b)?, beta, c()?.stored()?)
            }
            Op::Gemm => blas::gemm(queue, alpha, a, self.op(&b()?, transpose_b)?, beta, c()?.stored()?),
            Op::Symm if self.conjugates => {
                blas::hemm(queue, side, alpha, stored_a.stored()?, b()?.stored()?, beta, c()?.stored()?)
            }
            Op::Symm => blas::symm(queue, side, alpha, stored_a.stored()?, b()?.stored()?, beta, c()?.stored()?),
            Op::RankK if self.conjugates => blas::herk(queue, real_alpha, a, real_beta, c()?.stored()?),
            Op::RankK => blas::syrk(queue, alpha, a, beta, c()?.stored()?),
            Op::Rank2K if self.conjugates => {
                blas::her2k(queue, alpha, a, self.op(&b()?, transposed)?, real_beta, c()?.stored()?)
            }
            Op::Rank2K => blas::syr2k(queue, alpha, a, self.op(&b()?, transposed)?, beta, c()?.stored()?),
            Op::Trmm => blas::trmm(queue, side, alpha, a, b()?.stored()?),
            _ => blas::trsm(queue, side, alpha, a, b()?.stored()?),
        }
    }

    fn widened_product(&self) -> wgcl::Result<Event> {
        let Problem { alpha, beta, transpose_a, transpose_b, .. } = self.problem;
        let (a, b, c) = (self.typed::<f16>(Slot::A)?, self.typed::<f16>(Slot::B)?, self.typed::<f32>(Slot::C)?);
        let (a, b) = (self.op(&a, transpose_a)?, self.op(&b, transpose_b)?);
        blas::gemm(&self.queue, alpha.re as f32, a, b, beta.re as f32, c.stored()?)
    }
}

fn real<T: blas::Element>(value: Number) -> T::Real {
    blas::Element::narrow(value)
}
