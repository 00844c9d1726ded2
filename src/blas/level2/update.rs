//! Plans the rank-update core.

use serde::Serialize;

use crate::Result;
use crate::blas::ElementType;
use crate::blas::machine::{MOST_STEPS, Machine, grid, lanes};
use crate::blas::operand::{A, ALPHA, Access, Form, Port, ScalarForm, X, Y, port};
use crate::blas::template::Template;
use crate::blas::view::{Factor, View};
use crate::blas::window::{Piece, cut};
use crate::runtime::{Arguments, Plan};

const PORTS: [Port; 4] = [X, Y, port!("u"), port!("v")];

/// The most lanes down a column of a triangle, whose edge squarer groups fit better.
const TRIANGLE_LANES: usize = 64;

/// The steps that a GPU's groups take down the longest columns of a large triangle.
const TRIANGLE_STEPS: usize = 4;

/// From this many rows and columns, no two groups store to one line of a GPU's cache.
const WHOLE_LINES_FROM: usize = 1024;

const CACHE_LINE_BYTES: usize = 128;

/// A += alpha x yᵀ, and for rank two also alpha u vᵀ, with alpha conjugated if `is_hermitian`.
pub(super) struct Update<'a> {
    pub alpha: Factor<'a>,
    pub a: View<'a>,
    /// x, y, u and v.
    pub vectors: [View<'a>; 4],
    pub rank: usize,
    pub is_hermitian: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct UpdateShader {
    element: ElementType,
    threads: usize,
    rank: usize,
    /// Plain patches have code of their own.
    shortcut: bool,
    /// An invocation may have several patches, one below another.
    steps: bool,
    rows: usize,
    columns: usize,
    a: Form,
    /// The form of every vector.
    vector: Option<Form>,
    alpha: ScalarForm,
}

impl Template for UpdateShader {
    const PATH: &str = "level2/update.wgsl";
}

impl Update<'_> {
    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        if self.a.is_empty() || self.alpha.is(0.0) {
            return Ok(());
        }
        let [x, y, u, v] = self.vectors;
        let [a, x, y, u, v] =
            if self.a.runs_down_columns() { [self.a, x, y, u, v] } else { [self.a.transpose(), y, x, v, u] };
        let operands = |piece: &Piece| {
            [piece.of(&a), piece.of_rows(&x), piece.of_columns(&y), piece.of_rows(&u), piece.of_columns(&v)]
        };
        cut(&Piece::whole(&a, a.batch.len), plan.capabilities(), &operands, &mut |_, [a, vectors @ ..]| {
            if a.is_general() || a.span().is_some() { self.dispatch(plan, &a, &vectors) } else { Ok(()) }
        })
    }

    fn dispatch(&self, plan: &mut Plan, a: &View, vectors: &[View; 4]) -> Result<()> {
        let (machine, capabilities, element) = (Machine::of(plan), plan.capabilities(), a.element);
        let packs = a.skew_period(1).is_some() && machine.prefers_packs(element, a.bytes());
        let is_large = !machine.is_cpu && a.rows.len.min(a.columns.len) >= WHOLE_LINES_FROM;
        let line = match packs || element.lanes() == 1 {
            true if is_large => CACHE_LINE_BYTES / element.bytes() as usize,
            true => element.lanes() as usize,
            false => 1,
        };
        let (line, period) = a.skew_period(line).map_or((1, 1), |period| (line, period));
        let (threads, rows) = (machine.threads, machine.run(element, packs));
        // More columns share each load of x, which is worth their registers where instructions are the limit.
        let columns = match element {
            _ if machine.emulates(element) => 1,
            _ if machine.is_cpu || packs && element == ElementType::F16 => 4,
            _ => 2,
        };
        // The shader counts lines from the start of the binding, which is sure to start only a pack.
        let row_patches = (a.rows.len + if is_large { line - 1 } else { a.most_skew(line) }).div_ceil(rows);
        let lanes = lanes(row_patches, 1, if a.is_general() { threads } else { TRIANGLE_LANES.min(threads) });
        let across = (a.columns.len.div_ceil(period * columns) * period).div_ceil(threads / lanes);
        let steps = row_patches.div_ceil(lanes);
        // Where a column of a triangle is short, groups find nothing to do. Fewer groups that take steps waste less.
        let busy_groups = machine.busy_threads / (threads * across * a.batch.len);
        let down = match machine.is_cpu {
            true => busy_groups,
            false if a.is_general() => steps,
            false => (steps / TRIANGLE_STEPS).max(TRIANGLE_STEPS * busy_groups),
        };
        let down = down.clamp(steps.div_ceil(MOST_STEPS), steps);

        let mut args = Arguments::new();
        let pass = |(port, vector): (&Port, &View)| port.pass(&mut args, vector, Access::READ.vector(), capabilities);
        let vector = PORTS.iter().zip(vectors).take(2 * self.rank).map(pass).fold(None, |_, form| Some(form));
        let shader = UpdateShader {
            element,
            threads,
            rank: self.rank,
            shortcut: packs && !machine.is_cpu,
            steps: machine.is_cpu || down < steps,
            rows,
            columns,
            vector,
            a: A.pass(&mut args, a, Access::WRITE.packs(packs), capabilities),
            alpha: ALPHA.pass_scalar(&mut args, &self.alpha, element, capabilities),
        };
        args.word("rows", a.rows.len as u32);
        args.word("columns", a.columns.len as u32);
        args.word("lane_bits", lanes.ilog2());
        args.word("period", period as u32);
        args.word("line_mask", line as u32 - 1);
        args.word("is_hermitian", self.is_hermitian.into());
        args.word("step", (down * lanes * rows) as u32);
        plan.dispatch(&shader, grid([down, across, a.batch.len]), &args)
    }
}
