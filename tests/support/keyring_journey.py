"""Run by test_keys.py, in a session with a keyring of its own."""

import pytest
import secretstorage

from identitylm import Home, PassphraseError


def stored():
    collection = secretstorage.get_default_collection(secretstorage.dbus_init())
    return [item.get_secret() for item in collection.get_all_items()]


home = Home()
key = home.create("sam@example.org", passphrase="first words", remember=True).public
assert home.unlock().public == key
assert len(stored()) == 1 and b"first words" not in stored()[0]

home.change_passphrase("first words", "second words")
assert stored() == []
home.unlock("second words", remember=True)
assert home.unlock().public == key

home.lock()
with pytest.raises(PassphraseError):
    home.unlock()
print("done")
