//! Reshapes control flow so that WGSL, which can only break out of the innermost loop, says most of it with plain
//! `if`s.
//!
//! A jump costs nothing if falling off the end of its region gets there too. These rewrites make that so for most
//! jumps, and keep long chains of `else if` from nesting deeper than WGSL allows.

use rustc_hash::FxHashMap;

use super::nesting::MAX_EXITS;
use crate::ir::{Construct, Function, Jump, Label, Region, Statement, Values};

/// Code is moved into `if`s down to this depth, and out of them below the other.
const NESTING_DEPTH: usize = 12;
const FLATTENING_DEPTH: usize = 24;

pub(super) fn reshape(function: &mut Function) {
    let mut shaper = Shaper {
        jumps: vec![0; function.labels],
        is_loop: vec![false; function.labels],
        forwarded: FxHashMap::default(),
    };
    function.body.walk_jumps(|jump| shaper.jumps[jump.target.index()] += 1);
    shaper.region(&mut function.body, 0);
}

struct Shaper {
    /// How many jumps each construct had.
    jumps: Vec<usize>,
    is_loop: Vec<bool>,
    /// The constructs that were followed by nothing but a jump: their results, and that jump.
    forwarded: FxHashMap<Label, (Values, Jump)>,
}

impl Shaper {
    fn region(&mut self, region: &mut Region, depth: usize) {
        let mut position = 0;
        loop {
            self.forward(&mut region.exit);
            let is_last = position + 1 == region.statements.len();
            let Some(statement) = region.statements.get_mut(position) else { return };
            position += 1;
            let Statement::Construct(construct) = statement else { continue };
            let is_loop = construct.is_loop();
            self.is_loop[construct.label.index()] = is_loop;

            let repeats = region.exit.as_ref().is_some_and(|exit| exit.repeats);
            let may_forward = is_last && !is_loop && !construct.is_routine() && depth > 0;
            if may_forward && !(repeats && self.ways_out(construct) > MAX_EXITS) {
                if let Some(exit) = region.exit.take() {
                    self.forwarded.insert(construct.label, (std::mem::take(&mut construct.results), exit));
                }
                if let Some(open) = self.arm_to_open(construct, depth) {
                    // The other arm always jumps away, so this one need not be inside the `if`.
                    let onward = Jump { target: construct.label, repeats: false, values: Values::new() };
                    let arm =
                        std::mem::replace(&mut construct.regions[open], Region { statements: vec![], exit: None });
                    construct.regions.iter_mut().for_each(|region| self.region(region, depth + 1));
                    construct.regions[open].exit = Some(onward);
                    region.statements.extend(arm.statements);
                    region.exit = arm.exit;
                    continue;
                }
            } else if let Some(arm) = self.arm_to_extend(construct).filter(|_| depth < NESTING_DEPTH) {
                let rest = region.statements.split_off(position);
                let Some(Statement::Construct(construct)) = region.statements.last_mut() else { return };
                construct.regions[arm].statements.extend(rest);
                construct.regions[arm].exit = region.exit.take();
                return construct.regions.iter_mut().for_each(|region| self.region(region, depth + 1));
            }
            construct.regions.iter_mut().for_each(|region| self.region(region, depth + 1));
        }
    }

    /// How many jumps lead to the end of a construct, directly or from the constructs that end its regions.
    fn ways_out(&self, construct: &Construct) -> usize {
        let inner = construct.regions.iter().map(|region| match (region.statements.last(), &region.exit) {
            (Some(Statement::Construct(last)), Some(exit)) if exit.target == construct.label && !last.is_loop() => {
                self.ways_out(last)
            }
            _ => 0,
        });
        self.jumps[construct.label.index()] + inner.sum::<usize>()
    }

    /// Sends a jump straight to where it would go next.
    fn forward(&self, exit: &mut Option<Jump>) {
        if let Some(jump) = exit
            && let Some((results, onward)) = self.forwarded.get(&jump.target)
        {
            let given: FxHashMap<_, _> = results.iter().zip(&jump.values).collect();
            let values = onward.values.iter().map(|value| **given.get(value).unwrap_or(&value)).collect();
            *jump = Jump { values, ..*onward };
        }
    }

    /// The arm of a deep `if` that goes on nesting.
    fn arm_to_open(&self, construct: &Construct, depth: usize) -> Option<usize> {
        let nests =
            |region: &Region| region.statements.iter().any(|statement| matches!(statement, Statement::Construct(_)));
        construct.regions.iter().rposition(nests).filter(|_| depth >= FLATTENING_DEPTH && construct.regions.len() == 2)
    }

    /// The arm of an `if` that alone reaches the code after it, where the other jumps to a place that WGSL cannot name.
    fn arm_to_extend(&self, construct: &Construct) -> Option<usize> {
        let ([first, second], true) = (&construct.regions[..], construct.results.is_empty()) else { return None };
        let exits = [first.exit.as_ref()?, second.exit.as_ref()?];
        let arm = exits.iter().position(|jump| jump.target == construct.label)?;
        let away = exits[1 - arm];
        let target = self.forwarded.get(&away.target).map_or(away, |(_, onward)| onward);
        let has_keyword = target.target == Label::BODY || (self.is_loop[target.target.index()] && !target.repeats);
        (self.jumps[construct.label.index()] == 1 && !has_keyword).then_some(arm)
    }
}
