"""The listener's socket, logins and record of what it was sent."""

import contextlib
import re
import socket
import socketserver
import ssl
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from . import columns, wire
from .answers import TABLE, Answers, bare, definitions
from .columns import Column

FEDERATED, ENCRYPTION = 6, 1  # PRELOGIN options


def tls_context(certificates: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2  # TLS 1.3 needs TDS 8
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    return context


@dataclass
class Copy:
    """One bulk copy."""

    table: str
    hints: set[str]
    declared: list[Column]
    rows: list[tuple[object, ...]] = field(default_factory=list)
    bytes: int = 0
    largest_packet: int = 0


class Listener(socketserver.ThreadingTCPServer):
    """Listens on loopback while it is entered.

    With `tls` it offers encryption. With `redirect` it sends every client to that port. With `discard` it only counts
    the bytes of a bulk copy. `refusals` maps a part of a statement to the error number and text that answer it.
    """

    def __init__(self, *, tls: ssl.SSLContext | None = None, redirect: int | None = None, discard: bool = False):
        super().__init__(("127.0.0.1", 0), Conversation)
        self.port = self.server_address[1]
        self.tls, self.redirect, self.discard = tls, redirect, discard
        self.user, self.password = "loader", "hunter2"
        self.answers = Answers()
        self.refusals: dict[str, tuple[int, str]] = {}
        self.logins: list[wire.Login] = []
        self.statements: list[tuple[str, list[object]]] = []
        self.copies: list[Copy] = []
        self.faults: list[BaseException] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        if self.faults:
            raise self.faults[0]

    def handle_error(self, *_: object) -> None:
        self.faults.append(sys.exception())

    def url(self, settings: str = "encrypt=disable") -> str:
        return f"mssql://{self.user}:{self.password}@127.0.0.1:{self.port}/sales?{settings}"

    def create_table(self, name: str, definition: str) -> None:
        self.answers.tables[name] = definitions(definition)


class Conversation(socketserver.BaseRequestHandler):
    server: Listener

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.channel = wire.Channel(self.request)
        self.transactions = 0
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            if self.log_in():
                while True:
                    self.serve_request()

    def log_in(self) -> bool:
        server, channel = self.server, self.channel
        asked = wire.prelogin_options(channel.message()[1])
        encryption = asked[ENCRYPTION][0] if server.tls else wire.ENCRYPT_NOT_SUPPORTED
        options = {0: bytes([16, 0, 0, 0, 0, 0]), ENCRYPTION: bytes([encryption]), 2: b"\0", 4: b"\0"}
        channel.send(wire.prelogin(options | ({FEDERATED: b"\1"} if FEDERATED in asked else {})))
        if server.tls and encryption != wire.ENCRYPT_NOT_SUPPORTED:
            channel.encrypt(server.tls)
        login = wire.parse_login(channel.message()[1], encrypted=channel.tls is not None)
        server.logins.append(login)
        if encryption == wire.ENCRYPT_OFF:
            channel.tls = None
        if not login.access_token and (login.user, login.password) != (server.user, server.password):
            channel.send(wire.error(18456, f"Login failed for user '{login.user}'."))
            return False
        onward = wire.redirect("localhost", server.redirect) if server.redirect else b""
        channel.send(wire.welcome(login) + onward + wire.done())
        channel.packet_size = login.packet_size
        return not onward

    def serve_request(self) -> None:
        kind, data = self.channel.message()
        if kind == wire.ATTENTION:
            return self.channel.send(wire.done(status=wire.CANCELLED))
        if kind == wire.TRANSACTION:
            return self.channel.send(wire.done())
        reader = wire.Reader(data[int.from_bytes(data[:4], "little") :])
        sql, params = columns.read_call(reader) if kind == wire.RPC else (reader.data.decode("utf-16-le"), [])
        self.server.statements.append((sql, params))
        if refusal := next((error for part, error in self.server.refusals.items() if part in sql), None):
            self.channel.send(wire.error(*refusal))
        elif found := re.match(rf"(?i)INSERT BULK ({TABLE}) ?\((.*?)\)(?: ?WITH \((.*)\))?\s*$", sql):
            declared = [Column.declared(name, kind) for name, (kind, _) in definitions(found[2]).items()]
            self.channel.send(wire.done())
            self.receive(Copy(bare(found[1]), set(re.findall(r"\w+", found[3] or "")), declared))
        else:
            self.channel.send(self.answer(sql, params))

    def answer(self, sql: str, params: list[object]) -> bytes:
        if sql.startswith("SELECT ROWCOUNT_BIG()"):
            return columns.result([(0, self.transactions)])
        if re.search("BEGIN|COMMIT|ROLLBACK", sql):
            self.transactions = sql.count("BEGIN")
        return self.server.answers.to(sql, params)

    def receive(self, copy: Copy) -> None:
        payloads = []
        for _, payload in self.channel.packets():
            copy.bytes += len(payload)
            copy.largest_packet = max(copy.largest_packet, wire.HEADER.size + len(payload))
            if not self.server.discard:
                payloads.append(payload)
        self.server.copies.append(copy)
        if self.server.discard:
            return self.channel.send(wire.done())
        sent, copy.rows = columns.read_bulk(b"".join(payloads))
        if not all(one.agrees_with(other) for one, other in zip(sent, copy.declared, strict=True)):
            return self.channel.send(wire.error(4816, "Invalid column type from bcp client."))
        self.channel.send(wire.done(len(copy.rows)))
