"""What a message carries besides its text."""

from dataclasses import dataclass
from functools import cached_property

from identitylm.text.standard import normal_form


@dataclass(frozen=True)
class Attachment:
    name: str
    sha256: str
    """In hexadecimal."""
    exact: bool = True
    """If not, a mail program may save other bytes than were hashed."""

    @cached_property
    def folded_name(self) -> str:
        return normal_form(self.name).casefold()


@dataclass(frozen=True)
class Sender:
    """What the headers claim. None of it is proved."""

    address: str = ""
    name: str = ""
    reply_to: tuple[str, ...] = ()
