//! Plans the matrix-vector core: one dispatch if it can, else partial sums and a second dispatch that adds them up.

use std::ops::Range;

use serde::Serialize;

use super::symmetric;
use super::teams::Teams;
use crate::Result;
use crate::blas::level1::map;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, ALPHA, Access, BETA, Form, ScalarForm, X, Y};
use crate::blas::overlap::coincide;
use crate::blas::template::Template;
use crate::blas::view::{Factor, View};
use crate::blas::window::{Piece, all_fit, cut};
use crate::blas::{ElementType, Shape};
use crate::runtime::{Arguments, Plan, Region};
use crate::translate::Capabilities;

/// From this many elements, a CPU takes the two halves of a symmetric matrix one after the other, each in packs.
const HALVES_FROM: usize = 1 << 15;

/// y = alpha A x + beta y, where no x stands for ones. x may be y itself if beta is zero.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub alpha: Factor<'a>,
    pub a: View<'a>,
    pub x: Option<View<'a>>,
    pub beta: Factor<'a>,
    pub y: View<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ProductShader {
    element: ElementType,
    threads: usize,
    rows: usize,
    columns: usize,
    across: bool,
    lanes: u32,
    /// Plain patches have code of their own.
    shortcut: bool,
    a: Form,
    x: Option<Form>,
    y: Form,
    alpha: ScalarForm,
    beta: ScalarForm,
}

impl Template for ProductShader {
    const PATH: &str = "level2/product.wgsl";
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
        let machine = Machine::of(plan);
        if a.is_mirrored() && machine.is_cpu && a.rows.len * a.half_bandwidth() >= HALVES_FROM {
            return self.plan_apart(plan, &[a.unmirrored(), a.implied()]);
        }
        if a.is_mirrored() && symmetric::plan(plan, self)? {
            return Ok(());
        }
        if all_fit(&[*a, x.unwrap_or(*y), *y], plan.capabilities()) {
            let teams = Teams::new(machine, a, y.batch.len);
            // Within one group, a barrier stands between the last read of x and the first write of y.
            let overwrites_x = x.is_some_and(|x| coincide(&x, y));
            if !overwrites_x || teams.slices > 1 || teams.groups == 1 {
                return self.plan_window(plan, &teams);
            }
        }
        self.plan_apart(plan, &[*a])
    }

    /// Sums apart from y, in the working type: the products with `terms`, which add up to A, a window at a time.
    fn plan_apart(&self, plan: &mut Plan, terms: &[View]) -> Result<()> {
        with_sums(plan, &self.a, &self.y, |plan, entries, sums| {
            let (x, y) = (self.x.map(|x| x.entries(entries.clone())), self.y.entries(entries.clone()));
            for (term, a) in terms.iter().map(|a| a.entries(entries.clone())).enumerate() {
                let operands = |piece: &Piece| {
                    [piece.of(&a), x.map_or(piece.of_rows(&sums), |x| piece.of_columns(&x)), piece.of_rows(&sums)]
                };
                cut(&Piece::whole(&a, y.batch.len), plan.capabilities(), &operands, &mut |piece, [a, x, y]| {
                    let beta = if term == 0 && piece.columns.start == 0 { Factor::ZERO } else { Factor::ONE };
                    let teams = Teams::new(Machine::of(plan), &a, y.batch.len);
                    Product { alpha: Factor::ONE, a, x: self.x.and(Some(x)), beta, y }.plan_window(plan, &teams)
                })?;
            }
            map::axpby(plan, &self.alpha, &sums, &self.beta, &y)
        })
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
        let across = teams.packs && !self.a.runs_down_columns();
        let a = if across { self.a.transpose() } else { self.a };
        let shader = ProductShader {
            element,
            threads: teams.threads,
            rows: teams.patch.0,
            columns: teams.patch.1,
            across,
            lanes: element.lanes(),
            shortcut: teams.packs && !Machine::of(plan).is_cpu,
            a: A.pass(&mut args, &a, Access::READ.packs(teams.packs), capabilities),
            x: self.x.map(|x| X.pass(&mut args, &x, Access::READ.vector(), capabilities)),
            y: Y.pass(&mut args, &self.y, Access::WRITE, capabilities),
            alpha: ALPHA.pass_scalar(&mut args, &self.alpha, element, capabilities),
            beta: BETA.pass_scalar(&mut args, &self.beta, element, capabilities),
        };
        args.word("rows", self.a.rows.len as u32);
        args.word("columns", self.a.columns.len as u32);
        args.word("row_lane_bits", teams.row_lanes.ilog2());
        args.word("column_lane_bits", teams.column_lanes.ilog2());
        args.word("class_bits", teams.classes.ilog2());
        args.word("slice", teams.slice as u32);
        plan.dispatch(&shader, grid([teams.groups, teams.slices, self.y.batch.len]), &args)
    }
}

/// How many partial sums of each row fit one binding, and a quarter of the matrix's memory.
pub(super) fn most_partials(a: &View, entries: usize, capabilities: &Capabilities) -> usize {
    let column_bytes = a.rows.len as u64 * entries as u64 * u64::from(a.element.working().bytes());
    (capabilities.window_bytes().min(held_bytes(a) / 4) / column_bytes) as usize
}

/// A matrix's own memory, whether it is a band, a packed triangle or a block of a larger one.
fn held_bytes(a: &View) -> u64 {
    a.span().map_or(0, |span| span.end - span.start).min(a.bytes())
}

/// Gives `run` some of y's batch entries at a time, with vectors like them in the working type. It takes two or three
/// turns where those vectors would otherwise be larger than A and y together.
pub(super) fn with_sums(
    plan: &mut Plan,
    a: &View,
    y: &View,
    mut run: impl FnMut(&mut Plan, Range<usize>, View) -> Result<()>,
) -> Result<()> {
    let (working, all) = (y.element.working(), y.batch.len);
    let at_once = if working != y.element && y.bytes() > held_bytes(a) { (all / 2).max(1) } else { all };
    let memory = scratch(plan, &y.entries(0..at_once), 1)?;
    (0..all).step_by(at_once).try_for_each(|first| {
        let entries = first..all.min(first + at_once);
        run(plan, entries.clone(), View::dense(&memory, working, y.shape(), entries.len()))
    })
}

/// Memory for `columns` vectors like y, in its working type.
pub(super) fn scratch(plan: &mut Plan, y: &View, columns: usize) -> Result<Region> {
    plan.scratch(y.rows.len as u64 * (columns * y.batch.len) as u64 * u64::from(y.element.working().bytes()))
}
