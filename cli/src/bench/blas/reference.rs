//! What a call must give, worked out in f64 from the definition of its routine, at sampled entries.
//!
//! The corners of an output are always among the samples, since that is where ragged tiles go wrong. A solve is
//! checked by its residual, which costs one row of the matrix and not a solve of our own.

use std::ops::Range;

use super::element::Number;
use super::operand::{Operand, PERIOD};
use super::problem::{COSINE, Problem, SINE};
use super::routine::{Argument, Operation as Op, Slot, Structure};

const SAMPLES: usize = 12;

/// A weighted sum of elements of an output, and what it must come to.
#[derive(Clone)]
pub struct Probe {
    pub slot: Slot,
    /// Indices in the buffer, with their weights.
    pub terms: Vec<(usize, Number)>,
    pub expected: Number,
    pub tolerance: f64,
}

/// An operand as a factor of a product.
#[derive(Clone, Copy)]
struct Factor<'a> {
    operand: &'a Operand,
    transposed: bool,
    conjugated: bool,
}

impl<'a> Factor<'a> {
    fn of(operand: &'a Operand) -> Self {
        Self { operand, transposed: false, conjugated: false }
    }

    /// Its transpose or conjugate transpose if `transposed`, and otherwise itself.
    fn op(self, transposed: bool, conjugated: bool) -> Self {
        Self {
            transposed: self.transposed ^ transposed,
            conjugated: self.conjugated ^ (transposed && conjugated),
            ..self
        }
    }

    fn entry(self, matrix: usize, row: usize, column: usize) -> Number {
        let (row, column) = if self.transposed { (column, row) } else { (row, column) };
        let value = self.operand.entry(matrix, row, column);
        if self.conjugated { value.conj() } else { value }
    }

    /// The columns outside which a row is zero.
    fn span(self, row: usize) -> Range<usize> {
        let Operand { rows, columns, below, above, structure, .. } = *self.operand;
        let (before, after) = match structure {
            Structure::Symmetric | Structure::Hermitian => (below + above, below + above),
            _ if self.transposed => (above, below),
            _ => (below, above),
        };
        row.saturating_sub(before)..(row + after + 1).min(if self.transposed { rows } else { columns })
    }
}

/// A sum, with the measures of its terms that its rounding error grows with.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Number,
    magnitudes: f64,
    squares: f64,
    terms: usize,
}

impl Sum {
    fn of(terms: impl IntoIterator<Item = Number>) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term, 1));
        sum
    }

    fn add(&mut self, term: Number, times: usize) {
        self.value += term * times as f64;
        self.magnitudes += term.l1_norm() * times as f64;
        self.squares += term.norm_sqr() * times as f64;
        self.terms += times;
    }

    /// Adds `term` over `range`. Only general matrices and vectors are longer than the tile, and their terms repeat.
    fn add_over(&mut self, range: Range<usize>, term: impl Fn(usize) -> Number) {
        range.clone().take(PERIOD).for_each(|at| self.add(term(at), (range.end - at).div_ceil(PERIOD)));
    }

    /// The error that a right result can have. The classical bound is so wide for long sums that it would pass a
    /// result of lower precision; this one takes rounding errors to add up like a random walk.
    fn tolerance(&self, output: &Operand) -> f64 {
        let size = self.value.norm();
        let summing = 16.0 * self.magnitudes + 4.0 * (self.terms as f64).sqrt() * size;
        let storing = 4.0 * (size + self.squares.sqrt());
        summing * output.element.working().unit_roundoff() + storing * output.element.unit_roundoff()
    }
}

