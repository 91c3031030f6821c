"""Reading an .eml. Where mail programs could show it in different ways, it is refused."""

import hashlib
import quopri
import re
from collections.abc import Iterator
from email import errors, policy
from email.headerregistry import AddressHeader
from email.message import Message as Part
from email.parser import BytesFeedParser
from functools import lru_cache
from typing import cast

import webencodings

from identitylm.errors import InputError
from identitylm.mail import limits
from identitylm.mail.flowed import unflow
from identitylm.mail.html import render
from identitylm.mail.parts import Attachment, Sender
from identitylm.mail.view import View, join
from identitylm.text.limits import MAX_CHARACTERS

_ENCODINGS = ("7bit", "8bit", "binary", "quoted-printable", "base64")
_BROKEN = (
    errors.StartBoundaryNotFoundDefect,
    errors.NoBoundaryInMultipartDefect,
    errors.MissingHeaderBodySeparatorDefect,
    errors.FirstHeaderLineIsContinuationDefect,
    errors.InvalidBase64CharactersDefect,
    errors.InvalidBase64LengthDefect,
)
_SINGLE = ("content-type", "content-transfer-encoding", "content-disposition")
_LONGEST_FIELD = 4000
# RFC 2045 drops spaces at the end of a quoted-printable line, and the standard library does not.
_PADDING = re.compile(rb"(?<![ \t])[ \t]++(?=\r?\n)")


class _CountedPart(Part):
    """Lets the parser itself be stopped at a limit, before it has done the work."""

    depth = 0

    def attach(self, payload: "Part | str") -> None:
        assert isinstance(payload, _CountedPart)
        payload.depth = self.depth + 1
        limits.check(payload.depth, limits.MAX_MIME_DEPTH, "levels of MIME parts")
        super().attach(payload)

    def undecoded(self) -> bytes:
        return cast(str, self._payload).encode("ascii", "surrogateescape")  # type: ignore[attr-defined]

    def set_raw(self, name: str, value: str) -> None:
        limits.check(len(self) + 1, limits.MAX_HEADERS, "headers")
        if name.lower() in (*_SINGLE, "from", "reply-to"):
            limits.check(len(value), _LONGEST_FIELD, f"characters in the header {name}")
        super().set_raw(name, value)


