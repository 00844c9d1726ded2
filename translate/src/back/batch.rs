//! Runs short counted loops that read buffers several iterations at a time, with the original loop for the rest.
//!
//! That lets the loads of several iterations be under way at once. OpenCL compilers do it; shader compilers tend not to.
//! Other loops would gain nothing, and take longer to compile.

use rustc_hash::FxHashSet;

use super::loops::varying;
use super::memory::Array;
use super::optimise::{exit_tests, next_values};
use super::rewrite::{Pass, Rewriter, Verbatim, rewrite};
use crate::ir::{Builder, Construct, ConstructKind, Effect, Function, Module, Op, Statement, Unroll, Value};

/// A batch has at most this many statements, and at least the one and at most the other number of iterations.
const MAX_BATCH: usize = 200;
const ITERATIONS: [usize; 2] = [4, 8];

/// Larger functions have other costs than their loops' tests.
const LARGE_FUNCTION: usize = 4000;

/// Larger steps, and steps of zero, are taken one at a time. So the batches cannot overflow, and come to an end.
const MAX_STEP: u64 = 1 << 27;

pub(super) fn batch(function: Function, arrays: &[Array], module: &Module) -> Function {
    let mut is_worthwhile = false;
    function
        .body
        .walk_constructs(|construct| is_worthwhile |= Counted::of(&function, construct, arrays, module).is_some());
    if is_worthwhile && function.body.size() <= LARGE_FUNCTION {
        rewrite(&function, &mut Batcher(arrays, module))
    } else {
        function
    }
}

/// An innermost loop that starts by leaving if `bound <= counter`, and ends by adding `step` to the counter.
struct Counted<'a> {
    /// The positions of the test among the statements, and of the counter among the parameters.
    test: usize,
    counter: usize,
    signed: bool,
    bound: Value,
    step: Value,
    next: &'a [Value],
    varying: FxHashSet<Value>,
    iterations: usize,
}

impl<'a> Counted<'a> {
    fn of(function: &Function, construct: &'a Construct, arrays: &[Array], module: &Module) -> Option<Self> {
        let (ConstructKind::Loop { parameters, unroll, .. }, body) = (&construct.kind, &construct.regions[0]) else {
            return None;
        };
        let (mut size, mut is_plain) = (0, matches!(unroll, Unroll::Unstated | Unroll::Wanted));
        body.walk(&mut |statement| {
            size += 1;
            is_plain &= match statement {
                Statement::Let(_) => true,
                Statement::Action(action) => matches!(
                    action.effect,
                    Effect::Read { volatile: false, .. } | Effect::Write(_) | Effect::Update(..)
                ),
                Statement::Construct(inner) => !inner.is_loop(),
            };
        });
        let mut reads_buffer = false;
        body.walk_actions(|action| {
            reads_buffer |= matches!(action.effect, Effect::Read { array, .. } if arrays[array.0].is_buffer());
        });
        if !(is_plain && reads_buffer) || module.emulates_in(function, body) {
            return None;
        }
        let test = body.statements.iter().position(|statement| match statement {
            Statement::Let(_) => false,
            Statement::Action(action) => action.effect.is_observable(),
            Statement::Construct(_) => true,
        })?;
        let Statement::Construct(exit) = &body.statements[test] else { return None };
        let (&(condition, true), ConstructKind::If(tested)) = (exit_tests(body).first()?, &exit.kind) else {
            return None;
        };
        let (op @ (Op::SignedLessEqual | Op::UnsignedLessEqual), &[bound, value]) = function.op(condition)? else {
            return None;
        };
        let (counter, next) = (parameters.iter().position(|&parameter| parameter == value)?, next_values(construct)?);
        let (Op::Add, &[a, b]) = function.op(next[counter])? else { return None };
        let (step, varying) = (if a == value { b } else { a }, varying(function, construct, arrays));
        let is_bare = exit.regions[0].exit.as_ref().is_some_and(|jump| jump.target == construct.label)
            && *tested == condition
            && exit.results.is_empty()
            && exit.regions[1].statements.is_empty()
            && exit.regions[1].exit.as_ref().is_some_and(|jump| jump.target == exit.label);
        let is_steady = (a == value || b == value) && !varying.contains(&step) && !varying.contains(&bound);
        let most = function.facts(bound).max / function.constant(step).unwrap_or(1).max(1);
        let iterations =
            ITERATIONS.into_iter().rfind(|&count| count * size <= MAX_BATCH && 2 * count as u64 <= most)?;
        let signed = op == Op::SignedLessEqual;
        (is_bare && is_steady && function.ty(value).bits() >= 32).then_some(Self {
            test,
            counter,
            signed,
            bound,
            step,
            next,
            varying,
            iterations,
        })
    }

