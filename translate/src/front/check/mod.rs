//! Syntax tree to typed tree: resolves names, applies the typing rules of C99 and OpenCL C, and reports what breaks them.
//!
//! An error abandons one statement or one declarator. The names that it would have declared are remembered, so that
//! their uses raise no further errors. Where compilers in wide use only warn, so does this.

mod call;
mod conversion;
mod declaration;
mod expression;
mod function;
mod initializer;
mod operator;
mod place;
mod record;
mod statement;
mod types;

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use self::function::{FunctionType, Prototype};
use self::statement::Body;
use super::lower::{self, Folded};
use super::names::{Names, Scopes, Symbol};
use super::records::Records;
use super::typed::{self, Expression, Lanes, Operation, Variable};
use super::{Outcome, Reported, Session, ast};
use crate::diagnostics::{Diagnostic, Span};
use crate::image::ImageKind;
use crate::ir;
use crate::signature::{Access, Scalar};
use crate::types::{Qualified, RecordId, SCALARS, Space, Type, image_name, is_signed};

/// Checks a unit. The result means something only if the log has no errors.
pub fn unit(session: &mut Session, syntax: &ast::Unit) -> typed::Unit {
    let defined = syntax.items.iter().filter_map(|item| match item {
        ast::Item::Function(_, declarator, _) => declarator.name,
        ast::Item::Declaration(_) => None,
    });
    let mut checker = Checker {
        session,
        names: Scopes::new(),
        tags: Scopes::new(),
        failed_names: syntax.skipped_names.iter().copied().collect(),
        defined_functions: defined.collect(),
        prototypes: Vec::new(),
        functions: FxHashMap::default(),
        global_positions: FxHashMap::default(),
        strings: FxHashMap::default(),
        repeats: 0,
        body: None,
        unit: typed::Unit { records: Records::default(), functions: Vec::new(), globals: Vec::new() },
    };
    checker.predefine();
    // The program's own file scope lies inside the predefined one, so it may declare `uint` again.
    checker.scoped(|checker| {
        for item in &syntax.items {
            match item {
                _ if checker.session.log.is_full() => break,
                ast::Item::Declaration(declaration) => checker.declaration(declaration, &mut Vec::new()),
                ast::Item::Function(specifiers, declarator, body) => {
                    let outcome = checker.definition(specifiers, declarator, body);
                    checker.note_failure(outcome, declarator.name);
                }
            }
        }
    });
    checker.unit
}

/// The typedef names that every program starts with.
pub fn predefined_types(names: &mut Names) -> Vec<(Symbol, Type)> {
    use ImageKind::*;
    let numbers = SCALARS.into_iter().flat_map(|scalar| [1, 2, 3, 4, 8, 16].map(|lanes| Type::numeric(scalar, lanes)));
    let mut types: Vec<_> = numbers.map(|ty| (names.intern(&ty.to_string()), ty)).collect();
    types.retain(|(name, _)| !name.is_keyword());
    let images =
        [D1, D1Buffer, D1Array, D2, D2Array, D3].map(|kind| (image_name(kind), Type::Image(kind, Access::Read)));
    let others = [
        ("bool", Type::Bool),
        ("_Bool", Type::Bool),
        ("size_t", Type::SIZE),
        ("uintptr_t", Type::SIZE),
        ("ptrdiff_t", Type::PTRDIFF),
        ("intptr_t", Type::PTRDIFF),
        ("sampler_t", Type::Sampler),
        ("event_t", Type::Event),
        ("cl_mem_fence_flags", Type::UINT),
    ];
    types.extend(images.into_iter().chain(others).map(|(name, ty)| (names.intern(name), ty)));
    types
}

/// What an ordinary identifier means.
#[derive(Clone)]
enum Entity {
    Typedef(Qualified),
    /// A typedef that can only declare functions.
    FunctionType(Rc<FunctionType>),
    Variable(Rc<Variable>),
    /// An enumerator or a predefined constant.
    Constant(Type, u64),
    Function,
}

/// What the tag of a struct, union or enum means.
#[derive(Clone, Copy)]
enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

struct Checker<'a, 's> {
    session: &'a mut Session<'s>,
    names: Scopes<Entity>,
    tags: Scopes<Tag>,
    /// Names whose declarations had errors.
    failed_names: FxHashSet<Symbol>,
    /// The functions that have a body somewhere in the unit.
    defined_functions: FxHashSet<Symbol>,
    prototypes: Vec<Prototype>,
    /// The positions in `prototypes` of each name's overloads.
    functions: FxHashMap<Symbol, Vec<usize>>,
    /// The position of each variable in the unit's `globals`.
    global_positions: FxHashMap<ir::Symbol, usize>,
    strings: FxHashMap<Vec<u8>, Rc<Variable>>,
    /// How many elements the ranges of designators have named so far.
    repeats: usize,
    /// The function being checked.
    body: Option<Body>,
    unit: typed::Unit,
}

