"""Races `fastload load` against each target's usual tool, from a file to committed rows, and prints Markdown.

Contenders run in turn, with default options and the same durability. All must leave the same values behind.
FASTLOAD_BIN names the command; by default it is the release build.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import stores
from datasets import BIN, FOLDER, cached, payments, payments_dataset, payments_frame, write_payments
from peers import DUCKDB, polars_schema

DATABASES = ["PostgreSQL", "MariaDB", "SQLite"]
KEYED_MODES = ["append_new", "merge", "sync"]


@dataclass
class Race:
    rows_read: int
    rows_after: int
    contenders: Mapping[str, Callable[[], object]]
    reset: Callable[[], object]
    #: The row count, a `|`, and a hash of all values.
    digest: Callable[[], str]
    size: Callable[[], int] | None = None


def fastload(path: Path, target: object, *options: str) -> None:
    command = [BIN, "load", path.with_suffix(".json"), path, "--to", str(target), "--json", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def database_race(store: stores.Store, work: str, rows: int) -> Race:
    """An append goes onto a few rows. A keyed load, a fifth as long, finds half of its keys and a tenth more besides."""
    is_keyed = work in KEYED_MODES
    rows = rows // 5 if is_keyed else rows
    path, setup = payments(rows), []
    if is_keyed:
        kept = payments_frame(rows).head(rows // 2 + rows // 10)
        stale = kept.with_columns(pl.col(stores.KEY) - rows // 10, status=pl.lit("stale"))
        setup = [store.create(keyed=True), store.copy(cached(f"stale-{rows}.txt", partial(write_payments, stale)))]
        rows_after = rows if work == "sync" else rows + rows // 10
        options, script = ["--mode", work, "--key", stores.KEY], store.keyed(path, work)
    elif work == "append":
        setup = [store.create(), store.copy(payments(1000))]
        rows_after, options, script = rows + 1000, ["--mode", work], [store.copy(path)]
    else:
        rows_after, options, script = rows, [], [store.create(), store.copy(path)]

    def reset() -> None:
        store.run("DROP TABLE IF EXISTS payments;", "DELETE FROM fastload_loads;", *setup)
        store.settle()

    contenders = {"fastload": partial(fastload, path, store.url, *options), store.peer: partial(store.run, *script)}
    return Race(rows, rows_after, contenders, reset, store.digest)


def parquet_race(target: Path, rows: int) -> Race:
    """The peers run in this process, so they pay nothing to start. Their files are synced, as fastload's are."""
    dataset = payments_dataset(rows)

    def duckdb() -> None:
        table = DUCKDB.read_csv(str(dataset.path), columns=dataset.columns, header=True, auto_detect=False, sep="|")
        table.write_parquet(str(target), compression="snappy")
        sync()

    def polars() -> None:
        table = pl.scan_csv(dataset.path, schema=polars_schema(dataset), separator="|")
        table.sink_parquet(target, compression="snappy")
        sync()

    def sync() -> None:
        with target.open("rb+") as file:
            os.fsync(file)

    def digest() -> str:
        query = "SELECT count(*) || '|' || sum(hash(p)) FROM read_parquet(?) p"
        return str(DUCKDB.execute(query, [str(target)]).fetchall()[0][0])

    contenders = {"fastload": partial(fastload, payments(rows), target), "DuckDB": duckdb, "Polars": polars}
    return Race(rows, rows, contenders, partial(target.unlink, missing_ok=True), digest, lambda: target.stat().st_size)


def races(rows: int, only: list[str]) -> Iterator[tuple[str, Race]]:
    def is_wanted(name: str) -> bool:
        return not only or any(text.lower() in name.lower() for text in only)

    for database in DATABASES:
        if works := [work for work in ["new table", "append", *KEYED_MODES] if is_wanted(f"{database}, {work}")]:
            with stores.start(database) as store:
                subprocess.run([BIN, "init", "--to", store.url], check=True, capture_output=True)
                for work in works:
                    yield f"{database}, {work}", database_race(store, work, rows)
    if is_wanted("Parquet"):
        with TemporaryDirectory(dir=FOLDER) as folder:
            yield "Parquet", parquet_race(Path(folder, "payments.parquet"), rows)


def run(race: Race, runs: int) -> str:
    """Gives the race's cells of the table."""
    times: dict[str, list[float]] = {name: [] for name in race.contenders}
    digests, sizes = {}, dict.fromkeys(race.contenders, "")
    for _ in range(runs):
        for name, load in race.contenders.items():
            race.reset()
            start = time.perf_counter()
            load()
            times[name].append(time.perf_counter() - start)
            if name not in digests:
                digests[name] = race.digest()
                sizes[name] = f" ({race.size() / 1e6:.1f} MB)" if race.size else ""
    assert len(set(digests.values())) == 1, f"the values differ: {digests}"
    assert digests["fastload"].startswith(f"{race.rows_after}|"), f"{race.rows_after} rows expected: {digests}"
    seconds = {name: statistics.median(each) for name, each in times.items()}
    ours = seconds.pop("fastload")
    peers = ", ".join(f"{name} {theirs:.2f} s{sizes[name]}" for name, theirs in seconds.items())
    return f"{race.rows_read:,} | {ours:.2f} s{sizes['fastload']} | {peers} | {min(seconds.values()) / ours:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[], help="run only the races whose names hold one of these texts")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    print("| load | rows | fastload | peers | lead |\n|---|--:|--:|---|--:|")
    for name, race in races(arguments.rows, arguments.only):
        print(f"| {name} | {run(race, arguments.runs)} |", flush=True)


if __name__ == "__main__":
    main()
