"""One call's code, from sending it to wording its outcome."""

import json
from contextlib import ExitStack

import trio

from backline.actors.runtime.messages import Json, News, Refusal

from .code.diagnostics import parse_error
from .code.long_texts import LongTexts
from .code.source import Source
from .connection.session import Lost, Session, succeeded
from .hosts.base import PING_SECONDS, Host
from .hosts.managed import STUCK_SECONDS
from .messages import Answer, Evaluate
from .restore.definitions import WrittenDefinition

LONGEST_RESULT, LONGEST_POSTED = 12_000, 6_000
# The bridge notices new nodes and tasks when code ends. These can make sound before then, or unseen.
SOUNDING_WORDS = {"play", "playN", "fork", "defer", "sched", "waitForBoot", "doWhenBooted", "SkipJack"}
SOUNDING_WORDS |= {"Synth", "grain", "sendMsg", "sendBundle", "listSendMsg"}


class Evaluation:
    def __init__(
        self,
        host: Host,
        session: Session,
        source: Source,
        written: dict[str, WrittenDefinition],
        wanted: Evaluate,
        texts: LongTexts,
    ) -> None:
        self._host, self._session, self._source, self._wanted, self._texts = (
            host,
            session,
            source,
            wanted,
            texts,
        )
        tracker = host.tracker
        self._written = {} if wanted.keep else written
        may_sound = not SOUNDING_WORDS.isdisjoint(source.words)
        regions = [region.code for region in source.regions]
        self._request = session.send(
            "eval", int(wanted.as_json), int(may_sound), *regions, patience=wanted.timeout
        )
        session.may_have_sounded |= may_sound
        tracker.written |= self._written
        tracker.unrestorable -= set(self._written)
        self._unrestorable = set(tracker.unrestorable)
        tracker.evaluating += not wanted.keep
        self._listening = ExitStack()
        self._posted = self._listening.enter_context(host.post.transcript())

    async def answer(self) -> Answer:
        done, session = self._request.done, self._session
        with trio.move_on_after(self._wanted.timeout):
            await done.wait()
        if not done.is_set() and self._host.kind == "managed" and session.silent_seconds > STUCK_SECONDS:
            with trio.move_on_after(
                2 * PING_SECONDS
            ):  # it is about to be replaced, which is the better answer
                await done.wait()
        if done.is_set():
            return await self._conclude()
        session.ping()
        self._posted.awaited = False
        self._host.context.spawn(self._announce)
        note = f"No result after {self._wanted.timeout:g} s. It runs on; the result will come as news."
        if session.silent_seconds > 2 * PING_SECONDS:
            remedy = (
                "It is replaced if that goes on."
                if self._host.kind == "managed"
                else "Only the person can reboot it."
            )
            note += f" sclang answers nothing meanwhile, as in an endless loop. {remedy}"
        elif "sync" in self._source.words and session.state.server.condition == "off":
            note += " The server is off, so a sync never ends: call sc_boot_server, then send the code again."
        return self._with_posts({"status": "working", "timed_out": True, "note": note})

    async def _announce(self) -> None:
        await self._request.done.wait()
        try:
            answer, verdict = await self._conclude(), "finished"
        except Refusal as refusal:
            details = dict(refusal.details)
            answer, verdict = Answer({"error": str(refusal)} | details, details.get("text")), "failed"
            answer.data.pop("text", None)
        tool = "sc_query" if self._wanted.as_json else "sc_eval"
        details = {"tool": tool, "code": self._source.text[:80], "result": answer.data, "output": answer.text}
        self._host.context.publish(News(verdict, f"{tool} {verdict}.", details, to=self._wanted.client))

    async def _conclude(self) -> Answer:
        tracker = self._host.tracker
        self._listening.close()
        tracker.evaluating -= not self._wanted.keep
        try:
            await self._host.settle()
            outcome = await self._outcome()
        except Refusal as refusal:
            for name, definition in self._written.items():
                if tracker.written.get(name) is definition:
                    del tracker.written[name]
            if "line" not in refusal.details and (not isinstance(refusal, Lost) or refusal.may_have_run):
                answer = self._with_posts({})
                refusal.details |= answer.data | {"text": answer.text}
            raise
        data: Json = {}
        if not self._wanted.as_json:
            data["result"] = self._texts.first(outcome, LONGEST_RESULT, "result", data)
        elif self._texts.first(outcome, LONGEST_RESULT, "value", data) == outcome:
            data["value"] = json.loads(outcome, strict=False)
        else:
            data["value_is_cut"]["sc_read_more"]["offset"] = 0  # a part of JSON is no use here
        if self._wanted.keep:
            await tracker.saved.update({f"keep:{self._wanted.keep}": self._source.text})
            data["kept"] = self._wanted.keep
        if names := sorted(tracker.unrestorable - self._unrestorable):
            why = "They use variables of the code around them. To restore them, send that code with `keep`."
            data["not_restorable"] = {"names": names, "why": why}
        return self._with_posts(data)

    async def _outcome(self) -> str:
        answer = succeeded(await self._request.answer())
        if "unparsed" in answer:
            region = self._source.regions[answer["unparsed"]]
            output = await self._host.compiler_output(self._session, region.code, self._posted.text)
            raise parse_error(self._source, region, output)
        return str(answer["result"])

    def _with_posts(self, data: Json) -> Answer:
        data["ran_in"] = self._host.kind
        if not self._session.greeting["has_class"]:
            data["posts"] = "not seen until `backline sc install` and a recompile"
        return Answer(data, self._texts.first(self._posted.text, LONGEST_POSTED, "posted", data) or None)
