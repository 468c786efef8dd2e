"""The processes of a home's rig, to kill, freeze and thaw."""

from contextlib import suppress

import psutil

from tests.support.home import is_alive, processes_of, until

PROCESS_OF_ACTOR = {"page": "browser", "sclang": "sclang", "midi:box": "midi"}


class Parts:
    def __init__(self, home):
        self.home = home
        self._frozen = []

    def servers(self):
        return [each.pid for each in processes_of(self.home) if each.info["name"] == "scsynth"]

    def find(self, status, **more):
        """Those that run, by name. `status` is the reply of daemon_status, and `more` is other ids."""
        pids = {"daemon": status["pid"], "scsynth": next(iter(self.servers()), None)} | more
        for actor in status["actors"]:
            for prefix, part in PROCESS_OF_ACTOR.items():
                if actor["name"].startswith(prefix):
                    pids[part] = actor["pid"]
        found = {}
        for part, pid in pids.items():
            with suppress(psutil.NoSuchProcess):
                if pid and is_alive(pid):
                    found[part] = psutil.Process(pid)
        return found

    async def kill(self, process):
        with suppress(psutil.NoSuchProcess):
            process.kill()
        await until(lambda: not is_alive(process.pid))

    def freeze(self, part, process):
        with suppress(psutil.NoSuchProcess):
            for each in [process, *(process.children(recursive=True) if part == "browser" else [])]:
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
                    self._frozen.append((part, each))

    def thaw(self, only=None, but=None):
        due = [each for each in self._frozen if only in (None, each[0]) and each[0] != but]
        for each in due:
            self._frozen.remove(each)
            with suppress(psutil.NoSuchProcess):
                each[1].resume()
