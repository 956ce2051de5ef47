"""How Polars, PyArrow and DuckDB read a dataset, each given its whole schema and all cores."""

import re
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
from datasets import Dataset

ARROW_TYPES = {
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}


def arrow_schema(dataset: Dataset) -> pa.Schema:
    def arrow_type(kind: str) -> pa.DataType:
        if decimal := re.fullmatch(r"decimal\((\d+),(\d+)\)", kind):
            return pa.decimal128(int(decimal[1]), int(decimal[2]))
        return ARROW_TYPES.get(kind, pa.string())

    return pa.schema([(name, arrow_type(kind)) for name, kind in dataset.columns.items()])


def polars_schema(dataset: Dataset) -> dict[str, pl.DataType]:
    return dict(pl.DataFrame(arrow_schema(dataset).empty_table()).schema)


def read_pyarrow(dataset: Dataset, multiline: bool = False, types: Any = None, **conversion: Any) -> pa.Table:
    schema = arrow_schema(dataset)
    return pyarrow.csv.read_csv(
        dataset.path,
        pyarrow.csv.ReadOptions(encoding=dataset.file.get("encoding", "utf8")),
        pyarrow.csv.ParseOptions(delimiter=dataset.file.get("delimiter", ","), newlines_in_values=multiline),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(schema.names, schema.types, strict=True)) | (types or {}),
            null_values=dataset.file.get("null", [""]),
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            **conversion,
        ),
    )


def read_polars(dataset: Dataset, as_text: tuple[str, ...] = (), **options: Any) -> pl.DataFrame:
    return pl.read_csv(
        dataset.path,
        schema=polars_schema(dataset) | dict.fromkeys(as_text, pl.String()),
        separator=dataset.file.get("delimiter", ","),
        null_values=[text for text in dataset.file.get("null", []) if text] or None,
        encoding=dataset.file.get("encoding", "utf8"),
        **options,
    )


DUCKDB = duckdb.connect(config={"autoinstall_known_extensions": False})


def read_duckdb(dataset: Dataset, **options: Any) -> pa.Table:
    return DUCKDB.read_csv(
        str(dataset.path),
        columns=dataset.columns,
        header=True,
        auto_detect=False,
        delimiter=dataset.file.get("delimiter", ","),
        quotechar='"',
        escapechar='"',
        na_values=dataset.file.get("null", [""]),
        **options,
    ).to_arrow_table()
