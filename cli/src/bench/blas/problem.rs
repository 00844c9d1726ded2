//! One call of one routine: its sizes and options, and the operands, name and amount of work that follow from them.

use std::fmt;

use super::element::{Element, Number};
use super::operand::{Operand, PERIOD};
use super::routine::{Argument, Operation as Op, Routine, Slot, Storage, Structure};
use crate::bench::case::Work;

/// The plane rotation that `rot` and `rotm` apply.
pub const COSINE: f64 = 0.6;
pub const SINE: f64 = 0.8;

/// A call. Fields that its routine takes no argument for have no effect.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub routine: &'static Routine,
    pub element: Element,
    /// Equal to `n` where the routine takes no `m`.
    pub m: usize,
    pub n: usize,
    /// The inner dimension, or the number of diagonals on each stored side of a band.
    pub k: usize,
    /// Entries in a batch.
    pub count: usize,
    pub row_major: bool,
    pub transpose_a: bool,
    pub transpose_b: bool,
    pub lower: bool,
    /// A multiplies from the left.
    pub left: bool,
    /// Elements before each vector and matrix in its buffer.
    pub offset: usize,
    pub increment: usize,
    pub alpha: Number,
    pub beta: Number,
    /// The factors are f16 and the product is f32.
    pub widened: bool,
    /// wgcl must not run f32 on the f16 matrix units.
    pub strict: bool,
}

impl Problem {
    /// A column-major call with nothing transposed.
    pub fn new(routine: &'static Routine, element: Element, [m, n, k]: [usize; 3]) -> Self {
        // With |alpha| = 1, calls in place can repeat without their data fading to zero or growing to infinity.
        let complex_alpha = element.is_complex() && !routine.takes(Argument::RealAlpha);
        let takes = |arguments: [Argument; 2]| arguments.into_iter().any(|argument| routine.takes(argument));
        Self {
            routine,
            element,
            m: if routine.takes(Argument::M) { m } else { n },
            n,
            k,
            count: 1,
            row_major: false,
            transpose_a: false,
            transpose_b: false,
            lower: true,
            left: true,
            offset: 0,
            increment: 1,
            alpha: match takes([Argument::Alpha, Argument::RealAlpha]) {
                true if complex_alpha => element.decode(&element.encode(Number::new(COSINE, SINE))),
                true => -Number::ONE,
                false => Number::ONE,
            },
            beta: if takes([Argument::Beta, Argument::RealBeta]) { 0.5.into() } else { Number::ZERO },
            widened: false,
            strict: false,
        }
    }

    /// Whether op(A) is a transpose.
    pub fn transposes_a(&self) -> bool {
        self.transpose_a && self.routine.takes(Argument::TransA)
    }

    /// The column-major call that does the same work on the same memory, up to conjugation.
    pub fn column_major(mut self) -> Self {
        if std::mem::take(&mut self.row_major) {
            (self.m, self.n, self.lower, self.left) = (self.n, self.m, !self.lower, !self.left);
            match self.routine.operation {
                Op::Gemm => (self.transpose_a, self.transpose_b) = (self.transpose_b, self.transpose_a),
                Op::Gemv | Op::Trmv | Op::Trsv | Op::RankK | Op::Rank2K => self.transpose_a = !self.transpose_a,
                _ => {}
            }
        }
        self
    }

