//! Images from the host. The tests of OpenCL C cover reading and writing them in kernels.

use wgcl::{ChannelOrder, ChannelType, Color, Error, Image, ImageDescription, ImageFormat, ImageKind, Window};

use crate::{context, queue, refused};

const GREY: ImageFormat = ImageFormat { order: ChannelOrder::R, channel: ChannelType::U8 };

fn image(kind: ImageKind, format: ImageFormat, size: [usize; 3]) -> Image {
    context().image(&ImageDescription::new(kind, format, size)).unwrap()
}

#[test]
fn windows_move_between_the_host_images_and_buffers() {
    let (queue, volume, flat) = (queue(), image(ImageKind::D3, GREY, [3, 3, 3]), image(ImageKind::D2, GREY, [3, 2, 1]));
    queue.write_image(&volume, volume.whole(), &(0..27).collect::<Vec<u8>>()).unwrap();
    let corner = Window { origin: [1, 1, 1], size: [2, 2, 2] };
    assert_eq!(queue.read_image::<u8>(&volume, corner).unwrap(), [13, 14, 16, 17, 22, 23, 25, 26]);

    queue.copy_image(&volume, Window { origin: [0, 1, 2], size: [2, 2, 1] }, &flat, [1, 0, 0]).unwrap();
    assert_eq!(queue.read(flat.buffer()).unwrap(), [0, 21, 22, 0, 24, 25]);

    let buffer = context().buffer::<u8>(8).unwrap();
    queue.copy_image_to_buffer(&volume, corner, &buffer).unwrap();
    queue.copy_buffer_to_image(&buffer, &flat, flat.whole()).unwrap();
    assert_eq!(queue.read(flat.buffer()).unwrap(), [13, 14, 16, 17, 22, 23]);
}

#[test]
fn an_image_over_a_buffer_keeps_to_its_pitch() {
    let queue = queue();
    let buffer = queue.upload(&[1u8; 8]).unwrap();
    let description = ImageDescription { row_pitch: 5, ..ImageDescription::new(ImageKind::D2, GREY, [2, 2, 1]) };
    let image = Image::from_buffer(&buffer, &description).unwrap();
    queue.fill_image(&image, image.whole(), Color::Unsigned([300, 0, 0, 0])).unwrap();
    assert_eq!(queue.read(&buffer).unwrap(), [255, 255, 1, 1, 1, 255, 255, 1]);
}

#[test]
fn fill_colours_are_ordered_rounded_and_saturated() {
    use {ChannelOrder::*, ChannelType::*};
    let cases: [(_, _, _, &[u8]); 6] = [
        (Bgra, Unorm8, Color::Float([2.0, 0.5, -1.0, f32::NAN]), &[0, 128, 255, 0]),
        (Rg, Snorm16, Color::Float([-2.0, 1.0, 0.0, 0.0]), &[0x01, 0x80, 0xff, 0x7f]),
        (A, F16, Color::Float([0.0, 0.0, 0.0, 1.5]), &[0x00, 0x3e]),
        (R, F32, Color::Float([-2.0; 4]), &[0, 0, 0, 0xc0]),
        (Rgba, I8, Color::Signed([-200, 200, -1, 5]), &[0x80, 0x7f, 0xff, 5]),
        (R, U32, Color::Unsigned([u32::MAX; 4]), &[0xff; 4]),
    ];
    for (order, channel, color, pixel) in cases {
        let (queue, image) = (queue(), image(ImageKind::D1, ImageFormat { order, channel }, [3, 1, 1]));
        queue.fill_image(&image, image.whole(), color).unwrap();
        assert_eq!(queue.read(image.buffer()).unwrap(), pixel.repeat(3), "{order:?} {channel:?}");
    }
}

#[test]
fn bad_images_and_windows_are_refused() {
    let (queue, flat) = (queue(), image(ImageKind::D2, GREY, [4, 4, 1]));
    let make = |kind, size| context().image(&ImageDescription::new(kind, GREY, size));
    refused!(make(ImageKind::D2, [4, 0, 1]), Error::ImageSize { .. }, "height");
    refused!(make(ImageKind::D2, [4, 4, 2]), Error::ImageSize { .. }, "depth");
    refused!(make(ImageKind::D2Array, [16_384, 16_384, 2048]), Error::TooLarge { .. });
    refused!(Image::from_buffer(&context().buffer(15).unwrap(), flat.description()), Error::OutOfBounds { .. });
    refused!(queue.read_image::<u8>(&flat, Window { origin: [3, 0, 0], size: [2, 1, 1] }), Error::OutOfBounds { .. });
    refused!(queue.write_image(&flat, flat.whole(), &[0u8; 17]), Error::LengthMismatch { .. });
    refused!(queue.fill_image(&flat, flat.whole(), Color::Float([0.0; 4])), Error::ImageFormat { .. });
    let other = image(ImageKind::D2, ImageFormat { channel: ChannelType::I8, ..GREY }, [4, 4, 1]);
    refused!(queue.copy_image(&flat, flat.whole(), &other, [0; 3]), Error::ImageFormat { .. });
}
