//! Macro replacement (C99 6.10.3).
//!
//! A replacement is pushed in front of the input, above a mark that ends it. Until that mark is read the macro is
//! *expanding*, and its name, if met, is painted so that it is never replaced. That takes the place of hide sets.

use std::rc::Rc;

use super::Preprocessor;
use super::macros::{Macro, Role};
use crate::diagnostics::Span;
use crate::front::lexer::{self, Kind, Token};
use crate::front::names::sym;
use crate::front::{Outcome, limits, literal};

pub enum Pending {
    Token(Token),
    EndOf(Rc<Macro>),
}

impl Preprocessor<'_, '_> {
    /// The next token, not replaced.
    pub(super) fn next_raw(&mut self) -> Outcome<Token> {
        loop {
            match self.pending.pop() {
                Some(Pending::EndOf(definition)) => definition.is_expanding.set(false),
                Some(Pending::Token(mut token)) => {
                    token.is_painted |= self.find_macro(token.text).is_some_and(|found| found.is_expanding.get());
                    return Ok(token);
                }
                None => return self.next_from_file(),
            }
        }
    }

    /// The next token that is not the use of a macro.
    pub(super) fn next_expanded(&mut self) -> Outcome<Token> {
        loop {
            let name = self.next_raw()?;
            if name.kind != Kind::Word || name.is_painted {
                return Ok(name);
            }
            let Some(definition) = self.find_macro(name.text).cloned() else { return Ok(self.dynamic_macro(name)) };
            let mut arguments = Vec::new();
            if let Some(count) = definition.parameters {
                let next = self.next_raw()?;
                if next.text != sym::OPEN_PAREN {
                    self.pending.push(Pending::Token(next));
                    return Ok(name);
                }
                arguments = self.arguments(name, count, definition.is_variadic)?;
            }
            let mut replacement = self.substitute(name, &definition, &arguments)?;
            if let Some(first) = replacement.first_mut() {
                (first.after_space, first.starts_line) = (name.after_space, name.starts_line);
            }
            definition.is_expanding.set(true);
            self.pending.push(Pending::EndOf(definition));
            self.pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
    }

    /// Replaces the macros in `tokens` as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], span: Span) -> Outcome<Vec<Token>> {
        self.read_all(tokens, span, Self::next_expanded)
    }

    /// Makes `tokens` the whole input, and collects what `next` makes of them.
    pub(super) fn read_all(
        &mut self,
        tokens: &[Token],
        span: Span,
        next: fn(&mut Self) -> Outcome<Token>,
    ) -> Outcome<Vec<Token>> {
        if self.argument_depth == limits::NESTING {
            let message = format!("macro arguments are nested deeper than the limit of {}", limits::NESTING);
            return Err(self.session.fatal(span, message));
        }
        self.spend(tokens.len(), span)?;
        let floor = self.pending.len();
        self.pending.push(Pending::Token(Token::end(span)));
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        self.argument_depth += 1;
        let read = std::iter::repeat_with(|| next(self));
        let result = read.take_while(|token| !matches!(token, Ok(Token { kind: Kind::End, .. }))).collect();
        self.argument_depth -= 1;
        // An error leaves some of the input unread.
        for unread in self.pending.drain(floor..) {
            if let Pending::EndOf(definition) = unread {
                definition.is_expanding.set(false);
            }
        }
        result
    }

    /// The value of a macro that changes as the source is read, or else `name` itself.
    fn dynamic_macro(&mut self, name: Token) -> Token {
        let (kind, text) = match name.text {
            sym::LINE => (Kind::Number, self.session.map.position(name.span).1.to_string()),
            sym::FILE => (Kind::String, literal::quote(self.session.map.position(name.span).0)),
            sym::COUNTER => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            _ => return name,
        };
        Token { kind, text: self.session.names.intern(&text), ..name }
    }

