//! The BLAS routines as data: what each computes, in which types, and its arguments in Netlib's order.
//!
//! The reference, the list of cases and every library under test read this one table.

use self::Argument::{
    Alpha, Bands, Beta, Cosine, Count, Diag, K, M, N, Order, RealAlpha, RealBeta, Scratch, Side, Sine, TransA, TransB,
    Uplo,
};
use self::Operation as Op;
use super::element::Element::{self, C, D, H, S, Z};

/// One family of routines, such as `gemv`.
#[derive(Debug)]
pub struct Routine {
    /// Its name without the letter of the type.
    pub name: &'static str,
    pub operation: Operation,
    pub elements: &'static [Element],
    pub arguments: &'static [Argument],
}

/// What a routine computes, whatever the structure and storage of its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Swap,
    Copy,
    Scal,
    Axpy,
    Axpby,
    Dot,
    Nrm2,
    Asum,
    Iamax,
    Iamin,
    Rot,
    Rotm,
    Rotg,
    Rotmg,
    /// y = alpha op(A) x + beta y
    Gemv,
    /// x = op(A) x
    Trmv,
    /// x = op(A)⁻¹ x
    Trsv,
    /// A += alpha x yᵀ, with x for y where there is no y
    Rank1,
    /// A += alpha x yᵀ + alpha y xᵀ
    Rank2,
    /// B = alpha op(A)
    Omatcopy,
    /// C = alpha op(A) + beta op(B)
    Geam,
    /// C = alpha op(A) op(B) + beta C
    Gemm,
    /// C = alpha A B + beta C, or with A on the right
    Symm,
    /// C = alpha op(A) op(A)ᵀ + beta C
    RankK,
    /// C = alpha op(A) op(B)ᵀ + alpha op(B) op(A)ᵀ + beta C
    Rank2K,
    /// B = alpha op(A) B, or with A on the right
    Trmm,
    /// B = alpha op(A)⁻¹ B, or with A on the right
    Trsm,
}

/// The name of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    A,
    B,
    C,
    X,
    Y,
    /// The scalar that a reduction gives.
    Result,
}

/// One argument of a routine's C signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Order,
    Side,
    Uplo,
    TransA,
    TransB,
    Diag,
    M,
    N,
    K,
    /// The numbers of diagonals below and above the main one.
    Bands,
    /// The number of entries in a batch.
    Count,
    Alpha,
    Beta,
    RealAlpha,
    RealBeta,
    Cosine,
    Sine,
    /// An operand with its increment or leading dimension.
    Strided(Slot),
    /// An operand whose elements are adjacent: a packed matrix, a scalar or a few parameters.
    Plain(Slot),
    /// A strided operand with the distance to the next one of the batch.
    Batched(Slot),
    /// clBLAS's scratch buffer.
    Scratch,
}

/// How the entries of a matrix relate to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    General,
    Symmetric,
    Hermitian,
    Triangular,
}

/// How a matrix lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Dense,
    Banded,
    Packed,
}

impl Routine {
    /// The routine of the table that has this name.
    pub fn named(name: &str) -> &'static Self {
        ROUTINES.iter().find(|routine| routine.name == name).expect("the suite names only routines of the table")
    }

    pub fn takes(&self, argument: Argument) -> bool {
        self.arguments.contains(&argument)
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Strided(slot) | Argument::Plain(slot) | Argument::Batched(slot) => Some(slot),
            _ => None,
        })
    }

    /// Its BLAS level: 1 for vectors, 2 for work in proportion to a matrix, 3 for products of matrices.
    pub fn level(&self) -> u8 {
        match self.operation {
            Op::Gemm | Op::Symm | Op::RankK | Op::Rank2K | Op::Trmm | Op::Trsm => 3,
            _ if self.takes(Order) => 2,
            _ => 1,
        }
    }

    /// The form of its one special matrix, which BLAS spells in the first two letters of the name.
    pub fn form(&self) -> (Structure, Storage) {
        match &self.name[..2] {
            _ if self.name == "gemmt" => (Structure::Symmetric, Storage::Dense),
            "gb" => (Structure::General, Storage::Banded),
            "sy" => (Structure::Symmetric, Storage::Dense),
            "sb" => (Structure::Symmetric, Storage::Banded),
            "sp" => (Structure::Symmetric, Storage::Packed),
            "he" => (Structure::Hermitian, Storage::Dense),
            "hb" => (Structure::Hermitian, Storage::Banded),
            "hp" => (Structure::Hermitian, Storage::Packed),
            "tr" => (Structure::Triangular, Storage::Dense),
            "tb" => (Structure::Triangular, Storage::Banded),
            "tp" => (Structure::Triangular, Storage::Packed),
            _ => (Structure::General, Storage::Dense),
        }
    }

    /// Whether the transposes in its formula are conjugate transposes.
    pub fn conjugates(&self) -> bool {
        matches!(self.name, "dotc" | "gerc") || self.form().0 == Structure::Hermitian
    }

    /// Its whole name with the type in capitals, as the C libraries spell it: `Sgemm`, `Scnrm2`, `iSamax`.
    pub fn spelling(&self, element: Element) -> String {
        let (letter, real) = (element.letter(), element.real().letter());
        let (capital, name) = (letter.to_ascii_uppercase(), self.name);
        match self.operation {
            Op::Iamax | Op::Iamin => format!("i{capital}{name}"),
            Op::Nrm2 | Op::Asum if element.is_complex() => format!("{}{letter}{name}", real.to_ascii_uppercase()),
            Op::Rot if element.is_complex() => format!("{capital}{real}rot"),
            Op::Scal if self.takes(RealAlpha) => format!("{capital}{real}scal"),
            _ => format!("{capital}{name}"),
        }
    }
}

