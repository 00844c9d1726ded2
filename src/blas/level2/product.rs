//! Plans the matrix-vector core: shapes its teams to the matrix, and cuts long rows into slices if rows are few.

use serde::Serialize;

use super::symmetric;
use crate::Result;
use crate::blas::level1::map;
use crate::blas::machine::{MOST_STEPS, Machine, grid, lanes};
use crate::blas::operand::{A, ALPHA, Access, BETA, Form, ScalarForm, X, Y};
use crate::blas::overlap::coincide;
use crate::blas::view::{Factor, View};
use crate::blas::window::{Piece, all_fit, cut};
use crate::blas::{ElementType, Shape, template};
use crate::runtime::{Arguments, Plan, Region, Shader};
use crate::translate::Capabilities;

/// A team takes up to this many steps in less time than the dispatch that would add up its slices.
const STEPS_WORTH_A_DISPATCH: usize = 16;

/// A slice has at least this many steps, so that its sums are a small part of the traffic.
const STEPS_IN_A_SLICE: usize = 4;

/// A matrix of up to this many bytes is likely in cache, where short runs of memory cost little.
const CACHED_BYTES: u64 = 16 << 20;

/// y = alpha A x + beta y, where no x stands for ones. x may be y itself if beta is zero.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub alpha: Factor<'a>,
    pub a: View<'a>,
    pub x: Option<View<'a>>,
    pub beta: Factor<'a>,
    pub y: View<'a>,
}

/// The key of `level2/product.wgsl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ProductShader {
    element: ElementType,
    threads: usize,
    rows: usize,
    columns: usize,
    across: bool,
    a: Form,
    x: Option<Form>,
    y: Form,
    alpha: ScalarForm,
    beta: ScalarForm,
}

impl Shader for ProductShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level2/product.wgsl", self, capabilities)
    }
}

impl Product<'_> {
    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        let Self { alpha, a, x, beta, y } = self;
        if y.is_empty() {
            return Ok(());
        }
        if a.columns.len == 0 || alpha.is(0.0) {
            return map::scale(plan, beta, y);
        }
        if a.is_mirrored() && symmetric::plan(plan, self)? {
            return Ok(());
        }
        if all_fit(&[*a, x.unwrap_or(*y), *y], plan.capabilities()) {
            let teams = Teams::new(Machine::of(plan), a, y.batch.len);
            // Within one group, a barrier stands between the last read of x and the first write of y.
            let overwrites_x = x.is_some_and(|x| coincide(&x, y));
            if !overwrites_x || teams.slices > 1 || teams.groups == 1 {
                return self.plan_window(plan, &teams);
            }
        }
        // Sum apart from y, in the working type, a window at a time.
        let memory = scratch(plan, y, 1)?;
        let sums = View::dense(&memory, y.element.working(), y.shape(), y.batch.len);
        let operands = |piece: &Piece| {
            [piece.of(a), x.map_or(piece.of_rows(&sums), |x| piece.of_columns(&x)), piece.of_rows(&sums)]
        };
        cut(&Piece::whole(a, y.batch.len), plan.capabilities(), &operands, &mut |piece, [a, x, y]| {
            let beta = if piece.columns.start == 0 { Factor::ZERO } else { Factor::ONE };
            let teams = Teams::new(Machine::of(plan), &a, y.batch.len);
            Product { alpha: Factor::ONE, a, x: self.x.and(Some(x)), beta, y }.plan_window(plan, &teams)
        })?;
        map::axpby(plan, alpha, &sums, beta, y)
    }

    /// Finishes the product from the columns of `partials`, which add up to A x.
    pub fn finish(&self, plan: &mut Plan, partials: View) -> Result<()> {
        Product { a: partials, x: None, ..*self }.plan(plan)
    }

    fn plan_window(&self, plan: &mut Plan, teams: &Teams) -> Result<()> {
        if teams.slices == 1 {
            return self.dispatch(plan, teams);
        }
        let (y, memory) = (&self.y, scratch(plan, &self.y, teams.slices)?);
        let partials = View::dense(&memory, y.element.working(), Shape(y.rows.len, teams.slices), y.batch.len);
        Product { alpha: Factor::ONE, beta: Factor::ZERO, y: partials, ..*self }.dispatch(plan, teams)?;
        self.finish(plan, partials)
    }

    fn dispatch(&self, plan: &mut Plan, teams: &Teams) -> Result<()> {
        let (mut args, capabilities, element) = (Arguments::new(), plan.capabilities(), self.a.element);
        let across = teams.skew.is_some() && !self.a.runs_down_columns();
        let a = if across { self.a.transpose() } else { self.a };
        let shader = ProductShader {
            element,
            threads: teams.threads,
            rows: teams.patch.0,
            columns: teams.patch.1,
            across,
            a: A.pass(&mut args, &a, Access::READ.packs(teams.skew.is_some()), capabilities),
            x: self.x.map(|x| X.pass(&mut args, &x, Access::READ.vector(), capabilities)),
            y: Y.pass(&mut args, &self.y, Access::WRITE, capabilities),
            alpha: ALPHA.pass_scalar(&mut args, &self.alpha, element, capabilities),
            beta: BETA.pass_scalar(&mut args, &self.beta, element, capabilities),
        };
        args.word("rows", self.a.rows.len as u32);
        args.word("columns", self.a.columns.len as u32);
        args.word("row_lane_bits", teams.row_lanes.ilog2());
        args.word("column_lane_bits", teams.column_lanes.ilog2());
        args.word("skew", teams.skew.unwrap_or(0));
        args.word("slice", teams.slice as u32);
        let names = [["stored_first", "stored_last"], ["mirror_first", "mirror_last"]];
        for ([first, last], [first_name, last_name]) in sweeps(&self.a).zip(names) {
            args.word(first_name, first as u32);
            args.word(last_name, last as u32);
        }
        plan.dispatch(&shader, grid([teams.groups, teams.slices, self.y.batch.len]), &args)
    }
}

