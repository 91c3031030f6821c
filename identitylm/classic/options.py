"""How hard the marker searches, and what it trades."""

from dataclasses import dataclass

from identitylm.errors import InputError

MAX_WIDTH = 1024
MAX_BIAS = 100


@dataclass(frozen=True)
class Options:
    distance: int | None = None
    """The most mistakes in a chunk. The default depends on K."""
    width: int = 16
    bias: float = 3.0
    """The cost of a chunk's first mistake, in nats. It rises towards twice that for the last."""

    def __post_init__(self) -> None:
        if not 1 <= self.width <= MAX_WIDTH:
            raise InputError(f"the width must be from 1 to {MAX_WIDTH:,}, and not {self.width}")
        if not 0 <= self.bias <= MAX_BIAS:
            raise InputError(f"the bias must be from 0 to {MAX_BIAS}, and not {self.bias}")


DEFAULTS = Options()
