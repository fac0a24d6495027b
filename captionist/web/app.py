"""`captionist app`: the routes behind `static/app.html`. Uploads stay in the browser, and are sent to be captioned."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from captionist.batch.formats import COLUMNS
from captionist.errors import CaptionistError
from captionist.images.packs import read_bytes
from captionist.pipeline import paths
from captionist.pipeline.params import read_data_path
from captionist.project.layout import find_project
from captionist.project.own_code import say_if_code_differs
from captionist.report.pictures import data_url, preview, word_overlays
from captionist.scoring.extras import sentence_bleu
from captionist.storage.files import read_json
from captionist.web.app_models import Model, find_models
from captionist.web.downloads import download
from captionist.web.server import Json, page_routes, run_server
from captionist.web.service import facts_in, read_upload

CANDIDATES = 4

Parsed = TypeVar("Parsed", bound=BaseModel)


class Settings(BaseModel):
    model: str
    beam_width: int | None = None  # If it is given, the search is plain beam search.
    prefix: str = ""


class Scored(BaseModel):
    caption: str
    references: list[str] = Field(min_length=1)


class Table(BaseModel):
    records: list[dict[str, Any]]


def serve_app(names: Sequence[str], port: int) -> None:
    """Offer the project's model, and those that are named: model folders, experiments or revisions."""
    if project := find_project():
        say_if_code_differs(project, "captionist.model.captioner", "app")
    with tempfile.TemporaryDirectory() as copies:
        run_server(App(project, find_models(project, names, Path(copies))).routes(), "The app is ready.", port)


class App:
    def __init__(self, project: Path | None, models: Sequence[Model]) -> None:
        self._project, self._models = project, {model.name: model for model in models}

    def routes(self) -> list[BaseRoute]:
        readers = [Route(f"/{route.__name__}", route) for route in (self.models, self.examples, self.example)]
        posts = [
            Route(f"/{route.__name__}", route, methods=["POST"]) for route in (self.caption, self.bleu, self.table)
        ]
        return [*page_routes("app.html"), *readers, *posts]

    def models(self, request: Request) -> Response:
        """Only the models that the page shows are loaded."""
        wanted, listed = request.query_params.getlist("shown"), []
        for model in self._models.values():
            state: dict[str, Any] = {"id": None, "facts": []}
            try:
                if model.shown or model.name in wanted:
                    state = {"id": (captioner := model.captioner()).id, "facts": captioner.facts}
            except CaptionistError as error:
                state["error"] = str(error)
            listed.append({"name": model.name, "about": model.about, "shown": model.shown, **state})
        return Json(listed)

    def examples(self, request: Request) -> Response:
        return Json(self._held_out())

    def example(self, request: Request) -> Response:
        name = request.query_params.get("name", "")
        if not self._project or name not in self._held_out():
            raise HTTPException(404, "That is not one of the project's test images.")
        try:
            return Response(read_bytes(paths.dataset_folder(read_data_path(self._project), self._project) / name))
        except FileNotFoundError:
            raise HTTPException(404, f"{name} is no longer in the data set. `dvc repro` updates the list.") from None

    async def caption(self, request: Request) -> Response:
        image, fields = await read_upload(request)
        settings, facts = _parsed(Settings, fields), facts_in({"facts": fields.get("facts", "")})
        if settings.model not in self._models:
            raise HTTPException(404, "The app has no such model.")
        return Json(await run_in_threadpool(_describe, self._models[settings.model], image, settings, facts))

    async def bleu(self, request: Request) -> Response:
        asked = _parsed(Scored, await request.body())
        return Json(
            [await run_in_threadpool(sentence_bleu, [asked.caption], [asked.references], n) for n in range(1, 5)]
        )

    async def table(self, request: Request) -> Response:
        asked = _parsed(Table, await request.body())
        return download(asked.records, "csv", [*COLUMNS, "model"])

    def _held_out(self) -> dict[str, Any]:
        """The test images, or else the validation images, with their references and facts."""
        if not self._project or not (self._project / paths.EVALUATION).exists():
            return {}
        evaluation, known = read_json(self._project / paths.EVALUATION), self._project / paths.FACTS
        facts = read_json(known)["images"] if known.exists() else {}
        return {
            row["image"]: {"references": row["references"], "facts": facts.get(row["image"], {})}
            for row in evaluation.get("test", evaluation.get("val", []))
        }


def _parsed(kind: type[Parsed], given: bytes | dict[str, str]) -> Parsed:
    try:
        return kind.model_validate_json(given) if isinstance(given, bytes) else kind.model_validate(given)
    except ValidationError as error:
        raise CaptionistError("The request is not in the form that the page sends.") from error


def _describe(model: Model, image: bytes, settings: Settings, facts: dict[str, Any]) -> dict[str, Any]:
    captioner = model.captioner()
    caption = captioner.caption(
        image,
        beam_width=settings.beam_width,
        consensus=settings.beam_width is None,
        best=CANDIDATES,
        attention=True,
        facts={name: value for name, value in facts.items() if name in captioner.facts},
        prefix=settings.prefix,
    )
    return {
        **caption.as_record(),
        "others": [each.text for each in caption.alternatives],
        "maps": word_overlays(caption),
        "picture": data_url(preview(image, 640)),
    }
