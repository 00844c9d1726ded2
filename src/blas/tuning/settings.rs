//! What level 3 goes by on one queue: its kernels, whether it is strict, and which kernels have proved themselves.
//!
//! A queue's own settings ride on its handle, and the rest is kept with its device, so nothing here is global.

use std::env;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::sample::{self, Trial};
use super::{Kernel, Selector, Tuning};
use crate::blas::ElementType;
use crate::{Error, Queue, Result};

/// What a queue handle asks for in place of its device's defaults.
#[derive(Clone, Default)]
struct Overrides {
    selector: Option<Arc<Selector>>,
    is_strict: bool,
}

struct DeviceState {
    selector: Arc<Selector>,
    is_strict: bool,
    proofs: Mutex<FxHashMap<Trial, bool>>,
}

/// A handle to the same queue whose single-precision products are never split into halves for f16 matrix units.
///
/// Setting `WGCL_STRICT=1` does this for every queue.
#[must_use]
pub fn strict(queue: &Queue) -> Queue {
    queue.attach(Arc::new(Overrides { is_strict: true, ..overrides(queue) }))
}

pub(super) fn with_selector(queue: &Queue, selector: Selector) -> Queue {
    queue.attach(Arc::new(Overrides { selector: Some(Arc::new(selector)), ..overrides(queue) }))
}

fn overrides(queue: &Queue) -> Overrides {
    queue.attached::<Overrides>().cloned().unwrap_or_default()
}

fn is_strict_by_default() -> Result<bool> {
    match env::var_os("WGCL_STRICT") {
        Some(setting) if setting == "1" => Ok(true),
        Some(setting) if setting != "0" && !setting.is_empty() => {
            Err(Error::Environment { variable: "WGCL_STRICT", reason: format!("must be 0 or 1, not {setting:?}") })
        }
        _ => Ok(false),
    }
}

/// The settings in force for one call.
pub(crate) struct Settings {
    pub selector: Arc<Selector>,
    pub is_strict: bool,
    device: Arc<DeviceState>,
}

impl Settings {
    pub fn of(queue: &Queue) -> Result<Self> {
        let device = queue.device().state(|| {
            let selector = Arc::new(Selector::new(&Tuning::of(queue.device())?, queue.device()));
            Ok(DeviceState { selector, is_strict: is_strict_by_default()?, proofs: Mutex::default() })
        })?;
        let Overrides { selector, is_strict } = overrides(queue);
        let selector = selector.unwrap_or_else(|| device.selector.clone());
        Ok(Self { selector, is_strict: is_strict || device.is_strict, device })
    }

    /// Whether a kernel may be used. Drivers differ most in their cooperative matrices, so a kernel that has never
    /// run them on this model of device must first get a known product right. That is the one time a routine waits.
    pub fn trusts(&self, queue: &Queue, kernel: Kernel, element: ElementType, along_k: [bool; 2]) -> bool {
        if self.selector.is_proven || kernel.matrix_units().is_none() {
            return true;
        }
        let trial = Trial { kernel, element, along_k };
        if let Some(&verdict) = self.device.proofs.lock().get(&trial) {
            return verdict;
        }
        let outcome = sample::check(queue, &trial);
        let verdict = matches!(outcome, Ok(true));
        if !verdict {
            log::warn!("{}: not using {element} {kernel}, whose trial gave {outcome:?}", queue.device().name());
        }
        self.device.proofs.lock().insert(trial, verdict);
        verdict
    }
}
