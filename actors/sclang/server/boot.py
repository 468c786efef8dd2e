"""Booting and quitting the default server, and returning only when it is so."""

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..connection.post import PostWindow
from ..connection.session import Session
from ..pids import ended

BOOT_SECONDS = 40.0
QUIT_SECONDS = 10.0
LOOK_SECONDS = 0.05
# `waitForBoot` looks at the server five times a second, so its function has begun by then.
BOOT_ROUTINE_SECONDS = 0.3


async def until_not_booting(session: Session) -> None:
    while session.state.server.condition == "booting":
        await trio.sleep(LOOK_SECONDS)
        await session.ping().answer()


async def boot_server(session: Session, post: PostWindow) -> Json:
    with post.transcript() as posted, trio.move_on_after(BOOT_SECONDS):
        await session.ask("boot")
        await until_not_booting(session)
        if (server := session.state.server).condition == "running":
            status = await session.ask("status")
            return {"running": True, "pid": server.pid, "port": server.port} | status
    raise Refusal(
        "The server did not boot. The usual cause is the audio device, or JACK on Linux.",
        text=posted.text[-3000:],
    )


async def quit_server(session: Session) -> Json:
    with trio.move_on_after(QUIT_SECONDS):
        await session.ping().answer()
        server = session.state.server
        # Quitting a server that is off would send /quit to whoever has its port now.
        if server.condition in ("running", "booting"):
            await session.ask("quit")
            if server.pid and server.pid != session.pid:
                await ended(server.pid)
        return {"running": False}
    raise Refusal(
        f"The server has not quit after {QUIT_SECONDS:g} s. restart_device replaces a managed sclang."
    )
