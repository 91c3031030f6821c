"""Each shortcut in checking gives the same answer as the plain way."""

import hashlib
import re

from hypothesis import given, settings, strategies as st

from identitylm import Public, sign
from identitylm.mail import links
from identitylm.schemes import public
from identitylm.schemes.addressed import Channel
from identitylm.schemes.overlapping import Overlapping
from identitylm.text import classes, standard
from identitylm.verifying import tries
from tests.support.mails import LONG


def mixes(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


class Transparent(Channel):
    def accepts(self, even, odd, level):
        return [even, odd]

    def is_valid(self, unit_digests, level):
        return list(self.halves(unit_digests))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3), st.integers(60, 200)), max_size=6))
@settings(max_examples=40)
def test_remembered_runs_add_up_to_the_same_halves(sam, dana, tries):
    channels = [Transparent.for_signing(sam.key, dana.public, context) for context in "ab"]
    digests, shared = [bytes([n % 64]) * 32 for n in range(200)], Overlapping()
    for number, start, end in tries:
        channel, some = channels[number], digests[start:end]
        assert shared.is_valid(channel, some, 32) == channel.is_valid(some, 32)


@given(st.lists(mixes(*re.findall(r"[^.]+\.", LONG)[:6], ' "', "Dr. ", "\n"), max_size=4))
@settings(max_examples=50)
def test_remembered_sentences_are_read_the_same(texts):
    read, known = classes.standard().sentences, {}
    assert [read(text, known) for text in texts] == [read(text) for text in texts]


@given(mixes(*standard.BREAKS, *" \t\xa0\u200b>>ab"))
@settings(max_examples=300)
def test_quoted_lines_are_those_that_start_with_the_sign(text):
    lines = map(standard.normal_form, re.split(f"[{standard.BREAKS}]", text))
    quoted = "\n".join(line for line in lines if line.startswith(">"))
    assert standard.quote_unit(text) == (quoted and hashlib.sha256(quoted.encode()).hexdigest())


@given(mixes("word " * 8 + "end", "\n> ", "\n", *">. \r"))
@settings(max_examples=300)
def test_wrapped_lines_are_rejoined_as_one_pattern_would(text):
    wrapped = r"(?m)^([^>\n].{38,}[^\s.:?!])[ \r]*\n(?=> )"
    assert tries._rejoined(text) == re.sub(wrapped, r"\1 ", text)


@given(mixes("a.org", "<https://a.org>", "b@a.org", "<mailto:b@a.org>", *' \n("<>x'))
@settings(max_examples=300)
def test_twins_are_dropped_as_one_pattern_would(text):
    twin = r"""(?<![^\s(\["'<])([^\s<>(\["']++)\s{0,4}<((?:https://|mailto:)[^\s<>]++)>"""
    plain = re.sub(twin, lambda m: m[1] if links.goes_where_it_says(m[1], m[2]) else m[0], text)
    assert links.without_twins(text) == plain


def test_a_public_code_is_found_before_any_blank(sam):
    signed = sign("We will not close.", sam, to=Public()).text.rstrip()
    for blank in standard.SPACES + standard.INVISIBLE:
        assert public.find_exact(signed + blank, [sam.key.public], "")
