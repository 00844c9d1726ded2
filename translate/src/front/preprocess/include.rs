//! Finding and reading included files. Each file is read and tokenized once.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::{File, Preprocessor};
use crate::diagnostics::Span;
use crate::front::lexer::{self, Kind, Token};
use crate::front::names::sym;
use crate::front::{Outcome, limits};
use crate::{Source, builtins};

/// Where an included file was found.
pub enum Found<'a> {
    Given(String, &'a str),
    Disk(PathBuf),
}

impl<'a> Preprocessor<'a, '_> {
    /// `#include` ("name" | <name> | tokens that expand to either)
    pub(super) fn include(&mut self, directive: Token, rest: &[Token]) -> Outcome<()> {
        let name = self.header_name(directive, rest)?;
        let span = rest[0].span;
        let Some(found) = self.find(&name) else {
            return Err(self.session.fatal(span, format!("cannot find the file `{name}`; name its directory with -I")));
        };
        if self.open.len() > limits::INCLUDE_DEPTH {
            let message = format!("includes are nested deeper than the limit of {}", limits::INCLUDE_DEPTH);
            return Err(self.session.fatal(span, message));
        }
        let name = match &found {
            Found::Given(name, _) => name.clone(),
            Found::Disk(path) => path.to_string_lossy().into_owned(),
        };
        let key = file_key(&name);
        if !self.files.contains_key(&key) {
            let source = match found {
                Found::Given(_, text) => Source::new(name, text),
                Found::Disk(path) => Source::from_bytes(name, &self.read(&path, span)?),
            };
            self.output.included.push(source.clone());
            let file = self.load(source, span)?;
            self.files.insert(key.clone(), Some(file));
        }
        self.files[&key].clone().map_or(Ok(()), |file| self.enter(file, span))
    }

    /// `#pragma once`
    pub(super) fn include_once(&mut self) {
        if let Some(open) = self.open.last() {
            self.files.insert(file_key(&open.file.name), None);
        }
    }

    pub(super) fn header_name(&mut self, directive: Token, tokens: &[Token]) -> Outcome<String> {
        let is_literal = tokens.first().is_some_and(|first| first.kind == Kind::String || first.text == sym::LESS);
        let tokens = if is_literal { tokens.to_vec() } else { self.expand_all(tokens, directive.span)? };
        match (&tokens[..], tokens.iter().position(|token| token.text == sym::GREATER)) {
            ([name, ..], _) if name.kind == Kind::String => Ok(self.text_of(&[*name]).trim_matches('"').into()),
            ([open, ..], Some(close)) if open.text == sym::LESS => Ok(self.text_of(&tokens[1..close])),
            _ => Err(self.session.error(directive.span, "expected a file name in quotes or angle brackets")),
        }
    }

    /// Looks beside the including file, in the `-I` directories and in the working directory: first among the given
    /// headers, then on disk.
    pub(super) fn find(&self, name: &str) -> Option<Found<'a>> {
        if self.session.options.library {
            return builtins::library_header(name).map(|text| Found::Given(name.into(), text));
        }
        let beside = self.open.last().and_then(|open| Path::new(&open.file.name).parent());
        let directories = self.session.options.include_directories.iter().map(PathBuf::as_path);
        let mut paths = beside.into_iter().chain(directories).chain([Path::new("")]).map(|path| path.join(name));
        let given = paths.clone().find_map(|path| {
            let path = normalized(&path);
            self.headers.iter().find(|header| normalized(Path::new(&header.name)) == path)
        });
        match given {
            Some(header) => Some(Found::Given(header.name.clone(), &header.text)),
            None => paths.find(|path| path.is_file()).map(Found::Disk),
        }
    }

    fn read(&mut self, path: &Path, directive: Span) -> Outcome<Vec<u8>> {
        self.admit(fs::metadata(path).map_or(0, |metadata| metadata.len()), directive)?;
        fs::read(path)
            .map_err(|error| self.session.fatal(directive, format!("cannot read `{}`: {error}", path.display())))
    }

    pub(super) fn load(&mut self, source: Source, directive: Span) -> Outcome<Rc<File>> {
        self.admit(source.text.len() as u64, directive)?;
        let session = &mut *self.session;
        let name = source.name.clone();
        let (span, text) = session.map.add(source);
        match lexer::tokenize(text, span, &mut session.names, self.budget + 1) {
            Ok(tokens) => Ok(Rc::new(File { name, tokens })),
            Err(diagnostic) => Err(session.report(diagnostic)),
        }
    }

    fn admit(&mut self, bytes: u64, directive: Span) -> Outcome<()> {
        if self.session.map.len() as u64 + bytes <= limits::SOURCE_BYTES as u64 {
            return Ok(());
        }
        let message = format!("the source and its includes pass the limit of {} MiB", limits::SOURCE_BYTES >> 20);
        Err(self.session.fatal(directive, message))
    }
}

fn file_key(name: &str) -> String {
    normalized(Path::new(name)).to_string_lossy().into_owned()
}

/// The path without `.`, and with each `..` cancelled against the directory before it.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}
