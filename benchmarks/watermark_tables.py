"""The tables that `watermark_rates` makes of its counts."""

import math

from benchmarks.files import Row
from benchmarks.tables import Table, Tables, share

Readings = dict[tuple[str, int, str], Row]
"""By run, tokens and edit."""
_Z = 1.96
_AGAINST = [
    ("50 tokens", 50, "none"),
    ("100 tokens", 100, "none"),
    ("200 tokens", 200, "none"),
    ("200, 10% substituted", 200, "substituted 10%"),
    ("200, 20% substituted", 200, "substituted 20%"),
    ("200, 30% human text", 200, "mixed 30%"),
    ("100, among 500 human words", 100, "buried"),
]
# The scheme, its run, the tokens, the edit, and the published figure.
_PAPERS = [
    ("MPAC, 16 bits, bias 3", "mpac-16-strong", 200, "none", 60.5),
    ("BiMark, 16 bits", "bimark-16", 200, "none", 83.0),
    ("WeaveMark, 16 bits", "weavemark-16", 200, "none", 96.6),
    ("MPAC, 16 bits, bias 3", "mpac-16-strong", 100, "none", ""),
    ("BiMark, 16 bits", "bimark-16", 100, "none", ""),
    ("WeaveMark, 16 bits", "weavemark-16", 100, "none", ""),
    ("BiMark, 16 bits", "bimark-16", 50, "none", 4.8),
    ("WeaveMark, 16 bits", "weavemark-16", 50, "none", 76.0),
    ("BiMark, 16 bits", "bimark-16", 200, "substituted 10%", 30.7),
    ("WeaveMark, 16 bits", "weavemark-16", 200, "substituted 10%", 86.0),
    ("BiMark, 16 bits", "bimark-16", 200, "substituted 20%", 6.6),
    ("WeaveMark, 16 bits", "weavemark-16", 200, "substituted 20%", 44.2),
    ("BiMark, 32 bits", "bimark-32", 200, "none", 20.8),
    ("with spreading", "spread-32", 200, "none", 24.0),
    ("and shuffling", "shuffled-32", 200, "none", 55.9),
    ("and the code: WeaveMark", "weavemark-32", 200, "none", 89.8),
    ("and two presence layers", "weavemark-32-presence", 200, "none", 71.2),
    ("the same", "weavemark-32-presence", 100, "none", ""),
    ("WeaveMark, presence only, p ≤ 0.01", "presence-only", 50, "none", 96.9),
    ("MPAC, 16 bits, bit accuracy", "mpac-16", 250, "none", 95.1),
    ("MPAC, 32 bits, bit accuracy", "mpac-32", 250, "none", 87.1),
    ("MPAC, 16 bits, bit accuracy", "mpac-16", 250, "mixed 30%", 88.7),
]
_PERPLEXITY = {
    "no mark": "unmarked",
    "ours": "gumbel-32",
    "MPAC, bias 3": "mpac-16-strong",
    "BiMark": "bimark-32",
    "WeaveMark": "weavemark-32",
}


def tables(rows: list[Row]) -> Tables:
    sets = {row["run"]: row for row in rows if "loss" in row}
    read = {(row["run"], row["tokens"], row["edit"]): row for row in rows if "edit" in row}
    yield _against_weavemark(read)
    yield _more(read, sets["gumbel-one-prompt"])
    papers = [
        (scheme, tokens, edit, _as_published(read[run, tokens, edit]), published)
        for scheme, run, tokens, edit, published in _PAPERS
    ]
    yield Table("papers", ("scheme", "tokens", "edit", "here", "published"), papers)
    losses = (sets[run]["loss"] for run in _PERPLEXITY.values())
    cells = [f"{math.exp(mean):.2f} ± {_Z * error * math.exp(mean):.2f}" for mean, error in losses]
    yield Table("perplexity", ("", *_PERPLEXITY), [("perplexity", *cells)])


def _against_weavemark(read: Readings) -> Table:
    rows = []
    for what, tokens, edit in _AGAINST:
        pair = [read[run, tokens, edit] for run in ("gumbel-32", "weavemark-32")]
        cells = [_rate(row, count) for count in ("best", "given") for row in pair]
        rows.append((what, *cells))
    columns = [f"{who}, {how}" for how in ("best guess", "given") for who in ("ours", "WeaveMark")]
    return Table("against-weavemark", ("32 bits, exact match", *columns), rows)


def _more(read: Readings, one_prompt: Row) -> Table:
    def count(name: str, rows: list[Row]) -> int:
        return sum(row[name] for row in rows)

    def wrong(rows: list[Row]) -> str:
        return share(count("wrong", rows), count("wrong", rows) + count("given", rows))

    unmarked = [row for row in read.values() if row["run"] == "unmarked"]
    ours = [row for row in read.values() if row["run"].startswith("gumbel")]
    others = [row for row in read.values() if row not in unmarked + ours]
    overlap = _percent(*read["gumbel-32", 100, "buried"]["overlap"])
    readings = count("texts", unmarked)
    rows = [
        ("ours, among human words: intersection over union with the true stretch", overlap),
        ("ours, best guess at 16 bits from 25 tokens", _rate(read["gumbel-16", 25, "none"])),
        ("ours, best guess at 128 bits from 200 tokens", _rate(read["gumbel-128", 200, "none"])),
        ("ours: messages given that are wrong, over all sizes, lengths and edits", wrong(ours)),
        ("the same, for the other schemes", wrong(others)),
        (
            "ours: different texts of 50 tokens, from one prompt and one message",
            share(one_prompt["distinct"], one_prompt["texts"]),
        ),
        (
            "ours: the model's unmarked texts called marked",
            share(count("marked", unmarked), readings),
        ),
        ("of those, messages given", count("given", unmarked) + count("wrong", unmarked)),
    ]
    return Table("more-rates", ("what", "measured"), rows)


def _as_published(row: Row) -> str:
    """Each figure is of the kind that its paper reports."""
    if row["run"] in ("mpac-16", "mpac-32"):
        return _percent(*row["bit_accuracy"])
    return _rate(row, "marked_at_1_percent" if row["run"] == "presence-only" else "best")


def _rate(row: Row, count: str = "best") -> str:
    """The interval is Agresti and Coull's, which does not vanish at 0 or 100."""
    tries = row["texts"] + _Z**2
    middle = (row[count] + _Z**2 / 2) / tries
    return _percent(row[count] / row["texts"], math.sqrt(middle * (1 - middle) / tries))


def _percent(mean: float, error: float) -> str:
    return f"{100 * mean:.1f} ± {100 * _Z * error:.1f}"
