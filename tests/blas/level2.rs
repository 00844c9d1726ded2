//! Seeded sweeps of the matrix-vector products, the solves and the rank updates, over every structure and storage.

use fastrand::Rng;
use wgcl::blas::{self, Element, Order, Triangle};
use wgcl::{Complex, Profile, Queue, f16};

use crate::harness::{
    Factor, effort, factor, gpu_like, narrowed, number, queue, seeded, size, small_windows, triangle,
};
use crate::operand::{Kind, Operand, Spec, Storage, error_bound};

/// Each storage of one triangle in turn.
fn storage(rng: &mut Rng, round: usize, n: usize, triangle: Triangle) -> Storage {
    let width = size(rng, n + 2) - 1;
    let band = if triangle == Triangle::Lower { [width, 0] } else { [0, width] };
    [Storage::Full, Storage::Packed, Storage::Band(band)][round % 3]
}

/// Often one batch entry, sometimes a few.
fn entries(rng: &mut Rng, elements: usize) -> usize {
    if elements < 10_000 && rng.u8(..4) == 0 { 3 } else { 1 }
}

fn check_gemv<T: Element>(queue: &Queue, rng: &mut Rng, spec: Spec, factors: [Factor<T>; 2]) {
    let ([alpha, beta], entries) = (factors, entries(rng, spec.rows * spec.columns));
    let [a_entries, x_entries] = [(); 2].map(|()| if rng.bool() { entries } else { 1 });
    let (x_spec, y_spec) = (Spec::vector(rng, spec.columns), Spec::vector(rng, spec.rows));
    let a = Operand::<T>::behind(queue, rng, alpha.value, spec.entries(a_entries));
    let x = Operand::behind(queue, rng, alpha.value, x_spec.entries(x_entries));
    let y = Operand::behind(queue, rng, beta.value, y_spec.entries(entries));
    blas::gemv(queue, alpha.scalar(), a.matrix(), x.vector(), beta.scalar(), y.vector()).unwrap();
    y.check(queue, spec.columns.min(32) + 3, &format!("gemv with {:?}", a.spec), |entry| {
        a.dense(entry).times(&x.dense(entry)).scaled(alpha.value).plus(&y.dense(entry).scaled(beta.value))
    });
}

/// Checks a product whose alpha is not zero.
fn check_shape<T: Element>(queue: &Queue, rng: &mut Rng, spec: Spec) {
    let factors = [number::<T>(rng), factor::<T>(rng)].map(|value| Factor::new(queue, value, false));
    check_gemv::<T>(queue, rng, spec, factors);
}

fn general<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("general");
    // Empty, tall, and wide enough to be cut into slices; the last two also in packs.
    for (rows, columns) in [(0, 5), (1, 1), (1500, 9), (6, 9001), (270, 263)] {
        for (order, alignment) in [(Order::RowMajor, 8), (Order::ColumnMajor, 8), (Order::ColumnMajor, 3)] {
            let spec = Spec { order, alignment, ..Spec::matrix(rng, rows, columns) };
            check_shape::<T>(queue, rng, spec);
        }
    }
    for round in 0..16 * effort() {
        let (rows, columns) = (size(rng, 300), size(rng, 300));
        let band = Storage::Band([size(rng, rows + 2) - 1, size(rng, columns + 2) - 1]);
        let spec = Spec::matrix(rng, rows, columns).storage([Storage::Full, band][round % 2]);
        let on_device = round % 8 == 0 && spec.rows * spec.columns < 1000;
        let factors = [(); 2].map(|()| Factor::new(queue, factor::<T>(rng), on_device));
        check_gemv::<T>(queue, rng, spec, factors);
    }
}

fn symmetric<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("symmetric");
    for round in 0..12 * effort() {
        let (n, half) = (if round < 3 { 200 } else { size(rng, 200) }, triangle(rng));
        let kind = [Kind::Symmetric, Kind::Hermitian][round % 2](half);
        let spec = Spec::matrix(rng, n, n).kind(kind).storage(storage(rng, round, n, half));
        check_shape::<T>(queue, rng, spec);
    }
}

/// A matrix large enough for the core that reads each element once. Odd rounds have columns that are not aligned.
fn large_symmetric<T: Element>(queue: &Queue, round: usize) {
    let rng = &mut seeded::<T>(&format!("large {round}"));
    // The later rounds reach the larger tiles.
    let (scale, half) = (1 + round / 6, triangle(rng));
    let band = Storage::Band([400 * scale + rng.usize(..70); 2]);
    let (n, storage) = [(768, Storage::Full), (768, Storage::Packed), (1536, band)][round % 3];
    let n = n * scale + rng.usize(..70);
    let spec = Spec::matrix(rng, n, n).kind(Kind::Hermitian(half)).storage(storage);
    let (offset, alignment) = [(8, 8), (3, 1)][round % 2];
    check_shape::<T>(queue, rng, Spec { offset, alignment, ..spec });
}

