"""Races `pyarrow.table(fastload.read(spec, path))` against Polars, PyArrow and DuckDB, and prints Markdown.

All readers run in this process, in turn. Each must first give the expected table, or it gets no time.
"""

import argparse
import importlib.metadata
import logging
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


def median_seconds(
    readers: dict[str, Reader], runs: int, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in readers}
    for _ in range(runs):
        for name, read in readers.items():
            start = clock()
            result = read()
            times[name].append(clock() - start)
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

    ours = reading(dataset.spec(**case.spec), dataset.path)
    assert ours().equals(expected), "fastload's values differ from the expected ones"
    return median_seconds(
        {"fastload": ours} | {name: read for name, read in case.peers.items() if is_right(read)}, runs
    )


def against_itself(case: Case, runs: int) -> list[str]:
    """The share of the clean file's speed, the gain over one thread, and the share of that time that is serial.

    No peer runs in between, since whichever read follows one has cold memory and caches.
    """
    spec, path = case.dataset.spec(**case.spec), case.dataset.path
    readers = {"all": reading(spec, path), "one": reading(spec, path, 1)}
    if case.clean:
        readers["clean"] = reading(case.clean.spec(), case.clean.path)
    seconds = median_seconds(readers, runs)
    serial = median_seconds({"all": readers["all"]}, runs, time.thread_time)["all"] / seconds["one"]
    share = f"{seconds['clean'] / seconds['all']:.0%}" if case.clean else ""
    # A stream's own thread reads ahead even with `threads=1`.
    is_stream = "encoding" in case.dataset.file or path.suffix == ".gz"
    return [share, "", ""] if is_stream else [share, f"{seconds['one'] / seconds['all']:.2f}x", f"{serial:.0%}"]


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
    logging.getLogger("fastload").setLevel(logging.ERROR)
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS) + f"; {machine_speeds()}\n")
    print(f"| file | MB | fastload | {' | '.join(PEERS)} | lead | of clean speed | gain from threads | serial |")
    print("|---" + "|--:" * 9 + "|")
    charted = {}
    for name, make in CASES.items():
        if arguments.cases and not any(text in name for text in arguments.cases):
            continue
        case = make()
        megabytes = case.dataset.path.stat().st_size / 1e6
        runs = arguments.runs * (20 if megabytes < 10 else 1)
        seconds = race(case, runs)
        ours = seconds["fastload"]
        speeds = {reader: megabytes / seconds[reader] for reader in ["fastload", *PEERS] if reader in seconds}
        cells = [
            f"{speeds[reader]:,.0f}" if reader in speeds else "wrong" if reader in case.peers else ""
            for reader in ["fastload", *PEERS]
        ]
        lead = f"{min(seconds[peer] for peer in PEERS if peer in seconds) / ours:.1f}x" if len(speeds) > 1 else ""
        print(f"| {' | '.join([name, f'{megabytes:.0f}', *cells, lead, *against_itself(case, runs)])} |", flush=True)
        if not case.clean and not case.spec:
            charted[name] = speeds
    if arguments.chart:
        arguments.chart.write_text(draw(charted))


if __name__ == "__main__":
    main()
