"""Checking a piece's MIDI cues before the piece takes over."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from backline.actors.outputs.messages import Cue, Objection
from backline.actors.runtime.messages import Refusal

from ..child.wire import MidiEvent
from ..definitions.instruments import Instruments
from ..ports.port import Ambiguous, Port
from ..ports.port_state import check_events
from ..ports.routing import Route, Router, UnknownTarget
from .cues import doubts_about, events_of, target_of

MOST_OBJECTIONS_A_TRACK = 3


def choices_in(error: Refusal) -> str | None:
    for key, heading in (("valid", "Valid"), ("nearest", "Nearest")):
        if names := error.details.get(key):
            return f"{heading}: {', '.join(map(str, names))}."
    return None


@dataclass
class Vetting:
    router: Router
    instruments: Instruments
    switched_off: Collection[str]
    file_error: str | None  # of instruments.json, if the reply is to name it
    objections: list[Objection] = field(default_factory=list)
    targets: dict[Port, set[str | None]] = field(default_factory=dict)
    # On each port, the first value that the piece gives each setting.
    opening: dict[Port, dict[str, MidiEvent]] = field(default_factory=dict)
    _routes: dict[str | None, Route] = field(default_factory=dict)
    _sounds: dict[tuple[Port | None, str, int], tuple[str, object]] = field(default_factory=dict)

    def vet(self, cues: Iterable[Cue]) -> None:
        for cue in sorted(cues, key=lambda each: each.bar):
            target = target_of(cue)
            try:
                if target not in self._routes:
                    self._routes[target] = self.router.route(target)
            except Refusal as error:
                # If no instruments are listed, an unknown name may be a port that is not plugged in yet.
                wrong = isinstance(error, Ambiguous) or (
                    isinstance(error, UnknownTarget) and bool(self.instruments.listed)
                )
                self._refuse(cue, error, fatal=wrong)
                continue
            route = self._routes[target]
            try:
                self._vet_routed(cue, route, target)
            except Refusal as error:
                self._refuse(cue, error, fatal=route.instrument.listed)
            if self.file_error and self.instruments.listed:
                self._object(Objection(cue.track, self.file_error, "Its last good version is in use."))

    def _vet_routed(self, cue: Cue, route: Route, target: str | None) -> None:
        instrument, port = route.instrument, route.port
        events = events_of(cue, instrument)
        if any(event.is_sysex for event in events):
            check_events(events, self.router.listed_on(port) if port else [instrument])
        for message, fix in doubts_about(cue, events):
            self._object(Objection(cue.track, message, fix))
        for event in events:
            if event.key.startswith("sound"):
                track, sound = self._sounds.setdefault(
                    (port, instrument.id, event.channel), (cue.track, event.messages)
                )
                if track != cue.track and sound != event.messages:
                    clash = f"{track} has another sound on channel {event.channel + 1} of {instrument.id}."
                    self._object(Objection(cue.track, clash, "Give each its own midichannel."))
        if instrument.id in self.switched_off:
            off = f"The person has switched {instrument.id} off."
            self._object(Objection(cue.track, off, "They can switch it on in the page's rig view."))
        elif not port:
            absent = f"{instrument.id} is unplugged: there is no port {instrument.entry.port!r}."
            self._object(Objection(cue.track, absent, "It joins in when it is plugged in."))
        else:
            self.targets.setdefault(port, set()).add(target)
            for event in events:
                if event.once:
                    self.opening.setdefault(port, {}).setdefault(event.key, event)

    def _refuse(self, cue: Cue, error: Refusal, fatal: bool) -> None:
        self._object(Objection(cue.track, str(error), choices_in(error), fatal=fatal))

    def _object(self, objection: Objection) -> None:
        alike = [
            each for each in self.objections if (each.track, each.fatal) == (objection.track, objection.fatal)
        ]
        if objection not in alike and len(alike) < MOST_OBJECTIONS_A_TRACK:
            self.objections.append(objection)
