//! The host's half of `product.wgsl` and `gather.wgsl`: one dispatch of a piece that fits the device.

use serde::Serialize;

use super::planner::Planner;
use super::product::{Dimension, Product, is_triangular, nonzero_diagonals};
use super::split::{CHUNK, Split};
use crate::Result;
use crate::blas::ElementType;
use crate::blas::machine::is_for_cpu;
use crate::blas::operand::{A, ALPHA, Access, BETA, Form, Port, ScalarForm, port};
use crate::blas::template::{self, Template};
use crate::blas::tuning::{Core, Kernel, MatrixUnits, SPLIT_RUN, Stage, is_emulated, planes, slice_depth};
use crate::blas::view::View;
use crate::runtime::{Arguments, Shader};
use crate::translate::Capabilities;

pub(super) const B: Port = port!("b");
const C: Port = port!("c");
const SUMS: Port = port!("sums");

const GATHER_INVOCATIONS: u32 = 128;

/// How a factor lies in memory, as far as the main loops care.
pub(super) struct Readiness {
    /// Every element is stored, at two strides.
    pub is_dense: bool,
    /// It can be read a pack at a time, along the axis that `along_k` names.
    pub is_aligned: bool,
    /// Its neighbours in memory are along k.
    pub along_k: bool,
}

impl Readiness {
    pub fn of(factor: &View) -> Self {
        let (is_dense, along_k) = (factor.is_general() && !factor.is_packed(), !factor.runs_down_columns());
        let lines = if along_k { factor.transpose() } else { *factor };
        Self { is_dense, is_aligned: is_dense && lines.has_aligned_columns(), along_k }
    }
}

/// What a dispatch needs to know that its operands, which may be copies, no longer say.
#[derive(Clone, Copy)]
pub(super) struct Extras<'a> {
    pub depth: usize,
    pub slices: usize,
    /// The [`nonzero_diagonals`] of A and B, if either is triangular.
    pub diagonals: Option<[[i64; 2]; 2]>,
    pub split: Option<&'a Split>,
}

impl Extras<'_> {
    pub fn of(product: &Product, slices: usize) -> Self {
        let depth = product.len(Dimension::K);
        let factors = [&product.a, &product.b];
        let diagonals = factors.into_iter().any(is_triangular).then(|| factors.map(nonzero_diagonals));
        Self { depth, slices, diagonals, split: None }
    }
}

impl Planner<'_> {
    /// Runs `kernel` on factors that it can read. C has an entry for each slice of each batch entry.
    pub(super) fn dispatch(&mut self, piece: &Product, extras: &Extras, kernel: Kernel) -> Result<()> {
        let (capabilities, mut args) = (self.plan.capabilities(), Arguments::new());
        let ([m, n, _], working) = (piece.size(), piece.c.element.working());
        let [(a, a_along_k), (b, b_along_k)] = [(A, &piece.a), (B, &piece.b)].map(|(port, factor)| {
            let Readiness { is_aligned, along_k, .. } = Readiness::of(factor);
            let along_k = along_k || kernel.splits();
            let packs =
                kernel.core != Core::Fma || kernel.stages > 0 && is_aligned && !along_k && factor.element == working;
            (port.pass(&mut args, factor, Access::READ.packs(packs), capabilities), along_k && kernel.stages > 0)
        });
        // C is written a pack at a time if no edge of C or of a slab cuts one.
        let (c, lanes) = (&piece.c, piece.c.element.lanes());
        let packs = kernel.stages > 0 && kernel.least_slab_rows(working) >= lanes && piece.has_whole_packs();
        let epilogue = Epilogue::pass(&mut args, piece, packs, capabilities);
        args.word("k", extras.depth as u32);
        args.word("slices", extras.slices as u32);
        args.word("slice_depth", slice_depth(extras.depth, extras.slices) as u32);
        if let Some([a, b]) = extras.diagonals {
            args.word("a_first_diagonal_used", a[0] as u32);
            args.word("a_last_diagonal_used", a[1] as u32);
            args.word("b_first_diagonal_used", b[0] as u32);
            args.word("b_last_diagonal_used", b[1] as u32);
        }
        if let Some(split) = extras.split {
            split.pass_verdict(&mut args);
            if kernel.splits() {
                split.pass_scales(&mut args, [&piece.a, &piece.b]);
            }
        }
        let (triangular, guarded) = (extras.diagonals.is_some(), extras.split.is_some());
        let [down, across] = [m.div_ceil(kernel.tile[0] as usize), n.div_ceil(kernel.tile[1] as usize)];
        let is_half = m == n && (c.structure.first == 0 || c.structure.last == 0);
        let folds = is_half && kernel.tile[0] == kernel.tile[1] && !triangular;
        let along_k = [a_along_k, b_along_k];
        let shader = ProductShader { kernel, a, b, along_k, epilogue, triangular, guarded, folds };
        let tiles = if folds { down * (down + 1) / 2 } else { down * across };
        let groups = [tiles, extras.slices, piece.c.batch.len / extras.slices];
        self.plan.dispatch(&shader, groups.map(|count| count as u32), &args)
    }

    /// Finishes a product's C from `sums`, which has the same number of entries for each of C's.
    pub(super) fn gather(&mut self, product: &Product, sums: View) -> Result<()> {
        let (capabilities, mut args) = (self.plan.capabilities(), Arguments::new());
        let ([m, n, _], entries) = (product.size(), product.len(Dimension::Batch));
        let slices = (sums.batch.len / entries) as u32;
        let spread = (slices / 4).clamp(1, 16).next_power_of_two();
        let sums = SUMS.pass(&mut args, &sums, Access::READ, capabilities);
        let epilogue = Epilogue::pass(&mut args, product, false, capabilities);
        args.word("slices", slices);
        args.word("spread", spread);
        let groups = ((m * n) as u32).div_ceil(GATHER_INVOCATIONS / spread);
        let at_once = if is_emulated(epilogue.element, capabilities) { 1 } else { 4 };
        let shader = GatherShader { sums, epilogue, invocations: GATHER_INVOCATIONS, at_once };
        self.plan.dispatch(&shader, [groups, 1, entries as u32], &args)
    }
}

