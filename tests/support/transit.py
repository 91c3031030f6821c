"""What mail programs do to a message, written for the tests."""

import html
import textwrap
from email import policy
from email.message import EmailMessage

from identitylm import Message

BODY = """\
Hi Dana,

Please pay $4,250 for the café's "spring" order... Our bank details have not changed.
The invoice is at https://example.org/inv?id=17&v=2 and questions go to ann@example.org please.

Regards,
Sam"""
URL = "https://example.org/inv?id=17&v=2"


def divs(text):
    return "".join(f"<div>{html.escape(line) or '<br>'}</div>" for line in text.split("\n"))


def word(text):
    style = (
        "p.MsoNormal{margin:0cm;font-size:11.0pt} @font-face{font-family:Calibri} "
        "v\\:*,div{behavior:url(#default#VML)}"
    )
    lines = "\n".join(
        f"<p class=MsoNormal><span style='color:#1F497D;mso-fareast-language:EN-US'>"
        f"{html.escape(line) or '&nbsp;'}<o:p></o:p></span></p>"
        for line in text.split("\n")
    )
    settings = "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->"
    return (
        f"<html><head><style><!-- {style} --></style>{settings}</head><body>{lines}</body></html>"
    )


def wrapped(text, width=72, join="\n"):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return "\n".join(join.join(textwrap.wrap(line, width, **options)) for line in text.split("\n"))


def quoted(text):
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def mail(plain=None, rich=None, *, files=(), sender="Sam <sam@example.org>", **options):
    message = EmailMessage(policy.SMTP)
    message["From"], message["To"], message["Subject"] = sender, "dana@example.org", "Order"
    if plain is None:
        message.set_content(rich, subtype="html", **options)
    else:
        message.set_content(plain, **options)
        if rich is not None:
            message.add_alternative(rich, subtype="html", **options)
    for name, content in files:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def eml(*arguments, **options):
    return Message.from_eml(mail(*arguments, **options).as_bytes())
