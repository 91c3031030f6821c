"""Looking for a mark, and the odds of finding one by chance."""

from dataclasses import dataclass
from fractions import Fraction

from identitylm.classic import ball
from identitylm.classic.keys import PublicKey
from identitylm.classic.rule import Chain, allowance
from identitylm.classic.tokens import Reader
from identitylm.progress import Progress, quiet
from identitylm.text.limits import check_text


@dataclass(frozen=True)
class Detection:
    tokens: int
    """Those that carry signal."""
    size: int
    distance: int
    mistakes: tuple[int, ...]
    """Of each chunk after the free one, and of the tail, up to the first that does not match."""

    @property
    def chunks(self) -> int:
        """How many must match, the tail included."""
        return max(-(-self.tokens // self.size) - 1, 0)

    @property
    def long_enough(self) -> bool:
        return self.tokens >= 2 * self.size

    @property
    def found(self) -> bool:
        return self.long_enough and len(self.mistakes) == self.chunks

    @property
    def chance(self) -> Fraction:
        """The exact probability that an unmarked text of this length is taken for marked."""
        if not self.long_enough:
            return Fraction(0)
        whole, tail = divmod(self.tokens - self.size, self.size)
        chunk = Fraction(ball.volume(self.size, self.distance), 2**self.size)
        rest = Fraction(ball.volume(tail, allowance(tail, self.size, self.distance)), 2**tail)
        return chunk**whole * rest

    def __bool__(self) -> bool:
        raise TypeError("a detection is neither true nor false: use `.found`")


def detect(
    text: str,
    key: PublicKey,
    reader: Reader,
    distance: int | None = None,
    progress: Progress = quiet,
) -> Detection:
    """No chunk is forgiven, and a text with no whole chunk after the free one has no mark."""
    size, distance = key.size, ball.checked_distance(key.size, distance)
    check_text(text)
    values, chain = reader.read(text), Chain(key)
    chain.extend(values[:size])
    mistakes = []
    for start in range(size, len(values), size):
        progress("detecting", start / len(values))
        chunk, digest = values[start : start + size], chain.digest()
        bits = chain.extend(chunk)
        # Part of a signature cannot be raised to a power, but anyone can compute the whole.
        whole = len(chunk) == size
        signature = ball.search(key, digest, bits, distance) if whole else key.root(digest)
        if signature is None:
            break
        count = (bits ^ signature % 2 ** len(chunk)).bit_count()
        if count > allowance(len(chunk), size, distance):
            break
        mistakes.append(count)
    return Detection(len(values), size, distance, tuple(mistakes))
