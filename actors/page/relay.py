"""What passes between the tab that plays and the tabs that stand by. With one tab, nothing does."""

from collections.abc import Sequence

from backline.actors.runtime.messages import Refusal

from .link import Link
from .protocol import AskStage, CallStage, Followers, Mirror, Mirrored, Playback, Playing, StageAnswer

STAGE_SECONDS = 2.0


class Relay:
    def __init__(self) -> None:
        self._active: Link | None = None
        self._followers: Sequence[Link] = ()
        self._auditioning: Link | None = None

    def regroup(self, active: Link | None, links: Sequence[Link], playback: Playback | None) -> None:
        """Call it whenever a tab comes, goes or takes the music."""
        self._active, self._followers = active, [link for link in links if link is not active]
        self.show_playback(playback)
        if not active:
            return
        active.tell(Followers(len(self._followers)))
        if self._auditioning and self._auditioning not in links:
            active.tell(CallStage("audition", {}))  # nobody is left to let go of the fader
            self._auditioning = None

    def show_playback(self, playback: Playback | None) -> None:
        for link in self._followers:
            link.tell(Playing(playback))

    def mirror(self, said: Mirror) -> None:
        for link in self._followers:
            link.tell(Mirrored(said.kind, said.report))

    def tell_stage(self, sender: Link, call: AskStage) -> None:
        if self._active:
            self._auditioning = sender
            self._active.tell(CallStage(call.name, call.values))

    async def ask_stage(self, sender: Link, request_id: int, call: AskStage) -> None:
        answer = StageAnswer(None)
        try:
            if self._active:
                answer = await self._active.ask(CallStage(call.name, call.values), STAGE_SECONDS)
        except Refusal as refusal:
            sender.send(id=request_id, error=str(refusal))
        else:
            sender.send(id=request_id, result=answer)
