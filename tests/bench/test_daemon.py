"""The shim and the daemon beside a plain `MCPServer` on stdio that has the same tools.

The client is a bare pipe, so that only the servers are timed. Samples of the two alternate.
"""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

from tests.bench.report import report
from tests.daemon.support import INITIALIZE

ENVELOPE = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}
TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list"}
both_eras = pytest.mark.parametrize("era", ["handshake", "stateless"])


class Server:
    def __init__(self, command, home, era="handshake"):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=home.process_env
        )
        self.envelope = ENVELOPE if era == "stateless" else {}
        if era == "stateless":
            self.ask("server/discover")
        else:
            self.ask("initialize", **INITIALIZE)
            self.send(method="notifications/initialized")
        self.tools = self.ask("tools/list")["tools"]

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **parameters):
        self.send(id=1, method=method, params=parameters | self.envelope)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self):
        assert not self.ask("tools/call", name="get_session_state", arguments={}).get("isError")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def commands(home, tmp_path):
    """Ours, with its daemon warm, and the plain server. That has none of our code to import."""
    shim = [home.bin / "backline-mcp"]
    source = ["from mcp.server import MCPServer", "server = MCPServer('plain', log_level='ERROR')"]
    with Server(shim, home) as server:
        for tool in server.tools:
            properties = tool["inputSchema"]["properties"].items()
            arguments = [
                f"{name}_: {TYPES.get(str(schema.get('type')), 'dict')} = None" for name, schema in properties
            ]
            source += [
                f"@server.tool(description={tool['description']!r}, structured_output=False)",
                f"async def {tool['name']}({', '.join(arguments)}): return '{{\"stopped\":true}}'",
            ]
    print(f"\n{len(server.tools)} tools", end="")
    (tmp_path / "plain.py").write_text("\n".join([*source, "server.run()"]))
    return shim, [sys.executable, tmp_path / "plain.py"]


def milliseconds_since(began):
    return (time.perf_counter() - began) * 1000


def megabytes(pids, kind):
    return sum(getattr(psutil.Process(pid).memory_full_info(), kind) for pid in pids) / 1e6


@both_eras
def test_spawn_to_tools_list(home, commands, era):
    samples = [], []
    for _ in range(11):
        for command, times in zip(commands, samples, strict=True):
            began = time.perf_counter()
            with Server(command, home, era):
                times.append(milliseconds_since(began))
    report(f"spawn to tools/list, {era}", "ms", *samples, at_most=1 / 15)


@both_eras
def test_a_call_that_touches_no_device(home, commands, era):
    samples = [], []
    with Server(commands[0], home, era) as ours, Server(commands[1], home, era) as plain:
        for _ in range(30):
            for server, times in zip((ours, plain), samples, strict=True):
                for _ in range(100):
                    began = time.perf_counter()
                    server.call()
                    times.append(milliseconds_since(began))
    report(f"a call that touches no device, {era}", "ms", *samples, at_most=1)


def test_memory_of_twenty_clients(home, commands):
    totals = []
    for command, shared in zip(commands, (home.daemon_pids(), []), strict=True):
        with ExitStack() as stack:
            servers = [stack.enter_context(Server(command, home)) for _ in range(20)]
            for server in servers:
                server.call()
            totals.append([megabytes(shared + [server.process.pid for server in servers], "pss")])
    report("20 clients, proportional set size", "MB", *totals, at_most=1 / 5)


def test_idle_daemon(home, commands):
    seconds = 30
    with Server(commands[0], home) as ours, Server(commands[1], home) as plain:
        ours.call(), plain.call()
        daemon = psutil.Process(home.daemon_pids()[0])
        daemon.cpu_percent()
        time.sleep(seconds)
        cpu = daemon.cpu_percent()
        memory = megabytes([each.pid for each in (daemon, *daemon.children())], "rss")
        baseline = megabytes([plain.process.pid], "rss")
    print(f"\nidle daemon: {memory:.1f} MB, {cpu:.1f}% CPU in {seconds} s; baseline {baseline:.1f} MB")
    assert memory <= 90
    assert cpu < 0.2
