"""What `params.yaml` may hold. The defaults, and the reasons for them, are in that file alone."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from captionist.errors import CaptionistError
from captionist.pipeline import paths


def _no_truth(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _file_or_none(path: Path | None) -> Path | None:
    if path is None:
        raise ValueError(f"Input should be a path, or {paths.NO_FILE.as_posix()} for none")
    return None if path == paths.NO_FILE else path


Count = Annotated[int, BeforeValidator(_no_truth), Field(ge=0, lt=2**24)]
Positive = Annotated[Count, Field(ge=1)]
Amount = Annotated[float, BeforeValidator(_no_truth), Field(ge=0, allow_inf_nan=False)]
Share = Annotated[Amount, Field(lt=1)]
Rate = Annotated[Amount, Field(gt=0)]
Auto = Literal["auto"]
OptionalFile = Annotated[Path | None, AfterValidator(_file_or_none)]
Criterion = Literal["cider", "bleu1", "bleu2", "bleu3", "bleu4", "rouge_l", "loss", "last"]
LANGUAGE_CODE = "^[a-z]{2,3}$"
# YAML reads Norwegian's code, `no`, as false.
Language = Annotated[str, BeforeValidator(lambda v: "nb" if v is False else v), Field(pattern=LANGUAGE_CODE)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Data(Section):
    path: Path
    builtin: Literal["demo", "flickr8k"]
    captions: str | None
    image_column: str | None
    caption_column: str | None
    encoding: str
    facts: Annotated[list[Annotated[str, Field(pattern=r"\w")]], Field(max_length=8)]
    corrections: Path
    group: str | None
    splits: Literal["given", "ignore"]
    unlisted: Literal["auto", "train", "skip"]
    find_copies: bool
    limit: Positive | None
    val_share: Annotated[Amount, Field(gt=0, lt=0.5)]
    test_share: Annotated[Amount, Field(lt=0.5)]


class Text(Section):
    lemmas: bool
    stop_words: Literal["none", "spacy", "nltk"]
    spacy_model: str | None
    min_count: Positive | Auto
    max_words: Positive | Auto


class Embeddings(Section):
    source: Literal["corpus", "glove6b", "none"]
    file: OptionalFile
    size: Positive
    trainable: bool


class Encoder(Section):
    name: Annotated[
        str, Field(pattern="^(siglip2|siglip|smolvlm-256m|smolvlm-500m|resnet50|dinov2|xception|keras-hub:.+)$")
    ]
    size: Annotated[Count, Field(ge=32, le=1024)] | Auto
    precision: Literal["auto", "int8", "float32"]
    weights: OptionalFile
    tuned_blocks: Count


class Augmentation(Section):
    views: Count
    flip: bool


class Model(Section):
    pretrained: bool
    rank: Annotated[Positive, Field(le=256)]
    architecture: Literal["attention-lstm", "transformer", "merge", "concatenate", "stacked", "inject", "bahdanau"]
    units: Annotated[Positive, Field(multiple_of=2)]
    layers: Positive
    heads: Positive
    dropout: Share
    members: Positive

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.architecture in ("attention-lstm", "transformer") and self.units % (2 * self.heads):
            raise ValueError(f"model.units must be a multiple of twice model.heads, which is {2 * self.heads}")
        return self


class Training(Section):
    optimiser: Literal["muon", "adamw"]
    shortlist: bool
    schedule: Literal["warmup", "steps", "plateau", "constant"]
    weight_decay: Amount | Auto
    select_by: Criterion
    also_keep: list[Criterion]
    patience: Count
    average: Positive
    encoder_rate: Amount
    precision: Literal["auto", "float32", "bfloat16"]


class SelfCritical(Section):
    epochs: Count
    learning_rate: Rate
    samples: Annotated[Count, Field(ge=2)]


class Decoding(Section):
    beam_width: Annotated[Positive, Field(le=100)]
    length_penalty: Annotated[Amount, Field(le=10)]
    repeat_penalty: Annotated[Amount, Field(le=10_000)]
    samples: Annotated[Count, Field(le=1000)]
    neighbours: Count
    guidance: Annotated[Amount, Field(le=10)]


class Evaluation(Section):
    images: Positive | None
    meteor: bool


class Params(Section):
    epochs: Count
    batch_size: Positive
    learning_rate: Rate
    seed: Count
    language: Language
    data: Data
    text: Text
    embeddings: Embeddings
    encoder: Encoder
    augmentation: Augmentation
    model: Model
    training: Training
    self_critical: SelfCritical
    decoding: Decoding
    evaluation: Evaluation

    @model_validator(mode="after")
    def _fit_the_kind_of_model(self) -> Self:
        if self.data.facts and self.encoder.tuned_blocks:
            raise ValueError("data.facts needs encoder.tuned_blocks to be 0")
        if not self.model.pretrained:
            if not self.epochs:
                raise ValueError(
                    "epochs is 0, which scores an untuned model. That needs `captionist recipe pretrained`"
                )
            return self
        needs = {
            "encoder.name to be smolvlm-256m or smolvlm-500m": self.encoder.name.startswith("smolvlm"),
            "encoder.tuned_blocks to be 0": not self.encoder.tuned_blocks,
            "text.lemmas to be false": not self.text.lemmas,
            "text.stop_words to be none": self.text.stop_words == "none",
            "self_critical.epochs to be 0 while epochs is 0": self.epochs or not self.self_critical.epochs,
        }
        if unmet := [need for need, met in needs.items() if not met]:
            raise ValueError(f"model.pretrained needs {', and '.join(unmet)}")
        return self


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise CaptionistError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


def load_params(path: Path = paths.PARAMS) -> Params:
    return parse_params(read_yaml(path), path)


def parse_params(values: Any, path: Path) -> Params:
    """The params, or an error with a line for each key that is wrong."""
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        faults = [(".".join(_key(each["loc"])), each) for each in error.errors()]
    absent = [key for key, fault in faults if fault["type"] == "missing"]
    lines: dict[str, str] = {}
    for key, fault in faults:
        if fault["type"] == "extra_forbidden":
            meant = difflib.get_close_matches(key, absent or _all_keys(), 1)
            lines[key] = f"{key} is not a setting." + "".join(f" Did you mean {each}?" for each in meant)
        elif fault["type"] == "missing":
            lines[key] = f"{key} is missing. `captionist upgrade` adds it with its default."
        else:
            wanted = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
            found = "" if isinstance(fault["input"], dict) else f"{key or 'It'} is {fault['input']!r}. "
            lines[key] = (
                f"{lines[key][:-1]}, or {wanted.removeprefix('It should be ')}."
                if key in lines
                else f"{found}{wanted}."
            )
    raise CaptionistError("\n".join(f"{path}: {line}" for line in lines.values()))


def _key(location: tuple[int | str, ...]) -> list[str]:
    nested = location and any(key.startswith(f"{location[0]}.") for key in _all_keys())
    return [str(part) for part in location[: 2 if nested else 1]]


def _all_keys() -> list[str]:
    sections = {name: getattr(field.annotation, "model_fields", None) for name, field in Params.model_fields.items()}
    return [key for name, keys in sections.items() for key in ([f"{name}.{key}" for key in keys] if keys else [name])]


def read_data_path(project: Path) -> Path:
    """`data.path` alone, which can be read whichever release made the project."""
    try:
        return Path(read_yaml(project / paths.PARAMS)["data"]["path"])
    except (KeyError, TypeError) as error:
        raise CaptionistError(f"{project / paths.PARAMS}: data.path must be the path of a folder.") from error
