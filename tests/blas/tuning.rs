//! Every kernel that a tuning can choose, the search, and tuning files.

use std::assert_matches;
use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use fastrand::Rng;
use serde_json::json;
use wgcl::blas::{self, Core, Element, ElementType, Kernel, Matrix, MatrixUnits, Order, Tuning};
use wgcl::{Complex, Device, Error, Profile, Queue, Result, f16};

use crate::harness::{Factor, effort, narrowed, number, queue, seeded};
use crate::level3::{check_product, check_symm, check_trmm, check_update, specs};
use crate::operand::{Kind, Spec, Storage};

/// The rounds of [`check_kernel`] that between them take a kernel down each of its paths.
const ROUNDS: usize = 14;

/// The library's warnings, which are the only sign that a kernel failed its proof and gave way to another.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl Warnings {
    fn listen(&'static self) {
        // Only the first test to ask succeeds, and all ask for the same.
        let _ = log::set_logger(self);
        log::set_max_level(log::LevelFilter::Warn);
    }

    fn assert_used(&self, element: ElementType, kernel: Kernel) {
        let refusal = format!("not using {element} {kernel},");
        assert_eq!(self.0.lock().unwrap().iter().find(|warning| warning.contains(&refusal)), None);
    }
}

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// A queue with one kernel, on a device so wide that every deep product is best cut into slices.
pub fn slicing(queue: &Queue, element: ElementType, kernel: Kernel) -> Queue {
    let tuning = json!({ "version": 1, "compute_units": 65536, "kernels": { element.to_string(): [kernel] } });
    serde_json::from_value::<Tuning>(tuning).unwrap().apply(queue)
}

/// The way to use a device's f16 matrix units that every driver supports.
pub fn matrix_units(device: &Device) -> Option<MatrixUnits> {
    let can = device.capabilities();
    let fragment = can.cooperative_matrices.iter().map(|matrix| matrix.size).max()?;
    Some(MatrixUnits { fragment, subgroup_size: *can.subgroup_sizes.as_ref()?.end(), slot: 1 })
}

/// Runs one kernel on general factors in each layout, then on structured products in slices, and last on ones.
fn check_kernel<T: Element>(queue: &Queue, kernel: Kernel, rounds: impl Iterator<Item = usize>) {
    let (whole, sliced) = (Tuning::single(T::TYPE, kernel).apply(queue), slicing(queue, T::TYPE, kernel));
    let rng = &mut seeded::<T>(&kernel.to_string());
    for round in rounds {
        match round % ROUNDS {
            layout @ 0..8 => check_layout::<T>(&whole, rng, kernel, layout),
            8 => check_update::<T>(&sliced, rng, 3, [21, 300]),
            9 => check_update::<T>(&sliced, rng, 0, [21, 300]),
            10 => check_symm::<T>(&sliced, rng, [200, 3], Storage::Full),
            11 => check_trmm::<T>(&sliced, rng, [300, 3], Storage::Full),
            last => check_ones::<T>(&whole, 32 + last % 2),
        }
    }
}

/// Crosses the edges of a kernel's tiles. The bits of `layout` choose each factor's order, and whether it is aligned.
fn check_layout<T: Element>(queue: &Queue, rng: &mut Rng, kernel: Kernel, layout: usize) {
    // Rounds take turns between shapes that suit the kernel and shapes that suit its mirror image.
    let [tile_m, tile_n, tile_k] = kernel.tile.map(|side| side as usize);
    let (long, short) = (2 * tile_m.max(tile_n) - layout % 3, tile_m.min(tile_n) + 1 + layout % 5);
    let (m, n) = if layout.count_ones().is_multiple_of(2) { (long, short) } else { (short, long) };
    let k = if matches!(kernel.core, Core::Split(_)) { 128 + rng.usize(..40) } else { 2 * tile_k + rng.usize(..9) };
    let [a, b, c] = specs(rng, [m, n, k]);
    let order = |bit: usize| [Order::ColumnMajor, Order::RowMajor][layout >> bit & 1];
    let laid = |spec, bit| Spec { order: order(bit), offset: 8 + (layout >> 2), alignment: 8, ..spec };
    let c = Spec { order: Order::ColumnMajor, kind: Kind::General, ..c };
    let factors = [number::<T>(rng), (layout as f64 % 2.0).into()].map(|value| Factor::new(queue, value, false));
    check_product::<T, T>(queue, rng, [laid(a, 0), laid(b, 1), c], factors);
}

