"""Scan and load in one step."""

import os
import pty
import sqlite3
import subprocess
from contextlib import closing

import pytest
import support


def rows_of(folder, table):
    with closing(sqlite3.connect(folder / "fastload.db")) as database:
        return database.execute(f'SELECT * FROM "{table}" ORDER BY 1').fetchall()


def test_the_table_is_named_after_the_file_and_a_key_merges(fastload, write, tmp_path):
    assert fastload("import", write("id,name\n1,Ann\n2,Bo\n", "staff.v2.csv"), "--key", "ID").code == 0
    assert fastload("import", write("id,name\n2,Cy\n3,Di\n", "staff.v2.csv"), "--key", "id").code == 0
    assert rows_of(tmp_path, "staff_v2") == [(1, "Ann"), (2, "Cy"), (3, "Di")]


def test_a_stream_is_scanned_and_loaded(fastload, tmp_path):
    assert fastload("import", "-", "--table", "t", stdin="zip\n00501\n").code == 0
    assert rows_of(tmp_path, "t") == [("00501",)]


def test_several_files_settle_the_types_together(fastload, write, tmp_path):
    assert fastload("import", write("id,zip\n1,10001\n", "a.csv"), write("zip;id\n00501;2\n", "b.csv")).code == 0
    assert rows_of(tmp_path, "a") == [(1, "10001"), (2, "00501")]


def test_files_with_other_columns_are_refused(fastload, write):
    outcome = fastload("import", write("id,zip\n1,2\n", "a.csv"), write("id,age\n1,2\n", "b.csv"))
    assert outcome.code == 1
    assert "differ in their columns" in outcome.err


@pytest.mark.parametrize(("answers", "loads", "saves"), [(b"\ny\n", True, True), (b"n\n\n", False, False)])
def test_on_a_terminal_it_shows_and_asks(write, tmp_path, answers, loads, saves):
    ours, theirs = pty.openpty()
    command = [support.BIN, "import", write("id,name\n1,Ann\n", "staff.csv")]
    os.write(ours, answers)
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    done = subprocess.run(command, cwd=tmp_path, env=support.environment(), timeout=60, check=False, **streams)
    os.set_blocking(ours, False)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "varchar(50)" in shown and "Ann" in shown
    assert (done.returncode == 0) == (tmp_path / "fastload.db").exists() == loads
    assert (tmp_path / "staff.toml").exists() == saves
