//! Any source must be refused with a reason, or become WGSL that is valid on the device that it was made for.

#![no_main]

use naga::valid::{self, ValidationFlags, Validator};
use wgcl_translate::{Capabilities, Diagnostics, Options, Source, Variant, build};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A panic, even one that the compiler catches, ends the process.
    let _refusal = translate(bytes);
});

fn translate(bytes: &[u8]) -> Result<(), Diagnostics> {
    let (device, allowed) = match bytes.len() % 2 {
        0 => (Capabilities::desktop(), valid::Capabilities::all()),
        _ => (Capabilities::minimal(), valid::Capabilities::default()),
    };
    // With this header, the language's tests serve as seeds.
    let header = Source::new("check.h", include_str!("../../tests/opencl_c/language/check.h"));
    let program = build(&Source::from_bytes("main.cl", bytes), &[header], &Options::default(), &device)?;
    for (index, signature) in program.signatures().iter().enumerate() {
        let variant = Variant::usual(signature, program.usage(index)?, [64, 1, 1], 1024);
        let wgsl = program.translate(index, &variant)?.wgsl;
        let module = naga::front::wgsl::parse_str(&wgsl).unwrap_or_else(|it| panic!("{}", it.emit_to_string(&wgsl)));
        let validity = Validator::new(ValidationFlags::all(), allowed).validate(&module);
        validity.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    }
    Ok(())
}