const EVERY: &[Element] = &[H, S, D, C, Z];
const NETLIB: &[Element] = &[S, D, C, Z];
const REAL: &[Element] = &[H, S, D];
const COMPLEX: &[Element] = &[C, Z];

const MAT_A: Argument = Argument::Strided(Slot::A);
const MAT_B: Argument = Argument::Strided(Slot::B);
const MAT_C: Argument = Argument::Strided(Slot::C);
const X: Argument = Argument::Strided(Slot::X);
const Y: Argument = Argument::Strided(Slot::Y);
const PACKED: Argument = Argument::Plain(Slot::A);
const RESULT: Argument = Argument::Plain(Slot::Result);

const fn plain(slot: Slot) -> Argument {
    Argument::Plain(slot)
}

const fn batch(slot: Slot) -> Argument {
    Argument::Batched(slot)
}

const fn routine(
    name: &'static str,
    operation: Operation,
    elements: &'static [Element],
    arguments: &'static [Argument],
) -> Routine {
    Routine { name, operation, elements, arguments }
}

/// A routine's position seeds its cases' sizes and options, so new ones go last.
#[rustfmt::skip]
pub static ROUTINES: &[Routine] = &[
    routine("swap",  Op::Swap,   EVERY,   &[N, X, Y]),
    routine("copy",  Op::Copy,   EVERY,   &[N, X, Y]),
    routine("scal",  Op::Scal,   EVERY,   &[N, Alpha, X]),
    routine("rscal", Op::Scal,   COMPLEX, &[N, RealAlpha, X]),
    routine("axpy",  Op::Axpy,   EVERY,   &[N, Alpha, X, Y]),
    routine("axpby", Op::Axpby,  EVERY,   &[N, Alpha, X, Beta, Y]),
    routine("dot",   Op::Dot,    REAL,    &[N, RESULT, X, Y, Scratch]),
    routine("dotu",  Op::Dot,    COMPLEX, &[N, RESULT, X, Y, Scratch]),
    routine("dotc",  Op::Dot,    COMPLEX, &[N, RESULT, X, Y, Scratch]),
    routine("nrm2",  Op::Nrm2,   EVERY,   &[N, RESULT, X, Scratch]),
    routine("asum",  Op::Asum,   EVERY,   &[N, RESULT, X, Scratch]),
    routine("amax",  Op::Iamax,  EVERY,   &[N, RESULT, X, Scratch]),
    routine("amin",  Op::Iamin,  EVERY,   &[N, RESULT, X, Scratch]),
    routine("rot",   Op::Rot,    NETLIB,  &[N, X, Y, Cosine, Sine]),
    routine("rotm",  Op::Rotm,   &[S, D], &[N, X, Y, plain(Slot::C)]),
    routine("rotg",  Op::Rotg,   NETLIB,  &[plain(Slot::X), plain(Slot::Y), RESULT, plain(Slot::A)]),
    routine("rotmg", Op::Rotmg,  &[S, D], &[plain(Slot::A), plain(Slot::B), plain(Slot::X), plain(Slot::Y), plain(Slot::C)]),

    routine("gemv",  Op::Gemv,   EVERY,   &[Order, TransA, M, N, Alpha, MAT_A, X, Beta, Y]),
    routine("gbmv",  Op::Gemv,   EVERY,   &[Order, TransA, M, N, Bands, Alpha, MAT_A, X, Beta, Y]),
    routine("symv",  Op::Gemv,   REAL,    &[Order, Uplo, N, Alpha, MAT_A, X, Beta, Y]),
    routine("hemv",  Op::Gemv,   COMPLEX, &[Order, Uplo, N, Alpha, MAT_A, X, Beta, Y]),
    routine("sbmv",  Op::Gemv,   REAL,    &[Order, Uplo, N, K, Alpha, MAT_A, X, Beta, Y]),
    routine("hbmv",  Op::Gemv,   COMPLEX, &[Order, Uplo, N, K, Alpha, MAT_A, X, Beta, Y]),
    routine("spmv",  Op::Gemv,   REAL,    &[Order, Uplo, N, Alpha, PACKED, X, Beta, Y]),
    routine("hpmv",  Op::Gemv,   COMPLEX, &[Order, Uplo, N, Alpha, PACKED, X, Beta, Y]),
    routine("trmv",  Op::Trmv,   EVERY,   &[Order, Uplo, TransA, Diag, N, MAT_A, X, Scratch]),
    routine("tbmv",  Op::Trmv,   EVERY,   &[Order, Uplo, TransA, Diag, N, K, MAT_A, X, Scratch]),
    routine("tpmv",  Op::Trmv,   EVERY,   &[Order, Uplo, TransA, Diag, N, PACKED, X, Scratch]),
    routine("trsv",  Op::Trsv,   NETLIB,  &[Order, Uplo, TransA, Diag, N, MAT_A, X]),
    routine("tbsv",  Op::Trsv,   NETLIB,  &[Order, Uplo, TransA, Diag, N, K, MAT_A, X]),
    routine("tpsv",  Op::Trsv,   NETLIB,  &[Order, Uplo, TransA, Diag, N, PACKED, X]),
    routine("ger",   Op::Rank1,  REAL,    &[Order, M, N, Alpha, X, Y, MAT_A]),
    routine("geru",  Op::Rank1,  COMPLEX, &[Order, M, N, Alpha, X, Y, MAT_A]),
    routine("gerc",  Op::Rank1,  COMPLEX, &[Order, M, N, Alpha, X, Y, MAT_A]),
    routine("syr",   Op::Rank1,  REAL,    &[Order, Uplo, N, Alpha, X, MAT_A]),
    routine("her",   Op::Rank1,  COMPLEX, &[Order, Uplo, N, RealAlpha, X, MAT_A]),
    routine("spr",   Op::Rank1,  REAL,    &[Order, Uplo, N, Alpha, X, PACKED]),
    routine("hpr",   Op::Rank1,  COMPLEX, &[Order, Uplo, N, RealAlpha, X, PACKED]),
    routine("syr2",  Op::Rank2,  REAL,    &[Order, Uplo, N, Alpha, X, Y, MAT_A]),
    routine("her2",  Op::Rank2,  COMPLEX, &[Order, Uplo, N, Alpha, X, Y, MAT_A]),
    routine("spr2",  Op::Rank2,  REAL,    &[Order, Uplo, N, Alpha, X, Y, PACKED]),
    routine("hpr2",  Op::Rank2,  COMPLEX, &[Order, Uplo, N, Alpha, X, Y, PACKED]),
    routine("omatcopy", Op::Omatcopy, EVERY, &[Order, TransA, M, N, Alpha, MAT_A, MAT_B]),

    routine("gemm",  Op::Gemm,   EVERY,   &[Order, TransA, TransB, M, N, K, Alpha, MAT_A, MAT_B, Beta, MAT_C]),
    routine("gemmt", Op::Gemm,   EVERY,   &[Order, Uplo, TransA, TransB, N, K, Alpha, MAT_A, MAT_B, Beta, MAT_C]),
    routine("symm",  Op::Symm,   EVERY,   &[Order, Side, Uplo, M, N, Alpha, MAT_A, MAT_B, Beta, MAT_C]),
    routine("hemm",  Op::Symm,   COMPLEX, &[Order, Side, Uplo, M, N, Alpha, MAT_A, MAT_B, Beta, MAT_C]),
    routine("syrk",  Op::RankK,  EVERY,   &[Order, Uplo, TransA, N, K, Alpha, MAT_A, Beta, MAT_C]),
    routine("herk",  Op::RankK,  COMPLEX, &[Order, Uplo, TransA, N, K, RealAlpha, MAT_A, RealBeta, MAT_C]),
    routine("syr2k", Op::Rank2K, EVERY,   &[Order, Uplo, TransA, N, K, Alpha, MAT_A, MAT_B, Beta, MAT_C]),
    routine("her2k", Op::Rank2K, COMPLEX, &[Order, Uplo, TransA, N, K, Alpha, MAT_A, MAT_B, RealBeta, MAT_C]),
    routine("trmm",  Op::Trmm,   EVERY,   &[Order, Side, Uplo, TransA, Diag, M, N, Alpha, MAT_A, MAT_B]),
    routine("trsm",  Op::Trsm,   NETLIB,  &[Order, Side, Uplo, TransA, Diag, M, N, Alpha, MAT_A, MAT_B]),
    routine("gemmStridedBatched", Op::Gemm, EVERY,
        &[Order, TransA, TransB, M, N, K, Alpha, batch(Slot::A), batch(Slot::B), Beta, batch(Slot::C), Count]),

    routine("gemvStridedBatched", Op::Gemv, EVERY,
        &[Order, TransA, M, N, Alpha, batch(Slot::A), batch(Slot::X), Beta, batch(Slot::Y), Count]),
    routine("trsmStridedBatched", Op::Trsm, NETLIB,
        &[Order, Side, Uplo, TransA, Diag, M, N, Alpha, batch(Slot::A), batch(Slot::B), Count]),
    routine("geam",  Op::Geam,   EVERY,   &[Order, TransA, TransB, M, N, Alpha, MAT_A, Beta, MAT_B, MAT_C]),
];
