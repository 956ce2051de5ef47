"""Times `fastload check` on an object in a loopback S3 server, beside Polars, PyArrow and DuckDB reading it.

fastload's time includes starting its process. A bare download shows what the server itself allows.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.csv
import pyarrow.fs
from datasets import BIN, Dataset, payments, payments_dataset
from peers import DUCKDB, arrow_schema, polars_schema

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
from support.remotes import BUCKET, S3

KEY = "payments.txt"
REGION = "us-east-1"

#: Reads the object, and counts its rows.
Reader = Callable[[], int]


def peers(server: S3, dataset: Dataset) -> dict[str, Reader]:
    def read_polars() -> int:
        login = {name.lower(): value for name, value in server.env.items()} | {"aws_allow_http": "true"}
        scan = pl.scan_csv(
            server.url(KEY),
            schema=polars_schema(dataset),
            separator="|",
            storage_options=login,
            credential_provider=None,
        )
        return scan.collect().height

    def read_pyarrow() -> int:
        login = {"access_key": server.key_id, "secret_key": server.secret, "region": REGION}
        bucket = pyarrow.fs.S3FileSystem(endpoint_override=server.endpoint, **login)
        # Each of its reads is a request, so the faster way is to take the object in one.
        with bucket.open_input_file(f"{BUCKET}/{KEY}") as file:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(file.read_buffer()),
                parse_options=pyarrow.csv.ParseOptions(delimiter="|"),
                convert_options=pyarrow.csv.ConvertOptions(column_types=arrow_schema(dataset)),
            )
        return int(table.num_rows)

    def read_duckdb() -> int:
        rows = DUCKDB.read_csv(server.url(KEY), columns=dataset.columns, header=True, auto_detect=False, delimiter="|")
        return int(rows.to_arrow_table().num_rows)

    readers = {"Polars": read_polars, "PyArrow": read_pyarrow}
    try:
        DUCKDB.execute("LOAD httpfs")
    except duckdb.Error:
        print("DuckDB is left out: its httpfs extension is not installed.\n")
        return readers
    DUCKDB.execute(
        f"CREATE SECRET (TYPE s3, KEY_ID '{server.key_id}', SECRET '{server.secret}', REGION '{REGION}', "
        f"ENDPOINT '{server.endpoint.removeprefix('http://')}', URL_STYLE 'path', USE_SSL false)"
    )
    return readers | {"DuckDB": read_duckdb}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    path = payments(arguments.rows)
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

    with S3() as server:
        server.put(KEY, path.read_bytes())
        signed = server.client.generate_presigned_url("get_object", {"Bucket": BUCKET, "Key": KEY})

        def check() -> int:
            command = [str(BIN), "check", str(path.with_suffix(".json")), server.url(KEY), "--json"]
            return int(json.loads(subprocess.check_output(command, env=server.env))["rows_read"])

        def download() -> int:
            with urllib.request.urlopen(signed) as body:
                size = sum(map(len, iter(lambda: body.read(1 << 20), b"")))
            return int(arguments.rows) if size == path.stat().st_size else 0

        rivals = peers(server, payments_dataset(arguments.rows))
        readers = {"fastload check": check, **rivals, "bare download": download}
        times: dict[str, list[float]] = {name: [] for name in readers}
        for _ in range(arguments.runs):
            for name, read in readers.items():
                start = time.perf_counter()
                assert read() == arguments.rows, f"{name} did not read every row"
                times[name].append(time.perf_counter() - start)

    seconds = {name: statistics.median(runs) for name, runs in times.items()}
    print("| reader | seconds | MB/s |\n|---|--:|--:|")
    for name, median in seconds.items():
        print(f"| {name} | {median:.2f} | {path.stat().st_size / 1e6 / median:,.0f} |")
    print(f"\nfastload's lead: {min(seconds[name] for name in rivals) / seconds['fastload check']:.1f}x")


if __name__ == "__main__":
    main()
