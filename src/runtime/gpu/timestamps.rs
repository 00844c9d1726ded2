//! When profiled commands start and end, from the device's timestamps where it has them and else from the host.

use std::ops::Range;

use wgpu::BufferUsages;

use super::Gpu;
use super::batch::{Batch, Encoder, MAX_OPERATIONS};
use super::staging::Chunk;
use crate::Result;
use crate::runtime::{Event, Times};

/// Each timestamp counts as an operation, so a batch has no more than this.
const QUERY_BYTES: u64 = 8 * MAX_OPERATIONS as u64;

#[derive(Clone, Copy)]
pub(super) enum Edge {
    Start,
    End,
}

/// One query set serves every batch, since each batch resolves it before the next begins.
pub(super) struct Queries {
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

/// The timestamps of one batch.
#[derive(Default)]
pub(super) struct Marks {
    edges: Vec<(Event, Edge)>,
    /// The chunk and the place where the device's values arrive.
    values: Option<(usize, Range<u64>)>,
}

impl Encoder<'_> {
    pub fn timestamp(&mut self, event: &Event, edge: Edge) -> Result<()> {
        self.make_room();
        if self.gpu.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            if self.batch.open.contents.marks.values.is_none() {
                self.batch.open.contents.marks.values = Some(self.stage(wgpu::MapMode::Read, QUERY_BYTES)?);
            }
            let Batch { queries, open, .. } = self.batch;
            let queries = match queries {
                Some(queries) => queries,
                None => queries.insert(self.gpu.create_queries()?),
            };
            // Apple GPUs can write timestamps only where a pass begins or ends.
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries.set,
                beginning_of_pass_write_index: Some(open.contents.marks.edges.len() as u32),
                end_of_pass_write_index: None,
            });
            open.begin_pass(&self.gpu.raw, &wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        }
        self.batch.open.contents.marks.edges.push((event.clone(), edge));
        Ok(())
    }
}

impl Gpu {
    fn create_queries(&self) -> Result<Queries> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: MAX_OPERATIONS as u32 };
        Ok(Queries {
            set: self.guarded(|| "timestamps".to_owned(), || self.raw.create_query_set(&descriptor))?,
            resolved: self.create_buffer(QUERY_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
        })
    }

    pub(super) fn resolve_timestamps(&self, Batch { queries, open, .. }: &mut Batch) {
        let (Some(queries), Some((chunk, place))) = (queries, open.contents.marks.values.clone()) else { return };
        let (count, staging) = (open.contents.marks.edges.len() as u32, open.contents.chunks[chunk].buffer.clone());
        let encoder = open.encoder(&self.raw);
        encoder.resolve_query_set(&queries.set, 0..count, &queries.resolved, 0);
        encoder.copy_buffer_to_buffer(&queries.resolved, 0, &staging, place.start, 8 * u64::from(count));
    }
}

/// Converts the device's times to the host's.
#[derive(Default)]
pub(super) struct Clock {
    /// The host's time less the device's. No batch starts before it is submitted, so each gives a lower bound on this,
    /// and the greatest is the best estimate.
    offset: Option<i128>,
    last_end: u64,
}

impl Clock {
    pub fn record(&mut self, gpu: &Gpu, marks: &Marks, chunks: &[Chunk], submitted_at: u64) -> Result<()> {
        if marks.edges.is_empty() {
            return Ok(());
        }
        let times: Vec<u64> = match &marks.values {
            Some((chunk, place)) => {
                let (view, period) =
                    (gpu.view(&chunks[*chunk].buffer, place.clone())?, gpu.queue.get_timestamp_period());
                let ticks = view.as_chunks().0.iter().take(marks.edges.len()).map(|bytes| u64::from_le_bytes(*bytes));
                let nanoseconds = |ticks: u64| (i128::from(ticks) * (f64::from(period) * 1e9) as i128) / 1_000_000_000;
                let on_device: Vec<i128> = ticks.map(nanoseconds).collect();
                // The upper bound, that nothing ends after now, guards against a device clock that jumps.
                let least = i128::from(submitted_at) - on_device[0];
                let most = i128::from(Times::now()) - on_device[on_device.len() - 1];
                let offset = *self.offset.insert(self.offset.map_or(least, |offset| offset.min(most).max(least)));
                on_device.into_iter().map(|time| (time + offset).max(0) as u64).collect()
            }
            None => {
                let seen = |(_, edge): &(Event, Edge)| if let Edge::Start = edge { submitted_at } else { Times::now() };
                marks.edges.iter().map(seen).collect()
            }
        };
        for ((event, edge), time) in marks.edges.iter().zip(times) {
            self.last_end = self.last_end.max(time);
            event.record_time(|times| match edge {
                Edge::Start => times.started = self.last_end,
                Edge::End => times.ended = self.last_end,
            });
        }
        Ok(())
    }
}
