"""What is particular to SQL Server. Collected only when FASTLOAD_TEST_MSSQL_URL names one."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest
from support.ledger import OLD, columns, new_rows

pytestmark = pytest.mark.on("mssql")

LAST_DATETIME = datetime(9999, 12, 31, 23, 59, 59, 997_000)
MOMENT = datetime(2024, 2, 29, 1, 2, 3, 4000, UTC)

# A column's type, the spec's, values that it holds, and values that it would change.
FITS = [
    ("varchar(3)", "text", ["é€ÿ", "", "a  "], ["ő", "😀", "abcd"]),
    ("varchar(6) COLLATE Cyrillic_General_CI_AS", "text", ["Привет"], ["é"]),
    ("varchar(4) COLLATE Japanese_CI_AS", "text", ["日本"], ["日本語"]),
    ("varchar(5) COLLATE Latin1_General_100_CI_AS_SC_UTF8", "text", ["a😀"], ["é😀"]),
    ("varchar(max)", "text", ["é" * 100_000, "a"], ["😀"]),
    ("nvarchar(3)", "text", ["a😀"], ["😀😀"]),
    ("nvarchar(2001)", "text", ["é" * 2001], ["é" * 2002]),
    ("nvarchar(4000)", "text", ["😀" * 2000, ""], ["😀" * 2000 + "a"]),
    ("nchar(3000)", "text", ["é" * 3000], ["é" * 3001]),
    ("nvarchar(max)", "text", ["a" * 32_767, "a" * 32_768, "😀" * 100_000, ""], []),
    ("ntext", "text", ["😀" * 40_000], []),
    ("varbinary(max)", "binary", [b"\1" * 65_535, b"\2" * 65_536], []),
    ("binary(2)", "binary", [b"\0\xff"], [b"\1", b"\1\2\3"]),
    ("image", "binary", [b"\0\xff"], []),
    ("money", "money", [Decimal("-922337203685477.5808"), Decimal("922337203685477.5807")], ["922337203685477.5808"]),
    ("smallmoney", "decimal(12,5)", [Decimal("-214748.3648")], ["214748.3648", "0.00001"]),
    ("decimal(38,38)", "decimal(38,38)", [Decimal("0." + "9" * 38), Decimal("-1e-38")], []),
    ("numeric(9,2)", "decimal(12,3)", [Decimal("-9999999.99"), Decimal("0.01")], ["10000000", "0.001"]),
    ("float", "double", [0.1], ["NaN", "inf"]),
    (
        "datetime",
        "timestamp",
        [datetime(1753, 1, 1, 0, 0, 0, 3000), LAST_DATETIME],
        ["1752-12-31", MOMENT.replace(tzinfo=None)],
    ),
    ("smalldatetime", "timestamp", [datetime(2079, 6, 6, 23, 59)], ["2079-06-07", "2024-01-31 00:00:01"]),
    ("datetime2(0)", "timestamp", [datetime(9999, 12, 31, 23, 59, 59)], ["2024-01-31 00:00:00.5"]),
    ("time(2)", "time", [time(23, 59, 59, 990_000)], ["00:00:00.001"]),
    ("datetimeoffset(3)", "timestamptz", [MOMENT], ["2024-01-31T00:00:00.0001Z"]),
]


@pytest.mark.parametrize("mode", ["append", "merge"])
@pytest.mark.parametrize(("declared", "kind", "held", "changed"), FITS, ids=[fit[0] for fit in FITS])
def test_a_value_arrives_exactly_or_its_row_is_invalid(db, ledger, mode, declared, kind, held, changed):
    if "UTF8" in declared:
        db.require_microsoft("UTF-8 collations")
    db.execute(f"CREATE TABLE ledger (id int, cell {declared} NULL)", "INSERT INTO ledger (id) VALUES (0)")
    cells = [value.hex() if isinstance(value, bytes) else value for value in [*held, None, *changed]]
    report = ledger.loaded(enumerate(cells, 1), columns=columns(id="int", cell=kind), mode=mode, max_invalid_rows=9)
    assert report["rows_invalid"] == len(changed)
    assert db.query("SELECT cell FROM ledger WHERE id > 0 ORDER BY id") == [(value,) for value in [*held, None]]


def test_no_time_or_decimal_drifts(db, ledger):
    steps = (datetime.min + number * timedelta(days=1801, seconds=4547, microseconds=999) for number in range(2000))
    rows = [(at.date(), at.time(), at, at.replace(tzinfo=UTC), Decimal(f"{at:%j%M.%f}")) for at in steps]
    ledger.loaded(rows, columns=columns(d="date", t="time", ts="timestamp", tz="timestamptz", n="decimal(20,6)"))
    assert db.query("SELECT * FROM ledger ORDER BY d") == rows


# The driver can copy straight into the first, and not into the second.
either_route = pytest.mark.parametrize("name_type", ["nvarchar(20)", "nvarchar(3000)"])


@either_route
@pytest.mark.parametrize("mode", ["append", "merge"])
def test_an_identity_is_kept_when_given_and_assigned_when_not(db, ledger, mode, name_type):
    db.execute(f"CREATE TABLE ledger (id int IDENTITY(100, 1), name {name_type}, cents int, twice AS cents * 2)")
    db.execute("INSERT INTO ledger (name, cents) VALUES ('first', 1)")
    ledger.loaded([("assigned", 2)], columns=columns(name="text", cents="int"), mode=mode, key=["cents"])
    ledger.loaded([(7, "given", 3)], mode=mode)
    stored = db.query("SELECT id, name, twice FROM ledger ORDER BY cents")
    assert stored == [(100, "first", 2), (101, "assigned", 4), (7, "given", 6)]


def test_a_computed_column_cannot_be_loaded(db, ledger):
    db.execute("CREATE TABLE ledger (id int, name varchar(20), cents AS id * 2)")
    done = ledger.load(OLD, mode="append")
    assert done.code == 2 and "computed" in done.report["message"]


@either_route
def test_a_null_is_kept_and_a_missing_column_gets_its_default(db, ledger, name_type):
    db.execute(f"CREATE TABLE ledger (id int, name {name_type} DEFAULT 'x', cents int DEFAULT 7, more int DEFAULT 8)")
    ledger.loaded([(1, None, None)], mode="append")
    assert db.query("SELECT * FROM ledger") == [(1, None, None, 8)]


@either_route
def test_a_trigger_sees_every_row_and_is_not_counted(db, ledger, name_type):
    db.execute(f"CREATE TABLE ledger (id int, name {name_type}, cents int)", "CREATE TABLE seen (id int)")
    db.execute(*db.trigger_sql("ledger", "INSERT INTO seen SELECT id FROM inserted"))
    ledger.loaded(OLD, mode="append", batch_rows=7)
    report = ledger.loaded(new_rows("merge", 30), mode="merge")
    assert (report["rows_inserted"], report["rows_updated"]) == (20, 10)
    assert db.query("SELECT id FROM seen ORDER BY id") == [(number,) for number in range(1, 41)]


def test_constraints_stay_trusted(db, ledger):
    db.require_microsoft("untrusted constraints")
    ledger.create()
    ledger.loaded(new_rows("append", 3), mode="append")
    assert db.query("SELECT is_not_trusted FROM sys.check_constraints") == [(False,)]


@pytest.mark.parametrize("mode", ["append", "merge"])
def test_rows_that_an_index_would_drop_refuse_the_load(db, ledger, mode):
    db.require_microsoft("IGNORE_DUP_KEY")
    ledger.create(OLD[:1])
    db.execute("CREATE UNIQUE INDEX names ON ledger (name) WITH (IGNORE_DUP_KEY = ON)")
    done = ledger.load([(2, "new", 1), (3, "old", 1)], mode=mode)
    assert done.code == 3 and "IGNORE_DUP_KEY" in done.report["message"]
    assert ledger.rows() == OLD[:1]


def test_replace_carries_over_a_denied_column(db, ledger):
    db.require_microsoft("DENY")
    ledger.create()
    reader = db.add_user("SELECT", "ledger")
    db.execute(f"DENY SELECT ON ledger (cents) TO {db.guest}")
    ledger.loaded(OLD, mode="replace")
    assert not db.can_read(reader, "ledger")
    granted = "SELECT COUNT(*) FROM sys.database_permissions WHERE major_id = OBJECT_ID('ledger') AND state = 'G'"
    assert db.query(granted) == [(1,)]


def test_large_values_on_several_connections_do_not_deadlock(db, ledger):
    rows = [(number, "é" * (40_000 if number % 500 == 0 else 500)) for number in range(10_000)]
    done = ledger.run(*ledger.write(rows, columns=columns(id="int", note="text"), batch_rows=500), "--threads", "4")
    assert done.code == 0, done.out
    assert db.query("SELECT id, LEN(note) FROM ledger ORDER BY id") == [(number, len(note)) for number, note in rows]
