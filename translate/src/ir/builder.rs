//! Builds a function in source order. It folds constants, simplifies and shares operations as it goes.
//!
//! Constructs are opened by `begin_*` and closed by [`end`](Builder::end). After a jump, and until its region ends,
//! whatever is built is dropped, so a caller need not care whether code can be reached.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Action, Construct, ConstructKind, Definition, Effect, Facts, Function, Jump, Label, Op, Region, Root, RootId,
    Statement, Symbol, Type, Unroll, Value, ValueData, Values, evaluate, float_bits,
};
use crate::diagnostics::Span;

/// The most operations that are computed needlessly in order to turn an `if` into selects.
const MAX_SPECULATED: usize = 4;

/// A function under construction.
pub(crate) struct Builder {
    function: Function,
    /// The open constructs, the body first.
    frames: Vec<Frame>,
    /// The operations whose values are visible here, and the order in which they were made.
    visible: FxHashMap<(Op, Values), Value>,
    visible_order: Vec<(Op, Values)>,
    constants: FxHashMap<(Type, u64), Value>,
    shared_roots: FxHashMap<Root, Value>,
    callees: FxHashSet<Symbol>,
    span: Span,
    /// How many simplifications are in progress.
    pub(super) depth: u32,
}

/// An open construct.
struct Frame {
    label: Label,
    kind: ConstructKind,
    finished: Vec<Region>,
    current: Region,
    entered: bool,
    reachable: bool,
    /// How many values, and how many visible operations, there were when it began.
    outer_values: usize,
    outer_visible: usize,
    /// The reachable jumps that leave it, and what they carry.
    breaks: usize,
    arrivals: Vec<Arrival>,
}

/// What the jumps out of a construct give for one result.
struct Arrival {
    first: Value,
    all_same: bool,
    facts: Facts,
}

impl Builder {
    /// Starts a function that returns values of the types `results`.
    pub fn new(name: &str, span: Span, results: &[Type]) -> Self {
        let function = Function {
            name: name.into(),
            span,
            parameters: Vec::new(),
            results: results.to_vec(),
            body: Region::default(),
            values: Vec::new(),
            roots: Vec::new(),
            callees: Vec::new(),
            labels: 0,
        };
        let mut builder = Self {
            function,
            frames: Vec::new(),
            visible: FxHashMap::default(),
            visible_order: Vec::new(),
            constants: FxHashMap::default(),
            shared_roots: FxHashMap::default(),
            callees: FxHashSet::default(),
            span,
            depth: 0,
        };
        builder.begin(ConstructKind::Block);
        builder
    }

    /// The function. If its end can be reached, it returns zeros there.
    pub fn finish(mut self) -> Function {
        debug_assert_eq!(self.frames.len(), 1, "a construct is still open");
        self.return_zeros();
        self.function.body = std::mem::take(&mut self.top().current);
        self.function
    }

    /// The values and roots made so far.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Sets the place in the source that the following effects are blamed on.
    pub fn set_span(&mut self, span: Span) {
        self.span = span;
    }

    /// Suggests a name for a value that has none.
    pub fn name(&mut self, value: Value, name: &Arc<str>) {
        self.function.values[value.index()].name.get_or_insert_with(|| name.clone());
    }

    /// Records what is known of a loop's parameter in every iteration.
    pub fn assume(&mut self, parameter: Value, facts: Facts) {
        self.function.values[parameter.index()].facts = facts;
    }

    /// Adds a parameter to the function.
    pub fn parameter(&mut self, ty: Type) -> Value {
        let value = self.produced(ty);
        self.function.parameters.push(value);
        value
    }

