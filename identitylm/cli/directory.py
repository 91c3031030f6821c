"""The commands for one's identity in a directory."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from identitylm import DirectoryError, Home, IdentityLMError, InputError
from identitylm.cli import batch, console, passphrases
from identitylm.mail.sources import Format, Loader
from identitylm.text.dates import date
from identitylm.text.display import one_line

if TYPE_CHECKING:
    from identitylm.directory import Directory, Owner
    from identitylm.directory.client.registering import Unregistered

directory_option = click.option(
    "--directory",
    "url",
    metavar="[URL]",
    is_flag=False,
    flag_value="",
    help="A key directory. Without a URL, the one that you published to.",
)
_since_option = click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M"]),
    metavar="DATE",
    help="When the key was stolen, in UTC. Texts registered from then on stop counting. "
    "Without it, those of the last week get a caution, or with a revocation code stop counting.",
)
_unregistered_option = click.option(
    "--unregistered",
    type=click.Choice(["register", "abandon"]),
    help="What to do with texts that you signed without registering. They would no longer pass.",
)


def open_directory(url: str | None) -> "Directory":
    # Imported late here and below, because the HTTP client would slow every other command.
    from identitylm.directory import Directory

    directory = Directory(url)
    directory.connection.on_wait = lambda seconds: console.say(
        f"The directory is busy. Waiting {seconds} seconds..."
    )
    return directory


def _owner(url: str | None) -> "Owner":
    from identitylm.directory import Owner

    directory = open_directory(url)
    return Owner(directory, passphrases.unlock(directory.home))


def _seconds(since: datetime | None) -> float | None:
    return since.replace(tzinfo=UTC).timestamp() if since else None


def _warn_of_unregistered(directory: "Directory", unregistered: "Unregistered | None") -> None:
    """The key folder knows only of the texts that were signed in it, and since it kept count."""
    history = directory.history(directory.home.public_key().address)
    if unregistered or not history.keys or not history.settings.check_wording:
        return
    console.say("warning: texts that this key signed without registering will no longer pass. To")
    console.say("keep one, first run `identitylm sign --directory` on it, which changes no word.")
    if console.has_keyboard() and console.ask("Go on (y/n)? ").lower() not in ("y", "yes"):
        raise IdentityLMError("nothing was changed, as you chose")


@click.command(short_help="Publish your key in a directory.")
@directory_option
@click.option("--code", help="The code from the directory's mail.")
@click.option("--label", default="", help="What to call this key, such as laptop. It is public.")
@click.option("--revocation-code", "vouch", metavar="CODE", help="Replace lost keys at once.")
@click.option(
    "--replaces",
    multiple=True,
    metavar="KEY",
    help="With --revocation-code: a lost key to revoke, by label or fingerprint; or none.",
)
@_since_option
@click.option("--domain", is_flag=True, help="Prove your domain by a DNS record.")
@click.option("--notice", help="A public line, such as: I always sign payment instructions.")
@click.option(
    "--wording/--no-wording",
    default=None,
    help="Whether unregistered texts are checked. For a new identity they are not.",
)
@_unregistered_option
def publish(
    url: str | None,
    code: str | None,
    label: str,
    vouch: str | None,
    replaces: tuple[str, ...],
    since: datetime | None,
    domain: bool,
    notice: str | None,
    wording: bool | None,
    unregistered: "Unregistered | None",
) -> None:
    """Publish your key, so that anyone can check your mail. Later, change what goes with it."""
    from identitylm.directory import Owner

    changes_settings = notice is not None or wording is not None
    begins = code is None and not (domain or changes_settings)
    if (vouch and not begins) or ((replaces or since) and not vouch):
        raise InputError(
            "--replaces and --since go with --revocation-code, and that with the first step alone"
        )
    directory = open_directory(url)
    owner = Owner(directory, passphrases.unlock(directory.home))
    if code is not None:
        _confirm(owner, code)
    elif begins and owner.join():
        console.say(f"Your key is in {directory.url} already, so there is nothing to do.")
    elif begins:
        lost = [key for key in replaces if key != "none"] if replaces else None
        made = owner.begin(label, revocation_code=vouch, replaces=lost, since=_seconds(since))
        if lost:
            console.say(f"Revoked: {one_line(', '.join(lost))}.")
        if made.replaced:
            console.say(
                f"Destroy the revocation code that begins with {made.replaced}: it is dead."
            )
        if made.code:
            console.say("Print this revocation code, and keep it away from this computer. It is")
            console.say("shown only now, and it saves your identity if a key is lost or stolen.")
            console.output(made.code)
            owner.acknowledge(made)
        console.say("A mail is on its way. Run `identitylm publish --code CODE` with the code that")
        console.say("ends the subject of the latest one.")
    if domain:
        owner.prove_domain()
        console.say("Your domain is proved.")
    if changes_settings:
        if wording is False:
            _warn_of_unregistered(directory, unregistered)
        owner.configure(notice=notice, check_wording=wording, unregistered=unregistered)
        console.say("Your settings are changed.")


def _confirm(owner: "Owner", code: str) -> None:
    if until := owner.confirm(code):
        console.say(f"This address has had keys before, so yours waits until {date(until)}.")
    else:
        console.say("Your key is published. Sign with `identitylm sign --directory`.")
    if start := owner.code_start():
        console.say(f"The revocation code to keep is the one that begins with {start}.")


@click.command("add-key")
@click.argument("file")
@click.option("--label", required=True, help="What to call it, such as phone. It is public.")
@directory_option
def add_key(file: str, label: str, url: str | None) -> None:
    """Add a device's or colleague's exported key to your identity."""
    key = batch.read_key(file)
    _owner(url).add(key, label)
    console.say(f"Added {key.fingerprint}")


@click.command()
@_unregistered_option
@directory_option
def rotate(unregistered: "Unregistered | None", url: str | None) -> None:
    """Hand over to a new key."""
    from identitylm.directory import Owner

    directory, passphrase = open_directory(url), passphrases.get()
    owner = Owner(directory, directory.home.unlock(passphrase))
    _warn_of_unregistered(directory, unregistered)
    new = owner.rotate(passphrase, unregistered=unregistered)
    console.say(f"Your new key has the fingerprint {new.public.fingerprint}")
    console.say("Make a new backup. Contacts get the key with `identitylm refresh`.")


@click.command()
@_unregistered_option
@directory_option
def retire(unregistered: "Unregistered | None", url: str | None) -> None:
    """Stop using this key. Its registered texts stay valid."""
    owner = _owner(url)
    _warn_of_unregistered(open_directory(url), unregistered)
    owner.retire(unregistered=unregistered)
    console.say("Your key is retired.")


@click.command(short_help="Revoke a key that is lost, stolen or no longer wanted.")
@click.option("--key", "keys", multiple=True, help="Another key, by its label or fingerprint.")
@click.option("--code", help="The printed revocation code. It needs no key, and is final.")
@click.option("--email", metavar="ADDR", help="With --code: the address, if its key is gone.")
@click.option(
    "--all/--spare-this-key",
    "own_key",
    default=None,
    help="With --code: whether this computer's key is revoked with the others.",
)
@_since_option
@directory_option
def revoke(
    keys: tuple[str, ...],
    code: str | None,
    email: str | None,
    own_key: bool | None,
    since: datetime | None,
    url: str | None,
) -> None:
    """Revoke this key, or remove another. With --code, revoke all, or those named, and undo what
    they added and withdrew."""
    from identitylm.directory import revoke_with_code
    from identitylm.directory.client.recovering import listing

    directory, start = open_directory(url), _seconds(since)
    if not code and (email or own_key is not None):
        raise InputError("--email, --all and --spare-this-key go with --code")
    if keys and own_key is not None:
        raise InputError("--key names the keys already", "leave out --all and --spare-this-key")
    if code and not email and not directory.home.has_key():
        raise InputError("whose code is it?", "add --email ADDRESS")
    address = email or directory.home.public_key().address
    if code:
        revoke_with_code(directory, address, code, keys=keys, since=start, own_key=own_key)
        console.say("Revoked. For a new key, run `keygen` in a new key folder, and then `publish`")
        console.say("with --revocation-code. A key that a thief removed for good needs that too.")
        console.say("Then repeat your own settings and withdrawals from the time of the theft on.")
    else:
        owner = _owner(url)
        for key in keys or [None]:
            until = owner.revoke(key, since=start)
            console.say(
                f"The key is stopped. It can undo that until {date(until)}."
                if until
                else "The key is revoked."
            )
    if since is None:
        fate = "no longer count" if code else "now get a caution"
        console.say(f"Texts that were registered in the last week {fate}. If a thief has had")
        console.say("longer, run `identitylm revoke --code CODE --since DATE`.")
    with suppress(DirectoryError):
        now, history = time.time(), directory.history(address)
        if active := [record for record in history.keys.values() if record.state(now) == "active"]:
            console.say(f"These keys still sign as you: {one_line(listing(active))}.")


@click.command()
@click.option("--key", help="A key whose removal to undo, by its label or fingerprint.")
@directory_option
def undo(key: str | None, url: str | None) -> None:
    """Cancel this key's removal, waiting keys and a deletion."""
    _owner(url).undo(key)
    console.say("Undone.")


