//! Lvalues: names, members, elements and lanes, and how they become values.

use std::sync::Arc;

use super::conversion::convert;
use super::declaration::new_variable;
use super::{Checker, Entity, constant, private_symbol};
use crate::diagnostics::Span;
use crate::front::names::Symbol;
use crate::front::typed::{Expression, Initializer, Location, Operation, Part, Place, Selection};
use crate::front::{Outcome, ast};
use crate::signature::Scalar;
use crate::types::{Qualified, Space, Type};
use crate::{builtins, ir};

/// A checked expression, before it is known whether its value or its place is wanted.
pub enum Operand {
    Place(Place),
    Value(Expression),
}

impl Operand {
    pub fn ty(&self) -> &Type {
        match self {
            Self::Place(place) => &place.object.ty,
            Self::Value(value) => &value.ty,
        }
    }

    /// Its type with its qualifiers.
    pub fn object(self) -> Qualified {
        match self {
            Self::Place(place) => place.object,
            Self::Value(value) => Qualified::plain(value.ty, Space::Private),
        }
    }
}

impl Checker<'_, '_> {
    /// Loads from a place; an array becomes a pointer to its first element.
    pub(super) fn value_of(&mut self, operand: Operand) -> Outcome<Expression> {
        let mut place = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Place(place) => place,
        };
        let (ty, span) = (place.object.ty.clone(), place.span);
        match (&ty, &mut place.kind) {
            (Type::Array(element, _), _) => {
                let pointer = Qualified { ty: (**element).clone(), ..place.object.clone() }.pointer();
                return Ok(Expression { ty: pointer, ..address(place) });
            }
            (_, Location::Variable(variable)) if variable.value.is_some() => {
                return Ok(Expression {
                    kind: Operation::Constant(variable.value.clone().unwrap_or_default()),
                    ty,
                    span,
                });
            }
            (_, Location::Literal(_, Initializer { parts, .. })) => {
                if matches!(&parts[..], [(_, Part::Value(whole))] if whole.ty == ty)
                    && let Some((_, Part::Value(whole))) = parts.pop()
                {
                    return Ok(whole);
                }
            }
            (Type::Void, _) => return Ok(convert(address(place), &Type::Void)),
            _ => {}
        }
        self.bytes(&ty, span)?;
        Ok(Expression { kind: Operation::Load(Box::new(place)), ty, span })
    }

    /// The place that an assignment changes.
    pub(super) fn target(&mut self, syntax: &ast::Expression) -> Outcome<Place> {
        let reason = match self.operand(syntax)? {
            Operand::Value(_) => "it is not an lvalue",
            Operand::Place(place) => match (&place.object, &place.kind) {
                (Qualified { space: Space::Constant, .. }, _) => "it is in constant memory",
                (Qualified { is_const: true, .. }, _) => "it is `const`",
                (Qualified { ty: Type::Array(..), .. }, _) => "it is an array",
                (_, Location::Lanes(_, lanes)) if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) => {
                    "it names a lane twice"
                }
                _ => {
                    self.bytes(&place.object.ty, place.span)?;
                    place.variable().inspect(|variable| variable.may_change.set(true));
                    return Ok(place);
                }
            },
        };
        self.fail(syntax.span, format!("cannot assign to this: {reason}"))
    }

    pub(super) fn address_of(&mut self, syntax: &ast::Expression, span: Span) -> Outcome<Expression> {
        match self.operand(syntax)? {
            Operand::Place(Place { kind: Location::Lanes(..), .. }) => {
                self.fail(span, "several lanes of a vector have no address")
            }
            Operand::Place(place) => Ok(Expression { span, ..address(place) }),
            Operand::Value(_) => self.fail(span, "only an lvalue has an address"),
        }
    }

    pub(super) fn name(&mut self, name: Symbol, span: Span) -> Outcome<Operand> {
        match (self.names.get(name), &self.body) {
            (Some(Entity::Variable(variable)), _) => Ok(Operand::Place(Place {
                object: variable.object.clone(),
                kind: Location::Variable(variable.clone()),
                span,
            })),
            (Some(Entity::Constant(ty, bits)), _) => Ok(Operand::Value(constant(ty.clone(), *bits, span))),
            (None, Some(body)) if matches!(self.text(name), "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self.text(body.name).to_owned();
                Ok(self.string_literal(function.as_bytes(), span))
            }
            (None, _) if builtins::lookup(self.text(name), self.session.capabilities).is_none() => {
                Err(self.undeclared(name, span))
            }
            (Some(Entity::Typedef(_) | Entity::FunctionType(_)), _) => Err(self.undeclared(name, span)),
            _ => self.fail(span, format!("`{}` must be called: OpenCL C has no function pointers", self.text(name))),
        }
    }

    /// An array in constant memory, which equal strings share.
    pub(super) fn string_literal(&mut self, text: &[u8], span: Span) -> Operand {
        if !self.strings.contains_key(text) {
            let bytes = [text, &[0]].concat();
            let ty = Type::Array(Arc::new(Type::Scalar(Scalar::I8)), Some(bytes.len() as u32));
            let storage =
                self.add_global(private_symbol("string"), span, ir::Global::Constant { bytes, pointers: Vec::new() });
            self.strings.insert(
                text.into(),
                new_variable("string", span, Qualified::plain(ty, Space::Constant), storage, None),
            );
        }
        let variable = self.strings[text].clone();
        Operand::Place(Place { object: variable.object.clone(), kind: Location::Variable(variable), span })
    }

    pub(super) fn compound_literal(
        &mut self,
        ty: &ast::TypeName,
        syntax: &ast::Initializer,
        span: Span,
    ) -> Outcome<Operand> {
        let mut object = self.type_name(ty)?;
        let initializer = self.initializer(&mut object.ty, syntax)?;
        let kind = match object.space {
            Space::Constant if matches!(object.ty, Type::Array(..)) => {
                let storage = self.define_constant(private_symbol("literal"), &object.ty, &initializer, span)?;
                Location::Variable(new_variable("literal", span, object.clone(), storage, None))
            }
            _ => {
                // `typeof` can bring along the address space of another object.
                object.space = Space::Private;
                Location::Literal(self.new_private(None, span, object.clone()), initializer)
            }
        };
        Ok(Operand::Place(Place { kind, object, span }))
    }

    /// A new variable, as a function that names it any number of times.
    pub(super) fn temporary_place(&mut self, ty: Type, span: Span) -> impl Fn() -> Place + use<> {
        let variable = self.new_private(None, span, Qualified::plain(ty, Space::Private));
        move || Place { object: variable.object.clone(), kind: Location::Variable(variable.clone()), span }
    }

    /// Puts a value in memory that cannot be assigned to, so that its parts can be named.
    fn materialize(&mut self, operand: Operand) -> Outcome<Place> {
        let value = match operand {
            Operand::Place(place) if !matches!(place.kind, Location::Lanes(..)) => return Ok(place),
            other => self.value_of(other)?,
        };
        let (object, span) =
            (Qualified { is_const: true, ..Qualified::plain(value.ty.clone(), Space::Private) }, value.span);
        let initializer = Initializer { clears: false, parts: vec![(0, Part::Value(value))] };
        Ok(Place { kind: Location::Literal(self.new_private(None, span, object.clone()), initializer), object, span })
    }

    pub(super) fn dereference(&mut self, pointer: Expression, span: Span) -> Outcome<Operand> {
        match pointer.ty.pointee() {
            Some(object) => {
                Ok(Operand::Place(Place { object: object.clone(), kind: Location::Pointee(pointer), span }))
            }
            None => self.fail(span, format!("`{}` is not a pointer", self.spell(&pointer.ty))),
        }
    }

    /// `a[b]`, where either may be the index.
    pub(super) fn index(&mut self, [a, b]: &[ast::Expression; 2], span: Span) -> Outcome<Operand> {
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        let (whole, index) = if a.ty().is_integer() && !b.ty().is_arithmetic() { (b, a) } else { (a, b) };
        let index = self.value_of(index)?;
        if !index.ty.is_integer() {
            return self.fail(index.span, format!("an index must be an integer, not `{}`", self.spell(&index.ty)));
        }
        let element = match whole.ty() {
            Type::Array(element, _) => (**element).clone(),
            Type::Vector(scalar, _) => Type::Scalar(*scalar),
            Type::Pointer(_) => {
                let pointer = self.value_of(whole)?;
                let pointer = self.offset(pointer, index, span)?;
                return self.dereference(pointer, span);
            }
            other => return self.fail(span, format!("`{}` cannot be indexed", self.spell(other))),
        };
        let whole = self.materialize(whole)?;
        let align = whole.object.align.filter(|&align| align < self.unit.records.align(&element));
        let object = Qualified { ty: element, align, ..whole.object };
        Ok(Operand::Place(Place { object, kind: Location::Element(Box::new(whole), convert(index, &Type::INT)), span }))
    }

    pub(super) fn member(&mut self, whole: Operand, name: ast::Name) -> Outcome<Operand> {
        if let Type::Vector(scalar, lanes) = *whole.ty() {
            return self.swizzle(whole, scalar, lanes, name);
        }
        if whole.ty().pointee().is_some() {
            return self.fail(name.span, format!("`{}` is a pointer; use `->`", self.spell(whole.ty())));
        }
        let path = self.member_path(whole.ty(), name)?;
        let mut place = self.materialize(whole)?;
        for position in path {
            let Some(member) = self.unit.records.body(&place.object.ty).map(|body| &body.members[position]) else {
                break;
            };
            let object = Qualified {
                space: place.object.space,
                is_const: place.object.is_const || member.object.is_const,
                is_volatile: place.object.is_volatile || member.object.is_volatile,
                ..member.object.clone()
            };
            place = Place { object, kind: Location::Member(Box::new(place), member.offset), span: name.span };
        }
        Ok(Operand::Place(place))
    }

    fn swizzle(&mut self, vector: Operand, scalar: Scalar, lanes: u8, name: ast::Name) -> Outcome<Operand> {
        let (text, span) = (self.text(name.symbol), name.span);
        let Some(mut selection) = selection(text, lanes) else {
            return self.fail(span, format!("`{}` has no component `{text}`", vector.ty()));
        };
        let ty = Type::numeric(scalar, selection.len() as u8);
        let mut whole = match vector {
            Operand::Place(place) if !matches!(&place.kind, Location::Variable(variable) if variable.value.is_some()) => {
                place
            }
            other => {
                let kind = Operation::Swizzle(Box::new(self.value_of(other)?), selection);
                return Ok(Operand::Value(Expression { kind, ty, span }));
            }
        };
        if let Location::Lanes(inner, outer) = whole.kind {
            // The fourth lane of three that were selected is no lane at all, so it is dropped or repeats the first.
            selection = selection.iter().map(|&lane| outer[usize::from(lane) % outer.len()]).collect();
            whole = *inner;
        }
        let object = Qualified { ty, align: None, ..whole.object };
        let kind = match selection[..] {
            [lane] => Location::Member(Box::new(whole), u32::from(lane) * scalar.bytes()),
            _ => Location::Lanes(Box::new(whole), selection),
        };
        Ok(Operand::Place(Place { kind, object, span }))
    }
}

fn address(place: Place) -> Expression {
    place.variable().inspect(|variable| variable.may_change.set(true));
    Expression { ty: place.object.clone().pointer(), span: place.span, kind: Operation::Address(Box::new(place)) }
}

/// The lanes that a name such as `xzy`, `s01AB` or `hi` selects from a vector of `lanes`.
fn selection(name: &str, lanes: u8) -> Option<Selection> {
    let half = lanes.next_power_of_two() / 2;
    let among =
        |letters: &str| name.chars().map(|letter| Some(letters.find(letter)? as u8)).collect::<Option<Selection>>();
    let selection: Selection = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|lane| 2 * lane).collect()),
        "odd" => return Some((0..half).map(|lane| 2 * lane + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<_>>()?,
            None => among("xyzw").or_else(|| among("rgba"))?,
        },
    };
    (matches!(selection.len(), 1..=4 | 8 | 16) && selection.iter().all(|&lane| lane < lanes)).then_some(selection)
}
