"""Races SQL Server clients from a file into a TDS listener that discards the rows, and prints Markdown.

No server takes part, so this is the most that each client could feed one. All send the same rows into the same column
types, in packets of the same size and without encryption. Each must first deliver a sample exactly, or it gets no time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mssql_python
import pyarrow as pa
from datasets import BIN, payments, payments_frame
from pyarrow import csv

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.servers import make_certificates
from support.tds import Listener, tls_context

PACKET_SIZE = 16_383
SAMPLE_ROWS = 10_000

Client = Callable[[Listener, Path], None]


def fastload(listener: Listener, path: Path, *options: str) -> None:
    command = [str(BIN), "load", str(path.with_suffix(".json")), str(path), "--to", listener.url()]
    subprocess.run([*command, "--mode", "replace", *options], check=True, capture_output=True)


def freebcp(listener: Listener, path: Path) -> None:
    login = ["-S", f"127.0.0.1:{listener.port}", "-U", listener.user, "-P", listener.password]
    layout = ["-c", "-t", "|", "-r", r"\r\n", "-F", "2"]
    # By default it would commit every 1,000 rows.
    speed = ["-A", str(PACKET_SIZE), "-b", str(2**31 - 1), "-h", "TABLOCK"]
    command = ["freebcp", "payments", "in", str(path), *login, *layout, *speed]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"})


def mssql_python_arrow(listener: Listener, path: Path) -> None:
    schema = payments_frame(1).to_arrow().schema
    types = {field.name: pa.string() if field.type == pa.large_string() else field.type for field in schema}
    batches = csv.open_csv(
        path,
        parse_options=csv.ParseOptions(delimiter="|"),
        convert_options=csv.ConvertOptions(column_types=types, strings_can_be_null=True),
    )
    login = f"Server=127.0.0.1,{listener.port};UID={listener.user};PWD={listener.password}"
    settings = f"Encrypt=no;TrustServerCertificate=yes;PacketSize={PACKET_SIZE}"
    with mssql_python.connect(f"{login};{settings}", autocommit=True) as connection:
        connection.cursor().bulkcopy_arrow("payments", batches, table_lock=True, timeout=3600)


CLIENTS: dict[str, Client] = {
    "fastload": fastload,
    "fastload, one thread and connection": lambda listener, path: fastload(listener, path, "--threads", "1"),
    "mssql-python `bulkcopy_arrow`, from PyArrow's reader": mssql_python_arrow,
    "freebcp": freebcp,
}


def delivers_the_sample(client: Client, listener: Listener) -> bool:
    listener.copies.clear()
    client(listener, payments(SAMPLE_ROWS))
    return sorted(row for copy in listener.copies for row in copy.rows) == payments_frame(SAMPLE_ROWS).rows()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    path = payments(args.rows)
    mssql_python.pooling(enabled=False)

    # Microsoft's driver always encrypts its login.
    with tempfile.TemporaryDirectory() as folder:
        make_certificates(Path(folder))
        tls = tls_context(Path(folder))
    with Listener(tls=tls) as listener:
        # fastload goes first, and makes the table that the others fill.
        clients = {name: client for name, client in CLIENTS.items() if delivers_the_sample(client, listener)}
        listener.discard = True
        times: dict[str, list[float]] = {name: [] for name in clients}
        sent: dict[str, int] = {}
        for _ in range(args.runs):
            for name, client in clients.items():
                listener.copies.clear()
                start = time.perf_counter()
                client(listener, path)
                times[name].append(time.perf_counter() - start)
                sent[name] = sum(copy.bytes for copy in listener.copies)

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    print(f"{args.rows:,} rows, {path.stat().st_size / 1e6:.0f} MB; the median of {args.runs} runs\n")
    print("| client | seconds | rows per second | against freebcp | MB sent |\n|---|---:|---:|---:|---:|")
    for name in CLIENTS:
        if seconds := medians.get(name):
            lead = f"{medians['freebcp'] / seconds:.1f}x" if "freebcp" in medians else ""
            print(f"| {name} | {seconds:.2f} | {args.rows / seconds:,.0f} | {lead} | {sent[name] / 1e6:.0f} |")
        else:
            print(f"| {name} | wrong values | | | |")


if __name__ == "__main__":
    main()
