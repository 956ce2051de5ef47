"""Canned answers to the statements of a load. The only state is which tables exist, and their columns."""

import re

from . import columns, wire
from .columns import Column

NAME = r"(?:\[(?:[^\]]|\]\])+\]|[\w#]+)"
TABLE = rf"(?:{NAME}\.)*{NAME}"
DEFINITION = re.compile(rf"(?:^|,)\s*(?!PRIMARY)({NAME}) (\w+ ?(?:\([\w, ]+\))?)([^,]*)")


def bare(name: str) -> str:
    """The last part of a name, without its brackets."""
    last = re.findall(NAME, name)[-1]
    return last[1:-1].replace("]]", "]") if last[0] == "[" else last


def definitions(text: str) -> dict[str, tuple[str, bool]]:
    """The type and nullability of each column in a list such as `id int NOT NULL, note nvarchar(9)`."""
    return {bare(name): (kind.strip(), "NOT NULL" not in rest) for name, kind, rest in DEFINITION.findall(text)}


class Answers:
    def __init__(self) -> None:
        self.tables: dict[str, dict[str, tuple[str, bool]]] = {}

    def to(self, sql: str, params: list) -> bytes:
        if found := re.match(rf"CREATE TABLE ({TABLE}) \((.*)\)", sql):
            self.tables[bare(found[1])] = definitions(found[2])
        elif found := re.match(rf"DROP TABLE (?:IF EXISTS )?({TABLE})", sql):
            self.tables.pop(bare(found[1]), None)
        elif "sp_rename" in sql:
            self.tables[params[1]] = self.tables.pop(bare(params[0]))
        elif found := re.search(rf"(?i)(?:SELECT TOP 0|FMTONLY ON select) (.*) FROM ({TABLE})", sql):
            return self.layout(found[2], found[1]) + wire.done(0)
        elif found := re.search(r"sp_tablecollations_100 N'(.*)'", sql):  # mssql-python, in the benchmark
            layout = self.layout(found[1], "*") + wire.done(0, wire.MORE)
            return columns.result([(0,)], wire.MORE) + layout + columns.result([])
        elif (rows := self.rows(sql, params)) is not None:
            return columns.result(rows)
        return wire.done()

    def layout(self, table_name: str, selected: str) -> bytes:
        table = self.tables[bare(table_name)]
        names = table if selected == "*" else map(bare, re.findall(NAME, selected))
        return columns.metadata([Column.declared(name, *table[name]) for name in names])

    def rows(self, sql: str, params: list) -> list[tuple] | None:
        if "@@VERSION" in sql:
            return [("Microsoft SQL Server (a test listener)", 1252, 1252)]
        if "sp_getapplock" in sql:
            return [(0,)]
        if "OBJECT_SCHEMA_NAME" in sql:
            return [(None, None, "dbo")]
        if sql.startswith("SELECT OBJECT_ID"):
            return [(1, 1) if bare(params[0]) in self.tables else (None, None)]
        if "FROM sys.columns" in sql:
            return [catalog_row(name, *column) for name, column in self.tables[bare(params[0])].items()]
        if "FROM sys.tables" in sql:
            return [(name,) for name in list(self.tables) if name.startswith(params[1])]
        if re.match(r"SELECT (MAX|HAS_PERMS_BY_NAME|OBJECTPROPERTY)\(", sql):
            return [(1,)]
        return None


def catalog_row(name: str, declared: str, nullable: bool) -> tuple:
    column = Column.declared(name, declared)
    size = -1 if column.size == columns.MAX else column.size
    collation = ("SQL_Latin1_General_CP1_CI_AS", 1252) if column.code in columns.TEXTS.values() else (None, None)
    type_name = declared.partition("(")[0]
    return (name, type_name, size, column.precision, column.scale, *collation, 1, int(nullable), 0, 0, 0, 0)
