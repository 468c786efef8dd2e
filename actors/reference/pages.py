"""The reference as Markdown."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby

from backline.actors.runtime.messages import Json


@dataclass(frozen=True)
class Passage:
    """A function's entry, or a section of a topic."""

    title: str
    text: str
    names: tuple[str, ...] = ()  # a function's name and synonyms
    summary: str = ""  # the text without its examples


@cache
def generated() -> Json:
    """What the page's build took from the pinned packages."""
    reference: Json = json.loads((files("backline.web") / "dist" / "reference.json").read_bytes())
    return reference


@cache
def topics() -> dict[str, str]:
    found = sorted((files(__package__) / "topics").iterdir(), key=lambda file: file.name)
    return {file.name[:-3]: file.read_text("utf-8") for file in found if file.name.endswith(".md")}


def title_of(topic: str) -> str:
    return topics()[topic].partition("\n")[0].lstrip("# ")


def example_block(code: str) -> str:
    needs = " needs-midi" if ".midi(" in code else " needs-supercollider" if ".osc(" in code else ""
    return f"```js{needs}\n{code}\n```"


def entry_of(function: Json) -> Passage:
    parameters = function["parameters"]
    signature = ", ".join(each["name"] for each in parameters if "." not in each["name"])
    lines = [f"## {function['name']}" + (f"({signature})" if signature else "")]
    if function["synonyms"]:
        lines.append(f"Also: {', '.join(function['synonyms'])}")
    if function["superDirtOnly"]:
        lines.append("Only SuperDirt applies this, through `.osc()`.")
    lines.append(function["description"])
    for each in parameters:
        kind = f" ({each['type']})" if each["type"] else ""
        lines.append(f"- {each['name']}{kind}: {each['description']}".removesuffix(": "))
    examples = map(example_block, function["examples"])
    names = (function["name"], *function["synonyms"])
    return Passage(function["name"], "\n".join([*lines, *examples]), names, "\n".join(lines))


@cache
def entries() -> list[Passage]:
    return [entry_of(function) for function in generated()["entries"]]


@cache
def sections() -> list[Passage]:
    passages = []
    for topic, text in topics().items():
        for section in re.split(r"^(?=## )", text, flags=re.MULTILINE):
            heading, _, body = section.partition("\n")
            title = f"{topic}: {heading.lstrip('# ')}"
            if body.strip():
                passages.append(Passage(title, f"## {title}\n{body.strip()}", summary=section))
    return passages


def index() -> str:
    lines = [f"# Strudel {generated()['version']} in Backline", "", "## Topics"]
    lines += [f"- {topic}: {title_of(topic)}" for topic in topics()]
    lines += ["", "## Functions", "Give names as `query` for their parameters and examples."]
    for group, functions in groupby(generated()["entries"], lambda function: function["group"]):
        lines.append(f"- {group}: {' '.join(dict.fromkeys(function['name'] for function in functions))}")
    return "\n".join(lines)


def all_functions() -> str:
    return "\n\n".join(entry.text for entry in entries())
