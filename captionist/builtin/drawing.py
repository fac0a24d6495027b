"""Draws the demo's scenes."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

SIZE, OVERSAMPLING = 224, 3
COLOURS = {
    "red": "#d92b2b",
    "blue": "#2455d6",
    "yellow": "#f7d117",
    "green": "#14803c",
    "purple": "#8836c4",
    "orange": "#f57c14",
}
GROUNDS = {  # Sky, a band at the horizon, and the ground.
    "grass": ("#bfe3fa", "#9bd17c", "#9bd17c"),
    "sand": ("#c9ecfb", "#4aa8d8", "#efdcaa"),
    "snow": ("#c5ced9", "#e8eef5", "#ffffff"),
    "night": ("#111936", "#232b45", "#39405a"),
}
INK, WOOD, GLASS = "#22252b", "#7a4b25", "#e6f6ff"

# A shape is a list of parts within the square from -1 to 1: two corners for an ellipse, more for a
# polygon. A part with no colour takes the thing's own.
Part = tuple[Sequence[tuple[float, float]], str | None]


def _box(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _disc(x: float, y: float, radius: float) -> list[tuple[float, float]]:
    return [(x - radius, y - radius), (x + radius, y + radius)]


def _round(points: int, radii: Sequence[float]) -> list[tuple[float, float]]:
    angles = [2 * math.pi * index / points for index in range(points)]
    return [(radii[n % len(radii)] * math.sin(a), -radii[n % len(radii)] * math.cos(a)) for n, a in enumerate(angles)]


SHAPES: dict[str, list[Part]] = {
    "house": [
        (_box(-0.75, -0.2, 0.75, 0.9), None),
        ([(-1, -0.2), (0, -1), (1, -0.2)], None),
        (_box(-0.5, 0.25, -0.1, 0.9), WOOD),
        (_box(0.15, 0.05, 0.55, 0.45), GLASS),
    ],
    "car": [
        ([(-1, 0.45), (-1, 0), (-0.6, -0.08), (-0.4, -0.5), (0.35, -0.5), (0.6, -0.08), (1, 0.05), (1, 0.45)], None),
        ([(-0.45, -0.1), (-0.32, -0.38), (0.28, -0.38), (0.44, -0.1)], GLASS),
        (_disc(-0.55, 0.45, 0.24), INK),
        (_disc(0.55, 0.45, 0.24), INK),
    ],
    "boat": [
        ([(-1, 0.45), (1, 0.45), (0.6, 0.9), (-0.6, 0.9)], None),
        (_box(-0.04, -1, 0.04, 0.45), WOOD),
        ([(0.1, -0.95), (0.85, 0.3), (0.1, 0.3)], None),
        ([(-0.1, -0.6), (-0.65, 0.3), (-0.1, 0.3)], GLASS),
    ],
    "balloon": [
        (_box(-0.02, 0.4, 0.02, 1), INK),
        ([(0, 0.3), (0.14, 0.55), (-0.14, 0.55)], None),
        ([(-0.6, -1), (0.6, 0.42)], None),
    ],
    "flower": [
        (_box(-0.06, 0, 0.06, 1), "#2f6b2a"),
        *((_disc(x, y - 0.3, 0.28), None) for x, y in _round(6, [0.42])),
        (_disc(0, -0.3, 0.2), WOOD),
    ],
    "star": [(_round(10, [1, 0.42]), None)],
}


class Placed(NamedTuple):
    shape: str
    colour: str
    x: float  # The centre and the half-width, as shares of the picture.
    y: float
    size: float


def draw_scene(ground: str, things: Sequence[Placed], rng: random.Random) -> Image.Image:
    side = SIZE * OVERSAMPLING
    sky, band, floor = GROUNDS[ground]
    image = Image.new("RGB", (side, side), sky)
    pen, horizon = ImageDraw.Draw(image), side * rng.uniform(0.45, 0.65)
    pen.rectangle((0, horizon - side / 10, side, side), band)
    pen.rectangle((0, horizon, side, side), floor)
    light = (side * rng.choice([0.12, 0.88]), side * rng.uniform(0.09, 0.2))
    if ground == "snow":
        for _ in range(40):
            pen.circle((rng.uniform(0, side), rng.uniform(0, horizon)), side / 130, "white")
    else:
        pen.circle(light, side / 16, "#f3f1e0" if ground == "night" else "#fff3b0")
    for thing in things:
        for corners, colour in SHAPES[thing.shape]:
            points = [(side * (thing.x + x * thing.size), side * (thing.y + y * thing.size)) for x, y in corners]
            draw = pen.ellipse if len(points) == 2 else pen.polygon
            draw(points, colour or COLOURS[thing.colour], INK, OVERSAMPLING)
    return image.reduce(OVERSAMPLING)
