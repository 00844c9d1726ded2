//! A context on an application's own wgpu device.

use std::sync::Arc;
use std::sync::mpsc::channel;

use wgcl::wgpu::{self, BufferUsages};
use wgcl::{Context, Error};

use crate::{application_device, context, refused, scale_kernel};

const USAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

fn buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

#[test]
fn frames_stay_in_order_with_our_work_on_shared_buffers() {
    let (adapter, device, their_queue) = application_device();
    let context = Context::from_wgpu(&adapter, &device, &their_queue).unwrap();
    let (queue, kernel) = (context.queue(), scale_kernel(&context));
    let theirs = buffer(&device, 16, USAGE);
    let (wrapped, history) = (context.buffer_from_wgpu::<u32>(&theirs).unwrap(), context.buffer::<u32>(20).unwrap());

    for frame in 0..20u32 {
        their_queue.write_buffer(&theirs, 0, &frame.to_le_bytes());
        queue.launch(&kernel, 4, (10u32, &wrapped)).unwrap();
        queue.flush().unwrap();
        let (ours, range) = history.slice(frame as usize..).unwrap().as_wgpu();
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&theirs, 0, &ours, range.start, 4);
        their_queue.submit([encoder.finish()]);
    }
    assert_eq!(queue.read(&history).unwrap(), (0..20).map(|frame| 10 * frame + 1).collect::<Vec<_>>());
}

#[test]
fn its_error_handler_hears_its_own_errors_and_none_of_ours() {
    let (adapter, device, their_queue) = application_device();
    let (sender, errors) = channel();
    device.on_uncaptured_error(Arc::new(move |error| sender.send(error.to_string()).unwrap()));
    let shared = Context::from_wgpu(&adapter, &device, &their_queue).unwrap();

    refused!(
        shared.buffer_from_wgpu::<u8>(&buffer(&device, 16, BufferUsages::STORAGE)),
        Error::MissingUsage { .. },
        "COPY_SRC"
    );
    refused!(shared.buffer_from_wgpu::<u8>(&buffer(&device, 12, USAGE)), Error::Misaligned { .. });
    refused!(shared.buffer_from_wgpu::<u8>(&buffer(context().wgpu_device(), 16, USAGE)), Error::Driver { .. });
    assert!(errors.try_recv().is_err());

    buffer(&device, 16, BufferUsages::empty());
    assert!(errors.try_recv().unwrap().contains("usage"));
}
