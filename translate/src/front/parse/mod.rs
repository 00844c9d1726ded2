//! Tokens to a syntax tree, by recursive descent. The grammar rule stands above each function.
//!
//! The parser knows which names are types, as C requires, and nothing else about meaning. After a syntax error it skips
//! to the end of the statement or declaration and goes on. The height of the tree is limited here, so the later stages
//! may recurse over it freely.

mod declaration;
mod expression;
mod specifiers;
mod statement;

use super::ast::{Expression, Name, Unit};
use super::lexer::{Kind, Token};
use super::names::{Scopes, Symbol, sym};
use super::preprocess::Pragmas;
use super::{Outcome, Reported, Session, limits};
use crate::diagnostics::Span;
use crate::types::Type;

/// unit: item*
pub fn unit(session: &mut Session, tokens: &[Token], pragmas: &Pragmas) -> Unit {
    let types = super::check::predefined_types(&mut session.names);
    let mut parser = Parser::new(session, tokens, pragmas);
    for (name, ty) in types {
        parser.scopes.declare(name, Meaning::Type { is_vector: matches!(ty, Type::Vector(..)) });
    }
    let mut items = Vec::new();
    while parser.peek().kind != Kind::End && !parser.session.log.is_full() {
        if !parser.eat(sym::SEMICOLON) {
            items.extend(parser.recovering(Parser::item));
        }
    }
    Unit { items, skipped_names: parser.skipped_names }
}

