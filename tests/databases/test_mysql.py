"""What is peculiar to MySQL and MariaDB."""

import json

import pytest
from support import servers
from support.databases import MYSQLS
from support.ledger import DEFINITION, OLD, TREE, columns, new_rows

pytestmark = pytest.mark.on(*MYSQLS)


def test_a_table_without_transactions_is_refused(db, ledger):
    ledger.create()
    db.execute("ALTER TABLE ledger ENGINE = MyISAM")
    assert "InnoDB" in ledger.load(new_rows("append", 3), mode="append").report["message"]
    assert ledger.rows() == OLD


def test_a_mere_warning_rolls_back(db, ledger):
    db.execute("CREATE TABLE ledger (flags set('a', 'b'))")
    assert ledger.load([("a",), ("c",)], columns=columns(flags="text"), mode="append").code == 3
    assert db.query("SELECT * FROM ledger") == []


def test_the_servers_sql_mode_changes_no_value(db, ledger):
    ledger.create([], "id int AUTO_INCREMENT PRIMARY KEY, name text, cents int, doubled int AS (cents * 2)")
    only_mariadb = "" if isinstance(db.server, servers.MySQL) else ",EMPTY_STRING_IS_NULL"
    db.execute(f"SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH{only_mariadb}'")
    try:
        ledger.loaded([(0, "", 1), (5, "a\\\t\0", 2)], mode="append")
    finally:
        db.execute("SET GLOBAL sql_mode = DEFAULT")
    assert db.query("SELECT * FROM ledger") == [(0, "", 1, 2), (5, "a\\\t\0", 2, 4)]


def test_a_hook_that_commits_does_not_let_half_a_load_in(ledger):
    ledger.create()
    rows = [*new_rows("refill", 100), (999, "last", -1)]
    assert ledger.load(rows, mode="refill", batch_rows=10, pre_sql=["CREATE TABLE notes (id int)"]).code == 3
    assert ledger.rows() == OLD


def test_no_local_file_is_ever_sent(db, ledger):
    ledger.create()
    hook = "LOAD DATA LOCAL INFILE 'ledger.csv' INTO TABLE ledger"
    assert ledger.load(new_rows("append", 3), mode="append", post_sql=[hook]).code == 3
    assert ledger.rows() == OLD


def test_the_table_that_a_killed_swap_retired_is_removed(db, ledger):
    db.execute(f"CREATE TABLE fastload_stage_{'0' * 24}_old (id int)")
    ledger.loaded(OLD)
    assert db.tables() == {"ledger"}


def test_a_unix_socket(db, ledger):
    ledger.loaded(OLD, to=f"{db.url}?socket={db.server.folder}/socket")
    assert ledger.rows() == OLD


def test_the_servers_time_zone_fills_defaults_and_moves_no_instant(db, ledger):
    db.execute("CREATE TABLE ledger (id int, added datetime DEFAULT NOW(), instant timestamp NULL)")
    db.execute("SET GLOBAL time_zone = '+05:00'", "SET time_zone = '+05:00'")
    try:
        ledger.loaded([(1,)], columns=columns(id="int"), mode="append")
        ledger.loaded([(1, "1970-01-02T00:00:00Z")], columns=columns(id="int", instant="timestamptz"), mode="merge")
    finally:
        db.execute("SET GLOBAL time_zone = SYSTEM")
    assert db.query("SELECT TIMESTAMPDIFF(HOUR, added, NOW()), UNIX_TIMESTAMP(instant) FROM ledger") == [(0, 86_400)]


def test_a_type_that_does_not_fit_is_told_which_does(db, ledger):
    db.execute("CREATE TABLE ledger (at timestamp NULL)")
    assert "`timestamptz`" in ledger.load([("2024-01-31",)], columns=columns(at="timestamp")).report["message"]


