//! Chooses the WGSL array for each object.
//!
//! Elements are as wide as every access allows: a load must know its place in the element, and a store must fill it,
//! since storing one lane may rewrite the others. Anything less than a word is stored by atomics. A buffer that is only
//! read may have a second, wider array.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::sweeps::sweeping_stores;
use super::{Memory, WIDEST};
use crate::back::declared_bytes;
use crate::back::flow::Flow;
use crate::back::provenance::{Object, Origins};
use crate::diagnostics::Diagnostic;
use crate::ir::{Access, Action, ArrayId, Atomic, Effect, Function, Root, RootId, Type, Value};
use crate::layout::Source;
use crate::variant::ArgumentShape;

/// The most bytes of private arrays in one function.
const MAX_PRIVATE_BYTES: u64 = 256 << 10;

/// The arrays that every variant has, and declares if it uses them.
const CONSTANTS: ArrayId = ArrayId(0);
pub(in crate::back) const REPORT: ArrayId = ArrayId(1);

/// A variable of the WGSL.
#[derive(Clone, Debug)]
pub(in crate::back) struct Array {
    pub name: Arc<str>,
    pub space: Space,
    /// An element is a vector of `lanes` values of this type, or one of them.
    pub lane: Type,
    pub lanes: u32,
    pub atomic: bool,
    /// Its atomics compare as signed integers.
    pub signed: bool,
    /// It is both loaded and stored.
    pub reloaded: bool,
    /// A work-item may access one of its bytes twice.
    pub revisited: bool,
}

/// Where an array lives. The sized ones say how many elements they have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::back) enum Space {
    Storage { source: Source, writable: bool },
    Workgroup(u32),
    Function(u32),
}

impl Array {
    /// The size of an element in bytes.
    pub fn width(&self) -> u32 {
        self.lane.bytes() * self.lanes
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.space, Space::Storage { .. })
    }

    /// Whether an action reads a buffer that nothing writes, and so gives the same whenever it runs.
    pub fn is_constant_read(arrays: &[Self], action: &Action) -> bool {
        let Effect::Read { array, .. } = action.effect else { return false };
        matches!(arrays[array.0].space, Space::Storage { writable: false, .. })
    }

    /// An array of words.
    pub fn words(name: &str, space: Space, atomic: bool) -> Self {
        Self {
            name: name.into(),
            space,
            lane: Type::I32,
            lanes: 1,
            atomic,
            signed: false,
            reloaded: false,
            revisited: true,
        }
    }
}

/// [`CONSTANTS`] and [`REPORT`].
pub(super) fn standing() -> Vec<Array> {
    vec![
        Array::words("constants", Space::Storage { source: Source::Constants, writable: false }, false),
        Array::words("report", Space::Storage { source: Source::Report, writable: true }, true),
    ]
}

/// The arrays of one object.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// It serves every access.
    pub narrow: ArrayId,
    /// It serves loads that are aligned to its elements.
    pub wide: Option<ArrayId>,
}

/// What the accesses to an object ask of its array.
#[derive(Default)]
struct Demand {
    /// The widths, each a bit, of the largest element that each access allows, and of the element that it would like.
    allowed: u32,
    wanted: u32,
    /// The sizes of the stores and of the atomics, likewise.
    stored: u32,
    updated: u32,
    /// How many accesses there are, and whether one is a store that sweeps.
    accesses: usize,
    swept: bool,
    loaded: bool,
    volatile: bool,
    signed: bool,
    types: Vec<Type>,
}

