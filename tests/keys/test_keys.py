import math
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from hypothesis import given, strategies as st
from py_arkworks_bls12381 import G2Point, Scalar

from identitylm import (
    DamagedKeyError,
    Home,
    InputError,
    PassphraseError,
    PublicKey,
    StorageError,
    UnknownKeyError,
    files,
    sign,
)
from identitylm.keys import armor, database
from identitylm.keys.bundle import SecretKey
from identitylm.keys.journal import Journal
from identitylm.keys.names import parse_address
from identitylm.text.framing import unframe
from tests.support.journeys import PASSPHRASE


@pytest.fixture
def home(people, tmp_path):
    return Home(shutil.copytree(people["sam"][0].folder, tmp_path / "copy"))


def test_the_bls_key_agrees_with_a_second_library(dana):
    expected = G2Point() * Scalar(int.from_bytes(dana.key.bls))
    assert bytes(expected.to_compressed_bytes()) == dana.public.bls


def test_the_rsa_key_has_three_primes_and_works(dana):
    primes = [int.from_bytes(prime) for prime in dana.key.rsa_primes]
    n = int.from_bytes(dana.public.rsa)
    assert len(set(primes)) == 3 and math.prod(primes) == n
    assert rsa.RSAPublicNumbers(65537, n).public_key().key_size == 2048
    d = pow(65537, -1, math.lcm(*(prime - 1 for prime in primes)))
    assert pow(pow(12345, d, n), 65537, n) == 12345


@given(st.data())
def test_any_changed_byte_of_a_public_key_is_refused(dana, data):
    body = bytearray(dana.public.to_bytes())
    body[data.draw(st.integers(0, len(body) - 1))] ^= data.draw(st.integers(1, 255))
    with pytest.raises(DamagedKeyError):
        PublicKey.from_text(armor.encode("public key", bytes(body)))


def test_secrets_stay_out_of_files_and_reprs(people):
    home, identity = people["sam"]
    stored = b"".join(armor.decode("secret key", (home.folder / "secret.key").read_text()))
    for secret in (identity.key.ed25519, identity.key.x25519, *identity.key.rsa_primes):
        assert secret not in stored and repr(secret) not in repr(identity)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_only_the_owner_can_read_the_folder(tmp_path):
    home = Home(tmp_path / "new")
    home.create("a@example.org", passphrase="x").journal.record((b"e", b"o"))
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"new": 0o700, "secret.key": 0o600, "journal.sqlite": 0o600, "lock": 0o600}


def test_a_key_is_never_overwritten(home):
    before = (home.folder / "secret.key").read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        home.create("other@example.org", passphrase="x")
    assert (home.folder / "secret.key").read_bytes() == before


def test_of_racing_writers_one_wins_whole(tmp_path):
    def write(number):
        try:
            files.create(tmp_path / "file", bytes([number]) * 100_000)
        except StorageError:
            return None
        return number

    with ThreadPoolExecutor(8) as pool:
        (winner,) = [number for number in pool.map(write, range(8)) if number is not None]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [bytes([winner]) * 100_000]


