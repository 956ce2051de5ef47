"""Loads big, dirty delimited files into databases: fast, validated, all or nothing.

A spec is a path, a stored spec's key, a dict or a `Spec`. A source is a path, a glob, a URL, bytes, a binary file
object, anything with `__arrow_c_stream__`, or a list of those.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import (
    OneSource,
    OnProgress,
    Options,
    Source,
    SpecLike,
    callback,
    native_source,
    native_spec,
    request,
    watching,
)
from ._errors import DataError, Error, SourceError, SpecError, TargetError
from ._report import Problem, Progress, Report, RowError, announce, log
from ._rows import Rows
from ._spec import Spec, to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__ = _native.VERSION
__all__ = [
    "DataError",
    "Error",
    "Options",
    "Problem",
    "Progress",
    "Report",
    "RowError",
    "Rows",
    "SourceError",
    "Spec",
    "SpecError",
    "TargetError",
    "check",
    "count",
    "history",
    "load",
    "load_all",
    "read",
    "scan",
]


def load(spec: SpecLike, source: Source = None, *, progress: OnProgress = None, **options: Unpack[Options]) -> Report:
    """Load a source into a table, all or nothing. With no source, load the spec's `path`."""
    with watching(progress) as on_progress:
        report = _native.load(request(spec, source, options), on_progress)
    return announce(json.loads(report))


def load_all(
    loads: Iterable[tuple[SpecLike, Source] | tuple[SpecLike, Source, Options]],
    *,
    progress: OnProgress = None,
    **options: Unpack[Options],
) -> list[Report]:
    """Run `(spec, source)` or `(spec, source, options)` loads in order, and commit all or none."""
    requests = [request(spec, source, {**options, **dict(*own)}) for spec, source, *own in loads]
    with watching(progress) as on_progress:
        reports = _native.load_all(requests, on_progress)
    return [announce(report) for report in json.loads(reports)]


def check(spec: SpecLike, source: Source = None, *, progress: OnProgress = None, **options: Unpack[Options]) -> Report:
    """Validate all of a source and write nothing. Raise `DataError` if a load would."""
    with watching(progress) as on_progress:
        report = _native.check(request(spec, source, options), on_progress)
    return announce(json.loads(report))


def read(spec: SpecLike, source: Source = None, *, progress: OnProgress = None, **options: Unpack[Options]) -> Rows:
    """Read a source's valid rows as an Arrow stream: `pyarrow.table(fastload.read(spec, path))`."""
    return Rows(_native.read(request(spec, source, options), callback(progress)), progress)


def scan(source: OneSource, *, progress: OnProgress = None, **file: object) -> Spec:
    """Infer a spec from the whole of a source. `str()` of it is commented TOML.

    Keys of `[file]`, such as `encoding` or `sheet`, state what is known of the layout.
    """
    with watching(progress) as on_progress:
        text, warnings = _native.scan(native_source(source), to_json(file), on_progress)
    log(warnings)
    return Spec.from_toml(text)


def count(source: OneSource, spec: SpecLike = None, *, progress: OnProgress = None) -> int:
    """Count a source's data records, not its lines. With no spec, its layout is found."""
    with watching(progress) as on_progress:
        return _native.count(native_source(source), native_spec(spec), on_progress)


def history(**filters: object) -> list[dict[str, Any]]:
    """List past loads, newest first.

    The filters are `to`, `spec`, `table`, `status`, `file`, `days`, `limit`, `sensitivity` and `anomalies`.
    """
    return list(json.loads(_native.history(to_json(filters))))
