import asyncio
import datetime
import gzip
import io
import multiprocessing
import pickle
import signal
import subprocess
import sys
from decimal import Decimal

import duckdb
import fastload
import pandas
import polars
import pyarrow
import pytest
from support import orders
from support.orders import SPEC

TEXT = orders.text(2).encode()
ROWS = [(1, 1, "order 1"), (2, 2, "order 2")]
COLUMNS = {"id": [1, 2], "qty": [1, 2], "note": ["order 1", "order 2"]}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FASTLOAD_TARGET", raising=False)


def test_every_form_of_spec(tmp_path):
    path, data = orders.write(tmp_path, 2)
    parsed = [fastload.Spec(SPEC), fastload.Spec.from_path(path), fastload.scan(data)]
    for spec in [path, str(path), SPEC, *parsed, *pickle.loads(pickle.dumps(parsed))]:
        assert fastload.check(spec, data).rows_read == 2
    assert parsed[0].to_dict() == dict(parsed[1]) == SPEC


@pytest.mark.parametrize(
    "source",
    [
        lambda path: path,
        lambda path: str(path.parent / "*.csv"),
        lambda _: TEXT,
        lambda _: bytearray(TEXT),
        lambda _: memoryview(TEXT),
        lambda _: io.BytesIO(TEXT),
        lambda _: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(TEXT))),
        lambda _: [b"id,qty,note\n1,1,order 1\n", io.BytesIO(b"note,qty,id\norder 2,2,2\n")],
    ],
)
def test_every_form_of_source(tmp_path, source):
    fastload.load(SPEC, source(orders.write(tmp_path, 2)[1]), to=tmp_path / "out.db")
    assert orders.stored("out.db") == ROWS


@pytest.mark.parametrize("spec", [SPEC, None])
@pytest.mark.parametrize(
    "source",
    [pyarrow.table, polars.DataFrame, pandas.DataFrame, lambda columns: duckdb.from_arrow(pyarrow.table(columns))],
)
def test_arrow_comes_in_with_or_without_a_spec(spec, source):
    assert fastload.load(spec, source(COLUMNS), table="orders").rows_loaded == 2
    assert orders.stored("fastload.db") == ROWS


def test_arrow_meets_the_same_rules():
    with pytest.raises(fastload.DataError) as raised:
        fastload.check(SPEC, pyarrow.table(COLUMNS | {"id": [1, 1]}))
    assert [error.column for error in raised.value.report.errors] == ["id"]


def test_values_in_a_dict_keep_their_digits():
    big = 10**37 + 1
    columns = [
        {"name": "a", "type": "decimal(38,0)", "max": big},
        {"name": "b", "type": "decimal(38,30)", "min": 0.1, "max": Decimal("0.1000000000000000000000001")},
        {"name": "c", "type": "date", "min": datetime.date(2024, 1, 31), "default": None},
    ]
    data = f"a,b,c\n{big},0.1,2024-01-31\n{big + 1},0.1000000000000000000000002,2024-01-30\n".encode()
    errors = fastload.check({"columns": columns}, data, max_invalid_rows=1).errors
    assert [(error.line, error.column) for error in errors] == [(3, "a"), (3, "b"), (3, "c")]


def test_wrong_arguments_name_their_cause():
    for arguments, options, kind, cause in [
        ((SPEC, TEXT), {"max_invalid_row": 1}, fastload.SpecError, "`max_invalid_rows`"),
        ((SPEC, TEXT), {"threads": "2"}, fastload.SpecError, "whole number"),
        ((None, TEXT), {}, fastload.SpecError, "scan"),
        ((SPEC, io.StringIO()), {}, TypeError, "binary mode"),
        ((SPEC, []), {}, ValueError, "empty"),
        ((SPEC, 5), {}, TypeError, "not int"),
        ((5, TEXT), {}, TypeError, "not int"),
    ]:
        with pytest.raises(kind, match=cause):
            fastload.load(*arguments, **options)