/// The key of `epilogue.wgsl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Epilogue {
    /// The type of the sums.
    element: ElementType,
    c: Form,
    alpha: ScalarForm,
    beta: ScalarForm,
}

impl Epilogue {
    fn pass(args: &mut Arguments, product: &Product, packs: bool, capabilities: &Capabilities) -> Self {
        let element = product.c.element.working();
        args.word("m", product.c.rows.len as u32);
        args.word("n", product.c.columns.len as u32);
        Self {
            element,
            c: C.pass(args, &product.c, Access::WRITE.packs(packs), capabilities),
            alpha: ALPHA.pass_scalar(args, &product.alpha, element, capabilities),
            beta: BETA.pass_scalar(args, &product.beta, element, capabilities),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ProductShader {
    #[serde(flatten)]
    kernel: Kernel,
    a: Form,
    b: Form,
    along_k: [bool; 2],
    #[serde(flatten)]
    epilogue: Epilogue,
    triangular: bool,
    guarded: bool,
    /// C is exactly one triangle of a square, and only its tiles have workgroups.
    folds: bool,
}

/// What `product.wgsl` sees: its key, and all that follows from the key by arithmetic.
#[derive(Serialize)]
struct ProductText<'a> {
    #[serde(flatten)]
    key: &'a ProductShader,
    factors: [FactorText; 2],
    units: Option<MatrixUnits>,
    splits: bool,
    shuffles: bool,
    split_run: u32,
    invocations: u32,
    parts: [u32; 2],
    slab: [u32; 2],
    slab_pitch: u32,
    slab_reuses_stages: bool,
    planes: u32,
    workgroup_bytes: u32,
    c_lanes: u32,
    is_emulated: bool,
    /// A step is written out in full. Drivers for CPUs, which cap loops, are slow to compile that and gain nothing.
    unrolls: bool,
    /// A tile's depths start and end at multiples of this.
    grain: u32,
}

#[derive(Serialize)]
struct FactorText {
    name: &'static str,
    /// The word that holds its number of rows.
    extent: &'static str,
    form: Form,
    along_k: bool,
    tile: u32,
    part: u32,
    parts: u32,
    stage: Stage,
    /// The packs of each step that an invocation reads.
    moves: u32,
}

impl Shader for ProductShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        let (kernel, splits) = (self.kernel, self.kernel.splits());
        let footprint =
            kernel.footprint(if splits { self.epilogue.element } else { self.a.element }, self.along_k, capabilities);
        let shuffles = kernel.shuffles(self.epilogue.element, capabilities);
        let factors = [(0, "a", "m", self.a), (1, "b", "n", self.b)].map(|(axis, name, extent, form)| FactorText {
            name,
            extent,
            form,
            along_k: self.along_k[axis],
            tile: kernel.tile[axis],
            part: kernel.part[axis],
            parts: kernel.parts()[axis],
            stage: footprint.stages[axis],
            moves: match kernel.stages {
                0 if shuffles && axis == 1 => kernel.part[1] / self.epilogue.element.lanes() / kernel.invocations(),
                0 => kernel.part[axis] / self.epilogue.element.lanes(),
                _ => footprint.stages[axis].packs.div_ceil(kernel.invocations()),
            },
        });
        let text = ProductText {
            key: self,
            factors,
            units: kernel.matrix_units(),
            splits,
            shuffles,
            split_run: SPLIT_RUN,
            invocations: kernel.invocations(),
            parts: kernel.parts(),
            slab: footprint.slab,
            slab_pitch: footprint.slab_pitch,
            slab_reuses_stages: footprint.slab_reuses_stages,
            planes: planes(self.epilogue.element),
            workgroup_bytes: footprint.bytes,
            c_lanes: self.epilogue.c.element.lanes(),
            is_emulated: is_emulated(self.epilogue.element, capabilities),
            unrolls: !is_for_cpu(capabilities),
            grain: if splits { CHUNK as u32 } else { kernel.tile[2] },
        };
        template::render("level3/product.wgsl", &text, capabilities)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct GatherShader {
    sums: Form,
    #[serde(flatten)]
    epilogue: Epilogue,
    invocations: u32,
    at_once: u32,
}

impl Template for GatherShader {
    const PATH: &str = "level3/gather.wgsl";
}
