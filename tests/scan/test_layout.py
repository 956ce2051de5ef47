"""Delimiter, quoting, titles, header and footer."""

import gzip
from decimal import Decimal

import pytest
import tomllib

CLEAN = [["id", "name"], [1, "Ann"], [2, "Bo"]]


@pytest.mark.parametrize(
    "content",
    [
        *(f"id{mark}name\n1{mark}Ann\n2{mark}Bo\n" for mark in [",", ";", "\t", "|", "||", "|~|", "\x01", ", "]),
        "\ufeffid,name\r\n1,Ann\r\n\r\n,\r\n2,Bo\r\n\x1a",
        "id,name,\n1,Ann,\n2,Bo,\n",
        'id, name\n1, "Ann"\n2, "Bo"\n',
        "'id','name'\n1,'Ann'\n2,'Bo'\n",
        "id,name\n1,Ann\n2,Bo".encode("utf-16"),
        gzip.compress(b"id,name\n1,Ann\n2,Bo\n"),
    ],
)
def test_a_file_reads_as_a_clean_one(imported, content):
    report, rows = imported(content)
    assert (rows, report["warnings"]) == (CLEAN, [])


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Staff, as of today, by id\n\nid,name\n1,Ann\n2,Bo\n", 3),
        ("Staff,\n,\nid,name\n1,Ann\n2,Bo\n", 3),
        ("sep=;\nid;name\n1;Ann\n2;Bo\n", 2),
        ("# made by,hand\nid,name\n1,Ann\n2,Bo\n", 2),
        ("id,name\n1,Ann\n2,Bo\n\n(2 rows affected)\n", 5),
        ("id,name\n1,Ann\n2,Bo\nTotal,\n", 4),
        ('id,name\n1,Ann\n2,Bo\n"Note: private,\nnot for print",\n', 4),
        ("id|name\n1|Ann\n2|Bo\nTRAILER|2\n", 4),
    ],
)
def test_a_title_or_footer_is_skipped_with_a_warning(fastload, imported, content, line):
    report, rows = imported(content)
    assert rows == CLEAN
    assert f"line {line}" in report["warnings"][0]
    assert f"line {line}" in fastload("scan", "in.csv").out
    assert fastload("count", "in.csv").out == "2\n"


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,Ann\n2,Bo\n", [["column_1", "column_2"], *CLEAN[1:]]),
        ("1,5;x\n2,5;y\n", [["column_1", "column_2"], [Decimal("1.5"), "x"], [Decimal("2.5"), "y"]]),
        ("Ann,a@x.org\nBo,b@y.org\n", [["column_1", "column_2"], ["Ann", "a@x.org"], ["Bo", "b@y.org"]]),
        (
            "Ann,,\nBo,1,2\nCy,3,4\n",
            [["column_1", "column_2", "column_3"], ["Ann", None, None], ["Bo", 1, 2], ["Cy", 3, 4]],
        ),
        ("Period:,May,\nid,name,n\n1,Ann,2\n", [["id", "name", "n"], [1, "Ann", 2]]),
        ("name,city\nAnn,Oslo\n", [["name", "city"], ["Ann", "Oslo"]]),
        ("land,2023,2024\nNO,5,6\n", [["land", "2023", "2024"], ["NO", 5, 6]]),
        ("name\nLee, Ann\nRay, Bo\n", [["name"], ["Lee, Ann"], ["Ray, Bo"]]),
        ("amount\n1,5\n2,25\n", [["amount"], [Decimal("1.5")], [Decimal("2.25")]]),
        ("firm,sales\nShell,1\nTotal,2\n", [["firm", "sales"], ["Shell", 1], ["Total", 2]]),
        ("a,,A,a,a_2\n1,2,3,4,5\n", [["a", "column_2", "A_3", "a_4", "a_2"], [1, 2, 3, 4, 5]]),
        ('"Unit\nprice",n\n1,2\n', [["Unit price", "n"], [1, 2]]),
        ('id,note\n1,"a \\"b\\""\n', [["id", "note"], [1, 'a "b"']]),
    ],
)
def test_no_data_row_is_lost(imported, content, rows):
    assert imported(content)[1] == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,name,city\n1,Ann,Oslo\n2,Bo,Rome\n3,C", "line 4"),
        ("id,name\n1,Lee,Ann\n2,Ray,Bo\n", "found 3"),
        ('id,name\n1,"Ann\n2,Bo\n', "closing quote"),
        ("id,name\n1,Zoë\n".encode("cp1252"), "`encoding`"),
        ("id,name\n1,Ann\n".encode("utf-16-le"), "`encoding`"),
        ('"name,city\nAnn,Oslo\nBo,Rome\n', "closing quote"),
        ("item,count\nbook,1\npen,2\nreport", "line 4"),
        ("a,b\n1,2\n3,4\n\nc,d,e\n5,6,7\n8,9,10\n11,12,13\n", "two tables"),
        ("\n\n", "empty"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(imported, content, cause):
    report, rows = imported(content)
    assert rows is None
    assert cause in report["message"]


def test_what_is_stated_wins(imported):
    rows = imported("a:b\nZoë:x\n".encode("cp1252"), "--encoding", "cp1252", "--delimiter", ":", "--no-header")[1]
    assert rows[1:] == [["a", "b"], ["Zoë", "x"]]
    assert imported("1,2\n3,4\n", "--header")[1] == [["1", "2"], [3, 4]]
    assert imported("a,b\n1,2\n3\n4,5\n", "--pad-short-rows")[1][2] == [3, None]


def test_the_spec_refuses_a_later_file_that_lacks_the_footer_or_rows(fastload, write):
    spec = write(fastload("scan", write("id|name\n1|Ann\n2|Bo\nTRAILER|2\n")).out, "spec.toml")
    assert fastload("check", spec, write("id|name\n1|Ann\nTRAILER|1\n")).code == 0
    assert fastload("check", spec, write("id|name\n1|Ann\nTRAILER|2\n")).code == 1
    assert fastload("check", spec, write("id|name\n1|Ann\n2|Bo\n")).code == 1


def test_the_spec_holds_no_control_character(fastload, write):
    text = fastload("scan", write("a\x1b[2J\x9b,b\n1,2\n")).out
    assert text.replace("\n", "").isprintable()
    assert tomllib.loads(text)["columns"][0]["source"] == "a\x1b[2J\x9b"


def test_count_gives_records_not_lines(fastload, write):
    name = write('id,note\n1,"a\nb"\n\n2,c\n3\n4,d\n')
    spec = write('columns = [{name = "id", type = "date"}, {name = "note", type = "text"}]', "spec.toml")
    assert fastload("count", name).out == fastload("count", name, "--spec", spec).out == "4\n"
