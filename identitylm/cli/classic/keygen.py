"""The `classic keygen` command."""

from pathlib import Path

import click

from identitylm.cli import console
from identitylm.cli.classic import WARNING
from identitylm.operations import classic
from identitylm.operations.output import one_line


@click.command(epilog=WARNING)
@click.argument("key", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-K",
    "-k",
    "--chunk",
    "size",
    default=classic.DEFAULT_SIZE,
    show_default=True,
    help="Tokens in a chunk, from 8 to 128. A text needs twice as many.",
)
def keygen(key: Path, size: int) -> int:
    """Write a throw-away key to KEY, and its public half to KEY.pub."""
    public = Path(f"{key}.pub")
    classic.make_key(key, public, size)
    console.say(one_line(f"Wrote {key} and {public}, for K = {size}."))
    return 0
