//! Declarations of typedefs and variables, and the contents of constant memory.

use std::cell::Cell;
use std::rc::Rc;

use super::types::compatible;
use super::{Checker, Entity, private_symbol};
use crate::diagnostics::Span;
use crate::front::Outcome;
use crate::front::ast::{self, BaseType, Declaration, Declarator, Derivation, Specifiers};
use crate::front::lower::Folded;
use crate::front::names::Symbol;
use crate::front::records::lane_type;
use crate::front::typed::{Expression, Global, Initializer, Lanes, Part, Statement, Storage, Variable};
use crate::ir;
use crate::types::{Qualified, Space, Type};

/// A private `const` table larger than this goes to constant memory, so that each work-item need not build its own.
const LARGEST_PRIVATE_TABLE: u32 = 64;

impl Checker<'_, '_> {
    /// Declares names, and adds to `statements` whatever must run to initialize them.
    pub(super) fn declaration(&mut self, declaration: &Declaration, statements: &mut Vec<Statement>) {
        let (specifiers, declarators) = match declaration {
            Declaration::Names(specifiers, declarators) => (specifiers, declarators),
            Declaration::StaticAssert(condition, message) => {
                _ = self.static_assert(condition, message);
                return;
            }
        };
        if let BaseType::Named(name) = specifiers.base
            && let Some(Entity::FunctionType(ty)) = self.names.get(name).cloned()
            && declarators.iter().all(|(declarator, value)| declarator.derivations.is_empty() && value.is_none())
        {
            for (declarator, _) in declarators {
                let outcome = self.prototype(|_| Ok(ty.clone()), specifiers, declarator);
                self.note_failure(outcome, declarator.name);
            }
            return;
        }
        let base = self.base_type(specifiers);
        for (declarator, initializer) in declarators {
            let Some(name) = declarator.name else { continue };
            let is_typedef = specifiers.storage == Some(ast::Storage::Typedef);
            let is_function = matches!(declarator.derivations.last(), Some(Derivation::Function { .. }));
            let outcome = base.clone().and_then(|base| match initializer {
                Some(_) if is_typedef || is_function => {
                    self.fail(declarator.span, "only a variable can have an initializer")
                }
                _ if is_function => {
                    self.prototype(|checker| checker.function_type(base, declarator), specifiers, declarator)
                }
                _ if is_typedef => self.typedef(name, base, specifiers, declarator),
                _ => {
                    let object = self.declared_type(base, declarator)?;
                    let name = ast::Name { symbol: name, span: declarator.span };
                    statements.extend(self.variable(name, object, specifiers, initializer.as_ref())?);
                    Ok(())
                }
            });
            self.note_failure(outcome, Some(name));
        }
    }

    pub(super) fn static_assert(&mut self, condition: &ast::Expression, message: &str) -> Outcome<()> {
        match self.integer_constant(condition, "a static assertion")? {
            0 => self.fail(condition.span, format!("this static assertion fails: {message}")),
            _ => Ok(()),
        }
    }

    /// Gives a name its meaning in the innermost scope, where it must have no other.
    pub(super) fn declare(&mut self, name: Symbol, span: Span, entity: Entity) -> Outcome<()> {
        let twice = || format!("`{}` is declared twice", self.text(name));
        match (self.names.get_innermost(name), &entity) {
            (None, _) | (Some(Entity::Function), Entity::Function) => {}
            (Some(Entity::Typedef(earlier)), Entity::Typedef(later)) if earlier.ty == later.ty => {}
            (Some(Entity::Variable(earlier)), _) => return self.fail_again(span, twice(), earlier.span),
            _ => return self.fail(span, twice()),
        }
        self.names.declare(name, entity);
        Ok(())
    }

