"""The check: what it refuses, what it reports, and what it must accept."""

from tests.support.page import assert_each_step_once, events_until, logged, model_and_tab

# Code, the line to blame, and a part of the reason.
FAILURES = [
    ('while(true){};s("bd")', 1, "ran away"),
    ('a: s("bd")\nb: s("hh").fmap(v => { while (true) {} })', 2, "ran away"),
    ('s("hh").fast(1e7)', 1, "too dense"),
    ('s("hh*2001")', 1, "too dense"),
    ('s("bd")\n.fast(2)\n.fmap(v=>v.a.b)', 3, "reading 'b'"),
    ("setcps(2);\nnope()", 2, "nope is not defined"),
    ('a: s("bd")\nb: s("sd")\n  .fast(2)\n  .nope(1)', 4, ".nope is not a function"),
    ('\nnote("c" "e")', 2, "Unexpected token"),
    ('a: s("bd")\nb: s("sd %%")', 2, "[mini] parse error"),
    ('a: s("bd")\nb: s("[sd")', 2, "[ is opened here"),
    ('a: s("bd"\nb: s("sd")', 1, "( is opened here"),
    ('s("nosuchsound")', 1, "nosuchsound"),
    ("s('bd sd')", 1, "bd sd"),
    ('note("Cm7")', 1, "not a note"),
    ('s("bd")\nsetcpm(30)', 1, "unless it is the last"),
    ('s("bd")\nconst late = 1', 2, "last statement"),
    ('chord("Cmaj7").voicing()', 1, "unknown chord"),
    ('"c e g"', 1, "bare values"),
    ("42", 1, "does not end in a pattern"),
    ('s("bd").rev', 1, "does not end in a pattern"),
    ('setcps(0)\ns("bd")', 1, "tempo must be"),
    ('s("bd").degradeBy(1)', None, "no events"),
    ("s(\"bd\").filterWhen(t => { if (t > 2) throw Error('later'); return true })", 1, "later"),
    ('throw Error("boom")\ns("bd")', 1, "text is a pattern"),
]

# Code, and a part of the problem and of its fix.
PROBLEMS = [
    ('Sub: note("c2")\nkick: s("bd*4")', "silences kick", "sub:"),
    ('a: s("bd")\na: s("sd")', "Two tracks", "own label"),
    ('s("bd")\ns("sd")', "line 1 does not play", "$:"),
    ('a: s("bd")\ns("sd")', "line 2 does not play", "$:"),
    ('a: s("bd")\nb: chord("Csus4").voicing()', "Csus4", "C^7"),
    ('n("0 2").scale("C minor")', "cale", "C:minor"),
    ('s("bd").struct("t f t f")', "f counts as true", "~"),
    ("a: s(\"bd\")\nb: s('bd sd')", "bd sd", '"bd sd"'),
    ("const more = 'sd'\ns(`bd ${more}`)", "interpolation", "mini()"),
    ('note("c3").add(12)', "arithmetic", "add(note(12))"),
    ('s("hh*2").gain("1 .2").gain(.5)', "replaces the first", "postgain"),
    ('setcpm(130)\ns("bd*4")', "520 BPM", "setcpm(130/4)"),
    ('s("bd").cpm(120)', "this pattern alone", "setcpm"),
    ('s("bd nosuchsound")', "nosuchsound", ""),
    ('s("bd sdd")', "sdd", "sd"),
    ('note("c3 Cm7")', "Cm7", "voicing"),
    ('s("bd sd").filterValues(v => v.s != "sd")', "is a pattern", "single quotes"),
    ('s("bd").gain("loud")', "must be a number", ""),
    ('n("0 2 4").s("sawtooth")', "does not set", "scale"),
    ('a: s("bd")\nb: note(sine.range(40, 60))', "signal", "segment"),
    ('chord("Am")', "no notes", "voicing"),
    ('s("bd").cps("<.5 1>")', "ignored", "glide_bars"),
    ('note("c3").lpf(sine)', "hertz", "range"),
    ('stack(s("bd"), note("c2").s("sine")).bank("tr909")', "renames the synth", "drums alone"),
]

ACCEPTED = [
    's("bd*4").gain(slider(0.8, 0, 1))',
    'a: note("c e")._pianoroll()\nb: note("g").s("sawtooth")._scope()._spectrum()',
    'note("c e")._punchcard()._spiral({size: 100})._pitchwheel()',
    'note("c e").pianoroll({labels: 1}).scope().punchcard().color("cyan")',
    "const twice = register('twice', pat => pat.fast(2))\ns(\"bd\").twice()",
    'a: s("bd")\nb: s("hh")\nall(x => x.fast(2))\neach(x => x.gain(.5))',
    'note("c3 e3").piano()',
    '$: s("bd")\n$: s("hh")\n_$: s("nosuchsound")\nmuted_: s("sd")',
    'S_kick: s("bd")\nhat: s("hh")',
    's("bd").d1\ns("hh").p(2)',
    "soundAlias('bd', 'kick')\ns(\"kick\")",
    'let drums\ndrums = s("bd")\nfunction fill(x) { return x.ply(2) }\nfill(drums)',
    's("bd").mask("<0!20 1>")',
    's("hh*2000")',
    '(\n  s("bd"), s("sd")\n);',
    's("hh*10").pan(brand)',
    # Our shortcuts for fractions against the library's general way, which two arguments always take.
    """for (let i = 0; i < 4000; i++) {
      const [n, d] = [(i * 7) % 23 - 11, i % 5 + 1], a = Fraction((i * 13) % 37 - 18).div(i % 7 + 1)
      const text = x => typeof x === 'object' ? [x.s, x.n, x.d].join() : x
      for (const op of ['add', 'sub', 'mul', 'equals', 'compare'])
        if (text(a[op](Fraction(n).div(d))) !== text(a[op](n, d))) throw Error([op, a, n, d].join())
      if (text(a.sam()) !== text(a.floor())) throw Error('sam ' + a)
    }
    silence""",
    "silence",
    "hush()",
    's("~")',
    '_a: s("bd")',
    "// nothing yet",
    "",
]


