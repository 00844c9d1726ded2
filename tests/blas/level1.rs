//! Seeded sweeps of the element-by-element routines and the reductions.

use fastrand::Rng;
use wgcl::blas::{self, Element, Vector};
use wgcl::{Complex, Profile, Queue, f16};

use crate::harness::{Factor, effort, factor, narrowed, number, queue, seeded, size, small_windows, triangle};
use crate::operand::{Kind, Operand, Spec, Storage};
use crate::reference::{Dense, Number};

/// Lengths on both sides of a pack, a group and the switch to two dispatches, then random ones.
fn lengths(rng: &mut Rng) -> Vec<usize> {
    let random = (0..4 * effort()).map(|_| size(rng, 3000 * effort()));
    [0, 1, 7, 1025, 8195, 8200, 25_001].into_iter().chain(random).collect()
}

/// Two vectors. Long ones are often laid out alike, which is when they are moved in packs.
fn pair(rng: &mut Rng, len: usize) -> [Spec; 2] {
    let x = Spec::vector(rng, len).entries(if len < 2000 && rng.u8(..3) == 0 { 3 } else { 1 });
    match len % 8 {
        0 => [Spec { offset: 8, ..x.storage(Storage::Strided(1)) }; 2],
        3 => [x.storage(Storage::Strided(1)); 2],
        _ => [x, Spec::vector(rng, len).entries(x.entries)],
    }
}

fn vectors<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("vectors");
    for len in lengths(rng) {
        let [x_spec, y_spec] = pair(rng, len);
        let [alpha, beta] = [(); 2].map(|()| Factor::<T>::new(queue, factor::<T>(rng), len == 7));

        let (x, y) = (Operand::<T>::random(queue, rng, x_spec), Operand::poisoned(queue, y_spec));
        blas::copy(queue, x.vector(), y.vector()).unwrap();
        y.check(queue, 0, "copy", |entry| x.dense(entry));

        let y = Operand::random(queue, rng, y_spec);
        blas::swap(queue, x.vector(), y.vector()).unwrap();
        x.check(queue, 0, "swap", |entry| y.dense(entry));
        y.check(queue, 0, "swap", |entry| x.dense(entry));

        let x = Operand::<T>::random(queue, rng, x_spec);
        blas::scal(queue, T::narrow(alpha.value), x.vector()).unwrap();
        x.check(queue, 1, "scal", |entry| x.dense(entry).scaled(alpha.value));

        let (x, y) = (Operand::behind(queue, rng, alpha.value, x_spec), Operand::random(queue, rng, y_spec));
        blas::axpy(queue, T::narrow(alpha.value), x.vector(), y.vector()).unwrap();
        y.check(queue, 2, "axpy", |entry| x.dense(entry).scaled(alpha.value).plus(&y.dense(entry)));

        let y = Operand::behind(queue, rng, beta.value, y_spec);
        blas::axpby(queue, alpha.scalar(), x.vector(), beta.scalar(), y.vector()).unwrap();
        y.check(queue, 2, "axpby", |entry| x.dense(entry).scaled(alpha.value).plus(&y.dense(entry).scaled(beta.value)));

        let (x, y) = (Operand::<T>::random(queue, rng, x_spec), Operand::random(queue, rng, y_spec));
        let [c, s] = [(); 2].map(|()| number::<T::Real>(rng));
        blas::rot(queue, x.vector(), y.vector(), T::Real::narrow(c), T::Real::narrow(s)).unwrap();
        x.check(queue, 2, "rot", |entry| x.dense(entry).scaled(c).plus(&y.dense(entry).scaled(s)));
        y.check(queue, 2, "rot", |entry| y.dense(entry).scaled(c).plus(&x.dense(entry).scaled(-s)));
    }
}

