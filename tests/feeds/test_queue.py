import pytest
from support.daemon import wait_until
from support.people import csv, spec


@pytest.fixture
def run(fastload, db):
    return lambda *args: fastload(*args, "--to", db.url)


@pytest.fixture
def store(run, drop, tmp_path):
    def store(key, **settings):
        (tmp_path / "people.toml").write_text(spec(**{"mode": "append", "path": "inbox/*.csv"} | settings))
        assert run("spec", "add", key, "people.toml").code == 0

    return store


def ask(db, key, path):
    db.execute(f"INSERT INTO fastload_queue (spec, path) VALUES ('{key}', '{path}')")


def statuses(db):
    return [status for (status,) in db.query("SELECT status FROM fastload_queue ORDER BY id")]


def test_requests_from_the_command_and_from_sql_are_done_in_order(run, store, drop, db, ids):
    store("People", mode="refill")
    whole_path = drop("c.csv", [3])
    for name, rows in [("a.csv", [1]), ("b.csv", [2]), ("bad.csv", ["x"])]:
        drop(name, rows)
    assert run("queue", "add", "People", "inbox/b.csv", "bad.csv").code == 0
    ask(db, "People", whole_path)
    ask(db, "People", "a.csv")
    assert run("queue", "work", "--once").code == 0

    requests = run("queue", "list", "--json").report
    assert ([request["status"] for request in requests], ids()) == (["done", "failed", "done", "done"], [1])
    assert {request["load_id"] for request in requests} == {load["load_id"] for load in run("history", "--json").report}
    assert all(request["message"] and request["requested_at"] <= request["finished_at"] for request in requests)
    assert "bad.csv" in run("queue", "list", "--status", "failed").out


def test_a_request_reaches_only_stored_specs_and_their_own_files(run, store, drop, db, ids, tmp_path):
    store("People")
    (tmp_path / "outside.csv").write_bytes(csv([1]))
    (tmp_path / "inbox/link.csv").symlink_to(tmp_path / "outside.csv")
    drop("a.txt", [2])
    drop("a.csv", [3])
    paths = [tmp_path / "outside.csv", "../outside.csv", "link.csv", "a.txt", "*.csv", "", "-", "missing.csv"]
    for path in paths:
        ask(db, "People", path)
    ask(db, tmp_path / "people.toml", "a.csv")
    assert [run("queue", "add", *args).code for args in [("People", "outside.csv"), ("Peeple", "a.csv")]] == [2, 2]
    worked = run("queue", "work", "--once")
    assert (worked.code, "failed People: request 8: " in worked.out) == (0, True)
    assert (statuses(db), ids()) == (["failed"] * (len(paths) + 1), [])


def test_a_worker_must_be_given_its_target(fastload):
    assert fastload("queue", "work").code == 2


@pytest.mark.on("postgresql")
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_two_workers_and_one_ends_in_mid_load(store, drop, start, db, ids, ending):
    # This counts the commits, and holds a load up for as long as the test has lock 7.
    db.execute("CREATE TABLE commits (spec text)", "SELECT pg_advisory_lock(7)")
    store("People", post_sql=["INSERT INTO commits VALUES ('People')", "SELECT pg_advisory_xact_lock(7)"])
    store("Others", table="others", post_sql=["INSERT INTO commits VALUES ('Others')"])
    for number in range(10):
        drop(f"{number}.csv", [number])
        ask(db, "People", f"{number}.csv")
        ask(db, "Others", f"{number}.csv")
    workers = [start("queue", "work", "--to", db.url, "--poll", "0.1") for _ in range(2)]

    wait_until(lambda: db.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted"))
    [(holder,)] = db.query("SELECT worker FROM fastload_queue WHERE id = 1")
    victim, survivor = sorted(workers, key=lambda worker: not holder.endswith(f":{worker.process.pid}"))
    getattr(victim, ending)()
    wait_until(lambda: db.query("SELECT 1 FROM fastload_queue WHERE id = 1 AND attempts = 2"))
    db.execute("SELECT pg_advisory_unlock(7)")

    wait_until(lambda: statuses(db) == ["done"] * 20)
    assert survivor.stop() == 0
    assert ids() == list(range(10))
    assert db.query("SELECT spec, count(*) FROM commits GROUP BY 1 ORDER BY 1") == [("Others", 10), ("People", 10)]
    assert db.query("SELECT status, count(*) FROM fastload_loads WHERE status <> 'failed' GROUP BY 1") == [
        ("loaded", 20)
    ]
