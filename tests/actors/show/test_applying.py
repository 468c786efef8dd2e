"""A request is applied only once the change that answers it is heard."""

from contextlib import asynccontextmanager

import pytest

from backline.actors.page.protocol import Fault, Problem
from backline.actors.piece.messages import Amended, Edits, MusicStopped, TookOver
from backline.actors.runtime.messages import News, Push
from backline.actors.show.messages import (
    AnswerRequest,
    CollectRequests,
    DismissRequest,
    SetWaking,
    SubmitRequest,
)
from tests.support.desk import open_desk
from tests.support.home import until


@asynccontextmanager
async def answered_by_version_5(folder, status="scheduled"):
    async with open_desk(folder) as desk:
        await desk.ask(SubmitRequest("more cowbell"))
        await desk.take("ann")
        desk.change_music("ann", 5, status, answering=1)
        assert row(desk) == ("scheduled", 5)
        yield desk, desk.supervisor.events.publish


def row(desk):
    return desk.shown[0]["state"], desk.shown[0]["version"]


async def settled(desk):
    await until(lambda: row(desk)[0] != "scheduled", within=10)
    return row(desk)


@pytest.mark.parametrize("status", ["scheduled", "needs_click"])
async def test_it_follows_the_change_through_gestures_and_edits(tmp_path, status):
    async with answered_by_version_5(tmp_path, status) as (desk, publish):
        assert await desk.ask(CollectRequests("ann")) == {"requests": []}
        assert (await desk.ask(AnswerRequest(1, "Coming up.")))["state"] == "scheduled"
        for event in (Amended(4, 6), TookOver(6), Amended(5, 7)):
            publish(event)
        assert row(desk) == ("scheduled", 7)
        desk.change_music("bob", 8, "scheduled", Edits(()))
        publish(TookOver(9))  # a change made at once is heard before it is accepted
        desk.change_music("bob", 9, base=8)
        assert (await settled(desk), desk.shown[0]["answer"]) == (("applied", 9), "Coming up.")


@pytest.mark.parametrize(
    ("fate", "befall"),
    [
        ("was stopped", lambda desk: desk.supervisor.begin_stop(by_person=True)),
        ("was stopped", lambda desk: desk.supervisor.events.publish(MusicStopped(False))),
        ("was replaced", lambda desk: desk.change_music("bob", 6)),
        ("failed", lambda desk: desk.supervisor.events.publish(Fault(5, Problem("It threw."), True))),
    ],
)
async def test_it_is_open_again_and_its_client_is_told_but_not_woken(tmp_path, fate, befall):
    async with answered_by_version_5(tmp_path) as (desk, _):
        told, events = [], desk.supervisor.events
        await desk.ask(SetWaking("ann", True))
        await desk.ask(AnswerRequest(1, "Coming up."))
        with events.listening(News, told.append), events.listening(Push, told.append):
            befall(desk)
            assert await settled(desk) == ("taken", None)
        assert [(each.kind, each.to, each.details) for each in told] == [
            ("request_reopened", "ann", {"id": 1})
        ]
        [request] = (await desk.ask(CollectRequests("ann")))["requests"]
        assert request["reopened"] == f"Version 5 answered it, but {fate} before it was heard."


async def test_a_second_answer_takes_the_place_of_the_first_and_a_dismissal_is_final(tmp_path):
    async with answered_by_version_5(tmp_path) as (desk, _):
        desk.change_music("ann", 6, "scheduled", answering=1)
        assert (await desk.take("ann"), row(desk)) == ([], ("scheduled", 6))
        await desk.ask(DismissRequest(1))
        await desk.supervisor.stop()
        assert (await desk.take("ann"), row(desk)) == ([], ("dismissed", None))


@pytest.mark.parametrize(
    ("music", "then", "outcome"),
    [
        ({"playing": True, "version": 5}, None, ("applied", 5)),
        ({"playing": True, "version": 4, "waiting": {"version": 5}}, TookOver(5), ("applied", 5)),
        ({"resuming": True, "version": 5}, TookOver(5), ("applied", 5)),
        ({"resuming": True, "version": 5}, MusicStopped(False), ("taken", None)),
        ({"playing": True, "version": 6}, None, ("taken", None)),
        ({"version": 5}, None, ("taken", None)),
    ],
)
async def test_the_next_daemon_finds_out_what_became_of_the_change(tmp_path, music, then, outcome):
    async with answered_by_version_5(tmp_path):
        pass
    async with open_desk(tmp_path, **music) as desk:
        await desk.ask(SetWaking("ann", False))
        if then:
            await until(lambda: desk.times_asked)
            assert (await desk.take("ann"), row(desk)) == ([], ("scheduled", 5))
            desk.supervisor.events.publish(then)
        assert await settled(desk) == outcome
