//! An operand: its shape, where each entry lies in its buffer, and what the buffer holds.
//!
//! A buffer repeats one random tile, so the device fills it by copying and the host knows any entry without storing
//! it. The tile's length is prime, which keeps the rows and columns of a matrix distinct.

use std::ops::Range;
use std::sync::OnceLock;

use super::element::{Element, Number};
use super::routine::{Storage, Structure};

/// Elements in a tile.
pub const PERIOD: usize = 10_007;

/// The size of a triangular matrix's entries beside its diagonal of ±1. Such a matrix is well conditioned, and
/// thousands of products or solves in place leave their operand within range.
const FAINT: f64 = 1.0 / 512.0;

/// A matrix, a batch of matrices, or a vector as a matrix of one column.
#[derive(Clone, Debug)]
pub struct Operand {
    pub element: Element,
    pub rows: usize,
    pub columns: usize,
    pub structure: Structure,
    pub storage: Storage,
    /// Stored diagonals below the main one.
    pub below: usize,
    /// Stored diagonals above the main one.
    pub above: usize,
    /// A vector counts as row-major, so that its increment is its leading dimension.
    pub row_major: bool,
    pub offset: usize,
    /// Elements between one row or column and the next that belong to neither.
    pub padding: usize,
    /// Matrices in the batch.
    pub count: usize,
    /// Where in the tile the buffer starts.
    pub phase: usize,
    /// Rows of a vector that hold a chosen value and not the tile's.
    pub given: Vec<(usize, f64)>,
}

/// Random values of one type whose parts lie in (-1/2, 1/2), and their bytes.
struct Tile {
    values: Vec<Number>,
    bytes: Vec<u8>,
}

impl Operand {
    /// The entries of a stored row or column, and how many of those there are.
    fn lines(&self) -> (usize, usize) {
        let (length, lines) = if self.row_major { (self.columns, self.rows) } else { (self.rows, self.columns) };
        (if self.storage == Storage::Banded { self.below + self.above + 1 } else { length }, lines)
    }

    /// The leading dimension of a matrix, or the increment of a vector.
    pub fn step(&self) -> usize {
        self.lines().0 + self.padding
    }

    /// Elements from one matrix of a batch to the next.
    pub fn batch_step(&self) -> usize {
        if self.storage == Storage::Packed { self.entries() } else { self.step() * self.lines().1 }
    }

    /// Bytes in its buffer.
    pub fn buffer_bytes(&self) -> usize {
        ((self.offset + self.batch_step() * self.count) * self.element.bytes()).next_multiple_of(16)
    }

    /// The number of entries that one matrix stores.
    pub fn entries(&self) -> usize {
        let corner = |extent: usize, kept: usize, other: usize| {
            let cut = extent.saturating_sub(kept + 1);
            let beyond = cut.saturating_sub(other);
            (cut * (cut + 1) - beyond * (beyond + 1)) / 2
        };
        self.rows * self.columns
            - corner(self.rows, self.below, self.columns)
            - corner(self.columns, self.above, self.rows)
    }

    pub fn stores(&self, row: usize, column: usize) -> bool {
        row <= column + self.below && column <= row + self.above
    }

    /// The columns that a row stores.
    pub fn stored_columns(&self, row: usize) -> Range<usize> {
        row.saturating_sub(self.below)..self.columns.min(row + self.above + 1)
    }

    /// Where in the buffer a stored entry of one of the batch's matrices lies.
    pub fn index(&self, matrix: usize, row: usize, column: usize) -> usize {
        let (along, line, before) = if self.row_major { (column, row, self.below) } else { (row, column, self.above) };
        self.offset
            + matrix * self.batch_step()
            + match self.storage {
                Storage::Dense => along + line * self.step(),
                Storage::Banded => before + along - line + line * self.step(),
                Storage::Packed if before > 0 => along + line * (line + 1) / 2,
                Storage::Packed => along + line * (2 * self.rows - line - 1) / 2,
            }
    }

    /// An entry of the matrix that the operand stands for, stored or not, before any routine has run.
    pub fn entry(&self, matrix: usize, row: usize, column: usize) -> Number {
        if !self.stores(row, column) {
            return match self.structure {
                Structure::Symmetric if self.stores(column, row) => self.entry(matrix, column, row),
                Structure::Hermitian if self.stores(column, row) => self.entry(matrix, column, row).conj(),
                _ => Number::ZERO,
            };
        }
        if let Some(&(_, value)) = self.given.iter().find(|given| given.0 == row) {
            return self.element.decode(&self.element.encode(value.into()));
        }
        let value = self.tile().values[(self.phase + self.index(matrix, row, column)) % PERIOD];
        match self.structure {
            Structure::Triangular if row == column => value.re.signum().into(),
            Structure::Hermitian if row == column => value.re.into(),
            _ => value,
        }
    }

    /// The bytes that its buffer repeats, but for the [`planted`](Self::planted) entries.
    pub fn pattern(&self) -> Vec<u8> {
        let (before, after) = self.tile().bytes.split_at(self.phase * self.element.bytes());
        [after, before].concat()
    }

    /// The entries that differ from the pattern, by their index in the buffer.
    pub fn planted(&self) -> Vec<(usize, Number)> {
        let diagonal = if self.structure == Structure::Triangular { 0..self.rows } else { 0..0 };
        let entries = diagonal.map(|row| (row, row)).chain(self.given.iter().map(|given| (given.0, 0)));
        let in_each_matrix = |(row, column)| {
            (0..self.count).map(move |matrix| (self.index(matrix, row, column), self.entry(matrix, row, column)))
        };
        entries.flat_map(in_each_matrix).collect()
    }

    fn tile(&self) -> &'static Tile {
        static TILES: [[OnceLock<Tile>; 2]; 5] = [const { [const { OnceLock::new() }; 2] }; 5];
        let (element, faint) = (self.element, self.structure == Structure::Triangular);
        TILES[element as usize][usize::from(faint)].get_or_init(|| {
            let mut random = fastrand::Rng::with_seed(element as u64);
            let mut part = || (random.f64() - 0.5) * if faint { FAINT } else { 1.0 };
            let bytes: Vec<u8> = (0..PERIOD).flat_map(|_| element.encode(Number::new(part(), part()))).collect();
            Tile { values: bytes.chunks(element.bytes()).map(|bytes| element.decode(bytes)).collect(), bytes }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::bench::blas::element::Element;
    use crate::bench::blas::problem::Problem;
    use crate::bench::blas::routine::ROUTINES;

    /// Rates rest on the count of entries, and the C libraries' safety on the size of the buffer.
    #[test]
    fn stored_entries_are_counted_and_lie_apart_within_the_buffer() {
        let mut random = fastrand::Rng::with_seed(1);
        for routine in ROUTINES.iter().cycle().take(20 * ROUTINES.len()) {
            let problem = Problem {
                row_major: random.bool(),
                transpose_a: random.bool(),
                lower: random.bool(),
                offset: random.usize(..4),
                increment: random.usize(1..4),
                ..Problem::new(routine, Element::Z, [(); 3].map(|()| random.usize(1..12)))
            };
            for operand in routine.slots().map(|slot| problem.operand(slot)) {
                let entries =
                    (0..operand.rows).flat_map(|row| operand.stored_columns(row).map(move |column| (row, column)));
                let indices: BTreeSet<_> = entries.map(|(row, column)| operand.index(0, row, column)).collect();
                assert_eq!(indices.len(), operand.entries(), "{problem}");
                assert!(indices.last().unwrap() * operand.element.bytes() < operand.buffer_bytes(), "{problem}");
            }
        }
    }
}
