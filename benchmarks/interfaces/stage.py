"""Two people and a directory, who sign and check a case by a call or by a command."""

from functools import cache
from pathlib import Path

from benchmarks.commands import Run, command
from benchmarks.interfaces.cases import Case
from benchmarks.parties import READER, WRITER, new_parties
from benchmarks.publishing import publish
from benchmarks.setting import Setting
from benchmarks.timing import repeated
from identitylm import Home, Public, sign, verify
from identitylm.directory import Directory
from identitylm.mail import sources
from identitylm.signing.draft import Audience
from tests.support.servers import Server


class Stage:
    def __init__(self, setting: Setting, folder: Path, server: Server) -> None:
        self.setting, self.folder, self.url = setting, folder, server.url
        self.writer, self.reader = new_parties(folder)
        self._writers = publish(server, Home(folder / "writer"), self.writer)
        self._readers = Directory(server.url, Home(folder / "reader"))
        # Each command is timed once, and every interface checks what it signed.
        self.signed, self.checked = cache(self._sign_command), cache(self._verify_command)

    def run(self, *given: str | Path, who: str = "writer", exits: tuple[int, ...] = (0,)) -> Run:
        return min(repeated(lambda: command(self.folder / who, *given, exits=exits), 3))

    def arrived(self, case: Case) -> bytes:
        return self.signed(case).output if case.signs else case.draft

    def file(self, data: bytes, form: str = "text") -> Path:
        path = self.folder / f"message.{'txt' if form == 'text' else form}"
        path.write_bytes(data)
        return path

    def sign(self, case: Case, draft: bytes) -> None:
        named: dict[str, Audience] = {"reader": self.reader.public, "directory": self._writers}
        message, to = sources.read(draft, case.form), named.get(case.to, Public(case.suite))
        signed = sign(
            message, self.writer, to=to, pad=case.pad, level=case.bits, paraphrase=case.paraphrase
        )
        if case.to == "directory":
            self._writers.register(self.writer, signed.message)

    def check(self, case: Case, arrived: bytes) -> None:
        message = sources.read(arrived, case.form)
        if case.to == "directory":
            assert self._readers.verify(message, signer=WRITER).status is case.status
        else:
            assert verify(message, self.reader, signer=self.writer.public).status is case.status

    def _sign_command(self, case: Case) -> Run:
        named = {"reader": ["--to", READER], "directory": ["--directory", self.url]}
        options = [*named.get(case.to, ["--public", "--suite", case.suite]), "--pad", case.pad]
        options += [f"--bits={case.bits}"] * bool(case.bits) + ["--paraphrase"] * case.paraphrase
        return self.run("sign", self.file(case.draft, case.form), "--yes", *options)

    def _verify_command(self, case: Case) -> Run:
        options = ["--from", WRITER, *["--directory", self.url] * (case.to == "directory")]
        path = self.file(self.arrived(case), case.form)
        return self.run("verify", path, *options, who="reader", exits=(0 if case.signs else 1,))
