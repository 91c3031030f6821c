"""Each feature through the desktop's window."""

from functools import partial

from benchmarks import desktop
from benchmarks.desktop import Stopwatch
from benchmarks.interfaces.cases import Case, prose, size
from benchmarks.interfaces.stage import FLOOR, Stage, Timings
from benchmarks.parties import PASSPHRASE, READER, WRITER
from benchmarks.tables import duration
from benchmarks.timing import repeated
from identitylm.desktop.screens.verdict import VerdictPage
from identitylm.desktop.screens.write import WritePage
from identitylm.operations.letters.engine import ENGINE
from tests.support.driving import User

_AUDIENCES = {
    "reader": "One person",
    "directory": "Anyone, through the directory",
    "public": "Anyone, offline",
}


def timings(stage: Stage) -> Timings:
    desktop.without_display()
    bare = min(repeated(partial(desktop.until_painted, desktop.BARE), stage.plan.repeats))
    yield *FLOOR, duration(bare.seconds)
    yield "keygen", "", _keygen(User(stage.folder / "new in the window"))

    writer = User(stage.folder / "writer", PASSPHRASE)
    # This loads the models, as they are loaded before the API is timed.
    _sign(stage, writer, Case("", prose(100, start=0.5), pad="auto"))
    for text in stage.plan.capacity:
        desktop.write(writer, text)
        yield "capacity", size(text), desktop.meter(writer)
    writer.session.page(WritePage).start_afresh()
    for case in stage.plan.cases:
        # The window has one strength, and always offers rewrites with its edits.
        offered = not case.bits and (case.pad != "auto" or case.paraphrase)
        if case.signs and offered and not case.slow:
            yield *case.signing, _sign(stage, writer, case)
    writer.close()
    ENGINE.close()

    reader = User(stage.folder / "reader", PASSPHRASE)
    reader.session.settings.last_directory = stage.url
    reader.key("Ctrl+2")
    checks = [case for case in stage.plan.cases if case.checks]
    _check(stage, reader, checks[0])  # The first check imports the library.
    for case in checks:
        yield *case.checking, _check(stage, reader, case)
    reader.close()


def _keygen(user: User) -> Stopwatch:
    user.fill("Your email address", WRITER)
    user.fill("Passphrase", PASSPHRASE)
    user.fill("Passphrase again", PASSPHRASE)
    with Stopwatch(user) as watch:
        user.key("Ctrl+Return")
    assert user.session.keys.home.has_key(), user.said()
    user.close()
    return watch


def _sign(stage: Stage, user: User, case: Case) -> Stopwatch:
    """Time the review and the approval."""
    page = user.session.page(WritePage)
    user.press(_AUDIENCES[case.to])
    if page.meter.exact.isChecked() != (case.pad == "code"):
        user.press("Change none of my words")
    page.open_file(stage.file(case.draft, case.form))
    user.settle()
    if case.to == "reader":
        user.choose("The person", READER)
    with Stopwatch(user) as watch:
        user.key("Ctrl+Return")
        user.key("Ctrl+Return")
        assert user.page == "send", user.said()
        if case.to == "directory":
            user.see("Signed and registered")
    user.press("Done")
    return watch


def _check(stage: Stage, user: User, case: Case) -> Stopwatch:
    """Time from the opening of a file to its verdict."""
    user.fill("Who should have written it?", WRITER)
    path = stage.file(stage.arrived(case), case.form)
    with Stopwatch(user) as watch:
        user.window.check_file(path)
        user.settle()
        if case.form != "eml":
            user.key("Return")
        if case.to == "directory":
            user.press("Ask the directory")
    assert user.page == "verdict", user.said()
    assert user.session.page(VerdictPage).checked.verdict.status is case.status, user.said()
    user.press("Check another")
    return watch
