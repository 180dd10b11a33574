"""Physics written once, and run at the limit of any CPU or GPU.

`run` runs a case. `kernel` and `stencil` compile functions of your own.
"""

import importlib.util as _importing
import pathlib as _pathlib

from . import _native
from ._array import Array, array
from ._errors import CaseWarning, Error, InputError, RunError
from ._function import Kernel, Stencil, grad, kernel, stencil
from ._math import abs as abs
from ._math import (
    acos,
    acosh,
    angle,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cbrt,
    ceil,
    clip,
    conj,
    constant,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    expm1,
    floor,
    hypot,
    imag,
    integer,
    isfinite,
    isinf,
    isnan,
    log,
    log1p,
    log2,
    log10,
    maximum,
    minimum,
    real,
    select,
    sign,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
    trunc,
    where,
)
from ._math import max as max
from ._math import min as min
from ._math import round as round
from ._math import sum as sum
from ._operators import CoilField, Poisson
from ._result import Result
from ._run import run
from ._value import Value
from ._words import index, loop, step, sum_over

__version__: str = _native.VERSION
# It leaves out those that would hide Python's own.
__all__ = [
    "Array",
    "CaseWarning",
    "CoilField",
    "Error",
    "InputError",
    "Kernel",
    "Poisson",
    "Result",
    "RunError",
    "Stencil",
    "Value",
    "acos",
    "acosh",
    "angle",
    "array",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "clip",
    "conj",
    "constant",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "floor",
    "grad",
    "hypot",
    "imag",
    "index",
    "integer",
    "isfinite",
    "isinf",
    "isnan",
    "kernel",
    "log",
    "log1p",
    "log2",
    "log10",
    "loop",
    "maximum",
    "minimum",
    "real",
    "run",
    "select",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "stencil",
    "step",
    "sum_over",
    "tan",
    "tanh",
    "trunc",
    "where",
]

# NVIDIA's wheels share this namespace, wherever they were installed.
if (_nvidia := _importing.find_spec("nvidia")) is not None:
    for _folder in _nvidia.submodule_search_locations or ():
        _native.look_for_nvrtc_in(_pathlib.Path(_folder).parent)
