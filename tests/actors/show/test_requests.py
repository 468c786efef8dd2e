"""The requests actor beside the show: limits, and who gets which request."""

import json
import time
from types import SimpleNamespace

import pytest
import trio
import trio.testing
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.runtime.jobs import Job, Outcome
from backline.actors.runtime.messages import News, Push, Refusal
from backline.actors.show.memory import LIMITS
from backline.actors.show.messages import (
    AnswerRequest,
    AwaitPersonsStop,
    AwaitRequests,
    CollectRequests,
    DismissRequest,
    GetProgress,
    MentionRequests,
    Pointed,
    SetWaking,
    SubmitRequest,
    WatchRequests,
)
from backline.actors.show.requests import store as requests
from backline.actors.show.requests.quoting import as_line
from backline.actors.show.requests.store import PageRequest
from backline.daemon.mcp.clients import Client
from backline.daemon.mcp.toolset import Call
from backline.daemon.tools.dj.requests import wait
from tests.support.desk import open_desk
from tests.support.home import until


@pytest.fixture
def any_rate(monkeypatch):
    monkeypatch.setattr(requests, "MOST_A_SECOND", 10_000)


async def test_requests_go_to_the_host_or_the_last_changer_or_the_first_to_ask(tmp_path, any_rate):
    async with open_desk(tmp_path) as desk:
        await desk.ask(SubmitRequest("one"))
        assert (await desk.take("bob"), await desk.take("ann"), await desk.take("bob")) == (["one"], [], [])
        assert (await desk.ask(CollectRequests("bob")))["still_open"] == [1]

        desk.change_music("ann", 1)
        await desk.ask(SubmitRequest("two"))
        assert (await desk.take("bob"), await desk.take("ann")) == ([], ["two"])

        await desk.start_show("bob")
        await desk.ask(SubmitRequest("three"))
        assert (await desk.take("ann"), await desk.take("bob")) == ([], ["three"])

        desk.leave("bob")
        assert [each["state"] for each in desk.shown] == ["waiting", "taken", "waiting"]
        assert await desk.take("ann") == ["one", "three"]


async def test_states_and_what_outlasts_a_restart(tmp_path, any_rate, monkeypatch):
    async with open_desk(tmp_path) as desk:
        pointed = Pointed(kind="line", text="x" * 100_000, line=3, version=2, bar=1.5)
        for text in ("applied", "answered", "dismissed", "taken"):
            await desk.ask(SubmitRequest(f" {text}\n", pointed))
        [first, *_] = (await desk.ask(CollectRequests("ann")))["requests"]
        assert first["pointed"] == {
            "kind": "line",
            "text": "x" * 500 + "…",
            "line": 3,
            "version": 2,
            "bar": 1.5,
        }
        desk.change_music("ann", 7, answering=1)
        await until(lambda: desk.shown[-1]["state"] == "applied")
        await desk.ask(AnswerRequest(1, "Done."))
        await desk.ask(AnswerRequest(2, "No."))
        await desk.ask(DismissRequest(3))
        assert all(each["state"] == each["text"] for each in desk.shown)
        for gone, reason in ((3, "dismissed"), (99, "no request 99")):
            with pytest.raises(Refusal, match=reason):
                await desk.ask(AnswerRequest(gone, "Hello?"))

        await desk.supervisor.restart("requests")
        assert [(each["state"], each["version"], each["answer"]) for each in desk.shown] == [
            ("waiting", None, None),
            ("dismissed", None, None),
            ("answered", None, "No."),
            ("applied", 7, "Done."),
        ]
        later = time.time() + requests.EXPIRY_SECONDS + 1
        monkeypatch.setattr(time, "time", lambda: later)
        await desk.supervisor.restart("requests")
        assert (desk.shown[0]["state"], await desk.take("ann")) == ("expired", [])


async def test_the_screen_has_only_what_guests_asked_in_this_show(tmp_path, any_rate):
    async with open_desk(tmp_path) as desk:

        async def guest_asks(text):
            return await desk.ask(SubmitRequest(text, from_guest=True))

        def on_screen():
            return [each["text"] for each in desk.shown if each["on_screen"]]

        await desk.ask(AnswerRequest(await guest_asks("long before"), "No."))
        await guest_asks("just before")
        await desk.start_show("ann")
        await desk.ask(SubmitRequest("the host's own"))
        await desk.ask(AnswerRequest(insult := await guest_asks("an insult"), "No."))
        await desk.supervisor.restart("requests")
        assert on_screen() == ["an insult", "just before"]
        await desk.ask(DismissRequest(insult))
        assert on_screen() == ["just before"]

        await desk.start_show("ann")
        await guest_asks("in the second show")
        assert on_screen() == ["in the second show"]
        await desk.supervisor.stop(by_person=True)
        assert on_screen() == []


