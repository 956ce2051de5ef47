"""Servers that break off, stall, or change the file."""

import socket

import pytest
from support.people import csv, ids_in
from support.servers import HOST

IDS = list(range(5000))


@pytest.fixture(params=["http", "s3"])
def load(request, fastload, web):
    """The server's first request looks the file up, and its second reads it."""
    web.content = csv(IDS)
    urls = {"http": f"{web.url}/a.csv", "s3": f"s3://b/a.csv?endpoint={web.url}&credentials=anonymous"}
    return lambda **env: fastload("load", "people.toml", urls[request.param], "--json", env=env)


@pytest.mark.parametrize("script", [[503, 429], ["ok", "cut"], ["ok", "cut", "ok", "cut", 500], ["ok", "stall"]])
def test_passing_faults_are_retried(load, web, tmp_path, script):
    web.script = list(script)
    assert load(FASTLOAD_REMOTE_TIMEOUT=2).code == 0
    assert (web.script, ids_in(tmp_path / "out.db")) == ([], IDS)


def test_retries_are_bounded(load, web):
    web.script = [503] * 50
    outcome = load()
    assert (outcome.code, "503" in outcome.report["message"], len(web.requests)) == (3, True, 5)


@pytest.mark.parametrize("then", ["go on", "cut"])
def test_a_file_that_changes_during_the_read_fails_the_load(load, web, tmp_path, then):
    def change():
        web.content = csv(reversed(IDS))
        return then

    web.script = ["ok", change]
    outcome = load()
    assert (outcome.code, "changed" in outcome.report["message"]) == (3, True)
    assert ids_in(tmp_path / "out.db") == []


@pytest.mark.parametrize(("lacks", "ids"), [("knows_ranges", IDS), ("knows_versions", [])])
def test_http_resumes_only_the_same_version(fastload, web, tmp_path, lacks, ids):
    web.content, web.script = csv(IDS), ["ok", "cut"]
    setattr(web, lacks, False)
    assert fastload("load", "people.toml", f"{web.url}/a.csv").code == (0 if ids else 3)
    assert ids_in(tmp_path / "out.db") == ids


@pytest.mark.parametrize(
    "url", ["http://{}/a", "sftp://me@{}/a", "ftp://{}/a", "s3://b/a?endpoint=http://{}&credentials=anonymous"]
)
def test_a_silent_server_times_out(fastload, tmp_path, url):
    with socket.create_server((HOST, 0)) as silent:
        env = {"FASTLOAD_REMOTE_TIMEOUT": 0.2, "HOME": tmp_path}
        outcome = fastload("ping", url.format(f"{HOST}:{silent.getsockname()[1]}"), env=env)
    assert (outcome.code, "timed out" in outcome.err) == (3, True)
