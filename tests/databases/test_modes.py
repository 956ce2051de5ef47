"""What each mode does to a table, and what it refuses to do."""

import pytest
from support.databases import SERVERS
from support.ledger import COLUMNS, DEFINITION, KEYED_MODES, MODES, OLD, TREE, columns, new_rows, outcome


@pytest.mark.parametrize("mode", MODES)
def test_a_missing_table_is_created_with_its_key(db, ledger, mode):
    new = new_rows(mode, 30)
    assert ledger.loaded(new, mode=mode, key=["id"])["rows_loaded"] == 30
    assert (ledger.rows(), db.tables()) == (new, {"ledger"})
    with pytest.raises(Exception, match="(?i)unique|duplicate"):
        db.execute(f"INSERT INTO ledger VALUES {new[0]}")


@pytest.mark.parametrize("mode", MODES)
def test_an_existing_table_gets_the_modes_rows(db, ledger, mode):
    ledger.prepare(mode)
    new = new_rows(mode, 30)
    report = ledger.loaded(new, mode=mode, batch_rows=7)
    assert (ledger.rows(), db.tables()) == (outcome(mode, new), {"ledger"})
    if mode in KEYED_MODES:
        counts = {"append_new": (20, 0, 0), "merge": (20, 10, 0), "sync": (20, 10, 10)}
        assert tuple(report[f"rows_{what}"] or 0 for what in ("inserted", "updated", "deleted")) == counts[mode]


def test_create_refuses_a_table_with_rows(ledger):
    ledger.create()
    done = ledger.load(new_rows("append", 3))
    assert done.code == 2 and "append" in done.report["message"]
    assert ledger.rows() == OLD


@pytest.mark.parametrize("mode", ["replace", "refill", "sync"])
def test_a_file_without_rows_empties_nothing(ledger, mode):
    ledger.create()
    assert ledger.load([], mode=mode).code == 1
    assert ledger.rows() == OLD


def test_the_same_file_is_appended_once(ledger):
    ledger.create(definition="id int, name varchar(20), cents int")
    new = new_rows("append", 5)
    args = ledger.write(new, mode="append")
    assert [ledger.run(*args).report["status"] for _ in range(2)] == ["loaded", "skipped"]
    assert ledger.rows() == OLD + new
    assert ledger.run(*args, "--force").report["status"] == "loaded"
    assert len(ledger.rows()) == 30


@pytest.mark.parametrize("mode", ["append", "merge"])
def test_columns_match_by_name_and_the_others_are_left_alone(db, ledger, mode):
    ledger.create(
        definition="note varchar(9) DEFAULT 'none', cents int DEFAULT 7, name varchar(20), id int PRIMARY KEY"
    )
    db.execute("UPDATE ledger SET note = 'kept'")
    new = [(21, "b", None)] + [(20, "a", None)] * (mode == "merge")
    ledger.loaded(new, mode=mode)
    last = (20, "a", None, "kept") if mode == "merge" else (20, "old", 1, "kept")
    stored = db.query("SELECT id, name, cents, note FROM ledger WHERE id >= 20 ORDER BY id")
    assert stored == [last, (21, "b", None, "none")]


def test_sync_keeps_the_row_of_an_invalid_one(ledger):
    ledger.create()
    ledger.loaded([(1, "new", 5), (2, "new", "bad")], mode="sync", max_invalid_rows=1)
    assert ledger.rows() == [(1, "new", 5), OLD[1]]


@pytest.mark.parametrize("mode", KEYED_MODES)
def test_keys_that_repeat_under_the_collation_are_refused(db, ledger, mode):
    ledger.create(OLD[:1], f"id int, name {db.caseless_text}, cents int")
    assert ledger.load([(2, "ann", 1), (3, "ANN", 2)], mode=mode, key=["name"]).code
    assert ledger.rows() == OLD[:1]


@pytest.mark.parametrize("mode", KEYED_MODES)
def test_binary_keys_that_differ_by_a_zero_byte_are_never_mixed_up(db, ledger, mode):
    spec = {"columns": columns(code="binary", id="int"), "key": ["code"]}
    ledger.loaded([("ff", 1)], **spec)
    done = ledger.load([("ff", 1), ("0a", 2), ("0a00", 3), ("0a20", 4)], mode=mode, **spec)
    expected = (1, [(1,)]) if db.pads_binary else (0, [(1,), (2,), (3,), (4,)])
    assert (done.code, db.query("SELECT id FROM ledger ORDER BY id")) == expected


