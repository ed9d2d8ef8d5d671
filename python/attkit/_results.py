"""What analyses and the report return."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ._files import parse_table
from ._problems import Error, UsageError

if TYPE_CHECKING:
    import pyarrow as pa


class Result(Mapping[str, Any]):
    """The result of an analysis: a mapping of the fields of its JSON, which prints as it does on a terminal."""

    def __init__(self, json: dict[str, Any], tables: Mapping[str, bytes], describe: Callable[[], str]) -> None:
        self.json = json
        """What `attdecode --json` printed."""
        self._tables = tables
        self._describe = describe
        self._text: str | None = None

    def __getitem__(self, field: str) -> Any:
        return self.json[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __len__(self) -> int:
        return len(self.json)

    @property
    def table_names(self) -> list[str]:
        """The names that table() takes."""
        return sorted(self._tables)

    def table(self, name: str) -> pa.Table:
        """Returns a list of the result as a table. A list within a row is named as in "kernels_findings"."""
        if name not in self._tables:
            raise UsageError(f"this result has no table {name!r}; it has {', '.join(self.table_names) or 'none'}")
        return parse_table(self._tables[name])

    @property
    def text(self) -> str:
        """The result as a terminal shows it. The first use runs the analysis once more."""
        if self._text is None:
            self._text = self._describe()
        return self._text

    def __repr__(self) -> str:
        try:
            return self.text
        except Error as error:
            return f"<attkit.Result with {', '.join(self)}; no text: {error}>"


class Report:
    """The HTML report. Jupyter shows it inline."""

    def __init__(self, page: str, height: int) -> None:
        self.html = page
        """The whole page, which needs no other file."""
        self.height = height
        """Its height in a notebook, in pixels."""

    def _repr_html_(self) -> str:
        # The sandbox gives the page an origin of its own, away from the notebook and its server.
        return (
            f'<iframe title="attkit report" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}"'
            f' style="width: 100%; height: {self.height:d}px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<attkit.Report of {len(self.html):,} characters>"
