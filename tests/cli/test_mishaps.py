"""No twin process, lost reply, full disk or kill loses a key, a code or an honest mail."""

import os
import random
import re
import secrets
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from identitylm import Home, PassphraseError, files
from identitylm.directory import Directory
from identitylm.directory.protocol import signatures
from identitylm.keys import sealed
from keyserver.service import Service, prepare
from keyserver.settings import Settings
from tests.support import mishaps
from tests.support.journeys import PASSPHRASE

CODE = re.compile(r"(?:\w{4}-){7}\w{4}")


class Writer:
    """Someone at a terminal, and all that the commands have promised them."""

    def __init__(self, server, mailbox, folder):
        self.server, self.mailbox, self.folder = server, mailbox, folder
        self.address, self.passphrases = f"w{secrets.token_hex(4)}@example.org", [PASSPHRASE]
        self.home = Home(folder / "home")
        self.reader = Directory(server.url, Home(folder / "reader"))
        self.codes, self.keys, self.texts, self.numbers = [], set(), {}, count()

    def start(self, *arguments, mishap=("", 0), **variables):
        variables |= {
            "IDENTITYLM_HOME": str(self.home.folder),
            "IDENTITYLM_PASSPHRASE": self.passphrases[0],
            "PYTHON_KEYRING_BACKEND": os.environ["PYTHON_KEYRING_BACKEND"],
        }
        return mishaps.launch(self.folder, arguments, variables, mishap)

    def run(self, *arguments, mishap=("", 0), twin=False, **variables):
        ends = [self.start(*arguments, mishap=mishap, **variables)]
        ends += [self.start(*arguments, **variables)] if twin else []
        results = [end() for end in ends]
        for each in results:
            assert each.code in (0, 1, 2, 4, mishaps.KILLED), each
            self.codes += CODE.findall(each.out)
        return results

    def until_done(self, *arguments, **trouble):
        """One more try, with nothing in its way, must be enough."""
        if all(each.code for each in self.run(*arguments, **trouble)):
            self.check()
            (again,) = self.run(*arguments)
            assert again.code == 0, again

    def publish(self, trouble):
        while not self.home.has_key():
            self.run("keygen", "--email", self.address, **trouble())
        for tries in count():
            asking = trouble() if tries < 1 else {}
            self.run("publish", "--directory", self.server.url, **asking)
            if not self.mailbox.to(self.address):
                continue
            code = ("publish", "--directory", self.server.url, "--code")
            code += (self.mailbox.code(self.address),)
            self.run(*code, **trouble())
            self.check()
            (last,) = self.run(*code)
            if last.code == 0:
                break
            assert tries < 1 and "publish` for a new one" in last.err, last
        (kept,) = (code for code in self.codes if f"begins with {code[:4]}" in last.err)
        assert self.history.codes == [signatures.revocation_key(kept).hex()]
        assert not self.history.settings.check_wording

    def sign(self, *options, **trouble):
        (self.folder / "draft.txt").write_text(f"Please pay invoice {next(self.numbers)}.")
        for each in self.run("sign", "draft.txt", "--directory", "--pad=code", *options, **trouble):
            if each.code in (0, 4):
                self.texts[each.out] = {"signed"} if each.code == 0 else None

    def withdraw(self, text, **trouble):
        (self.folder / "sent.txt").write_text(text)
        self.texts[text] |= {"withdrawn"}
        if any(each.code == 0 for each in self.run("withdraw", "sent.txt", **trouble)):
            self.texts[text] = {"withdrawn"}

    def change_passphrase(self, **trouble):
        new = secrets.token_hex()
        results = self.run("passphrase", IDENTITYLM_NEW_PASSPHRASE=new, **trouble)
        done = any(each.code == 0 for each in results)
        self.passphrases = [new, *self.passphrases[: 1 - done]]

    @property
    def history(self):
        return self.reader.history(self.address)

    def unlock(self):
        try:
            return self.home.unlock(self.passphrases[0])
        except PassphraseError:
            del self.passphrases[0]
            return self.home.unlock(self.passphrases[0])

    def check(self):
        held = set(self.unlock().all_keys(self.address))
        assert not list(self.home.folder.glob(".*.tmp"))
        assert held >= self.keys, "a key is lost"
        self.keys, history = held, self.history
        assert held >= {record.key for record in history.keys.values()}
        shown = {signatures.revocation_key(code).hex() for code in self.codes}
        assert shown >= set(history.codes), "a revocation code was never shown"
        for text, promised in self.texts.items():
            if promised:
                assert self.reader.verify(text, signer=self.address).status in promised


@pytest.fixture(scope="module")
def server(start):
    return start(key_tries=2**24)


@pytest.fixture
def writer(server, mailbox, tmp_path, monkeypatch):
    monkeypatch.setattr(sealed, "Argon2id", mishaps.cheap_kdf)
    return Writer(server, mailbox, tmp_path)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MISHAP_SEEDS", 4))))
