//! Shapes the matrix-vector core to a matrix: see `level2/product.wgsl` for the terms.
//!
//! Three wishes compete: lanes along the grain of memory, so that loads are long runs; enough invocations to keep the
//! device busy; and few lanes beyond the edges of a band. Whatever is chosen, the slices cover every stored element.

use super::product::most_partials;
use crate::blas::Shape;
use crate::blas::machine::{MOST_STEPS, Machine, lanes};
use crate::blas::view::View;

/// Lanes that load a run of memory long enough for full bandwidth.
const LONG_RUN: usize = 32;

/// Lanes that are enough for a matrix in cache.
const SHORT_RUN: usize = 4;

/// A matrix of up to this many bytes is likely in cache.
const CACHED_BYTES: u64 = 16 << 20;

/// A band with fewer diagonals is thin.
const THIN_BAND: usize = 16;

/// A team takes up to this many steps in less time than the dispatch that would add up its slices.
const STEPS_WORTH_A_DISPATCH: usize = 16;

/// A slice has at least this many steps, so that its sums are a small part of the traffic.
const STEPS_IN_A_SLICE: usize = 4;

/// The columns that a CPU can read down side by side, each in its own page and stream of prefetches.
const CPU_COLUMNS: usize = 32;

/// A CPU is quickest with one lane to a row. More share a row of more steps than this, which keeps its sum accurate.
const CPU_STEPS: usize = 256;

/// How a matrix is dealt out.
pub(super) struct Teams {
    pub threads: usize,
    /// The rows and columns that an invocation loads in one step.
    pub patch: Shape,
    /// The matrix is loaded in packs.
    pub packs: bool,
    /// Columns this far apart go to the same slice, since they start equally far into a pack.
    pub classes: usize,
    pub row_lanes: usize,
    pub column_lanes: usize,
    /// Groups down the matrix.
    pub groups: usize,
    pub slices: usize,
    /// Columns in a slice.
    pub slice: usize,
}

/// What the choices depend on.
struct Job<'a> {
    machine: Machine<'a>,
    a: &'a View<'a>,
    entries: usize,
    runs_down: bool,
    /// The most stored elements in a row.
    width: usize,
    is_band: bool,
    bytes: u64,
}

impl Teams {
    pub fn new(machine: Machine, a: &View, entries: usize) -> Self {
        let Shape(rows, columns) = a.shape();
        let width = (a.structure.last - a.structure.first + 1).clamp(1, columns as i64) as usize;
        let bytes = (rows as u64 * width as u64).saturating_mul(entries as u64 * u64::from(a.element.bytes()));
        let runs_down = a.runs_down_columns();
        let job = Job { machine, a, entries, runs_down, width, is_band: width < columns, bytes };

        let packs = job.packs();
        let (skew, period) = packs.unwrap_or((0, 1));

        let patch = job.patch(packs.is_some());
        let (classes, height) = if runs_down { (period, rows + skew) } else { (1, rows) };
        let patches = Shape(height.div_ceil(patch.0), width.div_ceil(patch.1 * classes));

        // The invocations to put on each row so that the device is busy. Half of a triangle's slices are idle.
        let busy_threads = machine.busy_threads * if runs_down && !a.is_general() { 2 } else { 1 };
        let wanted = busy_threads.div_ceil(patches.0 * entries * classes).min(patches.1);
        let (row_lanes, column_lanes) = match runs_down || a.is_mirrored() {
            true => job.lanes_down(patch, patches, wanted, classes),
            false => (period, job.lanes_across(patches, wanted)),
        };

        // A team's rows start at different columns of a band, and a pack may start before the first of them.
        let slack = match packs.is_some() && !runs_down {
            true if a.is_general() => skew,
            true => patch.1 - 1,
            false => 0,
        };
        let reach = (width + row_lanes * patch.0).min(columns) + slack;
        let step = column_lanes * patch.1 * classes;
        let steps = reach.div_ceil(step);
        let steps_each = steps.div_ceil(job.slices(steps, wanted / column_lanes, classes)).min(MOST_STEPS);
        Self {
            threads: machine.threads,
            patch,
            packs: packs.is_some(),
            classes,
            row_lanes,
            column_lanes,
            groups: patches.0.next_multiple_of(row_lanes).div_ceil(machine.threads / column_lanes),
            slices: steps.div_ceil(steps_each) * classes,
            slice: steps_each * step,
        }
    }
}