/// With a zero beta, NaN in C must not reach the result.
fn check_ones<T: Element>(queue: &Queue, n: usize) {
    let [zero, one, sum, nan] = [0.0, 1.0, n as f64, f64::NAN].map(|value| T::narrow(value.into()));
    let [ones, c] = [one, nan].map(|value| queue.upload(&vec![value; n * n]).unwrap());
    let [a, c_matrix] = [&ones, &c].map(|buffer| Matrix::column_major(buffer, n, n).unwrap());
    blas::gemm(queue, one, a, a, zero, c_matrix).unwrap();
    assert_eq!(queue.read(&c).unwrap(), vec![sum; n * n]);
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
    check_kernel::<f32>(&queue, Kernel { teams: 4, ..Kernel::fma([16, 8, 16], [4, 4], 1) }, 2..3);
    // With no matrix units this kernel does not fit, and must give way to one that does.
    let units = matrix_units(queue.device()).unwrap_or(MatrixUnits { fragment: 16, subgroup_size: 32, slot: 1 });
    let kernel = Kernel {
        core: Core::Matrix(units),
        lags: true,
        ..Kernel::fma([4 * units.fragment, 2 * units.fragment, 16], [2 * units.fragment; 2], 1)
    };
    check_kernel::<f16>(&queue, kernel, [1, 6].into_iter());
}

#[test]
fn structured_products_may_be_cut_into_slices() {
    check_kernel::<Complex<f32>>(&queue(), Kernel::fma([8, 8, 4], [2, 2], 1), 8..12);
}

/// More effort covers more kernels, and from 8 every shipped kernel that fits the device, down each of its paths.
#[test]
fn shipped_kernels_are_right() -> Result<()> {
    WARNINGS.listen();
    let (queue, mut seen, mut kernels) = (queue(), HashSet::new(), Vec::new());
    for tuning in Tuning::shipped()? {
        for element in ElementType::ALL {
            let listed = tuning.kernels(element).iter().map(|entry| (element, entry.kernel));
            kernels.extend(listed.filter(|it| it.1.fits(element, queue.device()) && seen.insert(*it)));
        }
    }
    assert!(kernels.len() > 10);
    kernels.sort_by_key(|(element, kernel)| (kernel.tile[0] * kernel.tile[1], *element, kernel.to_string()));
    let jobs: Vec<_> = match effort() {
        8.. => (0..ROUNDS).flat_map(|round| kernels.iter().map(move |kernel| (round, kernel))).collect(),
        effort => (0..).step_by(3).zip(kernels.iter().step_by(12usize.div_ceil(effort))).collect(),
    };

    // Compiling takes most of the time.
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(&(round, &(element, kernel))) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            println!("{element} {kernel}, round {round}");
            check_untyped(&queue, element, kernel, round..round + 1);
        }
    };
    thread::scope(|scope| (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work))));
    kernels.into_iter().for_each(|(element, kernel)| WARNINGS.assert_used(element, kernel));
    Ok(())
}

/// A current lavapipe runs them all. On a device with no 8x8 matrices, each must give way to a kernel that fits.
#[test]
fn metals_matrix_kernels_are_right() {
    WARNINGS.listen();
    let queue = narrowed(Profile::Metal);
    let apple: Tuning = serde_json::from_str(include_str!("../../src/blas/tuning/data/apple.json")).unwrap();
    let has_matrices = !queue.device().capabilities().cooperative_matrices.is_empty();
    for element in [ElementType::F16, ElementType::F32] {
        let kernels = apple.kernels(element).iter().map(|entry| entry.kernel).filter(|kernel| kernel.core != Core::Fma);
        for (round, kernel) in kernels.enumerate() {
            assert_eq!(kernel.fits(element, queue.device()), has_matrices, "{element} {kernel}");
            check_untyped(&queue, element, kernel, (round..ROUNDS).step_by(ROUNDS.div_ceil(effort() * effort())));
            WARNINGS.assert_used(element, kernel);
        }
    }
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
    assert_matches!(Tuning::load(&path), Err(Error::Blas(_)));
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
