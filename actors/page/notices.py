"""What the playing page reports, checked and passed on to those whom it concerns."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from backline.actors.formats.tempo_map import Segment, TempoMap
from backline.actors.outputs.messages import Cue
from backline.actors.outputs.registry import Outputs
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json
from backline.actors.runtime.ref import Ref
from backline.actors.transport.messages import Anchor, PageLost

from .messages import Dropout, Fault, Metered, PageAway, PageSaid, Playback

PLAYBACK = TypeAdapter(Playback)
FAULT = TypeAdapter(Fault)
CUE = TypeAdapter(Cue)


class Hello(BaseModel):
    playback: Playback
    edits: tuple[str, ...]
    stopped: bool
    claim: bool
    standby: bool
    build: str


class Call(BaseModel):
    tool: str
    arguments: Json


class Anchored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    segments: tuple[Segment, ...]
    epoch: int
    take: int
    peak: float
    late: int


class Cues(BaseModel):
    cues: Annotated[list[Json], Field(max_length=10_000)]
    epoch: int


class Notices:
    def __init__(self, context: Context, transport: Ref, outputs: Outputs) -> None:
        self._context = context
        self._transport = transport
        self._outputs = outputs
        self.playback: Playback | None = None
        # What the page stamped before this epoch was stopped, however late it arrives.
        self.stopped_epoch = 0
        self._keeps_time = False

    def set_playback(self, playback: Playback) -> None:
        self.playback = playback

    def page_away(self, how: Literal["reloading", "gone"]) -> None:
        self.playback = None
        self._keeps_time = False
        self._transport.tell(PageLost())
        self._context.publish(PageAway(how == "reloading"))

    def hear(self, method: str, params: Json) -> None:
        match method:
            case "playback":
                playback = PLAYBACK.validate_python(params)
                self.set_playback(playback)
                self._context.publish(playback)
            case "anchor":
                self._anchor(Anchored.model_validate(params))
            case "cues":
                self._cues(Cues.model_validate(params))
            case "fault":
                self._context.publish(FAULT.validate_python(params))
            case "dropout":
                self._context.publish(TypeAdapter(Dropout).validate_python(params))
            case "lost":
                self.page_away("reloading")
            case _:
                self._context.publish(PageSaid(method, params))

    def _anchor(self, said: Anchored) -> None:
        self._context.publish(Metered(said.peak, said.late))
        sane = all(each.cps > 0 and each.beats_per_bar > 0 for each in said.segments)
        # A page that has just joined has no tempo yet, which must not stop the beat that it is to join.
        if sane and said.epoch >= self.stopped_epoch and (said.segments or self._keeps_time):
            self._keeps_time = bool(said.segments)
            tempo = TempoMap(said.segments) if said.segments else None
            self._transport.tell(Anchor(tempo, self._context.stops.epoch, said.take))

    def _cues(self, said: Cues) -> None:
        if said.epoch < self.stopped_epoch:
            return
        for output in self._outputs:
            if cues := [CUE.validate_python(cue) for cue in said.cues if cue.get("output") == output.method]:
                self._outputs.play(output.method, cues, self._context.stops.epoch)
