//! The preprocessor. The expected expansions are what GCC's gives.

use wgcl_translate::{Options, OptionsError};

use crate::{accepts, build, build_with, refuses};

/// What `text` expands to after `definitions`, read from the message of a failed assertion.
fn expansion(definitions: &str, text: &str) -> String {
    let quote = "#define QUOTE_(...) #__VA_ARGS__\n#define QUOTE(...) QUOTE_(__VA_ARGS__)";
    let errors = build(&format!("{definitions}\n{quote}\n_Static_assert(0, QUOTE({text}));")).unwrap_err();
    let message = errors.log().lines().find_map(|line| line.split_once("this static assertion fails: "));
    message.unwrap_or_else(|| panic!("{errors}")).1.to_owned()
}

#[test]
fn macros_are_rescanned_but_never_recurse() {
    let cases = [
        ("#define a a + b\n#define b a * 2", "a; b", "a + a * 2; a + b * 2"),
        ("#define f(x) x f\n", "f(1)(2)", "1 f(2)"),
        ("#define f(x) x * g\n#define g(x) f(x)", "f(2)(9)", "2 * 9 * g"),
        ("#define id(x) x\n#define self id(self)", "id(self) id(id)(1)", "self id(1)"),
        ("#define twice(x) x x\n#define call twice", "call (a) call", "a a twice"),
        ("#define apply(m, args) m args\n#define sum(a, b) a+b", "apply(sum, (1, (2, 3)))", "1+(2, 3)"),
        (
            "#define nothing()\n#define later(m) m nothing()\n#define one() 1\n#define scan(x) x",
            "scan(later(one)())",
            "1",
        ),
        ("#define object (x) x", "object", "(x) x"),
        ("#define int long\n#undef gone\n#define gone 1\n#undef gone", "int gone", "long gone"),
    ];
    for (definitions, text, expected) in cases {
        assert_eq!(expansion(definitions, text), expected, "{definitions}");
    }
}

