"""Waits for native work, while showing its progress and listening for Ctrl-C."""

import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeAlias, TypeVar

from . import _native
from ._errors import CaseWarning

Progress: TypeAlias = bool | Callable[[str, int, int], object]
_T = TypeVar("_T")

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BETWEEN_LOG_LINES = 10
_BAR = 30


class _Display:
    """One line that is rewritten on a terminal or in a notebook; elsewhere, a line now and then."""

    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._width, self._logged = 0, time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        if self._is_live:
            filled = _BAR * min(done, total) // total if total else 0
            self._rewrite(f"{task} {'━' * filled:─<{_BAR}} {done}/{total}" if total else task)
        elif total and time.monotonic() - self._logged >= _SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            print(f"{task}: {done} of {total}", file=sys.stderr)

    def _rewrite(self, line: str) -> None:
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)

    def clear(self) -> None:
        if self._width:
            self._rewrite("")


def watched(work: Callable[[_native.Watch], _T], progress: Progress) -> _T:
    """Any exception meanwhile stops the work, and is raised once that has saved what it can."""
    watch, outcome = _native.Watch(), Future[_T]()
    display = _Display() if progress is True and sys.stderr is not None else None
    show = progress if callable(progress) else display

    def carry_out() -> None:
        try:
            outcome.set_result(work(watch))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=carry_out, name="fieldsmith").start()
    try:
        is_done = False
        while not is_done:
            is_done = bool(wait([outcome], _SECONDS_BETWEEN_LOOKS).done)
            for text in watch.take_warnings():
                if display:
                    display.clear()
                warnings.warn(text.removeprefix("warning: "), CaseWarning, stacklevel=3)
            task, done, total = watch.progress()
            if show and task and not (is_done and display):
                show(task, done, total)
    except BaseException:
        watch.cancel()
        wait([outcome])
        raise
    finally:
        if display:
            display.clear()
    return outcome.result()
