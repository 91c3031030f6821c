"""From an .eml or HTML to the text that a reader sees, and back. Nothing is fetched or run."""
