"""What `read` returns."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from . import _native
from ._arguments import OnProgress, end_line
from ._report import Report, announce, parse

if TYPE_CHECKING:
    from typing_extensions import Self


class Rows:
    """Valid rows as an Arrow stream, which can be read once. PyArrow, Polars, DuckDB and pandas take it.

    A failure ends the stream with the reading library's own exception. A `with` block turns that into the
    `fastload.Error`.
    """

    def __init__(self, rows: _native.Rows, progress: OnProgress) -> None:
        self._rows = rows
        self._progress = progress

    @property
    def report(self) -> Report:
        """What has been found so far: all of it, once the stream has ended."""
        return parse(json.loads(self._rows.report()))

    def close(self) -> None:
        """Let go of the input, and raise the error that ended the stream, if one did."""
        self._rows.close()

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.stream(self._end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _end(self, report: str) -> None:
        end_line(self._progress)
        announce(json.loads(report))
