"""The limits on a client that runs a show or has read strangers' text in one.

Such a client may have been talked into anything, so nothing that a client can do lifts them: only the
person's stop does. They are kept in the store alone, so they also hold while an actor is down.
"""

from collections.abc import Callable

from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.store import Store

from .memory import LIMITS, LimitRecord
from .settings import ShowSettings

HAS_READ = "Refused because this client runs a show, or has read strangers' text in one."
MAY_HAVE_READ = (
    "Refused because a client that read strangers' text in a show has left, and this may be the same one."
)


class ShowLimits:
    """`connected` gives the ids of the models that are connected now."""

    def __init__(self, store: Store, connected: Callable[[], set[str]]) -> None:
        self._store = store
        self._connected = connected

    @property
    def in_force(self) -> bool:
        return self._store.get(LIMITS).in_force

    def require(self, client: str, power: str, settings: ShowSettings) -> None:
        """Raises a `Refusal` if this model may not use this power."""
        if not getattr(settings, f"allow_{power}") and (reason := self._reason_to_limit(client)):
            raise Refusal(
                f"{reason} Only the person can lift this, with Stop in the page or `backline hush`, even if "
                f"nothing plays. Or they can set allow_{power} = true under [show] in config.toml."
            )

    def impose(self, host: str | None) -> None:
        self._store.set_soon(LIMITS, self._store.get(LIMITS).model_copy(update={"in_force": True}))
        if host:
            self.add_reader(host)

    def lift(self) -> None:
        self._store.set_soon(LIMITS, LimitRecord())

    def add_reader(self, client: str) -> None:
        """Outside a show it does nothing: requests are then the person's own."""
        if (record := self._store.get(LIMITS)).in_force:
            record.readers.add(client)
            self._save(record, self._connected())

    def client_left(self, client: str) -> None:
        if client in (record := self._store.get(LIMITS)).readers:
            self._save(record, self._connected() | {client})

    def _save(self, record: LimitRecord, connected: set[str]) -> None:
        if record.readers <= connected:
            record.bystanders = connected - record.readers
        self._store.set_soon(LIMITS, record)

    def _reason_to_limit(self, client: str) -> str | None:
        record = self._store.get(LIMITS)
        if client in record.readers:
            return HAS_READ
        # A client that starts its shim again has a new id, and still has the conversation.
        if client not in record.bystanders and record.readers - self._connected():
            return MAY_HAVE_READ
        return None
