//! Seeded sweeps of every level-3 routine, over layouts, structures, batches and the cuts of the planner.

use fastrand::Rng;
use serde_json::{from_value, json};
use wgcl::blas::{self, Element, ElementType, Kernel, Order, ProductInto, Side, Tuning};
use wgcl::{Complex, Profile, Queue, f16};

use crate::harness::{
    Factor, effort, factor, gpu_like, narrowed, number, queue, seeded, size, small_windows, triangle,
};
use crate::operand::{Kind, Operand, Spec, Storage, error_bound};
use crate::reference::Dense;

/// Roundings that scaling by alpha and beta and adding slices may cost, beyond the k of a sum.
pub const EPILOGUE: usize = 4;

/// Checks `gemm`, or `gemmt` if C is a triangle.
pub fn check_product<T: ProductInto<C>, C: Element>(
    queue: &Queue,
    rng: &mut Rng,
    specs: [Spec; 3],
    factors: [Factor<C>; 2],
) {
    let [alpha, beta] = factors;
    let [a, b] = [specs[0], specs[1]].map(|spec| Operand::<T>::behind(queue, rng, alpha.value, spec));
    let c = Operand::<C>::behind(queue, rng, beta.value, specs[2]);
    match c.spec.kind {
        Kind::General => blas::gemm(queue, alpha.scalar(), a.matrix(), b.matrix(), beta.scalar(), c.matrix()),
        _ => blas::gemmt(queue, alpha.scalar(), a.matrix(), b.matrix(), beta.scalar(), c.matrix()),
    }
    .unwrap();
    c.check(queue, a.spec.columns.min(64) + EPILOGUE, &format!("gemm of {:?} and {:?}", a.spec, b.spec), |entry| {
        a.dense(entry).times(&b.dense(entry)).scaled(alpha.value).plus(&c.dense(entry).scaled(beta.value))
    });
}

pub fn specs(rng: &mut Rng, [m, n, k]: [usize; 3]) -> [Spec; 3] {
    [(m, k), (k, n), (m, n)].map(|(rows, columns)| Spec::matrix(rng, rows, columns))
}

/// An alpha that is not zero, and any beta, both from the host.
pub fn factors<T: Element>(queue: &Queue, rng: &mut Rng) -> [Factor<T>; 2] {
    [number::<T>(rng), factor::<T>(rng)].map(|value| Factor::new(queue, value, false))
}

fn check_shape<T: Element>(queue: &Queue, rng: &mut Rng, shape: [usize; 3]) {
    let (specs, factors) = (specs(rng, shape), factors(queue, rng));
    check_product::<T, T>(queue, rng, specs, factors);
}

fn side(rng: &mut Rng) -> Side {
    if rng.bool() { Side::Left } else { Side::Right }
}

fn on_side(side: Side, a: &Dense, b: &Dense) -> Dense {
    if side == Side::Left { a.times(b) } else { b.times(a) }
}

/// A square operand and one that it can multiply on `side`.
fn sided(rng: &mut Rng, side: Side, kind: Kind, [order, other]: [usize; 2], entries: usize) -> [Spec; 2] {
    let (rows, columns) = if side == Side::Left { (order, other) } else { (other, order) };
    let a = Spec::matrix(rng, order, order).kind(kind).entries(if rng.bool() { entries } else { 1 });
    [a, Spec::matrix(rng, rows, columns).entries(entries)]
}

fn entries(rng: &mut Rng) -> usize {
    if rng.u8(..4) == 0 { 3 } else { 1 }
}

fn general<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("gemm");
    for shape in [[0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [1, 7, 1], [3, 2, 700]] {
        check_shape::<T>(queue, rng, shape);
    }
    for _ in 0..12 * effort() {
        let (shape, count) = ([(); 3].map(|()| size(rng, 70)), entries(rng));
        let [a, b, c] = specs(rng, shape);
        let [a, b] = [a, b].map(|spec| spec.entries(if rng.bool() { count } else { 1 }));
        let factors = [(); 2].map(|()| Factor::new(queue, factor::<T>(rng), false));
        check_product::<T, T>(queue, rng, [a, b, c.entries(count)], factors);
    }
}

#[test]
fn gemm_matches_the_reference() {
    for_each_type!(general(&queue()));
}

