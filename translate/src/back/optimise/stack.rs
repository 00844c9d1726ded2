//! Lays private variables end to end in one, where a pointer might otherwise reach many of them.
//!
//! An access branches over all the objects that its pointer can reach. For a routine's parameter, those would be the
//! variables of every caller.

use rustc_hash::FxHashSet;

use crate::back::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Action, Effect, Function, Op, Root, Statement, Value};

/// The most variables with stray addresses that stay apart, in a function without routines.
const MAX_APART: usize = 32;

/// `function` with a stack, if it needs one.
pub(super) fn stack(function: Function) -> Function {
    let variables = with_stray_addresses(&function);
    if variables.len() > MAX_APART || function.has_routines() {
        rewrite(&function, &mut Stacker(variables))
    } else {
        function
    }
}

/// The address and size of each variable whose address is stored, chosen or made an integer.
fn with_stray_addresses(function: &Function) -> Vec<(Value, u32)> {
    let mut stray = FxHashSet::default();
    let mut note = |values: &[Value]| stray.extend(values.iter().map(|&value| function.base(value)));
    function.body.walk(&mut |statement| match statement {
        Statement::Let(value) => {
            if let Some((Op::Select | Op::Bitcast(_), operands)) = function.op(*value) {
                note(operands);
            }
        }
        Statement::Action(Action { effect: Effect::Store(_), operands, .. }) => note(&operands[1..]),
        _ => {}
    });
    function.body.walk_jumps(|jump| note(&jump.values));
    let variables = function.addresses().filter_map(|(address, root)| match function.root(root) {
        Root::Private { bytes, .. } if stray.contains(&address) => Some((address, *bytes)),
        _ => None,
    });
    variables.collect()
}

struct Stacker(Vec<(Value, u32)>);

impl Pass for Stacker {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let after = |start: u32, bytes: u32| start.saturating_add(bytes.next_multiple_of(16));
        let stack = rewriter.new.variable("stack", self.0.iter().map(|&(_, bytes)| bytes).fold(0, after));
        let mut start = 0;
        for &(address, bytes) in &self.0 {
            let pointer = rewriter.new.offset_bytes(stack, start as i32);
            rewriter.set(address, pointer);
            start = after(start, bytes);
        }
    }

    /// Drivers inline routines after all, and would then take liberties with floats that they see come through memory.
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        rewriter.copy_action(action);
        if matches!(action.effect, Effect::Load(_)) && rewriter.old.ty(action.results[0]).is_float() {
            let loaded = rewriter.get(action.results[0]);
            let hidden = rewriter.new.op(Op::Opaque, &[loaded]);
            rewriter.set(action.results[0], hidden);
        }
    }
}
