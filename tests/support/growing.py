"""Messages that grow by repeating a few fragments, and all that reads them."""

import html

from identitylm import explain, sign, verify
from identitylm.mail import sources
from identitylm.signing.mail.outgoing import Outgoing
from identitylm.signing.wording import courtesy, filters
from identitylm.signing.wording.sources.lexicon import english
from identitylm.text import classes
from identitylm.text.edits import Edit
from identitylm.text.offsets import Offsets
from identitylm.verifying.steps import forecast


def _each(fragments, separator):
    return fragments.split(separator)


# In a fragment, this becomes the number of the repeat.
COUNTER = "§"
_SAFE_LINK = "https://a.safelinks.protection.outlook.com/?url=https%3A%2F%2Fa.org"
_TEXT = [
    *" \t\n\r>-_*.,:!?'\"`~()[]{}<@/\\=a1A§é\xa0\u200b\u0301\u0316\u0f73あ。«“",
    *_each(
        "\n\n|\n> |From: a@b.org\n|Subject: a\n|To: a\n|Date: 1\n|MEMO\n|On 1 | wrote:|Am |"
        " schrieb |2020/1/1 |10:00 |-----|Original Message|could you please |I think that |"
        "we do not |It is very big. |However, |Dr. |Regards,\n|Hi Dana,\n|https://a.org|"
        '<https://a.org>|<mailto:|https://urldefense.com/v3/__|__;|!$|Covered file: "|'
        "Signature code: |7K2QD / ",
        "|",
    ),
    _SAFE_LINK,
    f'\nCovered file: "§" SHA-256:{" 0123abcd" * 8}',
]
_HTML = [
    *" \n\"'<>/=a§&\xa0",
    *_each(
        "<div> </div> <p> </p> <b> </b> <span> </span> <li> <dd> <ol> <br> <hr> <pre> <table> <tr> "
        "<td> </td> </table> <thead> <svg> </svg> <math> <select> <option> <template> <form> "
        "</form> <frameset> <blockquote> <style> </style> <script> <title> <q> <sup> "
        "<a <a§> </a§> <!-- --> <! <? <![CDATA[ <![endif]> <![if]> &nbsp; &amp a§= "
        "<img> <input> <button> word",
        " ",
    ),
    *_each(
        '<b id=§>|<body a§>|<p a§>|</x a=b>|<a href=§>|<a href="| a="b"|<i title="</i>">|'
        "<!--[if a]>|<!--[if !supportLists]-->|<![endif]-->|<p hidden>|<p style=height:1px>|"
        "<i style=top:§px>|<font color=#§>|<p class=a>|<b>&nbsp;</b>|<p dir=rtl>",
        "|",
    ),
]
_CSS = [
    *" \n;:,{}()[]\"'\\*>+~.#@!-0a§",
    *_each(
        "/* */ p .a a§ p{ a{} a:b{} color:red; color:#§; margin:§px; margin-left:1px; font-§:a; "
        "font: background: border: width: url( rgb( 1px !important @media :hover :not( top:0; "
        "*{top:§} p{color:red} var(--darkcolor solid",
        " ",
    ),
]
_FIELD = [
    *" \t,;:.<>()[]\"'\\@=*%a§é",
    *_each("\n |=?utf-8?q?a?=|=?|?=|?q?|a@b.org|; a=b|; a*§=b|; name*§*=%41|; charset|''", "|"),
]
_MIME = [
    *"\n =-a§\t",
    *_each(
        "--b\n|--b--\n|\n--b\n\n|A: b\n| a\n|From: a@b.org\n|From a\n|=41|=\n|QQ==\n|begin 1 a\n|"
        "Content-Type: text/html\n\n<p>a|Content-Type: message/rfc822\n\n|"
        "Content-Type: message/delivery-status\n\n|"
        "Content-Type: multipart/mixed; boundary=§\n\n--§\n|"
        "Content-Type: a/b; name=§\n|Content-Transfer-Encoding: base64\n|"
        "Content-Transfer-Encoding: quoted-printable\n|Subject: ",
        "|",
    ),
]
_FROM = "From: sam@example.org\n"
_ALTERNATIVE = (
    f"{_FROM}Content-Type: multipart/alternative; boundary=b\n\n--b\n\nPay {{0}} now.\n"
    "--b\nContent-Type: text/html\n\n<p>Pay {1} now.\n--b--\n"
)
_ELEMENTS = "<div><p class=a>Pay now.</div>"
# Each has its form, its fragments, and a frame for two stretches of them.
KINDS = {
    "text": ("text", _TEXT, "Could you pay {0}{1} now?"),
    "lines": ("text", _TEXT, "Pay now.\n\n{0}{1}:\n"),
    "html": ("html", _HTML, "<p>Pay {0}{1} now."),
    "words in html": ("html", [*map(html.escape, _TEXT), "<br>", "<i></i>"], "<p>Pay {0}{1} now."),
    "sheet": ("html", _CSS, "<style>{0}{1}</style>" + _ELEMENTS),
    "rule": ("html", _CSS, "<style>p{{{0}{1}}}</style>" + _ELEMENTS),
    "sheet and html": ("html", [*_CSS, *_HTML], "<style>{0}</style><p>Pay {1} now."),
    "inline style": ("html", _CSS, '<p style="{0}{1}">Pay now.'),
    "twins": ("eml", ["*", "_", "|", "[a]", "- ", "<§>", *_HTML], _ALTERNATIVE),
    "from": ("eml", _FIELD, "From: {0}{1}\n\nPay now."),
    "type": ("eml", _FIELD, _FROM + "Content-Type: text/plain; {0}{1}\n\nPay now."),
    "file name": ("eml", _FIELD, _FROM + 'Content-Type: a/b; name="{0}{1}"\n\nPay now.'),
    "subject": ("eml", _FIELD, _FROM + "Subject: {0}\nTo: {1}\n\nPay now."),
    "attached": (
        "eml",
        _FIELD,
        _FROM + "Content-Type: message/rfc822\n\nSubject: {0}{1}\n\nPay now.",
    ),
    "flowed": ("eml", _TEXT, _FROM + "Content-Type: text/plain; format=flowed\n\nPay {0}{1} now."),
    "parts": ("eml", _MIME, _FROM + "Content-Type: multipart/mixed; boundary=b\n\n--b\n{0}{1}"),
}


