"""Measures what reading units gains: F1 of the default recipe on raw text, hashtags cut into words, and speed.

Models are kept in --models, and a run that is there already is not repeated.
"""

import re
import statistics
from pathlib import Path

import wordninja
from harness import ROOT, arguments, jerga, raw_posts, records, table
from runs import Runs, figure, options

UNSPACED = ["weibo", "stockmark-ja", "thai-ner"]
SPACED = ["arabic", "btc", "tweebank", "wnut17", "calcs-engspa"]
CALCS_POSTS = 5000


def with_signs_joined(runs: Runs, path: Path) -> Path:
    """`btc` has most hashtags and handles as two tokens."""
    joined = runs.folder / f"btc-joined-{path.name}"

    def join(pair: re.Match[str]) -> str:
        sign, sign_tag, word, word_tag = pair.groups()
        return f"{sign}{word}\t{word_tag if sign_tag == 'O' else sign_tag}"

    joined.write_text(re.sub(r"(?m)^([#@])\t(\S+)\n(\w\S*)\t(\S+)$", join, path.read_text()))
    return joined


def split(runs: Runs, corpus: str, name: str) -> Path:
    if corpus in UNSPACED:
        return runs.data / "spans" / corpus / f"{name}.jsonl"
    if corpus == "calcs-engspa" and name == "train":
        return runs.sample(corpus, CALCS_POSTS)
    return with_signs_joined(runs, runs.split(corpus, name)) if corpus == "btc" else runs.split(corpus, name)


def models(runs: Runs, corpus: str, *, units: bool) -> list[Path]:
    flags = [split(runs, corpus, "train"), f"--set=model.units={str(units).lower()}"]
    return runs.train(f"{corpus}-{'units' if units else 'tokens'}", runs.seeds, *flags)


def f1(runs: Runs, corpus: str, *, units: bool) -> str:
    return figure(runs.scores(split(runs, corpus, runs.scored), models(runs, corpus, units=units), "--raw"))


def glued_words(runs: Runs) -> None:
    def row(*, units: bool) -> list[str]:
        trained = models(runs, "narabizi", units=units)
        scores = [figure(runs.scores(runs.data / "raw/narabizi.iob2", trained, *flags)) for flags in [[], ["--raw"]]]
        return ["units" if units else "whole tokens", *scores]

    table(["`narabizi` dev", "gold tokens", "raw text"], [row(units=True), row(units=False)])


def hashtags(runs: Runs) -> None:
    """Any model that has attention shows its words. One of so few posts cuts by the list of common words."""
    rows = [line.split("\t") for line in (runs.data / f"hashtags/stan-{runs.scored}.tsv").read_text().splitlines()]
    posts = runs.folder / "hashtags.txt"
    posts.write_text("".join(f"#{hashtag}\n" for hashtag, _ in rows))
    flags = [ROOT / "examples/posts.conll", "--recipe", ROOT / "examples/tiny.toml", "--epochs=1"]
    settings = ["--set=training.units.min_labelled=0", "--set=training.units.common_words=200000"]
    [model] = runs.train("hashtags", 1, *flags, *settings)
    explained = records(jerga("explain", posts, "--model", model, "--json").out)
    cuts = {
        "jerga": [[token["text"] for token in post["tokens"][1:]] for post in explained],
        "wordninja": [wordninja.split(hashtag) for hashtag, _ in rows],
    }
    gold = [words.replace("_", " ").lower().split() for _, words in rows]

    def exact(found: list[list[str]]) -> str:
        right = [" ".join(words).lower().split() == expected for words, expected in zip(found, gold, strict=True)]
        return f"{statistics.mean(right):.1%}"

    table([f"`stan-{runs.scored}`", "cut exactly right"], [[name, exact(found)] for name, found in cuts.items()])


def speed(runs: Runs) -> None:
    """The models take turns, on one thread. `fast` is the recipe in which cutting is the largest part of the time."""
    rows = []
    for recipe, count in [("fast", 40_000), ("accurate", 300)]:
        posts = runs.folder / "speed.txt"
        raw_posts(runs.data, count, posts)
        flags = [runs.sample("tweebank", 300), f"--recipe={recipe}", "--epochs=1"]
        kinds = {
            "tokens": ["--set=model.units=false"],
            "units": [],
            "all-cut": ["--set=training.units.min_labelled=0"],
        }
        trained = [runs.train(f"speed-{recipe}-{kind}", 1, *flags, *more)[0] for kind, more in kinds.items()]
        rounds = [
            [jerga("tag", posts, "--from=lines", "--model", model, "--threads=1").seconds for model in trained]
            for _ in range(3)
        ]
        tokens, *others = map(min, zip(*rounds, strict=True))
        rows.append([recipe, *(f"{seconds / tokens:.2f}" for seconds in others)])
    table(["time, against whole tokens", "hashtags and handles whole", "both cut"], rows)


def main() -> None:
    parts = {"narabizi": glued_words, "hashtags": hashtags, "speed": speed}
    given = options(arguments(__doc__, vectors=False), [*UNSPACED, *SPACED, *parts])
    runs = Runs(given)
    rows = [
        [corpus, f1(runs, corpus, units=True), f1(runs, corpus, units=False) if corpus in SPACED else ""]
        for corpus in given.only
        if corpus not in parts
    ]
    if rows:
        table(["corpus", "units", "whole tokens"], rows)
    for name in given.only:
        if name in parts:
            parts[name](runs)


if __name__ == "__main__":
    main()
