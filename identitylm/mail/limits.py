"""Limits on a message. Each is well above real mail, and passing one gets a quick refusal."""

from identitylm.errors import InputError

MAX_MESSAGE_BYTES = 64_000_000
MAX_HEADERS = 2_000
MAX_PARTS = 1_000
MAX_MIME_DEPTH = 20
MAX_ALTERNATIVES = 8
MAX_HTML_TAGS = 100_000
MAX_ATTRIBUTES = 200
MAX_HTML_DEPTH = 256
MAX_HTML_WORK = 4_000_000
"""Bounds the summed depth of all tags, and the style rules times the tags."""
MAX_STYLE_CHARACTERS = 1_000_000


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"the message is over the limit of {limit:,} {what}",
            "copy the text that you see in it, and use that",
        )


def malformed(cause: str) -> InputError:
    return InputError(
        f"the mail is malformed, so programs may show it differently: {cause}",
        "copy the text that you see in it, and use that",
    )
