//! Launching OpenCL C: arguments, grids and aliasing. The language itself has tests of its own.

use std::assert_matches;
use std::sync::LazyLock;

use wgcl::{ArgumentProblem, Error, Grid, GridProblem, Keep, Kernel, Local, Null, Program};

use crate::{context, queue, refused};

fn kernel(name: &str) -> Kernel {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| context().build(include_str!("data/kernels.cl")).unwrap());
    PROGRAM.kernel(name).unwrap()
}

#[test]
fn arguments_may_overlap_and_start_at_any_element() {
    let (queue, axpy) = (queue(), kernel("axpy"));
    let buffer = queue.upload(&[1f32, 2.0, 3.0, 4.0]).unwrap();
    queue.launch(&axpy, 2, (1f32, &buffer.slice(..2).unwrap(), &buffer.slice(2..).unwrap())).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1.0, 2.0, 4.0, 6.0]);
    queue.launch(&axpy, 3, (2f32, &buffer.slice(1..).unwrap(), &buffer.slice(1..).unwrap())).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1.0, 6.0, 12.0, 18.0]);
}

#[test]
fn overlapping_arguments_see_each_others_stores() {
    let (queue, buffer) = (queue(), context().buffer::<i32>(200).unwrap());
    let [a, b, c] = [0..100, 150..200, 99..151].map(|range| buffer.slice(range).unwrap());
    queue.launch(&kernel("relay"), 1, (&a, &b, &c)).unwrap();
    let data = queue.read(&buffer).unwrap();
    assert_eq!([data[99], data[150], data[151], data[0]], [5, 6, 7, 1]);
}

#[test]
fn structs_vectors_local_memory_and_null_arrive() {
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Mixed {
        tiny: i8,
        padding: [u8; 7],
        wide: i64,
        table: [i32; 100],
    }
    let mixed = Mixed { tiny: -3, padding: [0; 7], wide: 1 << 40, table: std::array::from_fn(|n| 2 * n as i32) };
    let (queue, kernel, output) = (queue(), kernel("every_kind"), context().buffer::<i64>(4).unwrap());
    queue
        .launch(&kernel, Grid::new([4]).local([4]), (mixed, [1i16, 2, 3, 4], Local::of::<i64>(4), Null, &output))
        .unwrap();
    assert_eq!(queue.read(&output).unwrap(), [6, 4, 2, 0].map(|entry| (1 << 40) - 3 + 4 + 180 + entry + 1000));
    assert_eq!(kernel.info(queue.device()).unwrap().local_memory_bytes, 32);
}

#[test]
fn a_clone_has_its_own_arguments() {
    let (queue, original) = (queue(), kernel("axpy"));
    let (x, y) = (queue.upload(&[1f32]).unwrap(), queue.upload(&[0f32]).unwrap());
    refused!(queue.launch(&original, 1, Keep), Error::Argument { problem: ArgumentProblem::Unset, .. });
    queue.launch(&original, 1, (1f32, &x, &y)).unwrap();
    let clone = original.clone();
    clone.set(0, 10f32).unwrap();
    queue.launch(&clone, 1, Keep).unwrap();
    queue.launch(&original, 1, Keep).unwrap();
    assert_eq!(queue.read(&y).unwrap(), [12.0]);

    clone.set(1, &context().buffer::<f32>(1).unwrap()).unwrap();
    refused!(queue.launch(&clone, 1, Keep), Error::Argument { index: 1, problem: ArgumentProblem::Dropped, .. });
}

#[test]
fn a_grid_of_any_size_and_offset_runs_each_item_once() {
    let (queue, kernel) = (queue(), kernel("visit"));
    let grids = [
        ([1, 1, 1], [0; 3]),
        ([997, 1, 1], [3, 0, 0]),
        ([33, 9, 1], [0; 3]),
        ([1, 300, 1], [0; 3]),
        ([5, 7, 11], [1, 2, 3]),
        // Large enough to be cut into several submissions, since it has not been timed.
        ([130, 70, 67], [1, 2, 3]),
    ];
    for (global, offset) in grids {
        let size = [0, 1, 2].map(|axis| global[axis] + offset[axis] + 1);
        let counts = context().buffer::<u32>(size.iter().product()).unwrap();
        queue.launch(&kernel, Grid::new(global).offset(offset), (size[0] as u32, size[1] as u32, &counts)).unwrap();
        let inside = |at: usize| {
            let position = [at % size[0], at / size[0] % size[1], at / size[0] / size[1]];
            (0..3).all(|axis| (offset[axis]..size[axis] - 1).contains(&position[axis]))
        };
        assert_eq!(queue.read(&counts).unwrap(), (0..counts.len()).map(|at| u32::from(inside(at))).collect::<Vec<_>>());
    }
    let untouched = context().buffer::<u32>(1).unwrap();
    queue.launch(&kernel, 0, (1u32, 1u32, &untouched)).unwrap();
    assert_eq!(queue.read(&untouched).unwrap(), [0]);
}

#[test]
fn a_grid_may_have_more_groups_than_a_dispatch() {
    let (queue, output) = (queue(), context().buffer::<[u32; 2]>(65_536).unwrap());
    for (global, local) in [(&[65_536][..], &[1][..]), (&[1, 65_536], &[1, 1])] {
        queue.fill(&output, [0; 2]).unwrap();
        queue.launch(&kernel("groups"), Grid::new(global).local(local), (&output,)).unwrap();
        assert!(queue.read(&output).unwrap().into_iter().eq((0..65_536).map(|group| [group, 65_536])));
    }
}

