//! For drivers that cannot leave it to the launch whether work-items agree, as OpenCL does.
//!
//! FXC refuses a barrier that it cannot prove the whole group to reach, and a store that it can prove to be a race.
//! lavapipe counts even a barrier that nobody reaches, and drops the work-items that pass more of those than the first.

mod lockstep;

use super::divergence::may_part_at_barriers;
use super::memory::{Array, Space};
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::{invocation_index, word};
use crate::ir::{Action, Atomic, Effect, Function, Module, Op};
use crate::layout::Word;

/// `kernel` with every barrier where the whole group is seen to reach it.
pub(super) fn align_barriers(kernel: Function, module: &Module, for_fxc: bool) -> Function {
    match may_part_at_barriers(&kernel, for_fxc).contains(&true) {
        true => super::optimise::optimise(lockstep::lockstep(&kernel), module),
        false => kernel,
    }
}

/// `function` with no store whose place is seen to be the same in all work-items.
pub(super) fn hide_races(function: &Function, arrays: &mut [Array], workgroup: [u32; 3]) -> Function {
    // naga clamps each index, and FXC sees what that leaves in an array of one element.
    arrays.iter_mut().filter(|array| array.space == Space::Workgroup(1)).for_each(|it| it.space = Space::Workgroup(2));
    rewrite(function, &mut Scatterer { arrays, workgroup })
}

/// Adds to the index of each store to shared memory a zero that is computed from the work-item's id.
struct Scatterer<'a> {
    arrays: &'a [Array],
    workgroup: [u32; 3],
}

impl Pass for Scatterer<'_> {
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        let mut operands = rewriter.get_all(&action.operands);
        // An exchange whose result is not used is printed as a store.
        if let Effect::Write(array) | Effect::Update(array, Atomic::Exchange) = action.effect
            && !matches!(self.arrays[array.0].space, Space::Function(_))
        {
            let builder = &mut *rewriter.new;
            let sources = [invocation_index(builder, self.workgroup), word(builder, Word::Zero)];
            let zero = builder.op(Op::And, &sources);
            operands[0] = builder.op(Op::Add, &[operands[0], zero]);
        }
        rewriter.copy_action_with(action, &operands);
    }
}
