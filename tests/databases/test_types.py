"""Values arrive exactly, or their rows are reported."""

import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest
from support.databases import MYSQLS, SERVERS
from support.ledger import columns

LARGEST_REAL = struct.unpack("<f", b"\xff\xff\x7f\x7f")[0]

EXTREMES = {
    "boolean": [True, False],
    "tinyint": [0, 255],
    "smallint": [-(2**15), 2**15 - 1],
    "int": [-(2**31), 2**31 - 1],
    "bigint": [-(2**63), 2**63 - 1],
    "real": [LARGEST_REAL, -LARGEST_REAL, 2.0**-126, 0.5],
    "double": [1.7976931348623157e308, -1.7976931348623157e308, 2.2250738585072014e-308, 0.1, 1 / 3],
    "decimal(38,0)": [Decimal("9" * 38), Decimal("-" + "9" * 38), Decimal(0), Decimal(10_000)],
    "decimal(38,30)": [Decimal("9" * 8 + "." + "9" * 30), Decimal("-1e-30"), Decimal("0e-30")],
    "decimal(38,1)": [Decimal("9" * 37 + ".9"), Decimal("-0.1")],
    "decimal(19,4)": [Decimal("-922337203685477.5808"), Decimal("0.0001"), Decimal("10000.0000")],
    "decimal(9,3)": [Decimal("999999.999"), Decimal("-0.001"), Decimal("120.500")],
    "text": ["", " padded ", "👩‍👩‍👧 𝄞 é", "a\tb\r\nc\\", "\\N", "NULL", "'\"", "\\.", "😀" * 200_000],
    "varchar(3)": ["😀😀😀", "a  "],
    "varchar(3000)": ["é" * 3000],
    "date": [date.min, date.max, date(1582, 10, 10), date(1969, 12, 31), date(2024, 2, 29)],
    "time": [time.min, time.max, time(12, 0, 0, 1)],
    "timestamp": [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999)],
    "timestamptz": [datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)],
    "uuid": [UUID(int=0), UUID(int=2**128 - 1), UUID("00112233-4455-4677-8899-aabbccddeeff")],
    "binary": [bytes(range(256)), b"\0", b"\xff" * 100_000],
}


def spelled(value):
    return value.hex() if isinstance(value, bytes) else value


def load_extremes(db, ledger, mode):
    """Loads a column of each type, and compares what comes back."""
    kinds = {f"c{index}": kind for index, kind in enumerate(EXTREMES)}
    cells = [values + [None] * (10 - len(values)) for values in EXTREMES.values()]
    rows = [[number, *map(spelled, row)] for number, row in enumerate(zip(*cells, strict=True))]
    ledger.loaded(rows, columns=columns(id="int", **kinds), mode=mode, key=["id"])
    for (name, kind), values in zip(kinds.items(), cells, strict=True):
        stored = [value for (value,) in db.query(f"SELECT {db.exactly(kind, name)} FROM ledger ORDER BY id")]
        assert stored == [value if value is None else db.stored(kind, value) for value in values], kind


@pytest.mark.parametrize("again", ["refill", "merge"])
def test_extremes_read_back_from_a_new_table_and_an_existing_one(db, ledger, again):
    load_extremes(db, ledger, "create")
    load_extremes(db, ledger, again)


@pytest.mark.on("postgresql")
def test_extremes_beside_a_column_that_only_the_server_can_read(db, ledger):
    load_extremes(db, ledger, "create")
    db.execute("ALTER TABLE ledger ALTER c13 TYPE citext")
    load_extremes(db, ledger, "refill")


@pytest.mark.on(*MYSQLS)
def test_extremes_where_the_server_takes_no_local_files(db, ledger):
    db.execute("SET GLOBAL local_infile = OFF")
    try:
        load_extremes(db, ledger, "create")
        assert ledger.load([(10,), (0,)], columns=columns(id="int"), mode="append").code == 3
        assert db.query("SELECT count(*) FROM ledger") == [(10,)]
    finally:
        db.execute("SET GLOBAL local_infile = ON")


def assert_fit(db, ledger, declared, kind, good, bad, stored):
    db.execute(f"CREATE TABLE ledger (id int, cell {declared})")
    rows = [(1, good), (2, bad)]
    report = ledger.loaded(rows, columns=columns(id="int", cell=kind), mode="append", max_invalid_rows=1)
    assert [(error["line"], error["column"]) for error in report["errors"]] == [(3, "cell")]
    assert db.query("SELECT cell FROM ledger") == [(good if stored is None else stored,)]


