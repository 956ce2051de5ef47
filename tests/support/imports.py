"""Runs a command into a Parquet file, and reads the rows back."""

import pyarrow.parquet


def into_rows(fastload, folder, *args, stdin=None):
    """The report, and the rows as lists under their names, or `None` if the command failed."""
    outcome = fastload(*args, "--to", "out.parquet", "--json", stdin=stdin)
    if outcome.code:
        return outcome.report, None
    path = folder / "out.parquet"
    table = pyarrow.parquet.read_table(path)
    path.unlink()
    return outcome.report, [table.column_names, *(list(row.values()) for row in table.to_pylist())]
