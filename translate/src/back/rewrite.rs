//! The frame of nearly every pass: copy a function through the builder, changing some statements on the way.
//!
//! The builder folds and shares operations, and the copy skips branches that are never taken, so each pass also cleans
//! up after itself and takes time in proportion to what it reads and writes.

use super::optimise::next_values;
use super::sweep::sweep;
use crate::ir::{
    Action, Builder, Construct, ConstructKind, Definition, Facts, Function, Jump, Label, Op, Region, Statement, Type,
    Value, Values,
};

/// What a pass changes. By default it changes nothing.
pub(super) trait Pass: Sized {
    /// The type that stands for `ty` in the copy.
    fn retype(ty: Type) -> Type {
        ty
    }

    /// Runs before the body is copied.
    fn prologue(&mut self, _: &mut Rewriter) {}

    fn body(&mut self, rewriter: &mut Rewriter) {
        rewriter.region(self, &rewriter.old.body);
    }

    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        rewriter.copy_operation(value);
    }

    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        rewriter.copy_action(action);
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        rewriter.copy_construct(self, construct);
    }

    /// Runs as the region at a position in a construct opens, after a loop has received its parameters.
    fn enter(&mut self, _: &Construct, _position: usize) {}

    /// The new values that a jump carries. Entering a loop counts as a jump that repeats it.
    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        rewriter.get_all(&jump.values)
    }

    /// Takes what was sent to `target`, whose parameters or results are `old`.
    fn receive(&mut self, rewriter: &mut Rewriter, _target: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
    }
}

/// The pass that changes nothing.
pub(super) struct Verbatim;

impl Pass for Verbatim {}

/// A copy of `old` as `pass` changes it, without dead code.
pub(super) fn rewrite<P: Pass>(old: &Function, pass: &mut P) -> Function {
    let results: Vec<Type> = old.results.iter().map(|&ty| P::retype(ty)).collect();
    let mut new = Builder::new(&old.name, old.span, &results);
    let mut rewriter = Rewriter::new(old, &mut new, Label::BODY);
    rewriter.retype = P::retype;
    for &parameter in &old.parameters {
        let copy = rewriter.new.parameter(P::retype(old.ty(parameter)));
        rewriter.set(parameter, copy);
    }
    pass.prologue(&mut rewriter);
    pass.body(&mut rewriter);
    let mut function = new.finish();
    sweep(&mut function);
    debug_assert_eq!(crate::ir::verify(&function), Ok(()), "after {}", std::any::type_name::<P>());
    function
}

/// Builds a copy of the body of `function`, given its arguments, and gives its results.
pub(super) fn splice(builder: &mut Builder, function: &Function, arguments: &[Value]) -> Values {
    let body = builder.begin_block();
    let mut rewriter = Rewriter::new(function, builder, body);
    rewriter.set_all(&function.parameters, arguments);
    rewriter.region(&mut Verbatim, &function.body);
    builder.end()
}

/// What holds of a loop's parameter: a counter is a multiple of whatever divides its start and its step.
fn counter_facts(function: &Function, parameter: Value, start: Value, next: Option<&Value>) -> Facts {
    let zeros = match next.and_then(|&next| function.op(next)) {
        Some((Op::Add, &[counter, step] | &[step, counter])) if counter == parameter => {
            function.facts(start).either(function.facts(step)).trailing_zeros()
        }
        _ => 0,
    };
    Facts::any(function.ty(parameter)).multiple_of(zeros)
}

/// A copy in progress.
pub(super) struct Rewriter<'a> {
    pub old: &'a Function,
    pub new: &'a mut Builder,
    values: Vec<Option<Value>>,
    labels: Vec<Label>,
    retype: fn(Type) -> Type,
}

impl<'a> Rewriter<'a> {
    /// A copy into `new` in which returning leaves the construct `body`.
    fn new(old: &'a Function, new: &'a mut Builder, body: Label) -> Self {
        Self { old, new, values: vec![None; old.values.len()], labels: vec![body; old.labels], retype: |ty| ty }
    }

    /// The new value for an old one.
    pub fn get(&mut self, value: Value) -> Value {
        if let Some(copy) = self.values[value.index()] {
            return copy;
        }
        let copy = match self.old.definition(value) {
            Definition::Constant(bits) => self.new.constant((self.retype)(self.old.ty(value)), *bits),
            Definition::Address(root) => self.new.address(self.old.root(*root).clone()),
            definition => unreachable!("{definition:?} is used before it is copied"),
        };
        self.values[value.index()] = Some(copy);
        copy
    }