    /// Reads the arguments that follow the `(` after `name`.
    pub(super) fn arguments(&mut self, name: Token, count: usize, is_variadic: bool) -> Outcome<Vec<Vec<Token>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let token = self.next_raw()?;
            match token.text {
                _ if token.kind == Kind::End => {
                    let message = format!("the arguments of the macro `{}` have no `)`", self.text_of(&[name]));
                    return Err(self.session.error(name.span, message));
                }
                sym::CLOSE_PAREN if depth == 0 => break,
                sym::COMMA if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                sym::OPEN_PAREN => depth += 1,
                sym::CLOSE_PAREN => depth -= 1,
                _ => {}
            }
            argument.push(token);
        }
        if count > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        let given = arguments.len();
        if given != count && !(is_variadic && given + 1 == count) {
            let message = format!("the macro `{}` takes {count} arguments, but has {given}", self.text_of(&[name]));
            self.session.error(name.span, message);
        }
        arguments.resize(count, Vec::new());
        Ok(arguments)
    }

    /// The body of a macro with its parameters replaced, and `#` and `##` applied.
    fn substitute(&mut self, name: Token, definition: &Macro, arguments: &[Vec<Token>]) -> Outcome<Vec<Token>> {
        self.spend(definition.body.len() + 1, name.span)?;
        let expansion = self.session.map.expand(name.span);
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::with_capacity(definition.body.len());
        // Where the operands of the current run of `##` start: an empty one leaves nothing to paste to.
        let (mut run_start, mut after_space) = (0, false);
        for (position, piece) in definition.body.iter().enumerate() {
            let start = result.len();
            let own = Token { span: piece.token.span.within(expansion), ..piece.token };
            let is_operand = piece.is_pasted || definition.body.get(position + 1).is_some_and(|next| next.is_pasted);
            match piece.role {
                Role::Itself => result.push(own),
                Role::Stringized(index) => result.push(self.stringize(&arguments[index], own)?),
                Role::Parameter(index) => {
                    let tokens = match &mut expanded[index] {
                        _ if is_operand => &arguments[index],
                        Some(tokens) => tokens,
                        slot => slot.insert(self.expand_all(&arguments[index], name.span)?),
                    };
                    self.spend(tokens.len(), name.span)?;
                    result.extend_from_slice(tokens);
                }
            }
            if !piece.is_pasted {
                (run_start, after_space) = (start, own.after_space);
            }
            if let Some(first) = result.get_mut(run_start) {
                first.after_space = after_space;
            }
            if run_start < start {
                let is_rest = definition.is_variadic && piece.role == Role::Parameter(arguments.len() - 1);
                if is_rest && result[start - 1].text == sym::COMMA {
                    // GNU C's `, ## __VA_ARGS__` drops the comma when there are no arguments.
                    result.truncate(result.len() - usize::from(result.len() == start));
                } else if start < result.len() {
                    self.paste(&mut result, start, own.span)?;
                }
            }
        }
        Ok(result)
    }

    fn stringize(&mut self, argument: &[Token], hash: Token) -> Outcome<Token> {
        self.spend(argument.iter().map(|token| self.session.names.text(token.text).len()).sum(), hash.span)?;
        let text = self.spell(argument, |token, text| match token.kind {
            Kind::String | Kind::Character | Kind::Stray if text != "\\" => literal::escape(text),
            _ => text.into(),
        });
        Ok(Token { kind: Kind::String, text: self.session.names.intern(&format!("\"{text}\"")), ..hash })
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize, span: Span) -> Outcome<()> {
        let names = &self.session.names;
        let text = [names.text(tokens[right - 1].text), names.text(tokens[right].text)].concat();
        self.spend(text.len(), span)?;
        let (kind, symbol, length) = lexer::scan(&text, &mut self.session.names);
        if length == text.len() {
            tokens[right - 1] = Token { kind, text: symbol, span, is_painted: false, ..tokens[right - 1] };
            tokens.remove(right);
        } else {
            // Code written for Microsoft's preprocessor pastes `.` to a name and expects two tokens.
            self.session.warn(span, format!("pasting makes `{text}`, which is not one token"));
        }
        Ok(())
    }
}
