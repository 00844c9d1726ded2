//! Expressions: the dispatch over their kinds, and the kinds that ask about types.

use super::place::Operand;
use super::types::compatible;
use super::{Checker, constant};
use crate::diagnostics::Span;
use crate::front::Outcome;
use crate::front::ast::{self, Designator, ExpressionKind, Query, TypeName, TypeOrExpression, Unary};
use crate::front::literal::Number;
use crate::front::typed::{Expression, Operation};
use crate::ir;
use crate::signature::Scalar;
use crate::types::Type;

impl Checker<'_, '_> {
    /// Checks an expression whose value is wanted.
    pub(super) fn value(&mut self, syntax: &ast::Expression) -> Outcome<Expression> {
        let operand = self.operand(syntax)?;
        self.value_of(operand)
    }

    /// Checks every expression, so that each one's errors are reported.
    pub(super) fn values(&mut self, syntax: &[ast::Expression]) -> Outcome<Vec<Expression>> {
        let values: Vec<Outcome<Expression>> = syntax.iter().map(|expression| self.value(expression)).collect();
        values.into_iter().collect()
    }

    pub(super) fn operand(&mut self, syntax: &ast::Expression) -> Outcome<Operand> {
        let span = syntax.span;
        match &syntax.kind {
            ExpressionKind::Name(name) => self.name(*name, span),
            ExpressionKind::String(text) => Ok(self.string_literal(text, span)),
            ExpressionKind::CompoundLiteral(ty, initializer) => self.compound_literal(ty, initializer, span),
            ExpressionKind::Index(operands) => self.index(operands, span),
            ExpressionKind::Unary(Unary::Dereference, pointer) => {
                self.value(pointer).and_then(|pointer| self.dereference(pointer, span))
            }
            &ExpressionKind::Member(ref whole, symbol) => {
                self.operand(whole).and_then(|whole| self.member(whole, ast::Name { symbol, span }))
            }
            ExpressionKind::Selection(subject, choices) => self.selection(subject, choices, span),
            ExpressionKind::Number(number) => Ok(Operand::Value(self.number(*number, span))),
            ExpressionKind::Unary(Unary::Address, operand) => self.address_of(operand, span).map(Operand::Value),
            ExpressionKind::Unary(operator, operand) => {
                self.value(operand).and_then(|operand| self.unary(*operator, operand, span)).map(Operand::Value)
            }
            ExpressionKind::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.binary(*operator, left?, right?, span).map(Operand::Value)
            }
            ExpressionKind::Assign(operator, operands) => {
                self.assignment(*operator, operands, span).map(Operand::Value)
            }
            &ExpressionKind::Step { operator, is_postfix, ref operand } => {
                let place = self.target(operand)?;
                self.update(operator, place, constant(Type::INT, 1, span), is_postfix, span).map(Operand::Value)
            }
            ExpressionKind::Conditional(operands) => {
                let [condition, a, b] = operands.each_ref().map(|operand| self.value(operand));
                self.conditional([condition?, a?, b?], span).map(Operand::Value)
            }
            ExpressionKind::Fallback(operands) => {
                let [first, second] = operands.each_ref().map(|operand| self.value(operand));
                self.fallback(first?, second?, span).map(Operand::Value)
            }
            ExpressionKind::Comma(operands) => {
                self.values(operands).map(|operands| Operand::Value(sequence(operands, span)))
            }
            ExpressionKind::Cast(ty, operand) => {
                let (ty, operand) = (self.type_name(ty)?.ty, self.value(operand)?);
                self.cast(operand, &ty).map(Operand::Value)
            }
            ExpressionKind::VectorLiteral(ty, parts) => self.vector_literal(ty, parts, span).map(Operand::Value),
            ExpressionKind::Call(callee, arguments) => self.call(callee, arguments).map(Operand::Value),
            ExpressionKind::Query(query, operand) => self.query(*query, operand, span).map(Operand::Value),
            ExpressionKind::OffsetOf(ty, path) => self.offset_of(ty, path, span).map(Operand::Value),
            ExpressionKind::Statements(statements) => self.statement_expression(statements, span).map(Operand::Value),
        }
    }

    fn number(&self, number: Number, span: Span) -> Expression {
        match number {
            Number::Integer(bits, scalar) => constant(Type::Scalar(scalar), bits, span),
            Number::Float(value, scalar) => constant(Type::Scalar(scalar), ir::float_bits(scalar.into(), value), span),
        }
    }

    fn assignment(
        &mut self,
        operator: Option<ast::Binary>,
        [target, value]: &[ast::Expression; 2],
        span: Span,
    ) -> Outcome<Expression> {
        let (place, value) = (self.target(target), self.value(value));
        match operator {
            Some(operator) => self.update(operator, place?, value?, false, span),
            None => self.assign(place?, value?, span),
        }
    }

    /// `(type)(a, b, ...)`. One scalar fills every lane.
    fn vector_literal(&mut self, ty: &TypeName, parts: &[ast::Expression], span: Span) -> Outcome<Expression> {
        let (ty, mut parts) = (self.type_name(ty)?.ty, self.values(parts)?);
        match ty {
            Type::Vector(scalar, _) if parts.len() == 1 && parts[0].ty.is_arithmetic() => {
                let lane = self.cast(parts.remove(0), &Type::Scalar(scalar))?;
                self.cast(lane, &ty)
            }
            Type::Vector(..) => self.concatenate(&ty, parts, span),
            _ => self.cast(sequence(parts, span), &ty),
        }
    }

    fn query(&mut self, query: Query, operand: &TypeOrExpression, span: Span) -> Outcome<Expression> {
        let object = self.type_of(operand)?;
        let bytes = if object.ty == Type::Void { 1 } else { self.bytes(&object.ty, span)? };
        let (ty, answer) = match (query, &object.ty) {
            (Query::Size, _) => (Type::SIZE, bytes),
            (Query::Alignment, _) => (Type::SIZE, self.unit.records.object_align(&object)),
            (Query::VecStep, Type::Vector(_, lanes)) => (Type::INT, lanes.next_power_of_two().into()),
            (Query::VecStep, Type::Scalar(_) | Type::Bool) => (Type::INT, 1),
            (Query::VecStep, other) => {
                return self.fail(span, format!("`vec_step` cannot take `{}`", self.spell(other)));
            }
        };
        Ok(constant(ty, answer.into(), span))
    }

    fn offset_of(&mut self, ty: &TypeName, path: &[Designator], span: Span) -> Outcome<Expression> {
        let (mut ty, mut offset) = (self.type_name(ty)?.ty, 0u64);
        for designator in path {
            match (designator, ty.clone()) {
                (Designator::Member(name), _) => {
                    for position in self.member_path(&ty, *name)? {
                        let Some(member) = self.unit.records.body(&ty).map(|body| &body.members[position]) else {
                            break;
                        };
                        (ty, offset) = (member.object.ty.clone(), offset.wrapping_add(member.offset.into()));
                    }
                }
                (Designator::Index(_, Some(last)), _) => return self.fail(last.span, "a range has no one offset"),
                (Designator::Index(index, None), Type::Array(element, _)) => {
                    let bytes =
                        self.integer_constant(index, "this index")? * i128::from(self.unit.records.stride(&element));
                    (ty, offset) = ((*element).clone(), offset.wrapping_add(bytes as u64));
                }
                (Designator::Index(index, None), _) => {
                    return self.fail(index.span, format!("`{}` is not an array", self.spell(&ty)));
                }
            }
        }
        Ok(constant(Type::Scalar(Scalar::U64), offset, span))
    }

    /// `_Generic`
    fn selection(
        &mut self,
        subject: &ast::Expression,
        choices: &[(Option<TypeName>, ast::Expression)],
        span: Span,
    ) -> Outcome<Operand> {
        let subject = self.value(subject)?.ty;
        let qualifiers = |ty: &Type| ty.pointee().map(|pointee| (pointee.is_const, pointee.is_volatile));
        for (ty, choice) in choices {
            let ty = ty.as_ref().map(|ty| self.type_name(ty)).transpose()?;
            if ty.is_some_and(|object| {
                compatible(&object.ty, &subject) && qualifiers(&object.ty) == qualifiers(&subject)
            }) {
                return self.operand(choice);
            }
        }
        match choices.iter().find(|choice| choice.0.is_none()) {
            Some((_, default)) => self.operand(default),
            None => self.fail(span, format!("this `_Generic` has no choice for `{}`", self.spell(&subject))),
        }
    }
}

fn sequence(operands: Vec<Expression>, span: Span) -> Expression {
    Expression {
        ty: operands.last().map_or(Type::Void, |last| last.ty.clone()),
        kind: Operation::Sequence(operands),
        span,
    }
}
