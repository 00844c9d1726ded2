//! Single-precision products on f16 matrix units: their accuracy, and inputs built to defeat the guard.
//!
//! Every promise here holds on any device. Where there are no matrix units it is the FMA kernel that keeps it.

use fastrand::Rng;
use wgcl::blas::{self, Core, Element, ElementType, Kernel, Matrix, Side, Tuning};
use wgcl::{Complex, Queue, Result};

use crate::harness::{effort, number, queue, seeded};
use crate::level3::{EPILOGUE, check_product, check_symm, check_trmm, check_update, factors, specs};
use crate::operand::{Operand, Spec, Storage};
use crate::tuning::matrix_units;

/// A number whose last bit two halves cannot hold.
const TELLING: f32 = 1.0 + 1.0 / 4096.0 + f32::EPSILON;

/// A queue that splits whatever products of `element` the guard lets it.
fn splitting_of(element: ElementType) -> Queue {
    let queue = queue();
    let Some(units) = matrix_units(queue.device()) else { return queue };
    let kernel = Kernel {
        core: Core::Split(units),
        ..Kernel::fma([2 * units.fragment, units.fragment, 16], [units.fragment; 2], 2)
    };
    assert!(kernel.fits(element, queue.device()));
    Tuning::single(element, kernel).apply(&queue)
}

fn splitting() -> Queue {
    splitting_of(ElementType::F32)
}

/// The product of two matrices given by rows and by columns, once it has been held to the classical bound.
fn product(queue: &Queue, a: &[Vec<f32>], b: &[Vec<f32>]) -> Vec<f64> {
    let rng = &mut seeded::<f32>("layouts");
    let [a_spec, b_spec, c_spec] = specs(rng, [a.len(), b.len(), a[0].len()]);
    let a = Operand::<f32>::from_fn(queue, a_spec, |i, l| f64::from(a[i][l]).into());
    let b = Operand::<f32>::from_fn(queue, b_spec, |l, j| f64::from(b[j][l]).into());
    let c = Operand::<f32>::poisoned(queue, c_spec);
    blas::gemm(queue, 1.0, a.matrix(), b.matrix(), 0.0, c.matrix()).unwrap();
    let expected = a.dense(0).times(&b.dense(0));
    if expected.values().all(|value| value.re.is_finite()) {
        c.check(queue, a_spec.columns + EPILOGUE, "a split product", |_| expected.clone());
    }
    c.read(queue, 0).values().map(|value| value.re).collect()
}

fn lines(count: usize, k: usize, mut element: impl FnMut(usize, usize) -> f32) -> Vec<Vec<f32>> {
    (0..count).map(|line| (0..k).map(|l| element(line, l)).collect()).collect()
}

fn random(rng: &mut Rng, count: usize, k: usize) -> Vec<Vec<f32>> {
    lines(count, k, |_, _| number::<f32>(rng).re as f32)
}

/// Whether the matrix units made the product. A row and a column are added whose sum FMA gets exactly, in any order,
/// but whose last bit two halves cannot hold.
fn is_split(queue: &Queue, a: &[Vec<f32>], b: &[Vec<f32>]) -> bool {
    let telling = |_, l: usize| if l == 0 { TELLING } else { [1.0f32, -1.0][l % 2] / 64.0 };
    let (row, column) = (lines(1, a[0].len(), telling), lines(1, a[0].len(), |_, _| 1.0));
    let exact: f64 = row[0].iter().copied().map(f64::from).sum();
    product(queue, &[&row, a].concat(), &[&column, b].concat())[0] != exact
}

#[test]
fn dense_factors_are_split_whatever_the_scale_of_each_row() {
    let (rng, has_units) = (&mut seeded::<f32>("dense"), matrix_units(queue().device()).is_some());
    let mut scaled = |count| {
        let scales = lines(1, count, |_, _| 2f32.powi(rng.i32(-40..40))).remove(0);
        lines(count, 150, |line, _| if line == 3 { 0.0 } else { scales[line] * (rng.f32() - 0.5) })
    };
    let (a, b) = (scaled(35), scaled(9));
    assert_eq!(is_split(&splitting(), &a, &b), has_units);
    assert!(!is_split(&blas::strict(&splitting()), &a, &b));
}

