//! The image functions, against a model of the specification's formulas for formats, addressing and filtering.

use std::fmt::Write;

use fastrand::Rng;
use wgcl::half::f16;
use wgcl::translate::image::{Addressing, ChannelOrder, ChannelType, ImageFormat, ImageKind};
use wgcl::translate::signature::Scalar::{self, *};
use wgcl::{Image, ImageDescription, IntoArgument};

use crate::numbers::Number;
use crate::sweep::{NATIVE, kernel};

/// How a channel is stored, and the lanes of the colours that kernels see.
fn types(channel: ChannelType) -> (Scalar, Scalar) {
    match channel {
        ChannelType::Unorm8 => (U8, F32),
        ChannelType::Unorm16 => (U16, F32),
        ChannelType::Snorm8 => (I8, F32),
        ChannelType::Snorm16 => (I16, F32),
        ChannelType::I8 => (I8, I32),
        ChannelType::I16 => (I16, I32),
        ChannelType::I32 => (I32, I32),
        ChannelType::U8 => (U8, U32),
        ChannelType::U16 => (U16, U32),
        ChannelType::U32 => (U32, U32),
        ChannelType::F16 => (F16, F32),
        ChannelType::F32 => (F32, F32),
    }
}

fn suffix(lane: Scalar) -> &'static str {
    match lane {
        F32 => "f",
        I32 => "i",
        _ => "ui",
    }
}

fn value(ty: Scalar, bits: u64) -> f64 {
    if ty.is_float() { ty.real(bits) } else { ty.integer(bits) as f64 }
}

fn upload(kind: ImageKind, format: ImageFormat, size: [usize; 3], bytes: &[u8]) -> Image {
    Image::from_buffer(&NATIVE.upload(bytes).unwrap(), &ImageDescription::new(kind, format, size)).unwrap()
}

const SIZE: [usize; 3] = [13, 7, 1];
const PIXELS: usize = SIZE[0] * SIZE[1];

/// A kernel with an image for each channel order, that runs `statement` with IMAGE and COLOUR for each pixel of each.
fn for_each_order(access: &str, lane: Scalar, statement: &str) -> wgcl::Kernel {
    let (mut parameters, mut body) = (String::new(), String::new());
    for order in 0..ChannelOrder::ALL.len() {
        write!(parameters, "{access} image2d_t image{order}, ").unwrap();
        let colour = format!("colours[{order} * {PIXELS} + at.y * get_image_width(image{order}) + at.x]");
        body += &statement.replace("IMAGE", &format!("image{order}")).replace("COLOUR", &colour);
    }
    let at = "int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1));";
    kernel(&NATIVE, &format!("kernel void test({parameters}global {}4 *colours) {{ {at} {body} }}", lane.name()))
}

fn launch(kernel: &wgcl::Kernel, images: &[Image], colours: &wgcl::Buffer<[u32; 4]>) {
    let colours = colours.cast::<u8>().unwrap();
    let arguments: Vec<_> =
        images.iter().map(IntoArgument::into_argument).chain([(&colours).into_argument()]).collect();
    NATIVE.launch(kernel, [SIZE[0], SIZE[1]], arguments).unwrap();
}

#[test]
fn every_format_is_read() {
    let mut rng = Rng::with_seed(7);
    for channel in ChannelType::ALL {
        let (stored, lane) = types(channel);
        let channels: Vec<u64> = (0..4 * PIXELS).map(|_| stored.random(&mut rng)).collect();
        let bytes: Vec<u8> = channels.iter().flat_map(|c| c.to_le_bytes().into_iter().take(channel.bytes())).collect();
        let images = ChannelOrder::ALL.map(|order| upload(ImageKind::D2, ImageFormat { order, channel }, SIZE, &bytes));
        let colours = NATIVE.context().buffer(images.len() * PIXELS).unwrap();
        let statement = format!("COLOUR = read_image{}(IMAGE, at);", suffix(lane));
        launch(&for_each_order("read_only", lane, &statement), &images, &colours);

        let scale = if lane.is_float() && !stored.is_float() { stored.range().1 as f64 } else { 1.0 };
        for (order, colours) in ChannelOrder::ALL.into_iter().zip(NATIVE.read(&colours).unwrap().chunks(PIXELS)) {
            for (pixel, colour) in channels.chunks(order.components().len()).zip(colours) {
                let mut expected = [0.0, 0.0, 0.0, 1.0];
                for (&component, &bits) in order.components().iter().zip(pixel) {
                    expected[component] =
                        if scale == 1.0 { value(stored, bits) } else { (value(stored, bits) / scale).max(-1.0) };
                }
                let got = colour.map(|bits| value(lane, bits.into()));
                let right = |(got, expected): (f64, f64)| match scale == 1.0 || expected.abs() == 1.0 {
                    true => F64.same(got.to_bits(), expected.to_bits()),
                    false => (got - expected).abs() <= 1.5 * libm::ldexp(1.0, libm::ilogb(expected).max(-126) - 23),
                };
                assert!(got.into_iter().zip(expected).all(right), "{order:?} {channel:?}: {got:?}, not {expected:?}");
            }
        }
    }
}

