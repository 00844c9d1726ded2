//! Plans the rank-update core.

use serde::Serialize;

use crate::Result;
use crate::blas::machine::{Machine, grid, lanes};
use crate::blas::operand::{A, ALPHA, Access, Form, Port, ScalarForm, X, Y, port};
use crate::blas::view::{Factor, View};
use crate::blas::window::{Piece, cut};
use crate::blas::{ElementType, template};
use crate::runtime::{Arguments, Plan, Shader};
use crate::translate::Capabilities;

const PORTS: [Port; 4] = [X, Y, port!("u"), port!("v")];

/// The most lanes down a column of a triangle, whose edge squarer groups fit better.
const TRIANGLE_LANES: usize = 64;

/// A += alpha x yᵀ, and for rank two also alpha u vᵀ, with alpha conjugated if `is_hermitian`.
pub(super) struct Update<'a> {
    pub alpha: Factor<'a>,
    pub a: View<'a>,
    /// x, y, u and v.
    pub vectors: [View<'a>; 4],
    pub rank: usize,
    pub is_hermitian: bool,
}

/// The key of `level2/update.wgsl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct UpdateShader {
    element: ElementType,
    threads: usize,
    rank: usize,
    rows: usize,
    columns: usize,
    a: Form,
    /// The form of every vector.
    vector: Option<Form>,
    alpha: ScalarForm,
}

impl Shader for UpdateShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level2/update.wgsl", self, capabilities)
    }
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
        let period = a.skew_period().filter(|_| machine.prefers_packs(element, a.bytes()));
        let (packs, period) = (period.is_some(), period.unwrap_or(1));
        let (threads, rows) = (Machine::THREADS, machine.run(element, packs));
        // More columns share each load of x, which is worth their registers where instructions are the limit.
        let columns = match element {
            _ if machine.emulates(element) => 1,
            ElementType::F16 if packs && !machine.is_cpu => 4,
            _ => 2,
        };
        let row_patches = (a.rows.len + if packs { a.most_skew() } else { 0 }).div_ceil(rows);
        let lanes = lanes(row_patches, 1, if a.is_general() { threads } else { TRIANGLE_LANES });

        let mut args = Arguments::new();
        let pass = |(port, vector): (&Port, &View)| port.pass(&mut args, vector, Access::READ.vector(), capabilities);
        let vector = PORTS.iter().zip(vectors).take(2 * self.rank).map(pass).fold(None, |_, form| Some(form));
        let shader = UpdateShader {
            element,
            threads,
            rank: self.rank,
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
        args.word("is_hermitian", self.is_hermitian.into());
        let lines = a.columns.len.div_ceil(period * columns) * period;
        let groups = [row_patches.div_ceil(lanes), lines.div_ceil(threads / lanes), a.batch.len];
        plan.dispatch(&shader, grid(groups), &args)
    }
}
