//! The interface between a generated kernel and the runtime: its bindings, its scalars and its ids.
//!
//! A generator asks a [`Layout`] for what it needs and prints the [declarations](Layout::declarations); the runtime
//! reads the same value to make the bind group and to pack the scalars. Every scalar travels as `u32` words in one
//! struct named `args`, so there are no padding rules to get wrong.

use std::fmt::Write;

use crate::Capabilities;

/// The bindings and scalars of one kernel variant, all in bind group 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    immediate_bytes: u32,
    bindings: Vec<Binding>,
    words: Vec<(Word, String)>,
}

/// One storage buffer variable. Its binding number is its position in the layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The variable's name in WGSL.
    pub name: String,
    /// The WGSL type of its elements. The runtime binds a whole number of 16-byte units.
    pub element: String,
    /// What the runtime binds to it.
    pub source: Source,
    /// It is declared `read_write`.
    pub writable: bool,
}

/// The memory behind a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A [root](crate::variant) of the launch. Several read-only bindings may view one root.
    Root(u32),
    /// The kernel's own constant tables.
    Constants,
    /// [`REPORT_BYTES`] of memory that start with [`REPORT_HEADER_BYTES`] of zeros, and that the host reads after the
    /// launch. They carry `printf` output and faults.
    Report,
}

/// The size of the [`Source::Report`] buffer.
pub const REPORT_BYTES: u32 = 1 << 20;

/// The bytes at the start of the [`Source::Report`] buffer that are zero when a launch starts.
pub const REPORT_HEADER_BYTES: u32 = 16;

/// One `u32` that the runtime passes to each dispatch. Axes count from 0 to 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// The id of this dispatch's first group: a large grid takes several dispatches.
    GroupBase(u8),
    /// Groups in the whole grid.
    GroupCount(u8),
    /// Work-items in the whole grid. The offset plus the size fits 32 bits.
    GlobalSize(u8),
    /// The global id of the first work-item.
    GlobalOffset(u8),
    /// How many axes the launch named.
    Dimensions,
    /// Zero, hidden from the driver's optimiser.
    Zero,
    /// One word of one argument.
    Argument {
        /// The argument's position.
        index: u32,
        /// Which of its [words](crate::variant::ArgumentShape).
        word: u32,
    },
}

const AXES: [char; 3] = ['x', 'y', 'z'];

impl Layout {
    /// An empty layout for a device.
    pub fn new(capabilities: &Capabilities) -> Self {
        Self { immediate_bytes: capabilities.immediate_bytes, bindings: Vec::new(), words: Vec::new() }
    }

    /// Adds a storage buffer variable.
    pub fn bind(&mut self, binding: Binding) {
        self.bindings.push(binding);
    }

    /// The WGSL expression for a word, which is added on first use as a field called `name`.
    pub fn word(&mut self, word: Word, name: &str) -> String {
        let known = self.words.iter().position(|(other, _)| *other == word);
        let position = known.unwrap_or_else(|| {
            self.words.push((word, name.to_owned()));
            self.words.len() - 1
        });
        format!("args.{}", self.words[position].1)
    }

    /// The WGSL expression for a word that describes the grid, under its usual name.
    pub fn grid_word(&mut self, word: Word) -> String {
        let name = match word {
            Word::GroupBase(axis) => format!("group_base_{}", AXES[usize::from(axis)]),
            Word::GroupCount(axis) => format!("group_count_{}", AXES[usize::from(axis)]),
            Word::GlobalSize(axis) => format!("global_size_{}", AXES[usize::from(axis)]),
            Word::GlobalOffset(axis) => format!("global_offset_{}", AXES[usize::from(axis)]),
            Word::Dimensions => "dimensions".to_owned(),
            Word::Zero => "zero".to_owned(),
            Word::Argument { index, word } => format!("argument_{index}_{word}"),
        };
        self.word(word, &name)
    }

    /// The WGSL expression for a group's id in the whole grid, given the name of the `workgroup_id` built-in.
    pub fn group_id(&mut self, workgroup_id: &str, axis: u8) -> String {
        format!("({} + {workgroup_id}.{})", self.grid_word(Word::GroupBase(axis)), AXES[usize::from(axis)])
    }

    /// The storage buffer variables, in binding order.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// The words of `args`, in memory order.
    pub fn words(&self) -> impl ExactSizeIterator<Item = Word> {
        self.words.iter().map(|(word, _)| *word)
    }

    /// Whether `args` is a uniform buffer, bound after the storage buffers, because it does not fit the immediates.
    pub fn words_in_uniform(&self) -> bool {
        4 * self.words.len() > self.immediate_bytes as usize
    }

    /// The module-scope declarations of `args` and the bindings. They define the names `Arguments` and `args`.
    pub fn declarations(&self) -> String {
        let mut wgsl = String::new();
        if !self.words.is_empty() {
            wgsl.push_str("struct Arguments {\n");
            for (_, name) in &self.words {
                let _ = writeln!(wgsl, "    {name}: u32,");
            }
            wgsl.push_str("}\n");
            let _ = match self.words_in_uniform() {
                true => writeln!(wgsl, "@group(0) @binding({}) var<uniform> args: Arguments;", self.bindings.len()),
                false => writeln!(wgsl, "var<immediate> args: Arguments;"),
            };
        }
        for (number, Binding { name, element, writable, .. }) in self.bindings.iter().enumerate() {
            let access = if *writable { "read_write" } else { "read" };
            let _ = writeln!(wgsl, "@group(0) @binding({number}) var<storage, {access}> {name}: array<{element}>;");
        }
        wgsl
    }
}
