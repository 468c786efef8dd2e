"""One-for-one supervision: each actor has its own restart budget, and none can take down another."""

from collections.abc import Collection
from dataclasses import dataclass, field

import structlog
import trio

from .actor import Factory
from .claims import Claims
from .events import Events
from .guardian import Guardian
from .jobs import Jobs
from .mailbox import Mailbox
from .messages import ActorDown, DeviceAbsent, News, Refusal
from .policy import DEFAULT_POLICY, Policy
from .ref import Ref, Status
from .run import HUSH_SECONDS, Run, describe, leaf_error
from .stops import Stops
from .store import Store

log = structlog.get_logger()

UNANSWERED = "it did not confirm in time. It is being replaced, and is silenced as it starts."


@dataclass
class Supervised:
    ref: Ref
    factory: Factory
    policy: Policy
    run: Run | None = None
    has_been_ready: bool = False
    began: trio.lowlevel.ParkingLot = field(default_factory=trio.lowlevel.ParkingLot)
    between_runs: trio.CancelScope = field(default_factory=trio.CancelScope)
    gone: trio.Event = field(default_factory=trio.Event)


class Supervisor:
    def __init__(self, nursery: trio.Nursery, store: Store, resuming: bool = False) -> None:
        """`resuming` says that the last daemon was cut short, so that its actors may carry on."""
        self.events = Events()
        self.claims = Claims()
        self.jobs = Jobs(self.events)
        self.guardian = Guardian()
        self.stops = Stops(store, self.events)
        self.resuming = resuming
        self._nursery = nursery
        self._store = store
        self._actors: dict[str, Supervised] = {}
        self._saving = trio.CancelScope()
        nursery.start_soon(self._keep_saving)

    def ref(self, name: str) -> Ref:
        return self._named(name).ref

    def add(self, name: str, factory: Factory, policy: Policy = DEFAULT_POLICY) -> Ref:
        """Adds an actor, idle until it is first asked or woken."""
        if name in self._actors:
            raise ValueError(f"there is already an actor named {name}")
        actor = self._actors[name] = Supervised(Ref(name, self.events), factory, policy)
        self._nursery.start_soon(self._supervise, actor, name=name)
        self.events.publish(actor.ref.status)
        if self.stops.owed_by(name):  # the last daemon ended before this one had fallen silent
            actor.ref.wake()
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

    def begin_restart(self, name: str) -> None:
        """Ends an actor's run. Whatever it is asked from this moment on goes to the next one."""
        actor = self._named(name)
        if actor.run and actor.ref.mailbox is actor.run.mailbox:
            actor.ref.mailbox = Mailbox(name)
        self._interrupt(actor)

    async def restart(self, name: str) -> Status:
        """Replaces an actor, and returns once the new run is ready or has failed."""
        self.begin_restart(name)
        actor = self._named(name)
        await actor.began.park()
        if actor.run:
            await actor.run.settled.wait()
        return actor.ref.status

    def begin_stop(self, by_person: bool = False, only: Collection[str] | None = None) -> list[str]:
        """Starts a new epoch, and has every actor that may be sounding fall silent. Returns their names.

        One that is down is started for it at once, whatever its backoff: a page or an IDE plays on without
        its actor. One that nothing has woken has nothing to silence.
        """
        told = [
            actor
            for name, actor in self._actors.items()
            if actor.ref.can_sound
            and (actor.ref.status.state != "idle" or actor.ref.wanted.is_set())
            and (only is None or name in only)
        ]
        names = [actor.ref.name for actor in told]
        self.stops.begin(names, by_person, whole_rig=only is None)
        for actor in told:
            actor.between_runs.cancel()
        return names

    async def stop(self, by_person: bool = False, only: Collection[str] | None = None) -> dict[str, str]:
        """Like `begin_stop`, and waits until that is confirmed and stored. Returns the doubts, by actor."""
        names, deadline = self.begin_stop(by_person, only), trio.current_time() + HUSH_SECONDS
        answers = await self.stops.doubts(names, self.stops.epoch, HUSH_SECONDS)
        with trio.move_on_at(deadline):
            await self._store.settled()
        return {name: doubt for name in names if (doubt := answers.get(name, UNANSWERED))}

    async def shut_down(self) -> None:
        """Ends the actors in the reverse of the order in which they were added."""
        while self._actors:
            await self.remove(next(reversed(self._actors)))
        self.guardian.dismiss()
        await self._store.settled()
        self._saving.cancel()

    async def _keep_saving(self) -> None:
        with self._saving:
            await self._store.keep_saving()

    def _named(self, name: str) -> Supervised:
        if name not in self._actors:
            raise Refusal(f"There is no actor named {name[:80]!r}.", valid=list(self._actors))
        return self._actors[name]

    @staticmethod
    def _interrupt(actor: Supervised) -> None:
        if actor.run:
            actor.run.end()
        actor.between_runs.cancel()

    def _excuse(self, ref: Ref) -> None:
        """A stop does not wait for an actor that has ended or has no device. A later run still gets it."""
        if owed := self.stops.owed_by(ref.name):
            self.stops.answer(ref.name, owed, None, still_owing=True)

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
                    await trio.sleep(policy.backoff(crashes))
        ref.mailbox.fail_all(ActorDown(f"{ref.name} has ended."))
        del self._actors[ref.name]
        self._excuse(ref)
        ref.update(state="idle")
        actor.began.unpark_all()
        actor.gone.set()

    async def _run_once(self, actor: Supervised) -> BaseException | None:
        ref = actor.ref
        was_absent = ref.status.state == "waiting"
        run = actor.run = Run(ref, actor.factory, self, self.resuming or actor.has_been_ready)
        actor.between_runs = trio.CancelScope()
        actor.began.unpark_all()
        ref.update(state="starting", last_error=None if was_absent else ref.status.last_error)
        error: BaseException | None = None
        try:
            await run.go()
        except* Exception as errors:  # lets cancellation through, also when it comes mixed with errors
            error = leaf_error(errors)
        actor.has_been_ready |= run.ready
        if isinstance(error, DeviceAbsent):
            self._excuse(ref)
            if not was_absent:
                log.info("device absent", actor=ref.name, reason=str(error))
        elif error:
            surprise = None if isinstance(error, Refusal) else error
            log.error("actor crashed", actor=ref.name, error=describe(error), exc_info=surprise)
            if run.ready and not ref.removed:
                self.events.publish(News("actor_crashed", f"{ref.name} crashed: {describe(error)}"))
        if isinstance(error, DeviceAbsent) or (isinstance(error, Refusal) and not run.ready):
            run.mailbox.fail_all(error)
        else:
            how = f"crashed ({describe(error)})" if error else "ended" if ref.removed else "was restarted"
            run.mailbox.fail_all(ActorDown(f"{ref.name} {how} before it answered. Check, then try again."))
        if ref.mailbox is run.mailbox:
            ref.mailbox = Mailbox(ref.name)
        ref.wanted = trio.Event()
        ref.update(pid=None)
        actor.run = None
        run.settled.set()
        return error
