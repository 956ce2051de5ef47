"""Locks, leftovers, the audit table, jobs and passwords."""

import json
import time
from contextlib import contextmanager

import pytest
from support.databases import MYSQLS, SERVERS
from support.ledger import OLD, new_rows, outcome
from support.servers import HOST, PASSWORD, USER


@contextmanager
def stalled_load(ledger, rows, **spec):
    """A load that holds its table's lock, and waits for the end of its standard input."""
    ledger.write(rows, name="stalled", table="ledger", **spec)
    with ledger.start("load", "stalled.json", "-") as process:
        # A pipe takes 64 KiB, so once more than that is written the load has begun to read.
        process.stdin.write((ledger.folder / "stalled.csv").read_bytes())
        process.stdin.flush()
        yield process


def test_two_loads_of_a_table_take_turns(ledger):
    ledger.create()
    first, second = new_rows("refill", 10_000), new_rows("merge", 30)
    with stalled_load(ledger, first, mode="refill") as stalled:
        impatient = ledger.run(*ledger.write(OLD, mode="refill"), env={"FASTLOAD_LOCK_WAIT": 1})
        assert impatient.code == 3
        with ledger.start(*ledger.write(second[:5], mode="sync")) as patient:
            time.sleep(0.3)
            assert patient.poll() is None
            stalled.communicate()
            patient.communicate()
    assert (stalled.returncode, patient.returncode, ledger.rows()) == (0, 0, second[:5])


@pytest.mark.on(*SERVERS)
def test_a_staging_table_is_removed_only_once_its_load_is_dead(db, ledger):
    ledger.create()
    with stalled_load(ledger, new_rows("replace", 10_000), mode="replace") as stalled:
        staging = db.tables() - {"ledger"}
        ledger.loaded(OLD, name="other", mode="replace")
        assert len(staging) == 1 and db.tables() == {"ledger", "other", *staging}
        stalled.kill()
    ledger.loaded(OLD, mode="refill")
    assert db.tables() == {"ledger", "other"}


def test_an_interrupt_rolls_back_and_leaves_nothing(db, ledger):
    ledger.create()
    with stalled_load(ledger, new_rows("replace", 10_000), mode="replace") as stalled:
        stalled.terminate()
        assert stalled.wait(60) != 0
    assert (ledger.rows(), db.tables()) == (OLD, {"ledger"})


def test_every_load_is_recorded(db, ledger):
    good = ledger.loaded([*OLD, (21, "Private Patient", "bad")], max_invalid_rows=1)
    bad = ledger.load([(22, "a", "Private Patient")], mode="append").report
    recorded = db.query("SELECT load_id, mode, status, rows_loaded, rows_invalid FROM fastload_loads")
    assert sorted(recorded) == [
        (good["load_id"], "create", "loaded", 20, 1),
        (bad["load_id"], "append", "failed", 0, 1),
    ]
    assert "Private" not in str(db.query("SELECT * FROM fastload_loads"))


@pytest.mark.on(*SERVERS)
def test_a_load_goes_on_without_the_right_to_keep_records(db, ledger):
    ledger.create()
    new = new_rows("append", 3)
    report = ledger.loaded(new, mode="append", to=db.add_user("SELECT, INSERT", "ledger"))
    assert "fastload_loads" in " ".join(report["warnings"])
    assert ledger.rows() == OLD + new


@pytest.mark.on("postgresql", *MYSQLS)
def test_an_append_needs_only_the_right_to_insert(db, ledger):
    ledger.create()
    new = new_rows("append", 3)
    ledger.loaded(new, mode="append", to=db.add_user("INSERT", "ledger"))
    assert ledger.rows() == OLD + new


def test_the_audit_table_cannot_be_replaced(db, ledger):
    ledger.loaded(OLD)
    assert ledger.load(OLD, table="fastload_loads", mode="replace").code == 2
    assert db.query("SELECT status FROM fastload_loads") == [("loaded",)]


def test_a_file_that_did_not_come_is_recorded(db, ledger):
    ledger.loaded(OLD)
    done = ledger.run("load", "ledger.json", "late.csv")
    assert (done.code, done.report["table"]) == (3, "ledger")
    (last, _) = ledger.run("history").report
    assert (last["load_id"], last["status"], last["files"]) == (done.report["load_id"], "failed", [])
    assert "late.csv" in last["message"]


@pytest.mark.parametrize("mode", ["replace", "refill", "merge"])
@pytest.mark.parametrize("last_cents", [1, "bad", -1])
def test_a_job_loads_all_its_tables_or_none(db, ledger, mode, last_cents):
    ledger.create()
    db.execute("CREATE TABLE facts (id int, name varchar(20), cents int CHECK (cents >= 0))")
    new = new_rows(mode, 30)
    ledger.write(new, mode=mode)
    ledger.write(OLD, name="fresh")
    ledger.write([(1, "a", last_cents)], name="facts", mode="append")
    loads = [{"spec": f"{name}.json", "path": f"{name}.csv"} for name in ("ledger", "fresh", "facts")]
    (ledger.folder / "job.json").write_text(json.dumps({"loads": loads}))
    done = ledger.run("run", "job.json")
    found = (done.code, ledger.rows(), len(db.query("SELECT id FROM facts")), "fresh" in db.tables())
    expected = {1: (0, outcome(mode, new), 1, True), "bad": (1, OLD, 0, False), -1: (3, OLD, 0, False)}
    assert found == expected[last_cents], done.out
    assert db.tables() <= {"ledger", "fresh", "facts"}


def test_ping(db, ledger, fastload):
    ledger.create()
    assert fastload("ping", db.url).code == 0


@pytest.mark.on("postgresql", *MYSQLS)
def test_a_password_shows_nowhere(db, ledger, fastload):
    wrong = db.server.url(db.name, password="s3cret but wrong")
    runs = [ledger.load(OLD), ledger.load(OLD), ledger.load(OLD, to=wrong), fastload("ping", wrong)]
    runs += [fastload("ping", db.url), ledger.load(OLD, to=f"{db.url}?s3cret=1")]
    assert [done.code != 0 for done in runs] == [False, True, True, True, False, True]
    assert "s3cret" not in str(runs) + str(db.query("SELECT * FROM fastload_loads"))


@pytest.mark.on("postgresql", *MYSQLS)
def test_the_password_may_come_from_the_environment(db, ledger):
    url = f"{db.server.scheme}://{USER}@{HOST}:{db.server.port}/{db.name}"
    assert ledger.run(*ledger.write(OLD), to=url, env={"PGPASSWORD": PASSWORD, "MYSQL_PWD": PASSWORD}).code == 0
