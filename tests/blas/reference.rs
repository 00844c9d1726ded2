//! Dense matrices of `Complex<f64>` with the textbook operations. Each element carries the sum of the sizes of its
//! terms, which the classical bound on a computed result's error multiplies.

use wgcl::Complex;

pub type Number = Complex<f64>;

/// A value, and the sum of the magnitudes of the terms that made it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub value: Number,
    pub size: f64,
}

#[derive(Clone, Debug)]
pub struct Dense {
    pub rows: usize,
    pub columns: usize,
    /// Row by row.
    elements: Vec<Sum>,
}

impl Dense {
    pub fn from_fn(rows: usize, columns: usize, mut element: impl FnMut(usize, usize) -> Number) -> Self {
        Self::of_sums(rows, columns, |i, j| {
            let value = element(i, j);
            Sum { value, size: value.re.abs() + value.im.abs() }
        })
    }

    fn of_sums(rows: usize, columns: usize, mut element: impl FnMut(usize, usize) -> Sum) -> Self {
        let elements = (0..rows * columns).map(|place| element(place / columns, place % columns)).collect();
        Self { rows, columns, elements }
    }

    pub fn at(&self, i: usize, j: usize) -> Sum {
        self.elements[i * self.columns + j]
    }

    pub fn values(&self) -> impl Iterator<Item = Number> {
        self.elements.iter().map(|sum| sum.value)
    }

    pub fn transpose(&self) -> Self {
        Self::of_sums(self.columns, self.rows, |i, j| self.at(j, i))
    }

    pub fn conjugate(&self) -> Self {
        Self::of_sums(self.rows, self.columns, |i, j| Sum { value: self.at(i, j).value.conj(), ..self.at(i, j) })
    }

    pub fn adjoint(&self) -> Self {
        self.transpose().conjugate()
    }

    /// Times a factor. Zero gives zeros, even from NaNs.
    pub fn scaled(&self, factor: Number) -> Self {
        Self::of_sums(self.rows, self.columns, |i, j| match self.at(i, j) {
            _ if factor == 0.0.into() => Sum::default(),
            Sum { value, size } => Sum { value: factor * value, size: factor.l1_norm() * size },
        })
    }

    pub fn plus(&self, other: &Self) -> Self {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        Self::of_sums(self.rows, self.columns, |i, j| {
            let (a, b) = (self.at(i, j), other.at(i, j));
            Sum { value: a.value + b.value, size: a.size + b.size }
        })
    }

    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.columns, other.rows);
        let (depth, columns) = (self.columns, other.transpose());
        Self::of_sums(self.rows, other.columns, |i, j| {
            let (row, column) = (&self.elements[i * depth..][..depth], &columns.elements[j * depth..][..depth]);
            // Plain arithmetic in a plain loop, since tests are built without optimisation.
            let (mut sum, mut k) = (Sum::default(), 0);
            while k < depth {
                let (a, b) = (&row[k], &column[k]);
                sum.value.re += a.value.re * b.value.re - a.value.im * b.value.im;
                sum.value.im += a.value.re * b.value.im + a.value.im * b.value.re;
                sum.size += a.size * b.size;
                k += 1;
            }
            sum
        })
    }
}
