"""Arrays that stay on a device."""

import math
from decimal import Context, Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arithmetic import Arithmetic
from ._numbers import exact, on_host, plain, readable, words

Precision: TypeAlias = Literal["f32", "f64", "dd"]

_DIGITS = Context(prec=33)
_HOST = (1, 0)


class Array(Arithmetic):
    """Numbers on a device, which never change. `fs.array` makes one.

    Operators run a kernel each. NumPy's functions see a copy on the host, and DLPack one on the device.
    """

    __slots__ = ("_stored",)
    # Makes NumPy's operators defer to ours.
    __array_priority__ = 100

    def __init__(self, stored: _native.Stored) -> None:
        if not isinstance(stored, _native.Stored):
            raise TypeError("`fs.array` makes an array")
        self._stored = stored

    def _apply(self, name: str, *operands: object) -> Any:
        from ._function import operation

        return operation(name, *operands)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._stored.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of entries."""
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which NumPy gets it."""
        return np.dtype(self._stored.dtype)

    @property
    def precision(self) -> str | None:
        """`f32`, `f64` or `dd`; None for integers and truth values."""
        return self._stored.precision

    @property
    def device(self) -> str:
        """Such as `cpu` or `cuda:0`."""
        return self._stored.device

    def wait(self) -> "Array":
        """Waits until it has been computed, which only timing needs."""
        self._stored.wait()
        return self

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. Double-double is rounded."""
        return read(self._stored)

    @property
    def hi(self) -> NDArray[Any]:
        """The nearest doubles."""
        return self.numpy()

    @property
    def lo(self) -> NDArray[Any]:
        """What the nearest doubles lack."""
        if self.precision != "dd":
            return np.zeros(self.shape, self.dtype)
        low = read((self - Array(self._stored.converted(None, "f64")))._stored)
        return np.where(np.isfinite(low), low, 0)

    def tolist(self) -> Any:
        """Nested lists of Python's numbers. Real double-double comes as `Decimal`, and complex is rounded."""
        if self.precision != "dd" or self.dtype.kind == "c":
            return self.numpy().tolist()
        join = np.frompyfunc(lambda high, low: _DIGITS.add(Decimal(high), Decimal(low)), 2, 1)
        return np.asarray(join(self.hi, self.lo)).tolist()

    def __getitem__(self, indices: Any) -> "Array":
        """As NumPy indexes it. This goes through the host."""
        high = array(self.hi[indices], self.device)
        return _joined(high, self.lo[indices], self.device) if self.precision == "dd" else high

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single number has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.tolist())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __format__(self, specification: str) -> str:
        return format(self.tolist(), specification) if specification and not self.shape else str(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy can only be given a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._stored.dlpack_device()

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        own = self.__dlpack_device__()
        if copy is False or dl_device not in (None, own, _HOST):
            raise BufferError("DLPack can only be given a copy, on the array's device or the host")
        stored = self._stored.converted("cpu", None) if _HOST in (own, dl_device) else self._stored
        return stored.dlpack(max_version)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.precision == "dd":
            return _joined, (self.hi, self.lo, self.device)
        return array, (self.numpy(), self.device)

    def __repr__(self) -> str:
        entries = self.numpy()
        if self.precision == "dd" and entries.dtype.kind == "f" and entries.size <= 1000:
            entries = np.array(self.tolist())
        text = np.array2string(entries, separator=", ", prefix="Array(", formatter={"object": str})
        precision = f", precision={self.precision!r}" if self.precision else ""
        return f"Array({text}, device={self.device!r}{precision})"


def read(stored: _native.Stored) -> NDArray[Any]:
    entries = np.empty(stored.shape, stored.dtype)
    stored.read(entries)
    return entries


def array(entries: object, device: str | None = None, precision: Precision | None = None) -> Array:
    """Copies a list, or an array of NumPy, PyTorch, JAX or CuPy, to a device such as `auto` or `cuda`.

    Without a device it stays where it is. In double-double, texts, `Decimal`s and `Fraction`s keep
    their digits.
    """
    if isinstance(entries, Array):
        return Array(entries._stored.converted(device, precision))
    if is_foreign(entries):
        return Array(_native.store(resolved(entries), device, precision))
    given = on_host(entries)
    if precision is None or (given.dtype.kind not in "OU" and given.dtype.char not in "gG"):
        return Array(_native.store(readable(given), device, precision))
    parts = [_parts(entry) for entry in given.flat]
    high, low = (
        np.array([(*part, 0.0, 0.0)[:4] for part in parts]).reshape(-1, 2, 2).transpose(2, 0, 1).copy()
    )
    high, low = (word.view(complex)[:, 0] if 4 in map(len, parts) else word[:, 0] for word in (high, low))
    return array(_joined(high.reshape(given.shape), low.reshape(given.shape), device), precision=precision)


def _parts(entry: object) -> tuple[float, ...]:
    if (number := plain(exact(entry))) is None:
        raise ValueError(f"{entry!r} is not a number")
    return number if isinstance(number, tuple) else words(number)


def _joined(high: object, low: object, device: str | None) -> Array:
    wide = array(high, device, "dd")
    # Arithmetic turns an infinity into NaN.
    joined: Array = wide._apply("where", wide._apply("isfinite", wide), wide + array(low, device), wide)
    return joined


def is_foreign(given: object) -> bool:
    return hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray)


def resolved(tensor: Any) -> Any:
    """PyTorch marks a conjugate or a negation without computing it, which DLPack cannot say."""
    return tensor.resolve_conj().resolve_neg() if hasattr(tensor, "resolve_neg") else tensor
