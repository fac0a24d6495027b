"""The built-in demo: drawn scenes with five captions each, in Kaggle's Flickr8k layout. All of it is synthetic."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

from captionist.builtin.drawing import COLOURS, GROUNDS, SHAPES, Placed, draw_scene

SCENES = 400
NUMBERS = {2: "two", 3: "three"}
PLACES = {
    "grass": ("on the grass", "in a green field", "on a lawn"),
    "sand": ("on the beach", "on the sand", "by the sea"),
    "snow": ("in the snow", "on snowy ground", "in a winter landscape"),
    "night": ("at night", "under the moon", "in the dark"),
}


@dataclass(frozen=True)
class Things:
    shape: str
    colour: str
    count: int

    def __str__(self) -> str:
        if self.count > 1:
            return f"{NUMBERS[self.count]} {self.colour} {self.shape}s"
        return f"{'an' if self.colour[0] in 'aeiou' else 'a'} {self.colour} {self.shape}"


def write_demo(folder: Path, scenes: int = SCENES) -> None:
    (folder / "Images").mkdir(parents=True)
    with (folder / "captions.txt").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["image", "caption"])
        for number in range(scenes):
            rng, name = random.Random(number), f"scene_{number:03}.png"
            ground = rng.choice(list(GROUNDS))
            placed, subjects = _compose(rng)
            draw_scene(ground, placed, rng).save(folder / "Images" / name)
            table.writerows([name, caption] for caption in _describe(subjects, ground, rng))


def _compose(rng: random.Random) -> tuple[list[Placed], list[str]]:
    """Where things stand, and ways to say what they are."""
    shapes, colours = rng.sample(list(SHAPES), 2), rng.sample(list(COLOURS), 2)
    arrangement = rng.choice(["row", "row", "beside", "above"])
    first = Things(shapes[0], colours[0], rng.randint(1, 3) if arrangement == "row" else 1)
    second = Things(shapes[1], colours[1], 1)

    def place(things: Things, x: float, y: float, size: float) -> Placed:
        x, y = x + rng.uniform(-0.02, 0.02), y + rng.uniform(-0.03, 0.03)
        return Placed(things.shape, things.colour, x, y, size * rng.uniform(0.88, 1))

    if arrangement == "row":
        size = min(0.3, 0.44 / first.count)
        return [place(first, (index + 0.5) / first.count, 0.62, size) for index in range(first.count)], [str(first)]
    if arrangement == "beside":
        placed = [place(first, 0.26, 0.62, 0.21), place(second, 0.74, 0.62, 0.21)]
        return placed, [f"{first} next to {second}", f"{first} to the left of {second}", f"{second} beside {first}"]
    placed = [place(first, 0.5, 0.27, 0.2), place(second, 0.5, 0.73, 0.2)]
    return placed, [f"{first} above {second}", f"{second} below {first}", f"{first} over {second}"]


def _describe(subjects: list[str], ground: str, rng: random.Random) -> list[str]:
    frames = ["{0} {1}", "a drawing of {0} {1}", "a picture showing {0} {1}", "{1}, we see {0}", "{0}, drawn {1}"]
    captions = [
        frame.format(subjects[index % len(subjects)], PLACES[ground][0] if index < 2 else rng.choice(PLACES[ground]))
        for index, frame in enumerate(frames)
    ]
    return [f"{caption[0].upper()}{caption[1:]}." for caption in captions]
