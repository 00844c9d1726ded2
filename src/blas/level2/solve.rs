//! Plans a triangular solve by halves: solve one, subtract its part from the other with the matrix-vector core, and
//! solve that. Only the small blocks on the diagonal are left to substitution, and no inverse is formed.

use serde::Serialize;

use super::multiply;
use super::product::with_sums;
use crate::Result;
use crate::blas::level1::map;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, Access, Form, X};
use crate::blas::template::Template;
use crate::blas::view::{Factor, View};
use crate::blas::window::all_fit;
use crate::blas::{ElementType, Triangle};
use crate::runtime::{Arguments, Plan};

/// The rows of a block, which are the invocations in its group. Twice as many pay where elements are small.
const GPU_BLOCK: usize = 128;

/// The rows of a block on a CPU, where a step costs time for each row of the group.
const CPU_BLOCK: usize = 64;

/// The most of a row that an invocation fetches ahead, into registers.
const PANEL_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SolveShader {
    element: ElementType,
    threads: usize,
    /// The columns that are fetched together.
    panel: usize,
    /// The unknowns that are found between two barriers.
    round: usize,
    /// Neighbouring invocations fetch along a row.
    runs_across: bool,
    /// It multiplies by reciprocals of the diagonal instead of dividing.
    has_reciprocals: bool,
    a: Form,
    x: Form,
}

impl Template for SolveShader {
    const PATH: &str = "level2/solve.wgsl";
}

/// x = A⁻¹ x, for square triangular A.
pub(super) fn plan(plan: &mut Plan, a: &View, x: &View) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    if x.element == x.element.working() {
        return solve(plan, a, x);
    }
    with_sums(plan, a, x, |plan, entries, working| {
        let (a, x) = (a.entries(entries.clone()), x.entries(entries));
        map::copy(plan, &x, &working)?;
        solve(plan, &a, &working)?;
        map::copy(plan, &working, &x)
    })
}

fn solve(plan: &mut Plan, a: &View, x: &View) -> Result<()> {
    let (machine, size, entries) = (Machine::of(plan), a.rows.len, x.batch.len);
    let block = match machine.is_cpu {
        true => CPU_BLOCK,
        false if x.element.bytes() <= 4 && size > GPU_BLOCK => 2 * GPU_BLOCK,
        false => GPU_BLOCK,
    };
    if size <= block && all_fit(&[*a, *x], machine.capabilities) {
        return substitute(plan, a, x, block);
    }
    if size <= block && entries > 1 {
        let mut halves = [0..entries / 2, entries / 2..entries].into_iter();
        return halves.try_for_each(|half| solve(plan, &a.entries(half.clone()), &x.entries(half)));
    }
    let middle = if size > block { size.div_ceil(block) / 2 * block } else { size / 2 };
    // Of the block between the halves, only the corner that a band reaches is not zero.
    let width = a.half_bandwidth();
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
    // The widest panel that leaves room for the shader's three other arrays.
    let columns = capabilities.local_memory_bytes as usize / ((threads + 1) * x.element.bytes() as usize) - 3;
    let panel = 1 << columns.min(if is_lean { 4 } else { PANEL_BYTES / x.element.bytes() as usize }).ilog2();
    let round = match a.element {
        element if machine.emulates(element) => 1,
        element if element.is_complex() => 2,
        _ => 4,
    };
    let shader = SolveShader {
        element: a.element,
        threads,
        panel,
        round,
        runs_across: !a.runs_down_columns() && !is_lean,
        has_reciprocals: capabilities.fused_multiply_add && !is_lean,
        a: A.pass(&mut args, a, Access::READ, capabilities),
        x: X.pass(&mut args, x, Access::WRITE.vector(), capabilities),
    };
    let (size, is_upper) = (a.rows.len as u32, a.structure.triangle() == Some(Triangle::Upper));
    let (first_line, direction) = if is_upper { (size - 1, -1) } else { (0, 1i32) };
    args.word("size", size);
    args.word("width", a.half_bandwidth() as u32);
    args.word("first_line", first_line);
    args.word("direction", direction.cast_unsigned());
    plan.dispatch(&shader, grid([1, 1, x.batch.len]), &args)
}