/// The probes of a call whose result is not an index.
pub fn probes(problem: &Problem) -> Vec<Probe> {
    let operands: Vec<_> = problem.routine.slots().map(|slot| (slot, problem.operand(slot))).collect();
    let reference = Reference { problem, operands };
    let [x, y] = [Slot::X, Slot::Y];
    let (alpha, beta, one) = (problem.alpha, problem.beta, Number::ONE);
    let scalar = |slot, row, value: f64| reference.probe(slot, [0, row, 0], Sum::of([value.into()]));
    match problem.routine.operation {
        Op::Swap => [reference.combination(x, &[(one, y)]), reference.combination(y, &[(one, x)])]
            .into_iter()
            .flatten()
            .collect(),
        Op::Copy => reference.combination(y, &[(one, x)]),
        Op::Scal => reference.combination(x, &[(alpha, x)]),
        Op::Axpy => reference.combination(y, &[(alpha, x), (one, y)]),
        Op::Axpby => reference.combination(y, &[(alpha, x), (beta, y)]),
        Op::Omatcopy => reference.combination(Slot::B, &[(alpha, Slot::A)]),
        Op::Geam => reference.combination(Slot::C, &[(alpha, Slot::A), (beta, Slot::B)]),
        Op::Rot | Op::Rotm => {
            let mut probes = reference.combination(x, &[(COSINE.into(), x), (SINE.into(), y)]);
            probes.extend(reference.combination(y, &[(COSINE.into(), y), ((-SINE).into(), x)]));
            probes
        }
        // The rotation that takes (4, 3) to (5, 0), and its modified form for scales of 1.
        Op::Rotg => vec![scalar(x, 0, 5.0), scalar(Slot::Result, 0, 0.8), scalar(Slot::A, 0, 0.6)],
        Op::Rotmg => vec![scalar(x, 0, 6.25), scalar(Slot::A, 0, 0.64), scalar(Slot::C, 2, -0.75)],
        Op::Nrm2 | Op::Asum => vec![reference.norm()],
        Op::Iamax | Op::Iamin => Vec::new(),
        Op::Trsv | Op::Trsm => reference.residuals(),
        _ => reference.products(),
    }
}

struct Reference<'a> {
    problem: &'a Problem,
    operands: Vec<(Slot, Operand)>,
}

