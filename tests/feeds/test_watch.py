import gzip
import os
import random
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from support.daemon import wait_until
from support.people import csv, ids_in, spec
from support.servers import HOST, PostgreSQL

QUICK = ["--settle", "0.1", "--poll", "0.2"]


@pytest.fixture
def feed(tmp_path, drop):
    def write(**settings):
        (tmp_path / "draft.toml").write_text(spec(**{"mode": "append", "path": "inbox"} | settings))
        (tmp_path / "draft.toml").replace(tmp_path / "people.toml")

    return write


def outcomes(reports):
    return [(Path(report["files"][0]).name, report["status"]) for report in reports]


@pytest.fixture
def sweep(start, db):
    """Runs a watcher over what is there, and says what it did."""

    def sweep():
        watcher = start("watch", "people.toml", "--to", db.url, "--once", *QUICK)
        assert (watcher.process.wait(60), watcher.troubles) == (0, "")
        return outcomes(watcher.reports)

    return sweep


def test_waiting_files_load_oldest_first_and_once(feed, drop, sweep, ids):
    feed(mode="merge", key=["id"])
    for age, (name, rows) in enumerate([("c.csv", [1]), ("bad.csv", ["x"]), ("a.csv", [2]), ("d.csv.tmp", [3])], 1):
        drop(name, rows, age)
    assert sweep() == [("c.csv", "loaded"), ("bad.csv", "failed"), ("a.csv", "loaded")]
    assert sweep() == []
    drop("bad.csv", [40])
    assert (sweep(), ids()) == ([("bad.csv", "loaded")], [1, 2, 40])


@pytest.mark.parametrize("mode", ["append", "merge"])
@pytest.mark.parametrize("guard", ["check", "foreign key", "unique", "trigger"])
def test_a_file_that_the_server_refuses_is_recorded_once(feed, drop, sweep, db, ids, guard, mode):
    rule = {
        "check": ", CHECK (id > 0)",
        "foreign key": ", FOREIGN KEY (id) REFERENCES known (id)",
        "unique": ", one int DEFAULT 1 UNIQUE",
    }
    db.execute("CREATE TABLE known (id bigint PRIMARY KEY)", "INSERT INTO known VALUES (1)")
    db.execute(f"CREATE TABLE people (id bigint, name varchar(50){rule.get(guard, '')})")
    if guard == "trigger":
        db.execute(*db.trigger_sql("people", db.refuse_negative_id))
    feed(mode=mode, key=["id"])
    drop("a.csv", [-1, -2], age=1)
    drop("b.csv", [1], age=2)
    assert (sweep(), sweep(), ids()) == ([("a.csv", "failed"), ("b.csv", "loaded")], [], [1])


def test_a_fault_of_the_target_is_not_held_against_the_file(fastload, feed, drop, sweep, db, ids):
    feed(post_sql="DELETE FROM later")
    drop("a.csv", [1])
    db.execute("CREATE TABLE people (id bigint, name varchar(50))")
    assert fastload("watch", "people.toml", "--to", db.url, "--once", *QUICK).code == 3
    db.execute("CREATE TABLE later (id int)")
    assert (sweep(), ids()) == ([("a.csv", "loaded")], [1])


@pytest.mark.on("sqlite")
def test_a_damaged_file_is_recorded_once(feed, sweep, tmp_path):
    feed()
    (tmp_path / "inbox/a.csv.gz").write_bytes(gzip.compress(csv(range(100)))[:-20])
    assert (sweep(), sweep()) == ([("a.csv.gz", "failed")], [])


@pytest.mark.parametrize(("path", "code"), [("inbx", 3), ("inbx/*.csv", 3), ("inbx/a.csv", 3), ("inbox/a.csv", 0)])
def test_a_missing_folder_is_trouble_and_a_missing_file_is_not(fastload, feed, path, code):
    feed(target="out.db", path=path)
    assert fastload("watch", "people.toml", "--once").code == code


