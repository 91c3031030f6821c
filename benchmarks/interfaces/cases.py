"""What is timed, and on which texts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pydoc_data.topics import topics
from typing import Literal

from benchmarks.mailboxes import as_html, as_mail
from benchmarks.setting import Setting
from benchmarks.speeches import held_out
from identitylm import Status
from identitylm.signing.job import Pad

PROMPT, MESSAGE = "The town", 42
"""What a watermark continues, and its 32 bits."""


@dataclass(frozen=True)
class Case:
    """A text to sign, and then to check."""

    how: str
    text: str = ""
    to: Literal["reader", "directory", "public"] = "reader"
    pad: Pad = "code"
    bits: int | None = None
    paraphrase: bool = False
    suite: str = "bls"
    form: Literal["text", "html", "eml"] = "text"
    signs: bool = True
    checks: bool = True
    slow: bool = False
    """It is signed on the command line alone."""

    @property
    def signing(self) -> tuple[str, str]:
        return f"sign {self.how}", size(self.text)

    @property
    def checking(self) -> tuple[str, str]:
        return f"verify, {'signed ' * self.signs}{self.how}", size(self.text)

    @property
    def draft(self) -> bytes:
        if self.form == "eml":
            return as_mail(self.text, rich=True)
        return (as_html(self.text) if self.form == "html" else self.text).encode()

    @property
    def status(self) -> Status:
        if not self.signs:
            return Status.UNSIGNED
        return Status.EQUIVALENT if (self.to, self.pad) == ("public", "none") else Status.SIGNED


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    by_wording: list[Case]
    """The cases that `bls` signs by wording: a usual size, and ten times that."""
    capacity: list[str]
    classic: list[str]
    tokens: list[int]
    """The lengths of watermarked texts."""
    unmarked: str
    repeats: int


def size(text: str) -> str:
    return f"{len(text.split()):,} words"


def prose(words: int, start: float = 0) -> str:
    """Return whole sentences of Python's reference, from a share of the way through it."""
    blocks = (block for topic in topics.values() for block in topic.split("\n\n"))
    lines = dict.fromkeys(" ".join(block.split()) for block in blocks if block[:1].isupper())
    paragraphs = [line for line in lines if re.fullmatch(r"[^*|=<>{}\[\]]{150,}\.", line)]
    first = int(start * len(paragraphs))
    text = "\n\n".join(paragraphs[first:] + paragraphs[:first])
    ends = (stop.end() for stop in re.finditer(r"\.(?=\s)", text))
    return text[: next((end for end in ends if len(text[:end].split()) >= words), None)]


def plan(setting: Setting) -> Plan:
    def texts(*sizes: int, start: float = 0) -> list[str]:
        return [prose(words, start) for words in setting.size(sizes, (70,))]

    speeches = "\n".join(reversed(held_out(setting).values())).split(" ")
    longest = "\n\n".join(setting.speeches())[: setting.size(960_000, 5_000)]

    def spoken(suite: str, words: int, *, slow: bool) -> Case:
        text = " ".join(speeches[: setting.size(words, words // 100)])
        case = Case(f"in public, by wording, `{suite}`", text, "public", suite=suite, slow=slow)
        return setting.size(replace(case, pad="none"), case)

    usual = texts(100, 10_000)
    # A shorter text would get the code at once.
    rewritten = texts(200, 10_000)
    by_wording = [spoken("bls", 5_000, slow=False), spoken("bls", 50_000, slow=True)]
    cases = [
        *_on(usual, Case("with the model", pad="auto", checks=False)),
        *_on(usual, Case("with `--bits 48`", pad="auto", bits=48, checks=False)),
        *_on(rewritten, Case("with `--paraphrase`", pad="auto", paraphrase=True, checks=False)),
        *_on([*usual, longest], Case("with the code")),
        *_on([*usual, longest], Case("unsigned", signs=False)),
        *_on(usual, Case("as HTML", form="html")),
        *_on(usual, Case("as .eml", form="eml")),
        *_on(usual, Case("through a directory", to="directory")),
        *_on(usual, Case("through a directory, as .eml", to="directory", form="eml")),
        *_on(usual, Case("unsigned, through a directory", to="directory", signs=False)),
        *_on(usual, Case("in public, with the code", to="public")),
        *by_wording,
        spoken("rsa3", 25_000, slow=True),
    ]
    # The window remembers what the model has read, so its meter gets other parts of the text.
    capacity = texts(100, start=0.7) + texts(1_000, start=0.8)[: setting.size(1, 0)]
    tokens, repeats = setting.size(([100, 1_000], 3), ([10], 1))
    return Plan(cases, by_wording, capacity, texts(100, 1_000), tokens, longest, repeats)


def _on(texts: list[str], case: Case) -> Iterator[Case]:
    return (replace(case, text=text) for text in texts)
