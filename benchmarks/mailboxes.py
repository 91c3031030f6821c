"""Time a mailbox of signed mail beside the standard library's parser, and large messages."""

import html
import mailbox
from collections import Counter
from email import message_from_bytes, policy
from email.message import EmailMessage
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.emails import read_results
from benchmarks.parties import parties
from benchmarks.timing import command, seconds
from identitylm import Identity, Message, Verifier, read_mailbox, verify

BANNER = "This mail comes from outside the organisation.\n\n"


def as_mail(text: str, *, rich: bool, attachment: int = 0) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = "Writer <writer@example.org>", "reader@example.org"
    message["Subject"] = "A mail"
    message.set_content(text)
    if rich:
        lines = (f"<div>{html.escape(line) or '<br>'}</div>" for line in text.split("\n"))
        message.add_alternative(f'<div dir="ltr">{"".join(lines)}</div>', subtype="html")
    if attachment:
        message.add_attachment(bytes(attachment), "application", "pdf", filename="a.pdf")
    return message.as_bytes()


def baseline(path: Path) -> None:
    box = mailbox.mbox(path)
    for key in box.iterkeys():
        for part in message_from_bytes(box.get_bytes(key), policy=policy.default).walk():
            if part.get_content_maintype() == "text":
                part.get_content()


def check_all(path: Path, reader: Identity, statuses: Counter[str]) -> None:
    verifier = Verifier(reader)
    statuses.update(str(verifier.verify(load()).status) for _, load in read_mailbox(path))


def check_one(data: bytes, reader: Identity) -> None:
    verify(Message.from_eml(data), reader)


@click.command(help=f"{__doc__} RESULTS is from `emails`.")
@click.argument("results", type=Path)
@click.option("--messages", default=10_000)
def main(results: Path, messages: int) -> None:
    texts = [row["signed"]["text"] for row in read_results(results)]
    _, reader = parties(results)
    for name, rich, banner in [
        ("plain", False, ""),
        ("plain and HTML", True, ""),
        ("plain and HTML, below a banner", True, BANNER),
    ]:
        with TemporaryDirectory() as folder:
            box = mailbox.mbox(path := Path(folder, "mail.mbox"))
            for data in islice(cycle(as_mail(banner + t, rich=rich) for t in texts), messages):
                box.add(data)
            box.close()
            statuses: Counter[str] = Counter()
            theirs = seconds(partial(baseline, path))
            ours = seconds(partial(check_all, path, reader, statuses))
            print(f"{name}: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}; {statuses}")
            print(f"  command line: {command(results / 'reader', 'verify', path, '--json')}")
    joined = "\n\n".join(texts[:20] * 200)
    for name, data in {
        "2.5 MB attached": as_mail(texts[0], rich=True, attachment=2_500_000),
        "25 MB attached": as_mail(texts[0], rich=True, attachment=25_000_000),
        "unsigned, 100,000 characters": as_mail(joined[:100_000], rich=True),
        "unsigned, 1,000,000 characters": as_mail(joined[:1_000_000], rich=True),
    }.items():
        print(f"{name}: {seconds(partial(check_one, data, reader)):.2f} s")


if __name__ == "__main__":
    main()
