"""Mistakes that a user can mend, and how they are shown."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class CaptionistError(Exception):
    """A problem with the input or the settings. The message names the cause and the fix."""


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer the terminal."""
    return "".join(
        repr(char)[1:-1] if char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" else char
        for char in text
    )


def say(message: str) -> None:
    """Tell the user something, on standard error so that results stay clean."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


@contextmanager
def friendly_exit() -> Iterator[None]:
    """End the process with one message, not a traceback, when the fault is not in the code."""
    try:
        yield
    except (CaptionistError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(130)
