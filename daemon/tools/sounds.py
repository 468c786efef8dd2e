"""The sounds that Strudel code can name."""

from backline.actors.runtime.messages import Json
from backline.actors.samples.messages import FetchPack, ListSounds, PackProgress
from backline.daemon.mcp.toolset import Call, Toolset

from .arguments import Offset

toolset = Toolset("strudel")


@toolset.tool("reads")
async def get_available_sounds(
    call: Call, category: str | None = None, query: str | None = None, offset: Offset = 0
) -> Json:
    """The names that s() can play on this rig, each with its number of variants (bd:0, bd:1, ...), by
    category. `ready` plays offline; `needs_download` is fetched when first played. With no arguments, an
    overview in which large categories are only counted. `query` is words that a name must contain."""
    return await call.ask("samples", ListSounds(category and category.strip().lower(), query, offset))


@toolset.tool("changes", idempotent=True, callers=("cli",))
async def samples_fetch(call: Call, pack: str, start: Offset | None = None) -> PackProgress:
    return await call.ask("samples", FetchPack(pack, start))
