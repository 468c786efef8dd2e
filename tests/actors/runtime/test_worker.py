import os
import signal
import time
from pathlib import Path

import pytest
import trio
import trio.testing
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from backline.actors.runtime.actor import Actor, handles
from backline.actors.runtime.messages import DeviceAbsent, Message, Refusal
from backline.actors.runtime.worker import LOGGED_BYTES, Patience, Worker
from backline.actors.runtime.worker_child import DEVICE_ABSENT, Frame, FrameReader

SHORT = Patience(silent=2)


class GiveContext(Message):
    pass


class Owner(Actor):
    @handles
    async def give(self, message: GiveContext):
        return self.context


@pytest.fixture
async def start(supervisor, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    owner = supervisor.add("owner", Owner)

    async def start(*arguments, **options):
        context = await owner.ask(GiveContext())
        worker = await Worker.open(context, "sample_worker", *arguments, subject="the synth", **options)
        await worker.ready()
        return worker

    return start


async def test_answers_refusals_and_faults_arrive_whatever_the_child_prints(start):
    notices = []
    worker = await start(on_notice=notices.append)
    assert notices == [{"imported": []}]
    assert await worker.ask("echo", value="é" * 1_000_000) == "é" * 1_000_000
    with pytest.raises(Refusal, match="No such input") as refused:
        await worker.ask("refuse")
    assert refused.value.details == {"devices": ["a"]}
    with pytest.raises(Refusal, match=r"divide hit a fault \(ZeroDivisionError"):
        await worker.ask("divide")
    assert await worker.ask("echo", value=1) == 1


async def test_the_end_of_a_child_is_explained_to_everyone(start):
    worker = await start()
    for attempt in (lambda: worker.ask("leave", status=3), lambda: worker.ask("notes"), worker.watch):
        with pytest.raises(Refusal, match=r"^The process for the synth ended with status 3\. last line$"):
            await attempt()
    with pytest.raises(DeviceAbsent, match="the synth is unplugged"):
        await (await start()).ask("leave", status=DEVICE_ABSENT)


async def test_a_child_that_we_end_is_no_failure(start):
    async with await start() as worker:
        worker.tell("sleep", seconds=60)
    await worker.watch()
    with pytest.raises(ProcessLookupError):
        os.kill(worker.pid, 0)


async def test_what_is_unsent_can_be_dropped(start):
    worker = await start()
    os.kill(worker.pid, signal.SIGSTOP)
    for _ in range(100):
        worker.tell("note", value="a" * 50_000)
    await trio.testing.wait_all_tasks_blocked()
    worker.drop_unsent()
    worker.tell("note", value="b")
    os.kill(worker.pid, signal.SIGCONT)
    *early, last = await worker.ask("notes")
    assert 1 <= len(early) <= 3 and last == "b"


async def test_a_frozen_child_is_killed_and_a_busy_one_is_not(start):
    frozen, busy = await start(patience=SHORT), await start(patience=SHORT)
    os.kill(frozen.pid, signal.SIGSTOP)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: busy.ask("hold_the_gil", seconds=4))
        with pytest.raises(Refusal, match="The process for the synth hung"):
            await frozen.ask("notes")
    assert busy.failure is None
    with pytest.raises(ProcessLookupError):
        os.kill(frozen.pid, 0)


async def test_a_stalled_daemon_neither_blames_nor_blocks_its_child(start, tmp_path):
    worker = await start(patience=Patience(silent=3, busy=3, when_idle=True))
    done = tmp_path / "done"
    os.kill(worker.pid, signal.SIGSTOP)
    worker.tell("flood", path=str(done))
    await trio.testing.wait_all_tasks_blocked()
    os.kill(worker.pid, signal.SIGCONT)
    time.sleep(4)  # noqa: ASYNC251
    assert done.read_text() == "True"
    assert await worker.ask("echo", value=1) == 1


async def test_a_trio_child_serves_several_requests_and_asks_back(start):
    async def double(number):
        return 2 * number

    async def wait(seconds):
        answers.append(await worker.ask("wait", seconds=seconds))

    answers = []
    worker = await start("trio", handlers={"double": double}, patience=Patience(silent=3))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(wait, 5)
        nursery.start_soon(wait, 0)
    assert answers == [0, 10]


async def test_what_a_child_prints_is_logged_within_bounds(start):
    with capture_logs() as logs:
        worker = await start()
        await worker.ask("chatter")
    printed = "".join(entry["text"] for entry in logs if entry["event"] == "worker printed")
    assert printed.startswith("{ a remark") and LOGGED_BYTES / 2 < len(printed) <= LOGGED_BYTES


@given(st.lists(st.binary() | st.text() | st.dictionaries(st.text(), st.integers())), st.integers(1, 50))
def test_frames_carry_anything_however_the_socket_cuts_them(bodies, chunk):
    sent, reader = b"".join(Frame("notice", body=body).encode() for body in bodies), FrameReader()
    frames = [frame for at in range(0, len(sent), chunk) for frame in reader.feed(sent[at : at + chunk])]
    assert [frame.body for frame in frames] == bodies
