"""The pinned documentation's examples, in Strudel's own REPL and in the check. It needs npm's registry."""

import json
import subprocess
import tarfile
from urllib.parse import unquote

import pytest

from tests.support.examples import WEB, add_example_packs, pinned_examples
from tests.support.page import chromium
from tests.support.samples import SampleServer

# Why the check refuses an example that the REPL runs, by function.
EXPLAINED = {
    **dict.fromkeys(("withValue", "pure", "slowcat"), "bare values, which are silent in the REPL too"),
}
RUN_IN_REPL = """async (code) => {
  const { editor } = document.querySelector("strudel-editor");
  await editor.prebaked;
  editor.setCode(code);
  await editor.repl.evaluate(code, false);
  const { evalError, pattern } = editor.repl.state;
  try {
    if (evalError) throw evalError;
    pattern.query(new State(new TimeSpan(0, 16), { _cps: 0.5 }));
  } catch (error) {
    return error.message;
  }
}"""


@pytest.fixture
def repl_script(tmp_path):
    version = json.loads((WEB / "package.json").read_text())["dependencies"]["@strudel/webaudio"]
    subprocess.run(
        ["npm", "pack", "--silent", f"@strudel/repl@{version}"], cwd=tmp_path, check=True, capture_output=True
    )
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        return package.extractfile("package/dist/index.js").read().decode()


def errors_in_repl(browser, script, server, examples):
    def answer(route):
        path = unquote(route.request.url.partition("://")[2])
        if path == "repl.test/":
            return route.fulfill(body="<body><strudel-editor>", content_type="text/html")
        body = server.files.get(path, b"")
        return route.fulfill(
            status=200 if body else 404, body=body, headers={"access-control-allow-origin": "*"}
        )

    page = browser.context.new_page()
    page.route("**/*", answer)
    page.goto("https://repl.test/")
    page.add_script_tag(content=script)
    return {key: error for key, code in examples.items() if (error := page.evaluate(RUN_IN_REPL, code))}


async def test_what_runs_in_strudels_repl_passes_the_check(home, repl_script):
    examples = pinned_examples()
    with SampleServer() as server:
        add_example_packs(server)
        async with chromium() as browser:
            errors = await browser.run(lambda: errors_in_repl(browser, repl_script, server, examples))
        running = {key: code for key, code in examples.items() if key not in errors}
        home.configure(samples=server.settings)
        async with home.model() as model:
            replies = {
                key: await model.attempt("check_code", code=code, bars=0) for key, code in running.items()
            }

    print(f"\n{len(examples)} examples, of which the REPL cannot run {len(errors)}:")
    print(" ", *dict.fromkeys(name for name, _ in errors))
    refused = {key: reply for key, reply in replies.items() if reply.failed}
    for (name, number), reply in replies.items():
        if reply.failed:
            print(f"refused: {name} {number}: {reply['error']} ({EXPLAINED.get(name, 'UNEXPLAINED')})")
        elif reply["problems"]:
            print(f"passes with a problem: {name} {number}: {reply['problems'][0]['message']}")
    share = 1 - len(refused) / len(running)
    print(f"{len(running) - len(refused)} of {len(running)} pass: {share:.1%}")
    assert len(running) > 400
    assert share >= 0.98
    assert {name for name, _ in refused} <= set(EXPLAINED)
