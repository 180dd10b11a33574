"""Solvers that are set up once and called many times."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Precision, array, is_foreign
from ._case import Case, open_case, scratch_folder
from ._errors import InputError
from ._numbers import on_host, readable
from ._watch import watched


def _doubles(given: object, name: str) -> NDArray[np.float64]:
    try:
        entries = array(given).numpy() if is_foreign(given) else readable(on_host(given))
    except (TypeError, ValueError) as error:
        raise type(error)(f"`{name}` cannot be used: {error}") from None
    if entries.dtype.kind == "c":
        raise TypeError(f"`{name}` must be real")
    return entries.astype(np.float64, copy=False)


class Poisson:
    """The grid, coefficients and walls of a Poisson case, ready on a device for any number of sources."""

    shape: tuple[int, ...]
    """Of a source and of a solution: [z, y, x] or [z, x]."""
    iterations: int = 0
    """Of the last solve."""
    residual: float = 0.0
    """Of the last solve, relative to its right-hand side."""

    def __init__(
        self,
        case: Case,
        *,
        device: str = "auto",
        precision: Precision | None = None,
        threads: int | None = None,
        set: Mapping[str, Any] | None = None,
    ) -> None:
        case = {"solver": "poisson", **case} if isinstance(case, Mapping) else case
        with scratch_folder() as inputs:
            opened = open_case(case, set, inputs, device, precision, threads)
            if opened.solver != "poisson":
                raise InputError(f"the case is for the solver `{opened.solver}`, not `poisson`")
            self._native = watched(lambda watch: _native.Poisson(opened, watch), False)
        self.shape = tuple(self._native.shape)

    def __call__(self, source: ArrayLike, guess: ArrayLike | None = None) -> NDArray[np.float64]:
        """Solves for a source, in place of the case's. A good guess saves iterations."""
        given = self._field(source, "source"), None if guess is None else self._field(guess, "guess")
        solution, history = watched(lambda watch: self._native.solve(*given, watch), False)
        self.iterations, self.residual = len(history) - 1, history[-1]
        return np.frombuffer(solution).reshape(self.shape).copy()

    def _field(self, given: ArrayLike, name: str) -> bytes:
        entries = _doubles(given, name)
        try:
            return np.broadcast_to(entries, self.shape).tobytes()
        except ValueError:
            raise ValueError(f"`{name}` has shape {entries.shape}, but the grid has {self.shape}") from None


class CoilField:
    """The magnetic field of some coils, ready on a device. Lengths are in metres, and B is in tesla.

    `coils` is what that key of a case takes. On a wire, and outside a table, the field is NaN.
    """

    def __init__(
        self,
        coils: object,
        *,
        tolerance: float | None = None,
        interpolation: Mapping[str, Any] | None = None,
        device: str = "auto",
        precision: Precision | None = None,
        threads: int | None = None,
    ) -> None:
        case = {
            "solver": "fieldlines",
            "coils": {"file": coils} if isinstance(coils, list | tuple) else coils,
            "tolerance": tolerance,
            "interpolation": interpolation,
        }
        with scratch_folder() as inputs:
            opened = open_case(case, None, inputs, device, precision, threads)
            self._native = watched(lambda watch: _native.CoilField(opened, watch), False)

    def __call__(self, points: ArrayLike) -> NDArray[np.float64]:
        """B at points whose last axis is x, y and z."""
        return self._at(points, (3,), False, False)

    def gradient(self, points: ArrayLike) -> NDArray[np.float64]:
        """`[..., i, j]` is the derivative of B's component i by coordinate j."""
        return self._at(points, (3, 3), True, False)

    def potential(self, points: ArrayLike) -> NDArray[np.float64]:
        """The vector potential."""
        return self._at(points, (3,), False, True)

    def _at(
        self, points: ArrayLike, shape: tuple[int, ...], gradient: bool, potential: bool
    ) -> NDArray[np.float64]:
        places = _doubles(points, "points")
        if places.shape[-1:] != (3,):
            raise ValueError(f"`points` has shape {places.shape}, but its last axis must be x, y and z")
        values = watched(lambda watch: self._native.at(places.tobytes(), gradient, potential, watch), False)
        return np.frombuffer(values).reshape(places.shape[:-1] + shape).copy()
