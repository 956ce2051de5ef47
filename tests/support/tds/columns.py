"""Column types on the wire, and the values of a bulk stream."""

import datetime as dt
import re
import struct
import uuid
from dataclasses import dataclass, replace
from decimal import Decimal

from .wire import LATIN1, Reader, counted, done

MAX = 0xFFFF
INT, BIT, FLOAT, MONEY, DATETIME, GUID = 0x26, 0x68, 0x6D, 0x6E, 0x6F, 0x24
DECIMAL, NUMERIC, DATE, TIME, DATETIME2, OFFSET = 0x6A, 0x6C, 0x28, 0x29, 0x2A, 0x2B
VARBINARY, BINARY, VARCHAR, CHAR, NVARCHAR, NCHAR = 0xA5, 0xAD, 0xA7, 0xAF, 0xE7, 0xEF

# The nullable type's code and size, and the code of its NOT NULL form, whose values have no length byte.
FIXED = {
    "bit": (BIT, 1, 0x32),
    "tinyint": (INT, 1, 0x30),
    "smallint": (INT, 2, 0x34),
    "int": (INT, 4, 0x38),
    "bigint": (INT, 8, 0x7F),
    "real": (FLOAT, 4, 0x3B),
    "float": (FLOAT, 8, 0x3E),
    "smallmoney": (MONEY, 4, 0x7A),
    "money": (MONEY, 8, 0x3C),
    "smalldatetime": (DATETIME, 4, 0x3A),
    "datetime": (DATETIME, 8, 0x3D),
}
NOT_NULL = {fixed: (code, size) for code, size, fixed in FIXED.values()}
CLOCKS = {"time": TIME, "datetime2": DATETIME2, "datetimeoffset": OFFSET}
TEXTS = {"varchar": VARCHAR, "char": CHAR, "nvarchar": NVARCHAR, "nchar": NCHAR}
STRINGS = TEXTS | {"varbinary": VARBINARY, "binary": BINARY}


