"""The `classic` command."""

import click


@click.group()
def classic() -> None:
    """Study the original proposal."""
