//! Plans the reduction core: one dispatch for a short vector, else partial results and a dispatch that folds them.

use serde::Serialize;

use crate::Result;
use crate::blas::ElementType;
use crate::blas::machine::{MOST_STEPS, Machine, grid};
use crate::blas::operand::{Access, Form, Port, X, Y, port};
use crate::blas::template::Template;
use crate::blas::view::View;
use crate::blas::window::{Piece, all_fit, cut};
use crate::runtime::{Arguments, Plan, Region};
use crate::translate::Capabilities;

const RESULT: Port = port!("result");

/// The bytes of one partial result in memory.
const SLOT_BYTES: usize = 32;

/// One group's invocations load up to this many runs each in less time than a second dispatch would take to start.
const RUNS_WORTH_A_DISPATCH: usize = 12;

/// What a vector is reduced to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Operation {
    Dot,
    SumOfMagnitudes,
    Norm,
    Largest,
    Smallest,
}

/// With no `x` it reads partial results, and with no `result` it writes them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ReduceShader {
    operation: Operation,
    element: ElementType,
    threads: usize,
    slot_bytes: usize,
    /// In each step an invocation loads `depth` runs of `count` elements, or `depth` partial results.
    count: usize,
    depth: usize,
    /// Groups take steps in turn, which keeps a GPU's reads close together. Otherwise each has one stretch.
    interleaves: bool,
    is_emulated: bool,
    x: Option<Form>,
    y: Option<Form>,
    result: Option<Form>,
}

impl Template for ReduceShader {
    const PATH: &str = "level1/reduce.wgsl";
}

/// One reduction of each batch entry of x, into one element of `result` each.
#[derive(Clone, Copy)]
pub(super) struct Reduction<'a> {
    pub operation: Operation,
    pub x: View<'a>,
    /// The second factor of a dot product; otherwise x again.
    pub y: View<'a>,
    pub result: View<'a>,
    /// The index that a search gives to the first element.
    pub base: u32,
}

/// How one window of x and y is dealt out among groups.
struct Pass<'a> {
    operands: [View<'a>; 2],
    /// The index of the window's first element.
    first: usize,
    skew: Option<u32>,
    shader: ReduceShader,
    /// The most elements for one group.
    stretch: usize,
    groups: usize,
}

impl<'a> Reduction<'a> {
    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        let (machine, entries) = (Machine::of(plan), self.result.rows.len);
        let fits = all_fit(&[self.x, self.y, self.result], machine.capabilities);
        if entries > 1 && !fits {
            return [0..entries / 2, entries / 2..entries].into_iter().try_for_each(|half| {
                let [x, y] = [self.x, self.y].map(|view| view.entries(half.clone()));
                Self { x, y, result: self.result.slice(half), ..*self }.plan(plan)
            });
        }
        if entries == 0 {
            return Ok(());
        }
        if self.x.is_empty() {
            // An empty buffer cannot be bound, and no partial results fold to the right answer.
            let nothing = plan.scratch(SLOT_BYTES as u64)?;
            return Self { base: 0, ..*self }.fold(plan, &nothing, 0);
        }

        let mut passes = smallvec::SmallVec::<Pass, 1>::new();
        let operands = |piece: &Piece| [self.x, self.y].map(|view| piece.of_rows(&view));
        cut(&Piece::whole(&self.x, entries), machine.capabilities, &operands, &mut |piece, operands| {
            passes.push(self.pass(machine, operands, piece.rows.start));
            Ok(())
        })?;
        let slots: usize = passes.iter().map(|pass| pass.groups).sum();
        if slots == 1 {
            return self.dispatch(plan, &passes[0], None);
        }
        let partials = plan.scratch((entries * slots * SLOT_BYTES) as u64)?;
        let mut first_slot = 0;
        for pass in &passes {
            self.dispatch(plan, pass, Some((&partials, first_slot, slots)))?;
            first_slot += pass.groups;
        }
        self.fold(plan, &partials, slots)
    }

    /// The shader that folds partial results, less its operands.
    fn shader(&self, machine: Machine) -> ReduceShader {
        let (operation, element, threads) = (self.operation, self.x.element, machine.threads);
        let is_emulated = machine.emulates(element);
        ReduceShader {
            operation,
            element,
            threads,
            slot_bytes: SLOT_BYTES,
            count: 1,
            depth: if is_emulated { 1 } else { 2 },
            interleaves: !machine.is_cpu,
            is_emulated,
            x: None,
            y: None,
            result: None,
        }
    }

    fn pass(&self, machine: Machine, operands @ [x, y]: [View<'a>; 2], first: usize) -> Pass<'a> {
        let skew = x.skew().filter(|_| x.skew() == y.skew() && machine.prefers_packs(x.element, x.bytes()));
        let count = machine.run(x.element, skew.is_some());
        let folding = self.shader(machine);
        let depth = if machine.is_cpu || folding.is_emulated { folding.depth } else { 4 };
        let step = machine.threads * count * depth;
        let steps = (x.rows.len + skew.unwrap_or(0) as usize).div_ceil(step);
        // The more loads an invocation has in flight, the fewer invocations keep memory busy.
        let most_groups = (2 * machine.busy_threads / (machine.threads * depth.max(2))).div_ceil(self.result.rows.len);
        // A step of a CPU's small group is that much shorter.
        let is_short = steps * depth.max(2) * machine.threads <= RUNS_WORTH_A_DISPATCH * Machine::THREADS;
        let steps_each = if is_short { steps } else { steps.div_ceil(most_groups).min(MOST_STEPS) };
        let shader = ReduceShader { count, depth, ..folding };
        Pass { operands, first, skew, shader, stretch: steps_each * step, groups: steps.div_ceil(steps_each) }
    }

    /// Reduces one window: to the result, or to some of the slots that each entry has in `partials`.
    fn dispatch(&self, plan: &mut Plan, pass: &Pass, partials: Option<(&Region, usize, usize)>) -> Result<()> {
        let (mut args, mut shader, capabilities) = (Arguments::new(), pass.shader.clone(), plan.capabilities());
        let ([x, y], access) = (&pass.operands, Access::READ.vector().packs(pass.skew.is_some()));
        shader.x = Some(X.pass(&mut args, x, access, capabilities));
        shader.y = (self.operation == Operation::Dot).then(|| Y.pass(&mut args, y, access, capabilities));
        args.word("len", x.rows.len as u32);
        args.word("first", pass.first as u32);
        args.word("skew", pass.skew.unwrap_or(0));
        args.word("stretch", pass.stretch as u32);
        args.word("groups", pass.groups as u32);
        match partials {
            Some((partials, first_slot, slots)) => {
                args.write("partials", "Slot", partials);
                args.word("first_slot", first_slot as u32);
                args.word("slots", slots as u32);
            }
            None => shader.result = Some(self.pass_result(&mut args, capabilities)),
        }
        plan.dispatch(&shader, grid([pass.groups, 1, self.result.rows.len]), &args)
    }

    fn fold(&self, plan: &mut Plan, partials: &Region, slots: usize) -> Result<()> {
        let mut args = Arguments::new();
        args.read("partials", "Slot", partials);
        args.word("slots", slots as u32);
        let result = Some(self.pass_result(&mut args, plan.capabilities()));
        let shader = ReduceShader { result, ..self.shader(Machine::of(plan)) };
        plan.dispatch(&shader, grid([1, 1, self.result.rows.len]), &args)
    }

    fn pass_result(&self, args: &mut Arguments, capabilities: &Capabilities) -> Form {
        args.word("base", self.base);
        RESULT.pass(args, &self.result, Access::WRITE.vector(), capabilities)
    }
}
