"""Runs the manual's query with the manual's program for one engine, and prints the rows as JSON.

Usage: query_dataset.py PAGE ENGINE, in the folder that holds "dataset".
"""

import json
import re
import sys
from pathlib import Path
from typing import Any


def block(page: str, language: str) -> str:
    """Returns the first block of code in a language."""
    found = re.search(f"```{language}\n(.*?)```", page, re.DOTALL)
    assert found, f"the page has no {language}"
    return found[1]


def main(path: str, engine: str) -> None:
    page = Path(path).read_text(encoding="utf-8")
    names: dict[str, Any] = {"query": block(page, "sql")}
    exec(block(page[page.index(f"### {engine}\n") :], "python"), names)
    json.dump([list(row) for row in names["rows"]], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
