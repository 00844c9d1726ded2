//! Declarations, declarators, initializers and function definitions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Meaning, Parser};
use crate::front::Outcome;
use crate::front::ast::*;
use crate::front::names::sym;

impl Parser<'_, '_> {
    /// item: specifiers declarator block | declaration
    pub(super) fn item(&mut self) -> Outcome<Item> {
        if self.at(sym::STATIC_ASSERT) {
            return self.static_assert().map(Item::Declaration);
        }
        let specifiers = self.specifiers()?;
        if self.eat(sym::SEMICOLON) {
            return Ok(Item::Declaration(Declaration::Names(specifiers, Vec::new())));
        }
        let declarator = self.named_declarator()?;
        let (Some(Derivation::Function { parameters, .. }), true) =
            (declarator.derivations.last(), self.at(sym::OPEN_BRACE))
        else {
            return self.declarators(specifiers, declarator).map(Item::Declaration);
        };
        self.declare(&specifiers, &declarator);
        let body = self.scoped(|parser| {
            parameters.iter().for_each(|parameter| parser.declare(&parameter.specifiers, &parameter.declarator));
            parser.block()
        })?;
        Ok(Item::Function(specifiers, declarator, body))
    }

    pub(super) fn starts_declaration(&self) -> bool {
        self.starts_type(self.peek()) || self.at(sym::STATIC_ASSERT) || self.at_unknown_type()
    }

    /// declaration: specifiers declarators? `;` | static-assert
    pub(super) fn declaration(&mut self) -> Outcome<Declaration> {
        if self.at(sym::STATIC_ASSERT) {
            return self.static_assert();
        }
        let specifiers = self.specifiers()?;
        if self.eat(sym::SEMICOLON) {
            return Ok(Declaration::Names(specifiers, Vec::new()));
        }
        let first = self.named_declarator()?;
        self.declarators(specifiers, first)
    }

    /// members: declaration* `}`
    pub(super) fn members(&mut self) -> Outcome<Vec<Declaration>> {
        let mut members = Vec::new();
        while !self.eat(sym::CLOSE_BRACE) {
            if self.at(sym::STATIC_ASSERT) {
                members.push(self.static_assert()?);
            } else if !self.eat(sym::SEMICOLON) {
                let specifiers = self.specifiers()?;
                let declarators = self.list(sym::SEMICOLON, |parser| {
                    let declarator = parser.declarator()?;
                    if parser.at(sym::COLON) {
                        return Err(parser.refuse("OpenCL C has no bit-fields"));
                    }
                    parser.require_name(declarator).map(|declarator| (declarator, None))
                })?;
                members.push(Declaration::Names(specifiers, declarators));
            }
        }
        Ok(members)
    }

    /// static-assert: `_Static_assert` `(` conditional (`,` string)? `)` `;`
    fn static_assert(&mut self) -> Outcome<Declaration> {
        self.advance();
        let assertion = self.parenthesized(|parser| {
            let condition = parser.assignment()?;
            let message = if parser.eat(sym::COMMA) { parser.string()? } else { Vec::new() };
            Ok(Declaration::StaticAssert(condition, String::from_utf8_lossy(&message).into()))
        })?;
        self.expect_semicolon()?;
        Ok(assertion)
    }

    /// declarators: declarator (`=` initializer)? (`,` declarators | `;`)
    fn declarators(&mut self, specifiers: Specifiers, mut declarator: Declarator) -> Outcome<Declaration> {
        let mut declarators = Vec::new();
        loop {
            self.declare(&specifiers, &declarator);
            let initializer = self.eat(sym::ASSIGN).then(|| self.initializer()).transpose()?;
            declarators.push((declarator, initializer));
            if !self.eat(sym::COMMA) {
                self.expect_semicolon()?;
                return Ok(Declaration::Names(specifiers, declarators));
            }
            declarator = self.named_declarator()?;
        }
    }

