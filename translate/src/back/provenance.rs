//! Which objects each pointer can point into. Integers and memory carry this too, since pointers pass through both.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::flow::{Flow, Lattice, Solver};
use crate::diagnostics::Diagnostic;
use crate::ir::{Action, Effect, Function, Op, Root, RootId, Statement, Type, Value};

const FOREIGN: &str = "this pointer comes from global memory, an argument's bytes or a plain integer, so the buffer \
                       that it points into is unknown; pass an index instead";

/// A piece of memory that the WGSL declares as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Object {
    /// All the constant tables.
    Constants,
    /// A buffer or an image: its parameter's position or, once the variant is known, its root there.
    Buffer(u32),
    Local(RootId),
    Private(RootId),
}

impl Object {
    /// The upper half of its pointers' bits. That of null is 0.
    pub fn tag(self) -> u32 {
        match self {
            Self::Constants => 1,
            Self::Buffer(number) => 2 + 2 * number,
            Self::Local(root) | Self::Private(root) => 3 + 2 * root.0,
        }
    }
}

/// Where a value may point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Origins {
    /// In order.
    pub objects: SmallVec<Object, 2>,
    /// It may be null, or some other number.
    pub stray: bool,
    /// It may be an address from outside this launch.
    foreign: bool,
}

impl Lattice for Origins {
    fn join(&mut self, other: &Self) {
        for &object in &other.objects {
            if let Err(position) = self.objects.binary_search(&object) {
                self.objects.insert(position, object);
            }
        }
        self.stray |= other.stray;
        self.foreign |= other.foreign;
    }
}

/// The origins of each value of `function`, given the object of each root.
///
/// It refuses a function that goes through a pointer from outside the launch: a GPU's buffers have no addresses.
pub(super) fn provenance(
    function: &Function,
    object_of: impl Fn(RootId) -> Object,
) -> Result<Flow<Origins>, Diagnostic> {
    let only = |object: Object| Origins { objects: SmallVec::from([object]), ..Origins::default() };
    let mut flow = Solver::new(function);
    function.addresses().for_each(|(address, root)| flow.raise(address, &only(object_of(root))));
    if let Some(null) = function.null() {
        flow.raise(null, &Origins { stray: true, ..Origins::default() });
    }
    for settled in [false, true] {
        flow.solve(|flow, statement| Tracer { function, settled }.transfer(flow, statement));
    }
    let mut refusal = None;
    function.body.walk_actions(|action| {
        if matches!(action.effect, Effect::Load(_) | Effect::Store(_) | Effect::Atomic(_))
            && flow[action.operands[0]].foreign
        {
            refusal.get_or_insert(Diagnostic::error(action.span, FOREIGN));
        }
    });
    refusal.map_or(Ok(flow.finish()), Err)
}

/// Whether a function, before any pass, makes pointers in a way that [`provenance`] might refuse: from integers, or from
/// any memory but a variable that holds just one pointer.
pub(crate) fn makes_pointers_from_bits(function: &Function) -> bool {
    let (mut found, mut loaded, mut shared) = (false, FxHashSet::default(), FxHashSet::<Value>::default());
    function.body.walk(&mut |statement| match statement {
        Statement::Let(value) => {
            if let Some((op, operands)) = function.op(*value) {
                found |= op == Op::Bitcast(Type::Pointer) && function.constant(operands[0]).is_none();
                shared.extend(operands);
            }
        }
        Statement::Action(Action { effect, operands, results, .. }) => match effect {
            Effect::Load(_) => loaded.extend((function.ty(results[0]) == Type::Pointer).then_some(operands[0])),
            Effect::Store(_) if function.ty(operands[1]) == Type::Pointer => shared.extend(&operands[1..]),
            _ => shared.extend(operands),
        },
        Statement::Construct(_) => {}
    });
    function.body.walk_jumps(|jump| shared.extend(&jump.values));
    let is_variable = |place: Value| {
        function.as_address(place).is_some_and(|root| matches!(function.root(root), Root::Private { .. }))
    };
    found || loaded.iter().any(|&place| shared.contains(&place) || !is_variable(place))
}

struct Tracer<'a> {
    function: &'a Function,
    /// Objects have spread as far as they go, so a pointer that has none came from outside.
    settled: bool,
}

impl Tracer<'_> {
    fn transfer(&self, flow: &mut Solver<Origins, Object>, statement: &Statement) {
        match statement {
            Statement::Let(value) => match self.function.op(*value) {
                Some((Op::Offset(_), operands)) => flow.pass(operands[0], *value),
                Some((Op::Bitcast(Type::Pointer), &[bits])) => {
                    flow.pass(bits, *value);
                    self.made_from_bits(flow, *value, self.function.constant(bits).is_none());
                }
                Some((op, operands)) if !matches!(op, Op::Image(_)) && self.function.ty(*value) != Type::Bool => {
                    operands.iter().for_each(|&operand| flow.pass(operand, *value));
                }
                _ => {}
            },
            Statement::Action(action) => self.action(flow, action),
            Statement::Construct(_) => {}
        }
    }

    fn action(&self, flow: &mut Solver<Origins, Object>, action: &Action) {
        match action.effect {
            Effect::Load(_) => {
                let (result, is_pointer) = (action.results[0], self.function.ty(action.results[0]) == Type::Pointer);
                for object in flow[action.operands[0]].objects.clone() {
                    match object {
                        Object::Local(_) | Object::Private(_) => flow.load(object, result),
                        _ if !is_pointer => {}
                        Object::Buffer(_) => flow.raise(result, &Origins { foreign: true, ..Default::default() }),
                        Object::Constants => flow.pass(action.operands[0], result),
                    }
                }
                if is_pointer {
                    // What a routine is passed was a pointer all along, if only null.
                    let is_passed = matches!(self.function.root_of(action.operands[0]), Some(Root::Passed { .. }));
                    self.made_from_bits(flow, result, !is_passed && !flow[action.operands[0]].objects.is_empty());
                }
            }
            Effect::Store(_) => {
                for object in flow[action.operands[0]].objects.clone() {
                    if matches!(object, Object::Local(_) | Object::Private(_)) {
                        action.operands[1..].iter().for_each(|&value| flow.store(value, object));
                    }
                }
            }
            _ => {}
        }
    }

    fn made_from_bits(&self, flow: &mut Solver<Origins, Object>, pointer: Value, may_be_address: bool) {
        let foreign = self.settled && may_be_address && flow[pointer].objects.is_empty();
        flow.raise(pointer, &Origins { objects: SmallVec::new(), stray: true, foreign });
    }
}
