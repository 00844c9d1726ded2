//! What the printed WGSL looks like, since speed depends on it; and what is refused. No device is needed.

#![cfg(feature = "opencl-c")]

use std::fmt::Write;

use naga::valid::{ValidationFlags, Validator};
use wgcl_translate::signature::{Access, ParameterKind};
use wgcl_translate::variant::{ArgumentShape, Offset, Placement, Usage};
use wgcl_translate::{Capabilities, Options, Profile, Program, Source, Variant, build};

fn program(source: &str, capabilities: &Capabilities) -> Result<Program, String> {
    build(&Source::new("test.cl", source), &[], &Options::default(), capabilities).map_err(|error| error.to_string())
}

/// The valid WGSL of the first kernel, for separate buffers and, unless it says otherwise, groups of 64.
fn translate(source: &str, capabilities: &Capabilities) -> Result<String, String> {
    let program = program(source, capabilities)?;
    let (signature, usage) = (&program.signatures()[0], program.usage(0).map_err(|error| error.to_string())?);
    let shapes = signature.parameters.iter().zip(0..).map(|(parameter, root)| match parameter.kind {
        ParameterKind::Value(_) => ArgumentShape::Value,
        _ => ArgumentShape::Buffer(Placement { root, offset: Offset::Zero }),
    });
    let variant = Variant {
        local_size: signature.required_local_size.unwrap_or([64, 1, 1]),
        ragged: false,
        offset: false,
        arguments: shapes.collect(),
        writable_roots: usage.access.iter().map(|access| access.is_some_and(Access::writes)).collect(),
    };
    let wgsl = program.translate(0, &variant).map_err(|error| error.to_string())?.wgsl;
    let module = naga::front::wgsl::parse_str(&wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    let valid = Validator::new(ValidationFlags::all(), naga::valid::Capabilities::all()).validate(&module);
    valid.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    Ok(wgsl)
}

#[track_caller]
fn assert_prints(source: &str, present: &[&str], absent: &[&str]) {
    let wgsl = translate(source, &Capabilities::desktop()).unwrap();
    present.iter().for_each(|text| assert!(wgsl.contains(text), "no `{text}` in:\n{wgsl}"));
    absent.iter().for_each(|text| assert!(!wgsl.contains(text), "`{text}` in:\n{wgsl}"));
}

#[track_caller]
fn assert_refused(source: &str, reason: &str) {
    let error = translate(source, &Capabilities::minimal()).unwrap_err();
    assert!(error.contains(reason) && error.contains("test.cl:"), "{error}");
}

#[test]
fn index_arithmetic_is_32_bit_and_casts_cost_nothing() {
    let source = "kernel void axpy(float a, global const float *x, global char *y, long offset, long stride) {
        size_t i = get_global_id(0);
        ((global float *)(y + offset))[i * stride] += a * x[i / 3];
    }";
    assert_prints(source, &["x_0: array<f32>", "y_0: array<f32>", "fma("], &["u64", "args.zero"]);
}

#[test]
fn neighbouring_accesses_become_one() {
    let source = "kernel void swap(global const float *in, global float *out) {
        size_t i = get_global_id(0);
        vstore4(vload4(i, in).wzyx, i, out);
    }";
    assert_prints(source, &["in_0: array<vec4<f32>>", "out_0: array<vec4<f32>>"], &[]);
    let source = "kernel void walk(global const float *in, global float *out, int n) {
        for (int i = 0; i < n; i += 4) *out += dot(vload4(0, in + i), (float4)(1, 2, 3, 4));
    }";
    assert_prints(source, &["in_0: array<vec4<f32>>"], &[]);
    let source = "kernel void invert(global uchar *pixels) {
        for (int channel = 0; channel < 4; channel++) pixels[4 * get_global_id(0) + channel] ^= 255;
    }";
    assert_prints(source, &["array<u32>"], &["atomic"]);
}

#[test]
fn a_buffer_that_is_only_read_gets_a_wide_and_a_narrow_view() {
    let source = "kernel void both(global const float *in, global float4 *out, int i) {
        *out = ((global float4 *)in)[i] * in[i];
    }";
    assert_prints(source, &["read> in_0: array<vec4<f32>>", "read> in_1: array<f32>"], &[]);
}

