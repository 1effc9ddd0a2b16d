"""Measures count, mask and languages, and prints the tables of docs/results/count-mask-languages.md.

`build` rebuilds the model of languages, and the next `cargo build` puts it in the program.
`speed` needs an idle machine.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path
from typing import Any

from harness import (
    ROOT,
    Tagged,
    arguments,
    jerga,
    records,
    report,
    table,
    tagged_posts,
    text_of,
    unlabelled,
    write_tagged,
)
from language_posts import Maker
from runs import Runs, options

MASKED = {"calcs-engspa": "PER", "pud-en": "PER", "arabic": "PERS"}
# The model-labelled posts count this many times among those that are made by rule.
REPEATS = 10
MILLION = 1_000_000

# The characters of a post that a system has hidden.
Hidden = set[int]


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}"


def ranges(post: Tagged) -> list[range]:
    """Where each token is in the post's text."""
    found: list[range] = []
    for token, _ in post:
        start = found[-1].stop + 1 if found else 0
        found.append(range(start, start + len(token)))
    return found


def hidden_in(text: str, masked: str) -> Hidden:
    """What is between placeholders stands in the text, in order."""
    parts = re.split(r"\[(?:[A-Z]+_\d+|URL|EMAIL|PHONE)\]", masked)
    match = re.fullmatch("(.+?)".join(map(re.escape, parts)), text, re.DOTALL)
    if match is None:
        raise SystemExit(f"{masked} is not a copy of {text}")
    return {place for group in range(1, len(parts)) for place in range(*match.span(group))}


def leaks(posts: list[Tagged], hidden: list[Hidden], person: str) -> list[str]:
    """Names that are wholly hidden, but for an attached prefix, and plain words that are hidden at all."""
    names: list[bool] = []
    words: list[bool] = []
    for post, covered in zip(posts, hidden, strict=True):
        for (token, tag), places in zip(post, ranges(post), strict=True):
            letters = [place for place, letter in zip(places, token, strict=True) if letter.isalpha()]
            if tag[2:] == person:
                is_hidden = covered.issuperset(letters[1:] if token[0] in "وبلفك" and letters[1:] else letters)
                is_rest_hidden = tag[0] == "B" or names.pop()
                names.append(is_hidden and is_rest_hidden)
            elif tag == "O" and letters and not re.match(r"@|https?:", token):
                words.append(not covered.isdisjoint(letters))
    return [str(len(names)), percent(sum(names), len(names)), percent(sum(words), len(words))]


