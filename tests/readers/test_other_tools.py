"""Files as other tools write them: the cases in `fixtures/cases`, and further examples of each kind."""

import io
import json
import shutil
import struct
import tarfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import COLOURS, ROOT, contents, new_project, photo, run, run_stages, write_files
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from captionist.dataset.ingestion import read_dataset
from captionist.errors import CaptionistError
from captionist.images.packs import read_bytes
from captionist.pipeline import paths
from captionist.readers.image_names import names_in_cell
from captionist.readers.markup import plain_caption
from captionist.readers.records import Hints
from captionist.storage.files import read_json

CASES = ROOT / "tests/fixtures/cases"
SETTLED_BY = {"data.encoding": {"encoding": "windows-1252"}, "data.caption_column": {"caption_column": "Description"}}
DOG, CAT, OWL = "A dog runs at a café.", "A cat sits, calmly.", "An owl flies by."
EXPECTED = {"a.jpg": [DOG], "b.jpg": [CAT], "c.jpg": [OWL]}
PAIRS = [(name, texts[0]) for name, texts in EXPECTED.items()]
FRAME = pd.DataFrame(PAIRS, columns=["image", "caption"])


def read(root, files, images=tuple(EXPECTED), **hints):
    return read_dataset(write_files(root, {**dict.fromkeys(images), **files}), Hints(**hints))


def jpeg(seed, colour=None, **options):
    photo(seed, colour=colour).save(file := io.BytesIO(), "jpeg", **options)
    return file.getvalue()


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def tar(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            content, member = content.encode() if isinstance(content, str) else content, tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def parquet(records, **options):
    pq.write_table(pa.Table.from_pylist(records), file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/expected.json")))
def test_each_case_is_read_or_names_the_param_that_settles_it(case, tmp_path):
    expected = read_json(CASES / case / "expected.json")
    root = write_files(shutil.copytree(CASES / case / "files", tmp_path / "d"), dict.fromkeys(expected["image_paths"]))
    try:
        dataset = read_dataset(root, Hints())
    except CaptionistError as error:
        (param,) = (param for param in expected["or_error_with"] if param in str(error))
        dataset = read_dataset(root, Hints(**SETTLED_BY[param]))
    summary = dataset.summary()
    assert (summary["images"], summary["captions"], dataset.error) == (expected["images"], expected["captions"], None)
    assert summary["splits"].items() >= expected.get("splits", {}).items()
    assert dataset.examples()[0]["captions"][0] == expected["first_caption"]


def label_studio_task(number, name, text):
    def result(text, **region):
        return [{"type": "textarea", "from_name": "words", "value": {"text": [text], **region}}]

    annotations = [
        {"result": result(text) + result("A box", x=1)},
        {"result": result("Given up"), "was_cancelled": True},
    ]
    data = {"image": f"/data/local-files/?d=my%20photos/{name}", "caption": "The text that was imported"}
    return {"id": number, "data": data, "annotations": annotations, "predictions": [{"result": result("A guess")}]}


def conversation(name, text):
    turns = [("system", "Be brief."), ("user", "<image>What is in this picture?"), ("assistant", text)]
    turns += [("user", "And the colour?"), ("assistant", "It is brown.")]
    return {"messages": [{"role": role, "content": content} for role, content in turns], "images": [f"demo/{name}"]}


def with_parts(name, text):
    asked = [{"type": "image_url", "image_url": {"url": f"s3://bucket/{name}"}}, {"type": "text", "text": "Caption it"}]
    return {"messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": [{"text": text}]}]}


def exif(description, **tags):
    found = Image.Exif()
    found.update({ExifTags.Base.ImageDescription: description, **{ExifTags.Base[tag]: tags[tag] for tag in tags}})
    return found


