"""The SQLite file: its names, its locks and its settings."""

import subprocess
import time

import pytest
import support


@pytest.fixture(autouse=True)
def people(work):
    work.spec()
    work.write("in.csv", "id,name\n1,Ann\n2,Bo\n")


def test_the_default_target_is_named_in_the_report(work, fastload):
    report = fastload("load", "people.json", "in.csv", "--json").report
    assert report["target"] == "sqlite:///./fastload.db"
    work.db = work.folder / "fastload.db"
    assert work.ids() == [1, 2]


def test_a_failed_load_into_a_new_file_leaves_no_table(work):
    work.write("bad.csv", "id,name\n1,Ann\nx,Bo\n")
    assert work.load("bad.csv").code == 1
    assert work.tables() == set()


def test_only_a_default_schema_is_dropped_from_the_name(work):
    for table in ("dbo.people", "a.people", "b.people"):
        work.loaded("in.csv", "--table", table)
    assert work.tables() == {"people", "a.people", "b.people"}


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_the_journal_mode_is_kept(work, journal):
    work.execute(f"PRAGMA journal_mode = {journal}; CREATE TABLE other (x)")
    work.loaded("in.csv")
    assert work.query("PRAGMA journal_mode") == [(journal,)]
    assert work.query("PRAGMA integrity_check") == [("ok",)]


def test_a_file_that_is_no_database_is_left_alone(work):
    work.db.write_text("notes\n" * 100)
    assert work.load("in.csv").code == 3
    assert work.db.read_text() == "notes\n" * 100


def test_a_database_in_memory_is_refused(fastload):
    assert fastload("load", "people.json", "in.csv", "--to", "sqlite:///:memory:").code == 2


def test_the_wait_for_another_writer_is_bounded(work):
    work.loaded("in.csv")
    with work.connect() as writer:
        writer.execute("BEGIN IMMEDIATE")
        outcome = work.load("in.csv", "--mode", "replace", env={"FASTLOAD_LOCK_WAIT": 0})
    assert outcome.code == 3
    assert "locked" in outcome.report["message"]


@pytest.mark.parametrize("mode", ["replace", "refill"])
def test_readers_keep_the_old_rows_while_a_load_runs(work, mode):
    work.loaded("in.csv")
    command = [support.BIN, "load", "people.json", "-", "--to", work.db, "--mode", mode]
    with subprocess.Popen(command, cwd=work.folder, stdin=subprocess.PIPE, env=support.environment()) as load:
        load.stdin.write(b"id,name\n3,Cy\n")
        load.stdin.flush()
        while not work.db.with_name("target.db-journal").exists():
            assert load.poll() is None
            load.stdin.write(b"3,Cy\n" * 100_000)
            time.sleep(0.05)
        assert work.ids() == [1, 2]
        load.stdin.close()
    assert load.returncode == 0
    assert work.query("SELECT DISTINCT id FROM people") == [(3,)]


def test_a_row_may_refer_to_one_in_a_later_batch(work):
    work.execute("CREATE TABLE people (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES people)")
    work.spec(columns=[{"name": "id", "type": "int"}, {"name": "boss", "type": "int"}], batch_rows=1, mode="append")
    work.write("in.csv", "id,boss\n1,2\n2,\n")
    work.loaded("in.csv")
    work.write("orphan.csv", "id,boss\n3,9\n")
    assert work.load("orphan.csv").code == 3
    assert work.ids() == [1, 2]


@pytest.mark.parametrize("layout", ["", "WITHOUT ROWID"])
@pytest.mark.parametrize("mode", ["sync", "refill"])
def test_more_rows_are_deleted_than_one_statement_takes(work, mode, layout):
    work.execute(
        f"CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, boss INTEGER REFERENCES people) {layout};"
        "WITH n(i) AS (SELECT -100000 UNION ALL SELECT i + 1 FROM n WHERE i < 100001)"
        "INSERT INTO people (id) SELECT i FROM n; CREATE INDEX bosses ON people (boss)"
    )
    work.spec(mode=mode, key=["id"])
    report = work.loaded("in.csv")
    assert (work.ids(), report["rows_deleted"]) == ([1, 2], 200_000 if mode == "sync" else None)


def test_a_cascade_within_the_table_stops_sync_but_not_refill(work):
    work.execute(
        "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, boss INTEGER REFERENCES people ON DELETE CASCADE)"
    )
    work.spec(key=["id"])
    assert [work.load("in.csv", "--mode", mode).code for mode in ("sync", "refill")] == [2, 0]
