//! Evaluates expressions of OpenCL C on many operands each. Several share a kernel, since a shader costs more than its
//! inputs do.

use std::fmt::Write;
use std::sync::LazyLock;

use wgcl::translate::Profile;
use wgcl::translate::signature::Scalar;
use wgcl::{Context, Device, Kernel, Queue};

use crate::numbers::Number;

/// The default device.
pub static NATIVE: LazyLock<Queue> = LazyLock::new(|| queue_on(Device::best().unwrap()));

/// The same with no optional feature, so that half, double, 64-bit integers and `fma` are emulated.
pub static EMULATED: LazyLock<Queue> = LazyLock::new(|| queue_on(Device::best().unwrap().narrowed(Profile::Minimal)));

fn queue_on(device: Device) -> Queue {
    Context::new(&[device]).unwrap().queue()
}

/// Whether subnormals of a type may count as zeros. OpenCL allows that for float. For double it is up to the driver, so
/// one product finds out; emulated doubles always keep them.
pub fn flushes(queue: &Queue, ty: Scalar) -> bool {
    static NATIVE_DOUBLE: LazyLock<bool> = LazyLock::new(|| {
        let inputs = vec![[1, 2_f64.to_bits(), 0]];
        let product = Sweep { expression: "x * y".into(), operands: [Scalar::F64; 3], result: Scalar::F64, inputs };
        evaluate(&NATIVE, "", &[product]) == [[0]]
    });
    ty == Scalar::F32 || (ty == Scalar::F64 && queue.device().capabilities().f64 && *NATIVE_DOUBLE)
}

/// The kernel `test` of `source`.
pub fn kernel(queue: &Queue, source: &str) -> Kernel {
    queue.context().build(source).unwrap_or_else(|error| panic!("{error}")).kernel("test").unwrap()
}

/// How many times more inputs than usual to try.
pub fn effort() -> usize {
    std::env::var("WGCL_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("WGCL_TEST_EFFORT is a whole number"))
}

/// An expression of the variables `x`, `y` and `z`. It may also use `T t` and `int n`, where `T` is the type of `x`.
pub struct Sweep {
    pub expression: String,
    pub operands: [Scalar; 3],
    pub result: Scalar,
    pub inputs: Vec<[u64; 3]>,
}

impl Sweep {
    /// The expression at one input, for a message.
    pub fn describe(&self, input: [u64; 3]) -> String {
        let [x, y, z] = [0, 1, 2].map(|i| format!("{} {}", self.operands[i].name(), self.operands[i].show(input[i])));
        format!("{} with x = {x}, y = {y}, z = {z}", self.expression)
    }
}

/// The bits of each sweep's results, from one kernel.
pub fn evaluate(queue: &Queue, options: &str, sweeps: &[Sweep]) -> Vec<Vec<u64>> {
    /// The most inputs of each sweep in one launch.
    const BATCH: usize = 1 << 16;
    let program = queue.context().program(&source(sweeps)).options(options).build();
    let kernel = program.unwrap_or_else(|error| panic!("{error}")).kernel("sweep").unwrap();
    let longest = sweeps.iter().map(|sweep| sweep.inputs.len()).max().unwrap();
    let mut results = vec![Vec::new(); sweeps.len()];
    for first in (0..longest).step_by(BATCH) {
        let count = BATCH.min(longest - first);
        let mut inputs = Vec::new();
        for sweep in sweeps {
            let end = inputs.len() + count;
            inputs
                .extend_from_slice(&sweep.inputs[first.min(sweep.inputs.len())..sweep.inputs.len().min(first + count)]);
            inputs.resize(end, [0; 3]);
        }
        let outputs = queue.context().buffer::<u64>(inputs.len()).unwrap();
        queue.launch(&kernel, count, (&queue.upload(inputs.as_flattened()).unwrap(), &outputs)).unwrap();
        for ((results, sweep), outputs) in
            results.iter_mut().zip(sweeps).zip(queue.read(&outputs).unwrap().chunks(count))
        {
            results.extend_from_slice(outputs);
            results.truncate(sweep.inputs.len());
        }
    }
    results
}

/// A kernel in which each work-item evaluates every sweep once.
fn source(sweeps: &[Sweep]) -> String {
    let mut source = String::from(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void sweep(global const ulong *in, global ulong *out) {
             uint i = get_global_id(0);\n",
    );
    for sweep in sweeps {
        writeln!(source, "{{ typedef {} T; T t; int n;", sweep.operands[0].name()).unwrap();
        for (position, (name, ty)) in ["x", "y", "z"].into_iter().zip(sweep.operands).enumerate() {
            let (ty, bits) = (ty.name(), ty.unsigned().name());
            writeln!(source, "{ty} {name} = as_{ty}(({bits})in[3 * i + {position}]);").unwrap();
        }
        let (result, bits) = (sweep.result.name(), sweep.result.unsigned().name());
        writeln!(source, "out[i] = as_{bits}(({result})({})); i += get_global_size(0); }}", sweep.expression).unwrap();
    }
    source + "}"
}

/// Sweeps whose results must have exactly the expected bits.
#[derive(Default)]
pub struct Exact {
    sweeps: Vec<Sweep>,
    expected: Vec<Vec<u64>>,
}

impl Exact {
    /// Adds a sweep of those `inputs` for which `reference` defines a result.
    pub fn add(
        &mut self,
        expression: &str,
        (operands, result): ([Scalar; 3], Scalar),
        inputs: &[[u64; 3]],
        reference: impl Fn([u64; 3]) -> Option<u64>,
    ) {
        let defined = inputs.iter().filter_map(|&input| Some((input, reference(input)? & result.mask())));
        let (inputs, expected): (Vec<_>, _) = defined.unzip();
        assert!(!inputs.is_empty(), "{expression} has no inputs");
        self.sweeps.push(Sweep { expression: expression.to_owned(), operands, result, inputs });
        self.expected.push(expected);
    }

    /// Fails with the first wrong result of each sweep.
    pub fn check(&self, queue: &Queue) {
        let results = self.sweeps.chunks(24).flat_map(|sweeps| evaluate(queue, "", sweeps));
        let mut failures = String::new();
        for ((sweep, expected), results) in self.sweeps.iter().zip(&self.expected).zip(results) {
            let flushed = |(ty, bits): (Scalar, u64)| ty.is_subnormal(bits) && flushes(queue, ty);
            let excused = |i: usize| {
                sweep.operands.into_iter().zip(sweep.inputs[i]).chain([(sweep.result, expected[i])]).any(flushed)
            };
            if let Some(i) = (0..results.len()).find(|&i| !sweep.result.same(results[i], expected[i]) && !excused(i)) {
                let [got, expected] = [results[i], expected[i]].map(|bits| sweep.result.show(bits));
                writeln!(failures, "{}: {got}, not {expected}", sweep.describe(sweep.inputs[i])).unwrap();
            }
        }
        assert!(failures.is_empty(), "\n{failures}");
    }
}
