"""`fastload_loads`, and the skip rule that rests on it."""

import pytest

ROWS = "id,name\n1,Ann\n2,Bo\n"


@pytest.fixture(autouse=True)
def people(work):
    work.spec(mode="append")
    work.write("in.csv", ROWS)


def test_each_file_of_a_load_has_a_row(work):
    work.write("more.csv", "id,name\n3,Cy\nx,Di\n")
    report = work.loaded("in.csv", "more.csv", "--max-invalid-rows", 1)
    first, second = work.audit()
    expected = {"load_id": report["load_id"], "spec": "people.json", "table_name": "people", "mode": "append"}
    assert expected.items() <= first.items() and expected.items() <= second.items()
    counts = ("file_name", "status", "bytes", "rows_read", "rows_loaded", "rows_invalid")
    assert [first[name] for name in counts] == ["in.csv", "loaded", len(ROWS), 2, 2, 0]
    assert [second[name] for name in counts] == ["more.csv", "loaded", 18, 2, 1, 1]
    assert first["content_hash"] != second["content_hash"]
    assert all(first[name] for name in ("source", "user_name", "host_name", "started_at", "seconds", "peak_memory"))


def test_a_failure_is_recorded_without_its_cells(work):
    work.write("bad.csv", "id,name\n1,Ann\nSECRET,Bo\n")
    report = work.load("bad.csv").report
    (row,) = work.audit()
    assert (row["status"], row["error_kind"], row["rows_loaded"], row["rows_invalid"]) == ("failed", "data", 0, 1)
    assert row["message"] == report["message"]
    assert "SECRET" not in str(row)


def test_a_triggers_words_are_treated_as_cells(work):
    work.execute(
        "CREATE TABLE people (id, name); CREATE TRIGGER no BEFORE INSERT ON people BEGIN SELECT RAISE(ABORT, 'Ann'); END"
    )
    outcome = work.load("in.csv")
    assert (outcome.code, outcome.report["errors"][0]["value"]) == (3, "Ann")
    assert "Ann" not in outcome.report["message"] + str(work.audit())


def test_audit_off_creates_no_table_and_never_skips(work):
    work.spec(mode="append", audit=False)
    work.loaded("in.csv")
    work.loaded("in.csv")
    assert work.query("SELECT name FROM sqlite_schema") == [("people",)]
    assert work.ids() == [1, 1, 2, 2]


def test_a_newer_format_is_refused(work):
    work.loaded("in.csv")
    work.execute("INSERT INTO fastload_format VALUES (999)")
    outcome = work.load("in.csv", "--force")
    assert (outcome.code, work.ids()) == (3, [1, 2])
    assert "upgrade" in outcome.report["message"]


def test_the_same_name_and_content_is_skipped(work):
    first = work.loaded("in.csv")
    again = work.loaded(work.write("elsewhere/in.csv", ROWS))
    assert (again["status"], again["rows_loaded"], work.ids()) == ("skipped", 0, [1, 2])
    assert first["load_id"] in again["message"]
    assert [row["status"] for row in work.audit()] == ["loaded", "skipped"]


def test_only_the_new_files_of_a_load_are_added(work):
    work.loaded("in.csv")
    work.write("new.csv", "id,name\n3,Cy\n")
    report = work.loaded("*.csv")
    assert (report["status"], report["rows_loaded"], work.ids()) == ("loaded", 1, [1, 2, 3])
    assert any("in.csv" in warning for warning in report["warnings"])
    assert work.loaded("*.csv")["status"] == "skipped"


def test_what_is_never_skipped(work):
    work.loaded("in.csv")
    assert work.loaded("in.csv", "--force")["status"] == "loaded"
    assert work.loaded("in.csv", "--table", "others")["status"] == "loaded"
    assert work.loaded(work.write("renamed.csv", ROWS))["status"] == "loaded"
    assert [work.loaded("-", stdin=ROWS)["status"] for _ in range(2)] == ["loaded", "loaded"]
    work.write("in.csv", ROWS.replace("Ann", "Amy"))
    assert work.loaded("in.csv")["status"] == "loaded"
    work.execute("DELETE FROM people")
    assert work.loaded("in.csv")["status"] == "loaded"


@pytest.mark.parametrize("mode", ["replace", "refill"])
def test_a_table_forgets_its_files_when_its_rows_go(work, mode):
    work.loaded("in.csv")
    work.loaded(work.write("new.csv", "id,name\n3,Cy\n"), "--mode", mode)
    assert work.loaded("new.csv")["status"] == "skipped"
    assert (work.loaded("in.csv")["status"], work.ids()) == ("loaded", [1, 2, 3])


def test_no_file_is_skipped_once_pre_sql_has_emptied_the_table(work):
    work.loaded("in.csv")
    work.spec(mode="append", pre_sql=["DELETE FROM people"])
    work.write("new.csv", "id,name\n3,Cy\n")
    assert (work.loaded("*.csv")["warnings"], work.ids()) == ([], [1, 2, 3])
