"""Reading a corpus: a JSON Lines file with one {"text": ...} for each mail."""

import json
from pathlib import Path

from identitylm.wording.edits import Edit


def read_corpus(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]


def in_context(text: str, edit: Edit, width: int) -> str:
    """Show an edit as `left [before → after] right`, on one line."""
    left, right = text[max(edit.start - width, 0) : edit.start], text[edit.end : edit.end + width]
    shown = f"{left}[{edit.before} → {edit.after}]{right}"
    return " ".join(shown.replace("\n", " ¶ ").split())
