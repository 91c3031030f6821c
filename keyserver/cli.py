"""The `keyserver` program. It is installed with the base package, which lacks what it needs."""

import sys

from identitylm import IdentityLMError
from identitylm.cli import console, run


def main() -> None:
    try:
        from keyserver.commands import keyserver
    except ModuleNotFoundError as error:
        message = f"the directory needs the `server` extra, and {error.name} is not installed"
        console.complain(
            IdentityLMError(message, 'run `pip install ".[server]"` in the project\'s folder')
        )
        sys.exit(2)
    run(keyserver)
