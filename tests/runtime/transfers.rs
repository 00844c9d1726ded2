//! Writes, reads, copies, fills and maps. `model` holds them against a CPU at random offsets and pitches.

use wgcl::{Context, Device, Error, MapMode, Profile, Rect};

use crate::{context, queue, random_bytes, refused};

#[test]
fn empty_buffers_and_slices_work() {
    let queue = queue();
    let empty = queue.upload::<f32>(&[]).unwrap();
    queue.fill(&empty, 1.0).unwrap();
    queue.copy(&empty, &queue.upload(&[1.0; 4]).unwrap().slice(4..).unwrap()).unwrap();
    assert!(queue.read(&empty).unwrap().is_empty());
}

#[test]
fn a_fill_repeats_an_element_of_any_size() {
    let queue = queue();
    let buffer = context().buffer::<[u8; 3]>(9).unwrap();
    queue.fill(&buffer.slice(1..8).unwrap(), [1, 2, 3]).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [&[[0; 3]][..], &[[1, 2, 3]; 7], &[[0; 3]]].concat());
}

#[test]
fn transfers_larger_than_a_binding_arrive_whole() {
    let queue = Context::new(&[Device::best().unwrap().narrowed(Profile::Minimal)]).unwrap().queue();
    let len = queue.device().max_kernel_buffer_bytes() as usize + 4099;
    let mut data = random_bytes(&mut fastrand::Rng::with_seed(2), 1_000_003).repeat(len / 1_000_000 + 1);
    data.truncate(len);
    let buffer = queue.upload(&data).unwrap();

    // Few rows, far apart, so that they span several bindings.
    let (rect, extent) = (Rect { offset: 1, row_pitch: len / 3, slice_pitch: 0 }, [7, 4, 1]);
    let rect = Rect { row_pitch: rect.row_pitch - 3, ..rect };
    queue.fill_rect(&buffer, rect, &[9], extent).unwrap();
    queue.copy_rect(&buffer, Rect { offset: 2, ..rect }, &buffer, Rect::packed(100), [7, 4, 1]).unwrap();
    (0..4).for_each(|row| data[1 + row * rect.row_pitch..][..7].fill(9));
    (0..4).for_each(|row| data.copy_within(2 + row * rect.row_pitch..9 + row * rect.row_pitch, 100 + 7 * row));
    assert!(queue.read(&buffer.slice(1..).unwrap()).unwrap() == data[1..]);
}

#[test]
fn large_copies_and_fills_keep_to_their_range() {
    let queue = queue();
    let mut data: Vec<u32> = (0..5 << 20).collect();
    let (buffer, other) = (queue.upload(&data).unwrap(), context().buffer::<u32>(2 << 20).unwrap());
    queue.copy(&buffer.slice(4..(2 << 20) + 4).unwrap(), &other).unwrap();
    queue.fill(&buffer.slice(8..2 << 20).unwrap(), 0).unwrap();
    queue.copy(&other, &buffer.slice((2 << 20) + 12..(4 << 20) + 12).unwrap()).unwrap();
    data.copy_within(4..(2 << 20) + 4, (2 << 20) + 12);
    data[8..2 << 20].fill(0);
    assert!(queue.read(&buffer).unwrap() == data);
}

#[test]
fn an_unaligned_write_of_several_pieces_arrives_whole() {
    let (queue, data) = (queue(), random_bytes(&mut fastrand::Rng::with_seed(3), (16 << 20) + 5));
    let buffer = context().buffer::<u8>(data.len() + 6).unwrap();
    queue.write(&buffer.slice(3..3 + data.len()).unwrap(), &data).unwrap();
    assert!(queue.read(&buffer).unwrap() == [&[0; 3], &data[..], &[0; 3]].concat());
}

#[test]
fn mappings_are_written_back_as_their_mode_says() {
    let queue = queue();
    let buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    queue.map(&buffer, MapMode::Read).unwrap()[0] = 9;
    queue.map(&buffer, MapMode::ReadWrite).unwrap()[1] *= 10;
    let mut tail = queue.map(&buffer.slice(2..).unwrap(), MapMode::Overwrite).unwrap();
    tail[1] = 7;
    tail.unmap().unwrap().unwrap().wait().unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [1, 20, 0, 7]);
}

#[test]
fn bad_transfers_are_refused_and_change_nothing() {
    let queue = queue();
    let buffer = queue.upload(&[1u8; 16]).unwrap();
    let fill = |rect, extent| queue.fill_rect(&buffer, rect, &[2], extent);
    refused!(queue.write(&buffer, &[2; 15]), Error::LengthMismatch { from: 15, to: 16, .. });
    refused!(buffer.slice(8..17), Error::OutOfBounds { .. }, "8..17");
    refused!(buffer.slice(..=usize::MAX), Error::OutOfBounds { .. });
    refused!(buffer.slice(1..5).unwrap().cast::<u32>(), Error::Misaligned { .. }, "offset");
    refused!(buffer.slice(..6).unwrap().cast::<u32>(), Error::Misaligned { .. }, "length");
    refused!(queue.copy(&buffer.slice(..8).unwrap(), &buffer.slice(7..15).unwrap()), Error::Overlap);
    refused!(fill(Rect::packed(1), [4, 4, 1]), Error::OutOfBounds { .. });
    refused!(fill(Rect::packed(usize::MAX), [usize::MAX; 3]), Error::OutOfBounds { .. });
    refused!(fill(Rect { offset: 0, row_pitch: 3, slice_pitch: 0 }, [4, 2, 1]), Error::Pitch { .. }, "row");
    refused!(fill(Rect { offset: 0, row_pitch: 4, slice_pitch: 5 }, [2, 2, 2]), Error::Pitch { .. }, "slice");
    refused!(queue.fill_rect(&buffer, Rect::default(), &[2; 3], [4, 1, 1]), Error::Misaligned { .. });
    refused!(
        queue.write_rect_async(&buffer, Rect::default(), [2; 3], Rect::default(), [4, 1, 1]),
        Error::OutOfBounds { .. },
        "host"
    );
    refused!(queue.fill(&buffer.read_only(), 2), Error::ReadOnly);
    refused!(queue.map(&buffer.read_only(), MapMode::ReadWrite), Error::ReadOnly);
    assert_eq!(queue.read(&buffer.read_only()).unwrap(), [1; 16]);
}
