//! Ordinary OpenCL C, written plainly, timed from the same source on wgcl and on the system's driver.

mod catalogue;

use std::sync::Arc;

use anyhow::Result;

use super::case::{Case, Group, Scale, Size, Work, Workload};
use super::driver::{Call, Driver, Launch, Value};
use super::method::{Errors, Trial};
use super::rig::{Rig, Side, Unsupported};

const SAMPLES: usize = 16;

/// A program, its data, and its right answer.
struct Job {
    name: String,
    source: String,
    memory: Vec<Memory>,
    /// Their buffer and image arguments are positions in `memory`.
    launches: Vec<Launch<usize, usize>>,
    output: Output,
    work: Work,
    /// Each call waits for its first result.
    reads_back: bool,
    /// How many other kernels, each with buffers of its own, have been launched once and are still alive.
    bystanders: usize,
}

/// A buffer or an image that holds `pattern` over and over.
struct Memory {
    bytes: usize,
    pattern: Vec<u8>,
    /// The width of an image.
    width: Option<usize>,
}

struct Output {
    /// Its position in the job's memory.
    buffer: usize,
    lane: Lane,
    /// The right value at an index, and how far off it may be.
    expected: Box<dyn Fn(usize) -> (f64, f64) + Send + Sync>,
}

#[derive(Clone, Copy)]
enum Lane {
    U8,
    U32,
    F32,
    F64,
}

impl Lane {
    fn bytes(self) -> usize {
        [1, 4, 4, 8][self as usize]
    }

    fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            Self::U8 => bytes[0].into(),
            Self::U32 => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
            Self::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
            Self::F64 => bytemuck::pod_read_unaligned(bytes),
        }
    }
}

/// The kernels, the time from their source to a result, and the cost of a launch.
pub fn cases(scale: Scale) -> Vec<Case> {
    let mut cases: Vec<_> = catalogue::kernels(scale).map(|job| case(job, Group::Kernels, Size::Large)).into();
    cases.extend(catalogue::kernels(Scale::Small).map(|job| case(job, Group::FirstLaunch, Size::Middling)));
    cases.extend(catalogue::launches(scale).map(|(job, size)| case(job, Group::Calls, size)));
    cases
}

fn case(job: Job, group: Group, size: Size) -> Case {
    Case {
        name: job.name.clone(),
        group,
        size,
        headline: (size == Size::Tiny && job.bystanders == 0)
            || (group == Group::Kernels && job.name.starts_with("matmul")),
        work: if group == Group::FirstLaunch { Work::Unstated } else { job.work },
        footprint: job.memory.iter().map(|memory| memory.bytes).sum(),
        workload: Box::new(Arc::new(job)),
    }
}

impl Workload for Arc<Job> {
    fn trial(&self, rig: &Rig, side: Side) -> Result<Box<dyn Trial>> {
        match side {
            Side::Rust => KernelTrial::boxed(rig.rust()?, self.clone()),
            Side::C | Side::OpenCl => KernelTrial::boxed(rig.opencl(side)?, self.clone()),
            Side::Cuda => Err(Unsupported.into()),
        }
    }
}

struct KernelTrial<D: Driver> {
    driver: D,
    job: Arc<Job>,
    memory: Vec<Value<D::Buffer, D::Image>>,
    output: D::Buffer,
    /// Empty until the first call, whose time includes the build.
    launches: Vec<Call>,
    bystanders: Vec<Call>,
}

impl<D: Driver> KernelTrial<D> {
    fn boxed(driver: D, job: Arc<Job>) -> Result<Box<dyn Trial>> {
        let (mut memory, mut buffers) = (Vec::new(), Vec::new());
        for &Memory { bytes, ref pattern, width } in &job.memory {
            let buffer = driver.allocate(bytes)?;
            driver.repeat(&buffer, bytes, pattern)?;
            buffers.push(buffer.clone());
            memory.push(match width {
                Some(width) => Value::Image(driver.image_of(buffer, [width, bytes / 4 / width])?),
                None => Value::Buffer(buffer),
            });
        }
        let output = buffers.swap_remove(job.output.buffer);
        Ok(Box::new(Self { driver, job, memory, output, launches: Vec::new(), bystanders: Vec::new() }))
    }

    fn build(&mut self) -> Result<()> {
        let (driver, job) = (&self.driver, &self.job);
        let program = driver.build(&job.source)?;
        for launch in &job.launches {
            self.launches.push(driver.launch(&program, launch.with_memory(|&at| self.memory[at].clone()))?);
        }
        for _ in 0..job.bystanders {
            let buffers = job.memory.iter().map(|memory| driver.allocate(memory.bytes)).collect::<Result<Vec<_>>>()?;
            let mut call =
                driver.launch(&program, job.launches[0].with_memory(|&at| Value::Buffer(buffers[at].clone())))?;
            call()?;
            self.bystanders.push(call);
        }
        Ok(())
    }
}

impl<D: Driver> Trial for KernelTrial<D> {
    fn call(&mut self) -> Result<()> {
        if self.launches.is_empty() {
            self.build()?;
        }
        self.launches.iter_mut().try_for_each(|launch| launch())?;
        if self.job.reads_back { self.driver.read(&self.output, 0, &mut [0; 4]) } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.driver.finish()
    }

    fn check(&mut self) -> Result<f64> {
        let Output { buffer, lane, ref expected } = self.job.output;
        let len = self.job.memory[buffer].bytes / lane.bytes();
        let mut random = fastrand::Rng::with_seed(len as u64);
        let indices: Vec<_> = [0, len - 1].into_iter().chain((2..SAMPLES).map(|_| random.usize(..len))).collect();
        let bytes = self.driver.gather(&self.output, lane.bytes(), &indices)?;
        let mut errors = Errors::default();
        for (&index, found) in indices.iter().zip(bytes.chunks(lane.bytes())) {
            let (value, tolerance) = expected(index);
            errors.compare(lane.decode(found), value, tolerance)?;
        }
        Ok(errors.relative())
    }
}
