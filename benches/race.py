"""Races `pyarrow.table(fastload.read(spec, path))` against Polars, PyArrow and DuckDB, and prints Markdown.

All readers run in this process, in turn. Each must first give the expected table, or it gets no time.
"""

import argparse
import importlib.metadata
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import fastload
import polars as pl
import pyarrow as pa
from cases import CASES, Case, Reader, as_table
from chart import draw

PEERS = ["Polars", "PyArrow", "DuckDB"]


def median_seconds(readers: dict[str, Reader], runs: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in readers}
    for _ in range(runs):
        for name, read in readers.items():
            start = time.perf_counter()
            result = read()
            times[name].append(time.perf_counter() - start)
            del result
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def reading(spec: dict[str, Any], path: Path, threads: int | None = None) -> Reader:
    return lambda: pa.table(fastload.read(spec, path, threads=threads))


def race(case: Case, runs: int) -> dict[str, float]:
    dataset = case.dataset
    expected = as_table(case.expected(), dataset)

    def is_right(read: Callable[[], Any]) -> bool:
        try:
            return bool(as_table(read(), dataset).equals(expected))
        except (pa.ArrowException, pl.exceptions.PolarsError, duckdb.Error):
            return False

    spec = dataset.spec(**case.spec)
    readers = {"fastload": reading(spec, dataset.path), "one thread": reading(spec, dataset.path, 1)}
    assert readers["fastload"]().equals(expected), "fastload's values differ from the expected ones"
    readers |= {name: read for name, read in case.peers.items() if is_right(read)}
    if case.clean:
        readers["clean"] = reading(case.clean.spec(), case.clean.path)
    is_small = dataset.path.stat().st_size < 10_000_000
    return median_seconds(readers, runs * 20 if is_small else runs)


def machine_speeds() -> str:
    source, target = bytearray(b"x") * 250_000_000, bytearray(b"y") * 250_000_000
    work = {"memchr": lambda: source.find(b"\n"), "memcpy": lambda: memoryview(target).__setitem__(slice(None), source)}
    speeds = (f"{name} {len(source) / seconds / 1e6:,.0f} MB/s" for name, seconds in median_seconds(work, 5).items())
    return f"{os.cpu_count()} cores; on one of them, {' and '.join(speeds)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="run only the cases whose names hold one of these texts")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--chart", type=Path, help="also draw the clean files' speeds in this SVG file")
    arguments = parser.parse_args()
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS) + f"; {machine_speeds()}\n")
    print(f"| file | MB | fastload | {' | '.join(PEERS)} | lead | of clean speed | gain from threads |")
    print("|---" + "|--:" * 8 + "|")
    charted = {}
    for name, make in CASES.items():
        if arguments.cases and not any(text in name for text in arguments.cases):
            continue
        case = make()
        seconds, megabytes = race(case, arguments.runs), case.dataset.path.stat().st_size / 1e6
        ours = seconds["fastload"]
        speeds = {reader: megabytes / seconds[reader] for reader in ["fastload", *PEERS] if reader in seconds}
        cells = [
            f"{speeds[reader]:,.0f}" if reader in speeds else "wrong" if reader in case.peers else ""
            for reader in ["fastload", *PEERS]
        ]
        lead = f"{min(seconds[peer] for peer in PEERS if peer in seconds) / ours:.1f}x" if len(speeds) > 1 else ""
        share = f"{seconds['clean'] / ours:.0%}" if case.clean else ""
        print(
            f"| {name} | {megabytes:.0f} | {' | '.join(cells)} | {lead} | {share} | {seconds['one thread'] / ours:.2f}x |",
            flush=True,
        )
        if not case.clean and not case.spec:
            charted[name] = speeds
    if arguments.chart:
        arguments.chart.write_text(draw(charted))


if __name__ == "__main__":
    main()
