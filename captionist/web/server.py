"""Runs a Starlette application, and guards it against other web sites' pages."""

import ipaddress
import json
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from captionist.errors import CaptionistError, error_message

LOOPBACK = "127.0.0.1"
MAX_BODY = 25 * 2**20
STATIC = Path(__file__).parent / "static"
# A page may load nothing from elsewhere, and no other site may show a page or embed its photos.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # Escaping lets file names through that are not valid Unicode.


def page_routes(page: str) -> list[BaseRoute]:
    """A page of `static/` at the root, and the files that it needs."""
    return [Route("/", lambda _: FileResponse(STATIC / page)), Mount("/static", StaticFiles(directory=STATIC))]


def run_server(routes: Sequence[BaseRoute], purpose: str, port: int, host: str = LOOPBACK) -> None:
    """Serve until Ctrl-C. The first line of standard output ends with the address."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CaptionistError(f"{host}, port {port}, cannot be used ({error.strerror}). Try another --port.") from error
    address, port = listener.getsockname()[:2]
    name = f"[{address}]" if ":" in address else address
    # Accepting only these names stops another site from reaching a local server by DNS rebinding.
    hosts = [name, "localhost"] if ipaddress.ip_address(address).is_loopback else ["*"]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts), Middleware(_SameOrigin)],
        exception_handlers=dict.fromkeys((CaptionistError, OSError, HTTPException, ClientDisconnect), _explain),
        max_body_size=MAX_BODY,
    )
    print(f"{purpose} Ctrl-C stops it. It is at http://{name}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=5)).run([listener])


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Json({"error": error.detail}, error.status_code, error.headers)
    return Json({"error": error_message(error)}, 500 if isinstance(error, OSError) else 400)


class _SameOrigin:
    """Refuses what a browser sends for another site's page, and adds `HEADERS` to every reply."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        headers = Headers(scope=scope) if scope["type"] == "http" else Headers()
        if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
            await Json({"error": "Requests from other sites' pages are refused."}, 403)(scope, receive, send)
        else:
            await self._app(scope, receive, send_with_headers)
