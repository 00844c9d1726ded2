//! How the memory-bound cores of levels 1 and 2 shape their work for a device.

use super::ElementType;
use super::tuning::is_emulated;
use crate::runtime::Plan;
use crate::translate::Capabilities;

/// Steps of a core's main loop in one invocation: well under the 65,535 after which an older lavapipe ends all loops.
pub(super) const MOST_STEPS: usize = 4096;

/// Below this many bytes, a call costs more than its memory traffic, and the kernel with fewer bindings wins.
const PACKS_FROM_BYTES: u64 = 16 << 10;

/// The same on a CPU, where each load takes nanoseconds.
const CPU_PACKS_FROM_BYTES: u64 = 2 << 10;

/// What the cores need to know about a device.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    pub capabilities: &'a Capabilities,
    /// It runs a group as a loop on one core, where a barrier costs as much as a few loads.
    pub is_cpu: bool,
    /// Invocations in a group that has barriers.
    pub threads: usize,
    /// Invocations that keep the whole device busy.
    pub busy_threads: usize,
}

impl<'a> Machine<'a> {
    /// Invocations in a group where nothing speaks for another number: the most that every device allows.
    pub const THREADS: usize = 256;

    pub fn of(plan: &Plan<'a>) -> Self {
        // A device that imitates a platform takes the paths of that platform's GPUs.
        let is_cpu = plan.device().is_software() && plan.device().profile().is_none();
        let (threads, busy_threads) = if is_cpu { (8, 1 << 7) } else { (Self::THREADS, 1 << 18) };
        Self { capabilities: plan.capabilities(), is_cpu, threads, busy_threads }
    }

    /// Whether each operation on the type is a long routine, which is not worth unrolling.
    pub fn emulates(self, element: ElementType) -> bool {
        is_emulated(element, self.capabilities)
    }

    /// Whether to move `bytes` of this type in packs, given that they are aligned for it.
    pub fn prefers_packs(self, element: ElementType, bytes: u64) -> bool {
        bytes >= if self.is_cpu { CPU_PACKS_FROM_BYTES } else { PACKS_FROM_BYTES }
            && element.lanes() > 1
            && !self.emulates(element)
    }

    /// The elements of one operand for an invocation to load at a time: one pack, or about as much.
    pub fn run(self, element: ElementType, packs: bool) -> usize {
        match element.lanes() as usize {
            lanes if packs => lanes,
            _ if self.emulates(element) => 1,
            lanes => lanes.min(4),
        }
    }
}

/// Whether shaders go to a CPU's driver, even one that imitates another platform. Only those cap loops.
pub(super) fn is_for_cpu(capabilities: &Capabilities) -> bool {
    capabilities.loop_iteration_cap.is_some()
}

/// Whether memory is bound as 64-bit words. A CPU's driver moves one word of one invocation at a time, of any length.
pub(super) fn has_long_words(capabilities: &Capabilities) -> bool {
    is_for_cpu(capabilities) && capabilities.i64 && capabilities.f64
}

/// The least power of two that is at least `wanted`, but within `least..=most`, of which `most` has the last word.
pub(super) fn lanes(wanted: usize, least: usize, most: usize) -> usize {
    wanted.next_power_of_two().max(least).min(most)
}

/// A grid of groups. The [windows](super::window) keep each count far below 2^32.
pub(super) fn grid(groups: [usize; 3]) -> [u32; 3] {
    groups.map(|count| count as u32)
}
