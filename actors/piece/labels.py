"""A new version's label."""

from .messages import Change, Gesture, NewCode, Version

# It stands between a piece's title and what a gesture did. The page reads the title back from before it.
SEPARATOR = " · "
LONGEST_TITLE, LONGEST_LABEL = 120, 200


def label_of(change: Change, parent: Version | None) -> str | None:
    """An edit keeps the title of the piece, and a gesture adds what it did."""
    inherited = parent.label if parent else None
    if isinstance(change.what, Gesture):
        title = (
            inherited.partition(SEPARATOR)[0]
            if inherited and parent and parent.origin == "hand"
            else inherited
        )
        return f"{(title or 'Untitled')[:LONGEST_TITLE]}{SEPARATOR}{change.label}"[:LONGEST_LABEL]
    return change.label or (None if isinstance(change.what, NewCode) else inherited)
