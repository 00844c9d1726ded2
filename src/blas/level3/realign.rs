//! The copy by which a factor reaches a kernel.
//!
//! Level 1's copy moves unaligned or transposed elements one by one, which for `f16` is well short of memory's speed
//! and a large part of a product on matrix units. So a GPU copies `f16` in squares of whole packs.

use serde::Serialize;

use crate::Result;
use crate::blas::ElementType;
use crate::blas::level1::map;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{Access, Form, X, Y};
use crate::blas::template::Template;
use crate::blas::tuning::{MOST_TILE, SLICE_GRAIN};
use crate::blas::view::View;
use crate::blas::window::all_fit;
use crate::runtime::{Arguments, Plan};

/// The squares down and across a workgroup's block.
const SQUARES: [usize; 2] = [8, 16];

/// No kernel reads further from a triangle than a tile and a step, and a square may begin a little further still.
const MARGIN: usize = MOST_TILE as usize + 2 * SLICE_GRAIN;

/// Copies `from` to `to`, whose columns are aligned and padded. Zeros beyond a triangle's [`MARGIN`] may be left out.
pub(super) fn realign(plan: &mut Plan, from: &View, to: &View) -> Result<()> {
    let (capabilities, mut args, is_turned) = (plan.capabilities(), Arguments::new(), !from.runs_down_columns());
    let x = if is_turned { from.transpose() } else { *from };
    let [down, across] = SQUARES.map(|squares| squares * ElementType::F16.lanes() as usize);
    let fills_workgroups = x.rows.len.min(x.columns.len) >= down.min(across);
    let suits = x.element == ElementType::F16 && x.skew_period(1).is_some() && fills_workgroups;
    if !suits || Machine::of(plan).is_cpu || !all_fit(&[x, *to], capabilities) {
        return map::copy(plan, from, to);
    }
    let shader = RealignShader {
        element: x.element,
        squares: SQUARES,
        margin: MARGIN,
        x: X.pass(&mut args, &x, Access::READ.packs(true), capabilities),
        y: Y.pass(&mut args, to, Access::WRITE.packs(true), capabilities),
    };
    args.word("rows", x.rows.len as u32);
    args.word("columns", x.columns.len as u32);
    args.word("is_turned", is_turned.into());
    plan.dispatch(&shader, grid([x.rows.len.div_ceil(down), x.columns.len.div_ceil(across), to.batch.len]), &args)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct RealignShader {
    element: ElementType,
    squares: [usize; 2],
    margin: usize,
    x: Form,
    y: Form,
}

impl Template for RealignShader {
    const PATH: &str = "level3/realign.wgsl";
}
