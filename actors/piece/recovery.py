"""Gets the music back whenever there should be some and no page has it."""

from collections.abc import Awaitable, Callable

import trio

from backline.actors.page.messages import Revive
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.ref import Ref

from .check import SETUP_SECONDS
from .tracker import PlaybackTracker

MOST_REVIVALS = 8  # in a row, with no music between them
FIRST_RETRY_SECONDS = 0.1


class Recovery:
    def __init__(self, tracker: PlaybackTracker, page: Ref, resume: Callable[[], Awaitable[None]]) -> None:
        """`resume` gives the head version to a page that needs it."""
        self._tracker = tracker
        self._state = tracker.state
        self._page = page
        self._resume = resume
        self._revivals = 0

    async def run(self) -> None:
        state = self._state
        while True:
            if state.heard or state.phase == "stopped":
                self._revivals = 0
            if state.phase == "needs_page":
                await self._revive()
            elif state.phase == "needs_music":
                await self._give_music()
            else:
                await self._tracker.changed.next.wait()

    async def _revive(self) -> None:
        """A browser that will not start now may start soon, as when the disk was full for a moment."""
        self._revivals += 1
        if self._revivals > MOST_REVIVALS:
            self._give_up("The browser keeps crashing, so the music stopped.")
            return
        try:
            if not await self._page.ask(Revive(), 2 * SETUP_SECONDS):
                self._give_up("The page was closed or has hung, so the music stopped.")
                return
        except Refusal as refusal:
            if self._revivals == MOST_REVIVALS:
                self._give_up(f"The page was lost, so the music stopped. {refusal}")
        with trio.move_on_after(FIRST_RETRY_SECONDS * 2**self._revivals):
            await self._tracker.changed.until(lambda: self._state.phase != "needs_page")

    async def _give_music(self) -> None:
        report, reason = self._state.report, "It failed as it began to play."
        try:
            await self._resume()
        except Refusal as refusal:
            reason = str(refusal)
        # If the page has gone or changed meanwhile, that was the cause, and the next one gets its chance.
        if self._state.phase == "needs_music" and self._state.report is report:
            self._tracker.follow(self._state.lose_music(f"The music could not resume: {reason}"))

    def _give_up(self, reason: str) -> None:
        if self._state.phase == "needs_page":
            self._tracker.follow(self._state.lose_music(reason))
