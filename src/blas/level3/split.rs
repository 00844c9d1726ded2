//! Single-precision products on f16 matrix units, behind a guard that runs on the device.
//!
//! A line is a row of a factor, or the real or the imaginary part of one. Each line is scaled by a power of two into
//! `[2^14, 2^15)`, and each element becomes `high + low`, two f16. A term is then `high·high + high·low + low·high`.
//! A factor's *spread* is the least `s <= 3` for which three quarters of each chunk of 128 elements reach
//! `2^(9 - 3 s)`. The guard wants each line's largest magnitude finite and moderate, and `8^S <= 3 k - 154`, where S is
//! the sum of the two spreads.
//!
//! That keeps each sum within f32's classical bound of `k u Σ|a||b|`, with `u = 2^-24` and `k >= 128`:
//! - Halves that do not underflow hold 22 bits, so a term is out by at most `12 u` of itself.
//! - A matrix unit truncates a sum of 16 terms, by at most `36 u` of their magnitudes, and adding those sums in f32
//!   costs `k/16 u` more.
//! - The halves of an element below 1 are out by at most 2^-25 more, so its term by 2^-10. A judged chunk has at most
//!   64 such terms, and at least 64 of `2^(18 - 3 S)` or more. There is one such chunk at least, and at most two that
//!   are not judged, so these errors come to `5/16 · 8^S u` of `Σ|a||b|`. That is at most `(15/16 k - 48) u`.
//!
//! Identities and permutations are sparse, so they go to the FMA kernel and stay exact. Integers up to 2048 have no
//! low half. The host never learns the verdict: both kernels are dispatched, and one returns at once.

use serde::Serialize;

use super::dispatch::{B, Extras, Readiness};
use super::piece::slice_bytes;
use super::planner::Planner;
use super::product::{Dimension, Product, is_triangular, nonzero_diagonals};
use super::scratch::{aligned_like, borrowed_bytes, copy_bytes};
use crate::Result;
use crate::blas::operand::{A, Access, Form, Port};
use crate::blas::template::Template;
use crate::blas::tuning::{Choice, Kernel, SPLIT_RUN, planes};
use crate::blas::view::{Axis, View};
use crate::blas::{ElementType, Shape};
use crate::runtime::{Arguments, Region};

/// The columns of a factor that the guard judges together.
pub(super) const CHUNK: usize = 128;

/// The rows of a factor that one workgroup splits.
const ROWS: usize = 32;

/// Workgroups that restore the factors. They are few, since they nearly always have nothing to do.
const RESTORERS: u32 = 512;

/// How much of a product the guard can judge: those rows of the factors that have a whole chunk of stored elements.
pub(super) enum Reach {
    All,
    /// One side of a cut.
    Part(Dimension, usize),
    None,
}

pub(super) fn reach(product: &Product) -> Reach {
    let chunk = CHUNK as i64;
    let last_chunk = (product.len(Dimension::K) as i64 / chunk - 1) * chunk;
    let (factor, dimension) = match (is_triangular(&product.a), is_triangular(&product.b)) {
        _ if last_chunk < 0 => return Reach::None,
        (false, false) => return Reach::All,
        (true, false) => (&product.a, Dimension::M),
        (false, true) => (&product.b, Dimension::N),
        (true, true) => return Reach::None,
    };
    // A lower triangle's rows hold the first chunk from some row on, and an upper one's the last chunk up to some row.
    let ([first, last], rows) = (nonzero_diagonals(factor), factor.rows.len as i64);
    let at = match (chunk - 1 - last, last_chunk - first + 1) {
        (start, _) if start > 0 => (start + chunk - 1) / chunk * chunk,
        (_, end) if end < rows => end / chunk * chunk,
        _ => return Reach::All,
    };
    if 0 < at && at < rows { Reach::Part(dimension, at as usize) } else { Reach::None }
}

/// The names of a factor's arguments.
struct Names {
    port: Port,
    halves: &'static str,
    rows: &'static str,
    along_k: &'static str,
    spread: &'static str,
    largest: &'static str,
    largest_stride: &'static str,
    conjugated: &'static str,
}

