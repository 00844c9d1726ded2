//! Initializers (C99 6.7.8): braces, designators and elided braces become a flat list of stores.

use std::ops::RangeInclusive;

use super::place::Operand;
use super::{Checker, constant};
use crate::diagnostics::Span;
use crate::front::ast::{self, Designator, Element, ExpressionKind};
use crate::front::typed::{Expression, Initializer, Location, Operation, Part};
use crate::front::{Outcome, limits};
use crate::signature::Scalar;
use crate::types::Type;

/// An initializer in the making.
#[derive(Default)]
struct Stores {
    parts: Vec<(u32, Part)>,
    /// The end of the furthest part, and whether any bytes before it were passed over.
    end: u32,
    has_gaps: bool,
}

/// An array, struct or union that a list is walking through.
struct Cursor {
    ty: Type,
    offset: u32,
    /// The position of the element or member that the next value goes to.
    next: usize,
}

impl Checker<'_, '_> {
    /// Checks the initializer of an object, and gives an array of unknown length the length that it implies.
    pub(super) fn initializer(&mut self, ty: &mut Type, syntax: &ast::Initializer) -> Outcome<Initializer> {
        let mut stores = Stores::default();
        let (length, span) = match syntax {
            ast::Initializer::List(elements, span) => (self.list(&mut stores, ty, 0, elements, *span)?, *span),
            ast::Initializer::Expression(expression) => {
                let length = match string_for(ty, expression) {
                    Some(bytes) => self.string(&mut stores, ty, 0, bytes, expression.span),
                    None => {
                        let operand = self.operand(expression)?;
                        self.store(&mut stores, ty, 0, operand).map(|()| 0)?
                    }
                };
                (length, expression.span)
            }
        };
        if let Type::Array(element, None) = ty {
            *ty = self.array((**element).clone(), Some(length as i128), span)?;
        }
        Ok(Initializer { clears: stores.has_gaps || stores.end < self.bytes(ty, span)?, parts: stores.parts })
    }

    /// Initializes the object at `offset` from a list in braces, and returns how many elements that reached.
    fn list(
        &mut self,
        stores: &mut Stores,
        ty: &Type,
        offset: u32,
        elements: &[Element],
        span: Span,
    ) -> Outcome<usize> {
        if offset < stores.end {
            stores.parts.push((offset, Part::Zeros(ty.clone())));
        }
        if let [Element { designators, value: ast::Initializer::Expression(only) }] = elements
            && let Some(bytes) = string_for(ty, only).filter(|_| designators.is_empty())
        {
            return Ok(self.string(stores, ty, offset, bytes, span));
        }
        if !is_aggregate(ty) {
            let value = self.braced_value(ty, elements, span)?;
            return self.store(stores, ty, offset, Operand::Value(value)).map(|()| 1);
        }
        if let Type::Record(_) = ty {
            self.bytes(ty, span)?;
        }
        let (mut cursors, mut length) = (vec![Cursor { ty: ty.clone(), offset, next: 0 }], 0);
        for element in elements {
            let repeats = self.designate(&mut cursors, &element.designators, span)?;
            match self.element(stores, &mut cursors, &element.value, span)? {
                Some((ty, offset)) => {
                    let copies = repeats.iter().map(|distance| (offset - distance, Part::Copy(ty.clone(), offset)));
                    stores.parts.extend(copies);
                }
                None => self.session.warn(span, format!("there are too many initializers for `{}`", self.spell(ty))),
            }
            length = length.max(cursors[0].next);
        }
        Ok(length)
    }

    /// Gives one entry of a list to the next subobject that can take it, and returns the type and offset of that.
    fn element(
        &mut self,
        stores: &mut Stores,
        cursors: &mut Vec<Cursor>,
        value: &ast::Initializer,
        span: Span,
    ) -> Outcome<Option<(Type, u32)>> {
        let mut checked: Option<Operand> = None;
        loop {
            let innermost = cursors.len() - 1;
            let Some((ty, offset)) = self.advance(&mut cursors[innermost], span)? else {
                if innermost == 0 {
                    return Ok(None);
                }
                cursors.pop();
                continue;
            };
            let expression = match value {
                ast::Initializer::List(elements, span) => {
                    return self.list(stores, &ty, offset, elements, *span).map(|_| Some((ty, offset)));
                }
                ast::Initializer::Expression(expression) => expression,
            };
            if let Some(bytes) = string_for(&ty, expression) {
                self.string(stores, &ty, offset, bytes, expression.span);
                return Ok(Some((ty, offset)));
            }
            let operand = checked.take().map_or_else(|| self.operand(expression), Ok)?;
            if !is_aggregate(&ty) || (matches!(ty, Type::Record(_)) && *operand.ty() == ty) {
                return self.store(stores, &ty, offset, operand).map(|()| Some((ty, offset)));
            }
            if self.unit.records.bytes(&ty) == Some(0) {
                return self
                    .fail(expression.span, format!("the initializer of the empty `{}` needs braces", self.spell(&ty)));
            }
            checked = Some(operand);
            cursors.push(Cursor { ty, offset, next: 0 });
        }
    }

