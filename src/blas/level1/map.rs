//! Plans the element-by-element core, for operands of any size, strides and structure.
//!
//! Callers have checked that the shapes agree, and that an output either is an input or shares nothing with it.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::Result;
use crate::blas::ElementType;
use crate::blas::machine::{Machine, grid, lanes};
use crate::blas::operand::{ALPHA, Access, BETA, Form, Port, ScalarForm, X, Y, port};
use crate::blas::template::Template;
use crate::blas::view::{Axis, Factor, View};
use crate::blas::window::{Piece, cut};
use crate::runtime::{Arguments, Plan, Region};
use crate::translate::Capabilities;

const Z: Port = port!("z");
const H: Port = port!("h");

/// A transposition is worth a tile of workgroup memory once both sides are this long.
const TILES_FROM: usize = 8;

/// From this size, an output is better served by half as many groups of twice the size.
const WIDE_GROUPS_FROM_BYTES: u64 = 32 << 20;

/// Outputs of these sizes fill a large GPU only a few times over, and end sooner in groups of half the size.
const NARROW_GROUPS_BYTES: RangeInclusive<u64> = 2 << 20..=8 << 20;

/// The memory through which a CPU exchanges two operands, which stays in its cache.
const SPARE_BYTES: u64 = 256 << 10;

/// y = x, converting between `f16` and `f32` if their types differ.
pub(crate) fn copy(plan: &mut Plan, x: &View, y: &View) -> Result<()> {
    match plain_memory(plan, [*x, *y]) {
        Some([x, y]) => plan.copy(&x, &y),
        None => Map::new(Operation::Copy).plan(plan, [*x, *y]),
    }
}

/// Exchanges x and y.
pub(super) fn swap(plan: &mut Plan, x: &View, y: &View) -> Result<()> {
    let Some([x, y]) = plain_memory(plan, [*x, *y]) else { return Map::new(Operation::Swap).plan(plan, [*x, *y]) };
    let spare = plan.scratch(x.len().min(SPARE_BYTES))?;
    for start in (0..x.len()).step_by(SPARE_BYTES as usize) {
        let part = start..x.len().min(start + SPARE_BYTES);
        let (x, y, spare) = (x.slice(part.clone()), y.slice(part.clone()), spare.slice(0..part.end - start));
        [(&x, &spare), (&y, &x), (&spare, &y)].into_iter().try_for_each(|(from, to)| plan.copy(from, to))?;
    }
    Ok(())
}

/// On a CPU, whose driver copies memory ten times as fast as its shaders do: the bytes of two operands, if each is
/// one run of words and they mean the same by them.
fn plain_memory(plan: &Plan, views: [View; 2]) -> Option<[Region; 2]> {
    let [x, y] = Machine::of(plan).is_cpu.then(|| straighten(views))?;
    let are_alike = (x.element, x.conjugated, x.batch.len) == (y.element, y.conjugated, y.batch.len);
    let words = |view: &View| {
        let is_run = view.is_general() && !view.is_packed() && view.rows.stride == 1;
        let bytes = view.region.slice(view.span().filter(|_| is_run && (view.columns.len, view.batch.len) == (1, 1))?);
        (bytes.offset().is_multiple_of(4) && bytes.len().is_multiple_of(4)).then_some(bytes)
    };
    Some([words(&x)?, words(&y)?]).filter(|[x, y]| are_alike && !x.same_allocation(y))
}

/// y = alpha y, where zero times NaN is NaN.
pub(super) fn multiply(plan: &mut Plan, alpha: &Factor, y: &View) -> Result<()> {
    if alpha.is(1.0) {
        return Ok(());
    }
    Map { alpha: Some(alpha), ..Map::new(Operation::Scale) }.plan(plan, [*y])
}

/// y = beta y, where a beta of zero clears y.
pub(crate) fn scale(plan: &mut Plan, beta: &Factor, y: &View) -> Result<()> {
    axpby(plan, &Factor::ZERO, &y.unmirrored(), beta, y)
}

/// y = alpha x + beta y.
pub(crate) fn axpby(plan: &mut Plan, alpha: &Factor, x: &View, beta: &Factor, y: &View) -> Result<()> {
    if alpha.is(0.0) && beta.is(1.0) {
        return Ok(());
    }
    // Without a beta, y is not even read.
    let beta = Some(beta).filter(|beta| !beta.is(0.0));
    Map { alpha: Some(alpha), beta, ..Map::new(Operation::Combine) }.plan(plan, [*x, *y])
}

