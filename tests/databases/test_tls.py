"""TLS to PostgreSQL and MariaDB, whose certificates a throwaway authority signed for `localhost`."""

import pytest
from support import servers
from support.databases import MYSQLS
from support.ledger import OLD

pytestmark = pytest.mark.on("postgresql", *MYSQLS)

CIPHER = "SELECT variable_value > '' AS s FROM {}.session_status WHERE variable_name = 'ssl_cipher'"
IS_ENCRYPTED = {
    servers.PostgreSQL: "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
    servers.MariaDB: CIPHER.format("information_schema"),
    servers.MySQL: CIPHER.format("performance_schema"),
}


@pytest.fixture
def url(db, tmp_path):
    servers.make_certificates(tmp_path)
    places = {"ours": db.server.folder, "other": tmp_path}
    return lambda host, options: f"{db.server.url(db.name, host=host)}?{options.format(**places)}"


@pytest.mark.parametrize(
    ("host", "options", "is_encrypted"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.1", "sslmode=disable", False),
        ("127.0.0.1", "sslmode=prefer", True),
        ("127.0.0.1", "sslmode=require", True),
        ("localhost", "sslrootcert={ours}/ca.pem", True),
        ("localhost", "ssl-mode=VERIFY_IDENTITY&ssl-ca={ours}/ca.pem", True),
    ],
)
def test_what_connects(db, ledger, url, host, options, is_encrypted):
    ledger.loaded(OLD, to=url(host, options), post_sql=[f"CREATE TABLE link AS {IS_ENCRYPTED[type(db.server)]}"])
    assert (ledger.rows(), db.query("SELECT * FROM link")) == (OLD, [(is_encrypted,)])


@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("localhost", "sslmode=verify-full"),
        ("localhost", "sslmode=verify-full&sslrootcert={other}/ca.pem"),
        ("localhost", "sslmode=require&sslrootcert={other}/ca.pem"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={ours}/ca.pem"),
    ],
)
def test_a_stranger_or_another_name_is_refused(fastload, url, host, options):
    done = fastload("ping", url(host, options))
    assert done.code == 3 and "certificate" in done.err


def test_the_systems_authorities_are_trusted(db, fastload, url):
    env = {"SSL_CERT_FILE": db.server.folder / "ca.pem"}
    assert fastload("ping", url("localhost", "sslmode=verify-full"), env=env).code == 0


def test_a_client_certificate_is_shown(fastload, url):
    options = "sslrootcert={ours}/ca.pem&sslcert={WHOSE}/client.pem&sslkey={WHOSE}/client.key"
    codes = [fastload("ping", url("localhost", options.replace("WHOSE", whose))).code for whose in ("ours", "other")]
    assert codes == [0, 3]


def test_a_server_without_tls_is_never_a_silent_fallback(db, fastload):
    with type(db.server)() as plain:
        url = plain.url(plain.create_database())
        assert [fastload("ping", f"{url}?sslmode={mode}").code for mode in ("prefer", "require")] == [0, 3]
        assert "sslmode=disable" in fastload("ping", f"{url}?sslmode=verify-full").err
