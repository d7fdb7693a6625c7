"""Recordings: their views, and the gate."""

from __future__ import annotations

from pathlib import Path

from .program import Option, PathLike, run
from .results import Result


class Recording:
    """A .swodb file, finished or still being written."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def query(self, view: str, **options: Option) -> Result:
        """What `swoscope query VIEW --json` prints."""
        return run("query", [view], {"recording": self.path, **options})

    def sql(self, statement: str, **options: Option) -> Result:
        return run("query", ["sql", statement], {"recording": self.path, **options})

    def check(self, *rules: str, **options: Option) -> Result:
        """Raises CheckFailed or CheckInconclusive unless `swoscope check` passes."""
        return run("check", [], {"recording": self.path, "require": rules, **options})


def open(path: PathLike) -> Recording:
    """Raises Error unless it is a recording."""
    recording = Recording(path)
    recording.query("console", limit=0)
    return recording


def import_stream(source: PathLike, output: PathLike, **settings: Option) -> Recording:
    run("import", [source], {"output": output, **settings})
    return Recording(output)


def diff(before: PathLike, after: PathLike, **options: Option) -> Result:
    return run("diff", [before, after], options)