#[test]
fn the_guard_refuses_what_halves_cannot_hold() {
    let rng = &mut seeded::<f32>("guard");
    type Fault = fn(usize, f32) -> f32;
    let faults: [(&str, Fault); 8] = [
        ("sparse", |l, x| if l % 2 == 0 { 0.0 } else { x }),
        ("sparse in one chunk", |l, x| if (128..170).contains(&l) { 0.0 } else { x }),
        ("one huge element", |l, x| if l == 259 { 1e9 } else { x }),
        ("subnormal", |_, x| x * 1e-39),
        ("tiny", |_, x| x * 1e-30),
        ("huge", |_, x| x * 1e30),
        ("infinite", |l, x| if l == 7 { f32::INFINITY } else { x }),
        ("not a number", |l, x| if l == 258 { f32::NAN } else { x }),
    ];
    for (round, (name, fault)) in faults.into_iter().enumerate() {
        let mut factors = [random(rng, 34, 260), random(rng, 5, 260)];
        let line = factors[round % 2].last_mut().unwrap();
        line.iter_mut().enumerate().for_each(|(l, x)| *x = fault(l, *x));
        // Some devices flush subnormals, so that no bound holds for a row of them but against the FMA kernel itself.
        if name == "subnormal" {
            line[0] = 1e-30;
        }
        assert!(!is_split(&splitting(), &factors[0], &factors[1]), "a row that is {name} was split");
    }
    assert!(!is_split(&splitting(), &random(rng, 34, 127), &random(rng, 5, 127)), "a shallow product was split");
}

#[test]
fn the_bound_holds_on_the_worst_that_the_guard_allows() {
    // Each row's largest element meets a zero, and its tiny ones meet the other row's large ones.
    let rng = &mut seeded::<f32>("worst");
    let mut factor = |count, k, own: usize, least: f32| {
        lines(count, k, |_, l| match l % 128 / 32 {
            _ if l == 64 + own => 1.99,
            _ if l == 65 - own => least,
            quarter if quarter == own => rng.f32() * 2f32.powi(rng.i32(-45..-20)),
            quarter if quarter == 1 - own => 1.0 + rng.f32() * 0.99,
            _ => (1.0 + rng.f32()) * least,
        })
    };
    // The deeper a product, the further its factors may be spread.
    let has_units = matrix_units(queue().device()).is_some();
    for (k, binades, is_allowed) in
        [(128, 8, true), (128, 11, false), (256, 11, true), (1408, 14, false), (1536, 14, true)]
    {
        let (a, b) = (factor(9, k, 0, 2f32.powi(-binades)), factor(7, k, 1, 2f32.powi(-8)));
        assert_eq!(is_split(&splitting(), &a, &b), has_units && is_allowed, "{binades} binades at a depth of {k}");
    }
}

#[test]
fn a_triangle_with_a_dominant_diagonal_is_split_unless_it_is_sparse() -> Result<()> {
    let (queue, n) = (splitting(), 300);
    for (faint, is_allowed) in [(2f32.powi(-12), true), (0.0, false)] {
        // B's signs alternate, so that the last row's terms cancel but for the diagonal's.
        let a = lines(n, n, |i, j| {
            if i == j {
                TELLING
            } else if j == 0 {
                0.0
            } else {
                faint
            }
        })
        .concat();
        let (a, b) = (queue.upload(&a)?, queue.upload(&lines(2, n, |_, l| [-1.0, 1.0][l % 2]).concat())?);
        blas::trmm(&queue, Side::Left, 1.0, Matrix::row_major(&a, n, n)?.lower(), Matrix::column_major(&b, n, 2)?)?;
        let last = queue.read(&b)?[n - 1];
        assert!((last - TELLING).abs() <= f32::EPSILON, "{last}");
        assert_eq!(last != TELLING, is_allowed && matrix_units(queue.device()).is_some());
    }
    Ok(())
}

