"""From a draft to a signed text. Start at `draft.py`."""