def repeated(piece, times):
    if COUNTER not in piece:
        return piece * times
    return "".join(piece.replace(COUNTER, str(number)) for number in range(times))


def recipe(kind, draw):
    """Return what comes before each of the two stretches, and the piece that it repeats."""
    fragments = KINDS[kind][1]
    counts = [draw.choice(each) for each in ((0, 0, 1, 2), (1, 1, 2, 3), (0, 0, 1), (0, 1, 1, 2))]
    return tuple("".join(draw.choices(fragments, k=count)) for count in counts)


def grown(kind, recipe, size):
    """Return a file of about `size` characters."""
    head, first, middle, second = recipe
    times = max(size // len(first + second), 1)
    stretches = head + repeated(first, times), middle + repeated(second, times)
    return KINDS[kind][2].format(*stretches).encode()


class Readers:
    def __init__(self, writer, reader):
        self._writer, self._reader = writer, reader

    def check(self, form, data):
        sources.apparent_format(data)
        message = sources.read(data, form)
        explain(verify(message, self._reader, signer=self._writer.key.public))
        # Much is looked at only once a signature has matched.
        forecast(message, message.text)

    def sign(self, form, data):
        sign(sources.read(data, form), self._writer, to=self._reader.key.public, pad="code")

    def write(self, form, data):
        """Signing without the search for a code, whose time would hide the rest."""
        draft = Outgoing(sources.read(data, form))
        list(draft.warnings())
        end = len(draft.text.rstrip())
        written = draft.write([Edit(end, end, "", "\n\nSignature code: 7K2QD / M9XA4", "code")])
        forecast(written, written.text[draft.start :].rpartition("M9XA4")[0] + "M9XA4")

    def reword(self, form, data):
        """All that a signer does to find edits, short of asking a model."""
        document = Outgoing(sources.read(data, form)).document(["a a b"])
        list(filters.arcs(document, english(), document.sentences))
        next(courtesy.paddings(document), None)
        offsets = Offsets(document.text)
        for sentence in classes.standard().sentences(document.text):
            for _, end in classes.spans(sentence):
                offsets.raw(end)
