"""The page's files over HTTP, each under the policy that keeps pattern code in its sandbox."""

import base64
import hashlib
import hmac
import html
import io
import logging
import os
import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import hypercorn.trio
import trio
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from backline.actors.outputs.registry import Outputs
from backline.actors.runtime.messages import DeviceAbsent, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.samples.messages import Fetch, LookUp

from .address import Address, host_of

BUNDLE = Path(str(files("backline.web")), "dist")
DOWNLOAD_SECONDS = 120
# Whatever a file turns out to hold, a browser that is sent to it runs nothing.
DEFAULT_HEADERS = {
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}
# A sandboxed frame has no origin to name. The secret in the path is what keeps others out.
ANY_ORIGIN = {"access-control-allow-origin": "*"}

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Backline</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<link rel="stylesheet" href="/page.css"><script defer src="/page.js"></script>
<body data-link="{link}" data-stage="{stage}" data-backstage="{backstage}" data-build="{build}"
data-outputs="{outputs}">"""
FRAME = """<!doctype html><meta charset="utf-8"><body><script>{loader}</script>"""
LOADER = "document.body.appendChild(document.createElement('script')).src = {address}"


def source_archive() -> bytes:
    folders = {name: Path(str(files(f"backline.{name}"))) for name in ("daemon", "actors", "systemd")}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for name, folder in (folders | {"web": BUNDLE / "source"}).items():
            for path in folder.rglob("*"):
                if path.is_file() and path.suffix != ".pyc":
                    zipped.write(path, Path("backline", name, path.relative_to(folder)))
    return archive.getvalue()


def frame_policy(own: str, name: str, loader: str, user_agent: str, page_origin: str) -> str:
    digest = f"'sha256-{base64.b64encode(hashlib.sha256(loader.encode()).digest()).decode()}'"
    common = (
        "sandbox allow-scripts; default-src 'none'; style-src 'unsafe-inline'; img-src blob: data:; "
        f"connect-src {own} blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors {page_origin}; "
        f"script-src {digest} {own}{name}.js 'unsafe-eval' blob: data:; worker-src blob:"
    )
    if "Chrome/" not in user_agent and "Firefox/" not in user_agent:
        # With 'strict-dynamic' in any policy WebKit imports from any address. See web/common/confine.ts.
        return common
    # Worklets need data: scripts. A frame that pattern code makes inside this one must get none, or it would
    # have WebRTC again. It can name one only in its markup, which this second policy refuses.
    return f"{common}, script-src {digest} 'strict-dynamic' 'unsafe-eval'; worker-src blob:"


class Site:
    def __init__(self, address: Address, samples: Ref, outputs: Outputs) -> None:
        if not (BUNDLE / "page.js").exists():
            raise DeviceAbsent("The page is not built. In the checkout, run scripts/start.")
        self.build = str((BUNDLE / "page.js").stat().st_mtime_ns)
        self._address = address
        self._samples = samples
        self._outputs = outputs
        self._secret = address.sign("sandbox")
        self._hosts = (host_of(address.stage), host_of(address.backstage))
        self._app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/source.zip", self._source),
                Route("/{name}", self._file),
                Route("/{secret}/samples/{path:path}", self._sample),
                Route("/{secret}/{name}.html", self._frame),
                Route("/{secret}/{name}", self._file),
            ]
        )

    async def serve(self, task_status: trio.TaskStatus[Any] = trio.TASK_STATUS_IGNORED) -> None:
        config = hypercorn.Config()
        config.bind = [
            f"fd://{os.dup(each.fileno())}" for each in (self._address.stage, self._address.backstage)
        ]
        config.errorlog = logging.getLogger("hypercorn")
        config.graceful_timeout = 0
        config.h11_max_incomplete_size = 1 << 18  # a look-up names every sound of a piece
        app: Any = self._guarded
        await hypercorn.trio.serve(app, config, mode="asgi", task_status=task_status)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                defaults = {name.encode(): value.encode() for name, value in DEFAULT_HEADERS.items()}
                message["headers"] = list((defaults | dict(message["headers"])).items())
            await send(message)

        # Any other name for this address is a web page's attempt at DNS rebinding.
        wrong_host = scope["type"] == "http" and Request(scope).headers.get("host") not in self._hosts
        app = PlainTextResponse("Wrong host.", 400) if wrong_host else self._app
        await app(scope, receive, send_with_headers)

    def _check_secret(self, request: Request) -> None:
        if not hmac.compare_digest(request.path_params["secret"].encode(), self._secret.encode()):
            raise HTTPException(404)

    async def _page(self, request: Request) -> Response:
        (stage, backstage), link = self._hosts, host_of(self._address.link)
        policy = (
            "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
            f"connect-src ws://{link}; frame-src http://{stage} http://{backstage}; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        outputs = html.escape(to_json(list(self._outputs)).decode())
        page = PAGE.format(link=link, stage=stage, backstage=backstage, build=self.build, outputs=outputs)
        return HTMLResponse(page, headers={"content-security-policy": policy})

    async def _frame(self, request: Request) -> Response:
        self._check_secret(request)
        name = request.path_params["name"]
        if not (BUNDLE / f"{name}.js").is_file():
            raise HTTPException(404)
        own = f"http://{request.headers['host']}/{self._secret}/"
        loader = LOADER.format(address=to_json(f"{own}{name}.js").decode())
        policy = frame_policy(own, name, loader, request.headers.get("user-agent", ""), self._address.origin)
        # A CSP stops the request, but not the connection that a navigation or a preconnect opens ahead of it.
        headers = {"content-security-policy": policy, "connection-allowlist": "(response-origin)"}
        return HTMLResponse(FRAME.format(loader=loader), headers=headers)

    async def _file(self, request: Request) -> Response:
        if "secret" in request.path_params:
            self._check_secret(request)
        path = BUNDLE / request.path_params["name"]
        if path.name not in os.listdir(BUNDLE) or not path.is_file():
            raise HTTPException(404)
        return FileResponse(path)

    async def _source(self, request: Request) -> Response:
        return Response(await trio.to_thread.run_sync(source_archive), media_type="application/zip")

    async def _sample(self, request: Request) -> Response:
        self._check_secret(request)
        path = request.scope["raw_path"].decode("latin-1").partition("/samples/")[2]
        try:
            if not path:
                found = await self._samples.ask(LookUp(tuple(request.query_params.getlist("name"))))
                return Response(to_json(found, exclude_none=True), 200, ANY_ORIGIN, "application/json")
            query = f"?{request.url.query}" if request.url.query else ""
            asset = await self._samples.ask(Fetch(path + query), within=DOWNLOAD_SECONDS)
        except Refusal as refusal:
            return PlainTextResponse(str(refusal), 404, ANY_ORIGIN)
        return FileResponse(asset.file, 200, ANY_ORIGIN, asset.media_type)
