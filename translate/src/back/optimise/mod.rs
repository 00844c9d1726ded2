//! The passes that do not depend on the device: inlining, promotion of variables to values, and unrolling.

mod inline;
mod promote;
mod routines;
mod stack;
mod trips;
mod unroll;

pub(super) use self::inline::{Helpers, inline};
pub(super) use self::trips::{Trips, exit_tests, next_values, opening_test};
use crate::ir::{Function, Module};

/// Each round peels one level of nested loops, or of pointers to variables. What is left after these still works.
const MAX_ROUNDS: usize = 24;

/// Promotes and unrolls in turn, since each makes work for the other.
pub(super) fn optimise(mut function: Function, module: &Module) -> Function {
    for _ in 0..MAX_ROUNDS {
        match promote::promote(&function, module).or_else(|| unroll::unroll(&function, module)) {
            Some(better) => function = better,
            None => break,
        }
    }
    function
}
