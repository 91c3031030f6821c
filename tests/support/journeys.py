"""People who use a directory, and the SMTP server that their mail arrives at."""

import secrets
import time
from email import message_from_bytes, policy

import httpx
from aiosmtpd.controller import Controller

from identitylm import Home, sign
from identitylm.directory import Directory, Owner
from tests.support.servers import free_port

PASSPHRASE = "table lantern river"


class Mailbox:
    def __init__(self, port=None, **options):
        self.mails = []
        self._server = Controller(self, hostname="127.0.0.1", port=port or free_port(), **options)
        self.url = f"smtp+insecure://127.0.0.1:{self._server.port}"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(
            (envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default))
        )
        return "250 OK"

    def to(self, address):
        return [mail for recipients, mail in self.mails if recipients == [address]]

    def code(self, address):
        return [m["Subject"] for m in self.to(address) if "code" in m["Subject"]][-1].split()[-1]

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *error):
        self._server.stop()


class Person:
    """One key in one key folder."""

    def __init__(self, server, mailbox, folder, address=None):
        self.server, self._mailbox = server, mailbox
        self.address = address or f"user{secrets.token_hex(4)}@example.org"
        self.home = Home(folder / secrets.token_hex(4))
        self.me = self.home.create(self.address, "A & B 'Ltd'", passphrase=PASSPHRASE)
        self.directory = Directory(server.url, self.home)

    @property
    def owner(self):
        return Owner(self.directory, self.me)

    @property
    def fingerprint(self):
        return self.me.public.digest.hex()

    def publish(self, label="", wording=False, **options):
        self.code = self.owner.publish(label, **options)
        self.until = self.owner.confirm(self._mailbox.code(self.address))
        if wording:
            self.owner.configure(check_wording=True)
        return self

    def rotate(self, **options):
        self.me = self.owner.rotate(PASSPHRASE, **options)

    def write(self, register=True, text="Please pay $40.", **options):
        """An unregistered text is signed as a thief would: whatever the state of the key."""
        to = {"to": self.directory, "register": True}
        to = to if register else {"to": self.directory.key, "level": self.directory.level}
        return sign(text, self.me, pad="code", **to, **options).text

    def ask(self, text, headers=None, **more):
        question = {"signer": self.address, "text": text, **more}
        return httpx.post(f"{self.server.url}/v1/verify", json=question, headers=headers)

    def status(self, text):
        return self.ask(text).json()["status"]

    def reasons(self, text):
        return [reason["code"] for reason in self.ask(text).json()["reasons"]]


def wait_until(moment):
    time.sleep(max(moment - time.time(), 0) + 0.05)
