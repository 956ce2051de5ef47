"""TDS packets, the login exchange and the tokens of a reply, as MS-TDS gives them."""

import socket
import ssl
import struct
from collections.abc import Iterator
from dataclasses import dataclass

BATCH, RPC, REPLY, ATTENTION, BULK, TRANSACTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 7, 14, 16, 18
ENCRYPT_OFF, ENCRYPT_NOT_SUPPORTED = 0, 2
LATIN1 = bytes([0x09, 0x04, 0xD0, 0x00, 0x34])  # SQL_Latin1_General_CP1_CI_AS
DEFAULT_PACKET_SIZE = 4096
MORE, FAILED, CANCELLED = 0x01, 0x02, 0x20  # the status of a DONE token
HEADER = struct.Struct(">BBHHBB")


class Reader:
    """A position in a message."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        taken = self.data[self.at : self.at + size]
        if len(taken) < size:
            raise ValueError("the message ends early")
        self.at += size
        return taken

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def name(self) -> str:
        return self.take(2 * self.number(1)).decode("utf-16-le")

    def ended(self) -> bool:
        return self.at == len(self.data)


class Channel:
    """The server's end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.packet_size = DEFAULT_PACKET_SIZE
        self.stream = self.socket.makefile("rb", buffering=1 << 20)
        self.tls: ssl.SSLObject | None = None

    def encrypt(self, context: ssl.SSLContext) -> None:
        """Shakes hands inside PRELOGIN packets; after that, packets travel inside TLS."""
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        while not tls.version():
            self.incoming.write(self.message()[1])
            try:
                tls.do_handshake()
            except ssl.SSLWantReadError:
                pass
            if self.outgoing.pending:
                self.send(self.outgoing.read(), PRELOGIN)
        self.tls = tls

    def read(self, size: int) -> bytes:
        data = self.stream.read(size) if self.tls is None else b""
        while self.tls and len(data) < size and not self.incoming.eof:
            try:
                data += self.tls.read(size - len(data))
            except ssl.SSLWantReadError:
                arrived = self.stream.read1()
                self.incoming.write(arrived) if arrived else self.incoming.write_eof()
        if len(data) < size:
            raise ConnectionError("the client has gone")
        return data

    def packets(self) -> Iterator[tuple[int, bytes]]:
        """The kind and payload of each packet of the next message."""
        last = False
        while not last:
            kind, status, size, *_ = HEADER.unpack(self.read(HEADER.size))
            if size > self.packet_size:
                raise ValueError(f"a packet of {size} bytes, where {self.packet_size} were agreed")
            last = status & 1
            yield kind, self.read(size - HEADER.size)

    def message(self) -> tuple[int, bytes]:
        packets = list(self.packets())
        return packets[0][0], b"".join(payload for _, payload in packets)

    def send(self, data: bytes, kind: int = REPLY) -> None:
        room = self.packet_size - HEADER.size
        for start in range(0, len(data), room):
            payload = data[start : start + room]
            packet = HEADER.pack(kind, start + room >= len(data), HEADER.size + len(payload), 0, 1, 0) + payload
            if self.tls:
                self.tls.write(packet)
                packet = self.outgoing.read()
            self.socket.sendall(packet)


@dataclass
class Login:
    """What a client said of itself."""

    user: str
    password: str
    application: str
    server: str
    database: str
    packet_size: int
    access_token: str | None
    encrypted: bool


def prelogin_options(data: bytes) -> dict[int, bytes]:
    table = struct.iter_unpack(">BHH", data[: data[::5].index(0xFF) * 5])
    return {option: data[start : start + size] for option, start, size in table}


def prelogin(options: dict[int, bytes]) -> bytes:
    table, values = b"", b""
    for option, value in options.items():
        table += struct.pack(">BHH", option, 5 * len(options) + 1 + len(values), len(value))
        values += value
    return table + b"\xff" + values


def parse_login(data: bytes, encrypted: bool) -> Login:
    def field(at: int) -> bytes:
        start, units = struct.unpack_from("<HH", data, at)
        return data[start : start + 2 * units]

    password = bytes((byte ^ 0xA5) >> 4 | (byte ^ 0xA5) << 4 & 0xF0 for byte in field(44))
    texts = [text.decode("utf-16-le") for text in (field(40), password, field(48), field(52), field(68))]
    user, password_text, application, server, database = texts
    access_token = None
    if data[27] & 0x10:
        features = Reader(data[int.from_bytes(field(56)[:4], "little") :])
        while (feature := features.number(1)) != 0xFF:
            value = features.take(features.number(4))
            if feature == 2:
                access_token = value[5 : 5 + int.from_bytes(value[1:5], "little")].decode("utf-16-le")
    packet_size = int.from_bytes(data[8:12], "little") or DEFAULT_PACKET_SIZE
    return Login(user, password_text, application, server, database, packet_size, access_token, encrypted)


def counted(text: str, size: int = 1) -> bytes:
    encoded = text.encode("utf-16-le")
    return (len(encoded) // 2).to_bytes(size, "little") + encoded


def token(kind: int, body: bytes) -> bytes:
    return struct.pack("<BH", kind, len(body)) + body


def done(rows: int | None = None, status: int = 0) -> bytes:
    return struct.pack("<BHHQ", 0xFD, status | (0 if rows is None else 0x10), 0, rows or 0)


def error(number: int, text: str) -> bytes:
    body = struct.pack("<IBB", number, 1, 16) + counted(text, 2) + counted("") + counted("") + bytes(4)
    return token(0xAA, body) + done(status=FAILED)


def welcome(login: Login) -> bytes:
    texts = {1: login.database or "master", 2: "us_english", 4: str(login.packet_size)}
    settings = b"".join(token(0xE3, bytes([kind]) + counted(text) * 2) for kind, text in texts.items())
    collation = token(0xE3, b"\x07\x05" + LATIN1 + b"\x00")
    accepted = token(0xAD, b"\x01\x74\x00\x00\x04" + counted("Microsoft SQL Server") + bytes([16, 0, 0, 0]))
    return collation + accepted + settings


def redirect(host: str, port: int) -> bytes:
    route = struct.pack("<BH", 0, port) + counted(host, 2)
    return token(0xE3, struct.pack("<BH", 20, len(route)) + route + bytes(2))