    fn is_invariant(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => !self.varying.contains(value),
            Statement::Action(action) => action.results.first().is_some_and(|result| !self.varying.contains(result)),
            Statement::Construct(_) => false,
        }
    }

    /// Whether the iterations are known to come to a whole number of batches, given the counter's first value.
    fn is_exact(&self, function: &Function, first: Value) -> bool {
        let (Some(bound), Some(step @ 1..=MAX_STEP)) = (function.constant(self.bound), function.constant(self.step))
        else {
            return false;
        };
        function.facts(first).max < step && bound <= 1 << 30 && bound.is_multiple_of(step * self.iterations as u64)
    }

    /// The bound below which a counter has a whole batch ahead of it.
    fn limit(&self, builder: &mut Builder, bound: Value, step: Value) -> Value {
        let ty = builder.ty(bound);
        let least = builder.constant(ty, if self.signed { !(ty.mask() >> 1) } else { 0 });
        let span = builder.op_with(Op::Mul, step, self.iterations as u64 - 1);
        let floor = builder.op(Op::Add, &[least, span]);
        let bound = builder.op(if self.signed { Op::SignedMax } else { Op::UnsignedMax }, &[bound, floor]);
        let (limit, below_step) = (builder.op(Op::Sub, &[bound, span]), builder.op_with(Op::Sub, step, 1));
        let is_usual = builder.op_with(Op::UnsignedLess, below_step, MAX_STEP);
        builder.select(is_usual, limit, least)
    }
}

struct Batcher<'a>(&'a [Array], &'a Module);

impl Pass for Batcher<'_> {
    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let (Some(counted), ConstructKind::Loop { parameters, initial, .. }) =
            (Counted::of(rewriter.old, construct, self.0, self.1), &construct.kind)
        else {
            return rewriter.copy_construct(self, construct);
        };
        let statements = &construct.regions[0].statements;
        let copy = |rewriter: &mut Rewriter, wanted: &dyn Fn(usize, &Statement) -> bool| {
            for (_, statement) in
                statements.iter().enumerate().filter(|&(position, statement)| wanted(position, statement))
            {
                rewriter.statements(&mut Verbatim, std::slice::from_ref(statement));
            }
        };
        copy(rewriter, &|_, statement| counted.is_invariant(statement));
        let [bound, step] = [counted.bound, counted.step].map(|value| rewriter.get(value));
        let limit = counted.limit(rewriter.new, bound, step);

        let iterate = |rewriter: &mut Rewriter, values: &[Value], tests: bool| {
            rewriter.set_all(parameters, values);
            copy(rewriter, &|position, statement| {
                !counted.is_invariant(statement) && (tests || position != counted.test)
            });
            rewriter.new.is_reachable().then(|| rewriter.get_all(counted.next))
        };

        // Any exit but the test leaves both loops.
        let mut exits = 0;
        construct.regions[0].walk_jumps(|jump| exits += usize::from(jump.target == construct.label && !jump.repeats));
        let both = (exits > 1).then(|| rewriter.new.begin_block());
        both.inspect(|&block| rewriter.redirect(construct.label, block));

        let (is_exact, initial) = (counted.is_exact(rewriter.old, initial[counted.counter]), rewriter.get_all(initial));
        let (batches, first) = rewriter.new.begin_loop(&initial, Unroll::Batched);
        let order = if counted.signed { Op::SignedLessEqual } else { Op::UnsignedLessEqual };
        let done = rewriter.new.op(order, &[limit, first[counted.counter]]);
        rewriter.new.break_if(done, batches, &first);
        let next = (1..=counted.iterations).try_fold(first.clone(), |values, count| {
            let mut next = iterate(rewriter, &values, false)?;
            let steps = rewriter.new.op_with(Op::Mul, step, count as u64);
            next[counted.counter] = rewriter.new.op(Op::Add, &[first[counted.counter], steps]);
            Some(next)
        });
        rewriter.new.continue_to(batches, &next.unwrap_or_default());
        let reached = rewriter.new.end();

        if let (true, Statement::Construct(exit)) = (is_exact, &statements[counted.test]) {
            let rest = rewriter.new.begin_block();
            rewriter.redirect(construct.label, both.unwrap_or(rest));
            rewriter.set_all(parameters, &reached);
            copy(rewriter, &|position, statement| position < counted.test && !counted.is_invariant(statement));
            rewriter.region(&mut Verbatim, &exit.regions[0]);
        } else {
            let (rest, values) = rewriter.new.begin_loop(&reached, Unroll::Unwanted);
            rewriter.redirect(construct.label, both.unwrap_or(rest));
            let next = iterate(rewriter, &values, true);
            rewriter.new.continue_to(rest, &next.unwrap_or_default());
        }
        if both.is_some() {
            rewriter.new.end();
        }
        rewriter.end(self, construct);
    }
}
