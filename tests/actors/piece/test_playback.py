"""The daemon's side of what plays, against a page whose reports arrive late. No browser is needed."""

from collections import deque

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from backline.actors.page.protocol import Dropout, Playback, Waiting
from backline.actors.piece.dropouts import Dropouts
from backline.actors.piece.messages import MusicStopped, TookOver
from backline.actors.piece.playback import PlaybackState


class Rig(RuleBasedStateMachine):
    """Orders and reports keep their order on the link, and are lost with it."""

    def __init__(self):
        super().__init__()
        self.epoch = self.versions = 0
        self.stopped_up_to = 0  # every version up to this one was asked for before the latest stop
        self.replaced = set()
        self.told = []
        self.state = PlaybackState(None, False, lambda epoch: epoch < self.epoch)
        self.is_linked = False
        self.orders, self.reports = deque(), deque()
        self.page_epoch, self.plays, self.waits, self.is_reloading = 0, None, None, False

    @property
    def report(self):
        return Playback("running", self.plays, self.waits and Waiting(self.waits, 8), self.page_epoch)

    def take_in(self, events):
        self.told += events
        for event in events:
            assert not (isinstance(event, TookOver) and event.version <= self.stopped_up_to)

    def send_report(self):
        report = self.report
        self.reports.append(lambda: self.state.page_reported(report))

    def activate(self, version, at_once):
        def obey():
            if self.waits and self.waits != version:
                self.replaced.add(self.waits)
            self.plays, self.waits = (version, None) if at_once else (self.plays, version)
            self.is_reloading = False
            self.send_report()

        self.orders.append(obey)

    def settle(self):
        while self.orders or self.reports:
            self.page_hears()
            self.daemon_hears()

    @precondition(lambda self: self.is_linked)
    @rule(at_once=st.booleans())
    def change(self, at_once):
        self.versions += 1
        self.state.put_off = None
        self.activate(self.versions, at_once)

    @rule(by_person=st.booleans())
    def stop(self, by_person):
        self.epoch += 1
        self.stopped_up_to = self.versions
        had_music = self.state.phase != "stopped"
        self.take_in(events := self.state.stop(by_person))
        assert (MusicStopped(by_person) in events) == had_music

        def obey(epoch=self.epoch):
            self.page_epoch, self.plays, self.waits, self.is_reloading = epoch, None, None, False
            self.send_report()

        if self.is_linked:
            self.orders.append(obey)

    @rule()
    def page_hears(self):
        if self.orders:
            self.orders.popleft()()

    @rule()
    def daemon_hears(self):
        if self.reports:
            self.take_in(self.reports.popleft()())

    @precondition(lambda self: self.waits and not self.is_reloading)
    @rule()
    def line_is_reached(self):
        self.plays, self.waits = self.waits, None
        if self.is_linked:
            self.send_report()

    @precondition(lambda self: self.is_linked and not self.is_reloading)
    @rule()
    def stage_freezes(self):
        self.is_reloading = True
        self.reports.append(lambda: self.state.page_left(is_reloading=True))

    @precondition(lambda self: self.is_linked and self.is_reloading)
    @rule(succeeds=st.booleans())
    def stage_is_replaced(self, succeeds):
        self.plays, self.waits = (self.waits or self.plays) if succeeds else None, None
        self.is_reloading = False
        self.send_report()

    @precondition(lambda self: self.is_linked)
    @rule(plays_on=st.booleans())
    def link_is_lost(self, plays_on):
        was_stopped, head = self.state.phase == "stopped", self.state.head
        self.is_linked = self.is_reloading = False
        self.orders.clear()
        self.reports.clear()
        if not plays_on:
            self.plays = self.waits = None
        self.take_in(self.state.page_left(is_reloading=False))
        assert (self.state.phase, self.state.head) == ("stopped" if was_stopped else "needs_page", head)

    @precondition(lambda self: not self.is_linked)
    @rule()
    def page_joins(self):
        if self.page_epoch < self.epoch:
            self.page_epoch, self.plays, self.waits = self.epoch, None, None
        was_stopped, self.is_linked = self.state.phase == "stopped", True
        self.take_in(self.state.page_joined(self.report))
        silent = "stopped" if was_stopped else "needs_music"
        assert self.state.phase == ("playing" if self.report.has_music else silent)

    @precondition(lambda self: self.state.phase == "needs_music" and not self.orders and not self.reports)
    @rule()
    def music_resumes(self):
        head = self.state.head
        if waiting := self.state.put_off:
            self.activate(self.state.version, at_once=True)
            self.settle()
            assert self.state.waiting == waiting and self.plays > self.stopped_up_to
        self.activate(head, at_once=False)
        self.state.put_off = None
        self.settle()
        assert (self.state.phase, self.waits) == ("playing", head)

    @precondition(lambda self: self.is_linked and not self.is_reloading)
    @rule()
    def all_is_delivered(self):
        self.settle()
        assert self.state.heard == self.plays
        assert (self.state.phase == "playing") == self.report.has_music
        if self.report.has_music:
            assert self.state.head == (self.waits or self.plays)

    @invariant()
    def nothing_is_wanted_after_a_stop_until_a_change(self):
        assert self.state.phase == "stopped" or self.versions > self.stopped_up_to

    @invariant()
    def what_would_resume_was_asked_for_since_the_stop(self):
        if self.state.phase in ("needs_page", "needs_music"):
            assert self.state.head > self.stopped_up_to


TestRig = Rig.TestCase
TestRig.settings = settings(max_examples=300, stateful_step_count=40)


def test_a_run_of_reports_is_one_dropout_and_is_news_again_while_it_lasts():
    dropouts = Dropouts()
    news = [item for second in range(20) for item in dropouts.add(Dropout(second, 0.5, 3, "overload", 0))]
    assert [item.text.partition(".")[0] for item in news] == [
        "The sound dropped out",
        "The sound is still dropping out",
    ]
    assert len(dropouts.add(Dropout(60, 0.25, None, "late_events", 0))) == 1
    assert dropouts.summary(70.25) == {
        "count": 2,
        "seconds": 10.25,
        "latest": [
            {"bar": 3, "seconds": 10, "cause": "overload", "seconds_ago": 50.8},
            {"seconds": 0.25, "cause": "late_events", "seconds_ago": 10},
        ],
    }
