//! Sources near and past the stated limits.

use wgcl_translate::{Capabilities, Options, Source};

use crate::{accepts, build, kernel, refuses};

/// A statement with `depth` levels of each construct that can hold itself.
fn nestings(depth: usize) -> Vec<String> {
    let shapes = [
        ("n = ", "(", "n", ")", ";"),
        ("n = ", "- ", "n", "", ";"),
        ("n = ", "(int)", "n", "", ";"),
        ("n = ", "out[", "n", "]", ";"),
        ("n = ", "abs(", "n", ")", ";"),
        ("n = ", "sizeof ", "n", "", ";"),
        ("n = ", "n ? out[0] : ", "n", "", ";"),
        ("", "n = ", "1", "", ";"),
        ("", "{", "", "}", ""),
        ("", "if (n) ", "n++", "", ";"),
        ("", "while (n) ", "n++", "", ";"),
        ("int x = ", "{", "1", "}", ";"),
        ("int ", "(", "x", ")", ";"),
        ("int ", "*", "x", "", ";"),
        ("int x", "[1]", "", "", ";"),
        ("", "struct { ", "int x;", "} x;", ""),
        ("#define F(x) x\nn = ", "F(", "1", ")", ";"),
    ];
    let nested = |(start, open, middle, close, end): (&str, &str, &str, &str, &str)| {
        kernel(&[start, &open.repeat(depth), middle, &close.repeat(depth), end].concat())
    };
    shapes.into_iter().map(nested).collect()
}

#[test]
fn deep_nesting_builds_on_a_small_stack() {
    let builds = || nestings(1000).iter().for_each(|source| accepts(source));
    std::thread::Builder::new().stack_size(64 << 10).spawn(builds).unwrap().join().unwrap();
}

#[test]
fn deeper_nesting_is_refused() {
    nestings(1100).iter().for_each(|source| refuses(source, "deeper than the limit of 1024"));
}

#[test]
fn chains() {
    accepts(&kernel(&format!("out[0] = n{};", " + n".repeat(9000))));
    accepts(&kernel(&format!("int2 v = n; out[0] = (v{}).x;", ".yx".repeat(9000))));
    accepts(&kernel(&format!("if (n) n++; {}", "else if (n == 1) n++;".repeat(5000))));
    accepts(&kernel(&format!("n++{};", ", n++".repeat(20_000))));
    refuses(&kernel(&format!("out[0] = n{};", " + n".repeat(11_000))), "limit of 10000 operators");
    let calls: String = (1..2000).map(|n| format!("void f{n}() {{ f{}(); }}", n - 1)).collect();
    refuses(&format!("void f0() {{}} {calls} kernel void k() {{ f1999(); }}"), "calls are nested deeper");
}

#[test]
fn exponential_growth_is_refused() {
    let doubling = |line: fn(usize, usize) -> String| (1..64).map(|n| line(n, n - 1)).collect::<String>();
    let copies = doubling(|n, before| format!("#define A{n}(x) A{before}(x x)\n"));
    refuses(&format!("#define A0(x)\n{copies}A63(1)"), "limit of 8388608 tokens");
    let pastes = doubling(|n, before| format!("#define A{n}(x) A{before}(x ## x)\n"));
    refuses(&format!("{pastes}A63(x)"), "limit of 8388608 tokens");
    let structs = doubling(|n, before| format!("typedef struct {{ S{before} a, b; }} S{n};\n"));
    let errors = build(&format!("typedef int S0; {structs}")).unwrap_err();
    assert!(errors.log().contains("larger than the limit of 1024 MiB"), "{errors}");
}

#[test]
fn sizes() {
    refuses(&" ".repeat(33 << 20), "limit of 32 MiB");
    refuses("constant char big[100 << 20] = {0};", "limit of 64 MiB");
    refuses(&kernel("int a[1ul << 62][4];"), "larger than the limit");
    refuses(&kernel("int a[] = {[2000000000] = 1};"), "larger than the limit");
    refuses("constant char a[][2000] = {[0 ... 1999][0 ... 1999] = 1};", "limit of 1048576 elements");
    let header = [Source::new("self.h", "#include \"self.h\"")];
    let errors = wgcl_translate::build(&header[0], &header, &Options::default(), &Capabilities::minimal()).unwrap_err();
    assert!(errors.log().contains("deeper than the limit of 200"), "{errors}");
}
