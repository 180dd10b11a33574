"""Writes what is given in place of a file, in a format that the key's own reader takes."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._numbers import on_host, readable

_ELEMENTS = {4: "C3D4", 10: "C3D10", 8: "C3D8", 20: "C3D20"}


def write_input(value: Any, keys: Sequence[str], stem: Path) -> Path:
    """`keys` lead to the file, and `stem` is its path without a suffix."""
    by_first = {
        "mesh": _mesh,
        "coils": _coils,
        "wall": _wall,
        "imaging": _capture,
        "material_table": _table,
        "worldline": _worldline,
    }
    writer: Callable[[Any, Path], Path] = _image
    if len(keys) == 1 and keys[0] in by_first:
        writer = by_first[keys[0]]
    elif keys[-1] == "signal":
        writer = _signal
    elif keys[0] in ("field", "trace", "connection"):
        writer = _points
    return writer(value, stem)


def _numbers(value: Any, axes: int, last: Iterable[int], expected: str) -> NDArray[Any]:
    array = readable(on_host(value))
    if array.ndim != axes or array.shape[-1] not in last or array.dtype.kind == "c":
        raise ValueError(f"expected {expected}, but it holds {array.dtype} and has shape {array.shape}")
    return array


def _rows(path: Path, rows: Iterable[Iterable[object]], delimiter: str = ",") -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return path


def _image(value: Any, stem: Path) -> Path:
    np.save(stem.with_suffix(".npy"), readable(on_host(value)))
    return stem.with_suffix(".npy")


def _signal(value: Any, stem: Path) -> Path:
    samples = _numbers(value, 2, [2], "rows of a time and an amplitude")
    return _rows(stem.with_suffix(".csv"), [("time", "amplitude"), *samples.tolist()])


def _points(value: Any, stem: Path) -> Path:
    return _rows(stem.with_suffix(".csv"), _numbers(value, 2, [3], "rows of x, y and z").tolist())


def _table(value: Any, stem: Path) -> Path:
    names = value.keys() if isinstance(value, Mapping) else on_host(value).dtype.names
    if not names:
        raise TypeError("expected named columns: a dict of arrays, a structured array or a data frame")
    columns = [on_host(value[name]).tolist() for name in names]
    return _rows(stem.with_suffix(".csv"), [names, *zip(*columns, strict=True)])


def _worldline(value: Any, stem: Path) -> Path:
    if not isinstance(value, Mapping) and not on_host(value).dtype.names:
        columns = _numbers(value, 2, [4], "rows of t, r, theta and phi").T
        value = dict(zip(("t", "r", "theta", "phi"), columns, strict=True))
    return _table(value, stem)


def _coils(value: Any, stem: Path) -> Path:
    """MAKEGRID, with one ampere in each coil and a group for each."""
    rows: list[Iterable[object]] = [("periods", 1), ("begin", "filament"), ("mirror", "NIL")]
    for group, coil in enumerate([value] if getattr(value, "ndim", None) == 2 else value, 1):
        points = _numbers(coil, 2, [3], "rows of x, y and z for each coil").tolist()
        if len(points) < 3:
            raise ValueError("a coil needs three points or more")
        rows += [(*point, 1) for point in (points[:-1] if points[0] == points[-1] else points)]
        rows.append((*points[0], 0, group, f"coil{group}"))
    return _rows(stem.with_suffix(".coils"), [*rows, ["end"]], " ")


def _wall(value: Any, stem: Path) -> Path:
    corners = _numbers(value, 3, [3], "[triangle, corner, axis]")
    if corners.shape[1] != 3:
        raise ValueError(f"a triangle has three corners, not {corners.shape[1]}")
    vertices, numbers = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    head: list[Iterable[object]] = [["wall"], ["given"], [len(vertices), len(corners)]]
    return _rows(
        stem.with_suffix(".dat"), [*head, *vertices.tolist(), *(numbers.reshape(-1, 3) + 1).tolist()], " "
    )


def _mesh(value: Any, stem: Path) -> Path:
    """An Abaqus deck, whose cells order their nodes as VTK's do."""
    if not isinstance(value, Mapping) or not {"points", "cells"} <= set(value) <= {
        "points",
        "cells",
        "node_groups",
        "cell_groups",
    }:
        raise TypeError(
            "a mesh is a dict of `points` and `cells`, and perhaps `node_groups` and `cell_groups`"
        )
    points = _numbers(value["points"], 2, [3], "`points` in rows of x, y and z")
    cells = _numbers(value["cells"], 2, _ELEMENTS, "`cells` in rows of 4, 10, 8 or 20 nodes")
    rows: list[Iterable[object]] = [
        ["*NODE"],
        *((number, *point) for number, point in enumerate(points.tolist(), 1)),
    ]
    rows.append(["*ELEMENT", f"TYPE={_ELEMENTS[cells.shape[1]]}", "ELSET=body"])
    rows += [
        (number, *nodes) for number, nodes in enumerate(_members("cells", cells, len(points)).tolist(), 1)
    ]
    for key, word, count in (("node_groups", "NSET", len(points)), ("cell_groups", "ELSET", len(cells))):
        for name, members in value.get(key, {}).items():
            if not re.fullmatch(r"[\w-]+", name):
                raise ValueError(f"the name of the group {name!r} must be letters, digits, `_` and `-`")
            members = on_host(members)
            members = (
                np.flatnonzero(members) if members.dtype == bool and members.shape == (count,) else members
            )
            rows += [[f"*{word}", f"{word}={name}"], *_members(name, members, count).reshape(-1, 1).tolist()]
    return _rows(stem.with_suffix(".inp"), rows)


def _members(name: str, indices: NDArray[Any], count: int) -> NDArray[np.int64]:
    if indices.dtype.kind not in "iu" or not ((indices >= 0) & (indices < count)).all():
        raise ValueError(f"`{name}` must hold integers from 0 to {count - 1}")
    return indices.astype(np.int64) + 1


def _capture(value: Any, stem: Path) -> Path:
    if not isinstance(value, Mapping):
        raise TypeError("a capture is a dict with the fields of `exp_data`")
    from scipy.io import savemat  # type: ignore[import-untyped]

    savemat(stem.with_suffix(".mat"), {"exp_data": dict(value)})
    return stem.with_suffix(".mat")
