"""What the library's tools share. Their schemas are kept short, since every client pays for the list."""

from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema, WrapValidator

from backline.actors.library.messages import LARGEST_WRITE, Ask, Request
from backline.actors.runtime.messages import Json
from backline.daemon.mcp.toolset import Call

LONGEST_NAME = 200


def within(least: float, most: float) -> WrapValidator:
    def check(given: object, convert: Any) -> Any:
        # Left to pydantic, `true` would be track 1.
        if isinstance(given, bool) or not least <= (value := convert(given)) <= most:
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
    if isinstance(given, str) and not (0 < len(given.strip()) <= LONGEST_NAME and min(given) >= " "):
        raise ValueError(f"should be one line of 1 to {LONGEST_NAME} characters")
    return given


Id = Annotated[int, within(0, 2**53)]
Count = Id
IdOrName = Annotated[int | str, BeforeValidator(id_or_name), WithJsonSchema({"type": ["integer", "string"]})]
PlaylistName = IdOrName
Tags = Annotated[list[IdOrName], BeforeValidator(one_write)]
TrackIds = Annotated[list[Id], BeforeValidator(one_write)]
Name = Annotated[str, BeforeValidator(one_line)]
Object = Annotated[dict[str, Any], WithJsonSchema({"type": "object"})]
Filter = Object


def client_of(call: Call) -> str:
    """Each run of the command line is a new client, but to the person they are all one."""
    return "cli" if call.client.kind == "cli" else call.client.id


async def ask(call: Call, request: Request) -> Json:
    return await call.ask("library", Ask(client_of(call), request))
