"""Parquet and Arrow files as targets."""

import json
import stat
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import duckdb
import polars
import pyarrow.ipc
import pyarrow.parquet
import pytest
from support import BIN

VALUES = {
    "boolean": ("true", True),
    "tinyint": ("255", 255),
    "bigint": ("-9223372036854775808", -(2**63)),
    "real": ("0.5", 0.5),
    "decimal(38,2)": ("9" * 36 + ".99", Decimal("9" * 36 + ".99")),
    "decimal(9,2)": ("-0.01", Decimal("-0.01")),
    "text": ("😀", "😀"),
    "date": ("0001-01-01", date.min),
    "time": ("23:59:59.999999", time.max),
    "timestamp": ("9999-12-31 23:59:59.999999", datetime.max),
    "timestamptz": ("2024-01-31T01:00:00+01:00", datetime(2024, 1, 31, tzinfo=UTC)),
    "uuid": (str(UUID(int=5)), UUID(int=5)),
    "binary": ("00ff", b"\0\xff"),
}


@pytest.fixture(params=["parquet", "arrow"])
def target(request, tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / f"rows.{request.param}"


@pytest.fixture
def load(fastload, tmp_path, target):
    def load(text, *options, **spec):
        spec = {"columns": [{"name": "id", "type": "int"}], "file": {"delimiter": ","}} | spec
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
        return fastload("load", "spec.json", "rows.csv", "--to", target, "--json", *options)

    return load


def read(path):
    return pyarrow.parquet.read_table(path) if path.suffix == ".parquet" else pyarrow.ipc.open_file(path).read_all()


def ids(path):
    return read(path)["id"].to_pylist()


def test_every_type_reads_back(load, target):
    columns = [{"name": f"c{index}", "type": kind} for index, kind in enumerate(VALUES)]
    texts, values = zip(*VALUES.values(), strict=True)
    lines = [",".join(column["name"] for column in columns), ",".join(texts), "false" + "," * (len(VALUES) - 1)]
    assert load("\n".join(lines), columns=columns).code == 0
    rows = [tuple(row.values()) for row in read(target).to_pylist()]
    assert rows == [values, (False, *[None] * (len(VALUES) - 1))]


@pytest.mark.parametrize("target", ["parquet"], indirect=True)
@pytest.mark.parametrize("threads", [1, 3])
def test_row_groups_keep_the_files_order_for_every_reader(load, target, threads):
    rows = [(number, f"kind {number % 7}") for number in range(400_000)]
    text = "id,kind\n" + "".join(f"{number},{kind}\n" for number, kind in rows)
    columns = [{"name": "id", "type": "int"}, {"name": "kind", "type": "text"}]
    assert load(text, "--threads", threads, columns=columns).code == 0
    assert pyarrow.parquet.read_metadata(target).num_row_groups > 1
    assert ids(target) == list(range(400_000))
    assert polars.read_parquet(target).rows() == duckdb.read_parquet(str(target)).fetchall() == rows


def test_create_fills_only_a_new_or_empty_file(load, target):
    target.touch()
    assert load("id\n").code == 0 and ids(target) == []
    assert load("id\n1\n").code == 0
    assert "replace" in load("id\n2\n").report["message"]
    assert ids(target) == [1]


@pytest.mark.parametrize("mode", ["replace", "refill"])
def test_a_file_is_replaced_whole_or_not_at_all(load, target, mode):
    assert load("id\nbad\n", mode=mode).code == 1
    assert list(target.parent.iterdir()) == []
    load("id\n1\n", mode=mode)
    assert load("id\n2\nbad\n", mode=mode).code == 1
    assert (ids(target), list(target.parent.iterdir())) == ([1], [target])
    load("id\n3\n", mode=mode)
    assert ids(target) == [3]


def test_replacing_keeps_permissions_and_links(load, target, tmp_path):
    real = tmp_path / "real"
    real.touch(0o600)
    target.symlink_to(real)
    load("id\n1\n", mode="replace")
    assert (ids(target), target.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == ([1], True, 0o600)


@pytest.mark.parametrize("spec", [{"mode": "append"}, {"mode": "merge", "key": ["id"]}, {"post_sql": ["SELECT 1"]}])
def test_other_modes_and_hooks_are_spec_errors(load, target, spec):
    assert load("id\n1\n", **spec).code == 2
    assert not target.exists()


def test_a_missing_folder_is_named(load, target):
    target.parent.rmdir()
    done = load("id\n1\n")
    assert done.code == 3 and str(target) in done.report["message"]


def test_a_draft_is_removed_only_once_its_load_is_dead(load, target, tmp_path):
    load("id\n1\n")
    command = [BIN, "load", "spec.json", "-", "--to", target, "--mode", "replace"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as stalled:
        # A pipe takes 64 KiB, so once more than that is written the load has begun to read.
        stalled.stdin.write(b"id\n" + b"7\n" * 50_000)
        stalled.stdin.flush()
        load("id\n2\n", mode="replace")
        assert len(list(target.parent.iterdir())) == 2
        stalled.kill()
    assert ids(target) == [2]
    load("id\n3\n", mode="replace")
    assert list(target.parent.iterdir()) == [target]
