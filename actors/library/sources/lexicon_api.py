"""Lexicon's Local API over HTTP. Up to 1.11 it is open to all, and from 1.12 an app must pair with it."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import trio

from backline.actors.runtime.messages import DeviceAbsent, Json, Refusal

APP_NAME = "Backline"
ANSWER_SECONDS = 10.0
PAIRING_SECONDS = 130.0  # Lexicon leaves its question open for two minutes
APPROVAL_WAIT_SECONDS = 20.0
RECONNECT_SECONDS = 2.0
# The player confirms nothing, so each effect is polled for.
POLL_SECONDS = 0.05
EFFECT_SECONDS = 5.0
BUSY_BACKOFF = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)

BUSY, NO_ROUTE, BLOCKED, BAD_TOKEN, AWAITING_APPROVAL, ALREADY_PAIRED = 2, 4, 6, 9, 10, 11
NO_TRACK, NO_PLAYLIST = 100, 101

SWITCH_ON = (
    "Open Lexicon and switch on its Local API: Settings > Local API, or Settings > Integrations before "
    "1.12. It needs the Essential tier or above. Backline reconnects by itself. To use a Rekordbox, "
    "Engine DJ or Traktor file instead, set source under [library] in config.toml."
)
APPROVE = f"Lexicon is asking in its window whether to allow {APP_NAME}. Allow it there, then try again."
ACCESS_ADVICE = {
    BLOCKED: f"{APP_NAME} is blocked in Lexicon. Unblock it under Settings > Local API.",
    BAD_TOKEN: "Lexicon refused the token. Copy the API token from its Settings > Local API to api_key "
    "under [lexicon] in config.toml, or remove api_key to pair.",
    AWAITING_APPROVAL: f"{APPROVE} If the question was dismissed, Lexicon asks again after a minute.",
    ALREADY_PAIRED: f"Lexicon knows {APP_NAME} by a token that is lost. Remove {APP_NAME} under its "
    "Settings > Local API and try again, or copy the API token there to api_key under [lexicon].",
}


class LexiconUnreachable(DeviceAbsent):
    """No usable answer. A write may have been made all the same."""


class LexiconClosed(LexiconUnreachable):
    """Nothing listens, so the request never arrived."""


class LexiconRejected(Refusal):
    def __init__(self, message: str, code: int | None) -> None:
        super().__init__(f"Lexicon refused: {message[:200]}")
        self.code = code


def player_seconds(state: Json) -> float:
    return state.get("currentTime", state.get("seconds")) or 0


class LexiconApi(trio.abc.AsyncResource):
    def __init__(
        self,
        base_url: str,
        api_key: str | None,
        paired_token: str | None,
        nursery: trio.Nursery,
        keep_token: Callable[[str | None], None],
        show_absence: Callable[[str | None], None],
    ) -> None:
        self._url = httpx.URL(base_url.rstrip("/").removesuffix("/v1"))
        self._has_key = bool(api_key)
        self._token = api_key or paired_token
        self._nursery = nursery
        self._keep_token = keep_token
        self._show_absence = show_absence
        self._absence: str | None = None
        self._reconnecting = False
        self._pairing: trio.Event | None = None
        self._pairing_refused = AWAITING_APPROVAL
        # Old versions refuse a request that overlaps another.
        self._one_at_a_time = trio.StrictFIFOLock()
        self._http = httpx.AsyncClient(
            base_url=self._url.join(f"{self._url.path.rstrip('/')}/v1"),
            headers={"X-Lexicon-App": APP_NAME},
            trust_env=False,  # a proxy in the environment must not see the library or the token
            timeout=None,
            limits=httpx.Limits(keepalive_expiry=2),  # Lexicon closes an idle connection after 5 s
        )

    async def call(self, method: str, path: str, body: Json | None = None, **query: int) -> Json:
        """The reply without its envelope. A JSON body is the one form that every version reads."""
        return self.unwrap(await self.fetch(method, path, body, **query))

    async def fetch(self, method: str, path: str, body: Json | None = None, **query: int) -> bytes:
        """The bytes of a successful reply, for `unwrap`."""
        waits, paired = iter(BUSY_BACKOFF), False
        while True:
            response = await self._send(method, path, body, query)
            if response.status_code == 200:
                self._set_absence(None)
                return response.content
            failure = self._failure(response)
            sent = response.request.headers.get("Authorization", "").removeprefix("Bearer ") or None
            may_pair = failure.code in (BAD_TOKEN, AWAITING_APPROVAL) or (
                failure.code == ALREADY_PAIRED and self._pairing is not None
            )
            if failure.code == BUSY and (wait := next(waits, None)):
                await trio.sleep(wait)
            elif failure.code in ACCESS_ADVICE and sent != self._token and next(waits, None):
                continue  # another call has paired meanwhile
            elif failure.code == BAD_TOKEN and self._token and not self._has_key:
                self._set_token(None)
            elif may_pair and not (self._token or paired):
                paired = True
                await self._await_approval()
            elif failure.code in ACCESS_ADVICE:
                raise self._absent(ACCESS_ADVICE[failure.code], reconnect=False)
            else:
                self._set_absence(None)
                raise failure

    def unwrap(self, content: bytes) -> Json:
        reply = self._parsed(content)
        if reply.keys() == {"message"}:  # how old versions report an internal exception
            raise LexiconRejected(str(reply["message"]), None)
        enveloped = "data" in reply and "id" not in reply
        return (reply["data"] or {}) if enveloped else reply

    async def selection(self) -> list[int] | None:
        """The tracks selected in Lexicon's window. None before 1.12, which is how to tell the versions."""
        try:
            return list((await self.call("GET", "/tracks/selected"))["ids"])
        except LexiconRejected as rejected:
            if rejected.code != NO_ROUTE:
                raise
            return None

    async def control(self, action: str, /, **parameters: object) -> None:
        body = {"action": action} | ({"parameters": parameters} if parameters else {})
        await self.call("POST", "/control", body)

    async def pause(self) -> str | None:
        """None once the player's time stands still, or else a sentence that says what is in doubt."""
        with trio.move_on_after(EFFECT_SECONDS):
            try:
                await self.control("MusicPlayer_Pause")
                earlier = None
                while (seconds := player_seconds(await self.call("GET", "/playing"))) != earlier:
                    earlier = seconds
                    await trio.sleep(POLL_SECONDS)
            except LexiconClosed:
                return None
            except Refusal as refusal:
                return f"Lexicon's player may still be playing. {refusal}"
            return None
        return "Lexicon's player did not pause."

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _send(self, method: str, path: str, body: Json | None, query: dict[str, int]) -> httpx.Response:
        # The deadline includes the wait for the lock, so callers of a frozen Lexicon all fail in time.
        with trio.move_on_after(ANSWER_SECONDS):
            async with self._one_at_a_time:
                headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
                try:
                    response = await self._http.request(
                        method, path, json=body, params=query or None, headers=headers
                    )
                except httpx.HTTPError as error:
                    absent = self._absent(f"Lexicon is not answering at {self._address}. {SWITCH_ON}")
                    raise (
                        LexiconClosed(str(absent)) if isinstance(error, httpx.ConnectError) else absent
                    ) from None
                if token := response.headers.get("X-Lexicon-Token"):
                    self._set_token(token)
                return response
        raise self._absent(
            f"Lexicon did not answer within {ANSWER_SECONDS:g} s. It may be busy, or asking in its window "
            f"whether to allow {APP_NAME}. Backline reconnects by itself."
        )

    @property
    def _address(self) -> str:
        return self._url.netloc.decode()

    def _parsed(self, content: bytes) -> Json:
        with suppress(ValueError):
            if isinstance(reply := json.loads(content), dict):
                return reply
        raise self._absent(f"What answers at {self._address} is not Lexicon's API. {SWITCH_ON}")

    def _failure(self, response: httpx.Response) -> LexiconRejected:
        reply = self._parsed(response.content)
        failure = LexiconRejected(
            str(reply.get("message", f"HTTP {response.status_code}")), reply.get("errorCode")
        )
        if response.status_code in (401, 402, 403, 404) and failure.code not in ACCESS_ADVICE:
            raise self._absent(f"{failure}. {SWITCH_ON}")
        return failure

    def _set_token(self, token: str | None) -> None:
        if not self._has_key and token != self._token:
            self._token = token
            self._keep_token(token)

    async def _await_approval(self) -> None:
        if self._pairing is None:
            self._pairing = trio.Event()
            self._nursery.start_soon(self._pair, self._pairing)
        self._set_absence(APPROVE)
        with trio.move_on_after(APPROVAL_WAIT_SECONDS):
            await self._pairing.wait()
        if not self._token:
            advice = APPROVE if self._pairing is not None else ACCESS_ADVICE[self._pairing_refused]
            raise self._absent(advice, reconnect=False)

    async def _pair(self, done: trio.Event) -> None:
        """Outlasts the call that began it, so that a late approval still counts."""
        self._pairing_refused = AWAITING_APPROVAL
        with trio.move_on_after(PAIRING_SECONDS), suppress(httpx.HTTPError, Refusal):
            reply: Any = self._parsed((await self._http.post("/auth/pair", json={"name": APP_NAME})).content)
            if token := (reply.get("data") or {}).get("token"):
                self._set_token(token)
                self._set_absence(None)
            elif reply.get("errorCode") in ACCESS_ADVICE:
                self._pairing_refused = reply["errorCode"]
        self._pairing = None
        done.set()

    def _set_absence(self, reason: str | None) -> None:
        if reason != self._absence:
            self._absence = reason
            self._show_absence(reason)

    def _absent(self, reason: str, reconnect: bool = True) -> LexiconUnreachable:
        """A refusal of access is not retried, since each try could open Lexicon's question again."""
        self._set_absence(reason)
        if reconnect and not self._reconnecting:
            self._reconnecting = True
            self._nursery.start_soon(self._reconnect)
        return LexiconUnreachable(reason)

    async def _reconnect(self) -> None:
        while self._absence not in (None, APPROVE, *ACCESS_ADVICE.values()):
            await trio.sleep(RECONNECT_SECONDS)
            with suppress(Refusal):
                await self.call("GET", "/playing")
        self._reconnecting = False
