"""The `verify` command."""

import click

import identitylm
from identitylm import Home, Status, UnknownKeyError, Verdict
from identitylm.cli import batch, console, passphrases
from identitylm.keys.names import parse_address
from identitylm.schemes.addressed import DEFAULT_LEVEL, LEVELS
from identitylm.text.display import one_line


@click.command()
@batch.files_argument
@click.option("--from", "sender", required=True, metavar="ADDR", help="Who should have written it.")
@batch.context_option
@click.option(
    "--bits",
    type=click.Choice(LEVELS),
    default=DEFAULT_LEVEL,
    show_default=True,
    help="The lowest strength to accept.",
)
@batch.json_option
def verify(names: tuple[str, ...], sender: str, context: str, bits: int, as_json: bool) -> int:
    """Check that a contact wrote each FILE, or standard input, for you."""

    def report(name: str, status: str, lines: list[str], **more: object) -> batch.Result:
        if not as_json:
            subject = f"{one_line(name)}: " if len(names) > 1 else ""
            console.output(f"{subject}{status}: " + "\n  ".join(lines))
        return {
            "status": status,
            "signer": parse_address(sender),
            "message": " ".join(lines),
            **more,
        }

    def prepare() -> batch.Job:
        home = Home()
        try:
            signer = home.key_for(sender)
        except UnknownKeyError as error:
            lines = [f"Nothing was checked: {error}.", f"To check, {error.hint}."]
            return lambda name: report(name, "unknown", lines)
        identity = passphrases.unlock(home)

        def job(name: str) -> batch.Result:
            text = batch.read(name)
            verdict = identitylm.verify(text, identity, signer=signer, context=context, level=bits)
            more = {"fingerprint": signer.fingerprint, "bits": bits}
            return report(name, verdict.status, explain(verdict), **more)

        return job

    return batch.run(names, prepare, as_json=as_json)


def explain(verdict: Verdict) -> list[str]:
    address = verdict.signer.address
    if verdict.status is Status.SIGNED:
        return [
            f"{address} wrote every word of this text, for you.",
            "Not covered: the subject, recipients, date, attachments and layout. It may be old.",
            f"A guess passes this check once in {2**verdict.level:,} tries.",
        ]
    return [
        f"No signature from {address} to you matched this text.",
        "It was changed, not signed, or signed for another reader, context or strength.",
        "Check that you copied all of it and no more. Before you act on it, ask them by phone.",
    ]
