import unicodedata

import pytest

from backline.actors.runtime.claims import Claims
from backline.actors.runtime.messages import Refusal


def contents(folder):
    return {each.name: each.read_text() for each in folder.iterdir()}


def test_a_claim_covers_every_name_for_its_file_and_the_folders_around_it(tmp_path):
    claims, path = Claims(), tmp_path / "set" / "café.wav"
    (tmp_path / "link").symlink_to("set")
    names = ["set/CAFÉ.wav", unicodedata.normalize("NFD", "set/café.wav"), "link/café.wav", "set", "."]
    with claims.claim(path):
        for name in names:
            with pytest.raises(Refusal, match="being written"):
                claims.claim(tmp_path / name, overwrite=True, folder=name in ("set", "."))
        with claims.claim(path, or_numbered=True) as other:
            assert other.path.name == "café-2.wav"
    with (
        claims.claim(path.parent, overwrite=True, folder=True),
        pytest.raises(Refusal, match="being written"),
    ):
        claims.claim(path, or_numbered=True)


async def test_only_the_file_that_was_there_at_the_call_is_replaced(tmp_path):
    claims, path = Claims(), tmp_path / "a.txt"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(Refusal, match="exists"):
        claims.claim(path)
    with claims.claim(path, overwrite=True) as claim:
        assert (await claim.write(b"new"), claim.note) == (path, {})
    assert path.stat().st_mode & 0o777 == 0o600

    with claims.claim(path, overwrite=True) as claim, claims.claim(tmp_path / "a-2.txt"):
        path.write_text("edited")
        assert (await claim.write(b"newer")).name in claim.note["note"]
    assert contents(tmp_path) == {"a.txt": "edited", "a-3.txt": "newer"}


async def test_an_overwrite_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with Claims().claim(path, overwrite=True) as claim, pytest.raises(Refusal, match="No space"):
        async with claim.drafts() as folder:
            (folder / "draft").write_text("ha")
            raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"a.txt": "old"}


async def test_a_folder_that_appears_meanwhile_is_left_alone(tmp_path):
    with Claims().claim(path := tmp_path / "v1.5", folder=True) as claim:
        async with claim.drafts() as folder:
            (folder / "kick").write_text("ours")
            path.mkdir()
            (path / "kick").write_text("theirs")
            assert await claim.deliver_folder([folder / "kick"]) == [tmp_path / "v1.5-2" / "kick"]
    assert contents(path) == {"kick": "theirs"}
