"""Who is trusted, who is refused, and that no secret shows."""

import subprocess
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from azure.storage.blob import generate_container_sas
from support.people import csv
from support.remotes import BUCKET, FTP, S3, Azurite, OpenSSH
from support.servers import HOST, PASSWORD, free_port
from support.web import Web


@pytest.fixture
def check(fastload):
    """Gives "valid", or the reason for the failure."""

    def check(url, env):
        outcome = fastload("check", "people.toml", url, "--json", env=env)
        assert "s3cret" not in outcome.out + outcome.err and "sig=" not in outcome.out + outcome.err
        assert outcome.code in (0, 3)
        return outcome.report["message"] if outcome.code else outcome.report["status"]

    return check


def test_s3_assumes_a_role(check):
    with S3(checked=True) as s3:
        assert "403" in check(s3.url("a.csv"), s3.env)
        assert check(s3.url(f"a.csv?role_arn={s3.role}"), s3.env) == "valid"
        assert check(s3.url("a.csv"), s3.env | {"AWS_ROLE_ARN": s3.role}) == "valid"
        wrong = s3.env | {"AWS_SECRET_ACCESS_KEY": "s3cret-but-wrong"}
        assert "cannot assume" in check(s3.url(f"a.csv?role_arn={s3.role}"), wrong)
        login = f"{s3.key_id}:{quote(s3.secret, safe='')}"
        assert check(f"s3://{login}@{BUCKET}/a.csv?endpoint={s3.endpoint}&role_arn={s3.role}", {}) == "valid"


@pytest.mark.parametrize("scheme", ["s3", "az"])
def test_the_metadata_service_is_asked_only_on_request(check, web, scheme):
    web.content = csv([1])
    with Web() as metadata:
        env = {"AWS_ENDPOINT_URL": web.url, "AWS_METADATA_ENDPOINT": metadata.url}
        env |= {
            "AZURE_STORAGE_ACCOUNT_NAME": "a",
            "AZURE_STORAGE_ENDPOINT": web.url,
            "AZURE_MSI_ENDPOINT": metadata.url,
        }
        assert "no credentials" in check(f"{scheme}://b/a.csv", env)
        assert check(f"{scheme}://b/a.csv?credentials=anonymous", env) == "valid"
        assert metadata.requests == []
        assert "404" in check(f"{scheme}://b/a.csv?credentials=instance", env)
        assert metadata.requests


def test_azure_takes_a_signature_and_does_not_show_it(check):
    with Azurite() as azure:
        azure.put("a.csv", csv([1]))
        for hours, expected in [(1, "valid"), (-1, "403")]:
            expiry = datetime.now(UTC) + timedelta(hours=hours)
            sas = generate_container_sas(azure.account, BUCKET, azure.secret, permission="rl", expiry=expiry)
            env = {"AZURE_STORAGE_CONNECTION_STRING": f"BlobEndpoint={azure.endpoint};SharedAccessSignature={sas}"}
            assert expected in check(azure.url("a.csv"), env)


def test_sftp_verifies_the_host_and_the_user(check):
    with OpenSSH() as ssh:
        ssh.put("a.csv", csv([1]))
        url = ssh.url("a.csv")
        assert "is not in" in check(url, ssh.env | {"FASTLOAD_SSH_KNOWN_HOSTS": ssh.folder / "none"})
        assert "differs" in check(url, ssh.env | {"FASTLOAD_SSH_KNOWN_HOSTS": ssh.known_hosts("stranger")})
        assert "refused the login" in check(f"{url}?key={ssh.folder}/stranger", ssh.env)

        listed = subprocess.check_output(["ssh-keygen", "-lf", ssh.folder / "host.pub"], text=True)
        unlisted = ssh.env | {"FASTLOAD_SSH_KNOWN_HOSTS": ssh.folder / "none"}
        assert check(f"{url}?fingerprint={listed.split()[1]}", unlisted) == "valid"
        assert "fingerprint" in check(f"{url}?fingerprint=SHA256:other", ssh.env)

        with_passphrase = url.replace("@", f":{quote(PASSWORD, safe='')}@", 1)
        assert check(f"{with_passphrase}?key={ssh.folder}/locked", ssh.env) == "valid"


def test_ftps_verifies_the_host_and_the_user(check):
    with FTP(tls=True) as ftp:
        ftp.put("a.csv", csv([1]))
        assert "certificate" in check(ftp.url("a.csv"), {})
        assert "login of loader failed" in check(ftp.url("a.csv", password="s3cret-but-wrong"), ftp.env)


def test_https_verifies_the_host_and_keeps_a_signed_query_to_itself(check, tmp_path):
    with Web(certificates_in=tmp_path) as web:
        web.content = csv([1])
        trusting = {"SSL_CERT_FILE": tmp_path / "ca.pem"}
        assert "certificate" in check(f"{web.url}/a.csv?sig=s3cret", {})
        assert "404" in check(f"{web.url}/missing?sig=s3cret", trusting)
        assert check(f"{web.url}/a.csv?sig=s3cret", trusting) == "valid"
        assert web.requests[-1][:2] == ("GET", "/a.csv?sig=s3cret")


@pytest.mark.parametrize("scheme", ["http", "sftp", "ftp"])
def test_a_closed_port_is_told(check, tmp_path, scheme):
    assert "refused" in check(f"{scheme}://me:s3cret@{HOST}:{free_port()}/a.csv", {"HOME": tmp_path})