@click.command()
@directory_option
def delete(url: str | None) -> None:
    """Delete your identity from the directory, after a delay."""
    until = _owner(url).delete()
    console.say(
        f"Your identity will be deleted on {date(until or 0)}. Until then, `undo` cancels that."
    )


@click.command()
@batch.files_argument
@directory_option
@batch.context_option
@batch.format_option
@batch.json_option
def withdraw(
    names: tuple[str, ...], url: str | None, context: str, form: Format | None, as_json: bool
) -> int:
    """Take back texts that you signed for a directory."""

    def prepare() -> batch.Job:
        directory = open_directory(url)
        identity = passphrases.unlock(directory.home)

        def job(name: str, load: Loader) -> batch.Result:
            directory.withdraw(identity, load(), context=context)
            console.say(f"{one_line(name)}: withdrawn.")
            return {"status": "done"}

        return job

    return batch.run(batch.inputs(names, form), prepare, as_json=as_json)


@click.command()
@click.argument("name", metavar="ADDR|FINGERPRINT")
@click.option("--accept", is_flag=True, help="Accept a change that its owner has confirmed to you.")
@click.option("--import", "import_", is_flag=True, help="Make its best proved key a contact.")
@directory_option
def lookup(name: str, accept: bool, import_: bool, url: str | None) -> None:
    """Show an identity's keys, checked against the directory's log."""
    directory = open_directory(url)
    history, now = directory.look_up(name, accept=accept), time.time()
    console.output(history.address + " (domain proved)" * bool(history.domain_proved))
    if history.settings.notice:
        console.output(f"  notice: {history.settings.notice}")
    if history.deletion:
        console.output(f"  to be deleted on {date(history.deletion.until)}")
    for record in history.keys.values():
        flag = ", goes back to mailbox proof alone" * record.mailbox_only
        console.output(
            f"  {record.state(now)}: {record.label or '(no label)'}, added "
            f"{date(record.added.time)}{flag}"
        )
        console.output(f"    {record.key.fingerprint}")
    if import_:
        from identitylm.directory import import_contact

        console.say(f"Imported {import_contact(directory, history, accept=accept).fingerprint}")