    /// The type and offset of the cursor's next subobject, if it has one left.
    fn advance(&mut self, cursor: &mut Cursor, span: Span) -> Outcome<Option<(Type, u32)>> {
        let position = cursor.next;
        let (ty, offset) = match &cursor.ty {
            Type::Array(_, Some(length)) if position >= *length as usize => return Ok(None),
            Type::Array(element, _) => {
                let stride = self.unit.records.stride(element);
                let end = self.admit_size((position as i128 + 1) * i128::from(stride), span)?;
                cursor.next += 1;
                ((**element).clone(), end - stride)
            }
            ty => {
                let members = self.unit.records.body(ty).map_or(&[][..], |body| &body.members);
                let Some(member) = members.get(position) else { return Ok(None) };
                if matches!(member.object.ty, Type::Array(_, None)) {
                    return self.fail(span, "a flexible array member cannot be initialized");
                }
                let is_union = matches!(ty, Type::Record(id) if self.unit.records.get(*id).is_union);
                cursor.next = if is_union { members.len() } else { position + 1 };
                (member.object.ty.clone(), member.offset)
            }
        };
        Ok(Some((ty, cursor.offset + offset)))
    }

    /// Moves the cursors so that the designated subobject comes next. Where ranges designate several, that is the last,
    /// and the result says how many bytes before it each of the others lies.
    fn designate(&mut self, cursors: &mut Vec<Cursor>, designators: &[Designator], span: Span) -> Outcome<Vec<u32>> {
        if designators.is_empty() {
            return Ok(Vec::new());
        }
        cursors.truncate(1);
        let (mut cursor, mut distances) = (cursors.remove(0), vec![0]);
        for (index, designator) in designators.iter().enumerate() {
            if index > 0 {
                self.descend(cursors, &mut cursor, span)?;
            }
            let path = match (designator, &cursor.ty) {
                (Designator::Member(name), ty) => self.member_path(ty, *name)?,
                (Designator::Index(position, None), ty @ Type::Array(..)) => vec![self.position_in(ty, position)?],
                (Designator::Index(first, Some(last)), ty @ Type::Array(element, _)) => {
                    let range = self.position_in(ty, first)?..=self.position_in(ty, last)?;
                    distances = self.repeated(&distances, range.clone(), element, first.span)?;
                    vec![*range.end()]
                }
                (Designator::Index(position, _), ty) => {
                    return self.fail(position.span, format!("`{}` is not an array", self.spell(ty)));
                }
            };
            cursor.next = path[0];
            for &position in &path[1..] {
                self.descend(cursors, &mut cursor, span)?;
                cursor.next = position;
            }
        }
        cursors.push(cursor);
        Ok(distances.split_off(1))
    }

    fn position_in(&mut self, array: &Type, syntax: &ast::Expression) -> Outcome<usize> {
        let value = self.integer_constant(syntax, "a designator's index")?;
        let length = if let Type::Array(_, Some(length)) = *array { length } else { u32::MAX };
        if !(0..length.into()).contains(&value) {
            return self.fail(syntax.span, format!("the index {value} is outside `{}`", self.spell(array)));
        }
        Ok(value as usize)
    }

    /// Each of `distances`, once for every element in a range.
    fn repeated(
        &mut self,
        distances: &[u32],
        range: RangeInclusive<usize>,
        element: &Type,
        span: Span,
    ) -> Outcome<Vec<u32>> {
        if range.is_empty() {
            return self.fail(span, "this range ends before it starts");
        }
        let (count, stride) = (range.end() - range.start() + 1, self.unit.records.stride(element));
        self.admit_size(count as i128 * i128::from(stride), span)?;
        self.repeats += distances.len() * count;
        if self.repeats > limits::RANGE_ELEMENTS {
            let message = format!("ranges of designators pass the limit of {} elements", limits::RANGE_ELEMENTS);
            return Err(self.session.fatal(span, message));
        }
        Ok(distances.iter().flat_map(|outer| (0..count as u32).map(move |back| outer + back * stride)).collect())
    }

