//! What differs between the languages of exported routines.

use std::str::FromStr;

use fieldsmith_kernel::{Precision, Scalar, Type};

use crate::target::Dialect;

/// The language of an exported routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C99.
    C,
    /// CUDA C++, for nvcc and NVRTC.
    Cuda,
    /// OpenCL C 1.2.
    OpenCl,
    /// C99 with the directives of OpenMP 4.5 for offloading.
    OpenMp,
}

impl FromStr for Language {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "c" => Ok(Self::C),
            "cuda" => Ok(Self::Cuda),
            "opencl" => Ok(Self::OpenCl),
            "openmp" => Ok(Self::OpenMp),
            _ => Err("use cuda, opencl, c or openmp"),
        }
    }
}

impl From<Dialect> for Language {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::C => Self::C,
            Dialect::Cuda => Self::Cuda,
            Dialect::OpenCl => Self::OpenCl,
        }
    }
}

const NO_FAST_MATH: &str = "#if defined(__FAST_MATH__) || defined(__FAST_RELAXED_MATH__)
    #error \"double-double arithmetic needs each operation rounded as written: compile without fast math\"
    #endif\n";

/// GCC ignores the standard's pragma, and contracts by default. In vectors, version 12 does so even if told not to.
const NO_CONTRACTION: [&str; 2] = [
    "#if defined(__GNUC__) && !defined(__clang__)
    #pragma GCC push_options
    #pragma GCC optimize(\"fp-contract=off\", \"no-tree-slp-vectorize\")
    #else
    #pragma STDC FP_CONTRACT OFF
    #endif",
    "#if defined(__GNUC__) && !defined(__clang__)
    #pragma GCC pop_options
    #else
    #pragma STDC FP_CONTRACT DEFAULT
    #endif",
];

impl Language {
    /// The lines before the types.
    pub(super) fn head(self, precision: Precision) -> String {
        let head = match self {
            Self::C | Self::OpenMp => "\n#include <math.h>\n#include <stdbool.h>\n",
            Self::OpenCl if precision == Precision::F32 => "\n#pragma OPENCL FP_CONTRACT OFF\n",
            Self::OpenCl => {
                "\n#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
            }
            Self::Cuda => return String::new(),
        };
        format!("{head}{}", if precision == Precision::Dd { NO_FAST_MATH } else { "" })
    }

    /// The directives before and after the routine and its helpers.
    pub(super) fn around_functions(self, forbids_contraction: bool) -> [Vec<&'static str>; 2] {
        let is_c = matches!(self, Self::C | Self::OpenMp);
        let pairs = [
            (is_c && forbids_contraction).then_some(NO_CONTRACTION),
            (self == Self::OpenMp)
                .then_some(["#pragma omp declare target", "#pragma omp end declare target"]),
        ];
        let pairs = pairs.iter().flatten();
        [pairs.clone().map(|pair| pair[0]).collect(), pairs.rev().map(|pair| pair[1]).collect()]
    }

    /// What stands before the type of a function that only this file uses.
    pub(super) fn private(self, is_inlined: bool) -> &'static str {
        match (self, is_inlined) {
            (Self::Cuda, true) => "static __device__ inline",
            (Self::Cuda, false) => "static __device__ __noinline__",
            (_, true) => "static inline",
            (_, false) => "static __attribute__((noinline))",
        }
    }

    /// The value of a structure.
    pub(super) fn structure(self, ty: &str, members: &str) -> String {
        if self == Self::Cuda { format!("{ty}{{{members}}}") } else { format!("({ty}){{{members}}}") }
    }

    /// The name of a function of the mathematical library.
    pub(super) fn function(self, name: &str, ty: Type) -> String {
        format!("{name}{}", if ty == Type::F32 && self != Self::OpenCl { "f" } else { "" })
    }
}

/// A real within braces that make a structure or an array.
pub(super) fn initialiser(value: Scalar) -> String {
    if value.ty() == Type::Dd { format!("{{{}}}", literal(value)) } else { literal(value) }
}

/// A truth value, an f32 or an f64; or the words of a double-double.
pub(super) fn literal(value: Scalar) -> String {
    let number = match value {
        Scalar::Dd(pair) => return [pair.hi, pair.lo].map(|word| literal(Scalar::F64(word))).join(", "),
        Scalar::F32(number) if number.is_finite() => return format!("{number:?}f"),
        Scalar::F64(number) if number.is_finite() => return format!("{number:?}"),
        Scalar::F32(number) => number.into(),
        Scalar::F64(number) => number,
        _ => return Dialect::Cuda.constant(value),
    };
    // NVRTC lacks the macros, and in OpenCL their type would pick another function.
    let suffix = if value.ty() == Type::F32 { "f" } else { "" };
    format!("({:?}{suffix} / 0.0{suffix})", if number.is_nan() { 0.0 } else { number.signum() })
}
