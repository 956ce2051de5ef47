"""What a load promises, through the command, Python and Node."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import orders

TEN_BAD = range(500, 10_000, 1000)


def test_ten_bad_rows_within_a_tolerance_of_ten(way, tmp_path):
    _, data = orders.write(tmp_path, 10_000, TEN_BAD, target="out.db", max_invalid_rows=10, archive_dir="archive")
    code, report = way(tmp_path, "load", "orders.json", "orders.csv")
    assert (code, report["rows_loaded"], report["rows_invalid"]) == (0, 9990, 10)
    assert [error["line"] for error in report["errors"]] == [row + 1 for row in TEN_BAD]
    assert [row[0] for row in orders.stored(tmp_path / "out.db")] == [n for n in range(1, 10_001) if n not in TEN_BAD]
    [archived] = (tmp_path / "archive").iterdir()
    assert re.fullmatch(r"orders_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.csv", archived.name)
    assert archived.read_text() == orders.text(10_000, TEN_BAD)
    assert not data.exists()


@pytest.mark.parametrize("mode", ["create", "replace", "refill", "append", "append_new", "merge", "sync"])
def test_an_eleventh_in_the_last_row_changes_nothing(way, tmp_path, mode):
    before = [] if mode == "create" else orders.OLD_ROWS
    target = orders.create_table(tmp_path, before)
    _, data = orders.write(tmp_path, 10_000, {*TEN_BAD, 10_000}, target="out.db", archive_dir="archive", batch_rows=500)
    code, report = way(tmp_path, "load", "orders.json", "orders.csv", mode=mode, max_invalid_rows=10)
    assert (code, report["rows_loaded"], report["errors"][-1]["line"]) == (1, 0, 10_001)
    assert orders.stored(target) == before
    assert data.exists()


def test_a_file_cut_short_during_its_load_rolls_back(way, tmp_path):
    target = orders.create_table(tmp_path)
    _, data = orders.write(tmp_path, 1_000_000, target="out.db", mode="append", audit=False)
    with ThreadPoolExecutor() as pool:
        load = pool.submit(way, tmp_path, "load", "orders.json", "orders.csv", threads=2)
        orders.wait_for_first_write(target)
        os.truncate(data, 100)
        code, report = load.result()
    assert (code, report["status"]) == (3, "failed")
    assert "orders.csv" in report["message"]
    assert orders.stored(target) == orders.OLD_ROWS