#[test]
fn small_arrays_become_values() {
    let source = "
        constant float weights[4] = {1, 3, 3, 1};
        void add(float *sums, float x) { for (int i = 0; i < 4; i++) sums[i] += weights[i] * x; }
        kernel void sums(global float *data, int n) {
            float sums[8][4] = {{0}};
            for (int k = 0; k < n; k++) for (int row = 0; row < 8; row++) add(sums[row], data[8 * k + row]);
            for (int i = 0; i < 32; i++) data[i] = sums[i / 4][i % 4];
        }";
    assert_prints(source, &["3.0f"], &["array<f32, ", "constants"]);
}

#[test]
fn loops_of_emulated_doubles_are_not_copied() {
    for (head, count) in [("_Pragma(\"unroll\")", "16"), ("", "n")] {
        let source = format!(
            "kernel void k(global const double *x, global double *sum, int n) {{
                double total = 0;
                {head} for (int i = 0; i < {count}; i++) total = sqrt(total + x[i]);
                *sum = total;
            }}"
        );
        let roots = |can| translate(&source, &can).unwrap().matches("sqrt(").count();
        assert_eq!(roots(Capabilities::minimal()), 2, "the prelude's function, and one call");
        assert!(roots(Capabilities::desktop()) > 4);
    }
}

#[test]
fn loads_start_early_where_that_is_safe() {
    let guarded = "kernel void k(global int *in, global int *out, int n) { *out = n < 9 ? FROM[n] : 0; }";
    assert_prints(&guarded.replace("FROM", "in"), &["in_0[select("], &["if "]);
    assert_prints(&guarded.replace("FROM", "((volatile global int *)out)"), &["if "], &[]);

    let tiled = "kernel void k(global int *in, global int *out, int n) {
        local int tile[64];
        for (int i = 0; i < n; i += 64) {
            tile[get_local_id(0)] = FROM[i + get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_add(out, tile[n]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }";
    let loads_before_loop = |from: &str| {
        let wgsl = translate(&tiled.replace("FROM", from), &Capabilities::desktop()).unwrap();
        wgsl.split_once("loop {").unwrap().0.matches(&format!("{from}_0[")).count()
    };
    assert_eq!(["in", "out"].map(loads_before_loop), [1, 0]);
}

#[test]
fn pooled_bytes_wait_only_where_a_work_item_may_come_back_to_them() {
    let waits = |body: &str| {
        let source = format!("kernel void k(global uchar *p, int n) {{ size_t id = get_global_id(0); {body} }}");
        translate(&source, &Capabilities::desktop()).unwrap().contains("atomicExchange")
    };
    assert!(!waits("p[id] += 1;"));
    assert!(!waits("for (size_t i = id; i < n; i += get_global_size(0)) if (i != 9) p[n + 2 * i] = i;"));
    assert!(waits("p[id] = 1; if (id < n) p[id] = 2;"));
    assert!(waits("for (int i = 0; i < n; i++) p[id + i * n] = i;"));
    assert!(waits("for (int i = 0; i < n; i++) p[id + i / 2] = i;"));
    assert!(waits("for (int i = 0; i < n; i++) p[id + i] = p[id] + i;"));
    assert!(waits("for (int i = 0; i < n; i++) vstore3((uchar3)i, 0, p + id + 2 * i);"));
    assert!(waits("for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) p[id + i] = j;"));
}

#[test]
fn only_unproved_indices_are_clamped() {
    let source = "kernel void reduce(global float *data, int far) {
        local float tile[128];
        int id = get_local_id(0);
        for (int i = id; i < 128; i += 64) tile[i] = data[i];
        #pragma unroll 1
        for (int i = 0; i < 128; i += 2) tile[i] = tile[i + 1];
        #pragma unroll 1
        for (int reach = 64; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < reach) tile[id] += tile[id + reach];
        }
        if (id >= 1) data[id] = tile[id - 1 + FAR];
    }";
    assert_prints(&source.replace("FAR", "0"), &[], &["min("]);
    assert_prints(&source.replace("FAR", "far"), &["min("], &[]);
    assert_prints(&source.replace("FAR", "66"), &["min("], &[]);
}

