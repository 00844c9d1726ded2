//! wgcl's Rust interface as a side of the benchmark.

use std::sync::Arc;

use anyhow::{Result, bail};
use wgcl::{Buffer, Color, Grid, Image, ImageDescription, ImageFormat, IntoArgument, MapMode, Program, Queue, Rect};

use super::driver::{Area, Call, Driver, Launch, Memory, Store, Value};

impl Memory for Queue {
    type Buffer = Buffer<u8>;

    fn allocate(&self, bytes: usize) -> Result<Buffer<u8>> {
        Ok(self.context().buffer(bytes)?)
    }

    fn write(&self, to: &Buffer<u8>, bytes: &[u8]) -> Result<()> {
        Ok(Queue::write(self, to, bytes).map(drop)?)
    }

    fn read(&self, from: &Buffer<u8>, offset: usize, into: &mut [u8]) -> Result<()> {
        Ok(self.read_into(&from.slice(offset..offset + into.len())?, into)?)
    }

    fn copy(
        &self,
        from: &Buffer<u8>,
        from_offset: usize,
        to: &Buffer<u8>,
        to_offset: usize,
        bytes: usize,
    ) -> Result<()> {
        let (from, to) = (from.slice(from_offset..from_offset + bytes)?, to.slice(to_offset..to_offset + bytes)?);
        Ok(Queue::copy(self, &from, &to).map(drop)?)
    }

    fn finish(&self) -> Result<()> {
        Ok(Queue::finish(self)?)
    }
}

impl Driver for Queue {
    type Program = Program;
    type Image = Image;

    fn build(&self, source: &str) -> Result<Program> {
        Ok(self.context().build(source)?)
    }

    fn launch(&self, program: &Program, launch: Launch<Buffer<u8>, Image>) -> Result<Call> {
        let (queue, kernel, grid) = (self.clone(), program.kernel(launch.kernel)?, Grid::new(&launch.global));
        let grid = if launch.local.is_empty() { grid } else { grid.local(&launch.local) };
        Ok(Box::new(move || {
            let arguments = launch.arguments.iter().map(|argument| match argument {
                Value::Int(value) => (*value).into_argument(),
                Value::Uint(value) => (*value).into_argument(),
                Value::Float(value) => (*value).into_argument(),
                Value::Buffer(buffer) => buffer.into_argument(),
                Value::Image(image) => image.into_argument(),
            });
            Ok(queue.launch(&kernel, grid, arguments.collect::<Vec<_>>()).map(drop)?)
        }))
    }

    fn image(&self, size: [usize; 2]) -> Result<Image> {
        Ok(self.context().image(&ImageDescription::d2(ImageFormat::RGBA8, size))?)
    }

    fn transfer(&self, from: &Store<Self>, to: &mut Store<Self>, area: Area) -> Result<()> {
        let (whole, extent, rect) =
            (area.is_whole(), area.extent(), Rect { row_pitch: area.pitch(), ..Rect::default() });
        match (from, to) {
            (Store::Host(from), Store::Buffer(to)) if whole => drop(Queue::write(self, to, from)?),
            (Store::Buffer(from), Store::Host(to)) if whole => self.read_into(from, Arc::make_mut(to))?,
            (Store::Buffer(from), Store::Buffer(to)) if whole => drop(Queue::copy(self, from, to)?),
            (Store::Host(from), Store::Buffer(to)) => {
                drop(self.write_rect_async(to, rect, from.clone(), rect, extent)?)
            }
            (Store::Buffer(from), Store::Host(to)) => self.read_rect(from, rect, Arc::make_mut(to), rect, extent)?,
            (Store::Buffer(from), Store::Buffer(to)) => drop(self.copy_rect(from, rect, to, rect, extent)?),
            (Store::Pixel(pixel), Store::Buffer(to)) => drop(self.fill(&to.cast()?, *pixel)?),
            (Store::Mapped(from), Store::Buffer(to)) => {
                let mut mapping = self.map(to, MapMode::Overwrite)?;
                mapping.copy_from_slice(from);
                mapping.unmap()?;
            }
            (Store::Buffer(from), Store::Mapped(to)) => {
                Arc::make_mut(to).copy_from_slice(&self.map(from, MapMode::Read)?)
            }
            (Store::Host(from), Store::Image(to)) => drop(self.write_image(to, to.whole(), from)?),
            (Store::Image(from), Store::Host(to)) => {
                let (window, extent) = from.locate(from.whole())?;
                self.read_rect(from.buffer(), window, Arc::make_mut(to), rect, extent)?;
            }
            (Store::Image(from), Store::Image(to)) => drop(self.copy_image(from, from.whole(), to, [0; 3])?),
            (Store::Pixel(pixel), Store::Image(to)) => {
                let colour = Color::Float(pixel.map(|channel| f32::from(channel) / 255.0));
                self.fill_image(to, to.whole(), colour)?;
            }
            (Store::Buffer(from), Store::Image(to)) => drop(self.copy_buffer_to_image(from, to, to.whole())?),
            (Store::Image(from), Store::Buffer(to)) => drop(self.copy_image_to_buffer(from, from.whole(), to)?),
            _ => bail!("wgcl has no such transfer"),
        }
        Ok(())
    }
}
