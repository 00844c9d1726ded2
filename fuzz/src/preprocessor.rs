//! The preprocessor must end, and not panic, on any build options (the first line) and any source (the rest).

#![no_main]

use wgcl_translate::{Capabilities, Options, Source, compile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (options, text) = text.split_once('\n').unwrap_or(("", &text));
    let options = Options::parse(options).unwrap_or_default();
    // An error in the preprocessor keeps the later stages from running.
    let source = Source::new("main.cl", "#include \"h\"\n#error the end");
    compile(&source, &[Source::new("h", text)], &options, &Capabilities::minimal()).unwrap_err();
});