#[test]
fn operands_of_hash_and_paste_are_not_expanded() {
    let definitions = "#define N 4
        #define cat(a, b) a ## b
        #define xcat(a, b) cat(a, b)
        #define three(a, b, c) [a ## b ## c]
        #define str(x) #x
        #define float4 yes";
    assert_eq!(expansion(definitions, "cat(float, N) xcat(float, N) cat(<, <=) cat(1., 5f)"), "floatN yes <<= 1.5f");
    assert_eq!(expansion(definitions, "three(1,,3) three(,,) three(,2,) three(a b,c d,e)"), "[13] [] [2] [a bc de]");
    assert_eq!(expansion(definitions, r#"str(N) str( a  /**/ "b\n" '"' ) str()"#), r#""N" "a \"b\\n\" '\"'" """#);
}

#[test]
fn variadic_macros() {
    let definitions = "#define all(...) {__VA_ARGS__}
        #define rest(first, others...) others
        #define gnu(f, ...) g(f, ## __VA_ARGS__)
        #define third(a, b, c, ...) c
        #define count(...) third(__VA_ARGS__, 2, 1)";
    assert_eq!(expansion(definitions, "all() all(1, (2, 3)) rest(1, 2, 3) [rest(1)]"), "{} {1, (2, 3)} 2, 3 []");
    assert_eq!(expansion(definitions, "gnu(1) gnu(1, 2) count(x) count(x, y)"), "g(1) g(1, 2) 1 2");
}

#[test]
fn positions_and_counters() {
    assert_eq!(expansion("#define HERE __LINE__\n\n", "HERE __FILE__ __COUNTER__ __COUNTER__"), "6 \"test.cl\" 0 1");
    assert_eq!(expansion("#line 100 \"other.cl\"", "__LINE__ __FILE__"), "102 \"other.cl\"");
    assert_eq!(
        expansion("#def\\\nine A 1\\\n2 // still \\\n a comment\n??=define B ??( ??)", "A B __LINE__"),
        "12 [ ] 8"
    );
}

#[test]
fn conditions_use_64_bits() {
    let truths = [
        "1 << 40 > 0xffffffff && -1 < 0 && -1 > 0u && ~0u == 0xffffffffffffffff && 0x80000000 > -1",
        "(1 ? -1 : 0u) > 0 && -7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1u == -4 && 'a' == 97 && 1 < 2u > -1",
        "defined ONE && defined(ONE) && !defined TWO && UNKNOWN == 0 && ADD(ONE, 1) == 2 && HAS_ONE",
        "(1 || 1 / 0) && !(0 && 1 % 0) && (1 ? 1 : 1 / 0) && true && !false && !int",
        "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__",
        "defined __FILE__ && !__has_include(\"missing.h\") && __OPENCL_C_VERSION__ >= CL_VERSION_1_2 && INT_MIN < 0",
    ];
    for truth in truths {
        let macros = "#define ONE 1\n#define ADD(a, b) a + b\n#define HAS_ONE defined(ONE)";
        accepts(&format!("{macros}\n#if {truth}\n#else\n#error no\n#endif\n#if !({truth})\n#error no\n#endif"));
    }
}

#[test]
fn skipped_groups_may_hold_anything() {
    let groups = "#if 0\n it's \"not C @\n#bogus\n#if 1 +\n#else\n#error no\n#endif
        #elif 1\n#define A taken\n#elif 1 / 0\n#error no\n#else\n#error no\n#endif // A\n#\n";
    assert_eq!(expansion(groups, "A"), "taken");
    assert_eq!(expansion("#define id(x) x", "id(\n#ifdef id\na\n#else\nb\n#endif\n)"), "a");
}

#[test]
fn macros_can_be_saved_and_restored() {
    let [push, pop] = ["push", "pop"].map(|verb| format!("#pragma {verb}_macro(\"A\")\n"));
    assert_eq!(expansion(&format!("#define A 1\n{push}#undef A\n#define A 2\n{pop}{pop}"), "A"), "1");
    assert_eq!(expansion(&format!("{push}#define A 2\n{pop}"), "A"), "A");
}

#[test]
fn unknown_pragmas_are_ignored() {
    accepts("#pragma vendor it's odd\n#define P(x) _Pragma(#x)\nP(omp \"simd\") constant int P(x) x = 1;");
    accepts("#pragma OPENCL EXTENSION all : disable\n#pragma OPENCL FP_CONTRACT ON");
    assert!(
        build("#pragma OPENCL EXTENSION cl_amd_fp64 : enable")
            .unwrap()
            .log()
            .contains("`cl_amd_fp64` is not supported")
    );
}

#[test]
fn faulty_directives() {
    let cases = [
        ("#error out of  luck", "#error out of luck"),
        ("#bogus", "unknown directive `#bogus`"),
        ("#if 1", "no `#endif`"),
        ("#endif", "`#endif` without `#if`"),
        ("#if 1\n#else\n#else\n#endif", "`#else` after `#else`"),
        ("#if\n#endif", "expected an expression"),
        ("#if 1 2\n#endif", "expected an operator"),
        ("#if 1.5\n#endif", "only integer arithmetic"),
        ("#if 1 / 0\n#endif", "division by zero"),
        ("#if defined(\n#endif", "have no `)`"),
        ("#define 3", "the name of a macro"),
        ("#define f(a, a)", "named twice"),
        ("#define f(a b)", "separated by commas"),
        ("#define f(a) #b", "followed by a macro parameter"),
        ("#define f ## a", "a token on each side"),
        ("#define f(a, b)\nf(1)", "takes 2 arguments, but has 1"),
        ("#define f(a)\nf((1)", "have no `)`"),
        ("#include \"missing.h\"", "cannot find the file `missing.h`"),
        ("#include 3", "expected a file name"),
        ("#pragma pack(3)", "`#pragma pack`"),
        ("/* open", "never closed"),
    ];
    cases.into_iter().for_each(|(text, reason)| refuses(text, reason));
}

#[test]
fn options_define_macros() {
    let options = r#"-DA -D B=2 -D C='1 + 2' -DF(x)=x*2 -D GONE -UGONE -DE= -DS=\"ab\" -DL='x' -cl-fast-relaxed-math"#;
    let checks = "#if !(A == 1 && B == 2 && C == 3 && F(2) == 4 && E L == 'x' && __FAST_RELAXED_MATH__) || defined GONE
        #error no\n#endif\n_Static_assert(sizeof S == 3, \"\");";
    build_with(options, checks).unwrap();
    build_with("-cl-single-precision-constant", "_Static_assert(sizeof 1.0 == 4, \"\");").unwrap();
    let features = "#if __OPENCL_C_VERSION__ != 300 || !__opencl_c_fp64 || defined __opencl_c_pipes\n#error no\n#endif";
    build_with("-cl-std=CL3.0", features).unwrap();
    build(features).unwrap_err();

    assert_eq!(Options::parse("-cl-bogus"), Err(OptionsError::Unknown("-cl-bogus".into())));
    assert_eq!(Options::parse("-w -I"), Err(OptionsError::MissingValue("-I".into())));
    assert_eq!(Options::parse("-cl-std=CL2.0"), Err(OptionsError::Standard("CL2.0".into())));
    assert_eq!(Options::parse("-D \"A"), Err(OptionsError::Quotation));
}
