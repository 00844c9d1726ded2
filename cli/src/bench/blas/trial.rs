//! One BLAS call on one library: its operands on the device, the call, and the check of its result.

use anyhow::{Result, ensure};

use super::element::Number;
use super::operand::Operand;
use super::problem::Problem;
use super::reference::Probe;
use super::routine::{Operation, Slot};
use super::{Library, Place};
use crate::bench::driver::{Call, Memory};
use crate::bench::method::{Errors, Trial};
use crate::bench::rig::Unsupported;

/// Calls that are bound by memory take turns among copies of their operands that fill this much, to defeat the cache.
const ROTATION_BYTES: usize = 128 << 20;

/// Below this, a call's time is the cost of launching it.
const LAUNCH_BOUND_BYTES: usize = 2 << 20;

pub struct BlasTrial<L: Library> {
    library: L,
    problem: Problem,
    probes: Vec<Probe>,
    operands: Vec<Resident<L::Memory>>,
    /// One for each copy of the operands.
    calls: Vec<Call>,
    turn: usize,
}

/// An operand on a device.
struct Resident<M: Memory> {
    slot: Slot,
    operand: Operand,
    copies: Vec<M::Buffer>,
}

impl<M: Memory> Resident<M> {
    fn new(memory: &M, slot: Slot, operand: Operand, copies: usize) -> Result<Self> {
        let bytes = operand.buffer_bytes();
        let copies = (0..copies).map(|_| memory.allocate(bytes)).collect::<Result<_>>()?;
        let resident = Self { slot, operand, copies };
        resident.fill(memory)?;
        Ok(resident)
    }

    fn fill(&self, memory: &M) -> Result<()> {
        let (first, bytes, element) = (&self.copies[0], self.operand.buffer_bytes(), self.operand.element);
        memory.repeat(first, bytes, &self.operand.pattern())?;
        let (indices, values): (Vec<_>, Vec<_>) = self.operand.planted().into_iter().unzip();
        let values: Vec<u8> = values.into_iter().flat_map(|value| element.encode(value)).collect();
        memory.scatter(first, &indices, &values)?;
        self.copies[1..].iter().try_for_each(|copy| memory.copy(first, 0, copy, 0, bytes))
    }
}

impl<L: Library + 'static> BlasTrial<L> {
    pub fn boxed(library: L, problem: Problem, probes: Vec<Probe>) -> Result<Box<dyn Trial>> {
        ensure!(library.offers(&problem), Unsupported);
        let rotates = problem.routine.level() < 3 || problem.m.min(problem.n) <= 16;
        let copies = match problem.footprint() {
            bytes if rotates && bytes >= LAUNCH_BOUND_BYTES => ROTATION_BYTES.div_ceil(bytes),
            _ => 1,
        };
        let resident = |slot| Resident::new(library.memory(), slot, problem.operand(slot), copies);
        let operands = problem.routine.slots().map(resident).collect::<Result<_>>()?;
        let mut trial = Self { library, problem, probes, operands, calls: Vec::new(), turn: 0 };
        for copy in 0..copies {
            let place = |slot| {
                let Resident { operand, copies, .. } = trial.resident(slot);
                Place { buffer: copies[copy].clone(), offset: operand.offset, step: operand.step() }
            };
            let call = trial.library.bind(&problem, &place)?;
            trial.calls.push(call);
        }
        Ok(Box::new(trial))
    }

    fn resident(&self, slot: Slot) -> &Resident<L::Memory> {
        self.operands.iter().find(|resident| resident.slot == slot).expect("a call names only its routine's operands")
    }

    fn check_index(&self) -> Result<f64> {
        let mut index = 0u32;
        self.library.memory().read(&self.resident(Slot::Result).copies[0], 0, bytemuck::bytes_of_mut(&mut index))?;
        let expected = self.resident(Slot::X).operand.given[0].0 + self.library.first_index() as usize;
        ensure!(index as usize == expected, "wrong result: index {index} where {expected} is right");
        Ok(0.0)
    }
}

impl<L: Library + 'static> Trial for BlasTrial<L> {
    fn call(&mut self) -> Result<()> {
        let turn = self.turn;
        self.turn = (turn + 1) % self.calls.len();
        self.calls[turn]()
    }

    fn finish(&mut self) -> Result<()> {
        self.library.memory().finish()
    }

    fn check(&mut self) -> Result<f64> {
        if matches!(self.problem.routine.operation, Operation::Iamax | Operation::Iamin) {
            return self.check_index();
        }
        let mut errors = Errors::default();
        for &slot in self.problem.outputs() {
            let Resident { operand: Operand { element, .. }, copies, .. } = self.resident(slot);
            let probes = || self.probes.iter().filter(|probe| probe.slot == slot);
            let indices: Vec<usize> = probes().flat_map(|probe| probe.terms.iter().map(|term| term.0)).collect();
            let bytes = self.library.memory().gather(&copies[0], element.bytes(), &indices)?;
            let mut values = bytes.chunks(element.bytes()).map(|bytes| element.decode(bytes));
            for probe in probes() {
                let found: Number = probe.terms.iter().zip(&mut values).map(|(term, value)| term.1 * value).sum();
                errors.compare(found, probe.expected, probe.tolerance)?;
            }
        }
        Ok(errors.relative())
    }

    fn reset(&mut self) -> Result<()> {
        self.problem.outputs().iter().try_for_each(|&slot| self.resident(slot).fill(self.library.memory()))
    }
}
