//! Routines: functions that deal in pointers, but would make the kernel too large if they were inlined.
//!
//! A routine's one copy goes inside the kernel's function, and its arguments and results travel in private memory. So
//! the later passes still see one function, and trace a pointer into a routine as they would through any variable.

use rustc_hash::FxHashSet;

use crate::back::rewrite::{Pass, Rewriter, rewrite, splice};
use crate::ir::{Builder, Effect, Function, Root, Symbol, Type, Value, Values};

/// Builds a call to a routine, and gives its results.
pub(super) fn call(builder: &mut Builder, routine: &Symbol, arguments: &[Value], results: &[Type]) -> Values {
    send(builder, routine, 0, arguments);
    builder.effect(Effect::Run(routine.clone()), &[], &[]);
    receive(builder, routine, arguments.len(), results)
}

/// `entry` with those of `routines` that it needs, among which callers come before their callees.
pub(super) fn join(entry: Function, routines: &[(&Symbol, &Function)]) -> Function {
    if routines.is_empty() { entry } else { rewrite(&entry, &mut Joiner(routines)) }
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