/// z = alpha x + beta y.
pub(super) fn add(plan: &mut Plan, [alpha, beta]: [&Factor; 2], [x, y, z]: [View; 3]) -> Result<()> {
    if beta.is(0.0) {
        return axpby(plan, alpha, &x, beta, &z);
    }
    Map { alpha: Some(alpha), beta: Some(beta), ..Map::new(Operation::Combine) }.plan(plan, [x, y, z])
}

/// (x, y) = (c x + s y, c y - s x).
pub(super) fn rotate(plan: &mut Plan, x: &View, y: &View, c: &Factor, s: &Factor) -> Result<()> {
    Map { alpha: Some(c), beta: Some(s), ..Map::new(Operation::Rotate) }.plan(plan, [*x, *y])
}

/// (x, y) = H (x, y), for the five numbers that rotmg makes.
pub(super) fn rotate_modified(plan: &mut Plan, x: &View, y: &View, h: &View) -> Result<()> {
    Map { h: Some(h), ..Map::new(Operation::Rotate) }.plan(plan, [*x, *y])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Operation {
    Copy,
    Scale,
    Combine,
    Swap,
    Rotate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct MapShader {
    operation: Operation,
    element: ElementType,
    threads: usize,
    /// How many of those `threads` each invocation stands for.
    turns: usize,
    /// Elements for each invocation.
    count: usize,
    /// The operands are one column, of which each invocation has a whole share or none.
    is_even: bool,
    /// The side of the tile through which inputs are transposed, if they are.
    tile: Option<usize>,
    x: Option<Form>,
    y: Option<Form>,
    z: Option<Form>,
    alpha: Option<ScalarForm>,
    beta: Option<ScalarForm>,
    h: Option<Form>,
}

impl Template for MapShader {
    const PATH: &str = "level1/map.wgsl";
}

/// An operation and its scalars. Its operands are `[y]`, `[x, y]` or `[x, y, z]`, and the last is an output.
struct Map<'a> {
    operation: Operation,
    alpha: Option<&'a Factor<'a>>,
    beta: Option<&'a Factor<'a>>,
    h: Option<&'a View<'a>>,
}

impl Map<'_> {
    fn new(operation: Operation) -> Self {
        Self { operation, alpha: None, beta: None, h: None }
    }

    fn plan<const N: usize>(&self, plan: &mut Plan, mut views: [View; N]) -> Result<()> {
        if views[N - 1].is_empty() {
            return Ok(());
        }
        views[N - 1] = views[N - 1].unmirrored();
        let views = straighten(views);
        let whole = Piece::whole(&views[N - 1], views[N - 1].batch.len);
        let operands = |piece: &Piece| views.each_ref().map(|view| piece.of(view));
        cut(&whole, plan.capabilities(), &operands, &mut |_, views| self.dispatch(plan, &views))
    }

    fn dispatch(&self, plan: &mut Plan, views: &[View]) -> Result<()> {
        let (machine, capabilities) = (Machine::of(plan), plan.capabilities());
        let output = &views[views.len() - 1];
        if !output.is_general() && output.span().is_none() {
            return Ok(());
        }
        let (element, rows, columns) = (output.element, output.rows.len, output.columns.len);
        let writes_all = matches!(self.operation, Operation::Swap | Operation::Rotate);
        let inputs = &views[..if writes_all { 0 } else { views.len() - 1 }];

        let crosses = |view: &View| view.is_mirrored() || !view.runs_down_columns();
        let transposes = rows.min(columns) >= TILES_FROM && inputs.iter().any(crosses);
        let tiling = (transposes && !machine.is_cpu).then(|| tiling(output, inputs.len(), capabilities));
        let is_wide = output.bytes() >= WIDE_GROUPS_FROM_BYTES && capabilities.max_group_size >= 512;
        let (tile, threads) = match tiling {
            Some((side, threads)) => (Some(side), threads),
            None if is_wide => (None, 2 * Machine::THREADS),
            None if NARROW_GROUPS_BYTES.contains(&output.bytes()) => (None, Machine::THREADS / 2),
            None => (None, Machine::THREADS),
        };
        // A CPU's cache does the work of a tile, if a group covers few rows.
        let most_lanes = if transposes { machine.threads } else { threads };
        let skew = output.skew().filter(|&skew| {
            let is_alike = |view: &View| view.element == element && view.skew() == Some(skew);
            tile.is_none()
                && machine.prefers_packs(element, output.bytes())
                && views.iter().all(is_alike)
                && inputs.iter().all(View::is_general)
        });
        let count = tile.map_or(machine.run(element, skew.is_some()), |tile| tile * tile / threads);
        let is_even = (columns, output.batch.len) == (1, 1)
            && (count == 1 || skew == Some(0) && rows.is_multiple_of(count))
            && views.iter().all(View::is_general);

        let mut args = Arguments::new();
        let mut forms = [None; 3];
        let first_port = usize::from(views.len() == 1);
        for (position, view) in views.iter().enumerate() {
            let access = Access { written: position >= inputs.len(), ..Access::READ.packs(skew.is_some()) };
            let port = first_port + position;
            forms[port] = Some([X, Y, Z][port].pass(&mut args, view, access, capabilities));
            if tile.is_some() && !access.written {
                args.word(["x_runs_across", "y_runs_across"][port], (!view.runs_down_columns()).into());
            }
        }
        // The factors of a rotation are real.
        let factor = if self.operation == Operation::Rotate { element.real() } else { element };
        let alpha = self.alpha.map(|alpha| ALPHA.pass_scalar(&mut args, alpha, factor, capabilities));
        let beta = self.beta.map(|beta| BETA.pass_scalar(&mut args, beta, factor, capabilities));
        let h = self.h.map(|h| H.pass(&mut args, h, Access::READ.vector(), capabilities));
        args.word("rows", rows as u32);
        args.word("columns", columns as u32);

        let groups = match tile {
            Some(tile) => [rows.div_ceil(tile), columns.div_ceil(tile)],
            None if is_even => [rows.div_ceil(count * threads), 1],
            None => {
                let skew = skew.unwrap_or(0);
                let runs = (rows + skew as usize).div_ceil(count);
                let lanes = lanes(runs, 1, most_lanes);
                args.word("lane_bits", lanes.ilog2());
                args.word("skew", skew);
                [runs.div_ceil(lanes), columns.div_ceil(threads / lanes)]
            }
        };
        let [x, y, z] = forms;
        let turns = if machine.is_cpu { threads / machine.threads } else { 1 };
        let shader = MapShader {
            operation: self.operation,
            element,
            threads,
            turns,
            count,
            is_even,
            tile,
            x,
            y,
            z,
            alpha,
            beta,
            h,
        };
        plan.dispatch(&shader, grid([groups[0], groups[1], output.batch.len]), &args)
    }
}

