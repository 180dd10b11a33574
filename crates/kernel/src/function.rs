//! The functions of C's mathematical library that every device has.

/// Declares each function once: its variant, its name in C, its method on `Value` and its meaning on the host.
macro_rules! functions {
    ($($variant:ident, $name:literal, $method:ident, $host:expr, $doc:literal;)*) => {
        /// A function of one real.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Function {
            $(#[doc = $doc] $variant,)*
        }

        impl Function {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in C, CUDA and OpenCL.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Its value on the host.
            pub fn evaluate(self, argument: f64) -> f64 {
                match self {
                    $(Self::$variant => $host(argument),)*
                }
            }
        }

        impl crate::Value {
            $(
                #[doc = $doc]
                pub fn $method(self) -> Self {
                    self.apply(Function::$variant)
                }
            )*
        }
    };
}

functions! {
    Exp, "exp", exp, f64::exp, "The exponential.";
    ExpMinusOne, "expm1", exp_m1, f64::exp_m1, "The exponential less one, accurate near zero.";
    Log, "log", ln, f64::ln, "The natural logarithm.";
    LogOnePlus, "log1p", ln_1p, f64::ln_1p, "The logarithm of one more, accurate near zero.";
    Log2, "log2", log2, f64::log2, "The logarithm to base 2.";
    Log10, "log10", log10, f64::log10, "The logarithm to base 10.";
    Cbrt, "cbrt", cbrt, f64::cbrt, "The real cube root.";
    Sin, "sin", sin, f64::sin, "The sine.";
    Cos, "cos", cos, f64::cos, "The cosine.";
    Tan, "tan", tan, f64::tan, "The tangent.";
    Asin, "asin", asin, f64::asin, "The inverse sine.";
    Acos, "acos", acos, f64::acos, "The inverse cosine.";
    Atan, "atan", atan, f64::atan, "The inverse tangent.";
    Sinh, "sinh", sinh, f64::sinh, "The hyperbolic sine.";
    Cosh, "cosh", cosh, f64::cosh, "The hyperbolic cosine.";
    Tanh, "tanh", tanh, f64::tanh, "The hyperbolic tangent.";
    Asinh, "asinh", asinh, libm::asinh, "The inverse hyperbolic sine.";
    Acosh, "acosh", acosh, libm::acosh, "The inverse hyperbolic cosine.";
    Atanh, "atanh", atanh, libm::atanh, "The inverse hyperbolic tangent.";
    Erf, "erf", erf, libm::erf, "The error function.";
    Erfc, "erfc", erfc, libm::erfc, "One less the error function, accurate far out.";
    Floor, "floor", floor, f64::floor, "The nearest whole number that is not greater.";
    Ceil, "ceil", ceil, f64::ceil, "The nearest whole number that is not less.";
    Trunc, "trunc", trunc, f64::trunc, "The nearest whole number towards zero.";
    Round, "round", round, f64::round, "The nearest whole number; halves go away from zero.";
}

impl Function {
    /// Whether every device gives the same bits. The others agree to a few units in the last place.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Floor | Self::Ceil | Self::Trunc | Self::Round)
    }
}
