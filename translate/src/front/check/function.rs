//! Declarations and definitions of functions, and the signatures of kernels.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::statement::Body;
use super::types::{compatible, has_attribute};
use super::{Checker, Entity, private_symbol};
use crate::diagnostics::Span;
use crate::front::ast::{self, BaseType, Declarator, Derivation, Specifiers, TypeName};
use crate::front::names::{Symbol, sym};
use crate::front::{Outcome, typed};
use crate::signature::{DataType, Parameter, ParameterKind, Qualifiers};
use crate::types::{Qualified, Space, Type};
use crate::{Signature, builtins, ir};

pub struct FunctionType {
    result: Type,
    parameters: Vec<Qualified>,
}

/// What the declarations of one function have said so far.
pub struct Prototype {
    pub symbol: ir::Symbol,
    pub span: Span,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub is_overloadable: bool,
    is_kernel: bool,
    is_defined: bool,
    required_local_size: Option<[u32; 3]>,
    /// The attributes that OpenCL reports, each as text.
    attributes: Vec<String>,
}

impl Checker<'_, '_> {
    /// A declaration with no body, or a typedef of a function's type. One of a built-in function changes nothing, and
    /// its type is not asked for, unless the unit also defines it.
    pub(super) fn prototype(
        &mut self,
        ty: impl FnOnce(&mut Self) -> Outcome<Rc<FunctionType>>,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Outcome<()> {
        let Some(name) = declarator.name else { return Ok(()) };
        if specifiers.storage == Some(ast::Storage::Typedef) {
            return ty(self).and_then(|ty| self.declare(name, declarator.span, Entity::FunctionType(ty)));
        }
        let is_builtin =
            || name == sym::PRINTF || builtins::lookup(self.text(name), self.session.capabilities).is_some();
        if !self.defined_functions.contains(&name) && is_builtin() {
            return Ok(());
        }
        ty(self).and_then(|ty| self.declare_function(name, &ty, specifiers, declarator)).map(drop)
    }

    pub(super) fn definition(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        body: &[ast::Statement],
    ) -> Outcome<()> {
        let (Some(name), span) = (declarator.name, declarator.span) else { return Ok(()) };
        let base = self.base_type(specifiers)?;
        let ty = self.function_type(base, declarator)?;
        let (position, objects) = (self.declare_function(name, &ty, specifiers, declarator)?, &ty.parameters);
        let prototype = &mut self.prototypes[position];
        let (symbol, result, is_kernel) = (prototype.symbol.clone(), prototype.result.clone(), prototype.is_kernel);
        let earlier = std::mem::replace(&mut prototype.span, span);
        if std::mem::replace(&mut prototype.is_defined, true) {
            return self.fail_again(span, format!("`{}` is defined twice", symbol.name), earlier);
        }
        if result != Type::Void {
            self.bytes(&result, span)?;
        }
        let syntax = split(declarator).1;
        let signature = is_kernel.then(|| self.signature(position, syntax, objects).ok()).flatten();

        self.body = Some(Body::new(name, result.clone(), is_kernel));
        let (parameters, body) = self.scoped(|checker| {
            let mut parameters = Vec::new();
            for (TypeName { declarator, .. }, object) in syntax.iter().zip(objects) {
                let complete = checker.bytes(&object.ty, declarator.span);
                let variable = checker.new_private(declarator.name, declarator.span, object.clone());
                if let Some(name) = declarator.name {
                    let entity = Entity::Variable(variable.clone());
                    let outcome = complete.and_then(|_| checker.declare(name, declarator.span, entity));
                    checker.note_failure(outcome, Some(name));
                }
                parameters.push(variable);
            }
            (parameters, checker.statements(body))
        });
        let sources = self.finish_body();
        let is_inline = specifiers.is_inline;
        self.unit.functions.push(typed::Function {
            symbol,
            span,
            parameters,
            result,
            body,
            sources,
            is_inline,
            signature,
        });
        Ok(())
    }

    /// The type that a declarator of a function gives it.
    pub(super) fn function_type(&mut self, base: Qualified, declarator: &Declarator) -> Outcome<Rc<FunctionType>> {
        let (span, (result, syntax, is_variadic)) = (declarator.span, split(declarator));
        let result = self.derive(base, result, span)?.ty;
        if is_variadic {
            return self.fail(span, "OpenCL C has no functions with a variable number of arguments");
        }
        if let Type::Array(..) = result {
            return self.fail(span, "a function cannot return an array");
        }
        let mut parameters = self.scoped(|checker| checker.parameters(syntax))?;
        parameters.retain(|object| object.ty != Type::Void);
        Ok(Rc::new(FunctionType { result, parameters }))
    }

    /// Merges a declaration into the function's prototype, and returns the position of that.
    fn declare_function(
        &mut self,
        name: Symbol,
        ty: &FunctionType,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Outcome<usize> {
        let (span, result) = (declarator.span, ty.result.clone());
        let parameters: Vec<Type> = ty.parameters.iter().map(|object| object.ty.clone()).collect();
        let attributes = || specifiers.attributes.iter().chain(&declarator.attributes);
        let is_overloadable = has_attribute(attributes(), "overloadable");

        let overloads = self.functions.get(&name).map_or(&[][..], Vec::as_slice);
        let takes_the_same = |other: &Prototype| {
            other.parameters.len() == parameters.len()
                && other.parameters.iter().zip(&parameters).all(|(a, b)| compatible(a, b))
        };
        let is_this = |other: &Prototype| takes_the_same(other) || !(is_overloadable || other.is_overloadable);
        let position = match overloads.iter().copied().find(|&position| is_this(&self.prototypes[position])) {
            Some(position) => {
                let earlier = &self.prototypes[position];
                if !takes_the_same(earlier) || !compatible(&earlier.result, &result) {
                    return self.fail_again(
                        span,
                        format!("`{}` is declared with two types", self.text(name)),
                        earlier.span,
                    );
                }
                position
            }
            None => {
                let mut symbol = ir::Symbol::external(self.text(name));
                if specifiers.storage == Some(ast::Storage::Static) {
                    symbol = private_symbol(&symbol.name);
                } else if is_overloadable {
                    // Every unit must arrive at the same symbol, and no private symbol has the top bit.
                    let spelled: Vec<String> = parameters.iter().map(|ty| self.spell(ty)).collect();
                    symbol.scope = FxBuildHasher.hash_one(spelled) | 1 << 63;
                }
                self.functions.entry(name).or_default().push(self.prototypes.len());
                self.prototypes.push(Prototype {
                    symbol,
                    span,
                    parameters,
                    result,
                    is_overloadable,
                    is_kernel: false,
                    is_defined: false,
                    required_local_size: None,
                    attributes: Vec::new(),
                });
                self.prototypes.len() - 1
            }
        };
        self.declare(name, span, Entity::Function)?;
        self.prototypes[position].is_kernel |= specifiers.is_kernel;
        attributes().try_for_each(|attribute| self.kernel_attribute(position, attribute))?;
        Ok(position)
    }

    /// The objects that hold the arguments. A parameter that is declared as an array is a pointer.
    fn parameters(&mut self, syntax: &[TypeName]) -> Outcome<Vec<Qualified>> {
        let parameter = |parameter: &TypeName| {
            let (object, span) = (self.type_name(parameter)?, parameter.declarator.span);
            match &object.ty {
                Type::Array(element, _) => Ok(Qualified::plain(
                    Qualified { ty: (**element).clone(), ..object.clone() }.pointer(),
                    Space::Private,
                )),
                Type::Void if syntax.len() > 1 || parameter.declarator.name.is_some() => {
                    self.fail(span, "a parameter cannot be `void`")
                }
                // Images are in global memory, and some programs say so.
                Type::Image(..) => Ok(Qualified { space: Space::Private, ..object }),
                _ if object.space == Space::Private => Ok(object),
                _ => self
                    .fail(span, format!("a parameter cannot be in {} memory, though it can point there", object.space)),
            }
        };
        syntax.iter().map(parameter).collect()
    }

    fn kernel_attribute(&mut self, position: usize, attribute: &ast::Attribute) -> Outcome<()> {
        let arguments = match (attribute.name.as_str(), &attribute.arguments[..]) {
            (name @ ("reqd_work_group_size" | "work_group_size_hint"), _) => {
                let size @ [x, y, z] = self.attribute_numbers(attribute)?;
                if name == "reqd_work_group_size" {
                    self.prototypes[position].required_local_size = Some(size);
                }
                format!("{x},{y},{z}")
            }
            ("vec_type_hint", [hint]) => self.type_of(hint).map(|object| self.spell(&object.ty))?,
            ("intel_reqd_sub_group_size", _) => {
                return self.fail(attribute.span, "a kernel cannot choose its subgroup size");
            }
            _ => return Ok(()),
        };
        let (text, known) = (format!("{}({arguments})", attribute.name), &mut self.prototypes[position].attributes);
        known.retain(|earlier| !earlier.starts_with(&attribute.name));
        known.push(text);
        Ok(())
    }

    fn signature(&mut self, position: usize, syntax: &[TypeName], objects: &[Qualified]) -> Outcome<Signature> {
        let parameters = syntax.iter().zip(objects).map(|(syntax, object)| self.kernel_parameter(syntax, &object.ty));
        let parameters: Vec<Outcome<Parameter>> = parameters.collect();
        let prototype = &self.prototypes[position];
        if prototype.result != Type::Void {
            return self.fail(prototype.span, "a kernel must return `void`");
        }
        Ok(Signature {
            name: prototype.symbol.name.to_string(),
            parameters: parameters.into_iter().collect::<Outcome<_>>()?,
            required_local_size: prototype.required_local_size,
            attributes: prototype.attributes.join(" "),
        })
    }

    fn kernel_parameter(&mut self, syntax: &TypeName, ty: &Type) -> Outcome<Parameter> {
        let TypeName { specifiers, declarator } = syntax;
        let records = &self.unit.records;
        let data = |ty: &Type| DataType { bytes: records.stride(ty), scalar: ty.shape().map(|shape| shape.0) };
        let kind = match ty {
            Type::Pointer(pointee) => match pointee.space {
                Space::Private => {
                    return self.fail(
                        declarator.span,
                        "a kernel's pointer parameter must point to global, constant or local memory",
                    );
                }
                Space::Local => ParameterKind::Local(data(&pointee.ty)),
                space => ParameterKind::Buffer { element: data(&pointee.ty), constant: space == Space::Constant },
            },
            &Type::Image(kind, access) => ParameterKind::Image { kind, access },
            Type::Sampler => ParameterKind::Sampler,
            Type::Bool | Type::Event => {
                return self.fail(declarator.span, format!("a kernel cannot take `{ty}` as a parameter"));
            }
            _ => ParameterKind::Value(data(ty)),
        };
        let qualifiers = ty.pointee().map_or(Qualifiers::default(), |pointee| Qualifiers {
            constant: !pointee.is_writable(),
            volatile: pointee.is_volatile,
            restrict: match declarator.derivations.last() {
                Some(Derivation::Pointer(qualifiers)) => qualifiers.is_restrict,
                _ => specifiers.qualifiers.is_restrict,
            },
        });
        let stars = "*".repeat(declarator.derivations.len());
        let type_name = match &specifiers.base {
            BaseType::Named(name) => format!("{}{stars}", self.text(*name)),
            BaseType::Enum(ast::Enum { tag: Some(tag), .. }) => format!("enum {}{stars}", self.text(tag.symbol)),
            _ => {
                let base = std::iter::successors(Some(ty), |ty| Some(&ty.pointee()?.ty));
                base.last().map_or(String::new(), |base| self.spell(base)) + &stars
            }
        };
        Ok(Parameter { name: declarator.name.map_or("", |name| self.text(name)).into(), type_name, kind, qualifiers })
    }
}

/// The derivations of a function's result, its parameters, and whether they end in `...`.
fn split(declarator: &Declarator) -> (&[Derivation], &[TypeName], bool) {
    match declarator.derivations.split_last() {
        Some((Derivation::Function { parameters, is_variadic }, result)) => (result, parameters, *is_variadic),
        _ => (&declarator.derivations, &[], false),
    }
}
