"""The `capacity` command."""

import click

import identitylm
from identitylm.cli import batch, console
from identitylm.mail.sources import Format, Loader
from identitylm.schemes.addressed import DEFAULT_LEVEL
from identitylm.text.display import one_line


@click.command()
@batch.files_argument
@batch.keep_option
@batch.format_option
@batch.json_option
def capacity(
    names: tuple[str, ...], keep: tuple[str, ...], form: Format | None, as_json: bool
) -> int:
    """Measure how many bits the wording of each FILE can hold."""

    def job(name: str, load: Loader) -> batch.Result:
        with console.ProgressLine() as progress:
            room = identitylm.capacity(load(), keep=keep, progress=progress)
        if not as_json:
            # A search fails one time in three with no bit to spare, and one in fifty with two.
            outlook = "that should do" if room.bits >= DEFAULT_LEVEL + 2 else "expect padding"
            console.output(
                f"{one_line(name)}: {room.bits:.1f} bits in {room.words:,} words; "
                f"a signature takes {DEFAULT_LEVEL}, so {outlook}"
            )
        return {"status": "measured", "bits": round(room.bits, 2), "words": room.words}

    return batch.run(batch.inputs(names, form), lambda: job, as_json=as_json)