class Answers(Runs):
    def lines(self, name: str, texts: Iterable[str]) -> Path:
        path = self.folder / f"{name}.txt"
        path.write_text("".join(text + "\n" for text in texts))
        return path

    def build(self) -> None:
        made = Maker(self.data, self.folder, ROOT / "crates/jerga/built-in.jerga").posts()
        posts = [write_tagged(self.folder / "languages.conll", made), *[ROOT / "bench/labels/languages.txt"] * REPEATS]
        model = self.made(
            "languages.jerga", "train", *posts, "--recipe", ROOT / "bench/recipes/languages.toml", *self.common
        )
        shutil.copy(model, ROOT / "crates/jerga-mentions/languages.jerga")

    def count(self) -> None:
        """Over pairs of gold mentions that have ids: a pair is right if both are one row and have one id."""
        posts = records((self.data / "links/tweeki.jsonl").read_text())
        for post in posts:
            post["entities"] = [name for name in post["entities"] if name["id"]]
        mentions = [
            (post["text"][name["start"] : name["end"]], name["id"]) for post in posts for name in post["entities"]
        ]
        path = self.folder / "tweeki.jsonl"
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        counted = report("count", path, "--tagged", "--input-offsets=chars")["entities"]
        row_of = {variant["text"]: number for number, row in enumerate(counted) for variant in row["variants"]}

        def scores(group: Callable[[str], object]) -> list[str]:
            pairs = [(group(a) == group(b), first == second) for (a, first), (b, second) in combinations(mentions, 2)]
            right = sum(joined and same for joined, same in pairs)
            return [f"{right / sum(pair[side] for pair in pairs):.3f}" for side in (0, 1)]

        rows = [["`jerga count`", *scores(row_of.__getitem__)], ["the same text in lower case", *scores(str.lower)]]
        table([f"{len(mentions)} mentions", "precision", "recall"], rows)

    def masked(self, corpus: str, *flags: object) -> list[str]:
        posts = tagged_posts(self.split(corpus, self.scored))
        texts = list(map(text_of, posts))
        copies = jerga("mask", self.lines(corpus, texts), "--from=lines", *flags).out.split("\n")
        return leaks(posts, list(map(hidden_in, texts, copies)), MASKED[corpus])

    def mask(self) -> None:
        corpora = [corpus for corpus in MASKED if self.split(corpus, self.scored).exists()]
        rows = (
            [f"`{corpus}`", *self.masked(corpus), *self.masked(corpus, "--model=built-in")[1:]] for corpus in corpora
        )
        table(["corpus", "names", "hidden, %", "other words hidden, %", "the same, `built-in`", ""], rows)

    def presidio(self) -> None:
        """With its default model, `en_core_web_lg`, which must be installed."""
        from presidio_analyzer import AnalyzerEngine

        engine = AnalyzerEngine()

        def hidden(post: Tagged) -> Hidden:
            found = engine.analyze(text_of(post), "en", ["PERSON", "PHONE_NUMBER"])
            return {place for one in found for place in range(one.start, one.end)}

        corpora = {corpus: tagged_posts(self.split(corpus, self.scored)) for corpus in MASKED}
        rows = ([f"`{name}`", *leaks(posts, list(map(hidden, posts)), MASKED[name])] for name, posts in corpora.items())
        table(["Presidio", "names", "hidden, %", "other words hidden, %"], rows)

    def word_languages(self, posts: list[Tagged], *flags: object) -> list[list[str]]:
        """For each token, the language of its first word that has one, without its script."""
        found = records(jerga("languages", self.lines("languages", map(text_of, posts)), "--from=lines", *flags).out)

        def of_post(post: Tagged, record: Any) -> list[str]:
            languages: defaultdict[int, str] = defaultdict(str)
            for word in record["words"]:
                languages.update(dict.fromkeys(range(word["start"], word["end"]), word["language"].split("-")[0]))
            return [next(filter(None, map(languages.__getitem__, token)), "") for token in ranges(post)]

        return list(map(of_post, posts, found))

    def languages(self, *flags: object) -> None:
        from lingua import Language, LanguageDetectorBuilder

        lingua = LanguageDetectorBuilder.from_languages(Language.ENGLISH, Language.SPANISH).build()

        def by_lingua(token: str) -> str:
            language = lingua.detect_language_of(token) if token[0].isalpha() else None
            return language.iso_code_639_1.name.lower() if language else ""

        def scores(posts: list[Tagged], found: list[list[str]]) -> list[str]:
            words = [
                tag == own
                for post, row in zip(posts, found, strict=True)
                for (_, tag), own in zip(post, row, strict=True)
                if tag != "other"
            ]
            gold = [len({tag for _, tag in post} - {"other"}) > 1 for post in posts]
            mixed = [len(set(row) - {""}) > 1 for row in found]
            right = sum(a and b for a, b in zip(gold, mixed, strict=True))
            return [percent(sum(words), len(words)), percent(2 * right, sum(gold) + sum(mixed))]

        rows = []
        for corpus, pair in [("lid-spanish-english", "en,es"), ("lid-hindi-english", "en,hi")]:
            posts = tagged_posts(self.data / f"languages/{corpus}/{self.scored}.conll")
            rows.append([f"`{corpus}`", "`jerga languages`", *scores(posts, self.word_languages(posts, *flags))])
            rows.append(
                ["", f"with `--only {pair}`", *scores(posts, self.word_languages(posts, f"--only={pair}", *flags))]
            )
            if pair == "en,es":
                found = [[by_lingua(token) for token, _ in post] for post in posts]
                rows.append(["", "Lingua, a word at a time, told the two languages", *scores(posts, found)])
        table(["corpus", "system", "words right, %", "F1 for mixed posts"], rows)

    def speed(self) -> None:
        """Raw posts in four languages, repeated up to a million."""
        posts = [post for language in ["en", "es", "fr", "ar"] for post in unlabelled(self.data, language) if post]
        path = self.lines("million", (posts * (MILLION // len(posts) + 1))[:MILLION])
        ran = {
            name: jerga(name, path, "--from=lines", "-o", self.folder / "result.json")
            for name in ["tag", "count", "languages"]
        }
        rows = (
            [f"`{name}`", f"{one.seconds:.0f}", f"{one.seconds / ran['tag'].seconds:.2f}", f"{one.megabytes:.0f}"]
            for name, one in ran.items()
        )
        table(["a million posts", "seconds", "times `tag`'s", "MB"], rows)


def main() -> None:
    given = options(arguments(__doc__, vectors=False), ["build", "count", "mask", "presidio", "languages", "speed"])
    for name in given.only:
        getattr(Answers(given), name)()


if __name__ == "__main__":
    main()
