//! Keeps loops from doing harm.
//!
//! Shader compilers may assume that a loop ends, and have been known to drop bounds checks on the strength of it. So a
//! loop that is not seen to end gets a counter, which ends it after more iterations than any device can run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Array;
use super::optimise::{Trips, exit_tests, next_values};
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::word;
use crate::ir::{
    Action, Construct, ConstructKind, Effect, Function, Jump, Label, Op, Statement, Type, Unroll, Value, Values,
};
use crate::layout::Word;

/// How a loop is known to behave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    /// It ends, or compilers must allow for it not to.
    Safe,
    /// Its test follows one value that has at most 2^32 states, so after 2^32 iterations it will never end.
    Periodic,
    Unknown,
}

/// `function` with a counter in each loop that needs one.
pub(super) fn guard(function: Function, arrays: &[Array]) -> Function {
    let mut guards = Guards { words: FxHashMap::default(), counters: FxHashMap::default() };
    function.body.walk_constructs(|construct| {
        let words = match progress(&function, construct, arrays) {
            Progress::Safe => return,
            Progress::Periodic => 1,
            Progress::Unknown => 2,
        };
        guards.words.insert(construct.label, (words, function.types(&construct.results)));
    });
    if guards.words.is_empty() { function } else { rewrite(&function, &mut guards) }
}

fn progress(function: &Function, construct: &Construct, arrays: &[Array]) -> Progress {
    let (ConstructKind::Loop { parameters, unroll, .. }, body) = (&construct.kind, &construct.regions[0]) else {
        return Progress::Safe;
    };
    let synchronises = body.statements.iter().any(|statement| match statement {
        Statement::Action(Action { effect, .. }) => {
            matches!(effect, Effect::Barrier { .. } | Effect::Update(..) | Effect::Read { volatile: true, .. })
        }
        _ => false,
    });
    if synchronises || *unroll == Unroll::Batched || Trips::of(function, construct).is_some() {
        return Progress::Safe;
    }
    let Some(next) = next_values(construct) else { return Progress::Unknown };
    let induction = Induction { function, parameters, next, varying: varying(function, construct, arrays) };
    exit_tests(body)
        .into_iter()
        .map(|(test, leaves_if)| induction.judge(test, leaves_if))
        .min()
        .unwrap_or(Progress::Unknown)
}

/// The values that may differ from one iteration to the next.
pub(super) fn varying(function: &Function, construct: &Construct, arrays: &[Array]) -> FxHashSet<Value> {
    let mut varying: FxHashSet<Value> = construct.parameters().iter().copied().collect();
    for statement in &construct.regions[0].statements {
        match statement {
            Statement::Let(value) => {
                if function.op(*value).is_some_and(|(_, operands)| operands.iter().any(|v| varying.contains(v))) {
                    varying.insert(*value);
                }
            }
            Statement::Action(read)
                if Array::is_constant_read(arrays, read) && !varying.contains(&read.operands[0]) => {}
            _ => varying.extend(statement.results()),
        }
    }
    varying
}

struct Induction<'a> {
    function: &'a Function,
    parameters: &'a [Value],
    next: &'a [Value],
    varying: FxHashSet<Value>,
}

impl Induction<'_> {
    /// What one exit test shows.
    fn judge(&self, test: Value, leaves_if: bool) -> Progress {
        use Op::*;
        let (op, a, b) = match self.function.op(test) {
            Some((Not, &[inner])) => return self.judge(inner, !leaves_if),
            Some((op, &[a, b])) => (op, a, b),
            _ => return Progress::Unknown,
        };
        if op == (if leaves_if { Or } else { And }) {
            return self.judge_comparison(a, leaves_if).min(self.judge_comparison(b, leaves_if));
        }
        self.judge_comparison(test, leaves_if)
    }

    fn judge_comparison(&self, test: Value, leaves_if: bool) -> Progress {
        use Op::*;
        let Some((op, &[a, b])) = self.function.op(test) else { return Progress::Unknown };
        let (moving, bound) = if self.varying.contains(&b) { (b, a) } else { (a, b) };
        let counter = match self.function.op(moving) {
            Some((Add, &[counter, offset])) if !self.varying.contains(&offset) => counter,
            _ => moving,
        };
        let position = self.parameters.iter().position(|&parameter| parameter == counter);
        let step = position.and_then(|position| self.function.op(self.next[position]));
        let (Some((step, &[x, y])), false) = (step, self.varying.contains(&bound)) else { return Progress::Unknown };
        let amount = if x == counter { y } else { x };
        if (x != counter && y != counter) || self.varying.contains(&amount) {
            return Progress::Unknown;
        }
        let leaves_at_bound = match op {
            Equal | SignedLessEqual | UnsignedLessEqual => leaves_if,
            NotEqual | SignedLess | UnsignedLess => !leaves_if,
            _ => return Progress::Unknown,
        };
        let (ty, constant) = (self.function.ty(counter), self.function.constant(amount).unwrap_or(0));
        // The counter rises toward the bound, and ends no further than this.
        let rises = step == Add && moving == counter && !matches!(op, Equal | NotEqual) && (moving == b) == leaves_if;
        let furthest = self.function.facts(bound).max.checked_add(self.function.facts(amount).max);
        let furthest = furthest.filter(|&furthest| rises && furthest <= ty.mask() >> 1);
        // An odd step reaches every value, the bound included.
        if (step == Add && leaves_at_bound && constant % 2 == 1) || (furthest.is_some() && constant != 0) {
            Progress::Safe
        } else if ty.bits() <= 32
            || (furthest.is_some() && op == UnsignedLessEqual && self.function.facts(bound).max >> 32 == 0)
        {
            Progress::Periodic
        } else {
            Progress::Unknown
        }
    }
}

struct Guards {
    /// How many words each guarded loop counts in, and the types of its results.
    words: FxHashMap<Label, (usize, Vec<Type>)>,
    /// Those words in the current iteration.
    counters: FxHashMap<Label, Values>,
}

impl Pass for Guards {
    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        let (mut values, label) = (rewriter.get_all(&jump.values), rewriter.label(jump.target));
        let builder = &mut *rewriter.new;
        match (self.words.get(&jump.target).filter(|_| jump.repeats), self.counters.get(&jump.target)) {
            (None, _) => {}
            // A start that is not a constant spares every later analysis from counting along.
            (Some((words, _)), None) => values.extend((0..*words).map(|_| word(builder, Word::Zero))),
            (Some((_, results)), Some(counter)) => {
                let mut carry = builder.constant(Type::Bool, 1);
                for &word in counter {
                    let increment = builder.resize(carry, Type::I32, false);
                    let sum = builder.op(Op::Add, &[word, increment]);
                    carry = builder.op_with(Op::Equal, sum, u32::MAX.into());
                    values.push(sum);
                }
                let zeros = builder.zeros(results);
                builder.break_if(carry, label, &zeros);
            }
        }
        values
    }

    fn receive(&mut self, rewriter: &mut Rewriter, target: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
        new[old.len()..].iter().for_each(|&word| rewriter.new.name(word, &"iterations".into()));
        self.counters.insert(target, new[old.len()..].into());
    }
}
