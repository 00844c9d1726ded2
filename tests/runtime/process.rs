//! What concerns a whole process: its environment, its counts of live objects, and its exit.
//!
//! Each test runs itself again as a child process, alone.

use std::process::Command;

use wgcl::{Context, Device, Error, LiveObjects, Profile, live_objects};

use crate::{refused, scale_kernel};

/// Runs `body` in a child process with these variables set, and returns what it wrote to standard error.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> String {
    const MARK: &str = "WGCL_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        body();
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--nocapture"]).env(MARK, "1").envs(variables.iter().copied());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() && stdout.contains("running 1 test"), "{}\n{stdout}{stderr}", output.status);
    stderr
}

#[test]
fn with_no_adapter_the_error_says_what_to_install() {
    in_child(&[("WGPU_BACKEND", "noop")], || refused!(Context::best(), Error::NoAdapter, "mesa-vulkan-drivers"));
}

#[test]
fn an_unknown_profile_is_refused() {
    in_child(&[("WGCL_PROFILE", "amiga")], || {
        refused!(Context::best(), Error::Environment { .. }, "WGCL_PROFILE", "amiga")
    });
}

#[test]
fn an_unknown_device_is_refused() {
    in_child(&[("WGCL_DEVICE", "abacus")], || refused!(Context::best(), Error::NoSuchDevice { .. }, "abacus"));
}

#[test]
fn the_environment_picks_and_narrows_a_device() {
    in_child(&[("WGCL_DEVICE", "0"), ("WGCL_PROFILE", "dx12")], || {
        let devices = Device::all().unwrap();
        assert_eq!(devices.iter().map(Device::profile).collect::<Vec<_>>(), [Some(Profile::Dx12)]);
    });
}

#[test]
fn objects_are_counted_and_may_be_dropped_in_any_order() {
    let stderr = in_child(&[("WGCL_LEAKS", "1")], || {
        for seed in 0..10 {
            let context = Context::best().unwrap();
            let (queue, kernel, buffer) = (context.queue(), scale_kernel(&context), context.buffer::<u32>(25).unwrap());
            let event = queue.launch(&kernel, 25, (1u32, &buffer)).unwrap();
            let one_each = LiveObjects {
                contexts: 1,
                queues: 1,
                buffers: 1,
                images: 0,
                programs: 1,
                kernels: 1,
                events: 1,
                device_bytes: 100,
            };
            assert_eq!(live_objects(), one_each);

            let mut objects: Vec<Box<dyn Send>> =
                vec![Box::new(context), Box::new(queue), Box::new(kernel), Box::new(buffer)];
            fastrand::Rng::with_seed(seed).shuffle(&mut objects);
            drop(objects);
            event.wait().unwrap();
            drop(event);
            assert_eq!(live_objects(), LiveObjects::default());
        }
    });
    assert!(stderr.contains("wgcl: 0 objects were never released"), "{stderr}");
}

#[test]
fn leaks_are_listed_with_their_origin() {
    let stderr = in_child(&[("WGCL_LEAKS", "1")], || std::mem::forget(Context::best().unwrap().buffer::<u8>(123)));
    let wanted = ["2 objects were never released", "Buffer of 123 bytes", "leaks_are_listed_with_their_origin"];
    assert!(wanted.iter().all(|text| stderr.contains(text)), "{stderr}");
}

