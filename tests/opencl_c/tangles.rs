//! Random control flow: `goto` into and out of anything, and `case` labels at any depth. Each function is also written
//! as a flat list of jumps, and running that list on the host is the reference.

use std::fmt::Write;

use fastrand::Rng;
use wgcl::Queue;

use crate::large::has_function;
use crate::{effort, kernel, minimal_queue, queue};

const FUEL: i32 = 40;
const LABELS: usize = 4;
const CASES: u32 = 5;

/// `FLIP` stirs the trace and tosses a coin, which shows false once the fuel is spent. Every backward jump needs true.
const MACROS: &str =
    "#define MIX(k) (WAIT trace = trace * 1664525 + k)\n#define FLIP (MIX(1), --fuel > 0 && trace >> 20 & 1)\n";

/// Two operations that drivers see to change nothing, but wgcl does not.
const WAIT: &str = "trace = (trace | start) & trace,";

enum Instruction {
    Mix(u32),
    /// Jumps to a place if the coin shows this side.
    Flip(bool, usize),
    Jump(usize),
    /// Has the first of a row of places, one for each case and then the default, and jumps to one if it exists.
    Switch(usize),
}

/// Where `break` and `continue` go, and which `switch` a `case` belongs to.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    exit: Option<usize>,
    next: Option<usize>,
    switch: Option<usize>,
}

/// A function in both forms.
struct Tangle {
    random: Rng,
    text: String,
    code: Vec<Instruction>,
    /// The position in `code` of each place, once it is known. The first are the labels, and then the function's end.
    places: Vec<Option<usize>>,
    depth: usize,
}

impl Tangle {
    fn new(seed: u64) -> Self {
        let places = vec![None; LABELS + 1];
        let mut tangle = Self { random: Rng::with_seed(seed), text: String::new(), code: Vec::new(), places, depth: 0 };
        (0..3).for_each(|_| tangle.block(Enclosing::default()));
        (0..LABELS).for_each(|label| tangle.label(label, &format!("label{label}")));
        tangle.label(LABELS, "end");
        tangle
    }

    fn new_places(&mut self, count: usize) -> usize {
        self.places.resize(self.places.len() + count, None);
        self.places.len() - count
    }

    fn here(&mut self, place: usize) {
        self.places[place].get_or_insert(self.code.len());
    }

    /// Puts a label here, unless it already stands elsewhere.
    fn label(&mut self, place: usize, name: &str) {
        if self.places[place].is_none() {
            self.here(place);
            write!(self.text, "{name}:; ").unwrap();
        }
    }

    fn emit(&mut self, text: &str, code: impl IntoIterator<Item = Instruction>) {
        self.text += text;
        self.code.extend(code);
    }

    fn block(&mut self, enclosing: Enclosing) {
        self.text += "{ ";
        self.depth += 1;
        (0..self.random.usize(1..5)).for_each(|_| self.statement(enclosing));
        self.depth -= 1;
        self.text += "} ";
    }

