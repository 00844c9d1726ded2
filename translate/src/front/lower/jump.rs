//! `goto`, and `switch` in its full generality, in structured control flow.
//!
//! A jump stores its label's mark in a variable and then *seeks* it: statements are skipped, and entered only if they
//! hold the label, which clears the variable again. A block that is sought through is cut into segments, one for each
//! *entry*: a label, or a statement that holds one. Each segment is an `if`, all in a loop if any jump goes back. So
//! the nesting stays that of the source, and a function with no such jump pays nothing.

use std::ops::Range;

use super::Lowering;
use crate::front::typed::{Block, Statement, Switch};
use crate::ir::{self, Access, Label, Op, Value};

/// A block whose segments are being lowered.
pub struct Dispatch {
    marks: Range<usize>,
    /// The loop around all the segments, if there is one.
    again: Option<Label>,
    /// The current segment's `if`, and the first mark after that segment.
    segment: Label,
    segment_end: usize,
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        if block.marks.is_empty() || !block.statements.iter().any(|statement| self.is_entry(statement)) {
            return block.statements.iter().for_each(|statement| self.statement(statement));
        }
        let segments: Vec<&[Statement]> = block.statements.chunk_by(|_, next| !self.is_entry(next)).collect();
        let entries = segments.iter().map(|segment| if self.is_entry(&segment[0]) { marks(&segment[0]) } else { 0..0 });
        let entries: Vec<Range<usize>> = entries.collect();
        let goes_back =
            |entry: &Range<usize>| self.sources[entry.clone()].iter().flatten().any(|from| *from.end() >= entry.start);
        let repeats = entries.iter().any(goes_back);

        if !self.is_entered(block) {
            self.seek_nothing();
        }
        let again = repeats.then(|| self.builder.begin_loop(&[], ir::Unroll::Unwanted).0);
        for (position, statements) in segments.into_iter().enumerate() {
            let (is_idle, is_sought) = (self.seeks(0..1), self.seeks(entries[position].clone()));
            let runs = self.builder.op(Op::Or, &[is_idle, is_sought]);
            let segment_end = entries.get(position + 1).map_or(block.marks.end, |next| next.start);
            self.dispatches.push(Dispatch {
                marks: block.marks.clone(),
                again,
                segment: self.builder.begin_if(runs),
                segment_end,
            });
            statements.iter().for_each(|statement| self.statement(statement));
            self.dispatches.pop();
            self.builder.end();
        }
        if let Some(again) = again {
            self.builder.break_to(again, &[]);
            self.builder.end();
        }
    }

    pub(super) fn goto(&mut self, label: usize) {
        let mark = self.builder.word(label as u32);
        self.seek(mark);
        let dispatch = self.dispatches.iter().rfind(|dispatch| dispatch.marks.contains(&label));
        match *dispatch.expect("some block holds both the jump and its label") {
            Dispatch { again: Some(again), segment_end, .. } if label < segment_end => {
                self.builder.continue_to(again, &[])
            }
            Dispatch { segment, .. } => self.builder.break_to(segment, &[]),
        }
    }

    /// Whether a jump can come to this statement from elsewhere in its block, or from one of its arms to another.
    pub(super) fn is_entry(&self, statement: &Statement) -> bool {
        match statement {
            Statement::If(arms, otherwise) => {
                arms.iter().any(|arm| self.is_entered(&arm.1)) || self.is_entered(otherwise)
            }
            _ => self.has_outside_source(marks(statement)),
        }
    }

    /// Whether a jump comes into the block from outside.
    pub(super) fn is_entered(&self, block: &Block) -> bool {
        self.has_outside_source(block.marks.clone())
    }

    fn has_outside_source(&self, marks: Range<usize>) -> bool {
        self.sources[marks.clone()]
            .iter()
            .flatten()
            .any(|from| !marks.contains(from.start()) || !marks.contains(from.end()))
    }

    /// Whether the statements directly in the body of a `switch` can be reached only through its own cases.
    pub(super) fn has_plain_cases(&self, switch: &Switch) -> bool {
        let own = switch.body.marks.start - 1;
        let is_case = |statement: &Statement| matches!(statement, Statement::Label(mark) if self.sources[*mark] == Some(own..=own));
        switch.body.statements.iter().all(|statement| is_case(statement) || !self.is_entry(statement))
    }

    fn sought(&mut self) -> Value {
        *self.sought.get_or_insert_with(|| self.builder.variable("label", 4))
    }

    pub(super) fn seek(&mut self, mark: Value) {
        let variable = self.sought();
        self.builder.store(mark, variable, 0, Access::aligned(4));
    }

    pub(super) fn seek_nothing(&mut self) {
        let nothing = self.builder.word(0);
        self.seek(nothing);
    }

    /// Whether one of `marks` is being sought. Mark 0 stands for none.
    pub(super) fn seeks(&mut self, marks: Range<usize>) -> Value {
        let variable = self.sought();
        let mark = self.builder.load(ir::Type::I32, variable, 0, Access::aligned(4));
        match marks.len() {
            0 => self.builder.constant(ir::Type::Bool, 0),
            count => self.is_between(mark, [marks.start, marks.start + count - 1].map(|bound| bound as u64)),
        }
    }

    /// Whether an integer lies in an inclusive range.
    pub(super) fn is_between(&mut self, value: Value, [least, greatest]: [u64; 2]) -> Value {
        if least == greatest {
            return self.builder.op_with(Op::Equal, value, least);
        }
        let distance = self.builder.op_with(Op::Sub, value, least);
        self.builder.op_with(Op::UnsignedLessEqual, distance, greatest.wrapping_sub(least))
    }
}

/// The marks in a statement that a jump can reach.
fn marks(statement: &Statement) -> Range<usize> {
    match statement {
        Statement::Label(mark) => *mark..mark + 1,
        Statement::Block(block) => block.marks.clone(),
        Statement::If(arms, otherwise) => arms[0].1.marks.start..otherwise.marks.end,
        Statement::Loop(statement) => statement.body.marks.clone(),
        Statement::Switch(switch) => switch.body.marks.start - 1..switch.body.marks.end,
        _ => 0..0,
    }
}
