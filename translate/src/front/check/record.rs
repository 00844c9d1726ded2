//! Definitions of structs, unions and enums, with the layout that C compilers give them on a 64-bit host.

use rustc_hash::FxHashMap;

use super::types::has_attribute;
use super::{Checker, Entity, Tag, range_of};
use crate::diagnostics::Span;
use crate::front::Outcome;
use crate::front::ast::{self, Attribute, BaseType, Declaration};
use crate::front::names::Symbol;
use crate::front::records::Member;
use crate::signature::Scalar;
use crate::types::{Qualified, RecordId, SCALARS, Space, Type, is_signed};

/// A struct or union whose members are being placed.
struct Layout<'a> {
    syntax: &'a ast::Record,
    members: Vec<Member>,
    positions: FxHashMap<Symbol, usize>,
    end: u32,
    align: u32,
}

impl Checker<'_, '_> {
    pub(super) fn record(&mut self, syntax: &ast::Record, span: Span) -> Outcome<Type> {
        let id = self.record_id(syntax)?;
        let Some(declarations) = &syntax.members else { return Ok(Type::Record(id)) };
        let align = self.alignment(&syntax.attributes)?.unwrap_or(1);
        let mut layout = Layout { syntax, members: Vec::new(), positions: FxHashMap::default(), end: 0, align };
        for declaration in declarations {
            // The error is reported, and a type that lacks one member serves to check the rest of the program.
            let outcome = self.members(declaration, &mut layout);
            if let Declaration::Names(_, declarators) = declaration {
                declarators.iter().for_each(|(declarator, _)| self.note_failure(outcome, declarator.name));
            }
        }
        let record = self.unit.records.get(id);
        if record.body.is_some() {
            return self.fail(syntax.tag.map_or(span, |tag| tag.span), format!("`{}` is defined twice", record.name));
        }
        let bytes = self.admit_size(layout.end.next_multiple_of(layout.align).into(), span)?;
        self.unit.records.define(id, layout.members, layout.positions, bytes, layout.align);
        Ok(Type::Record(id))
    }

    /// The record that a specifier refers to, which is a new one unless its tag is in scope.
    fn record_id(&mut self, syntax: &ast::Record) -> Outcome<RecordId> {
        let keyword = if syntax.is_union { "union" } else { "struct" };
        let Some(tag) = syntax.tag else { return Ok(self.unit.records.declare(keyword.into(), syntax.is_union)) };
        let known =
            if syntax.members.is_some() { self.tags.get_innermost(tag.symbol) } else { self.tags.get(tag.symbol) };
        match known {
            Some(&Tag::Record(id)) if self.unit.records.get(id).is_union == syntax.is_union => Ok(id),
            Some(_) => self.fail(tag.span, format!("`{}` is not the tag of a {keyword}", self.text(tag.symbol))),
            None => {
                let id = self.unit.records.declare(format!("{keyword} {}", self.text(tag.symbol)), syntax.is_union);
                self.tags.declare(tag.symbol, Tag::Record(id));
                Ok(id)
            }
        }
    }

    fn members(&mut self, declaration: &Declaration, layout: &mut Layout) -> Outcome<()> {
        let (specifiers, declarators) = match declaration {
            Declaration::Names(specifiers, declarators) => (specifiers, declarators),
            Declaration::StaticAssert(condition, message) => return self.static_assert(condition, message),
        };
        let base = self.base_type(specifiers)?;
        if declarators.is_empty() && matches!(&specifiers.base, BaseType::Record(inner) if inner.tag.is_none()) {
            return self.place_member(layout, None, base, specifiers.attributes.iter(), specifiers.span);
        }
        for (declarator, _) in declarators {
            let object = self.declared_type(base.clone(), declarator)?;
            let attributes = specifiers.attributes.iter().chain(&declarator.attributes);
            self.place_member(layout, declarator.name, object, attributes, declarator.span)?;
        }
        Ok(())
    }

