//! A wgpu application that shares its device and its buffers with wgcl. No data is copied between the two.

use std::error::Error;

use wgcl::wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgcl::wgpu::{self, BufferUsages};
use wgcl::{Context, Device, blas, bytemuck};

fn main() -> Result<(), Box<dyn Error>> {
    // The application opens the device, and asks for the features and limits that wgcl can use.
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, frames) = pollster::block_on(adapter.request_device(&Device::wgpu_descriptor(&adapter)))?;
    let positions = device.create_buffer_init(&BufferInitDescriptor {
        label: Some("positions"),
        contents: bytemuck::cast_slice(&[10.0f32; 256]),
        usage: BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
    });
    let screen = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("screen"),
        size: positions.size(),
        usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });

    let context = Context::from_wgpu(&adapter, &device, &frames)?;
    let queue = context.queue();
    let (shared, velocities) = (context.buffer_from_wgpu::<f32>(&positions)?, queue.upload(&[2.0f32; 256])?);
    for _ in 0..3 {
        blas::axpy(&queue, 0.5, &velocities, &shared)?;
        // This puts wgcl's work ahead of the frame, where a copy stands in for drawing.
        queue.flush()?;
        let mut frame = device.create_command_encoder(&Default::default());
        frame.copy_buffer_to_buffer(&positions, 0, &screen, 0, None);
        frames.submit([frame.finish()]);
    }

    let (sender, mapped) = std::sync::mpsc::channel();
    screen.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap_or_default());
    device.poll(wgpu::PollType::wait_indefinitely())?;
    mapped.recv()??;
    assert_eq!(bytemuck::cast_slice::<u8, f32>(&screen.get_mapped_range(..)?), [13.0; 256]);
    println!("the third frame saw every point at 13");
    Ok(())
}
