//! Calls: of the program's functions, which may be overloaded, of built-in functions, and of `printf`.

use super::conversion::convert;
use super::types::compatible;
use super::{Checker, Entity};
use crate::diagnostics::Span;
use crate::front::lower::Folded;
use crate::front::names::{Symbol, sym};
use crate::front::typed::{Expression, Operation};
use crate::front::{Outcome, ast};
use crate::signature::Scalar;
use crate::types::Type;
use crate::{builtins, ir};

/// How well an argument suits a parameter of an overloaded function, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Promotion,
    Conversion,
    Splat,
}

impl Checker<'_, '_> {
    pub(super) fn call(&mut self, callee: &ast::Expression, arguments: &[ast::Expression]) -> Outcome<Expression> {
        let span = callee.span;
        let ast::ExpressionKind::Name(name) = callee.kind else {
            return self.fail(span, "only a function's name can be called: OpenCL C has no function pointers");
        };
        let arguments = self.values(arguments)?;
        match self.names.get(name) {
            Some(Entity::Function) => match self.choose_overload(name, &arguments, span)? {
                Some(position) => self.call_function(position, arguments, span),
                None => self.call_builtin(name, arguments, span),
            },
            Some(_) => self.fail(span, format!("`{}` is not a function here", self.text(name))),
            None if name == sym::PRINTF => self.printf(arguments, span),
            None => self.call_builtin(name, arguments, span),
        }
    }

    /// The prototype that a call means; `None` if it is left to the built-in function of that name.
    fn choose_overload(&mut self, name: Symbol, arguments: &[Expression], span: Span) -> Outcome<Option<usize>> {
        let overloads = &self.functions[&name];
        if let [only] = overloads[..]
            && !self.prototypes[only].is_overloadable
        {
            return Ok(Some(only));
        }
        let fits = |&position: &usize| {
            let parameters = &self.prototypes[position].parameters;
            let fits: Option<Vec<Fit>> =
                arguments.iter().zip(parameters).map(|(argument, ty)| self.fit(argument, ty)).collect();
            Some((position, fits.filter(|_| arguments.len() == parameters.len())?))
        };
        let viable: Vec<(usize, Vec<Fit>)> = overloads.iter().filter_map(fits).collect();
        let best = viable.iter().min_by_key(|(_, fits)| fits.iter().map(|&fit| fit as usize).sum::<usize>());
        let is_exact = best.is_some_and(|(_, fits)| fits.iter().all(|&fit| fit == Fit::Exact));
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let builtin = builtins::lookup(self.text(name), self.session.capabilities);
        let builtin = builtin.and_then(|builtin| builtin.resolve(&types).ok());
        if builtin.is_some_and(|overload| best.is_none() || (!is_exact && overload.parameters == types)) {
            return Ok(None);
        }
        let beats = |a: &[Fit], b: &[Fit]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        match best {
            Some((position, fits)) if viable.iter().all(|other| other.0 == *position || beats(fits, &other.1)) => {
                Ok(Some(*position))
            }
            Some(_) => self.fail(span, format!("the call {} is ambiguous", self.spell_call(name, &types))),
            None => self.fail(span, format!("no overload matches {}", self.spell_call(name, &types))),
        }
    }

    fn fit(&self, argument: &Expression, parameter: &Type) -> Option<Fit> {
        Some(match (&argument.ty, parameter) {
            (from, to) if compatible(from, to) => Fit::Exact,
            (from, to) if from.promoted() == *to => Fit::Promotion,
            (Type::Scalar(Scalar::F16 | Scalar::F32), Type::Scalar(Scalar::F64)) => Fit::Promotion,
            (Type::Bool | Type::Scalar(_), Type::Bool | Type::Scalar(_) | Type::Sampler) => Fit::Conversion,
            (Type::Bool | Type::Scalar(_), Type::Vector(..)) => Fit::Splat,
            (Type::Pointer(from), Type::Pointer(to))
                if from.space == to.space && (from.ty == Type::Void || to.ty == Type::Void) =>
            {
                Fit::Conversion
            }
            (_, Type::Pointer(_)) if self.is_null(argument) => Fit::Conversion,
            _ => return None,
        })
    }

    fn spell_call(&self, name: Symbol, types: &[Type]) -> String {
        let types: Vec<String> = types.iter().map(|ty| self.spell(ty)).collect();
        format!("`{}({})`", self.text(name), types.join(", "))
    }

    fn call_function(&mut self, position: usize, arguments: Vec<Expression>, span: Span) -> Outcome<Expression> {
        let prototype = &self.prototypes[position];
        let (symbol, parameters, ty) =
            (prototype.symbol.clone(), prototype.parameters.clone(), prototype.result.clone());
        if arguments.len() != parameters.len() {
            let message =
                format!("`{}` takes {} arguments, but has {}", symbol.name, parameters.len(), arguments.len());
            return self.fail(span, message);
        }
        if ty != Type::Void {
            self.bytes(&ty, span)?;
        }
        Ok(Expression { kind: Operation::Call(symbol, self.pass(arguments, &parameters)?), ty, span })
    }

    fn call_builtin(&mut self, name: Symbol, arguments: Vec<Expression>, span: Span) -> Outcome<Expression> {
        let Some(builtin) = builtins::lookup(self.text(name), self.session.capabilities) else {
            return Err(self.undeclared(name, span));
        };
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let overload = match builtin.resolve(&types) {
            Ok(overload) => overload,
            Err(reason) => return self.fail(span, format!("no matching {}: {reason}", self.spell_call(name, &types))),
        };
        let arguments = self.pass(arguments, &overload.parameters)?;
        Ok(Expression { ty: overload.result.clone(), kind: Operation::Builtin(Box::new(overload), arguments), span })
    }

    fn pass(&mut self, arguments: Vec<Expression>, parameters: &[Type]) -> Outcome<Vec<Expression>> {
        arguments.into_iter().zip(parameters).map(|(argument, ty)| self.assignable(argument, ty)).collect()
    }

    fn printf(&mut self, arguments: Vec<Expression>, span: Span) -> Outcome<Expression> {
        let mut arguments = arguments.into_iter();
        let Some(format) = arguments.next().and_then(|format| self.constant_string(&format).map(Into::into)) else {
            return self.fail(span, "the first argument of `printf` must be a string literal");
        };
        let arguments = arguments.map(|argument| match argument.ty.promoted() {
            ty @ (Type::Scalar(_) | Type::Vector(..) | Type::Pointer(_)) => Ok(convert(argument, &ty)),
            ty => self.fail(argument.span, format!("`printf` cannot print `{}`", self.spell(&ty))),
        });
        Ok(Expression { kind: Operation::Print(format, arguments.collect::<Outcome<_>>()?), ty: Type::INT, span })
    }

    /// The string that a pointer into this unit's constant memory points to, without its terminator.
    fn constant_string(&self, pointer: &Expression) -> Option<&[u8]> {
        let Folded::Address(symbol, offset) = self.fold(pointer)?.pop()? else { return None };
        let ir::Global::Constant { bytes, .. } = &self.unit.globals[*self.global_positions.get(&symbol)?].contents
        else {
            return None;
        };
        bytes.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()
    }
}
