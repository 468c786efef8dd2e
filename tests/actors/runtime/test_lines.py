from itertools import pairwise, takewhile

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.runtime.lines import Lines, LineTooLong

line_lists = st.lists(st.binary(max_size=30).map(lambda line: line.replace(b"\n", b"")), max_size=10)


class Chunks:
    def __init__(self, chunks):
        self._chunks = filter(None, chunks)

    async def receive_some(self, _):
        return next(self._chunks, b"")


@given(line_lists, st.lists(st.integers(0, 300)), st.integers(0, 35))
def test_lines_are_the_same_however_they_are_cut_until_one_is_too_long(lines, cuts, longest):
    data = b"".join(line + b"\n" for line in lines)
    chunks = [data[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    fitting, read = list(takewhile(lambda line: len(line) <= longest, lines)), []

    async def read_all():
        async for line in Lines(Chunks(chunks), longest):
            read.append(line)

    if fitting == lines:
        trio.run(read_all)
    else:
        with pytest.raises(LineTooLong):
            trio.run(read_all)
    assert read == fitting


async def test_an_endless_line_is_refused_without_reading_on():
    chunks = iter([b"x" * 100] * 1000)
    with pytest.raises(LineTooLong):
        await anext(Lines(Chunks(chunks), 250))
    assert len(list(chunks)) == 997
