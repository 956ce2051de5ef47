"""Measures the command's peak resident memory on a file and on one ten times as long, and prints Markdown."""

import json
import subprocess
import tempfile
from pathlib import Path

from cases import CASES, ROWS
from datasets import BIN, FOLDER, cached, payments


def peak_mib(*arguments: object) -> str:
    # GNU time is small. A child of this process would start its count at this one's size.
    command = ["/usr/bin/time", "--format=%M", BIN, *map(str, arguments), "--json"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return f"{int(done.stderr.split()[-1]) / 1024:.0f}"


def repeated(path: Path, times: int) -> Path:
    def write(longer: Path) -> None:
        header, body = path.read_bytes().split(b"\n", 1)
        with longer.open("wb") as file:
            file.writelines([header, b"\n", *[body] * times])

    return cached(f"{times}x-{path.name}", write)


def main() -> None:
    short = payments(ROWS)
    spec, files = short.with_suffix(".json"), [short, repeated(short, 10)]
    print(f"| peak MiB | {' | '.join(f'{path.stat().st_size / 1e9:.2f} GB' for path in files)} |\n|---|--:|--:|")
    print(f"| `check` | {' | '.join(peak_mib('check', spec, path) for path in files)} |")
    print(f"| `scan` | {' | '.join(peak_mib('scan', path) for path in files)} |")
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for name, suffix in {"SQLite": "db", "Parquet": "parquet"}.items():
            peaks = (peak_mib("load", spec, path, "--to", f"{folder}/{path.stem}.{suffix}") for path in files)
            print(f"| `load` into {name} | {' | '.join(peaks)} |")
        for name in filter(lambda name: name.startswith("key"), CASES):
            case, keyed = CASES[name](), Path(folder, "keyed.json")
            keyed.write_text(json.dumps(case.dataset.spec(**case.spec)))
            print(f"| `check`, {name} | {peak_mib('check', keyed, case.dataset.path)} | |")


if __name__ == "__main__":
    main()
