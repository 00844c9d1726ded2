//! Unary, binary, conditional and assignment operators.

use super::conversion::convert;
use super::types::compatible;
use super::{Checker, constant};
use crate::diagnostics::Span;
use crate::front::Outcome;
use crate::front::ast::{Binary, Unary};
use crate::front::typed::{Expression, Operation, Place, Update};
use crate::signature::Scalar;
use crate::types::{Qualified, Type, integer_like};

impl Checker<'_, '_> {
    /// `+`, `-`, `~` and `!`.
    pub(super) fn unary(&mut self, operator: Unary, operand: Expression, span: Span) -> Outcome<Expression> {
        let ty = operand.ty.promoted();
        let kind = match (operator, ty.shape()) {
            (Unary::Not, Some((_, 2..))) => return self.binary(Binary::Equal, operand, constant(ty, 0, span), span),
            (Unary::Not, _) => {
                let kind = Operation::Complement(Box::new(self.truth(operand)?));
                return Ok(convert(Expression { kind, ty: Type::Bool, span }, &Type::INT));
            }
            (Unary::Plus, Some(_)) => return Ok(convert(operand, &ty)),
            (Unary::Negate, Some(_)) => Operation::Negate(Box::new(convert(operand, &ty))),
            (Unary::Complement, Some((scalar, _))) if !scalar.is_float() => {
                Operation::Complement(Box::new(convert(operand, &ty)))
            }
            _ => return self.fail(span, format!("this operator cannot take `{}`", self.spell(&operand.ty))),
        };
        Ok(Expression { kind, ty, span })
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Outcome<Expression> {
        let is_vector = |operand: &Expression| matches!(operand.ty, Type::Vector(..));
        let is_logical = matches!(operator, Binary::And | Binary::Or);
        if is_logical && !is_vector(&left) && !is_vector(&right) {
            let operands = [self.truth(left)?, self.truth(right)?];
            return Ok(convert(node(operator, operands, Type::Bool, span), &Type::INT));
        }
        if left.ty.pointee().is_some() || right.ty.pointee().is_some() {
            return self.pointer_binary(operator, left, right, span);
        }
        let ty = if operator.is_shift() { Some(left.ty.promoted()) } else { self.common_type(&left, &right) };
        let suits = |shape: &(Scalar, u8)| !(shape.0.is_float() && operator.needs_integers());
        let (Some((scalar, lanes)), Some(ty)) = (ty.as_ref().and_then(Type::shape).filter(suits), ty) else {
            return self.mismatch(&left, &right, span);
        };
        let mask = Type::numeric(integer_like(scalar, true), lanes);
        if operator.is_shift() {
            let count = match right.ty.promoted().shape().filter(suits) {
                Some((_, 1)) => convert(right, &Type::numeric(Scalar::U32, lanes)),
                Some((_, count)) if count == lanes => right,
                _ => return self.mismatch(&left, &right, span),
            };
            return Ok(node(operator, [convert(left, &ty), count], ty, span));
        }
        let operands = [convert(left, &ty), convert(right, &ty)];
        Ok(match operator {
            // On vectors both operands are evaluated, and each lane is tested.
            Binary::And | Binary::Or => {
                let tests = operands
                    .map(|lanes| node(Binary::NotEqual, [lanes, constant(ty.clone(), 0, span)], mask.clone(), span));
                node(if operator == Binary::And { Binary::BitAnd } else { Binary::BitOr }, tests, mask, span)
            }
            _ if !operator.is_comparison() => node(operator, operands, ty, span),
            _ if lanes > 1 => node(operator, operands, mask, span),
            _ => convert(node(operator, operands, Type::Bool, span), &Type::INT),
        })
    }

    fn mismatch<T>(&mut self, left: &Expression, right: &Expression, span: Span) -> Outcome<T> {
        self.fail(span, format!("this operator cannot take `{}` and `{}`", self.spell(&left.ty), self.spell(&right.ty)))
    }

    fn pointer_binary(
        &mut self,
        operator: Binary,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Outcome<Expression> {
        match (operator, &left.ty, &right.ty) {
            (Binary::Add, _, index) if index.is_integer() => self.offset(left, right, span),
            (Binary::Add, index, _) if index.is_integer() => self.offset(right, left, span),
            (Binary::Subtract, _, index) if index.is_integer() => {
                let backward = self.unary(Unary::Negate, convert(right, &Type::INT), span)?;
                self.offset(left, backward, span)
            }
            // Offsets have 32 bits, so their difference needs no more.
            (Binary::Subtract, Type::Pointer(a), Type::Pointer(b))
                if a.space == b.space && compatible(&a.ty, &b.ty) =>
            {
                let stride = constant(Type::INT, self.stride(&a.ty, span)?.into(), span);
                let bytes = node(
                    Binary::Subtract,
                    [left, right].map(|pointer| convert(pointer, &Type::PTRDIFF)),
                    Type::PTRDIFF,
                    span,
                );
                Ok(convert(node(Binary::Divide, [convert(bytes, &Type::INT), stride], Type::INT, span), &Type::PTRDIFF))
            }
            _ if operator.is_comparison() => {
                let operands = self.common_pointers(left, right, span)?;
                Ok(convert(node(operator, operands, Type::Bool, span), &Type::INT))
            }
            _ => self.mismatch(&left, &right, span),
        }
    }

    /// Brings the operands of a comparison or of `?:`, of which at least one is a pointer, to one type.
    fn common_pointers(&mut self, left: Expression, right: Expression, span: Span) -> Outcome<[Expression; 2]> {
        let ty = match (&left.ty, &right.ty) {
            (Type::Pointer(_), _) if self.is_null(&right) => left.ty.clone(),
            (_, Type::Pointer(_)) if self.is_null(&left) => right.ty.clone(),
            (Type::Pointer(a), Type::Pointer(b)) if a.space == b.space => {
                let ty = if compatible(&a.ty, &b.ty) { a.ty.clone() } else { Type::Void };
                let (is_const, is_volatile) = (a.is_const || b.is_const, a.is_volatile || b.is_volatile);
                Qualified { ty, is_const, is_volatile, space: a.space, align: a.align.into_iter().chain(b.align).min() }
                    .pointer()
            }
            (pointer @ Type::Pointer(_), integer) | (integer, pointer) if integer.is_integer() => pointer.clone(),
            _ => return self.mismatch(&left, &right, span),
        };
        Ok([self.assignable(left, &ty)?, self.assignable(right, &ty)?])
    }

    fn stride(&mut self, element: &Type, span: Span) -> Outcome<u32> {
        if *element == Type::Void { Ok(1) } else { self.bytes(element, span) }
    }

    /// A pointer plus an integer.
    pub(super) fn offset(&mut self, pointer: Expression, index: Expression, span: Span) -> Outcome<Expression> {
        if let Some(pointee) = pointer.ty.pointee() {
            self.stride(&pointee.ty, span)?;
        }
        Ok(Expression {
            ty: pointer.ty.clone(),
            kind: Operation::Offset(Box::new([pointer, convert(index, &Type::INT)])),
            span,
        })
    }

    /// `first ?: second`, which evaluates `first` once.
    pub(super) fn fallback(&mut self, first: Expression, second: Expression, span: Span) -> Outcome<Expression> {
        let ty = first.ty.clone();
        if let Some(lanes) = self.constant_lanes(&first) {
            let again = Expression { kind: Operation::Constant(lanes), ty, span };
            return self.conditional([first, again, second], span);
        }
        let place = self.temporary_place(ty.clone(), span);
        let condition = self.assign(place(), first, span)?;
        self.conditional([condition, Expression { kind: Operation::Load(Box::new(place())), ty, span }, second], span)
    }

    pub(super) fn conditional(&mut self, [condition, a, b]: [Expression; 3], span: Span) -> Outcome<Expression> {
        let (condition, ty) = match condition.ty {
            Type::Vector(test, lanes) if !test.is_float() => {
                // Two scalars of one type are not promoted here, so that they can match lanes of `char`.
                let ty = if a.ty == b.ty && a.ty != Type::Bool { Some(a.ty.clone()) } else { self.common_type(&a, &b) };
                let shape = ty.and_then(|ty| ty.shape()).filter(|shape| shape.1 == 1 || shape.1 == lanes);
                (condition, shape.map(|shape| Type::Vector(shape.0, lanes)))
            }
            _ => {
                let ty = match (&a.ty, &b.ty) {
                    (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
                    (Type::Pointer(_), _) | (_, Type::Pointer(_)) => {
                        let (condition, [a, b]) = (self.truth(condition)?, self.common_pointers(a, b, span)?);
                        return Ok(Expression {
                            ty: a.ty.clone(),
                            kind: Operation::Conditional(Box::new([condition, a, b])),
                            span,
                        });
                    }
                    (same, other) if same == other => Some(same.promoted()),
                    _ => self.common_type(&a, &b),
                };
                (self.truth(condition)?, ty)
            }
        };
        let Some(ty) = ty else { return self.mismatch(&a, &b, span) };
        Ok(Expression {
            kind: Operation::Conditional(Box::new([condition, convert(a, &ty), convert(b, &ty)])),
            ty,
            span,
        })
    }

    pub(super) fn assign(&mut self, place: Place, value: Expression, span: Span) -> Outcome<Expression> {
        let value = self.assignable(value, &place.object.ty)?;
        Ok(Expression { ty: value.ty.clone(), kind: Operation::Assign(Box::new((place, value))), span })
    }

    /// `place op= operand`, which evaluates the place once.
    pub(super) fn update(
        &mut self,
        operator: Binary,
        place: Place,
        operand: Expression,
        gives_old: bool,
        span: Span,
    ) -> Outcome<Expression> {
        let ty = place.object.ty.clone();
        let old = Expression { kind: Operation::Old, ty: ty.clone(), span };
        // A constant stays in the formula, where the rules for vectors can see its value.
        let stand_in = Expression { kind: Operation::Operand, ty: operand.ty.clone(), span: operand.span };
        let (operand, right) =
            if operand.may_be_constant() { (constant(Type::INT, 0, span), operand) } else { (operand, stand_in) };
        let formula = self.binary(operator, old, right, span)?;
        let formula = self.assignable(formula, &ty)?;
        Ok(Expression { kind: Operation::Update(Box::new(Update { place, operand, formula, gives_old })), ty, span })
    }
}

fn node(operator: Binary, operands: [Expression; 2], ty: Type, span: Span) -> Expression {
    Expression { kind: Operation::Binary(operator, Box::new(operands)), ty, span }
}