#[test]
fn only_loops_that_may_not_end_count_their_iterations() {
    let with = |header: &str| format!("kernel void k(global int *out, int n) {{ for ({header}) out[i] += 1; }}");
    for header in ["int i = 0; i < n; i++", "int i = n; i > 0; i--", "size_t i = get_local_id(0); i < 9999; i += 64"] {
        assert_prints(&with(header), &[], &["iterations"]);
    }
    for header in ["uint i = 0; i <= n; i++", "uint i = 0; i != n; i += 2", "int i = 0; i < 9; i += n", "int i = 0;;"] {
        assert_prints(&with(header), &["iterations"], &[]);
    }
}

#[test]
fn local_memory_is_cleared_unless_the_group_writes_it_first() {
    let is_cleared = |before: &str, after: &str| {
        let source = format!(
            "kernel __attribute__((reqd_work_group_size(8, 8, 1))) void k(global int *data, int n) {{
                local int tile[8][9];
                int x = get_local_id(0), y = get_local_id(1);
                {before} barrier(CLK_LOCAL_MEM_FENCE); data[8 * y + x] = {after}
            }}"
        );
        translate(&source, &Capabilities::desktop()).unwrap().matches("workgroupBarrier").count() == 2
    };
    assert!(!is_cleared("tile[y][x] = n;", "tile[x][y];"));
    assert!(!is_cleared("tile[y][x] = tile[y][8] = n;", "tile[n][n];"));
    assert!(!is_cleared("for (int i = 0; i < n; i++) { tile[y][x] = i;", "tile[x][y]; }"));
    assert!(is_cleared("tile[y][x] = n;", "tile[x][y + 1];"));
    assert!(is_cleared("tile[y][x] = n;", "tile[x][n];"));
    assert!(is_cleared("if (x < n) tile[y][x] = n;", "tile[x][y];"));
    assert!(is_cleared("if (x >= n) return; tile[y][x] = n;", "tile[x][y];"));
    assert!(is_cleared("for (int i = x; i < n; i++) { tile[y][x] = i;", "tile[x][y]; }"));
    assert!(is_cleared("for (int i = 0; i < n; i++) tile[y][x] = i;", "tile[x][y];"));
}

#[test]
fn any_name_is_safe_and_is_kept() {
    let source = "
        float fn(float let) { for (int i = 0; i < 40; i++) let = let * let + i; return let; }
        kernel void main(global float *args, global long *u64_add, float loop, int __a, int _, int a_0, int a) {
            local float f32[4];
            float var = f32[__a] * loop, vec4 = fn(var) + var;
            args[_ + a + a_0] = vec4 * vec4 - var;
            u64_add[a] += a_0;
        }";
    assert_prints(source, &["fn main_0", "args_0", "args.loop_0", "f32_0", "let var_0"], &[]);
    for profile in Profile::ALL {
        translate(source, &Capabilities::desktop().narrowed(profile)).unwrap();
    }
}

#[test]
fn constants_that_wgsl_rejects_are_no_error_in_code_that_never_runs() {
    let source = "constant int table[] = {1};
    kernel void k(global int *out, global float *real, global int *counts, int never) {
        int zero = 0, small[2] = {never, 2};
        if (never) { out[0] = never / zero + 1 % zero + (never << 40) + small[never] + small[5]; }
        if (never) { out[-1] = atomic_inc(counts - 1) + table[-1]; }
        if (never) { real[0] = *real / zero + 1e30f * 1e30f; }
    }";
    assert_prints(source, &[], &["/ 0"]);
}

#[test]
fn usage_follows_the_pointers() {
    let source =
        "kernel void k(global int *a, global int *b, global int *c, global int *unused, global int *both, int i) {
        local int shared[10];
        global int *sources[2] = {a, b};
        shared[i] = *sources[i];
        *c = shared[0] + (unused != 0);
        atomic_inc(both);
    }";
    let (read, write) = (Some(Access::Read), Some(Access::Write));
    let access = vec![read, read, write, None, Some(Access::ReadWrite), None];
    let expected = Usage { access, observes_groups: true, local_memory_bytes: 40, private_memory_bytes: 16 };
    assert_eq!(program(source, &Capabilities::minimal()).unwrap().usage(0).unwrap(), &expected);
}

