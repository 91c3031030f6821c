"""The tab with one's own key, and all that can be done with it."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from identitylm.desktop.screens import fingerprints, passphrases, revoking
from identitylm.desktop.session import Session
from identitylm.desktop.ui.form import Form
from identitylm.desktop.ui.panel import Panel
from identitylm.desktop.ui.widgets import (
    STRETCH,
    Button,
    Label,
    box,
    card,
    choice,
    column,
    row,
    scrolling,
)
from identitylm.operations import output


class OwnKeyTab(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._name, self.fingerprint = Label(role="heading"), Label(role="code")
        share = row(
            Button("Copy my public key", self._copy), Button("Save it…", self._pick_file), STRETCH
        )
        note = Label("Your fingerprint. Read it to a contact who has imported your key.", "faint")
        identity = box(column(self._name, self.fingerprint, note, share, gap=8, margin=14), "card")
        care = card(
            "Keep it safe",
            choice(
                "Backup",
                "A file with your key and contacts, locked with your passphrase.",
                Button("Back up…", partial(passphrases.back_up, self)),
                Button("Restore…", self._restore),
            ),
            choice(
                "Passphrase",
                "Locking makes the next use of your key ask for it.",
                Button("Change…", partial(passphrases.change, self)),
                Button("Lock now", self._lock),
            ),
            choice(
                "Another computer",
                "Take this key with you to a new one.",
                Button("Move my key…", partial(passphrases.back_up, self, moving=True)),
            ),
        )
        ending = card(
            "Replace it",
            choice(
                "Rotate",
                "Hand over to a new key, as a precaution.",
                Button("Change to a new key…", partial(passphrases.rotate, self)),
            ),
            choice(
                "Revoke",
                "Stop a key that may be stolen.",
                Button("Revoke…", partial(revoking.revoke_own, self)),
            ),
            choice(
                "Start again",
                "After a move or a revocation, or if the passphrase is forgotten.",
                Button("Start again…", self._ask_start_again),
            ),
        )
        self._with_key = box(column(identity, care, ending))
        self._without = card(
            "You have no key on this computer",
            Label("You need one to sign, and to check mail that is signed for you alone.", "faint"),
            row(
                Button("Make my key", partial(session.go.emit, "welcome")),
                Button("Restore a backup…", self._restore),
                STRETCH,
            ),
        )
        self.add(scrolling(column(self._with_key, self._without, STRETCH)))
        session.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        self._me = self.session.overview.me if self.session.overview else None
        # By the file, so that a key that is damaged can still be set aside.
        self._with_key.setVisible(self.session.has_key)
        self._without.setVisible(not self.session.has_key)
        self._name.setText(fingerprints.full_name(self._me) if self._me else "")
        self.fingerprint.setText(fingerprints.in_rows(self._me) if self._me else "")

    def _copy(self) -> None:
        if self._me:
            QGuiApplication.clipboard().setText(self._me.to_text())
            self.banner.say("good", "Copied.", "Paste it into a mail to your contact.")

    def _pick_file(self) -> None:
        def save(path: Path) -> None:
            self.run(
                "Saving",
                lambda _: output.replace(
                    path, self.session.keys.home.public_key().to_text().encode()
                ),
                lambda _: self.banner.say("good", "Saved.", f"Give {path.name} to your contacts."),
            )

        self.pick_target("Save your public key", "My public key.pub", save)

    def _restore(self) -> None:
        passphrases.restore(self, lambda: self.banner.say("good", "The backup is restored."))

    def _lock(self) -> None:
        self.run(
            "Locking",
            lambda _: self.session.keys.lock(),
            lambda _: self.banner.say("good", "Your key is locked."),
        )

    def _ask_start_again(self) -> None:
        form = Form(
            self,
            "Start again without this key?",
            "IdentityLM stops using it, and lets you make or restore another. It is not "
            "revoked, and its file stays in your key folder, still locked. Contacts and history "
            "stay too.\n\n"
            "Mail that was signed for this key can no longer be checked here.",
        )
        form.offer(
            "Start again",
            lambda: form.submit(
                "Setting the key aside",
                lambda _: self.session.keys.start_again(),
                lambda kept: self.banner.say("info", "The earlier key is set aside.", str(kept)),
            ),
            danger=True,
        )
