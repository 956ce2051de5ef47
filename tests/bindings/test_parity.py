"""One table of cases gives the same report through the command, Python and Node."""

import pytest
from support import orders

# The call, the spec's settings, the input, the options, and then the exit status and the rows loaded.
CASES = {
    "clean": ("load", {}, orders.text(3), {}, 0, 3),
    "within the tolerance": ("load", {}, orders.text(3, {2}), {"max_invalid_rows": 1, "rejects": "bad.csv"}, 0, 2),
    "past the tolerance": ("load", {}, orders.text(3, {2}), {}, 1, 0),
    "a warning": ("load", {}, "id,qty\n1,2\n", {}, 0, 1),
    "a repeated key": ("load", {"max_invalid_rows": 1}, "id,qty,note\n1,1,é\n1,2,🍎\n", {"mode": "merge"}, 0, 1),
    "a variable": ("load", {"table": "${myTable}"}, orders.text(1), {"vars": {"myTable": "t"}, "force": True}, 0, 1),
    "a file target": ("load", {}, orders.text(2), {"to": "out.parquet", "threads": 2}, 0, 2),
    "a check that passes": ("check", {}, orders.text(3), {}, 0, 0),
    "a check that fails": ("check", {}, orders.text(9, {2, 5}), {}, 1, 0),
    "an empty file": ("load", {}, "", {}, 1, 0),
    "a renamed column": ("load", {}, "id,quantity,note\n1,2,a\n", {}, 1, 0),
    "a misspelt key": ("load", {"tabel": "t"}, orders.text(1), {}, 2, 0),
    "an unset variable": ("load", {"table": "${unset}"}, orders.text(1), {}, 2, 0),
    "no such file": ("load", {}, None, {}, 3, 0),
    "a failing statement": ("load", {"post_sql": "DELETE FROM absent"}, orders.text(1), {}, 3, 0),
}


@pytest.mark.parametrize(("call", "settings", "text", "options", "status", "loaded"), CASES.values(), ids=CASES)
def test_the_report_is_the_same(ways, tmp_path, call, settings, text, options, status, loaded):
    outcomes = []
    for way in ways:
        for leftover in tmp_path.iterdir():
            leftover.unlink()
        _, data = orders.write(tmp_path, 0, **settings)
        data.unlink() if text is None else data.write_text(text)
        code, report = way(tmp_path, call, "orders.json", "orders.csv", **options)
        assert (code, report["rows_loaded"]) == (status, loaded)
        outcomes.append(report | {"load_id": None, "seconds": None})
    assert outcomes == [outcomes[0]] * len(ways)
