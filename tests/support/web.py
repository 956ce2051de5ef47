"""A web server on loopback that misbehaves on request. It also passes for S3, and takes webhooks."""

import contextlib
import hashlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.servers import HOST, make_certificates


class Web(ThreadingHTTPServer):
    """Serves `content` at every path that ends in .csv.

    `script` says how the next requests go: an HTTP status, "stall", "cut" for half a body, "ok", or a function that is
    called halfway through the body. `requests` lists each one's method, path, headers and body.
    """

    def __init__(self, certificates_in=None):
        super().__init__((HOST, 0), Handler)
        self.content, self.script, self.requests = b"", [], []
        self.knows_ranges = self.knows_versions = True
        self.closing = threading.Event()
        self.url = f"http://{HOST}:{self.server_port}"
        if certificates_in:
            make_certificates(certificates_in)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates_in / "server.pem", certificates_in / "server.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.url = f"https://localhost:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        web = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        web.requests.append((self.command, self.path, self.headers, sent))
        if self.command != "POST" and not self.path.split("?")[0].endswith(".csv"):
            return self.send_error(404)
        step = web.script.pop(0) if web.script else "ok"
        if isinstance(step, int):
            return self.send_error(step)
        if step == "stall":
            return web.closing.wait()
        body = self.start_file()
        if self.command == "GET":
            with contextlib.suppress(OSError):
                self.wfile.write(body[: len(body) // 2])
                if step != "cut" and not (callable(step) and step() == "cut"):
                    self.wfile.write(body[len(body) // 2 :])

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def start_file(self):
        web, content = self.server, self.server.content
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if web.knows_ranges else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        if web.knows_versions:
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Last-Modified", "Wed, 15 Jan 2025 14:30:00 GMT")
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return content[start:]

    def log_message(self, *_):
        pass
