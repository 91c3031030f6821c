"""The vectors of `classes-1`."""

import hashlib
import re

from identitylm.schemes import public as scheme
from identitylm.text import classes
from tests.vectors.class_samples import stable_sample
from tests.vectors.parties import Case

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
    "a free quote before a digit": 'Ann says "5 do not go" but ⟦does not⟧ act.',
    "quotes that are not free": " ".join(f'Pipes of 5{c}" ⟦do not⟧ fit.' for c in "x.,!?"),
    "an apostrophe that is not free": "Ann's cats ⟦do not⟧ like the Bos' dog.",
    "only the next apostrophe can end a quotation": "Ann says 'we ⟦do not⟧ 'go on' here.",
    "two tildes": "Use ~~ they ⟦do not⟧ ~~ now.",
    "an apostrophe at a cut": "Go 'away.' ⟦⟧We go.",
    "an option in an enclosure": 'Farmers ⟦do not⟧ use "ls -l" here.',
    "an abbreviation before a closer": "Ann came (in May.) We go.",
    "no abbreviation before a closer": "Ann came (in autumn.) ⟦⟧We go.",
    "abbreviations in lower case": "Come at 9 a.m. We go. Take plan b. We go.",
    "no abbreviations": "Ask Bo! ⟦⟧We go. Ask Smith. ⟦⟧We go. Ask bo. ⟦⟧We go.",
    "an ending after a hyphen": "⟦⟧⟦They are still⟧ re-reading.",
    "an ending after one letter": "⟦⟧⟦They are⟧ still king.",
    "a digit begins a word": "⟦⟧If 5 ships sink, ⟦then⟧ we act.",
    "a sign begins no word": "⟦⟧If $5 sinks, then we act.",
    "two dots cross no mark": "⟦⟧If ships, boats sink, then we act.",
    "three dots cross a mark": "Ships not only sink, rot⟦,⟧ but also burn.",
    "a tilde takes the end for a key": "Farmers ⟦aren't⟧ just late⟦,⟧ but also",
    "a tilde that excludes the start": "Ann is it: water. ⟦⟧⟦It is⟧ this one⟦:⟧ water.",
    "step 2 follows a slot of step 1": "Farmers ⟦aren't⟧ just late⟦,⟧ but ⟦also⟧ a risk.",
    "a sentence of 101 keys": "Farmers do not " + "act " * 96 + "now.",
    "a sentence of 100 keys": "Farmers ⟦do not⟧ " + "act " * 95 + "now.",
}


def make() -> Case:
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
