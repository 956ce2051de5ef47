"""`fastload run`: several loads, in order, all or none."""

import pytest

JOB = """
target = "../target.db"

[[loads]]
spec = "../people.json"
path = "../people_${day}.csv"

[[loads]]
spec = "../visits.json"
mode = "append"
"""


@pytest.fixture
def run(work, fastload):
    work.execute(
        "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO people VALUES (1, 'Ann');"
        "CREATE TABLE visits (id INTEGER, person INTEGER REFERENCES people)"
    )
    work.spec(mode="merge", key=["id"], archive_dir="archive")
    work.spec("visits", [{"name": "id", "type": "int"}, {"name": "person", "type": "int"}], path="visits.csv")
    work.write("people_mon.csv", "id,name\n2,Bo\n")
    work.write("visits.csv", "id,person\n10,2\n")
    work.write("jobs/night.toml", JOB)
    return lambda *args: fastload("run", "jobs/night.toml", "--var", "day=mon", "--json", *args)


def test_all_tables_are_loaded_and_recorded(work, run):
    assert run().code == 0
    assert (work.ids(), work.ids("visits")) == ([1, 2], [10])
    assert [(row["table_name"], row["status"]) for row in work.audit()] == [("people", "loaded"), ("visits", "loaded")]
    assert not (work.folder / "people_mon.csv").exists()


@pytest.mark.parametrize(("visit", "code"), [("x,2", 1), ("10,99", 3)], ids=["invalid row", "foreign key"])
def test_a_failure_in_the_last_load_undoes_the_first(work, run, visit, code):
    work.write("visits.csv", f"id,person\n{visit}\n")
    assert run().code == code
    assert (work.ids(), work.ids("visits")) == ([1], [])
    assert [row["status"] for row in work.audit()] == ["failed", "failed"]
    assert (work.folder / "people_mon.csv").exists()


def test_every_input_is_validated_before_any_hook_runs(work, run):
    work.spec(mode="merge", key=["id"], pre_sql=["not SQL"])
    work.write("visits.csv", "id,person\nx,2\n")
    assert run().code == 1


def test_a_table_that_a_job_replaces_takes_its_later_file_again(work, run):
    work.write(
        "jobs/night.toml",
        'target = "../target.db"\nloads = [\n'
        '  { spec = "../visits.json", table = "seen", mode = "replace" },\n'
        '  { spec = "../visits.json", table = "seen", mode = "append", path = "../late.csv" },\n]',
    )
    work.write("late.csv", "id,person\n11,1\n")
    assert [run().code, run().code] == [0, 0]
    assert work.ids("seen") == [10, 11]


def test_a_job_has_one_target(work, run):
    work.write("jobs/night.toml", JOB.replace('target = "../target.db"', ""))
    work.spec(mode="merge", key=["id"], target="target.db")
    assert (run().code, work.ids()) == (2, [1])
    assert run("--to", "target.db").code == 0


def test_an_unknown_key_is_refused(work, run):
    work.write("jobs/night.toml", JOB.replace("mode", "mood"))
    outcome = run()
    assert outcome.code == 2 and "mood" in outcome.out


def test_a_step_may_name_a_stored_spec(work, run, fastload):
    assert fastload("spec", "add", "Visits", "visits.json", "--to", work.db).code == 0
    work.write("jobs/night.toml", JOB.replace('"../visits.json"', '"Visit"\ntable = "visits"'))
    assert "did you mean `Visits`" in run().report["message"]
    work.write("jobs/night.toml", JOB.replace("../visits.json", "Visits"))
    assert (run().code, work.ids("visits")) == (0, [10])


def test_a_missing_file_fails_every_load_of_the_job(work, run):
    (work.folder / "visits.csv").unlink()
    outcome = run()
    assert (outcome.code, outcome.report["table"], work.ids()) == (3, "visits", [1])
    assert [row["status"] for row in work.audit()] == ["failed", "failed"]
