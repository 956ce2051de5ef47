"""What the Python and Node packages cost beside the command, and Node beside csv-parse and Papa Parse.

It needs release builds of all three: `cargo build --release`, `pip install .` and `npm install`.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastload
import pyarrow as pa
from datasets import BIN, payments


def timed(call: Callable[[], int]) -> dict[str, Any]:
    start = time.perf_counter()
    rows = call()
    return {"rows": rows, "seconds": time.perf_counter() - start}


def output(*command: str | Path) -> dict[str, Any]:
    return dict(json.loads(subprocess.check_output(command)))


def in_node(*arguments: str | Path) -> dict[str, Any]:
    return output("node", Path(__file__).with_suffix(".mjs"), *arguments)


def compare(ways: dict[str, Callable[[str], dict[str, Any]]], path: Path, rows: int, runs: int) -> None:
    """Runs the ways in turn, each with a new SQLite target, and prints them beside the first."""
    results: dict[str, list[dict[str, Any]]] = {name: [] for name in ways}
    for _ in range(runs):
        for name, way in ways.items():
            with tempfile.TemporaryDirectory() as folder:
                results[name].append(way(f"{folder}/bench.db"))
            assert results[name][-1]["rows"] == rows, f"{name} gave the wrong number of rows"
    medians = {name: statistics.median(run["seconds"] for run in done) for name, done in results.items()}
    print("| | seconds | MB/s | of the first's time | longest gap in a 10 ms timer |\n|---|--:|--:|--:|--:|")
    for name, seconds in medians.items():
        gap = max(run.get("gap", 0) for run in results[name])
        speed, share = path.stat().st_size / 1e6 / seconds, seconds / next(iter(medians.values()))
        print(f"| {name} | {seconds:.3f} | {speed:,.0f} | {share:.0%} | {f'{gap:.0f} ms' if gap else ''} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    path = payments(arguments.rows)
    spec = path.with_suffix(".json")

    loads: dict[str, Callable[[str], dict[str, Any]]] = {
        "command": lambda to: timed(lambda: output(BIN, "load", spec, path, "--to", to, "--json")["rows_loaded"]),
        "Python": lambda to: timed(lambda: fastload.load(spec, path, to=to).rows_loaded),
        "Node": lambda to: in_node("load", spec, path, to),
    }
    print("A load into SQLite:\n")
    compare(loads, path, arguments.rows, arguments.runs)

    def parsing(name: str) -> Callable[[str], dict[str, Any]]:
        return lambda _: in_node(name, spec, path)

    print("Reading in Node. fastload gives typed, validated columns; the others give strings:\n")
    compare({name: parsing(name) for name in ["read", "csv-parse", "Papa Parse"]}, path, arguments.rows, arguments.runs)

    small = payments(100)
    reads = [timed(lambda: pa.table(fastload.read(spec, small)).num_rows) for _ in range(1000)]
    assert all(read["rows"] == 100 for read in reads)
    milliseconds = statistics.median(read["seconds"] for read in reads) * 1000
    print(f"A read of 100 rows in Python, with the parsing of its spec: {milliseconds:.2f} ms")


if __name__ == "__main__":
    main()
