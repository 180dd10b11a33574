"""Python's operators, as NumPy's names for them."""

from typing import Any


def _binary(name: str) -> tuple[Any, Any]:
    return (lambda self, other: self._apply(name, self, other)), (
        lambda self, other: self._apply(name, other, self)
    )


class Arithmetic:
    """Each operator calls `_apply`."""

    __slots__ = ()

    def _apply(self, name: str, *operands: object) -> Any:
        raise NotImplementedError

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("subtract")
    __mul__, __rmul__ = _binary("multiply")
    __truediv__, __rtruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide")
    __mod__, __rmod__ = _binary("remainder")
    __pow__, __rpow__ = _binary("power")
    __and__, __rand__ = _binary("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor")
    __lt__, __gt__ = _binary("less")
    __le__, __ge__ = _binary("less_equal")
    __eq__: Any = _binary("equal")[0]
    __ne__: Any = _binary("not_equal")[0]

    def __neg__(self) -> Any:
        return self._apply("negative", self)

    def __pos__(self) -> Any:
        return self._apply("positive", self)

    def __abs__(self) -> Any:
        return self._apply("absolute", self)

    def __invert__(self) -> Any:
        return self._apply("invert", self)

    @property
    def real(self) -> Any:
        """The real part."""
        return self._apply("real", self)

    @property
    def imag(self) -> Any:
        """The imaginary part."""
        return self._apply("imag", self)

    def conjugate(self) -> Any:
        """The complex conjugate."""
        return self._apply("conjugate", self)

    conj = conjugate
