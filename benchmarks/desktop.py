"""Time the desktop client through its window.

python -m benchmarks.desktop start       against a bare PySide6 window
python -m benchmarks.desktop plain       all that needs no model, on small and large inputs
python -m benchmarks.desktop model       the meter, the review and a rejection
"""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.driving import User
from benchmarks.mail_server import HOST, PASSWORD, MailServer
from benchmarks.parties import PASSPHRASE, parties
from identitylm import Home
from identitylm.cli.demo import SAMPLE
from identitylm.desktop.core.store import PERSON, Account, Letter, Store
from identitylm.desktop.screens.history import HistoryPage
from identitylm.keys.bundle import SecretKey

# Either program ends as soon as its window is painted.
_UNTIL_PAINTED = """
import os
from PySide6.QtWidgets import QApplication
def paint(*_):
    (window,) = (each for each in QApplication.topLevelWidgets() if each.isVisible())
    while not window.windowHandle().isExposed():
        QApplication.processEvents()
    window.repaint()
    os._exit(0)
QApplication.exec = paint
"""
_BARE = "from PySide6.QtWidgets import QMainWindow\na = QApplication([]); w = QMainWindow()\n"
_BARE += "w.resize(1100, 740); w.show(); a.exec()"
_COMMAND = "import sys; sys.argv[1:] = ['desktop']\nfrom identitylm.cli import main; main()"
_LAUNCHER = "import identitylm.desktop.__main__"
_RUNS = 15


def start(folder: Path) -> None:
    Home(folder / "used/identitylm").create("sam@example.org", passphrase=PASSPHRASE)
    Store(folder / "used/identitylm").save("draft", Letter(SAMPLE.read_text(), audience=PERSON))
    programs = {
        "a bare window": (_BARE, "new"),
        "`identitylm desktop`, first run": (_COMMAND, "new"),
        "`identitylm desktop`, with a draft": (_COMMAND, "used"),
        "the launcher, with a draft": (_LAUNCHER, "used"),
    }
    # As in an installed package, the bytecode is cached. The first round does that.
    unset = ("PYTHONDONTWRITEBYTECODE", "IDENTITYLM_HOME")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    env["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    times: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(_RUNS + 1):
        for name, (program, home) in programs.items():
            (folder / home / "identitylm/desktop/window.lock").unlink(missing_ok=True)
            env["XDG_DATA_HOME"], began = str(folder / home), time.perf_counter()
            subprocess.run([sys.executable, "-c", _UNTIL_PAINTED + program], env=env, check=True)
            times[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median * 1000:.0f} ms, {median / medians['a bare window']:.2f} times")


@contextmanager
def timed(user: User, what: str) -> Iterator[None]:
    user.longest_pause, began = 0, time.perf_counter()
    yield
    took = time.perf_counter() - began
    print(f"{what}: {took:.2f} s, longest pause {user.longest_pause * 1000:.0f} ms", flush=True)


def _writer(folder: Path) -> User:
    parties(folder)
    user = User(folder / "writer", PASSPHRASE)
    user.press("One person")
    return user


def _write(user: User, text: str, html: str = "") -> None:
    user.choose("The person", "reader@example.org")
    user.reach("Your message")
    user.key("Ctrl+A")
    with timed(user, f"{len(text):,} characters{', formatted' * bool(html)}\n  paste"):
        user.paste("Your message", text, html)


def plain(folder: Path) -> None:
    user, sample = _writer(folder), SAMPLE.read_text()
    reader = User(folder / "reader", PASSPHRASE)
    reader.key("Ctrl+2")
    with MailServer(folder) as server:
        os.environ["SSL_CERT_FILE"] = str(server.certificate)
        user.session.settings.account = account = Account(HOST, server.port, True, "writer")
        user.session.passwords.put(account, PASSWORD)
        for copies, formatted in ((1, False), (130, False), (130, True), (1250, False)):
            text = sample * copies
            html = "".join(f"<p>{part} <b>Yes.</b></p>" for part in text.split("\n\n"))
            if user.page == "send":
                user.press("Done")
            user.press("Change none of my words")
            _write(user, text, html * formatted)
            with timed(user, "  type a letter, and save the draft"):
                user.key("A")
                user.window.current.save()
            with timed(user, "  review, with the code"):
                user.key("Ctrl+Return")
            with timed(user, "  sign"):
                user.key("Ctrl+Return")
            with timed(user, "  send"):
                user.key("Ctrl+Return")
            (folder / "mail.eml").write_bytes(server.arrived[-1][1])
            with timed(reader, "  open and check"):
                reader.window.check_file(folder / "mail.eml")
                reader.settle()
            assert "wrote every word" in reader.said()
    # In one transaction, because 5,000 would take minutes to reach the disk.
    with closing(sqlite3.connect(user.session.store.folder / "history.sqlite")) as history, history:
        copy = "INSERT INTO signed SELECT NULL, summary, body, words || ? FROM signed WHERE id = 1"
        history.executemany(copy, ((f" number {number}.",) for number in range(5_000)))
    with timed(user, "open a history of 5,000"):
        user.key("Ctrl+3")
        table = user.session.page(HistoryPage).table
        user.wait(lambda: table.values)
    with timed(user, "  search it"):
        user.paste("Search", "number 17.")
        user.wait(lambda: len(table.values) == 1)
    for number in range(300):
        user.session.keys.home.contacts.add(SecretKey.generate(f"n{number}@example.org").public)
    with timed(user, "open 300 contacts"):
        user.key("Ctrl+4")
    user.close()


def model(folder: Path) -> None:
    user, sample = _writer(folder), SAMPLE.read_text()
    for text in (sample, f"{sample}\nThank you.", sample * 130):
        _write(user, text)
        with timed(user, "  meter, with the 0.7 s that it waits for more typing"):
            user.see("Measuring")
            user.wait(lambda: "Measuring" not in user.said())
        with timed(user, "  review"):
            user.key("Ctrl+Return")
        with timed(user, "  reject an edit"):
            user.key("Del")
        user.key("Esc")
    with timed(user, "cancel"):
        user.key("Ctrl+Return", settle=False)
        user.key("Esc")
    user.close()


def main() -> None:
    jobs = {job.__name__: job for job in (start, plain, model)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=jobs)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with TemporaryDirectory() as folder:
        jobs[parser.parse_args().what](Path(folder))


if __name__ == "__main__":
    main()
