"""Throwaway file servers on loopback.

Each has `url(path)` and `env` for fastload, and `put`, `get` and `names` that go round it, through another client.
"""

import base64
import contextlib
import getpass
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import boto3
import botocore.config
from azure.storage.blob import ContainerClient

from support.servers import HOST, PASSWORD, USER, find_program, free_port, make_certificates

AZURITE = Path(__file__).parents[1] / "remote/node_modules/.bin/azurite-blob"
BUCKET = "feeds"


class Remote:
    """A server process with a folder and a port of its own."""

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fastload-remote-")))
            self.port = free_port()
            self.env = {}
            self._server_env = {}
            log = stack.enter_context(open(self.folder / "log", "wb"))
            command = self._command()
            process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | self._server_env, stdout=log, stderr=log
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            self._await(process)
            self._prepare()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _await(self, process):
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError):
                return socket.create_connection((HOST, self.port)).close()
            time.sleep(0.1)
        raise RuntimeError(f"{type(self).__name__} did not start:\n{(self.folder / 'log').read_text()}")

    def _prepare(self):
        pass


class S3(Remote):
    """moto. With `checked`, it verifies signatures and policies once the set-up's requests are over."""

    SET_UP_REQUESTS = 7

    def __init__(self, *, checked=False):
        self.checked = checked
        self.key_id, self.secret = "testing", "s3cret-key"

    def url(self, path):
        return f"s3://{BUCKET}/{path}"

    def put(self, path, content):
        self.client.put_object(Bucket=BUCKET, Key=path, Body=content)

    def get(self, path):
        return self.client.get_object(Bucket=BUCKET, Key=path)["Body"].read()

    def names(self, folder):
        found = self.client.list_objects_v2(Bucket=BUCKET, Prefix=f"{folder}/").get("Contents", [])
        return sorted(entry["Key"].removeprefix(f"{folder}/") for entry in found)

    def _command(self):
        if self.checked:
            self._server_env = {"INITIAL_NO_AUTH_ACTION_COUNT": str(self.SET_UP_REQUESTS)}
        return [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(self.port)]

    def _prepare(self):
        self.endpoint = f"http://{HOST}:{self.port}"
        self.client = self._client("s3")
        self.client.create_bucket(Bucket=BUCKET)
        if self.checked:
            self._make_user_and_role()
        self.env = {"AWS_ENDPOINT_URL": self.endpoint, "AWS_REGION": "us-east-1"}
        self.env |= {"AWS_ACCESS_KEY_ID": self.key_id, "AWS_SECRET_ACCESS_KEY": self.secret}

    def _make_user_and_role(self):
        """The user may only assume the role, and the role may read the bucket's one file."""

        def policy(action, subject='"Resource": "*"'):
            return f'{{"Version": "2012-10-17", "Statement": [{{"Effect": "Allow", "Action": "{action}", {subject}}}]}}'

        self.put("a.csv", b"id,name\n1,a\n")
        iam = self._client("iam")
        iam.create_user(UserName=USER)
        iam.put_user_policy(UserName=USER, PolicyName="assume", PolicyDocument=policy("sts:AssumeRole"))
        trust = policy("sts:AssumeRole", '"Principal": {"AWS": "*"}')
        self.role = iam.create_role(RoleName="reader", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        iam.put_role_policy(RoleName="reader", PolicyName="read", PolicyDocument=policy("s3:*"))
        key = iam.create_access_key(UserName=USER)["AccessKey"]
        self.key_id, self.secret = key["AccessKeyId"], key["SecretAccessKey"]

    def _client(self, service):
        keys = {"aws_access_key_id": self.key_id, "aws_secret_access_key": self.secret}
        direct = botocore.config.Config(proxies={})
        return boto3.client(service, endpoint_url=self.endpoint, region_name="us-east-1", config=direct, **keys)


class Azurite(Remote):
    account = "loader"
    secret = base64.b64encode(b"s3cret-key").decode()

    def url(self, path):
        return f"az://{BUCKET}/{path}"

    def put(self, path, content):
        self.client.upload_blob(path, content, overwrite=True)

    def get(self, path):
        return self.client.download_blob(path).readall()

    def names(self, folder):
        found = self.client.list_blob_names(name_starts_with=f"{folder}/")
        return sorted(name.removeprefix(f"{folder}/") for name in found)

    def _command(self):
        self._server_env = {"AZURITE_ACCOUNTS": f"{self.account}:{self.secret}"}
        options = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"]
        return [AZURITE, "--blobHost", HOST, "--blobPort", str(self.port), *options]

    def _prepare(self):
        self.endpoint = f"http://{HOST}:{self.port}/{self.account}"
        text = f"AccountName={self.account};AccountKey={self.secret};BlobEndpoint={self.endpoint}"
        self.env = {"AZURE_STORAGE_CONNECTION_STRING": text}
        self.client = ContainerClient.from_connection_string(text, BUCKET)
        self.client.create_container()


class OnDisk(Remote):
    """A server of the files under its own folder."""

    def put(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)

    def get(self, path):
        return (self.folder / path).read_bytes()

    def names(self, folder):
        top = self.folder / folder
        return sorted(str(path.relative_to(top)) for path in top.rglob("*") if path.is_file())


class OpenSSH(OnDisk):
    """It has two host keys, and the client knows only the one that it would not ask for first."""

    def url(self, path):
        return f"sftp://{getpass.getuser()}@{HOST}:{self.port}{self.folder}/{quote(path, safe='/*?')}"

    def known_hosts(self, key):
        path = self.folder / f"known_{key}"
        path.write_text(f"[{HOST}]:{self.port} {(self.folder / f'{key}.pub').read_text()}")
        return str(path)

    def _command(self):
        for name, kind, passphrase in [
            ("host", "ed25519", ""),
            ("host_ecdsa", "ecdsa", ""),
            ("user", "ed25519", ""),
            ("locked", "ecdsa", PASSWORD),
            ("stranger", "ed25519", ""),
        ]:
            make = ["ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-f", name]
            subprocess.run(make, cwd=self.folder, check=True)
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        self.env = {
            "FASTLOAD_SSH_KEY": f"{self.folder}/user",
            "FASTLOAD_SSH_KNOWN_HOSTS": self.known_hosts("host_ecdsa"),
        }
        settings = [
            f"ListenAddress {HOST}:{self.port}",
            f"HostKey {self.folder}/host",
            f"HostKey {self.folder}/host_ecdsa",
            f"AuthorizedKeysFile {self.folder}/user.pub {self.folder}/locked.pub",
            "PasswordAuthentication no",
            "PidFile none",
            "StrictModes no",
            "Subsystem sftp internal-sftp",
        ]
        (self.folder / "sshd_config").write_text("\n".join(settings))
        return [find_program("sshd"), "-D", "-e", "-f", self.folder / "sshd_config"]


class FTP(OnDisk):
    """pyftpdlib. With `tls`, it refuses anything that is not encrypted."""

    def __init__(self, *, tls=False):
        self.tls = tls

    def url(self, path, *, password=PASSWORD):
        login = f"{USER}:{quote(password, safe='')}"
        return f"{'ftps' if self.tls else 'ftp'}://{login}@localhost:{self.port}/{quote(path, safe='/*?')}"

    def _command(self):
        command = [
            sys.executable,
            "-m",
            "pyftpdlib",
            "-i",
            HOST,
            "-p",
            str(self.port),
            "-w",
            "-u",
            USER,
            "-P",
            PASSWORD,
        ]
        if self.tls:
            make_certificates(self.folder)
            self.env = {"SSL_CERT_FILE": f"{self.folder}/ca.pem"}
            command += ["--tls", "--keyfile=server.key", "--certfile=server.pem"]
            command += ["--tls-control-required", "--tls-data-required"]
        return command
