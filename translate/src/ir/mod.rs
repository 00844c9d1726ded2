//! The intermediate representation: scalar, structured SSA.
//!
//! A [`Function`] is a tree of [`Region`]s. A value is visible after its definition, in its own region and those nested
//! in it; it leaves a construct only as one of the construct's results. Constants and addresses are visible everywhere.
//! There are no vectors or aggregates: a `float4` is four values, and the back end merges neighbouring memory accesses.
//! Operations are pure and total, so they may be moved and shared freely; all else is an [`Effect`].

mod builder;
mod compose;
mod evaluate;
mod facts;
mod op;
mod simplify;
#[cfg(test)]
mod tests;
mod verify;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::builder::Builder;
pub(crate) use self::evaluate::{evaluate, float_bits, float_value};
pub(crate) use self::facts::Facts;
pub(crate) use self::op::{Access, ArrayId, Atomic, Effect, ImageProperty, Input, Op, Query, Type};
pub(crate) use self::verify::verify;
use crate::diagnostics::Span;

/// A short list of values.
pub(crate) type Values = SmallVec<Value, 4>;

/// Linked functions and variables. It holds every symbol that its functions name, and no function calls itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub functions: FxHashMap<Symbol, Arc<Function>>,
    pub globals: FxHashMap<Symbol, Arc<Global>>,
    /// Floating-point operations may be reordered, as under `-cl-unsafe-math-optimizations`.
    pub unsafe_math: bool,
    /// A product and a sum must round separately, as under `#pragma OPENCL FP_CONTRACT OFF`.
    pub no_contraction: bool,
    /// The device computes `F64` on integers.
    pub emulates_f64: bool,
}

impl Module {
    /// Whether `region` has emulated arithmetic. A driver copies hundreds of instructions for each such operation, so
    /// copies of it are slow to compile, and save nothing that counts.
    pub fn emulates_in(&self, function: &Function, region: &Region) -> bool {
        use Op::*;
        let computes = |statement: &Statement| match statement {
            Statement::Let(value) => matches!(
                function.op(*value),
                Some((FloatAdd | FloatSub | FloatMul | FloatDiv | Sqrt | MultiplyAdd | FusedMultiplyAdd, _))
            ),
            Statement::Action(action) => matches!(action.effect, Effect::Call(_)),
            Statement::Construct(_) => false,
        };
        let mut found = false;
        if self.emulates_f64 {
            region.walk(&mut |it| found |= computes(it) && it.results().iter().any(|&v| function.ty(v) == Type::F64));
        }
        found
    }
}

/// The name of a function or a [`Global`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    /// Its name in the source.
    pub name: Arc<str>,
    /// Tells apart private symbols of one name; 0 for a symbol that all units share.
    pub scope: u64,
}

impl Symbol {
    /// A symbol that all units share.
    pub fn external(name: &str) -> Self {
        Self { name: name.into(), scope: 0 }
    }
}

/// A variable that outlives a call.
#[derive(Clone, Debug)]
pub(crate) enum Global {
    /// Bytes that the work-items of a group share.
    Local { bytes: u32 },
    /// Bytes that never change.
    Constant { bytes: Vec<u8>, pointers: Vec<Relocation> },
}

/// A pointer among a constant's bytes.
#[derive(Clone, Debug)]
pub(crate) struct Relocation {
    /// Where its 8 bytes are.
    pub at: u32,
    /// It points `offset` bytes into `target`.
    pub target: Symbol,
    pub offset: i32,
}

/// An object that pointers point into. Each starts at a multiple of 16 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    /// Memory of one call of the function, whose contents start undefined.
    Private { name: Arc<str>, bytes: u32 },
    /// A variable of the module.
    Global(Symbol),
    /// The kernel's argument at this position: the buffer, local memory or image that it names; or, for an argument
    /// passed by value, its bytes, which are only ever loaded. A sampler's bytes are one `I32` of `CLK_` flags.
    Argument(u32),
    /// Eight private bytes that carry one value to or from a routine. Its results are numbered after its parameters.
    Passed { routine: Symbol, position: usize },
    /// A word of local memory, through which a group in lockstep decides whether a loop goes on.
    Ballot,
}

/// The position of a root in [`Function::roots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RootId(pub u32);

/// One scalar. It means something only in the function that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);

impl Value {
    /// Its position in [`Function::values`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The name of a construct, which jumps refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(u32);

impl Label {
    /// A function's body. To break out of it is to return.
    pub const BODY: Self = Self(0);

