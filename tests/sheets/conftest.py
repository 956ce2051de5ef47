import json

import pytest
from support.imports import into_rows


@pytest.fixture
def load(fastload, tmp_path):
    """Loads a file under columns given as `{name: type or keys}`, and gives the report and the rows."""

    def load(name, columns, *options, **file):
        keys = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in columns.items()}
        spec = {"file": file, "columns": [{"name": name, **stated} for name, stated in keys.items()]}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        report, rows = into_rows(fastload, tmp_path, "load", "spec.json", name, *options)
        return report, rows and rows[1:]

    return load