    /// Replaces `cursor` by one inside its next subobject, and keeps the old one on `outer`.
    fn descend(&mut self, outer: &mut Vec<Cursor>, cursor: &mut Cursor, span: Span) -> Outcome<()> {
        if let Some((ty, offset)) = self.advance(cursor, span)? {
            outer.push(std::mem::replace(cursor, Cursor { ty, offset, next: 0 }));
        }
        Ok(())
    }

    /// A scalar or a vector written in braces. Lanes that are left out are zero.
    fn braced_value(&mut self, ty: &Type, elements: &[Element], span: Span) -> Outcome<Expression> {
        if elements.iter().any(|element| !element.designators.is_empty()) {
            return self.fail(span, format!("the initializer of `{}` cannot have designators", self.spell(ty)));
        }
        let lane = ty.shape().map_or(ty.clone(), |shape| Type::Scalar(shape.0));
        let values = elements.iter().map(|element| match &element.value {
            ast::Initializer::Expression(expression) => self.value(expression),
            ast::Initializer::List(inner, span) => self.braced_value(&lane, inner, *span),
        });
        let mut values = values.collect::<Outcome<Vec<Expression>>>()?;
        if let Type::Vector(_, lanes) = *ty {
            let given: usize = values.iter().map(|value| value.ty.shape().map_or(1, |shape| shape.1.into())).sum();
            values.extend((given..lanes.into()).map(|_| constant(lane.clone(), 0, span)));
            return self.concatenate(ty, values, span);
        }
        if values.len() > 1 {
            self.session.warn(span, format!("there are too many initializers for `{}`", self.spell(ty)));
        }
        Ok(values.into_iter().next().unwrap_or_else(|| constant(Type::INT, 0, span)))
    }

    /// Initializes an array of characters, and returns the string's length with its terminator.
    fn string(&mut self, stores: &mut Stores, ty: &Type, offset: u32, bytes: &[u8], span: Span) -> usize {
        let room = self.unit.records.bytes(ty).map_or(usize::MAX, |room| room as usize);
        if bytes.len() > room {
            self.session.warn(span, format!("this string is too long for `{}`", self.spell(ty)));
        }
        if offset < stores.end {
            stores.parts.push((offset, Part::Zeros(ty.clone())));
        }
        for (at, &byte) in (offset..).zip(bytes.iter().chain(&[0])).take(room) {
            stores.push(at, 1, Part::Value(constant(Type::Scalar(Scalar::I8), byte.into(), span)));
        }
        bytes.len() + 1
    }

    fn store(&mut self, stores: &mut Stores, ty: &Type, offset: u32, operand: Operand) -> Outcome<()> {
        let value = self.value_of(operand)?;
        if let Type::Array(..) = ty {
            return self.fail(value.span, "the initializer of an array needs braces");
        }
        let value = self.assignable(value, ty)?;
        let bytes = self.bytes(ty, value.span)?;
        match value.kind {
            // A compound literal is as good as its braces, and may then be constant.
            Operation::Load(place) if offset >= stores.end && matches!(place.kind, Location::Literal(..)) => {
                let Location::Literal(_, literal) = place.kind else { return Ok(()) };
                stores.has_gaps |= literal.clears || offset > stores.end;
                stores.parts.extend(literal.parts.into_iter().map(|(inner, part)| match part {
                    Part::Copy(ty, from) => (offset + inner, Part::Copy(ty, offset + from)),
                    part => (offset + inner, part),
                }));
                stores.end = offset + bytes;
            }
            _ => stores.push(offset, bytes, Part::Value(value)),
        }
        Ok(())
    }
}

impl Stores {
    fn push(&mut self, offset: u32, bytes: u32, part: Part) {
        self.has_gaps |= offset > self.end;
        self.end = self.end.max(offset + bytes);
        self.parts.push((offset, part));
    }
}

fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Record(_))
}

/// The bytes of `expression` if it is a string literal and `ty` an array of characters.
fn string_for<'a>(ty: &Type, expression: &'a ast::Expression) -> Option<&'a [u8]> {
    match (ty, &expression.kind) {
        (Type::Array(element, _), ExpressionKind::String(bytes)) => {
            matches!(**element, Type::Scalar(Scalar::I8 | Scalar::U8)).then_some(bytes)
        }
        _ => None,
    }
}