@pytest.mark.parametrize("mode", ["refill", "sync"])
def test_a_table_that_points_at_itself_loses_whole_branches(db, ledger, mode):
    tree = [(1, "root", None)] + [(number, "old", number // 2) for number in range(2, 200)]
    ledger.create([], TREE)
    ledger.loaded(tree, mode="append")
    new = [*tree[:3], (500, "new", 3), (501, "new", 500)]
    report = ledger.loaded(new, mode=mode)
    assert (ledger.rows(), report["rows_deleted"]) == (new, 196 if mode == "sync" else None)


def test_a_created_text_key_tells_case_and_accents_apart(ledger):
    new = [(1, "rene", 1), (2, "RENE", 1), (3, "rené", 1)]
    ledger.loaded(new, key=["name"])
    ledger.loaded([(2, "RENE", 9)], mode="merge", key=["name"])
    assert ledger.rows() == [new[0], (2, "RENE", 9), new[2]]


@pytest.mark.parametrize("dependent", ["view", "foreign key", "trigger"])
def test_replace_refuses_to_break_what_refill_keeps(db, ledger, dependent):
    ledger.create()
    db.execute("CREATE TABLE seen (id int)")
    statements = {
        "view": ["CREATE VIEW totals AS SELECT sum(cents) AS cents FROM ledger"],
        "foreign key": ["CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES ledger (id))"],
        "trigger": db.trigger_sql("ledger", "INSERT INTO seen VALUES (1)"),
    }
    db.execute(*statements[dependent])
    new = new_rows("refill", 3)
    message = ledger.load(new, mode="replace").report["message"]
    assert dependent in message and "refill" in message
    assert ledger.rows() == OLD
    ledger.loaded(new, mode="refill")
    assert ledger.rows() == new
    assert bool(db.query("SELECT id FROM seen")) == (dependent == "trigger")


@pytest.mark.parametrize("mode", ["refill", "sync"])
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_no_mode_reaches_into_another_table(db, ledger, mode, action):
    ledger.create()
    db.execute(f"CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES ledger (id) ON DELETE {action})")
    db.execute("INSERT INTO child VALUES (1)")
    done = ledger.load(new_rows(mode, 3), mode=mode)
    assert done.code and "child" in done.report["message"]
    assert (ledger.rows(), db.query("SELECT id FROM child")) == (OLD, [(1,)])


@pytest.mark.on(*SERVERS)
def test_a_table_of_the_same_name_in_another_schema_is_another_table(db, ledger):
    other = f"other_{db.name}"
    db.execute(f"CREATE SCHEMA {other}", f"CREATE TABLE {other}.ledger ({DEFINITION})")
    db.execute(f"INSERT INTO {other}.ledger VALUES {OLD[0]}")
    ledger.create(OLD[:1], f"{DEFINITION}, FOREIGN KEY (id) REFERENCES {other}.ledger (id) ON DELETE CASCADE")
    done = ledger.load(new_rows("refill", 3), mode="refill", table=f"{other}.ledger")
    assert (done.code, ledger.rows()) == (2, OLD[:1])


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_view_is_not_loaded(db, ledger, mode):
    ledger.create()
    db.execute("CREATE VIEW front AS SELECT * FROM ledger")
    done = ledger.load(new_rows("append", 3), table="front", mode=mode)
    assert done.code == 2 and "not a table" in done.report["message"]


def test_foreign_keys_are_checked(db, ledger):
    db.execute("CREATE TABLE parent (id int PRIMARY KEY)", "INSERT INTO parent VALUES (1)")
    ledger.create(definition=f"{DEFINITION}, FOREIGN KEY (cents) REFERENCES parent (id)")
    assert ledger.load([(21, "a", 1), (22, "b", 2)], mode="append").code == 3
    assert ledger.rows() == OLD


@pytest.mark.on(*SERVERS)
@pytest.mark.parametrize("mode", ["replace", "refill"])
def test_grants_stay(db, ledger, mode):
    ledger.create()
    reader = db.add_user("SELECT", "ledger")
    ledger.loaded(new_rows(mode, 3), mode=mode)
    assert db.can_read(reader, "ledger")


@pytest.mark.parametrize("mode", ["replace", "append", "merge"])
def test_hooks_run_before_and_after_the_rows(db, ledger, mode):
    ledger.create()
    db.execute("CREATE TABLE counts (step int, total int)")
    hook = "INSERT INTO counts SELECT {}, count(*) FROM ledger WHERE name <> 'who?'"
    new = new_rows(mode, 30)
    ledger.loaded(new, mode=mode, pre_sql=[hook.format(1)], post_sql=[hook.format(2)])
    assert db.query("SELECT total FROM counts ORDER BY step") == [(20,), (len(outcome(mode, new)),)]


@pytest.mark.parametrize("mode", ["replace", "merge"])
def test_hostile_names_stay_names(db, ledger, mode):
    table, *names = ["x\"]`'; DROP TABLE ledger; --?", "a\"]`'?\\ $1 :p", "select", "%s @P1 é"]
    table, *names = map(db.nameable, [table, *names])
    ledger.create()
    renamed = [column | {"name": name} for column, name in zip(COLUMNS, names, strict=True)]
    for cents in (1, 2):
        ledger.loaded([(1, "a", cents)], mode=mode, table=table, columns=renamed, key=names[:1])
    assert db.query(f"SELECT {', '.join(map(db.quote, names))} FROM {db.quote(table)}") == [(1, "a", 2)]
    assert ledger.rows() == OLD


def test_a_single_column_keeps_empty_text_and_null_apart(db, ledger):
    ledger.loaded([("",), (None,), ("\\.",)], columns=columns(name="text"))
    assert sorted(db.query("SELECT name FROM ledger"), key=str) == [("",), ("\\.",), (None,)]


def test_a_key_needs_no_index_in_the_table(db, ledger):
    ledger.create([(number, f"{'x' * 70}{number}", 1) for number in (1, 2)], "id int, name varchar(999), cents int")
    new = [(number, f"{'x' * 70}{number}", 5) for number in (2, 3)]
    ledger.loaded(new, columns=columns(id="int", name="text", cents="int"), mode="sync", key=["name", "id"])
    assert ledger.rows() == new
