//! The language, through programs that check themselves. language/check.h says how.

use wgcl::{Grid, Queue};

use crate::{minimal_queue, queue};

/// Runs every kernel of a program on one work-item, and expects each `CHECK` to have run and held.
fn run(queue: &Queue, options: &str, source: &str) {
    let builder = queue.context().program(source).header("check.h", include_str!("language/check.h"));
    let program = builder.options(options).build().unwrap();
    let verdicts = queue.context().buffer::<u32>(source.lines().count() + 1).unwrap();
    for signature in program.signatures() {
        let kernel = program.kernel(&signature.name).unwrap();
        queue.launch(&kernel, Grid::new([1]).local([1]), (&verdicts, 0i32)).unwrap();
    }
    let verdicts = queue.read(&verdicts).unwrap();
    let checks = source.lines().zip(1..).filter(|(line, _)| line.contains("CHECK("));
    let failures = checks.filter(|&(_, number)| verdicts[number] != 1).map(|(line, number)| {
        format!("line {number} {}: {}", if verdicts[number] == 0 { "never ran" } else { "failed" }, line.trim())
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "with options `{options}`:\n{}", failures.join("\n"));
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("language/", stringify!($name), ".cl"));
            run(&queue(), "-D FOLDED", source);
            run(&queue(), "", source);
            run(&minimal_queue(), "", source);
        }
    )*};
}

programs!(arithmetic vectors aggregates initializers pointers control jumps functions);
