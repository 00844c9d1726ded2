//! Cuts a job into pieces whose operands each fit one binding.

use std::ops::Range;

use super::view::View;
use crate::Result;
use crate::translate::Capabilities;

/// The longest side of a piece, so that shaders can add a few indices in an `i32`.
pub(super) const LONGEST: usize = 1 << 29;

/// Cuts fall on multiples of this where they can, so that pieces keep their alignment.
const GRAIN: usize = 256;

/// Some of a job's rows, columns and batch entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub entries: Range<usize>,
}

impl Piece {
    /// All of a view's rows and columns, in `entries` batch entries.
    pub fn whole(view: &View, entries: usize) -> Self {
        Self { rows: 0..view.rows.len, columns: 0..view.columns.len, entries: 0..entries }
    }

    /// This piece of a matrix.
    pub fn of<'a>(&self, matrix: &View<'a>) -> View<'a> {
        matrix.block(self.rows.clone(), self.columns.clone()).entries(self.entries.clone())
    }

    /// This piece of a vector that has an element for each row.
    pub fn of_rows<'a>(&self, vector: &View<'a>) -> View<'a> {
        vector.slice(self.rows.clone()).entries(self.entries.clone())
    }

    /// This piece of a vector that has an element for each column.
    pub fn of_columns<'a>(&self, vector: &View<'a>) -> View<'a> {
        vector.slice(self.columns.clone()).entries(self.entries.clone())
    }

    fn axis(&mut self, axis: usize) -> &mut Range<usize> {
        [&mut self.rows, &mut self.columns, &mut self.entries].into_iter().nth(axis).expect("a piece has three axes")
    }

    /// The two halves along an axis, and that axis's length.
    fn halves(&self, axis: usize) -> Option<([Self; 2], usize)> {
        let (mut first, mut second) = (self.clone(), self.clone());
        let Range { start, end } = *first.axis(axis);
        let half = (end - start) / 2;
        let middle = start + if half > GRAIN { half - half % GRAIN } else { half };
        (first.axis(axis).end, second.axis(axis).start) = (middle, middle);
        (half > 0).then_some(([first, second], end - start))
    }
}

/// Whether one dispatch can take these operands.
pub(super) fn all_fit(views: &[View], capabilities: &Capabilities) -> bool {
    views.iter().all(|view| view.rows.len.max(view.columns.len) <= LONGEST && view.fits(capabilities))
}

/// Visits pieces that cover `piece` and whose `operands` fit. Along each axis, lower indices come first.
pub(super) fn cut<'a, const N: usize>(
    piece: &Piece,
    capabilities: &Capabilities,
    operands: &impl Fn(&Piece) -> [View<'a>; N],
    visit: &mut impl FnMut(&Piece, [View<'a>; N]) -> Result<()>,
) -> Result<()> {
    let views = operands(piece);
    if all_fit(&views, capabilities) {
        return visit(piece, views);
    }
    let excess = |half: &Piece| -> u64 {
        let spans = operands(half).map(|view| view.span().map_or(0, |span| span.end - span.start));
        spans.iter().map(|bytes| bytes.saturating_sub(capabilities.window_bytes())).sum()
    };
    // Halve the axis that helps most, or else the longest. A single element always fits, so there is one.
    let choices = (0..3).filter_map(|axis| piece.halves(axis));
    let best = choices.min_by_key(|(halves, len)| (excess(&halves[0]).max(excess(&halves[1])), usize::MAX - len));
    best.iter().flat_map(|(halves, _)| halves).try_for_each(|half| cut(half, capabilities, operands, visit))
}
