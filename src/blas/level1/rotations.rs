//! Plane rotations, made and applied on the device, so that a factorisation never waits for one.

use serde::Serialize;

use super::elementwise::check_pair;
use super::map;
use crate::blas::check::{Check, Named};
use crate::blas::operand::{Access, Form, Port, port};
use crate::blas::{Element, ElementType, Real, Scalar, Shape, Vector, template};
use crate::runtime::{Arguments, Shader};
use crate::translate::Capabilities;
use crate::{Event, Queue, Result};

/// (x, y) ← (c x + s y, c y − s x), for real c and s.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?);
/// blas::rot(&queue, &x, &y, 0.0, 1.0)?; // a quarter turn
/// assert_eq!((queue.read(&x)?, queue.read(&y)?), (vec![3.0, 4.0], vec![-1.0, -2.0]));
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn rot<'a, T: Element>(
    queue: &Queue,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    c: impl Into<Scalar<'a, T::Real>>,
    s: impl Into<Scalar<'a, T::Real>>,
) -> Result<Event> {
    let (x, y, c, s) = (x.into().view, y.into().view, c.into().factor, s.into().factor);
    check_pair(Check("rot"), &x, &y, &[("c", &c), ("s", &s)])?;
    Check("rot").apart(("x", &x), ("y", &y))?;
    queue.planned("rot", |plan| map::rotate(plan, &x, &y, &c, &s))
}

/// (x, y) ← (h₁₁ x + h₁₂ y, h₂₁ x + h₂₂ y), for `h` = [flag, h₁₁, h₂₁, h₁₂, h₂₂] as [`rotmg`] makes it.
///
/// With a flag of −1 all four are used; with 0, h₁₁ = h₂₂ = 1; with 1, h₁₂ = 1 and h₂₁ = −1; −2 is the identity.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32])?, queue.upload(&[10.0f32])?);
/// blas::rotm(&queue, &x, &y, &queue.upload(&[-1.0, 1.0, 2.0, 3.0, 4.0])?)?;
/// assert_eq!((queue.read(&x)?, queue.read(&y)?), (vec![31.0], vec![42.0]));
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn rotm<'a, T: Real>(
    queue: &Queue,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    h: impl Into<Vector<'a, T>>,
) -> Result<Event> {
    let (check, x, y, h) = (Check("rotm"), x.into().view, y.into().view, h.into().view);
    check_pair(check, &x, &y, &[])?;
    check_matrix(check, ("h", &h))?;
    check.apart(("x", &x), ("y", &y))?;
    check.apart(("x", &x), ("h", &h))?;
    check.apart(("y", &y), ("h", &h))?;
    queue.planned("rotm", |plan| map::rotate_modified(plan, &x, &y, &h))
}

/// Finds c and s with c a + s b = r and c b − s̄ a = 0, and sets a ← r. Each operand is one element.
///
/// For a real type, b is replaced by the number from which the reference BLAS recovers c and s.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (a, b) = (queue.upload(&[3.0f32])?, queue.upload(&[4.0f32])?);
/// let (c, s) = (queue.context().buffer(1)?, queue.context().buffer(1)?);
/// blas::rotg(&queue, &a, &b, &c, &s)?;
/// assert!((queue.read(&a)?[0] - 5.0).abs() < 1e-6 && (queue.read(&c)?[0] - 0.6).abs() < 1e-6);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn rotg<'a, T: Element>(
    queue: &Queue,
    a: impl Into<Vector<'a, T>>,
    b: impl Into<Vector<'a, T>>,
    c: impl Into<Vector<'a, T::Real>>,
    s: impl Into<Vector<'a, T>>,
) -> Result<Event> {
    let (check, [a, b, c, s]) = (Check("rotg"), [a.into().view, b.into().view, c.into().view, s.into().view]);
    let operands = [("a", &a), ("b", &b), ("c", &c), ("s", &s)];
    operands.iter().try_for_each(|&operand| check.single(operand))?;
    generate(queue, check, &operands, &[port!("a"), port!("b"), port!("c"), port!("s")])
}

/// Finds the `h` for [`rotm`] that zeroes the second part of (√d₁ x₁, √d₂ y₁), and updates d₁, d₂ and x₁ to match.
///
/// `h` has five elements, and the other operands one each.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let [d1, d2, x1, y1] = [1.0f32, 1.0, 2.0, 1.0].map(|value| queue.upload(&[value]));
/// let h = queue.context().buffer(5)?;
/// blas::rotmg(&queue, &d1?, &d2?, &x1?, &y1?, &h)?;
/// assert_eq!(queue.read(&h)?, [0.0, 0.0, -0.5, 0.5, 0.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn rotmg<'a, T: Real>(
    queue: &Queue,
    d1: impl Into<Vector<'a, T>>,
    d2: impl Into<Vector<'a, T>>,
    x1: impl Into<Vector<'a, T>>,
    y1: impl Into<Vector<'a, T>>,
    h: impl Into<Vector<'a, T>>,
) -> Result<Event> {
    let [d1, d2, x1, y1, h] = [d1.into().view, d2.into().view, x1.into().view, y1.into().view, h.into().view];
    let (check, operands) = (Check("rotmg"), [("d1", &d1), ("d2", &d2), ("x1", &x1), ("y1", &y1), ("h", &h)]);
    operands[..4].iter().try_for_each(|&operand| check.single(operand))?;
    check_matrix(check, operands[4])?;
    check.output(operands[4], &[], &[])?;
    generate(queue, check, &operands, &[port!("d1"), port!("d2"), port!("x1"), port!("y1"), port!("h")])
}

fn check_matrix(check: Check, h: Named) -> Result<()> {
    check.operand(h.1.shape() == Shape(5, 1), h, "five elements")?;
    Ok(check.input(h, 1)?)
}

/// The key of `level1/rotg.wgsl` and `level1/rotmg.wgsl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct GenerateShader {
    element: ElementType,
    is_complex: bool,
    is_modified: bool,
    operands: [Option<(&'static str, Form)>; 5],
}

impl Shader for GenerateShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render(if self.is_modified { "level1/rotmg.wgsl" } else { "level1/rotg.wgsl" }, self, capabilities)
    }
}

/// Runs the one invocation that makes a rotation.
fn generate(queue: &Queue, check: Check, operands: &[Named], ports: &[Port]) -> Result<Event> {
    for (position, &operand) in operands.iter().enumerate() {
        operands[..position].iter().try_for_each(|&earlier| check.apart(earlier, operand))?;
    }
    queue.planned(check.0, |plan| {
        let (element, is_modified) = (operands[0].1.element, operands.len() == 5);
        let mut shader = GenerateShader { element, is_complex: element.is_complex(), is_modified, operands: [None; 5] };
        let mut args = Arguments::new();
        for ((&(name, view), port), slot) in operands.iter().zip(ports).zip(&mut shader.operands) {
            let is_only_read = name == "y1" || name == "b" && element.is_complex();
            let access = Access { written: !is_only_read, ..Access::READ.vector() };
            *slot = Some((name, port.pass(&mut args, view, access, plan.capabilities())));
        }
        plan.dispatch(&shader, [1; 3], &args)
    })
}
