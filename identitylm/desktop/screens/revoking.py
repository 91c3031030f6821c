"""The forms that stop keys: one's own, and any with the revocation code."""

from collections.abc import Callable

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QComboBox, QDateEdit

from identitylm import Progress
from identitylm.desktop.ui.form import Form
from identitylm.desktop.ui.panel import MAY_BE_DONE, Panel
from identitylm.desktop.ui.widgets import Action, Label, labelled

_NEXT = "For a new key choose “Start again” under My key, and publish with your revocation code."


def ask_since(form: Form, unknown: str) -> Callable[[], float | None]:
    """`unknown` says what happens without a date."""
    known = form.tick("I know since when someone else may have had it")
    today, since = QDate.currentDate(), QDateEdit()
    since.setAccessibleName("Since when?")
    since.setCalendarPopup(True)
    since.setDisplayFormat("d MMM yyyy")
    since.setDateRange(QDate(2000, 1, 1), today)
    since.setDate(today)
    dated = labelled(
        since, "Messages that were registered from that day on stop counting as yours."
    )
    form.add(
        undated := Label(f"Otherwise the messages of the last week {unknown}.", "faint"), dated
    )
    dated.hide()
    known.toggled.connect(dated.setVisible)
    known.toggled.connect(undated.setHidden)
    return lambda: since.date().startOfDay().toSecsSinceEpoch() if known.isChecked() else None


def revoke_own(over: Panel) -> None:
    if not over.session.directory:
        over.banner.say(
            "info",
            "Your key is in no directory, so there is nowhere to revoke it.",
            "If it may be stolen, change to a new key, and phone your contacts to replace yours.",
        )
        return
    form = Form(
        over,
        "Revoke your key?",
        "The directory will tell everyone not to trust it. This cannot be undone. If a thief has "
        "already added or removed keys, use your revocation code under Directory instead.",
    )
    read_since = ask_since(form, "get a caution")

    def submit() -> None:
        since = read_since()
        form.submit(
            "Telling the directory",
            lambda _: over.session.keys.owner().revoke(since=since),
            lambda _: over.banner.say("good", "Your key is revoked.", _NEXT),
            MAY_BE_DONE,
        )

    form.offer("Revoke my key", submit, danger=True)


def revoke_by_code(over: Panel, keys: dict[str, str], done: Action, *, replaced: bool) -> None:
    """`keys` has a name for each known fingerprint. `replaced`: this key came by the code."""
    session = over.session
    me = session.overview and session.overview.me
    form = Form(
        over,
        "Use your revocation code",
        "This stops lost or stolen keys for good, and voids what a thief did with them. A key "
        "that a thief removed for good must be replaced. If in doubt choose all keys. Afterwards "
        "repeat your own settings and withdrawals from the time of the theft on.",
    )
    code = form.field("Revocation code", note="Eight groups of four characters.")
    address = form.field("Your email address", me.address if me else "")
    url = form.field("Directory address", session.directory or session.likely_directory)
    which = QComboBox()
    which.setAccessibleName("Which keys?")
    wholes = {"All keys but this computer’s, which replaced them": False} if replaced else {}
    wholes["All keys of this address" + ", this computer’s too" * replaced] = True
    which.addItems([*wholes, *keys.values()])
    form.ask(which)
    read_since = ask_since(form, "stop counting as yours")

    def submit() -> None:
        place, typed, since = url.text(), (address.text(), code.text()), read_since()
        chosen = which.currentIndex() - len(wholes)
        named = [list(keys)[chosen]] if chosen >= 0 else []
        # Until the list has come it is not known whether this key replaced the others.
        own = wholes[which.currentText()] if replaced and not named else None

        def work(progress: Progress) -> None:
            from identitylm.directory import revoke_with_code

            revoke_with_code(
                session.keys.directory(place), *typed, keys=named, since=since, own_key=own
            )

        def revoked(_: None) -> None:
            over.banner.say("good", "Revoked.", "" if named or own is False else _NEXT)
            done()

        form.submit("Telling the directory", work, revoked, MAY_BE_DONE)

    form.offer("Revoke for good", submit, danger=True)
