"""The directory's mail, through real SMTP servers."""

import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from aiosmtpd.smtp import MISSING, AuthResult
from sqlalchemy import select

from identitylm import NotAllowedError
from keyserver import tables
from keyserver.database import THREADS
from keyserver.post import Post
from keyserver.service import Service, prepare
from keyserver.settings import Settings
from tests.support.journeys import Mailbox, Person
from tests.support.servers import Server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """For 127.0.0.1, and signed by itself. The file holds its key too."""
    file = tmp_path_factory.mktemp("tls") / "server.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    made = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", file, "-out", file]
    subprocess.run(request + made, check=True, capture_output=True)
    return file


@pytest.fixture(scope="module")
def send(tmp_path_factory):
    """Send one mail through a URL, as a newly started worker would. Tell whether it is kept."""
    settings = Settings(database=f"sqlite:///{tmp_path_factory.mktemp('post')}/keyserver.sqlite")
    prepare(settings)
    engine = Service(settings).engine

    def run(url):
        post = Post(engine, Settings(smtp_url=url))
        with engine.begin() as connection:
            name = post.queue(connection, "sam@example.org", "A subject", "Some words.", 0)
        post.send(name)
        with engine.connect() as connection:
            return name in connection.scalars(select(tables.mail.c.id)).all()

    return run


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_mail_goes_by_tls_with_a_login_to_the_certified_server_alone(
    scheme, send, certificate, mailbox, monkeypatch, caplog
):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    logins = []

    def login(server, session, envelope, mechanism, given):
        logins.append((given.login, given.password))
        return AuthResult(success=True)

    options = {
        "smtp": {"tls_context": tls, "require_starttls": True},
        # aiosmtpd counts only STARTTLS as TLS.
        "smtps": {"ssl_context": tls, "auth_require_tls": False},
    }
    with Mailbox(authenticator=login, **options[scheme]) as safe:
        url = safe.url.replace("smtp+insecure://", f"{scheme}://post:p%40ss@")
        send(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        send(url.replace("127.0.0.1", "localhost"))
        assert (safe.mails, logins) == ([], [])
        assert caplog.text.count("(SSLCertVerificationError), and stays queued") == 2
        send(url)
    assert [mail.get_content().strip() for mail in safe.to("sam@example.org")] == ["Some words."]
    assert logins == [(b"post", b"p@ss")]

    before = len(mailbox.mails)
    send(mailbox.url.replace("smtp+insecure", scheme))
    assert len(mailbox.mails) == before and caplog.text.count("stays queued") == 3


class Refusing(Mailbox):
    """Gives the reply that `replies` has for a command, if it has one."""

    def __init__(self, **options):
        super().__init__(**options)
        self.replies = {}

    async def handle_MAIL(self, server, session, envelope, address, options):
        return self.replies.get("MAIL", MISSING)

    async def handle_RCPT(self, server, session, envelope, address, options):
        return self.replies.get("RCPT", MISSING)

    async def handle_DATA(self, *mail):
        return self.replies.get("DATA") or await super().handle_DATA(*mail)


@pytest.fixture(scope="module")
def refusing():
    with Refusing(
        authenticator=lambda *_: AuthResult(success=False, handled=False), auth_require_tls=False
    ) as running:
        yield running


@pytest.mark.parametrize(
    ("command", "reply", "is_kept"),
    [
        ("RCPT", "550 No such mailbox", False),
        ("RCPT", "550 5.1.1 <sam@example.org>: User unknown in relay recipient table", False),
        ("RCPT", "550 5.5.0 Requested action not taken: mailbox unavailable", False),
        ("RCPT", "501 5.1.3 Bad recipient address syntax", False),
        ("DATA", "554 5.7.1 Message rejected as spam", False),
        ("DATA", "552 5.3.4 Message too big", False),
        ("RCPT", "450 4.1.1 Try again later", True),
        ("DATA", "451 4.3.0 Queue file write error", True),
        ("MAIL", "550 No", True),
        ("MAIL", "530 5.7.0 Authentication required", True),
        ("RCPT", "554 5.7.1 <sam@example.org>: Relay access denied", True),
        ("RCPT", "550 relay not permitted", True),
        ("RCPT", "550 5.7.1 Not from here", True),
        ("RCPT", "550 5.7.25 No PTR record", True),
        ("RCPT", "550 5.1.0 <keys@example.org>: Sender address rejected: User unknown", True),
        ("RCPT", "504 5.5.2 <host>: need fully-qualified hostname", True),
        ("DATA", "554 Message rejected: Email address is not verified", True),
        ("DATA", "550 5.7.60 No permission", True),
        ("DATA", "550 5.4.5 Daily sending quota exceeded", True),
    ],
)
def test_only_a_mail_that_is_refused_for_good_is_dropped(
    send, refusing, caplog, command, reply, is_kept
):
    refusing.replies = {command: reply}
    assert send(refusing.url) == is_kept
    assert ("stays queued" if is_kept else "is dropped") in caplog.text
    assert "sam@" not in caplog.text


def test_a_failed_login_loses_no_mail(send, refusing, caplog):
    refusing.replies = {}
    assert send(refusing.url.replace("://", "://post:wrong@"))
    assert "SMTPAuthenticationError" in caplog.text


def test_publish_is_told_that_its_code_was_refused_and_a_change_stands(start, refusing, tmp_path):
    sam = Person(start(smtp_url=refusing.url), refusing, tmp_path)
    refusing.replies = {"RCPT": "550 5.1.1 No such user"}
    with pytest.raises(NotAllowedError, match="no code was sent"):
        sam.owner.publish()
    refusing.replies = {}
    sam.publish()
    refusing.replies = {"RCPT": "550 5.1.1 No such user"}
    sam.owner.configure(notice="Moved.")
    assert sam.owner.history().settings.notice == "Moved."


@pytest.mark.slow
def test_by_default_mail_goes_to_a_folder(tmp_path):
    server = Server(tmp_path / "server").start("keyserver", "serve", "--outbox", "mails")
    try:
        Person(server, None, tmp_path).owner.publish()
    finally:
        server.kill()
    (mail,) = (server.folder / "mails").glob("*.eml")
    assert b"Subject: Your IdentityLM code is " in mail.read_bytes()


def test_a_code_goes_to_the_address_itself_or_nowhere(server, person, mailbox):
    with pytest.raises(NotAllowedError, match="mail can be sent to"):
        person(server, "=?utf-8?q?eve=40example.net=2c?=@example.org").owner.publish()
    assert mailbox.to("eve@example.net") == []
    odd = person(server, f"/{server.port}//./!#$%2f&'*+=^_`{{|}}~?@example.org").publish()
    assert odd.directory.verify(odd.write(), signer=odd.address).status == "signed"
    verdict = httpx.post(server.url, data={"signer": odd.address, "text": "Hello."}).text
    link = verdict.partition('href="/id/')[2].partition('"')[0]
    assert odd.me.public.fingerprint in httpx.get(f"{server.url}/id/{link}").text


def test_a_silent_mail_server_holds_up_no_check_and_no_change(start, person):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(THREADS) as pool:
        silent.settimeout(30)
        server = start(smtp_url=f"smtp+insecure://127.0.0.1:{silent.getsockname()[1]}")
        other, *asking = (person(server) for _ in range(THREADS + 1))
        waiting = [pool.submit(each.owner.publish) for each in asking]
        held = [silent.accept()[0] for _ in waiting]
        assert other.status("Hello.") == "unknown"
        with pytest.raises(NotAllowedError, match="not published"):
            other.owner.retire()
        assert not any(w.done() for w in waiting)
        for connection in held:
            connection.close()
    assert all(each.result() for each in waiting)
    assert "stays queued" in (server.folder / "log").read_text()
