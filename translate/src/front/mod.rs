//! The front end: OpenCL C to IR, in four stages that each see only the result of the one before.
//!
//! | Stage | Gives |
//! |---|---|
//! | [`preprocess`] | tokens |
//! | [`parse`] | the syntax tree of [`ast`] |
//! | [`check`] | the typed tree of [`typed`] |
//! | [`lower`] | IR functions |
//!
//! The stages recurse as deep as [`limits`] allows, so they need the stack that `crate::program` gives them.

mod ast;
mod check;
mod lexer;
mod limits;
mod link;
mod literal;
mod lower;
mod names;
mod parse;
mod preprocess;
mod records;
mod typed;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use self::link::Linked;
use self::names::Names;
use crate::diagnostics::{Diagnostic, Diagnostics, Log, SourceMap, Span};
use crate::{Capabilities, Options, Signature, Source, extensions, ir};

/// A compiled translation unit.
#[derive(Debug)]
pub(crate) struct Unit {
    pub map: SourceMap,
    pub log: String,
    pub included: Vec<Source>,
    pub capabilities: Capabilities,
    pub kernels: Vec<Kernel>,
    functions: Vec<Function>,
    globals: Vec<(ir::Symbol, Span, Arc<ir::Global>)>,
    unsafe_math: bool,
    no_contraction: bool,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub signature: Signature,
    /// The function that a launch runs.
    pub entry: ir::Function,
}

#[derive(Debug)]
struct Function {
    symbol: ir::Symbol,
    code: Arc<ir::Function>,
    is_inline: bool,
}

pub(crate) fn compile(
    source: &Source,
    headers: &[Source],
    options: &Options,
    capabilities: &Capabilities,
) -> Result<Unit, Diagnostics> {
    let mut session = Session {
        options,
        capabilities,
        names: Names::new(),
        map: SourceMap::new(),
        log: Log::default(),
        constant_bytes: 0,
    };
    let preprocessed = preprocess::preprocess(&mut session, source, headers);
    let preprocess::Preprocessed { tokens, pragmas, included } = session.unless_failed(preprocessed)?;
    let syntax = parse::unit(&mut session, &tokens, &pragmas);
    drop(tokens);
    let checked = check::unit(&mut session, &syntax);
    drop(syntax);
    let mut log = session.finish()?;

    let context = lower::Context { options, records: &checked.records };
    let mut doubles = Vec::new();
    let functions = checked.functions.iter().map(|function| Function {
        symbol: function.symbol.clone(),
        code: Arc::new(lower::function(context, function, &mut doubles)),
        is_inline: function.is_inline,
    });
    let functions = functions.collect();
    if !capabilities.f64 && !options.no_warnings {
        log += &emulation_note(&session.map, &doubles);
    }
    let kernel = |function: &typed::Function| {
        Some(Kernel { signature: function.signature.clone()?, entry: lower::entry(context, function) })
    };
    Ok(Unit {
        functions,
        kernels: checked.functions.iter().filter_map(kernel).collect(),
        globals: checked
            .globals
            .into_iter()
            .map(|global| (global.symbol, global.span, Arc::new(global.contents)))
            .collect(),
        map: session.map,
        log,
        included,
        capabilities: capabilities.clone(),
        unsafe_math: options.unsafe_math,
        no_contraction: pragmas.forbids_contraction,
    })
}

/// Names the lines that compute in `double` on a device that lacks it, since an `f` on a constant often avoids that.
fn emulation_note(map: &SourceMap, doubles: &[Span]) -> String {
    const MAX_NAMED: usize = 10;
    let lines: BTreeSet<(&str, usize)> = doubles.iter().map(|&span| map.position(span)).collect();
    let named: Vec<String> = lines.iter().take(MAX_NAMED).map(|(file, line)| format!("{file}:{line}")).collect();
    let more = match lines.len() {
        0 => return String::new(),
        1..=MAX_NAMED => String::new(),
        count => format!(" and {} more lines", count - MAX_NAMED),
    };
    format!("note: this device emulates `double`, slowly; it is used at {}{more}\n", named.join(", "))
}

/// An error has been put in the log.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Outcome<T> = Result<T, Reported>;

/// What all the stages share.
struct Session<'a> {
    options: &'a Options,
    capabilities: &'a Capabilities,
    names: Names,
    map: SourceMap,
    log: Log,
    constant_bytes: usize,
}

impl Session<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.log.push(diagnostic);
        Reported
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    /// Reports an error after which nothing more is looked at.
    fn fatal(&mut self, span: Span, message: String) -> Reported {
        self.error(span, message);
        self.log.close();
        Reported
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.report_warning(Diagnostic::warning(span, message));
    }

    fn report_warning(&mut self, warning: Diagnostic) {
        if !self.options.no_warnings {
            self.log.push(Diagnostic { is_error: self.options.warnings_are_errors, ..warning });
        }
    }

    /// The log so far, or the error that it amounts to.
    fn finish(&self) -> Result<String, Diagnostics> {
        self.log.finish(&[&self.map])
    }

    fn unless_failed<T>(&self, outcome: Outcome<T>) -> Result<T, Diagnostics> {
        outcome.ok().filter(|_| self.log.errors() == 0).ok_or_else(|| Diagnostics::new(self.log.render(&[&self.map])))
    }

    fn has_extension(&self, name: &str) -> bool {
        extensions(self.capabilities).contains(&name) && !self.options.hides(name)
    }

    fn spend_constant_bytes(&mut self, bytes: usize, span: Span) -> Outcome<()> {
        self.constant_bytes += bytes;
        if self.constant_bytes <= limits::CONSTANT_BYTES {
            return Ok(());
        }
        Err(self.fatal(span, format!("the program's constants pass the limit of {} MiB", limits::CONSTANT_BYTES >> 20)))
    }
}
