import pytest
from support.people import csv, spec


@pytest.fixture
def run(fastload, db, tmp_path):
    (tmp_path / "people.toml").write_text(spec(mode="append", max_invalid_rows=1))
    return lambda *args: fastload(*args, "--to", db.url)


def test_loads_are_listed_and_filtered(run, drop):
    run("load", "people.toml", drop("a.csv", [1, 2]), drop("b.csv", [3, "x"]))
    run("load", "people.toml", drop("c.csv", [4]), "--table", "others")
    run("load", "people.toml", drop("bad.csv", ["a-patient", "a-patient"]))

    def listed(*filters):
        return [(load["status"], load["rows_loaded"]) for load in run("history", "--json", *filters).report]

    assert listed() == listed("--spec", "people.toml", "--days", "1") == [("failed", 0), ("loaded", 1), ("loaded", 3)]
    assert listed("--table", "others") == listed("--file", "c.csv") == [("loaded", 1)]
    assert listed("--status", "failed") == listed("--limit", "1") == [("failed", 0)]
    assert listed("--spec", "other.toml") == listed("--days", "0") == []
    shown = run("history").out
    assert "(total)" in shown and "33%" in shown and "█" in shown and "a-patient" not in shown


def test_an_unusual_load_is_flagged_as_it_lands_and_in_the_history(run, drop):
    def load(rows):
        warnings = run("load", "people.toml", drop(f"{rows}.csv", range(rows)), "--json").report["warnings"]
        return [warning for warning in warnings if "row count" in warning]

    def flagged(*options):
        loads = run("history", "--json", "--anomalies", *options).report
        found = [anomaly for load in loads for anomaly in load["anomalies"] if anomaly["metric"] == "row_count"]
        return [(anomaly["value"], anomaly["severity"]) for anomaly in found]

    assert [load(rows) for rows in [100, 101, 99, 102, 98, 112]] == [[]] * 6
    [warning] = load(3)
    assert warning.startswith("anomaly (high): row count is 3, against 102")
    assert flagged() == [(3, "high")]
    assert flagged("--sensitivity", "high") == [(3, "high"), (112, "low")]


def test_a_spec_file_is_found_however_its_path_is_written(fastload, tmp_path):
    (tmp_path / "people.toml").write_text(spec())
    (tmp_path / "a.csv").write_bytes(csv([1]))
    assert fastload("load", "people.toml", "a.csv").code == 0
    names = ["people.toml", "./people.toml", tmp_path / "people.toml", "other.toml"]
    assert [len(fastload("history", "--spec", name, "--json").report) for name in names] == [1, 1, 1, 0]