#[test]
fn complex_factors_are_split_part_by_part() -> Result<()> {
    let (queue, k) = (splitting_of(ElementType::C32), 129);
    for (rest, is_allowed) in [(1.0, true), (0.0, false)] {
        let row = (0..k)
            .map(|l| if l == 0 { Complex::new(0.0, TELLING) } else { Complex::new(0.0, [rest, -rest][l % 2]) / 64.0 });
        let (a, b) =
            (queue.upload(&row.collect::<Vec<_>>().repeat(2))?, queue.upload(&vec![Complex::<f32>::I; 2 * k])?);
        let (c, [a, b]) = (queue.context().buffer(4)?, [&a, &b].map(|factor| Matrix::row_major(factor, 2, k)));
        blas::gemm(&queue, Complex::ONE, a?, b?.adjoint(), Complex::<f32>::ZERO, Matrix::row_major(&c, 2, 2)?)?;
        let sum: Complex<f32> = queue.read(&c)?[3];
        assert!((sum - TELLING).norm() <= f32::EPSILON, "{sum}");
        assert_eq!(sum.re != TELLING, is_allowed && matrix_units(queue.device()).is_some());
    }
    Ok(())
}

#[test]
fn permutations_and_small_integers_stay_exact() {
    let (queue, rng) = (splitting(), &mut seeded::<f32>("exact"));
    let (a, permutation) = (random(rng, 9, 128), lines(128, 128, |j, l| f32::from(l == j * 5 % 128)));
    let permuted: Vec<_> = a.iter().flat_map(|row| (0..128).map(|j| f64::from(row[j * 5 % 128]))).collect();
    assert_eq!(product(&queue, &a, &permutation), permuted);

    let (a, b) = (lines(9, 200, |_, _| rng.i32(-2048..=2048) as f32), lines(7, 200, |_, _| rng.i32(1..=40) as f32));
    let dot = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(x, y)| f64::from(x * y)).sum::<f64>();
    let sums: Vec<_> = a.iter().flat_map(|row| b.iter().map(|column| dot(row, column))).collect();
    assert_eq!(product(&queue, &a, &b), sums);
}

#[test]
fn a_deep_sum_is_no_less_accurate_than_by_fma() {
    // Terms of one sign show the bias of a matrix unit's truncation.
    let rng = &mut seeded::<f32>("bias");
    let [a, b] = [(); 2].map(|()| lines(8, 4096, |_, _| 0.1 + rng.f32()));
    let dot =
        |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum::<f64>();
    let by_fma = |row: &[f32], column: &[f32]| row.iter().zip(column).fold(0.0f32, |sum, (x, y)| x.mul_add(*y, sum));
    let pairs = a.iter().flat_map(|row| b.iter().map(move |column| (row, column)));
    let (mut error, mut fma_error) = (0.0, 0.0);
    for (found, (row, column)) in product(&splitting(), &a, &b).into_iter().zip(pairs) {
        error += (found - dot(row, column)).powi(2);
        fma_error += (f64::from(by_fma(row, column)) - dot(row, column)).powi(2);
    }
    assert!(error <= 1.5 * fma_error, "squared errors of {error} against {fma_error}");
}

fn routines<T: Element>() {
    let (queue, rng) = (splitting_of(T::TYPE), &mut seeded::<T>("routines"));
    for round in 1..2 * effort() {
        let ([a, b, c], factors) = (specs(rng, [37, 5, 128 + 15 * round]), factors(&queue, rng));
        let specs: [Spec; 3] = [a.entries(2), b.entries(2 - round % 2), c.entries(2)];
        check_product::<T, T>(&queue, rng, specs, factors);
        check_update::<T>(&queue, rng, round + 2, [20, 150]);
        check_symm::<T>(&queue, rng, [170, 3], [Storage::Full, Storage::Packed][round / 2 % 2]);
        check_trmm::<T>(&queue, rng, [400, 3], Storage::Full);
    }
}

#[test]
fn the_rest_of_level_3_is_split_too() {
    routines::<f32>();
    routines::<Complex<f32>>();
}
