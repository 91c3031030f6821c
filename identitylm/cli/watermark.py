"""The `watermark` command."""

import click


@click.group()
def watermark() -> None:
    """Mark generated text."""
