//! From specifiers, declarators and attributes to types.

use std::sync::Arc;

use super::{Checker, Entity};
use crate::diagnostics::Span;
use crate::front::ast::{
    Attribute, BaseType, Declarator, Derivation, Qualifiers, Specifiers, TypeName, TypeOrExpression,
};
use crate::front::{Outcome, limits};
use crate::types::{Qualified, Space, Type};

/// What `aligned` means with no argument: the same as on the host, so that a struct has one layout on both sides.
const DEFAULT_ALIGNMENT: u32 = 16;
/// Attributes that change what a program means, so that it would be wrong to ignore them as unknown.
const REFUSED_ATTRIBUTES: [&str; 6] = ["address_space", "alias", "cleanup", "matrix_type", "mode", "transparent_union"];
const NO_FUNCTION_POINTERS: &str = "OpenCL C has no function pointers";

impl Checker<'_, '_> {
    /// The type that specifiers give, to which each declarator adds.
    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> Outcome<Qualified> {
        let plain = |ty| Qualified::plain(ty, Space::Private);
        let base = match &specifiers.base {
            BaseType::Basic(ty) => plain(ty.clone()),
            BaseType::Named(name) => match self.names.get(*name) {
                Some(Entity::Typedef(object)) => object.clone(),
                Some(Entity::FunctionType(_)) => return self.fail(specifiers.span, NO_FUNCTION_POINTERS),
                _ => return Err(self.undeclared(*name, specifiers.span)),
            },
            BaseType::Record(record) => plain(self.record(record, specifiers.span)?),
            BaseType::Enum(enumeration) => plain(self.enumeration(enumeration)?),
            BaseType::Of(operand) => self.type_of(operand)?,
        };
        let base = self.apply_attributes(base, &specifiers.attributes)?;
        self.qualify(base, specifiers.qualifiers, specifiers.span)
    }

    /// The type that is named, or that of an expression, which is not evaluated and does not decay.
    pub(super) fn type_of(&mut self, operand: &TypeOrExpression) -> Outcome<Qualified> {
        match operand {
            TypeOrExpression::Type(name) => self.type_name(name),
            TypeOrExpression::Expression(expression) => Ok(self.operand(expression)?.object()),
        }
    }

    pub(super) fn type_name(&mut self, name: &TypeName) -> Outcome<Qualified> {
        let base = self.base_type(&name.specifiers)?;
        self.declared_type(base, &name.declarator)
    }

    /// The type of the object that a declarator declares.
    pub(super) fn declared_type(&mut self, base: Qualified, declarator: &Declarator) -> Outcome<Qualified> {
        let base = self.apply_attributes(base, &declarator.attributes)?;
        self.derive(base, &declarator.derivations, declarator.span)
    }

    pub(super) fn derive(
        &mut self,
        mut object: Qualified,
        derivations: &[Derivation],
        span: Span,
    ) -> Outcome<Qualified> {
        if !derivations.is_empty() && depth(&object.ty) + derivations.len() > limits::NESTING {
            return self.fail(span, format!("this type is nested deeper than the limit of {}", limits::NESTING));
        }
        for derivation in derivations {
            object = match derivation {
                Derivation::Pointer(qualifiers) => {
                    self.qualify(Qualified::plain(object.pointer(), Space::Private), *qualifiers, span)?
                }
                Derivation::Array(None) => Qualified { ty: self.array(object.ty, None, span)?, ..object },
                Derivation::Array(Some(length)) => {
                    let value = self.value(length)?;
                    let Some(length) = self.integer_value(&value) else {
                        let message =
                            "an array's length must be an integer constant: OpenCL C has no variable-length arrays";
                        return self.fail(length.span, message);
                    };
                    Qualified { ty: self.array(object.ty, Some(length), span)?, ..object }
                }
                Derivation::Function { .. } => return self.fail(span, NO_FUNCTION_POINTERS),
            };
        }
        Ok(object)
    }

    pub(super) fn array(&mut self, element: Type, length: Option<i128>, span: Span) -> Outcome<Type> {
        let stride = self.bytes(&element, span)?;
        if length.is_some_and(|length| length < 0) {
            return self.fail(span, "an array's length cannot be negative");
        }
        self.admit_size(length.unwrap_or(0) * i128::from(stride.max(1)), span)?;
        Ok(Type::Array(Arc::new(element), length.map(|length| length as u32)))
    }

