import csv
import io
import json
import unicodedata

import pandas as pd
import pytest
from helpers import SHARED, needs_shared, photo, write_files
from hypothesis import given
from hypothesis import strategies as st

from captionist.dataset.ingestion import read_dataset
from captionist.errors import CaptionistError
from captionist.readers.caption_file import CaptionFile
from captionist.readers.formats import delimited
from captionist.readers.image_names import ImageIndex
from captionist.readers.records import Hints
from captionist.text.tidying import tidy

A, B = ["A dog runs, fast.", "A brown dog."], ["A cat sits."]
EXPECTED = {"a.jpg": A, "b.jpg": B}
PAIRS = [(name, text) for name, texts in EXPECTED.items() for text in texts]
CSV = 'image,caption\na.jpg,"A dog runs, fast."\na.jpg,A brown dog.\nb.jpg,A cat sits.\n'
TOKENS = "".join(f"{name}#{number}\t{text}\n" for number, (name, text) in enumerate(PAIRS))


def read(root, files, images=("a.jpg", "b.jpg"), **hints):
    return read_dataset(write_files(root, {**dict.fromkeys(images), **files}), Hints(**hints))


def kinds(dataset):
    return [(problem.kind, problem.line) for problem in dataset.problems]


def split_of(dataset):
    return {image: split for split, images in dataset.splits.items() for image in images}


def coco(pairs):
    names = list(dict(pairs))
    images = [{"id": 7 + number, "file_name": name} for number, name in enumerate(names)]
    notes = [{"image_id": 7 + names.index(name), "caption": text} for name, text in pairs]
    return json.dumps({"images": images, "annotations": notes})


def saved(frame, method, **options):
    getattr(frame, method)(file := io.BytesIO(), index=False, **options)
    return file.getvalue()