#[test]
fn f16_products_may_be_kept_as_f32() {
    let (queue, rng) = (queue(), &mut seeded::<f16>("widening"));
    for shape in [[33, 17, 65], [2, 3, 900]] {
        let (specs, factors) = (specs(rng, shape), factors(&queue, rng));
        check_product::<f16, f32>(&queue, rng, specs, factors);
    }
}

#[test]
fn scalars_may_be_on_the_device() {
    type T = Complex<f32>;
    let (queue, rng) = (queue(), &mut seeded::<T>("device scalars"));
    for values in [[number::<T>(rng), 0.0.into()], [0.0.into(), number::<T>(rng)]] {
        for shape in [[9, 5, 7], [2, 2, 300]] {
            let specs = specs(rng, shape).map(|spec| Spec { alignment: 1, offset: 1, ..spec });
            check_product::<T, T>(&queue, rng, specs, values.map(|value| Factor::new(&queue, value, true)));
        }
    }
}

pub fn check_symm<T: Element>(queue: &Queue, rng: &mut Rng, shape: [usize; 2], storage: Storage) {
    let (side, is_hermitian, count) = (side(rng), rng.bool(), entries(rng));
    let kind = if is_hermitian { Kind::Hermitian } else { Kind::Symmetric }(triangle(rng));
    let ([a, b], [alpha, beta]) = (sided(rng, side, kind, shape, count), factors::<T>(queue, rng));
    let c = Spec::matrix(rng, b.rows, b.columns).entries(count);
    let [a, b] = [a.storage(storage), b].map(|spec| Operand::<T>::random(queue, rng, spec));
    let c = Operand::behind(queue, rng, beta.value, c);
    let routine = if is_hermitian { blas::hemm } else { blas::symm };
    routine(queue, side, alpha.scalar(), a.matrix(), b.matrix(), beta.scalar(), c.matrix()).unwrap();
    c.check(queue, shape[0] + EPILOGUE, &format!("symm with {:?} on the {side:?}", a.spec), |entry| {
        on_side(side, &a.dense(entry), &b.dense(entry)).scaled(alpha.value).plus(&c.dense(entry).scaled(beta.value))
    });
}

/// Checks syrk, herk, syr2k or her2k: one for each of four rounds.
pub fn check_update<T: Element>(queue: &Queue, rng: &mut Rng, round: usize, [n, k]: [usize; 2]) {
    let (is_hermitian, is_twofold, count) = (round % 2 == 1, round % 4 >= 2, entries(rng));
    let kind = if is_hermitian { Kind::Hermitian } else { Kind::Symmetric }(triangle(rng));
    let [a, b, c] = [(n, k), (n, k), (n, n)].map(|(rows, columns)| Spec::matrix(rng, rows, columns).entries(count));
    let ([alpha, beta], [real_alpha, real_beta]) = (factors::<T>(queue, rng), factors::<T::Real>(queue, rng));
    let alpha_value = if is_hermitian && !is_twofold { real_alpha.value } else { alpha.value };
    let beta_value = if is_hermitian { real_beta.value } else { beta.value };
    let [a, b] = [a, b].map(|spec| Operand::<T>::random(queue, rng, spec));
    let c = Operand::<T>::behind(queue, rng, beta_value, c.kind(kind));
    match (is_hermitian, is_twofold) {
        (false, false) => blas::syrk(queue, alpha.scalar(), a.matrix(), beta.scalar(), c.matrix()),
        (true, false) => blas::herk(queue, real_alpha.scalar(), a.matrix(), real_beta.scalar(), c.matrix()),
        (false, true) => blas::syr2k(queue, alpha.scalar(), a.matrix(), b.matrix(), beta.scalar(), c.matrix()),
        (true, true) => blas::her2k(queue, alpha.scalar(), a.matrix(), b.matrix(), real_beta.scalar(), c.matrix()),
    }
    .unwrap();
    let mirror = |matrix: &Dense| if is_hermitian { matrix.adjoint() } else { matrix.transpose() };
    c.check(queue, k + 2 * EPILOGUE, &format!("update {} with {:?}", round % 4, a.spec), |entry| {
        let term = a.dense(entry).times(&mirror(&if is_twofold { &b } else { &a }.dense(entry))).scaled(alpha_value);
        let sum = if is_twofold { term.plus(&mirror(&term)) } else { term };
        sum.plus(&c.dense(entry).scaled(beta_value))
    });
    for entry in (0..count).filter(|_| is_hermitian) {
        assert!(
            c.read_diagonal(queue, entry).iter().all(|element| element.im == 0.0),
            "the diagonal of {:?} is not real",
            c.spec
        );
    }
}

