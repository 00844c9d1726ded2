//! Which elements of a matrix are in memory, and what the others are.
//!
//! Element (i, j) lies on diagonal `j - i`. Triangles and bands are both a range of stored diagonals.

/// Further from the main diagonal than any element of any view.
const FAR: i64 = 1 << 40;

/// The half of a square matrix on one side of its diagonal, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// Elements (i, j) with i >= j.
    Lower,
    /// Elements (i, j) with i <= j.
    Upper,
}

impl Triangle {
    /// The other triangle.
    pub fn opposite(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }
}

/// What stands across the main diagonal from a stored element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mirror {
    /// Another stored element, or zero.
    None,
    /// The same value.
    Symmetric,
    /// Its conjugate.
    Hermitian,
}

/// What stands on the main diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diagonal {
    /// What is in memory.
    Stored,
    /// The real part of what is in memory.
    Real,
    /// Ones: memory is not read.
    Unit,
}

/// The structure of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Structure {
    /// The lowest stored diagonal.
    pub first: i64,
    /// The highest stored diagonal.
    pub last: i64,
    /// The main diagonal of the matrix of which this view is a block.
    pub main: i64,
    pub mirror: Mirror,
    pub diagonal: Diagonal,
}

impl Structure {
    /// Every element is in memory.
    pub const GENERAL: Self =
        Self { first: -FAR, last: FAR, main: 0, mirror: Mirror::None, diagonal: Diagonal::Stored };

    /// `below` diagonals under the main one and `above` over it are in memory.
    pub fn band(below: usize, above: usize) -> Self {
        let width = |count: usize| (count as u64).min(FAR as u64) as i64;
        Self { first: -width(below), last: width(above), ..Self::GENERAL }
    }

    /// This structure with zeros outside one triangle.
    pub fn within(self, triangle: Triangle) -> Self {
        match triangle {
            Triangle::Lower => Self { last: self.last.min(self.main), mirror: Mirror::None, ..self },
            Triangle::Upper => Self { first: self.first.max(self.main), mirror: Mirror::None, ..self },
        }
    }

    pub fn transpose(self) -> Self {
        Self { first: -self.last, last: -self.first, main: -self.main, ..self }
    }

    /// The structure of the block that starts at (`row`, `column`).
    pub fn from(self, row: i64, column: i64) -> Self {
        let shift = column - row;
        Self { first: self.first - shift, last: self.last - shift, main: self.main - shift, ..self }
    }

    /// The one triangle that holds every stored element. A diagonal matrix counts as lower.
    pub fn triangle(self) -> Option<Triangle> {
        match (self.last <= self.main, self.first >= self.main) {
            (true, _) => Some(Triangle::Lower),
            (_, true) => Some(Triangle::Upper),
            _ => None,
        }
    }

    /// Whether some diagonals are left out besides those of one triangle.
    pub fn is_banded(self) -> bool {
        let cuts = |edge: i64| edge != self.main && edge.abs() < FAR / 2;
        cuts(self.first) || cuts(self.last) || self.first == self.last
    }

    /// The word for it in an error message.
    pub fn name(self) -> &'static str {
        match (self.mirror, self.diagonal, self.triangle()) {
            _ if self == Self::GENERAL => "general",
            (_, Diagonal::Unit, _) => "unit-diagonal",
            _ if self.is_banded() => "banded",
            (Mirror::Symmetric, ..) => "symmetric",
            (Mirror::Hermitian, ..) => "Hermitian",
            _ => "triangular",
        }
    }
}