LAYOUTS = {
    "token file": {"Flickr8k.token.txt": TOKENS, "Flickr8k.lemma.token.txt": "a.jpg#0\tdog run\n"},
    "annotators' files": {"x.token": TOKENS, "judged.txt": "a.jpg\tb.jpg#2\t1\t1\n", "notes.txt": "Hello, you.\n"},
    "CSV named .txt": {"captions.txt": CSV},
    "no quotes": {"captions.txt": CSV.replace('"', "")},
    "no header": {"c.csv": CSV.partition("\n")[2].replace('"', "")},
    "spaces": {"descriptions.txt": "".join(f"{name[0]} {text}\n" for name, text in PAIRS)},
    "caption first": {"c.csv": "Text;File name\n" + "".join(f"{text};{name}\n" for name, text in PAIRS)},
    "unknown headings": {"c.csv": CSV.replace("image,caption", "foto,légende")},
    "semicolons": {"c.csv": "image;caption\n" + "".join(f"{name};{text}\n" for name, text in PAIRS)},
    "Windows": {"c.csv": "\ufeffsep=,\r\n" + CSV.replace("\n", "\r\n")},
    "old Mac": {"c.csv": CSV.replace("\n", "\r")},
    "title and gaps": {
        "c.csv": "My captions, 2024\n,\n\n" + CSV.replace("image,caption", " IMAGE , Caption ") + ",,\n"
    },
    "padding": {"c.csv": CSV.replace('g,"', 'g , "').replace('."', '." ')},
    "joined files": {"c.csv": CSV.replace("b.jpg", "image,caption\nb.jpg")},
    "columns": {"c.tsv": f"file\tcaption_1\tcaption_2\na.jpg\t{A[0]}\t{A[1]}\nb.jpg\t{B[0]}\t\n"},
    "Python list": {"c.csv": f'image,captions\na.jpg,"{A}"\nb.jpg,"{B}"\n'},
    "NumPy list": {"c.csv": f"image,captions\na.jpg,\"['{A[0]}'\n '{A[1]}']\"\nb.jpg,\"{B}\"\n"},
    "COCO": {"annotations/captions.json": coco(PAIRS), "annotations/instances_x.json": "{"},
    "mapping": {"c.json": json.dumps({"a.jpg": A, "b.jpg": B[0]})},
    "repeated key": {"c.json": f'{{"a.jpg": "{A[0]}", "b.jpg": "{B[0]}", "a.jpg": "{A[1]}"}}'},
    "records": {"c.json": json.dumps({"data": [{"img": name, "text": text} for name, text in PAIRS]})},
    "JSON Lines": {"metadata.jsonl": "\n\n".join(json.dumps({"file_name": n, "text": t}) for n, t in EXPECTED.items())},
    "Parquet": {"metadata.parquet": saved(pd.DataFrame({"file_name": [*EXPECTED], "text": [A, B]}), "to_parquet")},
    "workbook": {"c.xlsx": saved(pd.DataFrame(PAIRS, columns=["Photo", "Description"]), "to_excel", startrow=2)},
    "text files": {"a.txt": "\r\n".join(A), "b.jpg.txt": B[0], "README.txt": "A set."},
    "text files apart": {"texts/a.txt": "\n".join(A), "texts/b.txt": B[0]},
    "beside boxes and labels": {
        "c.csv": CSV,
        "a.txt": "0 0.5 0.5 0.1 0.1",
        "l.csv": "image,label\na.jpg,dog\nb.jpg,cat",
    },
    "a file twice": {"c.csv": CSV, "copy/c.csv": CSV},
    "case, Windows paths and URLs": {
        "c.csv": CSV.replace("a.jpg", "C:\\photos\\A.JPG").replace("b.jpg", "https://example.org/x/b.jpg?w=1"),
        "__MACOSX/._a.jpg": "junk",
        "._b.jpg": "junk",
        "Thumbs.db": "junk",
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_captions(tmp_path, files):
    dataset = read(tmp_path, files)
    assert dataset.captions == EXPECTED
    assert dataset.problems == []


def test_lines_for_an_absent_image_are_reported(tmp_path):
    dataset = read(tmp_path, {"t.txt": TOKENS + "b.jpg.1#0\tA ghost.\nb.jpg.1#1\tA ghost again.\n"})
    assert dataset.captions == EXPECTED
    assert kinds(dataset) == [("missing image", 4), ("missing image", 5)]


def test_flickr30k_row_without_its_second_pipe_is_repaired(tmp_path):
    text = "image_name| comment_number| comment\r\na.jpg| 0| A dog , fast .\r\nb.jpg| 4   A dog runs .\r\n"
    dataset = read(tmp_path, {"results.csv": text})
    assert dataset.captions == {"a.jpg": ["A dog , fast ."], "b.jpg": ["A dog runs ."]}
    assert kinds(dataset) == [("repaired row", 3)]


def test_unquoted_comma_before_other_columns_is_never_half_a_caption(tmp_path):
    dataset = read(tmp_path, {"c.csv": "image,caption,year\na.jpg,A dog, running,2020\nb.jpg,A cat sits.,2021\n"})
    assert dataset.captions == {"b.jpg": B}
    assert ("unreadable row", 2) in kinds(dataset)


NUMBERED = [f"x/y/z/{number}.jpg" for number in (11, 12, 13)]
SPLIT_LAYOUTS = {
    "Flickr8k lists": {
        "t.txt": "11.jpg#0\tOne a.\n12.jpg#0\tTwo b.\n13.jpg#0\tThree c.\n",
        **{f"Flickr_8k.{name}Images.txt": f"{11 + n}.jpg\n" for n, name in enumerate(("train", "dev", "test"))},
    },
    "Stanford CSV": {
        "s.csv": "Image_name,Paragraph,train,test,url,val\n11,One a.,True,False,http://h/11.jpg,False\n"
        "12,Two b.,False,False,http://h/12.jpg,True\n13,Three c.,False,True,http://h/13.jpg,False\n"
    },
    "Stanford JSON": {
        "paragraphs_v1.json": json.dumps(
            [
                {"url": f"http://h/{n}.jpg", "image_id": n, "paragraph": f"Text {k}."}
                for k, n in enumerate((11, 12, 13, 11))
            ]
        ),
        **{f"{name}_split.json": f"[{11 + n}]" for n, name in enumerate(("train", "val", "test"))},
    },
    "Karpathy": {
        "dataset.json": json.dumps(
            {
                "images": [
                    {"filepath": "z", "filename": f"{11 + n}.jpg", "split": name, "sentences": [{"raw": "A b."}]}
                    for n, name in enumerate(("restval", "val", "test"))
                ]
            }
        )
    },
    "COCO": {
        f"captions_{name}2017.json": coco([(f"{11 + n}.jpg", "A b.")])
        for n, name in enumerate(("train", "val", "test"))
    },
    "column": {"c.csv": "file,text,split\n11.jpg,A b.,Train\n12.jpg,A b.,validation\n13.jpg,A b.,TEST\n"},
    "split table": {
        "c.json": '{"11": "A b.", "12": "A b.", "13": "A b."}',
        "s.csv": "id,set\n11,train\n12,dev\n13,test",
    },
}


@pytest.mark.parametrize("files", SPLIT_LAYOUTS.values(), ids=SPLIT_LAYOUTS)
def test_given_splits_are_honoured(tmp_path, files):
    dataset = read(tmp_path, files, NUMBERED)
    assert split_of(dataset) == dict(zip(NUMBERED, ("train", "val", "test"), strict=True))
    assert dataset.problems == []


def test_hugging_face_folders_may_repeat_a_file_name(tmp_path):
    names = {"train": "train", "validation": "val", "test": "test"}
    files = {f"{folder}/metadata.csv": f"file_name,text\n1.jpg,In {folder}.\n" for folder in names}
    dataset = read(tmp_path, files, [f"{folder}/1.jpg" for folder in names])
    assert dataset.captions == {f"{folder}/1.jpg": [f"In {folder}."] for folder in names}
    assert split_of(dataset) == {f"{folder}/1.jpg": split for folder, split in names.items()}


def test_a_namesake_never_stands_in_for_a_missing_image(tmp_path):
    text = "image,caption\ncats/1.jpg,A cat.\ndogs/1.jpg,A dog.\n2.jpg,Which one.\n"
    dataset = read(tmp_path, {"c.csv": text}, ["dogs/1.jpg", "dogs/2.jpg", "birds/2.jpg"])
    assert dataset.captions == {"dogs/1.jpg": ["A dog."]}
    assert kinds(dataset)[:2] == [("missing image", 2), ("ambiguous image", 4)]


def test_ids_and_captions_stay_text(tmp_path):
    text = "id,caption\n00123,NA\n123,None\n7,1984\n"
    dataset = read(tmp_path, {"c.csv": text}, ["00123.jpg", "123.jpg", "007.jpg"])
    assert dataset.captions == {"00123.jpg": ["NA"], "123.jpg": ["None"], "007.jpg": ["1984"]}


@pytest.mark.parametrize(
    "row", ['a.jpg,"A dog\nruns."', 'a.jpg,"A dog\rruns."', "a.jpg,A dog\u2028runs.", "a.jpg,A dog\nruns."]
)
def test_a_break_inside_a_caption_keeps_it_whole(tmp_path, row):
    dataset = read(tmp_path, {"c.csv": f"image,caption\n{row}\nb.jpg,A cat sits.\n"})
    assert dataset.captions == {"a.jpg": ["A dog runs."], "b.jpg": B}


def test_a_stray_quote_swallows_nothing(tmp_path):
    dataset = read(tmp_path, {"t.txt": 'a.jpg#0\t" Stop sign\nb.jpg#0\tA 12"\n'})
    assert dataset.captions == {"a.jpg": ['" Stop sign'], "b.jpg": ['A 12"']}


def test_unicode_has_one_spelling_and_markers_go(tmp_path):
    apart = unicodedata.normalize("NFD", "café")
    text = f"image,caption\n{apart}.jpg,<start> the {apart} at the end <end>\nb.jpg,startseq एक कुत्ता endseq\n"
    dataset = read(tmp_path, {"c.csv": text}, ["café.jpg", "b.jpg"])
    assert dataset.captions == {"café.jpg": ["the café at the end"], "b.jpg": ["एक कुत्ता"]}


@pytest.mark.parametrize(
    ("files", "message", "hints"),
    [
        (
            {"c.csv": "image,en,de\na.jpg,A dog.,Ein Hund."},
            "data.caption_column to 'en' or 'de'",
            {"caption_column": "en"},
        ),
        ({"c.csv": "image,photo,text\na.jpg,b.jpg,A dog."}, "data.image_column to", {"image_column": "Image"}),
        ({"en.csv": "a.jpg,A dog.", "de.csv": "a.jpg,Ein Hund."}, "Set data.captions", {"captions": "en.csv"}),
    ],
)
def test_ambiguity_names_the_param_that_settles_it(tmp_path, files, message, hints):
    with pytest.raises(CaptionistError, match=message):
        read(tmp_path, files)
    assert read(tmp_path, files, **hints).captions == {"a.jpg": ["A dog."]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"c.csv": "image,caption\na.jpg,café\n".encode("cp1252")}, "line 2: this is not UTF-8"),
        ({"c.json": '{"a.jpg":\n oops}'}, "line 2: this is not valid JSON"),
        ({"c.json": "[" * 100_000}, "nested too deeply"),
        ({"c.xlsx": "no zip"}, "cannot be read as a workbook"),
        ({"c.csv": ""}, "No captions were found"),
        ({"d/" * 40 + "c.csv": CSV}, "limit of 32 nested folders"),
    ],
)
def test_bad_files_get_a_clear_error(tmp_path, files, message):
    with pytest.raises(CaptionistError, match=message):
        read(tmp_path, files)


