"""Regions, logins, forbidden listings, proxies and certificates, on loopback imitations."""

import json
import os
import re
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from botocore.session import Session
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from lerobot_port import convert
from lerobot_port.errors import SourceError
from lerobot_port.remote import credentials
from lerobot_port.remote.delegating import delegated, delegation
from lerobot_port.remote.location import Denied, Location
from lerobot_port.remote.proxies import proxy_for
from tests.support.raw import egodex_episode
from tests.support.rlds import toy_rlds
from tests.support.servers import DATA, in_turn, serving

S3_FILE, GS_FILE = Location.parse("s3://lab/data/a file"), Location.parse("gs://lab/data/a file")


def pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@pytest.mark.parametrize("status", [301, 400])
@pytest.mark.parametrize("first", [Location.read_bytes, lambda file: file.parent.list()])
def test_a_bucket_is_followed_to_its_region(server, monkeypatch, status, first):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    elsewhere = status, {"x-amz-bucket-region": "eu-west-2"}
    server.fault = lambda path, headers: None if "/eu-west-2/s3/" in headers.get("Authorization", "") else elsewhere
    assert first(S3_FILE) and S3_FILE.read_bytes() == DATA
    assert sum("/eu-west-2/" not in headers["Authorization"] for _, _, headers, _ in server.requests) == 1


def test_the_default_profile_gives_the_region_the_endpoint_and_the_keys_also_to_a_node(server, monkeypatch, tmp_path):
    profile = f"[default]\nregion = eu-west-2\nendpoint_url = {server.url}\ncredential_process = cat {tmp_path}/keys\n"
    (tmp_path / "config").write_text(profile)
    (tmp_path / "keys").write_text(json.dumps({"Version": 1, "AccessKeyId": "mine", "SecretAccessKey": "made-up"}))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "")
    assert Session().create_client("s3").meta.endpoint_url == server.url  # or the read would leave this machine

    def private(path, headers):
        return None if re.search(r"=mine/\d+/eu-west-2/", headers.get("Authorization", "")) else 403

    server.fault = private
    assert S3_FILE.read_bytes() == DATA
    variables = delegation()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    with delegated(variables):
        assert S3_FILE.read_bytes() == DATA
    assert "AWS_SECRET_ACCESS_KEY" not in os.environ


@pytest.mark.parametrize("file", [S3_FILE, GS_FILE])
def test_a_public_bucket_is_read_without_a_search_for_credentials(server, monkeypatch, file):
    monkeypatch.setattr(credentials._Credentials, "_current", lambda _: pytest.fail("Credentials were looked for."))
    assert (file.read_bytes(), len(file.parent.list()), (file / "gone").stat()) == (DATA, 1, None)


