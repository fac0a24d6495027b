"""The app's one page. Users' text reaches it only through escaped HTML, never as Markdown."""

import json
import sys
from html import escape
from pathlib import Path

import streamlit as st

from captionist.errors import CaptionistError
from captionist.images.loading import SUFFIXES
from captionist.model.captioner import Captioner
from captionist.model.folder import CHECKPOINTS, MANIFEST
from captionist.model.generator import Caption
from captionist.pipeline import paths
from captionist.pipeline.params import read_data_path
from captionist.project.layout import find_project
from captionist.report.pictures import MAX_PANELS, data_url, heat_map, preview
from captionist.scoring.extras import sentence_bleu
from captionist.storage.files import read_json

CANDIDATES = 4
STYLE = """<style>
.block-container { padding-top: 2.5rem; }
.soft { opacity: .65; font-size: .85rem; overflow-wrap: anywhere; }
.caption { font-size: 1.35rem; font-weight: 600; line-height: 1.3; margin: .2rem 0; }
.photo { max-width: 100%; max-height: 420px; border-radius: 8px; }
.maps { display: grid; grid-template-columns: repeat(auto-fill, minmax(92px, 1fr)); gap: 8px; text-align: center; }
.maps img { width: 100%; border-radius: 6px; display: block; }
.notice { padding: 1rem; border-radius: 8px; background: rgba(63, 75, 209, .1); }
</style>"""


def notice(text: str) -> None:
    st.html(f'<div class="notice">{escape(text)}</div>')


def changed(path: Path) -> int:
    """The time at which `path` last changed.

    It is part of each cache key, so that a new run shows without a restart.
    """
    return path.stat().st_mtime_ns if path.exists() else 0


@st.cache_resource(max_entries=6, show_spinner="Loading the model")
def load(folder: Path, version: int) -> Captioner:
    return Captioner.load(folder, one_at_a_time=True)


@st.cache_resource(max_entries=128, show_spinner="Captioning")
def describe(folder: Path, version: int, image: bytes, beam_width: int | None) -> Caption:
    return load(folder, version).caption(image, beam_width=beam_width, best=CANDIDATES, attention=True)


@st.cache_resource(max_entries=1)
def held_out(project: Path, version: int) -> dict[str, list[str]]:
    """The test images, or else the validation images, with their references."""
    evaluation = read_json(project / paths.EVALUATION) if version else {}
    return {row["image"]: row["references"] for row in evaluation.get("test", evaluation.get("val", []))}


def choose_images() -> list[tuple[str, bytes, list[str]]]:
    """Each image's name, content and known references."""
    uploads = st.sidebar.file_uploader("Upload images", sorted(SUFFIXES), accept_multiple_files=True)
    images: list[tuple[str, bytes, list[str]]] = [(upload.name, upload.getvalue(), []) for upload in uploads]
    project = find_project()
    if project and (known := held_out(project, changed(project / paths.EVALUATION))):
        picked = st.sidebar.selectbox("Or pick a test image", list(known), index=None if uploads else 0)
        if picked:
            path = paths.dataset_folder(read_data_path(project), project) / picked
            images.append((picked, path.read_bytes(), known[picked]))
    return images


def show_caption(name: str, caption: Caption, image: bytes, references: list[str]) -> None:
    st.html(
        f'<div class="soft">{escape(name)} · confidence {caption.confidence:.2f}</div>'
        f'<div class="caption" dir="auto">{escape(caption.text)}</div>'
    )
    if references:
        for order, column in enumerate(st.columns(4), 1):
            column.metric(
                f"BLEU-{order}",
                f"{sentence_bleu([caption.text], [references], order):.0f}",
                help="NLTK's smoothed sentence BLEU",
            )
    if caption.attention is None:
        notice("This model has no attention, so there are no heat maps. The default recipe has them.")
    else:
        small = preview(image, 224)
        panels = (
            f'<div><img src="{data_url(heat_map(small, weights))}" alt="">{escape(word)}</div>'
            for word, weights in zip(caption.words[:MAX_PANELS], caption.attention, strict=False)
        )
        st.html(f'<div class="soft">Where it looked for each word</div><div class="maps">{"".join(panels)}</div>')
    others = "".join(
        f'<div dir="auto">{escape(each.text)} <small>score {each.score:.2f}</small></div>'
        for each in caption.alternatives
    )
    st.html(f'<div class="soft">Other candidates</div>{others}')


def main(folders: dict[str, Path]) -> None:
    models: dict[str, Path] = {}
    for name, folder in folders.items():
        models |= {name: folder} | {
            f"{name}: best {each.name}": each for each in sorted(folder.glob(f"{CHECKPOINTS}/*"))
        }
    whole = [name for name, folder in models.items() if changed(folder / MANIFEST)]
    chosen = whole or list(models)
    if len(whole) > 1:
        chosen = st.sidebar.multiselect("Models, side by side", whole, [name for name in whole if name in folders])
    for name in chosen:
        load(models[name], changed(models[name] / MANIFEST))

    images = choose_images()
    search = st.sidebar.radio("Search", ["As the model was saved", "Greedy", "Beam"])
    width = st.sidebar.slider("Beam width", 2, 20, 5) if search == "Beam" else 1 if search == "Greedy" else None
    if not images or not chosen:
        notice("Choose a model on the left." if images else "Upload an image on the left to have it captioned.")
        return
    for number, (title, image, known) in enumerate(images):
        left, *columns = st.container(border=True).columns([2, *[max(2, 4 // len(chosen))] * len(chosen)], gap="medium")
        try:
            picture = data_url(preview(image, 640))
            left.html(f'<img class="photo" src="{picture}" alt=""><div class="soft">{escape(title)}</div>')
        except CaptionistError as error:
            with left:
                notice(f"{title} cannot be read: {error}")
            continue
        typed = left.text_area("References, one on each line", "\n".join(known), 170, key=f"{number} {title}")
        for name, column in zip(chosen, columns, strict=True):
            with column:
                caption = describe(models[name], changed(models[name] / MANIFEST), image, width)
                show_caption(name, caption, image, [line for line in typed.split("\n") if line.strip()])


if __name__ == "__main__":
    st.set_page_config("Captionist", layout="wide")
    st.html(STYLE)
    st.sidebar.title("Captionist")
    try:
        main({name: Path(folder) for name, folder in json.loads(sys.argv[1]).items()})
    except (CaptionistError, OSError) as error:
        notice(str(error))
