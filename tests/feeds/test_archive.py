import os
import tempfile
from pathlib import Path

import pytest
from support.people import csv, spec


@pytest.mark.skipif(not os.path.isdir("/dev/shm"), reason="needs a second file system at /dev/shm")
def test_an_archive_on_another_file_system_gets_the_file_as_it_was(fastload, drop, tmp_path):
    (tmp_path / "people.toml").write_text(spec(target="out.db"))
    file = drop("a.csv", [1], age=1000)
    file.chmod(0o640)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as far:
        [moved] = fastload("load", "people.toml", file, "--archive-dir", f"{far}/new", "--json").report["archived_to"]
        stat = os.stat(moved)
        assert (Path(moved).read_bytes(), stat.st_mtime, stat.st_mode & 0o777) == (csv([1]), 1000, 0o640)
        assert (len(os.listdir(f"{far}/new")), file.exists()) == (1, False)
