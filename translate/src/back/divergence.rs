//! Finds the barriers to which a group's work-items may, for all that a compiler can tell, take different ways.
//!
//! A value *varies* if it comes from a local id or from memory, or is chosen by a branch on a value that varies.

use crate::ir::{Action, Construct, ConstructKind, Effect, Function, Input, Op, Region, Statement, Type, Value};

/// The most walks through a function. Each follows what varies one turn further round its loops.
const MAX_ROUNDS: usize = 32;

/// For each barrier in order, whether only some of the group may reach it.
pub(super) fn may_part_at_barriers(function: &Function, for_fxc: bool) -> Vec<bool> {
    if !function.body.has_barrier() {
        return Vec::new();
    }
    let mut search = Search {
        function,
        for_fxc,
        varies: vec![false; function.values.len()],
        is_tested: vec![false; function.values.len()],
        loop_parts: vec![false; function.labels],
        open: Vec::new(),
        has_learned: false,
        barriers: Vec::new(),
    };
    for _ in 0..MAX_ROUNDS {
        search.barriers.clear();
        search.region(&function.body, false);
        if !std::mem::take(&mut search.has_learned) {
            return search.barriers;
        }
    }
    vec![true; search.barriers.len()]
}

struct Search<'a> {
    function: &'a Function,
    for_fxc: bool,
    varies: Vec<bool>,
    is_tested: Vec<bool>,
    /// For each loop, whether work-items may leave or repeat it at different times.
    loop_parts: Vec<bool>,
    /// The constructs around this point. The body is at depth 0, and the first of these at 1.
    open: Vec<&'a Construct>,
    has_learned: bool,
    barriers: Vec<bool>,
}

impl<'a> Search<'a> {
    /// Gives the least depth to which only some work-items may jump. `apart` is whether only some may get here.
    fn region(&mut self, region: &'a Region, mut apart: bool) -> usize {
        let mut reach = usize::MAX;
        for statement in &region.statements {
            match statement {
                Statement::Let(value) => match self.function.op(*value) {
                    Some((Op::Query(_) | Op::Input(Input::InvocationId { .. }), _)) | None => self.mark(*value, true),
                    Some((_, operands)) => self.mark(*value, self.any_varies(operands)),
                },
                Statement::Action(Action { effect, operands, results, .. }) => {
                    self.barriers.extend(statement.is_barrier().then_some(apart));
                    let varies = !matches!(effect, Effect::Call(_)) || self.any_varies(operands);
                    results.iter().for_each(|&result| self.mark(result, varies));
                }
                Statement::Construct(construct) => {
                    reach = reach.min(self.construct(construct, apart));
                    apart |= reach <= self.open.len();
                }
            }
        }
        let Some(jump) = &region.exit else { return reach };
        let target = self.open.iter().rposition(|construct| construct.label == jump.target);
        if let Some(target) = target {
            self.pass(&jump.values, self.open[target].receivers(jump), apart);
        }
        if apart { reach.min(target.map_or(0, |position| position + 1)) } else { reach }
    }

    fn construct(&mut self, construct: &'a Construct, mut apart: bool) -> usize {
        let label = construct.label.index();
        match &construct.kind {
            ConstructKind::Block => {}
            // It holds no barrier.
            ConstructKind::Routine(_) => return usize::MAX,
            ConstructKind::If(condition) => {
                apart |= self.varies[condition.index()];
                if self.for_fxc && apart && self.open.iter().any(|open| open.is_loop()) {
                    self.mark_tested(*condition);
                }
            }
            ConstructKind::Loop { parameters, initial, .. } => {
                self.pass(initial, parameters, false);
                apart |= self.loop_parts[label];
            }
        }
        self.open.push(construct);
        let reach = construct.regions.iter().map(|region| self.region(region, apart)).fold(usize::MAX, usize::min);
        if construct.is_loop() && reach <= self.open.len() {
            self.has_learned |= !std::mem::replace(&mut self.loop_parts[label], true);
        }
        self.open.pop();
        reach
    }

    /// FXC learns about a value from a test of it. After a loop that work-items leave at different times, what it knows
    /// differs among them, and it takes that for the value itself.
    fn mark_tested(&mut self, test: Value) {
        let mut tested = vec![test];
        while let Some(value) = tested.pop() {
            if self.function.constant(value).is_none() && !std::mem::replace(&mut self.is_tested[value.index()], true) {
                self.mark(value, true);
                let comparison = self.function.op(value).filter(|_| self.function.ty(value) == Type::Bool);
                tested.extend(comparison.into_iter().flat_map(|(_, operands)| operands));
            }
        }
    }

    fn pass(&mut self, values: &[Value], receivers: &[Value], apart: bool) {
        for (value, &receiver) in values.iter().zip(receivers) {
            self.mark(receiver, apart || self.varies[value.index()]);
        }
    }

    fn any_varies(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.varies[value.index()])
    }

    fn mark(&mut self, value: Value, varies: bool) {
        self.has_learned |= varies && !std::mem::replace(&mut self.varies[value.index()], true);
    }
}