def test_a_plain_load_passes_over_its_archive_too(fastload, feed, drop, tmp_path):
    feed(target="out.db", path="inbox/**/*.csv", archive_dir="inbox/done")
    for number in range(2):
        drop(f"{number}.csv", [number])
        assert fastload("load", "people.toml").code == 0
    assert ids_in(tmp_path / "out.db") == [0, 1]


def test_an_older_file_does_not_replace_a_newer(feed, drop, sweep, ids):
    feed(mode="refill")
    for name, age, status, rows in [
        ("1.csv", 2000, "loaded", [1]),
        ("2.csv", 1000, "skipped", [1]),
        ("3.csv", time.time() + 86_400, "loaded", [3]),
        ("4.csv", None, "loaded", [4]),
    ]:
        drop(name, [name[0]], age)
        assert (sweep(), ids()) == ([(name, status)], rows)


@pytest.mark.on("sqlite")
def test_the_archive_and_rejects_are_not_loaded(feed, drop, sweep, ids, tmp_path):
    feed(path="inbox/**/*.csv", archive_dir="inbox/done", rejects="inbox/rejects.csv", max_invalid_rows=1)
    drop("a.csv", [1, "x"])
    assert (sweep(), sweep(), ids()) == ([("a.csv", "loaded")], [], [1])
    assert len(list(tmp_path.glob("inbox/done/a_*.csv"))) == 1


@pytest.mark.on("sqlite")
def test_a_missed_archiving_is_made_up_without_loading(feed, drop, sweep, tmp_path):
    feed(mode="refill", archive_dir="done")
    file = drop("a.csv", [1])
    (tmp_path / "done").write_text("in the way")
    assert (sweep(), file.exists()) == ([("a.csv", "loaded")], True)
    (tmp_path / "done").unlink()
    assert (sweep(), file.exists()) == ([], False)


def test_events_wake_it_and_a_growing_file_is_awaited(feed, drop, start, tmp_path):
    feed(target="inbox/out.db")
    drop("first.csv", [0])
    watcher = start("watch", "people.toml", "--poll", "3600")
    wait_until(lambda: watcher.reports)
    with open(tmp_path / "inbox/slow.csv", "wb", buffering=0) as slow:
        for line in csv(range(1, 25)).splitlines(keepends=True):
            slow.write(line)
            time.sleep(0.1)
    wait_until(lambda: len(watcher.reports) == 2)
    assert watcher.stop() == 0
    assert outcomes(watcher.reports) == [("first.csv", "loaded"), ("slow.csv", "loaded")]
    assert ids_in(tmp_path / "inbox/out.db") == list(range(25))


def test_a_changed_spec_gives_refused_files_another_chance(feed, drop, start, tmp_path):
    feed(target="out.db")
    drop("a.csv", [1, "a-patient"])
    watcher = start("watch", "people.toml", *QUICK)
    wait_until(lambda: watcher.reports)
    feed(target="out.db", max_invalid=1)
    wait_until(lambda: "max_invalid" in watcher.troubles)
    feed(target="out.db", max_invalid_rows=1)
    wait_until(lambda: len(watcher.reports) == 2)
    assert outcomes(watcher.reports) == [("a.csv", "failed"), ("a.csv", "loaded")]
    assert "a-patient" not in str(watcher.reports) + watcher.troubles


@pytest.mark.on("sqlite")
def test_a_second_chance_does_not_undo_a_later_merge(feed, drop, sweep, ids):
    feed(mode="merge", key=["id"])
    refused = drop("a.csv", [1, "x"], age=1000)
    drop("b.csv", [2], age=2000)
    assert sweep() == [("a.csv", "failed"), ("b.csv", "loaded")]
    feed(mode="merge", key=["id"], max_invalid_rows=1)
    assert (sweep(), sweep(), ids()) == ([("a.csv", "skipped")], [], [2])
    refused.touch()
    assert (sweep(), ids()) == ([("a.csv", "loaded")], [1, 2])


def test_once_goes_on_past_a_file_that_must_wait(fastload, feed, drop):
    feed(target="out.db", mode="create")
    for number in range(3):
        drop(f"{number}.csv", [number], age=number + 1)
    outcome = fastload("watch", "people.toml", "--once", *QUICK)
    statuses = [line.split()[2] for line in outcome.out.splitlines()]
    assert (outcome.code, statuses) == (2, ["loaded", "failed", "failed"])


