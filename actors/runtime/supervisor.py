"""One-for-one supervision: each actor has its own restart budget, and none can take down another."""

import time
from dataclasses import dataclass, field

import structlog
import trio

from .events import Events
from .guardian import Guardian
from .mailbox import Mailbox
from .messages import ActorDown, DeviceAbsent, Hush, News, Refusal
from .ref import Ref, Status
from .run import Factory, Run, describe, leaf_error

log = structlog.get_logger()

# How long an actor has to confirm silence before it is replaced.
HUSH_SECONDS = 2.0


@dataclass(frozen=True)
class Policy:
    budget: int = 5  # crashes in a row before the actor is left `failed`
    first_backoff: float = 0.05
    longest_backoff: float = 5.0
    healthy_after: float = 10.0  # a run this long refills the budget
    absent_retry: float = 2.0  # how often an absent device is looked for; `math.inf` is only on request


DEFAULT_POLICY = Policy()


@dataclass
class Supervised:
    ref: Ref
    factory: Factory
    policy: Policy
    run: Run | None = None
    began: trio.lowlevel.ParkingLot = field(default_factory=trio.lowlevel.ParkingLot)
    between_runs: trio.CancelScope = field(default_factory=trio.CancelScope)
    gone: trio.Event = field(default_factory=trio.Event)


class Supervisor:
    def __init__(self, nursery: trio.Nursery, events: Events | None = None) -> None:
        self.events = events or Events()
        self.guardian = Guardian()
        # Taken from the wall clock, so that it also rises from one daemon to the next.
        self.epoch = time.time_ns() // 1_000_000
        self._nursery = nursery
        self._refs: dict[str, Ref] = {}
        self._actors: dict[str, Supervised] = {}

    def ref(self, name: str) -> Ref:
        """The reference to an actor, which may be added later: wiring needs no order."""
        if name not in self._refs:
            self._refs[name] = Ref(name, self.events)
        return self._refs[name]

    def add(self, name: str, factory: Factory, policy: Policy = DEFAULT_POLICY) -> Ref:
        """Adds an actor, idle until it is first asked or woken."""
        if name in self._actors:
            raise ValueError(f"there is already an actor named {name}")
        actor = self._actors[name] = Supervised(self.ref(name), factory, policy)
        self._nursery.start_soon(self._supervise, actor, name=name)
        self.events.publish(actor.ref.status)
        return actor.ref

    def __contains__(self, name: str) -> bool:
        return name in self._actors

    def statuses(self) -> list[Status]:
        return [actor.ref.status for actor in self._actors.values()]

    async def remove(self, name: str) -> None:
        if actor := self._actors.get(name):
            actor.ref.removed = True
            self._interrupt(actor)
            await actor.gone.wait()

    async def restart(self, name: str) -> Status:
        """Replaces an actor, and returns once the new run is ready or has failed."""
        if name not in self._actors:
            raise Refusal(f"There is no actor named {name!r}.", valid=list(self._actors))
        actor = self._actors[name]
        self._interrupt(actor)
        await actor.began.park()
        if actor.run:
            await actor.run.settled.wait()
        return actor.ref.status

    def raise_epoch(self) -> int:
        self.epoch = max(self.epoch + 1, time.time_ns() // 1_000_000)
        return self.epoch

    async def hush(self, by_person: bool = False) -> dict[str, str]:
        """Silences every actor at once. Returns what is unconfirmed, by actor."""
        message = Hush(self.raise_epoch(), by_person)
        unconfirmed: dict[str, str] = {}

        async def hush_one(actor: Supervised) -> None:
            try:
                if doubt := await actor.ref.ask(message, within=HUSH_SECONDS):
                    unconfirmed[actor.ref.name] = doubt
            except Refusal as error:
                unconfirmed[actor.ref.name] = f"did not confirm and is being replaced: {error}"
                self._interrupt(actor)

        # Shielded: an actor that does not confirm is replaced even if whoever asked has gone.
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for actor in self._actors.values():
                    if Hush in actor.ref.handled:
                        nursery.start_soon(hush_one, actor)
        return unconfirmed

    async def shut_down(self) -> None:
        """Ends the actors in the reverse of the order in which they were added."""
        while self._actors:
            await self.remove(next(reversed(self._actors)))
        self.guardian.dismiss()

    @staticmethod
    def _interrupt(actor: Supervised) -> None:
        if actor.run:
            actor.run.end()
        actor.between_runs.cancel()

    async def _supervise(self, actor: Supervised) -> None:
        ref, policy = actor.ref, actor.policy
        crashes = 0
        with actor.between_runs:
            await ref.wanted.wait()
        while not ref.removed:
            began = trio.current_time()
            error = await self._run_once(actor)
            if ref.removed:
                break
            if trio.current_time() - began >= policy.healthy_after:
                crashes = 0
            with actor.between_runs:
                if error is None:
                    ref.update(state="restarting", restarts=ref.status.restarts + 1)
                    await trio.lowlevel.checkpoint()
                elif isinstance(error, DeviceAbsent):
                    ref.update(state="waiting", last_error=str(error))
                    with trio.move_on_after(policy.absent_retry):
                        await ref.wanted.wait()
                elif (crashes := crashes + 1) > policy.budget:
                    ref.update(state="failed", last_error=describe(error))
                    crashes = 0
                    await ref.wanted.wait()
                else:
                    ref.update(
                        state="restarting", restarts=ref.status.restarts + 1, last_error=describe(error)
                    )
                    await trio.sleep(min(policy.first_backoff * 2 ** (crashes - 1), policy.longest_backoff))
        ref.mailbox.fail_all(ActorDown(f"{ref.name} has ended."))
        del self._actors[ref.name], self._refs[ref.name]
        ref.update(state="idle")
        actor.began.unpark_all()
        actor.gone.set()

    async def _run_once(self, actor: Supervised) -> BaseException | None:
        ref = actor.ref
        was_absent = ref.status.state == "waiting"
        run = actor.run = Run(ref, actor.factory, self)
        actor.between_runs = trio.CancelScope()
        actor.began.unpark_all()
        ref.update(state="starting", last_error=None if was_absent else ref.status.last_error)
        error: BaseException | None = None
        try:
            await run.go()
        except* Exception as errors:  # lets cancellation through, also when it comes mixed with errors
            error = leaf_error(errors)
        if isinstance(error, DeviceAbsent):
            if not was_absent:
                log.info("device absent", actor=ref.name, reason=str(error))
        elif error:
            surprise = None if isinstance(error, Refusal) else error
            log.error("actor crashed", actor=ref.name, error=describe(error), exc_info=surprise)
            if run.ready and not ref.removed:
                self.events.publish(News("actor_crashed", f"{ref.name} crashed: {describe(error)}"))
        if isinstance(error, DeviceAbsent) or (isinstance(error, Refusal) and not run.ready):
            ref.mailbox.fail_all(error)
        else:
            how = f"crashed ({describe(error)})" if error else "ended" if ref.removed else "was restarted"
            ref.mailbox.fail_all(ActorDown(f"{ref.name} {how} before it answered. Check, then try again."))
        ref.mailbox, ref.wanted = Mailbox(ref.name), trio.Event()
        ref.update(pid=None)
        actor.run = None
        run.settled.set()
        return error