@click.command(short_help="Note that you have compared someone's fingerprint with them.")
@click.argument("address", metavar="ADDR")
@click.argument("fingerprint", nargs=-1, required=True)
@directory_option
def confirm(address: str, fingerprint: tuple[str, ...], url: str | None) -> None:
    """Type the FINGERPRINT that its owner reads to you, in person or by phone. Their mail then
    gets no caution for a key on mailbox proof, or for an address that looks like another."""
    from identitylm.directory import confirm_key

    key = confirm_key(Home(), address, " ".join(fingerprint), url)
    console.say(f"That is the key of {key.address}, and you have confirmed it.")


@click.command()
@click.option("--forget", is_flag=True, help="First drop all that is pinned for this directory.")
@directory_option
def refresh(forget: bool, url: str | None) -> int:
    """Bring revocations and new keys to your contacts."""
    from identitylm.directory import refresh

    directory = open_directory(url)
    if forget:
        directory.forget()
    directory.connection.keys(fresh=True)
    news = list(refresh(directory))
    for _, line in news:
        console.output(one_line(line))
    if directory.has_queued():
        sent = directory.send_queued(passphrases.unlock(directory.home))
        console.say(f"Registered {sent} that had waited.")
    console.say("Contacts are up to date.")
    return int(any(urgent for urgent, _ in news))


COMMANDS = [
    publish,
    lookup,
    confirm,
    refresh,
    withdraw,
    add_key,
    rotate,
    retire,
    revoke,
    undo,
    delete,
]
