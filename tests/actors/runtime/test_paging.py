from hypothesis import given
from hypothesis import strategies as st

from backline.actors.runtime.paging import page_of, page_of_text, size


@given(st.lists(st.text(max_size=30)), st.none() | st.integers(1, 5), st.integers(1, 60))
def test_the_pages_hold_each_item_once_and_fit(items, limit, room):
    seen, offset = [], 0
    while offset is not None:
        page = page_of(iter(items[offset:]), offset, limit, room=room)
        assert len(page.content) <= 1 or sum(map(size, page.content)) <= room
        assert len(page.content) <= (limit or len(items)) and (page.content or not items)
        seen, offset = seen + page.content, page.more.get("next_offset")
    assert seen == items


@given(st.text(), st.integers(1, 9))
def test_the_pages_of_a_text_make_the_text(text, room):
    pages = [page_of_text(text, room=room)]
    while pages[-1].next_offset:
        pages.append(page_of_text(text, pages[-1].next_offset, room=room))
    assert "".join(page.content for page in pages) == text
    assert all(len(page.content) == room for page in pages[:-1])
