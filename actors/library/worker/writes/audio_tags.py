"""The tags inside an audio file: read exactly, and written so that nothing else in the file changes."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import mediafile
from mediafile.storage import (
    ListStorageStyle,
    MP3DescStorageStyle,
    MP3ListStorageStyle,
    MP4ListStorageStyle,
)

from backline.actors.runtime.messages import Refusal

# Each field's one tag in ID3, MP4 and Vorbis comments. mediafile's own fields are not used: they write to
# several tags, such as DESCRIPTION for the comment, and drop all but one of several values.
PLACES = {
    "title": ("TIT2", "\xa9nam", "TITLE"),
    "artist": ("TPE1", "\xa9ART", "ARTIST"),
    "albumTitle": ("TALB", "\xa9alb", "ALBUM"),
    "genre": ("TCON", "\xa9gen", "GENRE"),
    "comment": ("COMM", "\xa9cmt", "COMMENT"),
    "label": ("TPUB", "----:com.apple.iTunes:LABEL", "LABEL"),
    "remixer": ("TPE4", "----:com.apple.iTunes:REMIXER", "REMIXER"),
    "composer": ("TCOM", "\xa9wrt", "COMPOSER"),
    "grouping": ("TIT1", "\xa9grp", "GROUPING"),
    "year": ("TDRC", "\xa9day", "DATE"),
    "bpm": ("TBPM", "tmpo", "BPM"),
    "key": ("TKEY", "----:com.apple.iTunes:initialkey", "INITIALKEY"),
}
ID3, MP4, VORBIS = ("mp3", "aiff", "wav", "dsf"), ("aac", "alac"), ("flac", "ogg", "opus")
ID3V1_BYTES = 128

Values = dict[str, list[str]]


class AudioFile:
    def __init__(self, path: Path) -> None:
        try:
            self.media = mediafile.MediaFile(path)
        except mediafile.UnreadableFileError:
            raise Refusal("The file is not audio whose tags can be read.") from None
        if self.media.type not in (*ID3, *MP4, *VORBIS):
            raise Refusal(f"Backline does not write tags to {self.media.type} files.")
        self._file = self.media.mgfile
        self._old_id3 = False
        if self.media.type in ID3:
            # Converting to ID3v2.4 would drop frames, and older players cannot read it.
            self._file.load(path, translate=False, **({"load_v1": False} if self.media.type == "mp3" else {}))
            self._old_id3 = self._file.tags is None or self._file.tags.version < (2, 4)
            if self._file.tags is None:
                self._file.add_tags()
            if self._file.tags.version[:2] == (2, 2):
                raise Refusal(
                    "The file has ID3v2.2 tags, which cannot be written without converting them all."
                )

    def _style(self, field: str) -> Any:
        id3, mp4, vorbis = PLACES[field]
        if self.media.type in MP4:
            return MP4ListStorageStyle(mp4, as_type=int if field == "bpm" else str)
        if self.media.type in VORBIS:
            return ListStorageStyle(vorbis)
        if field == "comment":
            return MP3DescStorageStyle(key=id3, id3_lang="eng")
        return MP3ListStorageStyle("TYER" if field == "year" and self._old_id3 else id3)

    def get(self, field: str) -> list[str]:
        style = self._style(field)
        values = style.get_list(self._file) if hasattr(style, "get_list") else [style.get(self._file)]
        present = [value for value in values or () if value is not None]
        return [
            value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in present
        ]

    def set(self, field: str, values: list[str]) -> None:
        style = self._style(field)
        if not values:
            style.delete(self._file)
        elif hasattr(style, "set_list"):
            style.set_list(self._file, values)
        else:
            style.set(self._file, values[0])

    def save(self) -> None:
        with open(self.media.path, "rb") as file:
            file.seek(max(self.media.filesize - ID3V1_BYTES, 0))
            tail = file.read()
        self.media.save(**({"v2_version": 3, "v23_sep": None} if self._old_id3 else {}))
        if self.media.type == "mp3" and tail.startswith(b"TAG"):  # saving rebuilds it, and loses its comment
            with open(self.media.path, "rb+") as file:
                file.seek(-ID3V1_BYTES, os.SEEK_END)
                file.write(tail)

    def all_else(self, fields: list[str]) -> object:
        """The length, and every tag besides these fields."""
        ours = {self._style(field).key.upper() for field in fields}
        others = {"unknown": repr(getattr(self._file.tags, "unknown_frames", None))}
        for key, value in self._file.tags.items():
            plain_comment = key.startswith("COMM::") and "COMM" in ours and value.text == self.get("comment")
            if key.upper() not in ours and not plain_comment:
                parts = getattr(value, "__dict__", None)
                others[key] = repr({**parts, "encoding": None} if parts else value)
        pictures = [picture.data for picture in getattr(self._file, "pictures", ())]
        return round(self.media.length), others, pictures


def read_tags(path: Path, fields: list[str]) -> Values:
    audio = AudioFile(path)
    return {field: audio.get(field) for field in fields}


def require_replaceable(path: Path) -> None:
    if not (path.stat().st_mode & 0o200 and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise Refusal("The file or its folder is read-only.")
    if path.stat().st_nlink > 1:
        raise Refusal("The file has a second hard link, which replacing it would break.")


def write_tags(path: Path, values: Values) -> None:
    """Writes to a copy, checks the copy, and only then renames it over the file."""
    draft = path.with_name(f".backline-draft{path.suffix}")
    try:
        require_replaceable(path)
        original = path.stat()
        draft.unlink(missing_ok=True)
        # Unlike shutil, cp keeps Finder's tags and other extended attributes on macOS too.
        if subprocess.run(["cp", "-a", path, draft], capture_output=True, check=False).returncode:
            raise Refusal("The file could not be copied. Is the disk full?")
        audio = AudioFile(draft)
        untouched = audio.all_else(list(values))
        for field, value in values.items():
            audio.set(field, value)
        audio.save()
        written = AudioFile(draft)
        if written.all_else(list(values)) != untouched or any(
            written.get(name) != values[name] for name in values
        ):
            raise Refusal("Writing would have altered the file's other tags, so it was left as it is.")
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if (path.stat().st_mtime_ns, path.stat().st_size) != (original.st_mtime_ns, original.st_size):
            raise Refusal("Another program wrote to the file meanwhile, so it was left as it is.")
        draft.replace(path)
    except (OSError, mediafile.UnreadableFileError) as error:
        raise Refusal(
            f"The file could not be written: {getattr(error, 'strerror', None) or 'bad tags'}."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def length_and_title(path: str) -> tuple[float, str]:
    try:
        media = mediafile.MediaFile(path)
    except mediafile.UnreadableFileError:
        return 0, ""
    return media.length, media.title or ""
