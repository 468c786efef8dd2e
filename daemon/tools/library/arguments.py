"""The library tools' arguments. Their schemas are kept short, since every client pays for the list."""

from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema, WrapValidator

from backline.actors.library.messages import LARGEST_WRITE

from .. import arguments


def not_boolean(given: object) -> object:
    """Left to pydantic, `true` would be track 1."""
    if isinstance(given, bool):
        raise ValueError("should be a number")
    return given


def within(least: float, most: float) -> WrapValidator:
    def check(given: object, convert: Any) -> Any:
        if not least <= (value := convert(not_boolean(given))) <= most:
            raise ValueError(f"should be a number from {least} to {most}")
        return value

    return WrapValidator(check)


def id_or_name(given: object) -> object:
    if type(given) not in (int, str):
        raise ValueError("should be an id or a name")
    return given


def one_write(given: object) -> object:
    if isinstance(given, list) and len(given) > LARGEST_WRITE:
        raise ValueError(f"has {len(given)} entries, and one write takes {LARGEST_WRITE} at most")
    return given


def one_line(given: object) -> object:
    if isinstance(given, str) and not (given.strip() and min(given) >= " "):
        raise ValueError("should be one line of text")
    return given


Id = Annotated[arguments.Id, BeforeValidator(not_boolean), WithJsonSchema({"type": "integer"})]
Offset = Annotated[arguments.Offset, BeforeValidator(not_boolean), WithJsonSchema({"type": "integer"})]
Count = Id
IdOrName = Annotated[int | str, BeforeValidator(id_or_name), WithJsonSchema({"type": ["integer", "string"]})]
PlaylistName = IdOrName
Tags = Annotated[list[IdOrName], BeforeValidator(one_write)]
TrackIds = Annotated[list[Id], BeforeValidator(one_write)]
Name = Annotated[arguments.Name, BeforeValidator(one_line), WithJsonSchema({"type": "string"})]
Object = Annotated[dict[str, Any], WithJsonSchema({"type": "object"})]
Filter = Object