    /// A number below [`Function::labels`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function. A kernel's entry has no parameters: it reaches its arguments through [`Root::Argument`].
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: Arc<str>,
    pub span: Span,
    pub parameters: Vec<Value>,
    pub results: Vec<Type>,
    pub body: Region,
    pub values: Vec<ValueData>,
    pub roots: Vec<Root>,
    /// Each function that it calls, once, with the place of the first call.
    pub callees: Vec<(Symbol, Span)>,
    /// How many labels it has.
    pub labels: usize,
}

/// What a function knows of a value.
#[derive(Clone, Debug)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    pub facts: Facts,
    /// The source's variable that holds it.
    pub name: Option<Arc<str>>,
}

/// Where a value comes from.
#[derive(Clone, Debug)]
pub(crate) enum Definition {
    /// These bits, zero-extended. The only constant pointer is null.
    Constant(u64),
    /// The start of a root.
    Address(RootId),
    /// An operation, computed at its [`Statement::Let`].
    Op(Op, Values),
    /// A parameter of the function or of a loop, or a result of an effect or a construct.
    Produced,
}

/// Statements in order, and then a jump.
#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub statements: Vec<Statement>,
    /// `None` if the last statement never completes.
    pub exit: Option<Jump>,
}

/// Leaves the enclosing construct `target`, or starts its next iteration.
#[derive(Clone, Debug)]
pub(crate) struct Jump {
    pub target: Label,
    /// The target is a loop, and `values` are its next parameters rather than its results.
    pub repeats: bool,
    pub values: Values,
}

/// One step of a region.
#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// Computes an operation.
    Let(Value),
    Action(Action),
    Construct(Box<Construct>),
}

/// An effect with its operands.
#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub effect: Effect,
    pub operands: Values,
    pub results: Values,
    pub span: Span,
}

/// Control flow. Its results are the values of the jump that leaves it.
#[derive(Clone, Debug)]
pub(crate) struct Construct {
    pub label: Label,
    pub kind: ConstructKind,
    /// One region; or two for an `if`, the first for a true condition.
    pub regions: Vec<Region>,
    pub results: Values,
}

/// How a construct enters its regions.
#[derive(Clone, Debug)]
pub(crate) enum ConstructKind {
    Block,
    If(Value),
    Loop {
        parameters: Values,
        initial: Values,
        unroll: Unroll,
    },
    /// It is entered at each [`Effect::Run`] of its name, and not where it stands, which is at the top of the body.
    /// It holds no barrier, and only the end of its region leaves it.
    Routine(Symbol),
}

/// What the source says about unrolling a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Unroll {
    #[default]
    Unstated,
    Wanted,
    Unwanted,
    /// The back end made the loop, to run several iterations of another at a time. It always ends.
    Batched,
}

impl Function {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn definition(&self, value: Value) -> &Definition {
        &self.values[value.index()].definition
    }

    pub fn facts(&self, value: Value) -> Facts {
        self.values[value.index()].facts
    }

    pub fn root(&self, root: RootId) -> &Root {
        &self.roots[root.0 as usize]
    }

    /// The bits of a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.definition(value) {
            Definition::Constant(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The operation that computes a value, and its operands.
    pub fn op(&self, value: Value) -> Option<(Op, &[Value])> {
        match self.definition(value) {
            Definition::Op(op, operands) => Some((*op, operands)),
            _ => None,
        }
    }

    /// Whether a value is an operation that costs less than a branch around it.
    pub fn is_cheap(&self, value: Value) -> bool {
        use Op::*;
        self.op(value).is_some_and(|(op, operands)| {
            let slow = matches!(op, SignedDiv | UnsignedDiv | SignedRem | UnsignedRem | FloatDiv | Sqrt);
            let wide = operands.iter().any(|&operand| self.ty(operand) == Type::F64);
            !(slow || wide || matches!(op, FusedMultiplyAdd | Native(_) | Prelude(..)))
        })
    }

    /// A pointer as another pointer and a constant number of bytes after it.
    pub fn split_offset(&self, pointer: Value) -> (Value, i32) {
        match self.op(pointer) {
            Some((Op::Offset(1), &[base, bytes])) => self.constant(bytes).map_or((pointer, 0), |at| (base, at as i32)),
            _ => (pointer, 0),
        }
    }

    /// The root that a pointer is the start of.
    pub fn as_address(&self, pointer: Value) -> Option<RootId> {
        match self.definition(pointer) {
            Definition::Address(root) => Some(*root),
            _ => None,
        }
    }

    /// The pointer that `pointer` is an offset from, in any number of steps.
    pub fn base(&self, mut pointer: Value) -> Value {
        while let Some((Op::Offset(_), &[inner, _])) = self.op(pointer) {
            pointer = inner;
        }
        pointer
    }

    /// The root that a pointer is an offset into, if that takes no data flow to see.
    pub fn root_of(&self, pointer: Value) -> Option<&Root> {
        self.as_address(self.base(pointer)).map(|root| self.root(root))
    }

    /// The addresses of its roots.
    pub fn addresses(&self) -> impl Iterator<Item = (Value, RootId)> {
        (0..self.values.len() as u32).filter_map(|index| Some((Value(index), self.as_address(Value(index))?)))
    }

    /// Its null pointer, if it has one.
    pub fn null(&self) -> Option<Value> {
        let is_null = |data: &ValueData| data.ty == Type::Pointer && matches!(data.definition, Definition::Constant(_));
        self.values.iter().position(is_null).map(|index| Value(index as u32))
    }

    /// The variables of the module that it names.
    pub fn globals(&self) -> impl Iterator<Item = &Symbol> {
        self.roots.iter().filter_map(|root| match root {
            Root::Global(symbol) => Some(symbol),
            _ => None,
        })
    }

    pub fn has_routines(&self) -> bool {
        self.body.statements.iter().any(|statement| matches!(statement, Statement::Construct(it) if it.is_routine()))
    }

    /// A label that no construct has.
    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels as u32 - 1)
    }
}

