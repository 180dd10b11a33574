"""Plain numbers and host arrays, as the native module takes them."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Number: TypeAlias = bool | int | float | tuple[float, ...]

_READ_AS_THEY_ARE = frozenset(np.dtype(code) for code in "?bBhHiIlqfdFD")


def words(number: Any) -> tuple[float, float]:
    """The nearest double, and what it lacks."""
    high = float(number)
    if isinstance(number, float) or not math.isfinite(high) or high == 0:
        return high, 0.0
    return high, float(_exactly(number) - Fraction(high))


def _exactly(number: Any) -> Fraction:
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if hasattr(number, "as_integer_ratio"):
        return Fraction(*number.as_integer_ratio())
    # Such as mpmath's, whose own subtraction would round to its working precision.
    if hasattr(number, "man_exp"):
        mantissa, exponent = number.man_exp
        return (-1 if number < 0 else 1) * abs(int(mantissa)) * Fraction(2) ** int(exponent)
    return Fraction(str(number))


def exact(number: object) -> object:
    """The number that a text such as "0.1" or "1/3" stands for."""
    if not isinstance(number, str):
        return number
    try:
        return Fraction(number) if "/" in number else Decimal(number)
    except (ArithmeticError, ValueError):
        raise ValueError(f"{number!r} is not a number") from None


def plain(number: object) -> Number | None:
    """A number with all its digits, or None if it is something else."""
    if isinstance(number, float | bool):
        return number
    if isinstance(number, np.bool_):
        return bool(number)
    if isinstance(number, numbers.Integral) and abs(int(number)) < 2**63:
        return int(number)
    if isinstance(number, numbers.Real | Decimal):
        return words(number)
    if isinstance(number, numbers.Complex):
        return words(number.real) + words(number.imag)
    return None


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in one piece of memory, and in a type that devices read."""
    flags, dtype = array.flags, array.dtype
    if dtype in _READ_AS_THEY_ARE and flags.forc and flags.aligned:
        return array
    if dtype.kind not in "biufc":
        raise TypeError(f"it holds {dtype}, not numbers")
    dtype = dtype.newbyteorder("=")
    if dtype.kind == "u" and array.size and array.max() >= 2**63:
        raise ValueError("it holds integers beyond 63 bits")
    if dtype not in _READ_AS_THEY_ARE:
        dtype = np.dtype({"u": "q", "f": "f" if dtype.itemsize < 4 else "d", "c": "D"}[dtype.kind])
    return np.array(array, dtype, order="C")


def on_host(given: object) -> NDArray[Any]:
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        raise TypeError("it has masked entries; fill them first")
    return np.asarray(given)
