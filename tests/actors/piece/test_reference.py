import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.piece.reference import pages
from backline.actors.piece.reference.search import search


async def test_the_index_topics_entries_and_resources(home):
    async with home.model() as model:
        index = await model.call("get_strudel_reference")
        assert index["strudel"] == "1.2.6"
        assert " euclidRot " in index.text
        assert "accelerationX" not in index.text
        for topic, text in pages.topics().items():
            assert f"- {topic}: " in index.text
            assert (await model.call("get_strudel_reference", topic=topic)).text == text
            assert (await model.mcp.read_resource(f"backline://reference/{topic}")).contents[0].text == text
        for spelling in ("Scales and chords", "chords"):
            assert (await model.call("get_strudel_reference", topic=spelling))["topic"] == "scales-and-chords"
        assert "tempo" in (await model.refused("get_strudel_reference", topic="lpf"))["valid"]

        found = await model.call("get_strudel_reference", query=".cutoff(), euclid")
        assert found["matches"] == ["lpf", "euclid"]
        assert "- frequency (number | Pattern): audible between 0 and 20000" in found.text
        assert '```js\n// The Cuban tresillo pattern.\nnote("c3").euclid(3,8)\n```' in found.text
        assert (await model.call("get_strudel_reference", query="euclidd"))["nearest"][0] == "euclid"
        assert (await model.call("get_strudel_reference", query="krush"))["exist_without_entry"] == ["krush"]
        functions = await model.mcp.read_resource("backline://reference/functions")
        assert found.text.partition("\n\n")[0] in functions.contents[0].text


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("sidechain ducking", "duckorbit"),
        ("how to reverse a pattern", "rev"),
        ("low pass filters", "lpf"),
        ("reverb", "room"),
        ("BPM", "tempo: Setting the tempo"),
        ("setcps", "tempo: Setting the tempo"),
        ("bitcrush", "effects: Distortion and modulation"),
        ("sc", "supercollider: Any SynthDef"),
    ],
)
def test_words_find_what_they_mean(query, wanted):
    assert wanted in [passage.title for passage in search(query).shown]


@given(
    st.text() | st.lists(st.sampled_from(["lfo", "env", "bmod", "pianoroll", "K", "FX", "("])).map(" ".join)
)
def test_any_query_gets_a_reply_that_fits(query):
    assert sum(len(passage.text) for passage in search(query).shown) <= 16_000


def test_entries_that_do_not_fit_are_named():
    names = [entry.title for entry in sorted(pages.entries(), key=lambda entry: -len(entry.text))[:40]]
    found = search(" ".join(names))
    assert found.more
    assert set(names) <= {*found.more, *(passage.title for passage in found.shown)}


def test_nothing_of_a_maintainers_machine_or_of_html_is_served():
    assert "/Users/" not in json.dumps(pages.generated())
    assert not [mark for mark in ("<p>", "<code>", "&quot;") if mark in pages.all_functions()]
