"""The paraphraser's edits: what the guards and the judge stop, and signing with what is left."""

import json
import random
from contextlib import suppress

import pytest

from identitylm import Draft, ModelError, NoRoomError, Status, capacity, sign, verify
from identitylm.signing.mail.outgoing import Outgoing
from identitylm.signing.wording.candidates import smallest_change
from identitylm.signing.wording.judge import Judge
from identitylm.signing.wording.rewriting.guards import objection
from identitylm.signing.wording.rewriting.offers import KIND, Offer
from identitylm.signing.wording.rewriting.paraphraser import Source
from identitylm.signing.wording.sentences import split_words
from identitylm.text.edits import apply
from tests.support.mails import LONG

MAIL = """Hi Dana,

The people in charge of the project ran into several problems with the schedule. It would be
helpful to get your thoughts on the best way to handle the situation. The attached report gives
an overview of the main issues, and is crucial for the success of the effort.

Sam"""


def change(marked):
    """Read `a [b|c] d` as its reading, its sentence, and the change to that."""
    head, rest = marked.split("[")
    before, after, tail = rest.replace("]", "|").split("|")
    reading = Outgoing(head + before + tail).reading(())
    (sentence,) = reading.sentences
    first, words = len(split_words(head)), split_words(after)
    last = first + len(split_words(before))
    words = (words[0].lower(), *words[1:]) if words and not first and after[0] != "I" else words
    return reading, sentence, smallest_change(sentence.keys, first, last, words)


def passes(judge, marked):
    reading, sentence, found = change(marked)
    candidate = not objection(sentence.keys, *found) and reading.candidate(sentence, *found, KIND)
    # The paraphraser is taken to be as sure of it as it ever is.
    return bool(candidate and judge.rewriter.accepted(reading, [Offer(candidate, sentence, -1)]))


@pytest.mark.parametrize(
    ("guard", "marked"),
    [
        ("negation", "We [have|have not] paid the bill."),
        ("negation", "We [won't|will] pay the bill."),
        ("negation", "The plan is [fair|unfair] to them."),
        ("negation", "The price went [up|down] for them."),
        ("actor", "Then [he's|she's] in charge."),
        ("order", "So [not all|all not] agree."),
        ("modality", "We [must|should] pay the bill."),
        ("modality", "[Please|I'll try to] transfer the money."),
        ("time", "I will do it [in|within] a minute."),
        ("time", "Our details have not [changed|changed yet]."),
        ("tense", "We [send|sent] the bill to them."),
        ("tense", "The bill [is|was] with them."),
        ("tense", "They [|have] paid the bill."),
        ("actor", "[Remember|Remind me] to send it."),
        ("actor", "Then [we|they] pay the bill."),
        ("logic", "Sign it [and|or] send it."),
        ("logic", "We paid [some|all] of the bill."),
        ("substance", "We paid the [|full] bill."),
        ("number", "Send the [report|reports] to them."),
        ("figure", "The rate is [effective|successful] 11/1."),
        ("compound", "We need a legal [opinion|view] on it."),
        ("fact", "We met [them|Ann] at the office."),
        ("fact", "We need [a few|three] copies."),
    ],
)
def test_a_guard_objects(guard, marked):
    _, sentence, found = change(marked)
    assert objection(sentence.keys, *found) == guard


@pytest.mark.parametrize(
    "marked",
    [
        "We asked for a legal [opinion|perspective] on the deal.",
        "They booked it as a financial [swap|change] with the bank.",
        "It was executed by the [parties|celebrations] in the office.",
        "Please send it to my [home|house] address.",
        "The form lists the benefit [deductions|reductions] for staff.",
        "The form lists the [benefit|advantage] deductions for staff.",
        "We will hold a [de-brief|de-update] for the team.",
        "The rate is [effective|successful] 11/1 for the team.",
        "We plan to [release|publish] the capacity to the market.",
        "We need to [recall|remember] Nov and Dec from the shipper.",
        "I went to the settlement [meeting|fulfilling] with them.",
        "Here are the candidates [to|in order to] be hired.",
        "I will do it [in|within] a minute.",
        'He called it "a [valuable|useful] tool" at the show.',
        "[Please|I'll try to] transfer $4,250 to them.",
        "Our details have not [changed|changed yet].",
        "[Remember|Can you remind me] to send the form.",
        "We want to [buy|sell] the shares from the fund.",
        "Prices should [rise|fall] in the spring.",
        "They will [accept|review] the offer for us.",
    ],
)
def test_each_known_kind_of_fault_is_stopped(judge, marked):
    assert not passes(judge, marked)


@pytest.mark.parametrize(
    "marked",
    [
        "It is [crucial|essential] that the team reads the report.",
        "This update does a good job [of|at] finding them.",
    ],
)
def test_a_sound_rewrite_passes(judge, marked):
    assert passes(judge, marked)