    pub fn get_all(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Makes `new` stand for `old`, and passes on its name.
    pub fn set(&mut self, old: Value, new: Value) {
        if let Some(name) = &self.old.values[old.index()].name {
            self.new.name(new, name);
        }
        self.values[old.index()] = Some(new);
    }

    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// Makes jumps to the old construct go to the new one.
    pub fn redirect(&mut self, old: Label, new: Label) {
        self.labels[old.index()] = new;
    }

    /// The new construct for an old one.
    pub fn label(&self, old: Label) -> Label {
        self.labels[old.index()]
    }

    pub fn copy_operation(&mut self, value: Value) {
        let (op, operands) = self.old.op(value).expect("a let names an operation");
        let operands = self.get_all(operands);
        let copy = self.new.op(op, &operands);
        self.set(value, copy);
    }

    pub fn copy_action(&mut self, action: &Action) {
        let operands = self.get_all(&action.operands);
        self.copy_action_with(action, &operands);
    }

    /// Copies an action, given its new operands.
    pub fn copy_action_with(&mut self, action: &Action, operands: &[Value]) {
        let types: smallvec::SmallVec<Type, 4> =
            action.results.iter().map(|&v| (self.retype)(self.old.ty(v))).collect();
        let results = self.new.effect(action.effect.clone(), operands, &types);
        self.set_all(&action.results, &results);
    }

    pub fn copy_construct(&mut self, pass: &mut impl Pass, construct: &Construct) {
        let mut positions = 0..construct.regions.len();
        let label = match &construct.kind {
            ConstructKind::Block => self.new.begin_block(),
            ConstructKind::Routine(name) => self.new.begin_routine(name),
            ConstructKind::If(condition) => {
                let condition = self.get(*condition);
                match self.new.function().constant(condition) {
                    Some(holds) => {
                        positions = if holds != 0 { 0..1 } else { 1..2 };
                        self.new.begin_block()
                    }
                    None => self.new.begin_if(condition),
                }
            }
            ConstructKind::Loop { parameters, initial, unroll } => {
                let entry = Jump { target: construct.label, repeats: true, values: initial.clone() };
                let initial = pass.send(self, &entry);
                let (label, copies) = self.new.begin_loop(&initial, *unroll);
                self.redirect(construct.label, label);
                pass.receive(self, construct.label, parameters, &copies);
                let next = next_values(construct).unwrap_or_default();
                for (position, &parameter) in
                    parameters.iter().enumerate().filter(|(_, v)| self.old.ty(**v).is_integer())
                {
                    let copy = self.get(parameter);
                    self.new
                        .assume(copy, counter_facts(self.old, parameter, entry.values[position], next.get(position)));
                }
                label
            }
        };
        self.redirect(construct.label, label);
        for position in positions.clone() {
            if position > positions.start {
                self.new.begin_else();
            }
            pass.enter(construct, position);
            self.region(pass, &construct.regions[position]);
        }
        self.end(pass, construct);
    }

    /// Closes the new construct that stands for `construct`.
    pub fn end(&mut self, pass: &mut impl Pass, construct: &Construct) {
        let results = self.new.end();
        if self.new.is_reachable() {
            pass.receive(self, construct.label, &construct.results, &results);
        }
    }

    pub fn region(&mut self, pass: &mut impl Pass, region: &Region) {
        self.statements(pass, &region.statements);
        match &region.exit {
            _ if !self.new.is_reachable() => {}
            Some(jump) => {
                let (values, target) = (pass.send(self, jump), self.label(jump.target));
                if jump.repeats { self.new.continue_to(target, &values) } else { self.new.break_to(target, &values) }
            }
            // The pass has given a loop its first way out.
            None => self.new.return_zeros(),
        }
    }

    pub fn statements(&mut self, pass: &mut impl Pass, statements: &[Statement]) {
        for statement in statements {
            match statement {
                _ if !self.new.is_reachable() => return,
                Statement::Let(value) => pass.operation(self, *value),
                Statement::Construct(construct) => pass.construct(self, construct),
                Statement::Action(action) => {
                    // The library has no place in the source, so its faults go to the last place that has one.
                    if action.span != Default::default() {
                        self.new.set_span(action.span);
                    }
                    pass.action(self, action);
                }
            }
        }
    }
}
