//! Which GEMM kernels a device uses, as data.
//!
//! A device gets the first of: the file that `WGCL_TUNING` names, the file that [`Tuning::save`] wrote for it, the
//! measurements shipped for its model, and its vendor's unmeasured defaults. `WGCL_TUNING=off` skips to the last.
//! A tuning changes speed and the order of sums, never what is computed: kernels that do not fit are left out.

mod kernel;
mod sample;
mod search;
mod select;
mod settings;
mod stopwatch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use serde::{Deserialize, Serialize};

pub use self::kernel::{Core, Kernel, MatrixUnits};
pub(crate) use self::kernel::{MOST_TILE, SPLIT_RUN, Stage, is_emulated, planes};
pub use self::search::{TuneProgress, tune};
pub use self::select::Speed;
pub(crate) use self::select::{Choice, Problem, SLICE_GRAIN, Selector, slice_depth};
pub(crate) use self::settings::Settings;
pub use self::settings::strict;
use super::{BlasError, ElementType};
use crate::{Device, DeviceKind, Profile, Queue, Result};

/// Changes whenever a kernel's fields or its speed come to mean something else.
const VERSION: u32 = 1;

/// Measurements, each for the devices whose names start with its own.
const MEASURED: &[&str] = &[include_str!("data/h100.json")];

/// Devices with the chip of a measured one, and that one's name. Its kernels serve them once they have proved right.
const SAME_CHIP: &[(&str, &str)] =
    &[("NVIDIA H200", "NVIDIA H100"), ("NVIDIA GH200", "NVIDIA H100"), ("NVIDIA H800", "NVIDIA H100")];

/// The defaults of a GPU whose vendor is unknown.
const ANY: &str = include_str!("data/any.json");

/// The defaults of a driver that runs on the CPU.
const SOFTWARE: &str = include_str!("data/software.json");

/// What each vendor's GPUs have in place of [`ANY`], type by type. docs/gemm.md names the sources.
const VENDORS: &[(&str, &str)] = &[
    ("AMD", include_str!("data/amd.json")),
    ("Apple", include_str!("data/apple.json")),
    ("Intel", include_str!("data/intel.json")),
    ("NVIDIA", include_str!("data/nvidia.json")),
];

/// The GEMM kernels for a device, and how fast each is.
///
/// ```
/// use wgcl::blas::Tuning;
///
/// let queue = wgcl::Context::best()?.queue();
/// let tuning = Tuning::of(queue.device())?;
/// println!("{}:\n{tuning}", tuning.origin());
/// # Ok::<(), wgcl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    version: u32,
    /// The name of the device on which its kernels were checked and timed.
    device: Option<String>,
    compute_units: Option<u32>,
    gigabytes_per_second: Option<f32>,
    kernels: BTreeMap<ElementType, Vec<Entry>>,
    /// The project's own tests have run its kernels on that model of device.
    #[serde(skip)]
    is_proven: bool,
    /// Its kernel is under test, so no product may escape it by being cut to save memory.
    #[serde(skip)]
    is_forced: bool,
    #[serde(skip)]
    origin: String,
}

/// One kernel of a [`Tuning`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Its shape.
    #[serde(flatten)]
    pub kernel: Kernel,
    /// Its speed, if that was measured.
    pub speed: Option<Speed>,
}

impl Tuning {
    /// The tuning that routines use on `device`, unless their queue has [another](Self::apply).
    pub fn of(device: &Device) -> Result<Self> {
        match env::var_os("WGCL_TUNING").filter(|setting| !setting.is_empty()) {
            Some(setting) if setting == "off" => return Self::unmeasured(device),
            Some(path) => return Self::load(path),
            None => {}
        }
        // A file left by another release must not stop every routine.
        match Self::path(device).filter(|path| path.exists()).map(Self::load) {
            Some(Ok(saved)) => return Ok(saved),
            Some(Err(error)) => log::warn!("{error}; run `wgcl tune` again"),
            None => {}
        }
        let twin = SAME_CHIP.iter().find(|(name, _)| device.name().starts_with(name)).map(|(_, measured)| *measured);
        for text in MEASURED {
            let shipped = Self::parse(text, "shipped measurements")?;
            if shipped.was_measured_on(device) {
                return Ok(Self { is_proven: true, ..shipped });
            }
            if twin.is_some() && shipped.device.as_deref() == twin {
                return Ok(shipped);
            }
        }
        Self::unmeasured(device)
    }

    /// The defaults for devices of this one's vendor.
    fn unmeasured(device: &Device) -> Result<Self> {
        let of_vendor = |vendor: &str| VENDORS.iter().find(|(name, _)| *name == vendor).map(|(_, text)| *text);
        let family = match device.profile() {
            // A device that imitates a platform takes the paths of that platform's GPUs.
            Some(Profile::Metal) => of_vendor("Apple"),
            None if device.is_software() => Some(SOFTWARE),
            _ => of_vendor(device.vendor()),
        };
        let mut tuning = Self::parse(ANY, "unmeasured defaults")?;
        if let Some(family) = family {
            tuning.kernels.extend(Self::parse(family, &tuning.origin)?.kernels);
        }
        Ok(tuning)
    }

