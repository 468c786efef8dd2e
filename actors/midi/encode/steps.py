"""`send_midi`'s messages as MIDI."""

from collections.abc import Sequence

from backline.actors.runtime.messages import Refusal

from ..child.wire import MidiEvent
from ..definitions.instruments import Instrument
from ..messages import LONGEST_SEQUENCE_SECONDS, Step
from .builder import MessageBuilder, note_number


def events_of_step(step: Step, instrument: Instrument, at: float) -> list[MidiEvent]:
    resetting = MessageBuilder(instrument, {}, None, None, at, of_piece=False)
    if step.reset:
        if not instrument.model.sysex.resets:
            raise Refusal(f"{instrument.id} has no model that lists a reset.")
        resetting.sysex(bytes.fromhex(instrument.model.sysex.resets[0].message))
    builder = MessageBuilder(instrument, dict(step), step.channel, step.drum, at, of_piece=False)
    if step.program is not None:
        builder.program(step.program)
    if step.sysex is not None:
        try:
            builder.sysex(bytes.fromhex(step.sysex))
        except ValueError:
            raise Refusal('Write SysEx in hex, such as "F0 7E 7F 09 01 F7".') from None
    if step.bend is not None:
        builder.bend(step.bend)
    notes = step.note if isinstance(step.note, list) else [] if step.note is None else [step.note]
    for note in notes + ([builder.drum.note] if builder.drum else []):
        builder.note(note_number(note), step.velocity, step.seconds)
    if not resetting.events and not builder.events:
        raise Refusal("It has nothing to send. For a rest, give the next message an `at`.")
    return resetting.events + builder.events


def events_of_steps(steps: Sequence[Step], instrument: Instrument) -> list[MidiEvent]:
    """Timed from zero. A step with no `at` follows the one before."""
    events: list[MidiEvent] = []
    next_at = 0.0
    for index, step in enumerate(steps):
        at = next_at if step.at is None else step.at
        try:
            added = events_of_step(step, instrument, at)
        except Refusal as error:
            raise Refusal(f"Nothing was sent. messages[{index}]: {error}", **error.details) from None
        events += added
        next_at = at + sum(event.gap for event in added) + max(event.length for event in added)
        if next_at > LONGEST_SEQUENCE_SECONDS:
            raise Refusal(f"Nothing was sent. A sequence may last {LONGEST_SEQUENCE_SECONDS} s.")
    return events
