//! What a device can do, as one value that the translator and BLAS both read.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::signature::Scalar;

/// The features and limits that generated WGSL may rely on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Capabilities {
    /// WGSL has `f16`.
    pub f16: bool,
    /// WGSL has `f64`. Implies [`i64`](Self::i64), through which its bits are reached.
    pub f64: bool,
    /// WGSL has `i16` and `u16`.
    pub i16: bool,
    /// WGSL has `i64` and `u64`.
    pub i64: bool,
    /// Every atomic operation works on 64-bit integers.
    pub i64_atomics: bool,
    /// The subgroup sizes that a pipeline may get, where subgroup operations exist.
    pub subgroup_sizes: Option<RangeInclusive<u32>>,
    /// The square matrix products that the device's matrix units offer.
    pub cooperative_matrices: Vec<CooperativeMatrix>,
    /// WGSL's `fma` is known to round once.
    pub fused_multiply_add: bool,
    /// The driver may be wrong in rounding an `f64` to a whole number, as lavapipe is without AVX-512.
    pub misrounds_f64: bool,
    /// The driver silently ends an invocation's loops after this many iterations in total.
    pub loop_iteration_cap: Option<u32>,
    /// A barrier works only where it is plain from the code that a whole group reaches it, as with FXC and lavapipe.
    pub needs_uniform_barriers: bool,
    /// Shaders must pass FXC, which sees less of that, and refuses a store that it can prove to be a race.
    pub fxc: bool,
    /// Bytes of immediate data in a dispatch; 0 where there are no immediates.
    pub immediate_bytes: u32,
    /// Storage buffer bindings in one kernel.
    pub max_bindings: u32,
    /// Bytes in one storage buffer binding.
    pub max_binding_bytes: u64,
    /// Bytes in one allocation.
    pub max_buffer_bytes: u64,
    /// A binding starts at a multiple of this power of two, which is at least 16.
    pub binding_alignment: u32,
    /// Bytes of local (workgroup) memory.
    pub local_memory_bytes: u32,
    /// Work-items in one group.
    pub max_group_size: u32,
    /// Work-items along each axis of a group.
    pub max_group_extent: [u32; 3],
    /// Groups along each axis of one dispatch.
    pub max_groups_per_axis: u32,
}

/// A cooperative product of two `size` by `size` matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeMatrix {
    /// Rows and columns: 8 or 16.
    pub size: u32,
    /// The type of the factors.
    pub input: Scalar,
    /// The type of the sum.
    pub accumulator: Scalar,
}

impl Capabilities {
    /// WebGPU's default limits with no optional feature: what every device has.
    pub fn minimal() -> Self {
        Self {
            f16: false,
            f64: false,
            i16: false,
            i64: false,
            i64_atomics: false,
            subgroup_sizes: None,
            cooperative_matrices: Vec::new(),
            fused_multiply_add: false,
            misrounds_f64: false,
            loop_iteration_cap: None,
            needs_uniform_barriers: true,
            fxc: true,
            immediate_bytes: 0,
            max_bindings: 8,
            max_binding_bytes: 128 << 20,
            max_buffer_bytes: 256 << 20,
            binding_alignment: 256,
            local_memory_bytes: 16 << 10,
            max_group_size: 256,
            max_group_extent: [256, 256, 64],
            max_groups_per_axis: 65_535,
        }
    }

    /// A current desktop GPU under Vulkan, for translating with no device at hand.
    pub fn desktop() -> Self {
        Self {
            f16: true,
            f64: true,
            i16: true,
            i64: true,
            i64_atomics: true,
            subgroup_sizes: Some(8..=64),
            fused_multiply_add: true,
            needs_uniform_barriers: false,
            fxc: false,
            immediate_bytes: 128,
            max_bindings: 64,
            max_binding_bytes: (2 << 30) - 16,
            max_buffer_bytes: (2 << 30) - 16,
            local_memory_bytes: 32 << 10,
            max_group_size: 1024,
            max_group_extent: [1024, 1024, 64],
            ..Self::minimal()
        }
    }