/// A triangle or a band too large for a GPU's cache, whose columns are not aligned.
fn large_triangular<T: Element>(queue: &Queue, round: usize) {
    let rng = &mut seeded::<T>(&format!("skewed {round}"));
    let (n, half) = (((17 << 20) / size_of::<T>()).isqrt() + rng.usize(..70), triangle(rng));
    let storage = [Storage::Packed, Storage::Full, Storage::Band([n - 30; 2])][round % 3];
    let spec = Spec::matrix(rng, n, n).kind(Kind::Triangular(half)).storage(storage);
    let order = [Order::ColumnMajor, Order::RowMajor][round % 2];
    check_shape::<T>(queue, rng, Spec { order, alignment: 1, ..spec });
}

/// A long band in windows, whose blocks cross the diagonal at every angle.
#[test]
fn a_symmetric_band_larger_than_a_binding() {
    let (queue, rng) = (&small_windows(), &mut seeded::<f32>("band"));
    let spec = Spec::matrix(rng, 900, 900).kind(Kind::Symmetric(Triangle::Upper)).storage(Storage::Band([0, 70]));
    check_shape::<f32>(queue, rng, spec);
}

fn triangular<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("triangular");
    for round in 0..12 * effort() {
        let (n, half) = (if round < 3 { 261 } else { size(rng, 140) }, triangle(rng));
        let (kind, entries) = ([Kind::Triangular, Kind::UnitTriangular][round % 2](half), entries(rng, n * n));
        let spec = Spec::matrix(rng, n, n).kind(kind).storage(storage(rng, round, n, half)).entries(entries);
        let x_spec = Spec::vector(rng, n).entries(entries);

        let (a, x) = (Operand::<T>::random(queue, rng, spec), Operand::random(queue, rng, x_spec));
        blas::trmv(queue, a.matrix(), x.vector()).unwrap();
        x.check(queue, n.min(32) + 1, &format!("trmv with {spec:?}"), |entry| a.dense(entry).times(&x.dense(entry)));

        // Substitution is backward stable: the residual is small beside |A| |x|.
        let (a, x) = (Operand::<T>::dominant(queue, rng, spec), Operand::random(queue, rng, x_spec));
        blas::trsv(queue, a.matrix(), x.vector()).unwrap();
        for entry in 0..entries {
            let product = a.dense(entry).times(&x.read(queue, entry));
            for (i, wanted) in x.dense(entry).values().enumerate() {
                let found = product.at(i, 0);
                let bound = error_bound(T::TYPE, n.min(32) + 4, found.size, found.size.into());
                assert!((found.value - wanted).l1_norm() <= bound, "trsv: {} row {i} of {spec:?}", T::TYPE);
            }
        }
        x.check(queue, 0, "trsv", |entry| x.read(queue, entry));
    }
}

