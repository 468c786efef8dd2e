import json
import logging.handlers
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.runtime.lines import Lines
from backline.daemon import paths
from backline.daemon.cli.commands.logs import LogReader, parse_since
from tests.daemon.support import running


def rotating(folder):
    folder.mkdir(exist_ok=True)
    return logging.handlers.RotatingFileHandler(folder / "backline.jsonl", backupCount=paths.OLD_LOGS_KEPT)


def write(handler, event, level="info", hours_ago=0, **fields):
    when = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
    print(
        json.dumps({"event": event, "level": level, "timestamp": when, **fields}),
        file=handler.stream,
        flush=True,
    )


async def test_filters(home):
    log = rotating(home.path / "logs")
    write(log, "old", "error", hours_ago=3, actor="page", exception="Traceback\n  here")
    log.doRollover()
    write(log, "note", actor="midi:UM-ONE", title="\x1b[2J\x9b")
    print('{"cut short by a full di', file=log.stream)
    write(log, "late", "warning", actor="midiish")
    log.close()
    for options, events in [
        ([], ["old", "note", "late"]),
        (["--actor", "midi"], ["note"]),
        (["--level", "WARNING"], ["old", "late"]),
        (["--since", "2h", "--level", "warning"], ["late"]),
        (["-n", "2"], ["note", "late"]),
    ]:
        printed = (await home.cli("logs", "--json", *options)).stdout
        assert [json.loads(line)["event"] for line in printed.splitlines()] == events
    readable = (await home.cli("logs")).stdout
    assert "error   [page] old\n    Traceback\n      here\n" in readable
    assert readable.replace("\n", "").isprintable()
    assert (await home.cli("logs", "--since", "lunch", check=False)).returncode == 2


async def test_following_goes_on_across_rotation(home):
    async with running(
        [home.bin / "backline", "logs", "-f", "--json"], home, stdout=subprocess.PIPE
    ) as following:
        log, lines = rotating(home.path / "logs"), Lines(following.stdout, 1000)
        for number in range(8):
            write(log, "before", number=number)
            log.doRollover()
            write(log, "after", number=number)
            assert [json.loads(await anext(lines))["number"] for _ in range(2)] == [number, number]
        log.close()


@given(st.lists(st.lists(st.sampled_from(["line", "rotate"]), max_size=paths.OLD_LOGS_KEPT), max_size=8))
def test_each_line_is_read_once_whenever_the_files_rotate(tmp_path_factory, rounds):
    home = tmp_path_factory.mktemp("home")
    log, reader, count, read = rotating(home / "logs"), LogReader(), 0, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKLINE_HOME", str(home))
        for steps in rounds:
            for step in steps:
                if step == "rotate":
                    log.doRollover()
                    continue
                print(count := count + 1, end="", file=log.stream, flush=True)
                if count % 3 == 0:
                    read += reader.new_lines()  # in the middle of a line
                print(file=log.stream, flush=True)
            read += reader.new_lines()
    log.close()
    assert list(map(int, read)) == list(range(1, count + 1))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("90s", "05-17 11:58:30"),
        ("1.5h", "05-17 10:30"),
        ("9:05", "05-17 09:05"),
        ("21:30", "05-16 21:30"),
        ("2031-05-01", "05-01"),
    ],
)
def test_since(text, meant):
    assert parse_since(text, datetime(2031, 5, 17, 12)) == datetime.fromisoformat(f"2031-{meant}")
