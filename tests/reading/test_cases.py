"""Each [[case]] in cases/ is a file and what must come of loading it.

name       what it shows
columns    "id bigint required; note text", or left out for [[columns]] in `spec`
spec       more spec text
input      the file's text, written with the Python codec `saved_as` (latin-1 gives raw bytes)
rows       the rows loaded, each value as `text_of` gives it
invalid    the lines of the invalid rows
mentions   words that the report holds
refused    in place of `rows`: the load fails with status `exit` (1 by default), and its report holds these words
"""

import datetime
import decimal
from pathlib import Path

import pyarrow.parquet
import pytest
import tomllib

CASES = [
    pytest.param(case, id=f"{file.stem}: {case['name']}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]
]


def text_of(value):
    if value is None:
        return "<null>"
    if isinstance(value, datetime.datetime | datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    spellers = {bool: lambda: str(value).lower(), decimal.Decimal: lambda: f"{value:f}", bytes: lambda: value.hex()}
    return spellers.get(type(value), lambda: str(value))()


def spec_of(case):
    lines = [case.get("spec", "")]
    for name, kind, *flags in (column.split() for column in case.get("columns", "").split(";") if column):
        lines += ["[[columns]]", f'name = "{name}"', f'type = "{kind}"', *(f"{flag} = true" for flag in flags)]
    return "\n".join(lines)


@pytest.mark.parametrize("source", ["input.csv", "-"])
@pytest.mark.parametrize("case", CASES)
def test_case(fastload, tmp_path, case, source):
    content = case["input"].encode(case.get("saved_as", "utf-8"))
    (tmp_path / "t.toml").write_text(spec_of(case), encoding="utf-8")
    (tmp_path / "input.csv").write_bytes(content)
    outcome = fastload("load", "t.toml", source, "--to", "out.parquet", "--json", stdin=content)
    report, target = outcome.report, tmp_path / "out.parquet"

    if "refused" in case:
        assert (outcome.code, target.exists()) == (case.get("exit", 1), False), report
    else:
        assert outcome.code == 0, report
        rows = pyarrow.parquet.read_table(target).to_pylist()
        assert [[text_of(value) for value in row.values()] for row in rows] == case["rows"]
        assert sorted({error["line"] for error in report["errors"]}) == case.get("invalid", [])
        assert report["rows_invalid"] == len(case.get("invalid", []))
    faults = [str(error[part]) for error in report["errors"] for part in ("column", "value", "reason")]
    said = " ".join([report["message"], *report["warnings"], *faults]).lower()
    assert [word for word in case.get("refused", case.get("mentions", [])) if word.lower() not in said] == []
