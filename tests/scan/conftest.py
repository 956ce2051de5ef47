import pytest
from support.imports import into_rows


@pytest.fixture
def write(tmp_path):
    def write(content, name="in.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def imported(fastload, tmp_path, write):
    """Imports a file of this content, and gives the report and the rows."""
    return lambda content, *options: into_rows(fastload, tmp_path, "import", write(content), *options)