def test_a_pattern_takes_all_the_files_that_it_matches(tmp_path):
    dataset = read(tmp_path, {"1.csv": "a.jpg,A dog.", "2.csv": "a.jpg,A hound."}, captions="*.csv")
    assert dataset.captions == {"a.jpg": ["A dog.", "A hound."]}


def test_a_caption_that_starts_like_a_broken_address_is_text(tmp_path):
    dataset = read(tmp_path, {"c.csv": "image,caption\na.jpg,http://[shop] sells it\nb.jpg,A cat.\nc.jpg,A cow.\n"})
    assert dataset.captions["a.jpg"] == ["http://[shop] sells it"]


def test_all_problems_are_named_at_once(tmp_path):
    photo(0, (400, 400)).save(whole := io.BytesIO(), "JPEG")
    rows = [f"{number}.jpg,Photo {number}." for number in range(12)]
    rows += ["cut.jpg,Cut.", "nothing.jpg,Empty.", "gone.jpg,Gone.", "0.jpg, ", "1.jpg," + "x" * 5001, "2.jpg,Photo 2."]
    files = {"c.csv": "\n".join(rows), "cut.jpg": whole.getvalue()[:-2000], "nothing.jpg": b"", "spare.jpg": None}
    dataset = read(tmp_path, files, [f"{number}.jpg" for number in range(12)])
    assert (dataset.error, len(dataset.captions)) == (None, 12)
    assert dataset.summary()["problem_counts"] == {
        "broken image": 2, "missing image": 1, "empty caption": 1, "long caption": 1, "duplicate caption": 1,
        "uncaptioned image": 1,
    }  # fmt: skip


