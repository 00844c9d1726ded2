//! What the checker accepts, warns of and refuses. tests/opencl_c runs programs, to see that they mean the right thing.

use crate::{accepts, build, build_with, kernel, refuses};

#[test]
fn dialects_of_other_compilers_are_accepted() {
    let units = [
        "typedef unsigned int uint; typedef unsigned long size_t; typedef int twice; typedef int twice;;",
        "inline int f(int x) { return x; } __inline__ static int g(void); int h() { return f(1); }",
        "const int N = 4; static const float T[N] = {1}; const sampler_t s = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;",
        "int printf(constant char *, ...); float sqrt(float); float f(float x) { printf(\"%f\", x); return sqrt(x); }",
        "float clamp(float x) { return x; } float f() { return clamp(1); }",
        "__attribute__((always_inline, unknown(1, \"a\"))) int __attribute__((const)) f(int x __attribute__((unused)));",
        "__kernel_exec(64, float4) void a() {} void __kernel b(int (x), global int y[static 4], global int (*z)[2]) {}",
        "long long a(unsigned long long x, short unsigned int y, signed z) { return x + y + z; }",
        "struct S; typedef struct S S; void f(S *s); struct S { S *next; }; enum { A }; int g(int A) { return A; }",
        "void f(int typeof, int asm, int half, int $x, int größe) { typeof = asm + half + $x + gr\\u00f6\\U000000dfe; }",
        "void f(void) {} void g() { return f(); } void h(global void *p) { *p; p + 1; }",
    ];
    units.into_iter().for_each(accepts);
    let bodies = [
        "if (n) { local int inner[4]; inner[0] = 1; }",
        "static constant int t[] = {1, 2}; static const int u = 3; out[0] = t[n] + u;",
        "float4 v = 1; v = v * 0.5 + 1; float *lane = &v.y; uchar2 b = (uchar2)(1) + 1;",
        "typeof(n) m = n; __typeof__(*table + 1) x = 1; out[0] = __builtin_expect(m > x, 0);",
        "out[0] = __builtin_clz(n) + __builtin_popcount(n) + __INT_MAX__ + (__builtin_nanf(\"\") < __FLT_MAX__);",
        "goto end; end: ; last: int after_label;",
        "__attribute__((opencl_unroll_hint(2))) for (;;) break; switch (n) { case 0: __attribute__((fallthrough)); default:; }",
        "event_t e = 0; half h = 1.5h; global int *p = NULL; p = (global int *)0; p = n ? p : NULL;",
    ];
    bodies.into_iter().for_each(|body| accepts(&kernel(body)));
}

#[test]
fn doubtful_code_gets_a_warning() {
    let cases = [
        ("const global int *c = out; out = c;", "drops `const`"),
        ("out = n;", "makes a pointer of an integer"),
        ("int a[1] = {1, 2};", "too many initializers"),
        ("const x = 1;", "defaults to `int`"),
        ("#define A 1\n#define A 2", "the macro `A` is redefined"),
    ];
    for (body, warning) in cases {
        assert!(build(&kernel(body)).unwrap().log().contains(warning), "{body}");
    }
}

#[test]
fn what_opencl_c_leaves_out_is_refused_by_name() {
    let cases = [
        ("int f(int n) { return n ? f(n - 1) : 0; } kernel void k() { f(1); }", "no recursion"),
        ("void g(); void f() { g(); } void g() { f(); } kernel void k() { f(); }", "no recursion"),
        ("void f(void (*callback)(int));", "no function pointers"),
        ("typedef void F(int); void f() { F *callback; }", "no function pointers"),
        ("void f(); void g() { (void)f; }", "no function pointers"),
        ("void f(int n) { int a[n]; }", "no variable-length arrays"),
        ("struct S { int flag : 1; };", "no bit-fields"),
        ("void f(int n, ...);", "variable number of arguments"),
        ("void f() { asm volatile(\"nop\"); }", "inline assembly"),
        ("void f() { int (^block)(void); }", "blocks are not supported"),
        ("void f(__generic int *p);", "generic address space"),
        ("long double x();", "`long double` is reserved"),
        ("global int counter;", "must be in constant memory"),
        ("void f() { static int calls; }", "must be in constant memory"),
        ("typedef int byte __attribute__((mode(QI)));", "the attribute `mode`"),
        ("void f() { ({ goto out; }); out:; }", "statement expression"),
    ];
    cases.into_iter().for_each(|(text, reason)| refuses(text, reason));
}

