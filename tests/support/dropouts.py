"""Measuring sound on a machine that may be too busy to play it whole."""

import time

from tests.support.page import state_when

ATTEMPTS = 5
# The page reports a loss within about two seconds.
REPORT_SECONDS = 5
# A measurement may begin with sound that was scheduled or played this much earlier.
LEAD_SECONDS = 1


async def has_lost_sound(model, since, news_before):
    """Whether Backline says that it has lost sound of the page's, or dropped MIDI notes that were late."""

    def says_so(state):
        dropouts = (state.get("dropouts") or {}).get("latest", [])
        is_recent = any(each["seconds_ago"] < time.monotonic() - since + LEAD_SECONDS for each in dropouts)
        return is_recent or any(each.get("cause") == "late" for each in model.news[news_before:])

    try:
        await state_when(model, says_so, REPORT_SECONDS)
    except AssertionError:
        return False
    return True


async def retry_after_dropouts(model, check, *arguments):
    """Awaits `check`, and again only if it failed while Backline itself reported lost sound.

    `check` has to leave the music playing, since the page reports nothing after a stop.
    """
    for _ in range(ATTEMPTS - 1):
        began, news_before = time.monotonic(), len(model.news)
        try:
            return await check(*arguments)
        except AssertionError as failure:
            if not await has_lost_sound(model, began, news_before):
                raise
            print(f"Measuring again, since sound was lost: {failure}")
    return await check(*arguments)
