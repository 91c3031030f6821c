"""The page with the outcome of a check: the verdict, then the reasons, then the text."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent

from identitylm import Reason, Status
from identitylm.desktop.core import checking
from identitylm.desktop.core.checking import Question, Report
from identitylm.desktop.screens import fingerprints
from identitylm.desktop.screens.check import CheckPage
from identitylm.desktop.session import Session
from identitylm.desktop.ui.banner import Banner
from identitylm.desktop.ui.marked import MarkedText, Piece
from identitylm.desktop.ui.panel import Panel
from identitylm.desktop.ui.widgets import Button, Field, Label, card, column, row, scrolling
from identitylm.mail import sources
from identitylm.verifying import report as explaining

_WHAT_LEAVES = (
    "It may be signed for checking through a directory. If you ask one, this leaves your computer: "
    "the address {}, and a scrambled digest of each sentence. That hides a long sentence, but a "
    "short or predictable one can be guessed. The directory also sees your internet address."
)


class VerdictPage(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.verdict, self.advice = Banner(large=True), Label()
        self.verdict.words.addWidget(self.advice)
        self.verdict.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.remarks, self._caption, self._limits = (
            Label(),
            Label(role="heading"),
            Label(role="faint"),
        )
        self.text = MarkedText("The message that was checked")
        self.text.setMinimumHeight(170)
        self.url, self.leaving = Field("Directory address", hint="keys.example.org"), Label()
        self.url.returnPressed.connect(self._ask)
        ask = row(self.url, Button("Ask the directory", self._ask))
        self.offer = card("Ask a directory?", self.leaving, ask)
        self._again = Button("", self._read_otherwise)
        self._compare = Button("Compare fingerprints…", self._ask_compare)
        page = column(
            self.verdict, self.remarks, self.offer, self._caption, self.text, self._limits, gap=12
        )
        page.setStretchFactor(self.text, 1)
        self._area = scrolling(page)
        self.add(self._area)
        self.first = self.verdict
        self.setAcceptDrops(True)
        self.text.setAcceptDrops(False)
        self.finish(
            [Button("Back", self.leave), self._again, self._compare],
            Button("Check another", self._start_afresh, "primary"),
        )

    def present(self, report: Report) -> None:
        self.report, verdict = report, report.verdict
        self.banner.hide()
        self.verdict.say(*report.look, explaining.headline(verdict))
        self.verdict.setAccessibleName(f"{report.look[1]}. {explaining.headline(verdict)}")
        self.advice.tell(explaining.advice(verdict))
        self.remarks.tell("\n".join(f"•  {line}" for line in report.remarks()))
        self.offer.setVisible(report.may_ask_directory)
        self.leaving.setText(_WHAT_LEAVES.format(ascii(verdict.address)[1:-1]))
        self.url.setText(report.directory or self.session.likely_directory)
        marked = Reason.UNCOVERED_TEXT in report.reasons or verdict.status is Status.PARTIAL
        caption = "The message, with unsigned text marked" if marked else "The signed message"
        self._compare.setVisible(report.may_confirm)
        self._caption.setText(caption if verdict.signed_span else "The message. Do not rely on it.")
        self.text.display(_pieces(report))
        where = f"Checked through {report.directory}." if report.directory else "Checked offline."
        limits = (
            f" {explaining.LIMITS} {explaining.strength(verdict)}" if verdict.signed_span else ""
        )
        self._limits.setText(where + limits)
        self._again.setText(
            "Read it as a mail file" if report.source_form() else "Check its words alone"
        )
        self._again.setVisible(bool(report.source_form() or report.as_words_alone()))
        self._area.ensureVisible(0, 0)
        self.session.advance.emit("verdict")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(not self.busy and event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self._start_afresh()
        self.session.page(CheckPage).dropEvent(event)

    def leave(self) -> None:
        self.session.go.emit("check")

    def _start_afresh(self) -> None:
        self.leave()
        self.session.page(CheckPage).start_afresh()

    def _ask_compare(self) -> None:
        report = self.report
        if key := report.verdict.signer:
            fingerprints.compare(
                self, key, lambda: self._check(report.question, report.directory or None)
            )

    def _ask(self) -> None:
        self._check(self.report.question, self.url.text())

    def _check(self, question: Question, url: str | None) -> None:
        def done(report: Report) -> None:
            if report.directory and report.verdict.status is not Status.UNKNOWN:
                self.session.settings.last_directory = report.directory
                self.session.save()
            self.present(report)

        keys = self.session.keys
        if url is None:
            self.run("Checking", lambda _: checking.check_here(keys, question), done)
        else:
            self.run(
                "Asking the directory", lambda _: checking.check_through(keys, question, url), done
            )

    def _read_otherwise(self) -> None:
        report = self.report
        if form := report.source_form():
            self.leave()
            source = report.question.message.text.encode()
            origin = "Read as the source of a mail."
            self.session.page(CheckPage).load(lambda _: sources.read(source, form), origin)
        elif question := report.as_words_alone():
            self._check(question, report.directory or None)


def _pieces(report: Report) -> Iterator[Piece]:
    for text, mark in report.stretches():
        if mark != "uncovered":
            yield Piece(text, mark)
        elif words := text.strip():
            yield Piece(text[: len(text) - len(text.lstrip())])
            yield Piece("\xa0NOT\xa0SIGNED\xa0", "warning")
            yield Piece(f"\xa0{words}", mark)
            yield Piece(text[len(text.rstrip()) :])
