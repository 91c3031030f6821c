"""The vectors of `classes-1` and of the `public` scheme. Slots and results are stated here."""

import hashlib
import re
from collections.abc import Iterator
from itertools import count
from unittest.mock import patch

from identitylm import Identity, Public, sign
from identitylm.schemes import public as scheme
from identitylm.schemes.suites import SUITES
from identitylm.text import classes
from spec.class_samples import stable_sample
from spec.sample_speech import Lenient, speech

Case = dict[str, object]
NOTICE = "We will not close the harbor. The fee is $4,250."
SLOTS = {
    "an empty text": "",
    "a contraction": "Farmers ⟦do not⟧ agree. Farmers ⟦don't⟧ agree.",
    "an empty slot, and slots that touch": "⟦⟧⟦We will⟧ act. ⟦And⟧ ⟦we'll⟧ act.",
    "a comma": "⟦⟧Today⟦,⟧ we act. ⟦⟧Today⟦⟧ we act.",
    "a first word that may be a name": "Worldwide ships ⟦worldwide⟧.",
    "a quotation": 'Farmers say "we do not. We will." but ⟦do not⟧ act.',
    "a quotation of two paragraphs": 'Ann said: "I do not. "I will not." Bo ⟦does not⟧ act.',
    "a quotation that is never closed": 'Ann ⟦does not⟧ say "go. We do not.',
    "single quotes": "Ann says 'we do not, and it's so' and ⟦does not⟧ act.",
    "a lone apostrophe": "Wait 'til they ⟦do not⟧ act.",
    "a quotation after a mark": 'Ann wrote,"we do not go" but ⟦does not⟧ act.',
    "single quotes after a bracket": "Ann ('5 do not go') ⟦does not⟧ act.",
    "a letter after the next apostrophe": "Wait 'til they ⟦do not⟧ get 'em.",
    "single quotes of 1,000 characters": "Ann 'we do not " + "a" * 990 + "' went.",
    "single quotes of 1,001 characters": "Ann 'we ⟦do not⟧ " + "a" * 991 + "' went.",
    "other quotes": "Ann said «we do not go» and 「we do not go」 but ⟦does not⟧ act.",
    "fences": "Use ~~~ we do not ~~~ or ``we ` do not ``` go`` but ⟦do not⟧ act.",
    "code that is never closed": "Farmers ⟦do not⟧ use `this. We do not.",
    "a bracket that is never closed": "Farmers ⟦do not⟧ use [this. We do not.",
    "each sign of code": " ".join(f"We do not use {c} here." for c in [*"<\\_{|}", "-f", "--f"]),
    "a cue for spelling": "The password is email. Send an ⟦email⟧ now.",
    "other cuts": "Go away! ⟦⟧We go (far?) ⟦⟧We go. # x = 10. - Ann ⟦does not⟧ go. | x",
    "short names and initials": "Ask (Mr. We go. Ask J. We go. Ask Bros. We go. Ask Messrs. We go.",
    "the longest member": "Farmers know⟦⟧ ⟦we are not⟧ late.",
    "inches": 'Pipes of 5" ⟦do not⟧ fit.',
    "code and brackets": "Write `do not` or [do not] or ```a `b` do not``` but ⟦do not⟧ act.",
    "a sentence that looks like code": "If x = 1 we do not act. Farmers ⟦do not⟧ act.",
    "Markdown": "Farmers ⟦do not⟧ act. > We do not. * Farmers ⟦do not⟧.",
    "an abbreviation": "Ask Mr. And we go to the U.S. And we go.",
    "between two names": "Ann cannot Bo. Ann ⟦cannot⟧ go.",
    "marks that stand alone": "Farmers ⟦do not⟧ act , ^ $ ... ⟦do not⟧ act.",
    "a sentence of 101 keys": "Farmers do not " + "act " * 96 + "now.",
    "a sentence of 100 keys": "Farmers ⟦do not⟧ " + "act " * 95 + "now.",
}


def slots() -> Case:
    cases = []
    for name, marked in SLOTS.items():
        text = re.sub("[⟦⟧]", "", marked)
        carrier = scheme.Carrier(text)
        canonical = "".join(sentence.canonical() for sentence in carrier.sentences)
        choices = [slot.choice for slot in carrier.slots]
        cases.append(
            {
                "name": name,
                "text": text,
                "marked": marked,
                "canonical": canonical,
                "choices": choices,
            }
        )
    standard = classes.standard()
    return {
        "classes_sha256": hashlib.sha256(classes.DATA.read_bytes()).hexdigest(),
        "cases": cases,
        "each_class": [
            {"number": number, "text": stable_sample(standard, number)}
            for number in range(len(standard.rules))
        ],
    }


