//! The BLAS cases. Routines are data, so each library under test is one function from a [`Problem`] to a call.

mod cases;
pub mod element;
mod native;
pub mod operand;
pub mod problem;
mod reference;
pub mod routine;
mod trial;

use std::sync::OnceLock;

use anyhow::Result;

use self::element::Element;
use self::problem::Problem;
use self::reference::Probe;
use self::routine::Slot;
use self::trial::BlasTrial;
use super::case::{Case, Group, Scale, Size, Work, Workload};
use super::driver::{Call, Memory};
use super::method::Trial;
use super::peers::OpenClBlas;
use super::rig::{Rig, Side, Unsupported};

/// Where an operand lies, in elements.
#[derive(Clone)]
pub struct Place<B> {
    pub buffer: B,
    pub offset: usize,
    /// The leading dimension or the increment.
    pub step: usize,
}

/// The place of each operand of a call.
pub type Places<'a, L> = &'a dyn Fn(Slot) -> Place<<<L as Library>::Memory as Memory>::Buffer>;

/// A BLAS on a device.
pub trait Library {
    type Memory: Memory;

    fn memory(&self) -> &Self::Memory;

    /// Whether it has the routine.
    fn offers(&self, problem: &Problem) -> bool;

    /// What `iamax` gives for a vector's first element.
    fn first_index(&self) -> u32;

    /// Makes all that can be made of a call beforehand.
    fn bind(&self, problem: &Problem, places: Places<'_, Self>) -> Result<Call>;
}

/// The BLAS cases, with `random_shapes` products drawn from `seed`.
pub fn cases(scale: Scale, random_shapes: usize, seed: u64) -> Vec<Case> {
    let level = |problem: &Problem| [Group::Level1, Group::Level2, Group::Level3][problem.routine.level() as usize - 1];
    let listed = |problem, group, size, headline| Case { size, headline, ..case(problem, group, false) };
    let mut all = Vec::new();
    all.extend(cases::products(scale).into_iter().map(|(it, headline)| listed(it, Group::Gemm, size(&it), headline)));
    all.extend(cases::headlines(scale).into_iter().map(|(it, size)| listed(it, level(&it), size, true)));
    all.extend(cases::families(scale).into_iter().map(|(it, size)| listed(it, level(&it), size, false)));
    let random = cases::random_products(scale, random_shapes, seed);
    all.extend(random.into_iter().map(|it| listed(it, Group::Random, size(&it), false)));
    let clblast = |problem, group| Case { name: format!("{problem} by CLBlast"), ..case(problem, group, true) };
    all.extend(cases::clblast(scale).into_iter().map(|it| clblast(it, Group::Clblast)));
    for problem in cases::first_calls() {
        let first = [Group::FirstCall, Group::CachedCall].map(|group| case(problem, group, false));
        let translated = (problem.element == Element::S).then(|| clblast(problem, Group::FirstLaunch));
        all.extend(first.into_iter().chain(translated).map(|case| Case { work: Work::Unstated, ..case }));
    }
    all
}

fn size(problem: &Problem) -> Size {
    match problem.work() {
        Work::Flops(..1e7) | Work::Bytes(..1e5) => Size::Tiny,
        Work::Flops(..1e10) | Work::Bytes(..3e7) => Size::Middling,
        _ => Size::Large,
    }
}

fn case(problem: Problem, group: Group, clblast_only: bool) -> Case {
    let workload = BlasWorkload { problem, clblast_only, probes: OnceLock::new() };
    Case {
        name: problem.to_string(),
        group,
        size: size(&problem),
        headline: false,
        work: problem.work(),
        footprint: problem.footprint(),
        workload: Box::new(workload),
    }
}

struct BlasWorkload {
    problem: Problem,
    /// Both OpenCL drivers run CLBlast, so that the case compares the drivers and not the libraries.
    clblast_only: bool,
    probes: OnceLock<Vec<Probe>>,
}

impl Workload for BlasWorkload {
    fn trial(&self, rig: &Rig, side: Side) -> Result<Box<dyn Trial>> {
        let problem = self.problem;
        let probes = self.probes.get_or_init(|| reference::probes(&problem));
        let on_opencl = |library: OpenClBlas| BlasTrial::boxed(library, problem, probes.clone());
        match side {
            Side::Rust | Side::Cuda if self.clblast_only => Err(Unsupported.into()),
            Side::C if !self.clblast_only => on_opencl(rig.clblas()?),
            Side::C | Side::OpenCl => on_opencl(rig.clblast(side)?),
            Side::Rust => BlasTrial::boxed(rig.rust()?, problem, probes.clone()),
            Side::Cuda if problem.row_major => {
                let problem = problem.column_major();
                BlasTrial::boxed(rig.cuda()?, problem, reference::probes(&problem))
            }
            Side::Cuda => BlasTrial::boxed(rig.cuda()?, problem, probes.clone()),
        }
    }
}
