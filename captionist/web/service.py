"""`captionist serve`: captions over HTTP. A request brings its image's bytes, and never a path or an address."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from captionist.compute.threads import CORES
from captionist.errors import CaptionistError
from captionist.model.captioner import Captioner
from captionist.project.layout import project_model
from captionist.web.server import MAX_BODY, Json, run_server

MAX_REQUESTS = 32  # Being received, waiting or being captioned. With `MAX_BODY`, this bounds memory.
UPLOAD_SECONDS = 60  # Without this limit, a stalled client would keep its place for ever.
USAGE = "Send one image as the form's file `image`, as in `curl -F image=@photo.jpg`, or as the whole body."


def serve(model: Path | None, host: str, port: int) -> None:
    service = Service(Captioner.load(model or project_model()))
    routes = [Route("/caption", service.caption, methods=["POST"]), Route("/health", service.health)]
    run_server(routes, "The service answers POST /caption and GET /health.", port, host)


class Service:
    def __init__(self, captioner: Captioner) -> None:
        self._captioner, self._requests = captioner, 0
        self._workers = anyio.CapacityLimiter(CORES + 1)

    async def health(self, request: Request) -> Response:
        limits = {"bytes": MAX_BODY, "requests": MAX_REQUESTS}
        model = {"model": self._captioner.id, "facts": self._captioner.facts}
        return Json({"status": "ok", **model, "requests": self._requests, "limits": limits})

    async def caption(self, request: Request) -> Response:
        if self._requests >= MAX_REQUESTS:
            raise HTTPException(429, f"{MAX_REQUESTS} requests are waiting. Try again.", {"Retry-After": "1"})
        self._requests += 1
        try:
            image, fields = await read_upload(request)
            prefix = fields.pop("prefix", "")
            work = partial(self._captioner.caption, image, facts=facts_in(fields), prefix=prefix)
            return Json((await anyio.to_thread.run_sync(work, limiter=self._workers)).as_record())
        finally:
            self._requests -= 1


async def read_upload(request: Request) -> tuple[bytes, dict[str, str]]:
    """The image, and the text fields of the form and of the query."""
    fields, image = dict(request.query_params), b""
    with anyio.move_on_after(UPLOAD_SECONDS) as deadline:
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            async with request.form(max_files=1, max_fields=20) as form:
                for name, value in form.multi_items():
                    if isinstance(value, UploadFile):
                        image = await value.read()
                    else:
                        fields[name] = value
        elif "json" not in request.headers.get("content-type", ""):
            image = await request.body()
    if deadline.cancelled_caught:
        raise HTTPException(408, f"The request did not arrive within {UPLOAD_SECONDS} seconds.")
    if not image:
        raise CaptionistError(f"The request holds no image. {USAGE}")
    return image, fields


def facts_in(fields: Mapping[str, str]) -> dict[str, Any]:
    """Facts come as one JSON object in the field `facts`, or each in a field of its own."""
    try:
        facts = json.loads(fields.get("facts") or "{}")
    except (ValueError, RecursionError):
        facts = None
    if not isinstance(facts, dict) or any(isinstance(value, dict | list) for value in facts.values()):
        raise CaptionistError('facts must be a JSON object of names and values, such as {"place": "Oslo"}.')
    return {name: value for name, value in fields.items() if name != "facts"} | facts
