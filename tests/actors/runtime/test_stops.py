"""A stop reaches an actor in every state, and what was asked for before it is dropped. Time is simulated."""

import math
from dataclasses import dataclass

import pytest
import trio

from backline.actors.runtime.actor import Actor, handles
from backline.actors.runtime.messages import DeviceAbsent, Hush, Message, Refusal, Stoppable, StoppedFirst
from backline.actors.runtime.policy import Policy
from tests.support.supervising import InstantStore, supervising


@dataclass(frozen=True)
class Play(Stoppable[None]):
    seconds_to_prepare: float = 0


@dataclass(frozen=True)
class Crash(Message[None]):
    pass


@dataclass
class Device:
    """Like a page or an IDE, it sounds on without its actor, which starts it again if it may resume."""

    sounds: bool = False
    played: bool = False
    start_seconds: float = 0
    close_seconds: float = 0
    start_error: Exception | None = None
    is_deaf: bool = False


class Player(Actor):
    def __init__(self, context, device):
        super().__init__(context)
        self.device = device

    async def start(self):
        if self.device.start_error:
            raise self.device.start_error
        self.device.sounds |= self.resuming and self.device.played
        await trio.sleep(self.device.start_seconds)

    async def close(self):
        await trio.sleep(self.device.close_seconds)

    @handles
    async def play(self, message: Play):
        with self.stops.unless_stopped(message.epoch):
            await trio.sleep(message.seconds_to_prepare)
        self.device.sounds = self.device.played = True

    @handles
    async def crash(self, message: Crash):
        async def fail():
            raise OSError("crash")

        self.context.spawn(fail)

    @handles
    async def hush(self, message: Hush):
        await trio.sleep(math.inf if self.device.is_deaf else 0.01)
        self.device.sounds = self.device.played = False


async def playing(supervisor, device, **policy):
    ref = supervisor.add("player", lambda context: Player(context, device), Policy(**policy))
    await ref.ask(Play(epoch=supervisor.stops.epoch))
    return ref


@pytest.mark.parametrize("state", ["running", "closing", "starting", "restarting", "failed", "waiting"])
async def test_a_stop_reaches_an_actor_in_every_state(autojump_clock, state):
    device = Device(start_seconds=1, close_seconds=0.5 if state == "closing" else 0)
    async with supervising() as supervisor, trio.open_nursery() as nursery:
        budget = 0 if state == "failed" else 5
        ref = await playing(supervisor, device, first_backoff=60, longest_backoff=60, budget=budget)
        if state in ("closing", "starting", "waiting"):
            device.start_error = DeviceAbsent("Away.") if state == "waiting" else None
            nursery.start_soon(supervisor.restart, "player")
        elif state != "running":
            ref.tell(Crash())
        await trio.sleep(0.1)
        assert ref.status.state == state.replace("closing", "running")
        device.start_error = None
        assert await supervisor.stop() == {}
        assert not device.sounds
        await trio.sleep(100)
        assert not device.sounds


async def test_a_stop_that_is_not_confirmed_is_named_and_reaches_the_next_daemon(autojump_clock, tmp_path):
    device = Device(is_deaf=True)
    async with supervising(InstantStore(tmp_path / "db")) as supervisor:
        await playing(supervisor, device)
        assert list(await supervisor.stop()) == ["player"]
        assert device.sounds
    device.is_deaf = False
    async with supervising(InstantStore(tmp_path / "db"), resuming=True) as supervisor:
        assert supervisor.stops.epoch == 1
        ref = supervisor.add("player", lambda context: Player(context, device))
        await trio.sleep(1)
        assert not device.sounds
        await ref.ask(Play(epoch=1))
        await supervisor.restart("player")
        await trio.sleep(10)
        assert device.sounds  # the old stop has been paid for


async def test_an_absent_device_is_no_doubt_and_does_not_resume_when_it_is_back(autojump_clock):
    device = Device()
    async with supervising() as supervisor:
        await playing(supervisor, device)
        device.sounds, device.start_error = False, DeviceAbsent("Unplugged.")
        await supervisor.restart("player")
        assert await supervisor.stop() == {}
        device.start_error = None
        await trio.sleep(10)
        assert (supervisor.ref("player").status.state, device.sounds) == ("running", False)


async def test_a_stop_drops_what_is_being_prepared_and_what_is_queued(autojump_clock):
    async def dropped(seconds):
        with pytest.raises(StoppedFirst):
            await ref.ask(Play(seconds, epoch=0))

    device = Device()
    async with supervising() as supervisor, trio.open_nursery() as nursery:
        ref = await playing(supervisor, device)
        nursery.start_soon(dropped, 5)
        await trio.sleep(1)
        nursery.start_soon(dropped, 0)
        await trio.sleep(1)
        await supervisor.stop()
    assert not device.sounds


async def test_a_stop_of_some_actors_leaves_the_others(autojump_clock):
    device = Device()
    async with supervising() as supervisor:
        await playing(supervisor, device)
        await supervisor.stop(only=["piece"])
        assert device.sounds and supervisor.stops.came_since(0) and not supervisor.stops.rig_stopped_since(0)


async def test_an_unknown_actor_is_an_error_at_once(supervisor):
    with pytest.raises(Refusal, match="no actor named 'pgae'"):
        supervisor.ref("pgae")
