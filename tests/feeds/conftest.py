import os

import pytest
from databases.conftest import *  # the `db` fixture, on every database
from support.daemon import Daemon
from support.people import csv


@pytest.fixture
def start(tmp_path):
    """Starts the command and leaves it running, until the test ends."""
    started = []

    def start(*args, env=None):
        started.append(Daemon(*args, cwd=tmp_path, env=env))
        return started[-1]

    yield start
    for daemon in started:
        daemon.kill()


@pytest.fixture
def drop(tmp_path):
    """Puts a file in the inbox, whole and at once. `age` is its time of modification, in seconds from 1970."""
    (tmp_path / "inbox").mkdir()

    def drop(name, ids, age=None):
        draft = tmp_path / "draft"
        draft.write_bytes(csv(ids))
        if age:
            os.utime(draft, (age, age))
        return draft.replace(tmp_path / "inbox" / name)

    return drop


@pytest.fixture
def ids(db):
    """The ids in the table."""
    return lambda: [id for (id,) in db.query("SELECT id FROM people ORDER BY id")] if "people" in db.tables() else []
