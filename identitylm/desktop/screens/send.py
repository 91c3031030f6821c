"""The page with a signed message, and the four ways to send it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path

from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QGridLayout

from identitylm import Code, IdentityLMError, Message, Progress
from identitylm.desktop.problems import Problem, as_problem
from identitylm.desktop.screens.account import ask_account
from identitylm.desktop.session import Session
from identitylm.desktop.ui.banner import Banner
from identitylm.desktop.ui.marked import FRAGILE, UNFORMATTED, MarkedText, Piece
from identitylm.desktop.ui.panel import Panel
from identitylm.desktop.ui.widgets import Button, Field, Label, column, row
from identitylm.operations import output
from identitylm.operations.letters import composing, smtp
from identitylm.operations.letters.history import Entry
from identitylm.operations.letters.store import DIRECTORY, PERSON, Letter

_FIELDS = {"to": "To", "cc": "Cc", "bcc": "Bcc", "subject": "Subject"}


class SendPage(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Signed, and ready to send")
        self.fields = {name: Field(title) for name, title in _FIELDS.items()}
        self.fields["subject"].setPlaceholderText("The subject is not signed")
        self.text, self._attached = MarkedText("The signed message"), Label(role="faint")
        self.registration = Banner()
        grid = QGridLayout()
        grid.setSpacing(8)
        places = ((0, 0, 3), (1, 0, 1), (1, 2, 1), (2, 0, 3))
        for field, (line, start, span) in zip(self.fields.values(), places, strict=True):
            grid.addWidget(Label(field.accessibleName(), "strong", wrap=False), line, start)
            grid.addWidget(field, line, start + 1, 1, span)
        self._back = Button("Back", self.leave, tip="Back to the draft")
        self._done = Button("Done", self._finish)
        self.add(grid, column(self.text, self._attached, gap=6), self.registration)
        ways = row(
            Button("Copy", self.copy, tip="Copy with formatting").bind("Ctrl+Shift+C", self),
            Button("Open in mail program", self.open_in_program).bind("Ctrl+Shift+M", self),
            Button("Save as .eml…", self.pick_file).bind("Ctrl+S", self),
        )
        self.finish([self._back, self._done], ways, Button("Send", self.send, "primary"))

    def present(
        self, entry: Entry, message: Message, *, draft: Letter | None = None, unconfirmed: str = ""
    ) -> None:
        """`draft` is what it was just signed from. Without one it comes from the history."""
        self.cancel()
        self.entry, self.message, self._draft = entry, message, draft
        registered = draft and entry.audience == DIRECTORY and not unconfirmed
        done = "Signed and registered" if registered else "Signed"
        self.about.setText(f"{done} for {entry.for_whom}. {FRAGILE}")
        for name, field in self.fields.items():
            field.setText(getattr(entry.envelope, name))
        self.text.display([Piece(message.text)])
        names = ", ".join(Path(path).name for path in entry.attachments)
        formatted = f"{UNFORMATTED} " * entry.formatted
        self._attached.tell(formatted + f"Attached: {names}" * bool(names))
        self.first = self.fields["subject" if entry.envelope.to else "to"]
        self._back.setVisible(draft is not None)
        self.banner.hide()
        self.registration.hide()
        (self.session.advance if draft else self.session.go).emit("send")
        if unconfirmed:
            later = "It passes if your key is still active there. Register it later, under History."
            cause = as_problem(IdentityLMError(unconfirmed))
            self.registration.say("care", "Not registered yet.", f"{cause} {later}")

    def copy(self) -> None:
        data = QMimeData()
        data.setText(self.message.text)
        if self.entry.formatted:
            data.setHtml(str(self.message.source))
        QGuiApplication.clipboard().setMimeData(data)
        attach = " Attach the files yourself, unchanged." * bool(self.entry.attachments)
        self._delivered("Copied", f"Paste it into an empty mail, and type nothing more.{attach}")

    def pick_file(self) -> None:
        subject = re.sub(r"[^\w -]", "", self.fields["subject"].text())[:60].strip()
        self.pick_target("Save the mail", f"{subject or 'Signed message'}.eml", self._save_as)

    def open_in_program(self) -> None:
        compose, entry, message = self._composer(), self.entry, self.message
        path = self.session.history.outbox

        def work(progress: Progress) -> QUrl:
            if not entry.attachments and (link := composing.mailto(message, entry.envelope)):
                return QUrl.fromEncoded(link.encode())
            output.replace(path, composing.as_unsent(compose()))
            return QUrl.fromLocalFile(path)

        def done(url: QUrl) -> None:
            if not QDesktopServices.openUrl(url):
                hint = "Choose Copy, and paste the message into a new mail."
                self.banner.say("bad", "No mail program is set up on this computer.", hint)
                return
            hint = " If it opens as a received mail, choose “Edit as new” or “Send again”."
            self._delivered("Opened", "Send it from there as it is." + hint * url.isLocalFile())

        self.run("Preparing the mail", work, done)

    def send(self, note: str = "") -> None:
        compose, entry, account = self._composer(), self.entry, self.session.settings.account
        envelope = entry.envelope
        if not f"{envelope.to}{envelope.cc}{envelope.bcc}".strip(" ,;"):
            self.banner.say("info", "Type the address to send it to.")
            self.fields["to"].setFocus()
            return
        if not account.host:
            ask_account(self, self.send)
            return

        def work(progress: Progress) -> tuple[list[str], list[str]]:
            refused = smtp.send(account, self.session.passwords.get(account), compose(), progress)
            # Stored here too, so that the history is right even after a late cancellation.
            with suppress(IdentityLMError):
                self.session.history.change(replace(entry, delivery="Sent"), "delivery")
            typed = composing.addresses(f"{envelope.to},{envelope.cc},{envelope.bcc}")
            return [address for address in typed if address not in refused], refused

        def done(result: tuple[list[str], list[str]]) -> None:
            reached, refused = result
            others = entry.audience == PERSON and set(reached) != {entry.reader}
            only = f" Only {entry.reader} can check its signature." * others
            self._delivered("Sent", f"It is on its way to {', '.join(reached)}.{only} {note}")
            if refused:
                title = f"The server refused {', '.join(refused)}."
                self.banner.say("care", title, self.banner.text.text())

        def failed(problem: Problem) -> None:
            self.banner.say("bad", str(problem), f"{problem.hint} The signed message is kept.")
            if problem.code is Code.PASSWORD_NEEDED:
                ask_account(self, self.send, problem)

        stopped = "If it had gone already, History shows it as sent. The signed message is kept."
        self.run("Connecting", work, done, failed=failed, stopped=stopped)

    def save(self) -> bool:
        if hasattr(self, "entry"):
            self._composer()
        return True

    def leave(self) -> None:
        self.save()
        self.session.go.emit("write")
        if self._draft is None:
            self.session.go.emit("history")

    def _finish(self) -> None:
        self.session.draft_sent.emit(self._draft)
        self.leave()

    def _composer(self) -> Callable[[], EmailMessage]:
        """Take in the fields, and return what makes the mail of them."""
        entry, message = self.entry, self.message
        typed = {name: field.text() for name, field in self.fields.items()}
        if (envelope := replace(entry.envelope, **typed)) != entry.envelope:
            entry.envelope = envelope
            self._store("envelope")

        def compose() -> EmailMessage:
            me = replace(self.session.keys.home.public_key(), address=entry.signer)
            return composing.compose(message, me, envelope, entry.attachments)

        return compose

    def _save_as(self, path: Path) -> None:
        compose = self._composer()
        self.run(
            "Saving",
            lambda _: output.replace(path, composing.as_unsent(compose())),
            lambda _: self._delivered("Saved", str(path)),
        )

    def _delivered(self, how: str, more: str) -> None:
        self._composer()
        self.banner.say("good", f"{how}.", more.strip())
        if self.entry.delivery != "Sent":
            self.entry.delivery = how
            self._store("delivery")
        self._done.setFocus()

    def _store(self, field: str) -> None:
        try:
            self.session.history.change(self.entry, field)
        except IdentityLMError as error:
            self.banner.complain(as_problem(error))
