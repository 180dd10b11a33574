"""Runs a case, as `fieldsmith run` does."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._array import Precision
from ._case import Case, open_case, scratch_folder
from ._errors import Error, InputError
from ._result import Result
from ._watch import Progress, watched


def run(
    case: Case,
    *,
    device: str = "auto",
    precision: Precision | None = None,
    threads: int | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Progress = True,
) -> Result:
    """Runs a case file, or a dict with the same keys. An array may stand wherever a file may.

    The options are those of the command. `progress` may also be a function of the task, how much
    of it is done, and its length or 0. Other threads go on meanwhile, and Ctrl-C stops the run.
    """
    if force and (out is None or resume):
        raise InputError("`force` needs `out`, and does not go with `resume`")
    destination = None if out is None else Path(out).absolute()
    with scratch_folder() as inputs:
        opened = open_case(case, set, inputs, device, precision, threads)

        def work(watch: _native.Watch) -> Result:
            try:
                folder, rows = _native.run(opened, destination, force, resume, watch)
            except Error as error:
                if error.folder:
                    _keep_inputs(inputs, error.folder)
                raise
            _keep_inputs(inputs, folder)
            result = Result(folder)
            result._rows = rows
            return result

        return watched(work, progress)


def _keep_inputs(inputs: Path, folder: Path) -> None:
    """Moves the files of arrays into the result folder, so that its `case.toml` runs again."""
    if not any(inputs.iterdir()):
        return
    shutil.copytree(inputs, folder / "inputs", dirs_exist_ok=True)
    for file in (folder / "case.toml", folder / "report.html"):
        if file.exists():
            partial = file.with_name(f".{file.name}")
            partial.write_bytes(file.read_bytes().replace(os.fsencode(inputs), b"inputs"))
            partial.replace(file)
