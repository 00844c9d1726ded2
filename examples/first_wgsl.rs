//! First steps with WGSL. A kernel's arguments are its bindings, in order.

fn main() -> wgcl::Result<()> {
    let queue = wgcl::Context::best()?.queue();
    let program = queue.context().build_wgsl(
        "@group(0) @binding(0) var<uniform> factor: f32;
         @group(0) @binding(1) var<storage, read_write> values: array<f32>;
         @compute @workgroup_size(64)
         fn scale(@builtin(global_invocation_id) id: vec3<u32>) { values[id.x] *= factor; }",
    )?;
    let values = queue.upload(&[2.0f32; 1024])?;
    queue.launch(&program.kernel("scale")?, 1024, (3.0f32, &values))?;
    assert_eq!(queue.read(&values)?, [6.0; 1024]);
    println!("3 * 2 = 6 on {}", queue.device().name());
    Ok(())
}
