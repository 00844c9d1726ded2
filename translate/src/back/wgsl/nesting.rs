//! How deep control flow goes once a driver has inlined every call.

use rustc_hash::FxHashMap;

use crate::ir::Symbol;

/// WGSL allows 127 nested braces, but lavapipe silently goes wrong at 80.
pub(super) const MAX_DEPTH: usize = 72;

/// Mesa nests a row of `if`s that jump, as deep as it is long, if the row ends in the same jump. So no more than this
/// many jumps become `return`s or `continue`s, and after this many `break`s, the rest get a condition of their own.
pub(super) const MAX_EXITS: usize = 24;

/// The depths in one printed function and its parts, where its body is at 1.
#[derive(Default)]
pub(super) struct Nesting {
    pub deepest: usize,
    pub calls: Vec<(Symbol, usize)>,
}

impl Nesting {
    /// The greatest depth in it or in what it calls. This settles each of `callees` as it goes.
    pub fn settle(self, callees: &mut FxHashMap<Symbol, Self>) -> usize {
        self.calls.into_iter().fold(self.deepest, |deepest, (symbol, depth)| {
            let inner = callees.remove(&symbol).unwrap_or_default().settle(callees);
            callees.insert(symbol, Self { deepest: inner, calls: Vec::new() });
            deepest.max(depth - 1 + inner)
        })
    }
}