@dataclass
class Column:
    name: str
    code: int
    size: int = 0
    precision: int = 0
    scale: int = 0
    nullable: bool = True

    @classmethod
    def declared(cls, name: str, type_name: str, nullable: bool = True) -> "Column":
        """The column that T-SQL such as `decimal(10,2)` declares."""
        base, *arguments = re.findall(r"\w+", type_name.lower())
        numbers = [MAX if argument == "max" else int(argument) for argument in arguments]
        if base in FIXED:
            return cls(name, *FIXED[base][:2], nullable=nullable)
        if base in CLOCKS:
            return cls(name, CLOCKS[base], scale=numbers[0] if numbers else 7, nullable=nullable)
        if base in STRINGS:
            size = min(MAX, numbers[0] * (2 if base[0] == "n" else 1))
            return cls(name, STRINGS[base], size, nullable=nullable)
        if base in ("decimal", "numeric"):
            return cls(name, DECIMAL if base == "decimal" else NUMERIC, 17, numbers[0], numbers[1], nullable)
        return cls(name, *{"date": (DATE, 0), "uniqueidentifier": (GUID, 16)}[base], nullable=nullable)

    @classmethod
    def read(cls, reader: Reader) -> "Column":
        reader.take(6)  # user type and flags
        return replace(cls.read_type(reader), name=reader.name())

    @classmethod
    def read_type(cls, reader: Reader) -> "Column":
        column = cls("", reader.number(1))
        if column.code in NOT_NULL:
            column = cls("", *NOT_NULL[column.code], nullable=False)
        elif column.code in CLOCKS.values():
            column.scale = reader.number(1)
        elif column.code in STRINGS.values():
            column.size = reader.number(2)
            reader.take(len(LATIN1) if column.code in TEXTS.values() else 0)
        elif column.code in (DECIMAL, NUMERIC):
            column.size, column.precision, column.scale = reader.take(3)
        elif column.code != DATE:
            column.size = reader.number(1)
        return column

    def fixed_code(self) -> int | None:
        codes = (fixed for fixed, form in NOT_NULL.items() if form == (self.code, self.size))
        return None if self.nullable else next(codes, None)

    def metadata(self) -> bytes:
        if fixed := self.fixed_code():
            info = bytes([fixed])
        elif self.code in CLOCKS.values():
            info = bytes([self.code, self.scale])
        elif self.code in STRINGS.values():
            info = struct.pack("<BH", self.code, self.size) + (LATIN1 if self.code in TEXTS.values() else b"")
        elif self.code in (DECIMAL, NUMERIC):
            info = bytes([self.code, self.size, self.precision, self.scale])
        else:
            info = bytes([self.code] if self.code == DATE else [self.code, self.size])
        return struct.pack("<IH", 0, 0x08 | self.nullable) + info + counted(self.name)

    def agrees_with(self, other: "Column") -> bool:
        """Whether values of one type are framed and scaled as the other's are."""
        return (self.code, self.size == MAX, self.scale) == (other.code, other.size == MAX, other.scale)

    def value(self, reader: Reader) -> object:
        raw = self.raw(reader)
        return None if raw is None else self.decode(raw)

    def raw(self, reader: Reader) -> bytes | None:
        if self.code not in STRINGS.values():
            return reader.take(self.size if self.fixed_code() else reader.number(1)) or None
        if self.size != MAX:
            size = reader.number(2)
            return None if size == MAX else reader.take(size)
        if reader.take(8) == b"\xff" * 8:
            return None
        return b"".join(iter(lambda: reader.take(reader.number(4)), b""))

    def decode(self, raw: bytes) -> object:
        if self.code in (INT, BIT, FLOAT, MONEY, DATETIME, GUID) and len(raw) != self.size:
            raise ValueError(f"{len(raw)} bytes for {self}")
        if self.code in STRINGS.values() and len(raw) > self.size != MAX:
            raise ValueError(f"{len(raw)} bytes for {self}")
        if self.code == INT:
            return int.from_bytes(raw, "little", signed=self.size > 1)
        if self.code == BIT:
            return bool(raw[0])
        if self.code == FLOAT:
            return struct.unpack("<f" if self.size == 4 else "<d", raw)[0]
        if self.code == MONEY:  # the high half comes first
            return Decimal(f"{int.from_bytes(raw[4:] + raw[:4], 'little', signed=True)}e-4")
        if self.code in (DECIMAL, NUMERIC):
            return Decimal(f"{'' if raw[0] else '-'}{int.from_bytes(raw[1:], 'little')}e-{self.scale}")
        if self.code == GUID:
            return uuid.UUID(bytes_le=raw)
        if self.code in TEXTS.values():
            return raw.decode("cp1252" if self.code in (VARCHAR, CHAR) else "utf-16-le")
        return raw if self.code in (VARBINARY, BINARY) else self.moment(raw)

    def moment(self, raw: bytes) -> object:
        if self.code == DATETIME and self.size == 4:
            days, minutes = struct.unpack("<HH", raw)
            return dt.datetime(1900, 1, 1) + dt.timedelta(days, minutes=minutes)
        if self.code == DATETIME:
            days, ticks = struct.unpack("<iI", raw)
            return dt.datetime(1900, 1, 1) + dt.timedelta(days, milliseconds=round(ticks / 0.3))
        reader = Reader(raw)
        ticks = 0 if self.code == DATE else reader.number(3 + (self.scale > 2) + (self.scale > 4))
        days = 0 if self.code == TIME else reader.number(3)
        moment = dt.datetime.min + dt.timedelta(days, microseconds=ticks * 10**6 // 10**self.scale)
        if self.code == OFFSET:  # the moment is in UTC, whatever the offset
            reader.take(2)
        if not reader.ended():
            raise ValueError(f"{len(raw)} bytes for {self}")
        forms = {DATE: moment.date(), TIME: moment.time(), OFFSET: moment.replace(tzinfo=dt.UTC)}
        return forms.get(self.code, moment)


def metadata(columns: list[Column]) -> bytes:
    return struct.pack("<BH", 0x81, len(columns)) + b"".join(column.metadata() for column in columns)


def result(rows: list[tuple[int | str | None, ...]], status: int = 0) -> bytes:
    """A result set of bigint and nvarchar columns."""
    is_text = [any(isinstance(value, str) for value in values) for values in zip(*rows, strict=True)] or [False]
    data = metadata([Column.declared("", "nvarchar(4000)" if text else "bigint") for text in is_text])
    for row in rows:
        data += b"\xd1"
        for value, text in zip(row, is_text, strict=True):
            if value is None:
                data += b"\xff\xff" if text else b"\x00"
            elif isinstance(value, str):
                encoded = value.encode("utf-16-le")
                data += struct.pack("<H", len(encoded)) + encoded
            else:
                data += struct.pack("<Bq", 8, value)
    return data + done(len(rows), status)


def read_call(reader: Reader) -> tuple[str, list[object]]:
    """The statement and parameters of a call of sp_executesql."""
    reader.take(6)  # the procedure's number, and options
    values = []
    while not reader.ended():
        reader.name()
        reader.take(1)
        values.append(Column.read_type(reader).value(reader))
    return str(values[0]), values[2:]


def read_bulk(data: bytes) -> tuple[list[Column], list[tuple[object, ...]]]:
    """The columns and rows of a bulk message."""
    reader = Reader(data)
    if reader.number(1) != 0x81:
        raise ValueError("a bulk message starts with its columns")
    columns = [Column.read(reader) for _ in range(reader.number(2))]
    rows = []
    # freebcp sends no DONE token.
    while not reader.ended() and (kind := reader.number(1)) != 0xFD:
        if kind != 0xD1:
            raise ValueError(f"token {kind:#x} where a row should start")
        rows.append(tuple(column.value(reader) for column in columns))
    return columns, rows
