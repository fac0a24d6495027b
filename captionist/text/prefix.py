"""The words that a user wants a caption to start with."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from captionist.errors import CaptionistError
from captionist.text.tidying import tidy
from captionist.text.tokenizer import Tokenizer

MAX_LENGTH = 200  # Characters.
MARKS = ".,;!?。，！？।"


@dataclass(frozen=True)
class Prefix:
    text: str
    tokens: list[int]
    decoded: str  # How the tokenizer writes those tokens. It may not know all the words.

    @classmethod
    def of(cls, text: str, tokenizer: Tokenizer) -> "Prefix":
        if len(text) > MAX_LENGTH:
            raise CaptionistError(f"The prefix is over the limit of {MAX_LENGTH} characters.")
        tokens = tokenizer.encode_prefix(text) if (text := tidy(text)) else []
        return cls(text, tokens, tokenizer.decode(tokens))

    def put_into(self, caption: str, fill: Callable[[str], str]) -> str:
        """A caption that starts with the prefix's tokens, with the user's own text in their place.

        `fill` is applied to the rest.
        """
        if not self.text:
            return fill(caption)
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(self.decoded, caption, strict=False))
        rest = caption[len("".join(char for char, _ in shared).rstrip(MARKS)) :]
        if not self.text[-1].isalnum():
            rest = rest.lstrip(MARKS)
        return self.text + fill(rest if self.tokens else f" {rest}")
