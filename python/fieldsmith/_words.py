"""Loops and positions, for use inside kernels and stencils."""

from collections.abc import Callable
from typing import Any

from . import _native
from ._value import Packing, Value, listed, operand, operands


def _ensure_tracing(word: str) -> None:
    if not _native.is_tracing():
        raise TypeError(f"`fs.{word}` can only be used inside a kernel or a stencil")


def index(axis: int = 0) -> Value:
    """The entry's position along an axis."""
    _ensure_tracing("index")
    return Value(_native.index(axis))


def step() -> Value:
    """How many steps of a repeated stencil have gone before."""
    _ensure_tracing("step")
    return Value(_native.step())


def loop(
    count: int | Value,
    body: Callable[[Value, Any], Any],
    state: Any,
    *,
    until: Callable[[Any], Any] | None = None,
) -> Any:
    """Replaces `state`, a value or a tuple, by `body(turn, state)` `count` times, and returns it.

    Each entry stops as soon as `until(state)` holds before a turn.
    """
    _ensure_tracing("loop")
    packing = Packing()
    initial = packing.unpack(state)
    final = _native.repeat_until(
        operand(count),
        initial,
        lambda turn, handles: operands(listed(body(Value(turn), packing.traced(handles)))),
        None if until is None else lambda handles: operand(until(packing.traced(handles))),
    )
    return packing.traced(final)


def sum_over(count: int | Value, term: Callable[[Value], Any]) -> Any:
    """For each entry, the sum of `term(j)`, a value or a tuple, over `j` in `range(count)`."""
    _ensure_tracing("sum_over")
    packing = Packing()
    return packing.traced(_native.sum_over(operand(count), lambda turn: packing.unpack(term(Value(turn)))))
