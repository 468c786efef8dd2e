"""The ways in which a supervisor on Trio goes wrong, one test each. Time is simulated."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from backline.actors.runtime.actor import Actor, handles, handles_aside
from backline.actors.runtime.mailbox import CAPACITY
from backline.actors.runtime.messages import ActorDown, DeviceAbsent, Hush, Message, News, Overdue, Refusal
from backline.actors.runtime.policy import Policy
from backline.actors.runtime.ref import Status
from backline.actors.runtime.run import CLOSE_SECONDS, HUSH_SECONDS, START_SECONDS
from backline.actors.runtime.supervisor import Supervisor
from tests.support.supervising import InstantStore, supervising


@dataclass(frozen=True)
class Do(Message[Any]):
    work: Any


@dataclass(frozen=True)
class DoAside(Do):
    pass


@dataclass(frozen=True)
class Spawn(Do):
    pass


async def nothing():
    return "done"


def raising(error):
    async def work():
        await trio.lowlevel.checkpoint()
        raise error

    return work


class Puppet(Actor):
    """Does whatever it is sent."""

    def __init__(self, context, start=nothing, close=nothing, hush=trio.lowlevel.checkpoint):
        super().__init__(context)
        self.start, self.close, self._hush = start, close, hush

    @handles
    async def do(self, message: Do):
        return await message.work()

    @handles_aside
    async def do_aside(self, message: DoAside):
        return await message.work()

    @handles
    async def spawn(self, message: Spawn):
        self.context.spawn(message.work)

    @handles
    async def hush(self, message: Hush):
        return await self._hush()


def puppet(**hooks):
    return lambda context: Puppet(context, **hooks)


async def crash(ref):
    await ref.ask(Spawn(raising(OSError("unplugged"))))
    await wait_all_tasks_blocked()


async def test_nothing_starts_until_it_is_asked(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        assert await supervisor.stop() == {}
        assert not ref.tell(Do(nothing))
        await trio.sleep(100)
        assert ref.status.state == "idle"
        assert await ref.ask(Do(nothing)) == "done"
        assert ref.status.state == "running"


async def test_a_crash_spares_the_others_and_is_reported_by_its_leaf_error(autojump_clock):
    async with supervising() as supervisor:
        news = []
        a, b = supervisor.add("a", Puppet), supervisor.add("b", Puppet)
        await b.ask(Do(nothing))
        with supervisor.events.listening(News, news.append):
            await crash(a)
        assert a.status == Status("a", "restarting", 1, None, "OSError: unplugged")
        assert [item.text for item in news] == ["a crashed: OSError: unplugged"]
        assert await a.ask(Do(nothing)) == "done"
        assert b.status == Status("b", "running")


async def fails_in_cleanup():
    try:
        await trio.sleep_forever()
    finally:
        raise OSError("in cleanup")


async def test_a_cleanup_error_neither_escapes_nor_swallows_cancellation(autojump_clock, tmp_path):
    async with trio.open_nursery() as nursery:
        ref = Supervisor(nursery, InstantStore(tmp_path / "db")).add("a", Puppet)
        await ref.ask(Spawn(fails_in_cleanup))
        await ref.ask(Spawn(trio.sleep_forever))
        await wait_all_tasks_blocked()
        nursery.cancel_scope.cancel()
    assert nursery.cancel_scope.cancelled_caught
    assert ref.status.restarts == 0


async def test_backoff_doubles_to_a_cap_then_the_next_request_tries_again(autojump_clock):
    began = []

    async def start():
        began.append(trio.current_time())
        if len(began) <= 5:
            raise OSError("no")

    async with supervising() as supervisor:
        ref = supervisor.add("a", puppet(start=start), Policy(budget=4, first_backoff=1, longest_backoff=5))
        ref.wake()
        await trio.sleep(1000)
        assert [later - earlier for earlier, later in pairwise(began)] == [1, 2, 4, 5]
        assert ref.status.state == "failed"
        assert await ref.ask(Do(nothing)) == "done"


async def test_a_healthy_spell_refills_the_budget(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet, Policy(budget=1))
        for _ in range(4):
            await crash(ref)
            await trio.sleep(11)
        assert (ref.status.state, ref.status.restarts) == ("running", 4)


async def test_an_absent_device_costs_no_budget_and_is_found_later(autojump_clock):
    async def start():
        if trio.current_time() < plugged_in:
            raise DeviceAbsent("Plug it in.")

    plugged_in = trio.current_time() + 101
    async with supervising() as supervisor:
        ref = supervisor.add("a", puppet(start=start))
        with pytest.raises(DeviceAbsent, match="Plug it in"):
            await ref.ask(Do(nothing))
        await trio.sleep(99)
        assert ref.status == Status("a", "waiting", 0, None, "Plug it in.")
        await trio.sleep(5)
        assert ref.status == Status("a", "running")


async def test_close_may_wait_after_cancellation_but_not_for_ever(autojump_clock, tmp_path):
    sent = []

    async def close():
        await trio.sleep(1)
        sent.append("note off")
        await trio.sleep_forever()

    async with trio.open_nursery() as nursery:
        await (
            Supervisor(nursery, InstantStore(tmp_path / "db")).add("a", puppet(close=close)).ask(Do(nothing))
        )
        cancelled = trio.current_time()
        nursery.cancel_scope.cancel()
    assert sent == ["note off"]
    assert trio.current_time() - cancelled == CLOSE_SECONDS


async def test_a_crash_answers_every_caller_at_once_and_replays_nothing(autojump_clock):
    played = []

    async def play():
        played.append("old note")

    async def crash_later():
        await trio.sleep(1)
        raise OSError("unplugged")

    async def ask(work):
        with pytest.raises(ActorDown, match="unplugged"):
            await ref.ask(Do(work))

    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        await ref.ask(Spawn(crash_later))
        began = trio.current_time()
        async with trio.open_nursery() as callers:
            callers.start_soon(ask, trio.sleep_forever)
            await wait_all_tasks_blocked()
            callers.start_soon(ask, play)
            assert ref.tell(Do(play))
        assert trio.current_time() - began == 1
        await ref.ask(Do(nothing))
        assert played == []


async def test_a_late_answer_is_harmless_and_an_expired_request_is_skipped(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        with pytest.raises(Overdue):
            await ref.ask(Do(partial(trio.sleep, 10)), within=1)
        with pytest.raises(Overdue):
            await ref.ask(Do(trio.sleep_forever), within=1)
        assert await ref.ask(Do(nothing)) == "done"
        assert ref.status.restarts == 0


async def test_a_handler_s_error_is_an_answer_and_the_actor_lives(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        with pytest.raises(Refusal, match=r"^Bad code\.$"):
            await ref.ask(Do(raising(ExceptionGroup("", [Refusal("Bad code.")]))))
        with pytest.raises(Refusal, match="KeyError"):
            await ref.ask(Do(raising(KeyError("x"))))
        assert ref.status == Status("a", "running")


async def test_a_full_mailbox_refuses_but_stop_gets_through(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        await ref.ask(Do(nothing))
        ref.tell(Do(trio.sleep_forever))
        await wait_all_tasks_blocked()
        assert all(ref.tell(Do(nothing)) for _ in range(CAPACITY))
        with pytest.raises(Refusal, match="busy"):
            await ref.ask(Do(nothing))
        assert await supervisor.stop() == {}


async def test_a_long_poll_does_not_hold_the_queue(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", Puppet)
        with pytest.raises(Overdue):
            await ref.ask(DoAside(trio.sleep_forever))
        assert await ref.ask(Do(nothing)) == "done"


@pytest.mark.parametrize("caller_leaves", [False, True])
async def test_an_actor_that_does_not_confirm_silence_is_replaced(autojump_clock, caller_leaves):
    async with supervising() as supervisor:
        deaf, good = supervisor.add("deaf", puppet(hush=trio.sleep_forever)), supervisor.add("good", Puppet)
        await deaf.ask(Do(nothing)), await good.ask(Do(nothing))
        epoch = supervisor.stops.epoch
        with trio.move_on_after(HUSH_SECONDS / 2 if caller_leaves else 100):
            assert list(await supervisor.stop()) == ["deaf"]
        await trio.sleep(HUSH_SECONDS)
        assert (deaf.status.restarts, good.status.restarts) == (1, 0)
        assert supervisor.stops.epoch > epoch


async def test_a_failing_listener_costs_neither_the_publisher_nor_other_listeners(autojump_clock):
    heard = []
    async with supervising() as supervisor:
        with (
            supervisor.events.listening(News, lambda _: 1 / 0),
            supervisor.events.listening(News, heard.append),
        ):
            supervisor.events.publish(News("kind", "text"))
    assert len(heard) == 1


async def test_a_start_that_hangs_has_a_deadline_and_holds_up_no_other_actor(autojump_clock):
    async with supervising() as supervisor:
        stuck = supervisor.add("stuck", puppet(start=trio.sleep_forever))
        stuck.wake()
        assert await supervisor.add("b", Puppet).ask(Do(nothing), within=1) == "done"
        with pytest.raises(Refusal, match="did not start"):
            await stuck.ask(Do(nothing), within=START_SECONDS + 1)


async def test_actors_end_one_by_one_in_reverse_order(autojump_clock):
    steps, states = [], []

    def closing(name):
        async def close():
            steps.append(f"{name} begins")
            await trio.sleep(1)
            steps.append(f"{name} ends")

        return puppet(close=close)

    async with supervising() as supervisor:
        for name in "ab":
            await supervisor.add(name, closing(name)).ask(Do(nothing))
        with supervisor.events.listening(Status, lambda status: states.append(status.state)):
            await supervisor.shut_down()
    assert steps == ["b begins", "b ends", "a begins", "a ends"]
    assert "restarting" not in states


async def test_actors_come_and_go(autojump_clock):
    async with supervising() as supervisor:
        old = supervisor.add("midi:x", Puppet)
        assert (await supervisor.restart("midi:x")).state == "running"
        await supervisor.remove("midi:x")
        assert supervisor.statuses() == []
        with pytest.raises(ActorDown):
            await old.ask(Do(nothing))
        assert await supervisor.add("midi:x", Puppet).ask(Do(nothing)) == "done"


async def test_what_is_asked_while_an_actor_restarts_goes_to_the_new_run(autojump_clock):
    async with supervising() as supervisor:
        ref = supervisor.add("a", puppet(close=partial(trio.sleep, 1)))
        await ref.ask(Do(nothing))
        supervisor.begin_restart("a")
        assert await ref.ask(Do(nothing)) == "done"
        assert ref.status.restarts == 1
