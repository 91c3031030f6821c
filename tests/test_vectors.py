import hashlib
import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from identitylm import DamagedKeyError, Home, PassphraseError, PublicKey
from identitylm.public_check import PublicCheck
from identitylm.schemes import addressed
from identitylm.schemes.public import Carrier
from identitylm.text import classes
from identitylm.text.standard import quote_unit, units

VECTORS = Path(__file__).parent.parent / "spec" / "vectors"
WORDS, KEYS, ADDRESSED, CLASSES, PUBLIC = (
    json.loads((VECTORS / f"{name}.json").read_text())
    for name in ("words-1", "keys", "addressed", "classes-1", "public")
)


def cases(vectors):
    return pytest.mark.parametrize("case", vectors["cases"], ids=lambda case: case["name"])


def channel_of(case):
    signer, verifier = (ADDRESSED["keys"][case[role]] for role in ("signer", "verifier"))
    theirs, ours = PublicKey.from_text(signer["public"]), PublicKey.from_text(verifier["public"])
    private = X25519PrivateKey.from_private_bytes(bytes.fromhex(verifier["x25519_secret"]))
    secret = private.exchange(X25519PublicKey.from_public_bytes(theirs.x25519))
    return addressed.Channel(secret, theirs, ours, case["context"])


@cases(WORDS)
def test_words(case):
    assert units(case["text"]) == case["units"]
    assert quote_unit(case["text"]) == case["quote_unit"]


@cases(KEYS)
def test_keys(case, tmp_path):
    def read():
        if case["kind"] == "public key":
            return PublicKey.from_text(case["text"])
        if case["kind"] == "backup":
            (tmp_path / "backup").write_text(case["text"])
            return Home(tmp_path).restore(tmp_path / "backup", case["passphrase"]).public
        (tmp_path / "secret.key").write_text(case["text"])
        return Home(tmp_path).unlock(case["passphrase"]).public

    if case["result"] == "ok":
        assert read().digest.hex() == case["fingerprint"]
    else:
        with pytest.raises(DamagedKeyError if case["result"] == "damaged" else PassphraseError):
            read()


@cases(ADDRESSED)
def test_addressed(case):
    digests = addressed.digests(case["text"])
    assert channel_of(case).is_valid(digests, case["level"]) is case["valid"]


def test_the_worked_example():
    case, example = ADDRESSED["cases"][0], ADDRESSED["worked_example"]
    channel, digests = channel_of(case), addressed.digests(case["text"])
    assert [digest.hex() for digest in digests] == example["d"]
    assert [channel.share(*pair).hex() for pair in enumerate(digests)] == example["P"]
    tags = channel.journal_pair(digests)
    assert [tag.hex() for tag in tags] == example["journal tags"]


def test_the_classes_are_frozen():
    assert hashlib.sha256(classes.DATA.read_bytes()).hexdigest() == CLASSES["classes_sha256"]


@cases(CLASSES)
def test_classes(case):
    carrier, marked = Carrier(case["text"]), case["text"]
    spans = [span for sentence in carrier.sentences for span in classes.spans(sentence)]
    for start, end in reversed(spans):
        marked = f"{marked[:start]}⟦{marked[start:end]}⟧{marked[end:]}"
    assert marked == case["marked"]
    assert carrier.digest == hashlib.sha256(case["canonical"].encode()).digest()
    assert [slot.choice for slot in carrier.slots] == case["choices"]


def test_each_class_has_its_slot():
    for case in CLASSES["each_class"]:
        assert case["number"] in [slot.number for slot in Carrier(case["text"]).slots], case


@cases(PUBLIC)
def test_public(case):
    key = PublicKey.from_text(PUBLIC["keys"][case["signer"]]["public"])
    check = PublicCheck([key], case["context"])
    form = check(case["text"]) and check.found.form
    assert {False: "unsigned", "exact": "signed", "canonical": "equivalent"}[form] == case["result"]