#[test]
fn a_process_may_exit_with_work_in_flight_and_leaves_its_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let exit_early = || {
        let queue = Context::best().unwrap().queue();
        let (kernel, buffer) = (scale_kernel(queue.context()), queue.context().buffer::<u32>(1 << 20).unwrap());
        queue.named("first").fill(&buffer, 0).unwrap().wait().unwrap();
        (0..50).for_each(|_| drop(queue.launch(&kernel, buffer.len(), (3u32, &buffer)).unwrap()));
        std::mem::forget(queue.read_async(&buffer));
    };
    if std::env::var_os("WGCL_TEST_CHILD").is_some() {
        // The child exits without dropping anything.
        std::fs::remove_dir(folder.path()).unwrap();
    }
    assert!(!in_child(&[("WGCL_TRACE", path.to_str().unwrap())], exit_early).contains("panicked"));
    assert!(std::fs::read_to_string(path).unwrap().contains(r#""name":"first""#));
}

/// The bytes that the process has mapped (field 0) or resident (field 1).
#[cfg(target_os = "linux")]
fn statm(field: usize) -> usize {
    4096 * std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(field).unwrap().parse::<usize>().unwrap()
}

/// Resident bytes, threads and file descriptors.
#[cfg(target_os = "linux")]
fn footprint() -> [usize; 3] {
    let count = |folder| std::fs::read_dir(folder).unwrap().count();
    [statm(1), count("/proc/self/task"), count("/proc/self/fd")]
}

/// With `WGCL_TEST_EFFORT=10` this is a million launches, 1,000 contexts and 10,000 builds.
#[cfg(all(target_os = "linux", feature = "opencl-c"))]
#[test]
fn memory_threads_and_descriptors_level_off() {
    const THREADS: u64 = 8;
    let one_context = |number: u64| {
        let queue = Context::best().unwrap().queue();
        let build =
            |n| queue.context().build(&format!("kernel void add(global int *x) {{ *x += {n} % 1 + 1; }}")).unwrap();
        let programs: Vec<_> = (number..number + 10).map(build).collect();
        let (kernel, counter) = (programs[0].kernel("add").unwrap(), queue.upload(&[0]).unwrap());
        (0..1000).for_each(|_| drop(queue.launch(&kernel, 1, (&counter,)).unwrap()));
        assert_eq!(queue.read(&counter).unwrap(), [1000]);
    };
    let round = |contexts_each: u64| {
        std::thread::scope(|scope| {
            (0..THREADS).for_each(|_| drop(scope.spawn(|| (0..contexts_each).for_each(one_context))))
        });
        assert_eq!(live_objects(), LiveObjects::default());
        footprint()
    };
    // One arena, so that resident memory follows what is in use rather than which threads ran.
    in_child(&[("MALLOC_ARENA_MAX", "1")], || {
        let (warm, after) = (round(4), round((100 * crate::effort()).div_ceil(THREADS) - 4));
        eprintln!("{warm:?} became {after:?}");
        assert!(after[0] < warm[0] + (64 << 20) && after[1] <= warm[1] + 8 && after[2] <= warm[2] + 2);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_that_loses_nothing() {
    // One arena, since making another briefly maps 128 MiB, which would raise a limit that is measured just then.
    in_child(&[("MALLOC_ARENA_MAX", "1")], || {
        let queue = Context::best().unwrap().queue();
        let kept = queue.upload(&[7u8]).unwrap();
        // A software device's memory is the process's. The limit leaves room for the host's own needs, but no buffer.
        let limit_memory = |bytes: &str| {
            let arguments = [format!("--pid={}", std::process::id()), format!("--as={bytes}:")];
            assert!(
                !queue.device().is_software() || Command::new("prlimit").args(arguments).status().unwrap().success()
            );
        };
        limit_memory(&(statm(0) + (128 << 20)).to_string());
        let mut hoard = Vec::new();
        let shortage = loop {
            match queue.context().buffer::<u8>(256 << 20) {
                Ok(buffer) if !queue.device().is_software() => hoard.push(buffer),
                last => break last,
            }
        };
        drop(hoard);
        limit_memory("unlimited");
        // Later lavapipes than Debian 12's grant the buffer whatever the limit, so only the rest can be checked there.
        if shortage.is_err() || queue.device().driver().contains("Mesa 22") {
            refused!(shortage, Error::OutOfMemory { .. }, "268435456 bytes");
        }
        assert_eq!(queue.read(&kept).unwrap(), [7]);
        assert_eq!(queue.read(&queue.context().buffer::<u8>(256 << 20).unwrap().slice(..1).unwrap()).unwrap(), [0]);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_device_closes_some_time_after_its_last_context() {
    let is_open = || {
        let name =
            |task: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(task.ok()?.path().join("comm")).ok();
        std::fs::read_dir("/proc/self/task").unwrap().filter_map(name).any(|name| name.trim() == "wgcl device")
    };
    let round_trip = |queue: wgcl::Queue| assert_eq!(queue.read(&queue.upload(&[1u8]).unwrap()).unwrap(), [1]);
    let becomes =
        |open: bool| (0..3000).any(|_| (std::thread::sleep(std::time::Duration::from_millis(20)), is_open() == open).1);
    in_child(&[], || {
        round_trip(Context::best().unwrap().queue());
        assert!(becomes(true) && becomes(false));
        round_trip(Context::best().unwrap().queue());
    });
}
