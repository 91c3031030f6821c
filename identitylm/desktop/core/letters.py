"""Reading a file as a message or a draft, and making a signed text into a mail."""

import hashlib
import mimetypes
import re
from email import policy, utils
from email.headerregistry import Address
from email.message import EmailMessage
from email.message import Message as Part
from pathlib import Path
from urllib.parse import quote

from identitylm import InputError, Message, PublicKey, files
from identitylm.desktop.core.problems import Problem, as_problem
from identitylm.desktop.core.store import Envelope, Letter
from identitylm.errors import StorageError
from identitylm.keys.contacts import MAX_KEY_BYTES
from identitylm.keys.names import parse_address
from identitylm.mail import covers, mime, sources
from identitylm.mail.limits import MAX_MESSAGE_BYTES
from identitylm.mail.parts import Attachment
from identitylm.text.display import one_line
from identitylm.text.limits import MAX_SIGNED_CHARACTERS, check_text

# Windows cuts a longer link short, and with it the signed text.
_LONGEST_LINK = 2_000
_OTHER_PROGRAMS = (".msg", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".pages")
_ONE_ADDRESS = re.compile(r'(?:"[^"]*"|[^,;"\n])+')


def read_message(path: Path) -> Message:
    if path.suffix.lower() in _OTHER_PROGRAMS or not path.is_file():
        raise Problem(
            f"“{one_line(path.name)}” is not a mail (.eml), a web page (.html) or a text (.txt).",
            "Open it in its own program, copy the text, and paste it here.",
        )
    form = "text" if path.suffix.lower() == ".txt" else sources.file_format(path)
    return sources.read(files.read(path, MAX_MESSAGE_BYTES), form or "text")


def read_key(path: Path) -> PublicKey:
    return PublicKey.from_text(files.decode(files.read(path, MAX_KEY_BYTES)))


def read_draft(path: Path, attachment_folder: Path) -> Letter:
    message = read_message(path)
    check_text(message.text, MAX_SIGNED_CHARACTERS)
    if isinstance(message.source, str):
        return Letter(message.source.removeprefix("\ufeff"), message.form == "html")
    root = mime.parse(message.source)
    rich = [part for part in mime.bodies(root) if part.get_content_subtype() == "html"]
    plain = [part for part in mime.bodies(root) if part not in rich and mime.decode(part).strip()]
    if rich and plain and len(message.views) == 1:
        raise Problem(
            "This draft’s text is in several parts, and some of it would be lost.",
            "Open it in your mail program, copy the text, and paste it here.",
        )
    body = "".join(map(mime.decode, rich)) or message.text
    names = ("to", "cc", "bcc", "subject", "in-reply-to")
    envelope = Envelope(*(_header(root, name) for name in names))
    saved = [str(file) for file in _save_attachments(root, attachment_folder)]
    return Letter(body, bool(rich), attachments=saved, envelope=envelope)


def _header(root: Part, name: str) -> str:
    raw = ", ".join(value for key, value in root.raw_items() if key.lower() == name)
    text = raw.encode(errors="surrogateescape").decode(errors="replace")
    kind = name if name in ("to", "cc", "bcc") else "subject"
    return one_line(str(policy.default.header_fetch_parse(kind, text)))


def _save_attachments(part: Part, folder: Path) -> list[Path]:
    if part.get_content_maintype() == "multipart":
        return [file for child in mime.children(part) for file in _save_attachments(child, folder)]
    if mime.is_body(part):
        return []
    data = (
        mime.children(part)[0].as_bytes() if part.is_multipart() else part.get_payload(decode=True)
    )
    assert isinstance(data, bytes)
    given = str(policy.default.header_factory("subject", part.get_filename() or ""))
    name = re.sub(r'[\\/:*?"<>|]', "_", one_line(given)).strip(". ")[-120:]
    name = name or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
    path = folder / hashlib.sha256(data).hexdigest()[:16] / name
    files.replace(path, data)
    return [path]


