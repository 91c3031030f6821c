"""Rewording texts until they carry a mark, with the secret key or without it."""

from collections.abc import Sequence
from dataclasses import dataclass

from identitylm.classic import ball
from identitylm.classic.detecting import Detection, detect
from identitylm.classic.guide import PartitionGuide
from identitylm.classic.keys import PublicKey, SecretKey
from identitylm.classic.options import DEFAULTS, Options
from identitylm.classic.paraphraser import Paraphraser
from identitylm.classic.passages import check_length
from identitylm.classic.rewriter import Rewriter
from identitylm.errors import Code, NoRoomError
from identitylm.progress import Progress, quiet

_ROWS = 512
"""Texts are searched together while their beams are no more than this."""
_KEEP = 2
"""One to spare, for the rare wording that the tokenizer reads back differently."""


@dataclass(frozen=True)
class Marked:
    text: str
    detection: Detection
    """What the detector made of it, read back from the text."""


def sign(
    texts: Sequence[str],
    key: SecretKey,
    paraphraser: Paraphraser,
    options: Options = DEFAULTS,
    progress: Progress = quiet,
) -> list[Marked]:
    public = key.public
    reader, distance = paraphraser.reader, ball.checked_distance(public.size, options.distance)
    for text in texts:
        check_length(text, public, reader)
    rewriters = [Rewriter(text, public, key.sign, reader, distance, options.bias) for text in texts]
    while batch := [each for each in rewriters if not each.done][: max(_ROWS // options.width, 1)]:
        progress("searching", sum(rewriter.share_done for rewriter in rewriters) / len(rewriters))
        _advance(batch, paraphraser, options.width)
    results = [
        Marked(text, detect(text, public, reader, distance))
        for text in map(Rewriter.text, rewriters)
    ]
    if not all(result.detection.found for result in results):
        raise _stuck()
    return results


def forge(
    texts: Sequence[str],
    key: PublicKey,
    paraphraser: Paraphraser,
    options: Options = DEFAULTS,
    progress: Progress = quiet,
) -> list[Marked]:
    """Return the very texts that `sign` returns, with the public key alone."""
    return sign(texts, key.forged(), paraphraser, options, progress)


def _advance(rewriters: list[Rewriter], paraphraser: Paraphraser, width: int) -> None:
    tasks = [rewriter.task() for rewriter in rewriters]
    guide = PartitionGuide(paraphraser, tasks)
    found = paraphraser.search.run(
        [paraphraser.prompt(task.source, task.written) for task in tasks],
        guide,
        guide.start,
        width=width,
        steps=max(max(task.spare, 0) + max(task.owed, 0) + 1 for task in tasks),
        keep=_KEEP,
    )
    for rewriter, hypotheses in zip(rewriters, found, strict=True):
        if not rewriter.accept([each.tokens for each in hypotheses], paraphraser.end):
            raise _stuck()


def _stuck() -> NoRoomError:
    return NoRoomError(
        "the model found no wording that carries the mark",
        "try a larger width or distance, or a model that knows the text's language",
        Code.NO_MARK,
        missing_bits=1,
    )