/// Adds the arrays for the objects that `function` accesses.
pub(super) fn choose(
    function: &Function,
    origins: &Flow<Origins>,
    memory: &mut Memory,
) -> Result<BTreeMap<Object, View>, Diagnostic> {
    let mut survey = Survey { function, demands: BTreeMap::new(), loaded: FxHashMap::default() };
    let mut fenced = false;
    function.body.walk_actions(|action| match action.effect {
        Effect::Load(_) | Effect::Store(_) | Effect::Atomic(_) => {
            origins[action.operands[0]].objects.iter().for_each(|&object| survey.add(object, action));
        }
        Effect::Fence => fenced = true,
        _ => {}
    });
    sweeping_stores(function, &function.body, &mut |store| {
        for &object in &origins[store.operands[0]].objects {
            survey.demands.entry(object).or_default().swept = true;
        }
    });
    let capabilities = &memory.kernel.capabilities;
    let buffers = survey.demands.keys().filter(|object| matches!(object, Object::Buffer(_))).count();
    let mut spare_bindings = (capabilities.max_bindings as usize).saturating_sub(buffers + standing().len());
    let mut views = BTreeMap::from([(Object::Constants, View { narrow: CONSTANTS, wide: None })]);
    let (mut local_bytes, mut private_bytes) = (0, 0);
    let refuse = |problem: String| Err(Diagnostic::error(function.span, format!("`{}` {problem}", function.name)));

    for (object, demand) in survey.demands {
        if demand.updated.count_ones() > 1 {
            return refuse("uses both 32-bit and 64-bit atomics on one buffer or variable".into());
        }
        let allowed = demand.allowed.isolate_lowest_one();
        let wanted = 1 << (demand.wanted | 4).ilog2();
        let is_ordered = demand.volatile || (fenced && demand.loaded && demand.stored != 0);
        let mut array = match object {
            Object::Constants => continue,
            Object::Buffer(root) => {
                let writable = memory.variant.writable_roots[root as usize];
                if !writable && demand.stored | demand.updated != 0 {
                    return refuse("writes to a buffer that the variant binds read-only".into());
                }
                let space = Space::Storage { source: Source::Root(root), writable };
                Array::words(memory.buffer_name(root), space, writable && is_ordered)
            }
            Object::Local(root) => Array::words(memory.variable(function, root).0, Space::Workgroup(0), is_ordered),
            Object::Private(root) => Array::words(memory.variable(function, root).0, Space::Function(0), false),
        };
        let is_shared = !matches!(object, Object::Private(_));
        let least_stored = (demand.stored | WIDEST).isolate_lowest_one();
        let in_halves = least_stored == 2 && allowed == 2 && capabilities.i16 && is_shared;
        array.atomic |= is_shared && (demand.updated != 0 || (least_stored < 4 && !in_halves));
        array.signed = demand.signed;
        array.reloaded = demand.updated != 0 || (demand.loaded && demand.stored != 0);
        array.revisited = demand.accesses > 1 || !demand.swept;
        let with_width = |array: &Array, width: u32| {
            let lane = match demand.types[..] {
                [Type::F32] => Type::F32,
                [Type::F64] if capabilities.f64 && width >= 8 => Type::F64,
                [Type::I64] if capabilities.i64 && width >= 8 => Type::I64,
                _ => Type::I32,
            };
            Array { lane, lanes: width / lane.bytes(), ..array.clone() }
        };
        if array.atomic {
            array.lane = Type::integer(demand.updated.max(4));
        } else if in_halves {
            array.lane = Type::I16;
        } else {
            array = with_width(&array, allowed.clamp(4, wanted));
        }

        if let Object::Local(root) | Object::Private(root) = object {
            let length = memory.variable(function, root).1.div_ceil(array.width()).max(1);
            let total = if is_shared { &mut local_bytes } else { &mut private_bytes };
            *total += u64::from(length) * u64::from(array.width());
            array.space = if is_shared { Space::Workgroup(length) } else { Space::Function(length) };
        }
        let is_read_only = matches!(array.space, Space::Storage { writable: false, .. });
        let wide = (is_read_only && wanted > array.width() && spare_bindings > 0).then(|| with_width(&array, wanted));
        spare_bindings -= usize::from(wide.is_some());
        let mut add = |array: Array| {
            memory.arrays.push(array);
            ArrayId(memory.arrays.len() - 1)
        };
        views.insert(object, View { narrow: add(array), wide: wide.map(add) });
    }

    let most = capabilities.local_memory_bytes;
    if local_bytes > most.into() {
        return refuse(format!("needs {local_bytes} bytes of local memory, but the device has {most}"));
    }
    if private_bytes > MAX_PRIVATE_BYTES {
        return refuse(format!("needs {private_bytes} bytes of private memory, but the limit is {MAX_PRIVATE_BYTES}"));
    }
    Ok(views)
}