def test_a_mostly_unusable_or_tiny_set_says_why(tmp_path):
    assert "too small" in read(tmp_path / "1", {"c.csv": CSV}).error
    assert "3 of the 5 images" in read(tmp_path / "2", {"c.csv": CSV + "x.jpg,A b\ny.jpg,A b\nz.jpg,A b"}).error
    assert "git lfs pull" in read(tmp_path / "3", {"c.csv": CSV, "a.jpg": "version 1", "b.jpg": "version 1"}).error


def test_a_linked_folder_is_refused_with_the_fix(tmp_path):
    write_files(tmp_path, {"elsewhere/a.jpg": None, "set/c.csv": CSV})
    (tmp_path / "set/images").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(CaptionistError, match="cp -rs"):
        read_dataset(tmp_path / "set", Hints())


@given(
    st.lists(st.text("abc ,;|\t\"'\n\ré", max_size=20).map("word {} z".format), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, captions, separator, ending, quoting):
    rows = [(f"{number}.jpg", caption) for number, caption in enumerate(captions)]
    with (path := tmp_path_factory.getbasetemp() / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
            [("image", "caption"), *rows]
        )
    index = ImageIndex(dict(rows))
    (source,) = delimited.read(CaptionFile(path, "table.csv", index, Hints()))
    assert [(row.image, tidy(row.caption)) for row in source.rows] == [(name, tidy(text)) for name, text in rows]


@needs_shared
@pytest.mark.parametrize(
    ("folder", "images", "captions", "missing"),
    [("flickr8k", 8091, 40455, 5), ("coco", 50, 250, 0), ("layouts/flickr30k", 1, 5, 0), ("layouts/ucm", 3, 15, 10485)],
)
def test_real_data_sets_have_the_right_counts(folder, images, captions, missing):
    summary = read_dataset(SHARED / folder, Hints(), limit=50).summary()
    assert summary["found"] == {"images": images, "captions": captions}
    assert summary["problem_counts"].get("missing image", 0) == missing