def test_a_failed_write_leaves_the_old_key(home, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space"):
        home.change_passphrase(PASSPHRASE, "new")
    assert home.unlock(PASSPHRASE).public.address == "sam@example.org"
    assert not list(home.folder.glob(".*"))


def test_a_disk_that_cannot_flush_folders_still_takes_a_new_passphrase(home, monkeypatch):
    def flush(descriptor, real=os.fsync):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(22, "Invalid argument")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", flush)
    home.change_passphrase(PASSPHRASE, "new")
    assert home.unlock("new").public == home.public_key()


def test_a_commit_is_flushed_in_full(tmp_path):
    with database.connect(tmp_path / "a", "CREATE TABLE a (b)", "test") as connection:
        found = [connection.execute(f"PRAGMA {n}").fetchone() for n in ("synchronous", "fullfsync")]
    assert found == [(3,), (1,)]


def test_the_side_files_of_macos_are_no_contacts(home):
    before = list(home.contacts)
    (home.folder / "contacts" / "._a.pub").write_bytes(b"\0\5\x16\7")
    assert list(home.contacts) == before


def test_a_folder_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(StorageError, match="cannot read"):
        Home(tmp_path / ("x" * 300)).records.rows()


def test_changing_the_passphrase(home):
    key = home.public_key()
    for old, new in (("wrong", "new"), (PASSPHRASE, "")):
        with pytest.raises(PassphraseError):
            home.change_passphrase(old, new)
    home.change_passphrase(PASSPHRASE, "new")
    assert home.unlock("new").public == key
    with pytest.raises(PassphraseError, match="wrong passphrase"):
        home.unlock(PASSPHRASE)


def test_a_backup_brings_back_key_contacts_and_journal(home, dana, tmp_path):
    identity = home.unlock(PASSPHRASE)
    sign("Hello.", identity, to=dana.public, pad="code")
    home.backup(tmp_path / "backup", PASSPHRASE)
    fresh = Home(tmp_path / "fresh")
    restored = fresh.restore(tmp_path / "backup", PASSPHRASE)
    assert fresh.unlock(PASSPHRASE).key == identity.key
    assert list(fresh.contacts) == list(home.contacts) != []
    assert restored.journal.pairs() == identity.journal.pairs() != []


def test_an_old_backup_takes_nothing_away(home, tmp_path):
    home.backup(tmp_path / "backup", PASSPHRASE)
    newer = SecretKey.generate("dana@example.org").public
    home.contacts.remove("dana@example.org")
    home.contacts.add(newer)
    home.unlock(PASSPHRASE).journal.record((b"later", b"text"))
    assert (b"later", b"text") in home.restore(tmp_path / "backup", PASSPHRASE).journal.pairs()
    assert home.contacts.get("dana@example.org") == newer


def test_a_backup_replaces_neither_a_file_nor_another_key(home, people, tmp_path):
    home.backup(tmp_path / "backup", PASSPHRASE)
    with pytest.raises(StorageError, match="exists already"):
        home.backup(tmp_path / "backup", PASSPHRASE)
    with pytest.raises(InputError, match="never overwritten"):
        people["dana"][0].restore(tmp_path / "backup", PASSPHRASE)


def test_a_second_key_for_a_contact_is_refused(home, dana):
    home.contacts.add(dana.public)
    with pytest.raises(InputError, match="another key"):
        home.contacts.add(SecretKey.generate("dana@example.org").public)
    assert home.unlock(PASSPHRASE).key_for("Dana <DANA@example.org>") == dana.public


def test_a_contact_cannot_stand_in_for_the_owner(home):
    home.contacts.add(SecretKey.generate("sam@example.org").public)
    assert home.unlock(PASSPHRASE).key_for("sam@example.org") == home.public_key()


def test_an_address_is_no_path(home):
    key = SecretKey.generate("a/b/c@example.org").public
    home.contacts.add(key)
    assert home.unlock(PASSPHRASE).key_for("a/b/c@example.org") == key
    assert all(path.is_file() for path in (home.folder / "contacts").iterdir())
    with pytest.raises(UnknownKeyError):
        home.unlock(PASSPHRASE).key_for("b/c@example.org")


@pytest.mark.parametrize(
    "typed", ["", "sam", "a@b", "a b@c.org", "\u212aim@c.org", "a@b.org,c@d.org"]
)
def test_what_is_no_address(typed):
    with pytest.raises(InputError):
        parse_address(typed)


def test_the_journal_lets_one_of_several_racing_texts_take_a_half(tmp_path):
    def record(number):
        return Journal(tmp_path / "journal").record((b"same", bytes([number])))

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(record, range(16))) == 1


def test_a_damaged_journal_stops_signing(sam, dana):
    sam.journal.path.write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedKeyError, match="journal"):
        sign("Hello.", sam, to=dana.public, pad="code")


@pytest.mark.skipif(not shutil.which("gnome-keyring-daemon"), reason="needs gnome-keyring")
@pytest.mark.slow
def test_a_real_keyring_unlocks_the_key_and_holds_no_passphrase(tmp_path):
    script = Path(__file__).parents[1] / "support/keyring_journey.py"
    start = 'printf x | gnome-keyring-daemon --unlock --components=secrets >/dev/null; "$@"'
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = ["dbus-run-session", "--", "sh", "-c", start, "sh", sys.executable, script]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert result.stdout == "done\n", result.stderr


def test_lock_says_so_if_the_keyring_keeps_the_key(cli):
    stubborn = (
        "import keyring, keyring.backends.null as null\n"
        "class Stubborn(null.Keyring):\n"
        "    def get_password(self, *_): return '00'\n"
        "    def delete_password(self, *_): raise keyring.errors.PasswordDeleteError('refused')\n"
        "keyring.set_keyring(Stubborn())"
    )
    result = cli("lock", prelude=stubborn)
    assert result.returncode == 2 and "may still be in the system's keyring: refused" in result.err
    assert cli("lock").returncode == 0


def test_primes_that_are_too_long_are_damage(people):
    fields = unframe(people["sam"][1].key.to_bytes())
    with pytest.raises(DamagedKeyError, match="too long"):
        SecretKey.from_fields([*fields[:-1], fields[-1] * 2])
