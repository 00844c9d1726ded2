//! The checks that routines make before they plan anything. Each failure names the routine and the operand.

use super::overlap::{may_overlap, may_overlap_itself};
use super::structure::{Diagonal, Mirror};
use super::view::{Factor, View};
use super::{BlasError, MAX_DIMENSION, Shape, Triangle};

/// A view and the name of the parameter that it came in by.
pub(crate) type Named<'v, 'a> = (&'static str, &'v View<'a>);

type Checked<T = ()> = Result<T, BlasError>;

/// The checks of the routine with this name.
#[derive(Clone, Copy)]
pub(crate) struct Check(pub &'static str);

impl Check {
    /// Two operands' shapes fit together if `fit` says so.
    pub fn shapes(self, fit: bool, (first, a): Named, (second, b): Named) -> Checked {
        if fit {
            return Ok(());
        }
        Err(BlasError::Shapes { routine: self.0, first, first_shape: a.shape(), second, second_shape: b.shape() })
    }

    /// An operand is what `expected` describes if `is` says so.
    pub fn operand(self, is: bool, (operand, view): Named, expected: &'static str) -> Checked {
        if is {
            return Ok(());
        }
        Err(BlasError::Operand {
            routine: self.0,
            operand,
            shape: view.shape(),
            found: view.structure.name(),
            expected,
        })
    }

    pub fn general(self, operand: Named) -> Checked {
        self.operand(operand.1.is_general(), operand, "general")
    }

    /// An output that is general or a whole triangle.
    pub fn unbanded(self, operand: Named) -> Checked {
        self.operand(!operand.1.structure.is_banded(), operand, "general or a whole triangle")
    }

    /// The triangle of a square triangular operand, which may be banded or packed.
    pub fn triangular(self, operand @ (_, view): Named) -> Checked<Triangle> {
        let is_triangular = view.rows.len == view.columns.len && view.structure.mirror == Mirror::None;
        let triangle = view.structure.triangle().filter(|_| is_triangular);
        self.operand(triangle.is_some(), operand, "the lower() or upper() triangle of a square matrix")?;
        Ok(triangle.unwrap_or(Triangle::Lower))
    }

    /// The stored triangle of a square output, whether or not the view mirrors it.
    pub fn half(self, (name, view): Named) -> Checked<Triangle> {
        self.triangular((name, &view.unmirrored()))
    }

    /// An input of one batch entry or of `count`.
    pub fn input(self, input @ (operand, view): Named, count: usize) -> Checked {
        // Only a whole buffer becomes a view unchecked.
        self.operand(view.rows.len.max(view.columns.len) <= MAX_DIMENSION, input, "shorter than 2^31")?;
        match view.batch.len {
            found if found == 1 || found == count => Ok(()),
            found => Err(BlasError::Batch { routine: self.0, operand, found, expected: count }),
        }
    }

    /// An output has a place of its own for each element, and shares none with its inputs and device scalars.
    /// Each input is a batch as long as the output's, or a single entry.
    pub fn output(self, output: Named, inputs: &[Named], scalars: &[(&'static str, &Factor)]) -> Checked {
        let (name, view) = output;
        self.input(output, view.batch.len)?;
        self.operand(view.structure.diagonal != Diagonal::Unit, output, "stored, since it is written")?;
        if may_overlap_itself(view) {
            let strides = [view.rows.stride, view.columns.stride, view.batch.stride];
            return Err(BlasError::SelfOverlap { routine: self.0, operand: name, strides });
        }
        for &input in inputs {
            self.input(input, view.batch.len)?;
            self.apart(output, input)?;
        }
        for &(name, factor) in scalars {
            if let Factor::Device(scalar) = factor {
                self.single((name, scalar))?;
                self.apart(output, (name, scalar))?;
            }
        }
        Ok(())
    }

    /// A scalar on the device.
    pub fn single(self, operand @ (_, view): Named) -> Checked {
        self.operand(view.shape() == Shape(1, 1), operand, "one element")?;
        self.input(operand, 1)
    }

    pub fn apart(self, (output, written): Named, (other, view): Named) -> Checked {
        if may_overlap(written, view) { Err(BlasError::Overlap { routine: self.0, output, other }) } else { Ok(()) }
    }
}
