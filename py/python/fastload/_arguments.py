"""What callers may pass, and the few plain shapes in which the native module takes it."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Protocol, TypedDict, runtime_checkable

from . import _native
from ._report import Progress
from ._spec import Spec, to_json


@runtime_checkable
class ArrowStream(Protocol):
    """A DataFrame, a table or a query's result."""

    def __arrow_c_stream__(self) -> object: ...


@runtime_checkable
class BinaryFile(Protocol):
    """A file object opened in binary mode."""

    def read(self, size: int, /) -> bytes: ...


Path = str | os.PathLike[str]
SpecLike = Path | Mapping[str, Any] | None
OneSource = Path | bytes | bytearray | memoryview | BinaryFile | ArrowStream
Source = OneSource | Sequence[OneSource] | None
OnProgress = bool | Callable[[Progress], object] | None


class Options(TypedDict, total=False):
    """Settings for one call. Each wins over the spec's."""

    to: Path | None
    table: str | None
    mode: Literal["create", "replace", "refill", "append", "append_new", "merge", "sync"] | None
    key: str | Sequence[str] | None
    max_invalid_rows: int | None
    archive_dir: Path | None
    rejects: Path | None
    vars: Mapping[str, str] | None
    force: bool
    mended: bool
    threads: int | None


def request(spec: SpecLike, source: Source, options: Mapping[str, object]) -> "_native._Request":
    if source is None and isinstance(spec, ArrowStream):
        spec, source = None, spec
    sources = source if isinstance(source, list | tuple) else [] if source is None else [source]
    if source is not None and not sources:
        raise ValueError("the list of sources is empty")
    return native_spec(spec), [native_source(one) for one in sources], to_json(options)


def native_spec(spec: SpecLike) -> _native.Spec | str | None:
    match spec:
        case None | str():
            return spec
        case Spec():
            return spec._native
        case Mapping():
            return Spec(spec)._native
        case os.PathLike():
            return Spec.from_path(spec)._native
    raise TypeError(f"a spec is a path, a key, a dict or a Spec, not {type(spec).__name__}")


def native_source(source: object) -> object:
    match source:
        case str() | bytes() | bytearray():
            return source
        case memoryview():
            return source.tobytes()
        case os.PathLike():
            return os.fsdecode(source)
        case ArrowStream():
            return source.__arrow_c_stream__()
        case io.TextIOBase():
            raise TypeError("a file object must be opened in binary mode")
        case BinaryFile():
            name = getattr(source, "name", None)
            return name if name and isinstance(name, str) else "<stream>", source
    raise TypeError(f"a source is a path, bytes, a binary file or an Arrow stream, not {type(source).__name__}")


def callback(progress: OnProgress) -> "_native._OnProgress":
    on_progress = _draw if progress is True else progress
    return (lambda *counts: on_progress(Progress(*counts))) if on_progress else None


def end_line(progress: OnProgress) -> None:
    if progress is True:
        print(file=sys.stderr)


@contextmanager
def watching(progress: OnProgress) -> Iterator["_native._OnProgress"]:
    try:
        yield callback(progress)
    finally:
        end_line(progress)


def _draw(progress: Progress) -> None:
    share = f" ({progress.bytes / progress.total_bytes:.0%})" if progress.total_bytes else ""
    print(f"\r{progress.rows:,} rows, {progress.bytes / 1e6:,.1f} MB{share}", end="", file=sys.stderr, flush=True)
