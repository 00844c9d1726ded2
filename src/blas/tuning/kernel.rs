//! The shape of one GEMM kernel: its main loop and its tiles.
//!
//! A [`Kernel`] may come from a file, so nothing uses one before [`Kernel::fits`] has accepted it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::select::SLICE_GRAIN;
use crate::Device;
use crate::blas::ElementType;
use crate::blas::element::PACK_BYTES;
use crate::translate::signature::Scalar;
use crate::translate::{Capabilities, CooperativeMatrix};

/// A split operand alternates this many high halves with as many low halves.
pub(crate) const SPLIT_RUN: u32 = 16;

/// The longest side of a tile.
pub(crate) const MOST_TILE: u32 = 512;

/// Products that one step of a main loop may unroll to. It bounds the time to compile a kernel.
const MOST_UNROLLED: u32 = 4096;

/// Elements of C that an invocation reads before it writes any.
const MOST_IN_FLIGHT: u32 = 16;

/// One way to compute `C = A B`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// What does the multiplying.
    pub core: Core,
    /// The rows and columns of `C` that a workgroup computes, and the depth of one step. All are powers of two.
    pub tile: [u32; 3],
    /// The rows and columns that one invocation computes, or with matrix units one subgroup.
    pub part: [u32; 2],
    /// Steps that workgroup memory holds at once: 1 or 2. With 0, invocations read the operands themselves.
    pub stages: u32,
    /// It multiplies what it loaded one depth earlier, which takes more registers but hides the wait for each load.
    #[serde(default)]
    pub lags: bool,
    /// Teams of invocations that each compute the whole tile, from their share of each step's depths. They give a small
    /// tile enough invocations to hide its waits. Only staged FMA kernels have more than one.
    #[serde(default = "one")]
    pub teams: u32,
}

fn one() -> u32 {
    1
}

/// The main loop of a [`Kernel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Core {
    /// Ordinary multiply-adds, for any element type.
    Fma,
    /// Matrix units that take the element type itself.
    Matrix(MatrixUnits),
    /// f16 matrix units that take each f32 as two halves. A guard sends unsuitable input to an FMA kernel.
    Split(MatrixUnits),
}

/// How a kernel uses cooperative matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatrixUnits {
    /// Rows and columns of one cooperative matrix: 8 or 16.
    pub fragment: u32,
    /// The most invocations that a subgroup may have.
    pub subgroup_size: u32,
    /// Elements in one slot of workgroup memory: 1, or 4 where the driver loads matrices from vectors correctly.
    pub slot: u32,
}

impl Kernel {
    /// An FMA kernel.
    pub const fn fma(tile: [u32; 3], part: [u32; 2], stages: u32) -> Self {
        Self { core: Core::Fma, tile, part, stages, lags: false, teams: 1 }
    }

    pub(crate) fn matrix_units(&self) -> Option<MatrixUnits> {
        match self.core {
            Core::Fma => None,
            Core::Matrix(units) | Core::Split(units) => Some(units),
        }
    }

    pub(crate) fn splits(&self) -> bool {
        matches!(self.core, Core::Split(_))
    }

    /// The same kernel with rows and columns exchanged.
    pub(crate) fn mirrored(self) -> Self {
        let ([tile_m, tile_n, tile_k], [part_m, part_n]) = (self.tile, self.part);
        Self { tile: [tile_n, tile_m, tile_k], part: [part_n, part_m], ..self }
    }

