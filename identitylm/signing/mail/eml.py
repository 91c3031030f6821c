"""Writing an .eml back with new text in its bodies, and all else as it was."""

import base64
import quopri
from email import policy
from email.generator import BytesGenerator
from email.message import Message as Part
from io import BytesIO

from identitylm.mail import mime

_LONGEST_LINE = 998


def with_bodies(data: bytes, texts: dict[int, str]) -> bytes:
    """`texts` has the new text for some of `mime.bodies`, by their numbers."""
    root = mime.parse(data)
    for number, part in enumerate(mime.bodies(root)):
        if number in texts:
            _set_text(part, texts[number])
    line_end = "\r\n" if data.partition(b"\n")[0].endswith(b"\r") else "\n"
    unchanged = policy.default.clone(refold_source="none", linesep=line_end)
    output = BytesIO()
    generator = BytesGenerator(output, mangle_from_=False, policy=unchanged)
    generator.flatten(root, unixfrom=root.get_unixfrom() is not None)  # type: ignore[arg-type]
    return output.getvalue()


def _set_text(part: Part, text: str) -> None:
    try:
        is_ascii = part.get_content_charset("us-ascii") == "us-ascii"
        data = text.encode("ascii") if is_ascii else mime.charset(part).codec_info.encode(text)[0]
    except UnicodeEncodeError:
        part.set_param("charset", "utf-8")
        data = text.encode()
    encoding = mime.transfer_encoding(part)
    too_long = any(len(line) > _LONGEST_LINE for line in data.splitlines())
    if encoding != "base64" and (too_long or (encoding == "7bit" and not data.isascii())):
        encoding = "quoted-printable"
        del part["content-transfer-encoding"]
        part["Content-Transfer-Encoding"] = encoding
    if encoding == "base64":
        data = base64.encodebytes(data)
    elif encoding == "quoted-printable":
        data = quopri.encodestring(data)
    part.set_payload(data.decode("ascii", "surrogateescape"))
