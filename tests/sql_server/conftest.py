import csv
import json

import pytest
from support.tds import Listener


@pytest.fixture
def listener():
    with Listener() as listener:
        yield listener


@pytest.fixture
def load(fastload, tmp_path):
    """Loads rows of text into table `t`. `types` maps each column to its spec type; None is NULL."""

    def load(target, types, rows, *options, **settings):
        columns = [{"name": name, "type": kind} for name, kind in types.items()]
        spec = {"table": "t", "audit": False, "file": {"delimiter": ","}, "columns": columns, **settings}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([types, *rows])
        return fastload("load", "spec.json", "rows.csv", "--to", target, "--json", *options)

    return load
