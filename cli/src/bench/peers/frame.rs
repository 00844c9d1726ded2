//! A call of a C function whose signature is known only at run time.
//!
//! BLAS arguments are integers and pointers, with at most two floating-point scalars among them. The System V and
//! AArch64 conventions give the two kinds separate registers and every spilled integer a whole word, and let a caller
//! pass more than the function takes. So one function type with its scalars first serves every routine. Calls with
//! integers and pointers alone, which is all that cuBLAS takes, work on 64-bit Windows too.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use wgcl::Complex;

use crate::bench::blas::element::{Element, Number};

/// Whether this platform's convention lets a frame hold scalars.
pub const TAKES_SCALARS: bool =
    cfg!(any(all(unix, target_arch = "x86_64"), all(target_os = "linux", target_arch = "aarch64")));

const MOST_WORDS: usize = 24;

/// The arguments of a call.
#[derive(Default)]
pub struct Frame {
    words: Vec<usize>,
    scalars: Vec<(Element, Number)>,
}

impl Frame {
    /// Adds integers, enumerators or addresses.
    pub fn words(&mut self, words: impl IntoIterator<Item = usize>) {
        self.words.extend(words);
    }

    /// Adds a number by value.
    pub fn scalar(&mut self, element: Element, value: Number) {
        match element {
            // OpenCL's half is an unsigned short to C.
            Element::H => self.words.push(wgcl::f16::from_f64(value.re).to_bits().into()),
            _ => self.scalars.push((element, value)),
        }
    }

    /// A closure that calls `function` with these arguments and gives its status.
    ///
    /// # Safety
    /// The arguments are those that `function` takes, and stay valid for as long as the closure is called.
    pub unsafe fn bind(mut self, function: *const c_void) -> Result<Box<dyn Fn() -> i32>> {
        ensure!(cfg!(target_pointer_width = "64"), "C libraries are timed on 64-bit platforms only");
        ensure!(self.words.len() <= MOST_WORDS && self.scalars.len() <= 2, "the routine has too many arguments");
        self.words.resize(MOST_WORDS, 0);
        let w: [usize; MOST_WORDS] = std::array::from_fn(|at| self.words[at]);

        macro_rules! closure {
            ($($scalar:ident),*) => { closure!($($scalar),*; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23) };
            ($($scalar:ident),*; $($at:literal)*) => {
                // SAFETY: the caller vouches for the arguments, and the module's comment for their order.
                Box::new(move || unsafe {
                    let function: unsafe extern "C" fn($(inferred!($scalar),)* $(inferred!($at)),*) -> i32 =
                        std::mem::transmute(function);
                    function($($scalar,)* $(w[$at]),*)
                })
            };
        }
        macro_rules! inferred {
            ($argument:tt) => {
                _
            };
        }
        // Evaluates `$body` with `$value` converted to the Rust type of `$element`.
        macro_rules! typed {
            ($element:ident, $value:ident, $body:expr) => {
                match $element {
                    Element::H | Element::S => {
                        let $value = $value.re as f32;
                        $body
                    }
                    Element::D => {
                        let $value = $value.re;
                        $body
                    }
                    Element::C => {
                        let $value = Complex::new($value.re as f32, $value.im as f32);
                        $body
                    }
                    Element::Z => $body,
                }
            };
        }
        Ok(match self.scalars[..] {
            [] => closure!(),
            [(element, alpha)] => typed!(element, alpha, closure!(alpha)),
            [(first, alpha), (second, beta), ..] => typed!(first, alpha, typed!(second, beta, closure!(alpha, beta))),
        })
    }
}
