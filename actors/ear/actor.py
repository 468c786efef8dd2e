"""The ear: listens to the rig and records it. It makes no sound, so `stop` passes it by."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import trio
from pydantic_core import to_jsonable_python

from backline.actors.formats.wav import check_writable, seconds_in
from backline.actors.page.messages import AskPage
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.awake import stay_awake
from backline.actors.runtime.messages import Display, Json, News, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store

from .listening import listen
from .messages import RECORDINGS_KEY, Heard, Listen, StartRecording, StopRecording
from .recording import Recording
from .settings import AudioSettings
from .sources.input import InputTape
from .sources.page import PageTape
from .sources.server import ServerTape
from .sources.tape import Tape

MOST_LISTENERS = 8
OPENING_SECONDS = 45.0


class Ear(Actor):
    def __init__(
        self,
        context: Context,
        settings: AudioSettings,
        store: Store,
        scratch: Path,
        *,
        page: Ref,
        sclang: Ref,
        transport: Ref,
    ) -> None:
        super().__init__(context)
        self._settings = settings
        self._store = store
        self._scratch = scratch
        self._page = page
        self._sclang = sclang
        self._transport = transport
        self._listeners = 0
        self._recordings: dict[str, Recording] = {}
        self._ended: dict[str, Json] = {}

    async def start(self) -> None:
        await trio.to_thread.run_sync(partial(shutil.rmtree, self._scratch, ignore_errors=True))
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        for noted in self._store.recall(RECORDINGS_KEY, []):
            source, paths = noted["source"], [Path(path) for path in noted["paths"]]
            recording = self._new_recording(source, paths[0])
            seconds = sum([await trio.to_thread.run_sync(seconds_in, path) for path in paths])
            recording.carry_on(noted["since"], paths, seconds)
            if not self.resuming or noted["bars"] or source not in self._sources:
                recording.stopping.set()
            self._run(recording)
        self._show()

    async def close(self) -> None:
        # First, or they would take the closing of their files for a break, and begin further ones.
        for recording in self._recordings.values():
            recording.scope.cancel()
        self.context.publish(Display("recording", None))
        for recording in list(self._recordings.values()):
            await recording.close()

    @handles_aside
    async def listen(self, message: Listen) -> Heard:
        source = self._known(message.source)
        if self._listeners >= MOST_LISTENERS:
            raise Refusal(f"{MOST_LISTENERS} calls of listen are running already. Try again shortly.")
        self._listeners += 1
        try:
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                tape = self._tape(source, Path(folder, "heard.wav"), listening=True)
                return await listen(self.context, self._transport, tape, message)
        finally:
            self._listeners -= 1

    @handles
    async def start_recording(self, message: StartRecording) -> Json:
        source = self._known(message.source)
        for other in self._recordings.values():
            if other.source == source or message.path == other.path:
                raise Refusal(f"{other.source} is being recorded to {other.path}. Stop that first.")
        await trio.to_thread.run_sync(check_writable, message.path)
        if source == "page" and not message.bars:
            await self._page.ask(AskPage("audio", opening=True), OPENING_SECONDS)
        recording = self._new_recording(source, message.path)
        await recording.begin(message.bars)
        self._run(recording)
        await self._remember()
        bars = {"from_bar": recording.from_bar, "bars": message.bars} if message.bars else {}
        return {"recording": True, "source": source, "path": message.path} | bars

    @handles
    async def stop_recording(self, message: StopRecording) -> Json:
        source = message.source and self._known(message.source)
        stopping = [each for each in self._recordings.values() if source in (None, each.source)]
        for recording in stopping:
            recording.stopping.set()
        for recording in stopping:
            await recording.done.wait()
        ended = [each for name, each in self._ended.items() if source in (None, name)]
        if not ended:
            raise Refusal(f"{source or 'Nothing'} is {'not ' if source else ''}being recorded.")
        first, *others = [each.summary for each in stopping] or [
            ended[-1] | {"note": "It had ended already."}
        ]
        return {"recording": False} | first | ({"others": others} if others else {})

    @property
    def _sources(self) -> list[str]:
        return ["page", "supercollider", *(f"input:{name}" for name in self._settings.inputs)]

    def _known(self, source: str) -> str:
        if found := next((each for each in self._sources if each.casefold() == source.casefold()), None):
            return found
        raise Refusal(
            f"There is no source {source[:80]!r}. An audio input is opened only if the person has put its "
            "name in config.toml, in the list inputs under [audio].",
            sources=self._sources,
        )

    def _tape(self, source: str, path: Path, listening: bool = False) -> Tape:
        if source == "page":
            return PageTape(path, self.context, self._page, listening)
        if source == "supercollider":
            return ServerTape(path, self.context, self._sclang)
        return InputTape(path, self.context, source.removeprefix("input:"))

    def _new_recording(self, source: str, path: Path) -> Recording:
        return Recording(source, path, partial(self._tape, source), self._transport)

    def _run(self, recording: Recording) -> None:
        self._recordings[recording.source] = recording
        self._show()
        self.context.spawn(self._see_through, recording)

    async def _see_through(self, recording: Recording) -> None:
        ends_unasked = recording.stopping.is_set()
        with recording.scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stay_awake, self.context)
                await recording.run(partial(self._went_on, recording))
                nursery.cancel_scope.cancel()
        if recording.scope.cancel_called:
            return  # it stays in the store, for the next run
        del self._recordings[recording.source]
        self._ended.pop(recording.source, None)
        self._ended[recording.source] = recording.summary
        self._show()
        await self._remember()
        recording.done.set()
        if ends_unasked or not recording.stopping.is_set():
            self._tell("The recording has ended.", recording)

    def _went_on(self, recording: Recording) -> None:
        if len(recording.paths) > 1:
            self._tell("The recording was interrupted, and goes on in a further file.", recording)
            self.context.spawn(self._remember)

    def _tell(self, text: str, recording: Recording) -> None:
        self.context.publish(News("recording", text, to_jsonable_python(recording.summary)))

    def _show(self) -> None:
        first = next(iter(self._recordings.values()), None)
        shown = first and {"source": first.source, "path": str(first.path), "since": first.since}
        self.context.publish(Display("recording", shown))

    async def _remember(self) -> None:
        noted = [
            {
                "source": each.source,
                "paths": list(map(str, each.paths)),
                "since": each.since,
                "bars": each.bars,
            }
            for each in self._recordings.values()
            if each.paths
        ]
        try:
            await self._store.remember(RECORDINGS_KEY, noted)
        except Refusal as refusal:  # only the next daemon needs it
            self.log.warning("recordings not stored", reason=str(refusal))
