"""Silencing what a dead daemon left playing: a page, an IDE, stranded MIDI notes, Lexicon's player.

It runs the daemon's own actors for one stop, in the command's process. It serves no client and so does not
import the MCP SDK, which is half of a daemon's start. It resumes nothing.
"""

import signal
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

import structlog
import trio

from backline.actors.runtime.jobs import Outcome
from backline.actors.runtime.supervisor import Supervisor

from . import pulse
from .lock import sign_lock
from .logs import configure_logs
from .mcp.clients import Client
from .rig import Rig
from .safekeeping import Safekeeping, open_store
from .settings_file import SettingsFile
from .wiring import wire_all

log = structlog.get_logger()

# No daemon stays behind to stop a page or an IDE that is slow to reconnect, so they are given longer.
TRY_FOR_SECONDS = 5.0
RETRY_SECONDS = 0.2


class NoTools:
    async def call(self, client: Client, name: str, arguments: Mapping[str, Any]) -> Outcome:
        return Outcome({"error": "The daemon is not running."}, failed=True)

    def has_toolset(self, client: Client, name: str) -> bool:
        return False


def silence(lock: int) -> dict[str, str]:
    """The caller has taken the daemon's lock. Returns what did not confirm, by actor."""
    # A service that comes back asks the lock's holder to end. This ends soon in any case.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sign_lock(lock, is_busy=True)
    settings = SettingsFile()
    configure_logs(settings.current.log.level, to_stderr=False)
    return trio.run(stop_everything, settings)


async def stop_everything(settings: SettingsFile) -> dict[str, str]:
    with closing(open_store()) as store, ExitStack() as cleanup:
        Safekeeping(store)  # notes a repair for the next client
        async with trio.open_nursery() as nursery:
            rig = Rig(settings, store, Supervisor(nursery, store), nursery, cleanup)
            rig.tools = NoTools()
            wire_all(rig)
            doubts = await rig.supervisor.stop(by_person=True)
            deadline = trio.current_time() + TRY_FOR_SECONDS
            while doubts and trio.current_time() < deadline:
                await trio.sleep(RETRY_SECONDS)
                doubts = await rig.supervisor.stop(by_person=True, only=doubts)
            pulse.clear_stop_request()
            log.info("silenced without a daemon", unconfirmed=doubts)
            await rig.supervisor.shut_down()
            nursery.cancel_scope.cancel()
    return doubts
