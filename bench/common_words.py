"""Makes the list of common words that units are cut by, from raw posts, open corpora and Wikidata's names."""

import gzip
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from harness import ROOT, arguments, texts_of, unlabelled

OUTPUT = ROOT / "crates/jerga-train/src/data/common-words.txt.gz"
SIZE = 200_000
STEPS_IN_A_NAT = 4

# Each text's weight in a word's probability. Most hashtags, in any language, are English.
RAW_POSTS = {"en": 0.5, "es": 0.06} | dict.fromkeys(["fr", "ar", "de", "nl", "pt", "tr", "hi-Latn"], 0.03)
CORPORA = [
    (["wnut17", "btc", "tweebank", "multiconer-en", "multiconer2-en"], 0.15),
    (["xlime-it"], 0.02),
    (["nergrit"], 0.01),
    (["parstwiner"], 0.01),
]
NAMES = 0.03


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("['’]", "", text).lower())


def post_words(post: str) -> list[str]:
    """Without links and handles. A hashtag counts only if capitals or underscores show its words."""

    def spaced(hashtag: re.Match[str]) -> str:
        parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z\d_]+", hashtag[1])
        return f" {' '.join(parts)} " if len(parts) > 1 else " "

    return words(re.sub(r"#(\w+)", spaced, re.sub(r"https?://\S+|@ ?\w+", " ", post)))


def corpus_posts(data: Path, names: list[str]) -> Iterator[str]:
    for name in names:
        yield from texts_of(data / "labelled" / name / "train.conll")


def texts(data: Path) -> Iterator[tuple[Iterable[str], float]]:
    for language, weight in RAW_POSTS.items():
        yield unlabelled(data, language), weight
    for names, weight in CORPORA:
        yield corpus_posts(data, names), weight
    yield (name for path in (data / "gazetteers/en").iterdir() for name in path.read_text().split("\n")), NAMES


def main() -> None:
    probabilities: defaultdict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    as_two_words: Counter[str] = Counter()
    for posts, weight in texts(arguments(__doc__, vectors=False).parse_args().data):
        in_text: Counter[str] = Counter()
        for post in map(post_words, set(posts)):
            in_text.update(post)
            as_two_words.update(first + second for first, second in pairwise(post))
        counts += in_text
        total = in_text.total()
        for word, count in in_text.items():
            probabilities[word] += weight * count / total

    def is_word(word: str) -> bool:
        """`newyork` is not: it is mostly written as two."""
        return counts[word] > 1 and len(word) <= 24 and (len(word) < 5 or as_two_words[word] <= 2 * counts[word])

    costs = sorted((round(-STEPS_IN_A_NAT * math.log(p)), word) for word, p in probabilities.items() if is_word(word))
    lines = defaultdict(list)
    for cost, word in costs[:SIZE]:
        lines[cost].append(word)
    text = "".join(f"{cost / STEPS_IN_A_NAT} {' '.join(line)}\n" for cost, line in lines.items())
    OUTPUT.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"{min(SIZE, len(costs))} of {len(costs)} words, {OUTPUT.stat().st_size} bytes")


if __name__ == "__main__":
    main()
