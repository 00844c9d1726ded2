//! Clears local memory before a kernel can read it, since it may hold another program's data.

use std::collections::BTreeMap;

use super::arrays::View;
use super::{Memory, Space};
use crate::back::flow::Flow;
use crate::back::provenance::{Object, Origins};
use crate::back::rewrite::Rewriter;
use crate::back::specialise::invocation_index;
use crate::ir::{Builder, Effect, Op, Value, Values};

/// The most stores for each work-item that are not made a loop.
const MAX_STRAIGHT_STORES: u32 = 8;

/// Builds the stores, which the work-items share, and a barrier.
pub(super) fn clear_local_memory(
    rewriter: &mut Rewriter,
    _origins: &Flow<Origins>,
    views: &BTreeMap<Object, View>,
    memory: &Memory,
) {
    let builder = &mut *rewriter.new;
    let group: u32 = memory.workgroup.iter().product();
    let mut cleared = false;
    for view in views.values() {
        let array = &memory.arrays[view.narrow.0];
        let Space::Workgroup(length) = array.space else { continue };
        let first = invocation_index(builder, memory.workgroup);
        let clear = |builder: &mut Builder, start: Value| {
            let index = builder.op(Op::Add, &[first, start]);
            let mut operands = Values::from_elem(builder.constant(array.lane, 0), 1 + array.lanes as usize);
            operands[0] = builder.op_with(Op::UnsignedMin, index, (length - 1).into());
            builder.effect(Effect::Write(view.narrow), &operands, &[]);
        };
        if length.div_ceil(group) <= MAX_STRAIGHT_STORES {
            for start in (0..length).step_by(group as usize) {
                let start = builder.word(start);
                clear(builder, start);
            }
        } else {
            let [start, end, step] = [0, length, group].map(|bits| builder.word(bits));
            builder.count(start, end, step, clear);
        }
        cleared = true;
    }
    if cleared {
        builder.effect(Effect::Barrier { global: false }, &[], &[]);
    }
}
