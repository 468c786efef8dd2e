"""The actor that says what a sound's name means, and hands out its files."""

from collections.abc import Mapping
from pathlib import Path

from backline.actors.runtime.actor import Actor, Context, handles_aside
from backline.actors.runtime.wording import nearest

from .built_in import KIT, BuiltIn, files_of
from .messages import Asset, Fetch, LookUp, Sound, StandIn


class Samples(Actor):
    def __init__(self, context: Context, cache: Path) -> None:
        super().__init__(context)
        self._built_in = BuiltIn(context, cache / "built-in")

    async def start(self) -> None:
        self._built_in.prepare()

    @handles_aside
    async def look_up(self, message: LookUp) -> Mapping[str, Sound]:
        return {name: self._sound(name) for name in message.names}

    @handles_aside
    async def fetch(self, message: Fetch) -> Asset:
        return Asset(await self._built_in.file(message.path.removeprefix("built-in/")), "audio/wav")

    def _sound(self, name: str) -> Sound:
        if name in KIT:
            return Sound(files_of(name))
        if (drum := name.rpartition("_")[2]) in KIT:
            return Sound(stand_in=StandIn(files_of(drum), f"The built-in {drum} plays in place of {name}."))
        return Sound(reason=f"There is no sound named {name}.", nearest=nearest(name, KIT))
