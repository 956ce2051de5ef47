import re

import pytest
from support import ROOT
from support.people import csv, ids_in, spec
from support.servers import PASSWORD


def test_versions_are_kept_and_the_newest_is_used(fastload, db, ids, tmp_path):
    def run(*args):
        return fastload(*args, "--to", db.url)

    texts = [spec(), spec(mode="append") + "# is it l'été? \\ 🙂\n"]
    for text in [*texts, texts[1]]:
        (tmp_path / "people.toml").write_text(text)
        assert run("spec", "add", "PatientDemographics", "people.toml").code == 0
    for number in range(2):
        (tmp_path / "a.csv").write_bytes(csv([number]))
        assert run("load", "PatientDemographics", "a.csv").code == 0
    assert ids() == [0, 1]
    assert [(entry["key"], entry["version"]) for entry in run("spec", "list", "--json").report] == [
        ("PatientDemographics", 2)
    ]
    assert run("spec", "show", "PatientDemographics").out == texts[1]

    for misspelled in [run("load", "PatientDemografics", "a.csv"), run("spec", "list", "PatientDemografics")]:
        assert (misspelled.code, "did you mean `PatientDemographics`" in misspelled.err) == (2, True)

    assert run("spec", "remove", "PatientDemographics").code == 0
    assert run("load", "PatientDemographics", "a.csv").code == 2
    assert run("spec", "list", "--json").report == []
    assert run("spec", "show", "PatientDemographics", "--version", "1").out == texts[0]


@pytest.mark.parametrize(
    "text",
    [
        spec(target="postgres://ann:s3cret@localhost/x"),
        spec(target="Server=localhost;Password=s3cret"),
        spec(path="sftp://ann:s3cret@localhost/in"),
        spec(notify="https://s3cret@localhost/hook"),
        spec(pre_sql="ALTER ROLE ann PASSWORD 's3cret'"),
        spec(post_sql=["SELECT 1", "SELECT dblink_connect('host=localhost password=s3cret')"]),
        "# was mysql://ann:s3cret@localhost/x\n" + spec(),
    ],
)
def test_a_literal_password_is_not_stored(fastload, tmp_path, text):
    (tmp_path / "people.toml").write_text(text)
    outcome = fastload("spec", "add", "People", "people.toml")
    assert (outcome.code, "password" in outcome.err, "s3cret" in outcome.err) == (2, True, False)
    assert not (tmp_path / "fastload.db").exists()


def test_a_stored_spec_keeps_its_folder_and_sees_only_its_own_variables(fastload, tmp_path):
    (tmp_path / "feed").mkdir()
    (tmp_path / "feed/people.toml").write_text(spec(path="${day}.csv"))
    (tmp_path / "feed/monday.csv").write_bytes(csv([1]))
    assert fastload("spec", "add", "People", "feed/people.toml").code == 0
    assert fastload("load", "People", env={"day": "monday"}).code == 2
    assert fastload("load", "People", env={"FASTLOAD_VAR_day": "monday"}).code == 0
    assert ids_in(tmp_path / "fastload.db") == [1]


def test_reading_creates_no_database(fastload, tmp_path):
    assert [fastload(*args).code for args in [("spec", "list"), ("history",), ("queue", "list")]] == [0, 0, 0]
    assert [fastload(*args).code for args in [("load", "People", "a.csv"), ("spec", "show", "People")]] == [2, 2]
    assert list(tmp_path.iterdir()) == []


def test_init_migrates_an_older_format_and_refuses_a_newer(fastload, db):
    assert fastload("init", "--to", db.url).code == 0
    db.execute("DROP TABLE fastload_queue", "DELETE FROM fastload_format WHERE version > 1")
    assert fastload("init", "--to", db.url).code == 0
    assert db.query("SELECT id FROM fastload_queue") == []
    db.execute("INSERT INTO fastload_format (version) VALUES (1000)")
    for command in [("init",), ("history",), ("queue", "work")]:
        outcome = fastload(*command, "--to", db.url)
        assert (outcome.code, "newer" in outcome.err) == (3, True)


@pytest.mark.on("postgresql")
def test_the_documented_grants_suffice_and_bind(fastload, db, ids, drop, tmp_path):
    def run(role, *args):
        return fastload(*args, "--to", db.server.url(db.name, user=role)).code

    assert fastload("init", "--to", db.url).code == 0
    db.execute(*(f"CREATE USER {role} PASSWORD '{PASSWORD}'" for role in ["author", "requester", "runner"]))
    db.execute(*re.findall(r"^GRANT .*;", (ROOT / "docs/operations.md").read_text(), re.MULTILINE))
    db.execute("CREATE TABLE people (id bigint, name text)", "GRANT SELECT, INSERT ON people TO runner")
    (tmp_path / "people.toml").write_text(spec(mode="append", path="inbox", archive_dir="done"))
    drop("a.csv", [1])

    assert [run(role, "spec", "add", "People", "people.toml") for role in ["requester", "runner", "author"]] == [
        3,
        3,
        0,
    ]
    assert [run(role, "queue", "add", "People", "a.csv") for role in ["author", "requester"]] == [3, 0]
    assert [run(role, "queue", "work", "--once") for role in ["requester", "runner"]] == [3, 0]
    drop("b.csv", [2])
    assert run("runner", "watch", "People", "--once", "--settle", "0") == 0
    assert ids() == [1, 2]
