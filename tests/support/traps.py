"""Brings any actor of a real daemon into any state. From outside, most of them cannot be made to crash."""

from pathlib import Path

from tests.support.home import until

TRAPS = {"starting": "hold", "waiting": "absent", "restarting": "crash", "failed": "crash"}
# By this crash in a row the backoff is long enough for a call to land in it.
CRASHES = 4


class Traps:
    def __init__(self, home):
        self._folder = home.path / "traps"
        self._folder.mkdir()
        site = Path(__file__).with_name("site")
        home.env |= {"PYTHONPATH": str(site), "ACTOR_TRAPS": str(self._folder)}

    async def bring(self, caller, actor, state):
        """Returns once the actor is in that state. `caller` is a "cli" one. `clear` lets the next run be."""

        async def status():
            actors = (await caller.insist("daemon_status"))["actors"]
            return next((each for each in actors if each["name"] == actor), {"restarts": 0, "state": None})

        async def is_there():
            now = await status()
            trapped = state == "starting" or "test" in (now.get("last_error") or "")
            backed_off = state != "restarting" or now["restarts"] - before["restarts"] >= CRASHES
            if now["state"] == "failed" and state == "restarting":
                await caller.send("restart_device", name=actor)
            return now["state"] == state and trapped and backed_off

        before = await status()
        (self._folder / actor).write_text(TRAPS[state])
        await caller.send("restart_device", name=actor)
        await until(is_there, what=f"{actor} is {state}")

    def clear(self):
        for trap in self._folder.iterdir():
            trap.unlink()
