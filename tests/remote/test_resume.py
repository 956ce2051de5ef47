"""SFTP and FTP downloads whose connection breaks halfway."""

import contextlib
import re
import select
import socket
import socketserver
import threading

import pytest
from support.people import csv, ids_in
from support.remotes import FTP, OpenSSH
from support.servers import HOST

IDS = list(range(60_000))


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port, and breaks the first one that brings half the file."""

    daemon_threads = True

    def __init__(self, port, breaks):
        super().__init__((HOST, 0), Link)
        self.upstream, self.breaks, self.port = port, breaks, self.server_address[1]


class Link(socketserver.BaseRequestHandler):
    def handle(self):
        brought = 0
        with socket.create_connection((HOST, self.server.upstream)) as upstream, contextlib.suppress(OSError):
            while True:
                source = select.select([upstream, self.request], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (self.request if source is upstream else upstream).sendall(self.redirect_ftp_data(data))
                brought += len(data)
                if brought > 600_000 and not self.server.breaks:
                    return self.server.breaks.append(brought)

    def redirect_ftp_data(self, data):
        if not (passive := re.match(rb"227 .*,(\d+),(\d+)\)", data)):
            return data
        relay = Relay(int(passive[1]) * 256 + int(passive[2]), self.server.breaks)
        threading.Thread(target=relay.handle_request, daemon=True).start()
        return b"227 Passive (127,0,0,1,%d,%d)\r\n" % divmod(relay.port, 256)


@pytest.mark.parametrize("kind", [OpenSSH, FTP])
def test_the_read_resumes_where_it_stopped(fastload, tmp_path, kind):
    with kind() as remote, Relay(remote.port, breaks=[]) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        remote.put("a.csv", csv(IDS))
        remote.port = relay.port
        if kind is OpenSSH:
            remote.known_hosts("host_ecdsa")
        outcome = fastload("load", "people.toml", remote.url("a.csv"), env=remote.env)
        relay.shutdown()
    assert (outcome.code, len(relay.breaks)) == (0, 1), outcome.err
    assert ids_in(tmp_path / "out.db") == IDS
