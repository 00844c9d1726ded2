//! Counts a loop's iterations by running the part of it that depends on constants alone.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Construct, ConstructKind, Facts, Function, Op, Region, Statement, Value, evaluate};

/// The most iterations that are counted.
const MAX_COUNT: usize = 2048;

/// What is known of a loop that ends.
pub(in crate::back) struct Trips {
    /// Its body starts at most this many times. The last time is usually just for the test.
    pub count: usize,
    /// The parameters that decide this, and what holds of them each time.
    pub counters: Vec<(Value, Facts)>,
}

impl Trips {
    pub fn of(function: &Function, construct: &Construct) -> Option<Self> {
        let ConstructKind::Loop { parameters, initial, .. } = &construct.kind else { return None };
        let body = &construct.regions[0];
        if repetitions(construct) == 0 {
            return Some(Self { count: 1, counters: Vec::new() });
        }
        let next = next_values(construct)?;
        let tests = exit_tests(body);

        // The slice: what the tests depend on, in this iteration and through the parameters.
        let positions: FxHashMap<Value, usize> = parameters.iter().copied().zip(0..).collect();
        let (mut slice, mut counters) = (FxHashSet::default(), Vec::new());
        let mut pending: Vec<Value> = tests.iter().map(|&(condition, _)| condition).collect();
        while let Some(value) = pending.pop() {
            match (positions.get(&value), function.op(value)) {
                _ if !slice.insert(value) => {}
                (Some(&position), _) if function.constant(initial[position]).is_some() => {
                    counters.push(position);
                    pending.push(next[position]);
                }
                (_, Some((_, operands))) if parameters.first().is_some_and(|&first| value > first) => {
                    pending.extend(operands)
                }
                _ => {}
            }
        }
        let lets = body.statements.iter().filter_map(|statement| match statement {
            Statement::Let(value) if slice.contains(value) => Some(*value),
            _ => None,
        });
        let lets: Vec<Value> = lets.collect();

        let mut run = Run { function, known: FxHashMap::default() };
        let mut state: Vec<Option<u64>> =
            counters.iter().map(|&position| function.constant(initial[position])).collect();
        let mut facts = vec![Some(Facts::exactly(0)); counters.len()];
        for count in 1..=MAX_COUNT {
            for ((&position, &bits), facts) in counters.iter().zip(&state).zip(&mut facts) {
                run.known.insert(parameters[position], bits);
                *facts = facts.zip(bits).map(|(facts, bits)| facts.either(Facts::exactly(bits)));
            }
            lets.iter().for_each(|&value| run.compute(value));
            if tests.iter().any(|&(condition, leaves_if)| run.get(condition) == Some(leaves_if.into())) {
                let counters = counters.iter().zip(facts).filter_map(|(&at, facts)| Some((parameters[at], facts?)));
                return Some(Self { count, counters: counters.collect() });
            }
            // With nothing to decide a test, no later iteration will do better.
            if tests.iter().all(|&(condition, _)| !run.depends_on_known(condition)) {
                break;
            }
            state = counters.iter().map(|&position| run.get(next[position])).collect();
        }
        None
    }
}

/// How many jumps repeat a loop.
fn repetitions(construct: &Construct) -> usize {
    let mut count = 0;
    construct.regions[0].walk_jumps(|jump| count += usize::from(jump.repeats && jump.target == construct.label));
    count
}

/// The next values of a loop's parameters, if it repeats only from the end of its body.
pub(in crate::back) fn next_values(construct: &Construct) -> Option<&[Value]> {
    let jump = construct.regions[0].exit.as_ref()?;
    (jump.repeats && jump.target == construct.label && repetitions(construct) == 1).then_some(&jump.values)
}

/// The conditions that every iteration tests, each with the answer that ends the loop.
pub(in crate::back) fn exit_tests(body: &Region) -> Vec<(Value, bool)> {
    let mut tests = Vec::new();
    for statement in &body.statements {
        if let Statement::Construct(construct) = statement
            && let ConstructKind::If(condition) = construct.kind
        {
            for (region, holds) in construct.regions.iter().zip([true, false]) {
                let is_plain = region.statements.iter().all(|statement| !matches!(statement, Statement::Construct(_)));
                if is_plain && region.exit.as_ref().is_some_and(|jump| jump.target != construct.label && !jump.repeats)
                {
                    tests.push((condition, holds));
                }
            }
        }
    }
    tests
}

/// The first of the [`exit_tests`], if the loop does nothing but compute before it, and its arms do nothing at all.
pub(in crate::back) fn opening_test(body: &Region) -> Option<(Value, bool)> {
    let Statement::Construct(first) = body.statements.iter().find(|it| !matches!(it, Statement::Let(_)))? else {
        return None;
    };
    let ConstructKind::If(condition) = first.kind else { return None };
    let leaves = |region: &Region| region.exit.as_ref().is_some_and(|jump| jump.target != first.label && !jump.repeats);
    let is_bare = first.regions.iter().all(|region| region.statements.is_empty());
    first.regions.iter().position(leaves).filter(|_| is_bare).map(|position| (condition, position == 0))
}

/// One iteration, as far as it is known.
struct Run<'a> {
    function: &'a Function,
    known: FxHashMap<Value, Option<u64>>,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Option<u64> {
        self.function.constant(value).or_else(|| *self.known.get(&value)?)
    }

    fn compute(&mut self, value: Value) {
        let Some((op, operands)) = self.function.op(value) else { return };
        let known: smallvec::SmallVec<u64, 4> = operands.iter().filter_map(|&operand| self.get(operand)).collect();
        let result = match op {
            Op::And if known.contains(&0) => Some(0),
            Op::Or if known.contains(&self.function.ty(value).mask()) => Some(self.function.ty(value).mask()),
            // The device may round differently.
            _ if known.len() < operands.len() || operands.iter().any(|&v| self.function.ty(v).is_float()) => None,
            _ => operands.first().and_then(|&first| evaluate(op, self.function.ty(first), &known)),
        };
        self.known.insert(value, result);
    }

    /// Whether some term of a condition is known.
    fn depends_on_known(&self, condition: Value) -> bool {
        match self.function.op(condition) {
            Some((Op::Not, &[inner])) => self.depends_on_known(inner),
            Some((Op::And | Op::Or, terms)) => terms.iter().any(|&term| self.get(term).is_some()),
            _ => self.get(condition).is_some(),
        }
    }
}