/// The whole of `tokens` as one expression, for `#if`.
pub fn condition(session: &mut Session, tokens: &[Token]) -> Outcome<Expression> {
    let pragmas = Pragmas::default();
    let mut parser = Parser::new(session, tokens, &pragmas);
    let expression = parser.expression()?;
    if parser.peek().kind == Kind::End { Ok(expression) } else { Err(parser.expected("an operator")) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Type { is_vector: bool },
    Value,
}

struct Parser<'a, 's> {
    session: &'a mut Session<'s>,
    /// The last is [`Kind::End`], and is never passed.
    tokens: &'a [Token],
    pragmas: &'a Pragmas,
    position: usize,
    scopes: Scopes<Meaning>,
    /// How many constructs enclose the current one.
    depth: usize,
    /// An upper bound on the height of what the current construct has parsed so far.
    height: usize,
    skipped_names: Vec<Symbol>,
}

impl<'a, 's> Parser<'a, 's> {
    fn new(session: &'a mut Session<'s>, tokens: &'a [Token], pragmas: &'a Pragmas) -> Self {
        let scopes = Scopes::new();
        Self { session, tokens, pragmas, position: 0, scopes, depth: 0, height: 0, skipped_names: Vec::new() }
    }

    fn peek(&self) -> &'a Token {
        &self.tokens[self.position]
    }

    fn peek_at(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> &'a Token {
        let token = self.peek();
        if self.position + 1 < self.tokens.len() {
            self.position += 1;
        }
        token
    }

    fn at(&self, text: Symbol) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: Symbol) -> bool {
        let found = self.at(text);
        if found {
            self.position += 1;
        }
        found
    }

    fn expect(&mut self, text: Symbol) -> Outcome<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{}`", self.session.names.text(text)))) }
    }

    /// A `;` that is missing at the end of a line is reported there, and parsing goes on as if it were not.
    fn expect_semicolon(&mut self) -> Outcome<()> {
        if !self.at(sym::SEMICOLON) && (self.peek().starts_line || self.at(sym::CLOSE_BRACE)) {
            self.session.error(self.tokens[self.position - 1].span.after(), "expected `;`");
            return Ok(());
        }
        self.expect(sym::SEMICOLON)
    }

    fn expected(&mut self, what: &str) -> Reported {
        let token = self.peek();
        let text = self.session.names.text(token.text);
        let message = match token.kind {
            Kind::End => format!("expected {what}, but nothing follows"),
            Kind::Stray if text.contains(['"', '\'']) => "this literal has no closing quotation mark".into(),
            _ => format!("expected {what}, found `{text}`"),
        };
        self.session.error(token.span, message)
    }

    /// Refuses the construct that starts at the next token.
    fn refuse(&mut self, message: &str) -> Reported {
        self.session.error(self.peek().span, message)
    }

    fn is_identifier(token: &Token) -> bool {
        token.kind == Kind::Word && !token.text.is_keyword()
    }

    /// Whether `token` is a word that GNU C reserves, and the program has not declared it as a name of its own.
    fn is_gnu_keyword(&self, token: &Token, word: Symbol) -> bool {
        token.text == word && self.scopes.get(word).is_none()
    }

    fn optional_name(&mut self) -> Option<Name> {
        Self::is_identifier(self.peek())
            .then(|| self.advance())
            .map(|token| Name { symbol: token.text, span: token.span })
    }

    fn name(&mut self) -> Outcome<Name> {
        self.optional_name().ok_or_else(|| self.expected("a name"))
    }

    /// `(` inner `)`
    fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.expect(sym::OPEN_PAREN)?;
        let result = inner(self)?;
        self.expect(sym::CLOSE_PAREN)?;
        Ok(result)
    }

    /// (each (`,` each)*)? close, where braces also allow a last comma
    fn list<T>(&mut self, close: Symbol, mut each: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = Vec::new();
        if !self.at(close) {
            items.push(each(self)?);
            while self.eat(sym::COMMA) && !(close == sym::CLOSE_BRACE && self.at(close)) {
                items.push(each(self)?);
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.open();
        let result = inner(self);
        self.scopes.close();
        result
    }

    /// Parses a construct that can hold others of its kind. Every cycle of calls passes through here.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth == limits::NESTING {
            let message = format!("this is nested deeper than the limit of {}", limits::NESTING);
            return Err(self.session.fatal(self.peek().span, message));
        }
        let siblings = std::mem::take(&mut self.height);
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        self.height = siblings.max(self.height + 1);
        result
    }

    /// Notes that the operator at `span` takes all that came before it as its operand.
    fn lengthen_chain(&mut self, span: Span) -> Outcome<()> {
        self.height += 1;
        if self.height <= limits::CHAIN {
            return Ok(());
        }
        Err(self.session.fatal(span, format!("this expression passes the limit of {} operators", limits::CHAIN)))
    }

    /// Parses a statement or a declaration; if that fails, skips to its end.
    fn recovering<T>(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let start = self.position;
        let result = inner(self).ok();
        if result.is_none() && !self.session.log.is_full() {
            let failed_at = std::mem::replace(&mut self.position, start);
            self.skip_past(failed_at);
        }
        result
    }

    /// Skips to the first `;` or `}` outside brackets that is not before `failed_at`.
    fn skip_past(&mut self, failed_at: usize) {
        let (start, mut braces, mut parentheses) = (self.position, 0usize, 0usize);
        let is_for = self.at(sym::FOR);
        while self.peek().kind != Kind::End && !(self.at(sym::CLOSE_BRACE) && braces == 0 && self.position > start) {
            let token = self.advance();
            match token.text {
                sym::OPEN_BRACE => braces += 1,
                sym::CLOSE_BRACE => braces = braces.saturating_sub(1),
                sym::OPEN_PAREN => parentheses += 1,
                sym::CLOSE_PAREN => parentheses = parentheses.saturating_sub(1),
                _ if braces == 0 && Self::is_identifier(token) => self.skipped_names.push(token.text),
                _ => {}
            }
            let ends = token.text == sym::CLOSE_BRACE || (token.text == sym::SEMICOLON && !(is_for && parentheses > 0));
            let continues = self.at(sym::ELSE) || (token.text == sym::CLOSE_BRACE && self.continues_declaration());
            if ends && braces == 0 && self.position > failed_at && !continues {
                return;
            }
        }
    }

    /// Whether the tokens after a `}` finish the declaration that it is part of, as in `struct { ... } name;`.
    fn continues_declaration(&self) -> bool {
        self.at(sym::COMMA) || (Self::is_identifier(self.peek()) && self.peek_at(1).text == sym::SEMICOLON)
    }
}