def with_iptc(content, caption):
    records = b"\x1c\x01\x5a\x00\x03\x1b%G\x1c\x02\x78" + struct.pack(">H", len(caption)) + caption
    block = b"Photoshop 3.0\x008BIM\x04\x04\x00\x00" + struct.pack(">I", len(records)) + records + b"\0"
    return content[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + content[2:]


XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description
xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><r:Alt><r:li xml:lang="de">Eine Eule.</r:li>
<r:li xml:lang="x-default">{}</r:li></r:Alt></dc:description></r:Description></r:RDF></x:xmpmeta>"""
ORIENTATIONS = ("columns", "index", "split", "table", "values", "records")
EXAMPLES = {
    "Label Studio": {"export.json": json.dumps([label_studio_task(n, *pair) for n, pair in enumerate(PAIRS)])},
    "Label Studio, minimal": {
        "export.json": json.dumps(
            [
                {"captioning": f"/data/upload/3/0a1b2c3d-{name}", "id": n, "caption": text}
                for n, (name, text) in enumerate(PAIRS)
            ]
        )
    },
    "Label Studio, CSV": {"export.csv": FRAME.assign(caption=[json.dumps({"text": [t]}) for _, t in PAIRS]).to_csv()},
    "LlamaFactory": {"mllm.json": json.dumps([conversation(*pair) for pair in PAIRS]), "dataset_info.json": "{}"},
    "roles in other spellings": {
        "c.jsonl": lines(conversation(*pair) for pair in PAIRS).replace('"assistant"', '" Assistant."')
    },
    "messages in parts": {"chat.jsonl": lines(with_parts(*pair) for pair in PAIRS)},
    "Alpaca": {"d.jsonl": lines({"instruction": "Tell me", "input": "", "output": t, "images": [n]} for n, t in PAIRS)},
    "tags beside a table": {"c.csv": FRAME.to_csv(), **{f"{name[0]}.txt": "solo, no humans, day" for name in EXPECTED}},
    **{f"pandas, {each}": {"c.json": FRAME.to_json(orient=each)} for each in ORIENTATIONS},
    **{
        f"pandas by name, {each}": {"c.json": FRAME.set_index("image").to_json(orient=each)}
        for each in ORIENTATIONS[:3]
    },
    "lists by column": {"c.json": json.dumps(FRAME.to_dict("list"))},
    "two tables": {
        "reports.csv": "id,study_id,report\n" + "".join(f'{n},s{9 - n},"{t}"\n' for n, (_, t) in enumerate(PAIRS)),
        "views.csv": "id,study_id,filename,view\n2,s9,a.jpg,Frontal\n0,s8,b.jpg,Lateral\n1,s7,c.jpg,Frontal\n",
    },
    "two lists in one file": {
        "c.json": json.dumps(
            {
                "photos": [{"id": 5 - n, "file": name} for n, name in enumerate(EXPECTED)],
                "texts": [{"id": 3 + n, "photo_id": 5 - n, "text": text} for n, (_, text) in enumerate(PAIRS)],
            }
        )
    },
    "a flag": {"c.csv": FRAME.assign(Rejected="no").to_csv(index=False) + "a.jpg,Buy pills now,TRUE\n"},
    "a language's tag": {"c.txt": "".join(f"{name}#enc#0\t{text}\n" for name, text in PAIRS)},
    "metadata": {
        "a.jpg": with_iptc(jpeg(1, exif=exif("OLYMPUS DIGITAL CAMERA   ")), DOG.encode()),
        "b.jpg": jpeg(2, exif=exif(CAT)),
        "c.xmp": XMP.format(OWL),
        "d.jpg": jpeg(4, exif=exif("SONY DSC")),
        "e.jpg": jpeg(5, exif=exif("Pocket 7", Model="Pocket 7")),
    },
    "Takeout": {
        **{
            name: json.dumps({"title": "x.jpg", "description": text, "url": "https://photos.test/1"})
            for name, text in [("a.jpg.supplemental-metadata.json", DOG), ("b.jpg.suppl.json", CAT), ("c.json", OWL)]
        },
        "a.jpg.supplemental-metadata(1).json": '{"description": ""}',
        "a(1).jpg": None,
        "metadata.json": '{"title": "An album", "description": "Our holiday in the hills"}',
    },
    "a code page that a mark overrides": {"c.txt": FRAME.to_csv(sep="\t", index=False).encode("utf-16")},
    "errors": {"c.csv": FRAME.to_csv(index=False) + "a.jpg,#VALUE!\nb.jpg,#NAME?\nc.jpg,#WERT!\na.jpg,Err:502\n"},
}


@pytest.mark.parametrize("files", EXAMPLES.values(), ids=EXAMPLES)
def test_each_tool_gives_the_same_captions(tmp_path, files):
    assert read(tmp_path, files).captions == EXPECTED


SHOPIFY = """Handle,Title,Body (HTML),Vendor,Option1 Value,Image Src,Image Position,Image Alt Text,Variant Image
cap,Red wool cap,"<p>Warm&nbsp;<b>wool</b>.</p><ul><li>One size</li></ul>",Acme,S,https://shop.test/a.jpg?v=1,1,,
Cap , , , ,M,https://shop.test/b.jpg?v=2,2,,
cap,,,,L,,,,https://shop.test/a.jpg?v=1
mug,Blue tin mug,<style>p {}</style>A mug,Zed,One,https://shop.test/c.jpg?v=3,1,{alt},
"""


@pytest.mark.parametrize("alt", ["", "A mug from above"])
def test_shopify_rows_continue_their_product(tmp_path, alt):
    files = {"products_export.csv": SHOPIFY.replace("{alt}", alt) + "pen,Steel ink pen,A pen,Zed,One,,,,\n"}
    with pytest.raises(CaptionistError, match=r"data\.caption_column to .*'Title' or 'Body \(HTML\)'"):
        read(tmp_path, files)
    dataset = read(tmp_path, files, caption_column="Body (HTML)", facts=["vendor"])
    assert dataset.captions == {"a.jpg": ["Warm wool. One size"], "b.jpg": ["Warm wool. One size"], "c.jpg": ["A mug"]}
    assert dataset.facts["b.jpg"] == {"vendor": "Acme"} and dataset.problems == []
    assert dataset.passed_over[0] == "the column Title of products_export.csv"


def test_the_images_of_one_report_share_a_split(tmp_path):
    images = [f"{study}_{view}.jpg" for study in range(30) for view in "fl"]
    rows = "".join(f"{study}_f.jpg,{study}_l.jpg,Clear lungs {study}\n" for study in range(30))
    dataset = read(tmp_path, {"c.csv": f"image_1,image_2,report\n{rows}"}, images)
    assert len(dataset.captions) == 60
    assert all({name.replace("_f", "_l") for name in own} <= set(own) for own in dataset.splits.values())


@pytest.mark.parametrize(
    ("files", "message", "hints"),
    [
        (
            {"c.jsonl": lines({"image": n, "question": f"Who is {n}?", "answer": t} for n, t in PAIRS)},
            "data.caption_column to 'answer' or 'question'",
            {"caption_column": "answer"},
        ),
        (
            {"c.txt": "".join(f"{name}#enc#0 {text}\n{name}#zhc#0 一只狗\n" for name, text in PAIRS)},
            "data.caption_column to 'enc' or 'zhc'",
            {"caption_column": "enc"},
        ),
        (
            {
                f"{name[0]}.{suffix}": text + "!" * (suffix == "txt")
                for name, text in PAIRS
                for suffix in ("txt", "caption")
            },
            r"Both \*.caption and \*.txt .* data.captions",
            {"captions": "*.caption"},
        ),
        ({"c.csv": FRAME.to_csv().encode("cp1252")}, "line 2: .* data.encoding", {"encoding": "cp1252"}),
    ],
)
def test_an_ambiguous_file_names_the_choices_and_the_param(tmp_path, files, message, hints):
    with pytest.raises(CaptionistError, match=message):
        read(tmp_path, files)
    assert read(tmp_path, files, **hints).captions == EXPECTED


def test_a_row_number_is_never_taken_for_a_name_in_silence(tmp_path):
    images, texts = ["1.jpg", "2.jpg", "3.jpg"], FRAME[["caption"]]
    for table in (texts.to_csv(), texts.to_csv(index_label="id"), texts.to_json()):
        with pytest.raises(CaptionistError, match="may just count the rows"):
            read(tmp_path, {"c.json" if table[0] == "{" else "c.csv": table}, images)
        next(tmp_path.glob("c.*")).unlink()
    counted = texts.assign(id=[1, 2, 3])
    assert [each.kind for each in read(tmp_path, {"c.csv": counted.to_csv(index=False)}, images).problems] == [
        "join by number"
    ]
    elsewhere = counted.assign(link=[f"https://shop.test/{name}" for name in EXPECTED])
    assert read(tmp_path, {"c.csv": elsewhere.to_csv(index=False)}, images).captions == {}


def test_a_name_in_an_archive_is_only_a_name(tmp_path):
    members = {"../../a.jpg": jpeg(1), "../../a.json": json.dumps({"caption": DOG}), "./._a.jpg": "litter"}
    files = {
        "d/train-0.tar": tar(members),
        "d/test-0.tar": tar({"/a.jpg": jpeg(2), "/a.json": json.dumps({"caption": CAT})}),
    }
    before = contents(write_files(tmp_path, files))
    dataset = read_dataset(tmp_path / "d", Hints())
    assert dataset.captions == {"train-0.tar/a.jpg": [DOG], "test-0.tar/a.jpg": [CAT]}
    assert dataset.splits["test"] == ["test-0.tar/a.jpg"] and contents(tmp_path) == before


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.tar": tar({"a.jpg": jpeg(1), "b.jpg": jpeg(2)})[:1000]}, "a.tar cannot be read .* whole"),
        ({"a.parquet": b"PAR1"}, "a.parquet cannot be read"),
        ({"a.tar.gz": b"x"}, "a.tar.gz is compressed"),
    ],
)
def test_a_pack_that_cannot_be_streamed_is_named(tmp_path, files, message):
    with pytest.raises(CaptionistError, match=message):
        read(tmp_path, files, images=())


def test_a_caption_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "captions.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(CaptionistError, match="over the limit of 1 GB"):
        read(tmp_path, {})


@given(st.lists(st.integers(0, 399), max_size=12), st.sampled_from([7, 150, 1000]))
def test_the_rows_of_a_parquet_table_can_be_read_in_any_order(tmp_path_factory, rows, group):
    table = parquet([{"jpg": b"%d" % row} for row in range(400)], row_group_size=group)
    folder = write_files(tmp_path_factory.mktemp("rows"), {"t.parquet": table})
    assert [int(read_bytes(folder / f"t.parquet/{row:07}/image.jpg")) for row in rows] == rows


def test_the_pipeline_runs_on_a_packed_set(tmp_path, encoder):
    def shard(seeds):
        rows = [(seed, list(COLOURS)[seed % 3]) for seed in seeds]
        return parquet([{"image": {"bytes": jpeg(*row), "path": None}, "text": f"A {row[1]} patch."} for row in rows])

    shards = {"train-00000-of-00001.parquet": shard(range(30)), "test-00000-of-00001.parquet": shard(range(30, 33))}
    data = write_files(tmp_path / "data", shards)
    project = run_stages(new_project(tmp_path / "p", data, encoder, params={"epochs": 4}))
    assert [row["caption"] for row in read_json(project / paths.PREDICTIONS)] == [f"A {c} patch." for c in COLOURS]
    assert json.loads(run("captionist", "score", paths.PREDICTIONS, data, "--json", cwd=project).stdout)["bleu1"] == 100


@given(
    st.lists(
        st.from_regex(r"(https://s\.test/w_1,h_2/)?[a-z][a-z ]{0,4}\.(jpg|PNG)", fullmatch=True), min_size=1, max_size=4
    ),
    st.sampled_from([", ", ";", "|", "\n"]),
)
def test_a_cell_gives_back_the_names_in_it(names, between):
    assert names_in_cell(between.join(names)) == names_in_cell(json.dumps(names)) == names


@pytest.mark.parametrize("text", ["Sizes <b and c> d", "A <unk> dog", "R&D; Q&A", "1 < 2 &copy 3", "#1 fan"])
def test_text_that_only_looks_like_markup_stays(text):
    assert plain_caption(text) == text
