import json
import re
from contextlib import suppress
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.samples.address import Address
from backline.actors.samples.sample_list import parse_aliases, parse_list

SOURCE = Address.parse("github:someone/kit", strudel_json=True)
BASE = "mirror/raw.githubusercontent.com/someone/kit/main"
TEXT = st.text() | st.text("%/.?#2eF\\ :@")
JSON = st.recursive(
    st.none() | st.integers() | TEXT | st.just("github:a"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just("_base"), inner, max_size=3),
    max_leaves=8,
)


@given(TEXT)
def test_an_address_keeps_its_host_and_has_one_spelling(path):
    address = Address.parse(f"https://samples.test/{path}")
    assert address.host == "samples.test"
    assert Address.parse(str(address)) == address
    assert ".." not in unquote(address.path).split("/")
    assert re.fullmatch(r"[0-9a-f]{32}(\.[a-z0-9]+)?", address.file_name)


@given(st.text("abé ,#()&+'"))
def test_escaped_and_plain_names_are_one_file(name):
    assert Address.parse(f"https://samples.test/{name}") == Address.parse(
        f"https://samples.test/{quote(name)}"
    )


@given(JSON)
def test_any_json_is_a_list_or_a_value_error(value):
    with suppress(ValueError):
        for recording in parse_list(json.dumps(value).encode(), SOURCE).values():
            assert recording.variants >= 1
            assert recording.files
    with suppress(ValueError):
        assert all(isinstance(bank, str) for bank in parse_aliases(json.dumps(value).encode()).values())


@pytest.mark.parametrize(
    ("listed", "name", "files"),
    [
        ({"Big Kick": "a b.wav"}, "big_kick", [f"{BASE}/a%20b.wav"]),
        ({"h": ["200%_1.wav", "c#3.wav"], "none": []}, "h", [f"{BASE}/200%25_1.wav", f"{BASE}/c%233.wav"]),
        ({"_base": "github:someone/kit/", "x": ["/a.wav"]}, "x", [f"{BASE}/a.wav"]),
        ({"x": {"_base": "https://a.test/", "c2": "c.wav"}}, "x", {"c2": ["mirror/a.test/c.wav"]}),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_forms_that_lists_take(listed, name, files, encoding):
    sounds = parse_list(json.dumps(listed).encode(encoding), SOURCE)
    assert {name: recording.files for name, recording in sounds.items()} == {name: files}
