"""Mistakes that a user can mend, and how they are shown."""

import errno
import os
import shlex
import signal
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


def quoted(path: str | os.PathLike[str]) -> str:
    """A path as it must be typed in this system's shell."""
    text = os.fspath(path)
    if sys.platform == "win32":
        return text if all(char.isalnum() or char in "\\/:._-" for char in text) else f'"{text}"'
    return shlex.quote(text)


def exit_quietly_on_ctrl_c() -> None:
    """From now on Ctrl-C prints one word, even where a library that is loading turns it into another error."""

    def interrupt(*_: object) -> None:
        sys.excepthook = lambda *_: say("Interrupted.")
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def error_message(error: Exception) -> str:
    return "The disk is full. Make room, then run the same command again." if is_disk_full(error) else str(error)


@contextmanager
def friendly_exit() -> Iterator[None]:
    """End the process with one message, not a traceback, when the fault is not in the code."""
    try:
        yield
    except (CaptionistError, OSError) as error:
        say(f"Error: {error_message(error)}")
        sys.exit(1)
