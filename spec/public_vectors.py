"""The vectors of `classes-1` and of the `public` scheme. Slots and results are stated here."""

import hashlib
import re
from collections.abc import Iterator

from identitylm import Identity, Public, sign
from identitylm.schemes import public as scheme
from identitylm.schemes.suites import SUITES
from identitylm.text import classes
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
    "inches": 'Pipes of 5" ⟦do not⟧ fit.',
    "code and brackets": "Type `do not` or [do not] or ```a `b` do not``` but ⟦do not⟧ act.",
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
    return {"classes_sha256": hashlib.sha256(classes.DATA.read_bytes()).hexdigest(), "cases": cases}


def public(sam: Identity, eve: Identity) -> Case:
    worded = sign(speech(1700), sam, to=Public(), pad="none", judge=Lenient()).text
    suite, carrier = SUITES["bls"], scheme.Carrier(worded)
    return {
        "keys": {"sam": {"public": sam.public.to_text()}, "eve": {"public": eve.public.to_text()}},
        "worked_example": {
            "D": carrier.digest.hex(),
            "M": scheme.message(suite, "canonical", sam.public, "", carrier.digest).hex(),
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
    long = sign(speech(8500), sam, to=Public("rsa3"), pad="none", judge=Lenient()).text
    yield _case("rsa3 by wording", long, "equivalent")


def _exact_cases(sam: Identity) -> Iterator[Case]:
    for name, suite in SUITES.items():
        text = sign(NOTICE, sam, to=Public(name), pad="code", context="no. 7").text
        head, label, code = text.rpartition(scheme.LABEL)
        value = 0
        for digit in "".join(code.split()):
            value = 32 * value + scheme.ALPHABET.index(digit)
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
