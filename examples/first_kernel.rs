//! First steps with OpenCL C: build a kernel, launch it, and read its result.

fn main() -> wgcl::Result<()> {
    let queue = wgcl::Context::best()?.queue();
    let program = queue.context().build(
        "kernel void saxpy(float a, global const float *x, global float *y) {
             size_t i = get_global_id(0);
             y[i] += a * x[i];
         }",
    )?;
    let (x, y) = (queue.upload(&[1.0f32; 1024])?, queue.upload(&[2.0f32; 1024])?);
    queue.launch(&program.kernel("saxpy")?, 1024, (3.0f32, &x, &y))?;
    assert_eq!(queue.read(&y)?, [5.0; 1024]);
    println!("3 * 1 + 2 = 5 on {}", queue.device().name());
    Ok(())
}