impl Job<'_> {
    /// If packs are to be loaded: how far into one a line may start, and the period with which that repeats.
    fn packs(&self) -> Option<(usize, usize)> {
        let lanes = self.a.element.lanes() as usize;
        let grain = if self.runs_down { *self.a } else { self.a.transpose() };
        let period = grain.skew_period(lanes)?;
        // Each line can have its own skew, at the price of teams `period` times as tall, or of as many slices.
        let can_slice = || (self.machine.is_cpu || self.bytes > CACHED_BYTES) && period <= self.most_slices();
        let suits = period == 1 || period * LONG_RUN <= self.width && (!self.runs_down || can_slice());
        let is_worthwhile = !self.a.is_mirrored() && self.machine.prefers_packs(self.a.element, self.bytes);
        (suits && is_worthwhile).then(|| (grain.most_skew(lanes), period))
    }

    fn patch(&self, packs: bool) -> Shape {
        let run = self.machine.run(self.a.element, packs);
        if self.machine.emulates(self.a.element) {
            return Shape(1, 1);
        }
        // An element that fills a pack needs no second binding to be loaded as one.
        let is_wide = packs || self.a.element.lanes() == 1 && !self.is_band && !self.a.is_mirrored();
        match (self.machine.is_cpu, self.runs_down) {
            // A CPU pays nearly as much for an element of x as for a pack, so many rows share each.
            (true, true) if is_wide => Shape((4 * run).max(8), 2),
            (true, false) if packs => Shape(8, run),
            (false, true) if packs => Shape(run, 4),
            (false, false) if packs => Shape(4, run),
            _ => Shape(if self.is_band && self.width < THIN_BAND { 2 } else { run.max(2) }, 2 * run.min(2)),
        }
    }

    /// The row lanes and column lanes where memory runs down the columns, in one half at least.
    fn lanes_down(&self, patch: Shape, patches: Shape, wanted: usize, classes: usize) -> (usize, usize) {
        let (threads, is_mirrored) = (self.machine.threads, self.a.is_mirrored());
        let run = match self.bytes > CACHED_BYTES && !is_mirrored {
            // The columns of a class are not neighbours, so each is a run of its own.
            true if classes > 1 => LONG_RUN,
            true => LONG_RUN / 2,
            false => 2 * SHORT_RUN,
        };
        // A team as tall as a quarter of a band's width wastes a fifth of its loads.
        let in_band = lanes(self.width / (4 * patch.0), SHORT_RUN, run);
        let most_rows = lanes(patches.0, 1, if self.is_band || is_mirrored { in_band.min(threads) } else { threads });
        let least_rows = if self.bytes > CACHED_BYTES { LONG_RUN } else { SHORT_RUN }.min(most_rows);
        let least_columns = if is_mirrored { lanes(patches.1 / 2, 1, SHORT_RUN) } else { 1 };
        let column_lanes = lanes(wanted, least_columns, threads / least_rows);
        (most_rows.min(threads / column_lanes), column_lanes)
    }

    /// The column lanes where memory runs along the rows.
    fn lanes_across(&self, patches: Shape, wanted: usize) -> usize {
        let threads = self.machine.threads;
        let run = if self.machine.is_cpu {
            lanes(patches.1 / CPU_STEPS, 1, threads)
        } else if self.is_band {
            lanes(patches.1 / 4, SHORT_RUN, LONG_RUN)
        } else {
            lanes(patches.1 / 8, LONG_RUN, threads)
        };
        lanes(wanted, lanes(patches.1, 1, run), threads)
    }

    /// How many slices to cut rows of this many steps into.
    fn slices(&self, steps: usize, wanted: usize, classes: usize) -> usize {
        let (machine, rows) = (self.machine, self.a.rows.len);
        let slices = if machine.is_cpu && self.runs_down && self.width.min(rows) > 8 * CPU_COLUMNS {
            self.width / (CPU_COLUMNS * classes)
        } else if classes == 1 && steps * machine.threads <= STEPS_WORTH_A_DISPATCH * Machine::THREADS {
            1
        } else {
            wanted.min(steps / STEPS_IN_A_SLICE)
        };
        if slices > 1 { slices.min(self.most_slices() / classes).max(1) } else { 1 }
    }

    fn most_slices(&self) -> usize {
        most_partials(self.a, self.entries, self.machine.capabilities)
    }
}