def test_a_life_of_mishaps(writer, seed):
    chance = random.Random(seed)

    def trouble():
        mishap = chance.choice(mishaps.KINDS), chance.randrange(24)
        return {"mishap": mishap, "twin": chance.random() < 0.3}

    def rotate():
        arguments = "rotate", "--unregistered", "register"
        (writer.until_done if chance.random() < 0.7 else writer.run)(*arguments, **trouble())

    def set_wording():
        wording = chance.choice(["--wording", "--wording", "--no-wording"])
        writer.run("publish", wording, "--unregistered", "register", **trouble())

    def withdraw():
        if texts := [text for text, promised in writer.texts.items() if promised]:
            writer.withdraw(chance.choice(texts), **trouble())

    acts = [
        *[lambda: writer.sign(**trouble())] * 2,
        lambda: writer.sign("--no-register", **trouble()),
        lambda: writer.change_passphrase(**trouble()),
        lambda: writer.run("refresh", **trouble()),
        *(rotate, rotate, set_wording, set_wording, withdraw),
    ]
    writer.publish(trouble)
    for _ in range(14):
        chance.choice(acts)()
        writer.check()
    writer.until_done("rotate", "--unregistered", "register")
    writer.until_done("retire", "--unregistered", "register", **trouble())
    # By now even the texts that had to wait must pass.
    writer.texts = {text: promised or {"signed"} for text, promised in writer.texts.items()}
    writer.check()


def test_a_rotation_can_be_killed_at_every_step(writer):
    writer.publish(dict)
    for step in count():
        (first,) = writer.run("rotate", mishap=("kill", step))
        writer.check()
        if first.code == 0:
            break
        active = writer.history.in_use(signatures.now())[0].key
        if active != writer.home.public_key():
            (writer.folder / "draft.txt").write_text("Hello.")
            (refusal,) = writer.run("sign", "draft.txt", "--directory", "--pad=code")
            assert (refusal.code, refusal.out) == (2, "") and "to finish it" in refusal.err
            writer.until_done("rotate")
            assert writer.home.public_key() == active
    assert step > 15
    assert len(writer.keys) == len(writer.history.keys), "no key is made in vain"


def test_twin_rotations_leave_the_active_key_in_use(writer):
    writer.publish(dict)
    for _ in range(4):
        assert [each.code for each in writer.run("rotate", twin=True)] == [0, 0]
        writer.sign()
        writer.check()
    assert list(writer.texts.values()) == [{"signed"}] * 4


def test_a_second_publish_says_that_the_first_code_is_dead(writer):
    writer.run("keygen", "--email", writer.address)
    publish = "publish", "--directory", writer.server.url
    (_, second) = writer.run(*publish) + writer.run(*publish)
    assert f"begins with {writer.codes[0][:4]}: it is dead" in second.err

    writer.run(*publish, mishap=("lost reply", 0))
    (refusal,) = writer.run("publish", "--code", writer.mailbox.code(writer.address))
    assert "before you were given your revocation code" in refusal.err and not writer.history.keys

    writer.run(*publish)
    confirm = "publish", "--code", writer.mailbox.code(writer.address)
    (lost,), (again,) = writer.run(*confirm, mishap=("lost network", 0)), writer.run(*confirm)
    assert "may have been made" in lost.err and "is published" in again.err
    assert f"begins with {writer.codes[-1][:4]}" in again.err
    assert not writer.history.settings.check_wording


def test_a_copy_of_the_key_that_the_first_release_left_is_removed(people, tmp_path):
    home = Home(tmp_path)
    (tmp_path / "secret.key").write_bytes(
        key := (people["sam"][0].folder / "secret.key").read_bytes()
    )
    (tmp_path / ".abcd1234.tmp").write_bytes(key)
    (tmp_path / ".efgh5678.tmp").write_bytes(b"someone else's")
    home.unlock(PASSPHRASE)
    assert [path.name for path in tmp_path.glob(".*.tmp")] == [".efgh5678.tmp"]


def test_on_macos_a_file_and_its_folder_are_flushed_to_the_drive(tmp_path, monkeypatch):
    calls = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: calls.append(command))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setitem(sys.modules, "fcntl", fcntl)
        files.replace(tmp_path / "secret.key", b"key")
    assert calls == [51, 51]


def test_the_directorys_key_is_not_rotated_under_a_secret_that_has_just_been_changed(tmp_path):
    settings = Settings(database=f"sqlite:///{tmp_path}/directory", secret="old " * 8)
    prepare(settings)
    one, twin = Service(settings), Service(settings)
    one.keys.reseal("new " * 8)
    for change in (lambda: twin.keys.rotate(settings.name), lambda: twin.keys.reseal("other " * 8)):
        with pytest.raises(PassphraseError):
            change()
    assert len(Service(Settings(database=settings.database, secret="new " * 8)).keys.keys) == 1
