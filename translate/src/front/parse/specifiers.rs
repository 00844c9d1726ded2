//! Declaration specifiers: types, qualifiers, storage classes and attributes.

use super::{Meaning, Parser};
use crate::front::Outcome;
use crate::front::ast::*;
use crate::front::lexer::Token;
use crate::front::names::{Symbol, sym};
use crate::signature::{Access, Scalar};
use crate::types::{Space, Type, integer_like};

/// The attributes whose arguments matter. Those of any other are skipped, whatever they are.
const KNOWN_ATTRIBUTES: [&str; 9] = [
    "aligned",
    "endian",
    "ext_vector_type",
    "vector_size",
    "reqd_work_group_size",
    "work_group_size_hint",
    "vec_type_hint",
    "opencl_unroll_hint",
    "intel_reqd_sub_group_size",
];

impl Parser<'_, '_> {
    pub(super) fn starts_type(&self, token: &Token) -> bool {
        token.text.is_specifier()
            || matches!(self.scopes.get(token.text), Some(Meaning::Type { .. }))
            || self.is_gnu_keyword(token, sym::GNU_TYPEOF)
    }

    /// Whether the next token is an undeclared name where only a type can stand.
    pub(super) fn at_unknown_type(&self) -> bool {
        let (name, next) = (self.peek(), self.peek_at(1));
        Self::is_identifier(name)
            && self.scopes.get(name.text).is_none()
            && (Self::is_identifier(next) || next.text == sym::STAR)
    }