#[test]
fn every_format_is_written_with_rounding_and_saturation() {
    let mut rng = Rng::with_seed(8);
    for channel in ChannelType::ALL {
        let (stored, lane) = types(channel);
        let mut random =
            |()| if lane == F32 && rng.bool() { F32.near(2.4 * rng.f64() - 1.2) } else { lane.random(&mut rng) };
        let colours: Vec<[u32; 4]> =
            (0..5 * PIXELS).map(|_| [(); 4].map(&mut random).map(|bits| bits as u32)).collect();
        let blank = [0xa5; 16 * PIXELS];
        let images = ChannelOrder::ALL.map(|order| upload(ImageKind::D2, ImageFormat { order, channel }, SIZE, &blank));
        let statement = format!("write_image{}(IMAGE, at, COLOUR);", suffix(lane));
        launch(&for_each_order("write_only", lane, &statement), &images, &NATIVE.upload(&colours).unwrap());

        let (least, greatest) = (stored.range().0 as f32, stored.range().1 as f32);
        let encode = |bits: u32| match (stored, lane) {
            (F32, _) => bits.into(),
            (F16, _) => f16::from_f32(f32::from_bits(bits)).to_bits().into(),
            (_, F32) => (f32::from_bits(bits) * greatest).clamp(least, greatest).round_ties_even() as i64 as u64,
            _ => lane.integer(bits.into()).clamp(stored.range().0, stored.range().1) as u64,
        };
        for ((order, image), colours) in ChannelOrder::ALL.into_iter().zip(&images).zip(colours.chunks(PIXELS)) {
            let given = colours.iter().flat_map(|colour| order.components().iter().map(|&component| colour[component]));
            for (bytes, given) in NATIVE.read(image.buffer()).unwrap().chunks(channel.bytes()).zip(given) {
                let got = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let right = stored.same(got, encode(given) & stored.mask());
                assert!(right, "{order:?} {channel:?}: {} became {}", lane.show(given.into()), stored.show(got));
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Sampler {
    normalized: bool,
    addressing: Addressing,
    linear: bool,
}

impl Sampler {
    fn all() -> impl Iterator<Item = Self> {
        use Addressing::*;
        let modes = [
            (false, ClampToEdge),
            (false, Clamp),
            (true, ClampToEdge),
            (true, Clamp),
            (true, Repeat),
            (true, MirroredRepeat),
        ];
        modes
            .into_iter()
            .flat_map(|(normalized, addressing)| [false, true].map(|linear| Self { normalized, addressing, linear }))
    }

    fn flags(self) -> String {
        let addressing = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"][self.addressing as usize];
        let normalized = if self.normalized { "TRUE" } else { "FALSE" };
        let filter = if self.linear { "LINEAR" } else { "NEAREST" };
        format!("CLK_NORMALIZED_COORDS_{normalized} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}")
    }

    /// The pixels along one axis that a coordinate draws on, `None` for the border, with their weights.
    fn taps(self, coordinate: f64, size: usize) -> Vec<(Option<usize>, f64)> {
        let size = size as i64;
        let u = coordinate * if self.normalized { size as f64 } else { 1.0 } - if self.linear { 0.5 } else { 0.0 };
        let (first, weight) = (u.floor() as i64, if self.linear { u - u.floor() } else { 0.0 });
        let address = |index: i64| match self.addressing {
            Addressing::Repeat => Some(index.rem_euclid(size)),
            Addressing::MirroredRepeat => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
            Addressing::Clamp => (0..size).contains(&index).then_some(index),
            _ => Some(index.clamp(0, size - 1)),
        };
        [(first, 1.0 - weight), (first + 1, weight)]
            .map(|(i, weight)| (address(i).map(|i| i as usize), weight))
            .to_vec()
    }
}

#[test]
fn every_kind_is_addressed_and_filtered() {
    // The kind, its type, its size, and which of x, y and z its coordinates are.
    let kinds = [
        (ImageKind::D1, "image1d_t", [5, 1, 1], "x"),
        (ImageKind::D1Array, "image1d_array_t", [5, 1, 3], "xz"),
        (ImageKind::D2, "image2d_t", [5, 3, 1], "xy"),
        (ImageKind::D2Array, "image2d_array_t", [5, 3, 2], "xyzw"),
        (ImageKind::D3, "image3d_t", [5, 3, 4], "xyzw"),
    ];
    let mut rng = Rng::with_seed(9);
    // Odd multiples of 1/64 are exact in every step, and never on the edge of a pixel.
    let mut coordinate = |()| ((rng.i32(-500..500) / rng.i32(1..6)) | 1) as f32 / 64.0;
    let places: Vec<[f32; 4]> = (0..200).map(|_| [(); 4].map(&mut coordinate)).collect();
    for (kind, type_name, size, swizzle) in kinds {
        let pixels: Vec<[f32; 2]> = (0..size.iter().product()).map(|_: usize| [rng.f32(), rng.f32()]).collect();
        let format = ImageFormat { order: ChannelOrder::Rg, channel: ChannelType::F32 };
        let image = upload(kind, format, size, bytemuck::cast_slice(&pixels));

        // With integer coordinates, a sampler must be unnormalized and nearest.
        let whole = Sampler::all().filter(|sampler| !sampler.normalized && !sampler.linear);
        let reads: Vec<_> =
            Sampler::all().map(|s| (s, "place")).chain(whole.map(|s| (s, "convert_int4_rtn(place)"))).collect();
        let mut body = String::from("float4 place = places[get_global_id(0)];");
        for (number, (sampler, place)) in reads.iter().enumerate() {
            let colour = format!("colours[get_global_id(0) * {} + {number}]", reads.len());
            write!(
                body,
                "{{ const sampler_t s = {}; {colour} = read_imagef(image, s, {place}.{swizzle}); }}",
                sampler.flags()
            )
            .unwrap();
        }
        let source =
            format!("kernel void test({type_name} image, global float4 *places, global float4 *colours) {{{body}}}");
        let colours = NATIVE.context().buffer::<[f32; 4]>(places.len() * reads.len()).unwrap();
        NATIVE
            .launch(&kernel(&NATIVE, &source), places.len(), (&image, &NATIVE.upload(&places).unwrap(), &colours))
            .unwrap();

        for (place, colours) in places.iter().zip(NATIVE.read(&colours).unwrap().chunks(reads.len())) {
            for (&(sampler, coordinates), got) in reads.iter().zip(colours) {
                let layer = if coordinates == "place" { place[2].round_ties_even() } else { place[2].floor() };
                let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis {
                    _ if size[axis] == 1 => vec![(Some(0), 1.0)],
                    2 if kind != ImageKind::D3 => vec![(Some((layer as usize).min(size[2] - 1)), 1.0)],
                    _ => sampler.taps(place[axis].into(), size[axis]),
                });
                let mut expected = [0.0, 0.0, 0.0, 1.0];
                for (x, y, z) in xs
                    .iter()
                    .flat_map(|x| ys.iter().map(move |y| (x, y)))
                    .flat_map(|(x, y)| zs.iter().map(move |z| (x, y, z)))
                {
                    if let (Some(i), Some(j), Some(k)) = (x.0, y.0, z.0) {
                        let pixel = pixels[i + size[0] * (j + size[1] * k)];
                        (0..2).for_each(|c| expected[c] += x.1 * y.1 * z.1 * f64::from(pixel[c]));
                    }
                }
                let right = got.iter().zip(expected).all(|(&got, expected)| (f64::from(got) - expected).abs() < 1e-6);
                assert!(right, "{kind:?} {sampler:?} {coordinates} at {place:?}: {got:?}, not {expected:?}");
            }
        }
    }
}

#[test]
fn queries_describe_the_image_and_stray_writes_are_dropped() {
    let source =
        "kernel void test(write_only image3d_t volume, image2d_array_t stack, image1d_buffer_t line, global int *out) {
        vstore4(get_image_dim(volume), 0, out);
        vstore2(get_image_dim(stack), 2, out);
        out[6] = get_image_array_size(stack);
        out[7] = get_image_channel_order(stack) == CLK_R && get_image_channel_data_type(stack) == CLK_UNSIGNED_INT8;
        out[8] = read_imageui(line, 9).x;
        write_imageui(volume, (int4)(1, 2, 3, 0), (uint4)200);
        write_imageui(volume, (int4)(2, 0, 0, 0), (uint4)201);
        write_imageui(volume, (int4)(0, -1, 1, 0), (uint4)202);
    }";
    let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::U8 };
    let mut bytes: Vec<u8> = (0..24).collect();
    let [volume, stack, line] =
        [(ImageKind::D3, [2, 3, 4]), (ImageKind::D2Array, [4, 2, 3]), (ImageKind::D1Buffer, [24, 1, 1])]
            .map(|(kind, size)| upload(kind, format, size, &bytes));
    let out = NATIVE.context().buffer::<i32>(9).unwrap();
    NATIVE.launch(&kernel(&NATIVE, source), 1, (&volume, &stack, &line, &out)).unwrap();
    assert_eq!(NATIVE.read(&out).unwrap(), [2, 3, 4, 0, 4, 2, 3, 1, 9]);
    bytes[23] = 200;
    assert_eq!(NATIVE.read(volume.buffer()).unwrap(), bytes);
}
