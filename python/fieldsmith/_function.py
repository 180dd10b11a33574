"""Kernels and stencils."""

import functools
import inspect
import operator
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Self, TypeAlias, overload

import numpy as np

from . import _native
from ._array import Array, Precision, array, is_foreign, read
from ._numbers import on_host, plain, readable
from ._value import Packing, Value, apply, listed, operand, operands, total

_Side: TypeAlias = Literal["zero", "periodic", "edge", "symmetric"]
Boundary: TypeAlias = _Side | Sequence[_Side]
_Body: TypeAlias = Callable[..., Any]

_MOST_STEPS = 2**31 - 1
_PRECISIONS = (None, "f32", "f64", "dd")


class _Form:
    """One way to call a function: so many arguments by position, and these by name."""

    def __init__(self, owner: "Kernel", count: int, keywords: tuple[str, ...]) -> None:
        self._body, self._count, self._keywords = owner._body, count, keywords
        self.names = [*_positional_names(owner._body, count), *keywords]
        parameters = [(name, name in owner._tables) for name in self.names]
        self.native = _native.Function(
            owner.__name__, isinstance(owner, Stencil), parameters, owner._precision
        )
        self.packing = Packing()

    def trace(self, handles: list[_native.Handle]) -> Any:
        values = [Value(handle) for handle in handles]
        named = dict(zip(self._keywords, values[self._count :], strict=True))
        results = self._body(*values[: self._count], **named)
        return self.packing.unpack(() if results is None else results)


def _positional_names(body: _Body, count: int) -> list[str]:
    try:
        parameters: Iterable[inspect.Parameter] = inspect.signature(body).parameters.values()
    except ValueError:
        parameters = []
    names = [each.name for each in parameters if each.kind < inspect.Parameter.VAR_POSITIONAL]
    return [names[place] if place < len(names) else f"argument {place}" for place in range(count)]


