//! Matrices to and from strided slices on the host.

use std::assert_matches;

use fastrand::Rng;
use wgcl::blas::{self, BlasError, Matrix, Order};
use wgcl::{Error, Queue, QueueOptions};

use crate::harness::{effort, queue};

/// Strides in either order, with or without gaps between elements and between lines.
fn strides(random: &mut Rng, shape: [usize; 2]) -> [usize; 2] {
    let (near, step) = (random.usize(..2), random.usize(1..3));
    let mut strides = [shape[near].saturating_sub(1) * step + random.usize(1..4); 2];
    strides[near] = step;
    strides
}

#[test]
fn a_block_moves_between_any_layouts_and_nothing_else_changes() {
    let in_order = queue();
    let options = QueueOptions { out_of_order: true, ..Default::default() };
    let queue = Queue::new(in_order.context(), in_order.device(), options).unwrap();
    let mut random = Rng::with_seed(1);
    for _ in 0..60 * effort() {
        let shape @ [rows, columns] = [random.usize(..6), random.usize(..6)];
        let (from, to) = (strides(&mut random, shape), strides(&mut random, shape));
        let source = Vec::from_iter((0..100).map(|at| at as f32));
        let (mut expected_device, mut expected_host) = (vec![-1.0; 64], vec![-2.0; 100]);
        let (buffer, mut host) = (queue.upload(&expected_device).unwrap(), expected_host.clone());
        let (order, on_device) = random.choice([(Order::RowMajor, [7, 1]), (Order::ColumnMajor, [1, 7])]).unwrap();
        for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
            let at = |strides: [usize; 2]| i * strides[0] + j * strides[1];
            expected_device[3 + at(on_device)] = source[at(from)];
            expected_host[at(to)] = source[at(from)];
        }

        let matrix = Matrix::new(&buffer, 3, order, shape, 7).unwrap();
        let written = queue.after(&[blas::write_matrix(&queue, matrix, &source, from).unwrap()]);
        blas::read_matrix(&written, matrix, &mut host, to).unwrap();
        assert_eq!(written.read(&buffer).unwrap(), expected_device, "{shape:?} from {from:?}");
        assert_eq!(host, expected_host, "{shape:?} to {to:?}");
    }
}

#[test]
fn strides_that_leave_the_slice_or_collide_are_refused() {
    let queue = queue();
    let buffer = queue.context().buffer::<f32>(6).unwrap();
    let write = |rows, strides| {
        blas::write_matrix(&queue, Matrix::row_major(&buffer, rows, 3).unwrap(), &[1.0; 6], strides).map(drop)
    };
    for strides in [[4, 1], [usize::MAX, 1], [usize::MAX; 2]] {
        assert_matches!(write(2, strides), Err(Error::Blas(BlasError::ShortHost { .. })), "{strides:?}");
    }
    for strides in [[2, 1], [1, 1], [0, 1], [3, 0], [0, 0]] {
        assert_matches!(write(2, strides), Err(Error::Blas(BlasError::SelfOverlap { .. })), "{strides:?}");
    }
    assert_eq!(queue.read(&buffer).unwrap(), [0.0; 6]);
    write(1, [usize::MAX, 2]).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
}
