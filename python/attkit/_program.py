"""Finds and runs attdecode."""

from __future__ import annotations

import functools
import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ._problems import Error, UsageError, printable

_WRONG_USAGE = 2
# Lost data and the two failures of diff's gate still come with a result.
_WITH_RESULT = (0, 3, 4, 5)
# attdecode allows itself two seconds to remove its unfinished files.
_SECONDS_TO_STOP = 5


@functools.cache
def executable(name: Literal["attdecode", "attcapture"] = "attdecode") -> Path:
    """Returns the program that was installed with this package, whether or not it is on PATH."""
    file = name + (".exe" if os.name == "nt" else "")
    site = Path(__file__).parent.parent
    installed = list(metadata.distributions(name="attkit", path=[str(site)]))
    if not installed:  # a checkout has no programs of its own
        if found := shutil.which(file):
            return Path(found).absolute()
        raise Error(f"{name} is not on PATH; install attkit's wheel, or run `go install ./cmd/...` in the checkout")
    recorded = [site / path for wheel in installed for path in wheel.files or () if path.name == file]
    # pip install --target moves the programs after it has recorded their place.
    for path in [site / "bin" / file, *recorded]:
        if path.is_file():
            return path.resolve()
    if name == "attcapture":
        raise Error(f"attcapture is not installed with {site / 'attkit'}; only the wheel for x86-64 Linux has it")
    raise Error(f"attdecode is not installed with {site / 'attkit'}; install the wheel again with --force-reinstall")


def flags(options: Mapping[str, object]) -> list[str]:
    """Spells keyword arguments as flags. None and False give no flag, and a collection one for each item."""
    spelled = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            spelled.append(flag)
        elif value is not None and value is not False:
            spelled += [f"{flag}={_word(item)}" for item in items_of(value)]
    return spelled


def items_of(value: object) -> list[Any]:
    """Returns the items of a collection, or else the one value."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, (str, bytes)) else [value]


def _word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


class Outcome(NamedTuple):
    json: dict[str, Any]
    status: int


def run_for_json(arguments: Sequence[str]) -> Outcome:
    """Runs a command, which is the first argument, for its JSON."""
    done = _run([arguments[0], "--json", *arguments[1:]])
    try:
        printed = json.loads(done.stdout)
    except ValueError:
        raise _failure(done) from None
    if done.returncode not in _WITH_RESULT:
        raise _failure(done, printed.get("error"))
    return Outcome(printed, done.returncode)


def run_for_text(arguments: Sequence[str]) -> str:
    """Runs a command for what it would print on a terminal."""
    done = _run(arguments)
    if done.returncode not in _WITH_RESULT:
        raise _failure(done)
    return done.stdout.rstrip("\n")


def _failure(done: subprocess.CompletedProcess[str], message: str | None = None) -> Error:
    status = done.returncode
    ending = f"was stopped by signal {-status}" if status < 0 else f"ended with status {status}"
    # Go's runtime also exits with 2 when it crashes, but prints no JSON.
    kind = UsageError if message and status == _WRONG_USAGE else Error
    error = kind(printable(message or f"attdecode {ending}\n{done.stderr}".strip()))
    error.status = status
    return error


def _run(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    command = [str(executable()), *arguments]
    try:
        # In our process group it would get Ctrl-C as well as our signal, and a second signal cuts its clean-up short.
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from error
    with child:
        try:
            stdout, stderr = child.communicate()
        except BaseException:
            child.terminate()
            try:
                child.communicate(timeout=_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                pass
            finally:
                child.kill()
                child.wait()
            raise
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)
