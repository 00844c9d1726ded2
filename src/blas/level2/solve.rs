//! Plans a triangular solve by halves: solve one, subtract its part from the other with the matrix-vector core, and
//! solve that. Only the small blocks on the diagonal are left to substitution, and no inverse is formed.

use serde::Serialize;

use super::multiply;
use super::product::scratch;
use crate::Result;
use crate::blas::level1::map;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, Access, Form, X};
use crate::blas::view::{Factor, View};
use crate::blas::window::all_fit;
use crate::blas::{ElementType, Triangle, template};
use crate::runtime::{Arguments, Plan, Shader};
use crate::translate::Capabilities;

/// The rows of a block, which are the invocations in its group.
const GPU_BLOCK: usize = 128;

/// The rows of a block on a CPU, where a step costs time for each row of the group.
const CPU_BLOCK: usize = 64;

/// The most of a row that an invocation fetches ahead, into registers.
const PANEL_BYTES: usize = 128;

/// The key of `level2/solve.wgsl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SolveShader {
    element: ElementType,
    threads: usize,
    /// The columns that are fetched together.
    panel: usize,
    /// The unknowns that are found between two barriers.
    round: usize,
    /// It multiplies by reciprocals of the diagonal instead of dividing.
    has_reciprocals: bool,
    a: Form,
    x: Form,
}

impl Shader for SolveShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level2/solve.wgsl", self, capabilities)
    }
}

/// x = A⁻¹ x, for square triangular A.
pub(super) fn plan(plan: &mut Plan, a: &View, x: &View) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    if x.element == x.element.working() {
        return solve(plan, a, x);
    }
    let memory = scratch(plan, x, 1)?;
    let working = View::dense(&memory, x.element.working(), x.shape(), x.batch.len);
    map::copy(plan, x, &working)?;
    solve(plan, a, &working)?;
    map::copy(plan, &working, x)
}

fn solve(plan: &mut Plan, a: &View, x: &View) -> Result<()> {
    let (machine, size, entries) = (Machine::of(plan), a.rows.len, x.batch.len);
    let block = if machine.is_cpu { CPU_BLOCK } else { GPU_BLOCK };
    if size <= block && all_fit(&[*a, *x], machine.capabilities) {
        return substitute(plan, a, x, block);
    }
    if size <= block && entries > 1 {
        let mut halves = [0..entries / 2, entries / 2..entries].into_iter();
        return halves.try_for_each(|half| solve(plan, &a.entries(half.clone()), &x.entries(half)));
    }
    let middle = if size > block { size.div_ceil(block) / 2 * block } else { size / 2 };
    // Of the block between the halves, only the corner that a band reaches is not zero.
    let width = a.structure.first.unsigned_abs().max(a.structure.last.unsigned_abs()).min(size as u64) as usize;
    let mut halves =
        [(0..middle, middle.saturating_sub(width)..middle), (middle..size, middle..size.min(middle + width))];
    if a.structure.triangle() == Some(Triangle::Upper) {
        halves.reverse();
    }
    let [(first, solved), (second, affected)] = halves;
    solve(plan, &a.block(first.clone(), first.clone()), &x.slice(first))?;
    let corner = a.block(affected.clone(), solved.clone());
    multiply(plan, &Factor::real(-1.0), &corner, &x.slice(solved), &Factor::ONE, &x.slice(affected))?;
    solve(plan, &a.block(second.clone(), second.clone()), &x.slice(second))
}

fn substitute(plan: &mut Plan, a: &View, x: &View, threads: usize) -> Result<()> {
    let (mut args, capabilities) = (Arguments::new(), plan.capabilities());
    let machine = Machine::of(plan);
    let is_lean = machine.is_cpu || machine.emulates(a.element);
    // The widest panel that leaves room for the shader's two other arrays.
    let columns = capabilities.local_memory_bytes as usize / ((threads + 1) * x.element.bytes() as usize) - 2;
    let panel = 1 << columns.min(if is_lean { 4 } else { PANEL_BYTES / x.element.bytes() as usize }).ilog2();
    let shader = SolveShader {
        element: a.element,
        threads,
        panel,
        round: if machine.emulates(a.element) {
            1
        } else if a.element.is_complex() {
            2
        } else {
            4
        },
        has_reciprocals: capabilities.fused_multiply_add && !is_lean,
        a: A.pass(&mut args, a, Access::READ, capabilities),
        x: X.pass(&mut args, x, Access::WRITE.vector(), capabilities),
    };
    args.word("runs_across", (!a.runs_down_columns()).into());
    args.word("size", a.rows.len as u32);
    args.word("is_upper", (a.structure.triangle() == Some(Triangle::Upper)).into());
    plan.dispatch(&shader, grid([1, 1, x.batch.len]), &args)
}
