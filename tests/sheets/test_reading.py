"""A sheet goes through the same rules as a text file, and its typed cells keep their values."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from support.imports import into_rows
from support.workbooks import WRITERS, write_xlsx


@pytest.fixture(params=WRITERS)
def workbook(request, tmp_path):
    """Writes rows, or sheets by name, in each format."""

    def write(sheets):
        name = f"book.{request.param.upper()}"
        WRITERS[request.param](tmp_path / name, sheets if isinstance(sheets, dict) else {"Sheet1": sheets})
        return name

    return write


def test_typed_cells_keep_their_values_whatever_spelling_is_stated(workbook, load):
    typed = [1.234, date(2024, 2, 1), datetime(2024, 1, 31, 14, 30, 5), time(9, 5), True, 501]
    written = ["1.234,5", "01/02/2024", "2024-01-31 14:30", "9:05 PM", "no", '00501, "x"\ny']
    day = {"type": "date", "format": "%d/%m/%Y"}
    columns = {"n": "decimal(9,3)", "d": day, "ts": "timestamp", "t": "time", "b": "boolean", "s": "text"}
    assert load(workbook([list(columns), typed, written]), columns, decimal=",", delimiter=";")[1] == [
        [Decimal("1.234"), *typed[1:5], "501"],
        [Decimal("1234.5"), date(2024, 2, 1), datetime(2024, 1, 31, 14, 30), time(21, 5), False, written[5]],
    ]


def test_float_noise_is_no_surplus_decimal_and_a_double_keeps_every_digit(workbook, load):
    name = workbook([["money", "ratio"], [100.1000000000001 - 8e-14, 1 / 3], [1.005, 0]])
    report, rows = load(name, {"money": "decimal(9,2)", "ratio": "double"}, "--max-invalid-rows", 1)
    assert (rows, report["errors"][0]["value"]) == ([[Decimal("100.10"), 1 / 3]], "1.005")


def test_line_is_the_sheets_row(workbook, load):
    rows = [[], [None, "A title\non two lines"], [None, "id", "note"], [None, 1, "a\nb"], [], [None, "x"], [None, 3]]
    for file in [{}, {"skip_rows": 2}]:
        report, loaded = load(workbook(rows), {"id": "int", "note": "text"}, "--max-invalid-rows", 1, **file)
        assert (loaded, report["errors"][0]["line"], report["rows_blank"]) == ([[1, "a\nb"], [3, None]], 6, 1)
        assert ["line 3" in warning for warning in report["warnings"]] == ([] if file else [True])


def test_footer_and_trailer_are_rows(workbook, load):
    name = workbook([["id", "a", "b"], [1], ["Checked\nby Ann"], ["ROWS", 1]])
    columns = {"id": "int", "a": "text", "b": "text"}
    assert load(name, columns, skip_footer=2, trailer=r"^ROWS,(?<rows>\d+)$")[1] == [[1, None, None]]


def test_a_sheet_is_chosen_by_name_or_number(workbook, load):
    name = workbook({"Jan": [["n"], [1]], "Feb": [["n"], [2]]})
    assert load(name, {"n": "int"}, sheet="Feb")[1] == load(name, {"n": "int"}, sheet=2)[1] == [[2]]
    report, rows = load(name, {"n": "int"})
    assert rows == [[1]] and "`sheet`" in report["warnings"][0]
    assert '"Jan", "Feb"' in load(name, {"n": "int"}, sheet="Mar")[0]["message"]


def test_another_sheet_of_a_loaded_workbook_is_not_skipped(workbook, fastload):
    name = workbook({"Jan": [["n"], [1]], "Feb": [["n"], [2]]})
    reports = [fastload("import", name, "--mode", "append", "--sheet", sheet, "--json").report for sheet in "121"]
    assert [report["status"] for report in reports] == ["loaded", "loaded", "skipped"]


def test_import_needs_no_spec(workbook, fastload, tmp_path):
    data = [["00501", 12.5, date(2024, 2, 1)], ["10001", 0.1 + 0.2, date(2024, 3, 4)]]
    name = workbook([["Sales"], [], ["zip", "amount", "day"], *data, ["Total", 12.8]])
    assert into_rows(fastload, tmp_path, "import", name)[1] == [
        ["zip", "amount", "day"],
        ["00501", Decimal("12.5"), date(2024, 2, 1)],
        ["10001", Decimal("0.3"), date(2024, 3, 4)],
    ]
    assert fastload("count", name).out == "2\n"


def test_rejects_load_once_they_are_mended(workbook, load, fastload, tmp_path):
    columns, file = {"id": "int", "n": "decimal(9,3)"}, {"decimal": ",", "sheet": 1}
    load(workbook([["id", "n"], ["one", 1.234]]), columns, "--max-invalid-rows", 1, "--rejects", "bad.csv", **file)
    rejects = tmp_path / "bad.csv"
    rejects.write_text(rejects.read_text().replace("one", "1"))
    assert fastload("load", "spec.json", "bad.csv", "--mended").code == 0
    with closing(sqlite3.connect(tmp_path / "fastload.db")) as database:
        assert database.execute("SELECT id, CAST(n AS REAL) FROM spec").fetchall() == [(1, 1.234)]


def test_dates_of_the_1904_system(load, tmp_path):
    write_xlsx(tmp_path / "mac.xlsx", {"S": [["d"], [date(2024, 1, 31)]]}, is_1904=True)
    assert load("mac.xlsx", {"d": "date"})[1] == [[date(2024, 1, 31)]]


@pytest.mark.parametrize("kind", ["text", "int"])
def test_an_error_or_an_uncalculated_formula_is_no_value(load, tmp_path, kind):
    write_xlsx(tmp_path / "b.xlsx", {"S": [["id", "v"], [1, "#DIV/0!"], [2, "=A3*2"], [3, "#N/A"]]})
    report, rows = load("b.xlsx", {"id": "int", "v": kind}, "--max-invalid-rows", 2, null=["", "#N/A"])
    assert rows == [[3, None]]
    assert [error["value"] for error in report["errors"]] == ["#DIV/0!", "#NOT_CALCULATED"]
