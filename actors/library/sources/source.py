"""What every source offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from backline.actors.runtime.messages import Json, Refusal

from ..model.names import Playlist, Taxonomy
from ..model.table import Table


class NoSuchTrack(Refusal):
    def __init__(self, reason: str = "There is no track with this id.") -> None:
        super().__init__(reason)


class Source(ABC):
    # The tags as they were last read, for showing their labels.
    known_tags = Taxonomy()
    # How far `sizeBytes` may be from the file's true size.
    size_slack = 0

    @abstractmethod
    async def describe(self) -> Json: ...

    @abstractmethod
    async def table(self, including: Sequence[int] = ()) -> Table:
        """The snapshot. It has each of `including` that exists, however new."""

    @abstractmethod
    async def track(self, track_id: int) -> Json:
        """The whole record as it is now, cues included."""

    @abstractmethod
    async def playlists(self) -> Sequence[Playlist]:
        """Each folder comes just before what it holds."""

    @abstractmethod
    async def members(self, playlist: Playlist) -> Sequence[int]: ...

    async def taxonomy(self) -> Taxonomy:
        return self.known_tags