def test_a_file_object_that_fails_is_a_source_error():
    class Failing(io.BytesIO):
        def read(self, size):
            return super().read(size) or open("absent", "rb")

    with pytest.raises(fastload.SourceError, match="absent"):
        fastload.load(SPEC, Failing(TEXT))


def test_load_all_commits_all_or_none():
    with pytest.raises(fastload.DataError):
        fastload.load_all([(SPEC, TEXT), (SPEC, orders.text(2, {2}).encode(), {"table": "b"})], to="out.db")
    reports = fastload.load_all([(SPEC, TEXT), (SPEC, TEXT, {"table": "b"})], to="out.db")
    assert [report.table for report in reports] == ["orders", "b"]
    assert orders.stored("out.db") == orders.stored("out.db", "b") == ROWS


def test_scan_takes_what_is_known_of_the_layout():
    text = "café,n\nx,1\n".encode("cp1252")
    assert fastload.scan(text, encoding="windows-1252")["columns"][0]["name"] == "café"
    with pytest.raises(fastload.SpecError, match="`encoding`"):
        fastload.scan(text, encodng="windows-1252")


def test_scan_count_and_history(tmp_path):
    (tmp_path / "zips.csv").write_text('zip;note\n00501;"two\nlines"\n')
    spec = fastload.scan("zips.csv")
    assert "[[columns]]" in str(spec)
    assert fastload.count("zips.csv") == fastload.count("zips.csv", spec) == 1
    report = fastload.load(spec, "zips.csv")
    assert orders.stored("fastload.db", "zips") == [("00501", "two\nlines")]
    assert [load["load_id"] for load in fastload.history(table="zips")] == [report.load_id]


def test_reports_and_errors_pickle_and_print_no_cell():
    with pytest.raises(fastload.DataError) as raised:
        fastload.load(SPEC, orders.text(2, {2}).encode())
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), str(error), error.report) == (fastload.DataError, str(raised.value), raised.value.report)
    assert error.report.errors[0].value == error.report["errors"][0]["value"] == "many"
    assert "1 × qty: expected a whole number" in str(error.report)
    assert "many" not in f"{error} {error!r} {error.report} {error.report!r}"


def test_warnings_go_to_logging(caplog):
    report = fastload.check(SPEC, b"id,qty\n1,2\n")
    assert caplog.record_tuples == [("fastload", 30, report.warnings[0])]


def test_progress_ends_at_the_whole(capsys):
    seen = []
    fastload.check(SPEC, TEXT, progress=seen.append)
    assert seen[-1] == fastload.Progress(rows=2, bytes=len(TEXT), total_bytes=len(TEXT))
    fastload.check(SPEC, TEXT, progress=True)
    assert capsys.readouterr().err.endswith("2 rows, 0.0 MB (100%)\n")


@pytest.mark.parametrize("call", ["fastload.load(*given, to='out.db')", "pyarrow.table(fastload.read(*given))"])
def test_ctrl_c_interrupts_a_call_that_waits(tmp_path, call):
    orders.write(tmp_path, 0, mode="refill", batch_rows=100)
    orders.create_table(tmp_path)
    script = f"import fastload, pyarrow\ngiven = 'orders.json', '-'\ntry: {call}\nexcept KeyboardInterrupt: exit(42)"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, text=True) as process:
        # This is more than a pipe holds, so the call has begun when it returns.
        process.stdin.write(orders.text(20_000))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 42
    assert orders.stored("out.db") == orders.OLD_ROWS


def count_valid_rows(path):
    return fastload.check(SPEC, path, threads=2).rows_read


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_under_asyncio_in_threads_and_after_fork(tmp_path):
    _, data = orders.write(tmp_path, 100_000)

    async def together():
        return await asyncio.gather(*(asyncio.to_thread(count_valid_rows, data) for _ in range(2)))

    assert asyncio.run(together()) == [100_000] * 2
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count_valid_rows, [data] * 2).get(60) == [100_000] * 2


def test_the_stub_matches_the_native_module():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "fastload._native"], check=True)
