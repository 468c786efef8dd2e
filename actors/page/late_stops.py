"""Stops that the person made in a tab that had no link. The tab tells of one when it next greets.

Such a stop was meant for the music of that time. It keeps that from resuming, and leaves later music alone.
"""

from collections.abc import Callable

from backline.actors.runtime.stops import Stops

from .protocol import Hello


class LateStops:
    def __init__(self, stops: Stops, has_made_change: Callable[[], bool]) -> None:
        """`has_made_change` says whether anyone has changed the piece through this daemon."""
        self._stops = stops
        self._has_made_change = has_made_change
        self._held_epoch: int | None = None
        self._came_back_playing = False

    def hear(self, hello: Hello, will_have_player: bool) -> bool:
        """Returns whether the rig is to stop now. `will_have_player`: some tab plays after this greeting."""
        epoch = self._stops.own_epoch(hello.playback.epoch, hello.daemon_id)
        is_current = hello.stopped and not self._stops.came_since(epoch)
        if hello.daemon_id == self._stops.daemon_id:
            if is_current:
                return True
        elif is_current and hello.standby:
            self._held_epoch = epoch
        elif is_current:
            return not self._has_made_change()
        else:
            self._came_back_playing |= hello.playback.has_music
        return will_have_player and self._release_held()

    def _release_held(self) -> bool:
        """A standby tab's stop waits for the tab that played. If that returns with music, it was either
        started again or out of the stop's reach, and in that case the person was told so."""
        epoch, self._held_epoch = self._held_epoch, None
        if epoch is None or self._stops.came_since(epoch):
            return False
        return not (self._came_back_playing or self._has_made_change())