#[test]
fn pointers_from_outside_the_launch_fail_the_build() {
    for source in [
        "struct N { global int *p; }; kernel void k(global struct N *n) { *n->p = 1; }",
        "struct N { global int *p; }; kernel void k(global struct N *n) { struct N own = *n; *own.p = 1; }",
        "kernel void k(global int *out, ulong address) { *out = *(global int *)address; }",
        "kernel void k(global long *a, int i) { *(i ? a : (global long *)a[1]) = 1; }",
        "kernel void k(ulong address) { union { ulong bits; global int *p; } u = {address}; *u.p = 1; }",
        "void set(ulong *to, ulong bits) { *to = bits; }
         kernel void fine(global int *p) { *p = 1; }
         void poke(ulong address) { global int *p; set((ulong *)&p, address); *p = 1; }
         kernel void k(ulong address) { poke(address); }",
    ] {
        let error = program(source, &Capabilities::minimal()).unwrap_err();
        assert!(error.contains("the buffer that it points into is unknown") && error.contains("test.cl:"), "{error}");
    }
}

#[test]
fn limits_are_refused_by_name() {
    assert_refused(
        "kernel void k(global int *a) { local int t[5000]; t[*a] = 1; *a = t[1]; }",
        "20000 bytes of local memory",
    );
    assert_refused("kernel void k(global int *a) { int t[1 << 20]; t[*a] = 1; *a = t[1]; }", "bytes of private memory");
    let (parameters, stores): (Vec<_>, String) =
        (0..9).map(|i| (format!("global int *p{i}"), format!("*p{i} = 1;"))).unzip();
    assert_refused(&format!("kernel void k({}) {{ {stores} }}", parameters.join(", ")), "needs 9 buffer bindings");

    let mut doubling = "void f0(global int *p) { *p = *p * 3 + 1; }".to_owned();
    for level in 1..40 {
        let _ = write!(doubling, "void f{level}(global int *p) {{ f{0}(p); f{0}(p); }}", level - 1);
    }
    assert_refused(&(doubling + "kernel void k(global int *p) { f39(p); }"), "too large");
    let mut doubling = "int f0(int x) { return x * x + 1; }".to_owned();
    for level in 1..40 {
        let _ = write!(doubling, "int f{level}(int x) {{ return f{0}(f{0}(x)); }}", level - 1);
    }
    assert_refused(&(doubling + "kernel void k(global int *p) { *p = f39(*p); }"), "too large");
}

#[test]
fn the_output_grows_in_step_with_the_source() {
    let lines = |count: usize| {
        let step = |i: usize| format!("if (x & {i}) {{ int t{i} = out[{i}]; x += t{i}; if (t{i} == 7) break; }}\n");
        let body: String = (1..=count).map(step).collect();
        let source = format!("kernel void k(global int *out, int x) {{ while (x < 99) {{ {body} }} *out = x; }}");
        translate(&source, &Capabilities::desktop()).unwrap().lines().count()
    };
    assert!(lines(500) <= 11 * lines(50));
}

/// `count` copies of `text`, each with its number for `#` and the next for `@`.
fn numbered(count: usize, text: &str) -> String {
    (0..count).map(|i| text.replace('#', &i.to_string()).replace('@', &(i + 1).to_string())).collect()
}

#[test]
fn facts_travel_backwards_through_any_number_of_variables() {
    let source = format!(
        "kernel void k(global int *a, global int *b, int n) {{
            {} p2000[n & 1] = b;
            for (int i = 0; i < n; i++) {{ {} }}
            *p0[n & 1] = 1;
        }}",
        numbered(2001, "global int *p#[2] = {0, 0};"),
        numbered(2000, "p#[i & 1] = p@[i >> 1 & 1];")
    );
    let program = program(&source, &Capabilities::desktop()).unwrap();
    assert_eq!(program.usage(0).unwrap().access, [None, Some(Access::Write), None]);

    let source = format!(
        "kernel void k(global int *a, int n) {{
            {} v2000 = get_local_id(0);
            while (v0 < n) {{ {} barrier(CLK_GLOBAL_MEM_FENCE); ++*a; }}
        }}",
        numbered(2001, "int v# = 0;"),
        numbered(2000, "v# = v@;")
    );
    let barriers = |can| translate(&source, &can).unwrap().matches("workgroupBarrier").count();
    assert!(barriers(Capabilities::desktop().narrowed(Profile::Dx12)) > barriers(Capabilities::desktop()));
}