#[test]
fn the_largest_buffer_works_as_an_argument() {
    let queue = queue();
    let len = queue.device().max_kernel_buffer_bytes() as usize / 4;
    let buffer = context().buffer::<u32>(len).unwrap();
    queue.launch(&kernel("visit"), Grid::new([2]).offset([len - 2]), (0u32, 0u32, &buffer)).unwrap();
    assert_eq!(queue.read(&buffer.slice(len - 3..).unwrap()).unwrap(), [0, 1, 1]);

    match context().buffer::<u32>(len + 1) {
        Ok(larger) => refused!(
            queue.launch(&kernel("visit"), 1, (0u32, 0u32, &larger)),
            Error::Argument { index: 2, .. },
            "at most"
        ),
        refusal => refused!(refusal, Error::TooLarge { .. }),
    }
}

#[test]
fn a_stray_index_cannot_reach_another_buffer() {
    let queue = queue();
    let [before, target, after] = [7, 0, 7].map(|value| queue.upload(&[value; 64]).unwrap());
    queue.launch(&kernel("stray"), 1 << 16, (&target,)).unwrap();
    assert_eq!([queue.read(&before).unwrap(), queue.read(&after).unwrap()], [[7; 64]; 2]);
    assert!(!queue.read(&target).unwrap().contains(&7));
}

#[test]
fn a_long_loop_is_right_or_fails_by_name() {
    let (queue, output) = (queue(), context().buffer::<u32>(1).unwrap());
    queue.launch(&kernel("spin"), 1, (100_000u32, &output)).unwrap();
    let expected = (0..100_000).fold(1u32, |x, _| x.wrapping_mul(x).wrapping_add(x >> 7).wrapping_add(3));
    match queue.read(&output) {
        Ok(result) => assert_eq!(result, [expected]),
        failure => refused!(failure, Error::Unwritten(_), "spin", "loop"),
    }
}

#[test]
fn wrong_arguments_are_refused_by_name() {
    let (queue, axpy) = (queue(), kernel("axpy"));
    let (floats, integers) = (queue.upload(&[1f32; 4]).unwrap(), context().buffer::<i32>(4).unwrap());
    refused!(queue.launch(&axpy, 4, (1f32, &floats)), Error::ArgumentCount { expected: 3, given: 2, .. }, "axpy");
    refused!(axpy.set(3, 1f32), Error::ArgumentCount { .. });
    refused!(
        queue.launch(&axpy, 4, (1f64, &floats, &floats)),
        Error::Argument { .. },
        "argument 0 (a) must be float, not f64"
    );
    refused!(queue.launch(&axpy, 4, (1i32, &floats, &floats)), Error::Argument { .. }, "not i32");
    refused!(queue.launch(&axpy, 4, ([1f32; 2], &floats, &floats)), Error::Argument { .. }, "4 bytes, not 8");
    refused!(queue.launch(&axpy, 4, (1f32, &integers, &floats)), Error::Argument { .. }, "float*", "a buffer of i32");
    refused!(queue.launch(&axpy, 4, (1f32, 2f32, &floats)), Error::Argument { index: 1, .. });
    refused!(
        queue.launch(&axpy, 4, (1f32, &floats, Local::of::<f32>(4))),
        Error::Argument { index: 2, .. },
        "local memory"
    );
    refused!(queue.launch(&axpy, 4, (1f32, &floats, &floats.read_only())), Error::ReadOnly);
    queue.launch(&axpy, 4, (1f32, &floats.read_only(), &floats.bytes())).unwrap();
    assert_eq!(queue.read(&floats).unwrap(), [2.0; 4]);
}

#[test]
fn wrong_grids_are_refused_by_name() {
    let (queue, buffer) = (queue(), context().buffer::<f32>(4).unwrap());
    let problem = |grid| match queue.launch(&kernel("axpy"), grid, (1f32, &buffer, &buffer)) {
        Err(Error::Grid { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    assert_eq!(problem(Grid::new([10]).local([4])), GridProblem::Indivisible { axis: 0, global: 10, local: 4 });
    assert_eq!(problem(Grid::new([4, 4]).local([4])), GridProblem::Dimensions { global: 2, other: 1 });
    assert_matches!(problem(Grid::new([1; 4])), GridProblem::Dimensions { .. });
    assert_matches!(problem(Grid::new([4]).local([0])), GridProblem::LocalExtent { .. });
    assert_matches!(problem(Grid::new([256, 256]).local([256, 256])), GridProblem::GroupSize { .. });
    assert_matches!(problem(Grid::new([2]).offset([usize::MAX])), GridProblem::GlobalSize { .. });
    assert_matches!(problem(Grid::new([1 << 20; 3])), GridProblem::TotalSize { .. });

    let greedy = (wgcl::Argument::bytes(&[0; 416]), [0i16; 4], Local::of::<u8>(usize::MAX), Null, Null);
    refused!(queue.launch(&kernel("every_kind"), 4, greedy), Error::KernelLimit { .. }, "local memory");
}
