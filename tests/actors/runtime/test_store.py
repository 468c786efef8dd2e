import pytest

from backline.actors.runtime.files import replacing
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.store import Slot, Store

TEXT = Slot("text", str, "")
FIRST, SECOND = ["CREATE TABLE notes (pitch)"], ["ALTER TABLE notes ADD length"]


async def test_migrations_apply_once_all_or_nothing_and_never_backwards(tmp_path):
    store = Store(tmp_path / "db")
    await store.migrate("a", [FIRST])
    with pytest.raises(Refusal):
        await store.migrate("a", [FIRST, [*SECOND, "nonsense"]])
    await store.migrate("a", [FIRST, SECOND])
    await store.transact(lambda db: db.execute("INSERT INTO notes VALUES (60, 1)"))
    with pytest.raises(Refusal, match="newer Backline"):
        await store.migrate("a", [FIRST])


async def test_a_value_that_the_full_disk_refused_is_written_when_it_is_set_again(tmp_path):
    store, value = Store(tmp_path / "db"), "x" * 100_000
    await store.transact(lambda db: db.execute("PRAGMA max_page_count = 1").fetchall())
    with pytest.raises(Refusal, match="full"):
        await store.set(TEXT, value)
    await store.transact(lambda db: db.execute("PRAGMA max_page_count = 1000").fetchall())
    await store.set(TEXT, value)
    assert Store(tmp_path / "db").get(TEXT) == value


def test_replacing_keeps_a_link_and_the_permissions_and_on_failure_the_content(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with replacing(link) as file:
        file.write(b"new")
    with pytest.raises(ZeroDivisionError), replacing(link) as file:
        file.write(b"half" * (1 // 0))
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [link, target]
