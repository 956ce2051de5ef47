"""Times `scan` against DuckDB's whole-file sniff, and xlsx against Polars with fastexcel, and prints Markdown.

`scan` runs as the command named by FASTLOAD_BIN, so its times include starting a process.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import datasets
import duckdb
import polars as pl
from race import median_seconds, reading


def fastload(*args: object) -> str:
    return subprocess.run([datasets.BIN, *map(str, args)], check=True, stdout=subprocess.PIPE, text=True).stdout


def print_race(name: str, path: Path, ours: Callable[[], object], theirs: Callable[[], object], runs: int) -> None:
    our_time, their_time = median_seconds({"ours": ours, "theirs": theirs}, runs).values()
    megabytes = path.stat().st_size / 1e6
    print(
        f"| {name} | {megabytes:.0f} | {our_time:.2f} | {their_time:.2f} | {their_time / our_time:.1f}x |", flush=True
    )


def race_scan(name: str, path: Path, folder: Path, runs: int) -> None:
    spec = folder / "scanned.toml"
    spec.write_text(fastload("scan", path))
    fastload("check", spec, path)

    def sniff() -> object:
        return duckdb.execute("FROM sniff_csv(?, sample_size = -1)", [str(path)]).fetchall()

    print_race(f"scan {name}; DuckDB", path, lambda: fastload("scan", path), sniff, runs)


def race_xlsx(rows: int, runs: int) -> None:
    """Both read the sheet into memory, in this process."""
    payments = datasets.payments_dataset(rows)
    path = datasets.cached(f"payments-{rows}.xlsx", datasets.payments_frame(rows).write_excel)
    read = reading(payments.spec(), path)
    assert read().equals(reading(payments.spec(), payments.path)()), "the sheet's values differ from the text file's"
    print_race("xlsx; Polars", path, read, lambda: pl.read_excel(path), runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of each text file; the sheet has a tenth")
    arguments = parser.parse_args()
    rows, runs = arguments.rows, arguments.runs
    print("| work; peer | MB | fastload, s | peer, s | lead |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        race_scan("payments", datasets.payments_dataset(rows).path, Path(folder), runs)
        race_scan("quoted text", datasets.quoted(rows).path, Path(folder), runs)
        race_scan("17-digit floats", datasets.floats(None, rows).path, Path(folder), runs)
        race_xlsx(rows // 10, runs)


if __name__ == "__main__":
    main()
