//! Every kernel that a tuning can choose, the search, and tuning files.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use wgcl::blas::{self, Core, Element, ElementType, Kernel, MatrixUnits, Order, Tuning};
use wgcl::{Complex, Device, Error, Queue, Result, f16};

use crate::harness::{Factor, effort, number, queue, seeded};
use crate::level3::{check_product, specs};
use crate::operand::{Kind, Spec};

/// The way to use a device's f16 matrix units that every driver supports.
pub fn matrix_units(device: &Device) -> Option<MatrixUnits> {
    let can = device.capabilities();
    let fragment = can.cooperative_matrices.iter().map(|matrix| matrix.size).max()?;
    Some(MatrixUnits { fragment, subgroup_size: *can.subgroup_sizes.as_ref()?.end(), slot: 1 })
}

/// Runs one kernel across the edges of its tiles. The rounds go through each factor's layouts, aligned and not.
fn check_kernel<T: Element>(queue: &Queue, kernel: Kernel, rounds: impl Iterator<Item = usize>) {
    let (queue, rng) = (Tuning::single(T::TYPE, kernel).apply(queue), &mut seeded::<T>(&kernel.to_string()));
    let [tile_m, tile_n, tile_k] = kernel.tile.map(|side| side as usize);
    for round in rounds {
        let k = if matches!(kernel.core, Core::Split(_)) { 128 + rng.usize(..40) } else { 2 * tile_k + rng.usize(..9) };
        let [a, b, c] = specs(rng, [tile_m + 1 + round % 5, tile_n + 1 + round % 3, k]);
        let order = |bit: usize| [Order::ColumnMajor, Order::RowMajor][round >> bit & 1];
        let laid = |spec, bit| Spec { order: order(bit), offset: 8 + (round >> 2 & 1), alignment: 8, ..spec };
        let c = Spec { order: Order::ColumnMajor, kind: Kind::General, ..c };
        let factors = [number::<T>(rng), (round as f64 % 2.0).into()].map(|value| Factor::new(&queue, value, false));
        check_product::<T, T>(&queue, rng, [laid(a, 0), laid(b, 1), c], factors);
    }
}

fn check_untyped(queue: &Queue, element: ElementType, kernel: Kernel, rounds: impl Iterator<Item = usize>) {
    match element {
        ElementType::F16 => check_kernel::<f16>(queue, kernel, rounds),
        ElementType::F32 => check_kernel::<f32>(queue, kernel, rounds),
        ElementType::F64 => check_kernel::<f64>(queue, kernel, rounds),
        ElementType::C32 => check_kernel::<Complex<f32>>(queue, kernel, rounds),
        ElementType::C64 => check_kernel::<Complex<f64>>(queue, kernel, rounds),
    }
}

#[test]
fn each_main_loop_reads_each_layout() {
    let queue = queue();
    check_kernel::<f32>(&queue, Kernel::fma([32, 16, 8], [8, 4], 2), [1, 2, 4].into_iter());
    check_kernel::<Complex<f64>>(
        &queue,
        Kernel { lags: true, ..Kernel::fma([8, 16, 4], [1, 2], 1) },
        [0, 3].into_iter(),
    );
    check_kernel::<f64>(&queue, Kernel::fma([16, 2, 4], [2, 2], 0), 0..1);
    // With no matrix units this kernel does not fit, and must give way to one that does.
    let units = matrix_units(queue.device()).unwrap_or(MatrixUnits { fragment: 16, subgroup_size: 32, slot: 1 });
    let kernel = Kernel {
        core: Core::Matrix(units),
        lags: true,
        ..Kernel::fma([4 * units.fragment, 2 * units.fragment, 16], [2 * units.fragment; 2], 1)
    };
    check_kernel::<f16>(&queue, kernel, [1, 6].into_iter());
}