    /// All the measurements and defaults that the library holds.
    #[doc(hidden)]
    pub fn shipped() -> Result<Vec<Self>> {
        let texts = MEASURED.iter().chain([&ANY, &SOFTWARE]).chain(VENDORS.iter().map(|(_, text)| text));
        texts.map(|text| Self::parse(text, "shipped data")).collect()
    }

    /// A tuning of one kernel, which then serves every product of `element` that it can.
    #[doc(hidden)]
    pub fn single(element: ElementType, kernel: Kernel) -> Self {
        let kernels = BTreeMap::from([(element, vec![Entry { kernel, speed: None }])]);
        let origin = "a single kernel".to_owned();
        Self {
            version: VERSION,
            device: None,
            compute_units: None,
            gigabytes_per_second: None,
            kernels,
            is_proven: false,
            is_forced: true,
            origin,
        }
    }

    /// Reads a file that [`save_as`](Self::save_as) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let origin = path.as_ref().display().to_string();
        let text = fs::read_to_string(path).map_err(|error| fault(&origin, error))?;
        Self::parse(text.trim_start_matches('\u{feff}'), &origin)
    }

    fn parse(text: &str, origin: &str) -> Result<Self> {
        /// Read first, since another version's other fields may be anything.
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Header { version } = serde_json::from_str(text).map_err(|error| fault(origin, error))?;
        if version != VERSION {
            return Err(fault(origin, format!("its version is {version}, but this release reads version {VERSION}")));
        }
        let tuning: Self = serde_json::from_str(text).map_err(|error| fault(origin, error))?;
        let is_sane = tuning.kernels.values().flatten().filter_map(|entry| entry.speed).all(|speed| speed.is_sane())
            && tuning.compute_units.is_none_or(|units| (1..=1 << 16).contains(&units))
            && tuning.gigabytes_per_second.is_none_or(|rate| rate.is_normal() && rate > 0.0);
        if !is_sane {
            return Err(fault(origin, "its speeds must be positive, and its compute units from 1 to 65536"));
        }
        Ok(Self { origin: origin.to_owned(), ..tuning })
    }

    /// Saves it where every program that starts later finds it for `device`, and returns that place.
    pub fn save(&self, device: &Device) -> Result<PathBuf> {
        let path = Self::path(device).ok_or_else(|| fault(device.name(), "this user has no folder for data"))?;
        self.save_as(&path)?;
        Ok(path)
    }

    /// Writes it as JSON. A reader finds the old file or the new one, never a part.
    pub fn save_as(&self, path: impl AsRef<Path>) -> Result<()> {
        let write = |path: &Path| {
            let path = std::path::absolute(path)?;
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let file = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(&file, self)?;
            file.persist(&path)?;
            std::io::Result::Ok(())
        };
        write(path.as_ref()).map_err(|error| fault(&path.as_ref().display().to_string(), error))
    }

    fn path(device: &Device) -> Option<PathBuf> {
        let profile = device.profile().map_or("", |profile| profile.name());
        let name = format!("{} {} {profile}", device.name(), device.backend()).to_lowercase();
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Some(dirs::data_local_dir()?.join("wgcl").join(format!("tuning-{}.json", words.join("-"))))
    }

    /// A handle to the same queue whose routines use this tuning.
    #[must_use]
    pub fn apply(&self, queue: &Queue) -> Queue {
        settings::with_selector(queue, Selector::new(self, queue.device()))
    }

    /// Its kernels for factors of one type. f16 also uses the FMA kernels of f32.
    #[doc(hidden)]
    pub fn kernels(&self, element: ElementType) -> &[Entry] {
        self.kernels.get(&element).map_or(&[], Vec::as_slice)
    }

    /// Where it came from, in words or as a path.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    fn was_measured_on(&self, device: &Device) -> bool {
        self.device.as_ref().is_some_and(|name| device.name().starts_with(name))
    }

    fn compute_units_of(&self, device: &Device) -> u32 {
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        self.compute_units.unwrap_or_else(|| if device.is_software() { cores() } else { device.compute_units() })
    }

    fn bandwidth_of(&self, device: &Device) -> f32 {
        self.gigabytes_per_second.unwrap_or(match device.kind() {
            DeviceKind::Discrete => 1000.0,
            DeviceKind::Integrated | DeviceKind::Other => 100.0,
            DeviceKind::Software => 4.0,
        })
    }
}

/// One line for each kernel.
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (element, entries) in &self.kernels {
            for Entry { kernel, speed } in entries {
                match speed {
                    Some(speed) => writeln!(f, "{element}  {kernel:<48}{:>10.1} GFLOP/s", speed.crowded)?,
                    None => writeln!(f, "{element}  {kernel:<48}        unmeasured")?,
                }
            }
        }
        Ok(())
    }
}

fn fault(origin: &str, reason: impl ToString) -> crate::Error {
    BlasError::Tuning { origin: origin.to_owned(), reason: reason.to_string() }.into()
}
