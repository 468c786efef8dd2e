"""A stand-in for Lexicon's Local API: a real HTTP server, in either dialect, quirks included.

In a test:      with LexiconServer(small_library(), "1.12") as server: ... server.url ...
As a process:   python -m tests.support.lexicon [--dialect old] [--port N] [--tracks N] [--log FILE]
                prints its address once it listens. With --log, a second run replays the writes of the first.
`lexicon_process` starts that process, for tests that kill or freeze it.
"""

import argparse
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from tests.support.lexicon_routes import Routes
from tests.support.lexicon_search import Failure, Thrown
from tests.support.library_data import random_library, small_library

DIALECTS = ("old", "1.12")
REPEATED = ("fields", "path")


def parameters_of(query):
    parameters = {}
    for name, value in parse_qsl(query):
        if name in REPEATED:
            parameters.setdefault(name, []).append(value)
        elif name.startswith("filter["):
            parameters.setdefault("filter", {})[name[7:-1]] = value
        else:
            parameters[name] = int(value) if value.isdecimal() else value
    return parameters


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):
            super().handle()
        self.server.connections.discard(self.connection)

    def respond(self):
        path, _, query = self.path.partition("?")
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, reply, headers = self.server.owner.answer(self.command, path, query, raw, self.headers)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass


class LexiconServer:
    """`routes` holds the library and the player. `before` may raise `Failure`, `Thrown` or OSError."""

    def __init__(self, library, dialect="1.12", port=0, log=None):
        self.routes = Routes(library, old=dialect == "old")
        self.dialect, self.port, self._log = dialect, port, log
        self.before = lambda method, path, parameters: None
        self.requests = []
        self.overlaps = 0
        # Pairing, in 1.12: what the person at Lexicon's window does, and what it remembers.
        self.approval = "allow"  # or "dismiss" or "block"
        self.person_answers = threading.Event()
        self.person_answers.set()
        self.same_computer = False  # then an approved name needs no token
        self.api_token = "api-token-from-settings"
        self.tokens = {}
        self.popups = 0
        self._busy = threading.Lock()
        self._http = None
        if log and log.exists():
            for line in log.read_text().splitlines():
                entry = json.loads(line)
                self.tokens |= entry.get("tokens", {})
                if "write" in entry:
                    self.routes.call(*entry["write"])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def writes(self):
        return [each for each in self.requests if each[0] != "GET"]

    def start(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._http.owner, self._http.connections, self.port = self, set(), self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self, *_):
        if self._http:
            self._http.shutdown()
            self._http.server_close()
            for connection in list(self._http.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._http = None

    __enter__, __exit__ = start, stop

    def answer(self, method, path, query, raw, headers):
        path = path.removeprefix("/v1") if path.startswith("/v1/") else None
        try:
            try:
                body = json.loads(raw or "{}")
            except ValueError:
                raise Failure(1, "Body is not JSON") from None
            if self.dialect != "old":
                if (method, path) == ("POST", "/auth/pair"):
                    token = self._pair(body["name"], headers)
                    return 200, {"data": {"token": token}}, {"X-Lexicon-Token": token}
                self._admit(headers)
            return (
                200,
                self._route(method, path, parameters_of(query) | body if method == "GET" else body),
                {},
            )
        except Failure as failure:
            return failure.status, {"message": str(failure), "errorCode": failure.code}, {}
        except Thrown as thrown:
            if self.dialect == "old":
                return 200, {"message": str(thrown)}, {}
            return 500, {"message": str(thrown), "errorCode": 8}, {}

    def _route(self, method, path, parameters):
        if not self._busy.acquire(blocking=self.dialect != "old"):
            self.overlaps += 1
            raise Failure(2, "Another request is in progress")
        try:
            self.requests.append((method, path, parameters))
            self.before(method, path, parameters)
            reply = self.routes.call(method, path, parameters)
            if method != "GET":
                self._keep(write=[method, path, parameters])
            return reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        finally:
            self._busy.release()

    def _keep(self, **entry):
        if self._log:
            with self._log.open("a") as log:
                print(json.dumps(entry), file=log)

    def _admit(self, headers):
        name = headers.get("X-Lexicon-App") or headers.get("User-Agent", "").split("/")[0]
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        if self.approval == "block":
            raise Failure(6, "App is blocked", 403)
        if "Origin" in headers or (token and token not in (self.api_token, *self.tokens.values())):
            raise Failure(9, "Invalid token", 401)
        if not token and name not in self.tokens:
            raise Failure(10, "Waiting for approval", 401)
        if not token and not self.same_computer:
            raise Failure(11, "Name already approved", 409)

    def _pair(self, name, headers):
        if "Authorization" in headers:
            raise Failure(9, "Invalid token", 401)
        if name in self.tokens:
            raise Failure(11, "Name already approved", 409)
        self.popups += 1
        if not self.person_answers.wait(120) or self.approval == "dismiss":
            raise Failure(10, "Not approved", 401)
        if self.approval == "block":
            raise Failure(6, "App is blocked", 403)
        self.tokens[name] = f"paired-secret-{time.time_ns()}"
        self._keep(tokens=self.tokens)
        return self.tokens[name]


@contextmanager
def lexicon_process(*arguments):
    """Yields the `Popen`, with its address as `url`."""
    command = [sys.executable, "-m", "tests.support.lexicon", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
    ) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url, "the Lexicon server did not start"
            yield process
        finally:
            process.kill()


def main():
    parser = argparse.ArgumentParser(description="A stand-in for Lexicon's Local API, on loopback.")
    parser.add_argument("--dialect", choices=DIALECTS, default="1.12")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--tracks", type=int, help="a random library of this size, in place of the small one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="keeps writes and pairings across runs")
    options = parser.parse_args()
    library = random_library(options.tracks, options.seed) if options.tracks else small_library()
    with LexiconServer(library, options.dialect, options.port, options.log) as server:
        server.routes.keep_pages = True
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
