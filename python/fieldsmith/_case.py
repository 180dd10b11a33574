"""Turns a dict into the text of a case, and its arrays into files."""

import contextlib
import functools
import json
import numbers
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tomli_w

from . import _native
from ._errors import Error, InputError
from ._files import write_input
from ._numbers import on_host

Case: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
_Keys: TypeAlias = tuple[str | int, ...]

_DEEPEST = 16


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """For the files of arrays. Errors do not name it, as it is gone when they are read."""
    with tempfile.TemporaryDirectory(prefix="fieldsmith-") as name:
        folder = Path(name).resolve()
        try:
            yield folder
        except Error as error:
            error.args = (re.sub(re.escape(f"{folder}/") + r"\d+_(\w+)\.\w+", r"<array for \1>", str(error)),)
            raise


def open_case(
    case: Case,
    changes: Mapping[str, Any] | None,
    inputs: Path,
    device: str,
    precision: str | None,
    threads: int | None,
) -> _native.Case:
    """`inputs` receives a file for each array."""
    if not isinstance(case, str | os.PathLike | Mapping):
        raise TypeError(f"`case` must be a path or a dict, not {type(case).__name__}")
    if not isinstance(changes, Mapping | None):
        raise TypeError(f"`set` must be a dict, not {type(changes).__name__}")
    if threads is not None and not (isinstance(threads, numbers.Integral) and 1 <= threads < 2**31):
        raise InputError(f"`threads` must be a positive integer, not {threads!r}")
    writer = _Writer(case, inputs)
    assignments = [
        f"{key}={_inline(writer.plain(value, _keys(key)))}" for key, value in (changes or {}).items()
    ]
    if isinstance(case, Mapping):
        return _native.Case(
            Path("case.toml"), tomli_w.dumps(writer.plain(case, ())), assignments, device, precision, threads
        )
    return _native.Case(Path(case), None, assignments, device, precision, threads)


class _Writer:
    def __init__(self, case: Case, inputs: Path) -> None:
        self._case, self._inputs, self._count = case, inputs, 0

    def plain(self, value: Any, keys: _Keys) -> Any:
        """The value in TOML's types. None leaves a key of a table out."""
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        if len(keys) > _DEEPEST:
            raise InputError(f"`{place}` is nested more than {_DEEPEST} deep")
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.generic):
            value = float(value) if isinstance(value, np.floating) else value.item()
        if isinstance(value, str | bool | int | float | Decimal):
            return value
        is_array = hasattr(value, "__array__")
        try:
            if is_array and hasattr(value, "columns"):
                value = value.to_records(index=False)
            value = on_host(value) if is_array else value
            if (value is not None and keys[-1:] == ("file",) and self._is_known(keys)) or (
                is_array and self._is_file(value, keys)
            ):
                path = self._write(value, keys, place)
                return path if keys[-1] == "file" else {"file": path}
        except (TypeError, ValueError) as error:
            raise InputError(f"`{place}` cannot be used: {error}") from None
        if is_array:
            return self.plain(value.tolist(), keys)
        if isinstance(value, Mapping):
            return {
                str(key): self.plain(each, (*keys, str(key)))
                for key, each in value.items()
                if each is not None
            }
        if isinstance(value, list | tuple | range):
            return [self.plain(each, (*keys, index)) for index, each in enumerate(value)]
        raise InputError(f"`{place}` is {type(value).__name__}, which a case cannot hold")

    def _write(self, value: Any, keys: _Keys, place: str) -> str:
        self._count += 1
        name = re.sub(r"\W+", "_", f"{self._count}_{place.removesuffix('.file')}", flags=re.ASCII)
        names = [key for key in keys if isinstance(key, str) and key != "file"]
        return str(write_input(value, names, self._inputs / name[:80]))

    def _is_known(self, keys: _Keys) -> bool:
        """Users name keys too, so not every `file` is one."""
        return any("file" in choice.get("properties", ()) for choice in self._choices(keys[:-1]))

    def _is_file(self, array: Any, keys: _Keys) -> bool:
        is_short_list = (
            array.ndim == 1
            and not array.dtype.names
            and any(choice.get("type") == "array" for choice in self._choices(keys))
        )
        return array.ndim > 0 and self._is_known((*keys, "file")) and not is_short_list

    def _choices(self, keys: _Keys) -> list[dict[str, Any]]:
        """The parts of the schema that a value may match."""
        solvers = [
            each["then"]
            for each in _schema()["allOf"]
            if self._solver in (None, each["if"]["properties"]["solver"]["const"])
        ]
        choices = [choice for solver in solvers for choice in _alternatives(solver)]
        for key in keys:
            inner = [
                choice.get("items")
                if isinstance(key, int)
                else choice.get("properties", {}).get(key, choice.get("additionalProperties"))
                for choice in choices
            ]
            choices = [choice for each in inner if isinstance(each, dict) for choice in _alternatives(each)]
        return choices

    @functools.cached_property
    def _solver(self) -> object:
        if isinstance(self._case, Mapping):
            return self._case.get("solver")
        try:
            return tomllib.loads(Path(self._case).read_text("utf-8-sig")).get("solver")
        except (OSError, ValueError):
            # Reading it in earnest will say why.
            return None


@functools.cache
def _schema() -> Any:
    return json.loads(_native.schema())


def _alternatives(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield schema
    if "$ref" in schema:
        yield from _alternatives(_schema()["definitions"][schema["$ref"].rpartition("/")[2]])
    for word in ("anyOf", "oneOf", "allOf"):
        for each in schema.get(word, ()):
            yield from _alternatives(each)


def _keys(path: str) -> _Keys:
    return tuple(int(key) if key.isdecimal() else key for key in re.findall(r"[^.\[\]\"]+", str(path)))


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip()
