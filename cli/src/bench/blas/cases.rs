//! Which calls the suite times: every routine and type at three sizes, and the shapes that matter most for GEMM.

use fastrand::Rng;

use super::element::{Element, Number};
use super::problem::Problem;
use super::routine::{Argument, Operation as Op, ROUTINES, Routine, Storage};
use crate::bench::case::{Scale, Size};

/// Every routine and type at every size. Half are ragged, and the options are drawn from a fixed seed.
pub fn families(scale: Scale) -> Vec<(Problem, Size)> {
    let mut problems = Vec::new();
    for (position, routine) in ROUTINES.iter().enumerate() {
        for &element in routine.elements {
            // Two routines work on scalars and have only one size.
            let sizes = if routine.takes(Argument::N) { &Size::ALL[..] } else { &[Size::Tiny] };
            for &size in sizes {
                let mut random = Rng::with_seed((position << 8 | (element as usize) << 4 | size as usize) as u64);
                let ragged = (position + element as usize + size as usize) % 2 == 1 && routine.takes(Argument::N);
                problems.push((family(routine, element, size, scale, ragged, &mut random), size));
            }
        }
    }
    problems
}

fn family(
    routine: &'static Routine,
    element: Element,
    size: Size,
    scale: Scale,
    ragged: bool,
    random: &mut Rng,
) -> Problem {
    let (banded, solves) = (routine.form().1 == Storage::Banded, routine.operation == Op::Trsv);
    let batched = routine.takes(Argument::Count);
    let edges = match routine.level() {
        // The largest sum of f16 that an f16 can hold.
        1 if element == Element::H && routine.operation == Op::Asum => [1 << 10, 1 << 14, 1 << 17],
        1 => scale.pick([1 << 10, 1 << 20, (256 << 20) / element.bytes()], [1 << 10, 1 << 16, 1 << 21]),
        2 if batched => scale.pick([16, 128, 1024], [8, 32, 128]),
        2 if solves => scale.pick([64, 1024, 4096], [32, 128, 512]),
        2 if banded => scale.pick([64, 4096, 32_768], [64, 512, 4096]),
        2 => scale.pick([64, 1024, 8192], [64, 256, 1024]),
        _ if batched => scale.pick([16, 128, 512], [8, 32, 96]),
        _ => scale.pick([64, 512, 4096], [32, 128, 384]),
    };
    let edge = edges[size as usize];
    let mut shape = [edge, edge, if banded { edge / if solves { 16 } else { 32 } } else { edge }];
    if ragged {
        shape = shape.map(|edge| edge - random.usize(..=(edge / 32).min(20)) * 2 - 1);
    }
    Problem {
        count: if batched { 32 } else { 1 },
        row_major: random.bool(),
        transpose_a: random.bool(),
        transpose_b: random.bool(),
        lower: random.bool(),
        left: random.bool(),
        offset: if ragged && random.bool() { 3 } else { 0 },
        // A large vector stays contiguous, since its figure is the memory's bandwidth.
        increment: if ragged && size != Size::Large && random.bool() { 2 } else { 1 },
        ..Problem::new(routine, element, shape)
    }
}

/// The plain single-precision calls that people quote.
pub fn headlines(scale: Scale) -> Vec<(Problem, Size)> {
    let [vector, matrix, cube] = scale.pick([1 << 26, 8192, 4096], [1 << 21, 1024, 384]);
    let square = |name, edge| Problem::new(Routine::named(name), Element::S, [edge; 3]);
    let large = [
        square("axpy", vector),
        square("dot", vector),
        square("gemv", matrix),
        Problem { transpose_a: true, ..square("gemv", matrix) },
        square("symv", matrix),
        square("ger", matrix),
        square("trsv", matrix / 2),
        square("symm", cube),
        square("syrk", cube),
        square("trmm", cube),
        square("trsm", cube),
    ];
    let tiny = [square("axpy", 1024), square("dot", 1024)];
    tiny.map(|problem| (problem, Size::Tiny)).into_iter().chain(large.map(|problem| (problem, Size::Large))).collect()
}

/// C = A B, column-major, with the transpositions in BLAS's letters.
fn product(element: Element, shape: [usize; 3], transposes: &str) -> Problem {
    Problem {
        transpose_a: transposes.starts_with('T'),
        transpose_b: transposes.ends_with('T'),
        alpha: Number::ONE,
        beta: Number::ZERO,
        ..Problem::new(Routine::named("gemm"), element, shape)
    }
}