impl Checker<'_, '_> {
    fn predefine(&mut self) {
        for (name, ty) in predefined_types(&mut self.session.names) {
            self.names.declare(name, Entity::Typedef(Qualified::plain(ty, Space::Private)));
        }
        let constants = [
            ("false", Type::Bool, 0),
            ("true", Type::Bool, 1),
            ("__infinity", Type::FLOAT, f32::INFINITY.to_bits()),
            ("__quiet_nan", Type::FLOAT, f32::NAN.to_bits()),
        ];
        for (name, ty, bits) in constants {
            self.names.declare(self.session.names.intern(name), Entity::Constant(ty, bits.into()));
        }
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.names.open();
        self.tags.open();
        let result = inner(self);
        self.tags.close();
        self.names.close();
        result
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Outcome<T> {
        Err(self.session.error(span, message))
    }

    fn fail_again<T>(&mut self, span: Span, message: String, earlier: Span) -> Outcome<T> {
        Err(self.session.report(Diagnostic::error(span, message).with_related(earlier, "the earlier one is here")))
    }

    fn note_failure(&mut self, outcome: Outcome<()>, name: Option<Symbol>) {
        self.failed_names.extend(name.filter(|_| outcome.is_err()));
    }

    fn undeclared(&mut self, name: Symbol, span: Span) -> Reported {
        if self.failed_names.contains(&name) {
            return Reported;
        }
        self.session.error(span, format!("`{}` is not declared", self.text(name)))
    }

    fn text(&self, name: Symbol) -> &str {
        self.session.names.text(name)
    }

    fn spell(&self, ty: &Type) -> String {
        ty.spell(&|id| self.unit.records.get(id).name.clone())
    }

    /// The size of a type that must be complete.
    fn bytes(&mut self, ty: &Type, span: Span) -> Outcome<u32> {
        match self.unit.records.bytes(ty) {
            Some(bytes) => Ok(bytes),
            None => self.fail(span, format!("the type `{}` is incomplete", self.spell(ty))),
        }
    }

    /// The lanes of an expression that is a constant or the address of a global variable.
    fn fold(&self, expression: &Expression) -> Option<Vec<Folded>> {
        match &expression.kind {
            Operation::Constant(lanes) => Some(lanes.iter().copied().map(Folded::Bits).collect()),
            _ if expression.may_be_constant() => {
                lower::fold(lower::Context { options: self.session.options, records: &self.unit.records }, expression)
            }
            _ => None,
        }
    }

    fn constant_lanes(&self, expression: &Expression) -> Option<Lanes> {
        let bits = |lane| if let Folded::Bits(bits) = lane { Some(bits) } else { None };
        self.fold(expression)?.into_iter().map(bits).collect()
    }

    /// The value of an expression that is an integer constant.
    fn integer_value(&self, expression: &Expression) -> Option<i128> {
        let bits = expression.ty.is_integer().then(|| self.constant_lanes(expression))??[0];
        Some(match expression.ty {
            Type::Scalar(scalar) if is_signed(scalar) => ir::Type::from(scalar).signed(bits).into(),
            _ => bits.into(),
        })
    }

    /// The value of an integer constant expression. `what` is its part in the program.
    fn integer_constant(&mut self, syntax: &ast::Expression, what: &str) -> Outcome<i128> {
        let expression = self.value(syntax)?;
        let value = self.integer_value(&expression);
        value.ok_or_else(|| self.session.error(syntax.span, format!("{what} must be an integer constant")))
    }
}

/// A symbol that no other declaration of any unit has.
fn private_symbol(name: &str) -> ir::Symbol {
    static SCOPES: AtomicU64 = AtomicU64::new(1);
    ir::Symbol { name: name.into(), scope: SCOPES.fetch_add(1, Ordering::Relaxed) }
}

/// A constant with `bits` in every lane.
fn constant(ty: Type, bits: u64, span: Span) -> Expression {
    let (lanes, mask) = (ty.shape().map_or(1, |shape| shape.1), super::records::lane_type(&ty).mask());
    Expression { kind: Operation::Constant(std::iter::repeat_n(bits & mask, lanes.into()).collect()), ty, span }
}

/// The least and the greatest value of an integer type.
fn range_of(scalar: Scalar) -> std::ops::RangeInclusive<i128> {
    let bits = 8 * scalar.bytes();
    if is_signed(scalar) { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 } else { 0..=(1 << bits) - 1 }
}
