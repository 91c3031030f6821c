"""Reading a corpus: a JSON Lines file with one {"text": ...} for each mail, or a folder."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from identitylm.text.edits import Edit, apply


def read_corpus(path: Path) -> list[str]:
    if path.is_dir():
        return [file.read_text(encoding="utf-8") for file in sorted(path.glob("*.txt"))]
    return [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]


def in_context(text: str, edits: Sequence[Edit], width: int) -> str:
    """Show edits as `left [before → after] right`, on one line."""
    marked = [replace(edit, after=f"[{edit.before} → {edit.after}]") for edit in edits]
    shown = apply(text, marked, max(edits[0].start - width, 0), edits[-1].end + width)
    return " ".join(shown.replace("\n", " ¶ ").split())
