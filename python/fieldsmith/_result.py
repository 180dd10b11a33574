"""What a run left in its folder."""

import csv
import html
import json
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

_SUFFIXES = (".npy", ".csv", ".npz", ".vti", ".vtu")


class Result:
    """The results in a folder. Files are named with or without their suffix, and read when asked for."""

    folder: Path
    summary: dict[str, Any]
    """The contents of `summary.json`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.summary = json.loads((self.folder / "summary.json").read_text("utf-8"))
        self._written = self._stamp()
        self._rows: list[tuple[str, str]] = []

    def _stamp(self) -> tuple[int, int]:
        status = (self.folder / "summary.json").stat()
        return status.st_ino, status.st_mtime_ns

    def _files(self) -> dict[str, str]:
        names: list[str] = self.summary["files"]
        files = [name for suffix in reversed(_SUFFIXES) for name in names if name.endswith(suffix)]
        return {str(PurePosixPath(name).with_suffix("")): name for name in files}

    def keys(self) -> list[str]:
        """The files that hold arrays."""
        return sorted(self._files())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> NDArray[Any]:
        """The array in a file. A table comes as [row, column], or as records if it has text."""
        arrays = self.arrays(name)
        if self._path(name).suffix == ".csv":
            columns = list(arrays.values())
            if any(column.dtype.kind == "U" for column in columns):
                return np.rec.fromarrays(columns, names=list(arrays))  # type: ignore[call-overload,no-any-return]
            return np.column_stack(columns)
        if len(arrays) != 1:
            raise KeyError(
                f"`{name}` holds several arrays; take one of `arrays({name!r})`: {', '.join(arrays)}"
            )
        return next(iter(arrays.values()))

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """The columns of a table, or the arrays in any other file, by name."""
        path = self._path(name)
        if path.suffix == ".npy":
            return {path.stem: np.load(path)}
        if path.suffix == ".npz":
            with np.load(path) as archive:
                return dict(archive)
        return _read_table(path) if path.suffix == ".csv" else _read_vtk(path)

    def _path(self, name: str) -> Path:
        if self._stamp() != self._written:
            raise Error(f"a later run has replaced the files in {self.folder}", self.folder)
        file = self._files().get(name, name)
        if file not in self.summary["files"] or not file.endswith(_SUFFIXES):
            raise KeyError(f"the run has no `{name}`; it has {', '.join(self.keys())}")
        return self.folder / file

    def __repr__(self) -> str:
        rows = [*self._rows, ("Status", self.summary["status"]), ("Folder", str(self.folder))]
        width = max(len(label) for label, _ in rows)
        return "\n".join(f"{label:{width}}  {value}" for label, value in rows)

    def _repr_html_(self) -> str:
        # A frame keeps the report's style from the notebook's.
        report = html.escape((self.folder / "report.html").read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{report}" style="width: 100%; height: 48em; border: 0"></iframe>'


def _read_table(path: Path) -> dict[str, NDArray[Any]]:
    with path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    columns: dict[str, NDArray[Any]] = {}
    for place, name in enumerate(names):
        try:
            columns[name] = np.array([float(row[place] or "nan") for row in rows])
        except ValueError:
            columns[name] = np.array([row[place] for row in rows])
    return columns


def _read_vtk(path: Path) -> dict[str, NDArray[Any]]:
    """Our own files only: their data are raw and appended. Images come as [z, y, x] or [z, x]."""
    head, _, data = path.read_bytes().partition(b'<AppendedData encoding="raw">\n_')
    root, arrays = ElementTree.fromstring(head + b"</VTKFile>"), {}
    for piece in root.iter("Piece"):
        cells = [int(end) for end in piece.get("Extent", "").split()[::-2] if end != "0"]
        for section in piece:
            shape = [count + (section.tag == "PointData") for count in cells] or [-1]
            for entry in section:
                start, components = int(entry.attrib["offset"]) + 8, int(entry.get("NumberOfComponents", 1))
                end = start + int.from_bytes(data[start - 8 : start], "little")
                values = np.frombuffer(
                    bytearray(data[start:end]), np.dtype(entry.attrib["type"].lower()).newbyteorder("<")
                )
                arrays[entry.attrib["Name"]] = values.reshape(shape + [components] * (components > 1))
    return arrays
