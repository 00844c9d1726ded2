//! Typed tree to IR.
//!
//! Every variable is memory, which the back end promotes. A C value is a list of IR values: the lanes of a scalar or a
//! vector, or the [leaves](Records::leaves) of a struct. A struct with too many leaves is a pointer to its bytes,
//! which whoever receives it must copy before anything can change them.

mod arithmetic;
mod expression;
mod jump;
mod memory;
mod statement;

use rustc_hash::FxHashMap;

pub use self::arithmetic::binary_op;
use self::jump::Dispatch;
use self::memory::Address;
use super::records::{Records, lane_type};
use super::typed::{self, Storage, Variable};
use crate::Options;
use crate::diagnostics::Span;
use crate::ir::{self, Builder, Definition, Effect, Label, Op, Root, Value, Values};
use crate::types::Type;

/// What lowering needs to know of the translation unit.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    pub records: &'a Records,
}

/// Lowers a function, and adds the places where it computes in `double` to `doubles`.
pub fn function(context: Context, function: &typed::Function, doubles: &mut Vec<Span>) -> ir::Function {
    let records = context.records;
    let results = scalar_types(records, &function.result);
    let is_indirect = is_indirect(records, &function.result);
    let builder = Builder::new(&function.symbol.name, function.span, if is_indirect { &[] } else { &results });
    let mut lowering = Lowering::new(context, builder);
    lowering.sources = &function.sources;
    lowering.result = is_indirect.then(|| lowering.builder.parameter(ir::Type::Pointer));
    for parameter in &function.parameters {
        let ty = &parameter.object.ty;
        let values: Values = scalar_types(records, ty).into_iter().map(|ty| lowering.builder.parameter(ty)).collect();
        values.iter().for_each(|&value| lowering.builder.name(value, &parameter.name));
        match parameter.storage {
            Storage::Private(number) if self::is_indirect(records, ty) => {
                _ = lowering.variables.insert(number, values[0])
            }
            _ => {
                let address = lowering.variable(parameter);
                lowering.store(address, ty, &values);
            }
        }
    }
    lowering.block(&function.body);
    doubles.append(&mut lowering.doubles);
    lowering.builder.finish()
}

/// The function that a launch runs: it calls the kernel with the launch's arguments.
pub fn entry(context: Context, kernel: &typed::Function) -> ir::Function {
    let mut lowering = Lowering::new(context, Builder::new(&kernel.symbol.name, kernel.span, &[]));
    let mut operands = Vec::new();
    for (position, parameter) in (0..).zip(&kernel.parameters) {
        let (ty, pointer) = (&parameter.object.ty, lowering.builder.address(Root::Argument(position)));
        let values = match ty {
            Type::Pointer(_) | Type::Image(..) => [pointer].into_iter().collect(),
            _ => lowering.load(lowering.aligned(pointer, ty), ty),
        };
        operands.extend(if parameter.may_change.get() { lowering.own(ty, values) } else { values });
    }
    lowering.builder.effect(Effect::Call(kernel.symbol.clone()), &operands, &[]);
    lowering.builder.finish()
}

/// One lane of a constant expression.
pub enum Folded {
    Bits(u64),
    /// So many bytes into a global variable.
    Address(ir::Symbol, i32),
}

/// Evaluates an expression that [may be constant](typed::Expression::may_be_constant). The builder folds as it goes, so
/// an expression means the same at compile time as at run time.
pub fn fold(context: Context, expression: &typed::Expression) -> Option<Vec<Folded>> {
    let mut lowering = Lowering::new(context, Builder::new("", Span::default(), &[]));
    let lanes = lowering.expression(expression);
    let function = lowering.builder.function();
    let lane = |value: Value| {
        let (base, offset) = displacement(function, value);
        match function.definition(base) {
            Definition::Constant(bits) => Some(Folded::Bits(bits.wrapping_add_signed(offset.into()))),
            Definition::Address(root) => match function.root(*root) {
                Root::Global(symbol) => Some(Folded::Address(symbol.clone(), offset)),
                _ => None,
            },
            _ => None,
        }
    };
    lanes.into_iter().map(lane).collect::<Option<Vec<_>>>().filter(|lanes| !lanes.is_empty())
}

/// A value as another one and a constant number of bytes.
fn displacement(function: &ir::Function, value: Value) -> (Value, i32) {
    match function.op(value) {
        Some((Op::Offset(1), &[base, bytes])) => {
            function.constant(bytes).map_or((value, 0), |bytes| (base, bytes as i32))
        }
        _ => (value, 0),
    }
}

struct Lowering<'a> {
    builder: Builder,
    records: &'a Records,
    options: &'a Options,
    /// The address of each private variable that has been met.
    variables: FxHashMap<usize, Value>,
    /// Where to put a result that is returned through memory.
    result: Option<Value>,
    /// What `break` and `continue` leave.
    break_label: Label,
    continue_label: Label,
    /// The old value and the operand of the compound assignment whose formula is being lowered.
    update: [Values; 2],
    sources: &'a [Option<std::ops::RangeInclusive<usize>>],
    /// The variable that holds the mark which a jump is seeking.
    sought: Option<Value>,
    dispatches: Vec<Dispatch>,
    doubles: Vec<Span>,
}

impl<'a> Lowering<'a> {
    fn new(context: Context<'a>, builder: Builder) -> Self {
        Self {
            builder,
            records: context.records,
            options: context.options,
            variables: FxHashMap::default(),
            result: None,
            break_label: Label::BODY,
            continue_label: Label::BODY,
            update: Default::default(),
            sources: &[],
            sought: None,
            dispatches: Vec::new(),
            doubles: Vec::new(),
        }
    }

    fn variable(&mut self, variable: &Variable) -> Address {
        let ty = &variable.object.ty;
        let pointer = match &variable.storage {
            Storage::Global(symbol) => self.builder.address(Root::Global(symbol.clone())),
            Storage::Private(number) => *self
                .variables
                .entry(*number)
                .or_insert_with(|| self.builder.variable(&variable.name, self.records.stride(ty))),
        };
        self.aligned(pointer, ty)
    }
}

/// Whether values of the type are passed as a pointer to their bytes.
fn is_indirect(records: &Records, ty: &Type) -> bool {
    matches!(ty, Type::Record(_)) && records.leaves(ty).is_none()
}

/// The types of the IR values that hold a value of type `ty`.
fn scalar_types(records: &Records, ty: &Type) -> Vec<ir::Type> {
    match records.leaves(ty) {
        Some(leaves) if *ty != Type::Bool => leaves.iter().map(|leaf| leaf.ty).collect(),
        _ => vec![lane_type(ty)],
    }
}
