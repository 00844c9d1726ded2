//! Errors and warnings, and the places in the source that they point to.
//!
//! A [`Span`] names its translation unit, so it stays meaningful when units are linked and functions inlined.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use codespan_reporting::diagnostic::{self as report, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term;

use crate::Source;

/// Errors reported before the compiler gives up. As many warnings are kept.
const MAX_REPORTED: usize = 20;
/// Macro expansions shown under one diagnostic.
const MAX_TRACE: usize = 6;
/// A longer line is not quoted: generated sources can be one line of megabytes.
const MAX_QUOTED_LINE: usize = 400;

/// Why a program could not be built. It displays as the build log, with files, lines and carets.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostics {
    log: String,
}

impl Diagnostics {
    pub(crate) fn new(log: String) -> Self {
        Self { log }
    }

    /// The build log.
    pub fn log(&self) -> &str {
        &self.log
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.log.trim_end())
    }
}

impl fmt::Debug for Diagnostics {
    /// The log again, so that `unwrap` prints something readable.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}

/// Some text of a translation unit. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    unit: u32,
    /// Offsets into the unit's files, laid end to end.
    start: u32,
    end: u32,
    /// One more than the index of the macro expansion that put the text here; 0 if none did.
    expansion: u32,
}

impl Span {
    /// The part of this span at `range`, counted from its start.
    pub fn slice(self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start as u32, end: self.start + range.end as u32, ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }

    /// This text of a macro's body, as `expansion` copied it.
    pub fn within(self, expansion: Expansion) -> Self {
        Self { expansion: expansion.0, ..self }
    }
}

/// One use of a macro.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expansion(u32);

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub is_error: bool,
    pub span: Span,
    pub message: String,
    /// Another place that explains it.
    pub related: Option<(Span, &'static str)>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { is_error: true, span, message: message.into(), related: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(span, message) }
    }

    pub fn with_related(self, span: Span, note: &'static str) -> Self {
        Self { related: Some((span, note)), ..self }
    }

    /// The text for a build log. `maps` holds the units that its spans may name.
    pub fn render(&self, maps: &[&SourceMap]) -> String {
        let map_of = |span: Span| maps.iter().copied().find(|map| map.unit == span.unit);
        let severity = if self.is_error { report::Severity::Error } else { report::Severity::Warning };
        let mut text = render_at(map_of(self.span), severity, self.span, &self.message);
        if let Some((span, note)) = self.related.filter(|related| map_of(related.0).is_some()) {
            text += &render_at(map_of(span), report::Severity::Note, span, note);
        }
        text
    }
}

fn render_at(map: Option<&SourceMap>, severity: report::Severity, span: Span, message: &str) -> String {
    let mut diagnostic = report::Diagnostic::new(severity).with_message(message);
    let mut config = term::Config { chars: term::Chars::ascii(), ..term::Config::default() };
    if let Some(map) = map {
        diagnostic.labels = map.labels(span);
        if diagnostic.labels.iter().any(|label| map.line_around(label).len() > MAX_QUOTED_LINE) {
            config.display_style = term::DisplayStyle::Short;
        }
    }
    let rendered = term::emit_into_string(&config, map.unwrap_or(&SourceMap::default()), &diagnostic);
    rendered.unwrap_or_else(|_| format!("{message}\n"))
}

/// The diagnostics of one compilation, in the order found.
#[derive(Debug, Default)]
pub(crate) struct Log {
    entries: Vec<Diagnostic>,
    errors: usize,
    is_closed: bool,
}

impl Log {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let alike = if diagnostic.is_error { self.errors } else { self.entries.len() - self.errors };
        if alike < MAX_REPORTED && !self.is_closed && !self.entries.contains(&diagnostic) {
            self.errors += usize::from(diagnostic.is_error);
            self.entries.push(diagnostic);
        }
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Makes the last error the final one.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Whether further errors would go unreported, so that there is no point in looking for them.
    pub fn is_full(&self) -> bool {
        self.is_closed || self.errors == MAX_REPORTED
    }

    /// The build log, or the error that it amounts to.
    pub fn finish(&self, maps: &[&SourceMap]) -> Result<String, Diagnostics> {
        if self.errors > 0 { Err(Diagnostics::new(self.render(maps))) } else { Ok(self.render(maps)) }
    }

    pub fn render(&self, maps: &[&SourceMap]) -> String {
        let mut text: String = self.entries.iter().map(|entry| entry.render(maps)).collect();
        if self.errors == MAX_REPORTED {
            text += &format!("note: stopped after {MAX_REPORTED} errors\n");
        }
        text
    }
}

/// The files of one translation unit, and the macro expansions made in it.
#[derive(Debug, Default)]
pub(crate) struct SourceMap {
    unit: u32,
    files: Vec<File>,
    /// Where each expansion's macro was named.
    expansions: Vec<Span>,
}

