"""Two real tabs and a client at work on one piece, at random. The model's own test in Node runs far more."""

import random
import re
from itertools import count

from tests.support.home import until
from tests.support.page import state_when
from tests.support.views import open_view, type_after, whole_text

STEPS_A_ROUND = 6
TRACK = re.compile(r"^_?\$: .*(tag\d+x).*$", re.MULTILINE)


class Session:
    """Every track has a tag, and whatever is added to one has a number of its own."""

    def __init__(self, model, tabs, seed):
        self.model, self.tabs = model, tabs
        self.dice, self.numbers = random.Random(seed), count(1001)
        self.owners = {}
        self.typed = {tab: set() for tab in tabs}
        self.heard = {}

    def track(self):
        """No two share a note, since two that are mostly alike would count as one track."""
        number = next(self.numbers)
        notes = " ".join(str(5 * (number - 900) + step) for step in range(5))
        return f'$: freq("{notes}").s("sine").lpf({number + 9000}).tag(\'tag{number}x\')'

    async def type(self, tab):
        async def is_up_to_date():
            return await tab.text(".title span") == f"v{(await self.model.call('get_code'))['version']}"

        # Or the track might go between placing the cursor and the first key, when it holds no typing yet.
        await until(is_up_to_date)
        tag = self.dice.choice(TRACK.findall(await whole_text(tab)))
        mark = f".pan(.{next(self.numbers)})"
        self.owners[mark] = tag
        self.typed[tab].add(mark)
        await type_after(tab, f"{tag}')", mark)

    async def gesture(self, tab):
        await tab.do(lambda page: page.locator(".strip .mute").nth(self.dice.randrange(2)).click())

    async def play(self, tab):
        await tab.press(self.dice.choice(["Control+Enter", "Control+Shift+Enter"]))

    async def stop(self, tab):
        await tab.click("#stop")
        await state_when(self.model, lambda state: not state["playing"] and not state.get("waiting"))

    async def reload(self, tab):
        await tab.do(lambda page: page.reload())
        await until(lambda: tab.do(lambda page: page.locator(".strip").count()))

    async def edit(self, tab):
        current = await self.model.call("get_code")
        tracks = [each[0] for each in TRACK.finditer(current.text)]
        taken = tracks.pop(self.dice.randrange(len(tracks)))
        put = self.dice.choice([[taken, self.track()], [taken + ".room(.1)"], [self.track()], [taken]])
        for track in put[: max(5 - len(tracks), 0)]:
            tracks.insert(self.dice.randrange(len(tracks) + 1), track)
        code = "\n".join(["setcps(.25)", *tracks])
        at = self.dice.choice(["now", "phrase"])
        await self.model.attempt("set_code", code=code, at=at, phrase_bars=2, base=current["version"])

    async def judge(self):
        current = (await self.model.call("get_session_state"))["version"]
        for version in (await self.model.call("list_history", limit=40))["versions"]:
            if version["id"] not in self.heard and (version["seconds_played"] or version["id"] == current):
                self.heard[version["id"]] = (await self.model.call("get_code", version=version["id"])).text
        for tab in self.tabs:
            text = await whole_text(tab)
            tags = re.findall(r"tag\d+x", text)
            assert len(tags) == len(set(tags)), f"a track is doubled in\n{text}"
            for mark, tag in self.owners.items():
                holders = [line for line in text.splitlines() for _ in range(line.count(mark))]
                assert len(holders) < 2 and all(tag in line for line in holders), f"{mark} moved in\n{text}"
                is_owed = mark in self.typed[tab] and not any(mark in code for code in self.heard.values())
                assert holders or not is_owed, f"{mark} is lost from\n{text}"

    async def is_true(self, tab):
        """A tab that offers nothing to discard shows what the daemon has."""
        has_typing = await tab.do(lambda page: page.locator("#discard").count())
        return has_typing or await whole_text(tab) == (await self.model.call("get_code")).text


async def interleave(model, tab, seed, rounds):
    tabs = [tab, await tab.browser.open((await model.call("start"))["url"])]
    session = Session(model, tabs, seed)
    await model.call("set_code", code="\n".join(["setcps(.25)", *(session.track() for _ in range(3))]))
    for each in tabs:
        await open_view(each, "mixer")
        await each.shows(".cm-content", "tag")
    acts = [session.type] * 4 + [session.edit] * 4 + [session.gesture] * 3 + [session.play] * 3
    for number in range(rounds):
        for act in session.dice.choices([*acts, session.stop, session.reload], k=STEPS_A_ROUND):
            await act(session.dice.choice(tabs))
        for each in tabs:
            await until(lambda each=each: session.is_true(each), what=f"round {number}: the editor is true")
        await session.judge()
        # Typing that is left would pile up, and hide a tab that had fallen behind.
        for each in tabs if number % 3 == 2 else []:
            await each.do(lambda page: page.evaluate("document.querySelector('#discard')?.click()"))
            session.typed[each].clear()
    assert not tab.browser.errors