fn updates<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("updates");
    for round in 0..8 * effort() {
        let (rows, columns) = if round < 2 { (150, 133) } else { (size(rng, 150), size(rng, 150)) };
        let (entries, alpha) = (entries(rng, rows * columns), factor::<T>(rng));
        let specs = [Spec::vector(rng, rows).entries(entries), Spec::vector(rng, columns), Spec::vector(rng, rows)];
        let [x, y, z] = specs.map(|spec| Operand::<T>::behind(queue, rng, alpha, spec));
        let spec = Spec::matrix(rng, rows, columns).entries(entries);
        let a = Operand::random(queue, rng, if round == 0 { Spec { alignment: 8, ..spec } } else { spec });
        blas::ger(queue, T::narrow(alpha), x.vector(), y.vector(), a.matrix()).unwrap();
        a.check(queue, 3, "ger", |e| x.dense(e).times(&y.dense(e).transpose()).scaled(alpha).plus(&a.dense(e)));

        let (half, storage) = (triangle(rng), [Storage::Full, Storage::Packed][round % 2]);
        let spec = Spec { columns: rows, storage, ..a.spec };
        let a = Operand::random(queue, rng, spec.kind(Kind::Triangular(half)));
        blas::syr(queue, T::narrow(alpha), x.vector(), a.matrix()).unwrap();
        a.check(queue, 3, "syr", |e| x.dense(e).times(&x.dense(e).transpose()).scaled(alpha).plus(&a.dense(e)));

        let a = Operand::random(queue, rng, spec.kind(Kind::Symmetric(half)));
        blas::syr2(queue, T::narrow(alpha), x.vector(), z.vector(), a.matrix()).unwrap();
        a.check(queue, 4, "syr2", |e| {
            let once = x.dense(e).times(&z.dense(e).transpose()).scaled(alpha);
            once.plus(&once.transpose()).plus(&a.dense(e))
        });

        // With alpha zero the diagonal is left as it was, NaNs and all.
        if alpha != 0.0.into() {
            let a = Operand::random(queue, rng, spec.kind(Kind::Hermitian(half)));
            blas::her(queue, T::Real::narrow(alpha), x.vector(), a.matrix()).unwrap();
            a.check(queue, 3, "her", |e| {
                x.dense(e).times(&x.dense(e).adjoint()).scaled(alpha.re.into()).plus(&a.dense(e))
            });

            let a = Operand::random(queue, rng, a.spec);
            blas::her2(queue, T::narrow(alpha), x.vector(), z.vector(), a.matrix().triangle(half)).unwrap();
            a.check(queue, 4, "her2", |e| {
                let once = x.dense(e).times(&z.dense(e).adjoint()).scaled(alpha);
                once.plus(&once.adjoint()).plus(&a.dense(e))
            });
        }
    }
}

/// Large enough for a GPU's groups to keep to whole lines of its cache, and from effort 3 to take steps.
fn large_update<T: Element>(queue: &Queue, round: usize) {
    let rng = &mut seeded::<T>(&format!("large update {round}"));
    let (n, alpha) = (if round < 3 { 1024 } else { 2600 } + rng.usize(..70), number::<T>(rng));
    let (kind, storage) = (Kind::Triangular(triangle(rng)), [Storage::Packed, Storage::Full][round % 2]);
    let specs = [Spec::vector(rng, n), Spec::matrix(rng, n, n).kind(kind).storage(storage)];
    let [x, a] = specs.map(|spec| Operand::<T>::random(queue, rng, spec));
    blas::syr(queue, T::narrow(alpha), x.vector(), a.matrix()).unwrap();
    a.check(queue, 3, "syr", |e| x.dense(e).scaled(alpha).times(&x.dense(e).transpose()).plus(&a.dense(e)));
}

fn everything<T: Element>(queue: &Queue) {
    general::<T>(queue);
    symmetric::<T>(queue);
    triangular::<T>(queue);
    updates::<T>(queue);
}

#[test]
fn general_products_in_every_type() {
    for_each_type!(general(&queue()));
}

#[test]
fn symmetric_products_in_every_type() {
    for_each_type!(symmetric(&queue()));
}

#[test]
fn large_symmetric_products() {
    large_symmetric::<f32>(&gpu_like(), 0);
    large_symmetric::<Complex<f32>>(&gpu_like(), 1);
    large_symmetric::<f32>(&gpu_like(), 5);
    large_symmetric::<f16>(&gpu_like(), 7);
    for round in 0..6 * (effort().min(3) - 1) {
        for_each_type!(large_symmetric(&gpu_like(), round));
    }
}

#[test]
fn large_products_whose_columns_are_not_aligned() {
    large_triangular::<Complex<f32>>(&gpu_like(), 0);
    for round in 0..3 * (effort().min(3) - 1) {
        for_each_type!(large_triangular(&gpu_like(), round));
    }
}

#[test]
fn triangular_products_and_solves_in_every_type() {
    for_each_type!(triangular(&queue()));
}

#[test]
fn updates_in_every_type() {
    for_each_type!(updates(&queue()));
}

#[test]
fn large_updates() {
    large_update::<f32>(&gpu_like(), 0);
    for round in 0..2 * (effort().min(3) - 1) {
        for_each_type!(large_update(&gpu_like(), round));
    }
}

#[test]
fn operands_larger_than_a_binding() {
    everything::<f32>(&small_windows());
    if effort() > 1 {
        for_each_type!(everything(&small_windows()));
    }
}

#[test]
fn under_the_profiles() {
    everything::<f32>(&narrowed(Profile::Minimal));
    general::<f16>(&narrowed(Profile::Dx12));
    triangular::<f64>(&narrowed(Profile::Metal));
    symmetric::<Complex<f64>>(&narrowed(Profile::Metal));
    if effort() > 1 {
        Profile::ALL.into_iter().for_each(|profile| for_each_type!(everything(&narrowed(profile))));
    }
}