impl<'a> Memory<'a> {
    /// The name of the first argument in a root of the variant.
    fn buffer_name(&self, root: u32) -> &'a str {
        let is_in_root = |index: &u32| self.placement(&Root::Argument(*index)).is_some_and(|place| place.root == root);
        let index = (0..self.variant.arguments.len() as u32).find(is_in_root).unwrap_or_default();
        &self.kernel.signature.parameters[index as usize].name
    }

    /// The name and size of some local or private memory.
    fn variable<'f>(&self, function: &'f Function, root: RootId) -> (&'f str, u32)
    where
        'a: 'f,
    {
        let root = function.root(root);
        match root {
            Root::Private { name, bytes } => (name, *bytes),
            Root::Global(symbol) | Root::Passed { routine: symbol, .. } => {
                (&symbol.name, declared_bytes(&self.kernel.module, root))
            }
            Root::Ballot => ("ballot", declared_bytes(&self.kernel.module, root)),
            &Root::Argument(index) => {
                let bytes =
                    if let ArgumentShape::Local(bytes) = self.variant.arguments[index as usize] { bytes } else { 0 };
                (&self.kernel.signature.parameters[index as usize].name, bytes)
            }
        }
    }
}

struct Survey<'a> {
    function: &'a Function,
    demands: BTreeMap<Object, Demand>,
    /// The bytes, each a bit, that are loaded of each aligned piece: its base pointer, offset and width.
    loaded: FxHashMap<(Value, i64, u32), u32>,
}

impl Survey<'_> {
    fn add(&mut self, object: Object, action: &Action) {
        let demand = self.demands.entry(object).or_default();
        let values = if action.results.is_empty() { &action.operands[1..] } else { &action.results[..] };
        let mut bytes = 0;
        demand.accesses += 1;
        for ty in values.iter().map(|&value| self.function.ty(value)) {
            bytes += ty.bytes();
            if !demand.types.contains(&ty) {
                demand.types.push(ty);
            }
        }
        match action.effect {
            Effect::Load(Access { align, phase, volatile }) => {
                let (base, offset) = self.function.split_offset(action.operands[0]);
                for width in [8, 16].into_iter().filter(|&width| width <= align) {
                    let loaded =
                        self.loaded.entry((base, i64::from(offset) - i64::from(phase % width), width)).or_default();
                    *loaded |= ((1 << bytes) - 1) << (phase % width);
                    demand.wanted |= if loaded.count_ones() > width / 2 { width } else { 0 };
                }
                demand.allowed |= align;
                demand.loaded = true;
                demand.volatile |= volatile;
            }
            Effect::Store(access) => {
                let piece = piece_bytes(access, bytes);
                demand.allowed |= piece;
                demand.wanted |= piece;
                demand.stored |= piece;
                demand.volatile |= access.volatile;
            }
            _ => {
                demand.allowed |= bytes;
                demand.updated |= bytes;
                demand.signed |= matches!(action.effect, Effect::Atomic(Atomic::SignedMin | Atomic::SignedMax));
            }
        }
    }
}

/// The size of the aligned pieces that an access of `bytes` falls into.
pub(super) fn piece_bytes(access: Access, bytes: u32) -> u32 {
    (access.align | access.phase | bytes).isolate_lowest_one()
}
