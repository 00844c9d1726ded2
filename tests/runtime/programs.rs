//! Building, linking and storing programs of OpenCL C.

use wgcl::{Error, Program, ProgramKind};

use crate::{context, queue, refused};

const MAIN: &str = "#include \"helper.h\"\nkernel void answer(global int *out) { *out = helper(BASE); }";

fn answer(program: &Program) -> i32 {
    let (queue, out) = (queue(), context().buffer::<i32>(1).unwrap());
    queue.launch(&program.kernel("answer").unwrap(), 1, (&out,)).unwrap();
    queue.read(&out).unwrap()[0]
}

fn reloaded(program: &Program) -> Program {
    let again = context().load_program(&program.binary()).unwrap();
    assert_eq!(again.kind(), program.kind());
    again
}

#[test]
fn objects_and_libraries_link_before_and_after_being_stored() {
    let main = context().program(MAIN).header("helper.h", "int helper(int);").options("-D BASE=20").compile().unwrap();
    let helper = context().program("int helper(int x) { return 2 * x + 2; }").compile().unwrap();
    let library = context().link(&[&helper], "-create-library").unwrap();
    assert_eq!([main.kind(), library.kind()], [ProgramKind::Object, ProgramKind::Library]);
    refused!(main.kernel("answer"), Error::NotExecutable);
    refused!(context().link(&[&main], ""), Error::Link { .. }, "helper");

    let program = context().link(&[&reloaded(&main), &reloaded(&library)], "").unwrap();
    assert_eq!([answer(&program), answer(&reloaded(&program))], [42, 42]);
    refused!(context().link(&[&program], ""), Error::Link { .. });
}

#[test]
fn a_binary_outlives_the_files_that_it_included() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::fs::write(folder.path().join("helper.h"), "#include \"inner/first.h\"").unwrap();
    std::fs::write(folder.path().join("inner/first.h"), "#include \"helper.h\"").unwrap();
    std::fs::write(folder.path().join("inner/helper.h"), "#define helper(x) (x + 1)").unwrap();
    let options = format!("-DBASE=6 -I \"{}\"", folder.path().display());
    let binary = context().program(MAIN).options(&options).build().unwrap().binary();
    drop(folder);
    assert_eq!(answer(&context().load_program(&binary).unwrap()), 7);
}

#[test]
fn a_binary_of_version_1_opens() {
    assert_eq!(answer(&context().load_program(include_bytes!("data/version-1.binary")).unwrap()), 42);
}

#[test]
fn a_damaged_binary_is_refused() {
    let whole = context().build("kernel void f() {}").unwrap().binary();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        refused!(context().load_program(&flipped), Error::Binary { .. });
        refused!(context().load_program(&whole[..at]), Error::Binary { .. });
    }
}

#[test]
fn errors_name_their_cause() {
    let broken = context().program("kernel void f() {\n    int x = ;\n}").name("mine.cl").build();
    refused!(broken, Error::Build { .. }, "mine.cl:2:13", "^");
    refused!(context().program("").options("--frobnicate").build(), Error::Options { .. }, "--frobnicate");
    refused!(context().build("kernel void f() {}").unwrap().kernel("g"), Error::NoSuchKernel { .. }, "\"g\"", ": f");
}