    /// The constant with these bits, less any that the type lacks. A `Pointer` of 0 is null.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        if let Some(&value) = self.constants.get(&(ty, bits)) {
            return value;
        }
        let value = self.define(ty, Definition::Constant(bits), Facts::exactly(bits));
        self.constants.insert((ty, bits), value);
        value
    }

    /// A zero of each type.
    pub fn zeros(&mut self, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.constant(ty, 0)).collect()
    }

    /// An `I32` constant.
    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    /// The float constant nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, float_bits(ty, value))
    }

    /// A pointer to new private memory. It is visible in the whole function, and costs nothing unless it is indexed at
    /// run time.
    pub fn variable(&mut self, name: &str, bytes: u32) -> Value {
        self.address(Root::Private { name: name.into(), bytes })
    }

    /// A pointer to the start of a root. A private root is a new one each time.
    pub fn address(&mut self, root: Root) -> Value {
        if let Some(&value) = self.shared_roots.get(&root) {
            return value;
        }
        let id = RootId(self.function.roots.len() as u32);
        let value = self.define(Type::Pointer, Definition::Address(id), Facts::any(Type::Pointer));
        if !matches!(root, Root::Private { .. }) {
            self.shared_roots.insert(root.clone(), value);
        }
        self.function.roots.push(root);
        value
    }

    /// The result of an operation.
    pub fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        let function = &self.function;
        let ty = op.result(|index| function.ty(operands[index]));
        let known: Option<smallvec::SmallVec<u64, 4>> = operands.iter().map(|&v| function.constant(v)).collect();
        if let Some(bits) = known.and_then(|known| evaluate(op, function.ty(*operands.first()?), &known)) {
            return self.constant(ty, bits);
        }
        let mut operands = Values::from(operands);
        let rank = |value: Value| (function.constant(value).is_some(), value);
        if op.commutes() && rank(operands[0]) > rank(operands[1]) {
            operands.swap(0, 1);
        }
        let key = (op, operands);
        if let Some(&value) = self.visible.get(&key) {
            return value;
        }
        let value = self.simplify(op, ty, &key.1).unwrap_or_else(|| self.compute(op, ty, &key.1));
        if self.is_reachable() {
            self.visible.insert(key.clone(), value);
            self.visible_order.push(key);
        }
        value
    }

    fn compute(&mut self, op: Op, ty: Type, operands: &Values) -> Value {
        let operand = |index: usize| operands.get(index).map_or(Facts::any(ty), |&value| self.function.facts(value));
        let facts = Facts::of(op, ty, operand, operands.get(1).and_then(|&value| self.function.constant(value)));
        if facts.max == 0 {
            return self.constant(ty, 0);
        }
        let value = self.define(ty, Definition::Op(op, operands.clone()), facts);
        self.push(Statement::Let(value));
        value
    }

    /// An operation whose second operand is a constant.
    pub fn op_with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let shifts = matches!(op, Op::ShiftLeft | Op::SignedShiftRight | Op::UnsignedShiftRight);
        let constant = self.constant(if shifts { Type::I32 } else { self.ty(value) }, bits);
        self.op(op, &[value, constant])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, &[condition, if_true, if_false])
    }

    /// Performs an effect that gives values of the types `results`.
    pub fn effect(&mut self, effect: Effect, operands: &[Value], results: &[Type]) -> Values {
        if let Effect::Call(symbol) = &effect
            && self.is_reachable()
            && self.callees.insert(symbol.clone())
        {
            self.function.callees.push((symbol.clone(), self.span));
        }
        let results: Values = results.iter().map(|&ty| self.produced(ty)).collect();
        let action = Action { effect, operands: operands.into(), results: results.clone(), span: self.span };
        self.push(Statement::Action(action));
        results
    }

    /// Opens a block, whose only purpose is to be broken out of.
    pub fn begin_block(&mut self) -> Label {
        self.begin(ConstructKind::Block)
    }

    /// Opens the region for a true `condition`.
    pub fn begin_if(&mut self, condition: Value) -> Label {
        self.begin(ConstructKind::If(condition))
    }

    /// Closes the region for a true condition, and opens the other.
    pub fn begin_else(&mut self) {
        self.close_region();
        let outer = self.top().outer_visible;
        self.hide_from(outer);
    }

    /// Opens a loop, and gives its parameters, which start as `initial`. Reaching its end repeats it.
    ///
    /// A loop can be unrolled if that is its only way to repeat: lower C's `continue` as a break from an inner block.
    pub fn begin_loop(&mut self, initial: &[Value], unroll: Unroll) -> (Label, Values) {
        let outer_values = self.function.values.len();
        let parameters: Values = initial.iter().map(|&value| self.produced(self.ty(value))).collect();
        let label = self.begin(ConstructKind::Loop { parameters: parameters.clone(), initial: initial.into(), unroll });
        self.top().outer_values = outer_values;
        (label, parameters)
    }

    /// Opens a routine.
    pub fn begin_routine(&mut self, name: &Symbol) -> Label {
        self.begin(ConstructKind::Routine(name.clone()))
    }

    /// Leaves an open construct, with its results. Leaving [`Label::BODY`] returns.
    pub fn break_to(&mut self, target: Label, values: &[Value]) {
        let reachable = self.is_reachable();
        let frame = self.frames.iter_mut().rfind(|frame| frame.label == target).expect("the target is open");
        let facts = |value: Value| self.function.facts(value);
        if frame.breaks == 0 && (reachable || frame.arrivals.is_empty()) {
            frame.arrivals = values.iter().map(|&v| Arrival { first: v, all_same: true, facts: facts(v) }).collect();
        } else if reachable {
            for (arrival, &value) in frame.arrivals.iter_mut().zip(values) {
                arrival.all_same &= arrival.first == value;
                arrival.facts = arrival.facts.either(facts(value));
            }
        }
        frame.breaks += usize::from(reachable);
        self.exit(Some(Jump { target, repeats: false, values: values.into() }));
    }

    /// Returns from the function, with zero for each result.
    pub fn return_zeros(&mut self) {
        let zeros = self.zeros(&self.function.results.clone());
        self.break_to(Label::BODY, &zeros);
    }

    /// Leaves an open construct if `condition` holds.
    pub fn break_if(&mut self, condition: Value, target: Label, values: &[Value]) {
        self.begin_if(condition);
        self.break_to(target, values);
        self.end();
    }

    /// Starts the next iteration of an open loop, with its parameters.
    pub fn continue_to(&mut self, target: Label, values: &[Value]) {
        self.exit(Some(Jump { target, repeats: true, values: values.into() }));
    }

    /// Whether what is built next can ever run.
    pub fn is_reachable(&self) -> bool {
        self.frames.last().is_none_or(|frame| frame.reachable)
    }

    /// Closes the innermost construct and gives its results. With results, every path must end in a jump.
    pub fn end(&mut self) -> Values {
        self.close_region();
        if matches!(self.top().kind, ConstructKind::If(_)) && self.top().finished.len() == 1 {
            self.close_region();
        }
        let mut frame = self.frames.pop().expect("a construct is open");
        let label = frame.label;
        let leaves = |region: &Region| region.exit.as_ref().is_some_and(|jump| jump.target == label && !jump.repeats);
        match frame.kind {
            ConstructKind::Block if frame.breaks == usize::from(leaves(&frame.finished[0])) => {
                let region = frame.finished.remove(0);
                self.top().current.statements.extend(region.statements);
                if frame.breaks == 0 {
                    self.exit(region.exit);
                }
                return frame.arrivals.iter().map(|arrival| arrival.first).collect();
            }
            ConstructKind::If(condition) if frame.finished.iter().all(leaves) && self.are_cheap(&frame.finished) => {
                self.hide_from(frame.outer_visible);
                let mut sides = Vec::new();
                for region in frame.finished {
                    self.top().current.statements.extend(region.statements);
                    sides.extend(region.exit.map(|jump| jump.values));
                }
                return sides[0].iter().zip(&sides[1]).map(|(&a, &b)| self.select(condition, a, b)).collect();
            }
            _ => self.hide_from(frame.outer_visible),
        }
        let (mut results, mut best) = (Values::new(), Values::new());
        for Arrival { first, all_same, facts } in frame.arrivals {
            let result = self.define(self.ty(first), Definition::Produced, facts);
            let anywhere = matches!(self.function.definition(first), Definition::Constant(_) | Definition::Address(_));
            results.push(result);
            best.push(if all_same && (anywhere || first.index() < frame.outer_values) { first } else { result });
        }
        let construct = Construct { label, kind: frame.kind, regions: frame.finished, results };
        let completes = frame.breaks > 0 || construct.is_routine();
        self.push(Statement::Construct(Box::new(construct)));
        if !completes {
            self.exit(None);
        }
        best
    }

    fn are_cheap(&self, regions: &[Region]) -> bool {
        let is_cheap = |statement: &Statement| matches!(statement, Statement::Let(it) if self.function.is_cheap(*it));
        let mut statements = regions.iter().flat_map(|region| &region.statements);
        statements.by_ref().take(MAX_SPECULATED).all(is_cheap) && statements.next().is_none()
    }

    fn begin(&mut self, kind: ConstructKind) -> Label {
        let label = self.function.new_label();
        let entered = self.is_reachable();
        self.frames.push(Frame {
            label,
            kind,
            finished: Vec::new(),
            current: Region::default(),
            entered,
            reachable: entered,
            outer_values: self.function.values.len(),
            outer_visible: self.visible_order.len(),
            breaks: 0,
            arrivals: Vec::new(),
        });
        label
    }

    fn close_region(&mut self) {
        let label = self.top().label;
        match &self.top().kind {
            ConstructKind::Loop { parameters, .. } => {
                let parameters = parameters.clone();
                self.continue_to(label, &parameters);
            }
            _ => self.break_to(label, &[]),
        }
        let frame = self.top();
        frame.finished.push(std::mem::take(&mut frame.current));
        frame.reachable = frame.entered;
    }

    fn hide_from(&mut self, position: usize) {
        for key in self.visible_order.drain(position..) {
            self.visible.remove(&key);
        }
    }

    fn exit(&mut self, jump: Option<Jump>) {
        let frame = self.top();
        if std::mem::take(&mut frame.reachable) {
            frame.current.exit = jump;
        }
    }

    fn push(&mut self, statement: Statement) {
        let frame = self.top();
        if frame.reachable {
            frame.current.statements.push(statement);
        }
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the body is open")
    }

    fn produced(&mut self, ty: Type) -> Value {
        self.define(ty, Definition::Produced, Facts::any(ty))
    }

    fn define(&mut self, ty: Type, definition: Definition, facts: Facts) -> Value {
        self.function.values.push(ValueData { ty, definition, facts, name: None });
        Value(self.function.values.len() as u32 - 1)
    }
}
