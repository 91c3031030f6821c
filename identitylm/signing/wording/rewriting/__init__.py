"""Edits that a model thinks of, where the lexicon has too few (docs/lexicon.md#rewrites)."""
