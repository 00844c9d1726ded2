//! Each kernel's data, launches and right answer. Inputs repeat a random tile, so any output is cheap to work out.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use bytemuck::Pod;
use wgcl::Complex;

use super::{Job, Lane, Memory, Output};
use crate::bench::blas::operand::PERIOD;
use crate::bench::case::{Scale, Size, Work};
use crate::bench::driver::Launch;
use crate::bench::driver::Value::{self, Buffer, Float, Int, Uint};

static WORDS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    (0..PERIOD).map(|_| random.u32(..)).collect()
});

fn word(index: usize) -> u32 {
    WORDS[index % PERIOD]
}

fn byte(index: usize) -> u8 {
    word(index) as u8
}

/// A value between -1/2 and 1/2 that an f32 holds exactly.
fn real(index: usize) -> f64 {
    f64::from(word(index) >> 8) / f64::from(1 << 24) - 0.5
}

/// `len` elements of a function that repeats with the tile.
fn tiled<T: Pod>(len: usize, element: impl Fn(usize) -> T) -> Memory {
    let pattern: Vec<T> = (0..PERIOD).map(element).collect();
    Memory { bytes: len * size_of::<T>(), pattern: bytemuck::pod_collect_to_vec(&pattern), width: None }
}

fn floats(len: usize) -> Memory {
    tiled(len, |index| real(index) as f32)
}

/// Memory for results, which starts as NaN.
fn blank(bytes: usize) -> Memory {
    Memory { bytes, pattern: vec![0xff], width: None }
}

fn launch(
    kernel: &'static str,
    global: &[usize],
    local: &[usize],
    arguments: &[Value<usize, usize>],
) -> Launch<usize, usize> {
    Launch { kernel, global: global.into(), local: local.into(), arguments: arguments.into() }
}

impl Job {
    /// A job that is bound by memory, whose results are in its last buffer.
    fn new(
        (name, source): (String, &str),
        memory: Vec<Memory>,
        launches: Vec<Launch<usize, usize>>,
        lane: Lane,
        expected: impl Fn(usize) -> (f64, f64) + Send + Sync + 'static,
    ) -> Self {
        let work = Work::Bytes(memory.iter().map(|memory| memory.bytes as f64).sum());
        let output = Output { buffer: memory.len() - 1, lane, expected: Box::new(expected) };
        Self { name, source: source.into(), memory, launches, output, work, reads_back: false, bystanders: 0 }
    }
}

/// The name of a case and the source of its kernel, from the name of the file and a format for the sizes.
macro_rules! program {
    ($file:literal, $($sizes:tt)*) => {
        (format!("{} {}", $file, format_args!($($sizes)*)), include_str!(concat!($file, ".cl")))
    };
}

pub fn kernels(scale: Scale) -> [Job; 15] {
    let (len, picture) = (scale.pick(1 << 26, 1 << 20), scale.pick([8192, 4096], [1024, 512]));
    [
        matmul(scale.pick(4096, 256)),
        stencil(picture),
        reduce(len),
        scan(scale.pick(256, 16)),
        histogram(2 * len),
        sparse(len / 64),
        nbody(scale.pick(1 << 16, 1 << 11)),
        transpose(picture),
        blur(picture),
        saturation(len / 2),
        hash(len / 4),
        fft(len / 4),
        maths(len / 4, Lane::F32),
        maths(len / 16, Lane::F64),
        turn(picture.map(|edge| edge / 2)),
    ]
}

pub fn launches(scale: Scale) -> [(Job, Size); 5] {
    let job = |name: String, len: usize| {
        let launch = launch("increment", &[len], &[], &[Buffer(0), Float(0.5)]);
        let program = (name, include_str!("increment.cl"));
        let job = Job::new(program, vec![floats(len)], vec![launch], Lane::F32, |at| (real(at) + 0.5, 0.0));
        Job { work: Work::Bytes(8.0 * len as f64), ..job }
    };
    let among = |bystanders| Job { bystanders, ..job(format!("launch 256 among {bystanders} others"), 256) };
    let large = scale.pick(1 << 26, 1 << 20);
    [
        (job("launch 256".into(), 256), Size::Tiny),
        (Job { reads_back: true, ..job("launch 256, wait and read".into(), 256) }, Size::Tiny),
        (among(1000), Size::Tiny),
        (among(10_000), Size::Tiny),
        (job(format!("launch {large}"), large), Size::Large),
    ]
}

fn matmul(n: usize) -> Job {
    let edge = Uint(n as u32);
    let launch = launch("matmul", &[n, n], &[16, 16], &[edge, edge, edge, Buffer(0), Buffer(1), Buffer(2)]);
    let memory = vec![floats(n * n), floats(n * n), blank(4 * n * n)];
    let expected =
        move |at: usize| ((0..n).map(|i| real(at / n * n + i) * real(i * n + at % n)).sum(), 1e-7 * n as f64);
    let job = Job::new(program!("matmul", "{n}"), memory, vec![launch], Lane::F32, expected);
    Job { work: Work::Flops(2.0 * (n as f64).powi(3)), ..job }
}

