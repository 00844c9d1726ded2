//! Kernels written in WGSL.

use wgcl::{ArgumentProblem, Error, Grid, GridProblem, Keep, Kernel, Null};

use crate::{context, queue, refused, scale_kernel};

fn adder() -> Kernel {
    let source = "\u{feff}
        struct Terms { scale: f32, shift: f32 }
        @group(2) @binding(0) var<storage, read_write> output: array<f32>;
        @group(0) @binding(7) var<uniform> terms: Terms;
        @group(0) @binding(3) var<storage> input: array<f32>;
        @group(0) @binding(4) var<storage> unused: array<f32>;
        override SIZE: u32;
        @id(5) override SIGN = 1.0;
        @compute @workgroup_size(SIZE) fn add(@builtin(global_invocation_id) id: vec3<u32>) {
            if id.x < arrayLength(&output) { output[id.x] = SIGN * input[id.x] * terms.scale + terms.shift; }
        }";
    context().program(source).wgsl().options("-D SIZE=8 -DSIGN=-1.0").build().unwrap().kernel("add").unwrap()
}

#[test]
fn arguments_follow_group_and_binding_order() {
    let (queue, kernel) = (queue(), adder());
    let names: Vec<_> = kernel.signature().parameters.iter().map(|parameter| &parameter.name).collect();
    assert_eq!(names, ["input", "terms", "output"]);
    assert_eq!(kernel.signature().required_local_size, Some([8, 1, 1]));

    let (input, output) = (queue.upload(&[1f32, 2.0, 3.0]).unwrap(), context().buffer::<f32>(3).unwrap());
    queue.launch(&kernel, 3, (&input, [2f32, 0.5], &output)).unwrap();
    assert_eq!(queue.read(&output).unwrap(), [-1.5, -3.5, -5.5]);
    queue.launch(&kernel, 3, (Keep, [1f32, 0.0], Keep)).unwrap();
    assert_eq!(queue.read(&output).unwrap(), [-1.0, -2.0, -3.0]);
}

#[test]
fn sub_buffers_work_at_any_offset_and_in_one_buffer() {
    let (queue, kernel) = (queue(), adder());
    let buffer = queue.upload(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap();
    let slice = |range| buffer.slice(range).unwrap();
    queue.launch(&kernel, 2, (&slice(0..2), [1f32, 0.0], &slice(3..5))).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1.0, 2.0, 3.0, -1.0, -2.0, 6.0]);
    queue.launch(&kernel, 3, (&slice(1..4), [1f32, 0.0], &slice(0..3))).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [-2.0, -3.0, 1.0, -1.0, -2.0, 6.0]);
}

#[test]
fn immediates_are_the_last_argument() {
    let source = "
        var<immediate> pair: vec2<u32>;
        @group(0) @binding(0) var<storage, read_write> sum: u32;
        @compute @workgroup_size(1) fn add() { sum = pair.x + pair.y; }";
    let (queue, program) = (queue(), context().build_wgsl(source));
    if queue.device().capabilities().immediate_bytes == 0 {
        return refused!(program, Error::Build { .. }, "IMMEDIATES");
    }
    let sum = context().buffer::<u32>(1).unwrap();
    queue.launch(&program.unwrap().kernel("add").unwrap(), 1, (&sum, [3u32, 4])).unwrap();
    assert_eq!(queue.read(&sum).unwrap(), [7]);
}

#[test]
fn what_cannot_work_is_refused() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<u32, 4>;
        var<workgroup> huge: array<u32, 1000000>;
        @compute @workgroup_size(1) fn both() { a[0] = b[0]; }
        @compute @workgroup_size(1) fn greedy() { huge[0] = 1; }";
    let (queue, program) = (queue(), context().build_wgsl(source).unwrap());
    let (both, buffer) = (program.kernel("both").unwrap(), context().buffer::<u32>(8).unwrap());
    let (low, high) = (buffer.slice(..4).unwrap(), buffer.slice(4..).unwrap());
    refused!(
        queue.launch(&both, 1, (&buffer, &high)),
        Error::Argument { problem: ArgumentProblem::Aliased { .. }, .. }
    );
    refused!(queue.launch(&both, 1, (&low, &high.slice(1..).unwrap())), Error::Argument { index: 1, .. }, "16 bytes");
    refused!(queue.launch(&both, 1, (&low, Null)), Error::Argument { index: 1, .. }, "null");
    refused!(queue.launch(&both, 1, (&low.read_only().slice(1..).unwrap(), &high)), Error::ReadOnly);
    let too_many = queue.device().capabilities().max_groups_per_axis as usize + 1;
    refused!(queue.launch(&both, too_many, (&low, &high)), Error::Grid { problem: GridProblem::GroupCount { .. }, .. });
    refused!(
        queue.launch(&both, Grid::new([1]).offset([1]), (&low, &high)),
        Error::Grid { problem: GridProblem::Offset, .. }
    );
    refused!(queue.launch(&both, Grid::new([2]).local([2]), (&low, &high)), Error::Grid { .. }, "requires");
    refused!(queue.launch(&program.kernel("greedy").unwrap(), 1, ()), Error::KernelLimit { .. }, "local memory");
    queue.finish().unwrap();
}

#[test]
fn bad_source_is_refused_with_its_place() {
    refused!(context().program("fn f( {").name("mine.wgsl").wgsl().build(), Error::Build { .. }, "mine.wgsl:1:7", "^");
    let texture = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @compute @workgroup_size(1) fn look() { _ = textureDimensions(picture); }";
    refused!(context().build_wgsl(texture), Error::Build { .. }, "picture");
    let sized = "override N: u32; @compute @workgroup_size(N) fn f() {}";
    refused!(context().build_wgsl(sized), Error::Build { .. }, "N");
    refused!(context().program(sized).wgsl().options("-DN=many").build(), Error::Options { .. }, "many");
    refused!(context().program(sized).wgsl().options("-DN=1 -DTYPO=1").build(), Error::Build { .. }, "TYPO");
}

#[test]
fn a_very_long_expression_does_not_overflow_the_stack() {
    let source = format!("@compute @workgroup_size(1) fn f() {{ var a = 1u; a = a{}; }}", "+a".repeat(10_000));
    assert_eq!(context().build_wgsl(&source).unwrap().signatures().len(), 1);
}

#[test]
fn a_binary_keeps_its_language() {
    let (queue, program) = (queue(), context().load_program(&scale_kernel(context()).program().binary()).unwrap());
    let buffer = queue.upload(&[2u32]).unwrap();
    queue.launch(&program.kernel("scale").unwrap(), 1, (3u32, &buffer)).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [7]);
}
