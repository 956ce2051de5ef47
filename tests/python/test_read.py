import io
import os

import duckdb
import fastload
import pandas
import polars
import pyarrow
import pytest
from support import orders
from support.orders import SPEC

CONSUMERS = {
    "pyarrow": lambda rows: pyarrow.table(rows)["id"].to_pylist(),
    "polars": lambda rows: polars.DataFrame(rows)["id"].to_list(),
    "pandas": lambda rows: pandas.DataFrame.from_arrow(rows)["id"].tolist(),
    "duckdb": lambda rows: [id for (id,) in duckdb.sql("SELECT id FROM rows").fetchall()],
}
each_consumer = pytest.mark.parametrize("ids", CONSUMERS.values(), ids=CONSUMERS)


@each_consumer
def test_the_valid_rows_arrive_and_the_report_follows(ids):
    # A file object needs the GIL on another thread, whether or not the consumer holds it.
    rows = fastload.read(SPEC, io.BytesIO(orders.text(30_000, {1}).encode()), max_invalid_rows=1)
    assert ids(rows) == list(range(2, 30_001))
    assert (rows.report.status, rows.report.rows_loaded, rows.report.errors[0].line) == ("valid", 29_999, 2)


@each_consumer
def test_a_failed_stream_is_never_a_short_table(ids):
    data = orders.text(30_000, {30_000}).encode()
    rows = fastload.read(SPEC | {"batch_rows": 100}, data)
    with pytest.raises(Exception, match="max_invalid_rows"):
        ids(rows)
    assert rows.report.status == "failed"
    with pytest.raises(fastload.DataError), fastload.read(SPEC, data) as rows:
        ids(rows)


def test_rows_cannot_be_read_twice_or_after_close():
    rows, closed = (fastload.read(SPEC, orders.text(3).encode()) for _ in range(2))
    assert pyarrow.table(rows).num_rows == 3
    with pytest.raises(pyarrow.ArrowInvalid, match="already read"):
        pyarrow.table(rows)
    closed.close()
    with pytest.raises(pyarrow.ArrowInvalid, match="closed"):
        pyarrow.table(closed)


def test_a_header_that_does_not_fit_fails_the_call():
    with pytest.raises(fastload.DataError, match="quantity"):
        fastload.read(SPEC, b"id,quantity,note\n1,2,a\n")


def test_batches_come_lazily_and_outlive_the_file(tmp_path):
    spec, data = orders.write(tmp_path, 1_000_000)
    with pytest.raises(fastload.SourceError), fastload.read(spec, data, threads=1) as rows:
        reader = pyarrow.RecordBatchReader.from_stream(rows)
        first = reader.read_next_batch()
        assert rows.report.rows_read < 1_000_000
        os.truncate(data, 0)
        reader.read_all()
    assert first["note"].to_pylist() == [f"order {n + 1}" for n in range(first.num_rows)]


def test_rows_can_be_the_source_of_a_load(tmp_path):
    fastload.load(fastload.read(SPEC, orders.text(2).encode()), to=tmp_path / "out.db", table="copied")
    assert orders.stored(tmp_path / "out.db", "copied") == [(1, 1, "order 1"), (2, 2, "order 2")]
