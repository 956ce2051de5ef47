"""Reaching a server: connection strings, encryption, redirects and tokens."""

import socketserver
import threading

import pytest
from support.servers import make_certificates
from support.tds import Listener, tls_context


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificates(folder)
    return folder


@pytest.fixture
def tls(certificates):
    return tls_context(certificates)


@pytest.fixture
def secure(tls):
    with Listener(tls=tls) as listener:
        yield listener


def test_an_ado_string_logs_in(fastload, listener):
    listener.password = "p;é'\"ss"
    target = f"Data Source=tcp:127.0.0.1,{listener.port};Initial Catalog=sales;UID=loader;Password='p;é''\"ss'"
    result = fastload("ping", target + ";Encrypt=disable")
    assert result.code == 0, result.err
    assert [(login.database, login.application) for login in listener.logins] == [("sales", "fastload")]


def test_a_named_instance_is_found_through_sql_browser(fastload, listener):
    class Browser(socketserver.DatagramRequestHandler):
        def handle(self):
            instance = self.rfile.read()[1:]
            answer = b"ServerName;db;InstanceName;%s;tcp;%d;;" % (instance, listener.port)
            self.wfile.write(b"\x05" + len(answer).to_bytes(2, "little") + answer)

    with socketserver.UDPServer(("127.0.0.1", 1434), Browser) as browser:
        threading.Thread(target=browser.handle_request, daemon=True).start()
        result = fastload("ping", r"Server=127.0.0.1\reports;User Id=loader;Password=hunter2;Encrypt=disable")
    assert (result.code, len(listener.logins)) == (0, 1), result.err


def test_a_port_wins_over_an_instance(fastload, listener):
    target = rf"Server=127.0.0.1\reports,{listener.port};User Id=loader;Password=hunter2;Encrypt=disable"
    assert fastload("ping", target).code == 0


def test_a_server_that_cannot_encrypt_gets_no_password(fastload, listener):
    result = fastload("ping", listener.url(""))
    assert (result.code, listener.logins) == (3, [])
    assert "encryption" in result.err


@pytest.mark.parametrize("settings", ["", "encrypt=false", "trustServerCertificateCA={ca}"])
def test_an_unknown_authority_or_another_name_gets_no_password(fastload, secure, certificates, settings):
    result = fastload("ping", secure.url(settings.format(ca=certificates / "ca.pem")))
    assert (result.code, secure.logins) == (3, [])
    assert "TrustServerCertificate" in result.err and "Config::" not in result.err


@pytest.mark.parametrize(
    "settings",
    [
        "trustServerCertificate=true",
        "trustServerCertificate=true&encrypt=false",
        "trustServerCertificateCA={ca}&hostNameInCertificate=localhost",
    ],
)
def test_a_trusted_server_takes_a_load(load, secure, certificates, settings):
    rows = [(number,) for number in range(5000)]
    result = load(secure.url(settings.format(ca=certificates / "ca.pem")), {"id": "int"}, rows)
    assert result.code == 0, result.report
    assert {login.encrypted for login in secure.logins} == {True}
    assert sorted(row for copy in secure.copies for row in copy.rows) == rows


def test_a_redirect_is_followed_with_the_access_token(load, secure, tls, certificates):
    with Listener(tls=tls, redirect=secure.port) as gateway:
        target = f"Server=localhost,{gateway.port};AccessToken=ey.secret;TrustServerCertificateCA={certificates}/ca.pem"
        result = load(target, {"id": "int"}, [[1]])
    assert (gateway.statements, [copy.rows for copy in secure.copies]) == ([], [[(1,)]])
    assert {login.access_token for login in secure.logins} == {"ey.secret"}
    assert "ey.secret" not in result.out + result.err


def test_endless_redirects_end(fastload, listener):
    listener.redirect = listener.port
    assert fastload("ping", listener.url()).code == 3
    assert len(listener.logins) == 4


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("mssql://loader:hunter2@127.0.0.1:{port}/sales?encrypt=disable", 0),
        ("sqlserver://127.0.0.1:{port};user=loader;password=hunter2;encrypt=disable", 0),
        ("mssql://nobody:hunter2@127.0.0.1:{port}/sales?encrypt=disable", 3),
        ("Server=127.0.0.1,{port};User=loader;Password=x;hunter2=y", 2),
        ("Server=127.0.0.1,{port};User=loader;Password='hunter2", 2),
        ("mssql://loader:1/hunter2@127.0.0.1:{port}/sales", 2),
    ],
)
def test_the_password_is_never_shown(load, listener, target, code):
    result = load(target.format(port=listener.port), {"id": "int"}, [[1]], audit=True)
    assert result.code == code, result.report
    assert "hunter2" not in result.out + result.err + repr(listener.statements)


def test_a_refused_login_is_tried_once(load, listener):
    url, listener.password = listener.url(), "changed"
    assert load(url, {"id": "int"}, [[1]], audit=True).code == 3
    assert len(listener.logins) == 1