    /// What is left of these capabilities on the platform that `profile` names.
    pub fn narrowed(self, profile: Profile) -> Self {
        let most = profile.ceiling();
        let mut cooperative_matrices = self.cooperative_matrices;
        cooperative_matrices.retain(|matrix| profile == Profile::Metal && matrix.size == 8);
        Self {
            f16: self.f16 && most.f16,
            f64: self.f64 && most.f64,
            i16: self.i16 && most.i16,
            i64: self.i64 && most.i64,
            i64_atomics: self.i64_atomics && most.i64_atomics,
            subgroup_sizes: most.subgroup_sizes.and(self.subgroup_sizes),
            cooperative_matrices,
            fused_multiply_add: self.fused_multiply_add && most.fused_multiply_add,
            misrounds_f64: self.misrounds_f64,
            loop_iteration_cap: self.loop_iteration_cap,
            needs_uniform_barriers: self.needs_uniform_barriers || most.needs_uniform_barriers,
            fxc: self.fxc || most.fxc,
            immediate_bytes: self.immediate_bytes.min(most.immediate_bytes),
            max_bindings: self.max_bindings.min(most.max_bindings),
            max_binding_bytes: self.max_binding_bytes.min(most.max_binding_bytes),
            max_buffer_bytes: self.max_buffer_bytes.min(most.max_buffer_bytes),
            binding_alignment: self.binding_alignment.max(most.binding_alignment),
            local_memory_bytes: self.local_memory_bytes.min(most.local_memory_bytes),
            max_group_size: self.max_group_size.min(most.max_group_size),
            max_group_extent: [0, 1, 2].map(|axis| self.max_group_extent[axis].min(most.max_group_extent[axis])),
            max_groups_per_axis: self.max_groups_per_axis.min(most.max_groups_per_axis),
        }
    }

    /// The size of every full subgroup, where the device has subgroups and never varies it.
    pub fn subgroup_size(&self) -> Option<u32> {
        self.subgroup_sizes.as_ref().filter(|sizes| sizes.start() == sizes.end()).map(|sizes| *sizes.end())
    }

    /// The longest range of bytes that one binding can hold wherever in an allocation it starts.
    pub fn window_bytes(&self) -> u64 {
        self.max_binding_bytes - u64::from(self.binding_alignment)
    }
}

/// A platform to imitate on any device, so that its code paths run where the platform is not at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// Apple GPUs: no f64, no 64-bit atomics, 8x8 cooperative matrices only.
    Metal,
    /// Stock Windows, which compiles with FXC: 32-bit types only, and no subgroups.
    Dx12,
    /// WebGPU's default limits with no optional feature.
    Minimal,
}

impl Profile {
    /// Every profile.
    pub const ALL: [Self; 3] = [Self::Metal, Self::Dx12, Self::Minimal];

    /// The name that `WGCL_PROFILE` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Metal => "metal",
            Self::Dx12 => "dx12",
            Self::Minimal => "minimal",
        }
    }

    fn ceiling(self) -> Capabilities {
        let desktop = Capabilities { binding_alignment: 32, ..Capabilities::desktop() };
        match self {
            Self::Metal => Capabilities {
                f64: false,
                i64_atomics: false,
                immediate_bytes: 256,
                // Of 29 buffer slots, one may hold the scalars.
                max_bindings: 28,
                max_binding_bytes: (4 << 30) - 16,
                max_buffer_bytes: u64::MAX,
                ..desktop
            },
            Self::Dx12 => Capabilities {
                f16: false,
                f64: false,
                i16: false,
                i64: false,
                i64_atomics: false,
                subgroup_sizes: None,
                fused_multiply_add: false,
                needs_uniform_barriers: true,
                fxc: true,
                max_bindings: 16,
                ..desktop
            },
            Self::Minimal => Capabilities::minimal(),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|profile| profile.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("there is no profile {name:?}: use metal, dx12 or minimal"))
    }
}
