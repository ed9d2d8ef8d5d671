"""A trace, with a method for each of attdecode's commands."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._capture import Capture, StrPath, absolute, arguments
from ._files import Scratch, map_table, need_pyarrow, scratch_folder
from ._problems import Diagnostic, GateError, UsageError, printable, warn
from ._program import Outcome, flags, run_for_json, run_for_text
from ._results import Report, Result

if TYPE_CHECKING:
    import pyarrow as pa


def open(
    *paths: StrPath,
    kernel: str | None = None,
    dispatch: int | str | Iterable[int] | None = None,
    se: int | str | Iterable[int] | None = None,
    wave: int | str | Iterable[int] | None = None,
    time: str | None = None,
    code: StrPath | Iterable[StrPath] | None = None,
    load: str | Iterable[str] | None = None,
    source_dir: StrPath | Iterable[StrPath] | None = None,
    jobs: int | None = None,
) -> Trace:
    """Reads a capture's folder, archive or files, and warns of what it lacks.

    The options are attdecode's flags, and hold for every table and analysis of the trace.

    Args:
        kernel: Keep the kernels whose name matches this regular expression.
        dispatch: Keep these dispatches, as in 3, [1, 4] or "1,4-6".
        se: Keep these shader engines.
        wave: Keep these instruction-traced waves.
        time: Keep these cycles of each stream, as in "20000-50000" or "20000-".
        code: Look for code objects in these files or folders.
        load: Place code objects, as in "kernel.hsaco@0x7f0000000000".
        source_dir: Look for source files under these folders.
        jobs: Decode this many streams at once.
    """
    narrowing = {"kernel": kernel, "dispatch": dispatch, "se": se, "wave": wave, "time": time}
    return Trace(Capture(paths, {**narrowing, "code": code, "load": load, "source_dir": source_dir, "jobs": jobs}))


def demo(*, tuned: bool = False) -> Trace:
    """Opens a synthetic trace of a tiled GEMM: the kernel is real, but its timings come from a model.

    With tuned, the kernel loads each tile a step ahead.
    """
    scratch = Scratch()
    folder = scratch.path / ("demo-tuned" if tuned else "demo")
    run_for_json(["demo", *flags({"output": folder, "tuned": tuned})])
    return Trace(Capture([folder], {}, scratch))


class Trace:
    """A trace, from open() or demo(). Keyword arguments are the flags of the command of the same name."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._tables: dict[str, pa.Table] = {}
        self._warned: set[tuple[str, str, str]] = set()
        self._summary = _result("summary", {}, [capture], self._run("summary", {}).json, {})

    def __repr__(self) -> str:
        counts = f"{self._summary['waves']:,} waves, {self._summary['instructions']:,} instructions"
        return printable(f"<attkit.Trace of {', '.join(self._capture.paths)}: {counts}>")

    @property
    def paths(self) -> list[Path]:
        """The files or folders that were opened."""
        return [Path(path) for path in self._capture.paths]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What is missing from the trace, or assumed about it."""
        return list(self._summary["diagnostics"])

    def table(self, name: str) -> pa.Table:
        """Returns a table of records, such as "instructions", "code" or "waves", mapped into memory."""
        return self.tables(name)[0]

    def tables(self, *names: str) -> tuple[pa.Table, ...]:
        """Returns several tables from one pass over the trace. Each is exported once, under TMPDIR."""
        need_pyarrow()
        if unfit := [name for name in names if not name.isidentifier()]:
            raise UsageError(f"{unfit[0]!r} is not the name of one table")
        if missing := [name for name in dict.fromkeys(names) if name not in self._tables]:
            with scratch_folder() as folder:
                self._run("export", {"output": folder, "tables": missing})
                for file in folder.glob("*.arrow"):
                    self._tables.setdefault(file.stem, map_table(file))
        return tuple(self._tables[name] for name in names)

    def export(self, output: StrPath, *, format: str = "arrow", **options: object) -> Path:
        """Writes files for other tools, as in export("dataset", format="parquet"). It returns output, made absolute."""
        path = Path(absolute(output))
        self._run("export", {**options, "format": format, "output": path})
        return path

    def report(
        self,
        *others: Trace | StrPath,
        output: StrPath | None = None,
        source: bool = True,
        detail_size: float | None = None,
        height: int = 800,
    ) -> Report:
        """Returns the HTML report, and saves it if there is an output. Other traces are compared with this one.

        The page holds the kernels' instructions and, unless source is false, their source text.
        So does a notebook that shows it.
        """
        with scratch_folder() as folder:
            file = folder / "report.html" if output is None else Path(absolute(output))
            options = {"output": file, "diff": bool(others), "no_source": not source, "detail_size": detail_size}
            self._run("report", options, self._with(others))
            return Report(file.read_bytes().decode(), height)

    def summary(self) -> Result:
        """Each dispatch's kernels, with their time, bound and findings."""
        return self._summary

    def explain(self, *, full: bool = False, top: int | None = None) -> Result:
        """What limits each kernel, how far it is from the peak, and what to change."""
        return self._analyse("explain", {"full": full, "top": top})

    def hotspots(self, *, by: str | None = None, sort: str | None = None, top: int | None = None) -> Result:
        """Instructions by their cost, or their sums by "block", "line", "opcode", "class" and others."""
        return self._analyse("hotspots", {"by": by, "sort": sort, "top": top})

    def annotate(self, *, all: bool = False, top: int | None = None) -> Result:
        """The code with its costs, source lines, loops, bank conflicts and live registers."""
        return self._analyse("annotate", {"all": all, "top": top})

    def loops(self, *, top: int | None = None) -> Result:
        """The loops, the cost of an iteration, and how busy the matrix unit is."""
        return self._analyse("loops", {"top": top})

    def waits(self, *, top: int | None = None) -> Result:
        """Which memory instruction each wait is for, and who holds up each barrier."""
        return self._analyse("waits", {"top": top})

    def memory(self, *, workgroup: Sequence[int] | None = None, top: int | None = None) -> Result:
        """Each LDS instruction's bank conflicts, and how well each global access coalesces."""
        return self._analyse("memory", {"workgroup": workgroup, "top": top})

    def registers(self, *, top: int | None = None) -> Result:
        """Where the most registers are live, what they hold, and what one more wave would take."""
        return self._analyse("registers", {"top": top})

    def occupancy(self, *, points: int | None = None, units: bool = False, top: int | None = None) -> Result:
        """Resident waves over time, what limits them, and the ramp and tail."""
        return self._analyse("occupancy", {"points": points, "units": units, "top": top})

    def waves(self, *, top: int | None = None) -> Result:
        """How long waves live, and where the slowest lose their time."""
        return self._analyse("waves", {"top": top})

    def counters(
        self, *, names: Sequence[str] | None = None, points: int | None = None, top: int | None = None
    ) -> Result:
        """The performance counters that were sampled into the trace."""
        return self._analyse("counters", {"names": names, "points": points, "top": top})

    def markers(self, *, top: int | None = None) -> Result:
        """The time in the regions that a kernel marks with s_ttracedata."""
        return self._analyse("markers", {"top": top})

    def timeline(
        self,
        *,
        wave: int | None = None,
        loop: int | None = None,
        iteration: int | None = None,
        time: str | None = None,
        top: int | None = None,
    ) -> Result:
        """One iteration of one wave, cycle by cycle, or else its cycles in time. loop is an address in the loop."""
        address = None if loop is None else hex(loop)
        options = {"wave": wave, "loop": address, "iteration": iteration, "time": time, "top": top}
        return self._analyse("timeline", options)

    def diff(
        self,
        after: Trace | StrPath,
        *,
        fail_above: str | None = None,
        gate_on: str | None = None,
        renamed: bool = False,
        top: int | None = None,
    ) -> Result:
        """Compares a later trace with this one.

        With fail_above, as in "5%", it raises GateError if a kernel is slower by more, or cannot be judged.
        """
        options = {"fail_above": fail_above, "gate_on": gate_on, "renamed": renamed, "top": top}
        result, status = self._analyse_all("diff", options, self._with([after]))
        if (gate := result["gate"]) and gate["failed"]:
            reasons = [f"{kernel} is slower by more than {100 * gate['fail_above']:g}%" for kernel in gate["kernels"]]
            reasons += [f"cannot judge {u['kernel'] or 'the traces'}: {u['reason']}" for u in gate["unjudged"]]
            error = GateError(printable("\n".join(reasons)))
            error.status, error.result = status, result
            raise error
        return result

    def compare(self, *others: Trace | StrPath, by_rank: bool = False, top: int | None = None) -> Result:
        """Ranks this and other variants of a kernel by their time.

        With no others, or by_rank, the traces are the ranks of one job, and it finds each kernel's slowest.
        """
        return self._analyse_all("compare", {"by_rank": by_rank or not others, "top": top}, self._with(others))[0]

    def _with(self, others: Iterable[Trace | StrPath]) -> list[Capture]:
        options = self._capture.options
        return [self._capture, *(o._capture if isinstance(o, Trace) else Capture([o], options) for o in others)]

    def _analyse(self, command: str, options: Mapping[str, object]) -> Result:
        return self._analyse_all(command, options, [self._capture])[0]

    def _analyse_all(self, command: str, options: Mapping[str, object], captures: list[Capture]) -> tuple[Result, int]:
        with scratch_folder() as folder:
            outcome = self._run(command, {**options, "output": folder}, captures)
            tables = {file.stem.removeprefix(f"{command}_"): file.read_bytes() for file in folder.glob("*.arrow")}
        return _result(command, options, captures, outcome.json, tables), outcome.status

    def _run(self, command: str, options: Mapping[str, object], captures: Sequence[Capture] = ()) -> Outcome:
        outcome = run_for_json(arguments(command, options, captures or [self._capture]))
        # Lost data is reported with every result, and the rest once.
        keyed = [((d["kind"], d["path"], d["message"]), d) for d in outcome.json["diagnostics"] or ()]
        warn(d for key, d in keyed if d["severity"] == "error" or key not in self._warned)
        self._warned.update(key for key, _ in keyed)
        return outcome


def _result(
    command: str, options: Mapping[str, object], captures: list[Capture], json: dict[str, Any], tables: dict[str, bytes]
) -> Result:
    # Unlike a closure, this can be pickled, and keeps no trace's tables mapped.
    return Result(json, tables, functools.partial(_text, command, options, captures))


def _text(command: str, options: Mapping[str, object], captures: list[Capture]) -> str:
    return run_for_text(arguments(command, options, captures))
