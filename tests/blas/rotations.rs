//! rotg, rotmg and rotm, against their defining equations and against results of the reference BLAS 3.11.

use wgcl::blas::{self, Element, Real, Vector};
use wgcl::{Complex, Profile, Queue};

use crate::harness::{effort, narrowed, number, queue, seeded};
use crate::operand::error_bound;
use crate::reference::Number;

#[track_caller]
fn assert_close<T: Element>(found: Number, wanted: Number, size: f64) {
    assert!((found - wanted).l1_norm() <= error_bound(T::TYPE, 16, size, size.into()), "{found} is not {wanted}");
}

/// r, z, c and s.
fn rotg<T: Element>(queue: &Queue, a: Number, b: Number) -> [Number; 4] {
    let [a, b, s] = [a, b, Number::ZERO].map(|value| queue.upload(&[T::narrow(value)]).unwrap());
    let c = queue.context().buffer::<T::Real>(1).unwrap();
    blas::rotg(queue, &a, &b, &c, &s).unwrap();
    let [r, z, s] = [a, b, s].map(|buffer| queue.read(&buffer).unwrap()[0].widen());
    [r, z, queue.read(&c).unwrap()[0].widen(), s]
}

fn rotations<T: Element>(queue: &Queue, extreme: f64) {
    let rng = &mut seeded::<T>("rotg");
    for _ in 0..40 * effort() {
        let scale = [1.0, extreme, extreme.recip()][rng.usize(..3)];
        let [a, b] = [(); 2].map(|()| T::narrow(number::<T>(rng) * scale * f64::from(rng.u8(..5))).widen());
        let [r, _, c, s] = rotg::<T>(queue, a, b);
        let size = a.l1_norm() + b.l1_norm();
        assert_close::<T>(c * a + s * b, r, size);
        assert_close::<T>(c * b - s.conj() * a, Number::ZERO, size);
        assert_close::<T>((c.norm_sqr() + s.norm_sqr()).into(), 1.0.into(), 1.0);
        assert!(c.re >= 0.0 || !T::TYPE.is_complex(), "a complex rotation's cosine is never negative");
    }
}

#[test]
fn rotg_neither_overflows_nor_underflows() {
    rotations::<f32>(&queue(), 1e30);
    rotations::<f64>(&queue(), 1e250);
    rotations::<Complex<f32>>(&queue(), 1e30);
    rotations::<Complex<f64>>(&queue(), 1e250);
    rotations::<f64>(&narrowed(Profile::Metal), 1e250);
}

#[test]
fn rotg_has_the_signs_of_the_reference() {
    let cases = [
        ([3.0, -4.0], [-5.0, -1.0 / 0.6, -0.6, 0.8]),
        ([-4.0, 3.0], [-5.0, -0.6, 0.8, -0.6]),
        ([0.0, -2.0], [-2.0, 1.0, 0.0, 1.0]),
        ([-2.0, 0.0], [-2.0, 0.0, 1.0, 0.0]),
        ([0.0, 0.0], [0.0, 0.0, 1.0, 0.0]),
    ];
    for ([a, b], wanted) in cases {
        for (found, wanted) in rotg::<f64>(&queue(), a.into(), b.into()).into_iter().zip(wanted) {
            assert_close::<f64>(found, wanted.into(), 5.0);
        }
    }
}

/// Makes a rotation and applies it to (x1, y1): gives d1, d2, x1, y1, the five of h, and the rotated pair.
fn rotmg<T: Real>(queue: &Queue, [d1, d2, x1, y1]: [f64; 4]) -> Vec<f64> {
    let values = [d1, d2, x1, y1, 7.0, 7.0, 7.0, 7.0, 7.0, x1, y1].map(|value| T::narrow(value.into()));
    let buffer = queue.upload(&values).unwrap();
    let at = |place| Vector::strided(&buffer, place, if place == 4 { 5 } else { 1 }, 1).unwrap();
    blas::rotmg(queue, at(0), at(1), at(2), at(3), at(4)).unwrap();
    blas::rotm(queue, at(9), at(10), at(4)).unwrap();
    queue.read(&buffer).unwrap().iter().map(|value| value.widen().re).collect()
}

#[test]
fn rotmg_gives_what_the_reference_gives() {
    let near_singular = [105_624.999_999_359_34, -220_375.999_998_663_3, 1.230_769_230_776_696e-4, 9.0];
    let cases = [
        ([1.0, -2.0864, 13.0, 9.0], near_singular, [0.0, 7.0, -9.0 / 13.0, -1.444_430_769_230_769_2, 7.0]),
        ([-1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 0.0, 4.0], [-1.0, 0.0, 0.0, 0.0, 0.0]),
        ([1.0, -2.0, 3.0, 4.0], [0.0, 0.0, 0.0, 4.0], [-1.0, 0.0, 0.0, 0.0, 0.0]),
        ([1.0, 2.0, 3.0, 0.0], [1.0, 2.0, 3.0, 0.0], [-2.0, 7.0, 7.0, 7.0, 7.0]),
        ([1.0, 2.0, 0.0, 4.0], [2.0, 1.0, 4.0, 4.0], [1.0, 0.0, 7.0, 7.0, 0.0]),
    ];
    for (input, updated, h) in cases {
        let found = rotmg::<f64>(&queue(), input);
        for (value, wanted) in found.iter().zip(updated.iter().chain(&h)) {
            assert!((value - wanted).abs() <= 1e-9 * wanted.abs(), "{input:?} gave {found:?}");
        }
    }
}

fn modified_rotations<T: Real>(queue: &Queue) {
    let rng = &mut seeded::<T>("rotmg");
    for _ in 0..60 * effort() {
        let weights = [(); 2].map(|()| number::<T>(rng).re.abs() * 2f64.powi(rng.i32(-55..55)));
        let [x, y] = [(); 2].map(|()| number::<T>(rng).re);
        let found = rotmg::<T>(queue, [weights[0], weights[1], x, y]);
        let (energy, new_x) = (weights[0] * x * x + weights[1] * y * y, found[2]);
        assert_close::<T>((found[0] * new_x * new_x).into(), energy.into(), energy);
        assert_close::<T>(found[9].into(), new_x.into(), new_x.abs());
        assert_close::<T>((found[1].sqrt() * found[10]).into(), Number::ZERO, energy.sqrt());
        assert!(found[..2].iter().all(|weight| weight.log2().abs() <= 24.0), "{found:?} is not rescaled");
    }
}

#[test]
fn rotmg_zeroes_the_second_part_at_every_scale() {
    modified_rotations::<f32>(&queue());
    modified_rotations::<f64>(&queue());
    modified_rotations::<f64>(&narrowed(Profile::Metal));
}

#[test]
fn rotmg_returns_on_singular_and_infinite_weights() {
    let edge = -169.0f32 / 81.0;
    for d2 in [edge.next_down(), edge, edge.next_up()] {
        assert!(rotmg::<f32>(&queue(), [1.0, d2.into(), 13.0, 9.0]).iter().all(|value| value.is_finite()));
    }
    assert_eq!(rotmg::<f32>(&queue(), [f64::INFINITY, 1.0, 1.0, 1.0])[0], f64::INFINITY);
}
