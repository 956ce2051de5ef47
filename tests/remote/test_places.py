"""What every kind of server does alike."""

import gzip
import re
import uuid

import pytest
from support.people import csv, ids_in, spec


@pytest.fixture
def folder():
    return f"in-{uuid.uuid4().hex}"


@pytest.fixture
def load(fastload, remote):
    return lambda path, *options: fastload("load", "people.toml", remote.url(path), "--json", *options, env=remote.env)


def test_a_file_arrives_whole_and_is_not_appended_twice(load, remote, folder, tmp_path):
    remote.put(f"{folder}/all of them é+[1].csv", csv(range(60_000)))
    first, second = (load(f"{folder}/all of them é+[1].csv") for _ in range(2))
    assert (first.report["status"], second.report["status"]) == ("loaded", "skipped")
    assert first.report["files"][0].endswith(f"/{folder}/all of them é+[1].csv")
    assert "s3cret" not in first.out + first.err
    assert ids_in(tmp_path / "out.db") == list(range(60_000))


@pytest.mark.parametrize(
    ("pattern", "ids"), [("", [1, 2, 3]), ("/day_?.csv", [1, 2]), ("/*/*.csv", [4]), ("/**/day_*.csv", [1, 2, 4, 5])]
)
def test_folders_and_globs(load, remote, folder, tmp_path, pattern, ids):
    for name, content in {
        "day_2.csv": csv([2]),
        "day_1.csv": csv([1]),
        "day_3.csv.gz": gzip.compress(csv([3])),
        "old/day_4.csv": csv([4]),
        "old/older/day_5.csv": csv([5]),
        "day_6.csv.part": csv([6]),
        "day_7.csv": csv([7]),
        "day_7.csv.errors.jsonl": b"{}",
    }.items():
        remote.put(f"{folder}/{name}", content)
    files = load(folder + pattern).report["files"]
    assert files == sorted(files)
    assert ids_in(tmp_path / "out.db") == ids


def test_archiving_happens_on_the_server_and_overwrites_nothing(load, remote, folder, tmp_path):
    (tmp_path / "people.toml").write_text(spec(target="out.db", mode="append", archive_dir="done/2025"))
    for number, options in enumerate([[], ["--archive-dir", remote.url(f"{folder}/done/2025")]]):
        remote.put(f"{folder}/a.csv", csv([number]))
        report = load(f"{folder}/a.csv", *options).report
        assert (report["warnings"], len(report["archived_to"])) == ([], 1)
    names = remote.names(folder)
    assert all(re.fullmatch(r"done/2025/a_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(_2)?\.csv", name) for name in names)
    assert [remote.get(f"{folder}/{name}") for name in names] == [csv([0]), csv([1])]


def test_a_refused_file_stays(load, remote, folder):
    remote.put(f"{folder}/a.csv", csv([1, "x"]))
    assert load(f"{folder}/a.csv", "--archive-dir", "done").code == 1
    assert remote.names(folder) == ["a.csv"]


def test_a_missing_file_is_named(load, folder):
    outcome = load(f"{folder}/nothing.csv")
    assert outcome.code == 3
    assert f"{folder}/nothing.csv" in outcome.report["message"]


def test_ping_counts_files_and_fails_for_a_missing_one(fastload, remote, folder):
    remote.put(f"{folder}/a.csv", csv([1]))
    outcome = fastload("ping", remote.url(f"{folder}/*.csv"), env=remote.env)
    assert (outcome.code, "1 file" in outcome.out + outcome.err) == (0, True)
    assert fastload("ping", remote.url(f"{folder}/b.csv"), env=remote.env).code == 3


def test_watch_polls(fastload, remote, folder, tmp_path):
    (tmp_path / "people.toml").write_text(spec(target="out.db", mode="merge", key=["id"], path=remote.url(folder)))
    for number in range(2):
        remote.put(f"{folder}/{number}.csv", csv([number]))
        outcome = fastload("watch", "people.toml", "--once", "--settle", "0.1", "--json", env=remote.env)
        assert outcome.report["files"][0].endswith(f"/{number}.csv")
    assert ids_in(tmp_path / "out.db") == [0, 1]
