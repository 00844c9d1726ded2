//! Operands for tests: random values laid out by the BLAS's own formulas, with NaN in every place that must not be
//! read, and a check that nothing outside the stored elements was written.

use fastrand::Rng;
use wgcl::blas::{Element, ElementType, Matrix, Order, Triangle, Vector};
use wgcl::{Buffer, Queue, bytemuck};

use crate::harness::number;
use crate::reference::{Dense, Number};

/// Elements of NaN after every operand.
const GUARD: usize = 19;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    General,
    Triangular(Triangle),
    UnitTriangular(Triangle),
    Symmetric(Triangle),
    Hermitian(Triangle),
}

impl Kind {
    pub fn triangle(self) -> Option<Triangle> {
        match self {
            Self::General => None,
            Self::Triangular(half) | Self::UnitTriangular(half) | Self::Symmetric(half) | Self::Hermitian(half) => {
                Some(half)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Full,
    Packed,
    /// Diagonals below and above the main one.
    Band([usize; 2]),
    /// A vector with this increment.
    Strided(isize),
}

/// An operand's shape and layout.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub rows: usize,
    pub columns: usize,
    pub entries: usize,
    pub kind: Kind,
    pub storage: Storage,
    pub order: Order,
    pub offset: usize,
    /// The leading dimension and the batch stride are rounded up to multiples of this.
    pub alignment: usize,
    pub conjugated: bool,
}

impl Spec {
    /// A general matrix in a random layout, which half of the time suits loads of 16 bytes.
    pub fn matrix(rng: &mut Rng, rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            entries: 1,
            kind: Kind::General,
            storage: Storage::Full,
            order: if rng.bool() { Order::RowMajor } else { Order::ColumnMajor },
            offset: if rng.bool() { 8 } else { rng.usize(..8) },
            alignment: [1, 3, 8, 8][rng.usize(..4)],
            conjugated: rng.u8(..4) == 0,
        }
    }

    /// A vector with a random increment.
    pub fn vector(rng: &mut Rng, len: usize) -> Self {
        Self { storage: Storage::Strided([1, 1, 1, -1, 2, -3][rng.usize(..6)]), ..Self::matrix(rng, len, 1) }
    }

    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    pub fn entries(self, entries: usize) -> Self {
        Self { entries, ..self }
    }

    /// The length of a line (a row if row-major, else a column), and how many there are.
    fn lines(&self) -> (usize, usize) {
        if self.order == Order::RowMajor { (self.columns, self.rows) } else { (self.rows, self.columns) }
    }

    fn leading(&self) -> usize {
        let least = if let Storage::Band([below, above]) = self.storage { below + above + 1 } else { self.lines().0 };
        least.next_multiple_of(self.alignment)
    }

    fn batch_stride(&self) -> usize {
        let len = match self.storage {
            Storage::Strided(increment) => self.rows * increment.unsigned_abs(),
            Storage::Packed => self.rows * (self.rows + 1) / 2,
            _ => self.leading() * self.lines().1,
        };
        len.next_multiple_of(self.alignment)
    }

    /// Where element (i, j) of the first entry is, if it is in memory.
    fn place(&self, i: usize, j: usize) -> Option<usize> {
        let is_outside = match self.kind.triangle() {
            Some(Triangle::Lower) => i < j,
            Some(Triangle::Upper) => i > j,
            None => false,
        };
        if is_outside || i == j && matches!(self.kind, Kind::UnitTriangular(_)) {
            return None;
        }
        let is_row_major = matches!(self.order, Order::RowMajor);
        let (line, along) = if is_row_major { (i, j) } else { (j, i) };
        let place = match self.storage {
            Storage::Full => line * self.leading() + along,
            Storage::Strided(increment) if increment < 0 => (self.rows - 1 - i) * increment.unsigned_abs(),
            Storage::Strided(increment) => i * increment.unsigned_abs(),
            Storage::Band([below, above]) if i > j + below || j > i + above => return None,
            Storage::Band([below, above]) => {
                line * self.leading() + along + if is_row_major { below } else { above } - line
            }
            Storage::Packed if is_row_major == (self.kind.triangle() == Some(Triangle::Lower)) => {
                line * (line + 1) / 2 + along
            }
            Storage::Packed => line * (2 * self.rows - line - 1) / 2 + along,
        };
        Some(self.offset + place)
    }
}

/// An operand on the device, and what it means.
pub struct Operand<T: Element> {
    pub spec: Spec,
    pub buffer: Buffer<T>,
    /// What the buffer held at first.
    memory: Vec<T>,
}

impl<T: Element> Operand<T> {
    pub fn random(queue: &Queue, rng: &mut Rng, spec: Spec) -> Self {
        Self::from_fn(queue, spec, |_, _| number::<T>(rng))
    }

