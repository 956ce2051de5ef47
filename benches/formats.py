"""Times `scan` against DuckDB's whole-file sniff, and xlsx against Polars with fastexcel, and prints Markdown.

fastload runs as the command named by FASTLOAD_BIN, so its times include starting a process.
It needs fastexcel and xlsxwriter besides the tests' packages.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import datasets
import duckdb
import polars as pl

BIN = os.environ.get("FASTLOAD_BIN", Path(__file__).parents[1] / "target" / "release" / "fastload")


def fastload(*args: object) -> str:
    return subprocess.run([BIN, *map(str, args)], check=True, stdout=subprocess.PIPE, text=True).stdout


def print_race(name: str, path: Path, ours: Callable[[], object], theirs: Callable[[], object], runs: int) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(runs):
        for seconds, work in zip(times, (ours, theirs), strict=True):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    our_time, their_time = map(statistics.median, times)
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


def race_xlsx(rows: int, folder: Path, runs: int) -> None:
    """Both write an Arrow file."""
    payments, spec = datasets.payments_dataset(rows), folder / "payments.json"
    spec.write_text(json.dumps(payments.spec()))
    expected, ours = folder / "expected.arrow", folder / "ours.arrow"
    fastload("load", spec, payments.path, "--to", expected)
    path = datasets.cached(f"payments-{rows}.xlsx", pl.read_ipc(expected).write_excel)

    def load() -> object:
        return fastload("load", spec, path, "--to", ours, "--mode", "replace")

    load()
    assert pl.read_ipc(ours).equals(pl.read_ipc(expected)), "the sheet's values differ from the text file's"
    print_race("xlsx; Polars", path, load, lambda: pl.read_excel(path).write_ipc(folder / "theirs.arrow"), runs)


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
        race_xlsx(rows // 10, Path(folder), runs)


if __name__ == "__main__":
    main()