    /// The operands that the call writes.
    pub fn outputs(&self) -> &'static [Slot] {
        match self.routine.operation {
            Op::Swap | Op::Rot | Op::Rotm => &[Slot::X, Slot::Y],
            Op::Copy | Op::Axpy | Op::Axpby | Op::Gemv => &[Slot::Y],
            Op::Scal | Op::Trmv | Op::Trsv => &[Slot::X],
            Op::Dot | Op::Nrm2 | Op::Asum | Op::Iamax | Op::Iamin => &[Slot::Result],
            Op::Rotg => &[Slot::X, Slot::Y, Slot::Result, Slot::A],
            Op::Rotmg => &[Slot::A, Slot::B, Slot::X, Slot::C],
            Op::Rank1 | Op::Rank2 => &[Slot::A],
            Op::Omatcopy | Op::Trmm | Op::Trsm => &[Slot::B],
            Op::Geam | Op::Gemm | Op::Symm | Op::RankK | Op::Rank2K => &[Slot::C],
        }
    }

    pub fn operand(&self, slot: Slot) -> Operand {
        let (m, n, k) = (self.m, self.n, self.k);
        let turned = |transposed: bool, rows, columns| if transposed { [columns, rows] } else { [rows, columns] };
        let op_a = |rows, columns| turned(self.transposes_a(), rows, columns);
        let order = if self.left { m } else { n };
        match (self.routine.operation, slot) {
            (Op::Rotm, Slot::C) => self.scalars(slot, &[-1.0, COSINE, -SINE, SINE, COSINE]),
            (Op::Rotmg, Slot::C) => self.scalars(slot, &[0.0; 5]),
            (Op::Rotg | Op::Rotmg, Slot::X) => self.scalars(slot, &[4.0]),
            (Op::Rotg | Op::Rotmg, Slot::Y) => self.scalars(slot, &[3.0]),
            (Op::Rotg | Op::Rotmg, Slot::A | Slot::B) | (Op::Dot, Slot::Result) => self.scalars(slot, &[1.0]),
            (_, Slot::Result) => Operand { element: self.element.real(), ..self.scalars(slot, &[1.0]) },
            (Op::Iamax, _) => Operand { given: vec![(n * 2 / 3, 1.0)], ..self.vector(slot, n) },
            (Op::Iamin, _) => Operand { given: vec![(n * 2 / 3, 0.0)], ..self.vector(slot, n) },
            (Op::Gemv, Slot::X) => self.vector(slot, op_a(m, n)[1]),
            (Op::Gemv, Slot::Y) => self.vector(slot, op_a(m, n)[0]),
            (Op::Rank1, Slot::X) => self.vector(slot, m),
            (_, Slot::X | Slot::Y) => self.vector(slot, n),
            (Op::Omatcopy, Slot::B) | (Op::Geam, Slot::A) => self.general(slot, op_a(m, n)),
            (Op::Geam, Slot::B) => self.general(slot, turned(self.transpose_b, m, n)),
            (Op::Gemm, Slot::A) => self.general(slot, op_a(m, k)),
            (Op::Gemm, Slot::B) => self.general(slot, turned(self.transpose_b, k, n)),
            (Op::RankK | Op::Rank2K, Slot::A | Slot::B) => self.general(slot, op_a(n, k)),
            (Op::Symm | Op::Trmm | Op::Trsm, Slot::A) => self.special(slot, [order, order]),
            (Op::Symm | Op::Trmm | Op::Trsm, _) => self.general(slot, [m, n]),
            _ => self.special(slot, [m, n]),
        }
    }

    fn general(&self, slot: Slot, [rows, columns]: [usize; 2]) -> Operand {
        Operand {
            element: if self.widened && slot == Slot::C { self.element.working() } else { self.element },
            rows,
            columns,
            structure: Structure::General,
            storage: Storage::Dense,
            below: rows,
            above: columns,
            row_major: self.row_major,
            offset: self.offset,
            padding: 0,
            count: self.count,
            phase: slot as usize * PERIOD / 7,
            given: Vec::new(),
        }
    }

    /// The matrix whose form the routine's name gives.
    fn special(&self, slot: Slot, shape: [usize; 2]) -> Operand {
        let (structure, storage) = self.routine.form();
        let reach = if storage == Storage::Banded { self.k } else { shape[0].max(shape[1]) };
        let side = |stored: bool| if stored || structure == Structure::General { reach } else { 0 };
        Operand { structure, storage, below: side(self.lower), above: side(!self.lower), ..self.general(slot, shape) }
    }

    fn vector(&self, slot: Slot, length: usize) -> Operand {
        Operand { row_major: true, padding: self.increment - 1, ..self.general(slot, [length, 1]) }
    }

    fn scalars(&self, slot: Slot, values: &[f64]) -> Operand {
        let given = values.iter().copied().enumerate().collect();
        Operand { offset: 0, padding: 0, given, ..self.vector(slot, values.len()) }
    }

    /// Bytes in all its buffers.
    pub fn footprint(&self) -> usize {
        self.routine.slots().map(|slot| self.operand(slot).buffer_bytes()).sum()
    }

    /// The customary count of operations at level 3, and below that the bytes that the call cannot avoid moving.
    pub fn work(&self) -> Work {
        let (m, n, k) = (self.m as f64, self.n as f64, self.k as f64);
        let order = if self.left { m } else { n };
        let products = match self.routine.operation {
            Op::Gemm | Op::RankK if self.routine.takes(Argument::Uplo) => n * (n + 1.0) * k / 2.0,
            Op::Gemm | Op::Rank2K => m * n * k,
            Op::Symm => m * n * order,
            Op::Trmm | Op::Trsm => m * n * order / 2.0,
            operation => {
                let reads_output = !matches!(operation, Op::Copy | Op::Omatcopy | Op::Geam);
                let bytes = self.routine.slots().map(|slot| {
                    let operand = self.operand(slot);
                    let passes = if reads_output && self.outputs().contains(&slot) { 2 } else { 1 };
                    passes * operand.entries() * operand.element.bytes()
                });
                return Work::Bytes((bytes.sum::<usize>() * self.count) as f64);
            }
        };
        Work::Flops(products * self.count as f64 * if self.element.is_complex() { 8.0 } else { 2.0 })
    }
}

/// The name of the case, such as `strsm 512x500 LUT row +3`: the routine, its sizes, and its flags in BLAS's letters.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut sizes, mut flags) = (Vec::new(), String::new());
        let transposition = |transposed| if transposed { 'T' } else { 'N' };
        for argument in self.routine.arguments {
            match argument {
                Argument::M => sizes.push(self.m.to_string()),
                Argument::N => sizes.push(self.n.to_string()),
                Argument::K | Argument::Bands => sizes.push(self.k.to_string()),
                Argument::Count => sizes.insert(0, self.count.to_string()),
                Argument::Side => flags.push(if self.left { 'L' } else { 'R' }),
                Argument::Uplo => flags.push(if self.lower { 'L' } else { 'U' }),
                Argument::TransA => flags.push(transposition(self.transpose_a)),
                Argument::TransB => flags.push(transposition(self.transpose_b)),
                _ => {}
            }
        }
        let has_vectors = self.routine.slots().any(|slot| slot == Slot::X);
        let spelling = self.routine.spelling(self.element).replace("Strided", "-").to_lowercase();
        let words = [
            (true, spelling),
            (!sizes.is_empty(), sizes.join("x")),
            (!flags.is_empty(), flags),
            (self.row_major && self.routine.takes(Argument::Order), "row".into()),
            (self.offset > 0, format!("+{}", self.offset)),
            (self.increment > 1 && has_vectors, format!("inc{}", self.increment)),
            (self.widened, "into f32".into()),
            (self.strict, "strict".into()),
        ];
        f.write_str(&words.into_iter().filter(|word| word.0).map(|word| word.1).collect::<Vec<_>>().join(" "))
    }
}