    fn statement(&mut self, enclosing: Enclosing) {
        use Instruction::*;
        let (label, case) = (self.random.usize(..LABELS), self.random.usize(..=CASES as usize));
        if let Some(switch) = enclosing.switch.filter(|_| self.random.bool()) {
            self.label(switch + case, &if case == CASES as usize { "default".into() } else { format!("case {case}") });
        }
        let start = self.new_places(3);
        let (next, exit) = (start + 1, start + 2);
        let in_loop = Enclosing { exit: Some(exit), next: Some(next), ..enclosing };
        self.here(start);
        match (self.random.u8(..if self.depth < 3 { 13 } else { 8 }), enclosing.exit, enclosing.next) {
            (0, ..) => self.label(label, &format!("label{label}")),
            (1, ..) => self.emit(&format!("if (FLIP) goto label{label}; "), [Flip(true, label)]),
            (2, Some(exit), _) => self.emit("if (FLIP) break; ", [Flip(true, exit)]),
            (3, Some(exit), _) => self.emit("break; ", [Jump(exit)]),
            (4, _, Some(next)) => self.emit("if (FLIP) continue; ", [Flip(true, next)]),
            (5, ..) if self.depth > 2 => self.emit("if (FLIP) return trace; ", [Flip(true, LABELS)]),
            (8, ..) => {
                for _ in 0..[1, 1, 2, 5][self.random.usize(..4)] {
                    let otherwise = self.new_places(1);
                    self.emit("if (FLIP) ", [Flip(false, otherwise)]);
                    self.block(enclosing);
                    self.emit("else ", [Jump(exit)]);
                    self.here(otherwise);
                }
                self.block(enclosing);
            }
            (9, ..) => {
                self.emit("for (; FLIP; MIX(2)) ", [Flip(false, exit)]);
                self.block(in_loop);
                self.here(next);
                self.emit("", [Mix(2), Jump(start)]);
            }
            (10, ..) => {
                self.text += "do ";
                self.block(in_loop);
                self.here(next);
                if self.random.bool() {
                    self.emit("while (FLIP); ", [Flip(true, start)])
                } else {
                    self.text += "while (0); "
                }
            }
            (11 | 12, ..) => {
                let cases = self.new_places(CASES as usize + 1);
                self.emit(&format!("switch ((trace >> 8) % {CASES}) "), [Switch(cases), Jump(exit)]);
                self.block(Enclosing { exit: Some(exit), switch: Some(cases), ..enclosing });
            }
            _ => self.emit(&format!("MIX({start}); "), [Mix(start as u32)]),
        }
        self.here(exit);
    }

    /// A kernel in which each `MIX` starts with `waits` times [`WAIT`].
    fn source(&self, waits: usize) -> String {
        format!(
            "#define WAIT {}
            {MACROS} uint tangle(uint start) {{ uint trace = start; int fuel = {FUEL}; {} return trace; }}
            kernel void k(global uint *traces) {{ traces[get_global_id(0)] = tangle(traces[get_global_id(0)]); }}",
            WAIT.repeat(waits),
            self.text
        )
    }

    fn check(&self, queue: &Queue, source: &str) {
        let starts = Vec::from_iter((0..256u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
        let traces = queue.upload(&starts).unwrap();
        queue.launch(&kernel(queue, source), starts.len(), (&traces,)).unwrap();
        let expected: Vec<u32> = starts.iter().map(|&start| self.run(start)).collect();
        assert!(queue.read(&traces).unwrap() == expected, "{source}");
    }

    fn run(&self, mut trace: u32) -> u32 {
        let mix = |trace: u32, k: u32| trace.wrapping_mul(1664525).wrapping_add(k);
        let (mut position, mut fuel) = (0, FUEL);
        while let Some(instruction) = self.code.get(position) {
            let target = match *instruction {
                Instruction::Mix(k) => {
                    trace = mix(trace, k);
                    None
                }
                Instruction::Flip(side, place) => {
                    (trace, fuel) = (mix(trace, 1), fuel - 1);
                    self.places[place].filter(|_| (fuel > 0 && trace >> 20 & 1 == 1) == side)
                }
                Instruction::Jump(place) => self.places[place],
                Instruction::Switch(cases) => {
                    self.places[cases + ((trace >> 8) % CASES) as usize].or(self.places[cases + CASES as usize])
                }
            };
            position = target.unwrap_or(position + 1);
        }
        trace
    }
}

#[test]
fn random_jumps_go_where_c_says() {
    (0..12 * effort()).map(Tangle::new).for_each(|tangle| tangle.check(&queue(), &tangle.source(0)));
}

#[test]
fn random_jumps_pass_barriers_in_lockstep() {
    for tangle in (0..6 * effort()).map(Tangle::new) {
        // No start is 1, so no barrier is reached. Those of odd numbers are left out, to have constructs without any.
        let mix = "#define MIX(k) (k % 2 == 0 && start == 1 ? barrier(CLK_LOCAL_MEM_FENCE) : (void)0, ";
        tangle.check(&minimal_queue(), &tangle.source(0).replace("#define MIX(k) (", mix));
    }
}

#[test]
fn random_jumps_cross_the_parts_of_a_long_function() {
    for tangle in (0..effort()).map(Tangle::new) {
        // Some of the code cannot be reached, so the length is found by trying.
        let mut sources = (5..12).map(|doublings| tangle.source(1 << doublings));
        tangle.check(
            &queue(),
            &sources.find(|source| has_function(source, "part")).expect("it is long enough to be cut"),
        );
    }
}
