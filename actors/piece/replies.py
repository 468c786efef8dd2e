"""What the reply to a change says."""

import time
from dataclasses import replace

from backline.actors.page.protocol import Activated
from backline.actors.runtime.messages import Refusal
from backline.actors.transport.messages import Leader

from .messages import Changed, Checked, Version


def with_note(changed: Changed, note: str) -> Changed:
    return replace(changed, note=f"{changed.note} {note}" if changed.note else note)


def verdict(version: Version, checked: Checked, activated: Activated) -> Changed:
    facts = (version.id, checked.bpm, checked.cps, checked.problems)
    if activated.playback.audio == "locked":
        note = "The browser holds sound back. It plays once the person clicks in the page."
        return Changed("needs_click", *facts, stand_ins=checked.stand_ins, note=note)
    when = (round(activated.bar, 3), round(activated.seconds, 3), checked.stand_ins)
    if activated.playback.waiting and activated.playback.waiting.version == version.id:
        return Changed("scheduled", *facts, *when)
    if activated.playback.version != version.id:
        raise Refusal(f"Version {version.id} passed its check, but failed as it began to play. See the news.")
    return Changed("playing_with_problems" if checked.problems else "playing", *facts, *when)


def with_true_tempo(changed: Changed, leader: Leader | None) -> Changed:
    if not (leader and leader.tempo):
        return changed
    now = time.monotonic()
    note = f"The tempo follows {leader.source}. The code's {changed.bpm:g} BPM holds when that clock stops."
    return replace(
        with_note(changed, note),
        bpm=round(leader.tempo.bpm_at(now), 3),
        cps=round(leader.tempo.cps_at(now), 4),
        following=leader.source,
    )
