"""What the piece actor keeps for the next daemon."""

from backline.actors.runtime.store import Slot

HEAD = Slot[int | None]("piece.head", int | None, None)
