//! Directives, and the conditional groups that they open and close.

use super::Preprocessor;
use crate::diagnostics::Span;
use crate::front::lexer::{Kind, Token};
use crate::front::{Outcome, literal};

/// An `#if` whose `#endif` has not come yet.
pub struct Conditional {
    pub span: Span,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The current group is the chosen one.
    Taking,
    /// No group has been chosen yet.
    Seeking,
    /// A group has been chosen before, or the whole conditional lies in a skipped group.
    Done,
}

impl Preprocessor<'_, '_> {
    pub(super) fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.state == State::Taking)
    }

    /// Obeys the directive whose tokens after the `#` are `line`.
    pub(super) fn directive(&mut self, line: &[Token]) -> Outcome<()> {
        let Some((&name, rest)) = line.split_first() else { return Ok(()) };
        match self.session.names.text(name.text) {
            "if" | "ifdef" | "ifndef" => {
                let state = if self.is_active() { State::Seeking } else { State::Done };
                self.conditionals.push(Conditional { span: name.span, state, has_else: false });
                self.next_group(name, rest)
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.next_group(name, rest),
            "endif" => {
                self.innermost_conditional(name)?;
                self.conditionals.pop();
                Ok(())
            }
            _ if !self.is_active() => Ok(()),
            "define" => self.define(name, rest),
            "undef" => {
                let name = self.macro_name(name, rest)?;
                self.set_macro(name.text, None);
                Ok(())
            }
            "include" => self.include(name, rest),
            "line" => self.renumber(name, rest),
            _ if name.kind == Kind::Number => self.renumber(name, line),
            "pragma" => self.pragma(rest),
            "ident" => Ok(()),
            "error" => Err(self.session.error(name.span, format!("#error {}", self.text_of(rest)))),
            "warning" => {
                self.session.warn(name.span, format!("#warning {}", self.text_of(rest)));
                Ok(())
            }
            unknown => Err(self.session.error(name.span, format!("unknown directive `#{unknown}`"))),
        }
    }

    /// The index of the conditional that `directive` continues, which must have begun in the same file.
    fn innermost_conditional(&mut self, directive: Token) -> Outcome<usize> {
        if self.open.last().is_some_and(|open| open.outer_conditionals < self.conditionals.len()) {
            return Ok(self.conditionals.len() - 1);
        }
        Err(self.session.error(directive.span, format!("`#{}` without `#if`", self.session.names.text(directive.text))))
    }

    /// Starts the next group of the innermost conditional, and takes it if it is the first whose condition holds.
    fn next_group(&mut self, directive: Token, rest: &[Token]) -> Outcome<()> {
        let index = self.innermost_conditional(directive)?;
        let name = self.session.names.text(directive.text);
        let conditional = &mut self.conditionals[index];
        if std::mem::replace(&mut conditional.has_else, name == "else") {
            return Err(self.session.error(directive.span, format!("`#{name}` after `#else`")));
        }
        if std::mem::replace(&mut conditional.state, State::Done) != State::Seeking {
            return Ok(());
        }
        let holds = match name {
            "else" => true,
            "if" | "elif" => self.condition(directive, rest)?,
            _ => {
                let wanted = !name.ends_with("ndef");
                let name = self.macro_name(directive, rest)?;
                self.is_defined(name.text) == wanted
            }
        };
        self.conditionals[index].state = if holds { State::Taking } else { State::Seeking };
        Ok(())
    }

    /// `#line` number string?
    fn renumber(&mut self, directive: Token, rest: &[Token]) -> Outcome<()> {
        let tokens = self.expand_all(rest, directive.span)?;
        let names = &self.session.names;
        let Some(number) = tokens.first().and_then(|token| names.text(token.text).parse::<u32>().ok()) else {
            return Err(self.session.error(directive.span, "`#line` needs a line number"));
        };
        let file = match tokens.get(1).filter(|token| token.kind == Kind::String) {
            Some(file) => String::from_utf8_lossy(&literal::string(names.text(file.text)).unwrap_or_default()).into(),
            None => self.session.map.position(directive.span).0.to_owned(),
        };
        self.session.map.renumber(rest.last().unwrap_or(&directive).span, number as usize, file);
        Ok(())
    }
}
