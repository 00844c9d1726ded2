//! A transfer's extra host memory does not grow with its size.

use wgcl::Context;

use crate::process::in_child;

const LIMIT_MIB: usize = 256;

/// A field of the kernel's account of this process, in MiB.
fn status_mib(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
}

/// The sizes are 40 and 400 MiB, and with `WGCL_TEST_EFFORT=5` 200 and 2,000 MiB.
#[test]
fn a_transfer_ten_times_the_size_stays_within_the_same_limit() {
    let report = in_child(&[], || {
        let queue = Context::best().unwrap().queue();
        let most_mib = (400 * crate::effort() as usize).min((queue.device().max_buffer_bytes() >> 20) as usize);
        // Both ends are touched beforehand, since a software device's memory is the process's too.
        let mut host = vec![1u8; most_mib << 20];
        let buffer = queue.context().buffer::<u8>(host.len()).unwrap();
        queue.fill(&buffer, 2).unwrap().wait().unwrap();
        let before = status_mib("VmRSS:");
        for mib in [most_mib / 10, most_mib] {
            let (buffer, host) = (buffer.slice(..mib << 20).unwrap(), &mut host[..mib << 20]);
            queue.write(&buffer, host).unwrap();
            host[host.len() - 1] = 3;
            queue.read_into(&buffer, host).unwrap();
            assert_eq!(host.last(), Some(&1));
            let extra = status_mib("VmHWM:") - before;
            eprintln!("writing and reading {mib} MiB took {extra} MiB more at its peak");
            assert!(extra < LIMIT_MIB);
        }
    });
    print!("{report}");
}
