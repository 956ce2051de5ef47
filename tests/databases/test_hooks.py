"""`pre_sql` and `post_sql` stay inside the load's transaction."""

import pytest
from support.databases import MYSQLS, SERVERS
from support.ledger import OLD, new_rows

NEW = new_rows("refill", 30)
REFUSED_LAST = [*NEW, (999, "last", -1)]


@pytest.mark.on("sqlite", "postgresql", "mssql")
@pytest.mark.parametrize("hook", ["pre_sql", "post_sql"])
@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_a_hook_cannot_end_the_transaction(ledger, hook, ending):
    ledger.create()
    done = ledger.load(NEW, mode="refill", **{hook: [f"UPDATE ledger SET cents = 2; {ending}"]})
    assert done.code == 3 and "transaction" in done.report["message"]
    assert ledger.rows() == OLD


@pytest.mark.parametrize("script", ["COMMIT", "BEGIN; SELECT 1; COMMIT", "SET autocommit = 1"])
def test_no_script_lets_a_failed_refill_empty_the_table(ledger, script):
    ledger.create()
    assert ledger.load(REFUSED_LAST, mode="refill", pre_sql=[script]).code == 3
    assert ledger.rows() == OLD


def test_rows_that_a_hook_rolled_back_are_not_reported_as_loaded(ledger):
    ledger.create()
    assert ledger.load(NEW, mode="refill", post_sql=["ROLLBACK"]).code == 3
    assert ledger.rows() == OLD


def test_every_statement_of_a_hook_is_checked(ledger):
    ledger.create()
    assert ledger.load(NEW, mode="refill", post_sql=["SELECT 1; DELETE FROM nowhere"]).code == 3
    assert ledger.rows() == OLD


def test_a_hook_may_index_the_table(db, ledger):
    ledger.loaded(NEW, post_sql=["CREATE UNIQUE INDEX names ON ledger (cents)"])
    assert ledger.rows() == NEW
    assert ledger.load([(999, "last", NEW[0][2])], mode="append").code == 3


@pytest.mark.on(*SERVERS)
def test_a_failed_load_is_not_left_truncated(ledger):
    ledger.create()
    assert ledger.load(REFUSED_LAST, mode="append", pre_sql=["TRUNCATE TABLE ledger"]).code
    assert ledger.rows() == OLD


@pytest.mark.on(*MYSQLS)
def test_a_failure_after_ddl_says_that_the_rows_stay(ledger):
    ledger.create()
    done = ledger.load(NEW, mode="refill", post_sql=["CREATE TABLE notes (id int)", "DELETE FROM nowhere"])
    assert done.code == 3 and "stay" in done.report["message"]
    assert ledger.rows() == NEW
