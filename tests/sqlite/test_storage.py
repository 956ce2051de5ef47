"""How values are kept in SQLite."""

import pytest


def load_values(work, kind, values):
    work.spec(columns=[{"name": "id", "type": "int"}, {"name": "v", "type": kind}], mode="append", max_invalid_rows=99)
    work.write("in.csv", "id|v\n" + "".join(f"{number}|{value}\n" for number, value in enumerate(values)))
    report = work.loaded("in.csv")
    invalid = [values[error["line"] - 2] for error in report["errors"]]
    return [value for (value,) in work.query("SELECT v FROM people ORDER BY id")], invalid


@pytest.mark.parametrize(
    ("kind", "text", "stored"),
    [
        ("boolean", "yes", 1),
        ("tinyint", "255", 255),
        ("bigint", "-9223372036854775808", -(2**63)),
        ("real", "0.1", 0.1),
        ("double", "1.7976931348623157e308", 1.7976931348623157e308),
        ("double", "-inf", float("-inf")),
        ("decimal(38,10)", "-" + "9" * 28 + "." + "9" * 10, "-" + "9" * 28 + "." + "9" * 10),
        ("decimal(9,3)", "-.05", "-0.050"),
        ("text", "007 😀 ", "007 😀 "),
        ("text", '""', ""),
        ("text", "", None),
        ("date", "0001-01-01", "0001-01-01"),
        ("time", "23:59:59.00001", "23:59:59.000010"),
        ("timestamp", "9999-12-31T23:59:59.999999", "9999-12-31 23:59:59.999999"),
        ("timestamptz", "1970-01-01T00:30:00+01:00", "1969-12-31 23:30:00+00:00"),
        ("uuid", "0192F3A1-0000-7000-8000-00000000ABCD", "0192f3a1-0000-7000-8000-00000000abcd"),
        ("binary", "0x00ff", b"\x00\xff"),
    ],
)
def test_a_created_table_keeps_each_type_whole(work, kind, text, stored):
    (value,), invalid = load_values(work, kind, [text])
    assert (value, type(value), invalid) == (stored, type(stored), [])


def test_nan_is_invalid_because_sqlite_would_store_null(work):
    assert load_values(work, "double", ["1.5", "NaN"]) == ([1.5], ["NaN"])


@pytest.mark.parametrize(
    ("declared", "kind", "stored", "invalid"),
    [
        ("DECIMAL(20,2)", "decimal(20,2)", {"12.34": 12.34, "5.00": 5}, ["12345678901234567.89"]),
        ("NUMERIC", "decimal(20,0)", {"9223372036854775807": 2**63 - 1}, ["9223372036854775809"]),
        ("INTEGER", "text", {"12": 12, "abc": "abc", "nan": "nan"}, ["007", "1e3", "1.50", " 5", "+5"]),
        ("REAL", "bigint", {"9007199254740992": 2.0**53}, ["9007199254740993"]),
        ("DATE", "date", {"2024-01-31": "2024-01-31"}, []),
        ("VARCHAR(2)", "int", {"12345": "12345"}, []),
        ("", "decimal(5,2)", {"1.5": "1.50"}, []),
        ("TEXT NOT NULL", "text", {"a": "a"}, [""]),
    ],
)
def test_what_an_affinity_would_change_is_an_invalid_row(work, declared, kind, stored, invalid):
    work.execute(f"CREATE TABLE people (id INTEGER, v {declared})")
    assert load_values(work, kind, [*stored, *invalid]) == (list(stored.values()), invalid)


def test_a_strict_table_takes_what_converts_exactly(work):
    work.execute("CREATE TABLE people (id INTEGER, v INTEGER) STRICT")
    assert load_values(work, "decimal(5,2)", ["3.00", "3.50"]) == ([3], ["3.50"])


def test_a_type_that_cannot_convert_is_refused_by_name(work):
    work.execute("CREATE TABLE people (id INTEGER, name REAL)")
    work.spec()
    work.write("in.csv", "id,name\n1,Ann\n")
    outcome = work.load("in.csv")
    assert outcome.code == 2
    assert all(word in outcome.report["message"] for word in ('"name"', "text", "REAL"))


def test_a_null_never_becomes_the_next_rowid(work):
    work.execute("CREATE TABLE people (id INTEGER, v INTEGER PRIMARY KEY)")
    assert load_values(work, "int", ["7", ""]) == ([7], [""])


@pytest.mark.parametrize("resolution", ["IGNORE", "REPLACE"])
@pytest.mark.parametrize(("mode", "row"), [("append", "3,Ann"), ("merge", "3,Ann"), ("merge", "2,Ann")])
def test_a_conflict_clause_drops_no_row(work, resolution, mode, row):
    work.execute(
        f"CREATE TABLE people (id INTEGER, name TEXT UNIQUE ON CONFLICT {resolution});"
        "INSERT INTO people VALUES (1, 'Ann'), (2, 'Bo')"
    )
    work.spec(mode=mode, key=["id"])
    assert work.load(work.write("in.csv", f"id,name\n{row}\n")).code == 3
    assert work.query("SELECT * FROM people ORDER BY id") == [(1, "Ann"), (2, "Bo")]