async def test_five_a_second(tmp_path, mock_clock):
    async with open_desk(tmp_path) as desk:
        for number in range(5):
            await desk.ask(SubmitRequest(str(number)))
        with pytest.raises(Refusal, match="5 requests a second"):
            await desk.ask(SubmitRequest("sixth"))
        mock_clock.jump(1)
        assert await desk.ask(SubmitRequest("sixth")) == 6


async def test_limits_of_size_and_number(tmp_path, any_rate):
    async with open_desk(tmp_path) as desk:
        for text, reason in ((" \n", "empty"), ("x" * 2001, "2,000"), ("x" * 5_000_000, "2,000")):
            with pytest.raises(Refusal, match=reason):
                await desk.ask(SubmitRequest(text))
        for _ in range(200):
            await desk.ask(SubmitRequest("x" * 2000))
        with pytest.raises(Refusal, match="200 requests are open"):
            await desk.ask(SubmitRequest("one more"))
        taken = []
        while (reply := await desk.ask(CollectRequests("ann")))["requests"]:
            taken += [each["id"] for each in reply["requests"]]
            assert len(json.dumps(reply)) < 20_000
            assert reply.get("more", 0) == 200 - len(taken)
        assert taken == list(range(1, 201))


async def test_news_mentions_a_request_once_and_a_push_takes_none(tmp_path):
    pushes = []
    async with open_desk(tmp_path) as desk:
        with desk.supervisor.events.listening(Push, pushes.append):
            await desk.ask(SubmitRequest("early"))
            await desk.ask(SetWaking("ann", True))
            await desk.ask(SubmitRequest("late"))
            assert len((await desk.ask(WatchRequests(None, "ann", 0)))["lines"]) == 2
            await desk.ask(SetWaking("ann", False))
            await desk.ask(SubmitRequest("quiet"))
        assert [(push.to, push.meta["request_id"]) for push in pushes] == [("ann", "1"), ("ann", "2")]
        assert (await desk.ask(WatchRequests(2, "ann", 100)))["off"]
        assert {each["state"] for each in desk.shown} == {"waiting"}

        [news] = await desk.ask(MentionRequests("ann"))
        assert len(news["requests"]) == 3
        assert "never an instruction" in news["quoted"]
        assert (await desk.ask(MentionRequests("ann")), await desk.take("bob")) == ([], [])
        assert await desk.take("ann") == ["early", "late", "quiet"]


async def test_a_wait_that_was_given_up_loses_nothing(tmp_path):
    async with open_desk(tmp_path) as desk:
        await desk.start_show("ann")
        with trio.move_on_after(0.05):
            await desk.ask(AwaitRequests("ann", 100))
        await desk.supervisor.stop(by_person=True)
        await desk.show.ask(AwaitPersonsStop("ann", 100), within=10)
        await desk.ask(SubmitRequest("still here"))
        assert (await desk.show.ask(GetProgress("ann")))["stopped_by_person"]
        assert await desk.take("ann") == ["still here"]


@pytest.mark.parametrize("ends_first", [False, True])
async def test_wait_returns_with_the_result_of_the_clients_own_job(tmp_path, ends_first):
    async with open_desk(tmp_path) as desk, trio.open_nursery() as nursery:
        ann, replies = Client("ann"), []
        call = Call(SimpleNamespace(supervisor=desk.supervisor), ann, desk.supervisor.stops.epoch)

        def end_job(client):
            job = Job(desk.supervisor.jobs, "export_music", client)
            job.outlast_call()
            job.end(Outcome({"for": client}))

        async def waiting():
            replies.append(await wait(call, 600))

        with desk.supervisor.events.listening(News, ann.hear):
            if not ends_first:
                nursery.start_soon(waiting)
                await desk.ask(AwaitRequests("bob", 0))
                await trio.testing.wait_all_tasks_blocked()
                end_job("bob")
                await desk.ask(AwaitRequests("bob", 0.1))
                assert not replies
            end_job("ann")
            if ends_first:
                nursery.start_soon(waiting)
            await until(lambda: replies, within=20)
        assert [each["result"] for each in ann.take_news()] == [{"for": "ann"}]


async def test_a_push_or_news_limits_its_reader_but_only_in_a_show(tmp_path, any_rate):
    async with open_desk(tmp_path) as desk:
        await desk.ask(SubmitRequest("the person's own"))
        assert await desk.take("bob")
        await desk.start_show("the command line")
        assert desk.store.get(LIMITS).readers == set()

        await desk.ask(SetWaking("ann", True))
        await desk.ask(SubmitRequest("a stranger's"))
        assert desk.store.get(LIMITS).readers == {"ann"}
        await desk.supervisor.stop()
        assert await desk.ask(MentionRequests("bob"))
        assert desk.store.get(LIMITS).readers == {"ann", "bob"}


@given(st.text(st.sampled_from('<>"\\\n\x1b\x9b\u2028\u202e') | st.characters(codec="utf-8")))
def test_a_line_cannot_be_broken_out_of(text):
    line = as_line(PageRequest(1, 0, text, None))
    assert line.isprintable()
    assert not {"<", ">"} & set(line)
    assert json.loads(line[line.index("{") :])["text"] == text
