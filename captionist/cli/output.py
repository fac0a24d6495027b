"""Prints results on standard output."""

import json
from typing import Any

from captionist.errors import printable


def show(*lines: str) -> None:
    print("\n".join(map(printable, lines)))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=1))
