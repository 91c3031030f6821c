"""What both generating and reading a watermark take."""

from pathlib import Path

import click

from identitylm import IdentityLMError
from identitylm.cli import batch
from identitylm.operations import watermarks
from identitylm.watermarks import SCHEMES, Gumbel, WatermarkKey

key_option = click.option(
    "--key", required=True, type=click.Path(path_type=Path), help="The file that `keygen` made."
)
model_option = click.option(
    "--model", required=True, metavar="NAME", help="A model on the Hugging Face hub, or a folder."
)
scheme_option = click.option(
    "--scheme", type=click.Choice(list(SCHEMES)), default=Gumbel.name, show_default=True
)


def load_key(path: Path) -> WatermarkKey:
    """There are two files, so an error must say that it is about this one."""
    try:
        return WatermarkKey.load(path)
    except IdentityLMError as error:
        raise error.retold(f"--key: {error}") from None


def read_text(name: str) -> str:
    return watermarks.read_text(batch.source(name))
