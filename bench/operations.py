"""Counts the operations in the int8 products that tagging a file of raw posts takes."""

import json
import re
from pathlib import Path

from harness import jerga, records

# The built-in model's word vector and LSTM state, and the encoder's state.
WORD, STATE, WIDTH = 311, 80, 768
# Words that share a placeholder.
ALIKE = re.compile(r"@|http|\d")


def tokens(path: Path) -> list[list[str]]:
    return [post["tokens"] for post in records(jerga("convert", path, "--from=lines", "--to=huggingface").out)]


def of_built_in(path: Path) -> float:
    """For each token, as if it were one unit: a step in both directions, and a projection if it is new."""
    words = [word for post in tokens(path) for word in post]
    distinct = {word for word in words if not ALIKE.match(word)}
    return 2 * 8 * STATE * (STATE + WORD * len(distinct) / len(words))


def of_encoder(pieces: Path, layers: int) -> int:
    """For all the sequences in a file of word pieces."""
    return 2 * 12 * WIDTH**2 * layers * sum(len(json.loads(line)) for line in pieces.read_text().splitlines())
