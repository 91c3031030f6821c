"""The `desktop` command."""

import click


@click.group()
def desktop() -> None:
    """Open the window."""
