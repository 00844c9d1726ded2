//! Sources as editors save them, and included files.

use std::fs;

use wgcl_translate::{Capabilities, Object, Options, Source, compile, link};

use crate::build;

const CLEAN: &str = "// Size\n#define SIZE \\\n    8\n/* note */\nkernel __attribute__((reqd_work_group_size(SIZE, 1, 1)))\nvoid k() {}\n#if 1\n#endif\n";

fn compiled(source: &Source, headers: &[Source], options: &str) -> Object {
    compile(source, headers, &Options::parse(options).unwrap(), &Capabilities::desktop()).unwrap()
}

#[test]
fn any_way_of_saving_builds_like_the_clean_source() {
    let latin_1 = [b"// Gr\xf6\xdfe \xa9\n/* \xff*/".as_slice(), CLEAN.as_bytes()].concat();
    let variants = [
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{}", &CLEAN[8..]).into_bytes(),
        CLEAN.trim_end().into(),
        format!("{CLEAN}// no newline \\").into_bytes(),
        format!("{CLEAN}\0").into_bytes(),
        CLEAN.replace('\\', "\\ \t").into_bytes(),
        CLEAN.replace("void ", "void\u{a0}\x0c").into_bytes(),
        latin_1,
    ];
    let clean = build(CLEAN).unwrap();
    assert_eq!(clean.signatures()[0].required_local_size, Some([8, 1, 1]));
    let directory = tempfile::tempdir().unwrap();
    for bytes in variants {
        let path = directory.path().join("saved.h");
        fs::write(&path, &bytes).unwrap();
        let includer = Source::new("main.cl", format!("#include \"{}\"", path.display()));
        for source in [Source::from_bytes("saved.cl", &bytes), includer] {
            let program = link(&[compiled(&source, &[], "")]).unwrap();
            assert_eq!((program.signatures(), program.log()), (clean.signatures(), ""), "{bytes:?}");
        }
    }
}

#[test]
fn positions_survive_crlf_and_spliced_lines() {
    let errors = build("\u{feff}#define A \\\r\n 1\r\nconstant int é = A + \\\r\n  y;\r\n").unwrap_err();
    assert!(errors.log().contains("test.cl:4:3"), "{errors}");
}

#[test]
fn includes_are_found_and_kept_for_a_build_with_no_disk() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().join("with space");
    let files = [
        ("a/first.h", "#pragma once\n#include \"common.h\"\nconstant int once = A;"),
        ("a/common.h", "#define A 1"),
        ("b/second.h", "#include \"common.h\"\n#include \"../a/first.h\""),
        ("b/common.h", "#define B 2"),
        ("given.h", "#error the given header comes first"),
    ];
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    let text = "#include <a/first.h>\n#define NAME \"b/second.h\"\n#include NAME\n#include \"./given.h\"
        _Static_assert(A + B + C == 6, \"\");";
    let (source, options) = (Source::new("main.cl", text), format!("-I \"{}\"", root.display()));
    let object = compiled(&source, &[Source::new("given.h", "#define C 3")], &options);
    assert_eq!(object.included().len(), 5);
    directory.close().unwrap();
    assert_eq!(compiled(&source, object.included(), &options).included(), object.included());
}

#[test]
fn an_error_in_a_header_names_the_header() {
    let (source, header) = (Source::new("main.cl", "#include \"h.h\""), Source::new("h.h", "\nint 3;"));
    let errors = compile(&source, &[header], &Options::default(), &Capabilities::minimal()).unwrap_err();
    assert!(errors.log().contains("h.h:2:5"), "{errors}");
}