/// GEMM's own shapes, each with whether it is a headline.
pub fn products(scale: Scale) -> Vec<(Problem, bool)> {
    use Element::{C, D, H, S, Z};
    let shrunk = |shape: [usize; 3]| shape.map(|edge| scale.pick(edge, if edge > 512 { edge / 8 } else { edge }));
    let large = shrunk([4096; 3]);
    let mut problems = Vec::new();
    for edge in (6..=scale.pick(13, 10)).map(|power| 1 << power) {
        problems.push((product(S, [edge; 3], "NN"), [256, 1024, 4096].contains(&edge)));
        problems.push((product(S, [edge + 1; 3], "NN"), false));
    }
    for (shape, headline) in [(large, true), (shrunk([8192; 3]), false)] {
        problems.push((Problem { strict: true, ..product(S, shape, "NN") }, headline));
        problems.push((product(H, shape, "NN"), headline));
    }
    problems.push((Problem { widened: true, ..product(H, large, "NN") }, false));
    problems.extend([D, C, Z].map(|element| (product(element, large, "NN"), element != C)));
    let ragged = [large[0] + 3, large[0] - 3, large[0] + 5];
    problems.extend(["NN", "NT", "TN", "TT"].map(|transposes| (product(S, ragged, transposes), transposes == "NT")));
    // Thin, ragged and deep products from Baidu's DeepBench.
    let deepbench = [
        ([1760, 16, 1760], "NN", false),
        ([2560, 64, 2560], "NN", true),
        ([4096, 128, 4096], "TN", false),
        ([7680, 1, 2560], "NN", false),
        ([35, 8457, 2048], "NN", false),
        ([5124, 9124, 2560], "NN", false),
        ([1760, 7133, 1760], "NT", false),
        ([512, 8, 500_000], "NN", true),
        ([1024, 16, 500_000], "TN", false),
    ];
    problems.extend(deepbench.map(|(shape, transposes, headline)| (product(S, shrunk(shape), transposes), headline)));
    // A language model's feed-forward layer, for a few numbers of tokens.
    for element in [H, S] {
        problems.extend([1, 4, 8, 512].map(|tokens| (product(element, shrunk([4096, tokens, 14_336]), "NN"), false)));
    }
    for (count, shape) in [(10_000, [32; 3]), (64, [512, 512, 64])] {
        let (routine, count) = (Routine::named("gemmStridedBatched"), scale.pick(count, count / 16));
        problems.push((Problem { routine, count, ..product(S, shape, "NN") }, shape[0] == 32));
    }
    problems
}

/// Single-precision products whose edges are spread evenly over the powers of two.
pub fn random_products(scale: Scale, count: usize, seed: u64) -> Vec<Problem> {
    let mut random = Rng::with_seed(seed);
    let draw = |_| {
        let shape = [(); 3].map(|()| (4.0 + random.f64() * scale.pick(9.0, 6.0)).exp2() as usize);
        let transposes = ["NN", "NT", "TN", "TT"][random.usize(..4)];
        Problem { row_major: random.bool(), ..product(Element::S, shape, transposes) }
    };
    (0..count).map(draw).collect()
}

/// Calls that between them run CLBlast's main kernels, long enough for the launches not to count.
pub fn clblast(scale: Scale) -> Vec<Problem> {
    let large =
        headlines(scale).into_iter().filter(|(it, size)| *size == Size::Large && it.routine.operation != Op::Trsv);
    let products = [(Element::S, 4096), (Element::S, 1024), (Element::S, 255), (Element::D, 2048), (Element::C, 2048)];
    let products = products.map(|(element, edge)| product(element, [scale.pick(edge, edge / 8); 3], "NN"));
    large.map(|(problem, _)| problem).chain(products).collect()
}

/// Calls whose time is nearly all compilation when they come first.
pub fn first_calls() -> [Problem; 8] {
    use Element::{D, S, Z};
    let calls = [("axpy", S), ("dot", S), ("gemv", S), ("gemm", S), ("trsv", D), ("syrk", D), ("hemv", Z), ("trsm", Z)];
    calls.map(|(name, element)| Problem::new(Routine::named(name), element, [256; 3]))
}
