import os

import pytest
from support import people
from support.remotes import FTP, S3, Azurite, OpenSSH
from support.web import Web

KINDS = {"s3": S3, "azure": Azurite, "sftp": OpenSSH, "ftp": FTP, "ftps": lambda: FTP(tls=True)}


@pytest.fixture(autouse=True)
def workplace(monkeypatch, tmp_path):
    """Writes the spec, and keeps this machine's own cloud settings away from the tests."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "people.toml").write_text(people.spec(target="out.db", mode="append"))


@pytest.fixture(scope="session", params=KINDS)
def remote(request):
    with KINDS[request.param]() as server:
        yield server


@pytest.fixture
def web():
    with Web() as server:
        yield server
