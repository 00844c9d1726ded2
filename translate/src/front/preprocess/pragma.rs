//! `#pragma` and `_Pragma`. Those that matter to the parser are kept beside the tokens; unknown ones are ignored.

use super::Preprocessor;
use crate::front::Outcome;
use crate::front::lexer::{self, Kind, Token};
use crate::front::names::sym;
use crate::ir::Unroll;

/// What pragmas say about the tokens that follow them. Each list is ordered by the index of the first such token.
#[derive(Default)]
pub struct Pragmas {
    /// Some part of the unit turns `FP_CONTRACT` off.
    pub forbids_contraction: bool,
    unrolls: Vec<(usize, Unroll)>,
    packings: Vec<(usize, Option<u32>)>,
    pushed_packings: Vec<Option<u32>>,
}

impl Pragmas {
    /// What was asked of the loop that starts at this token.
    pub fn unroll(&self, token: usize) -> Option<Unroll> {
        Some(self.unrolls[self.unrolls.binary_search_by_key(&token, |entry| entry.0).ok()?].1)
    }

    /// The greatest alignment that `#pragma pack` allows the members of a struct that starts at this token.
    pub fn packing(&self, token: usize) -> Option<u32> {
        self.packings[..self.packings.partition_point(|entry| entry.0 <= token)].last()?.1
    }
}

impl Preprocessor<'_, '_> {
    /// `_Pragma` `(` string `)`
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Outcome<()> {
        let [open, string, close] = [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        if (open.text, string.kind, close.text) != (sym::OPEN_PAREN, Kind::String, sym::CLOSE_PAREN) {
            return Err(self.session.error(operator.span, "`_Pragma` takes one string in parentheses"));
        }
        let text = self.session.names.text(string.text).trim_start_matches('L');
        let text = text[1..text.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        let mut tokens = lexer::tokenize(&text, string.span, &mut self.session.names, self.budget).unwrap_or_default();
        self.spend(text.len(), operator.span)?;
        tokens.iter_mut().for_each(|token| token.span = string.span);
        self.pragma(&tokens)
    }

    pub(super) fn pragma(&mut self, line: &[Token]) -> Outcome<()> {
        let words: Vec<&str> = line.iter().map(|token| self.session.names.text(token.text)).collect();
        let next = self.output.tokens.len();
        match words[..] {
            ["once"] => self.include_once(),
            ["nounroll"] => self.output.pragmas.unrolls.push((next, Unroll::Unwanted)),
            ["unroll", ..] => {
                let count = self.expand_all(&line[1..], line[0].span)?;
                let is_one = matches!(self.text_of(&count).as_str(), "1" | "(1)");
                self.output.pragmas.unrolls.push((next, if is_one { Unroll::Unwanted } else { Unroll::Wanted }));
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => self.output.pragmas.forbids_contraction = true,
            [verb @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let (pushes, name) = (verb == "push_macro", name.trim_matches('"').to_owned());
                let name = self.session.names.intern(&name);
                let current = self.find_macro(name).cloned();
                let pushed = self.pushed_macros.entry(name).or_default();
                if pushes {
                    pushed.push(current);
                } else if let Some(earlier) = pushed.pop() {
                    self.set_macro(name, earlier);
                }
            }
            ["pack", ..] => self.pack(line)?,
            ["OPENCL", "EXTENSION", name, ":", "enable"] if name != "all" && !self.session.has_extension(name) => {
                self.session.warn(line[2].span, format!("the extension `{name}` is not supported"));
            }
            _ => {}
        }
        Ok(())
    }

    /// `pack` `(` (`push` `,`? | `pop`)? alignment? `)`
    fn pack(&mut self, line: &[Token]) -> Outcome<()> {
        let tokens = self.expand_all(&line[1..], line[0].span)?;
        let words: Vec<&str> = tokens.iter().map(|token| self.session.names.text(token.text)).collect();
        let pragmas = &mut self.output.pragmas;
        let alignment = |word: &str| word.parse::<u32>().ok().filter(|bytes| bytes.is_power_of_two()).map(Some);
        let current = pragmas.packing(usize::MAX);
        if words.get(1) == Some(&"push") {
            pragmas.pushed_packings.push(current);
        }
        let packing = match words[..] {
            ["(", ")"] | ["(", "0", ")"] => Some(None),
            ["(", "push", ")"] => Some(current),
            ["(", "pop", ")"] => Some(pragmas.pushed_packings.pop().flatten()),
            ["(", bytes, ")"] | ["(", "push", ",", bytes, ")"] => alignment(bytes),
            _ => None,
        };
        let Some(packing) = packing else {
            return Err(self.session.error(line[0].span, "this form of `#pragma pack` is not supported"));
        };
        pragmas.packings.push((self.output.tokens.len(), packing));
        Ok(())
    }
}
