"""What a call tells its caller."""

import logging
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class _Record:
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def to_dict(self) -> dict[str, Any]:
        """The same keys and values as the command's `--json` prints."""
        return asdict(self)


@dataclass(frozen=True)
class RowError(_Record):
    """One fault in one row. `value` is the cell, or a server's own words."""

    file: str
    line: int | None
    column: str | None
    value: str | None
    reason: str


@dataclass(frozen=True)
class Problem(_Record):
    """All the faults that share a column and a reason."""

    column: str | None
    reason: str
    rows: int
    first_file: str
    first_line: int


@dataclass(frozen=True)
class Progress(_Record):
    """How far a call has come."""

    rows: int
    bytes: int
    total_bytes: int | None


@dataclass(frozen=True, repr=False)
class Report(_Record):
    """The outcome of a load, a check or a read. Printing it shows no cell."""

    status: Literal["loaded", "valid", "skipped", "failed"]
    message: str
    load_id: str
    table: str | None
    target: str | None
    files: list[str]
    rows_read: int
    rows_loaded: int
    rows_invalid: int
    rows_blank: int
    rows_inserted: int | None
    rows_updated: int | None
    rows_deleted: int | None
    errors: list[RowError]
    problems: list[Problem]
    warnings: list[str]
    archived_to: list[str]
    rejects: list[str]
    bytes: int
    seconds: float

    def __repr__(self) -> str:
        counts = f"rows_read={self.rows_read}, rows_loaded={self.rows_loaded}, rows_invalid={self.rows_invalid}"
        return f"Report(status={self.status!r}, table={self.table!r}, {counts}, message={self.message!r})"

    def __str__(self) -> str:
        problems = [
            f"{problem.rows} × {problem.column or '(row)'}: {problem.reason} "
            f"(first at {problem.first_file}:{problem.first_line})"
            for problem in self.problems
        ]
        return "\n  ".join([self.message, *problems, *(f"warning: {warning}" for warning in self.warnings)])


def parse(fields: dict[str, Any]) -> Report:
    """The report that the core gave as JSON."""
    errors = [RowError(**error) for error in fields.pop("errors")]
    problems = [Problem(**problem) for problem in fields.pop("problems")]
    return Report(errors=errors, problems=problems, **fields)


def announce(fields: dict[str, Any]) -> Report:
    """The report of a call that has ended. Its warnings go to the log."""
    report = parse(fields)
    log(report.warnings)
    return report


def log(warnings: list[str]) -> None:
    for warning in warnings:
        logging.getLogger("fastload").warning("%s", warning)
