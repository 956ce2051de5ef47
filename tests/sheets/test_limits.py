"""A small file that stands for a huge sheet is refused, within little memory."""

import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
import support
import xlwt
from support.workbooks import WRITERS, write_ods, write_xlsx

# A process of its own, since a child's peak starts from its parent's size.
MEASURE = """import resource, subprocess, sys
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
    ],
)
def test_past_a_limit(tmp_path, name, write):
    write(tmp_path / name)
    command = [sys.executable, "-c", MEASURE, support.BIN, "scan", tmp_path / name]
    done = subprocess.run(command, capture_output=True, check=True)
    code, megabytes = map(int, done.stdout.split())
    assert code == 1 and b"which is the limit" in done.stderr
    assert megabytes < 200


@pytest.mark.parametrize("extension", WRITERS)
def test_a_damaged_workbook_is_refused(fastload, tmp_path, extension):
    path = tmp_path / f"book.{extension}"
    WRITERS[extension](path, {"S": [["a"], [1]]})
    os.truncate(path, path.stat().st_size // 4)
    outcome = fastload("scan", path)
    assert outcome.code == 1 and "`format`" in outcome.err