impl Statement {
    pub fn is_barrier(&self) -> bool {
        matches!(self, Self::Action(Action { effect: Effect::Barrier { .. }, .. }))
    }

    /// The values that it makes visible after it.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(value) => std::slice::from_ref(value),
            Self::Action(action) => &action.results,
            Self::Construct(construct) => &construct.results,
        }
    }
}

impl Construct {
    pub fn is_loop(&self) -> bool {
        matches!(self.kind, ConstructKind::Loop { .. })
    }

    pub fn is_routine(&self) -> bool {
        matches!(self.kind, ConstructKind::Routine(_))
    }

    /// What it takes as it is entered: a condition, or the first parameters of a loop.
    pub fn operands(&self) -> &[Value] {
        match &self.kind {
            ConstructKind::If(condition) => std::slice::from_ref(condition),
            ConstructKind::Loop { initial, .. } => initial,
            ConstructKind::Block | ConstructKind::Routine(_) => &[],
        }
    }

    /// The parameters of a loop; other constructs have none.
    pub fn parameters(&self) -> &[Value] {
        match &self.kind {
            ConstructKind::Loop { parameters, .. } => parameters,
            _ => &[],
        }
    }

    /// What a jump to it sets.
    pub fn receivers(&self, jump: &Jump) -> &[Value] {
        if jump.repeats { self.parameters() } else { &self.results }
    }
}

impl Drop for Function {
    /// Without recursion, since a program is dropped on its user's stack.
    fn drop(&mut self) {
        let mut regions = vec![std::mem::take(&mut self.body)];
        while let Some(region) = regions.pop() {
            for statement in region.statements {
                if let Statement::Construct(construct) = statement {
                    regions.extend(construct.regions);
                }
            }
        }
    }
}

impl Region {
    /// Visits every statement in order, a construct before its contents.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            visit(statement);
            if let Statement::Construct(construct) = statement {
                construct.regions.iter().for_each(|region| region.walk(visit));
            }
        }
    }

    /// Visits every action in order.
    pub fn walk_actions<'a>(&'a self, mut visit: impl FnMut(&'a Action)) {
        self.walk(&mut |statement| {
            if let Statement::Action(action) = statement {
                visit(action);
            }
        });
    }

    /// Visits every construct, the outer ones first.
    pub fn walk_constructs<'a>(&'a self, mut visit: impl FnMut(&'a Construct)) {
        self.walk(&mut |statement| {
            if let Statement::Construct(construct) = statement {
                visit(construct);
            }
        });
    }

    /// Visits every jump.
    pub fn walk_jumps<'a>(&'a self, mut visit: impl FnMut(&'a Jump)) {
        self.walk_constructs(|construct| {
            construct.regions.iter().filter_map(|region| region.exit.as_ref()).for_each(&mut visit);
        });
        self.exit.iter().for_each(visit);
    }

    /// The function or routine of each call in it, in order.
    pub fn calls(&self) -> Vec<&Symbol> {
        let mut calls = Vec::new();
        self.walk_actions(|action| {
            if let Effect::Call(symbol) | Effect::Run(symbol) = &action.effect {
                calls.push(symbol);
            }
        });
        calls
    }

    pub fn has_barrier(&self) -> bool {
        let mut found = false;
        self.walk(&mut |statement| found |= statement.is_barrier());
        found
    }

    /// How many statements it holds at any depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }
}