    pub(super) fn admit_size(&mut self, bytes: i128, span: Span) -> Outcome<u32> {
        if bytes > limits::OBJECT_BYTES.into() {
            return self
                .fail(span, format!("this type is larger than the limit of {} MiB", limits::OBJECT_BYTES >> 20));
        }
        Ok(bytes as u32)
    }

    fn qualify(&mut self, mut object: Qualified, qualifiers: Qualifiers, span: Span) -> Outcome<Qualified> {
        if let Some(space) = qualifiers.space {
            if object.space != Space::Private && object.space != space {
                return self.fail(span, format!("this type is already in {} memory", object.space));
            }
            object.space = space;
        }
        if let (Type::Image(_, access), Some(stated)) = (&mut object.ty, qualifiers.access) {
            *access = stated;
        }
        object.is_const |= qualifiers.is_const;
        object.is_volatile |= qualifiers.is_volatile;
        Ok(object)
    }

    /// Applies the attributes that make a vector of a scalar.
    fn apply_attributes(&mut self, mut object: Qualified, attributes: &[Attribute]) -> Outcome<Qualified> {
        for attribute in attributes {
            let name = attribute.name.as_str();
            if REFUSED_ATTRIBUTES.contains(&name) {
                return self.fail(attribute.span, format!("the attribute `{name}` is not supported"));
            }
            if matches!(name, "ext_vector_type" | "vector_size") {
                let [size] = self.attribute_numbers(attribute)?;
                let unit = if name == "vector_size" { self.unit.records.stride(&object.ty).max(1) } else { 1 };
                let (&Type::Scalar(scalar), lanes @ (2 | 3 | 4 | 8 | 16)) = (&object.ty, size / unit) else {
                    return self.fail(attribute.span, "a vector must have 2, 3, 4, 8 or 16 numbers");
                };
                object.ty = Type::Vector(scalar, lanes as u8);
            }
        }
        Ok(object)
    }

    /// The greatest alignment that `aligned` attributes ask for.
    pub(super) fn alignment<'a>(
        &mut self,
        attributes: impl IntoIterator<Item = &'a Attribute>,
    ) -> Outcome<Option<u32>> {
        let mut greatest = None;
        for attribute in attributes.into_iter().filter(|attribute| attribute.name == "aligned") {
            let bytes = match &attribute.arguments[..] {
                [] => DEFAULT_ALIGNMENT,
                [TypeOrExpression::Type(name)] => self.type_name(name).map(|ty| self.unit.records.object_align(&ty))?,
                _ => self.attribute_numbers::<1>(attribute)?[0],
            };
            if !bytes.is_power_of_two() {
                return self.fail(attribute.span, "an alignment must be a power of two");
            }
            greatest = greatest.max(Some(bytes));
        }
        Ok(greatest)
    }

    /// The arguments of an attribute that takes `N` positive integers.
    pub(super) fn attribute_numbers<const N: usize>(&mut self, attribute: &Attribute) -> Outcome<[u32; N]> {
        let mut numbers = Vec::new();
        for argument in &attribute.arguments {
            let TypeOrExpression::Expression(argument) = argument else { break };
            let value = self.integer_constant(argument, "an attribute's argument")?;
            numbers.push(u32::try_from(value).unwrap_or(0));
        }
        let numbers = <[u32; N]>::try_from(numbers).ok().filter(|numbers| !numbers.contains(&0));
        let wanted = if N == 1 { "a positive integer".into() } else { format!("{N} positive integers") };
        numbers.ok_or_else(|| self.session.error(attribute.span, format!("`{}` takes {wanted}", attribute.name)))
    }
}

pub fn has_attribute<'a>(attributes: impl IntoIterator<Item = &'a Attribute>, name: &str) -> bool {
    attributes.into_iter().any(|attribute| attribute.name == name)
}

/// Whether two declarations of one thing may have these types: C's compatibility, except that `const` and `volatile`
/// are ignored.
pub fn compatible(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Pointer(a), Type::Pointer(b)) => a.space == b.space && compatible(&a.ty, &b.ty),
        (Type::Array(a, m), Type::Array(b, n)) => (m == n || m.is_none() || n.is_none()) && compatible(a, b),
        _ => a == b,
    }
}

fn depth(ty: &Type) -> usize {
    let levels = std::iter::successors(Some(ty), |ty| match ty {
        Type::Pointer(pointee) => Some(&pointee.ty),
        Type::Array(element, _) => Some(element),
        _ => None,
    });
    levels.count()
}
