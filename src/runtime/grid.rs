//! The range of work-items of a launch, and its division into groups.

use wgcl_translate::Capabilities;

use crate::GridProblem;

/// Ids are 32 bits wide.
const MAX_ID_END: u64 = u32::MAX as u64;
/// Hours of work for any device; the limit keeps the number of dispatches within reason.
const MAX_ITEMS: u64 = 1 << 48;
/// A group size that suits every GPU.
const USUAL_GROUP_SIZE: u32 = 256;
/// Smaller groups leave most of a GPU's lanes idle.
const LEAST_USEFUL_GROUP_SIZE: u32 = 32;

/// The work-items of a launch, along 1 to 3 axes. A `usize` or an array of them converts to one.
///
/// ```
/// let grid = wgcl::Grid::new([1920, 1080]).local([16, 8]).offset([0, 8]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    global: Axes,
    local: Option<Axes>,
    offset: Option<Axes>,
}

/// The first three values of a list, and its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Axes([usize; 3], usize);

impl Axes {
    fn new(values: &[usize], rest: usize) -> Self {
        Self([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(rest)), values.len())
    }
}

impl Grid {
    /// This many work-items along each axis, in groups of the runtime's choosing.
    pub fn new(global: impl AsRef<[usize]>) -> Self {
        Self { global: Axes::new(global.as_ref(), 1), local: None, offset: None }
    }

    /// Sets the size of a group, which must divide the grid along each axis.
    #[must_use]
    pub fn local(self, local: impl AsRef<[usize]>) -> Self {
        Self { local: Some(Axes::new(local.as_ref(), 1)), ..self }
    }

    /// Sets the global id of the first work-item.
    #[must_use]
    pub fn offset(self, offset: impl AsRef<[usize]>) -> Self {
        Self { offset: Some(Axes::new(offset.as_ref(), 0)), ..self }
    }
}

impl From<usize> for Grid {
    fn from(items: usize) -> Self {
        Self::new([items])
    }
}

impl<const AXES: usize> From<[usize; AXES]> for Grid {
    fn from(global: [usize; AXES]) -> Self {
        Self::new(global)
    }
}

/// What a kernel asks of its groups.
#[derive(Clone, Copy)]
pub(super) struct GroupRules {
    pub required: Option<[u32; 3]>,
    /// The kernel can tell one local size from another.
    pub observed: bool,
    /// The kernel itself stops the work-items that are past the end of the grid.
    pub may_overhang: bool,
}

/// A checked grid with its local size settled.
#[cfg_attr(not(feature = "opencl-c"), expect(dead_code, reason = "WGSL kernels need only part of it"))]
pub(super) struct Shape {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub offset: [u32; 3],
    pub local: [u32; 3],
    /// The runtime chose a local size that need not divide the grid.
    pub ragged: bool,
}

impl Shape {
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.local[axis]))
    }
}

impl Grid {
    pub(super) fn shape(&self, rules: GroupRules, can: &Capabilities) -> Result<Shape, GridProblem> {
        let Axes(global, dimensions) = self.global;
        let other = [self.local, self.offset].into_iter().flatten().map(|axes| axes.1).find(|&n| n != dimensions);
        if other.is_some() || !(1..=3).contains(&dimensions) {
            return Err(GridProblem::Dimensions { global: dimensions, other: other.unwrap_or(dimensions) });
        }
        let offset = self.offset.map_or([0; 3], |axes| axes.0);
        for axis in 0..3 {
            let end = global[axis] as u128 + offset[axis] as u128;
            if end > MAX_ID_END.into() {
                return Err(GridProblem::GlobalSize { axis, end, limit: MAX_ID_END });
            }
        }
        let items: u128 = global.iter().map(|&size| size as u128).product();
        if items > MAX_ITEMS.into() {
            return Err(GridProblem::TotalSize { items, limit: MAX_ITEMS });
        }

        let (global, offset) = (global.map(|size| size as u32), offset.map(|start| start as u32));
        let asked = self.asked_local_size(global, rules, can)?;
        let free = !rules.observed && rules.required.is_none();
        let (local, ragged) = match asked {
            Some(local) if !free || local.iter().product::<u32>() >= LEAST_USEFUL_GROUP_SIZE => (local, false),
            _ if free && global.iter().all(|&size| size <= u32::MAX - USUAL_GROUP_SIZE) => {
                (covering(global, can), true)
            }
            _ => (dividing(global, can), false),
        };
        Ok(Shape { dimensions: dimensions as u32, global, offset, local, ragged })
    }

    /// The local size that the launch or the kernel names, once checked.
    fn asked_local_size(
        &self,
        global: [u32; 3],
        rules: GroupRules,
        can: &Capabilities,
    ) -> Result<Option<[u32; 3]>, GridProblem> {
        let required = rules.required.map(|local| local.map(|size| size as usize));
        let Some(local) = self.local.map(|axes| axes.0).or(required) else { return Ok(None) };
        for (axis, (size, limit)) in local.into_iter().zip(can.max_group_extent).enumerate() {
            if !(1..=limit as usize).contains(&size) {
                return Err(GridProblem::LocalExtent { axis, size, limit });
            }
        }
        let local = local.map(|size| size as u32);
        let size: u64 = local.iter().map(|&size| u64::from(size)).product();
        if size > can.max_group_size.into() {
            return Err(GridProblem::GroupSize { size, limit: can.max_group_size });
        }
        if let Some(required) = rules.required.filter(|&required| required != local) {
            return Err(GridProblem::RequiredLocalSize { given: local, required });
        }
        match (0..3).find(|&axis| !global[axis].is_multiple_of(local[axis])) {
            Some(axis) if !rules.may_overhang => {
                Err(GridProblem::Indivisible { axis, global: global[axis], local: local[axis] })
            }
            _ => Ok(Some(local)),
        }
    }
}

/// One of a few fixed local sizes, so that grids of any size share a pipeline.
fn covering([x, y, z]: [u32; 3], can: &Capabilities) -> [u32; 3] {
    let size = USUAL_GROUP_SIZE.min(can.max_group_size);
    let local = match (x, y, z) {
        (_, 0..=1, 0..=1) => [size, 1, 1],
        (17.., 2.., _) => [32, size / 32, 1],
        (17.., _, _) => [32, 1, size / 32],
        (0..=1, _, 0..=1) => [1, size, 1],
        (_, _, 0..=1) => [4, size / 4, 1],
        _ => [4, 8, size / 32],
    };
    [0, 1, 2].map(|axis| local[axis].clamp(1, can.max_group_extent[axis]))
}

/// The largest local size that divides the grid, filling the first axis first.
fn dividing(global: [u32; 3], can: &Capabilities) -> [u32; 3] {
    let mut room = USUAL_GROUP_SIZE.min(can.max_group_size);
    [0, 1, 2].map(|axis| {
        let most = room.min(can.max_group_extent[axis]).min(global[axis]);
        let size = (1..=most).rfind(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}