fn symmetric<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("symmetric products");
    for round in 0..4 * effort() {
        let shape = [size(rng, 70), size(rng, 40)];
        check_symm::<T>(queue, rng, shape, Storage::Full);
        check_update::<T>(queue, rng, round, shape);

        let ([a, b, c], factors) = (specs(rng, [shape[0], shape[0], shape[1]]), factors(queue, rng));
        let c = c.kind(Kind::Triangular(triangle(rng)));
        check_product::<T, T>(queue, rng, [a, b, c], factors);
    }
}

#[test]
fn symmetric_and_hermitian_products_match_the_reference() {
    for_each_type!(symmetric(&queue()));
}

/// On a GPU, large `f16` factors are copied a square of packs at a time, and `syr2k` puts its two side by side.
#[test]
fn f16_factors_are_realigned_from_every_layout() {
    let (queue, rng) = (gpu_like(), &mut seeded::<f16>("realigned"));
    for round in 0..2 * effort() {
        let (storage, [n, k]) = ([Storage::Full, Storage::Packed][round % 2], [(); 2].map(|()| rng.usize(130..170)));
        check_symm::<f16>(&queue, rng, [n, 64], storage);
        check_update::<f16>(&queue, rng, 2, [n, k / 2]);
    }
    // The far corner of this triangle's copy is never written.
    check_trmm::<f16>(&queue, rng, [900, 9], Storage::Full);
}

fn triangular_kind(rng: &mut Rng) -> Kind {
    (if rng.u8(..3) == 0 { Kind::UnitTriangular } else { Kind::Triangular })(triangle(rng))
}

pub fn check_trmm<T: Element>(queue: &Queue, rng: &mut Rng, shape: [usize; 2], storage: Storage) {
    let (side, kind, count, alpha) = (side(rng), triangular_kind(rng), entries(rng), number::<T>(rng));
    let [a, b] = sided(rng, side, kind, shape, if shape[0] > 100 { 1 } else { count });
    let [a, b] = [a.storage(storage), b].map(|spec| Operand::<T>::random(queue, rng, spec));
    blas::trmm(queue, side, T::narrow(alpha), a.matrix(), b.matrix()).unwrap();
    b.check(queue, shape[0] + EPILOGUE, &format!("trmm with {:?} on the {side:?}", a.spec), |entry| {
        on_side(side, &a.dense(entry), &b.dense(entry)).scaled(alpha)
    });
}

/// Checks the backward error of each element, which a stable solve keeps small whatever the triangle's condition.
fn check_trsm<T: Element>(queue: &Queue, rng: &mut Rng, shape: [usize; 2], storage: Storage, is_dominant: bool) {
    let (side, kind, count, alpha) = (side(rng), triangular_kind(rng), entries(rng), number::<T>(rng));
    let [a, b] = sided(rng, side, kind, shape, count);
    let a = if is_dominant { Operand::<T>::dominant } else { Operand::random }(queue, rng, a.storage(storage));
    let b = Operand::<T>::random(queue, rng, b);
    blas::trsm(queue, side, T::narrow(alpha), a.matrix(), b.matrix()).unwrap();
    b.check(queue, 0, "trsm", |entry| b.read(queue, entry));
    for entry in 0..count {
        let residual = on_side(side, &a.dense(entry), &b.read(queue, entry)).plus(&b.dense(entry).scaled(-alpha));
        for (i, j) in (0..residual.rows).flat_map(|i| (0..residual.columns).map(move |j| (i, j))) {
            let (value, size) = (residual.at(i, j).value, residual.at(i, j).size);
            // An f16 right-hand side is stored, and so rounded, once at each level of the recursion.
            let stored = if T::TYPE == ElementType::F16 { size * f64::from(shape[0].ilog2() + 2) } else { 0.0 };
            let bound = error_bound(T::TYPE, shape[0] + 2 * EPILOGUE, size, stored.into());
            assert!(
                value.l1_norm() <= bound,
                "{} residual {value} at ({i}, {j}): {:?} on the {side:?}",
                T::TYPE,
                a.spec
            );
        }
    }
}

