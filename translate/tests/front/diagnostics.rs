//! What a build log says.

use wgcl_translate::{Capabilities, Options, Source};

use crate::{build, build_with, kernel};

fn log(text: &str) -> String {
    build(text).unwrap_err().to_string()
}

#[test]
fn an_error_has_its_file_line_and_caret() {
    let expected = "\
error: `y` is not declared
  --> test.cl:2:14
  |
2 | out[0] = n + y;
  |              ^";
    assert_eq!(log(&kernel("out[0] = n + y;")), expected);
}

#[test]
fn an_error_in_a_macro_shows_the_way_there() {
    let expected = "\
error: `int` has no member `x`
  --> test.cl:4:10
  |
1 | #define INNER(v) v.x
  |                    - in the expansion of `INNER`
2 | #define OUTER(v) (1 + INNER(v))
  |                       ----- in the expansion of `OUTER`
3 | kernel void k(global int *out, constant float *table, int n) {
4 | out[0] = OUTER(n);
  |          ^^^^^";
    assert_eq!(
        log(&format!("#define INNER(v) v.x\n#define OUTER(v) (1 + INNER(v))\n{}", kernel("out[0] = OUTER(n);"))),
        expected
    );
}

#[test]
fn errors_come_several_at_a_time_and_once_each() {
    let source = "Missing helper(int x) { return x; }
        struct S { int a : 3; } s;
        kernel void k(global int *out) {
            int a = 1
            int b = (2 +;
            for (int i = 0; i < ; i++) { out[i] = 0; }
            int c = unknown, d = 1;
            out[a] = b + c + d + helper(1);
            out = 1.5f;
        }";
    let log = log(source);
    let lines: Vec<&str> = log.lines().filter_map(|line| line.split("test.cl:").nth(1)?.split(':').next()).collect();
    assert_eq!(lines, ["1", "2", "4", "5", "6", "7", "9"], "{log}");
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let log = log(&kernel(&"out[0] = missing;\n".repeat(1000)));
    assert_eq!(log.matches("error: ").count(), 20);
    assert!(log.ends_with("stopped after 20 errors"));
}

#[test]
fn a_very_long_line_is_not_quoted() {
    assert_eq!(log(&kernel(&format!("{}y;", "n++;".repeat(1000)))), "test.cl:2:4001: error: `y` is not declared");
}

#[test]
fn a_line_directive_changes_the_line_reported() {
    assert!(log(&format!("#line 70\n{}", kernel("y;"))).contains("test.cl:71:1"));
    assert!(log("# 0\n#error at zero").contains("#error at zero"));
}

#[test]
fn warnings_can_be_hidden_or_made_errors() {
    let source = kernel("global float *p = out;");
    let warning = "converting `global int *` to `global float *` changes the type pointed to";
    assert!(build(&source).unwrap().log().starts_with(&format!("warning: {warning}")));
    assert_eq!(build_with("-w", &source).unwrap().log(), "");
    assert!(build_with("-Werror", &source).unwrap_err().log().starts_with(&format!("error: {warning}")));
}

#[test]
fn the_log_names_the_lines_that_use_emulated_double() {
    let source = Source::new(
        "test.cl",
        kernel("out[0] = n * (float)(1.0 / 3);\nout[1] = table[n] * 0.1;\nout[2] = sqrt((double)n);"),
    );
    let log = |capabilities| {
        wgcl_translate::build(&source, &[], &Options::default(), &capabilities).unwrap().log().to_owned()
    };
    assert_eq!(
        log(Capabilities::minimal()),
        "note: this device emulates `double`, slowly; it is used at test.cl:3, test.cl:4\n"
    );
    assert_eq!(log(Capabilities::desktop()), "");
}
