"""Showing and comparing fingerprints, and the form that takes someone's key."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit

from identitylm import Progress, PublicKey
from identitylm.desktop.ui.form import Form
from identitylm.desktop.ui.panel import Panel
from identitylm.desktop.ui.widgets import Action, Button, Label, card
from identitylm.operations.opening import read_key

_KEY_KINDS = "Public keys (*.pub *.txt)"


def in_rows(key: PublicKey) -> str:
    return f"{key.fingerprint[:39]}\n{key.fingerprint[40:]}"


def full_name(key: PublicKey) -> str:
    return f"{key.address} ({key.name})" if key.name else key.address


def compare(over: Panel, key: PublicKey, confirmed: Action | None = None) -> None:
    session = over.session
    form = Form(
        over,
        "Compare fingerprints",
        "Anyone can make a key for any address. Meet this person, or call a number that you "
        "already know, and have them read their fingerprint from “My key”. Every group must be "
        "the same.",
    )
    form.add(card(full_name(key), Label(in_rows(key), "code")))
    if session.overview and (me := session.overview.me):
        form.add(card("Yours, to read to them", Label(in_rows(me), "code")))

    def same() -> None:
        news = f"You have confirmed the key of {key.address}."
        form.submit(
            "Saving",
            lambda _: session.keys.home.contacts.confirm(key),
            lambda _: confirmed() if confirmed else over.banner.say("good", news),
        )

    def remove(progress: Progress) -> str:
        if key not in (contacts := session.keys.home.contacts).all_keys(key.address):
            return "Do not trust that key."
        contacts.remove(key.address)
        return "That key is removed."

    def different() -> None:
        form.submit(
            "Removing the key",
            remove,
            lambda news: over.banner.say(
                "care", news, "It may be an impostor’s. Ask them for theirs anew."
            ),
        )

    # The focus starts on a harmless button, so that a stray Enter confirms nothing.
    form.first = later = Button("Later", form.dismiss)
    form.offer("They are the same", same, later, Button("They differ", different), back="")


def ask_key(over: Panel, title: str, about: str, done: Callable[[PublicKey], object]) -> None:
    form, pasted = Form(over, title, about), QPlainTextEdit()
    pasted.setAccessibleName("Their public key")
    pasted.setPlaceholderText("-----BEGIN IDENTITYLM PUBLIC KEY-----")
    pasted.setTabChangesFocus(True)
    pasted.setFixedHeight(130)
    form.ask(pasted, "You can paste the whole mail that it came in.")

    def from_file(path: Path) -> None:
        form.submit("Reading the key", lambda _: read_key(path), done)

    def from_text() -> None:
        text = pasted.toPlainText()
        form.submit("Reading the key", lambda _: PublicKey.from_text(text), done)

    choose = Button(
        "Choose a file…", lambda: form.pick_files("Choose a key", _KEY_KINDS, from_file)
    )
    form.offer("Continue", from_text, choose)
