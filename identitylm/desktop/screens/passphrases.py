"""The forms that need the passphrase: unlocking, changing it, backups and a new key."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from identitylm import Progress
from identitylm.desktop.problems import Problem
from identitylm.desktop.ui.form import Form
from identitylm.desktop.ui.panel import MAY_BE_DONE, Panel
from identitylm.desktop.ui.widgets import Action, Button, Field, Label, row

REMEMBER = "Remember it in this computer’s keyring, if there is one"
_SHORTEST = 10
_BACKUP_KINDS = "IdentityLM backups (*.backup)"


def unlock(over: Panel, then: Action) -> None:
    form = Form(over, "Unlock your key", "Type the passphrase that you chose for your key.")
    passphrase = form.field(
        "Passphrase",
        note="Forgotten? It cannot be recovered, but Keys and contacts can restore a backup or "
        "start again.",
        secret=True,
    )
    remember = form.tick(REMEMBER, checked=True)

    def submit() -> None:
        typed, keep, keys = passphrase.text(), remember.isChecked(), over.session.keys
        passphrase.selectAll()

        def work(progress: Progress) -> None:
            keys.unlocked = keys.home.unlock(typed, remember=keep)

        form.submit("Unlocking", work, lambda _: then())

    form.offer("Unlock", submit)


def ask_new(form: Form, name: str) -> Callable[[], str | None]:
    """Add the two boxes. The result reads them, or says what is wrong and gives None."""
    note = "Four unrelated words make a good one. Write it down: nobody can recover it."
    first = form.field(name, note=note, secret=True)
    second = form.field(f"{name} again", secret=True)

    def read() -> str | None:
        if len(first.text()) < _SHORTEST:
            form.banner.say("bad", f"A passphrase needs at least {_SHORTEST} characters.")
            first.setFocus()
        elif first.text() != second.text():
            form.banner.say("bad", "The two passphrases differ.", "Type the same in both boxes.")
            second.setFocus()
            second.selectAll()
        else:
            return first.text()
        return None

    return read


def change(over: Panel) -> None:
    form = Form(over, "Change your passphrase", "Earlier backups keep the old one.")
    old = form.field("Present passphrase", secret=True)
    read_new = ask_new(form, "New passphrase")

    def submit() -> None:
        typed, new = old.text(), read_new()
        if not new:
            return
        form.submit(
            "Changing it",
            lambda _: over.session.keys.home.change_passphrase(typed, new),
            lambda _: over.banner.say("good", "Your passphrase is changed."),
            "The change may have been made already. If the old passphrase fails, use the new one.",
        )

    form.offer("Change passphrase", submit)


def save_backup(form: Form, passphrase: str, done: Callable[[Path], object]) -> None:
    def write(path: Path) -> None:
        def work(progress: Progress) -> Path:
            # The file dialog has asked about replacing.
            form.session.keys.home.backup(path, passphrase, replace=True)
            return path

        form.run("Saving the backup", work, done)

    form.pick_target("Save your backup", f"IdentityLM {date.today()}.backup", write)


def back_up(over: Panel, *, moving: bool = False) -> None:
    if moving:
        form = Form(
            over,
            "Move your key to another computer",
            "1. Save the file here, and carry it over on a USB stick.\n"
            "2. Open IdentityLM there, and choose “Restore a backup”.\n"
            "3. Once that works, choose “Start again” on this computer.\n\n"
            "Sign with one key on one computer only: two computers cannot see what the other "
            "signed, which weakens signatures on look-alike mails. To use both, give the other its "
            "own key, and add it as you would a colleague’s.",
        )
    else:
        form = Form(
            over,
            "Back up your key",
            "The backup holds your key and your contacts, locked with your passphrase, but no "
            "messages. Keep it away from this computer, such as on a USB stick.",
        )
    passphrase = form.field("Passphrase", secret=True)

    def saved(path: Path) -> None:
        form.dismiss()
        over.banner.say("good", "The backup is saved.", f"{path} opens with your passphrase.")

    def submit() -> None:
        typed = passphrase.text()
        passphrase.selectAll()
        form.run(
            "Checking the passphrase",
            lambda _: over.session.keys.home.unlock(typed),
            lambda _: save_backup(form, typed, saved),
        )

    form.offer("Save file…", submit)


def restore(over: Panel, done: Action) -> None:
    form = Form(
        over,
        "Restore a backup",
        "This brings back your key and contacts, from a backup or from another computer.",
    )
    place = Field("Backup file", hint="No file is chosen")
    form.first = choose = Button(
        "Choose file…", lambda: form.pick_files("Choose your backup", _BACKUP_KINDS, chosen)
    )
    form.add(Label("Backup file", "strong"), row(place, choose))
    passphrase = form.field(
        "Passphrase of the backup", note="The one that you had when you made it.", secret=True
    )

    def chosen(path: Path) -> None:
        place.setText(str(path))
        passphrase.setFocus()

    def submit() -> None:
        path, typed, keys = place.text().strip(), passphrase.text(), over.session.keys
        passphrase.selectAll()

        def work(progress: Progress) -> None:
            if not path:
                raise Problem(
                    "No file is chosen.", "Choose the backup, whose name ends in .backup."
                )
            keys.unlocked = keys.home.restore(path, typed)

        form.submit("Restoring", work, lambda _: done())

    form.offer("Restore", submit)


def rotate(over: Panel) -> None:
    news = (
        "The directory tells your contacts, and texts that you registered there stay valid."
        if over.session.directory
        else "You must then give each contact your new key."
    )
    form = Form(
        over,
        "Change to a new key",
        f"The old key is kept, to check mail that was signed for it. {news}",
    )
    passphrase = form.field("Passphrase", secret=True)
    register = form.tick("First register any texts that I signed without registering")
    register.setVisible(bool(over.session.directory))

    def submit() -> None:
        typed, wanted = passphrase.text(), register.isChecked()
        passphrase.selectAll()

        def work(progress: Progress) -> None:
            from identitylm.operations import directories

            directory = directories.home_of_key(keys := over.session.keys)
            directories.rotate(keys, directory, typed, "register" if wanted else None)

        form.submit(
            "Making the new key",
            work,
            lambda _: over.banner.say("good", "You have a new key.", f"Make a new backup. {news}"),
            MAY_BE_DONE,
        )

    form.offer("Change key", submit)