/// A launch over a picture, from buffer 0 to buffer 1.
fn over(kernel: &'static str, [width, height]: [usize; 2]) -> Vec<Launch<usize, usize>> {
    vec![launch(kernel, &[width, height], &[16, 16], &[Buffer(0), Buffer(1), Int(width as i32), Int(height as i32)])]
}

/// The index of a pixel's neighbour, which stops at the edge.
fn beside(at: usize, [dx, dy]: [isize; 2], [width, height]: [usize; 2]) -> usize {
    (at / width).saturating_add_signed(dy).min(height - 1) * width
        + (at % width).saturating_add_signed(dx).min(width - 1)
}

fn stencil(size @ [width, height]: [usize; 2]) -> Job {
    let memory = vec![floats(width * height), blank(4 * width * height)];
    Job::new(program!("stencil", "{width}x{height}"), memory, over("stencil", size), Lane::F32, move |at| {
        let around: f64 = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|step| real(beside(at, step, size))).iter().sum();
        (real(at) / 2.0 + around / 8.0, 1e-6)
    })
}

fn reduce(len: usize) -> Job {
    let launch = launch("reduce", &[len / 16], &[256], &[Buffer(0), Buffer(1)]);
    Job::new(program!("reduce", "{len}"), vec![floats(len), blank(4 * len / 4096)], vec![launch], Lane::F32, |at| {
        ((0..4096).map(|i| real(at * 4096 + i)).sum(), 1e-4)
    })
}

/// Three levels of blocks, of which the top one holds `top` totals.
fn scan(top: usize) -> Job {
    let (len, small) = (top << 16, |index| word(index) % 16);
    let memory =
        vec![tiled(len, small), blank(4), blank(1024), blank(1024), blank(top << 10), blank(top << 10), blank(4 * len)];
    let blocks = |len, buffers: [usize; 3]| launch("scan_blocks", &[len], &[256], &buffers.map(Buffer));
    let add = |len, buffers: [usize; 2]| launch("add_totals", &[len], &[256], &buffers.map(Buffer));
    let launches = vec![
        blocks(len, [0, 6, 4]),
        blocks(top << 8, [4, 5, 2]),
        blocks(256, [2, 3, 1]),
        add(top << 8, [5, 3]),
        add(len, [6, 5]),
    ];
    Job::new(program!("scan", "{len}"), memory, launches, Lane::U32, move |at| {
        ((0..PERIOD).map(|index| f64::from(small(index)) * repeats(index, at + 1)).sum(), 0.0)
    })
}

/// How often an element of the tile occurs among the first `len`.
fn repeats(index: usize, len: usize) -> f64 {
    len.saturating_sub(index).div_ceil(PERIOD) as f64
}

fn histogram(len: usize) -> Job {
    let count = launch("histogram", &[len / 256], &[256], &[Buffer(0), Buffer(1), Uint(len as u32)]);
    let launches = vec![launch("clear", &[256], &[], &[Buffer(1)]), count];
    Job::new(program!("histogram", "{len}"), vec![tiled(len, byte), blank(1024)], launches, Lane::U32, move |bin| {
        ((0..PERIOD).filter(|&index| usize::from(byte(index)) == bin).map(|index| repeats(index, len)).sum(), 0.0)
    })
}

/// Rows have 16 entries on average.
fn sparse(rows: usize) -> Job {
    let (start, column) = (|row: usize| 16 * row + row * row % 13, move |index: usize| word(index + 1) % rows as u32);
    let mut starts = vec![0; rows + 1];
    starts.iter_mut().enumerate().for_each(|(row, it)| *it = start(row) as u32);
    let starts = Memory { bytes: 4 * starts.len(), pattern: bytemuck::pod_collect_to_vec(&starts), width: None };
    let memory = vec![starts, tiled(start(rows), column), floats(start(rows)), floats(rows), blank(4 * rows)];
    let launch = launch("sparse", &[rows], &[256], &[0, 1, 2, 3, 4].map(Buffer));
    Job::new(program!("sparse", "{rows}"), memory, vec![launch], Lane::F32, move |row| {
        ((start(row)..start(row + 1)).map(|index| real(index) * real(column(index) as usize)).sum(), 1e-6)
    })
}

fn nbody(count: usize) -> Job {
    const SOFTENING: f32 = 0.0625;
    let launch = launch("nbody", &[count], &[256], &[Buffer(0), Buffer(1), Uint(count as u32), Float(SOFTENING)]);
    let expected = move |at: usize| {
        let pull = |other: usize| {
            let apart = [0, 1, 2].map(|axis| real(4 * other + axis) - real(at / 4 * 4 + axis));
            let squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] + f64::from(SOFTENING);
            real(4 * other + 3) * apart.get(at % 4).unwrap_or(&0.0) / (squared * squared.sqrt())
        };
        ((0..PERIOD.min(count)).map(|other| pull(other) * repeats(other, count)).sum(), 1e-6 * count as f64)
    };
    let memory = vec![floats(4 * count), blank(16 * count)];
    let job = Job::new(program!("nbody", "{count}"), memory, vec![launch], Lane::F32, expected);
    // The customary 20 operations for a pair.
    Job { work: Work::Flops(20.0 * (count as f64).powi(2)), ..job }
}

