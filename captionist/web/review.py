"""`captionist review`: the routes behind `static/review.html`. Only the listed photos can be asked for."""

import io
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from captionist.errors import CaptionistError, say
from captionist.images.loading import load_image
from captionist.model.pretrained import NAME
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.project.inputs import make_corrections_file
from captionist.project.layout import find_project
from captionist.review.decisions import Change, ConflictError, Decision, Decisions
from captionist.review.photos import Photo, list_photos
from captionist.review.suggestions import Suggestions
from captionist.web.downloads import download
from captionist.web.server import Json, page_routes, run_server

LARGEST_SIDE, THUMBNAIL_SIDE = 1000, 160


class Asked(BaseModel):
    name: str
    before: Decision
    after: Decision


def review(folder: Path | None, model: Path | None, facts: Path | None, port: int) -> None:
    if not (project := find_project()):
        raise CaptionistError(
            "A review saves into a project. Make one with `captionist init DIR --data PHOTOS`, which needs no "
            "captions, and run `captionist review` in it."
        )
    data = load_params(project / paths.PARAMS).data
    make_corrections_file(data.corrections, project)
    photos, reader = list_photos(project, data, folder, facts)
    decisions = Decisions(reader)
    reviewed = decisions.read().decisions
    model = model or (project / paths.MODEL if (project / paths.MODEL).exists() else Path(NAME))
    suggestions = Suggestions(project, model, sorted(photos, key=lambda photo: photo.name in reviewed))
    about = {
        "title": folder.resolve().name if folder else "the data set",
        "file": data.corrections.as_posix(),
        "model": "the untuned pretrained model" if model == Path(NAME) else f"the model in {os.path.relpath(model)}/",
    }
    try:
        purpose = f"The review page has {len(photos):,} photos, and saves to {data.corrections}."
        run_server(Review(photos, decisions, suggestions, about).routes(), purpose, port)
    finally:
        suggestions.stop()
        if decisions.read().decisions != reviewed:
            say("Your decisions are saved. Next, `dvc repro` trains on them.")


class Review:
    def __init__(
        self, photos: Sequence[Photo], decisions: Decisions, suggestions: Suggestions, about: dict[str, str]
    ) -> None:
        self._photos = {photo.name: photo for photo in photos}
        self._decisions, self._suggestions = decisions, suggestions
        self._about = {**about, "server": secrets.token_hex(8)}  # By this, a page notices a restart.

    def routes(self) -> list[BaseRoute]:
        readers = [Route(f"/{route.__name__}", route) for route in (self.photos, self.photo, self.news, self.download)]
        return [*page_routes("review.html"), *readers, Route("/decide", self.decide, methods=["POST"])]

    def photos(self, request: Request) -> Response:
        fields = ("name", "label", "own", "facts")
        listed = [{field: getattr(photo, field) for field in fields} for photo in self._photos.values()]
        return Json({**self._about, "photos": listed})

    def photo(self, request: Request) -> Response:
        """A JPEG of the photo as the model sees it, since browsers cannot show every format."""
        side = THUMBNAIL_SIDE if "small" in request.query_params else LARGEST_SIDE
        image = load_image(self._find(request.query_params.get("name", "")).path, side // 2)
        image.thumbnail((side, side))
        image.save(file := io.BytesIO(), "jpeg", quality=88)
        return Response(file.getvalue(), media_type="image/jpeg", headers={"Cache-Control": "private, max-age=60"})

    def news(self, request: Request) -> Response:
        """The suggestions that a page lacks, and the decisions if its version of them is old."""
        known, saved = request.query_params.get("suggestions", ""), self._decisions.read()
        return Json(
            {
                "server": self._about["server"],
                "status": self._suggestions.status,
                "suggestions": self._suggestions.done[int(known) if known.isdecimal() else 0 :],
                "version": saved.version,
                "decisions": None if request.query_params.get("version") == saved.version else saved.decisions,
            }
        )

    async def decide(self, request: Request) -> Response:
        if request.headers.get("content-type") != "application/json":  # No form on another site can send that.
            raise HTTPException(415, "Decisions must be JSON.")
        try:
            asked = TypeAdapter(list[Asked]).validate_json(await request.body())
            changes = [Change(self._find(each.name), each.before, each.after) for each in asked]
            before, after = await run_in_threadpool(self._decisions.save, changes)
        except ValidationError as error:
            raise CaptionistError("The decisions are not in the form that the page sends.") from error
        except ConflictError as error:
            raise HTTPException(409, str(error)) from error
        saved = {each.name: after.decisions.get(each.name) for each in asked}
        return Json({"saved": saved, "before": before.version, "version": after.version})

    def download(self, request: Request) -> Response:
        saved = self._decisions.read().decisions
        records = []
        for photo in self._photos.values():
            if saved.get(photo.name):
                first, *others = ({"caption": caption} for caption in saved[photo.name])
                records.append({"image": photo.label, **first, **({"alternatives": others} if others else {})})
        return download(records, request.query_params.get("format", "csv"), ["image", "caption"])

    def _find(self, name: str) -> Photo:
        if name not in self._photos:
            raise HTTPException(404, "That photo is not in this review.")
        return self._photos[name]
