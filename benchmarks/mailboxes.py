"""Time a mailbox of signed mail beside the standard library's parser, and large messages."""

import html
import mailbox
from email import message_from_bytes, policy
from email.message import EmailMessage
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import emails
from benchmarks.commands import command
from benchmarks.parties import READER, WRITER, parties
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, duration, memory
from benchmarks.timing import seconds
from identitylm import Identity, Message, Status, Verifier, read_mailbox, verify

BANNER = "This mail comes from outside the organisation.\n\n"


def as_html(text: str) -> str:
    lines = (f"<div>{html.escape(line) or '<br>'}</div>" for line in text.split("\n"))
    return f'<div dir="ltr">{"".join(lines)}</div>'


def as_mail(text: str, *, rich: bool, attachment: int = 0) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = f"Writer <{WRITER}>", READER
    message["Subject"] = "A mail"
    message.set_content(text)
    if rich:
        message.add_alternative(as_html(text), subtype="html")
    if attachment:
        message.add_attachment(bytes(attachment), "application", "pdf", filename="a.pdf")
    return message.as_bytes()


def baseline(path: Path) -> None:
    box = mailbox.mbox(path)
    for key in box.iterkeys():
        for part in message_from_bytes(box.get_bytes(key), policy=policy.default).walk():
            if part.get_content_maintype() == "text":
                part.get_content()


def check_all(path: Path, reader: Identity) -> None:
    verifier = Verifier(reader)
    statuses = {verifier.verify(load()).status for _, load in read_mailbox(path)}
    assert statuses <= {Status.SIGNED, Status.PARTIAL}, statuses


def check_one(data: bytes, reader: Identity) -> None:
    verify(Message.from_eml(data), reader)


def timings(setting: Setting) -> Tables:
    texts = [mail["text"] for mail in emails.signed_mails(setting)]
    folder, count = setting.folder(emails.FOLDER), setting.size(10_000, 20)
    _, reader = parties(folder)
    rows = []
    for name, rich, banner in [
        ("plain", False, ""),
        ("plain and HTML", True, ""),
        ("plain and HTML, below a banner", True, BANNER),
    ]:
        with TemporaryDirectory() as temporary:
            box = mailbox.mbox(path := Path(temporary, "mail.mbox"))
            for data in islice(cycle(as_mail(banner + t, rich=rich) for t in texts), count):
                box.add(data)
            box.close()
            theirs, ours = (
                seconds(partial(baseline, path)),
                seconds(partial(check_all, path, reader)),
            )
            whole = command(folder / "reader", "verify", path, "--json", exits=(0, 3))
        rows.append((name, whole, duration(ours), duration(theirs), f"{ours / theirs:.2f}"))
    header = (
        f"an mbox of {count:,} signed mails",
        "command",
        "API",
        "baseline",
        "ratio",
    )
    yield Table("mailboxes", header, rows)

    joined, scale = "\n\n".join(texts[:20] * 200), setting.size(100_000, 1_000)
    large = {
        f"with {memory(size)} attached": as_mail(texts[0], rich=True, attachment=size)
        for size in (25 * scale, 250 * scale)
    } | {
        f"unsigned, of {size:,} characters": as_mail(joined[:size], rich=True)
        for size in (scale, 10 * scale)
    }
    times = [(n, duration(seconds(partial(check_one, data, reader)))) for n, data in large.items()]
    yield Table("large-mails", ("one mail, plain and HTML", "API"), times)
