//! f32 products on f16 matrix units, behind a guard that runs on the device.
//!
//! Each row of each factor is scaled by a power of two into `[2^14, 2^15)`, and each element becomes `high + low`,
//! two f16. A term is then `high·high + high·low + low·high`. The guard allows this only if, in every row, the largest
//! magnitude is finite and moderate, and three quarters of each chunk of 128 elements are within 2^8 of 2^14.
//!
//! That keeps each sum within f32's classical bound of `k u Σ|a||b|`, with `u = 2^-24` and `k >= 128`:
//! - Halves that do not underflow hold 22 bits, so a term is out by at most `12 u` of itself.
//! - A matrix unit truncates a sum of 16 terms, by at most `36 u` of their magnitudes, and adding those sums in f32
//!   costs `k/16 u` more.
//! - Halves that underflow are out by at most 2^-25, so a term by 2^-9. Any two rows share 64 places in one chunk
//!   where both are at least 2^6, so `Σ|a||b| >= 2^18`, and all k such errors come to `k/8 u` of it.
//!
//! Identities and permutations are sparse, so they go to the FMA kernel and stay exact. Integers up to 2048 have no
//! low half. The host never learns the verdict: both kernels are dispatched, and one returns at once.

use serde::Serialize;

use super::dispatch::{Extras, Readiness};
use super::planner::{Planner, Purpose};
use super::product::{Dimension, Product, is_triangular, nonzero_diagonals};
use crate::Result;
use crate::blas::operand::{A, Access, Form};
use crate::blas::tuning::{Kernel, SPLIT_RUN};
use crate::blas::view::{Axis, View};
use crate::blas::{ElementType, Shape, template};
use crate::runtime::{Arguments, Region, Shader};
use crate::translate::Capabilities;

/// The columns of a factor that the guard judges together.
pub(super) const CHUNK: usize = 128;

/// The rows of a factor that one workgroup splits.
const ROWS: usize = 32;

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

/// The guard's memory, which starts as zeros.
pub(super) struct Guard {
    /// One word, which is set if the factors are unsuitable.
    verdict: Region,
    /// For each factor, the bits of the largest magnitude in each row, and the rows from one batch entry to the next.
    largest: [(Region, u32); 2],
}

impl Guard {
    pub fn pass(&self, args: &mut Arguments, with_scales: bool) {
        args.read("verdict", "u32", &self.verdict);
        if with_scales {
            let [(a, a_stride), (b, b_stride)] = &self.largest;
            args.read("a_largest", "u32", a);
            args.read("b_largest", "u32", b);
            args.word("a_largest_stride", *a_stride);
            args.word("b_largest_stride", *b_stride);
        }
    }
}

impl Planner<'_> {
    /// Runs a product of dense f32 factors by `kernel` if the guard allows, and else by `fallback`.
    pub(super) fn multiply_split(
        &mut self,
        piece: &Product,
        extras: Extras,
        kernel: Kernel,
        fallback: Kernel,
    ) -> Result<()> {
        // In A Aᵀ, one factor's halves serve both.
        let is_square = extras.diagonals.is_none() && piece.a.is_same(&piece.b);
        let factors = [piece.a, piece.b];
        let [a_rows, b_rows] = factors.map(|factor| factor.rows.len * factor.batch.len);
        let memory = self.scratch(Purpose::Guard, ElementType::F32, 1 + a_rows + b_rows)?;
        let words = |start: usize, len: usize| memory.slice(4 * start as u64..4 * (start + len) as u64);
        self.plan.clear(&words(0, 1 + a_rows + b_rows))?;
        let [a_stride, b_stride] = factors.map(|factor| if factor.batch.len > 1 { factor.rows.len as u32 } else { 0 });
        let largest = [(words(1, a_rows), a_stride), (words(if is_square { 1 } else { 1 + a_rows }, b_rows), b_stride)];
        let guard = Guard { verdict: words(0, 1), largest };

        let depth = extras.depth.next_multiple_of(SPLIT_RUN as usize);
        let mut halves_of = |which: usize, purpose, rows: usize| -> Result<Region> {
            let halves = self.scratch(purpose, ElementType::F32, rows * depth)?;
            let diagonals = extras.diagonals.map_or(nonzero_diagonals(&factors[which]), |both| both[which]);
            self.split(&factors[which], diagonals, &guard.largest[which].0, &guard.verdict, &halves)?;
            Ok(halves)
        };
        let a_halves = halves_of(0, Purpose::HalvesOfA, a_rows)?;
        let b_halves = if is_square { a_halves.clone() } else { halves_of(1, Purpose::HalvesOfB, b_rows)? };
        let [a, b] = [(&a_halves, piece.a), (&b_halves, piece.b)].map(|(halves, factor)| {
            // Each element of this view stands for a pack of halves.
            let (rows, lanes) = (factor.rows.len, ElementType::F16.lanes() as usize);
            let packs = View::dense(halves, ElementType::F16, Shape(rows * lanes, 2 * depth / lanes), factor.batch.len);
            View { rows: Axis::new(rows, lanes as i64), ..packs }
        });
        let extras = Extras { guard: Some(&guard), ..extras };
        self.dispatch(&Product { a, b, ..*piece }, &Extras { depth, ..extras }, kernel)?;
        self.dispatch(piece, &extras, fallback)
    }

    /// The two passes over one factor.
    fn split(
        &mut self,
        factor: &View,
        diagonals: [i64; 2],
        largest: &Region,
        verdict: &Region,
        halves: &Region,
    ) -> Result<()> {
        let (Shape(rows, k), along_k) = (factor.shape(), Readiness::of(factor).along_k);
        let [down, across, entries] =
            [rows.div_ceil(ROWS), k.div_ceil(CHUNK), factor.batch.len].map(|count| count as u32);
        let groups = if along_k { [across, down, entries] } else { [down, across, entries] };
        for is_survey in [true, false] {
            let mut args = Arguments::new();
            let a = A.pass(&mut args, factor, Access::READ, self.plan.capabilities());
            args.word("m", rows as u32);
            args.word("k", k as u32);
            args.word("along_k", along_k.into());
            if is_survey {
                args.write("largest", "atomic<u32>", largest);
            } else {
                args.read("largest", "u32", largest);
                args.write("verdict", "atomic<u32>", verdict);
                args.write("halves", "vec4<u32>", halves);

                args.word("first_diagonal_used", diagonals[0] as u32);
                args.word("last_diagonal_used", diagonals[1] as u32);
            }
            let shader = SplitShader { element: a.element, a, is_survey, rows: ROWS, chunk: CHUNK, run: SPLIT_RUN };
            self.plan.dispatch(&shader, groups, &args)?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SplitShader {
    element: ElementType,
    a: Form,
    is_survey: bool,
    rows: usize,
    chunk: usize,
    run: u32,
}

impl Shader for SplitShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level3/split.wgsl", self, capabilities)
    }
}
