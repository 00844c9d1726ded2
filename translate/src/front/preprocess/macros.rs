//! Macro definitions. A body is stored with its parameters and operators already recognised.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use crate::diagnostics::{Diagnostic, Span};
use crate::front::Outcome;
use crate::front::lexer::{Kind, Token};
use crate::front::names::{Symbol, sym};

pub struct Macro {
    pub span: Span,
    /// How many parameters it has, `...` included; `None` for an object-like macro.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub body: Vec<Piece>,
    /// Its replacement is being read, so its name stands for itself.
    pub is_expanding: Cell<bool>,
}

/// One operand in a macro's body.
pub struct Piece {
    pub token: Token,
    pub role: Role,
    /// `##` comes before it.
    pub is_pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Itself,
    Parameter(usize),
    /// `#` and a parameter.
    Stringized(usize),
}

impl Macro {
    fn means_the_same_as(&self, other: &Self) -> bool {
        let meaning =
            |piece: &Piece| (piece.role, piece.is_pasted, (piece.role == Role::Itself).then_some(piece.token.text));
        self.parameters == other.parameters && self.body.iter().map(meaning).eq(other.body.iter().map(meaning))
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn find_macro(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.macros.get(name.index())?.as_ref()
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.find_macro(name).is_some() || matches!(name, sym::LINE | sym::FILE | sym::COUNTER | sym::HAS_INCLUDE)
    }

    pub(super) fn set_macro(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 1, None);
        }
        self.macros[name.index()] = definition;
    }

    pub(super) fn macro_name(&mut self, directive: Token, rest: &[Token]) -> Outcome<Token> {
        match rest.first() {
            Some(&name) if name.kind == Kind::Word && name.text != sym::DEFINED => Ok(name),
            other => Err(self.session.error(other.unwrap_or(&directive).span, "expected the name of a macro")),
        }
    }

    /// `#define` name (`(` parameters `)`)? body
    pub(super) fn define(&mut self, directive: Token, line: &[Token]) -> Outcome<()> {
        let name = self.macro_name(directive, line)?;
        let mut rest = &line[1..];
        let (mut parameters, mut is_variadic) = (None, false);
        if rest.first().is_some_and(|open| open.text == sym::OPEN_PAREN && !open.after_space) {
            let Some(close) = rest.iter().position(|token| token.text == sym::CLOSE_PAREN) else {
                return Err(self.session.error(rest[0].span, "this list of macro parameters has no `)`"));
            };
            parameters = Some(self.parameters(&rest[1..close], rest[0].span)?);
            is_variadic = rest[close - 1].text == sym::ELLIPSIS;
            rest = &rest[close + 1..];
        }
        let body = self.body(rest, parameters.as_ref())?;
        let parameters = parameters.map(|names| names.len());
        let definition = Macro { span: name.span, parameters, is_variadic, body, is_expanding: Cell::new(false) };
        if let Some(earlier) = self.find_macro(name.text).filter(|earlier| !earlier.means_the_same_as(&definition)) {
            let message = format!("the macro `{}` is redefined", self.session.names.text(name.text));
            let warning = Diagnostic::warning(name.span, message).with_related(earlier.span, "it was defined here");
            self.session.report_warning(warning);
        }
        self.set_macro(name.text, Some(Rc::new(definition)));
        Ok(())
    }

    /// parameters: (name `,`)* (name | name? `...`) | nothing
    fn parameters(&mut self, list: &[Token], open: Span) -> Outcome<FxHashMap<Symbol, usize>> {
        let mut positions = FxHashMap::default();
        let mut parameters = list.split(|token| token.text == sym::COMMA).filter(|_| !list.is_empty()).peekable();
        while let Some(parameter) = parameters.next() {
            let is_ellipsis = |token: &Token| token.text == sym::ELLIPSIS;
            let name = match (parameter, parameters.peek()) {
                ([name], _) if name.kind == Kind::Word => name.text,
                ([dots], None) if is_ellipsis(dots) => sym::VA_ARGS,
                ([name, dots], None) if name.kind == Kind::Word && is_ellipsis(dots) => name.text,
                _ => return Err(self.session.error(open, "expected parameter names separated by commas")),
            };
            if positions.insert(name, positions.len()).is_some() {
                return Err(self.session.error(parameter[0].span, "this macro parameter is named twice"));
            }
        }
        Ok(positions)
    }

    fn body(&mut self, tokens: &[Token], parameters: Option<&FxHashMap<Symbol, usize>>) -> Outcome<Vec<Piece>> {
        if let Some(end) = [tokens.first(), tokens.last()].into_iter().flatten().find(|end| end.text == sym::PASTE) {
            return Err(self.session.error(end.span, "`##` needs a token on each side"));
        }
        let position = |token: &Token| parameters?.get(&token.text).copied();
        let (mut body, mut tokens, mut is_pasted) = (Vec::new(), tokens.iter(), false);
        while let Some(&token) = tokens.next() {
            let role = match token.text {
                sym::PASTE => {
                    is_pasted = true;
                    continue;
                }
                sym::HASH if parameters.is_some() => match tokens.next().and_then(position) {
                    Some(index) => Role::Stringized(index),
                    None => return Err(self.session.error(token.span, "`#` must be followed by a macro parameter")),
                },
                _ => position(&token).map_or(Role::Itself, Role::Parameter),
            };
            body.push(Piece { token, role, is_pasted: std::mem::take(&mut is_pasted) });
        }
        Ok(body)
    }
}
