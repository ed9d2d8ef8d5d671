import gc
import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pytest

import attkit


def test_every_exported_table_can_be_asked_for(demo: attkit.Trace, tmp_path: Path) -> None:
    files = sorted(demo.export(tmp_path / "tables").glob("*.arrow"))
    assert len(files) > 10
    for file in files:
        assert demo.table(file.stem).equals(pa.ipc.open_file(file).read_all(), check_metadata=True), file.stem
    assert demo.table("instructions").num_rows == demo.summary()["instructions"]


def test_tables_are_mapped_and_cached(capture: Path, temporary: Path) -> None:
    trace = attkit.open(capture)
    allocated = pa.total_allocated_bytes()
    code, instructions, again = trace.tables("code", "instructions", "code")
    assert pa.total_allocated_bytes() - allocated < instructions.nbytes / 100
    assert list(temporary.iterdir()) == []
    shutil.rmtree(capture)
    assert trace.table("code") is code is again
    del trace
    assert max(instructions["stall"].to_pylist()) > 1000


def test_parquet_dataset(demo: attkit.Trace, tmp_path: Path) -> None:
    for rank in [0, 1]:
        dataset = demo.export(tmp_path / "dataset", format="parquet", run="baseline", host="node", rank=rank)
    with pytest.warns(attkit.TraceNote, match="rank=0 was replaced"):
        demo.export(dataset, format="parquet", run="baseline", host="node", rank=0)
    waves = pyarrow.dataset.dataset(dataset / "waves", partitioning="hive").to_table()
    count = demo.table("waves").num_rows
    assert sorted(waves["rank"].to_pylist()) == [0] * count + [1] * count


def test_unknown_table(demo: attkit.Trace) -> None:
    with pytest.raises(attkit.UsageError, match='"instruction" .*instructions'):
        demo.table("instruction")
    for name in ["code,waves", "", "../code"]:
        with pytest.raises(attkit.UsageError):
            demo.table(name)


@pytest.mark.filterwarnings("ignore::attkit.DiagnosticWarning")
def test_options_narrow_every_table_and_analysis(demo: attkit.Trace) -> None:
    trace = attkit.open(demo.paths[0], kernel="gemm", dispatch=[1, 7], se=0, wave=range(2, 5), jobs=1)
    assert sorted(trace.table("waves")["wave"].to_pylist()) == [2, 3, 4]
    assert trace.table("streams")["se"].to_pylist() == [0]
    assert trace.loops()["kernels"][0]["waves"] == 3
    with pytest.raises(attkit.UsageError, match="wave is empty"):
        attkit.open(demo.paths[0], wave=[])


def test_a_new_capture_in_the_same_folder_is_not_mixed_in(capture: Path, tuned: attkit.Trace) -> None:
    trace = attkit.open(capture)
    explained = trace.explain()
    trace.report(output=capture / "report.html")
    trace.table("code")
    shutil.copytree(tuned.paths[0], capture, dirs_exist_ok=True)
    with pytest.raises(attkit.Error, match="has changed since the trace was opened"):
        trace.table("instructions")
    assert "has changed" in repr(explained)


def test_the_demo_goes_with_its_last_user(temporary: Path) -> None:
    result = attkit.demo().loops()
    gc.collect()
    assert "synthetic_tiled_gemm" in result.text
    del result
    assert list(temporary.iterdir()) == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_the_demo_alone() -> None:
    trace = attkit.demo()
    if (child := os.fork()) == 0:
        del trace
        os._exit(0)
    os.waitpid(child, 0)
    assert trace.table("kernels").num_rows == 1


def test_only_tables_need_pyarrow(demo: attkit.Trace, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    loops = demo.loops()
    assert len(loops["loops"]) == 1
    for source in (demo, loops):
        with pytest.raises(ImportError, match="pip install pyarrow"):
            source.table("kernels")
