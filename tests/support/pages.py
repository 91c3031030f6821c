"""Follows a page of the docs as its reader would: each fenced block in order, in one shell.

A `sh` block is commands. In a `console` block each starts with `$ `, and the lines below it must
occur in its output, in order, with `...` for anything. An `output` block is the same for the
`python` block above it. A command must exit with 0, or with N if it ends in `# exit N`.
A `mermaid` block is a diagram, and the only kind that is not run.
"""

import io
import os
import re
import signal
import subprocess
import time
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace

import httpx

_FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
# A here-document, or lines that backslashes join.
_COMMAND = r".*<<'EOF'\n(?:.*\n)*?EOF$|(?:.*\\\n)*.+"


@dataclass(frozen=True)
class Step:
    code: str
    shown: str = ""
    is_python: bool = False


def prose(page):
    return _FENCE.sub("", page)


def steps(page):
    assert not re.search(r"```|~~~|<pre|\n\n(    |\t)", prose(page)), "a block cannot be run"
    found = []
    for language, body in _FENCE.findall(page):
        if language == "sh":
            found += map(Step, re.findall(f"(?m){_COMMAND}", body))
        elif language == "console" and body.startswith("$ "):
            parts = re.split(rf"(?m)^\$ ({_COMMAND})", body)
            found += map(Step, parts[1::2], parts[2::2])
        elif language == "python":
            found.append(Step(body, is_python=True))
        elif language != "mermaid":
            assert language == "output", f"a block cannot be run:\n{body}"
            assert found[-1].is_python and not found[-1].shown, "output of no Python block"
            found[-1] = replace(found[-1], shown=body)
    return found


def shows(output, shown):
    lines = iter(output.splitlines())
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in shown.splitlines() if line)
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


class Reader:
    """Works in the present folder. `stand_ins` gives a function for each text to be replaced."""

    def __init__(self, scratch, stand_ins):
        self._scratch, self._stand_ins = scratch, stand_ins
        self._names, self._serving = {}, False
        self.outputs = []

    def __enter__(self):
        self._shell = subprocess.Popen(
            ["bash", "-o", "pipefail"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(self._scratch)},
            text=True,
            start_new_session=True,
        )
        return self

    def __exit__(self, *error):
        os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.communicate()

    def follow(self, step):
        code = step.code
        for text, stand_in in self._stand_ins.items():
            code = code.replace(text, stand_in()) if text in code else code
        hosts = set(re.findall(r"://(?:[^/@\s]*@)?([\w.-]+)", code))
        assert hosts <= {"127.0.0.1"}, f"{hosts} has no stand-in"
        output = self._python(code) if step.is_python else self._command(code)
        self.outputs.append(output)
        assert shows(output, step.shown), f"{code}\nshould show{step.shown}\nbut gave\n{output}"

    def _python(self, code):
        with redirect_stdout(io.StringIO()) as output:
            exec(code, self._names)
        return output.getvalue()

    def _command(self, code):
        log = self._scratch / f"output-{len(self.outputs)}"
        log.touch()
        if code.startswith("keyserver serve"):
            self._serve(code, log)
        else:
            status = self._run(f"{{ {code}\n}} </dev/null &>'{log}'")
            expected = re.search(r"# exit (\d+)$", code)
            assert status == (int(expected[1]) if expected else 0), f"{code}\n{log.read_text()}"
        return log.read_text()

    def _serve(self, code, log):
        """A server runs as in another terminal, until the page starts the next."""
        if self._serving:
            self._run("kill $!; wait $!")
        self._run(f"{code} </dev/null &>'{log}' & true")
        self._serving = True
        port, deadline = re.search(r"--port (\d+)", code)[1], time.monotonic() + 90
        with httpx.Client(timeout=90) as client:
            while time.monotonic() < deadline and self._run("kill -0 $!") == 0:
                with suppress(httpx.TransportError):
                    client.get(f"http://127.0.0.1:{port}/health").raise_for_status()
                    return
                time.sleep(0.1)
        raise AssertionError(f"{code}\n{log.read_text()}")

    def _run(self, line):
        print(f"{line}\necho $?", file=self._shell.stdin, flush=True)
        return int(self._shell.stdout.readline())