    /// Parts down and across a tile.
    pub(crate) fn parts(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.tile[axis] / self.part[axis])
    }

    /// Invocations in a workgroup.
    pub(crate) fn invocations(&self) -> u32 {
        let [down, across] = self.parts();
        down * across * self.matrix_units().map_or(self.teams, |units| units.subgroup_size)
    }

    /// Whether a workgroup is one subgroup with one part across, whose invocations each read a share of B and shuffle
    /// it among them. A CPU's driver takes as long for one read as for dozens of shuffles.
    pub(crate) fn shuffles(&self, element: ElementType, capabilities: &Capabilities) -> bool {
        let invocations = self.invocations();
        self.stages == 0
            && self.parts()[1] == 1
            && capabilities.subgroup_sizes == Some(invocations..=invocations)
            && self.part[1] >= invocations * element.working().lanes()
    }

    /// A modest kernel that fits every device.
    pub(crate) fn plain(element: ElementType, capabilities: &Capabilities) -> Self {
        let lanes = element.working().lanes();
        match is_emulated(element, capabilities) {
            // Each emulated product is hundreds of instructions: nothing but their number matters.
            true => Self::fma([8 * lanes, 8 * lanes, 1], [lanes, lanes], 0),
            false => Self::fma([16 * lanes, 16 * lanes, 8], [lanes, lanes], 2),
        }
    }

    /// Whether it is well formed, and `device` can run it on factors of type `element`.
    pub fn fits(&self, element: ElementType, device: &Device) -> bool {
        let can = device.capabilities();
        let grain = self.grain(element);
        let is_size = |size: u32| size.is_power_of_two() && size <= MOST_TILE;
        let is_well_formed = self.tile.into_iter().chain(self.part).chain([grain, self.teams]).all(is_size)
            && (0..2).all(|axis| (grain..=self.tile[axis]).contains(&self.part[axis]))
            && self.tile[2] as usize <= SLICE_GRAIN
            && self.stages <= 2
            && (self.stages > 0 || !self.lags)
            && self.teams <= if self.core == Core::Fma && self.stages > 0 { self.tile[2] } else { 1 };
        let suits_core = || match self.matrix_units() {
            None => {
                self.part[0] * self.part[1] * self.tile[2] / self.teams <= MOST_UNROLLED && !is_emulated(element, can)
            }
            Some(units) => self.suits(units, element, device),
        };
        is_well_formed
            && suits_core()
            && self.invocations() <= can.max_group_size.min(can.max_group_extent[0])
            && self.footprint(element, [true; 2], can).bytes <= can.local_memory_bytes
            && self.footprint(element, [false; 2], can).bytes <= can.local_memory_bytes
    }

    fn suits(&self, units: MatrixUnits, element: ElementType, device: &Device) -> bool {
        let (input, least_depth) = match (element, self.splits()) {
            (ElementType::F16, false) => (Scalar::F16, units.fragment),
            (ElementType::F32, false) => (Scalar::F32, units.fragment),
            (ElementType::F32 | ElementType::C32, true) => (Scalar::F16, SPLIT_RUN),
            _ => return false,
        };
        let can = device.capabilities();
        // Metal names no true range of subgroup sizes. There the proof on first use finds a wrong guess.
        let largest_subgroup = can.subgroup_sizes.as_ref().map_or(u32::MAX, |sizes| *sizes.end());
        let holds_subgroup = units.subgroup_size >= largest_subgroup || device.backend() == wgpu::Backend::Metal;
        can.cooperative_matrices.contains(&CooperativeMatrix { size: units.fragment, input, accumulator: Scalar::F32 })
            && holds_subgroup
            && matches!(units.subgroup_size, 4 | 8 | 16 | 32 | 64)
            && matches!(units.slot, 1 | 4)
            && self.stages > 0
            && self.tile[2] >= least_depth
            && self.part[0] * self.part[1] <= 128 * self.grain(element).pow(2)
    }

    /// The rows or columns of which a part is made up: a pack or a fragment.
    fn grain(&self, element: ElementType) -> u32 {
        self.matrix_units().map_or(element.working().lanes(), |units| units.fragment / planes(element))
    }

    /// The rows of C in which every part has one grain.
    pub(crate) fn least_slab_rows(&self, element: ElementType) -> u32 {
        self.parts()[0] * self.grain(element)
    }

    /// How it uses workgroup memory, given which factors are contiguous along k.
    pub(crate) fn footprint(&self, element: ElementType, along_k: [bool; 2], can: &Capabilities) -> Footprint {
        let stages = [0, 1].map(|axis| self.stage(element, self.tile[axis], along_k[axis]));
        let staged_bytes = self.stages * (stages[0].len + stages[1].len) * PACK_BYTES;
        let (least_rows, columns) = (self.least_slab_rows(element), self.parts()[1] * self.grain(element));
        let units = self.matrix_units();
        // Matrix units keep a sum for each pair of planes, and store across the lines of a slab.
        let slab_pitch = |rows: u32| if units.is_some() { rows * planes(element) + 4 } else { rows };
        let slab_bytes = |rows: u32| match units {
            Some(_) => slab_pitch(rows) * columns * planes(element) * 4,
            None => self.teams * rows * columns * element.working().bytes(),
        };
        // The slab reuses the stages if it has their type.
        let slab_reuses_stages =
            units.is_none_or(|units| units.slot == 1 && element == ElementType::F32 && !self.splits());
        let scales = if self.splits() { (self.tile[0] + self.tile[1]) * planes(element) * 4 } else { 0 };
        let bytes = |rows: u32| match slab_reuses_stages {
            _ if self.stages == 0 => 0,
            true => scales + staged_bytes.max(slab_bytes(rows)),
            false => scales + staged_bytes + slab_bytes(rows),
        };
        // A larger slab is not worth one workgroup fewer on a compute unit.
        let (room, in_flight) = match units {
            Some(_) => {
                (can.local_memory_bytes / (can.local_memory_bytes / bytes(least_rows)).max(1), 2 * MOST_IN_FLIGHT)
            }
            None => (staged_bytes, MOST_IN_FLIGHT),
        };
        let mut rows = self.tile[0].min(in_flight * self.invocations() / columns).max(least_rows);
        while rows > least_rows && bytes(rows) > room {
            rows /= 2;
        }
        Footprint {
            stages,
            slab: [rows, columns],
            slab_pitch: slab_pitch(rows),
            slab_reuses_stages,
            bytes: bytes(rows),
        }
    }

    /// A line is padded by one pack wherever neighbouring invocations touch different lines, to spread the banks.
    fn stage(&self, element: ElementType, rows: u32, along_k: bool) -> Stage {
        let depth = self.tile[2];
        let (lines, line_packs, padding) = match self.core {
            Core::Fma => (depth, rows / element.working().lanes(), u32::from(along_k)),
            // Two halves take the room of the f32 that they stand for.
            _ if along_k || self.splits() => (rows * planes(element), depth / element.real().lanes(), 1),
            _ => (depth, rows / element.lanes(), 1),
        };
        let (packs, pitch) = (lines * line_packs, line_packs + padding);
        Stage { packs, pitch, len: lines * pitch }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tile: [m, n, k], part: [part_m, part_n], stages, lags, teams, .. } = self;
        let core = match self.core {
            Core::Fma => "fma".to_owned(),
            Core::Matrix(units) => format!("matrix/{}", units.slot),
            Core::Split(units) => format!("split/{}", units.slot),
        };
        let (lags, teams) =
            (if *lags { " lags" } else { "" }, if *teams > 1 { &format!(" teams {teams}") } else { "" });
        f.pad(&format!("{core} tile {m}x{n}x{k} part {part_m}x{part_n} stages {stages}{lags}{teams}"))
    }
}

/// Whether the device computes with `element` in software.
pub(crate) fn is_emulated(element: ElementType, capabilities: &Capabilities) -> bool {
    element.real() == ElementType::F64 && !capabilities.f64
}

/// The lines of real numbers that matrix units see in each row of a factor.
pub(crate) fn planes(element: ElementType) -> u32 {
    if element.is_complex() { 2 } else { 1 }
}

/// A kernel's workgroup memory.
pub(crate) struct Footprint {
    pub stages: [Stage; 2],
    /// The rows and columns of the sums that pass through it at a time.
    pub slab: [u32; 2],
    /// From one of the slab's columns to the next.
    pub slab_pitch: u32,
    pub slab_reuses_stages: bool,
    pub bytes: u32,
}

/// One step of one factor in workgroup memory, counted in packs.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Stage {
    /// Without padding.
    pub packs: u32,
    /// From one line to the next.
    pitch: u32,
    /// With padding.
    len: u32,
}
