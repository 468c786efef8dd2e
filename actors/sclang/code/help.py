"""Help for the installed version: signatures from reflection, and prose from SCDoc's files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.wording import nearest

from ..connection.session import Session
from ..messages import Answer

Node = list[Any]  # SCDoc's kind, text and children
METHODS = {"CMETHOD": "*", "IMETHOD": "-", "METHOD": ""}
SECTIONS = ("DESCRIPTION", "CLASSMETHODS", "INSTANCEMETHODS", "EXAMPLES", "SECTION", "SUBSECTION")
HIDDEN = ("HEADER", "CPRIVATE", "IPRIVATE", "KEYWORD", "ANCHOR", "IMAGE", "METHODNAMES", "CLASSTREE")
HEADER_LINE = re.compile(r"^\s*(summary|categories)::(.*)", re.IGNORECASE | re.MULTILINE)
MOST_MATCHES = 30
MOST_EXPLAINED = 6


@dataclass(frozen=True)
class Document:
    path: Path
    summary: str
    categories: str


def read_documents(folders: list[str]) -> dict[str, Document]:
    """By a name such as "Classes/SinOsc"."""
    documents = {}
    for folder in map(Path, folders):
        for path in folder.rglob("*.schelp"):
            with path.open(errors="replace") as file:
                header = {key.lower(): value.strip() for key, value in HEADER_LINE.findall(file.read(1500))}
            name = str(path.relative_to(folder).with_suffix(""))
            documents[name] = Document(path, header.get("summary", ""), header.get("categories", ""))
    return documents


def method_names(node: Node) -> list[str]:
    return [name[1] for name in node[2][0][2]]


def render(node: Node) -> str:
    kind, text, children = str(node[0]), str(node[1] or ""), node[2]
    inner = "" if kind in HIDDEN else "".join(map(render, children))
    if kind in HIDDEN or kind.endswith("COPYMETHOD"):
        return ""
    if kind in METHODS:
        return f"\n\n### {', '.join(METHODS[kind] + name for name in method_names(node))}\n{inner.strip()}"
    if kind in SECTIONS:
        return f"\n\n## {text or kind.capitalize()}\n{inner.strip()}\n"
    forms: dict[str, str] = {
        "CODEBLOCK": f"\n```\n{text}\n```\n",
        "CODE": f"`{text}`",
        "LINK": text.partition("#")[0].removeprefix("Classes/") or text.strip("#"),
        "ARGUMENT": f"\n- {text}: {inner.strip()}",
        "ITEM": f"\n- {inner.strip()}",
        "TERM": f"\n- {inner.strip()}: ",
        "TABROW": f"\n{inner}",
        "TABCOL": f"{inner.strip()} | ",
        "RETURNS": f"\nReturns: {inner.strip()}",
        "NOTE": f"\nNote: {inner.strip()}\n",
        "WARNING": f"\nWarning: {inner.strip()}\n",
        "PROSE": f"\n{inner}\n",
        "NL": " ",
    }
    return forms.get(kind, f"{text}{inner}")


def tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def methods_in(node: Node) -> Iterator[Node]:
    if node[0] in METHODS:
        yield node
    else:
        for child in node[2]:
            yield from methods_in(child)


def signature(method: Json) -> str:
    owner, arguments = method["owner"], ", ".join(method["arguments"])
    receiver = f"{owner.removeprefix('Meta_')}." if owner.startswith("Meta_") else f"{owner}:"
    return f"{receiver}{method['name']}" + (f"({arguments})" if arguments else "")


class Manual:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._classes: list[str] = []
        self._documents: dict[str, Document] = {}

    async def look_up(self, query: str) -> Answer:
        if not self._classes:
            index = await self.session.ask("helpIndex")
            self._documents = await trio.to_thread.run_sync(read_documents, index["folders"])
            self._classes = index["classes"]
        query = query.strip()
        if query in self._classes:
            return await self._class(query)
        if query in self._documents:
            return Answer({"document": query}, tidy(render(await self._tree(query))))
        if found := re.fullmatch(
            r"(?:([A-Z]\w*) ?[.:#]{1,2} ?[*-]?|\.)?([a-z]\w*|[-+*/<>=!&|@%?]+)(?:\(.*\))?", query
        ):
            if found[1] and found[1] not in self._classes:
                raise Refusal(f"There is no class {found[1]}.", nearest=nearest(found[1], self._classes))
            if answer := await self._method(found[1] or "", found[2]):
                return answer
        return self._search(query)

    async def _tree(self, name: str) -> Node:
        document = self._documents.get(name)
        tree = document and (await self.session.ask("helpFile", str(document.path))).get("tree")
        return tree or ["DOCUMENT", None, []]

    async def _class(self, name: str) -> Answer:
        about, document = await self.session.ask("aboutClass", name), self._documents.get(f"Classes/{name}")
        data = {
            "class": name,
            "summary": document and document.summary,
            "superclasses": about["superclasses"],
        }
        signatures = "\n".join(map(signature, about["methods"]))
        prose = tidy(render(await self._tree(f"Classes/{name}")))
        return Answer(data | {"file": about["file"]}, f"{signatures}\n\n{prose}".strip())

    async def _method(self, owner: str, name: str) -> Answer | None:
        methods = (await self.session.ask("aboutMethod", owner, name))["methods"]
        if owner and not methods:
            known = [each["name"] for each in (await self.session.ask("aboutClass", owner))["methods"]]
            raise Refusal(f"{owner} has no method {name[:80]!r}.", nearest=nearest(name, known))
        parts = []
        for method in methods[:MOST_EXPLAINED]:
            kind = "CMETHOD" if method["owner"].startswith("Meta_") else "IMETHOD"
            for each in dict.fromkeys([owner, method["owner"].removeprefix("Meta_")]):
                nodes = methods_in(await self._tree(f"Classes/{each}"))
                found = [n for n in nodes if n[0] == kind and name.rstrip("_") in method_names(n)]
                if found and (prose := tidy(render(found[0][2][1]))):
                    parts.append(f"{signature(method)}\n{prose}")
                    break
        data = {"methods": [signature(method) for method in methods[:100]], "total": len(methods)}
        related = self._matches(name)[:10] if not owner else []
        return (
            Answer(data | ({"see_also": related} if related else {}), "\n\n".join(parts)) if methods else None
        )

    def _matches(self, query: str) -> list[Json]:
        words = query.casefold().split()
        everything = {f"Classes/{name}": None for name in self._classes} | self._documents
        found = []
        for path, document in everything.items():
            name, summary = path.removeprefix("Classes/"), document.summary if document else ""
            text = f"{name} {summary} {document.categories if document else ''}".casefold()
            if all(word in text for word in words):
                in_name = sum(word in name.casefold() for word in words)
                rank = name.casefold() != words[0], "/" in name, -in_name, len(name)
                found.append((rank, name, summary))
        return [{"name": name, "summary": summary} for _, name, summary in sorted(found)]

    def _search(self, query: str) -> Answer:
        if not (matches := self._matches(query)):
            raise Refusal(
                f"Nothing in the help matches {query[:80]!r}.", nearest=nearest(query, self._classes)
            )
        return Answer({"matches": matches[:MOST_MATCHES], "total": len(matches)})
