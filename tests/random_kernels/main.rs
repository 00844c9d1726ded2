//! Random well-defined kernels must give what PoCL gives, under every profile.
//!
//! A run checks `WGCL_TEST_KERNELS` kernels, by default 24 times `WGCL_TEST_EFFORT`, from the seed in `WGCL_TEST_SEED`
//! on. Each seed is one kernel, so a failure names the seed that repeats it, and prints its source.

#![cfg(all(feature = "opencl-c", target_os = "linux"))]

mod expressions;
mod pocl;
mod statements;

use std::fmt::Write;
use std::ops::Range;

use wgcl::translate::Profile;
use wgcl::{Context, Device, Grid, Local, Queue};

use crate::statements::{ITEM_BYTES, PREAMBLE, kernel};

const ITEMS: usize = 16;
const GROUP: usize = 8;
const BUFFER_BYTES: usize = ITEMS * ITEM_BYTES;

/// PoCL is slow to start a build, so it gets this many kernels at once.
const BATCH: u64 = 48;

/// The buffers of one kernel, end to end: its input, two that it may change, and its checksums.
const BUFFERS: usize = 4;

const AS_KERNEL: &str = "
#define KERNEL kernel
#define IDS
#define GLOBAL_ID get_global_id(0)
#define LOCAL_ID get_local_id(0)
";

/// PoCL would inline every function that asks for its own ids, and be slow to compile the result.
const AS_FUNCTION: &str = "
#define KERNEL __attribute__((noinline))
#define IDS , size_t GLOBAL_ID, size_t LOCAL_ID
";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// Whether a kernel gets one buffer for two arguments.
fn is_aliased(seed: u64) -> bool {
    seed.is_multiple_of(5)
}

fn scalar_argument(seed: u64) -> u64 {
    fastrand::Rng::with_seed(!seed).u64(..)
}

/// Bytes that are often extreme, since faults gather there.
fn initial_memory(seed: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut word = move || match rng.u8(..8) {
        0 => [0, u32::MAX, 1 << 31, i32::MAX as u32][rng.usize(..4)],
        1 => rng.u32(..8),
        _ => rng.u32(..),
    };
    (0..BUFFERS * BUFFER_BYTES / 4).flat_map(|_| word().to_le_bytes()).collect()
}

/// What the kernels leave in memory on PoCL, where they are functions of one kernel.
fn expected(reference: &pocl::Pocl, seeds: Range<u64>) -> Vec<u8> {
    let mut source = format!("{AS_FUNCTION}{PREAMBLE}");
    source.extend(seeds.clone().map(kernel));
    let _ = writeln!(
        source,
        "kernel void batch(global uchar *m) {{\n local ulong8 shared[{GROUP}];\n size_t id = get_global_id(0);"
    );
    for (position, seed) in seeds.clone().enumerate() {
        let [input, first, second, sums] = [0, 1, 2, 3].map(|buffer| (position * BUFFERS + buffer) * BUFFER_BYTES);
        let (second, scalar) = (if is_aliased(seed) { first } else { second }, scalar_argument(seed));
        let buffers = format!("m + {input}, m + {first}, m + {second}, m + {sums}");
        let _ = writeln!(source, " k{seed}({buffers}, (local uchar *)shared, {scalar}UL, id, id % {GROUP});");
    }
    let mut memory: Vec<u8> = seeds.flat_map(initial_memory).collect();
    reference.run(&(source + "}\n"), c"batch", [ITEMS, GROUP], &mut memory);
    memory
}

fn actual(queue: &Queue, seed: u64) -> wgcl::Result<Vec<u8>> {
    let program = queue.context().build(&format!("{AS_KERNEL}{PREAMBLE}{}", kernel(seed)))?;
    let memory = initial_memory(seed);
    let buffers = memory.chunks(BUFFER_BYTES).map(|bytes| queue.upload(bytes)).collect::<wgcl::Result<Vec<_>>>()?;
    let (second, shared) = (&buffers[if is_aliased(seed) { 1 } else { 2 }], Local::of::<u8>(GROUP * ITEM_BYTES));
    let arguments = (&buffers[0], &buffers[1], second, &buffers[3], shared, scalar_argument(seed));
    queue.launch(&program.kernel(&format!("k{seed}"))?, Grid::new([ITEMS]).local([GROUP]), arguments)?;
    Ok(buffers.iter().map(|buffer| queue.read(buffer)).collect::<wgcl::Result<Vec<_>>>()?.concat())
}

#[test]
fn random_kernels_agree_with_pocl() {
    let device = Device::best().unwrap();
    let devices = [device.clone()].into_iter().chain(Profile::ALL.map(|profile| device.narrowed(profile)));
    let queues: Vec<Queue> = devices.map(|device| Context::new(&[device]).unwrap().queue()).collect();
    let reference = pocl::Pocl::load();
    let first = setting("WGCL_TEST_SEED", 0);
    let end = first + setting("WGCL_TEST_KERNELS", 24 * setting("WGCL_TEST_EFFORT", 1));
    let mut failures = Vec::new();
    for start in (first..end).step_by(BATCH as usize) {
        let seeds = start..end.min(start + BATCH);
        for (seed, expected) in seeds.clone().zip(expected(&reference, seeds).chunks(BUFFERS * BUFFER_BYTES)) {
            let queue = &queues[seed as usize % queues.len()];
            let fault = match actual(queue, seed) {
                Ok(memory) => match memory.iter().zip(expected).position(|(ours, theirs)| ours != theirs) {
                    Some(at) => {
                        let (buffer, byte) = (at / BUFFER_BYTES, at % BUFFER_BYTES);
                        format!("byte {byte} of buffer {buffer} is {} rather than {}", memory[at], expected[at])
                    }
                    None => continue,
                },
                Err(error) => error.to_string(),
            };
            println!("seed {seed}, profile {:?}: {fault}\n{}", queue.device().profile(), kernel(seed));
            failures.push(seed);
        }
    }
    assert!(failures.is_empty(), "these seeds failed: {failures:?}");
    println!("the kernels of seeds {first} to {} agree", end - 1);
}
