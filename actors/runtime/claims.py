"""Who may write where. Every file that a tool writes is claimed first, so that none is destroyed.

A tool claims its path for as long as it works, writes a draft, and delivers it:

    with call.claim_output(path, "default.png", overwrite) as claim:
        written = await claim.write(content)

    with call.claim_output(path, "default.xml", overwrite) as claim:
        async with claim.drafts() as folder:
            await call.ask("writer", Write(folder / "draft"))
            written = await claim.deliver(folder / "draft")

The reply must give `written`, and should add `claim.note`: if another file has taken the path meanwhile, it
is kept and the draft gets a free name. An `OSError` inside `drafts` becomes a `Refusal`.
An actor that writes on after the call has ended names its files with `Claims.hold`.
"""

import itertools
import os
import shutil
import stat
import tempfile
import unicodedata
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self

import trio

from .jobs import forbid_cancelling
from .messages import Json, Refusal

# A file's device, inode, size and time of change. Any write makes it another.
Identity = tuple[int, int, int, int]


def identity(path: Path) -> Identity | None:
    """None for anything but a plain file."""
    with suppress(OSError):
        if stat.S_ISREG((found := path.lstat()).st_mode):
            return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
    return None


def folded(path: Path) -> Path:
    """On a Mac, names that differ only in case or Unicode form are one name."""
    return Path(unicodedata.normalize("NFD", unicodedata.normalize("NFD", str(path)).casefold()))


def numbered(path: Path, separator: str = "-", folder: bool = False) -> Iterator[Path]:
    """`take-2.wav`, `take-3.wav` and so on."""
    stem, ending = (path.name, "") if folder else (path.stem, path.suffix)
    return (path.with_name(f"{stem}{separator}{number}{ending}") for number in itertools.count(2))


def create(path: Path, folder: bool = False) -> bool:
    """Makes an empty file or folder, unless something has that name."""
    try:
        path.mkdir() if folder else path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


class Claims:
    def __init__(self) -> None:
        self._held: dict[object, list[Path]] = {}

    def claim(
        self, path: Path, *, overwrite: bool = False, folder: bool = False, or_numbered: bool = False
    ) -> "Claim":
        """Refuses a path that exists or is being written, unless `or_numbered` lets it take a free name."""
        # A link that has the name is followed if the name was asked for, and otherwise passed over.
        path = path.parent.resolve() / path.name if or_numbered else path.resolve()
        for held in self._overlapping(path):
            if not or_numbered or folded(held) in folded(path).parents:
                raise Refusal(f"{held} is being written. Give another path, or wait until that has ended.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if or_numbered:
            path = next(filter(self.is_free, itertools.chain([path], numbered(path, folder=folder))))
        elif path.exists():
            if not overwrite:
                raise Refusal(f"{path} exists. Give another path, or overwrite=true.")
            if not (path.is_dir() if folder else path.is_file()):
                raise Refusal(f"{path} is not a {'folder' if folder else 'file'}. Give another path.")
        claim = Claim(self, path, folder)
        self.hold(claim, [path])
        return claim

    def hold(self, owner: object, paths: Iterable[Path]) -> None:
        """Names all that `owner` is writing, in place of what it named before. It outlasts an actor's run."""
        self._held[owner] = list(paths)
        if not self._held[owner]:
            del self._held[owner]

    def is_free(self, path: Path, but_for: object = None) -> bool:
        return not os.path.lexists(path) and not self._overlapping(path, but_for)

    def _overlapping(self, path: Path, but_for: object = None) -> list[Path]:
        """The held paths that are this one, are in it or contain it."""
        wanted = folded(path)
        # A copy, because a delivery asks from its thread.
        held = [each for owner, paths in self._held.copy().items() if owner is not but_for for each in paths]
        return [
            each for each in held if wanted.is_relative_to(folded(each)) or wanted in folded(each).parents
        ]


class Claim:
    """One file, or one folder with all that is in it. Leaving its `with` block gives it up."""

    def __init__(self, claims: Claims, path: Path, folder: bool) -> None:
        self.path = path
        self.existed = path.exists()
        # For the reply. It is empty unless something had to be given another name.
        self.note: Json = {}
        self._claims = claims
        found = path.iterdir() if folder and self.existed else [path]
        self._replaceable = {each for each in map(identity, found) if each}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claims.hold(self, [])

    def may_replace(self, path: Path) -> bool:
        """Whether this is a file that the call was told to overwrite, unchanged since then."""
        return identity(path) in self._replaceable

    @asynccontextmanager
    async def drafts(self) -> AsyncIterator[Path]:
        """A hidden folder on the same disk as the path. It is deleted afterwards, with whatever is left."""
        beside = self.path if self.existed and self.path.is_dir() else self.path.parent
        try:
            folder = Path(tempfile.mkdtemp(dir=beside, prefix=".backline-"))
            try:
                yield folder
            finally:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(shutil.rmtree, folder, True)
        except OSError as error:
            raise Refusal(f"Cannot write {self.path}: {error.strerror}.") from None

    async def write(self, content: bytes) -> Path:
        async with self.drafts() as folder:
            await trio.Path(folder, "draft").write_bytes(content)
            return await self.deliver(folder / "draft")

    async def deliver(self, draft: Path) -> Path:
        """Moves a finished file to the path, or to a free name beside it, and says where it is."""
        forbid_cancelling()
        return await trio.to_thread.run_sync(self._move, draft, self.path)

    async def deliver_folder(self, drafts: Iterable[Path]) -> list[Path]:
        """Moves finished files into the folder under their own names, or free ones. Its other files stay."""

        def move_all() -> list[Path]:
            folder = self.path
            if not (self.existed and folder.is_dir()) and not create(folder, folder=True):
                folder = self._create_beside(folder, folder=True)
            return [self._move(draft, folder / draft.name) for draft in drafts]

        forbid_cancelling()
        return await trio.to_thread.run_sync(move_all)

    def _move(self, draft: Path, target: Path) -> Path:
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        # A rename replaces whatever it finds, so a new name is first taken with an empty file.
        if self.may_replace(target):
            with suppress(OSError):  # some disks have no permissions
                shutil.copymode(target, draft)
        elif not create(target):
            target = self._create_beside(target)
        return draft.replace(target)

    def _create_beside(self, taken: Path, folder: bool = False) -> Path:
        names = numbered(taken, folder=folder)
        free = next(each for each in names if self._claims.is_free(each, self) and create(each, folder))
        self.note = {"note": f"{taken} appeared or changed meanwhile and was kept, so this is {free.name}."}
        return free
