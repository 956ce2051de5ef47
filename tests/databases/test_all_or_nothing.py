"""However a load ends, the table holds the old rows or the new ones, and running it again sets it right."""

import time
from contextlib import closing

import pytest
from support.databases import SERVERS
from support.ledger import MODES, OLD, new_rows, outcome
from support.proxy import Proxy

ROWS = 10_000
SPEC = {"batch_rows": 1000}

every_mode = pytest.mark.parametrize("mode", MODES)


def assert_a_second_run_finishes(ledger, args, expected):
    # `create` refuses a table that the first run did fill.
    was_filled = ledger.rows() == expected
    done = ledger.run(*args)
    assert done.code == 0 or (was_filled and "append" in done.report["message"]), done.out
    assert ledger.rows() == expected


@every_mode
def test_a_bad_last_row(db, ledger, mode):
    old = ledger.prepare(mode)
    done = ledger.load([*new_rows(mode, ROWS), (999_999, "last", "bad")], mode=mode, **SPEC)
    assert (done.code, done.report["errors"][0]["line"]) == (1, ROWS + 2)
    assert (ledger.rows(), db.tables()) == (old, {"ledger"})


@pytest.mark.parametrize("validate_first", [False, True])
def test_a_failed_load_creates_no_table(db, ledger, validate_first):
    assert ledger.load([*new_rows("create", ROWS), ("bad", "last", 1)], validate_first=validate_first, **SPEC).code == 1
    assert db.tables() == set()


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "replace"])
def test_a_constraint_that_only_the_server_knows(db, ledger, mode):
    old = ledger.prepare(mode)
    new = new_rows(mode, ROWS)
    done = ledger.load([*new, (999_999, "Private Patient", -1)], mode=mode, **SPEC)
    assert done.code == 3
    assert (ledger.rows(), db.tables()) == (old, {"ledger"})
    assert "Private" not in done.report["message"] + str(db.query("SELECT message FROM fastload_loads"))
    ledger.loaded(new, mode=mode)
    assert ledger.rows() == outcome(mode, new)


def test_a_key_that_the_table_already_has(ledger):
    ledger.create()
    assert ledger.load([*new_rows("append", ROWS), OLD[0]], mode="append", **SPEC).code == 3
    assert ledger.rows() == OLD


@every_mode
def test_a_failing_hook(db, ledger, mode):
    old = ledger.prepare(mode)
    # Where DDL commits, the swap comes before post_sql and cannot be undone.
    hook = "post_sql" if db.has_transactional_ddl or mode != "replace" else "pre_sql"
    statements = ["UPDATE ledger SET cents = 2", "DELETE FROM nowhere"]
    assert ledger.load(new_rows(mode, 30), mode=mode, **{hook: statements}).code == 3
    assert (ledger.rows(), db.tables()) == (old, {"ledger"})


@pytest.mark.on(*SERVERS)
@every_mode
@pytest.mark.parametrize("moment", ["amid the rows", "before the commit", "during the commit"])
def test_a_dropped_connection(db, ledger, mode, moment):
    old = ledger.prepare(mode)
    ledger.loaded(OLD, name="other")
    new = new_rows(mode, ROWS)
    args = ledger.write(new, mode=mode, **SPEC)

    def drop_when(chunk, sent):
        return sent > 100_000 and (moment == "amid the rows" or db.publishes(chunk, mode))

    with Proxy(db.address, drop_when, deliver=moment == "during the commit") as proxy:
        done = ledger.run(*args, to=db.url_through(proxy.port))
    assert proxy.dropped
    if mode == "replace" and not db.has_transactional_ddl and moment != "amid the rows":
        assert "outcome is unknown" in done.report["message"]
        assert ledger.rows() in (old, outcome(mode, new))
    else:
        assert (done.code, ledger.rows()) in [(0, outcome(mode, new)), (3, old)], done.out
    assert_a_second_run_finishes(ledger, args, outcome(mode, new))
    assert db.tables() == {"ledger", "other"}


@every_mode
def test_kill_9_at_varied_moments(db, ledger, mode):
    new = new_rows(mode, ROWS)
    args = ledger.write(new, mode=mode, **SPEC)
    old = ledger.prepare(mode)
    duration = ledger.run(*args).report["seconds"]
    for share in (0.25, 0.5, 0.75, 0.95):
        db.execute("DROP TABLE ledger", "DELETE FROM fastload_loads")
        ledger.prepare(mode)
        with ledger.start(*args) as process:
            time.sleep(duration * share)
            process.kill()
        assert ledger.rows() in (old, outcome(mode, new))
        assert_a_second_run_finishes(ledger, args, outcome(mode, new))
    # A refused `create` need not clear up after its killed predecessor.
    assert mode == "create" or db.tables() == {"ledger"}


@every_mode
def test_a_reader_sees_the_old_rows_or_the_new(db, ledger, mode):
    old = ledger.prepare(mode)
    new = new_rows(mode, 3 * ROWS)
    seen = set()
    with closing(db.connect()) as reader, ledger.start(*ledger.write(new, mode=mode, **SPEC)) as process:
        while process.poll() is None:
            cursor = reader.cursor()
            cursor.execute("SELECT count(*), coalesce(sum(cents), 0) FROM ledger")
            seen.update(map(tuple, cursor.fetchall()))
            time.sleep(0.005)
    assert process.returncode == 0
    assert seen and seen <= {(len(rows), sum(row[2] for row in rows)) for rows in (old, outcome(mode, new))}
