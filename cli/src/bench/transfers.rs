//! Every transfer call, tiny and large, between the host, buffers and images.

use anyhow::{Result, ensure};
use indicatif::HumanBytes;

use super::blas::operand::PERIOD;
use super::case::{Case, Group, Scale, Size, Work, Workload};
use super::driver::{Area, Driver, Store};
use super::method::Trial;
use super::rig::{Rig, Side, Unsupported};

const PIXEL: [u8; 4] = [51, 102, 153, 255];

/// A kind of [`Store`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Host,
    Mapped,
    Buffer,
    Image,
    Pixel,
}

const CALLS: [(&str, End, End); 15] = [
    ("write", End::Host, End::Buffer),
    ("read", End::Buffer, End::Host),
    ("copy", End::Buffer, End::Buffer),
    ("fill", End::Pixel, End::Buffer),
    ("map and write", End::Mapped, End::Buffer),
    ("map and read", End::Buffer, End::Mapped),
    ("write rect", End::Host, End::Buffer),
    ("read rect", End::Buffer, End::Host),
    ("copy rect", End::Buffer, End::Buffer),
    ("write image", End::Host, End::Image),
    ("read image", End::Image, End::Host),
    ("copy image", End::Image, End::Image),
    ("fill image", End::Pixel, End::Image),
    ("copy buffer to image", End::Buffer, End::Image),
    ("copy image to buffer", End::Image, End::Buffer),
];

#[derive(Clone, Copy)]
struct Transfer {
    from: End,
    to: End,
    area: Area,
}

pub fn cases(scale: Scale) -> Vec<Case> {
    let case = |(name, from, to): (&str, End, End), (edge, size)| {
        let area = Area { picture: [edge; 2], width: if name.ends_with("rect") { edge / 2 } else { edge } };
        let bytes: usize = area.extent().iter().product();
        Case {
            name: format!("{name} {}", HumanBytes(bytes as u64)).replace(".00", ""),
            group: Group::Calls,
            size,
            headline: size == Size::Large && ["write", "read"].contains(&name),
            work: Work::Bytes(bytes as f64),
            footprint: 2 * area.span(),
            workload: Box::new(Transfer { from, to, area }),
        }
    };
    let sizes = [(8, Size::Tiny), (scale.pick(8192, 2048), Size::Large)];
    CALLS.into_iter().flat_map(|call| sizes.map(|size| case(call, size))).collect()
}

impl Workload for Transfer {
    fn trial(&self, rig: &Rig, side: Side) -> Result<Box<dyn Trial>> {
        match side {
            Side::Rust => TransferTrial::boxed(rig.rust()?, *self),
            Side::C | Side::OpenCl => TransferTrial::boxed(rig.opencl(side)?, *self),
            Side::Cuda => Err(Unsupported.into()),
        }
    }
}

struct TransferTrial<D: Driver> {
    driver: D,
    from: Store<D>,
    to: Store<D>,
    area: Area,
    /// What the source repeats. None of its bytes is zero, as all of the destination's are at first.
    pattern: Vec<u8>,
}

impl<D: Driver> TransferTrial<D> {
    fn boxed(driver: D, Transfer { from, to, area }: Transfer) -> Result<Box<dyn Trial>> {
        let mut random = fastrand::Rng::with_seed(1);
        let pattern =
            if from == End::Pixel { PIXEL.into() } else { Vec::from_iter((0..PERIOD).map(|_| random.u8(1..))) };
        let store = |end, pattern: &[u8]| -> Result<Store<D>> {
            let bytes = area.span();
            let on_host = || pattern.repeat(bytes.div_ceil(pattern.len()))[..bytes].into();
            let buffer = || driver.allocate(bytes).and_then(|it| driver.repeat(&it, bytes, pattern).map(|()| it));
            Ok(match end {
                End::Host => Store::Host(on_host()),
                End::Mapped => Store::Mapped(on_host()),
                End::Buffer => Store::Buffer(buffer()?),
                End::Image => Store::Image(driver.image_of(buffer()?, area.picture)?),
                End::Pixel => Store::Pixel(PIXEL),
            })
        };
        let (from, to) = (store(from, &pattern)?, store(to, &[0])?);
        Ok(Box::new(Self { driver, from, to, area, pattern }))
    }

    fn bytes_at(&self, store: &Store<D>, indices: &[usize]) -> Result<Vec<u8>> {
        match store {
            Store::Host(bytes) | Store::Mapped(bytes) => Ok(indices.iter().map(|&index| bytes[index]).collect()),
            Store::Buffer(buffer) => self.driver.gather(buffer, 1, indices),
            Store::Image(_) | Store::Pixel(_) => {
                let mut buffer = Store::Buffer(self.driver.allocate(self.area.span())?);
                self.driver.transfer(store, &mut buffer, self.area)?;
                self.bytes_at(&buffer, indices)
            }
        }
    }
}

impl<D: Driver> Trial for TransferTrial<D> {
    fn call(&mut self) -> Result<()> {
        self.driver.transfer(&self.from, &mut self.to, self.area)
    }

    fn finish(&mut self) -> Result<()> {
        self.driver.finish()
    }

    fn check(&mut self) -> Result<f64> {
        let (area, mut random) = (self.area, fastrand::Rng::with_seed(2));
        let indices: Vec<_> =
            [0, area.span() - 1].into_iter().chain((0..30).map(|_| random.usize(..area.span()))).collect();
        for (&index, found) in indices.iter().zip(self.bytes_at(&self.to, &indices)?) {
            let moved = index % area.pitch() < area.extent()[0];
            let expected = if moved { self.pattern[index % self.pattern.len()] } else { 0 };
            ensure!(found == expected, "wrong result: byte {index} is {found} where {expected} is right");
        }
        Ok(0.0)
    }
}