fn triangular<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("triangular products");
    // A GPU's workgroup substitutes through 512 rows, so only a taller triangle is halved.
    let tall = if queue.device().is_software() { 150 } else { 700 };
    check_trsm::<T>(queue, rng, [tall, 3], Storage::Full, true);
    for _ in 0..5 * effort() {
        let shape = [size(rng, 100), size(rng, 40)];
        check_trmm::<T>(queue, rng, shape, Storage::Full);
        check_trsm::<T>(queue, rng, shape, Storage::Full, true);
    }
}

#[test]
fn triangular_products_and_solves_match_the_reference() {
    for_each_type!(triangular(&queue()));
}

#[test]
fn a_solve_is_stable_however_ill_conditioned() {
    // The condition of a random triangle grows exponentially with its order.
    let (queue, rng) = (queue(), &mut seeded::<f64>("ill-conditioned"));
    for _ in 0..3 {
        check_trsm::<f64>(&queue, rng, [200, 2], Storage::Full, false);
    }
}

#[test]
fn square_operands_may_be_packed() {
    let (queue, rng) = (queue(), &mut seeded::<f32>("packed"));
    for _ in 0..2 * effort() {
        check_symm::<f32>(&queue, rng, [45, 6], Storage::Packed);
        check_trmm::<f32>(&queue, rng, [45, 6], Storage::Packed);
        check_trsm::<f32>(&queue, rng, [45, 6], Storage::Packed, true);
    }
}

fn windowed<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("windows");
    for round in 0..effort() {
        for shape in [[190, 200, 3], [5, 4, 9000], [9000, 2, 5]] {
            check_shape::<T>(queue, rng, shape);
        }
        let batch = specs(rng, [9, 9, 9]).map(|spec| Spec { order: Order::ColumnMajor, ..spec.entries(450) });
        let factors = factors(queue, rng);
        check_product::<T, T>(queue, rng, batch, factors);
        check_symm::<T>(queue, rng, [200, 3], Storage::Full);
        check_update::<T>(queue, rng, round + 2, [200, 3]);
        check_trmm::<T>(queue, rng, [200, 3], Storage::Full);
        check_trsm::<T>(queue, rng, [200, 3], Storage::Full, true);
        check_trsm::<T>(queue, rng, [3, 12_000], Storage::Full, true);
    }
}

#[test]
fn operands_may_be_larger_than_a_binding() {
    windowed::<f16>(&small_windows());
    windowed::<f32>(&small_windows());
}

/// On a device this slow, a modest product is cut into pieces so that the watchdog sees progress.
#[test]
fn long_products_are_cut_into_pieces() {
    let mut entry = json!(Kernel::fma([16, 16, 4], [4, 4], 1));
    entry["speed"] = json!({ "crowded": 0.002, "alone": 0.002, "overhead": 0 });
    let slow: Tuning = from_value(json!({ "version": 1, "compute_units": 1, "kernels": { "f32": [entry] } })).unwrap();
    let (queue, rng) = (slow.apply(&queue()), &mut seeded::<f32>("watchdog"));
    check_shape::<f32>(&queue, rng, [70, 50, 60]);
    check_shape::<f32>(&queue, rng, [9, 5, 900]);
    check_symm::<f32>(&queue, rng, [70, 40], Storage::Full);
    check_trsm::<f32>(&queue, rng, [9, 1500], Storage::Full, true);
}

fn on_profile<T: Element>(queue: &Queue) {
    let rng = &mut seeded::<T>("profiles");
    check_shape::<T>(queue, rng, [35, 18, 21]);
    for round in 1..effort() {
        let shape = [size(rng, 70), size(rng, 40)];
        check_update::<T>(queue, rng, round, shape);
        check_trmm::<T>(queue, rng, shape, Storage::Full);
        check_trsm::<T>(queue, rng, shape, Storage::Full, true);
    }
}

#[test]
fn every_type_works_on_every_platform() {
    for_each_type!(on_profile(&narrowed(Profile::Minimal)));
    for profile in [Profile::Metal, Profile::Dx12] {
        on_profile::<f16>(&narrowed(profile));
        on_profile::<f32>(&narrowed(profile));
    }
    check_trsm::<f32>(&narrowed(Profile::Metal), &mut seeded::<f32>("a GPU's solve"), [530, 2], Storage::Full, true);
    let rng = &mut seeded::<f64>("emulated solve");
    check_trsm::<f64>(&narrowed(Profile::Metal), rng, [7, 3], Storage::Full, true);
}
