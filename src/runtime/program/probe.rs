//! Asking a device what wgpu does not know: whether its `fma` rounds once, and whether it cuts long loops short.

use std::sync::Arc;

use wgcl_translate::Capabilities;

use crate::Result;
use crate::runtime::features::SOFTWARE_LOOP_CAP;
use crate::runtime::{Arguments, Context, Device, Shader};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Probe;

impl Shader for Probe {
    fn source(&self, _: &Capabilities) -> Result<String> {
        Ok(include_str!("../../../shaders/runtime/probe.wgsl").to_owned())
    }
}

/// The device's capabilities, with its cautious guesses replaced by what it does. It is asked once.
pub(super) fn capabilities(device: &Device) -> Result<Arc<Capabilities>> {
    device.state(|| {
        let mut can = device.capabilities().clone();
        if can.fused_multiply_add && can.loop_iteration_cap.is_none() {
            return Ok(can);
        }
        let queue = Context::new(std::slice::from_ref(device))?.queue();
        let answers = queue.context().buffer::<u32>(3)?;
        let iterations = if can.loop_iteration_cap.is_some() { 2 * SOFTWARE_LOOP_CAP } else { 0 };
        let mut arguments = Arguments::new();
        arguments.write("answers", "u32", answers.region());
        arguments.word("iterations", iterations);
        // (1 + 2^-13) * (1 - 2^-13) - 1 is -2^-26, but the product alone rounds to 1.
        let step = 2f32.powi(-13);
        arguments.bytes("operand", bytemuck::bytes_of(&[1.0 + step, 1.0 - step, -1.0]));
        let mut plan = queue.plan("probe");
        plan.dispatch(&Probe, [1; 3], &arguments)?;
        plan.submit()?;

        let answers = queue.read(&answers)?;
        let may_fuse =
            device.profile().is_none_or(|profile| Capabilities::desktop().narrowed(profile).fused_multiply_add);
        can.fused_multiply_add = may_fuse && f32::from_bits(answers[0]) == -step * step;
        can.loop_iteration_cap = can.loop_iteration_cap.filter(|_| answers[1] != iterations);
        Ok(can)
    })
}
