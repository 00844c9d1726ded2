//! Choosing devices, and memory that follows its use between them.

use wgcl::{Context, Device, DeviceFilter, Error, Profile, Queue};

use crate::{context, random_bytes, refused, scale_kernel, two_devices};

#[test]
fn filters_find_a_device_by_each_property() {
    let best = Device::best().unwrap();
    let filter = DeviceFilter::new().kind(best.kind()).backend(best.backend()).vendor(&best.vendor().to_uppercase());
    assert_eq!(filter.name(&best.name()[1..]).feature(|can| can.max_group_size >= 256).best().unwrap(), best);
    assert!(DeviceFilter::new().hardware().all().unwrap().iter().all(|device| !device.is_software()));
    refused!(DeviceFilter::new().name("abacus").best(), Error::NoSuchDevice { .. }, "abacus", best.name());
    refused!(Context::new(&[]), Error::NoSuchDevice { .. });
}

#[test]
fn profiles_take_features_away() {
    let [metal, dx12, minimal] = Profile::ALL.map(|profile| Device::best().unwrap().narrowed(profile));
    assert!(!metal.capabilities().f64);
    assert!(!dx12.capabilities().i64 && !dx12.capabilities().f16 && dx12.capabilities().subgroup_sizes.is_none());
    let can = minimal.capabilities();
    assert_eq!((can.immediate_bytes, can.max_bindings, can.local_memory_bytes), (0, 8, 16 << 10));

    let source = "@compute @workgroup_size(1) fn wide() { var x = 1li; }";
    refused!(Context::new(&[dx12]).unwrap().build_wgsl(source), Error::Build { .. });
}

#[test]
fn memory_follows_its_use() {
    let context = two_devices();
    let [first, second] = [0, 1].map(|n| Queue::new(&context, &context.devices()[n], Default::default()).unwrap());
    let kernel = scale_kernel(&context);
    let buffer = first.upload(&[1u32, 2, 3]).unwrap();
    let doubled = second.launch(&kernel, 3, (2u32, &buffer)).unwrap();
    first.after(&[doubled]).launch(&kernel, 3, (10u32, &buffer)).unwrap();
    assert_eq!(first.read(&buffer).unwrap(), [31, 51, 71]);

    let data = random_bytes(&mut fastrand::Rng::with_seed(1), (17 << 20) + 3);
    let large = first.upload(&data).unwrap();
    second.migrate(&[&large]).unwrap().wait().unwrap();
    assert!(second.read(&large).unwrap() == data);
}

#[test]
fn objects_of_another_context_are_refused() {
    let (ours, theirs) = (context().queue(), Context::best().unwrap());
    let buffer = theirs.buffer::<u32>(4).unwrap();
    refused!(ours.fill(&buffer, 1), Error::WrongContext { .. }, "buffer");
    refused!(ours.launch(&scale_kernel(&theirs), 4, (1u32, &buffer)), Error::WrongContext { .. }, "kernel");
    refused!(ours.launch(&scale_kernel(context()), 4, (1u32, &buffer)), Error::Argument { index: 1, .. }, "context");
    let stranger = Device::best().unwrap().narrowed(Profile::Metal);
    refused!(Queue::new(&theirs, &stranger, Default::default()), Error::WrongContext { .. }, "device");
}

#[test]
fn threads_share_cold_contexts() {
    let contexts = [two_devices(), two_devices()];
    let kernels = contexts.each_ref().map(scale_kernel);
    std::thread::scope(|scope| {
        for thread in 0..8u32 {
            let (context, kernel) = (&contexts[thread as usize % 2], &kernels[thread as usize % 2]);
            scope.spawn(move || {
                let queue = Queue::new(context, &context.devices()[thread as usize / 4], Default::default()).unwrap();
                let buffer = queue.upload(&[thread; 5]).unwrap();
                for round in 1..=50 {
                    queue.launch(kernel, 5, (1u32, &buffer)).unwrap();
                    assert_eq!(queue.read(&buffer.bytes().slice(4..5).unwrap()).unwrap(), [(thread + round) as u8]);
                }
            });
        }
    });
}
