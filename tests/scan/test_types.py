"""Each column gets a type under which no value changes."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest
import tomllib

ID = "123e4567-e89b-12d3-a456-426614174000"


def file_of(cells, name="value"):
    return f"id,{name}\n" + "".join(f'{number},"{cell}"\n' for number, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-20", " 3 ", ""], "int", [1, -20, 3, None]),
        (["1", "123456789"], "bigint", [1, 123456789]),
        (["+5", "-3"], "int", [5, -3]),
        (["1,234", "12"], "int", [1234, 12]),
        (["192.168.100.200", "7.000"], "bigint", [192168100200, 7000]),
        (["$1,234.5", "($12.50)"], "decimal(18,2)", [Decimal("1234.5"), Decimal("-12.5")]),
        (["1.234,50", "7"], "decimal(18,2)", [Decimal("1234.5"), 7]),
        (["1.234", "5.678"], "decimal(18,3)", [Decimal("1.234"), Decimal("5.678")]),
        (["0.30000000000000004", "1e-7"], "double", [0.30000000000000004, 1e-7]),
        (["0.12345678901234567890123"], "decimal(38,23)", [Decimal("0.12345678901234567890123")]),
        (["NA", "4", "NULL"], "int", [None, 4, None]),
        (["Y", "n"], "boolean", [True, False]),
        (["1/2/2024", "1/31/2024"], "date", [date(2024, 1, 2), date(2024, 1, 31)]),
        (["01.02.2024", "31.01.2024"], "date", [date(2024, 2, 1), date(2024, 1, 31)]),
        (["31 Jan 2024", "2024-02-01"], "date", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["1/31/2024 2:30 PM"], "timestamp", [datetime(2024, 1, 31, 14, 30)]),
        (["2024-01-31", "2024-01-31 14:30:00"], "timestamp", [datetime(2024, 1, 31), datetime(2024, 1, 31, 14, 30)]),
        (["2024-01-31", "20240131 143000"], "timestamp", [datetime(2024, 1, 31), datetime(2024, 1, 31, 14, 30)]),
        (["2024-01-31T14:30:00+02:00"], "timestamptz", [datetime(2024, 1, 31, 12, 30, tzinfo=UTC)]),
        (["14:30:00"], "time", [time(14, 30)]),
        ([ID], "uuid", [UUID(ID)]),
    ],
)
def test_a_type_is_found(fastload, imported, cells, kind, values):
    _, rows = imported(file_of(cells))
    assert [row[1] for row in rows[1:]] == values
    assert tomllib.loads(fastload("scan", "in.csv").out)["columns"][1]["type"] == kind


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["10001", "00501"], "leading zeros"),
        (["+4915112345678", "+15551234567"], "the +"),
        (["555 123 456"], "codes"),
        (["192.168.100.200", "172.217.160.110"], "IP addresses"),
        (["12345678901234567890"], "so many digits"),
        (["12", "1e5", "3E2"], "1e5"),
        (["1.5", "1e-400"], "so many digits"),
        (["$5", "€5"], "currencies"),
        (["03/04/2024", "05/06/2024"], "%d/%m/%Y"),
        (["31/01/2024", "01/31/2024"], "line 3"),
        (["31/01/24"], "two digits"),
        (["2024-01-31", "2024-02-30"], "line 3"),
        (["2024-01-31 14:30:00.123456789"], ""),
        (["1.5", "1,5"], "line 3"),
        (["F", "F"], ""),
        (["NA", "US"], ""),
        (["d41d8cd98f00b204e9800998ecf8427e"], ""),
    ],
)
def test_a_column_stays_text_and_says_why(fastload, imported, cells, reason):
    _, rows = imported(file_of(cells))
    assert [row[1] for row in rows[1:]] == cells
    assert reason in fastload("scan", "in.csv").out.split('name = "value"')[1]


def test_a_mark_that_could_be_either_is_not_guessed(imported):
    report, rows = imported("id;amount\n1;1.234\n")
    assert rows[1] == [1, "1.234"]
    assert "`decimal`" in report["warnings"][0]


def test_eight_digits_are_a_date_only_by_name(imported):
    assert imported("order_date,ref\n20240131,20240131\n")[1][1] == [date(2024, 1, 31), 20240131]


@pytest.mark.parametrize("threads", [1, 3])
def test_the_last_row_of_a_long_file_counts(fastload, write, threads):
    rows = "".join(f"{number},{number},01/02/2024,a\n" for number in range(1, 60_000))
    name = write(f"zip,amount,day,note\n{rows}00501,0.125,13/02/2024,{'x' * 90}\n")
    spec = fastload("scan", name, "--threads", threads).out
    columns = tomllib.loads(spec)["columns"]
    assert [column["type"] for column in columns] == ["varchar(50)", "decimal(18,3)", "date", "varchar(255)"]
    assert columns[2]["format"] == "%d/%m/%Y"
    assert fastload("check", write(spec, "spec.toml"), name, "--json").report["rows_read"] == 60_000
