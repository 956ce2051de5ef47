import pytest
from support.workspace import Workspace


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
