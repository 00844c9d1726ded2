//! Separate compilation.

use wgcl_translate::signature::Access;
use wgcl_translate::{Capabilities, Diagnostics, Options, Program, Source, compile, link};

fn linked(texts: &[&str]) -> Result<Program, Diagnostics> {
    let object = |(number, text): (usize, &&str)| {
        compile(&Source::new(format!("{number}.cl"), *text), &[], &Options::default(), &Capabilities::desktop())
            .unwrap()
    };
    link(&texts.iter().enumerate().map(object).collect::<Vec<_>>())
}

#[test]
fn units_share_what_is_not_static() {
    let header = "inline int both(int x) { return x; } constant int TABLE[] = {1, 2};";
    let first = "extern constant int SCALE; void put(global int *, int); static void own(global int *p) { *p += 1; }
        kernel void a(global int *p, global int *q) { put(p, both(SCALE)); own(q); }";
    let second = "constant int SCALE = 3; static void own(global int *p) {}
        void put(global int *p, int x) { *p = TABLE[x & 1]; } kernel void b(global int *p) { own(p); }";
    let program = linked(&[&format!("{header}{first}"), &format!("{header}{second}")]).unwrap();
    assert_eq!(program.signatures().iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(program.usage(0).unwrap().access, [Some(Access::Write), Some(Access::ReadWrite)]);
    assert_eq!(program.usage(1).unwrap().access, [None]);
    assert!(program.usage(2).unwrap_err().log().contains("no kernel number 2"));
}

#[test]
fn faults_between_units_name_their_files() {
    let cases: [(&[&str], &[&str]); 5] = [
        (&["void f() {}", "void f() {}"], &["`f` is defined twice", "0.cl:1:6", "1.cl:1:6"]),
        (&["constant int x = 1;", "constant int x = 2;"], &["`x` is defined twice"]),
        (&["static void f() {}", "void f(); kernel void k() { f(); }"], &["not defined", "1.cl:1:29"]),
        (&["void f(float x) {}", "void f(int); kernel void k() { f(1); }"], &["defined with another", "0.cl", "1.cl"]),
        (&["void g(); kernel void k() { g(); }", "kernel void k(); void g() { k(); }"], &["no recursion"]),
    ];
    for (texts, expected) in cases {
        let errors = linked(texts).unwrap_err();
        assert!(expected.iter().all(|part| errors.log().contains(part)), "{errors}");
    }
}
