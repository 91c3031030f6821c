import hashlib
import ssl
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from aiosmtpd.smtp import AuthResult
from journeys import Mailbox, Person

from benchmarks.servers import Server
from identitylm import NotAllowedError, UnreachableError
from keyserver.limits import network_of


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_guessing_budget_holds_across_workers(start, person, kind):
    server = start(kind, key_tries=256, trusted_proxies="127.0.0.1")
    sam = person(server).publish()
    dated, undated = sam.write(), sam.write(register=False, text="Undated.")
    assert {sam.status(undated) for _ in range(6)} == {"signed"}, "a success costs no try"

    def guess(caller):
        reply = client.post(
            f"{server.url}/v1/verify",
            json={"signer": sam.address, "text": "A guess."},
            headers={"X-Forwarded-For": f"192.0.2.{caller}", "Connection": "close"},
        )
        assert ("Retry-After" in reply.headers) == (reply.status_code == 429)
        return reply.json()["status"]

    with httpx.Client() as client, ThreadPoolExecutor(16) as pool:
        assert Counter(pool.map(guess, [0] * 20)) == {"unsigned": 4, "unknown": 16}
        assert Counter(pool.map(guess, [*range(1, 101)] * 3))["unsigned"] == 192 - 4
    assert (sam.status(undated), sam.status(dated)) == ("unknown", "signed")
    assert sam.directory.verify(undated, signer=sam.address).status == "unknown"

    token = {"Authorization": f"Bearer {server.command('token', 'bank').stdout.strip()}"}
    assert sam.ask(undated, token).json()["odds"] == 2**40 // 193
    server.command("token", "bank", "--revoke")
    assert sam.ask(undated, token).status_code == 401


def test_the_directory_has_a_budget_and_believes_no_unknown_proxy(start, person):
    sam = person(start(directory_tries=1024)).publish()
    replies = [sam.ask("A guess.", {"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(6)]
    assert [reply.status_code for reply in replies] == [200] * 4 + [429] * 2


def test_one_ipv6_network_is_one_caller():
    assert network_of("2001:db8::1") == network_of("2001:db8:0:1::2") != network_of("2001:db9::1")
    assert network_of("::ffff:192.0.2.1") == "192.0.2.1"


def test_limits_on_codes_and_mails(server, person, mailbox):
    sam = person(server)
    sam.owner.publish()
    for _ in range(5):
        with pytest.raises(NotAllowedError, match="not the code"):
            sam.owner.confirm("WRONG")
    with pytest.raises(NotAllowedError, match="tried too often"):
        sam.owner.confirm(mailbox.code(sam.address))
    with pytest.raises(UnreachableError, match="too many codes"):
        for _ in range(10):
            sam.owner.publish()
    assert len(mailbox.to(sam.address)) == 10
    with pytest.raises(NotAllowedError, match="no code is waiting"):
        person(server, sam.address).owner.confirm(mailbox.code(sam.address))


def test_limits_on_size_and_rate(start):
    server = start(requests_per_minute=5, max_body_bytes=200_000)
    with httpx.Client(base_url=server.url) as client:
        sizes = (
            client.post("/v1/verify", json={"signer": "a@example.org", "text": "a" * n})
            for n in (150_000, 250_000)
        )
        assert [reply.status_code for reply in sizes] == [400, 413]
        refused = [
            r for r in (client.get("/v1/directory") for _ in range(12)) if r.status_code == 429
        ]
    assert refused and all(0 < int(reply.headers["Retry-After"]) <= 60 for reply in refused)


def test_the_standard_is_published_with_its_hash_and_keys_are_not_listed(server):
    standard, _ = httpx.get(f"{server.url}/v1/standards").json()
    text = httpx.get(server.url + standard["url"]).content
    assert text == (Path(__file__).parents[1] / "spec/words-1.md").read_bytes()
    assert hashlib.sha256(text).hexdigest() == standard["sha256"]
    for name in ("", "%25@example.org", "*@example.org", "user", "%00@example.org"):
        assert httpx.get(f"{server.url}/v1/keys/{name}").status_code in (400, 404)


def test_schemathesis_finds_no_server_error(server, tmp_path):
    program = "from schemathesis.cli import schemathesis; schemathesis()"
    checks = "not_a_server_error,response_schema_conformance"
    command = [sys.executable, "-c", program, "run", f"{server.url}/schema/openapi.json"]
    options = [
        "--checks",
        checks,
        "--max-examples",
        "25",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
    ]
    result = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "Tested: 9" in result.stdout, result.stdout[-3000:]


def test_by_default_mail_goes_to_a_folder(tmp_path):
    server = Server(tmp_path / "server").start("keyserver", "serve", "--outbox", "mails")
    try:
        Person(server, None, tmp_path).owner.publish()
    finally:
        server.kill()
    (mail,) = (server.folder / "mails").glob("*.eml")
    assert b"Subject: Your IdentityLM code is " in mail.read_bytes()


def test_mail_goes_by_starttls_with_a_login_and_never_in_the_clear(
    start, mailbox, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(request + subject, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    def login(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"post", b"p@ss"))

    with Mailbox(
        tls_context=tls, require_starttls=True, authenticator=login, auth_required=True
    ) as safe:
        url = safe.url.replace("+insecure://", "://post:p%40ss@")
        assert Person(start(smtp_url=url), safe, tmp_path).publish().until is None
    sam = Person(start(smtp_url=mailbox.url.replace("+insecure", "")), mailbox, tmp_path)
    sam.owner.publish()
    assert (
        mailbox.to(sam.address) == [] and "stays queued" in (sam.server.folder / "log").read_text()
    )