    /// An operand that must not be read at all.
    pub fn poisoned(queue: &Queue, spec: Spec) -> Self {
        Self::from_fn(queue, spec, |_, _| Number::new(f64::NAN, f64::NAN))
    }

    /// Random, unless `factor`, which multiplies it, is zero.
    pub fn behind(queue: &Queue, rng: &mut Rng, factor: Number, spec: Spec) -> Self {
        if factor == 0.0.into() { Self::poisoned(queue, spec) } else { Self::random(queue, rng, spec) }
    }

    /// A triangle whose diagonal outweighs the rest of each row and column, so that a solve is well conditioned.
    pub fn dominant(queue: &Queue, rng: &mut Rng, spec: Spec) -> Self {
        let width = if let Storage::Band([below, above]) = spec.storage { below + above + 1 } else { spec.rows };
        Self::from_fn(queue, spec, |i, j| number::<T>(rng) * if i == j { 4.0 } else { 0.5 / width as f64 })
    }

    /// An operand whose stored elements are given, entry after entry.
    pub fn from_fn(queue: &Queue, spec: Spec, mut element: impl FnMut(usize, usize) -> Number) -> Self {
        let stride = spec.batch_stride();
        let mut memory = vec![T::narrow(Number::new(f64::NAN, f64::NAN)); spec.offset + spec.entries * stride + GUARD];
        for entry in 0..spec.entries {
            for_each_stored(&spec, |i, j, place| {
                let mut value = element(i, j);
                if i == j && matches!(spec.kind, Kind::Hermitian(_)) {
                    value.im = f64::NAN;
                }
                memory[entry * stride + place] = T::narrow(if spec.conjugated { value.conj() } else { value });
            });
        }
        Self { spec, buffer: queue.upload(&memory).unwrap(), memory }
    }

    pub fn matrix(&self) -> Matrix<'_, T> {
        let (Spec { rows, columns, order, offset, kind, .. }, buffer) = (self.spec, &self.buffer);
        let stored = match self.spec.storage {
            Storage::Strided(_) => return self.vector().into(),
            Storage::Full => Matrix::new(buffer, offset, order, [rows, columns], self.spec.leading()),
            Storage::Band(band) => Matrix::banded(buffer, offset, order, [rows, columns], band, self.spec.leading()),
            Storage::Packed => Matrix::packed(buffer, offset, order, kind.triangle().unwrap(), rows),
        };
        let stored = stored.unwrap().batched(self.spec.entries, self.spec.batch_stride() as isize).unwrap();
        let matrix = match kind {
            Kind::General => stored,
            Kind::Triangular(triangle) => stored.triangle(triangle),
            Kind::UnitTriangular(triangle) => stored.triangle(triangle).unit_diagonal(),
            Kind::Symmetric(triangle) => stored.triangle(triangle).symmetric().unwrap(),
            Kind::Hermitian(triangle) => stored.triangle(triangle).hermitian().unwrap(),
        };
        if self.spec.conjugated { matrix.conjugate() } else { matrix }
    }

