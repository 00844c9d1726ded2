//! The geometry of transfers: three-dimensional blocks of bytes within linear memory.

use std::ops::Range;

use crate::{Error, Result};

/// The size of a block: bytes in a row, rows in a slice, and slices.
pub type Extent = [usize; 3];

/// Where a block lies in linear memory, in bytes. A pitch of 0 means that there are no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The block's first byte.
    pub offset: usize,
    /// From one row to the next.
    pub row_pitch: usize,
    /// From one slice to the next.
    pub slice_pitch: usize,
}

impl Rect {
    /// A block with no gaps that starts at `offset`.
    pub fn packed(offset: usize) -> Self {
        Self { offset, ..Self::default() }
    }
}

/// A checked [`Rect`] with its [`Extent`]. Its rows are disjoint and ascending, except in a repeated pattern, whose
/// pitches are zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub offset: usize,
    /// The step along each axis; the first is 1.
    pub pitch: [usize; 3],
    pub extent: Extent,
}

impl Block {
    /// Checks that the block lies within `len` bytes.
    pub fn new(what: &'static str, rect: Rect, extent: Extent, len: u64) -> Result<Self> {
        let [width, rows, slices] = extent.map(|size| size as u128);
        let pitch = |pitch_of, pitch: usize, least: u128, packed: u128| match pitch {
            0 => Ok(packed),
            _ if pitch as u128 >= least => Ok(pitch as u128),
            _ => Err(Error::Pitch { what, pitch_of, pitch, least }),
        };
        let row_pitch = pitch("row", rect.row_pitch, width, width)?;
        let slice = rows.saturating_sub(1) * row_pitch + width;
        let slice_pitch = pitch("slice", rect.slice_pitch, if slices > 1 { slice } else { 0 }, rows * row_pitch)?;

        let start = rect.offset as u128;
        let span = if extent.contains(&0) { 0 } else { (slices - 1).saturating_mul(slice_pitch).saturating_add(slice) };
        let end = start.saturating_add(span);
        if end > len.into() {
            return Err(Error::OutOfBounds { what, start, end, len });
        }
        // A pitch that is never stepped over may be anything.
        let step = |pitch: u128, count: u128| if count > 1 && span > 0 { pitch as usize } else { 0 };
        Ok(Self { offset: rect.offset, pitch: [1, step(row_pitch, rows), step(slice_pitch, slices)], extent })
    }

    pub fn linear(len: usize) -> Self {
        Self::packed([len, 1, 1])
    }

    pub fn packed(extent: Extent) -> Self {
        Self { offset: 0, pitch: [1, extent[0], extent[0] * extent[1]], extent }
    }

    /// The bytes in the block.
    pub fn volume(&self) -> usize {
        if self.extent.contains(&0) { 0 } else { self.extent.iter().product() }
    }

    /// From its first byte to its last, gaps included.
    pub fn span(&self) -> Range<usize> {
        let last = || (0..3).map(|axis| (self.extent[axis] - 1) * self.pitch[axis]).sum::<usize>();
        self.offset..self.offset + if self.volume() == 0 { 0 } else { last() + 1 }
    }

    pub fn is_contiguous(&self) -> bool {
        self.span().len() == self.volume()
    }

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { offset, pitch, extent } = *self;
        let starts =
            (0..extent[2]).flat_map(move |z| (0..extent[1]).map(move |y| offset + z * pitch[2] + y * pitch[1]));
        starts.map(move |start| start..start + extent[0])
    }

    /// Whether the blocks share a byte. Both lists of rows ascend, so one merge finds out.
    pub fn overlaps(&self, other: &Self) -> bool {
        if !super::memory::intersect(&self.span(), &other.span()) {
            return false;
        }
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }

    fn part(mut self, axis: usize, range: Range<usize>) -> Self {
        self.offset += range.start * self.pitch[axis];
        self.extent[axis] = range.len();
        self
    }
}

/// Cuts two blocks of one extent into matching pieces that `fits` accepts, and visits them in order.
pub(super) fn for_each_piece(
    mut pair: [Block; 2],
    fits: &impl Fn(&[Block; 2]) -> bool,
    visit: &mut impl FnMut([Block; 2]) -> Result<()>,
) -> Result<()> {
    let (extent, volume) = (pair[0].extent, pair[0].volume());
    if volume == 0 {
        return Ok(());
    }
    if extent[0] < volume && pair.iter().all(Block::is_contiguous) {
        pair = pair.map(|block| Block { offset: block.offset, ..Block::linear(volume) });
    }
    let extent = pair[0].extent;
    let Some(axis) = (0..3).rev().find(|&axis| extent[axis] > 1).filter(|_| !fits(&pair)) else { return visit(pair) };
    // Cutting at a power of two keeps an aligned row aligned.
    let cut = extent[axis].next_power_of_two() / 2;
    for part in [0..cut, cut..extent[axis]] {
        for_each_piece(pair.map(|block| block.part(axis, part.clone())), fits, visit)?;
    }
    Ok(())
}
