"""HTTP requests for samples. Importing httpx takes a while, so this module is loaded in a thread."""

from collections.abc import AsyncIterator, Callable
from urllib.parse import urldefrag, urljoin

import httpx
import trio

from .address import Address
from .cache import Cache
from .messages import Unavailable, Unreachable
from .settings import SamplesSettings

MOST_REDIRECTS = 5
# A sample list is parsed in one go. The largest of the default packs' lists is well under 1 MB.
LARGEST_LIST_MB = 8
SILENCE_SECONDS = 30
# So that a host that trickles cannot hold a place for ever.
LONGEST_SECONDS = 900


class WebClient:
    def __init__(self, settings: SamplesSettings, cache: Cache, allow: Callable[[Address], None]) -> None:
        self._settings = settings
        self._cache = cache
        self._allow = allow
        self._origin = f"{str(settings.mirror).rstrip('/')}/" if settings.mirror else "https://"
        try:
            self._http = httpx.AsyncClient(timeout=SILENCE_SECONDS, trust_env=not settings.mirror)
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise Unreachable(f"the environment's proxy or certificates cannot be used ({error})") from None

    async def close(self) -> None:
        await self._http.aclose()

    async def download(self, address: Address, heard: Callable[[], None]) -> None:
        """Puts a file into the cache, and calls `heard` at every sign of life."""
        try:
            with trio.fail_after(LONGEST_SECONDS):
                await self._follow(address, heard)
        except (httpx.HTTPError, httpx.InvalidURL, trio.TooSlowError, ValueError) as error:
            why = str(error) or type(error).__name__
            raise Unreachable(f"{address.host} could not be reached ({why})") from None
        except OSError as error:
            raise Unreachable(f"{self._cache.folder} cannot be written to ({error.strerror})") from None

    async def _follow(self, address: Address, heard: Callable[[], None]) -> None:
        place = address
        for _ in range(MOST_REDIRECTS + 1):
            self._allow(place)
            async with self._http.stream("GET", self._origin + place.without_scheme) as response:
                heard()
                if not response.has_redirect_location:
                    return await self._cache.put(address, self._body(address, response, heard))
                place = Address.parse(urldefrag(urljoin(str(place), response.headers["location"])).url)
        raise Unavailable(f"{address} redirects more than {MOST_REDIRECTS} times")

    async def _body(
        self, address: Address, response: httpx.Response, heard: Callable[[], None]
    ) -> AsyncIterator[bytes]:
        if response.status_code == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error:
            raise Unreachable(f"{address.host} answered {response.status_code} {response.reason_phrase}")
        if response.status_code != httpx.codes.OK:
            raise Unavailable(f"{address} answered {response.status_code} {response.reason_phrase}")
        # Kept as a sample, a login page or an error page would stay in place of the real file.
        if response.headers.get("content-type", "").startswith("text/html"):
            raise Unavailable(f"{address} is a web page, not a sample")
        most_mb = min(self._settings.file_mb, self._settings.cache_mb)
        if address.is_list:
            most_mb = min(most_mb, LARGEST_LIST_MB)
        announced, size = int(response.headers.get("content-length", 0)), 0
        async for chunk in response.aiter_bytes():
            heard()
            size += len(chunk)
            if max(announced, size) > most_mb * 1e6:
                raise Unavailable(f"{address} is larger than the limit of {most_mb:g} MB")
            yield chunk
        if not size:
            raise Unavailable(f"{address} is empty")
