"""A model hub on loopback, which serves folders as the hub's client expects."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folders = {}
        """By a model's name and a revision: its commit and its files."""
        self.requests = []
        self.is_mirror = False
        """A mirror's 404 has none of the hub's own headers."""
        self.statuses = []
        """The next replies are these refusals."""
        self.stalled_file, self.has_stalled, self.go = None, threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def publish(self, model, folder, commit="a" * 40):
        self.folders[model, "main"] = self.folders[model, commit] = commit, folder

    @property
    def downloads(self):
        return [name for method, name in self.requests if method == "GET"]

    def __exit__(self, *error):
        self.go.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        model, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        # The client also asks for things that have nothing to do with a model.
        hub.requests += [(self.command, name)] if name else []
        commit, folder = hub.folders.get((model, revision), (None, None))
        if name and hub.statuses:
            return self._begin(hub.statuses.pop(0), {})
        if not folder or not (folder / name).exists():
            headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
            return self._begin(404, headers if folder and not hub.is_mirror else {})
        data = (folder / name).read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(data).hexdigest()}
        return self._begin(200, headers, data)

    def do_GET(self):
        hub, data = self.server, self.do_HEAD()
        with suppress(OSError):
            self.wfile.write(data[: len(data) // 2])
            if self.path.rpartition("/")[2] == hub.stalled_file:
                hub.has_stalled.set()
                hub.go.wait()
            self.wfile.write(data[len(data) // 2 :])

    def _begin(self, status, headers, data=b""):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(data)}).items():
            self.send_header(*header)
        self.end_headers()
        return data

    def log_message(self, *ignored):
        pass