#[test]
fn faulty_declarations() {
    let cases = [
        ("kernel int k() { return 0; }", "must return `void`"),
        ("kernel void k(int *p) {}", "must point to global, constant or local"),
        ("kernel void k(bool b) {}", "cannot take `bool`"),
        ("kernel void k(global int x) {}", "a parameter cannot be in global memory"),
        ("kernel __attribute__((reqd_work_group_size(8, 0, 1))) void k() {}", "3 positive integers"),
        ("void f() { local int x; }", "must be declared in a kernel"),
        ("void f() {} void f() {}", "defined twice"),
        ("void f(int); void f(float);", "declared with two types"),
        ("int f(int); kernel void k() { f(1); }", "`f` is declared, but not defined"),
        ("extern constant int x; kernel void k(global int *p) { *p = x; }", "declared but not defined"),
        ("constant int x;", "needs an initializer"),
        ("constant int x = 1 / 0;", "must be a constant"),
        ("constant int x = get_global_id(0);", "must be a constant"),
        ("constant int a[2] = {[2] = 1};", "outside `int[2]`"),
        ("constant int a[4] = {[2 ... 1] = 1};", "ends before it starts"),
        ("int f(a, b) int a; { return a; }", "this parameter has no type"),
        ("typedef int F(int); F f; int f(float x) { return x; }", "declared with two types"),
        ("constant int a[-1] = {};", "cannot be negative"),
        ("struct S { int a; float a; };", "two members called `a`"),
        ("struct S { struct S inner; };", "`struct S` is incomplete"),
        ("struct S { int a; }; union S *f();", "not the tag of a union"),
        ("global local int *f();", "only one address space"),
        ("short float f();", "do not make a type"),
        ("vec4 f();", "unknown type name `vec4`"),
        ("void f() {", "has no `}`"),
    ];
    cases.into_iter().for_each(|(text, reason)| refuses(text, reason));
}

#[test]
fn faulty_statements() {
    let cases = [
        ("int n;", "`n` is declared twice"),
        ("local int x = 1;", "cannot have an initializer"),
        ("table[0] = 1;", "it is in constant memory"),
        ("const int c = 1; c++;", "it is `const`"),
        ("n + 1 = 2;", "not an lvalue"),
        ("int *p = out;", "address spaces differ"),
        ("(local int *)out;", "address spaces differ"),
        ("int4 i; float4 f = i;", "use `convert_float4` or `as_float4`"),
        ("int4 i; uint4 u; i + u;", "cannot take `int4` and `uint4`"),
        ("int4 i; int2 j; i + j;", "cannot take `int4` and `int2`"),
        ("int4 i; i * 0.5f;", "cannot take `int4` and `float`"),
        ("uchar4 b; b < 300;", "cannot take `uchar4` and `int`"),
        ("int4 i; n << i;", "cannot take `int` and `int4`"),
        ("int4 i = (int4)(1, 2, 3);", "has 4 lanes, but this gives 3"),
        ("int2 i; i.z;", "no component `z`"),
        ("int4 i; i.xx = 1;", "names a lane twice"),
        ("int4 i; if (i) {}", "use `any` or `all`"),
        ("1.5f % 2;", "cannot take `float` and `int`"),
        ("out[1.f];", "an index must be an integer"),
        ("out.x;", "use `->`"),
        ("sin(1.f, 2.f);", "no matching `sin(float, float)`"),
        ("k(out);", "takes 3 arguments, but has 1"),
        ("undeclared();", "`undeclared` is not declared"),
        ("printf(n);", "must be a string literal"),
        ("break;", "inside a loop or a `switch`"),
        ("switch (n) { case 1: continue; }", "inside a loop"),
        ("switch (n) { case 1: case 0 ... 2:; }", "already has a case for 1"),
        ("switch (n) { case n:; }", "must be an integer constant"),
        ("goto nowhere;", "no label `nowhere`"),
        ("return 1;", "cannot return a value"),
        ("n = 09;", "not a valid integer constant"),
        ("n = 1f;", "not a valid integer constant"),
        ("n = 99999999999999999999;", "too large"),
        ("n = 1 @ 2;", "found `@`"),
    ];
    cases.into_iter().for_each(|(body, reason)| refuses(&kernel(body), reason));
}

#[test]
fn opencl_c_3_has_relaxed_atomics() {
    let source = "kernel void k(global atomic_int *p) { atomic_fetch_add_explicit(p, 1, memory_order_relaxed, memory_scope_work_group); }";
    assert_eq!(build_with("-cl-std=CL3.0", source).unwrap().log(), "");
}
