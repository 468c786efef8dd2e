"""What the actor hands to each host."""

from dataclasses import dataclass

from backline.actors.runtime.actor import Context
from backline.actors.runtime.signal import Signal
from backline.actors.runtime.store import Store

from ..connection.post import PostWindow
from ..restore.tracker import DefinitionTracker
from ..server.capture import Captures


@dataclass(frozen=True)
class Shared:
    context: Context
    store: Store
    tracker: DefinitionTracker
    post: PostWindow
    captures: Captures
    changed: Signal  # fired when a session begins, ends or reports a new state