    /// specifiers: (storage-class | qualifier | type-specifier | `kernel` | `inline` | attribute)+
    pub(super) fn specifiers(&mut self) -> Outcome<Specifiers> {
        let (start, span) = (self.position, self.peek().span);
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Vec::new());
        let (mut storage, mut is_kernel, mut is_inline) = (None, false, false);
        let (mut base, mut keywords) = (None, Vec::new());
        loop {
            self.qualifiers(&mut qualifiers, &mut attributes)?;
            let token = self.peek();
            let has_type = base.is_some() || !keywords.is_empty();
            match token.text {
                sym::TYPEDEF | sym::EXTERN | sym::STATIC | sym::AUTO | sym::REGISTER => {
                    if storage.replace(storage_class(token.text)).is_some_and(|first| Some(first) != storage) {
                        return Err(self.refuse("a declaration can have only one storage class"));
                    }
                }
                sym::KERNEL => is_kernel = true,
                sym::INLINE => is_inline = true,
                sym::COMPLEX => return Err(self.refuse("OpenCL C has no complex types")),
                text if BASIC.contains(&text) && base.is_none() => keywords.push(text),
                _ if has_type && token.text.is_specifier() => return Err(self.expected("a name or `;` after the type")),
                _ if has_type => break,
                _ if self.starts_type(token) => {
                    base = Some(self.nested(Self::named_type)?);
                    continue;
                }
                _ if self.at_unknown_type() || (self.position == start && Self::is_identifier(token)) => {
                    return Err(self.refuse(&format!("unknown type name `{}`", self.session.names.text(token.text))));
                }
                _ if self.position == start => return Err(self.expected("a declaration")),
                _ => {
                    self.session.warn(token.span, "the type is missing, and defaults to `int`");
                    break;
                }
            }
            self.advance();
        }
        let base = match base {
            Some(base) => base,
            None => BaseType::Basic(basic_type(&keywords).map_err(|reason| self.session.error(span, reason))?),
        };
        Ok(Specifiers { span, base, qualifiers, storage, is_kernel, is_inline, attributes })
    }

    /// qualifiers: (`const` | `volatile` | `restrict` | address-space | access | attribute | alignas)*
    pub(super) fn qualifiers(&mut self, qualifiers: &mut Qualifiers, attributes: &mut Vec<Attribute>) -> Outcome<()> {
        loop {
            let (mut space, mut access) = (None, None);
            match self.peek().text {
                sym::CONST => qualifiers.is_const = true,
                sym::VOLATILE => qualifiers.is_volatile = true,
                sym::RESTRICT => qualifiers.is_restrict = true,
                sym::GLOBAL => space = Some(Space::Global),
                sym::LOCAL => space = Some(Space::Local),
                sym::CONSTANT => space = Some(Space::Constant),
                sym::PRIVATE => space = Some(Space::Private),
                sym::GENERIC => return Err(self.refuse("the generic address space is not supported")),
                sym::READ_ONLY => access = Some(Access::Read),
                sym::WRITE_ONLY => access = Some(Access::Write),
                sym::READ_WRITE => access = Some(Access::ReadWrite),
                sym::ATTRIBUTE => {
                    self.attributes(attributes)?;
                    continue;
                }
                sym::ALIGNAS => {
                    let span = self.advance().span;
                    let arguments = vec![self.parenthesized(Self::type_or_expression)?];
                    attributes.push(Attribute { name: "aligned".into(), span, arguments });
                    continue;
                }
                _ => return Ok(()),
            }
            if space.is_some_and(|space| *qualifiers.space.get_or_insert(space) != space) {
                return Err(self.refuse("a type can have only one address space"));
            }
            if access.is_some_and(|access| *qualifiers.access.get_or_insert(access) != access) {
                return Err(self.refuse("a type can have only one access qualifier"));
            }
            self.advance();
        }
    }

    /// attributes: (`__attribute__` `((` (word (`(` arguments `)`)?)? (`,` ...)* `))`)*
    pub(super) fn attributes(&mut self, attributes: &mut Vec<Attribute>) -> Outcome<()> {
        while self.eat(sym::ATTRIBUTE) {
            let list = self.parenthesized(|parser| {
                parser.expect(sym::OPEN_PAREN)?;
                parser.list(sym::CLOSE_PAREN, Self::attribute)
            })?;
            attributes.extend(list.into_iter().flatten());
        }
        Ok(())
    }

    fn attribute(&mut self) -> Outcome<Option<Attribute>> {
        if self.at(sym::COMMA) || self.at(sym::CLOSE_PAREN) {
            return Ok(None);
        }
        let token = self.advance();
        let name = self.session.names.text(token.text).trim_matches('_').to_owned();
        let mut arguments = Vec::new();
        if self.eat(sym::OPEN_PAREN) {
            if KNOWN_ATTRIBUTES.contains(&name.as_str()) {
                arguments = self.list(sym::CLOSE_PAREN, Self::type_or_expression)?;
            } else {
                self.skip_arguments()?;
            }
        }
        Ok(Some(Attribute { name, span: token.span, arguments }))
    }

    /// Skips past the `)` that matches the `(` just read.
    fn skip_arguments(&mut self) -> Outcome<()> {
        let mut depth = 1;
        while depth > 0 {
            match self.peek().text {
                sym::OPEN_PAREN => depth += 1,
                sym::CLOSE_PAREN => depth -= 1,
                sym::EMPTY => return Err(self.expected("`)`")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// named-type: record | enum | `typeof` `(` type-name or expression `)` | typedef-name
    fn named_type(&mut self) -> Outcome<BaseType> {
        let packing = self.pragmas.packing(self.position);
        let token = self.advance();
        Ok(match token.text {
            sym::STRUCT | sym::UNION => {
                let (tag, members, attributes) = self.tagged(Self::members)?;
                BaseType::Record(Record { is_union: token.text == sym::UNION, tag, members, attributes, packing })
            }
            sym::ENUM => {
                let (tag, enumerators, attributes) = self.tagged(|p| p.list(sym::CLOSE_BRACE, Self::enumerator))?;
                BaseType::Enum(Enum { tag, enumerators, attributes })
            }
            name if self.scopes.get(name).is_some() => BaseType::Named(name),
            _ => BaseType::Of(Box::new(self.parenthesized(Self::type_or_expression)?)),
        })
    }

    /// tagged: attributes (name | name? `{` body attributes)
    fn tagged<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(Option<Name>, Option<T>, Vec<Attribute>)> {
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        let tag = self.optional_name();
        if !self.eat(sym::OPEN_BRACE) {
            return if tag.is_some() { Ok((tag, None, attributes)) } else { Err(self.expected("a name or `{`")) };
        }
        let body = body(self)?;
        self.attributes(&mut attributes)?;
        Ok((tag, Some(body), attributes))
    }

    /// enumerator: name attributes (`=` conditional)?
    fn enumerator(&mut self) -> Outcome<(Name, Option<Expression>)> {
        let name = self.name()?;
        self.attributes(&mut Vec::new())?;
        let value = self.eat(sym::ASSIGN).then(|| self.assignment()).transpose()?;
        self.scopes.declare(name.symbol, Meaning::Value);
        Ok((name, value))
    }
}

const BASIC: [Symbol; 9] =
    [sym::VOID, sym::CHAR, sym::SHORT, sym::INT, sym::LONG, sym::FLOAT, sym::DOUBLE, sym::SIGNED, sym::UNSIGNED];

fn storage_class(keyword: Symbol) -> Storage {
    match keyword {
        sym::TYPEDEF => Storage::Typedef,
        sym::EXTERN => Storage::Extern,
        sym::STATIC => Storage::Static,
        _ => Storage::Automatic,
    }
}

/// The type that keywords such as `long unsigned int` spell, in any order.
fn basic_type(keywords: &[Symbol]) -> Result<Type, &'static str> {
    let mut sorted = keywords.to_vec();
    sorted.sort_by_key(|keyword| keyword.index());
    let (size, is_signed) = match sorted[..] {
        [sym::VOID] => return Ok(Type::Void),
        [sym::FLOAT] => return Ok(Type::FLOAT),
        [sym::DOUBLE] => return Ok(Type::Scalar(Scalar::F64)),
        [sym::LONG, sym::DOUBLE] => return Err("`long double` is reserved in OpenCL C"),
        [ref size @ .., sym::UNSIGNED] => (size, false),
        [ref size @ .., sym::SIGNED] | ref size => (size, true),
    };
    let scalar = match size {
        [sym::CHAR] => Scalar::I8,
        [sym::SHORT] | [sym::SHORT, sym::INT] => Scalar::I16,
        [] | [sym::INT] => Scalar::I32,
        // `long long` is reserved, but code shared with C means 64 bits by it.
        [sym::LONG] | [sym::INT, sym::LONG] | [sym::LONG, sym::LONG] | [sym::INT, sym::LONG, sym::LONG] => Scalar::I64,
        _ => return Err("these type specifiers do not make a type"),
    };
    Ok(Type::Scalar(integer_like(scalar, is_signed)))
}
