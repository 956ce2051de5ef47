"""The listener reads what two independent clients send, so it can judge what fastload sends."""

import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytds
from support.tds import Listener

VALUES = {
    "bit": [True, False],
    "tinyint": [0, 255],
    "smallint": [-(2**15), 2**15 - 1],
    "int": [-(2**31), 2**31 - 1],
    "bigint": [-(2**63), 2**63 - 1],
    "real": [-1.5, 2.0**127],
    "float": [5e-324, -1.7976931348623157e308],
    "decimal(20,4)": [Decimal("-9999999999999999.9999"), Decimal("0.0001")],
    "money": [Decimal("-922337203685477.5808"), Decimal("922337203685477.5807")],
    "smallmoney": [Decimal("-214748.3648"), Decimal("214748.3647")],
    "date": [date.min, date.max],
    "time(2)": [time.min, time(23, 59, 59, 990000)],
    "time(7)": [time.min, time.max],
    "datetime2(3)": [datetime.min, datetime(9999, 12, 31, 23, 59, 59, 999000)],
    "datetime2(6)": [datetime.min, datetime.max],
    "datetimeoffset(7)": [datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), datetime(2024, 2, 29, tzinfo=UTC)],
    "datetime": [datetime(1753, 1, 1, 0, 0, 0, 3000), datetime(9999, 12, 31, 23, 59, 59, 997000)],
    "smalldatetime": [datetime(1900, 1, 1), datetime(2079, 6, 6, 23, 59)],
    "uniqueidentifier": [UUID(int=0), UUID("00112233-4455-6677-8899-aabbccddeeff")],
    "nvarchar(10)": ["", "é😀"],
    "nvarchar(max)": ["", "😀" * 20_000],
    "varbinary(10)": [b"", b"\x00\xff"],
    "varbinary(max)": [b"", bytes(range(256)) * 300],
}


def test_it_decodes_what_python_tds_sends():
    declare = pytds.tds_types.sql_type_by_declaration
    columns = [pytds.tds_base.Column(f"c{number}", declare(kind)) for number, kind in enumerate(VALUES)]
    rows = [*zip(*VALUES.values(), strict=True), (None,) * len(VALUES)]
    with Listener() as listener:
        login = {"user": listener.user, "password": listener.password}
        with pytds.connect("127.0.0.1", port=listener.port, autocommit=True, **login) as connection:
            connection.cursor().copy_to(table_or_view="t", columns=columns, data=rows, keep_nulls=True, tablock=True)
    (copy,) = listener.copies
    assert (copy.table, copy.hints, copy.rows) == ("t", {"KEEP_NULLS", "TABLOCK"}, rows)


def test_it_decodes_what_freebcp_sends(tmp_path):
    (tmp_path / "rows.txt").write_text("-7|12.50|-1.25|2024-02-29|abc\n8||0||\n")
    with Listener() as listener:
        listener.create_table(
            "t", "id int NOT NULL, amount decimal(9,2), fee money NOT NULL, day date, code varchar(5)"
        )
        login = ["-S", f"127.0.0.1:{listener.port}", "-U", listener.user, "-P", listener.password]
        subprocess.run(["freebcp", "t", "in", tmp_path / "rows.txt", "-c", "-t", "|", *login], check=True, timeout=60)
    (copy,) = listener.copies
    assert copy.rows == [(-7, Decimal("12.50"), Decimal("-1.25"), date(2024, 2, 29), "abc"), (8, None, 0, None, None)]