/// The side of the tiles through which `inputs` operands are transposed, and the invocations that share one.
fn tiling(output: &View, inputs: usize, capabilities: &Capabilities) -> (usize, usize) {
    let (element, shortest) = (output.element, output.rows.len.min(output.columns.len));
    // Longer lines are less often split between two groups, but leave room for fewer groups.
    let (side, threads) = match element {
        ElementType::F16 => (32, 128),
        ElementType::F32 => (64, 512),
        ElementType::F64 | ElementType::C32 => (32, 256),
        ElementType::C64 => (16, 256),
    };
    let bytes = inputs * side * (side + 1) * element.working().bytes() as usize;
    let fits = bytes <= capabilities.local_memory_bytes as usize && threads <= capabilities.max_group_size as usize;
    match shortest {
        ..=16 => (16, Machine::THREADS),
        _ if fits && shortest > side / 2 => (side, threads),
        _ => (side / 2, Machine::THREADS),
    }
}

/// The same job with the output's memory running forwards down its columns, and those as long as they can be.
fn straighten<const N: usize>(mut views: [View; N]) -> [View; N] {
    if !views[N - 1].runs_down_columns() {
        views = views.map(View::transpose);
    }
    if !views.iter().all(|view| view.is_general() && !view.is_packed()) {
        return views;
    }
    if views[N - 1].rows.stride < 0 {
        views = views.map(View::reversed);
    }
    for _ in 0..2 {
        let View { rows, columns, batch, .. } = views[N - 1];
        if columns.len > 1 && views.iter().all(|view| view.columns.stride == view.rows.stride * rows.len as i64) {
            let join = |view: View<'_>| Axis::new(rows.len * columns.len, view.rows.stride);
            views = views.map(|view| View { rows: join(view), columns: Axis::SINGLE, ..view });
        }
        if views[N - 1].columns.len > 1 || batch.len == 1 {
            break;
        }
        let across = |view: View<'_>| Axis::new(batch.len, if view.batch.len > 1 { view.batch.stride } else { 0 });
        views = views.map(|view| View { columns: across(view), batch: Axis::SINGLE, ..view });
    }
    views
}