    fn place_member<'a>(
        &mut self,
        layout: &mut Layout,
        name: Option<Symbol>,
        object: Qualified,
        attributes: impl Iterator<Item = &'a Attribute> + Clone,
        span: Span,
    ) -> Outcome<()> {
        if object.space != Space::Private {
            return self.fail(span, "a member cannot have an address space of its own");
        }
        let bytes = if matches!(object.ty, Type::Array(_, None)) { 0 } else { self.bytes(&object.ty, span)? };
        let is_packed =
            has_attribute(&layout.syntax.attributes, "packed") || has_attribute(attributes.clone(), "packed");
        let natural = if is_packed { 1 } else { self.unit.records.object_align(&object) };
        let align =
            natural.max(self.alignment(attributes)?.unwrap_or(1)).min(layout.syntax.packing.unwrap_or(u32::MAX));
        let offset = if layout.syntax.is_union { 0 } else { layout.end.next_multiple_of(align) };
        layout.end = layout.end.max(self.admit_size(i128::from(offset) + i128::from(bytes), span)?);
        layout.align = layout.align.max(align);

        let inner = self.unit.records.body(&object.ty).filter(|_| name.is_none());
        let names: Vec<Symbol> =
            inner.into_iter().flat_map(|body| body.positions.keys().copied()).chain(name).collect();
        let position = layout.members.len();
        layout.members.push(Member { name, object, offset });
        match names.into_iter().find(|&name| layout.positions.insert(name, position).is_some()) {
            Some(name) => self.fail(span, format!("there are two members called `{}`", self.text(name))),
            None => Ok(()),
        }
    }

    /// The positions that lead from a record to its member `name`: several if that lies in anonymous members.
    pub(super) fn member_path(&mut self, ty: &Type, name: ast::Name) -> Outcome<Vec<usize>> {
        let (mut path, mut current) = (Vec::new(), ty);
        while let Some(body) = self.unit.records.body(current)
            && let Some(&position) = body.positions.get(&name.symbol)
        {
            path.push(position);
            if body.members[position].name.is_some() {
                return Ok(path);
            }
            current = &body.members[position].object.ty;
        }
        if self.failed_names.contains(&name.symbol) {
            return Err(self.undeclared(name.symbol, name.span));
        }
        self.bytes(ty, name.span)?;
        self.fail(name.span, format!("`{}` has no member `{}`", self.spell(ty), self.text(name.symbol)))
    }

    /// An enum is the first of `uint`, `int`, `ulong` and `long` that holds its values, as in GCC and Clang.
    pub(super) fn enumeration(&mut self, syntax: &ast::Enum) -> Outcome<Type> {
        let Some(enumerators) = &syntax.enumerators else {
            return match syntax.tag.and_then(|tag| Some((tag, *self.tags.get(tag.symbol)?))) {
                Some((_, Tag::Enum(scalar))) => Ok(Type::Scalar(scalar)),
                Some((tag, _)) => self.fail(tag.span, format!("`{}` is not the tag of an enum", self.text(tag.symbol))),
                None => Ok(Type::UINT),
            };
        };
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        for (name, stated) in enumerators {
            let stated = stated.as_ref().map(|value| self.integer_constant(value, "an enumerator's value"));
            let value = stated.and_then(Result::ok).unwrap_or(next);
            let types = [Scalar::I32, Scalar::U32, Scalar::I64];
            let scalar = types.into_iter().find(|&scalar| range_of(scalar).contains(&value)).unwrap_or(Scalar::U64);
            self.declare(name.symbol, name.span, Entity::Constant(Type::Scalar(scalar), value as u64))?;
            (next, least, greatest) = (value + 1, least.min(value), greatest.max(value));
        }
        let narrowest = if has_attribute(&syntax.attributes, "packed") { 1 } else { 4 };
        let fits = |&scalar: &Scalar| {
            let holds = !scalar.is_float() && range_of(scalar).contains(&least) && range_of(scalar).contains(&greatest);
            holds && scalar.bytes() >= narrowest && is_signed(scalar) == (least < 0)
        };
        let scalar = SCALARS.into_iter().find(fits).unwrap_or(Scalar::I64);
        if let Some(tag) = syntax.tag {
            self.tags.declare(tag.symbol, Tag::Enum(scalar));
        }
        Ok(Type::Scalar(scalar))
    }
}
