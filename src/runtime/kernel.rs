//! A kernel with its arguments, and launching it.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use wgcl_translate::Signature;

use super::argument::Value;
use super::census::{Kind, Token};
use super::program::{Entry, Launch};
use super::{Argument, ArgumentList, Device, Event, Grid, IntoArgument, Plan, Program, Queue, Region};
use crate::{ArgumentProblem, Error, Result};

/// A kernel of a [`Program`], with the arguments last set on it. It does not keep their buffers alive.
///
/// A clone has its own copy of the arguments, and shares the compiled pipelines.
pub struct Kernel {
    program: Program,
    /// The kernel as each of the context's devices has it, where it does.
    entries: Vec<Option<Arc<dyn Entry>>>,
    signature: Arc<Signature>,
    /// Shared with the launches that are being planned, so that they need neither a copy nor the lock.
    arguments: Mutex<Arc<Vec<Option<Value>>>>,
    _token: Token,
}

/// What a kernel needs of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The most work-items in one of its groups.
    pub max_group_size: u32,
    /// Groups run best at a multiple of this size.
    pub preferred_group_multiple: u32,
    /// The local memory of one group, with the local arguments that are set now.
    pub local_memory_bytes: u64,
    /// The private arrays and structs of one work-item.
    pub private_memory_bytes: u64,
}

impl Kernel {
    pub(super) fn new(program: Program, entries: Vec<Option<Arc<dyn Entry>>>, signature: Arc<Signature>) -> Self {
        let arguments = Mutex::new(Arc::new(vec![None; signature.parameters.len()]));
        Self { program, entries, signature, arguments, _token: Token::new(Kind::Kernel) }
    }

    /// Its name, parameters and attributes.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Its program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Sets one argument, for launches that [`Keep`](crate::Keep) it.
    pub fn set(&self, index: usize, argument: impl IntoArgument) -> Result<()> {
        if let Some(value) = self.check(index, &argument.into_argument())? {
            Arc::make_mut(&mut self.arguments.lock())[index] = Some(value.clone());
        }
        Ok(())
    }

    /// What it needs of one of its context's devices.
    pub fn info(&self, device: &Device) -> Result<KernelInfo> {
        let (local, private) = self.entry(self.program.context().position(device)?)?.memory_bytes()?;
        let arguments = self.arguments.lock();
        let sizes = arguments.iter().map(|value| if let Some(Value::Local(bytes)) = value { *bytes } else { 0 });
        let can = device.capabilities();
        Ok(KernelInfo {
            max_group_size: self.signature.required_local_size.map_or(can.max_group_size, |size| {
                size.into_iter().fold(1, u32::saturating_mul).min(can.max_group_size)
            }),
            preferred_group_multiple: can.subgroup_sizes.as_ref().map_or(32, |sizes| *sizes.end()),
            local_memory_bytes: sizes.fold(local, u64::saturating_add),
            private_memory_bytes: private,
        })
    }

    fn entry(&self, position: usize) -> Result<&dyn Entry> {
        let missing = || Error::NoSuchKernel { name: self.signature.name.clone(), available: Vec::new() };
        self.entries[position].as_deref().ok_or_else(missing)
    }

    fn check<'a>(&self, index: usize, argument: &'a Argument) -> Result<Option<&'a Value>> {
        let parameter =
            self.signature.parameters.get(index).ok_or_else(|| self.count_error(index.saturating_add(1)))?;
        argument
            .check(parameter, self.program.context())
            .map_err(|problem| argument_error(&self.signature, index, problem))
    }

    fn count_error(&self, given: usize) -> Error {
        Error::ArgumentCount { kernel: self.signature.name.clone(), expected: self.signature.parameters.len(), given }
    }

    /// The command that launches the kernel. Arguments are remembered only if all is well.
    fn plan<'a>(&'a self, queue: &'a Queue, grid: Grid, given: Option<Vec<Argument>>) -> Result<Plan<'a>> {
        if queue.context() != self.program.context() {
            return Err(Error::WrongContext { what: "the kernel" });
        }
        if let Some(given) = given.as_ref().filter(|given| given.len() != self.signature.parameters.len()) {
            return Err(self.count_error(given.len()));
        }
        let last = self.arguments.lock().clone();
        let mut arguments = SmallVec::<(&Value, Option<Region>), 8>::new();
        for (index, last) in last.iter().enumerate() {
            let refuse = |problem| argument_error(&self.signature, index, problem);
            let new = given.as_ref().map_or(Ok(None), |given| self.check(index, &given[index]))?;
            let value = new.or(last.as_ref()).ok_or_else(|| refuse(ArgumentProblem::Unset))?;
            let region = match value {
                Value::Buffer(region) | Value::Image(region, _) => {
                    Some(region.upgrade().ok_or_else(|| refuse(ArgumentProblem::Dropped))?)
                }
                _ => None,
            };
            arguments.push((value, region));
        }
        let mut plan = queue.plan(&self.signature.name);
        self.entry(queue.position())?.launch(&mut plan, &Launch { gpu: queue.gpu(), grid, arguments: &arguments })?;
        drop(arguments);
        drop(last);
        if let Some(mut given) = given {
            let mut remembered = self.arguments.lock();
            for (last, new) in Arc::make_mut(&mut remembered).iter_mut().zip(&mut given) {
                *last = new.take_value().or_else(|| last.take());
            }
        }
        Ok(plan)
    }
}

pub(super) fn argument_error(signature: &Signature, index: usize, problem: ArgumentProblem) -> Error {
    Error::Argument { kernel: signature.name.clone(), index, name: signature.parameters[index].name.clone(), problem }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        let arguments = Mutex::new(self.arguments.lock().clone());
        Self { arguments, ..Self::new(self.program.clone(), self.entries.clone(), self.signature.clone()) }
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Kernel({})", self.signature.name)
    }
}

impl Queue {
    /// Runs a kernel over a grid, after checking the arguments against its signature.
    ///
    /// The first launch of a variant (a local size, and which arguments are null or overlap) compiles it.
    pub fn launch(&self, kernel: &Kernel, grid: impl Into<Grid>, arguments: impl ArgumentList) -> Result<Event> {
        kernel.plan(self, grid.into(), arguments.into_arguments())?.submit()
    }
}