def test_an_absent_profile_is_named_and_does_not_bear_on_cloud_storage(server, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(SourceError, match=r"(?s)absent.*AWS_PROFILE"):
        S3_FILE.read_bytes()
    assert GS_FILE.read_bytes() == DATA and GS_FILE.parent.list()


def test_googles_default_credentials_are_found_and_renewed(server, monkeypatch, tmp_path):
    key = pem(rsa.generate_private_key(65537, 2048)).decode()
    account = {"type": "service_account", "client_email": "a@lab.test", "project_id": "lab", "private_key": key}
    (tmp_path / "application_default_credentials.json").write_text(json.dumps(account | {"token_uri": server.url}))
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    server.fault = lambda path, headers: None if headers["Authorization"] == f"Bearer token-{server.tokens}" else 401
    assert (GS_FILE.read_bytes(), len(GS_FILE.parent.list()), server.tokens) == (DATA, 1, 1)
    server.tokens += 1
    later = datetime.now(UTC).replace(tzinfo=None) + timedelta(hours=1)
    monkeypatch.setattr("google.auth._helpers.utcnow", lambda: later)
    assert (GS_FILE.read_bytes(), server.tokens) == (DATA, 3)
    assert delegation()["CLOUDSDK_AUTH_ACCESS_TOKEN"] == "token-3"


@pytest.mark.parametrize("root", ["s3://lab/toy", "gs://lab/toy", "{url}/lab/toy"])
def test_a_source_is_found_where_an_absent_file_is_refused(server, tmp_path, root):
    toy_rlds(server.root / "lab/toy", count=2)
    server.absent = 403
    assert convert(root.format(url=server.url), tmp_path / "out", fps=5, workers=1)["kept"] == 2
    server.fault = in_turn(403)
    with pytest.raises(Denied, match="HTTP 403"):
        convert(root.format(url=server.url), tmp_path / "again", fps=5, workers=1)


def test_egodex_is_found_where_an_absent_file_is_refused(server, tmp_path):
    egodex_episode(tmp_path / "raw/test/pour", 0)
    shutil.make_archive(server.root / "lab/test", "zip", tmp_path / "raw")
    server.absent = 403
    assert convert(f"{server.url}/lab", tmp_path / "out", split="test", workers=1)["kept"] == 1


def test_a_refused_file_is_absent_only_if_something_shows_that(server):
    server.fault = lambda path, headers: 403 if path.startswith("/lab/data/") else None
    assert (S3_FILE.parent / "gone").stat() is None  # the listing shows it
    with pytest.raises(Denied):
        S3_FILE.stat()
    server.fault, server.absent = in_turn(None), 403
    assert GS_FILE.stat() and (GS_FILE.parent / "gone").stat() is None  # another file is served
    server.fault = in_turn(403)
    with pytest.raises(Denied):
        (GS_FILE.parent / "gone").stat()


class _Socks(socketserver.BaseRequestHandler):
    """Leads every name to the server on loopback."""

    def handle(self):
        self.request.recv(99)
        self.request.sendall(b"\5\0")
        self.server.asked.append(self.request.recv(300))
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.target) as far, suppress(OSError):
            while data := (ready := select.select([self.request, far], [], [])[0][0]).recv(1 << 16):
                (self.request if ready is far else far).sendall(data)


def test_reads_and_the_hubs_client_go_through_socks_whatever_no_proxy_holds(server):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Socks) as socks:
        socks.target, socks.asked, socks.daemon_threads = server.server_address, [], True
        threading.Thread(target=socks.serve_forever, args=(0.01,)).start()
        variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        variables |= {"ALL_PROXY": f"socks5://127.0.0.1:{socks.server_address[1]}", "NO_PROXY": "fd00::/8,[::1]"}
        script = "from lerobot_port.remote.location import Location as L; f = L.parse('hf://buckets/lab/data'); "
        script += "print(len((f / f.list()[0].name).read_bytes()))"
        done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
        socks.shutdown()
    assert (done.stdout, done.stderr, len(socks.asked)) == (f"{len(DATA)}\n", "", 2)


@pytest.mark.parametrize(
    ("rule", "covered", "other"),
    [
        ("fd00::/8", "fd12::1", "fe80::1"),
        ("[::1]", "::1", "::2"),
        ("[::1]:80", "::1", "::2"),
        ("10.0.0.0/8", "10.2.3.4", "11.0.0.1"),
        (".lab.test", "a.lab.test", "alab.test"),
        ("a.test:80, b.test:81", "a.test", "b.test"),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, rule, covered, other):
    monkeypatch.setenv("http_proxy", "127.0.0.1:9")
    monkeypatch.setenv("no_proxy", rule)
    assert [proxy_for.__wrapped__("http", host, 80) for host in (covered, other)] == [None, "http://127.0.0.1:9"]


def test_an_http_proxy_is_used_and_one_of_an_unknown_kind_is_named(server, monkeypatch):
    file = Location.parse("http://127.0.0.1:9/lab/data/a file")
    monkeypatch.setenv("no_proxy", "other.test")
    monkeypatch.setenv("http_proxy", server.url)
    assert file.read_bytes() == DATA
    monkeypatch.setenv("http_proxy", "ftp://127.0.0.1:9")
    with pytest.raises(SourceError, match="HTTP_PROXY"):
        file.read_bytes()


def test_a_server_is_trusted_only_with_its_certificate(server, monkeypatch, tmp_path):
    key, name, day = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=lab"), timedelta(1)
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
    )
    both = pem(key) + certificate.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    (tmp_path / "lab.pem").write_bytes(both)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "lab.pem")
    with serving(server.root, monkeypatch, tls):
        with pytest.raises(SourceError, match="certificate verify failed"):
            GS_FILE.read_bytes()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "lab.pem"))
        assert GS_FILE.read_bytes() == DATA and S3_FILE.parent.list()