    fn declare(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let meaning = match specifiers.storage {
            Some(Storage::Typedef) => Meaning::Type { is_vector: self.is_vector(specifiers, declarator) },
            _ => Meaning::Value,
        };
        if let Some(name) = declarator.name {
            self.scopes.declare(name, meaning);
        }
    }

    /// Whether the declared type is plainly a vector.
    pub(super) fn is_vector(&self, specifiers: &Specifiers, declarator: &Declarator) -> bool {
        let vector = Some(&Meaning::Type { is_vector: true });
        let mut attributes = specifiers.attributes.iter().chain(&declarator.attributes);
        declarator.derivations.is_empty()
            && (matches!(specifiers.base, BaseType::Named(name) if self.scopes.get(name) == vector)
                || attributes.any(|attribute| matches!(attribute.name.as_str(), "ext_vector_type" | "vector_size")))
    }

    fn named_declarator(&mut self) -> Outcome<Declarator> {
        let declarator = self.declarator()?;
        self.require_name(declarator)
    }

    fn require_name(&mut self, declarator: Declarator) -> Outcome<Declarator> {
        if declarator.name.is_some() { Ok(declarator) } else { Err(self.expected("a name")) }
    }

    /// declarator: (`*` qualifiers)* (name | `(` declarator `)`)? suffix* attributes
    fn declarator(&mut self) -> Outcome<Declarator> {
        let (mut derivations, mut attributes) = (Vec::new(), Vec::new());
        self.attributes(&mut attributes)?;
        while self.eat(sym::STAR) {
            let mut qualifiers = Qualifiers::default();
            self.qualifiers(&mut qualifiers, &mut attributes)?;
            derivations.push(Derivation::Pointer(qualifiers));
        }
        if self.at(sym::CARET) {
            return Err(self.refuse("blocks are not supported"));
        }
        let opens_parameters = self.starts_type(self.peek_at(1)) || self.peek_at(1).text == sym::CLOSE_PAREN;
        let inner = if self.at(sym::OPEN_PAREN) && !opens_parameters {
            self.nested(|parser| parser.parenthesized(Self::declarator))?
        } else {
            let (span, name) = (self.peek().span, self.optional_name().map(|name| name.symbol));
            Declarator { name, span, derivations: Vec::new(), attributes: Vec::new() }
        };
        let pointers = derivations.len();
        while let Some(suffix) = self.declarator_suffix()? {
            derivations.push(suffix);
        }
        derivations[pointers..].reverse();
        derivations.extend(inner.derivations);
        attributes.extend(inner.attributes);
        self.attributes(&mut attributes)?;
        Ok(Declarator { derivations, attributes, ..inner })
    }

    /// suffix: `[` `static`? qualifiers assignment? `]` | `(` parameters `)`
    fn declarator_suffix(&mut self) -> Outcome<Option<Derivation>> {
        if self.eat(sym::OPEN_BRACKET) {
            // These only make promises about an array parameter.
            while matches!(self.peek().text, sym::STATIC | sym::CONST | sym::VOLATILE | sym::RESTRICT) {
                self.advance();
            }
            let length = (!self.at(sym::CLOSE_BRACKET)).then(|| self.assignment()).transpose()?;
            self.expect(sym::CLOSE_BRACKET)?;
            Ok(Some(Derivation::Array(length)))
        } else if self.eat(sym::OPEN_PAREN) {
            self.nested(|parser| parser.scoped(Self::parameters)).map(Some)
        } else {
            Ok(None)
        }
    }

