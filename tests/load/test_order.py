"""What comes before and after the commit: the target's choice, validation, rejects and the archive."""

from pathlib import Path

import pytest

ROWS = "id,name\n1,Ann\n2,Bo\n"
SHORT_NAMES = [{"name": "id", "type": "int"}, {"name": "name", "type": "varchar(3)"}]
MODES = ["create", "replace", "refill", "append", "append_new", "merge", "sync"]


def test_the_call_wins_over_the_spec_and_that_over_the_environment(work, fastload):
    work.write("in.csv", ROWS)

    def target(*args):
        return fastload("load", "people.json", "in.csv", "--json", *args, env={"FASTLOAD_TARGET": "env.db"}).report[
            "target"
        ]

    work.spec()
    assert target().endswith("env.db")
    work.spec(target="spec.db")
    assert target().endswith("spec.db")
    assert target("--to", "call.db").endswith("call.db")


def test_unattended_work_must_name_its_target(work, fastload):
    work.spec(archive_dir="archive")
    source = work.write("in.csv", ROWS)
    assert fastload("load", "people.json", "in.csv").code == 2
    assert source.exists() and not (work.folder / "fastload.db").exists()


@pytest.mark.parametrize("mode", MODES)
def test_the_archive_follows_the_commit_and_only_that(work, mode):
    work.spec(columns=SHORT_NAMES, mode=mode, key=["id"], archive_dir="archive", max_invalid_rows=10)
    work.execute("CREATE TABLE people (id INTEGER, name TEXT)")
    rows = [f"{number},{'Annabel' if number % 1000 == 5 else 'Ann'}\n" for number in range(10_000)]
    source = work.write("in.csv", "".join(["id,name\n", *rows[:-1], "9999,Annabel\n"]))
    assert (work.load("in.csv").code, work.ids(), source.exists()) == (1, [], True)

    content = work.write("in.csv", "".join(["id,name\n", *rows])).read_bytes()
    report = work.loaded("in.csv")
    assert (report["rows_loaded"], len(work.ids()), source.exists()) == (9990, 9990, False)
    assert [error["line"] for error in report["errors"]] == list(range(7, 10_000, 1000))
    (archived,) = report["archived_to"]
    assert Path(work.folder, archived).read_bytes() == content
    assert work.audit()[-1]["archived_to"] == archived


@pytest.mark.parametrize("mode", MODES)
def test_a_load_stopped_before_its_archive_is_only_archived(work, mode):
    work.spec(mode=mode, key=["id"], archive_dir="archive")
    first, second = work.write("a.csv", ROWS), work.write("b.csv", "id,name\n3,Cy\n")
    obstacle = work.write("archive", "a file, where the folder should be")
    report = work.loaded("*.csv")
    assert (report["status"], len(report["warnings"]), report["archived_to"]) == ("loaded", 2, [])

    # As if the first file had been moved before the crash: the second alone must not replace the table.
    obstacle.unlink()
    first.unlink()
    report = work.loaded("*.csv")
    assert (report["status"], len(report["archived_to"]), second.exists()) == ("skipped", 1, False)
    assert work.ids() == [1, 2, 3]


@pytest.mark.parametrize("mode", ["replace", "refill", "sync"])
def test_a_file_that_was_not_archived_stays_part_of_the_next_whole(work, mode):
    work.spec(mode=mode, key=["id"], archive_dir="archive")
    work.write("archive", "a file, where the folder should be")
    work.write("a.csv", ROWS)
    for last in (3, 4):
        work.write("b.csv", f"id,name\n{last},Cy\n")
        work.loaded("*.csv")
        assert work.ids() == [1, 2, last]


@pytest.mark.parametrize("mode", ["merge", "sync"])
def test_a_file_that_was_not_archived_is_loaded_again_after_another(work, mode):
    work.spec(mode=mode, key=["id"], archive_dir="archive")
    work.write("archive", "a file, where the folder should be")
    for name in ("Ann", "Amy", "Ann"):
        work.loaded(work.write("in.csv", f"id,name\n1,{name}\n"))
        assert work.query("SELECT name FROM people") == [(name,)]


def test_a_file_that_comes_again_after_its_archive_is_loaded_again(work):
    work.spec(mode="refill", archive_dir="archive")
    work.loaded(work.write("in.csv", ROWS))
    work.execute("DELETE FROM people WHERE id = 1")
    assert (work.loaded(work.write("in.csv", ROWS))["status"], work.ids()) == ("loaded", [1, 2])


def test_validate_first_does_not_touch_the_target(work):
    work.spec(validate_first=True, rejects="bad.csv")
    outcome = work.load(work.write("in.csv", ROWS + "x,Cy\n"))
    assert (outcome.code, outcome.report["errors"][0]["line"], work.db.exists()) == (1, 4, False)
    assert (work.folder / "bad.csv").read_text() == "id,name\nx,Cy\n"


def test_validate_first_reads_a_stream_and_rejects_its_rows_once(work):
    work.spec(validate_first=True, rejects="bad.csv", max_invalid_rows=1)
    report = work.loaded("-", stdin=ROWS + "x,Cy\n")
    assert (report["rows_invalid"], len(report["errors"]), work.ids()) == (1, 1, [1, 2])
    assert [path.name for path in work.folder.glob("bad*.csv")] == ["bad.csv"]


@pytest.mark.parametrize("mode", MODES)
def test_mended_rows_join_the_table(work, mode):
    work.spec(columns=SHORT_NAMES, mode=mode, key=["id"], rejects="bad.csv", max_invalid_rows=1, min_rows=2)
    work.loaded(work.write("in.csv", ROWS + "3,Cyril\n"))
    work.write("bad.csv", "id,name\n3,Cy\n")
    assert work.load("bad.csv").code == 2
    work.loaded("bad.csv", "--mended")
    assert work.ids() == [1, 2, 3]


@pytest.mark.parametrize("mode", ["append", "merge", "sync"])
def test_a_column_that_one_file_lacks_is_not_written_for_it(work, mode):
    work.execute(
        "CREATE TABLE people (id INTEGER, name TEXT NOT NULL DEFAULT 'none'); INSERT INTO people VALUES (1, 'Ann')"
    )
    work.spec(mode=mode, key=["id"], file={"delimiter": ","})
    work.write("a.csv", "id\n2\n" if mode == "append" else "id\n1\n2\n")
    work.write("b.csv", "id,name\n3,Cy\n")
    work.write("c.csv", "id\n4\n")
    work.loaded("*.csv")
    assert work.query("SELECT * FROM people ORDER BY id") == [(1, "Ann"), (2, "none"), (3, "Cy"), (4, "none")]


def test_pre_sql_may_create_the_table(work):
    work.spec(mode="append", pre_sql=["CREATE TABLE people (id INTEGER, name TEXT, note TEXT DEFAULT 'new')"])
    work.loaded(work.write("in.csv", ROWS))
    assert work.query("SELECT DISTINCT note FROM people") == [("new",)]


def test_ping_creates_nothing(work, fastload):
    assert (fastload("ping", work.db).code, work.db.exists()) == (0, False)
    assert fastload("ping", "absent/x.db").code == 3
    outcome = fastload("ping", "Sever=db;Password=SECRET")
    assert outcome.code == 2 and "SECRET" not in outcome.out + outcome.err
