import os
import shutil
import signal
import subprocess
import sys
import threading
import warnings
from importlib import metadata
from pathlib import Path

import pytest

import attkit
from attkit import _program


def test_program_is_found_off_the_path() -> None:
    assert shutil.which("attdecode") is None
    assert attkit.executable() == Path(sys.prefix, "bin", "attdecode").resolve()


@pytest.mark.parametrize("scheme", ["--target", "--prefix"])
def test_program_is_found_wherever_pip_put_it(scheme: str, tmp_path: Path) -> None:
    [wheel] = Path(sys.prefix).parent.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-compile", "--ignore-installed"]
    subprocess.run([*pip, scheme, tmp_path, wheel], check=True)
    [marker] = tmp_path.rglob("py.typed")
    script = "import attkit; print(attkit.executable())"
    found = subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": marker.parents[1]}, text=True)
    assert Path(found.strip()) == (tmp_path / "bin" / "attdecode").resolve()


def test_wheel_requires_nothing_but_for_its_extras() -> None:
    assert all("extra ==" in requirement for requirement in metadata.requires("attkit") or [""])


@pytest.mark.parametrize(
    "name", ["two words", "-rf", "--json", "-", "help", "трасса 跟踪", "a,b=c@1", "[*]$HOME", "\udcff"]
)
@pytest.mark.filterwarnings("ignore::attkit.TraceNote")
def test_odd_paths(name: str, capture: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    [code] = capture.glob("*.out")
    code.rename(capture.with_name(f"{name}.hsaco"))
    capture.rename(capture.with_name(name))
    monkeypatch.chdir(capture.parent)
    trace = attkit.open(name, code=Path(f"{name}.hsaco"), source_dir=[name])
    exported = trace.export(f"{name} tables")
    assert (exported / "waves.arrow").exists()
    assert exported == capture.with_name(f"{name} tables")
    monkeypatch.chdir("/")
    assert "s_endpgm" in trace.table("code")["text"].to_pylist()


def test_failures_carry_the_programs_message(demo: attkit.Trace, tmp_path: Path, temporary: Path) -> None:
    with pytest.raises(attkit.Error, match=r"absent\\x1b.*no such file") as caught:
        attkit.open(tmp_path / "absent\x1b")
    assert (type(caught.value), caught.value.status) == (attkit.Error, 1)
    with pytest.raises(attkit.UsageError, match='^--by "colour" is none of') as caught:
        demo.hotspots(by="colour")
    assert caught.value.status == 2
    with pytest.raises(attkit.UsageError, match="no input given"):
        attkit.open()
    with pytest.raises(attkit.UsageError, match="a path is empty"):
        attkit.open("")
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo out of memory >&2; exit 2", "status 2\nout of memory"), ("kill -9 $$", "stopped by signal 9")],
)
def test_a_crash_is_no_usage_error(script: str, message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    program = tmp_path / "attdecode"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setattr(_program, "executable", lambda: program)
    with pytest.raises(attkit.Error, match=message) as caught:
        attkit.open(tmp_path)
    assert type(caught.value) is attkit.Error


def test_damaged_input_warns_and_keeps_its_good_data(demo: attkit.Trace, damaged: Path) -> None:
    with pytest.warns(attkit.DataLossWarning, match=r"\.att: .*\(and \d more of the kind \w+\)") as caught:
        trace = attkit.open(damaged)
    assert {warning.filename for warning in caught} == {__file__}
    reported = [d for w in caught if isinstance(w.message, attkit.DiagnosticWarning) for d in w.message.diagnostics]
    assert sorted(reported, key=str) == sorted(trace.diagnostics, key=str)
    with pytest.warns(attkit.DataLossWarning):
        assert 0 < trace.table("instructions").num_rows < demo.summary()["instructions"]


def test_a_lesser_diagnostic_warns_once(capture: Path) -> None:
    [code] = capture.glob("*.out")
    code.unlink()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        trace = attkit.open(capture)
        at_open = len(caught)
        trace.waves()
    assert attkit.TraceWarning in [warning.category for warning in caught]
    assert len(caught) == at_open


def test_interrupt_stops_the_program(tmp_path: Path, temporary: Path) -> None:
    pipe = tmp_path / "endless.att"
    os.mkfifo(pipe)
    writers = []

    def interrupt() -> None:
        writers.append(os.open(pipe, os.O_WRONLY))
        os.write(writers[0], bytes(1 << 20))  # returns once the program is copying it
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        attkit.open(pipe)
    signal.signal(signal.SIGINT, previous)
    with pytest.raises(BrokenPipeError):
        os.write(writers[0], b"nobody reads this")
    os.close(writers[0])
    assert list(temporary.iterdir()) == []
