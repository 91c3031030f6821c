"""Each feature as a call, with the keys unlocked and the models loaded."""

from collections.abc import Callable
from functools import partial

from benchmarks.classic import SMALL_MODEL
from benchmarks.interfaces.cases import MESSAGE, PROMPT, Case, prose, size
from benchmarks.interfaces.stage import Stage, Timings
from benchmarks.parties import PASSPHRASE, WRITER
from benchmarks.tables import duration
from benchmarks.timing import fastest, seconds, timed
from benchmarks.watermark_runs import MODEL
from identitylm import Home, Public, Verdict, capacity, classic, sign, verify
from identitylm.directory import Directory
from identitylm.mail import sources
from identitylm.models import load_model
from identitylm.signing.draft import Audience
from identitylm.watermarks import Gumbel, Watermark, WatermarkKey


def timings(stage: Stage) -> Timings:
    keygen = partial(Home(stage.folder / "new by a call").create, WRITER, passphrase=PASSPHRASE)
    yield "keygen", "", duration(seconds(keygen))
    capacity(prose(20, start=0.5), paraphrase=True)  # This loads the models.
    for text in stage.plan.capacity:
        yield "capacity", size(text), _time(capacity, text)
    writers, readers = (Directory(stage.url, Home(stage.folder / n)) for n in ("writer", "reader"))
    for case in stage.plan.cases:
        if case.signs and not case.slow:
            yield *case.signing, _time(_sign, stage, case, case.draft, writers)
        if case.checks:
            checking = partial(_check, stage, case, stage.arrived(case), readers)
            assert checking().status is case.status, case.checking
            yield *case.checking, _time(checking)
    yield from _watermarks(stage)
    yield from _classic(stage)


def _time(job: Callable[..., object], *arguments: object) -> str:
    return duration(fastest(partial(job, *arguments)))


def _sign(stage: Stage, case: Case, draft: bytes, directory: Directory) -> None:
    audiences: dict[str, Audience] = {
        "reader": stage.reader.public,
        "directory": directory,
        "public": Public(case.suite),
    }
    message, to = sources.read(draft, case.form), audiences[case.to]
    signed = sign(
        message, stage.writer, to=to, pad=case.pad, level=case.bits, paraphrase=case.paraphrase
    )
    if case.to == "directory":
        directory.register(stage.writer, signed.message)


def _check(stage: Stage, case: Case, arrived: bytes, directory: Directory) -> Verdict:
    message = sources.read(arrived, case.form)
    if case.to == "directory":
        return directory.verify(message, signer=WRITER)
    return verify(message, stage.reader, signer=stage.writer.public)


def _watermarks(stage: Stage) -> Timings:
    mark, model = Watermark(WatermarkKey.generate(), MODEL, Gumbel(32)), load_model(MODEL)
    mark.generate(model, PROMPT, MESSAGE, 2)  # The first call builds the labels.
    for tokens in stage.plan.tokens:
        (text,), taken = timed(partial(mark.generate, model, PROMPT, MESSAGE, tokens))
        yield "watermark: generate", f"{tokens:,} tokens", duration(taken)
        yield "watermark: read", f"{tokens:,} tokens", _time(mark.read, text)
    unmarked = stage.plan.unmarked
    yield "watermark: read, unmarked", size(unmarked), _time(mark.read, unmarked)


def _classic(stage: Stage) -> Timings:
    # These import torch, which must wait until the window has been timed.
    from identitylm.classic import marking
    from identitylm.classic.paraphraser import Paraphraser

    key, reader = classic.SecretKey.generate(), classic.Reader(SMALL_MODEL)
    paraphraser = Paraphraser(reader)
    for text in stage.plan.classic:
        (marked,), taken = timed(partial(marking.sign, [text], key, paraphraser))
        yield "classic: sign", size(text), duration(taken)
        yield "classic: detect", size(text), _time(classic.detect, marked.text, key.public, reader)