#[test]
fn no_printed_function_is_long() {
    let each = |text: &str| numbered(3000, text);
    let [declared, changed, stored] = ["int v# = out[#];", "v# *= x;", "out[#] = v#;"].map(each);
    let wide_loop = format!("{declared} while (x--) {{ {changed} }} {stored}");
    for body in [each("if (out[#]++ == x) return;"), each("if (x == #) out[x + 1] = x * #; else ") + ";", wide_loop] {
        let source = format!("kernel void k(global int *out, int x) {{ {body} }}");
        let wgsl = translate(&source, &Capabilities::desktop()).unwrap();
        assert!(wgsl.split("\nfn ").skip(1).all(|function| function.lines().count() < 2000));
    }
}

#[test]
fn a_pointer_to_many_variables_does_not_branch_over_them() {
    let in_space = |space: &str| {
        let [declared, listed, read] = ["SPACE int v#;", "&v#,", "x += *all[x];"].map(|text| numbered(600, text));
        format!(
            "kernel void k(global int *p, int x) {{ {declared} SPACE int *all[] = {{ {listed} }}; {read} *p = x; }}"
        )
        .replace("SPACE", space)
    };
    assert_prints(&in_space("private"), &["stack_0"], &["if "]);
    assert_refused(&in_space("local"), "choices between buffers or variables");
}

/// A function `f` with this body and more, which is called too often to be inlined.
fn routine(body: &str) -> String {
    format!(
        "void f(global int *p, int *own) {{ {body} {} }}
         void often(global int *p) {{ int own[2] = {{1, 2}}; {} }}",
        "*own = *own * 33 ^ *own >> 7;".repeat(100),
        "f(p, own);".repeat(300)
    )
}

#[test]
fn a_costly_function_is_printed_once() {
    let kernel = "kernel void k(global int *p) { int a = 1, b = 2; f(p, &a); f(p, &b); often(p); }";
    let source = routine("p[*own] = 12345;") + kernel;
    for profile in Profile::ALL {
        let wgsl = translate(&source, &Capabilities::desktop().narrowed(profile)).unwrap();
        assert_eq!(wgsl.matches("12345u").count(), 1);
        assert!(!wgsl.contains("if "), "an access branches over the callers' variables:\n{wgsl}");
    }
}

#[test]
fn a_fence_in_a_routine_orders_the_accesses_around_its_calls() {
    let kernel = "kernel void k(global int *p) { p[1] = p[0]; often(p); p[2] = 1; }";
    let source = routine("mem_fence(CLK_GLOBAL_MEM_FENCE);") + kernel;
    assert_prints(&source, &["fn f_0()", "atomicExchange", "chains_0[1u] ="], &["p_0[2u]"]);
}

#[test]
fn depth_is_counted_through_calls() {
    let nested = |inner: &str| format!("{} {inner} {}", "while (p[1]--) {".repeat(40), "}".repeat(40));
    let with = |body: &str| routine(&nested("p[2]++;")) + &format!("kernel void k(global int *p) {{ {body} }}");
    assert_prints(&with("often(p);"), &["fn f_0()"], &[]);
    assert_refused(&with(&nested("often(p);")), "nests more than 72 deep");
}

#[test]
fn variables_stay_in_memory_where_every_jump_would_carry_them_all() {
    let with_cases = |count: usize| {
        let each = |text: &str| numbered(count, text);
        let [declared, cases, summed] = ["int v# = 0;", "case #: v# = out[#]; break;", "x += v#;"].map(each);
        format!("kernel void k(global int *out, int x) {{ {declared} switch (x) {{ {cases} }} {summed} *out = x; }}")
    };
    assert_prints(&with_cases(30), &[], &["array<u32, 1>"]);
    assert_prints(&with_cases(150), &["array<u32, 1>"], &[]);
}
