"""attdecode's failures as exceptions, and its diagnostics as warnings."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """There is no result. The message gives the cause and the remedy."""

    status: int | None = None
    """attdecode's exit status, if it ran."""


class UsageError(Error, ValueError):
    """An argument is wrong."""


class GateError(Error):
    """diff(fail_above=...) found a kernel slower, or could not judge one."""

    result: Result
    """The whole comparison."""


class _Cause(TypedDict):
    severity: str
    kind: str
    count: int
    message: str
    path: str


class Diagnostic(_Cause, total=False):
    """Something that is missing from a trace, or assumed about it."""

    dispatch: int
    se: int


class DiagnosticWarning(UserWarning):
    """The diagnostics of one severity and kind."""

    diagnostics: list[Diagnostic]


class DataLossWarning(DiagnosticWarning):
    """Trace data was lost, cut off or damaged. Results hold what was sound."""


class TraceWarning(DiagnosticWarning):
    """Results are less exact or less complete than they could be, as when a code object is missing."""


class TraceNote(DiagnosticWarning):
    """Something was assumed, worked out or left out."""


_CATEGORIES = {"error": DataLossWarning, "warning": TraceWarning}


def printable(text: str) -> str:
    """Escapes what a file's or kernel's name could do to a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    """Gives one warning for each kind, since one cause often shows in every stream."""
    groups: dict[tuple[str, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        groups.setdefault((diagnostic["severity"], diagnostic["kind"]), []).append(diagnostic)
    for (severity, kind), group in groups.items():
        text = f"{group[0]['path']}: {group[0]['message']}"
        if len(group) > 1:
            text += f" (and {len(group) - 1} more of the kind {kind})"
        warning = _CATEGORIES.get(severity, TraceNote)(printable(text))
        warning.diagnostics = group
        warnings.warn(warning, stacklevel=_level_of_user())


def _level_of_user() -> int:
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
