"""Mutated input may be refused, but must not crash a parser or keep it busy."""

import random
import time
from contextlib import suppress

import pytest

from identitylm import IdentityLMError, Message
from identitylm.keys import armor
from identitylm.keys.bundle import PublicKey
from identitylm.mail import covers, links, quoting, sources
from identitylm.text import classes
from identitylm.text.framing import frame, unframe
from identitylm.verifying.steps import forecast
from identitylm.verifying.tries import tries
from tests.support.transit import BODY, URL, divs, mail, quoted, word

SCRAPS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'()*,-.:;<=>?@[\\]^_`{}~%&#/$\x80\xff"),
    *(each.encode() for each in "\u2028\ufeff\u00ad\u202e\u0301\u0130\u00b2\u0663\U0001f600"),
    *b"=?utf-8?b?/w==?= =?utf-16?q?=00=D8?= =?unicode_escape?q?\\ud800?= *0*= ''%ff 1e999".split(),
    *b"<table> <svg> <ol> <li> <style> </style> <!--[if <![endif]> &#0; &#xd800; nan -0".split(),
    *b"message/rfc822 message/delivery-status multipart/digest multipart/related".split(),
    b"\r\n\r\n",
    b"\n> ",
    b"9" * 400,
    b"\r\nContent-Type: message/rfc822\r\n",
    b"\r\nContent-Transfer-Encoding: base64\r\n",
]
LINKS = (
    f"{URL}<https://a.safelinks.protection.outlook.com/?url=https%3A%2F%2Fa.org&data=0> "
    "https://urldefense.com/v3/__https://a.org/*x**B__;Pz8_Pw!!Ab$ 555 <tel:555> "
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__a.org&d=D"
)
TEXT = (
    f'{BODY}\n{LINKS}\nCovered file: "a.pdf" SHA-256:{" 0123abcd" * 8}\n\n'
    f"On 4 May 2026, at 09:15, Dana <dana@example.org> wrote:\n{quoted(BODY)}\n"
    "-----Original Message-----\nFrom: Dana\nSent: Monday\nSubject: Order\n\nHow much?"
)
HTML = word(BODY) + (
    "<style>@media print{a:hover>b[c],.d{font:bold 9pt/1.2 a;color:rgb(1,2,3)}}</style>"
    "<ol start=3><li value=2 style='margin:1em 2%;width:50%;border-radius:2px;opacity:1;"
    "line-height:2;letter-spacing:0;background:hsl(9,9%,90%)'><font size=+1 color=red>a</font>"
    f"</ol><table cellpadding=2><td width=9><a href={URL}>b</a><img alt=c><button>d</table>"
)


def mutated(draw, data):
    for _ in range(draw.choice([1, 2, 4, 8])):
        at, source = draw.randrange(len(data) + 1), draw.randrange(len(data) + 1)
        new = draw.choice([b"", draw.choice(SCRAPS), data[source : source + draw.randrange(60)]])
        new *= draw.choices([1, 3, 500], [30, 5, 1])[0]
        data = data[:at] + new + data[at + draw.choice([0, 0, 1, 9]) :]
    return data


def read_message(message):
    texts = (each.text for each in tries(message))
    whole = (text for text in texts if "Dana" in text[:9] and text.rstrip().endswith("Sam"))
    forecast(message, next(whole, ""))


def read_text(data):
    text = Message.from_text(data.decode(errors="replace")).text
    quoting.own_span(text)
    links.without_wrappers(links.without_twins(text))
    covers.read(text)
    for sentence in classes.standard().sentences(text):
        assert sentence.canonical() and len(list(classes.spans(sentence))) == len(sentence.slots)
    read_message(Message.from_text(text))


def read_frames(data):
    with suppress(ValueError):
        fields = unframe(data)
        assert frame(*fields) == data


def targets(key):
    letter = mail(BODY, divs(BODY), files=[("é.pdf", b"%PDF")], cte="quoted-printable")
    letter.add_attachment(mail("Hi", params={"format": "flowed"}))
    for number, part in enumerate(letter.walk()):
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"part{number}")
    armored = key.to_text()
    kind = armored.split("-----")[1].removeprefix("BEGIN IDENTITYLM ").lower()
    return {
        "mail": (letter.as_bytes(), lambda data: read_message(sources.read(data, "eml"))),
        "html": (HTML.encode(), lambda data: read_message(sources.read(data, "html"))),
        "text": (TEXT.encode(), read_text),
        "armor": (armored.encode(), lambda data: PublicKey.from_text(data.decode("latin-1"))),
        "key": (
            frame(*armor.decode(kind, armored)),
            lambda data: PublicKey.from_text(armor.encode(kind, data)),
        ),
        "frames": (frame(b"", b"ab", b"c" * 300), read_frames),
    }


@pytest.mark.parametrize(
    "source", ["<!--" + "<style" * 100_000, f"<p style='a:{'(]' * 3000}'>"], ids=len
)
def test_tags_and_brackets_that_never_close_are_refused(source):
    with pytest.raises(IdentityLMError, match="malformed"):
        Message.from_html(source)


@pytest.mark.parametrize("name", ["mail", "html", "text", "armor", "key", "frames"])
def test_mutated_input_is_read_or_refused_quickly(dana, name):
    sample, read = targets(dana.public)[name]
    read(sample)
    draw = random.Random(name)
    for _ in range(150):
        data, started = mutated(draw, sample), time.process_time()
        with suppress(IdentityLMError):
            read(data)
        assert time.process_time() - started < 2, data