/// More effort covers more kernels, and from 8 every shipped kernel that fits the device, in every layout.
#[test]
fn shipped_kernels_are_right() -> Result<()> {
    let (queue, mut kernels) = (queue(), HashSet::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/blas/tuning/data")).unwrap() {
        let tuning = Tuning::load(file.unwrap().path())?;
        for element in ElementType::ALL {
            kernels.extend(tuning.kernels(element).iter().map(|entry| (element, entry.kernel)));
        }
    }
    let mut kernels =
        Vec::from_iter(kernels.into_iter().filter(|(element, kernel)| kernel.fits(*element, queue.device())));
    kernels.sort_by_key(|(element, kernel)| (kernel.tile[0] * kernel.tile[1], *element, kernel.to_string()));
    assert!(kernels.len() > 10);
    for (round, (element, kernel)) in kernels.into_iter().step_by(8usize.div_ceil(effort())).enumerate() {
        check_untyped(&queue, element, kernel, round..round + if effort() < 8 { 1 } else { 8 });
    }
    Ok(())
}

#[test]
fn a_kernel_that_is_wrong_on_this_driver_gives_way() {
    // Some drivers misread matrices from vector slots, and others cannot compile them.
    let queue = queue();
    let units = matrix_units(queue.device()).unwrap_or(MatrixUnits { fragment: 8, subgroup_size: 8, slot: 1 });
    let kernel =
        Kernel { core: Core::Matrix(MatrixUnits { slot: 4, ..units }), ..Kernel::fma([32, 32, 32], [16, 16], 1) };
    check_kernel::<f16>(&queue, kernel, 0..1);
}

#[test]
fn malformed_kernels_do_not_fit() {
    let queue = queue();
    for (tile, part, stages) in [
        ([0, 0, 0], [0, 0], 0),
        ([48, 32, 8], [4, 4], 2),
        ([32, 32, 8], [2, 4], 2),
        ([32, 32, 8], [64, 4], 2),
        ([32, 32, 8], [4, 4], 3),
        ([512, 512, 64], [4, 4], 2),
        ([1 << 31; 3], [1 << 31; 2], 1),
    ] {
        let kernel = Kernel::fma(tile, part, stages);
        assert!(!kernel.fits(ElementType::F32, queue.device()), "{kernel}");
    }
}

#[test]
fn a_search_reports_checked_kernels_and_its_file_reads_back() -> Result<()> {
    let (queue, folder, mut reports) = (queue(), tempfile::tempdir().unwrap(), Vec::new());
    let untouched = blas::tune(&queue, Duration::ZERO, |progress| reports.push(*progress))?;
    assert!(reports.is_empty());
    assert_eq!(untouched.kernels(ElementType::F32), Tuning::of(queue.device())?.kernels(ElementType::F32));

    // However slow the machine, some budget lets one kernel start.
    let (mut budget, mut tuning) = (Duration::from_millis(250), untouched);
    while reports.is_empty() {
        budget *= 2;
        tuning = blas::tune(&queue, budget, |progress| reports.push(*progress))?;
    }
    assert!(reports.iter().all(|report| report.speed.is_some_and(|speed| speed.crowded >= speed.alone)));
    assert!(reports.is_sorted_by_key(|report| report.fraction) && reports.last().unwrap().fraction == 1.0);

    let path = folder.path().join("new folder/tuning.json");
    tuning.save_as(&path)?;
    // As an editor on Windows would leave it.
    fs::write(&path, format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"))).unwrap();
    let loaded = Tuning::load(&path)?;
    assert!(ElementType::ALL.iter().all(|&element| loaded.kernels(element) == tuning.kernels(element)));
    let (queue, rng) = (loaded.apply(&queue), &mut seeded::<f32>("tuned"));
    let (specs, factors) = (specs(rng, [33, 20, 9]), crate::level3::factors(&queue, rng));
    check_product::<f32, f32>(&queue, rng, specs, factors);
    Ok(())
}

#[test]
fn a_bad_file_is_refused_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.json");
    assert!(matches!(Tuning::load(&path), Err(Error::Blas(_))));
    for (text, reason) in [
        (r#"{"version": 99, "kernels": 7}"#, "its version is 99, but this release reads version 1"),
        (r#"{"version": 1, "kernels": {"f32": [{"core": "fma"#, "EOF while parsing"),
        (r#"{"version": 1, "compute_units": 0, "kernels": {}}"#, "compute units from 1 to 65536"),
    ] {
        fs::write(&path, text).unwrap();
        let message = Tuning::load(&path).unwrap_err().to_string();
        assert!(message.contains(reason) && message.contains("tuning.json"), "{message}");
    }
}
