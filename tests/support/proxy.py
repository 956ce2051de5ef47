"""A TCP proxy on loopback that drops its connections at a chosen moment."""

import contextlib
import socket
import threading

from .servers import HOST


class Proxy:
    """Passes bytes to `address` until `drop_when(chunk, bytes_so_far)` holds for something that a client sends.

    With `deliver`, the server still gets that chunk, and only its answer is lost. Later connections pass freely.
    """

    def __init__(self, address, drop_when, *, deliver=False):
        self.address = address
        self.drop_when = drop_when
        self.deliver = deliver
        self.dropped = False
        self._sent = 0
        self._sockets = []
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        hang_up(self._listener, *self._sockets)
        for each in [self._listener, *self._sockets]:
            each.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(self.address)
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(each)
                threading.Thread(target=self._pass_requests, args=(client, server), daemon=True).start()
                threading.Thread(target=self._pass_answers, args=(server, client), daemon=True).start()

    def _pass_requests(self, client, server):
        with contextlib.suppress(OSError):
            while chunk := client.recv(1 << 16):
                self._sent += len(chunk)
                if not self.dropped and self.drop_when(chunk, self._sent):
                    self.dropped = True
                    hang_up(*(each for each in self._sockets if each is not server))
                    if self.deliver:
                        server.sendall(chunk)
                    break
                server.sendall(chunk)
        # Also after a reset, or the server would keep the client's locks.
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_WR)

    def _pass_answers(self, server, client):
        with contextlib.suppress(OSError):
            while chunk := server.recv(1 << 16):
                client.sendall(chunk)
        hang_up(client, server)


def hang_up(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
