"""Throwaway PostgreSQL, MariaDB and MySQL servers on loopback.

with PostgreSQL() as server:
    name = server.create_database()
    url, connection = server.url(name), server.connect(name)
"""

import getpass
import glob
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psycopg
import pymysql

HOST = "127.0.0.1"
USER = "loader"
PASSWORD = "s3cret/p@ss word"
#: The path of MySQL's own `mysqld`. Where it is set, the tests run on that server too.
MYSQLD = os.environ.get("FASTLOAD_TEST_MYSQLD")
INSTALL_FOLDERS = ["/usr/sbin", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin"]


def find_program(name):
    folders = [folder for pattern in INSTALL_FOLDERS for folder in sorted(glob.glob(pattern), reverse=True)]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders]))
    if found is None:
        raise RuntimeError(f"{name} is not installed; scripts/test installs it")
    return found


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def make_certificates(folder):
    """Writes ca.pem, and server.pem and client.pem with their keys. The server's is good for `localhost` alone."""

    def issue(name, subject, *options):
        request = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={subject}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", f"{name}.key"]
        subprocess.run([*request, *key, "-out", f"{name}.pem", *options], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca", "Throwaway CA")
    issue("server", "localhost", *signed, "-addext", "subjectAltName=DNS:localhost")
    issue("client", USER, *signed)


class Server:
    """A server with a folder and a port of its own. Unless it is `durable`, it does not wait for the disk."""

    scheme: str
    stop_signal: signal.Signals
    refusal: type[Exception]

    def __init__(self, *, tls=False, durable=False):
        self.tls = tls
        self.durable = durable
        self.port = free_port()
        self._numbers = itertools.count(1)
        self._process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"fastload-{self.scheme}-"))
        try:
            (self.folder / "password").write_text(PASSWORD)
            if self.tls:
                make_certificates(self.folder)
            # PostgreSQL will not run as root.
            self._account = "nobody" if os.geteuid() == 0 else None
            if self._account:
                for path in [self.folder, *self.folder.iterdir()]:
                    shutil.chown(path, self._account)
            if self._spawn(self._install_command()).wait():
                raise self._failure()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._process = self._spawn(self._serve_command())
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self.connect().close()
            except self.refusal:
                time.sleep(0.1)
        raise self._failure()

    def stop(self):
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()
            self._process = None

    def restart(self):
        """Drops every connection. The data and the port stay."""
        self.stop()
        self.start()

    def create_database(self):
        name = f"test_{next(self._numbers)}"
        with self.connect() as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return name

    def url(self, database, *, user=USER, password=PASSWORD, host=HOST, port=None):
        return f"{self.scheme}://{user}:{quote(password, safe='')}@{host}:{port or self.port}/{database}"

    def _spawn(self, command):
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                command, cwd=self.folder, user=self._account, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _failure(self):
        return RuntimeError(f"{type(self).__name__} did not start:\n{(self.folder / 'log').read_text()}")


class PostgreSQL(Server):
    scheme = "postgres"
    stop_signal = signal.SIGINT
    refusal = psycopg.OperationalError

    def connect(self, database="postgres", *, user=USER):
        """A DB-API connection that commits each statement."""
        return psycopg.connect(self.url(database, user=user), autocommit=True)

    def _install_command(self):
        login = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        return [find_program("initdb"), "--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync", *login]

    def _serve_command(self):
        command = [find_program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port), "-k", self.folder]
        if not self.durable:
            command += ["--fsync=off"]
        if self.tls:
            command += ["--ssl=on", "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key"]
            command += ["--ssl_ca_file=../ca.pem"]
        return command


class MariaDB(Server):
    scheme = "mysql"
    stop_signal = signal.SIGTERM
    refusal = pymysql.OperationalError

    def connect(self, database=None, *, user=USER):
        """A DB-API connection that commits each statement."""
        return pymysql.connect(
            host=HOST, port=self.port, user=user, password=PASSWORD, database=database, autocommit=True
        )

    def _program(self):
        return [find_program("mariadbd"), *self._storage_options(), *([] if self.durable else ["--debug-no-sync"])]

    def _install_command(self):
        owner = f"--auth-root-socket-user={self._account or getpass.getuser()}"
        return [find_program("mariadb-install-db"), *self._program()[1:], "--skip-test-db", owner]

    def _serve_command(self):
        (self.folder / "init.sql").write_text(
            f"CREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
        )
        command = [*self._program(), f"--init-file={self.folder}/init.sql"]
        command += [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.folder}/socket"]
        command += ["--skip-name-resolve", "--character-set-server=utf8mb4", "--local-infile=1"]
        if self.tls:
            command += [f"--ssl-cert={self.folder}/server.pem", f"--ssl-key={self.folder}/server.key"]
            command += [f"--ssl-ca={self.folder}/ca.pem"]
        return command

    def _storage_options(self):
        hasty = ["--innodb-flush-log-at-trx-commit=2", "--innodb-log-file-size=16M"]
        return ["--no-defaults", f"--datadir={self.folder}/data", *([] if self.durable else hasty)]


class MySQL(MariaDB):
    def _program(self):
        hasty = [] if self.durable else ["--sync-binlog=0"]
        # It would make certificates of its own.
        plain = [] if self.tls else ["--tls-version="]
        return [MYSQLD, *self._storage_options(), "--mysqlx=off", *hasty, *plain]

    def _install_command(self):
        return [*self._program(), "--initialize-insecure"]