async def test_code_that_fails_changes_nothing(home):
    async with model_and_tab(home) as (model, tab):
        playing = "setcps(0.7)\n" + logged('s("hh*8")')
        await model.call("set_code", code=playing)
        for code, line, reason in FAILURES:
            failure = await model.refused("set_code", code=code)
            assert reason in failure["error"] and failure.get("line") == line, (code, failure)
            assert failure["still_playing"] == 1
            if reason != "ran away":
                assert reason in (await model.refused("check_code", code=code))["error"], code
        assert "limit is 256 KB" in (await model.refused("set_code", code="/" * 5_000_000))["error"]

        state = await model.call("get_session_state")
        assert (state["version"], state["cps"], state.text, state["error"]) == (1, 0.7, playing, None)
        await assert_each_step_once(model, await events_until(tab, state["bar"]), steps_a_bar=8)
        assert len((await model.call("list_history"))["versions"]) == 1


async def test_silent_mistakes_come_with_their_fix_and_the_repl_s_code_passes(home):
    async with model_and_tab(home) as (model, tab):
        for code, message, fix in PROBLEMS:
            problems = (await model.call("check_code", code=code))["problems"]
            found = [each for each in problems if message in each["message"] and fix in each.get("fix", "")]
            assert found and found[0]["line"], (code, problems)
        assert not (await model.call("get_session_state"))["playing"]

        partly = await model.call("set_code", code='kick: s("bd*4")\nlead: note("c4")\n  .s("nosuchsound")')
        assert partly["status"] == "playing_with_problems"
        assert [(each["track"], each["line"]) for each in partly["problems"]] == [("lead", 3)]
        await tab.shows(".banner.problem", "nosuchsound")

        for code in ACCEPTED:
            reply = await model.call("check_code" if "hh*2000" in code else "set_code", code=code)
            assert reply["problems"] == [], code
        await model.call("set_code", code='s("bd") //' + "x" * ((256 << 10) - 10))
        assert [item for item in model.news if item["kind"] == "late_error"] == []
        assert tab.browser.errors == []


async def test_the_grid_shows_what_would_play(home):
    async with home.model() as model:
        code = 'setcpm(130/4)\nkick: s("bd*2, ~ hh:1")\n_off: s("sd")\nbass: note("<c2 c2 [e2 ~ g2]>")'
        reply = await model.call("check_code", code=code, bars=3)
    assert reply["bpm"] == 130
    assert [(track["name"], track.get("muted")) for track in reply["tracks"]] == [
        ("kick", None),
        ("_off", True),
        ("bass", None),
    ]
    assert reply.text == "kick:\n  0-2 | bd [bd,hh:1]\nbass:\n  0-1 | c2\n  2 | e2 ~ g2"


async def test_nothing_leaks_from_one_version_to_the_next(home):
    async with model_and_tab(home) as (model, tab):
        vandal = """register('fast', (factor, pat) => pat)
            globalThis.leak = 1; delete Pattern.prototype.rev; Math.own = 1; Array.prototype.mine = 1
            registerSound('own', () => {}); setDefaultValue('gain', 0); setcps(2)
            setInterval(() => { if (globalThis.__ear) __ear.ticks = (__ear.ticks ?? 0) + 1 }, 10)
            """
        await model.call(
            "set_code", code=vandal + logged('s("hh*2").fmap(v => ({...v, n: leak})).fast(4)', "old")
        )

        probe = """if (globalThis.leak || Math.own || [].mine || getSound('own')) throw Error('leaked')
            if (getDefaultValue('gain') !== 0.8) throw Error('leaked a default')
            """
        reply = await model.call(
            "set_code", code=probe + logged('s("hh*2").rev().fast(4)', "new"), at="phrase"
        )
        assert reply["cps"] == 0.5
        events = await events_until(tab, reply["bar"] + 0.5)
        # The old version kept its own world until the line.
        await assert_each_step_once(model, [each for each in events if each["name"] == "old"], steps_a_bar=1)
        assert {each["bar"] % 1 for each in events if each["name"] == "new"} - {0, 0.5}
        assert (await model.call("get_session_state"))["error"] is None

        ticks = await tab.in_stage("__ear.ticks")
        await events_until(tab, reply["bar"] + 0.75)
        assert await tab.in_stage("__ear.ticks") == ticks > 0
