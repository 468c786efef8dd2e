"""Carrying a change of the settings into the running daemon."""

from collections.abc import Collection

import structlog
import trio

from backline.actors.runtime.messages import Json, News
from backline.actors.runtime.ref import Ref

from .logs import set_log_level
from .mcp.clients import Client
from .rig import Rig
from .settings import Settings, changed_keys

log = structlog.get_logger()

LOOK_SECONDS = 1.5
# A changed file is taken up once it has stayed the same for this long.
REST_SECONDS = 0.3


def depends_on(sections: Collection[str], keys: Collection[str]) -> bool:
    return any(key in sections or key.partition(".")[0] in sections for key in keys)


class Reloader:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._file = rig.settings_file
        self._complaint: str | None = None
        self._told: set[str] = set()  # the clients that have heard the present complaint
        self._keeping = trio.Lock()
        self._file.on_change = self._apply
        rig.news_sources.append(self._complain)
        self._note_complaint()

    async def watch(self) -> None:
        """Reading a small file now and then costs next to nothing, and works however it was saved."""
        while True:
            is_changing = self._file.look()
            await trio.sleep(REST_SECONDS if is_changing else LOOK_SECONDS)

    async def keep(self) -> None:
        async with self._keeping:
            if not self._file.is_kept:
                await trio.to_thread.run_sync(self._file.keep)

    def _apply(self, before: Settings) -> None:
        is_mended = self._complaint and not self._file.complaint
        self._note_complaint()
        self._rig.nursery.start_soon(self.keep)
        if not (keys := changed_keys(before, self._rig.settings)):
            if is_mended:
                text = "config.toml is in force again. No setting changed."
                self._rig.supervisor.events.publish(News("settings_changed", text))
            return
        set_log_level(self._rig.settings.log.level)
        text = f"config.toml changed: {', '.join(keys)}."
        not_default = changed_keys(Settings(), self._rig.settings)
        if reset := [key for key in keys if key not in not_default]:
            text += f" Back at the default: {', '.join(reset)}."
        if "page.port" in keys and self._has_window(before):
            keys.remove("page.port")
            text += " The open page keeps its port. Close it, and restart_device page moves it."
        refs = [
            self._rig.supervisor.ref(name)
            for name, sections in self._rig.sections.items()
            if depends_on(sections, keys) and name in self._rig.supervisor
        ]
        if restarted := [ref.name for ref in refs if ref.status.state != "idle" and self._restart(ref)]:
            text += f" Restarted: {', '.join(restarted)}."
        log.info("settings changed", keys=keys, restarted=restarted)
        self._rig.supervisor.events.publish(News("settings_changed", text))

    def _has_window(self, settings: Settings) -> bool:
        """A window would play on at the old address, where no stop could reach it."""
        return (
            settings.page.browser != "headless" and self._rig.supervisor.ref("page").status.state == "running"
        )

    def _restart(self, ref: Ref) -> bool:
        """From this moment, requests go to a run that has the new settings."""
        if not ref.is_up:
            ref.wake()  # the change may be what a failed or absent actor was waiting for
            return False
        self._rig.supervisor.begin_restart(ref.name)
        return True

    def _note_complaint(self) -> None:
        if self._complaint != self._file.complaint:
            self._complaint, self._told = self._file.complaint, set()
            if self._complaint:
                log.warning("settings not used", reason=self._complaint)

    async def _complain(self, client: Client) -> list[Json]:
        # With no good settings, each refusal gives the reason already.
        if not self._complaint or client.id in self._told or self._file.good_content is None:
            return []
        self._told.add(client.id)
        return [{"kind": "settings_not_used", "text": self._complaint}]
