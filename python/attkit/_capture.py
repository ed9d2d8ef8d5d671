"""The files of a trace, and the flags with which every command reads them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Union

from ._files import Scratch
from ._problems import Error, UsageError, printable
from ._program import flags, items_of

StrPath = Union[str, "os.PathLike[str]"]

# The options that choose a part of a trace. The others only help to read it.
_NARROWING = ("kernel", "dispatch", "se", "wave", "time")
_PATHS = ("code", "load", "source_dir")
# Streams, RGP files and viewer directories' listings, compressed or not.
_TRACE_FILE = re.compile(r"(\.att|\.rgp|^code\.json)(\.\w+)?$", re.IGNORECASE)


def absolute(path: StrPath) -> str:
    """Returns a path that no later chdir changes, and that cannot be taken for a flag."""
    if not (name := os.fsdecode(path)):
        raise UsageError("a path is empty; name a file or folder")
    return str(Path(os.path.expanduser(name)).absolute())


class Capture:
    def __init__(self, paths: Sequence[StrPath], options: Mapping[str, object], scratch: Scratch | None = None) -> None:
        self.paths = [absolute(path) for path in paths]
        self.options = {name: _settled(name, value) for name, value in options.items() if value is not None}
        self._scratch = scratch  # holds the demo's files
        self._opened = self._stamps()

    def _stamps(self) -> dict[str, tuple[int, int]]:
        files = [path for path in self.paths if not os.path.isdir(path)]
        for path in self.paths:
            for folder, _, names in os.walk(path):
                files += [os.path.join(folder, name) for name in names if _TRACE_FILE.search(name)]
        found = {file: os.stat(file) for file in files if os.path.exists(file)}
        return {file: (stat.st_size, stat.st_mtime_ns) for file, stat in found.items()}

    def check_unchanged(self) -> None:
        """Keeps the figures of two captures to one folder apart: their ids would join, wrongly."""
        if changed := self._stamps().items() ^ self._opened.items():
            raise Error(printable(f"{min(changed)[0]} has changed since the trace was opened; open it again"))


def _settled(name: str, value: object) -> object:
    if name in _PATHS:
        return [absolute(path) for path in items_of(value)]
    if name in _NARROWING:
        if not (items := [str(item) for item in items_of(value)]) or "" in items:
            raise UsageError(f"{name} is empty, which would keep nothing; give None to keep all")
        return ("|" if name == "kernel" else ",").join(items)
    return value


def arguments(command: str, options: Mapping[str, object], captures: Sequence[Capture]) -> list[str]:
    """Returns the command line for one capture, or for several to compare."""
    first = captures[0]
    common = dict(first.options)
    for capture in captures:
        capture.check_unchanged()
        if len(captures) > 1 and len(capture.paths) > 1:
            raise UsageError("a trace of several paths cannot be compared; open the folder that holds them")
        for name in (*_NARROWING, "load"):
            if capture.options.get(name) != first.options.get(name):
                raise UsageError(f"the traces were opened with different values of {name}; a comparison takes one")
    for name in ("code", "source_dir"):
        common[name] = list(dict.fromkeys(path for c in captures for path in items_of(c.options.get(name, []))))
    common.update((name, value) for name, value in options.items() if value is not None)
    return [command, *flags(common), *(path for capture in captures for path in capture.paths)]
