"""These tests need an installed wheel: `go test ./internal/release` builds one and runs them."""

import shutil
import tempfile
from pathlib import Path

import pytest

import attkit


@pytest.fixture(scope="session")
def demo() -> attkit.Trace:
    return attkit.demo()


@pytest.fixture(scope="session")
def tuned() -> attkit.Trace:
    return attkit.demo(tuned=True)


@pytest.fixture
def capture(demo: attkit.Trace, tmp_path: Path) -> Path:
    """A copy of the demo that a test may change."""
    return Path(shutil.copytree(demo.paths[0], tmp_path / "capture"))


@pytest.fixture
def damaged(capture: Path) -> Path:
    """The demo with its streams cut in half."""
    for stream in capture.glob("*.att"):
        content = stream.read_bytes()
        stream.write_bytes(content[: len(content) // 2])
    return capture


@pytest.fixture
def temporary(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The folder that holds every temporary file, of Python and of attdecode."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
