//! The kernels of `shaders/self_test/kernels.cl`, each beside what Rust makes of the same words.

use super::{Check, Outcome, compare};
use crate::{Grid, Queue};

const SOURCE: &str = include_str!("../../shaders/self_test/kernels.cl");

/// A result, from the input and its position.
type Reference = fn(&[u32; 64], usize) -> u32;

/// Each kernel, the units in the last place that OpenCL lets its results be off by, and its reference.
const KERNELS: [(&str, u8, Reference); 12] = [
    ("integers", 0, |input, id| {
        let (a, b) = (input[id] as i32, (input[63 - id] >> 20 | 1) as i32);
        let high = ((i64::from(a) * i64::from(b)) >> 32) as i32;
        let terms = [a / b, a % b, a >> (b & 31), b.leading_zeros() as i32, high, a.rotate_left(7)];
        terms.into_iter().fold(0, i32::wrapping_add) as u32
    }),
    ("longs", 0, |input, id| {
        let a = u64::from(input[id]) << 32 | u64::from(input[63 - id]);
        let mixed = (a.wrapping_mul(a) / (a >> 37 | 1)).wrapping_add(a << 13);
        (mixed >> 32 ^ mixed) as u32
    }),
    ("bytes", 0, |input, id| u32::from_be_bytes(input[63 - id].to_le_bytes().map(|byte| byte.wrapping_add(1)))),
    ("barriers", 0, |input, id| input[..=id].iter().copied().fold(0, u32::wrapping_add)),
    ("atomics", 0, |input, id| {
        input.iter().copied().filter(|word| *word as usize % 8 == id).fold(0, u32::wrapping_add)
    }),
    ("specials", 0, |_, _| 1 + 4 + 8 + 16),
    ("rounding", 0, |input, id| {
        let (large, small) = (1024.0 * fraction(input[id]), fraction(input[63 - id]));
        (small - ((large + small) - large) + 1.0 / 4096.0).to_bits()
    }),
    ("halves", 0, |input, id| fraction(input[id]).to_bits() & !0x1fff),
    ("exponential", 3, |input, id| bits((32.0 * f64::from(fraction(input[id]))).exp())),
    ("sine", 4, |input, id| bits((1024.0 * f64::from(fraction(input[id]))).sin())),
    ("power", 16, |input, id| bits(f64::from(fraction(input[id])).powf(16.0 * f64::from(fraction(input[63 - id]))))),
    ("doubles", 0, |input, id| {
        let (a, b) = (f64::from(input[id]), f64::from(input[63 - id] | 1));
        (a / b).mul_add(a, b).to_bits() as u32
    }),
];

fn fraction(word: u32) -> f32 {
    f32::from_bits(word >> 9 | 0x3f80_0000)
}

fn bits(value: f64) -> u32 {
    (value as f32).to_bits()
}

pub fn checks() -> impl Iterator<Item = Check> {
    let check =
        |(name, ulps, reference)| Check::new(format!("OpenCL C {name}"), move |it| run(it, name, ulps, reference));
    KERNELS.into_iter().map(check)
}

fn run(queue: &Queue, name: &str, ulps: u8, reference: Reference) -> Outcome {
    let mut random = fastrand::Rng::with_seed(1);
    let input: [u32; 64] = std::array::from_fn(|_| random.u32(..));
    let (kernel, output) = (queue.context().build(SOURCE)?.kernel(name)?, queue.context().buffer::<u32>(64)?);
    queue.launch(&kernel, Grid::new([64]).local([64]), (&queue.upload(&input)?, &output))?;
    queue.read(&output)?.into_iter().enumerate().try_for_each(|(id, found)| {
        compare(id, f64::from(found).into(), f64::from(reference(&input, id)).into(), ulps.into())
    })
}
