import json
import pickle
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest

import attkit


def attdecode(*arguments: object) -> str:
    return subprocess.check_output([attkit.executable(), *map(str, arguments)], encoding="utf-8")


def test_every_analysis_is_a_method_with_its_flags() -> None:
    commands = set(re.findall(r"^  ([a-z]+)  ", attdecode("help"), re.MULTILINE))
    assert "explain" in commands
    given_to_open = attkit.open.__kwdefaults__ or {}
    for command in commands - {"completion", "help", "demo", "disasm", "tokens", "export", "report", "summary"}:
        own = attdecode(command, "--help").partition("\nFlags:")[2].partition("Global Flags:")[0]
        flags = {flag.replace("-", "_") for flag in re.findall(r"^ +(?:-\w, )?--([\w-]+)", own, re.MULTILINE)}
        assert flags - {"help", "output", *given_to_open} <= set(getattr(attkit.Trace, command).__kwdefaults__), command


@pytest.mark.parametrize(
    ("command", "options", "flags"),
    [
        ("summary", {}, ""),
        ("explain", {"full": True, "top": 1}, "--full --top 1"),
        ("hotspots", {"by": "line", "sort": "stall", "top": 3}, "--by line --sort stall --top 3"),
        ("annotate", {"all": True, "top": 0}, "--all --top 0"),
        ("loops", {}, ""),
        ("waits", {"top": 1}, "--top 1"),
        ("memory", {"workgroup": (256, 1, 1)}, "--workgroup 256,1,1"),
        ("registers", {}, ""),
        ("occupancy", {"points": 4, "units": True}, "--points 4 --units"),
        ("waves", {}, ""),
        ("counters", {"names": ["A", "B"], "points": 4}, "--names A,B --points 4"),
        ("markers", {}, ""),
        ("timeline", {"wave": 3, "loop": 0x1900, "iteration": 2}, "--wave 3 --loop 0x1900 --iteration 2"),
        ("timeline", {"wave": 0, "time": "5000-9000"}, "--wave 0 --time 5000-9000"),
    ],
)
def test_results_are_the_programs(demo: attkit.Trace, command: str, options: dict[str, Any], flags: str) -> None:
    result = getattr(demo, command)(**options)
    line = [command, *flags.split(), demo.paths[0]]
    assert dict(result) == result.json == json.loads(attdecode(*line, "--json"))
    assert f"{result}\n" == attdecode(*line)


def test_tables_of_a_result(demo: attkit.Trace) -> None:
    result = demo.explain()
    findings = result.table("kernels_findings")["kind"].to_pylist()
    assert findings == [finding["kind"] for finding in result["kernels"][0]["findings"]]
    assert findings[0] == "late_prefetch"
    assert demo.loops().table("loops")["trips_mean"].to_pylist() == [32]
    with pytest.raises(attkit.UsageError, match="no table 'findings'; it has .*kernels_findings"):
        result.table("findings")


def test_a_result_can_come_back_from_a_worker_process(demo: attkit.Trace) -> None:
    result = demo.loops()
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.json, copy.text, copy.table("loops")) == (result.json, result.text, result.table("loops"))


def test_diff_and_compare(demo: attkit.Trace, tuned: attkit.Trace) -> None:
    assert demo.diff(tuned, fail_above="5%")["verdict"] == "faster"
    assert tuned.diff(demo.paths[0])["verdict"] == "slower"
    ranked = demo.compare(tuned).table("variants")["name"].to_pylist()
    assert ranked == [str(tuned.paths[0]), str(demo.paths[0])]


def test_compare_finds_the_slowest_rank(demo: attkit.Trace, tuned: attkit.Trace, tmp_path: Path) -> None:
    ranks = [shutil.copytree(t.paths[0], tmp_path / f"rank{i}") for i, t in enumerate([tuned, demo, tuned])]
    first, *others = ranks
    whole, by_paths = attkit.open(tmp_path), attkit.open(*ranks)
    for skew in [whole.compare(), by_paths.compare(), attkit.open(first).compare(*others, by_rank=True)]:
        assert Path(skew["kernels"][0]["slowest"]["process"]).parent == ranks[1]
        assert skew.table("kernels_ranks").num_rows == 3


def test_a_path_is_narrowed_like_the_trace_that_it_is_compared_with(demo: attkit.Trace) -> None:
    one_engine = attkit.open(demo.paths[0], se=0)
    waves = one_engine.diff(demo.paths[0])["kernels"][0]["dispatch_waves"]
    assert waves["before"] == waves["after"] == one_engine.summary()["waves"] < demo.summary()["waves"]
    with pytest.raises(attkit.UsageError, match="different values of se"):
        one_engine.diff(demo)


def test_several_paths_are_not_taken_for_variants(demo: attkit.Trace, tuned: attkit.Trace) -> None:
    with pytest.raises(attkit.UsageError, match="several paths"):
        attkit.open(*demo.paths[0].glob("*.att")).compare(tuned)


def test_gate_raises_for_a_slower_kernel(demo: attkit.Trace, tuned: attkit.Trace) -> None:
    with pytest.raises(attkit.GateError, match="^synthetic_tiled_gemm is slower by more than 5%$") as caught:
        tuned.diff(demo, fail_above="5%")
    assert (caught.value.status, caught.value.result["verdict"]) == (4, "slower")


def test_gate_raises_for_lost_data(demo: attkit.Trace, damaged: Path) -> None:
    with pytest.warns(attkit.DataLossWarning), pytest.raises(attkit.GateError, match="cannot judge") as caught:
        demo.diff(damaged, fail_above="5%")
    assert caught.value.status == 3


@pytest.mark.filterwarnings("ignore::attkit.DiagnosticWarning")
def test_gate_raises_for_what_it_cannot_judge(demo: attkit.Trace, capture: Path) -> None:
    max(capture.glob("*.att")).unlink()
    for manifest in capture.glob("*.json"):
        manifest.unlink()
    with pytest.raises(attkit.GateError, match="cannot judge") as caught:
        demo.diff(capture, fail_above="5%")
    assert caught.value.status == 5


def test_report_stays_inside_its_frame(capture: Path) -> None:
    report = attkit.open(capture.rename(capture.with_name("\"'><img src=x>&amp;"))).report(height=500)
    tags: list[tuple[str, dict[str, Any]]] = []

    class Tags(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[Any]) -> None:
            tags.append((tag, dict(attrs)))

    Tags().feed(report._repr_html_())
    [(tag, frame)] = tags
    assert (tag, frame["sandbox"], frame["srcdoc"]) == ("iframe", "allow-scripts", report.html)
    assert "height: 500px" in frame["style"]
    assert "<img src=x>" not in report.html


def test_report_is_the_programs(demo: attkit.Trace, tuned: attkit.Trace, tmp_path: Path) -> None:
    report = demo.report(tuned, output=tmp_path / "change.html", source=False, detail_size=0.1)
    page = attdecode("report", "-o", "-", "--no-source", "--detail-size", 0.1, "--diff", *demo.paths, *tuned.paths)
    assert report.html == page == (tmp_path / "change.html").read_text(encoding="utf-8")
