"""What a function sees while it is traced."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import numpy as np

from . import _native
from ._arithmetic import Arithmetic
from ._numbers import Number, plain

_BRANCHING = (
    "a traced value stands for every entry at once, so `if`, `while`, `and`, `or`, `not`, `min` and `max` "
    "cannot test it. Write `fs.where(condition, a, b)` for `if`; `&`, `|` and `~` to join conditions; "
    "`fs.minimum` and `fs.maximum`; and `fs.loop(count, body, state, until=...)` for `while`"
)
_UFUNCS = {"fabs": "absolute", "float_power": "power"}


class Value(Arithmetic):
    """A number in every entry, or a table. Operators record what is to be computed."""

    __slots__ = ("_handle",)

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle

    def _apply(self, name: str, *operands: object) -> "Value":
        return apply(name, *operands)

    def __getitem__(self, indices: object) -> "Value":
        """In a stencil, the value at an offset along each axis. Of a table, an entry."""
        each = indices if isinstance(indices, tuple) else (indices,)
        if any(isinstance(index, slice) or index is Ellipsis or index is None for index in each):
            raise IndexError("a traced value has no slices; in a stencil, `u[1, 0]` is the next along axis 0")
        return Value(_native.at(self._handle, operands(each)))

    def __setitem__(self, indices: object, value: object) -> NoReturn:
        raise TypeError(
            "arrays never change; return the new value, with `fs.where` if only some entries differ"
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """That of a table, or of the arrays that the function is called on."""
        return tuple(_native.shape_of(self._handle)[0])

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single number has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Value"]:
        if not _native.shape_of(self._handle)[1]:
            raise TypeError("only a table can be iterated; list the argument in `tables=`")
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return self._known(_BRANCHING) != 0

    def __index__(self) -> int:
        return self._known("a traced value is no plain integer; write `fs.loop` or `fs.sum_over` for a loop")

    def _known(self, refusal: str) -> int:
        if (value := _native.known(self._handle)) is None:
            raise TypeError(refusal)
        return value

    def __float__(self) -> float:
        return float(
            self._known("a traced value is no plain number; write `fs.sin` for `math.sin`, and so on")
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a traced value is no NumPy array; return several values as a tuple")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> "Value":
        if method != "__call__" or options:
            raise TypeError(f"`{ufunc.__name__}` of a traced value takes nothing but its operands")
        return apply(_UFUNCS.get(ufunc.__name__, ufunc.__name__), *inputs)

    def __array_function__(
        self, function: Callable[..., Any], types: object, given: Any, options: Any
    ) -> Any:
        name = function.__name__
        if name in ("where", "real", "imag", "angle") and not options:
            return apply(name, *given)
        if name == "round" and len(given) == 1 and not options:
            return apply("rint", *given)
        if name in ("sum", "min", "max") and len(given) == 1 and not options:
            return total(name, *given)
        if name == "clip" and len(given) == 3 and not options:
            return apply("minimum", apply("maximum", given[0], given[1]), given[2])
        if name in ("zeros_like", "ones_like") and len(given) == 1 and not options:
            return apply("positive", float(name == "ones_like"))
        raise TypeError(f"`numpy.{name}` is not defined in this form for traced values")

    def __repr__(self) -> str:
        return "<traced value>"


def operand(given: Any) -> _native.Handle | Number:
    if isinstance(given, Value):
        return given._handle
    is_array = hasattr(given, "__dlpack__")
    if (number := plain(given.tolist() if is_array and given.shape == () else given)) is not None:
        return number
    if is_array:
        raise TypeError("an array from outside is used in a traced function; pass it as an argument")
    raise TypeError(f"expected a number or a traced value, not {type(given).__name__}")


def operands(given: Iterable[object]) -> list[_native.Handle | Number]:
    return [operand(each) for each in given]


def apply(name: str, *given: object) -> Value:
    return Value(_native.apply(name, operands(given)))


def total(name: str, term: object) -> Value:
    return Value(_native.total(name, operand(term)))


class Packing:
    """Whether some values came as a tuple, so that their successors can."""

    is_tuple = False

    def unpack(self, values: object) -> list[_native.Handle | Number]:
        self.is_tuple = isinstance(values, tuple | list)
        return operands(listed(values))

    def pack(self, values: Iterable[Any]) -> Any:
        packed = tuple(values)
        return packed if self.is_tuple or len(packed) != 1 else packed[0]

    def traced(self, handles: Iterable[_native.Handle]) -> Any:
        return self.pack(map(Value, handles))


def listed(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, tuple | list) else (values,)