fn transpose(size @ [width, height]: [usize; 2]) -> Job {
    let memory = vec![floats(width * height), blank(4 * width * height)];
    Job::new(program!("transpose", "{width}x{height}"), memory, over("transpose", size), Lane::F32, move |at| {
        (real(at % height * width + at / height), 0.0)
    })
}

fn blur(size @ [width, height]: [usize; 2]) -> Job {
    let memory = vec![tiled(width * height, byte), blank(width * height)];
    Job::new(program!("blur", "{width}x{height}"), memory, over("blur", size), Lane::U8, move |at| {
        let sum: u32 = (0..9).map(|i| u32::from(byte(beside(at, [i % 3 - 1, i / 3 - 1], size)))).sum();
        ((sum / 9).into(), 0.0)
    })
}

fn saturation(pixels: usize) -> Job {
    let launch = launch("saturation", &[pixels], &[256], &[Buffer(0), Buffer(1)]);
    let memory = vec![tiled(3 * pixels, byte), blank(3 * pixels)];
    Job::new(program!("saturation", "{pixels}"), memory, vec![launch], Lane::U8, |at| {
        let pixel = [0, 1, 2].map(|channel| i32::from(byte(at / 3 * 3 + channel)));
        ((2 * pixel[at % 3] - (pixel[0] + 2 * pixel[1] + pixel[2]) / 4).clamp(0, 255).into(), 0.0)
    })
}

fn hash(len: usize) -> Job {
    const ROUNDS: u32 = 64;
    let launch = launch("hash", &[len], &[256], &[Buffer(0), Uint(ROUNDS)]);
    let job = Job::new(program!("hash", "{len}"), vec![blank(8 * len)], vec![launch], Lane::U32, |at| {
        let state = (0..ROUNDS).fold(at as u64 / 2, |state, round| {
            let state = state.wrapping_add(round.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            state ^ state >> 29
        });
        (bytemuck::cast::<u64, [u32; 2]>(state)[at % 2].into(), 0.0)
    });
    Job { work: Work::Unstated, ..job }
}

fn fft(points: usize) -> Job {
    let launch = launch("fft", &[points / 2], &[256], &[Buffer(0), Buffer(1)]);
    let memory = vec![floats(2 * points), blank(8 * points)];
    Job::new(program!("fft", "{}x512", points / 512), memory, vec![launch], Lane::F32, |at| {
        let (start, frequency) = (at / 1024 * 1024, at / 2 % 512);
        let point = |i: usize| Complex::new(real(start + 2 * i), real(start + 2 * i + 1));
        let sum: Complex<f64> = (0..512).map(|i| point(i) * Complex::cis(-TAU * (i * frequency) as f64 / 512.0)).sum();
        ([sum.re, sum.im][at % 2], 1e-4)
    })
}

fn maths(len: usize, lane: Lane) -> Job {
    let (real_type, input, tolerance) = match lane {
        Lane::F64 => ("double", tiled(len, real), 1e-14),
        _ => ("float", floats(len), 5e-6),
    };
    let source = format!("#define REAL {real_type}\n{}", include_str!("maths.cl"));
    let launch = launch("maths", &[len], &[256], &[Buffer(0), Buffer(1)]);
    let memory = vec![input, blank(len * lane.bytes())];
    let job = Job::new((format!("maths-{real_type} {len}"), &source), memory, vec![launch], lane, move |at| {
        let x = real(at);
        let waves = (-x).exp() * (9.0 * x).sin() + (x + 2.0).ln() * (5.0 * x).cos();
        (waves + (x + 1.0).powf(x) + (4.0 * x).atan() + x.tanh(), tolerance)
    });
    Job { work: Work::Unstated, ..job }
}

fn turn(size @ [width, height]: [usize; 2]) -> Job {
    let turn = Complex::new(0.96f32, 0.28);
    let launch = launch("turn", &size, &[16, 16], &[Value::Image(0), Buffer(1), Float(turn.re), Float(turn.im)]);
    let memory = vec![Memory { width: Some(width), ..tiled(4 * width * height, byte) }, blank(4 * width * height)];
    Job::new(program!("turn", "{width}x{height}"), memory, vec![launch], Lane::F32, move |at| {
        let centre = Complex::new(width as f64, height as f64) / 2.0;
        let arm = Complex::new((at % width) as f64, (at / width) as f64) - centre;
        // Pixels' centres lie at the halves.
        let from = centre + arm * Complex::new(turn.re.into(), turn.im.into()) - Complex::new(0.5, 0.5);
        let corner = |[dx, dy]: [f64; 2]| {
            let (x, y) = (from.re.floor() + dx, from.im.floor() + dy);
            let pixel = (y as usize).min(height - 1) * width + (x as usize).min(width - 1);
            let brightness = (0..4).map(|channel| f64::from(byte(4 * pixel + channel))).sum::<f64>() / 1020.0;
            brightness * (1.0 - (from.re - x).abs()) * (1.0 - (from.im - y).abs())
        };
        // Texture units round the weights to 8 bits.
        ([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner).iter().sum(), 0.01)
    })
}
