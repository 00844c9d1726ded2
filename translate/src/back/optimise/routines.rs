//! Routines: functions that deal in pointers, but would make the kernel too large if they were inlined.
//!
//! A routine's one copy goes inside the kernel's function, and its arguments and results travel in private memory. So
//! the later passes still see one function, and trace a pointer into a routine as they would through any variable.

use rustc_hash::FxHashSet;

use crate::back::rewrite::{Pass, Rewriter, rewrite, splice};
use crate::ir::{Action, Builder, Effect, Function, Op, Root, Symbol, Type, Value, Values};

/// Builds a call to a routine, and gives its results.
pub(super) fn call(builder: &mut Builder, routine: &Symbol, arguments: &[Value], results: &[Type]) -> Values {
    send(builder, routine, 0, arguments);
    builder.effect(Effect::Run(routine.clone()), &[], &[]);
    receive(builder, routine, arguments.len(), results)
}

/// `entry` with those of `routines` that it needs, among which callers come before their callees.
pub(super) fn join(entry: Function, routines: &[(&Symbol, &Function)]) -> Function {
    if routines.is_empty() {
        return entry;
    }
    rewrite(&rewrite(&entry, &mut Joiner(routines)), &mut Stacker)
}

fn send(builder: &mut Builder, routine: &Symbol, first: usize, values: &[Value]) {
    for (position, &value) in (first..).zip(values) {
        let place = builder.address(Root::Passed { routine: routine.clone(), position });
        builder.put(value, place);
    }
}

fn receive(builder: &mut Builder, routine: &Symbol, first: usize, types: &[Type]) -> Values {
    let receive_one = |(position, &ty): (usize, &Type)| {
        let place = builder.address(Root::Passed { routine: routine.clone(), position });
        builder.fetch(ty, place)
    };
    (first..).zip(types).map(receive_one).collect()
}

struct Joiner<'a>(&'a [(&'a Symbol, &'a Function)]);

impl Pass for Joiner<'_> {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let builder = &mut *rewriter.new;
        let mut needed: FxHashSet<&Symbol> = rewriter.old.body.calls().into_iter().collect();
        for &(symbol, routine) in self.0 {
            if needed.contains(symbol) {
                needed.extend(routine.body.calls());
                builder.begin_routine(symbol);
                let arguments = receive(builder, symbol, 0, &routine.types(&routine.parameters));
                let results = splice(builder, routine, &arguments);
                send(builder, symbol, arguments.len(), &results);
                builder.end();
            }
        }
    }
}

/// Lays the variables that are passed to routines end to end in one. Otherwise each access through a parameter would
/// branch over the variables of all the callers.
struct Stacker;

impl Pass for Stacker {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let (old, mut passed) = (rewriter.old, FxHashSet::default());
        old.body.walk_actions(|action| {
            if let (Effect::Store(_), &[place, value]) = (&action.effect, &action.operands[..])
                && let Some(Root::Passed { .. }) = old.root_of(place)
            {
                passed.insert(old.base(value));
            }
        });
        let (mut offsets, mut size) = (Vec::new(), 0u32);
        for (address, root) in old.addresses().filter(|(address, _)| passed.contains(address)) {
            if let Root::Private { bytes, .. } = old.root(root) {
                offsets.push((address, size));
                size = size.saturating_add(bytes.next_multiple_of(16));
            }
        }
        let stack = rewriter.new.variable("stack", size);
        for (address, offset) in offsets {
            let pointer = rewriter.new.offset_bytes(stack, offset as i32);
            rewriter.set(address, pointer);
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
