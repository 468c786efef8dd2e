"""MIDNAM, the MIDI Association's XML for names."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from backline.actors.runtime.messages import Json, Refusal

from ..model import BANK_LSB, BANK_MSB
from .draft import Draft, free_name

DRUM_WORDS = re.compile("drum|kit|rhythm", re.IGNORECASE)


def integer(element: Element, attribute: str) -> int:
    try:
        return int(element.attrib[attribute])
    except (KeyError, ValueError):
        raise Refusal(
            f"<{element.tag}> {element.get('Name', '')} has no whole number as {attribute}."
        ) from None


def read_midnam(data: bytes) -> list[Draft]:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Refusal(f"It is not well-formed XML: {error}.") from None
    if devices := root.findall("MasterDeviceNames"):
        return [Device(each).read() for each in devices]
    if root.find("ExtendingDeviceNames") is not None:
        raise Refusal("It only extends another MIDNAM file, and does not say how its sounds are selected.")
    raise Refusal("It has no MasterDeviceNames, so it defines no instrument.")


class Device:
    def __init__(self, device: Element) -> None:
        self._device = device
        self._lists = {
            (each.tag, each.get("Name")): each for each in device.iter() if each.tag.endswith("NameList")
        }
        name = f"{device.findtext('Manufacturer', '').strip()} {device.findtext('Model', '').strip()}"
        self._draft = Draft(name.strip() or "Instrument")

    def read(self) -> Draft:
        # The first mode is the one that a device is in unless it is sent SysEx.
        assignments = self._device.findall("CustomDeviceMode[1]//ChannelNameSetAssign")
        set_of = {
            integer(each, "Channel"): each.get("NameSet") for each in assignments if each.get("NameSet")
        }
        set_of = {channel: name for channel, name in set_of.items() if 1 <= channel <= 16}
        drum_channels: list[int] = []
        name_sets = self._device.findall("ChannelNameSet")
        for name_set in sorted(name_sets, key=lambda each: each.get("Name") not in set_of.values()):
            channels = [channel for channel, name in set_of.items() if name == name_set.get("Name")]
            is_drums = channels == [10] or bool(DRUM_WORDS.search(name_set.get("Name", "")))
            drum_channels += channels if is_drums else []
            self._drum_map(name_set)
            for bank in name_set.iter("PatchBank"):
                self._read_bank(bank, is_drums)
        for control in self._device.iter("Control"):
            self._read_control(control)
        for notes in self._device.iter("NoteNameList"):
            self._add_drum_map(notes)
        if set_of:
            self._draft.content["channels"] = sorted(set_of)
        if len(drum_channels) < len(set_of):
            self._draft.content["drum_channels"] = sorted(drum_channels)
        return self._draft

    def _list(self, parent: Element, tag: str) -> Element | None:
        """A list is either written in place or named."""
        if (reference := parent.find(f"Uses{tag}")) is None:
            return parent.find(tag)
        if (found := self._lists.get((tag, reference.get("Name")))) is None:
            self._draft.remarks[f"Lists that are named but not defined in this file ({tag})"] += 1
        return found

    def _drum_map(self, parent: Element) -> str | None:
        notes = self._list(parent, "NoteNameList")
        return None if notes is None else self._add_drum_map(notes)

    def _add_drum_map(self, notes: Element) -> str | None:
        title = notes.get("Name", "").strip() or "Drums"
        if title not in self._draft.content.get("drum_maps", {}):
            for note in notes.iter("Note"):
                self._draft.add_drum(title, note.get("Name", ""), {"note": integer(note, "Number")})
        return title if title in self._draft.content.get("drum_maps", {}) else None

    def _read_bank(self, bank: Element, is_drums: bool) -> None:
        listing = self._list(bank, "PatchNameList")
        selected: list[tuple[Element, dict[int, int], int]] = []
        for patch in [] if listing is None else listing.iter("Patch"):
            commands = [*bank.findall("MIDICommands/*"), *patch.findall("PatchMIDICommands/*")]
            programs = [integer(each, "Number") for each in commands if each.tag == "ProgramChange"]
            if "ProgramChange" in patch.attrib and patch.find("PatchMIDICommands/ProgramChange") is None:
                programs.append(integer(patch, "ProgramChange"))
            controls = {
                integer(each, "Control"): integer(each, "Value")
                for each in commands
                if each.tag == "ControlChange"
            }
            if len(programs) != 1 or any(each.tag.startswith("SysEx") for each in commands):
                self._draft.remarks["Left out: sounds not selected by a bank and one program change"] += 1
                continue
            if controls.keys() - {BANK_MSB, BANK_LSB}:
                self._draft.remarks["Sounds whose controls other than bank select will not be sent"] += 1
            selected.append((patch, controls, programs[0]))
        programs = [program for _, _, program in selected]
        if first := int(128 in programs and 0 not in programs and max(programs) == 128):
            self._draft.remarks["Sounds moved down by one, as their list counts programs from 1 to 128"] += (
                len(programs)
            )
        for patch, controls, program in selected:
            sound: Json = {"name": patch.get("Name", ""), "program": program - first}
            sound |= {"category": bank.get("Name", "").strip() or None, "drum_map": self._drum_map(patch)}
            self._draft.add_sound(sound, controls.get(BANK_MSB), controls.get(BANK_LSB), is_drums)

    def _read_control(self, control: Element) -> None:
        which, kind = integer(control, "Number"), control.get("Type", "7bit")
        parameter: Json = {"cc": which}
        if kind == "14bit":
            parameter["cc_lsb"] = which + 32
        elif kind in ("RPN", "NRPN"):
            parameter = {kind.lower(): divmod(which, 128)}
        if (values := control.find("Values")) is not None:
            parameter |= {key.lower(): integer(values, key) for key in ("Min", "Max") if key in values.attrib}
            names = self._list(values, "ValueNameList")
            labels = parameter["values"] = {}
            for value in (values if names is None else names).iter("Value"):
                labels[free_name(value.get("Name", ""), labels, integer(value, "Number"))] = integer(
                    value, "Number"
                )
        self._draft.add_parameter("controls", control.get("Name", ""), which, parameter)
