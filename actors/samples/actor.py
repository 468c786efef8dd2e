"""The actor that says what a sound's name means, and hands out its files."""

import math
import os
from collections.abc import Mapping
from pathlib import Path

import trio

from backline.actors.runtime.actor import Actor, Context, handles_aside
from backline.actors.runtime.messages import Json, Refusal

from .address import Address
from .built_in import BuiltIn
from .built_in_names import KIT
from .cache import Cache
from .downloads import Downloads
from .listing import list_sounds
from .messages import Asset, Fetch, FetchPack, ListSounds, LookUp, PackProgress, Sound
from .names import Names
from .own_folders import AUDIO_TYPES, OwnFolders
from .packs import LISTS, PACKS, Packs
from .settings import SamplesSettings
from .whole_packs import WholePacks

# People add to their own repositories, so a list that a piece loads is renewed in the background.
LIST_FRESH_SECONDS = 300


class Samples(Actor):
    def __init__(self, context: Context, settings: SamplesSettings, cache: Path, config: Path) -> None:
        """A sample folder that is not absolute is taken from `config`."""
        super().__init__(context)
        folders = [config / os.path.expanduser(folder) for folder in settings.folders]
        self._own = OwnFolders(folders, settings.file_mb * 1e6)
        self._built_in = BuiltIn(context, cache / "built-in")
        self._cache = Cache(cache / "downloads", round(settings.cache_mb * 1e6))
        self._downloads = Downloads(context, settings, self._cache)
        self._packs = Packs(context, self._downloads, self._cache, settings.wait_seconds)
        self._names = Names(self._own, self._built_in, self._packs, settings.download)
        self._whole_packs = WholePacks(self._packs, self._downloads, self._cache)

    async def start(self) -> None:
        self._built_in.prepare(KIT)
        await self._cache.open()

    async def close(self) -> None:
        await self._downloads.close()

    @handles_aside
    async def look_up(self, message: LookUp) -> Mapping[str, Sound]:
        return await self._names.look_up(message.names)

    @handles_aside
    async def fetch(self, message: Fetch) -> Asset:
        kind, _, path = message.path.partition("/")
        if kind == "built-in":
            file = await self._built_in.file(path)
        elif kind == "own":
            file = await trio.to_thread.run_sync(self._own.file, path)
        elif kind == "mirror":
            address = Address.parse(f"https://{path}")
            renewable = address.is_list and all(address.file_name != each.file_name for each in LISTS)
            file = await self._downloads.file(address, LIST_FRESH_SECONDS if renewable else math.inf)
        else:
            raise Refusal("That is not the path of a sample")
        # Never the host's own type, so that nothing from the cache can be a page or a script.
        return Asset(file, AUDIO_TYPES.get(file.suffix.lower(), "application/octet-stream"))

    @handles_aside
    async def list_sounds(self, message: ListSounds) -> Json:
        if message.category is None or any(message.category == pack.name for pack in PACKS):
            await self._packs.load()
        return await trio.to_thread.run_sync(list_sounds, message, self._own, self._packs, self._cache)

    @handles_aside
    async def fetch_pack(self, message: FetchPack) -> PackProgress:
        return await self._whole_packs.step(message)