@pytest.mark.on(*SERVERS)
@pytest.mark.parametrize(
    ("declared", "kind", "good", "bad", "stored"),
    [
        ("varchar(3)", "text", "abc", "abc ", None),
        ("char(3)", "text", "abc", "abcd", None),
        ("smallint", "bigint", 32767, 32768, None),
        ("int NOT NULL", "int", 1, None, None),
        ("int", "decimal(9,2)", 5, 5.5, None),
        ("decimal(5,1)", "decimal(9,2)", Decimal("1.50"), Decimal("1.55"), None),
        ("decimal(5,1)", "int", 9999, 10_000, None),
        ("date", "timestamp", "2024-01-31 00:00:00", "2024-01-31 00:00:01", date(2024, 1, 31)),
        ("time(3)", "time", None, "10:00:00.0005", None),
    ],
)
def test_what_a_column_would_change_is_an_invalid_row(db, ledger, declared, kind, good, bad, stored):
    assert_fit(db, ledger, declared, kind, good, bad, stored)


@pytest.mark.on("postgresql")
@pytest.mark.parametrize(
    ("declared", "kind", "good", "bad", "stored"),
    [
        ("text", "text", "a", "a\0", None),
        ("mood", "text", "calm", "Calm", None),
        ("short_code", "text", "ab", "abc", None),
        ("needed_code", "text", "ab", None, None),
        ("json", "text", "[1]", "[1", [1]),
        ("jsonb", "text", '{"a": "\\t"}', "{a}", {"a": "\t"}),
        ("money", "decimal(9,3)", 1234.5, 0.001, "$1,234.50"),
        ("numeric(50,2)", "decimal(9,3)", Decimal("1.25"), 0.001, None),
        ("timestamp(0)", "timestamp", datetime(2024, 1, 31, 1), "2024-01-31 01:00:00.5", None),
        ("real", "double", 0.5, 1e300, None),
    ],
)
def test_postgresql_types(db, ledger, declared, kind, good, bad, stored):
    db.execute("CREATE TYPE mood AS ENUM ('calm')", "CREATE DOMAIN short_code AS varchar(2)")
    db.execute("CREATE DOMAIN needed_code AS short_code NOT NULL")
    assert_fit(db, ledger, declared, kind, good, bad, stored)


@pytest.mark.on(*MYSQLS)
@pytest.mark.parametrize(
    ("declared", "kind", "good", "bad", "stored"),
    [
        ("char(3)", "text", "a", "a ", None),
        ("tinytext", "text", "é" * 127, "é" * 128, None),
        ("varchar(9) CHARACTER SET utf8mb3", "text", "é", "😀", None),
        ("varchar(9) CHARACTER SET latin1", "text", "é€", "ő", None),
        ("enum('it''s', 'a\\\\b,c')", "text", "a\\b,c", "1", None),
        ("tinyint", "int", -128, 128, None),
        ("mediumint unsigned", "int", 2**24 - 1, -1, None),
        ("bigint unsigned", "decimal(21,0)", 2**64 - 1, 2**64, None),
        ("bit(3)", "int", 7, 8, b"\7"),
        ("year", "int", 2024, 24, None),
        ("double", "double", 1.5, "NaN", None),
        ("double(8,2)", "decimal(9,3)", 1.25, 1.255, None),
        ("binary(2)", "binary", "0aff", "0a", b"\n\xff"),
        ("datetime", "timestamp", datetime(2024, 1, 31, 1), "2024-01-31 01:00:00.5", None),
        ("timestamp NULL", "timestamptz", "2024-01-31T01:00:00+01:00", "1960-01-01T00:00:00Z", datetime(2024, 1, 31)),
    ],
)
def test_mysql_types(db, ledger, declared, kind, good, bad, stored):
    db.execute("SET time_zone = '+00:00'")
    assert_fit(db, ledger, declared, kind, good, bad, stored)


@pytest.mark.on("mariadb")
def test_an_address_as_long_as_its_binary_form_is_still_read_as_text(db, ledger):
    address = "2001:db8::12:345"
    db.execute("CREATE TABLE ledger (id int, address inet6)")
    ledger.loaded([(1, address)], columns=columns(id="int", address="text"))
    assert db.query("SELECT address FROM ledger") == [(address,)]


@pytest.mark.parametrize(("count", "length"), [(45, 50), (70, 255), (20, 1000), (500, 3)])
def test_a_wide_table_is_created_and_takes_full_rows(db, ledger, count, length):
    row = (1, *["é" * length] * count)
    wide = columns(id="int", **{f"c{index}": f"varchar({length})" for index in range(count)})
    for mode in ("create", "merge"):
        ledger.loaded([row], columns=wide, mode=mode, key=["id"])
    assert db.query("SELECT * FROM ledger") == [row]