def test_a_detour_never_reaches_into_what_is_protected(judge):
    words = [
        "We",
        "should",
        "look",
        "over",
        "the",
        "numbers",
        "and",
        "fix",
        "the",
        "main",
        "problems",
        "with",
        "the",
        "café’s",
        "plan",
        ".",
    ]
    pieces, draw = [words[0], *(f" {word}" for word in words[1:])], random.Random(0)
    sources = [Source(pieces, [draw.random() < 0.6 for _ in pieces]) for _ in range(3)]
    found = judge.rewriter.paraphraser.rewrites(sources)
    for source, rewrites in zip(sources, found, strict=True):
        assert rewrites
        assert all(all(source.free[r.first : max(r.last, r.first + 1)]) for r in rewrites)


@pytest.fixture(scope="module")
def rooms(judge):
    # Later tests sign this mail many times, and the paraphraser's answer takes half a minute.
    paraphraser, answers = judge.rewriter.paraphraser, {}
    ask = paraphraser.rewrites

    def rewrites(sources):
        if new := [source for source in sources if repr(source) not in answers]:
            answers.update(zip(map(repr, new), ask(new), strict=True))
        return [answers[repr(source)] for source in sources]

    paraphraser.rewrites = rewrites
    return [
        capacity(MAIL, paraphrase=p, keep="attached report", judge=judge) for p in (False, True)
    ]


def test_rewrites_add_room_and_leave_kept_phrases(rooms):
    plain, wider = rooms
    assert wider.bits > plain.bits + 1
    assert {edit.kind for edit in set(wider.edits) - set(plain.edits)} == {KIND}
    assert all("attached report" in apply(MAIL, [edit]) for edit in wider.edits)


def test_a_text_that_the_lexicon_can_sign_gets_no_rewrites(sam, dana, judge):
    stages = set()
    Draft(
        LONG, sam, to=dana.public, paraphrase=True, judge=judge,
        progress=lambda stage, share: stages.add(stage),
    ).propose()  # fmt: skip
    assert "judging" in stages and "rewriting" not in stages


def test_rewrites_sign_and_can_be_rejected(sam, dana, judge, rooms, monkeypatch):
    # A level that the lexicon alone is far from reaching in so short a text.
    level = 2 * round(rooms[1].bits / 2)
    monkeypatch.setattr("identitylm.schemes.addressed.check_level", lambda level: None)
    monkeypatch.setattr("identitylm.signing.draft._least_level", lambda to: 0)
    drafts = (
        Draft(
            MAIL,
            sam,
            to=dana.public,
            pad="none",
            level=level,
            context=str(n),
            keep="attached report",
            paraphrase=True,
            judge=judge,
        )
        for n in range(20)
    )
    for number, draft in enumerate(drafts):
        try:
            rewrites = [edit for edit in draft.propose().edits if edit.kind == KIND]
        except NoRoomError:
            continue
        if rewrites:
            verdict = verify(
                draft.release().text, dana, signer=sam.public, level=level, context=str(number)
            )
            assert verdict.status is Status.SIGNED
            draft.reject(rewrites)
            with suppress(NoRoomError):
                assert set(draft.propose().edits).isdisjoint(rewrites)
            return
    pytest.fail("no rewrite was used")


def test_a_rewrite_that_the_entailment_model_cannot_read_whole_does_not_pass(judge):
    marked = "The people ran into several [problems|difficulties] with the schedule of {} again."
    assert passes(judge, marked.format("work"))
    assert not passes(judge, marked.format("q7" * 200))


def test_a_sentence_with_a_blob_is_not_rewritten(judge):
    text = f"The people ran into several problems with the file {'q7' * 3000} again."
    assert capacity(text, paraphrase=True, judge=judge) == capacity(text, judge=judge)


def test_without_the_paraphraser_signing_goes_on(sam, dana, judge, monkeypatch):
    monkeypatch.setenv("IDENTITYLM_PARAPHRASER", "nowhere")
    fresh = object.__new__(Judge)
    vars(fresh).update({name: value for name, value in vars(judge).items() if name != "rewriter"})
    draft = Draft(MAIL, sam, to=dana.public, paraphrase=True, judge=fresh)
    assert draft.propose().added
    assert "No rewrites were tried" in draft.notes[0] and "PARAPHRASER" in draft.notes[0]
    with pytest.raises(ModelError, match="nowhere"):
        while True:
            draft.reject(draft.propose().changes)
    with pytest.raises(ModelError, match="nowhere"):
        capacity(MAIL, paraphrase=True, judge=fresh)


def test_the_command_line_counts_rewrites(cli, judge):
    text, kept = "It is crucial that we read the attached report.", "attached report"
    plain, wider = (capacity(text, paraphrase=p, keep=kept, judge=judge) for p in (False, True))
    result = cli("capacity", "--paraphrase", "--keep", kept, "--json", stdin=text)
    assert json.loads(result.out)["bits"] == pytest.approx(wider.bits, abs=0.1) != plain.bits


@pytest.mark.parametrize(("pad", "tried"), [("auto", False), ("none", True)])
def test_rewrites_are_not_tried_where_the_code_is_certain(sam, dana, judge, pad, tried):
    stages, text = set(), "The people ran into several problems with the schedule again."
    options = {"pad": pad, "paraphrase": True, "judge": judge}
    with suppress(NoRoomError):
        sign(text, sam, to=dana.public, progress=lambda stage, _: stages.add(stage), **options)
    assert ("rewriting" in stages) == tried