def addresses(typed: str) -> list[str]:
    """Read a list as people type it, with commas or semicolons, and with or without names."""
    try:
        if typed.count('"') % 2:
            raise InputError(f"a quotation mark is not closed in {typed!r}")
        found = [parse_address(each) for each in _ONE_ADDRESS.findall(typed) if each.strip()]
        if encoded := [address for address in found if "=?" in address]:
            raise InputError(f"{encoded[0]!r} is not an email address")
        return found
    except InputError as error:
        raise InputError(
            str(error), "write each as name@example.org, with commas between"
        ) from None


def compose(
    signed: Message, sender: PublicKey, envelope: Envelope, attachments: list[str]
) -> EmailMessage:
    mail = EmailMessage(policy.SMTP)
    # A name or subject that looks like an encoded word would be decoded into the header.
    mail["From"] = Address(sender.name.replace("=?", "= ?"), addr_spec=sender.address)
    for name, typed in (("To", envelope.to), ("Cc", envelope.cc), ("Bcc", envelope.bcc)):
        if found := addresses(typed):
            mail[name] = [Address(addr_spec=address) for address in found]
    mail["Subject"] = one_line(envelope.subject).replace("=?", "= ?")
    mail["Date"] = utils.formatdate(localtime=True)
    mail["Message-ID"] = utils.make_msgid(domain=sender.address.rpartition("@")[2])
    if re.fullmatch(r"<[\w.+$%=/-]+@[\w.-]+>", envelope.in_reply_to, re.ASCII):
        mail["In-Reply-To"] = mail["References"] = envelope.in_reply_to
    # No server on the way has a reason to recode or wrap quoted-printable text.
    mail.set_content(signed.text, cte="quoted-printable")
    if signed.form == "html":
        mail.add_alternative(str(signed.source), subtype="html", cte="quoted-printable")
    covered = covers.read(signed.text)
    for path in map(Path, attachments):
        data = _as_signed(path, covered)
        kind, packed = mimetypes.guess_type(path.name)
        # Mail programs rewrite text and mail that is attached as such, which changes its digest.
        if not kind or packed or kind.startswith(("text/", "message/", "multipart/")):
            kind = "application/octet-stream"
        mail.add_attachment(data, *kind.split("/"), filename=path.name)
    return mail


def _as_signed(path: Path, covered: list[Attachment]) -> bytes:
    name = one_line(path.name)
    hint = "Put the signed version back, or go back to the draft and sign it again."
    if "=?" in name:  # It would be decoded into the header.
        raise Problem(f"A mail cannot have a file called “{name}”.", "Rename it, and sign again.")
    try:
        data = files.read(path, MAX_MESSAGE_BYTES)
    except StorageError as error:
        raise Problem(str(as_problem(error)), hint) from error
    now = Attachment(path.name, hashlib.sha256(data).hexdigest())
    if not any(each.sha256 == now.sha256 and covers.same_name(each, now) for each in covered):
        raise Problem(f"“{name}” has changed since you signed, so its check would fail.", hint)
    return data


def as_unsent(mail: EmailMessage) -> bytes:
    """With this header, mail programs open the file as a message to send."""
    mail["X-Unsent"] = "1"
    return mail.as_bytes()


def mailto(signed: Message, envelope: Envelope) -> str | None:
    """Return a link that holds the whole mail, if one can."""
    fields = {
        "cc": ",".join(addresses(envelope.cc)),
        "bcc": ",".join(addresses(envelope.bcc)),
        "subject": one_line(envelope.subject),
        "body": re.sub(r"\r?\n", "\r\n", signed.text),
    }
    query = "&".join(f"{name}={quote(value, safe='')}" for name, value in fields.items() if value)
    link = f"mailto:{quote(','.join(addresses(envelope.to)), safe='@,')}?{query}"
    return link if signed.form == "text" and len(link) <= _LONGEST_LINK else None