class Kernel:
    """A function that is compiled, and applied to each entry of its arrays. `fs.kernel` makes one."""

    __name__: str
    _boundary: tuple[str, ...] = ()
    _steps: int | None = None
    _feeds: int | None = None
    _origin: "Kernel | None" = None

    def __init__(
        self, body: _Body, precision: Precision | None, device: str | None, tables: str | Sequence[str]
    ) -> None:
        if not callable(body):
            raise TypeError(f"expected a function, not {type(body).__name__}; give options by name")
        if precision not in _PRECISIONS:
            raise ValueError(f"`precision` is f32, f64 or dd, not {precision!r}")
        self.__name__ = "function"
        functools.update_wrapper(self, body, updated=())
        self._body, self._precision, self._device = body, precision, device
        self._tables = (tables,) if isinstance(tables, str) else tuple(tables)
        for name in self._tables:
            if name not in self._signature.parameters:
                raise ValueError(f"`{self.__name__}` has no parameter `{name}` to be a table")
        self._forms: dict[tuple[int, int, tuple[str, ...]], _Form] = {}

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._body)

    def on(self, device: str) -> Self:
        """The same function, run on a device wherever its arrays are."""
        return self._changed({"_device": device})

    def _changed(self, changes: dict[str, Any]) -> Self:
        """It shares all that has been compiled."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), _origin=self._origin or self, **changes)
        return changed

    def __reduce__(self) -> str | tuple[Any, ...]:
        options = {name: getattr(self, name) for name in ("_device", "_boundary", "_steps", "_feeds")}
        if self._origin:
            return Kernel._changed, (self._origin, options)
        if getattr(sys.modules.get(self.__module__), self.__name__, None) is self:
            return str(self.__name__)
        return type(self), (self._body, self._precision, self._device, self._tables), options

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Returns NumPy's arrays for NumPy's, and `fs.Array`s for others and in double-double."""
        if keywords:
            bound = self._signature.bind(*arguments, **keywords)
            arguments, keywords = bound.args, bound.kwargs
        given = (*arguments, *keywords.values())
        if _native.is_tracing() and _is_fused(given):
            if _PRECISIONS.index(self._precision) > _PRECISIONS.index(outer := _native.precision()):
                raise ValueError(
                    f"`{self.__name__}` needs {self._precision}, but its caller computes in {outer}"
                )
            return self._inlined(arguments, keywords)
        # After a fork, another thread of the parent may seem to hold a form's lock for good.
        key = (os.getpid(), len(arguments), tuple(keywords))
        form = self._forms.get(key) or self._forms.setdefault(key, _Form(self, *key[1:]))
        converted, stays = [], False
        for name, argument in zip(form.names, given, strict=True):
            if type(argument) is Array:
                argument, stays = argument._stored, True
            elif type(argument) is not float:
                try:
                    argument = _converted(argument)
                except (TypeError, ValueError, BufferError, OverflowError) as error:
                    kind = TypeError if isinstance(error, TypeError) else ValueError
                    raise kind(f"`{name}` of `{self.__name__}` cannot be used: {error}") from None
                stays = stays or isinstance(argument, _native.Stored)
            converted.append(argument)
        results = form.native.call(
            converted, self._device, (self._steps, self._feeds), self._boundary, form.trace
        )
        return form.packing.pack(
            [Array(result) if stays or result.precision == "dd" else read(result)[()] for result in results]
        )

    def _inlined(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._body(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<fieldsmith {type(self).__name__.lower()} {self.__name__}>"


def _is_fused(given: Sequence[object]) -> bool:
    """Whether a call during a trace is part of it, rather than work on arrays that already exist."""
    return any(isinstance(each, Value) for each in given) or all(plain(each) is not None for each in given)


def _converted(argument: object) -> object:
    if type(argument) is np.ndarray:
        return readable(argument)
    if (number := plain(argument)) is not None:
        return number
    if isinstance(argument, Array) or is_foreign(argument):
        return array(argument)._stored
    if isinstance(argument, Value):
        raise TypeError("a traced value exists only inside the call that made it")
    if isinstance(argument, list | tuple | range) or hasattr(argument, "__array__"):
        return readable(on_host(argument))
    raise TypeError(f"expected an array or a number, not {type(argument).__name__}")


class Stencil(Kernel):
    """A kernel that also reads the neighbours of each entry, as `u[1, 0]`. `fs.stencil` makes one."""

    def repeat(self, steps: int, *, boundary: Boundary | None = None, feeds: int | None = None) -> "Stencil":
        """The stencil that takes some steps of this one, several to a pass over memory.

        Each step feeds the arrays that it returns, or the first `feeds` of them, to the first arguments
        of the next. The other results are those of the last step.
        """
        return self._changed(
            {
                "_steps": _count(
                    "steps", _count("steps", steps) * (1 if self._steps is None else self._steps)
                ),
                "_boundary": self._boundary if boundary is None else _sides(boundary),
                "_feeds": self._feeds if feeds is None else _count("feeds", feeds),
            }
        )

    def _inlined(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if self._steps == 0:
            raise ValueError("inside another function, a stencil must be repeated at least once")
        given = [_traced(each) for each in arguments]
        for step in [None] if self._steps is None else range(self._steps):
            results = _native.inlined(self._boundary, step, lambda: self._body(*given, **keywords))
            fed = [_traced(each) for each in listed(results)[: self._feeds]]
            given[: len(fed)] = fed
        return results


def _traced(given: object) -> object:
    """A number can be shifted only as a traced value."""
    return given if plain(given) is None else apply("positive", given)


def _count(name: str, given: Any) -> int:
    if not hasattr(given, "__index__"):
        raise TypeError(f"`{name}` must be an integer, not {type(given).__name__}")
    if not 0 <= (count := operator.index(given)) <= _MOST_STEPS:
        raise ValueError(f"`{name}` must be from 0 to {_MOST_STEPS}, not {count}")
    return count


def _sides(boundary: Boundary) -> tuple[str, ...]:
    sides = tuple(boundary) if isinstance(boundary, list | tuple) else (boundary,)
    for side in sides:
        if side not in ("zero", "periodic", "edge", "symmetric"):
            raise ValueError(f"`boundary` is zero, periodic, edge or symmetric, not {side!r}")
    return tuple(map(str, sides))


@overload
def kernel(
    body: _Body,
    /,
    *,
    precision: Precision | None = None,
    device: str | None = None,
    tables: Sequence[str] = (),
) -> Kernel: ...
@overload
def kernel(
    *, precision: Precision | None = None, device: str | None = None, tables: Sequence[str] = ()
) -> Callable[[_Body], Kernel]: ...
def kernel(
    body: _Body | None = None,
    /,
    *,
    precision: Precision | None = None,
    device: str | None = None,
    tables: Sequence[str] = (),
) -> Kernel | Callable[[_Body], Kernel]:
    """Compiles a function of numbers, to be applied to each entry of arrays that broadcast.

    It computes at `precision`, or else that of its widest array; and on `device`, or else where its
    arrays are. The arguments named in `tables` are indexed, as `q[j]`, instead.
    """

    def decorate(body: _Body) -> Kernel:
        return Kernel(body, precision, device, tables)

    return decorate if body is None else decorate(body)


@overload
def stencil(
    body: _Body,
    /,
    *,
    boundary: Boundary | None = None,
    precision: Precision | None = None,
    device: str | None = None,
    tables: Sequence[str] = (),
) -> Stencil: ...
@overload
def stencil(
    *,
    boundary: Boundary | None = None,
    precision: Precision | None = None,
    device: str | None = None,
    tables: Sequence[str] = (),
) -> Callable[[_Body], Stencil]: ...
def stencil(
    body: _Body | None = None,
    /,
    *,
    boundary: Boundary | None = None,
    precision: Precision | None = None,
    device: str | None = None,
    tables: Sequence[str] = (),
) -> Stencil | Callable[[_Body], Stencil]:
    """As `fs.kernel`, for a function that reads neighbours in arrays of one to three axes.

    `boundary` says what lies beyond them, for all axes or for each. By default that is zero.
    """

    def decorate(body: _Body) -> Stencil:
        made = Stencil(body, precision, device, tables)
        made._boundary = () if boundary is None else _sides(boundary)
        return made

    return decorate if body is None else decorate(body)


def grad(function: _Body, argnums: int | Sequence[int] = 0) -> Kernel:
    """The kernel that gives a function's derivative by an argument, or by each of several, entry by entry.

    By a complex argument, a complex result has its analytic derivative, and a real one d/dre + i d/dim.
    """
    places = listed(argnums)

    @functools.wraps(function, updated=())
    def derivative(*arguments: Any, **keywords: Any) -> Any:
        if not all(0 <= place < len(arguments) for place in places) or len(set(places)) < len(places):
            raise ValueError(f"`argnums` is {argnums}, but {len(arguments)} arguments are given by position")

        def varied(handles: list[_native.Handle]) -> Any:
            inputs = dict(zip(places, map(Value, handles), strict=True))
            return operand(function(*(inputs.get(*each) for each in enumerate(arguments)), **keywords))

        slopes = tuple(map(Value, _native.gradient(operands(arguments[place] for place in places), varied)))
        return slopes if isinstance(argnums, list | tuple) else slopes[0]

    if isinstance(function, Kernel):
        return Kernel(derivative, function._precision, function._device, function._tables)
    return kernel(derivative)


def operation(name: str, *given: object) -> Any:
    """Records an operation during a trace, and otherwise runs it as a kernel."""
    if name in ("min", "max") and len(given) > 1:
        raise TypeError(f"`fs.{name}` is over all entries of one value; `fs.{name}imum` compares two")
    if name == "power" and isinstance(given[1], int | float) and given[1] in (0.5, *range(-64, 65)):
        # A kernel must know an exponent to multiply for it.
        return _alone(name, given[1])(given[0])
    return _alone(name)(*given)


@functools.lru_cache(maxsize=None, typed=True)
def _alone(name: str, *last: object) -> Kernel:
    def body(*given: object) -> Value:
        return total(name, *given) if name in ("sum", "min", "max") else apply(name, *given, *last)

    body.__name__ = name
    return kernel(body)
