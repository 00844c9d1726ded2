//! Takes a whole group through every barrier of a kernel, whichever way each work-item goes.
//!
//! Constructs that hold barriers become *shared*: all work-items walk through all their regions. One that jumps notes
//! where to, and idles until the group gets there. A shared loop repeats as long as anyone wants it to.

use rustc_hash::FxHashMap;

use crate::back::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{
    Access, Builder, Construct, ConstructKind, Effect, Function, Jump, Label, Op, Region, Root, Statement, Type,
    Unroll, Value, Values,
};

/// What a work-item that is not idle waits for.
const NOTHING: u32 = 0;

/// The kernel in lockstep. Its new variables are still in memory.
pub(super) fn lockstep(kernel: &Function) -> Function {
    let mut shared = FxHashMap::default();
    find_shared(&kernel.body, &mut shared);
    rewrite(kernel, &mut Start(shared))
}

/// Collects the constructs that hold barriers, and gives whether `region` holds one.
fn find_shared<'a>(region: &'a Region, shared: &mut FxHashMap<Label, &'a Construct>) -> bool {
    let mut holds_barrier = |statement: &'a Statement| match statement {
        Statement::Construct(construct) if !construct.is_routine() => {
            let holds = construct.regions.iter().fold(false, |holds, region| find_shared(region, shared) | holds);
            shared.extend(holds.then_some((construct.label, &**construct)));
            holds
        }
        _ => statement.is_barrier(),
    };
    region.statements.iter().fold(false, |holds, statement| holds_barrier(statement) | holds)
}

/// The number of a place to wait for: the end of a construct; or with `again`, a loop's next turn or an `else`.
fn place(label: Label, again: bool) -> u32 {
    1 + 2 * label.index() as u32 + u32::from(again)
}

struct Start<'a>(FxHashMap<Label, &'a Construct>);

impl Pass for Start<'_> {
    fn body(&mut self, rewriter: &mut Rewriter) {
        let [awaited, votes] = ["awaited", "votes"].map(|name| rewriter.new.variable(name, 8));
        let zero = rewriter.new.word(NOTHING);
        [awaited, votes].into_iter().for_each(|variable| rewriter.new.put(zero, variable));
        let mut walk = Walk { shared: &self.0, awaited, votes, variables: FxHashMap::default(), idle: Label::BODY };
        walk.shared_region(rewriter, &rewriter.old.body);
        rewriter.new.return_zeros();
    }
}

struct Walk<'a> {
    shared: &'a FxHashMap<Label, &'a Construct>,
    /// Variables: the [`place`] that the work-item waits for, and how many votes the group has had.
    awaited: Value,
    votes: Value,
    /// A variable for each parameter and result of a shared construct.
    variables: FxHashMap<Value, Value>,
    /// The block that a work-item leaves when it becomes idle.
    idle: Label,
}

