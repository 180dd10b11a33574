"""What runs raise. Mistakes in a kernel raise TypeError, ValueError and IndexError, as NumPy's would."""

from pathlib import Path


class Error(Exception):
    """A case was refused or a run failed. The text is what the command would print."""

    folder: Path | None
    """What the run had produced, if anything."""

    def __init__(self, message: str, folder: Path | None = None) -> None:
        super().__init__(message)
        self.folder = folder


class InputError(Error, ValueError):
    """The case cannot be run. The command would exit with 2."""


class RunError(Error, RuntimeError):
    """Divergence, no convergence, the device or the disk. The command would exit with 1."""


class CaseWarning(UserWarning):
    """Something that may spoil a run's answer, such as a coarse grid."""