def test_once_does_all_that_it_can_before_it_reports_trouble(fastload, feed, drop, tmp_path):
    feed(target="out.db")
    (tmp_path / "lost.toml").write_text(spec(target="out.db", table="lost", path="unmounted"))
    drop("b.csv", [2])
    outcome = fastload("watch", "lost.toml", "people.toml", "--once", *QUICK)
    assert (outcome.code, "unmounted" in outcome.err, ids_in(tmp_path / "out.db")) == (3, True, [2])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "target"),
        ({"target": "out.db", "audit": False}, "audit"),
        ({"target": "out.parquet", "mode": "replace"}, "database"),
        ({"target": "out.db", "archive_dir": "inbox"}, "archive_dir"),
    ],
)
def test_it_does_not_start_on_a_spec_that_cannot_work(fastload, feed, settings, cause):
    feed(**settings)
    outcome = fastload("watch", "people.toml")
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_two_watchers_share_a_folder(feed, drop, start, db, ids):
    feed(mode="merge", key=["id"])
    for number in range(5):
        drop(f"{number}.csv", [number])
    watchers = [start("watch", "people.toml", "--to", db.url, "--once", *QUICK) for _ in range(2)]
    assert [watcher.process.wait(60) for watcher in watchers] == [0, 0]
    assert (sum(len(watcher.reports) for watcher in watchers), ids()) == (5, list(range(5)))


@pytest.fixture
def server():
    """It asks for no password, which a debug build takes longer to hash than to load a file."""
    with PostgreSQL() as server:
        (server.folder / "data/pg_hba.conf").write_text(f"host all all {HOST}/32 trust\n")
        server.restart()
        yield server


def test_500_files_through_kills_and_a_database_restart(fastload, feed, drop, start, server, tmp_path):
    feed(archive_dir="done", target=server.url("postgres"))
    chance = random.Random(1)
    bad = set(chance.sample(range(500), 25))

    def send(numbers):
        for number in numbers:
            rows = [*range(number * 10, number * 10 + 10), *(["x"] if number in bad else [])]
            if number % 25:
                drop(f"{number}.csv", rows)
                continue
            with open(tmp_path / f"inbox/{number}.csv", "wb", buffering=0) as slow:
                for line in csv(rows).splitlines(keepends=True):
                    slow.write(line)
                    time.sleep(0.02)

    def await_more_files(count):
        goal = len(list(tmp_path.glob("done/*"))) + count
        wait_until(lambda: len(list(tmp_path.glob("done/*"))) >= goal)

    sender = threading.Thread(target=send, args=[range(500)])
    sender.start()
    for life in range(5):
        watcher = start("watch", "people.toml")
        await_more_files(chance.randrange(20, 40))
        if life == 2:
            server.restart()
            await_more_files(5)
        time.sleep(chance.random() / 10)
        assert watcher.process.poll() is None
        watcher.kill()
    watcher = start("watch", "people.toml")
    sender.join()
    left = {f"{number}.csv" for number in bad}
    wait_until(lambda: set(os.listdir(tmp_path / "inbox")) == left, seconds=300)
    assert watcher.stop() == 0
    assert fastload("watch", "people.toml", "--once", "--settle", "0").code == 0

    with server.connect() as connection:
        rows = connection.execute("SELECT id FROM people ORDER BY id").fetchall()
    assert rows == [(id,) for id in range(5000) if id // 10 not in bad]
    loads = fastload("history", "--json", "--to", server.url("postgres")).report
    assert {Path(load["files"][0]).name for load in loads if load["rows_invalid"]} == left
    loaded = [load for load in reversed(loads) if load["status"] == "loaded"]
    assert Counter(Counter(load["files"][0] for load in loaded).values()) == {1: 475}
    last_life = {report["load_id"] for report in watcher.reports}
    memory = [load["peak_memory"] for load in loaded if load["load_id"] in last_life]
    assert len(memory) > 100 and memory[-1] - memory[30] < 16 << 20