@pytest.mark.parametrize("has_trigger", [False, True])
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "RESTRICT"])
def test_a_foreign_key_that_the_login_cannot_see_changes_no_other_table(db, ledger, action, has_trigger):
    ledger.create()
    db.execute(f"CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES ledger (id) ON DELETE {action})")
    db.execute("INSERT INTO child VALUES (1)")
    if has_trigger:
        db.execute("CREATE TRIGGER on_delete AFTER DELETE ON ledger FOR EACH ROW SET @seen = 1")
    url = db.add_user("SELECT, INSERT, DELETE, TRIGGER", "ledger")
    for right in ("SELECT", "REFERENCES"):
        assert "foreign key" in ledger.load(new_rows("refill", 3), mode="refill", to=url).report["message"]
        db.execute(f"GRANT {right} ON {db.name}.* TO {db.guest}")
    cause = "points at" if action == "RESTRICT" else "child"
    assert cause in ledger.load(new_rows("refill", 3), mode="refill", to=url).report["message"]
    assert (ledger.rows(), db.query("SELECT id FROM child")) == (OLD, [(1,)])


def test_a_table_that_nothing_can_point_at_needs_no_other_right(db, ledger):
    ledger.create(definition="id int, name text, cents int")
    ledger.loaded(OLD[:3], mode="refill", to=db.add_user("SELECT, INSERT, DELETE", "ledger"))
    assert ledger.rows() == OLD[:3]


@pytest.mark.on("mariadb")
@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE ledger ADD line int DEFAULT NEXTVAL(numbers)",
        "ALTER TABLE ledger PARTITION BY HASH (id) PARTITIONS 4",
        "ALTER TABLE ledger ADD SYSTEM VERSIONING",
        "ALTER TABLE ledger ADD FULLTEXT (name)",
        "ALTER TABLE ledger ADD boss int REFERENCES ledger (id) ON DELETE SET NULL",
        "ALTER TABLE ledger ADD other int REFERENCES others (id) ON DELETE CASCADE",
        "CREATE TRIGGER on_delete AFTER DELETE ON ledger FOR EACH ROW INSERT INTO others VALUES (OLD.id)",
    ],
)
def test_nothing_else_passes_for_a_hidden_cascade(db, ledger, change):
    ledger.create()
    db.execute("CREATE SEQUENCE numbers", "CREATE TABLE others (id int PRIMARY KEY)", change)
    ledger.loaded(OLD[:3], mode="refill")
    assert ledger.rows() == OLD[:3]


def test_the_texts_of_a_key_share_its_index(db, ledger):
    spec = {"columns": columns(a="varchar(8)", b="text", c="text", d="varchar(700)", e="int"), "key": list("abcde")}
    row = ("é" * 8, *["😀" * 249] * 3, 1)
    assert ledger.loaded([row, ("a", "b", "c", "d" * 700, 2)], max_invalid_rows=1, **spec)["rows_invalid"] == 1
    assert db.query("SELECT * FROM ledger") == [row]


@pytest.mark.parametrize(
    ("change", "new", "cause"),
    [
        ("UPDATE ledger SET cents = 2 WHERE id = 1", OLD[:1], "loop"),
        ("SELECT 1", [(5, "early", 6), (6, "late", 6)], "must come after"),
    ],
)
def test_what_a_check_of_each_row_forbids_is_named(db, ledger, change, new, cause):
    ledger.create(definition=TREE)
    db.execute("UPDATE ledger SET cents = NULL WHERE id = 1", change)
    before = ledger.rows()
    assert cause in ledger.load(new, mode="refill").report["message"]
    assert ledger.rows() == before


@pytest.mark.parametrize("reader", ["pre_sql", "post_sql", "trigger"])
def test_no_step_of_a_job_meets_the_old_rows_of_a_replaced_table(db, ledger, reader):
    def run(*names):
        loads = [{"spec": f"{name}.json", "path": f"{name}.csv"} for name in names]
        (ledger.folder / "job.json").write_text(json.dumps({"loads": loads}))
        return ledger.run("run", "job.json")

    ledger.create()
    count = "INSERT INTO counts SELECT count(*) FROM ledger"
    db.execute("CREATE TABLE counts (total int)", f"CREATE TABLE facts ({DEFINITION})")
    db.execute(*db.trigger_sql("facts", count) * (reader == "trigger"))
    ledger.write(OLD[:3], mode="replace")
    ledger.write(OLD[:1], name="facts", mode="append", **({} if reader == "trigger" else {reader: count}))
    done = run("ledger", "facts")
    assert (done.code, reader in done.report["message"]) == (2, True)
    assert (ledger.rows(), db.tables()) == (OLD, {"ledger", "counts", "facts"})
    assert run("facts", "ledger").code == 0
    assert (ledger.rows(), db.query("SELECT * FROM counts")) == (OLD[:3], [(20,)])