impl Reference<'_> {
    fn find(&self, slot: Slot) -> Option<&Operand> {
        self.operands.iter().find(|operand| operand.0 == slot).map(|operand| &operand.1)
    }

    fn operand(&self, slot: Slot) -> &Operand {
        self.find(slot).expect("a formula names only its routine's operands")
    }

    /// An operand as the formula has it: op(A), op(B), or itself.
    fn factor(&self, slot: Slot) -> Factor<'_> {
        let problem = self.problem;
        let transposed = match slot {
            Slot::B if problem.routine.takes(Argument::TransB) => problem.transpose_b,
            Slot::B if problem.routine.operation == Op::Rank2K => problem.transposes_a(),
            _ => slot == Slot::A && problem.transposes_a(),
        };
        Factor::of(self.operand(slot)).op(transposed, problem.routine.conjugates())
    }

    /// Stored entries of an output as [matrix, row, column]: its corners, and others at random.
    fn samples(&self, slot: Slot) -> Vec<[usize; 3]> {
        let output = self.operand(slot);
        let mut random = fastrand::Rng::with_seed(output.rows as u64);
        let mut samples = Vec::new();
        for (matrix, row) in [(0, 0), (output.count - 1, output.rows - 1)] {
            let columns = output.stored_columns(row);
            samples.extend([[matrix, row, columns.start], [matrix, row, columns.end - 1]]);
        }
        while samples.len() < SAMPLES {
            let row = random.usize(..output.rows);
            samples.push([random.usize(..output.count), row, random.usize(output.stored_columns(row))]);
        }
        samples.dedup();
        samples
    }

    fn probe(&self, slot: Slot, [matrix, row, column]: [usize; 3], sum: Sum) -> Probe {
        let output = self.operand(slot);
        let terms = vec![(output.index(matrix, row, column), Number::ONE)];
        Probe { slot, terms, expected: sum.value, tolerance: sum.tolerance(output) }
    }

    /// `output` becomes a weighted sum of operands, entry by entry.
    fn combination(&self, output: Slot, terms: &[(Number, Slot)]) -> Vec<Probe> {
        let probe = |at @ [matrix, row, column]: [usize; 3]| {
            let terms = terms.iter().map(|&(weight, slot)| weight * self.factor(slot).entry(matrix, row, column));
            self.probe(output, at, Sum::of(terms))
        };
        self.samples(output).into_iter().map(probe).collect()
    }

    fn norm(&self) -> Probe {
        let (x, euclidean) = (self.operand(Slot::X), self.problem.routine.operation == Op::Nrm2);
        let measure = if euclidean { Number::norm_sqr } else { Number::l1_norm };
        let mut sum = Sum::default();
        sum.add_over(0..x.rows, |row| measure(&x.entry(0, row, 0)).into());
        let mut probe = self.probe(Slot::Result, [0; 3], sum);
        if euclidean {
            probe.expected = sum.value.sqrt();
            probe.tolerance /= probe.expected.re;
        }
        probe
    }

    /// The output becomes a multiple of itself plus one or two products.
    fn products(&self) -> Vec<Probe> {
        let Problem { routine, alpha, left, .. } = *self.problem;
        let of = |slot| self.factor(slot);
        let turned = |slot| self.factor(slot).op(true, routine.conjugates());
        let mirrored_alpha = if routine.conjugates() { alpha.conj() } else { alpha };
        let products = match routine.operation {
            Op::Dot => vec![(alpha, turned(Slot::X), of(Slot::Y))],
            Op::Gemv | Op::Trmv => vec![(alpha, of(Slot::A), of(Slot::X))],
            Op::Rank1 => vec![(alpha, of(Slot::X), turned(self.find(Slot::Y).map_or(Slot::X, |_| Slot::Y)))],
            Op::Rank2 => vec![(alpha, of(Slot::X), turned(Slot::Y)), (mirrored_alpha, of(Slot::Y), turned(Slot::X))],
            Op::RankK => vec![(alpha, of(Slot::A), turned(Slot::A))],
            Op::Rank2K => vec![(alpha, of(Slot::A), turned(Slot::B)), (mirrored_alpha, of(Slot::B), turned(Slot::A))],
            Op::Symm | Op::Trmm if !left => vec![(alpha, of(Slot::B), of(Slot::A))],
            _ => vec![(alpha, of(Slot::A), of(Slot::B))],
        };
        let kept = if matches!(routine.operation, Op::Rank1 | Op::Rank2) { Number::ONE } else { self.problem.beta };
        let output = self.problem.outputs()[0];
        let probe = |at @ [matrix, row, column]: [usize; 3]| {
            let mut sum = Sum::of([kept * self.operand(output).entry(matrix, row, column)]);
            for &(weight, a, b) in &products {
                sum.add_over(a.span(row), |inner| {
                    weight * a.entry(matrix, row, inner) * b.entry(matrix, inner, column)
                });
            }
            self.probe(output, at, sum)
        };
        self.samples(output).into_iter().map(probe).collect()
    }

    /// op(A) times the solution gives back alpha times the right-hand side.
    fn residuals(&self) -> Vec<Probe> {
        let slot = self.problem.outputs()[0];
        let output = self.operand(slot);
        // A solve from the right is one from the left with everything transposed.
        let flipped = slot == Slot::B && !self.problem.left;
        let a = self.factor(Slot::A).op(flipped, false);
        let last_system = if flipped { output.rows } else { output.columns } - 1;
        let probe = |(sample, [matrix, row, column]): (usize, [usize; 3])| {
            // Every probe reads a whole solution, so they keep to two of them.
            let (equation, system) = (if flipped { column } else { row }, sample % 2 * last_system);
            let place = |unknown| if flipped { (system, unknown) } else { (unknown, system) };
            let index = |(row, column)| output.index(matrix, row, column);
            let terms: Vec<_> = a.span(equation).map(|at| (index(place(at)), a.entry(matrix, equation, at))).collect();
            let (row, column) = place(equation);
            let expected = self.problem.alpha * output.entry(matrix, row, column);
            // The diagonal dominates, so the unknowns are no larger than about 1, like the right-hand side.
            Probe { slot, tolerance: Sum::of(terms.iter().map(|term| term.1)).tolerance(output), terms, expected }
        };
        self.samples(slot).into_iter().enumerate().map(probe).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::blas::element::Element;
    use crate::bench::blas::routine::Routine;

    /// Whether the probes pass a product that is summed in f32 from factors rounded to `digits` bits.
    fn passes_with_digits(k: usize, digits: u32) -> bool {
        let problem = Problem {
            alpha: Number::ONE,
            beta: Number::ZERO,
            ..Problem::new(Routine::named("gemm"), Element::S, [40, 40, k])
        };
        let (a, b, unit) = (problem.operand(Slot::A), problem.operand(Slot::B), 1u32 << (24 - digits));
        let rounded = |value: Number| f32::from_bits(((value.re as f32).to_bits() + unit / 2) / unit * unit);
        probes(&problem).iter().all(|probe| {
            let (row, column) = (probe.terms[0].0 % 40, probe.terms[0].0 / 40);
            let sum: f32 = (0..k).map(|at| rounded(a.entry(0, row, at)) * rounded(b.entry(0, at, column))).sum();
            (probe.expected - f64::from(sum)).norm() <= probe.tolerance
        })
    }

    #[test]
    fn the_tolerance_passes_f32_and_refuses_tf32() {
        for k in [64, 4096, 14_336] {
            assert!(passes_with_digits(k, 24), "{k}");
            assert!(!passes_with_digits(k, 11), "{k}");
        }
    }
}
