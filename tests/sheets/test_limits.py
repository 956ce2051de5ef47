"""A small file that stands for a huge sheet is refused, within little memory and disk."""

import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
import support
import xlsxwriter
import xlwt
from support.workbooks import WRITERS, write_ods, write_xlsx

LONG = "€" * 30_000
# A process of its own, since a child's peak starts from its parent's size. No file may pass 100 MiB.
MEASURE = """import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (100 << 20, 100 << 20))
code = subprocess.run(sys.argv[1:]).returncode
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))"""


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


def far_xls_cell(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write(0, 0, "x")
    sheet.write(65_535, 255, "x")
    book.save(path)


def shared_xls_text(path, rows):
    """Each row has ten copies of a long text, which follows others that run on from record to record."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for column in range(10):
        sheet.write_rich_text(0, column, [f"{column}", ("é€"[column % 2] * 3000, xlwt.Font())])
    for row in range(1, rows + 1):
        for column in range(10):
            sheet.write(row, column, LONG)
    book.save(path)


def shared_xlsx_text(path, rows):
    book = xlsxwriter.Workbook(path)
    sheet = book.add_worksheet()
    for row in range(rows + 1):
        sheet.write_row(row, 0, [LONG if row else f"c{column}" for column in range(10)])
    book.close()


def repeated_ods_cell(path, cell):
    """Half a million copies of a cell, which is given as its attributes, `>` and its content."""
    write_ods(path, {"S": [["x"]]})
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    row = (
        '<table:table-row table:number-rows-repeated="5000">'
        f'<table:table-cell table:number-columns-repeated="100" office:value-type="string" {cell}</table:table-cell>'
        "</table:table-row></table:table>"
    )
    parts["content.xml"] = parts["content.xml"].replace(b"</table:table>", row.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def bomb(path):
    write_xlsx(path, {"S": [["a"]]})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * (40 << 20))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("far.xlsx", far_cell),
        ("far.xls", far_xls_cell),
        ("bomb.xlsx", bomb),
        ("cells.ods", lambda path: write_ods(path, {"S": [[1]]}, repeats=(1_000_000, 90))),
        ("text.ods", lambda path: write_ods(path, {"S": [["x" * 30_000]]}, repeats=(10_000, 100))),
        ("entities.ods", lambda path: repeated_ods_cell(path, f"><text:p>{'&amp;' * 600}</text:p>")),
        ("spaces.ods", lambda path: repeated_ods_cell(path, f"><text:p>{' ' * 600}</text:p>")),
        ("tabs.ods", lambda path: repeated_ods_cell(path, f"><text:p>{'<text:tab/>' * 600}</text:p>")),
        ("attribute.ods", lambda path: repeated_ods_cell(path, f'office:string-value="{"x" * 600}">')),
        ("text.xls", lambda path: shared_xls_text(path, 300)),
        ("text.xlsx", lambda path: shared_xlsx_text(path, 2400)),
    ],
)
def test_past_a_limit(tmp_path, name, write):
    write(tmp_path / name)
    command = [sys.executable, "-c", MEASURE, support.BIN, "scan", tmp_path / name]
    done = subprocess.run(command, capture_output=True, check=True)
    code, megabytes = map(int, done.stdout.split())
    assert code == 1 and b"which is the limit" in done.stderr
    assert megabytes < 200


@pytest.mark.parametrize(("name", "write"), [("text.xls", shared_xls_text), ("text.xlsx", shared_xlsx_text)])
def test_shared_text_below_the_limit_is_read(fastload, tmp_path, name, write):
    write(tmp_path / name, 40)
    assert fastload("count", "--header", tmp_path / name).out == "40\n"


@pytest.mark.parametrize("extension", WRITERS)
def test_a_damaged_workbook_is_refused(fastload, tmp_path, extension):
    path = tmp_path / f"book.{extension}"
    WRITERS[extension](path, {"S": [["a"], [1]]})
    os.truncate(path, path.stat().st_size // 4)
    outcome = fastload("scan", path)
    assert outcome.code == 1 and "`format`" in outcome.err
