//! Plans the product with a large symmetric or Hermitian matrix, which reads each stored element once.

use serde::Serialize;

use super::product::{Product, most_partials, scratch};
use crate::Result;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, Access, Form, Port, X, port};
use crate::blas::structure::Mirror;
use crate::blas::template::Template;
use crate::blas::view::View;
use crate::blas::window::all_fit;
use crate::blas::{ElementType, Shape, Triangle};
use crate::runtime::{Arguments, Plan};
use crate::translate::Capabilities;

const PARTIALS: Port = port!("partials");

/// A group is a square of this many lanes on a side.
const SIDE: usize = 16;

/// With fewer elements than a square of this many tiles on a side, reading the matrix twice from cache is quicker
/// than a second dispatch.
const LEAST_TILES: usize = 12;

/// In a band of fewer tiles, most of each tile is empty.
const LEAST_BAND_TILES: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SymmetricShader {
    element: ElementType,
    lanes: u32,
    side: usize,
    tile: usize,
    /// The columns that an invocation loads in one step.
    columns: usize,
    /// Columns may start anywhere within a pack.
    is_skewed: bool,
    /// The columns of the partial sums count from the edge of a band.
    is_band: bool,
    a: Form,
    x: Form,
    partials: Form,
}

impl Template for SymmetricShader {
    const PATH: &str = "level2/symmetric.wgsl";
}

/// Plans the product if this core suits it, and says whether it did.
pub(super) fn plan(plan: &mut Plan, product: &Product) -> Result<bool> {
    let (machine, capabilities, Product { a, x, y, .. }) = (Machine::of(plan), plan.capabilities(), product);
    let (element, size, entries) = (a.element, a.rows.len, y.batch.len);
    let width = a.half_bandwidth();
    let suits = |&tile: &usize| size * width >= (LEAST_TILES * tile).pow(2) && width >= LEAST_BAND_TILES * tile;
    let tile = tile_sides(capabilities, element).find(suits).filter(|_| !machine.emulates(element));
    let (Some(tile), Some(x)) = (tile, *x) else { return Ok(false) };

    let is_hermitian = a.structure.mirror == Mirror::Hermitian;
    let stored = if a.runs_down_columns() { *a } else { a.reflect() }.unmirrored();
    let tiles = size.div_ceil(tile);
    let is_band = 2 * width.div_ceil(tile) + 1 < tiles;
    let band_tiles = if is_band { width.div_ceil(tile) } else { tiles - 1 };
    let slots = tiles.min(2 * band_tiles + 1);
    let strip = |first: usize, count: usize| stored.block(0..size, first * tile..size.min((first + count) * tile));
    let strips = |count: usize| (0..tiles).step_by(count).map(move |first| (first, count.min(tiles - first)));
    // The most tile columns that one dispatch can bind.
    let halvings = std::iter::successors(Some(tiles), |&count| (count > 1).then(|| count.div_ceil(2)));
    let fit = |&count: &usize| strips(count).all(|(first, count)| all_fit(&[strip(first, count), x], capabilities));
    let count = halvings.into_iter().find(fit).filter(|_| slots <= most_partials(a, entries, capabilities));
    let Some(count) = count else { return Ok(false) };

    let memory = scratch(plan, y, slots)?;
    let partials = View::dense(&memory, element.working(), Shape(size, slots), entries);
    for (first, count) in strips(count) {
        let (a, mut args) = (strip(first, count), Arguments::new());
        let is_skewed = !a.has_aligned_columns();
        // Loads of whole words are as quick as packs that have to be pieced together.
        let packs = (!is_skewed || a.skew_period(1).is_some() && element == ElementType::F16)
            && machine.prefers_packs(element, a.bytes())
            && tile / SIDE >= element.lanes() as usize;
        let shader = SymmetricShader {
            element,
            lanes: element.lanes(),
            side: SIDE,
            tile,
            columns: if element.bytes() <= 8 { 2 } else { 1 },
            is_skewed: packs && is_skewed,
            is_band,
            a: A.pass(&mut args, &a, Access::READ.packs(packs), capabilities),
            x: X.pass(&mut args, &x, Access::READ.vector(), capabilities),
            partials: PARTIALS.pass(&mut args, &partials, Access::WRITE, capabilities),
        };
        let is_upper = stored.structure.triangle() == Some(Triangle::Upper);
        args.word("size", size as u32);
        args.word("first_tile", first as u32);
        args.word("band_tiles", band_tiles as u32);
        args.word("tiles_above", if is_upper { band_tiles as u32 } else { 0 });
        args.word("is_hermitian", is_hermitian.into());
        plan.dispatch(&shader, grid([band_tiles + 1, count, entries]), &args)?;
    }
    product.finish(plan, partials)?;
    Ok(true)
}

/// The tiles whose rows fit an invocation's registers and whose sums fit workgroup memory, largest first.
fn tile_sides(capabilities: &Capabilities, element: ElementType) -> impl Iterator<Item = usize> {
    let (bytes, room) = (element.working().bytes() as usize, capabilities.local_memory_bytes as usize);
    [128, 64].into_iter().filter(move |tile| tile * bytes <= 1024 && SIDE * (tile + 2) * bytes <= room)
}
