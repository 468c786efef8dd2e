"""The ways of making sound in a run of stops. Each is a call, and the outputs that it reaches."""

from typing import NamedTuple

from tests.support.supercollider import PATTERN

SPEECH = "All along the avenue we are rolling on and on, and we will roll on all the long evening. " * 3
EFFECTS = ("", "", ".room(.5).roomsize(4)", ".delay(.5).delayfeedback(.7)", ".release(3)")


class Sound(NamedTuple):
    label: str
    outputs: tuple
    tool: str
    arguments: dict


class Sounds:
    """One round's. Its MIDI notes are its own, so a straggler from an earlier round can be told by ear."""

    def __init__(self, random, round_number):
        self.random = random
        self.notes = [36 + round_number % 24 * 2 + step for step in (0, 1)]

    def _code(self):
        tracks = {
            "page": f'note("a4*8").s("sine"){self.random.choice(EFFECTS)}',
            "midi": "note(\"[{} {}]*8\").clip(1.5).midi('box')".format(*self.notes),
            "sclang": "note(\"e4*8\").sc('tone')",
        }
        outputs = tuple(self.random.sample(list(tracks), self.random.choice([1, 2, 2, 3])))
        return outputs, "\n".join(["setcps(1)", *(f"{name}: {tracks[name]}" for name in outputs)])

    def piece(self, **timing):
        outputs, code = self._code()
        return Sound(f"set_code {timing or ''}".strip(), outputs, "set_code", {"code": code, **timing})

    def waiting_piece(self):
        return self.piece(at="bar", fade_bars=self.random.choice([0, 1]))

    def midi(self):
        held, repeated = self.notes
        steps = [{"note": held, "seconds": 20, "channel": 2}]
        steps += [{"note": repeated, "at": step / 10, "seconds": 0.09, "channel": 2} for step in range(100)]
        return Sound("send_midi", ("midi",), "send_midi", {"instrument": "box", "messages": steps})

    def pattern(self):
        return Sound("Pdef", ("sclang",), "sc_eval", {"code": f"{PATTERN}.play(quant: 0)", "timeout": 40})

    def announcement(self):
        return Sound("dj_speak", ("page",), "dj_speak", {"text": SPEECH})

    def queue(self):
        outputs, code = self._code()
        pieces = [{"code": code, "title": f"No. {n}", "bars": 1, "announce": "Next"} for n in range(3)]
        return Sound("queue_pieces", tuple({*outputs, "page"}), "queue_pieces", {"pieces": pieces})

    def playing(self, output=None):
        """What sounds before the stop. With `output`, something sounds there."""
        kinds = {self.piece: 60, self.midi: 16, self.pattern: 16, self.announcement: 5, self.queue: 3}
        while True:
            first, second = self.random.choices(list(kinds), list(kinds.values()), k=2)
            both = first != second and self.queue not in (first, second) and self.random.random() < 0.5
            sounds = [first(), second()] if both else [first()]
            if output is None or any(output in sound.outputs for sound in sounds):
                return sounds

    def in_flight(self):
        """What is asked for just before the stop, and not waited for."""
        kinds = {self.piece: 4, self.waiting_piece: 4, self.midi: 3, self.pattern: 3, self.announcement: 1}
        count = self.random.choice([0, 0, 1, 1, 2])
        return [make() for make in self.random.choices(list(kinds), list(kinds.values()), k=count)]