macro_rules! names {
    ($port:expr, $name:literal) => {
        Names {
            port: $port,
            halves: concat!($name, "_halves"),
            rows: concat!($name, "_rows"),
            along_k: concat!($name, "_along_k"),
            spread: concat!($name, "_spread"),
            largest: concat!($name, "_largest"),
            largest_stride: concat!($name, "_largest_stride"),
            conjugated: concat!($name, "_conjugated"),
        }
    };
}

const NAMES: [Names; 2] = [names!(A, "a"), names!(B, "b")];

/// One factor once it is split, without its conjugation.
#[derive(Clone)]
struct Halves {
    memory: Region,
    /// The guard's word for its spread. The bits of each line's largest magnitude follow.
    first_word: usize,
    /// If the guard refuses, `memory` comes to hold the plain factor.
    is_restored: bool,
}

/// The two factors of a product once they are split, and what the guard knows of them.
pub(super) struct Split {
    guard: Region,
    halves: [Halves; 2],
    depth: usize,
}

impl Split {
    /// The same for `B Aᵀ`.
    pub fn swapped(mut self) -> Self {
        self.halves.reverse();
        self
    }

    /// Passes what `is_accepted` needs.
    pub fn pass_verdict(&self, args: &mut Arguments) {
        args.read("guard", "u32", &self.guard);
        args.word("most_spread", ((3 * self.depth - 154).ilog2() / 3).min(6));
        NAMES.iter().zip(&self.halves).for_each(|(names, halves)| args.word(names.spread, halves.first_word as u32));
    }

    /// Passes what turns sums of halves back into sums of `factors`.
    pub fn pass_scales(&self, args: &mut Arguments, factors: [&View; 2]) {
        for ((names, halves), factor) in NAMES.iter().zip(&self.halves).zip(factors) {
            args.word(names.largest, halves.first_word as u32 + 1);
            args.word(names.largest_stride, if factor.batch.len > 1 { factor.rows.len as u32 } else { 0 });
            args.word(names.conjugated, factor.conjugated.into());
        }
    }
}

/// The memory that a product's halves and its guard take.
pub(super) fn split_bytes(product: &Product) -> u64 {
    let guard = Shape(product.distinct_factors().map(|factor| guard_words(&factor)).sum(), 1);
    borrowed_bytes(ElementType::F32, guard, 1) + product.distinct_factors().map(|it| halves_bytes(&it)).sum::<u64>()
}

/// Room for a factor's halves, which are in whole runs, or for an aligned copy in their place.
fn halves_bytes(factor: &View) -> u64 {
    let depth = factor.columns.len.next_multiple_of(SPLIT_RUN as usize);
    borrowed_bytes(factor.element, Shape(factor.rows.len, depth), factor.batch.len).max(copy_bytes(factor, false))
}

/// One for its spread, and one for each line.
fn guard_words(factor: &View) -> usize {
    1 + factor.rows.len * factor.batch.len * planes(factor.element) as usize
}

