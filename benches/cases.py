"""The races: what fastload and each peer are asked to do, and the table that all of them must give."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import polars as pl
import pyarrow as pa
from datasets import Dataset, cached, payments_dataset, payments_frame, write_payments
from peers import arrow_schema, polars_schema, read_duckdb, read_polars, read_pyarrow

ROWS = 2_500_000
Reader = Callable[[], Any]


@dataclass
class Case:
    dataset: Dataset
    peers: dict[str, Reader]
    expected: Reader
    spec: dict[str, Any] = field(default_factory=dict)
    # The same rows, cleanly written.
    clean: Dataset | None = None


def plain(dataset: Dataset, multiline: bool = False) -> Case:
    peers: dict[str, Reader] = {
        "Polars": partial(read_polars, dataset),
        "PyArrow": partial(read_pyarrow, dataset, multiline),
        "DuckDB": partial(read_duckdb, dataset),
    }
    return Case(dataset, peers, peers["PyArrow"])


def variant(name: str, write: Callable[[Path], object], **file: Any) -> Case:
    """The payments file, written another way."""
    clean = payments_dataset(ROWS)
    case = plain(replace(clean, path=cached(f"payments-{ROWS}-{name}", write), file=clean.file | file))
    return replace(case, expected=partial(read_pyarrow, clean), clean=clean)


def us_dates() -> Case:
    formats = {"date_format": "%-m/%-d/%Y", "datetime_format": "%-m/%-d/%Y %H:%M:%S"}
    case = variant("us.txt", lambda path: write_payments(payments_frame(ROWS), path, **formats))
    date, stamp, dataset = "%m/%d/%Y", "%m/%d/%Y %H:%M:%S", case.dataset
    case.peers = {
        "Polars": lambda: read_polars(dataset, ("paid_on", "created_at")).with_columns(
            pl.col("paid_on").str.to_date(date), pl.col("created_at").str.to_datetime(stamp)
        ),
        "PyArrow": lambda: read_pyarrow(dataset, types={"paid_on": pa.timestamp("s")}, timestamp_parsers=[stamp, date]),
        "DuckDB": partial(read_duckdb, dataset, date_format=date, timestamp_format=stamp),
    }
    return case


def thousands() -> Case:
    def write(path: Path) -> None:
        frame = payments_frame(ROWS)
        write_payments(frame.with_columns(amount=pl.Series([f"{amount:,}" for amount in frame["amount"]])), path)

    case = variant("thousands.txt", write)
    amount = pl.col("amount").str.replace_all(",", "", literal=True).cast(pl.Decimal(12, 2))
    case.peers["Polars"] = lambda: read_polars(case.dataset, ("amount",)).with_columns(amount)
    case.peers["DuckDB"] = partial(read_duckdb, case.dataset, thousands=",")
    return case


def encoded(encoding: str, duckdb_name: str) -> Case:
    def write(path: Path) -> None:
        path.write_bytes(payments_dataset(ROWS).path.read_bytes().decode().encode(encoding))

    case = variant(f"{encoding}.txt", write, encoding=encoding)
    case.peers["DuckDB"] = partial(read_duckdb, case.dataset, encoding=duckdb_name)
    return case


def one_in_a_hundred(column: str, text: str) -> tuple[pl.Expr, Callable[[], pl.DataFrame]]:
    chosen = pl.col("account") % 100 == 0
    changed = pl.when(chosen).then(pl.lit(text)).otherwise(pl.col(column).cast(pl.String)).alias(column)
    return chosen, lambda: payments_frame(ROWS).with_columns(changed)


def invalid_rows() -> Case:
    chosen, frame = one_in_a_hundred("amount", "unknown")
    case = variant("invalid.txt", lambda path: write_payments(frame(), path))
    case.spec = {"max_invalid_rows": ROWS}
    case.expected = lambda: payments_frame(ROWS).filter(~chosen)
    case.peers["Polars"] = lambda: read_polars(case.dataset, ignore_errors=True).drop_nulls("amount")
    case.peers["DuckDB"] = partial(read_duckdb, case.dataset, ignore_errors=True)
    return case


def stray_quotes() -> Case:
    _, frame = one_in_a_hundred("payee", 'Nails 5" and up')
    return replace(variant("stray.txt", lambda path: write_payments(frame(), path)), expected=frame)


def long_delimiter() -> Case:
    clean = payments_dataset(ROWS).path
    case = variant("long.txt", lambda path: path.write_bytes(clean.read_bytes().replace(b"|", b"|~|")), delimiter="|~|")
    return replace(case, peers={"DuckDB": case.peers["DuckDB"]})


def gzipped() -> Case:
    return variant(
        "packed.txt.gz", lambda path: path.write_bytes(gzip.compress(payments_dataset(ROWS).path.read_bytes(), 6))
    )


def fixed_width() -> Case:
    widths = dict(zip(datasets.PAYMENTS_COLUMNS, [8, 8, 24, 12, 9, 11, 6, 11, 20, 22], strict=True))
    starts = {name: sum(list(widths.values())[:index]) for index, name in enumerate(widths)}

    def write(path: Path) -> None:
        frame = payments_frame(ROWS).with_columns(pl.col("created_at").dt.to_string("%Y-%m-%d %H:%M:%S"))
        padded = (pl.col(name).cast(pl.String).fill_null("").str.pad_end(width) for name, width in widths.items())
        frame.select(pl.concat_str(padded)).write_csv(path, include_header=False, quote_style="never")

    def polars() -> pl.DataFrame:
        def column(name: str, kind: pl.DataType) -> pl.Expr:
            text = pl.col("line").str.slice(starts[name], widths[name]).str.strip_chars().replace("", None)
            return (text.str.strptime(kind) if isinstance(kind, pl.Date | pl.Datetime) else text.cast(kind)).alias(name)

        lines = pl.scan_csv(case.dataset.path, has_header=False, separator="\x01", schema={"line": pl.String})
        return lines.select(column(*entry) for entry in polars_schema(case.dataset).items()).collect(engine="streaming")

    case = variant("fixed.txt", write)
    case.dataset = replace(case.dataset, file={"format": "fixed_width", "header": False})
    case.spec = {"rules": {name: {"start": start + 1, "end": start + widths[name]} for name, start in starts.items()}}
    case.peers = {"Polars": polars}
    return case


def checked(spec: dict[str, Any], is_valid: pl.Expr, shuffled: bool = False) -> Case:
    """Rules that every row passes, against Polars filtering by the same."""
    dataset = payments_dataset(ROWS)
    if shuffled:
        mixed = cached(
            f"payments-{ROWS}-mixed.txt",
            lambda path: write_payments(payments_frame(ROWS).sample(fraction=1, shuffle=True, seed=5), path),
        )
        dataset = replace(dataset, path=mixed)
    return Case(
        dataset, {"Polars": lambda: read_polars(dataset).filter(is_valid)}, partial(read_pyarrow, dataset), spec
    )


def as_table(result: Any, dataset: Dataset) -> pa.Table:
    table = result.to_arrow() if isinstance(result, pl.DataFrame) else result
    return table.cast(arrow_schema(dataset))


PATTERN = "[A-Z]{3}-[0-9]{7}"
CASES: dict[str, Callable[[], Case]] = {
    "lineitem": lambda: plain(datasets.lineitem()),
    "flights": lambda: plain(datasets.flights()),
    "payments": lambda: plain(payments_dataset(ROWS)),
    "quoted text": lambda: plain(datasets.quoted(), multiline=True),
    "240 sparse columns": lambda: plain(datasets.sparse()),
    "1 MB of payments": lambda: plain(payments_dataset(10_000)),
    "short floats": lambda: plain(datasets.floats(2, 2_500_000)),
    "17-digit floats": lambda: plain(datasets.floats(None, 1_000_000)),
    "US dates": us_dates,
    "thousands marks": thousands,
    "UTF-16": lambda: encoded("utf-16", "utf-16"),
    "windows-1252": lambda: encoded("windows-1252", "latin-1"),
    "1% invalid rows": invalid_rows,
    "1% stray quotes": stray_quotes,
    "a delimiter of 3 bytes": long_delimiter,
    "gzip": gzipped,
    "fixed width": fixed_width,
    "pattern": lambda: checked(
        {"rules": {"reference": {"pattern": PATTERN}}}, pl.col("reference").str.contains(f"^{PATTERN}$")
    ),
    "values": lambda: checked(
        {"rules": {"status": {"values": datasets.STATUSES}}}, pl.col("status").is_in(datasets.STATUSES)
    ),
    "min and max": lambda: checked(
        {"rules": {"amount": {"min": -1_000_000, "max": 1_000_000}}}, pl.col("amount").is_between(-1_000_000, 1_000_000)
    ),
    "key, rising": lambda: checked({"key": ["payment_id"]}, pl.col("payment_id").is_first_distinct()),
    "key, shuffled": lambda: checked({"key": ["payment_id"]}, pl.col("payment_id").is_first_distinct(), shuffled=True),
    "key of two columns": lambda: checked(
        {"key": ["reference", "payment_id"]}, pl.struct("reference", "payment_id").is_first_distinct()
    ),
}
