"""`.sc('name')`: a pattern's events as synths, sent straight to scsynth with time stamps."""

import itertools
import time
from collections.abc import Collection, Iterable

from backline.actors.formats.osc import Argument, as_number, bundle, message
from backline.actors.outputs.messages import Cue, Objection
from backline.actors.runtime.messages import Json
from backline.actors.runtime.wording import nearest

from ..connection.session import Server
from . import scsynth
from .scsynth import QUIETLY

# A later event is dropped, so that a stall is not followed by a burst.
LATEST_SECONDS = 0.1
# How long released notes may ring before they are freed.
RING_SECONDS = 8.0
FIRST_NODE, NODES = scsynth.FIRST_OWN_NODE + (1 << 20), 1 << 24


def arguments(cue: Cue, controls: dict[str, float]) -> dict[str, float]:
    """The pattern's values for the controls that the SynthDef has, in SuperCollider's conventions."""
    given = {name: number for name, value in cue.controls.items() if (number := as_number(value)) is not None}
    values = {"sustain": cue.seconds, "dur": cue.seconds}
    if abs(note := given.get("note", 1000)) < 1000:
        values |= {"freq": 440 * 2 ** ((note - 69) / 12), "midinote": note}
    values |= given
    if "pan" in given:
        values["pan"] = given["pan"] * 2 - 1
    values["amp"] = given.get("amp", as_number(controls.get("amp")) or 0.0)
    for factor in ("gain", "velocity", "postgain"):
        if factor not in controls:
            values["amp"] *= given.get(factor, 1)
    values |= {
        name: number for name, value in cue.options.items() if (number := as_number(value)) is not None
    }
    values["gate"] = 1
    return {
        name: value for name, value in values.items() if name in controls and as_number(value) is not None
    }


def objections(cues: Iterable[Cue], known: Collection[str]) -> tuple[Objection, ...]:
    found = []
    for track, name in dict.fromkeys((cue.track, cue.target or "") for cue in cues):
        if name not in known:
            close = nearest(name, known)
            fix = f"Did you mean {', '.join(close)}? Or define" if close else "Define"
            fix += " it with SynthDef(...).add in sc_eval; it then sounds without another change."
            found.append(Objection(track, f"SuperCollider has no SynthDef named {name[:80]!r}.", fix))
    return tuple(found)


class Notes:
    """Notes start beside a marker in a group of ours. Freeing the marker makes the starts that wait in
    scsynth fail, where clearing its schedule would take the note-offs of the person's patterns too."""

    def __init__(self) -> None:
        # The last daemon's nodes may still be ringing.
        self._count = itertools.count(time.time_ns() // 100_000)
        self._places: dict[Server, tuple[int, int]] = {}
        self._ringing: list[tuple[Server, int]] = []

    def _new_node(self) -> int:
        return FIRST_NODE + next(self._count) % NODES

    def play(self, server: Server, synthdefs: dict[str, Json], cues: Iterable[Cue]) -> None:
        if server not in self._places:
            self._places[server] = self._new_node(), self._new_node()
        group, marker = self._places[server]
        # Made each time, since Cmd-Period may have freed them.
        making = message("/g_new", group, scsynth.HEAD, server.group, marker, scsynth.TAIL, group)
        packets, earliest = [bundle(None, QUIETLY, making)], time.monotonic() - LATEST_SECONDS
        for cue in cues:
            if cue.at < earliest or not cue.target or not (synthdef := synthdefs.get(cue.target)):
                continue
            node, end = self._new_node(), cue.at + min(max(cue.seconds, 0.002), 3600)
            pairs: list[Argument] = []
            for pair in arguments(cue, synthdef["controls"]).items():
                pairs += pair
            start = message("/s_new", cue.target, node, scsynth.BEFORE, marker, *pairs)
            packets.append(bundle(cue.at, QUIETLY, start))
            # The end goes out with the start, so no note hangs if the daemon dies.
            is_gated = "gate" in synthdef["controls"]
            if is_gated:
                packets.append(bundle(end, QUIETLY, message("/n_set", node, "gate", 0)))
            if not synthdef["frees_itself"]:
                packets.append(bundle(end + is_gated * RING_SECONDS, QUIETLY, message("/n_free", node)))
        scsynth.send(server, *packets)

    def release(self) -> None:
        for server, (group, marker) in self._places.items():
            now = bundle(None, QUIETLY, message("/n_free", marker), message("/n_set", group, "gate", 0))
            scsynth.send(
                server, now, bundle(time.monotonic() + RING_SECONDS, QUIETLY, message("/n_free", group))
            )
            self._ringing = [*self._ringing[-64:], (server, group)]
        self._places.clear()

    def cut(self) -> None:
        """Ends our notes at once, and nobody else's."""
        self.release()
        for server, group in self._ringing:
            scsynth.send(server, bundle(None, QUIETLY, message("/n_free", group)))
        self._ringing.clear()
