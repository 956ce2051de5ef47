import json

import pytest
from support.people import csv, ids_in, spec


@pytest.fixture
def load(fastload, web, tmp_path):
    def load(ids):
        (tmp_path / "people.toml").write_text(spec(target="out.db", notify=f"{web.url}/hook/s3cret"))
        (tmp_path / "a.csv").write_bytes(csv(ids))
        return fastload("load", "people.toml", "a.csv", "--json")

    return load


@pytest.mark.parametrize(("ids", "status"), [([1], "loaded"), (["a-patient"], "failed")])
def test_the_report_is_posted_without_cells(load, web, ids, status):
    web.script = [503]
    report = load(ids).report
    _, (method, path, headers, body) = web.requests
    assert (method, path, headers["Content-Type"]) == ("POST", "/hook/s3cret", "application/json")
    posted = json.loads(body)
    assert (posted["status"], posted["load_id"]) == (status, report["load_id"])
    assert "errors" not in posted and b"a-patient" not in body


@pytest.mark.parametrize("status", [500, 404, 302])
def test_a_failed_post_is_only_a_warning(load, web, tmp_path, status):
    web.script = [status] * 10
    outcome = load([1])
    assert (outcome.code, ids_in(tmp_path / "out.db")) == (0, [1])
    assert str(status) in outcome.report["warnings"][0]
    assert "s3cret" not in outcome.out + outcome.err
