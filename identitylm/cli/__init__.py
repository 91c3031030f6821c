"""The command line: a thin front over the public API."""

import io
import sys

import click

from identitylm import IdentityLMError
from identitylm.cli import (
    capacity,
    classic,
    console,
    demo,
    desktop,
    directory,
    keys,
    sign,
    verify,
    watermark,
)


@click.group(
    commands=[
        *keys.COMMANDS,
        capacity.capacity,
        sign.sign,
        verify.verify,
        demo.demo,
        desktop.desktop,
        *directory.COMMANDS,
        classic.classic,
        watermark.watermark,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="IDENTITYLM_HOME names the key folder. IDENTITYLM_PASSPHRASE serves scripts.",
)
@click.version_option(package_name="identitylm")
def identitylm() -> None:
    """Sign a text by its wording, and check who wrote one. Start with `identitylm demo`."""


def main() -> None:
    run(identitylm)


def run(program: click.Group) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = program.main(prog_name=program.name, standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else program.name
        console.complain(IdentityLMError(error.format_message(), f"see `{command} --help`"))
        code = 2
    except IdentityLMError as error:
        console.complain(error)
        code = 2
    except click.Abort:
        console.say("Stopped.")
        code = 130
    sys.exit(code)
