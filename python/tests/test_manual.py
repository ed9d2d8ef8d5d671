"""The notebook and the Python in the manual run, and find what is in the demo."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

import attkit

ROOT = Path(__file__).parents[2]


def run_notebook(folder: Path) -> tuple[str, int]:
    """Returns the text of the notebook's outputs, and the number of its plots."""
    notebook = nbformat.read(ROOT / "examples/notebook/explore.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(folder))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    texts = [output.get("text", "") for output in outputs] + [data.get("text/plain", "") for data in shown]
    assert shown[-1]["text/html"].startswith("<iframe")
    return "\n".join(texts), sum("image/png" in data for data in shown)


def test_notebook_on_the_demo(demo: attkit.Trace, tmp_path: Path) -> None:
    text, plots = run_notebook(tmp_path)
    assert plots == 3
    assert demo.explain().text.partition("Findings")[0] in text
    assert re.search(r"0x1900 +s_waitcnt vmcnt\(3\)", text)
    # Each traced wave multiplies 64 × 64 × 32 tiles 32 times.
    assert re.search(rf"matrix +\d+ +{demo.summary()['detailed_waves'] * 32 * 2 * 64 * 64 * 32} ", text)
    assert "Verdict    faster" in text
    assert "Warning" not in text


def test_notebook_on_a_capture_without_code(capture: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    [code] = capture.glob("*.out")
    code.unlink()
    monkeypatch.setenv("ATT_CAPTURE", str(capture))
    text, _ = run_notebook(capture.parent)
    assert "TraceWarning" in text
    assert "No loop was found" in text


def test_python_in_the_manual(
    capture: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(capture.parent)
    page = (ROOT / "docs/notebooks.md").read_text(encoding="utf-8")
    names: dict[str, object] = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
        printed = capsys.readouterr().out
        if re.search("pandas|polars|duckdb", block):
            assert "s_waitcnt vmcnt(3)" in printed, block
    assert {"pl", "duckdb"} <= names.keys()
