//! Injected faults: each gives an error, with no hang and no stale data, and leaves the process usable.

use std::assert_matches;
use std::sync::mpsc::channel;

use wgcl::{Buffer, Context, Device, Error, Event, Profile, Queue, Stage};

use crate::{application_device, context, queue, refused, scale_kernel, two_devices};

#[test]
fn a_lost_device_fails_every_command_and_a_new_context_works() {
    let device = Device::best().unwrap().narrowed(Profile::Metal);
    let (adapter, shared, shared_queue) = application_device();
    let contexts = [Context::new(std::slice::from_ref(&device)), Context::from_wgpu(&adapter, &shared, &shared_queue)];
    for context in contexts.map(Result::unwrap) {
        let (queue, gate, kernel) = (context.queue(), context.user_event(), scale_kernel(&context));
        let buffer = queue.upload(&[1u32; 1000]).unwrap();
        let in_flight = queue.launch(&kernel, 1000, (2u32, &buffer)).unwrap();
        queue.flush().unwrap();
        let parked = queue.after(&[gate.event()]).launch(&kernel, 1000, (2u32, &buffer)).unwrap();
        let read = queue.read_async(&buffer).unwrap();

        context.wgpu_device().destroy();
        gate.complete().unwrap();
        assert_matches!(in_flight.wait(), Ok(()) | Err(Error::DeviceLost { .. }));
        refused!(parked.wait(), Error::DeviceLost { .. });
        refused!(read.wait(), Error::DeviceLost { .. });
        refused!(queue.read(&buffer), Error::DeviceLost { .. });
        refused!(context.buffer::<u32>(1), Error::DeviceLost { .. });
    }
    let queue = Context::new(&[device]).unwrap().queue();
    assert_eq!(queue.read(&queue.upload(&[5u8]).unwrap()).unwrap(), [5]);
}

#[test]
fn a_buffer_past_the_limit_is_refused() {
    let limit = context().devices()[0].max_buffer_bytes();
    refused!(context().buffer::<u8>(limit as usize + 1), Error::TooLarge { .. }, &limit.to_string());
    refused!(context().buffer::<u64>(usize::MAX), Error::TooLarge { .. });
}

#[test]
fn a_pipeline_that_the_device_refuses_fails_only_its_launch() {
    let source = "
        @group(0) @binding(4000000000) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn far() { data[0] = 1; }
        @group(200) @binding(0) var<storage, read_write> other: array<u32>;
        @compute @workgroup_size(1) fn farther() { other[0] = 1; }";
    let (queue, program) = (queue(), context().build_wgsl(source).unwrap());
    let buffer = queue.upload(&[0u32]).unwrap();
    queue.fill(&buffer, 7).unwrap();
    refused!(queue.launch(&program.kernel("far").unwrap(), 1, (&buffer,)), Error::Driver { .. }, "far");
    refused!(
        queue.launch(&program.kernel("farther").unwrap(), 1, (&buffer,)),
        Error::KernelLimit { .. },
        "201 bind groups"
    );
    assert_eq!(queue.read(&buffer).unwrap(), [7]);
}

#[test]
fn callbacks_may_panic_enqueue_and_wait() {
    let (queue, gate, (sender, receiver)) = (queue(), context().user_event(), channel());
    let buffer = context().buffer::<u32>(2).unwrap();
    let fill = queue.after(&[gate.event()]).fill(&buffer, 1).unwrap();
    fill.on_status(Stage::Complete, |_| panic!("this panic is part of the test"));
    let (inner_queue, inner_buffer) = (queue.clone(), buffer.clone());
    fill.on_status(Stage::Complete, move |_| {
        inner_queue.fill(&inner_buffer.slice(1..).unwrap(), 2).unwrap();
        sender.send(inner_queue.read(&inner_buffer)).unwrap();
    });
    gate.complete().unwrap();
    assert_eq!(receiver.recv().unwrap().unwrap(), [1, 2]);
    assert_eq!(queue.read(&buffer).unwrap(), [1, 2]);
}

#[test]
fn a_new_buffer_never_shows_old_data() {
    type Use<'a> = &'a dyn Fn(&Buffer<u32>) -> wgcl::Result<Event>;
    for context in [context().clone(), two_devices()] {
        let last_device = Queue::new(&context, context.devices().last().unwrap(), Default::default()).unwrap();
        let scale = scale_kernel(&context);
        for len in [3, 1000, 1 << 19] {
            // Each first use of a new buffer, and what it leaves in the first word and in the others.
            let first_uses: [(Use, _, _); 4] = [
                (&|_| last_device.marker(), 0, 0),
                (&|buffer| last_device.write(&buffer.slice(..1)?, &[7]), 7, 0),
                (&|buffer| last_device.fill(&buffer.slice(..1)?, 7), 7, 0),
                (&|buffer| last_device.launch(&scale, len, (2u32, buffer)), 1, 1),
            ];
            for (first_use, first, others) in first_uses {
                context.queue().fill(&context.buffer::<u32>(len).unwrap(), u32::MAX).unwrap().wait().unwrap();
                let buffer = context.buffer::<u32>(len).unwrap();
                first_use(&buffer).unwrap();
                let words = last_device.read(&buffer).unwrap();
                assert!(words[0] == first && words[1..].iter().all(|&word| word == others));
            }
        }
    }
}