    fn typedef(
        &mut self,
        name: Symbol,
        base: Qualified,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Outcome<()> {
        let mut object = self.declared_type(base, declarator)?;
        object.align = self.alignment(specifiers.attributes.iter().chain(&declarator.attributes))?.or(object.align);
        if let (BaseType::Record(ast::Record { tag: None, .. }), &Type::Record(id)) = (&specifiers.base, &object.ty) {
            self.unit.records.rename(id, self.text(name).into());
        }
        self.declare(name, declarator.span, Entity::Typedef(object))
    }

    fn variable(
        &mut self,
        name: ast::Name,
        mut object: Qualified,
        specifiers: &Specifiers,
        initializer: Option<&ast::Initializer>,
    ) -> Outcome<Option<Statement>> {
        let is_lasting =
            self.body.is_none() || matches!(specifiers.storage, Some(ast::Storage::Static | ast::Storage::Extern));
        if is_lasting && object.space != Space::Local && (object.is_const || object.ty == Type::Sampler) {
            // Some compilers take `const` for `constant` here, and nothing could tell the difference.
            object.space = Space::Constant;
        }
        let is_in_kernel = self.body.as_ref().is_some_and(|body| body.is_kernel);
        match object.space {
            _ if specifiers.is_kernel => self.fail(name.span, "only a function can be a kernel"),
            Space::Constant => self.constant_variable(name, object, specifiers.storage, initializer).map(|()| None),
            Space::Local if !is_in_kernel => {
                self.fail(name.span, "a variable in local memory must be declared in a kernel")
            }
            Space::Local if initializer.is_some() => {
                self.fail(name.span, "a variable in local memory cannot have an initializer")
            }
            Space::Local => {
                let contents = ir::Global::Local { bytes: self.bytes(&object.ty, name.span)? };
                let storage = self.add_global(private_symbol(self.text(name.symbol)), name.span, contents);
                let variable = new_variable(self.text(name.symbol), name.span, object, storage, None);
                self.declare(name.symbol, name.span, Entity::Variable(variable)).map(|()| None)
            }
            _ if is_lasting => self.fail(name.span, "a program-scope or static variable must be in constant memory"),
            Space::Global => {
                self.fail(name.span, "a variable cannot be in global memory, though a pointer can point there")
            }
            Space::Private => self.private_variable(name, object, initializer),
        }
    }

    fn private_variable(
        &mut self,
        name: ast::Name,
        mut object: Qualified,
        syntax: Option<&ast::Initializer>,
    ) -> Outcome<Option<Statement>> {
        let variable = self.new_private(Some(name.symbol), name.span, object.clone());
        self.declare(name.symbol, name.span, Entity::Variable(variable.clone()))?;
        let initializer = syntax.map(|syntax| self.initializer(&mut object.ty, syntax)).transpose()?;
        let bytes = self.bytes(&object.ty, name.span)?;
        let Some(initializer) = initializer else { return Ok(None) };

        let is_table = object.is_const && bytes > LARGEST_PRIVATE_TABLE && initializer.parts.len() > 1;
        let table = is_table.then(|| self.constant_contents(bytes, &initializer, name.span)).transpose()?;
        let (storage, is_in_place) = match table.and_then(Result::ok) {
            Some(contents) => (self.add_global(private_symbol(&variable.name), name.span, contents), true),
            None => (variable.storage.clone(), false),
        };
        let value = self.known_value(&object, &initializer);
        let variable = new_variable(&variable.name, name.span, object, storage, value);
        self.names.declare(name.symbol, Entity::Variable(variable.clone()));
        Ok((!is_in_place).then_some(Statement::Initialize(variable, initializer)))
    }

    fn constant_variable(
        &mut self,
        name: ast::Name,
        mut object: Qualified,
        class: Option<ast::Storage>,
        syntax: Option<&ast::Initializer>,
    ) -> Outcome<()> {
        let text = self.text(name.symbol).to_owned();
        let is_extern = class == Some(ast::Storage::Extern);
        let has_linkage = is_extern || self.body.is_none();
        let earlier = match self.names.get(name.symbol) {
            Some(Entity::Variable(earlier)) if has_linkage && earlier.object.space == Space::Constant => {
                Some(earlier.clone())
            }
            _ => None,
        };
        let symbol = match earlier.as_ref().map(|earlier| (earlier, &earlier.storage)) {
            Some((earlier, Storage::Global(symbol))) => {
                if !compatible(&earlier.object.ty, &object.ty) {
                    return self.fail_again(name.span, format!("`{text}` is declared with two types"), earlier.span);
                }
                if self.global_positions.contains_key(symbol) && syntax.is_some() {
                    return self.fail_again(name.span, format!("`{text}` is defined twice"), earlier.span);
                }
                if syntax.is_none() {
                    return Ok(());
                }
                symbol.clone()
            }
            _ if has_linkage && class != Some(ast::Storage::Static) => ir::Symbol::external(&text),
            _ => private_symbol(&text),
        };
        let storage = Storage::Global(symbol.clone());
        if earlier.is_none() {
            let declared = new_variable(&text, name.span, object.clone(), storage.clone(), None);
            self.declare(name.symbol, name.span, Entity::Variable(declared))?;
        }
        let Some(syntax) = syntax else {
            return if is_extern {
                Ok(())
            } else {
                self.fail(name.span, "a variable in constant memory needs an initializer")
            };
        };
        let initializer = self.initializer(&mut object.ty, syntax)?;
        self.define_constant(symbol, &object.ty, &initializer, name.span)?;
        let value = self.known_value(&object, &initializer);
        self.names.declare(name.symbol, Entity::Variable(new_variable(&text, name.span, object, storage, value)));
        Ok(())
    }

    /// Puts an object in constant memory.
    pub(super) fn define_constant(
        &mut self,
        symbol: ir::Symbol,
        ty: &Type,
        initializer: &Initializer,
        span: Span,
    ) -> Outcome<Storage> {
        let bytes = self.bytes(ty, span)?;
        match self.constant_contents(bytes, initializer, span)? {
            Ok(contents) => Ok(self.add_global(symbol, span, contents)),
            Err(culprit) => self.fail(culprit, "the initializer of a variable in constant memory must be a constant"),
        }
    }

    /// The bytes that an initializer stores, or else the place of a part that is not constant.
    fn constant_contents(
        &mut self,
        size: u32,
        initializer: &Initializer,
        span: Span,
    ) -> Outcome<Result<ir::Global, Span>> {
        self.session.spend_constant_bytes(size as usize, span)?;
        let (mut bytes, mut pointers) = (vec![0; size as usize], Vec::<ir::Relocation>::new());
        let mut end = 0;
        for (offset, part) in &initializer.parts {
            let (Part::Zeros(ty) | Part::Copy(ty, _) | Part::Value(Expression { ty, .. })) = part;
            let covered = *offset..offset + self.unit.records.stride(ty);
            if covered.start < end {
                self.session.spend_constant_bytes(covered.len() + pointers.len(), span)?;
                bytes[covered.start as usize..covered.end as usize].fill(0);
                pointers.retain(|pointer| !covered.contains(&pointer.at));
            }
            end = end.max(covered.end);
            if let Part::Copy(_, from) = *part {
                let source = from..from + covered.len() as u32;
                bytes.copy_within(source.start as usize..source.end as usize, covered.start as usize);
                let copied = pointers.iter().filter(|pointer| source.contains(&pointer.at));
                let copied = copied.map(|pointer| ir::Relocation { at: pointer.at - from + offset, ..pointer.clone() });
                pointers.extend(copied.collect::<Vec<_>>());
            }
            let Part::Value(value) = part else { continue };
            let Some(lanes) = self.fold(value) else { return Ok(Err(value.span)) };
            let width = lane_type(ty).bytes();
            for (at, lane) in covered.step_by(width as usize).zip(lanes) {
                match lane {
                    Folded::Bits(bits) => {
                        bytes[at as usize..][..width as usize].copy_from_slice(&bits.to_le_bytes()[..width as usize])
                    }
                    Folded::Address(target, offset) => pointers.push(ir::Relocation { at, target, offset }),
                }
            }
        }
        Ok(Ok(ir::Global::Constant { bytes, pointers }))
    }

    /// The value of a scalar or vector that never changes. Other compilers let an array's length use it.
    fn known_value(&self, object: &Qualified, initializer: &Initializer) -> Option<Lanes> {
        match &initializer.parts[..] {
            [(0, Part::Value(value))]
                if value.ty == object.ty
                    && value.ty.pointee().is_none()
                    && !object.is_writable()
                    && !object.is_volatile =>
            {
                self.constant_lanes(value)
            }
            _ => None,
        }
    }

    pub(super) fn add_global(&mut self, symbol: ir::Symbol, span: Span, contents: ir::Global) -> Storage {
        self.global_positions.insert(symbol.clone(), self.unit.globals.len());
        self.unit.globals.push(Global { symbol: symbol.clone(), span, contents });
        Storage::Global(symbol)
    }

    /// A new variable in the private memory of the current function.
    pub(super) fn new_private(&mut self, name: Option<Symbol>, span: Span, object: Qualified) -> Rc<Variable> {
        let number = self.body.as_mut().map_or(0, |body| {
            body.variables += 1;
            body.variables
        });
        new_variable(name.map_or("temporary", |name| self.text(name)), span, object, Storage::Private(number), None)
    }
}

pub fn new_variable(name: &str, span: Span, object: Qualified, storage: Storage, value: Option<Lanes>) -> Rc<Variable> {
    Rc::new(Variable { name: name.into(), span, object, storage, value, may_change: Cell::new(false) })
}
