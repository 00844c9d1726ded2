//! Random commands on several queues and two devices, against the same commands on the CPU.
//!
//! Each command waits for the last one that touched any of its buffers, and for nothing else, so the order in which
//! they were enqueued is the only right one for each buffer. User events hold some back while later ones go ahead.

use fastrand::Rng;
use wgcl::{Buffer, Error, Event, Extent, Kernel, Queue, QueueOptions, Readback, Rect, UserEvent};

use crate::{effort, random_bytes, scale_kernel, two_devices};

const BYTES: usize = 1500;

struct Modelled {
    buffer: Buffer<u8>,
    bytes: Vec<u8>,
    last: Option<Event>,
}

struct World {
    random: Rng,
    queues: Vec<Queue>,
    kernel: Kernel,
    buffers: Vec<Modelled>,
    gates: Vec<UserEvent>,
    reads: Vec<(Readback<u8>, Vec<u8>)>,
}

/// The positions of a block's bytes, row by row.
fn positions(rect: Rect, [width, rows, slices]: Extent) -> Vec<usize> {
    let row = |z: usize, y: usize| rect.offset + z * rect.slice_pitch + y * rect.row_pitch;
    (0..slices).flat_map(|z| (0..rows).flat_map(move |y| row(z, y)..row(z, y) + width)).collect()
}

impl World {
    fn rect(&mut self, [width, rows, slices]: Extent) -> Rect {
        let mut gap = || self.random.choice([0, 0, 0, 1, 3, 4, 16]).unwrap();
        let row_pitch = width + gap();
        let slice_pitch = row_pitch * rows + gap();
        let offset = self.random.usize(..=BYTES - slice_pitch * slices);
        Rect { offset: offset & !self.random.choice([0, 3, 15]).unwrap(), row_pitch, slice_pitch }
    }

    fn step(&mut self) {
        let (from, to) = (self.random.usize(..self.buffers.len()), self.random.usize(..self.buffers.len()));
        let mut wait_list: Vec<Event> = [from, to].iter().filter_map(|&n| self.buffers[n].last.clone()).collect();
        if self.random.u8(..8) == 0 {
            self.gates.push(self.queues[0].context().user_event());
            wait_list.push(self.gates[self.gates.len() - 1].event());
        }
        let queue = self.queues[self.random.usize(..self.queues.len())].after(&wait_list);
        let unit = self.random.usize(1..=6);
        let extent = match self.random.bool() {
            true if self.random.bool() => [unit * 16 * self.random.usize(1..7), 1, 1],
            true => [unit * self.random.usize(1..100), 1, 1],
            false => {
                [unit * self.random.choice([1, 2, 3, 4, 8]).unwrap(), self.random.usize(1..6), self.random.usize(1..5)]
            }
        };
        let (in_from, in_to) = (self.rect(extent), self.rect(extent));
        let (sources, targets) = (positions(in_from, extent), positions(in_to, extent));
        let (source, target) = (self.buffers[from].buffer.clone(), self.buffers[to].buffer.clone());
        let gather = |bytes: &[u8]| sources.iter().map(|&at| bytes[at]).collect::<Vec<u8>>();

        let (event, written) = match self.random.u8(..6) {
            0 => {
                let host = random_bytes(&mut self.random, BYTES);
                let written = gather(&host);
                (queue.write_rect_async(&target, in_to, host, in_from, extent).unwrap(), written)
            }
            1 => {
                let pattern =
                    if self.random.u8(..4) == 0 { vec![0; unit] } else { random_bytes(&mut self.random, unit) };
                (queue.fill_rect(&target, in_to, &pattern, extent).unwrap(), pattern.repeat(targets.len() / unit))
            }
            2 => {
                let overlap = from == to && sources.iter().any(|at| targets.contains(at));
                match queue.copy_rect(&source, in_from, &target, in_to, extent) {
                    Err(Error::Overlap) if overlap => return,
                    Ok(event) if !overlap => (event, gather(&self.buffers[from].bytes)),
                    wrong => panic!("{wrong:?} for {in_from:?} to {in_to:?}, {extent:?}"),
                }
            }
            3 => {
                let range = in_to.offset / 4 * 4..(in_to.offset + extent[0]).next_multiple_of(4);
                let (words, factor) =
                    (target.slice(range.clone()).unwrap().cast::<u32>().unwrap(), self.random.u32(..));
                for word in self.buffers[to].bytes[range].as_chunks_mut().0 {
                    *word = u32::from_le_bytes(*word).wrapping_mul(factor).wrapping_add(1).to_le_bytes();
                }
                (queue.launch(&self.kernel, words.len(), (factor, &words)).unwrap(), Vec::new())
            }
            4 if self.gates.is_empty() => {
                let (mut host, mut expected) = (vec![0; BYTES], vec![0; BYTES]);
                targets.iter().zip(gather(&self.buffers[from].bytes)).for_each(|(&at, byte)| expected[at] = byte);
                queue.read_rect(&source, in_from, &mut host, in_to, extent).unwrap();
                return assert_eq!(host, expected);
            }
            _ => {
                let range = in_from.offset..in_from.offset + extent[0];
                let read = queue.read_async(&source.slice(range.clone()).unwrap()).unwrap();
                let event = read.event().clone();
                self.reads.push((read, self.buffers[from].bytes[range].to_vec()));
                (event, Vec::new())
            }
        };
        targets.iter().zip(written).for_each(|(&at, byte)| self.buffers[to].bytes[at] = byte);
        self.buffers[from].last = Some(event.clone());
        self.buffers[to].last = Some(event);
    }

    fn open_a_gate(&mut self) {
        if !self.gates.is_empty() {
            self.gates.swap_remove(self.random.usize(..self.gates.len())).complete().unwrap();
        }
    }
}

#[test]
fn random_commands_agree_with_the_cpu() {
    let context = two_devices();
    let kinds = [(0, false, false), (0, true, true), (1, false, true), (1, true, false), (1, false, false)];
    let queues = kinds.map(|(device, out_of_order, profiling)| {
        Queue::new(&context, &context.devices()[device], QueueOptions { out_of_order, profiling }).unwrap()
    });
    let kernel = scale_kernel(&context);
    for seed in 0..20 * effort() {
        let zeros = |_| Modelled { buffer: context.buffer(BYTES).unwrap(), bytes: vec![0; BYTES], last: None };
        let mut world = World {
            random: Rng::with_seed(seed),
            queues: queues.to_vec(),
            kernel: kernel.clone(),
            buffers: (0..5).map(zeros).collect(),
            gates: Vec::new(),
            reads: Vec::new(),
        };
        for _ in 0..150 {
            if world.random.u8(..6) == 0 { world.open_a_gate() } else { world.step() }
        }
        while !world.gates.is_empty() {
            world.open_a_gate();
        }
        queues.iter().for_each(|queue| queue.finish().unwrap());
        for (read, expected) in world.reads {
            assert_eq!(read.wait().unwrap(), expected, "seed {seed}");
        }
        for Modelled { buffer, bytes, .. } in world.buffers {
            assert_eq!(queues[0].read(&buffer).unwrap(), bytes, "seed {seed}");
        }
    }
}