    pub fn vector(&self) -> Vector<'_, T> {
        let Storage::Strided(increment) = self.spec.storage else { panic!("{:?} is not a vector", self.spec) };
        let vector = Vector::strided(&self.buffer, self.spec.offset, self.spec.rows, increment).unwrap();
        let vector = vector.batched(self.spec.entries, self.spec.batch_stride() as isize).unwrap();
        if self.spec.conjugated { vector.conjugate() } else { vector }
    }

    /// The matrix that a batch entry stood for at first. An operand with one entry serves them all.
    pub fn dense(&self, entry: usize) -> Dense {
        self.meaning(&self.memory, entry % self.spec.entries)
    }

    /// The matrix that a batch entry stands for now.
    pub fn read(&self, queue: &Queue, entry: usize) -> Dense {
        self.meaning(&queue.read(&self.buffer).unwrap(), entry)
    }

    /// What is in memory now on the diagonal of a batch entry.
    pub fn read_diagonal(&self, queue: &Queue, entry: usize) -> Vec<Number> {
        let memory = &queue.read(&self.buffer).unwrap()[entry * self.spec.batch_stride()..];
        (0..self.spec.rows).filter_map(|i| self.spec.place(i, i)).map(|place| memory[place].widen()).collect()
    }

    fn meaning(&self, memory: &[T], entry: usize) -> Dense {
        let (spec, memory) = (&self.spec, &memory[entry * self.spec.batch_stride()..]);
        let stored = |i, j| spec.place(i, j).map_or(Number::ZERO, |place| self.seen(memory[place]));
        Dense::from_fn(spec.rows, spec.columns, |i, j| match spec.kind {
            Kind::UnitTriangular(_) if i == j => 1.0.into(),
            Kind::Hermitian(_) if i == j => stored(i, i).re.into(),
            Kind::Hermitian(_) => stored(i, j) + stored(j, i).conj(),
            Kind::Symmetric(_) if i != j => stored(i, j) + stored(j, i),
            _ => stored(i, j),
        })
    }

    fn seen(&self, element: T) -> Number {
        if self.spec.conjugated { element.widen().conj() } else { element.widen() }
    }

    /// Checks each entry's stored elements against `expected`, allowing each term this many roundings, and that no
    /// other bit of the buffer changed.
    #[track_caller]
    pub fn check(&self, queue: &Queue, roundings: usize, what: &str, expected: impl Fn(usize) -> Dense) {
        let mut memory = queue.read(&self.buffer).unwrap();
        for entry in 0..self.spec.entries {
            let (expected, start) = (expected(entry), entry * self.spec.batch_stride());
            for_each_stored(&self.spec, |i, j, place| {
                let (found, wanted) = (self.seen(memory[start + place]), expected.at(i, j));
                let bound = error_bound(T::TYPE, roundings, wanted.size, wanted.value);
                let is_close = (found - wanted.value).l1_norm() <= bound;
                assert!(
                    is_close,
                    "{what}: {} ({i}, {j}) of entry {entry} is {found}, not {} in {:?}",
                    T::TYPE,
                    wanted.value,
                    self.spec
                );
                memory[start + place] = self.memory[start + place];
            });
        }
        let is_untouched = bytemuck::cast_slice::<T, u8>(&memory) == bytemuck::cast_slice::<T, u8>(&self.memory);
        assert!(is_untouched, "{what}: memory outside {} {:?} was written", T::TYPE, self.spec);
    }
}

fn for_each_stored(spec: &Spec, mut visit: impl FnMut(usize, usize, usize)) {
    let [below, above] = if let Storage::Band(band) = spec.storage { band } else { [spec.rows, spec.columns] };
    for i in 0..spec.rows {
        for j in i.saturating_sub(below)..spec.columns.min(i + above + 1) {
            if let Some(place) = spec.place(i, j) {
                visit(i, j, place);
            }
        }
    }
}

/// The classical bound on the error of `value`, a sum of terms whose magnitudes add up to `size`.
pub fn error_bound(element: ElementType, roundings: usize, size: f64, value: Number) -> f64 {
    // A whole epsilon for each rounding, since in f64 the reference errs as much as what it judges.
    let epsilon = if element.real() == ElementType::F64 { f64::EPSILON } else { f64::from(f32::EPSILON) / 2.0 };
    let sums = (roundings * if element.is_complex() { 2 } else { 1 }) as f64 * epsilon * size;
    // An f16 is rounded once more as it is stored, perhaps to a subnormal.
    if element == ElementType::F16 && roundings > 0 { sums + value.re.abs() / 2048.0 + 6e-8 } else { sums }
}
