"""Whether there should be music, which outlasts the page that plays it, and getting a page back for it."""

from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.page.messages import PageAway, PageJoined, Playback, Revive
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Hush, News, Refusal
from backline.actors.runtime.ref import Ref, Status

from .check import SETUP_SECONDS
from .messages import MusicStopped
from .standing import Standing

MOST_REVIVALS = 8  # in a row, with no music between them
FIRST_RETRY_SECONDS = 0.1


class Keeper:
    def __init__(
        self, context: Context, standing: Standing, page: Ref, transport: Ref, file: Path, resuming: bool
    ) -> None:
        self._context = context
        self._standing = standing
        self._page = page
        self._transport = transport
        self._file = file
        self._revivals = 0
        self._one_revival = trio.Lock()
        self.want(resuming and file.exists())
        context.listen(Playback, self._playback)
        context.listen(PageJoined, self._page_joined)
        context.listen(PageAway, self._page_away)
        context.listen(Status, self._status)

    @property
    def page_should_resume(self) -> bool:
        return self.wanted and self._standing.playback is not None and not self._standing.has_music

    def want(self, music: bool) -> None:
        """A file tells the next daemon, because removing one is quick and works on a full disk too."""
        self.wanted = music
        with suppress(OSError):
            if music:
                self._file.touch()
            else:
                self._file.unlink()

    def stopped(self, by_person: bool) -> None:
        if self.wanted:
            self._context.publish(MusicStopped(by_person))
            if by_person:
                self._context.publish(News("stopped", "The person stopped the music."))
        self.want(False)

    def lose_music(self, reason: str) -> None:
        self._revivals = 0
        self._standing.error = {"message": reason}
        self._context.publish(News("music_lost", reason))
        self._give_up(by_person=False)

    async def revive(self) -> None:
        """A browser that will not start now may start soon, as when the disk was full for a moment."""
        async with self._one_revival:
            reason = "The browser keeps crashing, so the music stopped."
            while self.wanted and not self._standing.playback:
                self._revivals += 1
                if self._revivals > MOST_REVIVALS:
                    self.lose_music(reason)
                    return
                try:
                    if not await self._page.ask(Revive(), 2 * SETUP_SECONDS) and self.wanted:
                        self.lose_music("The page was closed, so the music stopped.")
                except Refusal as refusal:
                    reason = f"The page was lost, so the music stopped. {refusal}"
                    await trio.sleep(FIRST_RETRY_SECONDS * 2**self._revivals)

    def _give_up(self, by_person: bool) -> None:
        self.stopped(by_person)
        self._transport.tell(Hush(self._context.stops.epoch))

    def _playback(self, playback: Playback) -> None:
        before = self._standing.playback
        self._standing.set_playback(playback)
        if playback.version:
            self._revivals = 0
        if not playback.has_music and (before is None or before.has_music):
            # Only the person raises the epoch from the page's side.
            self._give_up(by_person=bool(before and playback.epoch > before.epoch))

    def _page_joined(self, joined: PageJoined) -> None:
        self._standing.set_playback(joined.playback)
        if joined.stopped:
            self._give_up(by_person=True)
        self.want(self.wanted or joined.playback.has_music)

    def _page_away(self, away: PageAway) -> None:
        if not away.reloading:
            self._standing.version = self._standing.head  # a change that was waiting is what resumes
            self._context.spawn(self.revive)
        self._standing.page_away(away)

    def _status(self, status: Status) -> None:
        if status.name == self._page.name and status.state == "restarting":
            self._page_away(PageAway())
