//! Conversions: those that assignment makes, casts, and the usual arithmetic conversions with OpenCL's rules for vectors.

use super::types::compatible;
use super::{Checker, constant, range_of};
use crate::diagnostics::Span;
use crate::front::typed::{Expression, Operation};
use crate::front::{Outcome, ast};
use crate::signature::Scalar;
use crate::types::{SCALARS, Type, is_signed};

/// A conversion that is known to be allowed.
pub fn convert(value: Expression, to: &Type) -> Expression {
    let span = value.span;
    match (value.kind, to) {
        (kind, _) if value.ty == *to => Expression { kind, ..value },
        // A comparison that became an `int` only to be tested.
        (Operation::Convert(inner), Type::Bool) if inner.ty == Type::Bool && value.ty.is_integer() => *inner,
        (Operation::Constant(lanes), Type::Pointer(_)) if lanes[0] == 0 => constant(to.clone(), 0, span),
        (kind, _) => {
            let mut operand = Expression { kind, ..value };
            if let Type::Vector(scalar, _) = *to {
                operand = convert(operand, &Type::Scalar(scalar));
            }
            Expression { kind: Operation::Convert(Box::new(operand)), ty: to.clone(), span }
        }
    }
}

/// The order of the number types in the usual arithmetic conversions. OpenCL C has no two integer types of one size
/// and sign, so the later of two types is always the common one.
fn rank(scalar: Scalar) -> usize {
    SCALARS.iter().position(|&known| known == scalar).unwrap_or(0)
}

impl Checker<'_, '_> {
    /// An expression that is tested, as a `bool`.
    pub(super) fn condition(&mut self, syntax: &ast::Expression) -> Outcome<Expression> {
        let value = self.value(syntax)?;
        self.truth(value)
    }

    pub(super) fn truth(&mut self, value: Expression) -> Outcome<Expression> {
        match value.ty {
            Type::Bool | Type::Scalar(_) | Type::Pointer(_) => Ok(convert(value, &Type::Bool)),
            Type::Vector(..) => {
                self.fail(value.span, format!("`{}` cannot be a condition; use `any` or `all`", value.ty))
            }
            _ => self.fail(value.span, format!("`{}` cannot be a condition", self.spell(&value.ty))),
        }
    }

    /// Whether it is a null pointer constant: 0, perhaps cast to `void *`.
    pub(super) fn is_null(&self, value: &Expression) -> bool {
        match &value.ty {
            Type::Pointer(pointee) => {
                pointee.ty == Type::Void && self.constant_lanes(value).is_some_and(|lanes| lanes[0] == 0)
            }
            _ => self.integer_value(value) == Some(0),
        }
    }

    /// Converts as assignment, initialization, `return` and the passing of an argument do.
    pub(super) fn assignable(&mut self, value: Expression, to: &Type) -> Outcome<Expression> {
        let doubt = match (&value.ty, to) {
            (from, to) if from == to => return Ok(value),
            (Type::Pointer(from), Type::Pointer(to)) if from.space == to.space => {
                if from.ty != Type::Void && to.ty != Type::Void && !compatible(&from.ty, &to.ty) {
                    Some("changes the type pointed to")
                } else {
                    (!from.is_writable() && to.is_writable()).then_some("drops `const`")
                }
            }
            (_, Type::Pointer(_)) if self.is_null(&value) => None,
            (Type::Scalar(_), Type::Pointer(_)) => Some("makes a pointer of an integer"),
            (Type::Pointer(_), Type::Scalar(_)) => Some("makes an integer of a pointer"),
            _ => None,
        };
        let warning =
            doubt.map(|doubt| format!("converting `{}` to `{}` {doubt}", self.spell(&value.ty), self.spell(to)));
        let value = self.cast(value, to)?;
        if let Some(warning) = warning {
            self.session.warn(value.span, warning);
        }
        Ok(value)
    }

