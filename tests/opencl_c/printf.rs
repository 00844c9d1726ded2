//! `printf`, whose output goes to the process's own. So each test runs itself again and reads that.

use std::process::Command;

use crate::{every_queue, kernel};

const CHILD: &str = "WGCL_TEST_PRINTING";

/// What `source` prints on each queue, run over `items`; nothing in the process that does the printing.
fn printed(test: &str, source: &str, items: usize) -> Vec<String> {
    if std::env::var_os(CHILD).is_some() {
        for queue in every_queue() {
            print!("<<");
            std::io::Write::flush(&mut std::io::stdout()).unwrap();
            queue.launch(&kernel(&queue, source), items, (1i32,)).unwrap().wait().unwrap();
            println!(">>");
        }
        return Vec::new();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--exact", &format!("printf::{test}"), "--nocapture"]).env(CHILD, "1").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let runs: Vec<String> =
        text.split("<<").skip(1).filter_map(|run| Some(run.split_once(">>")?.0.to_owned())).collect();
    assert_eq!(runs.len(), 4, "{text}{}", String::from_utf8_lossy(&output.stderr));
    runs
}

#[test]
fn conversions_are_c_s() {
    let source = r#"
        kernel void show(int one) {
            printf("%d|%5i|%-4u|%03x|%#X|%#o|%+d|%%\n", -one, 42, 7u, 10, 255, 8, one);
            printf("%hhd %hu %ld %lx %c|%-3c|\n", 255 * one, 65537, -5000000000L * one, ~0UL, 'a' + one, 'z');
            printf("%f %.2e %g %8.3f %a %F %*d\n", 1.5f * one, 12345.678, 1e-5f, -0.25f, 1.0f, INFINITY, 4, one);
            printf("%s|%.2s|%6s|é\n", one ? "yes" : "no", "cut", "right");
            printf("%v4hld %2.1v2hlf ", (int4)(1, -2, 3, 4) * one, (float2)(0.5f, 2));
            printf("%#v2hhx %v2ld\n", (uchar2)(250, 1), (long2)(-1, 2));
            if (printf("no arguments") == 0) printf(" ok");
        }"#;
    let expected = "-1|   42|7   |00a|0XFF|010|+1|%\n-1 1 -5000000000 ffffffffffffffff b|z  |\n\
                    1.500000 1.23e+04 1e-05   -0.250 0x1p+0 INF    1\nyes|cu| right|é\n\
                    1,-2,3,4 0.5,2.0 0xfa,0x1 -1,2\nno arguments ok";
    printed("conversions_are_c_s", source, 1).iter().for_each(|text| assert_eq!(text, expected));
}

#[test]
fn output_that_does_not_fit_is_cut_between_records() {
    let source = r#"kernel void flood(int one) { printf("%v16hlx\n", (int16)get_global_id(0)); }"#;
    for text in printed("output_that_does_not_fit_is_cut_between_records", source, 16_000) {
        let lines: std::collections::HashSet<&str> = text.lines().collect();
        assert!((15_000..16_000).contains(&lines.len()) && lines.len() == text.lines().count());
        assert!(lines.iter().all(|line| *line == [line.split(',').next().unwrap(); 16].join(",")));
    }
}