fn reductions<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("reductions");
    for len in lengths(rng) {
        let [x, y] = pair(rng, len).map(|spec| Operand::<T>::random(queue, rng, spec));
        let (entries, roundings) = (x.spec.entries, len.min(32) + 2);
        let result = Spec::vector(rng, entries);
        let each = |value: &dyn Fn(usize) -> Number| Dense::from_fn(entries, 1, |entry, _| value(entry));
        let total = |term: fn(Number) -> f64, entry: usize| {
            // Pairwise, so that the reference's own error stays small.
            let terms: Vec<f64> = x.dense(entry).values().map(term).collect();
            terms.chunks(128).map(|chunk| chunk.iter().sum::<f64>()).sum::<f64>()
        };

        let dots = Operand::poisoned(queue, Spec::vector(rng, 1).entries(entries).storage(Storage::Strided(1)));
        let places = Vector::strided(&dots.buffer, dots.spec.offset, entries, dots.spec.alignment as isize).unwrap();
        blas::dot(queue, x.vector(), y.vector(), if dots.spec.conjugated { places.conjugate() } else { places })
            .unwrap();
        dots.check(queue, roundings, "dot", |entry| x.dense(entry).transpose().times(&y.dense(entry)));

        let sums = Operand::poisoned(queue, result);
        blas::asum(queue, x.vector(), sums.vector()).unwrap();
        sums.check(queue, roundings, "asum", |_| each(&|entry| total(|z| z.l1_norm(), entry).into()));

        let norms = Operand::poisoned(queue, result);
        blas::nrm2(queue, x.vector(), norms.vector()).unwrap();
        norms.check(queue, roundings, "nrm2", |_| each(&|entry| total(|z| z.norm_sqr(), entry).sqrt().into()));

        // Few distinct values, so that there are ties, and magnitudes are exact.
        let x = Operand::<T>::from_fn(queue, x.spec, |_, _| {
            Number::new(rng.i32(-999..999).into(), rng.i32(..).signum().into())
        });
        let first_least = |sign: f64| -> Vec<u32> {
            let sizes = |entry| x.dense(entry).values().map(|z| sign * z.l1_norm()).collect::<Vec<_>>();
            let least = |sizes: Vec<f64>| (0..len).min_by(|&a, &b| sizes[a].total_cmp(&sizes[b])).unwrap_or(0) as u32;
            (0..entries).map(sizes).map(least).collect()
        };
        let indices = queue.upload(&vec![u32::MAX; entries]).unwrap();
        blas::iamax(queue, x.vector(), &indices).unwrap();
        assert_eq!(queue.read(&indices).unwrap(), first_least(-1.0), "iamax of {} {:?}", T::TYPE, x.spec);
        blas::iamin(queue, x.vector(), &indices).unwrap();
        assert_eq!(queue.read(&indices).unwrap(), first_least(1.0), "iamin of {} {:?}", T::TYPE, x.spec);
    }
}

fn matrices<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("matrices");
    for round in 0..6 * effort() {
        let (rows, columns) = if round < 2 { (131, 150) } else { (size(rng, 150), size(rng, 150)) };
        let entries = rng.usize(1..3);
        let a_spec = Spec::matrix(rng, rows, columns).entries(entries);
        let a = Operand::<T>::random(queue, rng, a_spec);
        let c = Operand::poisoned(queue, Spec::matrix(rng, rows, columns).entries(entries));
        blas::copy(queue, a.matrix(), c.matrix()).unwrap();
        c.check(queue, 0, "matrix copy", |entry| a.dense(entry));

        let (alpha, beta, b_spec) = (number::<T>(rng), factor::<T>(rng), Spec::matrix(rng, rows, columns));
        let (b, c) = (Operand::behind(queue, rng, beta, b_spec), Operand::poisoned(queue, c.spec));
        blas::geam(queue, T::narrow(alpha), a.matrix(), T::narrow(beta), b.matrix(), c.matrix()).unwrap();
        c.check(queue, 2, "geam", |entry| a.dense(entry).scaled(alpha).plus(&b.dense(0).scaled(beta)));
    }
}

/// Copies between every structure and a general matrix, which is how level 3 reads structured operands too.
fn structures<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("structures");
    for round in 0..12 * effort() {
        let (n, half) = (if round < 4 { 200 } else { size(rng, 100) }, triangle(rng));
        let kind = [Kind::Hermitian, Kind::UnitTriangular, Kind::Symmetric, Kind::Triangular][round % 4](half);
        let storage = [Storage::Full, Storage::Packed, Storage::Band([size(rng, n), size(rng, n)])][round % 3];
        let [a_spec, general] = [(); 2].map(|()| Spec::matrix(rng, n, n));
        let a = Operand::<T>::random(queue, rng, a_spec.kind(kind).storage(storage));
        let b = Operand::poisoned(queue, general);
        blas::copy(queue, a.matrix(), b.matrix()).unwrap();
        b.check(queue, 0, "unpacking copy", |_| a.dense(0));

        let storage = [Storage::Full, Storage::Packed][round % 2];
        let c = Operand::poisoned(queue, a_spec.kind(Kind::Triangular(half)).storage(storage));
        blas::copy(queue, b.matrix(), c.matrix()).unwrap();
        c.check(queue, 0, "packing copy", |_| a.dense(0));
    }
}

fn everything<T: Element>(queue: &Queue) {
    vectors::<T>(queue);
    reductions::<T>(queue);
    matrices::<T>(queue);
    structures::<T>(queue);
}

#[test]
fn vectors_in_every_type() {
    for_each_type!(vectors(&queue()));
}

#[test]
fn reductions_in_every_type() {
    for_each_type!(reductions(&queue()));
}

#[test]
fn matrices_in_every_type() {
    for_each_type!(matrices(&queue()));
}

#[test]
fn operands_larger_than_a_binding() {
    everything::<Complex<f32>>(&small_windows());
}

#[test]
fn under_the_profiles() {
    vectors::<f16>(&narrowed(Profile::Dx12));
    reductions::<f32>(&narrowed(Profile::Minimal));
    matrices::<f32>(&narrowed(Profile::Minimal));
    structures::<Complex<f32>>(&narrowed(Profile::Dx12));
    vectors::<f64>(&narrowed(Profile::Metal));
    reductions::<Complex<f64>>(&narrowed(Profile::Metal));
    if effort() > 1 {
        for_each_type!(structures(&queue()));
        Profile::ALL.into_iter().for_each(|profile| for_each_type!(everything(&narrowed(profile))));
    }
}
