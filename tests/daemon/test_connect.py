import json
import sys

import pytest
from mcp import Client, StdioServerParameters

DESKTOP = "Library/Application Support" if sys.platform == "darwin" else ".config"


@pytest.mark.parametrize(
    ("client", "file"),
    [
        ("claude-code", ".claude.json"),
        ("cursor", ".cursor/mcp.json"),
        ("claude-desktop", f"{DESKTOP}/Claude/claude_desktop_config.json"),
    ],
)
async def test_it_writes_what_it_prints(home, client, file):
    await home.cli("connect", client)
    assert json.loads((home.path / "user" / file).read_text()) == json.loads(
        (await home.cli("connect")).stdout
    )


async def test_other_settings_are_kept_and_the_entry_works(home):
    path = home.path / "user" / ".claude.json"
    ours = {"command": "old", "env": {"MINE": "1"}, "timeout": 5}
    before = {"theme": "dünkel \ud83c", "mcpServers": {"other": {"command": "x"}, "backline": ours}}
    path.write_text(json.dumps(before), "utf-8-sig")
    path.chmod(0o600)
    await home.cli("connect", "claude-code", "--tools", "strudel, midi")
    after = json.loads(path.read_text())
    entry = after["mcpServers"].pop("backline")
    assert after == {"theme": "dünkel \ud83c", "mcpServers": {"other": {"command": "x"}}}
    assert (entry["args"], entry["env"]["MINE"], entry["timeout"]) == (["--tools", "strudel,midi"], "1", 5)
    assert path.stat().st_mode & 0o777 == 0o600
    assert "already" in (await home.cli("connect", "claude-code", "--tools", "strudel,midi")).stdout
    assert entry["env"]["BACKLINE_HOME"] == str(home.path)
    async with Client(
        StdioServerParameters(command=entry["command"], args=entry["args"], env=home.env)
    ) as mcp:
        assert not (await mcp.call_tool("stop", {})).is_error


@pytest.mark.parametrize("content", ['// mine\n{"mcpServers": {}}', "[]", '{"mcpServers": []}'])
async def test_a_file_that_cannot_be_kept_whole_is_left_alone(home, content):
    path = home.path / "user" / ".claude.json"
    path.write_text(content)
    done = await home.cli("connect", "claude-code", check=False)
    assert (done.returncode, path.read_text()) == (1, content)
    assert str(path) in done.stderr
