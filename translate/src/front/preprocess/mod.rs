//! The C99 preprocessor: a source and its includes in, one list of tokens out.
//!
//! Tokens come from a stack of open files, or from the replacements that macros have pushed in front of them. Every
//! token read or made is charged to one budget, so no source can make the preprocessor run for long.

mod condition;
mod directive;
mod expand;
mod include;
mod macros;
mod pragma;
mod predefined;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::directive::Conditional;
use self::expand::Pending;
use self::macros::Macro;
pub use self::pragma::Pragmas;
use super::lexer::{Kind, Token};
use super::names::{Symbol, sym};
use super::{Outcome, Session, limits};
use crate::Source;
use crate::diagnostics::Span;

/// A preprocessed translation unit.
pub struct Preprocessed {
    /// The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    pub pragmas: Pragmas,
    pub included: Vec<Source>,
}

pub fn preprocess(session: &mut Session, source: &Source, headers: &[Source]) -> Outcome<Preprocessed> {
    let predefined = predefined::sources(session.options, session.capabilities);
    let mut preprocessor = Preprocessor {
        session,
        headers,
        files: FxHashMap::default(),
        open: Vec::new(),
        conditionals: Vec::new(),
        macros: Vec::new(),
        pushed_macros: FxHashMap::default(),
        pending: Vec::new(),
        argument_depth: 0,
        budget: limits::TOKENS,
        counter: 0,
        output: Preprocessed { tokens: Vec::new(), pragmas: Pragmas::default(), included: Vec::new() },
    };
    for source in predefined.into_iter().chain([source.clone()]) {
        let file = preprocessor.load(source, Span::default())?;
        preprocessor.run(file)?;
    }
    let mut output = preprocessor.output;
    output.tokens.push(Token::end(output.tokens.last().map_or(Span::default(), |last| last.span.after())));
    Ok(output)
}

struct Preprocessor<'a, 's> {
    session: &'a mut Session<'s>,
    headers: &'a [Source],
    /// The files included so far by name; `None` for one that said `#pragma once`.
    files: FxHashMap<String, Option<Rc<File>>>,
    open: Vec<OpenFile>,
    conditionals: Vec<Conditional>,
    /// Indexed by the symbol of the name.
    macros: Vec<Option<Rc<Macro>>>,
    /// What `#pragma push_macro` has saved of each name.
    pushed_macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
    /// What is read before the open files, last first.
    pending: Vec<Pending>,
    argument_depth: usize,
    budget: usize,
    /// The next value of `__COUNTER__`.
    counter: u32,
    output: Preprocessed,
}

struct File {
    name: String,
    tokens: Vec<Token>,
}

struct OpenFile {
    file: Rc<File>,
    position: usize,
    /// How many conditionals were open before it.
    outer_conditionals: usize,
}

impl Preprocessor<'_, '_> {
    fn run(&mut self, file: Rc<File>) -> Outcome<()> {
        self.enter(file, Span::default())?;
        loop {
            let mut token = self.next_expanded()?;
            match token.text {
                _ if token.kind == Kind::End => return Ok(()),
                sym::PRAGMA => self.pragma_operator(token)?,
                _ => {
                    token.text = token.text.canonical();
                    self.output.tokens.push(token);
                }
            }
        }
    }

    fn enter(&mut self, file: Rc<File>, directive: Span) -> Outcome<()> {
        let first = file.tokens.first().map_or(directive, |token| token.span);
        self.spend(file.tokens.len(), if self.open.is_empty() { first } else { directive })?;
        self.open.push(OpenFile { file, position: 0, outer_conditionals: self.conditionals.len() });
        Ok(())
    }

    /// The next token of the open files that is not part of a directive or of a skipped group.
    fn next_from_file(&mut self) -> Outcome<Token> {
        while let Some(open) = self.open.last_mut() {
            let Some(&token) = open.file.tokens.get(open.position) else {
                if let Some(unclosed) = self.conditionals.get(open.outer_conditionals) {
                    return Err(self.session.error(unclosed.span, "this conditional has no `#endif`"));
                }
                self.open.pop();
                continue;
            };
            open.position += 1;
            if token.starts_line && token.text == sym::HASH {
                let (file, start) = (open.file.clone(), open.position);
                open.position += file.tokens[start..].iter().take_while(|token| !token.starts_line).count();
                let line = &file.tokens[start..open.position];
                // A faulty directive has been reported, and the next one may have something else to say.
                if let Err(reported) = self.directive(line)
                    && self.session.log.is_full()
                {
                    return Err(reported);
                }
            } else if self.is_active() {
                return Ok(token);
            }
        }
        Ok(Token::end(Span::default()))
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Outcome<()> {
        let Some(left) = self.budget.checked_sub(tokens) else {
            let message = format!("the source and its macro expansions pass the limit of {} tokens", limits::TOKENS);
            return Err(self.session.fatal(span, message));
        };
        self.budget = left;
        Ok(())
    }

    /// The tokens as text, with one space wherever the source had any.
    fn spell(&self, tokens: &[Token], mut each: impl FnMut(&Token, &str) -> String) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.after_space && !text.is_empty() {
                text.push(' ');
            }
            text += &each(token, self.session.names.text(token.text));
        }
        text
    }

    fn text_of(&self, tokens: &[Token]) -> String {
        self.spell(tokens, |_, text| text.into())
    }
}