def parse(data: bytes) -> Part:
    limits.check(len(data), limits.MAX_MESSAGE_BYTES, "bytes")
    made = 0

    def new_part(policy: policy.Policy | None = None) -> Part:
        nonlocal made
        limits.check(made := made + 1, limits.MAX_PARTS, "MIME parts")
        return _CountedPart()

    # The compat32 policy leaves headers as text, and is several times as fast as the default.
    parser = BytesFeedParser(new_part)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    parser.feed(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"))
    root = parser.close()
    if not root.keys():
        raise InputError(
            "this is not a mail file: it starts with no header", "for plain text, use --format text"
        )
    return root


def read(data: bytes) -> tuple[tuple[View, ...], tuple[Attachment, ...], Sender]:
    root = parse(data)
    attachments: list[Attachment] = []
    views = _views(root, attachments) or [View("")]
    for view in views:
        limits.check(len(view.text), MAX_CHARACTERS, "characters of text")
    return tuple(views), tuple(attachments), _sender(root)


def is_body(part: Part) -> bool:
    # An inline text with a file name is both shown and offered as a file; take it for the file.
    named = part.get_content_disposition() == "attachment" or part.get_filename()
    return part.get_content_type() in ("text/plain", "text/html") and not named


def children(part: Part) -> list[Part]:
    return cast(list[Part], part.get_payload())


def bodies(part: Part) -> Iterator[Part]:
    """Yield the parts that hold the message's own text."""
    if part.get_content_maintype() == "multipart":
        for child in children(part):
            yield from bodies(child)
    elif is_body(part):
        yield part


def decode(part: Part) -> str:
    if transfer_encoding(part) not in _ENCODINGS:
        raise limits.malformed(f"its text has the unknown encoding {transfer_encoding(part)!r}")
    data = _content(part)
    _check(part)
    text: str = webencodings.decode(data, charset(part))[0]
    return text


def charset(part: Part) -> webencodings.Encoding:
    """Labels mean what they mean to a browser: Latin-1 is Windows-1252, and there is no UTF-7."""
    label = part.get_content_charset() or "utf-8"
    if encoding := webencodings.lookup(label):
        return encoding
    raise limits.malformed(f"its text has the unknown character set {label!r}")


def transfer_encoding(part: Part) -> str:
    return str(part.get("content-transfer-encoding", "7bit")).strip().lower()


def _content(part: Part) -> bytes:
    # The standard library would pass over "base64 " with a space, and return it undecoded.
    if str(part.get("content-transfer-encoding", "")).lower() not in ("", *_ENCODINGS):
        part.replace_header("content-transfer-encoding", transfer_encoding(part))
    if transfer_encoding(part) == "quoted-printable":
        return quopri.decodestring(_PADDING.sub(b"", cast(_CountedPart, part).undecoded()))
    return cast(bytes, part.get_payload(decode=True))


def _views(part: Part, attachments: list[Attachment]) -> list[View]:
    """Return each way in which a part may be shown, the usual one first."""
    _check(part)
    if is_body(part):
        return [_view(part)]
    if part.get_content_maintype() != "multipart":
        content = children(part)[0].as_bytes() if part.is_multipart() else _content(part)
        attachments.append(Attachment(_name(part), hashlib.sha256(content).hexdigest()))
        return _forwarded(part)
    shown = [views for child in children(part) if (views := _views(child, attachments))]
    if part.get_content_subtype() == "alternative":
        views = [view for views in reversed(shown) for view in views]
    elif part.get_content_subtype() == "related" and len(shown) > 1:
        # Only one of these is the body, and programs disagree on which.
        views = [view for views in shown for view in views]
    else:
        count = max(map(len, shown), default=0)
        views = [join([own[min(n, len(own) - 1)] for own in shown]) for n in range(count)]
    limits.check(len(views), limits.MAX_ALTERNATIVES, "alternative bodies")
    return views


def _forwarded(part: Part) -> list[View]:
    """A mail that is forwarded as an attachment is shown as a quote."""
    if part.get_content_type() != "message/rfc822":
        return []
    try:
        inner = _views(children(part)[0], [])
    except InputError:
        return []
    return [View(re.sub("(?m)^", "> ", view.text)) for view in inner[:1]]


def _view(part: Part) -> View:
    text = decode(part)
    if part.get_content_subtype() == "html":
        return render(text).view
    limits.check(len(text), MAX_CHARACTERS, "characters of text")
    if str(part.get_param("format")).lower() == "flowed":
        text = unflow(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
    return View(text)


def _check(part: Part) -> None:
    for defect in part.defects:
        if isinstance(defect, _BROKEN):
            raise limits.malformed((defect.__doc__ or "").rstrip(".").lower())
    names = [name.lower() for name in part.keys()]  # noqa: SIM118 (not a dict)
    for name in _SINGLE:
        if names.count(name) > 1:
            raise limits.malformed(f"a part has two {name} headers")
    parameters = re.findall(r";\s*(boundary|charset)\b[^=]*=", str(part["content-type"]).lower())
    if len(set(parameters)) < len(parameters):
        raise limits.malformed("a part has two boundaries or character sets")


def _name(part: Part) -> str:
    name = part.get_filename() or f"({part.get_content_type()})"
    return _printable(str(policy.default.header_factory("subject", name)))


def _sender(root: Part) -> Sender:
    fields = [(name.lower(), value) for name, value in root.raw_items()]
    authors, reply_to = (
        [each for name, value in fields if name == wanted for each in _addresses(value)]
        for wanted in ("from", "reply-to")
    )
    address, name = authors[0] if len(authors) == 1 else ("", "")
    return Sender(address, name, tuple(address for address, _ in reply_to))


@lru_cache(maxsize=1024)
def _addresses(value: str) -> list[tuple[str, str]]:
    try:
        header = cast(AddressHeader, policy.default.header_fetch_parse("from", value))
    except Exception:  # The standard library's parser raises many kinds of error on junk.
        return [("", "")]
    return [(_printable(a.addr_spec), _printable(a.display_name)) for a in header.addresses]


def _printable(value: str) -> str:
    """Raw UTF-8 in a header arrives as escaped bytes."""
    return value.encode(errors="surrogateescape").decode(errors="replace")