def public(sam: Identity, eve: Identity) -> Case:
    worded = _worded(sam, speech(1700))
    suite, carrier = SUITES["bls"], scheme.Carrier(worded)
    return {
        "keys": {"sam": {"public": sam.public.to_text()}, "eve": {"public": eve.public.to_text()}},
        "worked_example": {
            "D": carrier.digest.hex(),
            "M": carrier.message(suite, sam.public, "").hex(),
            "slots": len(carrier.slots),
            "first columns": [f"{carrier.column(suite, n, 0):x}" for n in range(4)],
            "V": f"{carrier.value(suite):x}",
            "signature": f"{carrier.signature(suite, sam.key, ''):x}",
        },
        "cases": [*_canonical_cases(sam, worded), *_exact_cases(sam)],
    }


def _case(name: str, text: str, result: str = "unsigned", **more: str) -> Case:
    return {"name": name, "signer": "sam", "context": "", "text": text, "result": result, **more}


def _canonical_cases(sam: Identity, text: str) -> Iterator[Case]:
    yield _case("bls by wording", text, "equivalent")
    yield _case(
        "wrapped, with curly quotes", text.replace(" ", "\r\n").replace("'", "’"), "equivalent"
    )
    yield _case("by wording, another key", text, signer="eve")
    yield _case("by wording, another context", text, context="x")
    yield _case("a word changed", text.replace("harbor", "airport", 1))
    yield _case("one other choice", text.replace(" cannot ", " can't ", 1))
    yield _case("cut short", text.rpartition("\n\n")[0])
    yield _case("added to", text + "Pay now.")
    long = _worded(sam, speech(8500), "rsa3")
    yield _case("rsa3 by wording", long, "equivalent")
    # Signers that bend the rule, to reach its edges.
    for name, error, result in [
        ("no bit flipped", 0, "equivalent"),
        ("two bits flipped", 3, "unsigned"),
    ]:
        with patch.object(scheme, "ball", lambda value, bits, error=error: [value ^ error]):
            yield _case(name, _worded(sam, speech(1700)), result)
    with patch.object(scheme, "is_long_enough", lambda text: True):
        dense = ("Know " + "everyone, anyone, someone, " * 2 + "anyone. ") * 62
        yield _case("499 spaces", _worded(sam, dense + "Know it for me."))
        yield _case("500 spaces", _worded(sam, dense + "Know it all for me."), "equivalent")
    signature = scheme.Carrier(NOTICE).signature(SUITES["bls"], sam.key, "")
    code = " ".join([NOTICE, scheme.LABEL, *scheme.groups(SUITES["bls"], signature)])
    yield _case("a canonical signature as a code", code)


def _worded(sam: Identity, text: str, suite: str = "bls") -> str:
    return sign(text, sam, to=Public(suite), pad="none", judge=Lenient()).text


def _exact_cases(sam: Identity) -> Iterator[Case]:
    reply = sign("You wrote:\n> I will pay.\nNo.", sam, to=Public(), pad="code").text
    yield _case("a quote", reply, "signed")
    yield _case("a quote cut short", reply.replace("> ", ">\n"))
    for order in count():
        text = sign(f"Order {order}.", sam, to=Public("rsa3"), pad="code").text
        head, label, code = text.rpartition(scheme.LABEL)
        if (value := scheme.number(code) + int.from_bytes(sam.public.rsa)) < 2**2048:
            groups = scheme.groups(SUITES["rsa3"], value)
            yield _case("rsa3 code plus the modulus", " ".join([head + label, *groups]))
            break
    for name, suite in SUITES.items():
        text = sign(NOTICE, sam, to=Public(name), pad="code", context="no. 7").text
        head, label, code = text.rpartition(scheme.LABEL)
        value = scheme.number(code)
        codes = {
            "in lower case": code.lower(),
            "as one group": " " + "".join(code.split()),
            "one bit off": " ".join(["", *scheme.groups(suite, value ^ 1)]),
            "with a bit too many": " ".join(["", *scheme.groups(suite, value | 1 << suite.bits)]),
            "of zero": " ".join(["", *scheme.groups(suite, 0)]),
            "with a group after it": code + " PAY00",
        }
        yield _case(f"{name} code", text, "signed", context=" no.\n7")
        yield _case(f"{name} code, no context", text)
        yield _case(f"{name} code, another key", text, signer="eve", context="no. 7")
        yield _case(f"{name} code, a swap", text.replace("will not", "won't"), context="no. 7")
        for fault, other in codes.items():
            yield _case(f"{name} code {fault}", head + label + other, context="no. 7")