#[derive(Debug)]
struct File {
    source: Source,
    start: u32,
    line_starts: Vec<usize>,
    /// What `#line` directives said: from this line index on, lines count from this number, in a file of this name.
    renumberings: Vec<(usize, usize, String)>,
}

impl File {
    fn line_index(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    fn presumed(&self, line_index: usize) -> (&str, usize) {
        match self.renumberings[..self.renumberings.partition_point(|entry| entry.0 <= line_index)].last() {
            Some((from, number, name)) => (name, number + line_index - from),
            None => (&self.source.name, line_index + 1),
        }
    }
}

impl SourceMap {
    pub fn new() -> Self {
        static UNITS: AtomicU32 = AtomicU32::new(1);
        Self { unit: UNITS.fetch_add(1, Ordering::Relaxed), ..Self::default() }
    }

    /// The bytes in all files so far.
    pub fn len(&self) -> usize {
        self.files.last().map_or(0, |file| file.start as usize + file.source.text.len() + 1)
    }

    /// Adds a file, and returns its whole span and its text.
    pub fn add(&mut self, source: Source) -> (Span, &str) {
        let (start, bytes) = (self.len() as u32, source.text.len() as u32);
        let line_starts = files::line_starts(&source.text).collect();
        self.files.push(File { source, start, line_starts, renumberings: Vec::new() });
        (
            Span { unit: self.unit, start, end: start + bytes, expansion: 0 },
            &self.files[self.files.len() - 1].source.text,
        )
    }

    /// Records that the macro named at `name` was expanded.
    pub fn expand(&mut self, name: Span) -> Expansion {
        self.expansions.push(name);
        Expansion(self.expansions.len() as u32)
    }

    /// Obeys a `#line` directive that ends at `directive`.
    pub fn renumber(&mut self, directive: Span, number: usize, name: String) {
        let (file, range) = self.locate(directive);
        let file = &mut self.files[file];
        let from = file.line_index(range.start) + 1;
        // A file that is included again meets its directives again.
        if file.renumberings.last().is_none_or(|last| last.0 < from) {
            file.renumberings.push((from, number, name));
        }
    }

    /// What `__FILE__` and `__LINE__` are at `span`.
    pub fn position(&self, span: Span) -> (&str, usize) {
        let (file, range) = self.locate(self.trace(span).last().unwrap_or(span));
        self.files[file].presumed(self.files[file].line_index(range.start))
    }

    /// `span`, then the name of each macro whose expansion holds it, innermost first.
    fn trace(&self, span: Span) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(span), |span| Some(self.expansions[span.expansion.checked_sub(1)? as usize]))
    }

    fn locate(&self, span: Span) -> (usize, Range<usize>) {
        let index = self.files.partition_point(|file| file.start <= span.start) - 1;
        let start = self.files[index].start;
        (index, (span.start - start) as usize..(span.end - start) as usize)
    }

    /// The place in the program's own text, then the way from there into the macros that it uses.
    fn labels(&self, span: Span) -> Vec<Label<usize>> {
        let mut trace: Vec<Span> = self.trace(span).filter(|span| span.unit == self.unit).collect();
        let Some(outermost) = trace.pop() else { return Vec::new() };
        let (file, range) = self.locate(outermost);
        let mut labels = vec![Label::primary(file, range)];
        trace.truncate(MAX_TRACE);
        for span in trace {
            let (file, range) = self.locate(span);
            let (name_file, name) = self.locate(self.expansions[span.expansion as usize - 1]);
            let note = format!("in the expansion of `{}`", &self.files[name_file].source.text[name]);
            labels.push(Label::secondary(file, range).with_message(note));
        }
        labels
    }

    fn line_around(&self, label: &Label<usize>) -> Range<usize> {
        let line = self.files[label.file_id].line_index(label.range.start);
        self.line_range(label.file_id, line).unwrap_or_default()
    }
}

impl<'a> Files<'a> for SourceMap {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<&'a str, files::Error> {
        Ok(&self.files[file].source.name)
    }

    fn source(&'a self, file: usize) -> Result<&'a str, files::Error> {
        Ok(&self.files[file].source.text)
    }

    fn line_index(&'a self, file: usize, offset: usize) -> Result<usize, files::Error> {
        Ok(self.files[file].line_index(offset))
    }

    fn line_number(&'a self, file: usize, line_index: usize) -> Result<usize, files::Error> {
        // GCC's preprocessor writes `# 0`, and the renderer panics on that number.
        Ok(self.files[file].presumed(line_index).1.max(1))
    }

    fn line_range(&'a self, file: usize, line_index: usize) -> Result<Range<usize>, files::Error> {
        let file = &self.files[file];
        let start_of = |line: usize| file.line_starts.get(line).copied().unwrap_or(file.source.text.len());
        Ok(start_of(line_index)..start_of(line_index + 1))
    }
}