/// Memory for `columns` vectors like y, in its working type.
pub(super) fn scratch(plan: &mut Plan, y: &View, columns: usize) -> Result<Region> {
    plan.scratch(y.rows.len as u64 * (columns * y.batch.len) as u64 * u64::from(y.element.working().bytes()))
}

/// The first and last diagonal of the stored elements, and then of their mirror images if they have any.
fn sweeps(a: &View) -> impl Iterator<Item = [i64; 2]> {
    let (structure, limits) = (a.structure, [-(a.rows.len as i64), a.columns.len as i64]);
    let mirror = a.is_mirrored().then_some([structure.last, structure.first].map(|edge| 2 * structure.main - edge));
    let sweeps = [[structure.first, structure.last]].into_iter().chain(mirror);
    sweeps.map(move |edges| edges.map(|edge| edge.clamp(limits[0], limits[1])))
}

/// How a matrix is dealt out: see `level2/product.wgsl`.
struct Teams {
    threads: usize,
    /// The rows and columns that an invocation loads in one step.
    patch: Shape,
    /// How far into a pack the matrix starts, if it is loaded in packs.
    skew: Option<u32>,
    row_lanes: usize,
    column_lanes: usize,
    /// Groups down the matrix.
    groups: usize,
    slices: usize,
    /// Columns in a slice.
    slice: usize,
}

impl Teams {
    fn new(machine: Machine, a: &View, entries: usize) -> Self {
        let (Shape(rows, columns), element, threads) = (a.shape(), a.element, machine.threads);
        let runs_down = a.runs_down_columns();
        let width = sweeps(a).map(|[first, last]| (last - first + 1).max(1) as usize).max().unwrap_or(1).min(columns);
        let is_narrow = width < columns;
        let bytes = (rows as u64 * width as u64).saturating_mul(entries as u64 * u64::from(element.bytes()));

        let grain = if runs_down { *a } else { a.transpose() };
        let skew = grain.skew().filter(|_| !a.is_mirrored() && machine.prefers_packs(element, bytes));
        let run = machine.run(element, skew.is_some());
        let patch = match skew {
            Some(_) if runs_down => Shape(run, 4),
            Some(_) => Shape(4, run),
            None if machine.emulates(element) => Shape(1, 1),
            None => Shape(run.max(2), 2 * run.min(2)),
        };
        let skewed = |len: usize, is_skewed: bool| len + if is_skewed { skew.unwrap_or(0) as usize } else { 0 };
        let row_patches = skewed(rows, runs_down).div_ceil(patch.0);
        let column_patches = width.div_ceil(patch.1);

        // The invocations to put on each row so that the device is busy. A triangle leaves half of them idle.
        let busy_threads = machine.busy_threads * if a.is_general() { 1 } else { 2 };
        let wanted = busy_threads.div_ceil(row_patches * entries).min(column_patches);
        // Lanes along the grain of memory make long runs of it, but beyond the edges of a band they are wasted.
        let (row_lanes, column_lanes) = if runs_down || a.is_mirrored() {
            let most = if is_narrow || a.is_mirrored() { lanes(width / (4 * patch.0), 4, 8) } else { threads };
            let most = lanes(row_patches, 1, most.min(threads));
            let least = if bytes > CACHED_BYTES { 32 } else { 4 }.min(most);
            let least_columns = if a.is_mirrored() { lanes(column_patches / 2, 1, 4) } else { 1 };
            let column_lanes = lanes(wanted, least_columns, threads / least);
            (most.min(threads / column_lanes), column_lanes)
        } else {
            let least = if is_narrow { lanes(column_patches / 4, 4, 32) } else { 32 };
            (1, lanes(wanted, lanes(column_patches, 1, least), threads))
        };

        // A team's rows start and end at different columns of a band, and a pack may start before the first.
        let reach = (width + row_lanes * patch.0).min(columns) + if skew.is_some() && !runs_down { run - 1 } else { 0 };
        let step = column_lanes * patch.1;
        let steps = reach.div_ceil(step);
        let is_short = steps * threads <= STEPS_WORTH_A_DISPATCH * Machine::THREADS;
        let slices = if is_short { 1 } else { (wanted / column_lanes).clamp(1, steps / STEPS_IN_A_SLICE) };
        let steps_each = steps.div_ceil(slices).min(MOST_STEPS);
        let groups = row_patches.div_ceil(threads / column_lanes);
        let (slices, slice) = (steps.div_ceil(steps_each), steps_each * step);
        Self { threads, patch, skew, row_lanes, column_lanes, groups, slices, slice }
    }
}
