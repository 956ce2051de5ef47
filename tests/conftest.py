from functools import partial

import pytest
import support
from support import sql_server


def pytest_report_header():
    return sql_server.report_header()


@pytest.fixture
def fastload(tmp_path):
    """Runs the command in the test's own folder: `fastload(*args, stdin=None, env=None)`."""
    return partial(support.run, cwd=tmp_path)
