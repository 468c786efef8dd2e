import json


async def examine(home):
    done = await home.cli("doctor", "--json", check=False)
    findings = {finding["part"]: finding for finding in map(json.loads, done.stdout.splitlines())}
    return done.returncode, findings


def parts(findings, state):
    return {part for part, finding in findings.items() if finding["state"] == state}


async def test_what_is_absent_is_not_a_failure_and_nothing_opens(home):
    code, findings = await examine(home)
    assert (code, parts(findings, "broken")) == (0, set())
    assert {"library", "clients", "service"} <= parts(findings, "absent")
    assert {"settings", "daemon", "page", "samples", "supercollider", "speech"} <= parts(findings, "works")
    assert (await home.actor("page"))["state"] == "idle"
    await home.cli(*findings["clients"]["fix"].split()[1:])
    assert "clients        works   Claude Code\n" in (await home.cli("doctor")).stdout


async def test_each_broken_part_is_named_with_its_fix(home):
    crashing = home.path / "crashing"
    crashing.write_text("#!/bin/sh\necho libnss3.so is missing >&2; exit 127\n")
    crashing.chmod(0o755)
    home.configure(
        page={"browser_path": crashing},
        samples={"folders": [home.path / "gone"]},
        supercollider={"sclang": home.path / "gone"},
        library={"source": home.path / "gone.xml"},
    )
    (home.path / "instruments.json").write_text('{"instruments": [{"id": ')
    (home.path / "user/.claude.json").write_text(
        '{"mcpServers": {"backline": {"command": "/moved/backline-mcp"}}}'
    )
    code, findings = await examine(home)
    broken = {"page", "samples", "supercollider", "library", "midi", "clients"}
    assert (code, parts(findings, "broken")) == (1, broken)
    assert all(findings[part]["fix"] for part in broken)
    assert "libnss3.so" in findings["page"]["detail"]


async def test_a_typo_in_the_settings_comes_first(home):
    home.configure(log={"levl": "debug"})
    code, findings = await examine(home)
    assert (code, list(findings)) == (1, ["settings"])
    assert "log.level?" in findings["settings"]["detail"]
