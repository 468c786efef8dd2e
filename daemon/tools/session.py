"""The page, the piece and the transport: their wiring, and the core tools about them."""

import time
from typing import Annotated

from pydantic import Field

from backline.actors.page.messages import Open, PageInfo, SetVolume, Volume
from backline.actors.piece.messages import GetState, GetVersion
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.messages import Json
from backline.actors.runtime.ref import Ref
from backline.actors.transport.actor import Transport
from backline.actors.transport.messages import GetClock
from backline.daemon.mcp.clients import Client
from backline.daemon.mcp.toolset import Call, Reply, Toolset
from backline.daemon.rig import Rig

toolset = Toolset("core")

# The actors that play `.midi()`, `.sc()` and `.osc()`.
OUTPUT_ACTORS = {"midi": "midi", "sc": "sclang", "osc": "osc"}
LONGEST_STATE_CODE = 16_000


@toolset.wiring
def wire(rig: Rig) -> None:
    supervisor, person = rig.supervisor, Client("page", "page")

    def outputs() -> dict[str, Ref]:
        return {output: supervisor.ref(actor) for output, actor in OUTPUT_ACTORS.items()}

    async def call_tool(name: str, arguments: Json) -> Json:
        outcome = await rig.dispatcher.call(person, name, arguments)
        return {"data": outcome.data, "text": outcome.text, "failed": outcome.failed}

    def page(context: Context) -> Actor:
        from backline.actors.page.actor import Page

        supervisor.ref("piece").wake()
        return Page(
            context,
            rig.settings.page,
            rig.store,
            {kind: rig.folder(kind) for kind in ("run", "cache")},
            samples=supervisor.ref("samples"),
            transport=supervisor.ref("transport"),
            outputs=outputs(),
            call_tool=call_tool,
        )

    def piece(context: Context) -> Actor:
        from backline.actors.piece.actor import Piece

        resuming = rig.may_resume(context)
        return Piece(
            context,
            rig.store,
            supervisor.ref("page"),
            supervisor.ref("transport"),
            outputs(),
            rig.folder("run") / "playing",
            resuming,
        )

    supervisor.add("transport", Transport)
    supervisor.add("page", page)
    supervisor.add("piece", piece)
    # A page from before may still be playing. It needs something to reconnect to, and to hear a stop.
    if rig.store.recall("page.address"):
        supervisor.ref("page").wake()


@toolset.tool("changes", idempotent=True)
async def start(call: Call) -> Json:
    """Opens the Strudel page, or says where it is. `url` holds the page's token, so it is for the person
    only. `audio` is running, needs_click or no_page. set_code also opens the page by itself."""
    return {key: value for key, value in vars(await call.ask("page", Open())).items() if value is not None}


@toolset.tool("changes", idempotent=True, callers=("cli",))
async def start_headless(call: Call) -> PageInfo:
    """Opens the page with no window, until the page actor restarts."""
    return await call.ask("page", Open(headless=True))


@toolset.tool("reads")
async def get_session_state(call: Call) -> Reply:
    """What is true now: whether the page is open and playing, tempo, bar (from 0), version, a waiting
    change, the last error, the output's peak level, and each actor's state. The active code follows."""
    state = await call.ask("piece", GetState())
    version = await call.ask("piece", GetVersion(state.version)) if state.version else None
    tempo, now = (await call.ask("transport", GetClock())).tempo, time.monotonic()
    clock = {
        "bpm": tempo and round(tempo.bpm_at(now), 3),
        "cps": tempo and round(tempo.cps_at(now), 4),
        "bar": tempo and round(max(tempo.bar_at(now), 0), 3),
    }
    actors = [
        {key: value for key, value in vars(each).items() if value} for each in call.rig.supervisor.statuses()
    ]
    data = vars(state) | clock | {"actors": actors}
    if version and len(version.code) > LONGEST_STATE_CODE:
        return Reply(data | {"note": "The code is long: get_code gives it page by page."})
    return Reply(data, version.code if version else None)


@toolset.tool("changes", idempotent=True, callers=("model", "cli", "page"))
async def set_volume(call: Call, db: Annotated[float, Field(ge=-120, le=24)]) -> Volume:
    """Sets the page's master level in dB, where 0 is full. It is kept across pieces, and never goes above
    `ceiling_db`, the person's own setting in the page."""
    return await call.ask("page", SetVolume(min(db, 0), by_person=call.client.kind == "page"))
