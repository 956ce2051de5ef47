from functools import partial

import pytest
import support


@pytest.fixture
def fastload(tmp_path):
    """Runs the command in the test's own folder: `fastload(*args, stdin=None, env=None)`."""
    return partial(support.run, cwd=tmp_path)
