import os

import pytest

from backline.actors.runtime.messages import Refusal


@pytest.fixture
def put(tmp_path):
    def put(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(os.fsencode(name.rpartition("/")[2]))

    return put


async def contents(page, name):
    return [os.fsdecode(await page.read(path)) for path in (await page.sound(name)).files]


async def test_folders_as_people_keep_them(samples, server, put):
    odd = "cafe\u0301 #1 100%?.WAV"
    put("mine/Kicks (hard)/k10.wav", "mine/Kicks (hard)/K2.flac", "mine/Kicks (hard)/._k1.wav")
    put("mine/Kicks (hard)/notes.txt", "mine/Kicks (hard)/more/a.mp3", f"mine/Cafe\u0301/{odd}")
    put("mine/Air Horn.wav", "second/bd/b.wav", "second/café/hidden.wav")
    async with samples(folders=["mine", "second"]) as page:
        assert await contents(page, "kicks_hard") == ["K2.flac", "k10.wav", "a.mp3"]
        assert await contents(page, "café") == [odd]
        assert await contents(page, "air_horn") == ["Air Horn.wav"]
        assert await contents(page, "bd") == ["b.wav"]
        assert server.requests == []
        assert "kicks_hard" in (await page.sound("kick_hard")).nearest


async def test_new_and_saved_files_are_seen_without_a_restart(samples, put, tmp_path):
    async with samples(folders=[str(tmp_path / "mine")]) as page:
        assert f"cannot be read: {tmp_path / 'mine'}" in (await page.sound("vox")).reason
        put("mine/vox/a.wav")
        before = (await page.sound("vox")).files
        os.utime(tmp_path / "mine/vox/a.wav", (1, 1))
        assert (await page.sound("vox")).files != before


async def test_no_path_or_link_leads_out_of_the_folders(samples, put, tmp_path):
    put("mine/vox/a.wav", "mine/vox/diary.txt", "private/secret.wav")
    (tmp_path / "mine/vox/b.wav").symlink_to(tmp_path / "private/secret.wav")
    (tmp_path / "mine/linked").symlink_to(tmp_path / "private")
    outside = ["vox/b.wav", "linked/secret.wav", "../private/secret.wav", "%2e%2e%2Fprivate/secret.wav"]
    outside += [str(tmp_path / "private/secret.wav"), "vox/diary.txt", "vox/a%00.wav", "x" * 5000 + ".wav"]
    paths = [f"own/0/0/{path}" for path in outside]
    async with samples(folders=["mine"]) as page:
        assert await contents(page, "vox") == ["a.wav"]
        assert "no links that lead outside" in (await page.sound("linked")).reason
        for path in [
            *paths,
            "own/1/0/vox/a.wav",
            "built-in/../../private/secret.wav",
            "../private/secret.wav",
        ]:
            with pytest.raises(Refusal, match=r"no such|not the path"):
                await page.read(path)


async def test_a_file_over_the_limit_is_refused(samples, put, tmp_path):
    put("mine/set/a.wav")
    os.truncate(tmp_path / "mine/set/a.wav", 2_000_000_000)
    async with samples(folders=["mine"]) as page:
        with pytest.raises(Refusal, match="limit of 100 MB"):
            await contents(page, "set")
