"""The export actor. It writes drafts beside their place, and moves them there when all is well."""

import shutil
import tempfile
from pathlib import Path

import trio

from backline.actors.formats.wav import Layout
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store

from ..jobs import worker
from ..levels import decibels, reduction_db
from ..messages import CancelExport, Export
from .parts import Parts
from .rendering import Rendering, Step

DRAFTS_KEY = "export.drafts"
MOST_PROBLEMS = 20
MOST_EVENT_BYTES = 100 << 20


class Exporter(Actor):
    def __init__(self, context: Context, store: Store, page: Ref) -> None:
        super().__init__(context)
        self._store = store
        self._page = page
        self._running: dict[Export, trio.CancelScope] = {}

    async def start(self) -> None:
        if left_by_a_crash := self._store.recall(DRAFTS_KEY):
            await trio.to_thread.run_sync(shutil.rmtree, left_by_a_crash, True)

    @handles_aside
    async def export(self, message: Export) -> Json:
        if other := next(iter(self._running), None):
            raise Refusal(f"{other.path} is still being exported. Try again when that is done.")
        if message.path.exists() and message.path.is_dir() != (message.format == "stems"):
            raise Refusal(f"{message.path} is {'a' if message.path.is_dir() else 'no'} folder.")
        self._running[message] = trio.CancelScope()
        try:
            with self._running[message]:
                return await self._export(message)
        except OSError as error:
            raise Refusal(f"Cannot write {message.path}: {error.strerror}.") from None
        finally:
            del self._running[message]
        raise Refusal("The export was cancelled.")

    @handles
    async def cancel(self, message: CancelExport) -> None:
        if scope := self._running.get(message.export):
            scope.cancel()

    async def _export(self, export: Export) -> Json:
        folder = export.path if export.path.is_dir() else export.path.parent
        drafts = Path(tempfile.mkdtemp(dir=folder, prefix=".backline-"))
        try:
            await self._store.remember(DRAFTS_KEY, str(drafts))
            if export.format == "code":
                await trio.Path(drafts, "code").write_bytes(export.code.encode())
                return {"paths": [(drafts / "code").replace(export.path)]}
            rendering = Rendering(self._page, export)
            await rendering.check()
            made = await (self._midi if export.format == "midi" else self._sound)(rendering, drafts)
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(shutil.rmtree, drafts, True)
        return made | {
            "from_bar": export.from_bar,
            "bars": export.bars,
            "seconds": round(rendering.seconds, 4),
            "bpm": round(rendering.cps * 60 * export.beats_per_bar, 3),
            "problems": [each.as_json() for each in dict.fromkeys(rendering.problems)][:MOST_PROBLEMS],
        }

    async def _sound(self, rendering: Rendering, drafts: Path) -> Json:
        export = rendering.export
        is_mix = export.format == "wav"
        parts = Parts(drafts, Layout(export.sample_rate, 2, 24 if is_mix else 32), rendering.frames)
        try:
            report = await rendering.run(parts.keep)
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(parts.close)
        details = {
            "only_record_catches": report.outside,
            "silent_tracks": [] if is_mix else [each for each in report.in_page if each not in parts.paths],
            "stand_ins": report.stand_ins,
        }
        details = {key: value for key, value in details.items() if value}
        if not parts.paths:
            problems = [each.as_json() for each in rendering.problems[:MOST_PROBLEMS]]
            reason = "Nothing was exported: the page makes no sound in these bars."
            raise Refusal(reason, **details, problems=problems)
        levels = {"sample_rate": export.sample_rate, "peak_db": decibels(report.peak**2)}
        if is_mix:
            path = next(iter(parts.paths.values())).replace(export.path)
            return {"paths": [path], **levels, "limiting_db": reduction_db(report.lowest_gain), **details}
        export.path.mkdir(exist_ok=True)
        tracks = [each for each in dict.fromkeys([*report.tracks, *parts.paths]) if each in parts.paths]
        paths = [parts.paths[each].replace(export.path / parts.paths[each].name) for each in tracks]
        return {"paths": paths, "tracks": tracks, **levels, **details}

    async def _midi(self, rendering: Rendering, drafts: Path) -> Json:
        export, events, draft = rendering.export, drafts / "events", drafts / "draft.mid"

        def keep(step: Step) -> None:
            with events.open("ab") as file:
                if file.tell() > MOST_EVENT_BYTES:
                    raise Refusal("Nothing was exported: there are too many notes. Ask for fewer bars.")
                file.write(step.payload)

        async with worker(self.context, "export.midi_file") as writer:
            report = await rendering.run(keep)
            if not events.exists():
                raise Refusal("Nothing was exported: there are no events in these bars.")
            job = {"events": str(events), "path": str(draft), "bars": export.bars, "cps": rendering.cps}
            made = await writer.ask(job | {"beats_per_bar": export.beats_per_bar, "order": report.tracks})
        return {"paths": [draft.replace(export.path)]} | made
