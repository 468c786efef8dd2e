"""Downloading a whole pack, for use offline."""

from collections.abc import Iterator

import trio

from backline.actors.runtime.messages import Refusal

from .address import Address
from .cache import Cache
from .downloads import Downloads
from .messages import FetchPack, PackProgress, Unavailable, Unreachable
from .packs import BANK_ALIASES, MACHINES, PACKS, Packs, soundfonts

# Fewer than the downloads that may run, so that a piece's own sounds never queue behind a pack.
WORKERS = 6
STEP_SECONDS = 1.0


class WholePacks:
    def __init__(self, packs: Packs, downloads: Downloads, cache: Cache) -> None:
        self._packs = packs
        self._downloads = downloads
        self._cache = cache
        self._addresses: dict[str, list[Address]] = {}

    async def step(self, message: FetchPack) -> PackProgress:
        if message.start is None or message.pack not in self._addresses:
            await self._cache.count()
            self._addresses[message.pack] = await self._list(message.pack)
        addresses = self._addresses[message.pack]
        done = message.start or 0
        outcomes: dict[int, str | None] = {}

        async def work(numbers: Iterator[int]) -> None:
            for number in numbers:
                outcomes[number] = await self._fetch(addresses[number])

        numbers = iter(range(done, len(addresses)))
        with trio.move_on_after(STEP_SECONDS):
            async with trio.open_nursery() as nursery:
                for _ in range(WORKERS):
                    nursery.start_soon(work, numbers)
        failures = []
        while done in outcomes:
            if failure := outcomes[done]:
                failures.append(failure)
            done += 1
        return PackProgress(done, len(addresses), failures)

    async def _list(self, name: str) -> list[Address]:
        sources = {pack.name: pack.source for pack in PACKS}
        if name == "soundfonts":
            sounds = soundfonts()
        elif name in sources:
            sounds = await self._packs.renew(sources[name])
        elif name.startswith(("github:", "https://")):
            sounds = await self._packs.renew(Address.parse(name, strudel_json=True))
        else:
            valid = ", ".join([*sources, "soundfonts"])
            raise Refusal(f"There is no pack {name[:100]!r}. There are: {valid}; or give github:user/repo")
        addresses = [address for sound in sounds.values() for address in sound.addresses]
        return list(dict.fromkeys([BANK_ALIASES, *addresses] if name == MACHINES.name else addresses))

    async def _fetch(self, address: Address) -> str | None:
        """Gives the reason if this one file cannot be downloaded."""
        await trio.lowlevel.checkpoint()
        if self._cache.use(address) is not None:
            return None
        # Going on would push out what was fetched before.
        if self._cache.is_nearly_full:
            raise Unavailable("The sample cache is full. Raise cache_mb under [samples] in config.toml")
        try:
            await self._downloads.fetch(address)
        except Unreachable:
            raise
        except Refusal as error:
            return str(error)
        return None
