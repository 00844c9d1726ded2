//! Blurs a PNG picture through a sampler, and draws the commands' times as a timeline.
//!
//! usage: image_filter [INPUT.png [OUTPUT.png [TIMELINE.svg]]]
//! With no input it blurs a pattern of its own. Outputs go to the temporary folder unless they are named.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use wgcl::{Context, ImageDescription, ImageFormat, Profiler};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BLUR: &str = "
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// A sample at a corner of a pixel is the mean of four pixels, so its four corners weigh nine by (1 2 1) (1 2 1) / 16.
kernel void blur(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int corner = 0; corner < 4; corner++)
        sum += read_imagef(from, smooth, convert_float2(at + (int2)(corner % 2, corner / 2)));
    write_imagef(to, at, sum / 4.0f);
}";

struct Picture {
    size: [usize; 2],
    pixels: Vec<[u8; 4]>,
}

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let pattern = || Vec::from_iter((0..256 * 256).map(|at| [at as u8 & 0xe0, (at >> 8) as u8 & 0xe0, 128, 255]));
    let input = paths.next().map_or_else(|| Ok(Picture { size: [256; 2], pixels: pattern() }), |path| load(&path))?;
    let [output, timeline] =
        ["blurred.png", "timeline.svg"].map(|it| paths.next().unwrap_or(std::env::temp_dir().join(it)));

    let context = Context::best()?;
    let (queue, profiler) = (context.queue(), Profiler::start(&context));
    let description = ImageDescription::d2(ImageFormat::RGBA8, input.size);
    let (from, to) = (context.image(&description)?, context.image(&description)?);
    queue.write_image(&from, from.whole(), &input.pixels)?;
    queue.launch(&context.build(BLUR)?.kernel("blur")?, input.size, (&from, &to))?;
    let blurred = Picture { size: input.size, pixels: queue.read_image(&to, to.whole())? };

    check(&input, &blurred);
    save(&blurred, &output)?;
    fs::write(&timeline, profiler.trace().to_svg())?;
    println!("wrote {} and {}", output.display(), timeline.display());
    Ok(())
}

/// Blurs the red of some pixels on the CPU.
fn check(input: &Picture, blurred: &Picture) {
    let [width, height] = input.size;
    let around = |at: usize, len: usize| [at.saturating_sub(1), at, at, (at + 1).min(len - 1)];
    for at in (0..width * height).step_by(97) {
        let rows =
            around(at / width, height).map(|y| around(at % width, width).map(|x| input.pixels[y * width + x][0]));
        let expected = rows.as_flattened().iter().map(|&red| f32::from(red)).sum::<f32>() / 16.0;
        assert!((f32::from(blurred.pixels[at][0]) - expected).abs() < 1.0, "pixel {at} is wrong");
    }
}

fn load(path: &Path) -> Result<Picture> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or("the picture is too large")?];
    let frame = reader.next_frame(&mut bytes)?;
    let pixels = bytes[..frame.buffer_size()].chunks(frame.color_type.samples()).map(|pixel| match *pixel {
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
    });
    Ok(Picture { size: [frame.width as usize, frame.height as usize], pixels: pixels.collect() })
}

fn save(picture: &Picture, path: &Path) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, picture.size[0] as u32, picture.size[1] as u32);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(picture.pixels.as_flattened())?)
}