    pub(super) fn cast(&mut self, value: Expression, to: &Type) -> Outcome<Expression> {
        let hint = match (&value.ty, to) {
            (from, to) if from == to => None,
            (_, Type::Void) | (Type::Pointer(_), Type::Bool) => None,
            // OpenCL's one irregular conversion: `true` is -1 in every lane.
            (Type::Bool, Type::Vector(..)) => {
                let (span, one) = (value.span, convert(value, &Type::INT));
                return Ok(convert(Expression { kind: Operation::Negate(Box::new(one)), ty: Type::INT, span }, to));
            }
            (Type::Bool | Type::Scalar(_), Type::Bool | Type::Scalar(_) | Type::Vector(..)) => None,
            (integer, Type::Pointer(_)) | (Type::Pointer(_), integer) if integer.is_integer() => None,
            (Type::Pointer(from), Type::Pointer(to)) if from.space == to.space || self.is_null(&value) => None,
            (Type::Pointer(_), Type::Pointer(_)) => Some(": the address spaces differ".into()),
            (integer, Type::Sampler | Type::Event) if integer.is_integer() => {
                return Ok(Expression { ty: to.clone(), ..convert(value, &Type::UINT) });
            }
            (Type::Pointer(_), Type::Event) if self.is_null(&value) => return Ok(constant(Type::Event, 0, value.span)),
            (Type::Vector(_, from), Type::Vector(_, lanes)) if from == lanes => {
                Some(format!("; use `convert_{to}` or `as_{to}`"))
            }
            _ => Some(String::new()),
        };
        match hint {
            None => Ok(convert(value, to)),
            Some(hint) => self
                .fail(value.span, format!("cannot convert `{}` to `{}`{hint}", self.spell(&value.ty), self.spell(to))),
        }
    }

    /// The type to which the usual arithmetic conversions bring two operands; `None` unless both are numbers or
    /// vectors that OpenCL lets meet.
    pub(super) fn common_type(&self, a: &Expression, b: &Expression) -> Option<Type> {
        match (a.ty.promoted(), b.ty.promoted()) {
            (Type::Scalar(a), Type::Scalar(b)) => Some(Type::Scalar(if rank(a) < rank(b) { b } else { a })),
            (vector @ Type::Vector(..), other) if vector == other => Some(vector),
            (vector @ Type::Vector(lane, _), Type::Scalar(_)) if self.fits_lane(b, lane) => Some(vector),
            (Type::Scalar(_), vector @ Type::Vector(lane, _)) if self.fits_lane(a, lane) => Some(vector),
            _ => None,
        }
    }

    /// OpenCL lets a scalar meet a vector whose lanes are of no lower rank. Beyond that, an integer constant may meet
    /// lanes that can hold it, and `floats * (x * 0.5)` means what it does on a device with no `double`.
    fn fits_lane(&self, scalar: &Expression, lane: Scalar) -> bool {
        match scalar.ty {
            Type::Scalar(own) if own.is_float() => lane.is_float(),
            Type::Scalar(own) if rank(own) > rank(lane) => self.integer_value(scalar).is_some_and(|value| {
                range_of(lane).contains(&value) || (is_signed(lane) && own.bytes() == lane.bytes())
            }),
            _ => true,
        }
    }

    /// A vector of the lanes of `parts`.
    pub(super) fn concatenate(&mut self, ty: &Type, parts: Vec<Expression>, span: Span) -> Outcome<Expression> {
        let Some((scalar, wanted)) = ty.shape() else { return self.fail(span, "expected a vector type") };
        let (mut lanes, mut converted) = (0, Vec::new());
        for part in parts {
            let count = part.ty.shape().map_or(1, |shape| shape.1);
            lanes += usize::from(count);
            converted.push(self.assignable(part, &Type::numeric(scalar, count))?);
        }
        if lanes != wanted.into() {
            return self.fail(span, format!("`{ty}` has {wanted} lanes, but this gives {lanes}"));
        }
        Ok(Expression { kind: Operation::Concatenate(converted), ty: ty.clone(), span })
    }
}