impl Walk<'_> {
    fn shared_region(&mut self, rewriter: &mut Rewriter, region: &Region) {
        let mut start = 0;
        for (position, statement) in region.statements.iter().enumerate() {
            let is_for_all = match statement {
                Statement::Construct(construct) => construct.is_routine() || self.shared.contains_key(&construct.label),
                _ => statement.is_barrier(),
            };
            if !is_for_all {
                continue;
            }
            if !self.unless_idle(rewriter, &region.statements[start..position], None) {
                return;
            }
            match statement {
                Statement::Construct(construct) if !construct.is_routine() => {
                    self.shared_construct(rewriter, construct)
                }
                _ => rewriter.statements(self, std::slice::from_ref(statement)),
            }
            start = position + 1;
        }
        self.unless_idle(rewriter, &region.statements[start..], region.exit.as_ref());
    }

    /// Runs statements that hold no barrier, and then a jump, in the work-items that are not idle. The others get zeros
    /// for what they compute. Gives whether any work-item can get past them.
    fn unless_idle(&mut self, rewriter: &mut Rewriter, statements: &[Statement], exit: Option<&Jump>) -> bool {
        let defined: Values = statements.iter().flat_map(Statement::results).copied().collect();
        let done = rewriter.new.begin_block();
        self.idle = rewriter.new.begin_block();
        let is_busy = self.awaits(rewriter.new, NOTHING);
        let is_idle = rewriter.new.op(Op::Not, &[is_busy]);
        rewriter.new.break_if(is_idle, self.idle, &[]);
        rewriter.statements(self, statements);
        if let Some(jump) = exit.filter(|_| rewriter.new.is_reachable()) {
            self.send(rewriter, jump);
        }
        let completes = rewriter.new.is_reachable();
        if completes {
            let values = rewriter.get_all(&defined);
            rewriter.new.break_to(done, &values);
        }
        rewriter.new.end();
        let zeros = rewriter.new.zeros(&rewriter.old.types(&defined));
        rewriter.new.break_to(done, &zeros);
        let values = rewriter.new.end();
        rewriter.set_all(&defined, &values);
        completes
    }

    fn shared_construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let (label, first) = (construct.label, &construct.regions[0]);
        match &construct.kind {
            ConstructKind::Block | ConstructKind::Routine(_) => self.shared_region(rewriter, first),
            ConstructKind::If(condition) => {
                let condition = rewriter.get(*condition);
                let fails = rewriter.new.op(Op::Not, &[condition]);
                self.redirect(rewriter.new, fails, NOTHING, place(label, true));
                self.shared_region(rewriter, first);
                self.arrive(rewriter.new, place(label, true));
                self.shared_region(rewriter, &construct.regions[1]);
            }
            ConstructKind::Loop { parameters, initial, .. } => {
                self.keep(rewriter, parameters, initial);
                let (turns, _) = rewriter.new.begin_loop(&[], Unroll::Unwanted);
                self.fetch(rewriter, parameters);
                self.shared_region(rewriter, first);
                self.arrive(rewriter.new, place(label, true));
                let is_over = self.are_all_idle(rewriter.new);
                rewriter.new.break_if(is_over, turns, &[]);
                rewriter.new.end();
            }
        }
        self.arrive(rewriter.new, place(label, false));
        self.fetch(rewriter, &construct.results);
    }

    fn awaits(&self, builder: &mut Builder, place: u32) -> Value {
        let awaited = builder.fetch(Type::I32, self.awaited);
        builder.op_with(Op::Equal, awaited, place.into())
    }

    /// Where `condition` holds, a work-item that waits for one place waits for another instead.
    fn redirect(&self, builder: &mut Builder, condition: Value, from: u32, to: u32) {
        let (awaited, awaits, to) =
            (builder.fetch(Type::I32, self.awaited), self.awaits(builder, from), builder.word(to));
        let changes = builder.op(Op::And, &[awaits, condition]);
        let awaited = builder.select(changes, to, awaited);
        builder.put(awaited, self.awaited);
    }

    /// Wakes the work-items that wait for `place`.
    fn arrive(&self, builder: &mut Builder, place: u32) {
        let always = builder.constant(Type::Bool, 1);
        self.redirect(builder, always, place, NOTHING);
    }

    /// A vote, in which busy work-items write its number. FXC takes local memory that is read between two barriers to
    /// be the same for all.
    fn are_all_idle(&self, builder: &mut Builder) -> Value {
        let (ballot, barrier) = (builder.address(Root::Ballot), Effect::Barrier { global: false });
        let earlier = builder.fetch(Type::I32, self.votes);
        let number = builder.op_with(Op::Add, earlier, 1);
        builder.put(number, self.votes);
        let is_busy = self.awaits(builder, NOTHING);
        builder.begin_if(is_busy);
        builder.store(number, ballot, 0, Access::aligned(4));
        builder.end();
        builder.effect(barrier.clone(), &[], &[]);
        let last = builder.load(Type::I32, ballot, 0, Access::aligned(4));
        builder.effect(barrier, &[], &[]);
        builder.op(Op::NotEqual, &[last, number])
    }

    fn variable(&mut self, builder: &mut Builder, receiver: Value) -> Value {
        *self.variables.entry(receiver).or_insert_with(|| builder.variable("kept", 8))
    }

    fn keep(&mut self, rewriter: &mut Rewriter, receivers: &[Value], values: &[Value]) {
        for (&receiver, value) in receivers.iter().zip(rewriter.get_all(values)) {
            let variable = self.variable(rewriter.new, receiver);
            rewriter.new.put(value, variable);
        }
    }

    fn fetch(&mut self, rewriter: &mut Rewriter, receivers: &[Value]) {
        for &receiver in receivers {
            let variable = self.variable(rewriter.new, receiver);
            let value = rewriter.new.fetch(rewriter.old.ty(receiver), variable);
            rewriter.set(receiver, value);
        }
    }
}

impl Pass for Walk<'_> {
    /// A jump to the body or to a shared construct makes the work-item idle, so the jump itself is never reached.
    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        match self.shared.get(&jump.target) {
            Some(construct) => self.keep(rewriter, construct.receivers(jump), &jump.values),
            None if jump.target == Label::BODY => {}
            None => return rewriter.get_all(&jump.values),
        }
        let place = rewriter.new.word(place(jump.target, jump.repeats));
        rewriter.new.put(place, self.awaited);
        rewriter.new.break_to(self.idle, &[]);
        Values::new()
    }
}
