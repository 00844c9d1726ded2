//! Holds back stores to a buffer until the loads that follow them are under way, as in `y[i] += a; y[j] += b`.
//!
//! A driver must wait for the first load before it starts the second, in case `i` is `j`. Here each load that overtakes a
//! store compares their indices, and takes the stored value if they are equal. No store is held past anything but
//! operations and plain accesses, so no other work-item can tell.

use std::ptr;

use rustc_hash::FxHashSet;

use super::memory::Array;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Action, ArrayId, Construct, Effect, Function, Jump, Op, Region, Statement, Values};

/// The most lanes that wait at once. The comparisons grow with its square.
const MAX_LANES: usize = 8;

pub(super) fn delay_stores(function: Function, arrays: &[Array]) -> Function {
    let mut delayer = Delayer { arrays, overtaken: FxHashSet::default(), waiting: Vec::new() };
    delayer.survey(&function.body);
    function.body.walk_constructs(|construct| construct.regions.iter().for_each(|region| delayer.survey(region)));
    if delayer.overtaken.is_empty() { function } else { rewrite(&function, &mut delayer) }
}

struct Delayer<'a> {
    arrays: &'a [Array],
    /// The stores that a load of the same buffer follows.
    overtaken: FxHashSet<*const Action>,
    /// The stores that are held back, in order, each with its index and its lanes in the copy.
    waiting: Vec<(ArrayId, Values)>,
}

impl Delayer<'_> {
    /// The array of a load or a store that is not atomic.
    fn plain_array(&self, action: &Action) -> Option<ArrayId> {
        let (Effect::Read { array, .. } | Effect::Write(array)) = action.effect else { return None };
        (!self.arrays[array.0].atomic).then_some(array)
    }

    fn survey(&mut self, region: &Region) {
        let mut loaded_later = FxHashSet::default();
        for statement in region.statements.iter().rev() {
            match statement {
                Statement::Let(_) => {}
                Statement::Action(action) => match (self.plain_array(action), &action.effect) {
                    (Some(array), Effect::Write(_)) => {
                        self.overtaken.extend(loaded_later.contains(&array).then_some(ptr::from_ref(action)));
                    }
                    (Some(array), _) => loaded_later.extend(self.arrays[array.0].is_buffer().then_some(array)),
                    (None, _) => loaded_later.clear(),
                },
                Statement::Construct(_) => loaded_later.clear(),
            }
        }
    }

    fn flush(&mut self, rewriter: &mut Rewriter) {
        for (array, operands) in self.waiting.drain(..) {
            rewriter.new.effect(Effect::Write(array), &operands, &[]);
        }
    }

    fn load(&self, rewriter: &mut Rewriter, load: &Action, array: ArrayId) {
        rewriter.copy_action(load);
        let index = rewriter.get(load.operands[0]);
        for (_, store) in self.waiting.iter().filter(|waiting| waiting.0 == array) {
            let is_same = rewriter.new.op(Op::Equal, &[index, store[0]]);
            for (&result, &stored) in load.results.iter().zip(&store[1..]) {
                let loaded = rewriter.get(result);
                let lane = rewriter.new.select(is_same, stored, loaded);
                rewriter.set(result, lane);
            }
        }
    }
}

impl Pass for Delayer<'_> {
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        match (self.plain_array(action), &action.effect) {
            (Some(array), Effect::Read { .. }) => self.load(rewriter, action, array),
            (Some(array), _) if self.arrays[array.0].is_buffer() => {
                self.waiting.push((array, rewriter.get_all(&action.operands)));
                let lanes: usize = self.waiting.iter().map(|(_, operands)| operands.len() - 1).sum();
                if lanes >= MAX_LANES || !self.overtaken.contains(&ptr::from_ref(action)) {
                    self.flush(rewriter);
                }
            }
            (Some(_), _) => rewriter.copy_action(action),
            (None, _) => {
                self.flush(rewriter);
                rewriter.copy_action(action);
            }
        }
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        self.flush(rewriter);
        rewriter.copy_construct(self, construct);
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        self.flush(rewriter);
        rewriter.get_all(&jump.values)
    }
}
