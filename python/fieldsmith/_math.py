"""Functions of numbers. Inside a kernel or a stencil they are fused, and elsewhere each runs as a kernel."""

from collections.abc import Callable
from typing import Any

from ._function import operation
from ._numbers import exact
from ._value import Value, apply


def _named(name: str, description: str) -> Callable[..., Any]:
    def function(*operands: object) -> Any:
        return operation(name, *operands)

    function.__name__, function.__qualname__, function.__doc__ = name, name, description
    return function


abs = _named("absolute", "The magnitude.")
sign = _named("sign", "-1, 0 or 1.")
sqrt = _named("sqrt", "The square root.")
cbrt = _named("cbrt", "The real cube root.")
exp = _named("exp", "The exponential.")
expm1 = _named("expm1", "The exponential less one.")
log = _named("log", "The natural logarithm.")
log1p = _named("log1p", "The logarithm of one more.")
log2 = _named("log2", "The logarithm to base 2.")
log10 = _named("log10", "The logarithm to base 10.")
sin = _named("sin", "The sine.")
cos = _named("cos", "The cosine.")
tan = _named("tan", "The tangent.")
asin = _named("arcsin", "The inverse sine.")
acos = _named("arccos", "The inverse cosine.")
atan = _named("arctan", "The inverse tangent.")
sinh = _named("sinh", "The hyperbolic sine.")
cosh = _named("cosh", "The hyperbolic cosine.")
tanh = _named("tanh", "The hyperbolic tangent.")
asinh = _named("arcsinh", "The inverse hyperbolic sine.")
acosh = _named("arccosh", "The inverse hyperbolic cosine.")
atanh = _named("arctanh", "The inverse hyperbolic tangent.")
erf = _named("erf", "The error function, which double-double lacks.")
erfc = _named("erfc", "One less the error function.")
floor = _named("floor", "The nearest whole number that is not greater.")
ceil = _named("ceil", "The nearest whole number that is not less.")
trunc = _named("trunc", "The nearest whole number towards zero.")
round = _named("rint", "The nearest whole number; halves go to the even one.")
integer = _named("integer", "An integer: the real rounded towards zero, and kept within 2**30 of it.")
real = _named("real", "The real part.")
imag = _named("imag", "The imaginary part.")
conj = _named("conjugate", "The complex conjugate.")
angle = _named("angle", "The angle of a complex number, from -pi to pi.")
isnan = _named("isnan", "Whether it is NaN.")
isinf = _named("isinf", "Whether it is infinite.")
isfinite = _named("isfinite", "Whether it is neither infinite nor NaN.")
sum = _named("sum", "The sum over all entries. A function can only return it.")
min = _named("min", "The least of all entries. A function can only return it.")
max = _named("max", "The greatest of all entries. A function can only return it.")
minimum = _named("minimum", "The smaller of two; NaN if either is.")
maximum = _named("maximum", "The larger of two; NaN if either is.")
atan2 = _named("arctan2", "The angle of the point whose y is the first, and whose x is the second.")
hypot = _named("hypot", "The root of the sum of two squares.")


def where(condition: object, then: object, otherwise: object) -> Any:
    """`then` where the condition holds, and `otherwise` elsewhere. Both are computed."""
    return operation("where", condition, then, otherwise)


select = where


def clip(value: object, least: object, most: object) -> Any:
    """The value, kept within two bounds."""
    return minimum(maximum(value, least), most)


def constant(number: object) -> Value:
    """Inside a function, a number as a traced value. A text such as `"0.1"` keeps all its digits."""
    return apply("positive", exact(number))
