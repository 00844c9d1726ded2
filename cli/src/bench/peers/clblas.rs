//! clBLAS and CLBlast, whose C interfaces differ only in their names, enumerators and last arguments.

use anyhow::{Context, Result, bail, ensure};

use super::frame::{Frame, TAKES_SCALARS};
use super::{Module, OpenCl};
use crate::bench::blas::problem::{COSINE, Problem, SINE};
use crate::bench::blas::routine::Argument;
use crate::bench::blas::{Library, Places};
use crate::bench::driver::{Call, Memory};
use crate::bench::rig::Unsupported;

/// CLBlast's statuses for a routine that it only declares, and for a device without f16 or f64.
const UNSUPPORTED: [i32; 3] = [-1024, -2045, -2044];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    ClBlas,
    ClBlast,
}

/// One of the two libraries on one OpenCL driver.
#[derive(Clone)]
pub struct OpenClBlas {
    dialect: Dialect,
    module: Module,
    driver: OpenCl,
}

impl OpenClBlas {
    pub fn new(dialect: Dialect, module: Module, driver: OpenCl) -> Result<Self> {
        ensure!(TAKES_SCALARS, Unsupported);
        if dialect == Dialect::ClBlas {
            let setup = module.address("clblasSetup").ok_or(Unsupported)?;
            // SAFETY: it takes no arguments.
            let status = unsafe { Frame::default().bind(setup) }?();
            ensure!(status == 0, "clblasSetup gave {status}");
        }
        Ok(Self { dialect, module, driver })
    }

    fn symbol(&self, problem: &Problem) -> String {
        let prefix = if self.dialect == Dialect::ClBlas { "clblas" } else { "CLBlast" };
        format!("{prefix}{}", problem.routine.spelling(problem.element))
    }

    /// The enumerator at `position` in a type whose first is `first` in CBLAS, which CLBlast follows.
    fn enumerator(&self, first: usize, position: impl Into<usize>) -> usize {
        position.into() + if self.dialect == Dialect::ClBlast { first } else { 0 }
    }
}

impl Library for OpenClBlas {
    type Memory = OpenCl;

    fn memory(&self) -> &OpenCl {
        &self.driver
    }

    fn offers(&self, problem: &Problem) -> bool {
        // clBLAS has no argument for strict mode. CLBlast has no other mode.
        let lacks_mode = problem.widened || (problem.strict && self.dialect == Dialect::ClBlas);
        !lacks_mode && self.module.address(&self.symbol(problem)).is_some()
    }

    fn first_index(&self) -> u32 {
        u32::from(self.dialect == Dialect::ClBlas)
    }

    fn bind(&self, problem: &Problem, places: Places<'_, Self>) -> Result<Call> {
        let (element, name) = (problem.element, self.symbol(problem));
        let transposition =
            |transposed| self.enumerator(111, if transposed { 1 + u8::from(problem.routine.conjugates()) } else { 0 });
        let (mut frame, mut buffers) = (Frame::default(), Vec::new());
        for &argument in problem.routine.arguments {
            match argument {
                Argument::Order => frame.words([self.enumerator(101, !problem.row_major)]),
                Argument::Side => frame.words([self.enumerator(141, !problem.left)]),
                Argument::Uplo => frame.words([self.enumerator(121, problem.lower)]),
                Argument::TransA => frame.words([transposition(problem.transpose_a)]),
                Argument::TransB => frame.words([transposition(problem.transpose_b)]),
                // Not a unit diagonal, which clBLAS lists second and CLBlast first.
                Argument::Diag => frame.words([self.enumerator(131, self.dialect == Dialect::ClBlas)]),
                Argument::M => frame.words([problem.m]),
                Argument::N => frame.words([problem.n]),
                Argument::K => frame.words([problem.k]),
                Argument::Bands => frame.words([problem.k; 2]),
                Argument::Count => frame.words([problem.count]),
                Argument::Alpha => frame.scalar(element, problem.alpha),
                Argument::Beta => frame.scalar(element, problem.beta),
                Argument::RealAlpha => frame.scalar(element.real(), problem.alpha),
                Argument::RealBeta => frame.scalar(element.real(), problem.beta),
                Argument::Cosine => frame.scalar(element.real(), COSINE.into()),
                Argument::Sine => frame.scalar(element.real(), SINE.into()),
                Argument::Plain(slot) | Argument::Strided(slot) | Argument::Batched(slot) => {
                    let place = places(slot);
                    frame.words([place.buffer.address(), place.offset]);
                    frame.words((argument != Argument::Plain(slot)).then_some(place.step));
                    frame.words((argument == Argument::Batched(slot)).then(|| problem.operand(slot).batch_step()));
                    buffers.push(place.buffer);
                }
                // wgcl's clBLAS ignores the scratch buffer, so it need not be as long as clBLAS asks.
                Argument::Scratch if self.dialect == Dialect::ClBlas => {
                    let scratch = self.driver.allocate(16)?;
                    frame.words([scratch.address()]);
                    buffers.push(scratch);
                }
                Argument::Scratch => {}
            }
        }
        let driver = self.driver.clone();
        match self.dialect {
            Dialect::ClBlas => frame.words([1, driver.queue_pointer(), 0, 0, 0]),
            Dialect::ClBlast => frame.words([driver.queue_pointer(), 0]),
        }
        let function = self.module.address(&name).with_context(|| format!("there is no {name}"))?;
        // SAFETY: the table of routines follows both headers, and the call owns its buffers and its queue.
        let call = unsafe { frame.bind(function) }?;
        Ok(Box::new(move || {
            let _alive = (&buffers, &driver);
            match call() {
                0 => Ok(()),
                status if UNSUPPORTED.contains(&status) => bail!(Unsupported),
                status => bail!("{name} gave status {status}"),
            }
        }))
    }
}