    /// parameters: `void` `)` | (specifiers declarator | `...`) (`,` ...)* `)` | old-parameters
    fn parameters(&mut self) -> Outcome<Derivation> {
        if self.at_old_parameters() {
            return Ok(Derivation::Function { parameters: self.old_parameters()?, is_variadic: false });
        }
        if self.at(sym::VOID) && self.peek_at(1).text == sym::CLOSE_PAREN {
            self.advance();
        }
        let parameters = self.list(sym::CLOSE_PAREN, |parser| {
            if parser.eat(sym::ELLIPSIS) {
                return Ok(None);
            }
            let (specifiers, declarator) = (parser.specifiers()?, parser.declarator()?);
            parser.declare(&specifiers, &declarator);
            Ok(Some(TypeName { specifiers: specifiers.into(), declarator }))
        })?;
        let is_variadic = parameters.iter().any(Option::is_none);
        Ok(Derivation::Function { parameters: parameters.into_iter().flatten().collect(), is_variadic })
    }

    /// Whether names alone fill the parentheses, and the rest of a K&R definition follows.
    fn at_old_parameters(&self) -> bool {
        let is_name =
            |distance| Self::is_identifier(self.peek_at(distance)) && !self.starts_type(self.peek_at(distance));
        let mut last = 0;
        while is_name(last) && self.peek_at(last + 1).text == sym::COMMA {
            last += 2;
        }
        let next = self.peek_at(last + 2);
        is_name(last)
            && self.peek_at(last + 1).text == sym::CLOSE_PAREN
            && next.text != sym::ATTRIBUTE
            && self.starts_type(next)
    }

    /// old-parameters: name (`,` name)* `)` (specifiers declarator (`,` declarator)* `;`)+
    fn old_parameters(&mut self) -> Outcome<Vec<TypeName>> {
        let names = self.list(sym::CLOSE_PAREN, Self::name)?;
        let mut declared = FxHashMap::default();
        while !self.at(sym::OPEN_BRACE) {
            let specifiers = Rc::new(self.specifiers()?);
            for declarator in self.list(sym::SEMICOLON, Self::named_declarator)? {
                declared.insert(declarator.name, TypeName { specifiers: specifiers.clone(), declarator });
            }
        }
        let parameter = |name: Name| {
            declared
                .remove(&Some(name.symbol))
                .ok_or_else(|| self.session.error(name.span, "this parameter has no type"))
        };
        names.into_iter().map(parameter).collect()
    }

    /// type-name: specifiers declarator, with no name in it
    pub(super) fn type_name(&mut self) -> Outcome<TypeName> {
        let (specifiers, declarator) = self.nested(|parser| Ok((parser.specifiers()?, parser.declarator()?)))?;
        if declarator.name.is_some() {
            return Err(self.session.error(declarator.span, "expected a type with no name in it"));
        }
        Ok(TypeName { specifiers: specifiers.into(), declarator })
    }

    pub(super) fn type_or_expression(&mut self) -> Outcome<TypeOrExpression> {
        if self.starts_type(self.peek()) {
            self.type_name().map(TypeOrExpression::Type)
        } else {
            self.assignment().map(TypeOrExpression::Expression)
        }
    }

    /// initializer: assignment | `{` (designator+ `=`)? initializer (`,` ...)* `,`? `}`
    pub(super) fn initializer(&mut self) -> Outcome<Initializer> {
        let span = self.peek().span;
        if !self.eat(sym::OPEN_BRACE) {
            return self.assignment().map(Initializer::Expression);
        }
        let element = |parser: &mut Self| {
            let designators = parser.designators()?;
            if !designators.is_empty() {
                parser.expect(sym::ASSIGN)?;
            }
            Ok(Element { designators, value: parser.initializer()? })
        };
        Ok(Initializer::List(self.nested(|parser| parser.list(sym::CLOSE_BRACE, element))?, span))
    }

    /// designator: `.` name | `[` range `]`
    pub(super) fn designators(&mut self) -> Outcome<Vec<Designator>> {
        let mut designators = Vec::new();
        loop {
            if self.eat(sym::DOT) {
                designators.push(Designator::Member(self.name()?));
            } else if self.eat(sym::OPEN_BRACKET) {
                let (first, last) = self.range()?;
                designators.push(Designator::Index(first, last));
                self.expect(sym::CLOSE_BRACKET)?;
            } else {
                return Ok(designators);
            }
        }
    }
}
