"""Strudel's own REPL, as pinned in web/package.json, in the browser and with the flags that Backline uses."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from contextlib import asynccontextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trio

from backline.actors.page.browser import FLAGS

REPL = Path(__file__).parents[2] / "web/node_modules/@strudel/repl/dist"
# The page asks for the next code, plays it, and tells its audio clock with the next question.
PAGE = b"""<!doctype html>
<script>
  // The REPL waits for its lists of samples, which are on other hosts.
  const ownFetch = fetch;
  window.fetch = async (url) => (url.startsWith("/") ? ownFetch(url) : new Response("{}"));
</script>
<script src="/index.js"></script>
<body><strudel-editor></strudel-editor>
<script type="module">
  const { editor } = document.querySelector("strudel-editor");
  await editor.prebaked;
  document.dispatchEvent(new MouseEvent("mousedown"));
  for (;;) {
    editor.setCode(await (await fetch(`/next?${getAudioContext().currentTime}`)).json());
    await editor.evaluate();
  }
</script>"""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path, _, clock = self.path.partition("?")
        if path == "/":
            self.reply(PAGE, "text/html; charset=utf-8")
        elif path == "/next":
            self.server.clocks.put(float(clock))
            if code := self.server.codes.get():
                self.reply(json.dumps(code).encode(), "application/json")
        else:
            super().do_GET()

    def reply(self, body, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class StockRepl(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=REPL))
        self.codes, self.clocks = queue.Queue(), queue.Queue()
        self.pid = None

    async def answer(self):
        return await trio.to_thread.run_sync(partial(self.clocks.get, timeout=60))

    async def play(self, code):
        """Returns the audio clock's seconds once the code is evaluated."""
        self.codes.put(code)
        return await self.answer()


@asynccontextmanager
async def stock_repl(folder, env):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with StockRepl() as repl:
        threading.Thread(target=repl.serve_forever, daemon=True).start()
        command = [shutil.which("chromium"), *FLAGS, *as_root, f"--user-data-dir={folder}"]
        browser = await trio.lowlevel.open_process(
            [*command, "--headless", "--disable-gpu", f"http://127.0.0.1:{repl.server_port}/"],
            env=env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            repl.pid = browser.pid
            await repl.answer()
            yield repl
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
            repl.codes.put(None)
            repl.shutdown()
            with trio.CancelScope(shield=True):
                await browser.wait()
