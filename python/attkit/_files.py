"""Temporary folders, and the Arrow files in them."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


class Scratch:
    """A temporary folder that goes when this object does, or at exit."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="attkit-")).absolute()
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() != owner:  # a forked child
        return
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Windows and NFS keep a file while it is mapped
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    scratch = Scratch()
    try:
        yield scratch.path
    finally:
        scratch.remove()


def need_pyarrow() -> ModuleType:
    try:
        import pyarrow
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("attkit's tables need pyarrow: pip install pyarrow", name="pyarrow") from error
    module: ModuleType = pyarrow
    return module


def map_table(path: Path) -> pa.Table:
    """Maps a table into memory. It outlives its file's name, so not even a killed process leaves the file behind."""
    arrow = need_pyarrow()
    with arrow.memory_map(str(path)) as file:
        return arrow.ipc.open_file(file).read_all()


def parse_table(content: bytes) -> pa.Table:
    return need_pyarrow().ipc.open_file(content).read_all()
