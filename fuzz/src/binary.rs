//! Any bytes must be refused as a program binary, or give a program whose own binary opens as the same program.

#![no_main]

use std::sync::LazyLock;

use wgcl::Context;

/// Where a binary's checksum lies. It covers all that follows.
const CHECKSUM: std::ops::Range<usize> = 12..16;

static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::best().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _refusal = CONTEXT.load_program(bytes);

    // No mutation gets past the checksum by itself.
    let Some(contents) = bytes.get(CHECKSUM.end..) else { return };
    let mended = [&bytes[..CHECKSUM.start], &crc32fast::hash(contents).to_le_bytes(), contents].concat();
    if let Ok(program) = CONTEXT.load_program(&mended) {
        assert_eq!(CONTEXT.load_program(&program.binary()).unwrap().signatures(), program.signatures());
    }
});