impl Planner<'_> {
    /// Splits both factors of a product. After that, they may be overwritten if `keeps_copies`.
    pub(super) fn split(&mut self, product: &Product, choice: Choice, keeps_copies: bool) -> Result<Split> {
        let (factors, is_square) = (product.unconjugated(), product.is_square());
        let words: usize = product.distinct_factors().map(|factor| guard_words(&factor)).sum();
        let all_halves: u64 = product.distinct_factors().map(|factor| halves_bytes(&factor)).sum();
        let guard = self.borrow_zeros(4 * words as u64, all_halves + slice_bytes(product, choice.slices))?;
        let mut halves_of = |factor: &View, first_word| -> Result<Halves> {
            let is_restored = keeps_copies || !Readiness::of(factor).is_dense;
            Ok(Halves { memory: self.borrow(halves_bytes(factor))?, first_word, is_restored })
        };
        let a = halves_of(&factors[0], 0)?;
        let b = if is_square { a.clone() } else { halves_of(&factors[1], guard_words(&factors[0]))? };
        let split = Split { guard, halves: [a, b], depth: product.len(Dimension::K) };
        for pass in [Pass::Survey, Pass::Split, Pass::Restore] {
            let takes_part =
                |which: usize| (which == 0 || !is_square) && (pass != Pass::Restore || split.halves[which].is_restored);
            self.run_pass(
                pass,
                &split,
                [0, 1].map(|which| takes_part(which).then_some(factors[which])),
                choice.kernel,
            )?;
        }
        Ok(split)
    }

    /// Runs a product by the chosen kernel if the guard allows, and else by FMA.
    pub(super) fn multiply_split(&mut self, product: Product, split: &Split, choice: Choice) -> Result<()> {
        let (fallback, factors) = (self.choose_fma(&product, choice.slices).kernel, [product.a, product.b]);
        let depth = split.depth.next_multiple_of(SPLIT_RUN as usize);
        let halves = [0, 1].map(|which| {
            // Each element of this view stands for a pack of halves.
            let (factor, lanes) = (factors[which], ElementType::F16.lanes() as usize);
            let lines = factor.rows.len * planes(factor.element) as usize;
            let shape = Shape(lines * lanes, 2 * depth / lanes);
            let packs = View::dense(&split.halves[which].memory, ElementType::F16, shape, factor.batch.len);
            View { rows: Axis::new(lines, lanes as i64), conjugated: factor.conjugated, ..packs }
        });
        let plain = [0, 1].map(|which| match (&split.halves[which], factors[which]) {
            (Halves { memory, is_restored: true, .. }, factor) => {
                View { conjugated: factor.conjugated, ..aligned_like(&factor, memory) }
            }
            (_, factor) => factor,
        });
        self.in_slices(product, choice.slices, |planner, piece, extras| {
            let extras = Extras { split: Some(split), ..extras };
            planner.dispatch(
                &Product { a: halves[0], b: halves[1], ..piece },
                &Extras { depth, ..extras },
                choice.kernel,
            )?;
            planner.dispatch(&Product { a: plain[0], b: plain[1], ..piece }, &extras, fallback)
        })
    }

    fn run_pass(&mut self, pass: Pass, split: &Split, factors: [Option<View>; 2], kernel: Kernel) -> Result<()> {
        let Some(element) = factors.iter().flatten().map(|factor| factor.element).next() else { return Ok(()) };
        let (capabilities, mut args) = (self.plan.capabilities(), Arguments::new());
        let mut groups = [0; 2];
        let forms = [0, 1].map(|which| {
            let (factor, names, halves) = (factors[which]?, &NAMES[which], &split.halves[which]);
            groups[which] = (factor.rows.len.div_ceil(ROWS) * split.depth.div_ceil(CHUNK) * factor.batch.len) as u32;
            args.word(names.rows, factor.rows.len as u32);
            args.word(names.along_k, Readiness::of(&factor).along_k.into());
            args.word(names.largest, halves.first_word as u32 + 1);
            match pass {
                Pass::Survey => {}
                Pass::Split => {
                    args.word(names.spread, halves.first_word as u32);
                    args.write(names.halves, "vec4<u32>", &halves.memory);
                }
                Pass::Restore => args.write(names.halves, "f32", &halves.memory),
            }
            Some(names.port.pass(&mut args, &factor, Access::READ, capabilities))
        });
        match pass {
            Pass::Survey => args.write("guard", "atomic<u32>", &split.guard),
            Pass::Split => {
                args.write("guard", "atomic<u32>", &split.guard);
                // The same memory again, for the words that need no atomics.
                args.read("largest", "u32", &split.guard);
            }
            Pass::Restore => split.pass_verdict(&mut args),
        }
        args.word("k", split.depth as u32);
        args.word("tile_rows", kernel.tile[0].max(kernel.tile[1]).max(ROWS as u32));
        args.word("a_groups", groups[0]);
        args.word("groups", groups[0] + groups[1]);
        let shader = SplitShader {
            element,
            pass,
            factors: forms,
            rows: ROWS,
            chunk: CHUNK,
            run: SPLIT_RUN,
            restorers: RESTORERS,
        };
        let most = if pass == Pass::Restore { RESTORERS } else { u32::MAX };
        self.plan.dispatch(&shader, [most.min(groups[0] + groups[1]), 1, 1], &args)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Pass {
    Survey,
    Split,
    Restore,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SplitShader {
    element: ElementType,
    pass: Pass,
    /// Those that take part in this pass.
    factors: [Option<Form>; 2],
    rows: usize,
    chunk: usize,
    run: u32,
    restorers: u32,
}

impl Template for SplitShader {
    const PATH: &str = "level3/split.wgsl";
}
